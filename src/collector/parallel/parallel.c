/* Parallel: the same generations as Serial's, collected on all workers and sized by their cost. A
 * full collection is a pause of its own, made as soon as the next promotion looks unlikely to fit.
 */
#include "collector/parallel/adaptive.h"

struct parallel {
    struct tn_generations generations;
    struct tn_adaptive adaptive;
};

static struct tn_young_sizes divide(size_t bytes, size_t survivors_in_young) {
    return tn_divide_young(bytes, tn_max(survivors_in_young, 3) - 2, TN_PARALLEL_ALIGNMENT);
}

/* Eden and the survivor spaces trade memory, so each reserves as much as it can ever have; unless
 * compressed references could not reach that far. */
static struct tn_young_sizes largest_young(const struct tn_flags *flags) {
    struct tn_young_sizes fixed = divide(flags->MaxNewSize, flags->InitialSurvivorRatio);
    struct tn_young_sizes initial = divide(flags->NewSize, flags->InitialSurvivorRatio);
    fixed.eden = tn_max(fixed.eden, initial.eden);
    /* Survivor spaces round down, so a smaller generation can have a larger eden. */
    if (flags->modes.follows_live_data)
        return (struct tn_young_sizes){fixed.eden + 2 * TN_PARALLEL_ALIGNMENT,
                                       fixed.survivor + TN_PARALLEL_ALIGNMENT};
    if (!flags->UseAdaptiveSizePolicy ||
        (flags->UseCompressedOops &&
         flags->MaxHeapSize + flags->MaxNewSize > TN_COMPRESSED_HEAP_LIMIT))
        return fixed;
    return (struct tn_young_sizes){
        flags->MaxNewSize,
        tn_max(fixed.survivor, divide(flags->MaxNewSize, flags->MinSurvivorRatio).survivor)};
}

static struct tn_geometry geometry(const struct tn_flags *flags) {
    return tn_generations_geometry(flags, largest_young(flags));
}

static bool init(struct tn_collector *gc) {
    struct parallel *p = (struct parallel *)gc;
    struct tn_generations *g = &p->generations;
    const struct tn_flags *flags = gc->flags;
    if (!tn_generations_init(g, divide(flags->NewSize, flags->InitialSurvivorRatio),
                             largest_young(flags)))
        return false;
    g->survivor_ratio = tn_max(flags->InitialSurvivorRatio, flags->MinSurvivorRatio) - 2;
    if (flags->UseAdaptiveSizePolicy && !flags->NeverTenure)
        g->tenuring_threshold = tn_min(g->tenuring_threshold, flags->InitialTenuringThreshold);
    p->adaptive.old_free_bytes = tn_min(tn_space_capacity(&g->eden), tn_space_capacity(&g->old));
    return true;
}

static void full_pause(struct parallel *p, enum tn_cause cause, bool clears_soft) {
    struct tn_generations *g = &p->generations;
    struct tn_pause_record pause;
    tn_pause_begin(&g->gc, &pause, TN_EVENT_FULL, cause);
    clears_soft |= p->adaptive.overhead_strikes + 1 >= TN_OVERHEAD_STRIKES;
    tn_compact_generations(g, &pause, g->gc.flags->UseParallelOldGC ? g->gc.workers.size : 1,
                           clears_soft);
    tn_sizing_note_full(&g->gc, &pause);
    if (g->gc.flags->modes.follows_live_data) tn_follow_sizes(g);
    tn_adapt_after_full(&p->adaptive, g, &pause);
    tn_pause_end(&g->gc, &pause);
}

/* HotSpot's policy grows old only after a full collection. */
static size_t room_in_old(const struct tn_generations *g) {
    return g->gc.flags->modes.follows_live_data ? tn_old_room(g) : tn_space_free(&g->old);
}

/* Returns false if it was skipped or failed. */
static bool young_pause(struct parallel *p, enum tn_cause cause) {
    struct tn_generations *g = &p->generations;
    tn_retire_all_tlabs(&g->gc);
    if (!tn_promotion_is_safe(g, tn_saturating_sub(room_in_old(g), 1))) return false;
    struct tn_pause_record pause;
    tn_pause_begin(&g->gc, &pause, TN_EVENT_YOUNG, cause);
    tn_scavenge(g, &pause);
    tn_adapt_after_young(&p->adaptive, g, &pause);
    tn_pause_end(&g->gc, &pause);
    return !pause.evacuation.failed;
}

static void collect_young(struct tn_collector *gc, enum tn_cause cause) {
    struct parallel *p = (struct parallel *)gc;
    if (!young_pause(p, cause) ||
        tn_padded_promotion(&p->generations) > room_in_old(&p->generations))
        full_pause(p, TN_CAUSE_ERGONOMICS, false);
    tn_collect_old_if_due(&p->generations, cause);
}

static void collect_full(struct tn_collector *gc, enum tn_cause cause, bool clears_soft) {
    bool follows_young_pause = cause == TN_CAUSE_ALLOCATION_FAILURE ||
                               cause == TN_CAUSE_ERGONOMICS || cause == TN_CAUSE_PERIODIC;
    if (gc->flags->ScavengeBeforeFullGC && !follows_young_pause && cause != TN_CAUSE_FULL_GC_A_LOT)
        young_pause((struct parallel *)gc, cause);
    full_pause((struct parallel *)gc, cause, clears_soft);
}

static bool allocate(struct tn_collector *gc, struct tn_request *request) {
    struct tn_generations *g = tn_generations_of(gc);
    if (tn_allocate_young(g, request)) return true;
    bool is_large = request->bytes >= tn_space_capacity(&g->eden) / 2;
    /* Between pinned objects, eden can have much room and no extent for the request. */
    bool fits_no_extent =
        request->bytes > g->largest_young_bytes && request->bytes <= g->reopened_bytes;
    return (is_large || fits_no_extent) && tn_allocate_in_old(g, request, !request->may_collect);
}

static bool collect_and_allocate(struct tn_collector *gc, struct tn_request *request) {
    struct parallel *p = (struct parallel *)gc;
    collect_young(gc, TN_CAUSE_ALLOCATION_FAILURE);
    if (p->adaptive.overhead_strikes < TN_OVERHEAD_STRIKES)
        return tn_allocate_after_collection(&p->generations, request);
    p->adaptive.overhead_strikes = 0;
    request->failure = TN_ERROR_OVERHEAD_LIMIT;
    return false;
}

const struct tn_collector_ops tn_parallel_ops = {
    .name = "parallel",
    .state_bytes = sizeof(struct parallel),
    .geometry = geometry,
    .init = init,
    .allocate = allocate,
    .collect_and_allocate = collect_and_allocate,
    .collect_young = collect_young,
    .collect_full = collect_full,
    .after_fork = tn_generations_reset_locks,
    TN_GENERATIONS_OPS,
};
