/* Statistics, the listener, and walking the heap. */
#include <string.h>

#include "collector/cycle.h"
#include "heap/heap.h"
#include "report/report.h"

void tn_get_stats(tn_thread *t, tn_stats *stats) {
    struct tn_mutator *m = tn_mutator_of(t);
    struct tn_collector *gc = tn_collector_of(m);
    if (!tn_may_use_heap(m, "reading statistics")) return;
    const struct tn_collector_counts *counts = &gc->counts;
    struct tn_usage usage;
    tn_measure_usage(gc, &usage);
    /* Other threads' TLABs count as used. */
    size_t unused = m->tlab_end - t->alloc_top;
    tn_stats all = {
        .size = stats->size,
        .collector = gc->ops->name,
        .used = tn_total_used(&usage) - unused,
        .capacity = tn_total_capacity(&usage),
        .max_capacity = usage.max_heap,
        .young_used = tn_young_used(&usage) - unused,
        .young_capacity = tn_young_capacity(&usage),
        .old_used = usage.old.used,
        .old_capacity = usage.old.capacity,
        .metaspace_used = usage.metaspace.used,
        .metaspace_committed = usage.metaspace.committed,
        .external_bytes = tn_load_relaxed(&gc->roots.external_bytes),
        .allocated_bytes = tn_load_relaxed(&gc->allocated_bytes) - unused,
        .promoted_bytes = counts->promoted_bytes,
        .young_collections = counts->pauses_by_kind[TN_EVENT_YOUNG],
        .mixed_collections = counts->pauses_by_kind[TN_EVENT_MIXED],
        .full_collections = counts->pauses_by_kind[TN_EVENT_FULL],
        .concurrent_cycles = gc->cycle ? tn_load_relaxed(&gc->cycle->completed) : 0,
        .pauses = counts->pauses,
        .pause_total_ns = counts->pause_total_ns,
        .pause_max_ns = counts->pause_max_ns,
        .live_bytes = gc->sizing.history.live.old_bytes,
        .target_capacity = tn_total_capacity(&usage),
        .wait_total_ns = gc->sizing.total_waited_ns,
    };
    if (gc->flags->modes.follows_live_data) {
        all.target_capacity = tn_target_bytes(gc->sizing.sizes);
        all.target_reason = tn_sizing_reason_name(gc->sizing.sizes.reason);
    }
    tn_lock(&gc->metaspace.lock);
    all.loaders = gc->metaspace.loader_count;
    all.unloaded_loaders = gc->metaspace.unloaded_count;
    tn_unlock(&gc->metaspace.lock);
    memcpy(stats, &all, tn_min(stats->size, sizeof all));
}

void tn_set_listener(tn_heap *heap, tn_listener_fn *listener, void *context) {
    tn_reporter_set_listener(heap->reporter, listener, context);
}

struct inspection {
    struct tn_collector *gc;
    void (*inspect)(struct tn_collector *gc, void *context);
    void *context;
};

static void inspect_stopped(void *argument) {
    const struct inspection *inspection = argument;
    tn_retire_all_tlabs(inspection->gc);
    inspection->inspect(inspection->gc, inspection->context);
}

void tn_heap_inspect(struct tn_mutator *m, void (*inspect)(struct tn_collector *gc, void *context),
                     void *context) {
    tn_at_safepoint(m->world, m, "HeapInspection", inspect_stopped,
                    &(struct inspection){tn_collector_of(m), inspect, context});
}

struct object_walk {
    struct tn_collector *gc;
    tn_walk_fn *visit;
    void *context;
    bool ended;
};

static void walk_space(void *context, struct tn_extent occupied, const struct tn_space *space) {
    (void)space;
    struct object_walk *walk = context;
    struct tn_collector *gc = walk->gc;
    const struct tn_model *model = &gc->memory.model;
    for (tn_ref object = occupied.start; object < occupied.end && !walk->ended;
         object = tn_object_end(model, object))
        if (!tn_layout_of(model, object)->is_filler &&
            !(gc->ops->is_dead && gc->ops->is_dead(gc, object)))
            walk->ended = !walk->visit(walk->context, (void *)object);
}

void tn_each_heap_object(struct tn_collector *gc, tn_walk_fn *visit, void *context) {
    gc->ops->each_space(gc, walk_space, &(struct object_walk){gc, visit, context, false});
}

/* The program may keep any object that it is shown, though the snapshot had it unreachable. */
static bool keep_alive_and_visit(void *context, void *object) {
    const struct object_walk *walk = context;
    tn_ref ref = (tn_ref)object;
    if (walk->gc->world.marking) tn_marker_shade(&walk->gc->cycle->marker, &ref, 1);
    return walk->visit(walk->context, object);
}

static void walk_for_program(struct tn_collector *gc, void *walk) {
    tn_each_heap_object(gc, keep_alive_and_visit, walk);
}

void tn_heap_walk(tn_thread *t, tn_walk_fn *visit, void *context) {
    struct tn_mutator *m = tn_mutator_of(t);
    if (tn_may_use_heap(m, "walking the heap"))
        tn_heap_inspect(m, walk_for_program,
                        &(struct object_walk){tn_collector_of(m), visit, context, false});
}
