/* G1's cost model, and the decisions that rest on it.
 *
 *   pause = fixed + cards * cost + surviving bytes * cost + regions * cost
 *
 * Each term is learned from the pauses so far, and predicted on the safe side. */
#include <stdlib.h>

#include "collector/g1/g1.h"

#define WEIGHT 0.3
/* The model cannot see the machine's noise, so it aims this far below the goal. */
#define GOAL_MARGIN 0.8
/* A sample of less than this is mostly fixed cost. */
#define FEWEST_CARDS 64
#define FEWEST_BYTES (128 * TN_KB)
#define IN_PLACE_SURVIVAL 0.8

/* With few samples, the deviation says little. */
static double predict(const struct tn_g1 *g1, const struct tn_average *average) {
    double caution = average->samples < 5 ? 1 + (5.0 - average->samples) / 4 : 1;
    return tn_fmax(tn_average_padded(average, (double)g1->gc.flags->G1ConfidencePercent / 100),
                   average->mean * caution);
}

static double predict_share(const struct tn_g1 *g1, const struct tn_average *average) {
    return tn_fmin(predict(g1, average), 1);
}

static double goal_ns(const struct tn_g1 *g1) {
    return (double)g1->gc.flags->MaxGCPauseMillis * TN_NS_PER_MS * GOAL_MARGIN;
}

static size_t percent_of_heap(const struct tn_g1 *g1, size_t percent) {
    return tn_committed_regions(g1) * percent / 100;
}

/* These stand until the first sample replaces them. */
void tn_g1_init_policy(struct tn_g1 *g1) {
    g1->costs = (struct tn_g1_costs){
        .fixed_ns.mean = 1e5,
        .card_ns.mean = 100,
        .copied_byte_ns.mean = 0.5,
        .in_place_byte_ns.mean = 0.25,
        .region_ns.mean = 1000,
        .cards_per_region.mean = 16,
        .eden_survival.mean = 0.5,
        .survivor_survival.mean = 0.5,
    };
    g1->tenuring_threshold = tn_max_tenuring_threshold(g1->gc.flags);
    tn_g1_plan_next_pause(g1);
    /* Nothing is known yet, so the first pause is a small one. */
    if (!g1->gc.flags->modes.follows_live_data)
        g1->eden_target = tn_min(g1->eden_target, tn_g1_young_bounds(g1).least);
}

/* ---- Sizing the young generation ---- */

struct tn_young_bounds tn_g1_young_bounds(const struct tn_g1 *g1) {
    const struct tn_flags *flags = g1->gc.flags;
    size_t least = percent_of_heap(g1, flags->G1NewSizePercent),
           most = percent_of_heap(g1, flags->G1MaxNewSizePercent);
    struct tn_g1_young_rule rule = flags->modes.g1_young;
    if (rule.least_bytes) least = rule.least_bytes / g1->region_bytes;
    if (rule.most_bytes) most = rule.most_bytes / g1->region_bytes;
    if (rule.most_bytes && !rule.least_bytes) least = tn_min(least, most);
    if (rule.is_by_ratio) least = most = tn_committed_regions(g1) / (flags->NewRatio + 1);
    if (flags->modes.follows_live_data) {
        /* The sizer has kept to what was given. */
        most = g1->gc.sizing.sizes.young_bytes / g1->region_bytes;
        least = flags->modes.keeps_young_floor ? most : 1;
    }
    least = tn_max(least, 1);
    return (struct tn_young_bounds){least, tn_max(least, most), flags->modes.keeps_young_floor};
}

static bool young_is_fixed(const struct tn_g1 *g1) {
    struct tn_young_bounds bounds = tn_g1_young_bounds(g1);
    return bounds.least_is_given && bounds.least == bounds.most;
}

/* When nearly all of eden survives, and will not fit the survivor regions anyway, copying it buys
 * nothing. A user who sets the ages or the sizes of the young generation gets what they set. */
static bool promotes_in_place(const struct tn_g1 *g1, size_t eden_regions) {
    if (!g1->gc.flags->modes.cuts_tenuring_short || g1->gc.memory.poisons) return false;
    return g1->costs.last_eden_survival >= IN_PLACE_SURVIVAL && eden_regions > 1;
}

