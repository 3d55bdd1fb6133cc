/* Tables of slots outside the heap: handles of every kind. A slot never moves, and is 0 when free,
 * so a block can be scanned as a plain range. */
#ifndef TN_ROOTS_HANDLES_H
#define TN_ROOTS_HANDLES_H

#include "os/lock.h"
#include "space/memory.h"

#define TN_HANDLE_BLOCK_BYTES (4 * TN_KB)
#define TN_HANDLES_PER_BLOCK 496

/* Aligned to its size, so that a slot leads to its block. */
struct tn_handle_block {
    struct tn_handle_block *next, *next_with_room;
    struct tn_handle_table *table;
    size_t *charges; /* external bytes, by slot, in a table that has them */
    size_t used;
    /* It may refer to something that a young pause can move or free. Otherwise such a pause skips
     * it, so a million handles to old objects cost little. */
    bool fresh;
    uint64_t taken[8];
    uint64_t slots[TN_HANDLES_PER_BLOCK];
};

struct tn_handle_table {
    tn_kind kind;
    bool has_charges;
    struct tn_probes *probes;
    tn_mutex lock;
    struct tn_handle_block *blocks, *with_room;
};

void tn_handles_init(struct tn_handle_table *table, struct tn_probes *probes, tn_kind kind);
void tn_handles_destroy(struct tn_handle_table *table);

static inline struct tn_handle_block *tn_handle_block_of(const uint64_t *slot) {
    return (struct tn_handle_block *)tn_align_down((uintptr_t)slot, TN_HANDLE_BLOCK_BYTES);
}

static inline void tn_handles_write(uint64_t *slot, uint64_t word) {
    *slot = word;
    tn_store_relaxed(&tn_handle_block_of(slot)->fresh, true);
}

/* NULL if there is no memory. */
uint64_t *tn_handles_add(struct tn_handle_table *table, uint64_t word);
/* Returns false if the slot was free already. */
bool tn_handles_remove(uint64_t *slot);

/* After a collection: finds the blocks that are no longer fresh. `all` if old objects moved. */
void tn_handles_settle(struct tn_handle_table *table, const struct tn_memory *memory, bool all);

#endif
