/* Collecting the generations: the young one by copying, or both by compacting. */
#include "collector/generations/generations.h"

#define CARD_RANGE_BYTES TN_MB
#define SMALLEST_BUFFER (4 * TN_KB)
#define LARGEST_BUFFER (64 * TN_KB)

static bool take(void *policy, unsigned worker, enum tn_destination destination, size_t least,
                 size_t most, struct tn_extent *taken) {
    (void)worker;
    struct tn_generations *g = policy;
    tn_mutex *lock = destination == TN_TO_OLD ? &g->old_lock : &g->young_lock;
    tn_lock(lock);
    bool ok = destination == TN_TO_OLD ? tn_take_old(g, least, most, true, taken)
                                       : tn_space_take(g->to, least, most, taken);
    tn_unlock(lock);
    return ok;
}

static void retire(void *policy, unsigned worker, enum tn_destination destination,
                   struct tn_extent buffer, uintptr_t top) {
    (void)worker;
    struct tn_generations *g = policy;
    tn_mutex *lock = destination == TN_TO_OLD ? &g->old_lock : &g->young_lock;
    tn_lock(lock);
    tn_space_give_back(destination == TN_TO_OLD ? &g->old : g->to,
                       (struct tn_extent){top, buffer.end});
    if (destination == TN_TO_OLD && g->old_hooks && top > buffer.start)
        g->old_hooks->allocated(g, (struct tn_extent){buffer.start, top});
    tn_unlock(lock);
}

static struct tn_extent card_range(void *policy, size_t index) {
    const struct tn_space *old = &((struct tn_generations *)policy)->old;
    uintptr_t start = old->bottom + index * CARD_RANGE_BYTES;
    return (struct tn_extent){start, tn_min(start + CARD_RANGE_BYTES, old->top)};
}

static void swap_survivors(struct tn_generations *g) {
    struct tn_space *space = g->from;
    g->from = g->to;
    g->to = space;
}

static void release(struct tn_space *space) {
    uintptr_t top = space->top;
    tn_evacuation_release(space);
    tn_attributes_set(space->memory, space->bottom, top, TN_YOUNG);
}

void tn_scavenge(struct tn_generations *g, struct tn_pause_record *pause) {
    struct tn_collector *gc = &g->gc;
    struct tn_evacuation_record *record = &pause->evacuation;
    const struct tn_flags *flags = gc->flags;
    record->span.start_ns = tn_now_ns(gc);
    size_t buffer_bytes = tn_space_capacity(g->to) / 16 / gc->workers.size;
    struct tn_evacuation_plan plan = {
        .take = take,
        .retire = retire,
        .buffer_bytes =
            tn_clamp(tn_align_down(buffer_bytes, TN_WORD), SMALLEST_BUFFER, LARGEST_BUFFER),
        .tenuring_threshold =
            tn_promotes_everything(flags, pause->cause) ? 0 : g->tenuring_threshold,
        .card_range = card_range,
        .card_ranges = tn_divide_up(g->old.top - g->old.bottom, CARD_RANGE_BYTES),
        .cleaned_cards = g->fills_mod_union ? g->gc.memory.spare_cards : NULL,
        .unswept = g->unswept,
        .copies_before_failure = tn_copies_before_failure(gc, flags->PromotionFailureALot,
                                                          flags->PromotionFailureALotInterval,
                                                          flags->PromotionFailureALotCount),
    };
    tn_attributes_set(&gc->memory, g->eden.bottom, g->eden.top, TN_YOUNG | TN_COLLECTED);
    tn_attributes_set(&gc->memory, g->from->bottom, g->from->top, TN_YOUNG | TN_COLLECTED);
    /* An object that was pinned in to-space looks like a copy, so nothing would scan it. */
    tn_evacuate(gc, &plan, g->to, record);
    release(&g->eden);
    release(g->from);
    swap_survivors(g);
    tn_roots_settle(&gc->roots, false, NULL, gc);
    tn_reopen_eden(g);

    tn_average_add(&g->promoted, (double)record->promoted_bytes, g->promoted_weight);
    tn_measure_usage(gc, &record->after);
    tn_sizing_note_evacuation(gc, pause, record->after.old.used);
    if (flags->modes.follows_live_data && !record->failed) tn_follow_sizes(g);
    record->span.end_ns = tn_now_ns(gc);
}

/* A prefix that is all alive would not slide. So that FullGCALot moves it all the same, old objects
 * climb into the free space above them for a few collections, and then fall back. */
static void add_old_areas(struct tn_generations *g, size_t live_bytes) {
    struct tn_area objects = tn_area_of(&g->old), above = objects;
    above.start = above.top = tn_align_up(objects.top, TN_CARD_BYTES);
    if (g->gc.flags->FullGCALot && above.end - above.start >= 2 * live_bytes &&
        above.start - objects.start <= 3 * live_bytes + TN_CARD_BYTES) {
        tn_compactor_add(&g->gc.compactor, above);
        objects.end = above.start;
    }
    tn_compactor_add(&g->gc.compactor, objects);
}

void tn_compact_generations(struct tn_generations *g, struct tn_pause_record *pause,
                            unsigned workers, bool clears_soft) {
    struct tn_collector *gc = &g->gc;
    if (!pause->full.span.start_ns) pause->full.span.start_ns = tn_now_ns(gc);
    size_t live_bytes = tn_full_mark(gc, pause, workers, clears_soft);
    if (live_bytes > tn_space_capacity(&g->old)) tn_resize_old(g, live_bytes);
    add_old_areas(g, live_bytes);
    tn_compactor_add(&gc->compactor, tn_area_of(&g->eden));
    tn_compactor_add(&gc->compactor, tn_area_of(g->from));
    tn_compactor_add(&gc->compactor, tn_area_of(g->to));
    tn_full_plan(gc, pause);
    tn_full_move(gc, pause);
    if (tn_space_used(g->to) > tn_space_used(g->from)) swap_survivors(g);
    tn_roots_settle(&gc->roots, true, NULL, gc);
    tn_reopen_eden(g);
    tn_measure_usage(gc, &pause->full.after);
    pause->full.span.end_ns = tn_now_ns(gc);
}
