/* G1's full collection: all regions are compacted, on all workers. Humongous objects stay where
 * they are, unless they stand in the way of another. */
#include "collector/g1/g1.h"

static void free_dead_humongous(struct tn_g1 *g1) {
    TN_EACH_REGION_IN(TN_REGION_HUMONGOUS, region, &g1->regions) {
        if (!tn_is_marked(&g1->gc.memory, region->humongous))
            tn_region_release(&g1->regions, region, TN_REGION_FREE);
    }
}

static struct tn_area area_of(const struct tn_g1 *g1, struct tn_region *region) {
    struct tn_area area = tn_area_of(&region->space);
    if (region->state == TN_REGION_HUMONGOUS) {
        area.stays = true;
        area.top = tn_region_occupied(region).end;
        area.end = tn_align_up(area.top, g1->regions.bytes);
    }
    return area;
}

static size_t next_unless_free(const struct tn_regions *regions, size_t index) {
    return tn_bits_find(regions->in_state[TN_REGION_FREE], index, regions->limit, false);
}

/* No more free regions can be filled than there are used ones, and the others cost nothing; but the
 * compactor needs an area even in an empty heap. For
 * FullGCALot the free regions come first, so that every object moves. */
static void add_areas(struct tn_g1 *g1) {
    const struct tn_regions *regions = &g1->regions;
    struct tn_compactor *compactor = &g1->gc.compactor;
    size_t free_wanted = 1 + regions->counts[TN_REGION_EDEN] + regions->counts[TN_REGION_SURVIVOR] +
                         regions->counts[TN_REGION_OLD];
    if (g1->gc.flags->FullGCALot) {
        TN_EACH_REGION_IN(TN_REGION_FREE, region, regions)
        tn_compactor_add(compactor, area_of(g1, region));
        free_wanted = 0;
    }
    for (size_t i = 0; (i = free_wanted ? i : next_unless_free(regions, i)) < regions->limit; i++) {
        struct tn_region *region = &regions->all[i];
        if (region->state == TN_REGION_UNCOMMITTED || region->state == TN_REGION_CONTINUATION)
            continue;
        free_wanted -= region->state == TN_REGION_FREE;
        tn_compactor_add(compactor, area_of(g1, region));
    }
}

/* ---- Defragmenting. The longest run of regions without a pin is emptied as far as the rest of the
 * heap allows: regions are filled from its end on, wrapping round at the top of the heap. ---- */

static bool is_pinned(const struct tn_g1 *g1, const struct tn_region *region) {
    if (region->humongous) region = tn_region_at(&g1->regions, region->humongous);
    return tn_compactor_has_pinned(&g1->gc.compactor,
                                   (struct tn_extent){region->space.bottom, region->space.end});
}

static size_t end_of_longest_unpinned_run(const struct tn_g1 *g1) {
    size_t end = 0;
    for (size_t i = 0, run = 0, longest = 0; i < g1->regions.limit; i++) {
        run = is_pinned(g1, &g1->regions.all[i]) ? 0 : run + 1;
        if (run < longest) continue;
        longest = run;
        end = i + 1;
    }
    return end;
}

static struct tn_region *region_after(const struct tn_g1 *g1, size_t first, size_t steps) {
    return &g1->regions.all[(first + steps) % g1->regions.limit];
}

/* The first run that is free or the object's own: at the latest, where it is. */
static struct tn_region *new_place(const struct tn_g1 *g1, size_t first, struct tn_area object) {
    size_t count = (object.end - object.start) / g1->regions.bytes;
    for (size_t steps = 0, run = 0;; steps++) {
        struct tn_region *region = region_after(g1, first, steps);
        if (region == g1->regions.all) run = 0;
        run = region->state == TN_REGION_FREE || region->humongous == object.start ? run + 1 : 0;
        if (run == count) return region + 1 - count;
    }
}

