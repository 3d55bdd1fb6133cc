/* The phases of a G1 cycle. */
#include "collector/g1/g1.h"

/* At the end of a young pause, when survivor regions and pinned objects are all that is young. */
void tn_g1_initial_mark(struct tn_g1 *g1, struct tn_pause_record *pause) {
    struct tn_collector *gc = &g1->gc;
    struct tn_marker *marker = &g1->cycle.marker;
    const struct tn_model *model = &gc->memory.model;
    TN_EACH_REGION (region, g1) {
        bool is_old = region->state == TN_REGION_OLD || region->state == TN_REGION_HUMONGOUS;
        *tn_mark_limit(g1, region) = is_old ? tn_region_occupied(g1, region).end : 0;
        region->scrubbed_top = region->space.bottom;
        if (region->state == TN_REGION_SURVIVOR) tn_region_list_add(&g1->root_regions, region);
    }
    gc->world.marking = true;
    tn_cycle_begin(&g1->cycle, gc->counts.next_id++, pause->cause,
                   (struct tn_mark_scope){.extent = {model->start, model->start + model->bytes},
                                          .limits = g1->mark_limits -
                                                    (model->start >> gc->memory.granule_shift)});
    tn_marker_use(marker, &gc->workers, pause->evacuation.worker_count, NULL);
    tn_seed_from_roots(gc, marker, g1->cycle.unloads);
    /* The program is about to allocate in these, so they cannot wait. */
    for (size_t i = 0; i < g1->islands.count; i++)
        tn_mark_from_young(&marker->workers[0], tn_space_occupied(&g1->islands.regions[i]->space),
                           false);
}

bool tn_g1_scan_root_region(struct tn_g1 *g1) {
    if (!g1->root_regions.count) return false;
    const struct tn_region *region = g1->root_regions.regions[--g1->root_regions.count];
    tn_mark_from_young(&g1->cycle.marker.workers[0], tn_space_occupied(&region->space), false);
    return true;
}

static bool scan_root_regions(struct tn_g1 *g1) {
    tn_phase_begin(&g1->cycle, TN_PHASE_ROOT_REGION_SCAN);
    tn_cycle_reach(&g1->cycle, TN_AT_ROOT_REGION_SCAN);
    while (tn_cycle_yield(&g1->cycle) && tn_g1_scan_root_region(g1)) continue;
    return tn_phase_end(&g1->cycle);
}

/* The handshake collects what the threads' buffers hold, which may hide any amount of work. */
static bool mark(struct tn_g1 *g1) {
    struct tn_cycle *cycle = &g1->cycle;
    tn_phase_begin(cycle, TN_PHASE_MARK);
    if (tn_cycle_reach(cycle, TN_AT_MARK_START) && tn_cycle_mark(cycle)) {
        tn_world_handshake(&g1->gc.world, NULL);
        if (!cycle->aborted && tn_cycle_mark(cycle)) tn_cycle_reach(cycle, TN_AT_MARK_END);
    }
    return tn_phase_end(cycle);
}

static void remark(struct tn_collector *gc, struct tn_pause_record *pause) {
    struct tn_g1 *g1 = tn_g1_of(gc);
    struct tn_marker *marker = &g1->cycle.marker;
    struct tn_remark_record *record = &pause->remark;
    record->worker_count = gc->workers.size;
    record->marking.start_ns = tn_now_ns(gc);
    tn_marker_use(marker, &gc->workers, gc->workers.size, NULL);
    marker->tracer.drain(&marker->tracer);
    record->marking.end_ns = tn_now_ns(gc);
    tn_finish_marking(gc, marker, g1->cycle.unloads, &record->references, &record->unloading);
    gc->world.marking = false;
    g1->scrubbing = true;
    g1->regions_at_remark = tn_committed_regions(g1);
}

static bool rebuild(struct tn_g1 *g1) {
    tn_phase_begin(&g1->cycle, TN_PHASE_REBUILD);
    if (tn_cycle_reach(&g1->cycle, TN_AT_AFTER_REMARK)) tn_g1_rebuild(g1);
    return tn_phase_end(&g1->cycle);
}

static void cleanup(struct tn_collector *gc, struct tn_pause_record *pause) {
    struct tn_g1 *g1 = tn_g1_of(gc);
    TN_EACH_REGION (region, g1) {
        if (*tn_mark_limit(g1, region) && !region->live_bytes)
            tn_region_release(g1, region, TN_REGION_DEAD);
        *tn_mark_limit(g1, region) = 0;
    }
    g1->scrubbing = false;
    g1->has_dead_regions = g1->counts[TN_REGION_DEAD];
    tn_metaspace_purge(&gc->metaspace);
    tn_g1_rank_candidates(g1);
    g1->mixed_pauses_due = g1->candidates.count;
    g1->young_pause_first = g1->mixed_pauses_due && g1->gc.flags->modes.spreads_mixed_pauses;
    tn_sizing_note_cycle(gc, pause, g1->old_bytes);
    if (g1->cycle.cause == TN_CAUSE_G1_PERIODIC) tn_g1_give_back_memory(g1);
    tn_g1_plan_next_pause(g1);
}

static void free_dead_regions(struct tn_g1 *g1) {
    tn_phase_begin(&g1->cycle, TN_PHASE_CLEANUP);
    g1->cycle.phase.ends_cycle = true;
    tn_lock(&g1->lock);
    tn_regions_free_dead(g1);
    tn_unlock(&g1->lock);
    tn_phase_end(&g1->cycle);
}

void tn_g1_run_cycle(struct tn_g1 *g1) {
    struct tn_cycle *cycle = &g1->cycle;
    if (!cycle->aborted && scan_root_regions(g1) && mark(g1) &&
        tn_cycle_reach(cycle, TN_AT_REMARK) &&
        tn_cycle_pause(cycle, TN_EVENT_REMARK, TN_CAUSE_NONE, remark) && rebuild(g1) &&
        tn_cycle_reach(cycle, TN_AT_CLEANUP) &&
        tn_cycle_pause(cycle, TN_EVENT_CLEANUP, TN_CAUSE_NONE, cleanup) && g1->has_dead_regions)
        free_dead_regions(g1);
    tn_cycle_end(cycle);
}

void tn_g1_abort_cycle(struct tn_collector *gc) {
    struct tn_g1 *g1 = tn_g1_of(gc);
    if (!tn_cycle_abort(&g1->cycle)) return;
    g1->root_regions.count = 0;
    tn_g1_drop_candidates(g1);
    if (g1->scrubbing) tn_g1_finish_scrubbing(g1);
    g1->scrubbing = false;
    TN_EACH_REGION (region, g1) {
        tn_marks_clear(&gc->memory, region->space.bottom, *tn_mark_limit(g1, region));
        *tn_mark_limit(g1, region) = 0;
    }
    tn_regions_free_dead(g1);
}
