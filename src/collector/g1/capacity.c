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

static size_t old_regions(const struct tn_g1 *g1) {
    return g1->regions.counts[TN_REGION_OLD] + g1->regions.counts[TN_REGION_HUMONGOUS] +
           g1->regions.counts[TN_REGION_CONTINUATION];
}

/* The marker may hold the address of a humongous object that has been freed: Invariant [committed].
 */
static void resize(struct tn_g1 *g1, size_t count) {
    if (count > tn_committed_regions(&g1->regions))
        tn_regions_grow(&g1->regions, count);
    else if (!g1->gc.world.marking)
        tn_regions_shrink(&g1->regions, count);
}

static void follow_target(struct tn_g1 *g1) {
    const struct tn_sizing *sizing = &g1->gc.sizing;
    size_t committed = tn_committed_regions(&g1->regions);
    size_t old = tn_max(old_regions(g1) + g1->eden.islands.count,
                        regions_for(g1, tn_sizing_old_bytes_to_keep(sizing)));
    size_t wanted = old + tn_max(sizing->sizes.young_bytes / g1->regions.bytes,
                                 g1->regions.counts[TN_REGION_SURVIVOR] + 1);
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
        follow_target(g1);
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
        follow_target(g1);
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

/* In a heap of HotSpot's sizes, G1UseAdaptiveIHOP aims at all of it but the reserve and the least
 * young generation, once it has timed a cycle. */
static size_t marking_threshold(const struct tn_g1 *g1) {
    const struct tn_flags *flags = g1->gc.flags;
    const struct tn_history *history = &g1->gc.sizing.history;
    size_t heap = tn_committed_regions(&g1->regions) * g1->regions.bytes;
    if (flags->modes.paces_marking && flags->modes.follows_live_data) return SIZE_MAX;
    if (!flags->modes.paces_marking || history->cycle_ns.mean == 0)
        return heap / 100 * flags->InitiatingHeapOccupancyPercent;
    size_t spared =
        heap / 100 * flags->G1ReservePercent + tn_g1_young_bounds(g1).least * g1->regions.bytes;
    size_t old_target = tn_saturating_sub(heap, spared);
    return tn_min(old_target, tn_saturating_sub(tn_marking_threshold(history, old_target),
                                                history->now.external_bytes));
}

bool tn_g1_passes_marking_threshold(const struct tn_g1 *g1, size_t extra_bytes) {
    return may_start_cycle(g1) &&
           old_regions(g1) * g1->regions.bytes + extra_bytes > marking_threshold(g1);
}

bool tn_g1_is_marking_due(struct tn_g1 *g1) {
    if (!may_start_cycle(g1)) return false;
    enum tn_marking_need need = tn_sizing_marking_need(&g1->gc);
    return need > TN_MARKING_FOR_OLD ||
           (need == TN_MARKING_FOR_OLD && g1->gc.flags->modes.paces_marking);
}
