/* What happens when memory runs out. */
#include <tenure/alloc.h>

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

/* Acquire and release, paired with itself: the thread that frees a handle sees it whole. */
static void replace_reserve(tn_heap *heap, uint64_t *handle) {
    uint64_t *earlier = __atomic_exchange_n(&heap->reserve, handle, __ATOMIC_ACQ_REL);
    if (earlier) tn_handles_remove(earlier);
}

/* The reserve is an array that nobody writes to. It takes whole granules, as G1 allocates only in
 * free regions. */
bool tn_set_reserve(tn_thread *t, size_t bytes) {
    struct tn_mutator *m = tn_mutator_of(t);
    tn_heap *heap = tn_heap_of(m);
    if (!tn_may_use_heap(m, "setting the reserve")) return false;
    replace_reserve(heap, NULL);
    if (!bytes) return true;
    bytes =
        tn_align_up(tn_min(bytes, 2 * TN_MAX_OBJECT_BYTES), (size_t)1 << m->memory->granule_shift);
    void *array = tn_alloc_unfilled(t, heap->builtins.reserve, bytes - sizeof(tn_array));
    if (!array) return false;
    uint64_t *handle = tn_handles_add(m, TN_HANDLES_POINTER, (tn_ref)array);
    replace_reserve(heap, handle);
    return handle || tn_fail(&m->error, TN_ERROR_SYSTEM, "no memory for a handle");
}

void tn_out_of_memory(struct tn_mutator *m, tn_status status, const char *what, size_t bytes) {
    tn_heap *heap = tn_heap_of(m);
    tn_fail(&m->error, status, "OutOfMemoryError: %s (no room for %zu bytes; %s)", what, bytes,
            limit_of(status));
    if (heap->flags.HeapDumpOnOutOfMemoryError && status != TN_ERROR_EXTERNAL_FULL)
        tn_dump_on_first_out_of_memory(m);
    if (status == TN_ERROR_HEAP_FULL || status == TN_ERROR_OVERHEAD_LIMIT)
        replace_reserve(heap, NULL);
    if (heap->flags.CrashOnOutOfMemoryError) tn_fatal("aborting due to %s", m->error.message);
    if (heap->flags.ExitOnOutOfMemoryError) {
        tn_report_line(heap->reporter, "Terminating due to %s", m->error.message);
        tn_os_exit(&m->world->own_threads.settings, EXIT_STATUS_OUT_OF_MEMORY);
    }
}
