/* Which old regions mixed pauses evacuate, and how many each takes. */
#include <stdlib.h>

#include "collector/g1/g1.h"

static size_t garbage_bytes(const struct tn_g1 *g1, const struct tn_region *region) {
    return g1->regions.bytes - region->live_bytes;
}

static double predicted_ns(const struct tn_g1 *g1, const struct tn_region *region) {
    return tn_predict_old_region_ns(&g1->model, region->live_bytes,
                                    tn_key_set_size(&region->remembered_cards));
}

static int by_profit(const void *a, const void *b) {
    double first = (*(struct tn_region *const *)a)->profit,
           second = (*(struct tn_region *const *)b)->profit;
    return (first > second) - (first < second);
}

static void rank(struct tn_g1 *g1) {
    struct tn_region_list *list = &g1->candidates.list;
    for (size_t i = 0; i < list->count; i++) {
        struct tn_region *region = list->regions[i];
        tn_lock(&region->cards_lock); /* refinement runs beside the cycle */
        region->profit = (double)garbage_bytes(g1, region) / predicted_ns(g1, region);
        tn_unlock(&region->cards_lock);
    }
    qsort(list->regions, list->count, sizeof *list->regions, by_profit);
}

/* After a cycle that the program has asked for, or one for its being idle, memory is wanted back.
 */
static size_t garbage_to_leave(struct tn_g1 *g1, struct tn_old_survey survey) {
    survey.waste_bytes =
        g1->marking.regions_at_remark * g1->regions.bytes / 100 * g1->gc.flags->G1HeapWastePercent;
    tn_lock(&g1->regions.lock);
    survey.target_bytes = tn_g1_next_old_target(g1);
    survey.floating_bytes =
        tn_saturating_sub(g1->regions.old_bytes, g1->cycle.first_occupancy.old_bytes);
    survey.last = tn_g1_end_hole_period(g1);
    tn_unlock(&g1->regions.lock);
    if (!g1->gc.flags->modes.fills_holes || tn_is_final(g1->cycle.cause)) return survey.waste_bytes;
    return tn_garbage_to_leave(&survey);
}

void tn_g1_select_candidates(struct tn_g1 *g1, struct tn_old_survey survey) {
    struct tn_region_list *list = &g1->candidates.list;
    size_t allowed = garbage_to_leave(g1, survey);
    size_t wasted = 0, kept = 0;
    rank(g1);
    for (size_t i = 0; i < list->count; i++) {
        wasted += garbage_bytes(g1, list->regions[i]);
        if (wasted <= allowed) continue;
        tn_g1_close_region(g1, list->regions[i]);
        tn_region_set_attributes(list->regions[i], TN_REMEMBERED);
        list->regions[kept++] = list->regions[i];
    }
    list->count = kept;
}

void tn_g1_schedule_mixed_pauses(struct tn_g1 *g1) {
    struct tn_g1_candidates *candidates = &g1->candidates;
    rank(g1);
    candidates->least_per_pause =
        tn_divide_up(candidates->list.count, tn_max(g1->gc.flags->G1MixedGCCountTarget, 1));
    candidates->are_due = candidates->list.count;
    candidates->young_pause_first = candidates->are_due && g1->gc.flags->modes.spreads_mixed_pauses;
}

static void drop(struct tn_region *region) {
    tn_region_set_attributes(region, 0);
    tn_key_set_clear(&region->remembered_cards);
}

void tn_g1_drop_candidates(struct tn_g1 *g1) {
    struct tn_g1_candidates *candidates = &g1->candidates;
    while (candidates->list.count) drop(candidates->list.regions[--candidates->list.count]);
    candidates->are_due = candidates->young_pause_first = false;
}

static bool next_pause_is_mixed(const struct tn_g1_candidates *candidates) {
    return candidates->are_due && !candidates->young_pause_first;
}

double tn_g1_least_old_ns(const struct tn_g1 *g1) {
    const struct tn_region_list *list = &g1->candidates.list;
    if (!next_pause_is_mixed(&g1->candidates)) return 0;
    double ns = 0;
    for (size_t i = 1; i <= tn_min(g1->candidates.least_per_pause, list->count); i++)
        ns += predicted_ns(g1, list->regions[list->count - i]);
    return g1->gc.flags->modes.spreads_mixed_pauses ? ns : tn_fmin(ns, g1->model.aim_ns / 2);
}

/* What the young objects' copies leave, less a share for the waste in buffers. Not all holes are
 * of a size that can be used. */
