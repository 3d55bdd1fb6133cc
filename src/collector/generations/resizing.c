/* Changing the sizes of the generations: as the sizer says, or as HotSpot's Serial does. */
#include "collector/generations/generations.h"

#define SMALLEST_YOUNG (8 * TN_GENERATION_ALIGNMENT)

static void resize_young(struct tn_generations *g, size_t bytes) {
    tn_resize_young(g, tn_divide_young(tn_align_down(bytes, TN_GENERATION_ALIGNMENT),
                                       g->survivor_ratio, TN_GENERATION_ALIGNMENT));
    tn_reopen_eden(g);
}

/* ---- Following the live data ---- */

void tn_follow_old_size(struct tn_generations *g) {
    size_t capacity = tn_space_capacity(&g->old);
    size_t wanted = tn_max(tn_sizing_old_bytes_to_keep(&g->gc.sizing), tn_space_used(&g->old));
    if (g->old_ops->least_capacity) wanted = tn_max(wanted, g->old_ops->least_capacity(g));
    if (wanted > capacity || tn_is_worth_shrinking(capacity, wanted)) tn_resize_old(g, wanted);
}

/* Each generation may need what the other gives up. */
void tn_follow_sizes(struct tn_generations *g) {
    const struct tn_sizing *sizing = &g->gc.sizing;
    tn_follow_old_size(g);
    size_t left = tn_saturating_sub(g->gc.flags->MaxHeapSize, tn_space_capacity(&g->old));
    resize_young(g, tn_min(sizing->sizes.young_bytes, left));
    tn_follow_old_size(g);
}

void tn_collect_old_if_due(struct tn_generations *g, enum tn_cause cause) {
    if (tn_sizing_marking_need(&g->gc) != TN_MARKING_NOT_DUE)
        g->gc.ops->collect_full(&g->gc, cause == TN_CAUSE_PERIODIC ? cause : TN_CAUSE_ERGONOMICS,
                                false);
}

/* ---- By free ratios ---- */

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
    resize_young(g, tn_clamp(young, flags->modes.least_young_bytes, flags->MaxNewSize));
}

/* ---- Either way ---- */

void tn_resize_generations(struct tn_generations *g, struct tn_pause_record *pause) {
    tn_sizing_note_full(&g->gc, pause);
    if (g->gc.flags->modes.follows_live_data)
        tn_follow_sizes(g);
    else
        resize_by_free_ratio(g, pause);
}

/* An object larger than eden may still fit the eden that the flags allow. */
static void grow_eden_for(struct tn_generations *g, size_t bytes) {
    size_t survivor = tn_space_capacity(g->to);
    size_t eden = tn_align_up(g->eden.top - g->eden.bottom + bytes, TN_GENERATION_ALIGNMENT);
    if (eden <= tn_space_capacity(&g->eden) || eden + 2 * survivor > g->gc.flags->MaxNewSize)
        return;
    tn_resize_young(g, (struct tn_young_sizes){eden, survivor});
    tn_reopen_eden(g);
}

void tn_resize_for_object(struct tn_generations *g, size_t bytes) {
    const struct tn_sizing_rules *rules = &g->gc.sizing.rules;
    if (g->gc.flags->modes.follows_live_data)
        resize_young(g,
                     tn_clamp(SMALLEST_YOUNG, rules->least_young_bytes, rules->most_young_bytes));
    else
        grow_eden_for(g, bytes);
}
