/* G1's allocation, and its entry points. */
#include "collector/g1/g1.h"

#include "space/offsets.h"

#define LARGEST_TLAB (256 * TN_KB)

/* ---- Allocation ---- */

static size_t eden_regions_in_use(const struct tn_g1 *g1) {
    return g1->counts[TN_REGION_EDEN] - g1->islands.count;
}

static bool take_from_islands(struct tn_g1 *g1, struct tn_request *request) {
    for (size_t i = g1->islands.count; i-- > 0;) {
        struct tn_region *region = g1->islands.regions[i];
        if (!tn_space_take(&region->space, request->bytes, request->most_bytes, &request->result))
            continue;
        g1->islands.regions[i] = g1->islands.regions[--g1->islands.count];
        g1->eden = region;
        return true;
    }
    return false;
}

static void count_towards_refinement(struct tn_g1 *g1) {
    if (--g1->regions_until_refinement) return;
    g1->regions_until_refinement = g1->regions_between_refinements;
    tn_service_signal(&g1->refinement);
}

/* What the next pause will write grows as eden fills. */
static void prefault(struct tn_g1 *g1) {
    size_t eden = eden_regions_in_use(g1), lead = tn_divide_up(TN_PREFAULT_LEAD, g1->region_bytes);
    size_t copies =
        tn_g1_promotes_in_place(g1) ? 0 : (size_t)((double)eden * g1->costs.last_eden_survival);
    copies += g1->counts[TN_REGION_SURVIVOR] + (g1->mixed_pauses_due ? g1->least_old_per_pause : 0);
    size_t young = tn_saturating_sub(g1->eden_target, eden) + tn_min(copies, g1->max_survivors);
    tn_regions_prefault(g1, tn_min(young, lead + tn_min(copies, g1->max_survivors)),
                        copies ? copies + 1 : 0);
}

/* After a pause, `must` takes a region whatever the target says. */
static bool allocate_in_eden(struct tn_g1 *g1, struct tn_request *request, bool must) {
    if (g1->eden &&
        tn_space_take(&g1->eden->space, request->bytes, request->most_bytes, &request->result))
        return true;
    if (!must && eden_regions_in_use(g1) >= g1->eden_target) return false;
    count_towards_refinement(g1);
    if (take_from_islands(g1, request)) return true;
    if (!g1->counts[TN_REGION_FREE]) tn_regions_free_dead(g1);
    struct tn_region *region =
        tn_region_take(g1, TN_REGION_EDEN, must || g1->gc.flags->modes.follows_live_data);
    if (!region) return false;
    g1->eden = region;
    if (tn_is_worth_prefaulting(&g1->gc)) prefault(g1);
    return tn_space_take(&region->space, request->bytes, request->most_bytes, &request->result);
}

static bool take_humongous(struct tn_g1 *g1, struct tn_request *request, bool must) {
    if (!must && tn_g1_passes_marking_threshold(g1, request->bytes)) return false;
    tn_regions_free_dead(g1);
    struct tn_region *region = tn_regions_take_humongous(
        g1, request->bytes, tn_has_slots(tn_layout_of_type(request->type)));
    if (!region) return false;
    request->born_old = true;
    request->result = (struct tn_extent){region->humongous, region->humongous + request->bytes};
    return true;
}

/* A humongous object is set up outside the lock: until the next pause has given its regions their
 * `parsable_top`, no other thread looks at them. */
static bool allocate_somewhere(struct tn_g1 *g1, struct tn_request *request, bool must) {
    tn_lock(&g1->lock);
    bool ok = tn_is_humongous(g1, request->bytes) ? take_humongous(g1, request, must)
                                                  : allocate_in_eden(g1, request, must);
    tn_unlock(&g1->lock);
    if (!ok || !request->born_old) return ok;
    tn_memory_unpoison(&g1->gc.memory, request->result.start, request->result.end);
    tn_format_object(request, request->result.start);
    tn_offsets_record(&g1->gc.memory, request->result.start, request->result.end);
    return true;
}