static size_t room_for_old_copies(const struct tn_g1 *g1) {
    const size_t *counts = g1->regions.counts;
    double eden = tn_g1_promotes_in_place(g1)
                      ? 0
                      : (double)counts[TN_REGION_EDEN] * tn_predict_eden_survival(&g1->model);
    size_t young = (size_t)eden + counts[TN_REGION_SURVIVOR] + 2;
    size_t bytes = tn_g1_regions_to_copy_into(g1) * g1->regions.bytes + g1->holes.bytes / 2;
    return tn_saturating_sub(bytes, young * g1->regions.bytes) / 4 * 3;
}

static size_t most_per_pause(const struct tn_g1 *g1) {
    const struct tn_flags *flags = g1->gc.flags;
    struct tn_young_bounds young = tn_g1_young_bounds(g1);
    if (!flags->modes.spreads_mixed_pauses) return SIZE_MAX;
    size_t most = tn_divide_up(g1->regions.max_count * flags->G1OldCSetRegionThresholdPercent, 100);
    if (young.least_binds && young.least == young.most)
        most = tn_min(most, g1->candidates.least_per_pause);
    return tn_max(most, 1);
}

static size_t old_cards(const struct tn_g1 *g1) {
    return tn_old_regions(&g1->regions) * g1->regions.bytes / TN_CARD_BYTES;
}

static bool are_better_together(const struct tn_g1 *g1) {
    const struct tn_region_list *list = &g1->candidates.list;
    size_t cards = 0;
    for (size_t i = 0; i < list->count; i++)
        cards += tn_key_set_size(&list->regions[i]->remembered_cards);
    return tn_are_better_together(&g1->model, list->count, cards, old_cards(g1));
}

/* What is left of a mixed pause, as it takes one region after another. */
struct budget {
    double goal_ns, unhurried_ns;
    size_t owed_bytes;  /* of garbage, which it frees even if that is not unhurried */
    size_t room_bytes;  /* for copies */
    bool charges_cards; /* to each region; otherwise all cards are paid for */
};

static struct budget budget_of(const struct tn_g1 *g1, const struct tn_pause_record *pause) {
    const struct tn_history *history = &g1->gc.sizing.history;
    double young_ns = tn_predict_young_ns(&g1->model, pause->before.eden.used,
                                          pause->before.from.used, tn_g1_promotes_in_place(g1));
    struct budget budget = {
        .goal_ns = g1->model.aim_ns - young_ns,
        .unhurried_ns = tn_unhurried_old_ns(young_ns),
        .owed_bytes = tn_garbage_to_keep_pace(history->last_promoted_bytes +
                                              tn_load_relaxed(&g1->gc.sizing.bypassed_bytes)),
        .room_bytes = room_for_old_copies(g1),
        .charges_cards = !are_better_together(g1),
    };
    if (!budget.charges_cards)
        budget.goal_ns = tn_copying_ns_beside_all_cards(&g1->model, budget.goal_ns, old_cards(g1));
    if (!budget.charges_cards || !g1->gc.flags->modes.fills_holes || tn_g1_is_short_of_room(g1) ||
        pause->cause != TN_CAUSE_G1_EVACUATION)
        budget.owed_bytes = SIZE_MAX;
    return budget;
}

/* Returns whether the region was within the budget. */
static bool charge(const struct tn_g1 *g1, struct budget *budget, const struct tn_region *region) {
    double ns = budget->charges_cards ? predicted_ns(g1, region)
                                      : tn_predict_old_region_ns(&g1->model, region->live_bytes, 0);
    budget->goal_ns -= ns;
    budget->unhurried_ns -= ns;
    bool fits = budget->goal_ns >= 0 && (budget->unhurried_ns >= 0 || budget->owed_bytes) &&
                region->live_bytes <= budget->room_bytes;
    budget->owed_bytes = tn_saturating_sub(budget->owed_bytes, garbage_bytes(g1, region));
    budget->room_bytes = tn_saturating_sub(budget->room_bytes, region->live_bytes);
    return fits;
}

void tn_g1_choose_old_regions(struct tn_g1 *g1, const struct tn_pause_record *pause) {
    struct tn_g1_candidates *candidates = &g1->candidates;
    if (!next_pause_is_mixed(candidates)) return;
    size_t least = g1->gc.flags->modes.keeps_mixed_count ? candidates->least_per_pause : 1;
    size_t most = most_per_pause(g1);
    struct budget budget = budget_of(g1, pause);
    for (size_t taken = 0; candidates->list.count && taken < most;) {
        struct tn_region *region = candidates->list.regions[candidates->list.count - 1];
        if (!charge(g1, &budget, region) && taken >= least) break;
        candidates->list.count--;
        if (region->remembered_cards.incomplete) {
            drop(region);
            continue;
        }
        tn_region_list_add(&g1->evacuation.collection_set, region);
        taken++;
    }
    candidates->are_due = candidates->list.count;
}
