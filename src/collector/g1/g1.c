/* G1's entry points, and setting it up. */
#include "collector/g1/g1.h"

/* ---- Collections on request ---- */

static void collect_young(struct tn_collector *gc, enum tn_cause cause) {
    tn_g1_evacuation_pause(tn_g1_of(gc), cause);
}

static void start_cycle(struct tn_collector *gc, enum tn_cause cause) {
    tn_g1_of(gc)->marking.is_wanted = true;
    tn_g1_evacuation_pause(tn_g1_of(gc), cause);
}

static bool has_garbage_to_free(struct tn_collector *gc) {
    return tn_g1_of(gc)->candidates.are_due;
}

static uint64_t periodic_interval_ns(const struct tn_flags *flags) {
    return tn_min((size_t)flags->G1PeriodicGCInterval, UINT32_MAX) * TN_NS_PER_MS;
}

static bool is_idle(const struct tn_g1 *g1) {
    uint64_t interval_ns = periodic_interval_ns(g1->gc.flags);
    return interval_ns && !tn_cycle_is_active(&g1->cycle) && !g1->cycle.closed &&
           tn_now_ns(&g1->gc) - g1->gc.last_pause_end_ns >= interval_ns;
}

/* An idle program would never get to the mixed pauses that the last cycle prepared. */
static void collect_periodically(void *argument) {
    struct tn_g1 *g1 = argument;
    if (!is_idle(g1)) return;
    if (!g1->gc.flags->G1PeriodicGCInvokesConcurrent) {
        tn_g1_collect_full(&g1->gc, TN_CAUSE_G1_PERIODIC, false);
    } else if (g1->candidates.are_due) {
        g1->candidates.young_pause_first = false;
        tn_g1_evacuation_pause(g1, TN_CAUSE_G1_PERIODIC);
        tn_g1_give_back_memory(g1);
        tn_g1_plan_next_pause(g1);
    } else {
        start_cycle(&g1->gc, TN_CAUSE_G1_PERIODIC);
    }
}

static void serve(void *argument) {
    struct tn_g1 *g1 = argument;
    if (is_idle(g1))
        tn_at_safepoint(&g1->gc.world, NULL, "PeriodicCollection", collect_periodically, g1);
    if (tn_cycle_is_active(&g1->cycle)) tn_g1_run_cycle(g1);
}

/* ---- Looking at the heap ---- */

static void usage(struct tn_collector *gc, struct tn_usage *usage) {
    struct tn_g1 *g1 = tn_g1_of(gc);
    tn_lock(&g1->regions.lock);
    usage->eden.used = tn_regions_used_in(&g1->regions, TN_REGION_EDEN);
    usage->from.used = tn_regions_used_in(&g1->regions, TN_REGION_SURVIVOR);
    usage->old.used = g1->regions.old_bytes;
    usage->region_bytes = g1->regions.bytes;
    usage->eden_regions = g1->regions.counts[TN_REGION_EDEN];
    usage->survivor_regions = g1->regions.counts[TN_REGION_SURVIVOR];
    usage->old_regions = g1->regions.counts[TN_REGION_OLD];
    usage->humongous_regions =
        g1->regions.counts[TN_REGION_HUMONGOUS] + g1->regions.counts[TN_REGION_CONTINUATION];
    size_t available = usage->eden_regions + g1->regions.counts[TN_REGION_FREE] +
                       g1->regions.counts[TN_REGION_DEAD];
    usage->eden.capacity = tn_clamp(tn_divide_up(g1->eden.size.bytes, g1->regions.bytes),
                                    usage->eden_regions, available) *
                           g1->regions.bytes;
    usage->from.capacity = usage->survivor_regions * g1->regions.bytes;
    usage->old.capacity =
        tn_committed_regions(&g1->regions) * g1->regions.bytes - tn_young_capacity(usage);
    tn_unlock(&g1->regions.lock);
    usage->max_young = usage->max_old = usage->max_heap;
}

static void each_space(struct tn_collector *gc, tn_space_fn *visit, void *context) {
    struct tn_g1 *g1 = tn_g1_of(gc);
    TN_EACH_REGION (region, &g1->regions) {
        if (region->state > TN_REGION_FREE && region->state <= TN_REGION_HUMONGOUS)
            visit(context, tn_region_occupied(region), region->humongous ? NULL : &region->space);
    }
}

static struct tn_extent occupied_at(struct tn_collector *gc, uintptr_t address) {
    return tn_region_occupied(tn_region_at(&tn_g1_of(gc)->regions, address));
}

