/* G1's cycle, which finds the dead old objects while the program runs.
 *
 *   initial mark    in a young pause: makes the roots' targets gray, and turns the barrier on
 *   root regions    beside the program: does the same for that pause's survivors
 *   mark            beside the program: blackens until nothing is gray
 *   remark          a pause: finishes what the barrier has reported, and clears weak references;
 *                   if there is too much to finish, marking goes on beside the program
 *   rebuild         beside the program: see rebuild.c
 *   cleanup         a pause: frees the regions with nothing alive, and schedules mixed pauses
 *
 * Invariant [snapshot]: the cycle marks all that was reachable when it began. Old objects that
 * existed then lie below their region's mark limit, and all others count as marked. The survivors
 * of the first pause are scanned as roots before they can move, and the barrier reports each
 * reference that is overwritten, so no path of the snapshot is cut unseen. What is unreachable
 * stays so, and thus all that is reachable at the end is marked. Kept here and by
 * tn_barrier_before(). Checked by VerifyDuringGC. */
#include "collector/g1/g1.h"

/* Remark marks for at most this long, or half the pause goal, looking at the clock this often. */
#define LONGEST_REMARK_NS (2.0 * TN_NS_PER_MS)
#define OBJECTS_BETWEEN_LOOKS 1024

/* At the end of a young pause, when survivor regions and pinned objects are all that is young. */
void tn_g1_initial_mark(struct tn_g1 *g1, struct tn_pause_record *pause) {
    struct tn_collector *gc = &g1->gc;
    struct tn_marker *marker = &g1->cycle.marker;
    const struct tn_model *model = &gc->memory.model;
    TN_CHECK_STOPPED(&gc->world);
    g1->marking.root_regions.count = g1->marking.root_claim = 0;
    TN_EACH_REGION (region, &g1->regions) {
        bool is_old = region->state == TN_REGION_OLD || region->state == TN_REGION_HUMONGOUS;
        *tn_mark_limit(&g1->regions, region) = is_old ? tn_region_occupied(region).end : 0;
        region->scrubbed_top = region->space.bottom;
        if (region->state == TN_REGION_SURVIVOR)
            tn_region_list_add(&g1->marking.root_regions, region);
    }
    g1->marking.spare_at_start = tn_g1_spare_regions(g1);
    gc->world.marking = true;
    tn_cycle_begin(&g1->cycle, gc->counts.next_id++, pause->cause,
                   (struct tn_mark_scope){.extent = {model->start, model->start + model->bytes},
                                          .limits = g1->regions.mark_limits -
                                                    (model->start >> gc->memory.granule_shift)});
    tn_marker_use(marker, &gc->workers, pause->evacuation.worker_count, NULL);
    tn_seed_from_roots(gc, marker, g1->cycle.unloads);
    /* The program is about to allocate in these, so they cannot wait. */
    TN_EACH_REGION_IN(TN_REGION_EDEN, region, &g1->regions) {
        tn_mark_from_young(&marker->workers[0], tn_space_occupied(&region->space), false);
    }
}

/* A region is claimed and scanned with no yield between, so a pause finds it done or untouched. */
static bool scan_root_region(struct tn_g1 *g1, struct tn_mark_worker *worker) {
    size_t index = tn_fetch_add(&g1->marking.root_claim, 1);
    if (index >= g1->marking.root_regions.count) return false;
    tn_mark_from_young(worker, tn_space_occupied(&g1->marking.root_regions.regions[index]->space),
                       false);
    return true;
}

static void scan_root_regions_in_pause(void *context, struct tn_mark_worker *worker) {
    while (scan_root_region(context, worker)) continue;
}

void tn_g1_finish_root_regions(struct tn_g1 *g1) {
    struct tn_workers *pool = &g1->gc.workers;
    size_t left = tn_saturating_sub(g1->marking.root_regions.count, g1->marking.root_claim);
    if (!left) return;
    tn_marker_use(&g1->cycle.marker, pool, (unsigned)tn_min(left, pool->size), NULL);
    tn_marker_seed(&g1->cycle.marker, scan_root_regions_in_pause, g1);
}

static void scan_root_regions_and_yield(void *context, unsigned job) {
    struct tn_g1 *g1 = context;
    while (tn_cycle_yield(&g1->cycle) && scan_root_region(g1, &g1->cycle.marker.workers[job]))
        continue;
}

static bool scan_root_regions(struct tn_g1 *g1) {
    struct tn_cycle *cycle = &g1->cycle;
    tn_phase_begin(cycle, TN_PHASE_ROOT_REGION_SCAN);
    tn_cycle_reach(cycle, TN_AT_ROOT_REGION_SCAN);
    size_t jobs = tn_clamp(g1->marking.root_regions.count, 1, tn_cycle_jobs(cycle));
    tn_run_beside_program(&g1->gc, &cycle->workers, "scan root regions", (unsigned)jobs,
                          scan_root_regions_and_yield, g1);
    return tn_phase_end(cycle);
}

/* The handshake collects what the threads' buffers hold, which may hide any amount of work. */
static bool mark(struct tn_g1 *g1) {
    struct tn_cycle *cycle = &g1->cycle;
    tn_phase_begin(cycle, TN_PHASE_MARK);
    if (tn_cycle_reach(cycle, TN_AT_MARK_START) && tn_cycle_mark(cycle)) {
        tn_world_handshake(&g1->gc.world, NULL);
        if (!cycle->aborted && tn_cycle_mark(cycle)) tn_preclean_references(&cycle->marker.tracer);
        tn_cycle_reach(cycle, TN_AT_MARK_END);
    }
    return tn_phase_end(cycle);
}