/* The humongous objects come first, so that the others can have the regions that they leave. */
static void add_areas_to_defragment(struct tn_g1 *g1) {
    struct tn_compactor *compactor = &g1->gc.compactor;
    size_t first = end_of_longest_unpinned_run(g1);
    for (size_t steps = 0; steps < g1->regions.limit; steps++) {
        struct tn_region *region = region_after(g1, first, steps);
        if (region->state != TN_REGION_HUMONGOUS) continue;
        struct tn_area area = area_of(g1, region);
        struct tn_region *place = is_pinned(g1, region) ? region : new_place(g1, first, area);
        if (place != region) {
            area.whole_to = place->space.bottom;
            tn_regions_move_humongous(&g1->regions, region, place);
        }
        tn_compactor_add(compactor, area);
    }
    for (size_t steps = 0; steps < g1->regions.limit; steps++) {
        struct tn_region *region = region_after(g1, first, steps);
        if (region->state != TN_REGION_UNCOMMITTED && !region->humongous)
            tn_compactor_add(compactor, area_of(g1, region));
    }
}

/* ---- The collection ---- */

static void forget_remembered_sets(struct tn_regions *regions) {
    for (size_t i = 0; (i = next_unless_free(regions, i)) < regions->limit; i++) {
        struct tn_region *region = &regions->all[i];
        tn_key_set_clear(&region->remembered_cards);
        tn_key_set_clear(&region->code_roots);
    }
}

/* A region that is mostly room between pinned objects is worth more as eden: with a pin in every
 * region, nothing could be allocated otherwise. */
static void give_new_states(struct tn_g1 *g1) {
    const struct tn_compactor *compactor = &g1->gc.compactor;
    g1->evacuation.destinations[TN_TO_OLD] = NULL;
    for (const struct tn_area *area = compactor->areas;
         area < compactor->areas + compactor->area_count; area++) {
        struct tn_region *region = tn_region_at(&g1->regions, area->start);
        if (area->stays) continue;
        if (!area->planned_bytes) {
            tn_region_become(&g1->regions, region, TN_REGION_FREE);
        } else if (area->has_pinned && tn_g1_is_worth_reusing(g1, area->planned_bytes)) {
            tn_g1_reuse_as_eden(g1, region);
        } else {
            tn_region_become(&g1->regions, region, TN_REGION_OLD);
            g1->evacuation.destinations[TN_TO_OLD] = region;
        }
    }
}

static void collect(struct tn_g1 *g1, enum tn_cause cause, bool clears_soft, bool defragments) {
    struct tn_collector *gc = &g1->gc;
    TN_CHECK_STOPPED(&gc->world);
    struct tn_pause_record pause;
    tn_pause_begin(gc, &pause, TN_EVENT_FULL, cause);
    pause.full.span.start_ns = tn_now_ns(gc);
    tn_g1_abort_cycle(gc);
    tn_g1_drop_candidates(g1);
    tn_g1_close_old_regions(g1);
    tn_g1_close_eden(g1);

    tn_full_mark(gc, &pause, gc->workers.size, clears_soft);
    free_dead_humongous(g1);
    forget_remembered_sets(&g1->regions);
    if (defragments) {
        tn_regions_grow(&g1->regions, g1->regions.max_count);
        add_areas_to_defragment(g1);
    } else {
        add_areas(g1);
    }
    tn_full_plan(gc, &pause);
    give_new_states(g1);
    tn_full_move(gc, &pause);
    tn_roots_settle(&gc->roots, true, tn_g1_remember_code, gc);
    tn_regions_settle(&g1->regions);
    tn_measure_usage(gc, &pause.full.after);
    pause.full.span.end_ns = tn_now_ns(gc);

    tn_g1_end_hole_period(g1);
    g1->marking.least_old_regions = SIZE_MAX;
    tn_sizing_note_full(gc, &pause);
    if (cause == TN_CAUSE_G1_PERIODIC)
        tn_g1_give_back_memory(g1);
    else
        tn_g1_resize_after_marking(g1);
    tn_g1_plan_next_pause(g1);
    tn_g1_keep_interval(g1, &pause);
    tn_pause_end(gc, &pause);
}

void tn_g1_collect_full(struct tn_collector *gc, enum tn_cause cause, bool clears_soft) {
    collect(tn_g1_of(gc), cause, clears_soft, false);
}

void tn_g1_defragment(struct tn_g1 *g1) { collect(g1, TN_CAUSE_ALLOCATION_FAILURE, true, true); }
