#include "collector/parallel/adaptive.h"

#define TIME_WEIGHT 0.25
#define SIZE_WEIGHT 0.1
#define SURVIVOR_PADDING 3
#define GROWTH 0.2
#define FIRST_SUPPLEMENT 0.8
#define SHRINKAGE 0.05
#define THRESHOLD_TOLERANCE 1.1
#define PAUSES_BEFORE_ADAPTING 5
#define FUTILE_SURVIVAL 0.9
#define FUTILE_SURVIVOR_DIVISOR 8

/* Explicit collections say nothing about what the sizes cost. */
static bool record_costs(struct tn_collection_costs *costs, const struct tn_generations *g,
                         const struct tn_pause_record *pause) {
    uint64_t now = tn_now_ns(&g->gc), since = costs->last_end_ns;
    costs->last_end_ns = now;
    if (pause->cause == TN_CAUSE_SYSTEM_GC || pause->cause == TN_CAUSE_PERIODIC) return false;
    double pause_ns = (double)(now - pause->span.start_ns);
    tn_average_add(&costs->pause_ms, pause_ns / TN_NS_PER_MS, TIME_WEIGHT);
    tn_average_add(&costs->share, pause_ns / (double)(now - since), TIME_WEIGHT);
    costs->count++;
    return true;
}

/* A full collection long ago must not keep the heap growing. */
static double full_share(const struct tn_adaptive *a, const struct tn_generations *g) {
    double since_ms = (double)(tn_now_ns(&g->gc) - a->full.last_end_ns) / TN_NS_PER_MS;
    return tn_fmin(a->full.share.mean, a->full.pause_ms.mean / tn_fmax(since_ms, 1e-6));
}

static double total_share(const struct tn_adaptive *a, const struct tn_generations *g) {
    return tn_fmin(1, a->young.share.mean + full_share(a, g));
}

/* The next size of eden, or of old's free space. Growth has a supplement that fades. */
static size_t adapt(const struct tn_adaptive *a, const struct tn_generations *g, bool young,
                    size_t bytes) {
    const struct tn_flags *flags = g->gc.flags;
    double young_ms = tn_average_padded(&a->young.pause_ms, 1);
    double full_ms = tn_average_padded(&a->full.pause_ms, 1), total = total_share(a, g), change;
    if (tn_fmax(young_ms, full_ms) > (double)flags->MaxGCPauseMillis) {
        change = young == (young_ms > full_ms) ? -SHRINKAGE : 0;
    } else if (total > 1 / (1 + (double)flags->GCTimeRatio)) {
        unsigned halvings = young ? a->young.count / 8 : a->full.count / 2;
        double supplement = FIRST_SUPPLEMENT / (double)(1U << tn_min(halvings, 16));
        change = (GROWTH + supplement) * (young ? a->young.share.mean : full_share(a, g)) / total;
    } else {
        change =
            -SHRINKAGE * (double)bytes / (double)(tn_space_capacity(&g->eden) + a->old_free_bytes);
    }
    size_t adapted = (size_t)((double)bytes * (1 + change));
    adapted = change < 0 ? tn_align_down(adapted, TN_PARALLEL_ALIGNMENT)
                         : tn_align_up(adapted, TN_PARALLEL_ALIGNMENT);
    return tn_max(adapted, TN_PARALLEL_ALIGNMENT);
}

static void adapt_threshold(const struct tn_adaptive *a, struct tn_generations *g,
                            bool overflowed) {
    double young = a->young.share.mean, full = full_share(a, g);
    unsigned max = tn_max_tenuring_threshold(g->gc.flags);
    if (g->gc.flags->NeverTenure) return;
    if (overflowed || young > full * THRESHOLD_TOLERANCE)
        g->tenuring_threshold -= g->tenuring_threshold > 1;
    else if (full > young * THRESHOLD_TOLERANCE)
        g->tenuring_threshold += g->tenuring_threshold < max;
}

static void resize_young(struct tn_generations *g, size_t eden, size_t survivor) {
    const struct tn_flags *flags = g->gc.flags;
    /* From-space cannot shrink below its objects, and the generation must stay in its bounds. */
    size_t from =
        tn_max(survivor, tn_align_up(g->from->top - g->from->bottom, TN_GENERATION_ALIGNMENT));
    eden = tn_clamp(eden, tn_saturating_sub(flags->modes.least_young_bytes, survivor + from),
                    tn_saturating_sub(flags->MaxNewSize, survivor + from));
    tn_resize_young(g, (struct tn_young_sizes){tn_max(eden, TN_PARALLEL_ALIGNMENT), survivor});
    tn_reopen_eden(g);
}

static void record_resurvival(struct tn_adaptive *a, const struct tn_evacuator *e,
                              size_t from_bytes) {
    size_t bytes = 0;
    for (unsigned age = 1; age < TN_AGES; age++)
        bytes += e->bytes[TN_SURVIVED][age] + e->bytes[TN_PROMOTED][age];
    if (from_bytes) a->resurvival = (double)bytes / (double)from_bytes;
}

