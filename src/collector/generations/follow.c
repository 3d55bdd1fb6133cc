/* The generations under FollowLiveData. */
#include "collector/generations/generations.h"

#define SMALLEST_YOUNG (8 * TN_GENERATION_ALIGNMENT)

static void resize_young(struct tn_generations *g, size_t bytes) {
    tn_resize_young(g, tn_divide_young(tn_align_down(bytes, TN_GENERATION_ALIGNMENT),
                                       g->survivor_ratio, TN_GENERATION_ALIGNMENT));
    tn_reopen_eden(g);
}

void tn_follow_old_size(struct tn_generations *g) {
    /* The sweep and the marks of a cycle may lie above old's top. */
    bool may_shrink = !g->fills_mod_union && !g->unswept.end;
    size_t capacity = tn_space_capacity(&g->old);
    size_t wanted = tn_max(tn_sizing_old_bytes_to_keep(&g->gc.sizing),
                           tn_space_used(&g->old) - g->unswept_free_bytes);
    size_t beside_young =
        tn_saturating_sub(g->gc.flags->MaxHeapSize, g->gc.sizing.sizes.young_bytes);
    wanted = tn_max(wanted, tn_min(tn_capacity_for_threshold(&g->gc.sizing, g->threshold_percent),
                                   beside_young));
    if (wanted > capacity || (may_shrink && tn_is_worth_shrinking(capacity, wanted)))
        tn_resize_old(g, wanted);
}

/* Each generation may need what the other gives up. */
void tn_follow_sizes(struct tn_generations *g) {
    const struct tn_sizing *sizing = &g->gc.sizing;
    tn_follow_old_size(g);
    size_t left = tn_saturating_sub(g->gc.flags->MaxHeapSize, tn_space_capacity(&g->old));
    resize_young(g, tn_min(sizing->sizes.young_bytes, left));
    tn_follow_old_size(g);
}

void tn_squeeze_young(struct tn_generations *g) {
    const struct tn_sizing_rules *rules = &g->gc.sizing.rules;
    resize_young(g, tn_clamp(SMALLEST_YOUNG, rules->least_young_bytes, rules->most_young_bytes));
}

void tn_collect_old_if_due(struct tn_generations *g, enum tn_cause cause) {
    if (tn_sizing_marking_need(&g->gc) != TN_MARKING_NOT_DUE)
        g->gc.ops->collect_full(&g->gc, cause == TN_CAUSE_PERIODIC ? cause : TN_CAUSE_ERGONOMICS,
                                false);
}
