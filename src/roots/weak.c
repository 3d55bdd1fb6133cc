#include "roots/weak.h"

/* In a charge: it counts in `finalizing_bytes`. */
#define FINALIZING ((size_t)1 << 63)

struct sweep {
    struct tn_root_set *set;
    tn_survivor_fn *survivor;
    void *context;
};

/* The reference processor has a step of its own for these. */
static bool are_destructible(const uint64_t *slots) {
    return tn_handle_block_of(slots)->table->kind == TN_HANDLES_DESTRUCTIBLE;
}

static void sweep_block(struct tn_visitor *visitor, tn_kind kind, uint64_t *slots, size_t count) {
    (void)kind;
    if (are_destructible(slots)) return;
    const struct sweep *sweep = visitor->context;
    const size_t *charges = tn_handle_block_of(slots)->charges;
    size_t freed = 0, finalized = 0;
    for (size_t i = 0; i < count; i++) {
        if (!tn_in_heap(&sweep->set->memory->model, slots[i])) continue;
        slots[i] = sweep->survivor(sweep->context, slots[i]);
        if (slots[i] || !charges) continue;
        freed += charges[i] & ~FINALIZING;
        if (charges[i] & FINALIZING) finalized += charges[i] & ~FINALIZING;
        tn_handles_remove(&slots[i]);
    }
    if (!freed) return;
    tn_fetch_sub(&sweep->set->external_bytes, freed);
    tn_fetch_sub(&sweep->set->finalizing_bytes, finalized);
}

void tn_roots_sweep(struct tn_root_set *set, unsigned selection, tn_survivor_fn *survivor,
                    void *context) {
    tn_roots_run(set, "sweep weak handles", selection | TN_ROOTS_WEAK, sweep_block,
                 &(struct sweep){set, survivor, context});
}

static void note_finalizing(struct tn_visitor *visitor, tn_kind kind, uint64_t *slots,
                            size_t count) {
    (void)kind;
    if (are_destructible(slots)) return;
    const struct sweep *sweep = visitor->context;
    size_t *charges = tn_handle_block_of(slots)->charges, bytes = 0;
    for (size_t i = 0; charges && i < count; i++) {
        if (!tn_in_heap(&sweep->set->memory->model, slots[i]) || charges[i] & FINALIZING ||
            sweep->survivor(sweep->context, slots[i]))
            continue;
        bytes += charges[i];
        charges[i] |= FINALIZING;
    }
    if (bytes) tn_fetch_add(&sweep->set->finalizing_bytes, bytes);
}

void tn_roots_note_finalizing(struct tn_root_set *set, unsigned selection, tn_survivor_fn *survivor,
                              void *context) {
    tn_roots_run(set, "note finalizing", (selection & TN_ROOTS_FRESH_HANDLES) | TN_ROOTS_WEAK,
                 note_finalizing, &(struct sweep){set, survivor, context});
}
