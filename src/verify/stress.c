#include "verify/stress.h"

#include "space/offsets.h"

#define LARGEST_PADDING (16 * TN_KB)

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

static void collect(void *argument) {
    const struct stress *stress = argument;
    struct tn_collector *gc = stress->gc;
    if (stress->full)
        gc->ops->collect_full(gc, TN_CAUSE_FULL_GC_A_LOT, false);
    else
        gc->ops->collect_young(gc, TN_CAUSE_SCAVENGE_A_LOT);
    if (stress->padding) pad_eden(gc, stress->padding);
}

void tn_stress(struct tn_collector *gc, struct tn_mutator *m, size_t bytes) {
    const struct tn_flags *flags = gc->flags;
    uint64_t point = ++m->stress_points;
    bool full = flags->FullGCALot && point % flags->FullGCALotInterval == 0;
    if (full || (flags->ScavengeALot && point % flags->ScavengeALotInterval == 0)) {
        m->stress_padding = m->stress_padding % LARGEST_PADDING + sizeof(tn_array);
        tn_at_safepoint(&gc->world, m, "Stress", collect,
                        &(struct stress){gc, full, bytes ? m->stress_padding : 0});
    }
    m->stress_padding += bytes;
}
