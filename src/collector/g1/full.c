/* G1's full collection: all regions but humongous ones are compacted, on all workers. */
#include "collector/g1/g1.h"

static void free_dead_humongous(struct tn_g1 *g1) {
    TN_EACH_REGION (region, g1) {
        if (region->state == TN_REGION_HUMONGOUS &&
            !tn_is_marked(&g1->gc.memory, region->humongous))
            tn_region_release(g1, region, TN_REGION_FREE);
    }
}

static void add_area(struct tn_g1 *g1, struct tn_region *region) {
    struct tn_area area = tn_area_of(&region->space);
    if (region->state == TN_REGION_HUMONGOUS) {
        area.stays = true;
        area.top = tn_region_occupied(g1, region).end;
        area.end = tn_align_up(area.top, g1->region_bytes);
    }
    tn_compactor_add(&g1->gc.compactor, area);
}

/* For FullGCALot the free regions come first, so that every object moves. */
static void add_areas(struct tn_g1 *g1) {
    bool free_first = g1->gc.flags->FullGCALot;
    TN_EACH_REGION (region, g1) {
        if (free_first && region->state == TN_REGION_FREE) add_area(g1, region);
    }
    TN_EACH_REGION (region, g1) {
        tn_key_set_clear(&region->remembered_cards);
        tn_key_set_clear(&region->code_roots);
        if (region->state != TN_REGION_UNCOMMITTED && region->state != TN_REGION_CONTINUATION &&
            !(free_first && region->state == TN_REGION_FREE))
            add_area(g1, region);
    }
}

/* A region that is mostly room between pinned objects is worth more as eden: with a pin in every
 * region, nothing could be allocated otherwise. */
static void give_new_states(struct tn_g1 *g1) {
    const struct tn_compactor *compactor = &g1->gc.compactor;
    g1->eden = g1->destinations[TN_TO_SURVIVOR] = g1->destinations[TN_TO_OLD] = NULL;
    g1->islands.count = 0;
    for (const struct tn_area *area = compactor->areas;
         area < compactor->areas + compactor->area_count; area++) {
        struct tn_region *region = tn_region_at(g1, area->start);
        if (area->stays) continue;
        if (!area->planned_bytes) {
            tn_region_become(g1, region, TN_REGION_FREE);
        } else if (area->has_pinned && area->planned_bytes < g1->region_bytes / 4 * 3) {
            tn_region_become(g1, region, TN_REGION_EDEN);
            tn_region_list_add(&g1->islands, region);
        } else {
            tn_region_become(g1, region, TN_REGION_OLD);
            g1->destinations[TN_TO_OLD] = region;
        }
    }
}

void tn_g1_collect_full(struct tn_collector *gc, enum tn_cause cause, bool clears_soft) {
    struct tn_g1 *g1 = tn_g1_of(gc);
    struct tn_pause_record pause;
    tn_pause_begin(gc, &pause, TN_EVENT_FULL, cause);
    pause.full.span.start_ns = tn_now_ns(gc);
    tn_g1_abort_cycle(gc);
    tn_g1_drop_candidates(g1);

    tn_full_mark(gc, &pause, gc->workers.size, clears_soft);
    free_dead_humongous(g1);
    add_areas(g1);
    tn_full_plan(gc, &pause);
    give_new_states(g1);
    tn_full_move(gc, &pause);
    tn_settle_roots(gc, true, tn_g1_remember_code);
    tn_regions_settle(g1);
    tn_measure_usage(gc, &pause.full.after);
    pause.full.span.end_ns = tn_now_ns(gc);

    tn_sizing_note_full(gc, &pause);
    if (cause == TN_CAUSE_G1_PERIODIC)
        tn_g1_give_back_memory(g1);
    else
        tn_g1_resize_after_marking(g1);
    tn_g1_plan_next_pause(g1);
    tn_pause_end(gc, &pause);
}
