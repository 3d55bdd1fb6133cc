/* Tables of slots outside the heap: handles of every kind. A slot never moves, and is 0 when free,
 * so a block of them is scanned as a plain range. Each block is a chunk of roots.
 *
 * A thread takes slots from a block that is its own, and any thread frees one by clearing its bit,
 * both without a lock. The table's lock is for changing blocks, once in dozens of handles at worst,
 * and for the first write to a settled block.
 *
 * Invariant [one taker]: a block is a thread's, or in `with_room`, or `is_set_aside`. So only one
 * thread sets its bits, and one that is set aside only gets emptier. The thread that frees the slot
 * which makes it roomy takes the lock afterwards, and the one that sets it aside looks at `used`
 * under the lock; whichever comes second lists it, so no room is lost. */
#ifndef TN_ROOTS_HANDLES_H
#define TN_ROOTS_HANDLES_H

#include "roots/roster.h"
#include "space/memory.h"

#define TN_HANDLE_BLOCK_BYTES (4 * TN_KB)
#define TN_HANDLES_PER_BLOCK 496

struct tn_mutator;
struct tn_root_set;

enum tn_handle_kind {
    TN_HANDLES_POINTER,
    TN_HANDLES_VALUE,
    TN_HANDLES_OPEN,        /* see owned.h */
    TN_HANDLES_FINALIZABLE, /* final references that are not enqueued yet */
    TN_HANDLES_OWNER,       /* of loaders: strong, but for a marking that unloads */
    TN_HANDLES_WEAK,
    TN_HANDLES_CHARGED,      /* weak: the owners of external memory */
    TN_HANDLES_DESTRUCTIBLE, /* weak: see trace/destructibles.c */
    TN_HANDLE_KINDS
};

/* Aligned to its size, so that a slot leads to its block. */
struct tn_handle_block {
    struct tn_member member;
    struct tn_handle_block *next_with_room;
    struct tn_handle_table *table;
    size_t *charges;   /* by slot: bytes in TN_HANDLES_CHARGED, links in TN_HANDLES_DESTRUCTIBLE */
    size_t used;       /* atomic */
    bool is_fresh;     /* as in the roster, for reading without the lock */
    bool is_set_aside; /* it was too full to be worth taking from */
    uint64_t taken[8]; /* atomic */
    uint64_t slots[TN_HANDLES_PER_BLOCK];
};

struct tn_handle_table {
    enum tn_handle_kind kind;
    struct tn_probes *probes;
    tn_mutex lock;
    struct tn_roster blocks;
    struct tn_handle_block *with_room;
    uint64_t *due; /* in TN_HANDLES_DESTRUCTIBLE; also tested without the lock */
};

void tn_handles_init(struct tn_handle_table *table, struct tn_probes *probes,
                     enum tn_handle_kind kind);
void tn_handles_destroy(struct tn_handle_table *table);

static inline struct tn_handle_block *tn_handle_block_of(const uint64_t *slot) {
    return (struct tn_handle_block *)tn_align_down((uintptr_t)slot, TN_HANDLE_BLOCK_BYTES);
}

/* On the thread `m`. NULL if there is no memory. */
uint64_t *tn_handles_add(struct tn_mutator *m, enum tn_handle_kind kind, uint64_t word);
void tn_handles_write(uint64_t *slot, uint64_t word);
/* Returns false if the slot was free already. */
bool tn_handles_remove(uint64_t *slot);
/* Ends a thread's hold on a block, which may be NULL. */
void tn_handles_give_up(struct tn_handle_block *block);

/* For tn_roots_settle(). */
void tn_handles_settle(struct tn_root_set *set, bool all);

#endif