bool tn_g1_promotes_in_place(const struct tn_g1 *g1) {
    return promotes_in_place(g1, g1->counts[TN_REGION_EDEN]);
}

static double survivors_ns(const struct tn_g1 *g1) {
    const struct tn_g1_costs *costs = &g1->costs;
    double bytes = (double)(g1->counts[TN_REGION_SURVIVOR] * g1->region_bytes);
    return predict(g1, &costs->fixed_ns) + bytes * predict_share(g1, &costs->survivor_survival) *
                                               predict(g1, &costs->copied_byte_ns);
}

static double eden_survival(const struct tn_g1 *g1) {
    return tn_fmax(predict_share(g1, &g1->costs.eden_survival), g1->costs.last_eden_survival);
}

static double eden_region_ns(const struct tn_g1 *g1) {
    const struct tn_g1_costs *costs = &g1->costs;
    const struct tn_average *byte_ns =
        promotes_in_place(g1, 2) ? &costs->in_place_byte_ns : &costs->copied_byte_ns;
    return predict(g1, &costs->region_ns) +
           predict(g1, &costs->cards_per_region) * predict(g1, &costs->card_ns) +
           (double)g1->region_bytes * eden_survival(g1) * predict(g1, byte_ns);
}

static double old_region_ns(const struct tn_g1 *g1, const struct tn_region *region) {
    const struct tn_g1_costs *costs = &g1->costs;
    return predict(g1, &costs->region_ns) +
           (double)region->live_bytes * predict(g1, &costs->copied_byte_ns) +
           (double)tn_key_set_size(&region->remembered_cards) * predict(g1, &costs->card_ns);
}

static bool next_pause_is_mixed(const struct tn_g1 *g1) {
    return g1->mixed_pauses_due && !g1->young_pause_first;
}

static size_t regions_within(double ns, double region_ns) {
    return (size_t)tn_fmin(tn_fmax(ns, 0) / region_ns, (double)UINT32_MAX);
}

/* What the next pause must spend on old regions. */
static double least_old_ns(const struct tn_g1 *g1) {
    double ns = 0;
    for (size_t i = 1;
         next_pause_is_mixed(g1) && i <= tn_min(g1->least_old_per_pause, g1->candidates.count); i++)
        ns += old_region_ns(g1, g1->candidates.regions[g1->candidates.count - i]);
    return ns;
}

/* The most that leaves room to copy its survivors, outside the reserve. */
static size_t eden_that_fits(const struct tn_g1 *g1) {
    size_t reserve = tn_divide_up(tn_committed_regions(g1) * g1->gc.flags->G1ReservePercent, 100);
    size_t growth = g1->gc.flags->modes.follows_live_data ? g1->counts[TN_REGION_UNCOMMITTED] : 0;
    size_t room = tn_saturating_sub(g1->counts[TN_REGION_FREE] + g1->counts[TN_REGION_DEAD] +
                                        g1->counts[TN_REGION_EDEN] + growth,
                                    reserve + g1->counts[TN_REGION_SURVIVOR]);
    return (size_t)((double)room / (1 + eden_survival(g1)));
}

static void size_eden(struct tn_g1 *g1) {
    struct tn_young_bounds bounds = tn_g1_young_bounds(g1);
    size_t survivors = g1->counts[TN_REGION_SURVIVOR];
    size_t least = tn_max(tn_saturating_sub(bounds.least, survivors), 1);
    size_t in_time =
        regions_within(goal_ns(g1) - survivors_ns(g1) - least_old_ns(g1), eden_region_ns(g1));
    size_t eden =
        tn_min(tn_min(in_time, eden_that_fits(g1)), tn_saturating_sub(bounds.most, survivors));
    if (g1->mixed_pauses_due)
        eden = g1->gc.flags->modes.spreads_mixed_pauses ? tn_min(eden, least) : eden / 2;
    /* A floor that the user did not ask for gives way to the pause goal. */
    g1->eden_target = tn_max(eden, bounds.least_is_given ? least : tn_clamp(in_time, 1, least));
    g1->max_survivors =
        tn_divide_up(g1->eden_target + survivors, tn_max(g1->gc.flags->SurvivorRatio, 1));
}