/* ---- Setting up ---- */

static struct tn_geometry geometry(const struct tn_flags *flags) {
    size_t regions = tn_divide_up(flags->MaxHeapSize, flags->G1HeapRegionSize);
    return (struct tn_geometry){regions * flags->G1HeapRegionSize, tn_log2(flags->G1HeapRegionSize),
                                regions};
}

static void start(struct tn_collector *gc) {
    if (gc->flags->G1PeriodicGCInterval && !tn_service_start(&gc->cycle->thread))
        tn_warn("G1PeriodicGCInterval has no effect: a thread could not be started");
}

static bool init_regions(struct tn_g1 *g1) {
    struct tn_collector *gc = &g1->gc;
    struct tn_region_list *lists[] = {&g1->eden.islands, &g1->evacuation.collection_set,
                                      &g1->marking.root_regions, &g1->candidates.list};
    g1->regions =
        (struct tn_regions){.memory = &gc->memory,
                            .prefaulter = &gc->prefaulter,
                            .remembers_humongous = gc->flags->G1EagerReclaimHumongousObjects};
    /* A remembered set numbers cards in 32 bits. */
    if (gc->memory.model.bytes >> TN_CARD_SHIFT >= UINT32_MAX ||
        !tn_regions_init(&g1->regions, lists, TN_COUNT_OF(lists)))
        return false;
    tn_regions_grow(&g1->regions,
                    tn_max(tn_divide_up(gc->flags->InitialHeapSize, g1->regions.bytes), 1));
    return tn_committed_regions(&g1->regions) > 0;
}

static void plan_first_pause(struct tn_g1 *g1) {
    const struct tn_flags *flags = g1->gc.flags;
    g1->model =
        tn_pause_model_new(flags->MaxGCPauseMillis, flags->G1ConfidencePercent, g1->regions.bytes);
    g1->evacuation.tenuring_threshold = tn_max_tenuring_threshold(flags);
    tn_g1_plan_next_pause(g1);
    /* Nothing is known yet, so it is a small one. */
    if (!flags->modes.follows_live_data)
        g1->eden.size.bytes =
            tn_min(g1->eden.size.bytes, tn_g1_young_bounds(g1).least * g1->regions.bytes);
}

static bool init(struct tn_collector *gc) {
    struct tn_g1 *g1 = tn_g1_of(gc);
    const struct tn_flags *flags = gc->flags;
    if (!tn_g1_refinement_init(g1) || !tn_g1_holes_init(g1) || !init_regions(g1)) return false;
    g1->cycle.unloads = flags->ClassUnloading && flags->ClassUnloadingWithConcurrentMark;
    plan_first_pause(g1);
    /* Looking twice in an interval keeps a collection from being a whole interval late. */
    return tn_cycle_init(&g1->cycle, gc, serve, periodic_interval_ns(flags) / 2);
}

static void destroy(struct tn_collector *gc) {
    tn_g1_refinement_destroy(&tn_g1_of(gc)->refinement);
    tn_g1_holes_destroy(&tn_g1_of(gc)->holes);
    tn_regions_destroy(&tn_g1_of(gc)->regions);
}

static void after_fork(struct tn_collector *gc) {
    struct tn_g1 *g1 = tn_g1_of(gc);
    tn_mutex_init(&g1->regions.lock);
    tn_g1_refinement_after_fork(&g1->refinement);
    tn_cycle_after_fork(&g1->cycle);
    start(gc);
}

const struct tn_collector_ops tn_g1_ops = {
    .name = "g1",
    .state_bytes = sizeof(struct tn_g1),
    .born_old_cause = TN_CAUSE_G1_HUMONGOUS,
    .geometry = geometry,
    .init = init,
    .start = start,
    .destroy = destroy,
    .allocate = tn_g1_allocate,
    .retire_tlab = tn_g1_retire_tlab,
    .usage = usage,
    .collect_and_allocate = tn_g1_collect_and_allocate,
    .collect_young = collect_young,
    .collect_full = tn_g1_collect_full,
    .each_space = each_space,
    .occupied_at = occupied_at,
    .after_fork = after_fork,
    .start_cycle = start_cycle,
    .abort_cycle = tn_g1_abort_cycle,
    .has_garbage_to_free = has_garbage_to_free,
    .is_dead = tn_g1_is_dead,
    .remembers_slot = tn_g1_remembers_slot,
    .remembers_code = tn_g1_remembers_code,
};
