/* Serial: DefNew, or ParNew, before a compacted old generation. A pause tries the young collection
 * and goes on to a full one when old cannot take what that needs. */
#include "collector/serial/serial.h"

static struct tn_young_sizes divide(const struct tn_flags *flags, size_t young_bytes) {
    return tn_divide_young(young_bytes, flags->SurvivorRatio, TN_GENERATION_ALIGNMENT);
}

static struct tn_young_sizes largest_young(const struct tn_flags *flags) {
    struct tn_young_sizes sizes = divide(flags, flags->MaxNewSize);
    /* Survivor spaces round down, so a smaller generation can have a larger eden. */
    if (flags->NewSize < flags->MaxNewSize) sizes.eden += 2 * TN_GENERATION_ALIGNMENT;
    return sizes;
}

struct tn_geometry tn_serial_geometry(const struct tn_flags *flags) {
    return tn_generations_geometry(flags, largest_young(flags));
}

bool tn_serial_init(struct tn_collector *gc) {
    tn_generations_of(gc)->survivor_ratio = gc->flags->SurvivorRatio;
    return tn_generations_init(tn_generations_of(gc), divide(gc->flags, gc->flags->NewSize),
                               largest_young(gc->flags));
}

bool tn_is_pretenured(const struct tn_generations *g, size_t bytes) {
    return bytes >= g->gc.flags->modes.pretenured_bytes;
}

bool tn_is_born_old(const struct tn_generations *g, size_t bytes) {
    return bytes > g->largest_young_bytes || tn_is_pretenured(g, bytes);
}

bool tn_try_scavenge(struct tn_generations *g, struct tn_pause_record *pause) {
    struct tn_evacuation_record *record = &pause->evacuation;
    if (!tn_promotion_is_safe(g, tn_old_room(g))) {
        record->skipped = true;
        record->after = pause->before;
        record->span.start_ns = record->span.end_ns = tn_now_ns(&g->gc);
        return false;
    }
    tn_scavenge(g, pause);
    if (record->failed) return false;
    g->tenuring_threshold =
        tn_next_tenuring_threshold(g->gc.flags, tn_space_capacity(g->to), &record->tenuring);
    return true;
}

/* Shrinking is damped, so that a program that calls for collections between its phases does not
 * lose the heap it is about to need. Growth for this pause's promotion is taken back at once. */
static size_t bytes_to_shrink(struct tn_generations *g, size_t excess, size_t grown) {
    size_t bytes = tn_max(excess * g->shrink_percent / 100, tn_min(excess, grown));
    g->shrink_percent = excess ? tn_clamp(4 * g->shrink_percent, 10, 100) : 0;
    return tn_align_down(bytes, TN_GENERATION_ALIGNMENT);
}

static void resize_by_free_ratio(struct tn_generations *g, const struct tn_pause_record *pause) {
    const struct tn_flags *flags = g->gc.flags;
    size_t used = tn_space_used(&g->old), capacity = tn_space_capacity(&g->old);
    size_t least =
        tn_max(tn_capacity_with_free(used, flags->MinHeapFreeRatio), flags->modes.least_old_bytes);
    size_t most = tn_max(tn_capacity_with_free(used, flags->MaxHeapFreeRatio), least);
    size_t shrink = bytes_to_shrink(g, tn_saturating_sub(capacity, most),
                                    tn_saturating_sub(capacity, pause->before.old.capacity));
    if (tn_saturating_sub(least, capacity) >= flags->MinHeapDeltaBytes && least > capacity)
        tn_resize_old(g, least);
    else if (shrink >= flags->MinHeapDeltaBytes)
        tn_resize_old(g, capacity - shrink);

    size_t young = tn_align_up(tn_space_capacity(&g->old) / tn_max(flags->NewRatio, 1),
                               TN_GENERATION_ALIGNMENT);
    tn_resize_young(
        g, divide(flags, tn_clamp(young, flags->modes.least_young_bytes, flags->MaxNewSize)));
    tn_reopen_eden(g);
}

void tn_resize_generations(struct tn_generations *g, struct tn_pause_record *pause) {
    tn_sizing_note_full(&g->gc, pause);
    if (g->gc.flags->modes.follows_live_data)
        tn_follow_sizes(g);
    else
        resize_by_free_ratio(g, pause);
}

static bool allocate_anywhere(struct tn_generations *g, struct tn_request *request) {
    if (tn_is_pretenured(g, request->bytes) && tn_allocate_in_old(g, request, true)) return true;
    return tn_allocate_in_eden(g, request) || tn_allocate_in_old(g, request, true);
}

/* An object larger than eden may still fit the eden that the flags allow. */
static bool allocate_in_grown_eden(struct tn_generations *g, struct tn_request *request) {
    size_t survivor = tn_space_capacity(g->to);
    size_t eden =
        tn_align_up(g->eden.top - g->eden.bottom + request->bytes, TN_GENERATION_ALIGNMENT);
    if (eden <= tn_space_capacity(&g->eden) || eden + 2 * survivor > g->gc.flags->MaxNewSize)
        return false;
    tn_resize_young(g, (struct tn_young_sizes){eden, survivor});
    tn_reopen_eden(g);
    return tn_allocate_in_eden(g, request);
}

static bool allocate_by_resizing(struct tn_generations *g, struct tn_request *request) {
    if (!g->gc.flags->modes.follows_live_data) return allocate_in_grown_eden(g, request);
    tn_squeeze_young(g);
    return tn_allocate_in_old(g, request, true);
}

bool tn_allocate_after_collection(struct tn_generations *g, struct tn_request *request) {
    if (allocate_anywhere(g, request) || allocate_by_resizing(g, request)) return true;
    g->gc.ops->collect_full(&g->gc, TN_CAUSE_ALLOCATION_FAILURE, true);
    return allocate_anywhere(g, request) || allocate_by_resizing(g, request);
}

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
                                             : tn_allocate_in_eden(g, request);
}

static bool collect_and_allocate(struct tn_collector *gc, struct tn_request *request) {
    collect(tn_generations_of(gc), TN_CAUSE_ALLOCATION_FAILURE, request->bytes);
    return tn_allocate_after_collection(tn_generations_of(gc), request);
}

const struct tn_collector_ops tn_serial_ops = {
    .name = "serial",
    .state_bytes = sizeof(struct tn_generations),
    .geometry = tn_serial_geometry,
    .init = tn_serial_init,
    .allocate = allocate,
    .collect_and_allocate = collect_and_allocate,
    .collect_young = collect_young,
    .collect_full = collect_full,
    .after_fork = tn_generations_reset_locks,
    TN_GENERATIONS_OPS,
};
