#include "verify/stress.h"

#include "collector/cycle.h"
#include "space/offsets.h"
#include "verify/verifier.h"

#define LARGEST_PADDING (16 * TN_KB)

/* Of the stress collections, every so many starts a cycle. Under VerifyEmbedding some are full, and
 * with the two numbers coprime, those come at every stage of a cycle. */
#define COLLECTIONS_PER_CYCLE 16
#define COLLECTIONS_PER_FULL 61

#define PAUSE_COST_BYTES (32 * TN_KB) /* besides the heap */
#define STARTING_BUDGET_BYTES (256 * TN_MB)
#define BYTES_EARNED_PER_POINT 128

struct stress {
    struct tn_collector *gc;
    bool full;
    size_t padding;
};

/* Eden is empty again, and the next object would take the address of the last one, where a stale
 * pointer would find it. So a poisoned filler of changing size comes first. */
static void pad_eden(struct tn_collector *gc, size_t bytes) {
    const struct tn_memory *memory = &gc->memory;
    struct tn_request request = {
        .type = &tn_layout_in(&memory->model, memory->model.array_filler)->type,
        .length = bytes - sizeof(tn_array),
        .bytes = bytes,
        .most_bytes = bytes};
    size_t threshold = gc->flags->PretenureSizeThreshold;
    if ((threshold && bytes >= threshold) || !gc->ops->allocate(gc, &request) || request.born_old)
        return;
    tn_memory_poison(memory, request.result.start, request.result.end);
    tn_memory_fill(memory, request.result.start, request.result.end);
    tn_offsets_record(memory, request.result.start, request.result.end);
}

/* The wait varies, so that a loop of the program does not always stop at the same call. */
static void charge(struct tn_collector *gc, struct tn_stress_budget *budget) {
    struct tn_usage usage;
    tn_measure_usage(gc, &usage);
    budget->spent_bytes += PAUSE_COST_BYTES + tn_total_used(&usage);
    size_t debt = tn_saturating_sub(budget->spent_bytes, STARTING_BUDGET_BYTES);
    size_t scatter = (budget->collections * UINT64_C(0x9e3779b97f4a7c15)) >> 57;
    budget->due_point = debt ? debt / BYTES_EARNED_PER_POINT + scatter : 0;
}

static void collect(void *argument) {
    const struct stress *stress = argument;
    struct tn_collector *gc = stress->gc;
    const struct tn_flags *flags = gc->flags;
    struct tn_stress_budget *budget = &gc->verification->budget;
    uint64_t number = ++budget->collections;
    if (flags->VerifyBeforeGC || flags->VerifyDuringGC || flags->VerifyAfterGC) tn_watch_stores(gc);
    if (stress->full || (flags->modes.paces_full_stress && number % COLLECTIONS_PER_FULL == 0))
        gc->ops->collect_full(gc, TN_CAUSE_FULL_GC_A_LOT, false);
    else
        gc->ops->collect_young(gc, TN_CAUSE_SCAVENGE_A_LOT);
    if (flags->VerifyDuringGC && flags->ScavengeALot && gc->cycle &&
        number % COLLECTIONS_PER_CYCLE == 0 && tn_cycle_is_ready(gc->cycle))
        gc->ops->start_cycle(gc, TN_CAUSE_SCAVENGE_A_LOT);
    if (flags->modes.paces_young_stress) charge(gc, budget);
    if (stress->padding) pad_eden(gc, stress->padding);
}

static bool young_is_due(struct tn_collector *gc, uint64_t point) {
    struct tn_stress_budget *budget = &gc->verification->budget;
    if (gc->flags->modes.paces_young_stress)
        return tn_fetch_add(&budget->points, 1) >= budget->due_point;
    return gc->flags->ScavengeALot && point % gc->flags->ScavengeALotInterval == 0;
}

void tn_stress(struct tn_collector *gc, struct tn_mutator *m, size_t bytes) {
    const struct tn_flags *flags = gc->flags;
    uint64_t point = ++m->stress_points;
    bool full = flags->FullGCALot && !flags->modes.paces_full_stress &&
                point % flags->FullGCALotInterval == 0;
    if (full || young_is_due(gc, point)) {
        if (flags->VerifyBeforeGC) tn_verify_anchors(gc, m);
        m->stress_padding = m->stress_padding % LARGEST_PADDING + sizeof(tn_array);
        tn_at_safepoint(&gc->world, m, "Stress", collect,
                        &(struct stress){gc, full, bytes ? m->stress_padding : 0});
    }
    m->stress_padding += bytes;
}
