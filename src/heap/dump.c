/* Heap dumps and the class histogram: when they are taken, and where they go. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "heap/heap.h"
#include "os/file.h"
#include "report/histogram.h"
#include "report/hprof.h"
#include "report/text.h"

#define DEFAULT_NAME "java_pid%p.hprof"

static void each_object(void *gc, tn_walk_fn *visit, void *context) {
    tn_each_heap_object(gc, visit, context);
}

static struct tn_heap_view view_of(struct tn_collector *gc) {
    return (struct tn_heap_view){&gc->memory.model, &gc->metaspace, &gc->roots, gc, each_object};
}

struct dump_file {
    const char *path;
    int file;
    struct tn_hprof_result result;
};

static bool create_dump(struct dump_file *dump, const char *path, tn_error *error) {
    *dump = (struct dump_file){.path = path, .file = tn_file_create_private(path)};
    return dump->file >= 0 ||
           tn_fail(error, TN_ERROR_SYSTEM, "cannot create the heap dump %.400s: %s", path,
                   strerror(errno));
}

static void write_dump(struct tn_collector *gc, void *context) {
    struct dump_file *dump = context;
    struct tn_heap_view view = view_of(gc);
    dump->result = tn_hprof_write(&view, dump->file);
}

/* Part of a dump is of no use, and may be what keeps the disk full. */
static bool finish_dump(struct dump_file *dump, tn_error *error) {
    if (!tn_file_close(dump->file) && !dump->result.error) dump->result.error = errno;
    if (dump->result.error) {
        remove(dump->path);
        return tn_fail(error, TN_ERROR_SYSTEM, "cannot write the heap dump %.400s: %s", dump->path,
                       strerror(dump->result.error));
    }
    if (dump->result.shortened)
        tn_warn("%s: arrays too long for the HPROF format were cut short", dump->path);
    return true;
}

bool tn_heap_dump(tn_thread *t, const char *path) {
    struct tn_mutator *m = tn_mutator_of(t);
    if (!tn_may_use_heap(m, "dumping the heap")) return false;
    if (!path) return tn_fail(&m->error, TN_ERROR_INVALID, "a heap dump needs a path");
    TN_DEFER_CANCELLATION;
    char copy[PATH_MAX + 1]; /* `path` may lie in an object, which is about to move */
    tn_text_add(&TN_TEXT_IN(copy), "%s", path);
    struct dump_file dump;
    if (!create_dump(&dump, copy, &m->error)) return false;
    tn_collect_full(m, TN_CAUSE_HEAP_DUMP, false);
    tn_heap_inspect(m, write_dump, &dump);
    return finish_dump(&dump, &m->error);
}

static void add_dump_path(struct tn_text *path, const char *setting) {
    if (setting && *setting) {
        tn_text_add_file_name(path, setting, "");
        if (tn_file_status(path->bytes).kind != TN_FILE_FOLDER) return;
        if (path->bytes[path->length - 1] != '/') tn_text_add(path, "/");
    }
    tn_text_add_file_name(path, DEFAULT_NAME, "");
}

/* All at one safepoint, so that a second thread that runs out cannot end the process too early. */
static void dump_unless_done(struct tn_collector *gc, void *context) {
    tn_heap *heap = context;
    if (tn_load_relaxed(&heap->has_run_out)) return;
    tn_store_relaxed(&heap->has_run_out, true);
    char path[PATH_MAX + 1];
    add_dump_path(&TN_TEXT_IN(path), heap->flags.HeapDumpPath);
    tn_report_line(heap->reporter, "Dumping heap to %s ...", path);
    uint64_t start_ns = tn_world_now_ns(&gc->world);
    struct dump_file dump;
    tn_error error;
    bool created = create_dump(&dump, path, &error);
    if (created) write_dump(gc, &dump);
    if (created && finish_dump(&dump, &error))
        tn_report_line(heap->reporter, "Heap dump file created [%" PRIu64 " bytes in %.3f secs]",
                       dump.result.bytes, tn_seconds(tn_world_now_ns(&gc->world) - start_ns));
    else
        tn_report_line(heap->reporter, "Heap dump failed: %s", error.message);
}

/* Relaxed: the flag is set at a safepoint, and the end of that orders it. */
void tn_dump_on_first_out_of_memory(struct tn_mutator *m) {
    tn_heap *heap = tn_heap_of(m);
    if (!tn_load_relaxed(&heap->has_run_out)) tn_heap_inspect(m, dump_unless_done, heap);
}

struct histogram_request {
    struct tn_reporter *reporter;
    tn_histogram_fn *visit;
    void *context;
    bool taken;
};

static void show_histogram(struct tn_collector *gc, void *context) {
    struct histogram_request *request = context;
    struct tn_heap_view view = view_of(gc);
    struct tn_histogram histogram;
    request->taken = tn_histogram_take(&histogram, &view);
    if (!request->taken) return;
    if (!request->visit) tn_histogram_log(&histogram, request->reporter);
    for (size_t i = 0; request->visit && i < histogram.count; i++) {
        const struct tn_histogram_row *row = &histogram.rows[i];
        if (!request->visit(request->context, &row->layout->type, row->instances, row->bytes))
            break;
    }
    free(histogram.rows);
}

bool tn_heap_histogram(tn_thread *t, tn_histogram_fn *visit, void *context) {
    struct tn_mutator *m = tn_mutator_of(t);
    if (!tn_may_use_heap(m, "taking a histogram")) return false;
    struct histogram_request request = {tn_heap_of(m)->reporter, visit, context, false};
    tn_collect_full(m, TN_CAUSE_HEAP_INSPECTION, false);
    tn_heap_inspect(m, show_histogram, &request);
    return request.taken || tn_fail(&m->error, TN_ERROR_SYSTEM, "no memory for a histogram");
}