static size_t regions_between_refinements(const struct tn_g1 *g1) {
    const struct tn_flags *flags = g1->gc.flags;
    if (!flags->G1ConcRefinementThreads) return SIZE_MAX;
    double region_ns = predict(g1, &g1->costs.dirtied_per_region) * predict(g1, &g1->costs.card_ns);
    return 1 + regions_within(goal_ns(g1) * (double)flags->G1RSetUpdatingPauseTimePercent / 100,
                              tn_fmax(region_ns, 1));
}

void tn_g1_plan_next_pause(struct tn_g1 *g1) {
    size_eden(g1);
    g1->regions_until_refinement = g1->regions_between_refinements =
        regions_between_refinements(g1);
    g1->wants_cycle = tn_g1_passes_marking_threshold(g1, 0);
}

/* ---- Mixed pauses ---- */

static size_t garbage_bytes(const struct tn_g1 *g1, const struct tn_region *region) {
    return g1->region_bytes - region->live_bytes;
}

static int by_profit(const void *a, const void *b) {
    double first = (*(struct tn_region *const *)a)->profit,
           second = (*(struct tn_region *const *)b)->profit;
    return (first > second) - (first < second);
}

static void drop_candidate(struct tn_g1 *g1, struct tn_region *region) {
    tn_attributes_set(&g1->gc.memory, region->space.bottom, region->space.end, 0);
    tn_key_set_clear(&region->remembered_cards);
}

void tn_g1_drop_candidates(struct tn_g1 *g1) {
    while (g1->candidates.count) drop_candidate(g1, g1->candidates.regions[--g1->candidates.count]);
    g1->mixed_pauses_due = g1->young_pause_first = false;
}

void tn_g1_rank_candidates(struct tn_g1 *g1) {
    struct tn_region_list *candidates = &g1->candidates;
    for (size_t i = 0; i < candidates->count; i++) {
        struct tn_region *region = candidates->regions[i];
        tn_lock(&region->cards_lock); /* refinement runs beside the cycle */
        region->profit = (double)garbage_bytes(g1, region) / old_region_ns(g1, region);
        tn_unlock(&region->cards_lock);
    }
    qsort(candidates->regions, candidates->count, sizeof *candidates->regions, by_profit);
    g1->least_old_per_pause =
        tn_divide_up(candidates->count, tn_max(g1->gc.flags->G1MixedGCCountTarget, 1));
}

/* Mixed pauses stop when G1HeapWastePercent is left, so those regions need no remembered sets. */
void tn_g1_prune_candidates(struct tn_g1 *g1, size_t heap_regions) {
    struct tn_region_list *candidates = &g1->candidates;
    size_t allowed = heap_regions * g1->region_bytes / 100 * g1->gc.flags->G1HeapWastePercent,
           wasted = 0, kept = 0;
    for (size_t i = 0; i < candidates->count; i++) {
        wasted += garbage_bytes(g1, candidates->regions[i]);
        if (wasted > allowed) candidates->regions[kept++] = candidates->regions[i];
    }
    candidates->count = kept;
}

/* What the young objects' copies leave, less a share for the waste in buffers. */
static size_t room_for_old_copies(const struct tn_g1 *g1) {
    double eden =
        tn_g1_promotes_in_place(g1) ? 0 : (double)g1->counts[TN_REGION_EDEN] * eden_survival(g1);
    size_t young = (size_t)eden + g1->counts[TN_REGION_SURVIVOR] + 2;
    return tn_saturating_sub(tn_g1_regions_to_copy_into(g1), young) * g1->region_bytes / 4 * 3;
}

