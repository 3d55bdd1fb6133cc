/* Serial: DefNew, or ParNew, before a compacted old generation. A pause tries the young collection
 * and goes on to a full one when old cannot take what that needs. */
#include "collector/generations/generations.h"

static void collect_old(struct tn_generations *g, struct tn_pause_record *pause, bool clears_soft) {
    tn_compact_generations(g, pause, 1, clears_soft);
    tn_resize_generations(g, pause);
}

static void collect_full(struct tn_collector *gc, enum tn_cause cause, bool clears_soft) {
    struct tn_pause_record pause;
    tn_pause_begin(gc, &pause, TN_EVENT_FULL, cause);
    collect_old(tn_generations_of(gc), &pause, clears_soft);
    tn_pause_end(gc, &pause);
}

/* `bytes` is the size of the object that is waiting, or 0. Old grows on demand only until this
 * pause's full collection shows whether it needs to. */
static void collect(struct tn_generations *g, enum tn_cause cause, size_t bytes) {
    struct tn_pause_record pause;
    tn_pause_begin(&g->gc, &pause, TN_EVENT_YOUNG, cause);
    g->old_has_grown = false;
    pause.for_pretenured = tn_is_pretenured(g, bytes);
    if (pause.for_pretenured || !tn_try_scavenge(g, &pause) ||
        (g->old_has_grown && !g->gc.flags->modes.follows_live_data) ||
        (tn_is_born_old(g, bytes) && bytes > tn_space_largest_free(&g->old)))
        collect_old(g, &pause, false);
    tn_pause_end(&g->gc, &pause);
    tn_collect_old_if_due(g, cause);
}

static void collect_young(struct tn_collector *gc, enum tn_cause cause) {
    collect(tn_generations_of(gc), cause, 0);
}

static bool allocate(struct tn_collector *gc, struct tn_request *request) {
    struct tn_generations *g = tn_generations_of(gc);
    return tn_is_born_old(g, request->bytes) ? tn_allocate_in_old(g, request, !request->may_collect)
                                             : tn_allocate_young(g, request);
}

static bool collect_and_allocate(struct tn_collector *gc, struct tn_request *request) {
    collect(tn_generations_of(gc), TN_CAUSE_ALLOCATION_FAILURE, request->bytes);
    return tn_allocate_after_collection(tn_generations_of(gc), request);
}

const struct tn_collector_ops tn_serial_ops = {
    .name = "serial",
    .state_bytes = sizeof(struct tn_generations),
    .geometry = tn_ratio_geometry,
    .init = tn_ratio_init,
    .allocate = allocate,
    .collect_and_allocate = collect_and_allocate,
    .collect_young = collect_young,
    .collect_full = collect_full,
    .after_fork = tn_generations_reset_locks,
    TN_GENERATIONS_OPS,
};
