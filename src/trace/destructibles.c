#include "trace/destructibles.h"

static struct tn_handle_table *table_of(struct tn_root_set *roots) {
    return &roots->handles[TN_HANDLES_DESTRUCTIBLE];
}

static size_t *link_of(uint64_t *slot) {
    struct tn_handle_block *block = tn_handle_block_of(slot);
    return &block->charges[slot - block->slots];
}

static void make_due(void *table, uint64_t *slot) {
    uint64_t **due = &((struct tn_handle_table *)table)->due;
    if (*link_of(slot)) return;
    *link_of(slot) = (size_t)(*due ? *due : slot);
    *due = slot;
}

static void each_handle(struct tn_handle_table *table, bool only_fresh,
                        void (*visit)(void *context, uint64_t *slot), void *context) {
    for (size_t i = 0; i < (only_fresh ? table->blocks.fresh_count : table->blocks.count); i++) {
        struct tn_handle_block *block = TN_ROSTER_AT(struct tn_handle_block, &table->blocks, i);
        for (size_t j = 0; block->used && j < TN_HANDLES_PER_BLOCK; j++)
            if (block->slots[j]) visit(context, &block->slots[j]);
    }
}

static void clear_reference(void *model, tn_slot slot) {
    if (tn_in_heap(model, tn_slot_load(model, slot))) tn_slot_clear(slot);
}

struct keeping {
    struct tn_tracer *tracer;
    struct tn_handle_table *table;
    bool has_traced;
};

static void keep_if_dead(void *context, uint64_t *slot) {
    struct keeping *keeping = context;
    struct tn_tracer *tracer = keeping->tracer;
    const struct tn_model *model = &tracer->memory->model;
    tn_ref survivor = tracer->survivor(tracer, *slot);
    if (survivor) {
        *slot = survivor;
        return;
    }
    const struct tn_layout *layout = tn_layout_of(model, *slot);
    tn_each_slot(layout, *slot, clear_reference, (void *)model);
    if (tn_owns_roots(layout)) *tn_header_of(*slot) |= TN_OWNER_IS_DEAD;
    make_due(keeping->table, slot);
    tracer->trace_slot(tracer, 0, tn_slot_at(slot, TN_POINTER));
    keeping->has_traced = true;
}

void tn_keep_dead_destructibles(struct tn_tracer *tracer, struct tn_root_set *roots,
                                bool only_fresh) {
    struct keeping keeping = {tracer, table_of(roots), false};
    each_handle(keeping.table, only_fresh, keep_if_dead, &keeping);
    if (keeping.has_traced) tracer->drain(tracer);
}

void tn_make_all_destructibles_due(struct tn_root_set *roots) {
    each_handle(table_of(roots), false, make_due, table_of(roots));
}

tn_ref tn_take_due_destructible(struct tn_root_set *roots) {
    struct tn_handle_table *table = table_of(roots);
    if (!tn_load_relaxed(&table->due)) return 0;
    tn_lock(&table->lock);
    uint64_t *slot = table->due, *next = slot ? (uint64_t *)*link_of(slot) : NULL;
    tn_store_relaxed(&table->due, next == slot ? NULL : next);
    tn_unlock(&table->lock);
    if (!slot) return 0;
    tn_ref object = *slot;
    *link_of(slot) = 0;
    tn_handles_remove(slot);
    return object;
}
