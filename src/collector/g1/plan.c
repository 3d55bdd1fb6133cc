/* Between G1's pauses and the pause model: what each has cost, and what the next may take on. */
#include "collector/g1/g1.h"

#define LARGEST_TLAB (256 * TN_KB)
#define FEWEST_TLABS_IN_EDEN 16
/* Holes of up to this part of old are not worth copying a whole eden for. */
#define IGNORED_HOLES_DIVISOR 8

static size_t percent_of_heap(const struct tn_g1 *g1, size_t percent) {
    return tn_committed_regions(&g1->regions) * percent / 100;
}

struct tn_young_bounds tn_g1_young_bounds(const struct tn_g1 *g1) {
    const struct tn_flags *flags = g1->gc.flags;
    struct tn_g1_young_rule rule = flags->modes.g1_young;
    size_t least = percent_of_heap(g1, flags->G1NewSizePercent),
           most = percent_of_heap(g1, flags->G1MaxNewSizePercent);
    if (rule.least_bytes) least = rule.least_bytes / g1->regions.bytes;
    if (rule.most_bytes) most = rule.most_bytes / g1->regions.bytes;
    if (rule.most_bytes && !rule.least_bytes) least = tn_min(least, most);
    if (rule.is_by_ratio) least = most = tn_committed_regions(&g1->regions) / (flags->NewRatio + 1);
    if (flags->modes.follows_live_data) {
        /* The sizer has kept to what was given. */
        most = g1->gc.sizing.sizes.young_bytes / g1->regions.bytes;
        least = flags->modes.keeps_young_floor ? most : 1;
    }
    least = tn_max(least, 1);
    return (struct tn_young_bounds){least, tn_max(least, most), flags->modes.keeps_young_floor};
}

/* A stress mode has every object move. */
static bool would_promote_in_place(const struct tn_g1 *g1) {
    return g1->gc.flags->modes.cuts_tenuring_short && !g1->gc.memory.poisons &&
           tn_nearly_all_survives(&g1->model) &&
           g1->holes.bytes < g1->eden.size.bytes + g1->regions.old_bytes / IGNORED_HOLES_DIVISOR;
}

bool tn_g1_promotes_in_place(const struct tn_g1 *g1) {
    return would_promote_in_place(g1) && g1->regions.counts[TN_REGION_EDEN] > 1;
}

static size_t reserved_regions(const struct tn_g1 *g1) {
    return tn_divide_up(tn_committed_regions(&g1->regions) * g1->gc.flags->G1ReservePercent, 100);
}

bool tn_g1_is_short_of_room(const struct tn_g1 *g1) {
    return g1->gc.flags->modes.fills_holes && tn_g1_spare_regions(g1) <= reserved_regions(g1);
}

/* Outside the reserve. */
static size_t room_for_young(const struct tn_g1 *g1) {
    const size_t *counts = g1->regions.counts;
    size_t growth = g1->gc.flags->modes.follows_live_data ? counts[TN_REGION_UNCOMMITTED] : 0;
    return tn_saturating_sub(counts[TN_REGION_FREE] + counts[TN_REGION_DEAD] +
                                 counts[TN_REGION_EDEN] + growth,
                             reserved_regions(g1) + counts[TN_REGION_SURVIVOR]);
}

bool tn_g1_skips_tracing(const struct tn_g1 *g1, enum tn_cause cause) {
    if (cause != TN_CAUSE_G1_EVACUATION) return false;
    if (g1->gc.flags->G1PromoteUntracedALot) return g1->gc.counts.evacuations % 2;
    return g1->gc.flags->modes.guesses_survival && tn_g1_promotes_in_place(g1) &&
           tn_may_skip_tracing(&g1->model, g1->eden.granted_bytes, g1->regions.old_bytes,
                               room_for_young(g1) * g1->regions.bytes);
}

/* A full collection frees more in less time than a cycle that the program waits for. So waiting is
 * only for a heap too large to be compacted within the pause goal. */
static void avoid_running_out(struct tn_g1 *g1) {
    bool is_running_out = tn_cycle_is_live(&g1->cycle) &&
                          tn_is_running_out(tn_g1_spare_regions(g1), g1->marking.spare_at_start,
                                            reserved_regions(g1));
    if (is_running_out) tn_marker_hurry(&g1->cycle.marker);
    g1->gc.sizing.must_wait =
        is_running_out &&
        tn_predict_old_region_ns(&g1->model, g1->regions.old_bytes, 0) > g1->model.aim_ns;
}

