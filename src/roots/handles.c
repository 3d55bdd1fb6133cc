#include "roots/handles.h"

#include <stdlib.h>

#include "base/bits.h"
#include "roots/source.h"

/* A block is worth taking from once no more of its slots are used than this. */
#define ROOMY (TN_HANDLES_PER_BLOCK - TN_HANDLES_PER_BLOCK / 8)

_Static_assert(sizeof(struct tn_handle_block) <= TN_HANDLE_BLOCK_BYTES,
               "a block fits its alignment");

static struct tn_handle_block *block_at(const struct tn_handle_table *table, size_t index) {
    return TN_ROSTER_AT(struct tn_handle_block, &table->blocks, index);
}

static void free_block(struct tn_handle_block *block) {
    free(block->charges);
    free(block);
}

void tn_handles_init(struct tn_handle_table *table, struct tn_probes *probes,
                     enum tn_handle_kind kind) {
    *table = (struct tn_handle_table){.kind = kind, .probes = probes};
}

void tn_handles_destroy(struct tn_handle_table *table) {
    for (size_t i = 0; i < table->blocks.count; i++) free_block(block_at(table, i));
    tn_roster_destroy(&table->blocks);
}

/* ---- Changing blocks ---- */

static struct tn_handle_block *new_block_locked(struct tn_handle_table *table) {
    if (tn_fault(table->probes, TN_FAULT_MALLOC)) return NULL;
    struct tn_handle_block *block = aligned_alloc(TN_HANDLE_BLOCK_BYTES, TN_HANDLE_BLOCK_BYTES);
    if (!block) return NULL;
    *block = (struct tn_handle_block){.table = table, .is_fresh = true};
    bool has_charges = table->kind == TN_HANDLES_CHARGED || table->kind == TN_HANDLES_DESTRUCTIBLE;
    if (has_charges)
        block->charges = tn_calloc(table->probes, TN_HANDLES_PER_BLOCK, sizeof *block->charges);
    if ((block->charges || !has_charges) &&
        tn_roster_add(&table->blocks, table->probes, &block->member))
        return block;
    free_block(block);
    return NULL;
}

static struct tn_handle_block *take_block(struct tn_handle_table *table) {
    tn_lock(&table->lock);
    struct tn_handle_block *block = table->with_room;
    if (block)
        table->with_room = block->next_with_room;
    else
        block = new_block_locked(table);
    tn_unlock(&table->lock);
    return block;
}

/* Invariant [one taker]. */
static void list_if_roomy_locked(struct tn_handle_block *block) {
    block->is_set_aside = tn_load_relaxed(&block->used) > ROOMY;
    if (block->is_set_aside) return;
    block->next_with_room = block->table->with_room;
    block->table->with_room = block;
}

void tn_handles_give_up(struct tn_handle_block *block) {
    if (!block) return;
    tn_lock(&block->table->lock);
    list_if_roomy_locked(block);
    tn_unlock(&block->table->lock);
}

/* ---- Slots ---- */

/* Note [reuse]: this acquire pairs with the release in tn_handles_remove(). Without it, the 0 that
 * another thread wrote when it freed the slot could land on top of the new handle. */
static uint64_t *take_slot(struct tn_handle_block *block) {
    for (size_t word = 0; word < TN_COUNT_OF(block->taken); word++) {
        uint64_t free_bits = ~tn_load_acquire(&block->taken[word]);
        if (!free_bits) continue;
        size_t index = word * 64 + (size_t)__builtin_ctzll(free_bits);
        if (index >= TN_HANDLES_PER_BLOCK) break;
        tn_fetch_or(&block->taken[word], tn_bit(index));
        tn_fetch_add(&block->used, 1);
        return &block->slots[index];
    }
    return NULL;
}

uint64_t *tn_handles_add(struct tn_mutator *m, enum tn_handle_kind kind, uint64_t word) {
    struct tn_handle_block **own = &m->roots->handle_blocks[kind];
    uint64_t *slot;
    while (!*own || !(slot = take_slot(*own))) {
        tn_handles_give_up(*own);
        *own = take_block(&m->roots->set->handles[kind]);
        if (!*own) return NULL;
    }
    tn_handles_write(slot, word);
    return slot;
}

/* Keeps Invariant [fresh]. Relaxed: the next reader of the roster is a safepoint, which the thread
 * that set the flag reaches only after it has moved the block. */
