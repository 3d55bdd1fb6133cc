/* The steps of a full collection, and those that it shares with a concurrent cycle. */
#include "collector/cycle.h"

/* Of objects, live or not, that make a full collection worth waking a worker for. */
#define BYTES_PER_WORKER (256 * TN_KB)

unsigned tn_marking_roots(bool unloads) {
    return TN_ROOTS_STRONG | TN_ROOTS_CODE | TN_ROOTS_PINNED | (unloads ? 0 : TN_ROOTS_OWNERS);
}

static void release_owner(tn_ref *owner) { tn_handles_remove(owner); }

void tn_finish_marking(struct tn_collector *gc, struct tn_marker *marker, bool unloads,
                       struct tn_reference_record *references, struct tn_span *unloading) {
    struct tn_reference_plan plan = {&gc->roots, unloads ? TN_ROOTS_OWNERS : 0, &gc->workers,
                                     gc->flags->ParallelRefProcEnabled ? gc->workers.size : 1};
    if (tn_process_references(&marker->tracer, &plan, references))
        gc->hooks.references_enqueued(gc->hooks.context);
    tn_fibers_free_dead(&gc->roots, true);
    if (unloads) {
        unloading->start_ns = tn_now_ns(gc);
        tn_metaspace_unlink_dead(&gc->metaspace, release_owner);
        unloading->end_ns = tn_now_ns(gc);
    }
    if (marker != &gc->marker) gc->world.tracing = false;
    gc->hooks.verify_marking(gc, marker);
}

struct root_marking {
    struct tn_root_set *roots;
    unsigned selection;
    size_t claim;
};

static void mark_roots(void *context, struct tn_mark_worker *w) {
    struct root_marking *marking = context;
    tn_roots_walk(marking->roots, marking->selection, &w->root_visitor, &marking->claim);
}

void tn_seed_from_roots(struct tn_collector *gc, struct tn_marker *marker, bool unloads) {
    tn_marker_seed(marker, mark_roots,
                   &(struct root_marking){&gc->roots, tn_marking_roots(unloads), 0});
}

static void pin_for_moving(struct tn_visitor *visitor, tn_kind kind, uint64_t *objects,
                           size_t count) {
    (void)kind;
    for (size_t i = 0; i < count; i++) tn_compactor_pin(visitor->context, objects[i]);
}

static void pin_fixed(void *compactor, struct tn_extent occupied, const struct tn_space *space) {
    (void)space;
    tn_compactor_pin_fixed(compactor, occupied);
}

size_t tn_full_mark(struct tn_collector *gc, struct tn_pause_record *pause, unsigned workers,
                    bool clears_soft) {
    struct tn_full_record *full = &pause->full;
    struct tn_marker *marker = &gc->marker;
    const struct tn_model *model = &gc->memory.model;
    pause->kind = TN_EVENT_FULL;
    if (gc->flags->UseDynamicNumberOfGCThreads)
        workers = tn_clamp(tn_total_used(&pause->before) / BYTES_PER_WORKER, 1, workers);
    full->worker_count = workers;
    full->mark.start_ns = tn_now_ns(gc);

    tn_marker_begin(marker,
                    (struct tn_mark_scope){
                        .extent = {model->start, model->start + model->bytes},
                        .records_offsets = true,
                        .clear_soft_before_ms = clears_soft ? UINT64_MAX : gc->clear_soft_before_ms,
                    });
    tn_marker_use(marker, &gc->workers, workers, NULL);
    tn_compactor_begin(&gc->compactor);
    tn_roots_run(&gc->roots, "pin", TN_ROOTS_PINNED, pin_for_moving, &gc->compactor);
    bool unloads = gc->flags->ClassUnloading;
    tn_marker_run(marker, mark_roots,
                  &(struct root_marking){&gc->roots, tn_marking_roots(unloads), 0});
    tn_finish_marking(gc, marker, unloads, &full->references, &pause->remark.unloading);
    if (gc->compactor.has_fixed) gc->ops->each_space(gc, pin_fixed, &gc->compactor);
    tn_roots_walk(&gc->roots, TN_ROOTS_HELD,
                  &(struct tn_visitor){.visit = pin_for_moving, .context = &gc->compactor}, NULL);
    /* From here on, only marked objects are parsed. */
    tn_metaspace_purge(&gc->metaspace);
    full->mark.end_ns = full->plan.start_ns = tn_now_ns(gc);
    return tn_marker_bytes(marker);
}

void tn_full_plan(struct tn_collector *gc, struct tn_pause_record *pause) {
    tn_compactor_plan(&gc->compactor, &gc->workers, pause->full.worker_count);
}

void tn_full_move(struct tn_collector *gc, struct tn_pause_record *pause) {
    struct tn_full_record *full = &pause->full;
    full->plan.end_ns = full->adjust_roots.start_ns = tn_now_ns(gc);
    tn_compactor_update_roots(&gc->compactor, &gc->roots);
    tn_code_roots_refresh(&gc->roots, 0, SIZE_MAX);
    full->adjust_roots.end_ns = full->move.start_ns = tn_now_ns(gc);
    tn_compactor_move(&gc->compactor);
    full->move.end_ns = tn_now_ns(gc);
}

void tn_trim_working_memory(struct tn_collector *gc) {
    tn_tasks_trim(&gc->evacuator.tasks);
    tn_tasks_trim(&gc->marker.tasks);
    if (gc->cycle && tn_cycle_is_active(gc->cycle)) return;
    if (gc->cycle) tn_tasks_trim(&gc->cycle->marker.tasks);
    tn_memory_discard_scratch(&gc->memory);
}