void tn_g1_plan_next_pause(struct tn_g1 *g1) {
    const struct tn_flags *flags = g1->gc.flags;
    struct tn_eden_limits limits = {
        .young = tn_g1_young_bounds(g1),
        .survivors = g1->regions.counts[TN_REGION_SURVIVOR],
        .survivor_bytes = tn_regions_used_in(&g1->regions, TN_REGION_SURVIVOR),
        .room = room_for_young(g1),
        .old_ns = tn_g1_least_old_ns(g1),
        .allocation_rate = g1->gc.sizing.history.allocation_rate,
        .in_place = would_promote_in_place(g1),
        .is_spread = g1->candidates.are_due && flags->modes.spreads_mixed_pauses,
    };
    /* What is free then serves to empty old regions, and each pause leaves more for the next. */
    if (g1->candidates.are_due && tn_g1_is_short_of_room(g1) && !limits.young.least_binds)
        limits.young.least = 1;
    g1->eden.size = tn_size_eden(&g1->model, &limits);
    if (flags->modes.g1_young.most_bytes || flags->modes.g1_young.is_by_ratio)
        g1->eden.size.in_room_bytes =
            tn_min(g1->eden.size.in_room_bytes,
                   tn_saturating_sub(limits.young.most, limits.survivors) * g1->regions.bytes);
    g1->gc.tlab_bytes = tn_min(g1->eden.size.bytes / FEWEST_TLABS_IN_EDEN, LARGEST_TLAB);
    g1->evacuation.max_survivors =
        tn_divide_up(tn_divide_up(g1->eden.size.bytes, g1->regions.bytes) + limits.survivors,
                     tn_max(flags->SurvivorRatio, 1));
    g1->refinement.next_at_bytes = g1->refinement.between_bytes =
        flags->modes.refinement_threads
            ? tn_bytes_between_refinements(&g1->model, flags->G1RSetUpdatingPauseTimePercent)
            : SIZE_MAX;
    g1->marking.least_old_regions =
        tn_min(g1->marking.least_old_regions, tn_old_regions(&g1->regions));
    g1->marking.is_wanted = tn_g1_passes_marking_threshold(g1, 0);
    avoid_running_out(g1);
}

static uint64_t pause_so_far_ns(const struct tn_g1 *g1, const struct tn_pause_record *pause) {
    return tn_now_ns(&g1->gc) - pause->span.start_ns + pause->stopping_ns;
}

/* A pause that comes early, as the cycle's short ones may, adds its gap to what is left. */
void tn_g1_keep_interval(struct tn_g1 *g1, const struct tn_pause_record *pause) {
    const struct tn_flags *flags = g1->gc.flags;
    if (!flags->modes.keeps_pause_interval) return;
    uint64_t interval_ns = tn_min(flags->GCPauseIntervalMillis, UINT32_MAX) * TN_NS_PER_MS;
    uint64_t now_ns = tn_now_ns(&g1->gc);
    uint64_t gap_ns = tn_gap_after_pause_ns(&g1->model, pause_so_far_ns(g1, pause), interval_ns);
    g1->eden.not_before_ns =
        tn_min(tn_max(g1->eden.not_before_ns, now_ns) + gap_ns, now_ns + interval_ns);
}

void tn_g1_learn(struct tn_g1 *g1, const struct tn_pause_record *pause) {
    const struct tn_evacuator *e = &g1->gc.evacuator;
    const struct tn_evacuation_record *record = &pause->evacuation;
    size_t copied = tn_evacuated_bytes(e, TN_SURVIVED) + tn_evacuated_bytes(e, TN_PROMOTED);
    size_t in_place = tn_evacuated_bytes(e, TN_PROMOTED_IN_PLACE),
           newborn = tn_evacuated_bytes_of_age(e, 0);
    struct tn_pause_sample sample = {
        .eden_bytes = pause->before.eden.used,
        .survivor_bytes = pause->before.from.used,
        .untraced_bytes = record->untraced_bytes,
        .newborn_bytes = newborn,
        .aged_bytes = copied + in_place - newborn,
        .copied_bytes = copied + tn_evacuated_bytes(e, TN_MOVED_OLD),
        .in_place_bytes = in_place,
        .dirty_cards = e->dirty_cards,
        .refined_cards = g1->refinement.refined_cards,
        .cleaned_cards = g1->refinement.cleaned_cards,
        .scanned_cards = e->scanned_cards,
        .regions = g1->evacuation.collection_set.count,
        .pause_ns = pause_so_far_ns(g1, pause),
        .cards_ns = e->cards_ns + record->merge_cards_ns,
        .tracing_ns = tn_evacuation_copying_ns(e, record),
        .regions_ns = record->free_set_ns,
    };
    g1->refinement.refined_cards = g1->refinement.cleaned_cards = 0;
    /* After a failure, neither the bytes nor the times mean what they usually do. */
    if (!record->failed) tn_pause_model_learn(&g1->model, &sample);
}