static bool allocate(struct tn_collector *gc, struct tn_request *request) {
    struct tn_g1 *g1 = tn_g1_of(gc);
    /* What is in a TLAB must be small enough to be copied. */
    request->most_bytes = tn_clamp(request->most_bytes, request->bytes, g1->region_bytes / 2);
    return allocate_somewhere(g1, request,
                              !request->may_collect && tn_is_humongous(g1, request->bytes));
}

static void retire_tlab(struct tn_collector *gc, struct tn_extent unused) {
    struct tn_g1 *g1 = tn_g1_of(gc);
    tn_lock(&g1->lock);
    tn_space_give_back(&tn_region_at(g1, unused.start)->space, unused);
    tn_unlock(&g1->lock);
}

static size_t unoccupied_bytes(const struct tn_g1 *g1) {
    return (g1->counts[TN_REGION_FREE] + g1->counts[TN_REGION_UNCOMMITTED] + g1->islands.count) *
           g1->region_bytes;
}

/* Defragmenting can take two collections: a humongous object moves only into regions that were free
 * beforehand. */
static bool collect_and_allocate(struct tn_collector *gc, struct tn_request *request) {
    struct tn_g1 *g1 = tn_g1_of(gc);
    bool humongous = tn_is_humongous(g1, request->bytes);
    if (humongous && tn_g1_passes_marking_threshold(g1, request->bytes)) g1->wants_cycle = true;
    if (humongous || g1->counts[TN_REGION_EDEN] || g1->counts[TN_REGION_SURVIVOR])
        tn_g1_evacuation_pause(g1, humongous ? TN_CAUSE_G1_HUMONGOUS : TN_CAUSE_G1_EVACUATION);
    for (int fulls = 0; !allocate_somewhere(g1, request, true); fulls++) {
        if (fulls < 2)
            tn_g1_collect_full(gc, TN_CAUSE_ALLOCATION_FAILURE, fulls == 1);
        else if (fulls < 4 && humongous && request->bytes <= unoccupied_bytes(g1))
            tn_g1_defragment(g1);
        else
            return false;
    }
    return true;
}

/* ---- Collections on request ---- */

static void collect_young(struct tn_collector *gc, enum tn_cause cause) {
    tn_g1_evacuation_pause(tn_g1_of(gc), cause);
}

static void start_cycle(struct tn_collector *gc, enum tn_cause cause) {
    tn_g1_of(gc)->wants_cycle = true;
    tn_g1_evacuation_pause(tn_g1_of(gc), cause);
}

static bool has_garbage_to_free(struct tn_collector *gc) { return tn_g1_of(gc)->mixed_pauses_due; }

static uint64_t periodic_interval_ns(const struct tn_flags *flags) {
    return tn_min((size_t)flags->G1PeriodicGCInterval, UINT32_MAX) * TN_NS_PER_MS;
}

static bool is_idle(const struct tn_g1 *g1) {
    uint64_t interval_ns = periodic_interval_ns(g1->gc.flags);
    return interval_ns && !tn_cycle_is_active(&g1->cycle) && !g1->cycle.closed &&
           tn_now_ns(&g1->gc) - g1->gc.soft_clock_ms * TN_NS_PER_MS >= interval_ns;
}

