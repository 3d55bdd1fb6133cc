/* How many regions G1 commits, and how many of them old may fill before a cycle starts: by the
 * sizer and the pacer under FollowLiveData, and otherwise as HotSpot does. */
#include "collector/g1/g1.h"

#define WEIGHT 0.3
#define GROWTH_PERCENT_OF_UNCOMMITTED 20
/* A heap that is at its target may pass it by this part to copy old regions. */
#define COPY_ROOM_DIVISOR 16

static size_t regions_for(const struct tn_g1 *g1, size_t bytes) {
    return tn_divide_up(bytes, g1->regions.bytes);
}

/* The marker may hold the address of a humongous object that has been freed: Invariant [committed].
 */
static void resize(struct tn_g1 *g1, size_t count) {
    if (count > tn_committed_regions(&g1->regions))
        tn_regions_grow(&g1->regions, count);
    else if (!g1->gc.world.marking)
        tn_regions_shrink(&g1->regions, count);
}

/* `eden_regions` is what the last eden has needed, if that may be more than its size. */
static void follow_target(struct tn_g1 *g1, size_t eden_regions) {
    const struct tn_sizing *sizing = &g1->gc.sizing;
    size_t committed = tn_committed_regions(&g1->regions);
    size_t old = tn_max(tn_old_regions(&g1->regions) + g1->eden.islands.count,
                        regions_for(g1, tn_sizing_old_bytes_to_keep(sizing)));
    size_t wanted = old + tn_max(sizing->sizes.young_bytes / g1->regions.bytes,
                                 g1->regions.counts[TN_REGION_SURVIVOR] + tn_max(eden_regions, 1));
    if (!g1->gc.flags->modes.paces_marking)
        wanted =
            tn_max(wanted,
                   tn_capacity_for_threshold(sizing, g1->gc.flags->InitiatingHeapOccupancyPercent) /
                       g1->regions.bytes);
    if (wanted > committed || tn_is_worth_shrinking(committed, wanted)) resize(g1, wanted);
}

static void grow_if_pauses_cost_too_much(struct tn_g1 *g1, const struct tn_pause_record *pause) {
    uint64_t now_ns = tn_now_ns(&g1->gc);
    tn_average_add(&g1->pause_share,
                   (double)(now_ns - pause->span.start_ns) /
                       (double)(now_ns - g1->gc.last_pause_end_ns),
                   WEIGHT);
    if (g1->pause_share.mean <= 1 / (1 + (double)g1->gc.flags->GCTimeRatio)) return;
    size_t committed = tn_committed_regions(&g1->regions);
    size_t growth =
        tn_clamp(g1->regions.counts[TN_REGION_UNCOMMITTED] * GROWTH_PERCENT_OF_UNCOMMITTED / 100, 1,
                 committed);
    resize(g1, committed + growth);
}

void tn_g1_resize_after_evacuation(struct tn_g1 *g1, const struct tn_pause_record *pause) {
    if (g1->gc.flags->modes.follows_live_data)
        follow_target(g1,
                      g1->gc.flags->modes.keeps_pause_interval ? pause->before.eden_regions : 0);
    else if (pause->cause == TN_CAUSE_G1_EVACUATION || pause->cause == TN_CAUSE_G1_HUMONGOUS)
        grow_if_pauses_cost_too_much(g1, pause);
}

static void resize_by_free_ratio(struct tn_g1 *g1) {
    const struct tn_flags *flags = g1->gc.flags;
    size_t committed = tn_committed_regions(&g1->regions),
           used = committed - g1->regions.counts[TN_REGION_FREE];
    size_t least = tn_max(tn_capacity_with_free(used, flags->MinHeapFreeRatio),
                          regions_for(g1, flags->MinHeapSize));
    resize(g1, tn_clamp(committed, least, tn_capacity_with_free(used, flags->MaxHeapFreeRatio)));
}

void tn_g1_resize_after_marking(struct tn_g1 *g1) {
    if (g1->gc.flags->modes.follows_live_data)
        follow_target(g1, 0);
    else
        resize_by_free_ratio(g1);
}

/* An idle program gets back even the pages of the free regions that stay committed. */
void tn_g1_give_back_memory(struct tn_g1 *g1) {
    tn_regions_free_dead(&g1->regions);
    tn_g1_resize_after_marking(g1);
    if (!g1->gc.memory.pretouches && !g1->gc.world.marking) tn_regions_discard_free(&g1->regions);
}

