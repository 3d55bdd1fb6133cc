/* Between remark and cleanup, beside the program: count what is alive in each region, choose the
 * candidates for mixed pauses, turn dead objects into holes, and build the candidates' remembered
 * sets. A dead object must go before the regions that it refers into, and before its type.
 *
 * The scan finds the references that exist when a region becomes TN_REMEMBERED. Any stored later,
 * or not yet visible to it, has a dirty card, which refinement or a pause adds to the set.
 *
 * Refinement may clean a card without yet seeing that its target is remembered. But it does so
 * after its handshake has made the store visible; and its jobs and the scan's, which start after
 * the regions are remembered, all join the world under its lock. So whichever joins second sees
 * what the other has done: refinement the attribute, or the scan the store. */
#include "collector/g1/g1.h"
#include "space/offsets.h"

#define STEP_BYTES (256 * TN_KB)

bool tn_g1_is_dead(struct tn_collector *gc, tn_ref object) {
    struct tn_g1 *g1 = tn_g1_of(gc);
    const struct tn_region *region = tn_region_at(&g1->regions, object);
    return g1->marking.is_scrubbing && tn_g1_goes_by_marks(g1, region, object) &&
           !tn_is_marked(&gc->memory, object);
}

/* A region with a mark limit is old or humongous, and stays so but for what pauses do. */
static void count_live_bytes(struct tn_g1 *g1, struct tn_region *region) {
    const struct tn_memory *memory = &g1->gc.memory;
    uintptr_t limit = *tn_mark_limit(&g1->regions, region), bottom = region->space.bottom;
    if (region->humongous) {
        region->live_bytes = tn_is_marked(memory, bottom) ? limit - bottom : 0;
        return;
    }
    region->live_bytes = tn_marked_bytes(memory, bottom, limit) + (region->space.top - limit);
    if (!region->live_bytes) tn_g1_close_region(g1, region); /* so that it stays all dead */
    if (region == g1->evacuation.destinations[TN_TO_OLD]) {
        if (!region->live_bytes) g1->evacuation.destinations[TN_TO_OLD] = NULL;
    } else if (region->live_bytes &&
               region->live_bytes <
                   g1->regions.bytes / 100 * g1->gc.flags->G1MixedGCLiveThresholdPercent) {
        tn_region_list_add(&g1->candidates.list, region);
    }
}

/* Of a humongous object's regions, only the first has a mark limit. */
static void add_to_survey(const struct tn_g1 *g1, const struct tn_region *region,
                          struct tn_old_survey *survey) {
    if (!region->live_bytes) return;
    survey->live_bytes += region->live_bytes;
    if (!region->humongous) survey->garbage_bytes += g1->regions.bytes - region->live_bytes;
}

static bool choose_candidates(struct tn_g1 *g1) {
    struct tn_old_survey survey = {0};
    TN_EACH_REGION (region, &g1->regions) {
        if (!*tn_mark_limit(&g1->regions, region)) continue;
        count_live_bytes(g1, region);
        add_to_survey(g1, region, &survey);
        if (!tn_cycle_yield(&g1->cycle)) return false;
    }
    tn_g1_select_candidates(g1, survey);
    return true;
}

/* The old destination is filled from its top, by all workers at once. */
static bool is_to_be_open(const struct tn_g1 *g1, const struct tn_region *region) {
    return g1->gc.flags->modes.fills_holes && !region->humongous &&
           !(tn_region_attributes(region) & TN_REMEMBERED) &&
           region != g1->evacuation.destinations[TN_TO_OLD];
}

/* Returns false when the region is done. Its marks are cleared as it goes. */
static bool scrub_step(struct tn_g1 *g1, struct tn_region *region) {
    const struct tn_memory *memory = &g1->gc.memory;
    uintptr_t start = region->scrubbed_top, limit = *tn_mark_limit(&g1->regions, region);
    if (start >= limit) return false;
    struct tn_extent gap = {start, start};
    tn_lock(&region->walk_lock);
    while (gap.end < start + STEP_BYTES && tn_next_gap(memory, &gap, limit)) {
        tn_memory_poison(memory, gap.start, gap.end);
        tn_space_add_holes(&region->space, gap);
    }
    tn_unlock(&region->walk_lock);
    tn_marks_clear(memory, start, gap.end);
    region->scrubbed_top = gap.end;
    return true;
}

void tn_g1_finish_scrubbing(struct tn_g1 *g1) {
    tn_g1_close_old_regions(g1);
    TN_EACH_REGION (region, &g1->regions) {
        if (region->state == TN_REGION_HUMONGOUS && tn_g1_is_dead(&g1->gc, region->humongous))
            tn_region_release(&g1->regions, region, TN_REGION_FREE);
        while (scrub_step(g1, region)) continue;
    }
}

/* It is freed whole by the cleanup pause. */
static bool is_all_dead(struct tn_g1 *g1, const struct tn_region *region) {
    if (region->parsable_top && region->humongous)
        region = tn_region_at(&g1->regions, region->humongous);
    return *tn_mark_limit(&g1->regions, region) && !region->live_bytes;
}

/* Its holes are found anew, joined with the dead objects beside them. Meanwhile it is not filed, so
 * pauses leave it alone. */
static bool scrub_region(struct tn_g1 *g1, struct tn_region *region) {
    if (!*tn_mark_limit(&g1->regions, region)) return true;
    bool opens = is_to_be_open(g1, region);
    tn_g1_close_region(g1, region);
    if (opens) region->space.reuses_holes = true;
    while (*tn_mark_limit(&g1->regions, region) && scrub_step(g1, region))
        if (!tn_cycle_yield(&g1->cycle)) return false;
    if (opens) tn_g1_open_region(g1, region);
    return true;
}

/* After each yield, what the region holds is read again. */
static bool rebuild_region(struct tn_g1 *g1, struct tn_region *region) {
    if (is_all_dead(g1, region)) return true;
    if (!scrub_region(g1, region)) return false;
    for (size_t offset = 0; g1->candidates.list.count && region->parsable_top &&
                            region->space.bottom + offset < region->parsable_top;
         offset += STEP_BYTES) {
        uintptr_t start = region->space.bottom + offset;
        tn_g1_remember_range(
            g1, (struct tn_extent){start, tn_min(start + STEP_BYTES, region->parsable_top)}, true);
        if (!tn_cycle_yield(&g1->cycle)) return false;
    }
    return true;
}

struct rebuild {
    struct tn_g1 *g1;
    unsigned jobs;
};

/* If the cycle is to have more workers, these stop, and all start together. */
static void rebuild_regions(void *argument, unsigned job) {
    (void)job;
    const struct rebuild *rebuild = argument;
    struct tn_g1 *g1 = rebuild->g1;
    for (struct tn_region *region;
         !g1->cycle.aborted && rebuild->jobs == tn_cycle_jobs(&g1->cycle) &&
         (region = tn_claim_region(&g1->regions, &g1->marking.rebuild_claim)) &&
         rebuild_region(g1, region);)
        continue;
}

bool tn_g1_rebuild(struct tn_g1 *g1) {
    if (!choose_candidates(g1)) return false;
    g1->marking.rebuild_claim = 0;
    for (struct rebuild rebuild = {g1, 0}; rebuild.jobs != tn_cycle_jobs(&g1->cycle);) {
        rebuild.jobs = tn_cycle_jobs(&g1->cycle);
        tn_run_beside_program(&g1->gc, &g1->cycle.workers, "rebuild", rebuild.jobs, rebuild_regions,
                              &rebuild);
    }
    return !g1->cycle.aborted;
}