/* Survivor space that overflows at any size, and in which little dies, only has objects copied
 * twice. Eden is better off with that memory; what is left shows when things change. */
static size_t survivor_size(const struct tn_adaptive *a, const struct tn_generations *g) {
    size_t wanted = (size_t)tn_average_padded(&a->survived, SURVIVOR_PADDING);
    size_t largest = g->to->reserved_end - g->to->bottom;
    if (a->survived.mean > (double)largest && a->resurvival > FUTILE_SURVIVAL &&
        g->gc.flags->modes.cuts_tenuring_short)
        wanted = largest / FUTILE_SURVIVOR_DIVISOR;
    return tn_min(tn_align_up(tn_max(wanted, 1), TN_PARALLEL_ALIGNMENT), largest);
}

void tn_adapt_after_young(struct tn_adaptive *a, struct tn_generations *g,
                          struct tn_pause_record *pause) {
    bool timed = record_costs(&a->young, g, pause);
    if (!g->gc.flags->UseAdaptiveSizePolicy || pause->evacuation.failed) return;
    size_t overflow = 0;
    for (unsigned age = 0; age < tn_min(g->tenuring_threshold, TN_AGES); age++)
        overflow += g->gc.evacuator.bytes[TN_PROMOTED][age];
    tn_average_add(&a->survived, (double)(tn_space_used(g->from) + overflow), SIZE_WEIGHT);
    record_resurvival(a, &g->gc.evacuator, pause->before.from.used);

    size_t survivor = tn_space_capacity(g->to);
    bool resizes = timed && !g->gc.flags->modes.follows_live_data;
    if (a->young.count >= PAUSES_BEFORE_ADAPTING && timed) {
        if (resizes) survivor = survivor_size(a, g);
        adapt_threshold(a, g, overflow);
    }
    if (resizes) resize_young(g, adapt(a, g, true, tn_space_capacity(&g->eden)), survivor);

    struct tn_tenuring_record *tenuring = &pause->evacuation.tenuring;
    tenuring->computed = true;
    tenuring->desired_bytes = survivor;
    tenuring->threshold = g->tenuring_threshold;
    tenuring->max_threshold = tn_max_tenuring_threshold(g->gc.flags);
}

static bool is_nearly_full(const struct tn_flags *flags, size_t used, size_t capacity) {
    return tn_saturating_sub(capacity, used) < capacity / 100 * flags->GCHeapFreeLimit;
}

static bool is_heap_nearly_full(const struct tn_generations *g) {
    const struct tn_flags *flags = g->gc.flags;
    size_t survivors = tn_space_capacity(g->from) + tn_space_capacity(g->to);
    if (flags->modes.follows_live_data)
        return is_nearly_full(flags, tn_space_used(&g->old) + tn_space_used(&g->eden),
                              flags->MaxHeapSize - survivors);
    return is_nearly_full(flags, tn_space_used(&g->old), tn_largest_old(g)) &&
           is_nearly_full(flags, tn_space_used(&g->eden), flags->MaxNewSize - survivors);
}

/* Any collection that finds room ends the run, an explicit one too. */
static void count_overhead(struct tn_adaptive *a, const struct tn_generations *g, bool timed) {
    const struct tn_flags *flags = g->gc.flags;
    if (!flags->UseGCOverheadLimit || !is_heap_nearly_full(g))
        a->overhead_strikes = 0;
    else if (timed)
        a->overhead_strikes =
            total_share(a, g) * 100 > (double)flags->GCTimeLimit ? a->overhead_strikes + 1 : 0;
}

static void resize_after_full(struct tn_adaptive *a, struct tn_generations *g, bool timed) {
    const struct tn_flags *flags = g->gc.flags;
    size_t used = tn_space_used(&g->old), largest = tn_largest_old(g);
    size_t capacity = tn_space_capacity(&g->old);
    if (flags->UseAdaptiveSizePolicy) {
        if (timed) {
            a->old_free_bytes = tn_min(adapt(a, g, false, a->old_free_bytes), largest);
            resize_young(g, adapt(a, g, true, tn_space_capacity(&g->eden)),
                         tn_space_capacity(g->to));
        }
        capacity = used + a->old_free_bytes + tn_padded_promotion(g);
        if (!timed) capacity = tn_min(capacity, tn_space_capacity(&g->old));
    }
    capacity = tn_clamp(capacity, tn_capacity_with_free(used, flags->MinHeapFreeRatio),
                        tn_capacity_with_free(used, flags->MaxHeapFreeRatio));
    tn_resize_old(g, tn_align_up(tn_clamp(capacity, flags->modes.least_old_bytes, largest),
                                 TN_PARALLEL_ALIGNMENT));
}

void tn_adapt_after_full(struct tn_adaptive *a, struct tn_generations *g,
                         const struct tn_pause_record *pause) {
    bool timed = record_costs(&a->full, g, pause);
    if (!g->gc.flags->modes.follows_live_data) resize_after_full(a, g, timed);
    count_overhead(a, g, timed);
}