/* Each mixed pause frees more than it fills, so a little room does for the first. */
size_t tn_g1_regions_to_copy_into(const struct tn_g1 *g1) {
    size_t free = g1->regions.counts[TN_REGION_FREE],
           all = free + g1->regions.counts[TN_REGION_UNCOMMITTED];
    if (!g1->gc.flags->modes.follows_live_data) return all;
    size_t young = g1->regions.counts[TN_REGION_EDEN] + g1->regions.counts[TN_REGION_SURVIVOR];
    return tn_min(all,
                  tn_max(free, young + 2 + tn_committed_regions(&g1->regions) / COPY_ROOM_DIVISOR));
}

static bool may_start_cycle(const struct tn_g1 *g1) {
    return !tn_cycle_is_active(&g1->cycle) && !g1->candidates.are_due;
}

/* In a heap of HotSpot's sizes. Holes cannot serve eden, so old leaves it what it has use for. */
static size_t old_target_beside_young(const struct tn_g1 *g1, size_t live_bytes) {
    const struct tn_sizing *sizing = &g1->gc.sizing;
    struct tn_young_bounds bounds = tn_g1_young_bounds(g1);
    size_t heap = tn_committed_regions(&g1->regions) * g1->regions.bytes;
    size_t usable = heap - heap / 100 * g1->gc.flags->G1ReservePercent;
    size_t young = tn_young_worth_having(&sizing->rules, &sizing->history,
                                         tn_saturating_sub(usable, live_bytes));
    young = g1->gc.flags->modes.fills_holes ? tn_min(young, g1->eden.size.in_time_bytes) : 0;
    return tn_saturating_sub(
        usable, tn_clamp(young, bounds.least * g1->regions.bytes, bounds.most * g1->regions.bytes));
}

size_t tn_g1_next_old_target(struct tn_g1 *g1) {
    if (g1->gc.flags->modes.follows_live_data) return tn_sizing_old_bytes_after_cycle(&g1->gc);
    return old_target_beside_young(g1, tn_marker_bytes(&g1->cycle.marker));
}

/* G1UseAdaptiveIHOP takes over once it has timed a cycle. */
static size_t marking_threshold(const struct tn_g1 *g1) {
    const struct tn_flags *flags = g1->gc.flags;
    const struct tn_history *history = &g1->gc.sizing.history;
    size_t heap = tn_committed_regions(&g1->regions) * g1->regions.bytes;
    if (flags->modes.paces_marking && flags->modes.follows_live_data) return SIZE_MAX;
    if (!flags->modes.paces_marking || history->cycle_ns.mean == 0)
        return heap / 100 * flags->InitiatingHeapOccupancyPercent;
    size_t old_target = old_target_beside_young(g1, history->live.old_bytes);
    return tn_min(old_target, tn_saturating_sub(tn_marking_threshold(history, old_target),
                                                history->now.external_bytes));
}

static bool holes_fall_short(const struct tn_g1 *g1, size_t extra_bytes, size_t threshold) {
    return g1->holes.bytes &&
           tn_holes_fall_short(tn_old_regions(&g1->regions) * g1->regions.bytes + extra_bytes,
                               g1->marking.least_old_regions * g1->regions.bytes, g1->holes.bytes,
                               threshold);
}

bool tn_g1_passes_marking_threshold(const struct tn_g1 *g1, size_t extra_bytes) {
    if (!may_start_cycle(g1)) return false;
    size_t threshold = marking_threshold(g1);
    size_t old = tn_old_regions(&g1->regions) * g1->regions.bytes - g1->holes.bytes;
    return old + extra_bytes > threshold || holes_fall_short(g1, extra_bytes, threshold);
}

bool tn_g1_is_marking_due(struct tn_g1 *g1) {
    if (!may_start_cycle(g1)) return false;
    enum tn_marking_need need = tn_sizing_marking_need(&g1->gc);
    if (need > TN_MARKING_FOR_OLD) return true;
    const struct tn_modes *modes = &g1->gc.flags->modes;
    return modes->paces_marking && modes->follows_live_data &&
           (need == TN_MARKING_FOR_OLD || holes_fall_short(g1, 0, g1->gc.sizing.sizes.old_bytes));
}