void tn_handles_write(uint64_t *slot, uint64_t word) {
    struct tn_handle_block *block = tn_handle_block_of(slot);
    *slot = word;
    if (tn_load_relaxed(&block->is_fresh)) return;
    tn_lock(&block->table->lock);
    tn_roster_set_fresh(&block->table->blocks, &block->member, true);
    tn_store_relaxed(&block->is_fresh, true);
    tn_unlock(&block->table->lock);
}

bool tn_handles_remove(uint64_t *slot) {
    struct tn_handle_block *block = tn_handle_block_of(slot);
    size_t index = (size_t)(slot - block->slots);
    uint64_t *taken = &block->taken[index / 64];
    if (!(tn_load_relaxed(taken) & tn_bit(index))) return false;
    *slot = 0;
    __atomic_fetch_and(taken, ~tn_bit(index), __ATOMIC_RELEASE); /* Note [reuse] */
    if (tn_fetch_sub(&block->used, 1) != ROOMY + 1) return true;
    tn_lock(&block->table->lock);
    if (block->is_set_aside) list_if_roomy_locked(block);
    tn_unlock(&block->table->lock);
    return true;
}

/* ---- As sources ---- */

static struct tn_root_load load(struct tn_root_set *set, unsigned table, bool only_fresh) {
    const struct tn_roster *blocks = &set->handles[table].blocks;
    size_t count = only_fresh ? blocks->fresh_count : blocks->count;
    return (struct tn_root_load){count, count * TN_HANDLES_PER_BLOCK};
}

static void scan(struct tn_root_set *set, unsigned table, bool only_fresh, size_t chunk,
                 struct tn_visitor *visitor) {
    (void)only_fresh;
    struct tn_handle_block *block = block_at(&set->handles[table], chunk);
    tn_visit(visitor, table == TN_HANDLES_VALUE ? TN_VALUE : TN_POINTER, block->slots,
             tn_load_relaxed(&block->used) ? TN_HANDLES_PER_BLOCK : 0);
}

#define SOURCE(table, kind, name, selected_by) \
    [table] = {kind, name, selected_by, TN_ROOTS_FRESH_HANDLES, table, load, scan}

const struct tn_root_source tn_handle_sources[TN_HANDLE_KINDS] = {
    SOURCE(TN_HANDLES_POINTER, TN_ROOT_HANDLE, "handle", TN_ROOTS_STRONG | TN_ROOTS_HANDLES),
    SOURCE(TN_HANDLES_VALUE, TN_ROOT_HANDLE, "value handle", TN_ROOTS_STRONG | TN_ROOTS_HANDLES),
    SOURCE(TN_HANDLES_OPEN, TN_ROOT_HANDLE, "handle of an open owner",
           TN_ROOTS_STRONG | TN_ROOTS_HANDLES | TN_ROOTS_OPEN),
    SOURCE(TN_HANDLES_FINALIZABLE, TN_ROOT_FINALIZABLE, "final reference",
           TN_ROOTS_STRONG | TN_ROOTS_HANDLES),
    SOURCE(TN_HANDLES_OWNER, TN_ROOT_OWNER, "owner of a loader", TN_ROOTS_OWNERS),
    SOURCE(TN_HANDLES_WEAK, TN_ROOT_WEAK, "weak handle", TN_ROOTS_WEAK),
    SOURCE(TN_HANDLES_CHARGED, TN_ROOT_WEAK, "owner of external memory", TN_ROOTS_WEAK),
    SOURCE(TN_HANDLES_DESTRUCTIBLE, TN_ROOT_WEAK, "object with a destructor", TN_ROOTS_WEAK),
};

static void judge_block(struct tn_visitor *visitor, tn_kind kind, uint64_t *slots, size_t count) {
    const struct tn_root_set *set = visitor->context;
    tn_handle_block_of(slots)->is_fresh =
        tn_next_root_with(set->memory, TN_CONCERNS_YOUNG_PAUSE, kind, slots, 0, count) < count;
}

void tn_handles_settle(struct tn_root_set *set, bool all) {
    unsigned selection = TN_ROOTS_HANDLES | TN_ROOTS_OWNERS | TN_ROOTS_WEAK;
    tn_roots_run(set, "settle handles", selection | (all ? 0 : TN_ROOTS_FRESH_HANDLES), judge_block,
                 set);
    for (struct tn_handle_table *table = set->handles; table < set->handles + TN_HANDLE_KINDS;
         table++) {
        if (all) table->blocks.fresh_count = table->blocks.count;
        for (size_t i = table->blocks.fresh_count; i-- > 0;)
            tn_roster_set_fresh(&table->blocks, &block_at(table, i)->member,
                                block_at(table, i)->is_fresh);
    }
}
