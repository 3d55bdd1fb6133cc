#include "heap/heap.h"
#include "os/exit.h"
#include "report/report.h"

#define EXIT_STATUS_OUT_OF_MEMORY 3

static const char *limit_of(tn_status status) {
    switch (status) {
    case TN_ERROR_METASPACE_FULL: return "see MaxMetaspaceSize and CompressedClassSpaceSize";
    case TN_ERROR_EXTERNAL_FULL: return "see MaxDirectMemorySize";
    case TN_ERROR_OVERHEAD_LIMIT: return "see -Xmx and UseGCOverheadLimit";
    default: return "see -Xmx";
    }
}

void tn_out_of_memory(struct tn_mutator *m, tn_status status, const char *what, size_t bytes) {
    tn_heap *heap = tn_heap_of(m);
    tn_fail(&m->error, status, "OutOfMemoryError: %s (no room for %zu bytes; %s)", what, bytes,
            limit_of(status));
    if (heap->flags.HeapDumpOnOutOfMemoryError && status != TN_ERROR_EXTERNAL_FULL)
        tn_dump_on_first_out_of_memory(m);
    if (heap->flags.CrashOnOutOfMemoryError) tn_fatal("aborting due to %s", m->error.message);
    if (heap->flags.ExitOnOutOfMemoryError) {
        tn_report_line(heap->reporter, "Terminating due to %s", m->error.message);
        tn_os_exit(&m->world->own_threads.settings, EXIT_STATUS_OUT_OF_MEMORY);
    }
}