void tn_g1_choose_old_regions(struct tn_g1 *g1) {
    if (!next_pause_is_mixed(g1)) return;
    const struct tn_flags *flags = g1->gc.flags;
    size_t most = tn_divide_up(g1->max_regions * flags->G1OldCSetRegionThresholdPercent, 100);
    if (!g1->gc.flags->modes.spreads_mixed_pauses) most = SIZE_MAX;
    if (young_is_fixed(g1)) most = tn_min(most, g1->least_old_per_pause);
    /* Likewise, a count that the user did not ask for gives way to the pause goal. */
    size_t least = flags->modes.keeps_mixed_count ? g1->least_old_per_pause : 1;
    double left_ns =
        goal_ns(g1) - survivors_ns(g1) - (double)g1->counts[TN_REGION_EDEN] * eden_region_ns(g1);
    size_t room = room_for_old_copies(g1);

    for (size_t taken = 0; g1->candidates.count && taken < tn_max(most, 1);) {
        struct tn_region *region = g1->candidates.regions[g1->candidates.count - 1];
        left_ns -= old_region_ns(g1, region);
        if (taken >= least && (left_ns < 0 || region->live_bytes > room)) break;
        g1->candidates.count--;
        if (region->remembered_cards.incomplete) {
            drop_candidate(g1, region);
            continue;
        }
        room = tn_saturating_sub(room, region->live_bytes);
        tn_region_list_add(&g1->collection_set, region);
        taken++;
    }
    g1->mixed_pauses_due = g1->candidates.count;
}

/* ---- Learning ---- */

static void learn_survival(struct tn_g1 *g1, const struct tn_usage *before) {
    const struct tn_evacuator *e = &g1->gc.evacuator;
    struct tn_g1_costs *costs = &g1->costs;
    size_t young = 0, newborn = 0;
    for (int fate = 0; fate < TN_FATES; fate++) {
        if (fate == TN_MOVED_OLD) continue;
        young += tn_evacuated_bytes(e, fate);
        newborn += e->bytes[fate][0];
    }
    if (before->from.used)
        tn_average_add(&costs->survivor_survival,
                       (double)(young - newborn) / (double)before->from.used, WEIGHT);
    if (before->eden.used < g1->region_bytes / 2) return;
    costs->last_eden_survival = (double)newborn / (double)before->eden.used;
    tn_average_add(&costs->eden_survival, costs->last_eden_survival, WEIGHT);
    double regions = (double)before->eden_regions;
    tn_average_add(&costs->dirtied_per_region,
                   (double)(e->dirty_cards + g1->refined_cards) / regions, WEIGHT);
    tn_average_add(&costs->cards_per_region, (double)e->dirty_cards / regions, WEIGHT);
}

/* Returns the time that the model's terms account for. */
static double learn_unit_costs(struct tn_g1 *g1, const struct tn_evacuation_record *record) {
    const struct tn_evacuator *e = &g1->gc.evacuator;
    struct tn_g1_costs *costs = &g1->costs;
    double cards_ns = (double)(e->cards_ns + record->merge_cards_ns);
    double tracing_ns = (double)(tn_span_ns(record->parallel) - e->cards_ns), explained_ns = 0;
    if (e->scanned_cards >= FEWEST_CARDS) {
        tn_average_add(&costs->card_ns, cards_ns / (double)e->scanned_cards, WEIGHT);
        explained_ns += cards_ns;
    }
    size_t in_place = tn_evacuated_bytes(e, TN_PROMOTED_IN_PLACE);
    size_t copied = tn_evacuated_bytes(e, TN_SURVIVED) + tn_evacuated_bytes(e, TN_PROMOTED) +
                    tn_evacuated_bytes(e, TN_MOVED_OLD);
    if (in_place + copied >= FEWEST_BYTES) {
        tn_average_add(in_place > copied ? &costs->in_place_byte_ns : &costs->copied_byte_ns,
                       tracing_ns / (double)(in_place + copied), WEIGHT);
        explained_ns += tracing_ns;
    }
    if (g1->collection_set.count) {
        tn_average_add(&costs->region_ns,
                       (double)record->free_set_ns / (double)g1->collection_set.count, WEIGHT);
        explained_ns += (double)record->free_set_ns;
    }
    return explained_ns;
}

void tn_g1_learn(struct tn_g1 *g1, const struct tn_pause_record *pause) {
    uint64_t now_ns = tn_now_ns(&g1->gc);
    /* After a failure, neither the bytes nor the times mean what they usually do. */
    if (!pause->evacuation.failed) {
        learn_survival(g1, &pause->before);
        double explained_ns = learn_unit_costs(g1, &pause->evacuation);
        tn_average_add(&g1->costs.fixed_ns,
                       tn_fmax((double)(now_ns - pause->span.start_ns) - explained_ns, 0), WEIGHT);
    }
    g1->refined_cards = 0;
}