static bool finish_within_budget(struct tn_g1 *g1, const struct tn_pause_record *pause) {
    uint64_t deadline_ns =
        pause->span.start_ns + (uint64_t)tn_fmin(g1->model.aim_ns / 2, LONGEST_REMARK_NS);
    while (!tn_marker_step(&g1->cycle.marker, OBJECTS_BETWEEN_LOOKS))
        if (tn_now_ns(&g1->gc) >= deadline_ns) return false;
    return true;
}

static void end_marking(struct tn_g1 *g1, struct tn_remark_record *record) {
    struct tn_collector *gc = &g1->gc;
    struct tn_marker *marker = &g1->cycle.marker;
    tn_finish_marking(gc, marker, g1->cycle.unloads, &record->references, &record->unloading);
    gc->world.marking = false;
    g1->marking.is_scrubbing = true;
    g1->marking.regions_at_remark = tn_committed_regions(&g1->regions);
}

static void remark(struct tn_collector *gc, struct tn_pause_record *pause) {
    struct tn_g1 *g1 = tn_g1_of(gc);
    struct tn_remark_record *record = &pause->remark;
    record->worker_count = gc->workers.size;
    record->marking.start_ns = tn_now_ns(gc);
    tn_marker_use(&g1->cycle.marker, &gc->workers, gc->workers.size, NULL);
    bool is_finished = finish_within_budget(g1, pause);
    record->marking.end_ns = tn_now_ns(gc);
    if (is_finished) end_marking(g1, record);
    tn_g1_keep_interval(g1, pause);
}

/* GCPauseIntervalMillis. One wait only: young pauses could put it off for ever. */
static bool await_turn_to_pause(struct tn_g1 *g1) {
    uint64_t ns = tn_saturating_sub(g1->eden.not_before_ns, tn_now_ns(&g1->gc));
    return !ns || tn_cycle_sleep(&g1->cycle, ns);
}

/* Each round marks some more of the snapshot, which does not grow; so they come to an end. A
 * program that cuts a list just ahead of the marker, as a queue's consumer does, keeps all the rest
 * behind its barrier's buffer. Then the pause gives the marker a lead that the program cannot make
 * up. */
static bool mark_and_remark(struct tn_g1 *g1) {
    struct tn_cycle *cycle = &g1->cycle;
    while (mark(g1) && await_turn_to_pause(g1) && tn_cycle_reach(cycle, TN_AT_REMARK) &&
           tn_cycle_pause(cycle, TN_EVENT_REMARK, TN_CAUSE_NONE, remark))
        if (g1->marking.is_scrubbing) return true;
    return false;
}

static bool rebuild(struct tn_g1 *g1) {
    tn_phase_begin(&g1->cycle, TN_PHASE_REBUILD);
    if (tn_cycle_reach(&g1->cycle, TN_AT_AFTER_REMARK)) tn_g1_rebuild(g1);
    return tn_phase_end(&g1->cycle);
}

static void cleanup(struct tn_collector *gc, struct tn_pause_record *pause) {
    struct tn_g1 *g1 = tn_g1_of(gc);
    TN_EACH_REGION (region, &g1->regions) {
        if (!*tn_mark_limit(&g1->regions, region)) continue;
        if (!region->live_bytes) tn_region_release(&g1->regions, region, TN_REGION_DEAD);
        tn_region_unsettle(&g1->regions, region);
        *tn_mark_limit(&g1->regions, region) = 0;
    }
    tn_regions_settle(&g1->regions);
    g1->marking.least_old_regions = SIZE_MAX;
    g1->marking.is_scrubbing = false;
    g1->marking.has_dead_regions = g1->regions.counts[TN_REGION_DEAD];
    pause->ends_cycle = !g1->marking.has_dead_regions;
    tn_metaspace_purge(&gc->metaspace);
    tn_g1_schedule_mixed_pauses(g1);
    tn_sizing_note_cycle(gc, pause, g1->regions.old_bytes);
    if (g1->cycle.cause == TN_CAUSE_G1_PERIODIC) tn_g1_give_back_memory(g1);
    tn_g1_plan_next_pause(g1);
    tn_g1_keep_interval(g1, pause);
}

static void free_dead_regions(struct tn_g1 *g1) {
    tn_phase_begin(&g1->cycle, TN_PHASE_CLEANUP);
    g1->cycle.phase.ends_cycle = true;
    tn_lock(&g1->regions.lock);
    tn_regions_free_dead(&g1->regions);
    tn_unlock(&g1->regions.lock);
    tn_phase_end(&g1->cycle);
}

void tn_g1_run_cycle(struct tn_g1 *g1) {
    struct tn_cycle *cycle = &g1->cycle;
    if (!cycle->aborted && scan_root_regions(g1) && mark_and_remark(g1) && rebuild(g1) &&
        tn_cycle_reach(cycle, TN_AT_CLEANUP) &&
        tn_cycle_pause(cycle, TN_EVENT_CLEANUP, TN_CAUSE_NONE, cleanup) &&
        g1->marking.has_dead_regions)
        free_dead_regions(g1);
    tn_cycle_end(cycle);
}

void tn_g1_abort_cycle(struct tn_collector *gc) {
    struct tn_g1 *g1 = tn_g1_of(gc);
    if (!tn_cycle_abort(&g1->cycle)) return;
    g1->marking.root_regions.count = 0;
    tn_g1_drop_candidates(g1);
    if (g1->marking.is_scrubbing) tn_g1_finish_scrubbing(g1);
    g1->marking.is_scrubbing = false;
    TN_EACH_REGION (region, &g1->regions) {
        tn_marks_clear(&gc->memory, region->space.bottom, *tn_mark_limit(&g1->regions, region));
        *tn_mark_limit(&g1->regions, region) = 0;
    }
    tn_regions_free_dead(&g1->regions);
}