/* An idle program would never get to the mixed pauses that the last cycle prepared. */
static void collect_periodically(void *argument) {
    struct tn_g1 *g1 = argument;
    if (!is_idle(g1)) return;
    if (!g1->gc.flags->G1PeriodicGCInvokesConcurrent) {
        tn_g1_collect_full(&g1->gc, TN_CAUSE_G1_PERIODIC, false);
    } else if (g1->mixed_pauses_due) {
        g1->young_pause_first = false;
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

/* Young regions are taken from the bottom, so this seldom looks at many old ones. */
static void add_up_young(const struct tn_g1 *g1, struct tn_usage *usage) {
    size_t left = g1->counts[TN_REGION_EDEN] + g1->counts[TN_REGION_SURVIVOR];
    for (const struct tn_region *region = g1->regions; left; region++) {
        if (region->state != TN_REGION_EDEN && region->state != TN_REGION_SURVIVOR) continue;
        (region->state == TN_REGION_EDEN ? &usage->eden : &usage->from)->used +=
            tn_space_used(&region->space);
        left--;
    }
}

static void usage(struct tn_collector *gc, struct tn_usage *usage) {
    struct tn_g1 *g1 = tn_g1_of(gc);
    tn_lock(&g1->lock);
    add_up_young(g1, usage);
    usage->old.used = g1->old_bytes;
    usage->region_bytes = g1->region_bytes;
    usage->eden_regions = g1->counts[TN_REGION_EDEN];
    usage->survivor_regions = g1->counts[TN_REGION_SURVIVOR];
    usage->old_regions = g1->counts[TN_REGION_OLD];
    usage->humongous_regions = g1->counts[TN_REGION_HUMONGOUS] + g1->counts[TN_REGION_CONTINUATION];
    size_t available =
        usage->eden_regions + g1->counts[TN_REGION_FREE] + g1->counts[TN_REGION_DEAD];
    usage->eden.capacity =
        tn_clamp(g1->eden_target, usage->eden_regions, available) * g1->region_bytes;
    usage->from.capacity = usage->survivor_regions * g1->region_bytes;
    usage->old.capacity = tn_committed_regions(g1) * g1->region_bytes - tn_young_capacity(usage);
    tn_unlock(&g1->lock);
    usage->max_young = usage->max_old = usage->max_heap;
}

static void each_space(struct tn_collector *gc, tn_space_fn *visit, void *context) {
    struct tn_g1 *g1 = tn_g1_of(gc);
    TN_EACH_REGION (region, g1) {
        if (region->state > TN_REGION_FREE && region->state <= TN_REGION_HUMONGOUS)
            visit(context, tn_region_occupied(g1, region),
                  region->humongous ? NULL : &region->space);
    }
}

static struct tn_extent occupied_at(struct tn_collector *gc, uintptr_t address) {
    return tn_region_occupied(tn_g1_of(gc), tn_region_at(tn_g1_of(gc), address));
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

static bool init(struct tn_collector *gc) {
    struct tn_g1 *g1 = tn_g1_of(gc);
    const struct tn_flags *flags = gc->flags;
    /* A remembered set numbers cards in 32 bits. */
    if (gc->memory.model.bytes >> TN_CARD_SHIFT >= UINT32_MAX || !tn_regions_init(g1)) return false;
    g1->refinement = (struct tn_service){
        .world = &gc->world, .name = "tenure-refine", .serve = tn_g1_refine, .context = g1};
    tn_service_init(&g1->refinement);
    g1->cycle.unloads = flags->ClassUnloading && flags->ClassUnloadingWithConcurrentMark;
    gc->tlab_bytes = LARGEST_TLAB;
    tn_g1_init_policy(g1);
    /* Looking twice in an interval keeps a collection from being a whole interval late. */
    return tn_cycle_init(&g1->cycle, gc, serve, periodic_interval_ns(flags) / 2);
}

static void destroy(struct tn_collector *gc) {
    tn_service_stop(&tn_g1_of(gc)->refinement);
    tn_regions_destroy(tn_g1_of(gc));
}

static void after_fork(struct tn_collector *gc) {
    struct tn_g1 *g1 = tn_g1_of(gc);
    tn_mutex_init(&g1->lock);
    tn_service_init(&g1->refinement);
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
    .allocate = allocate,
    .retire_tlab = retire_tlab,
    .usage = usage,
    .collect_and_allocate = collect_and_allocate,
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
