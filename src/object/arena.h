/* A reserved range of metaspace, handed out in chunks of whole kilobytes. Memory is taken and
 * returned in granules of 64 of them, one word of the bitmap. The caller locks.
 *
 * A chunk goes in the lowest place that holds it. A binary tree over the bitmap finds that place in
 * logarithmic time, however many smaller holes lie below it. */
#ifndef TN_OBJECT_ARENA_H
#define TN_OBJECT_ARENA_H

#include "os/memory.h"

#define TN_ARENA_UNIT TN_KB
#define TN_ARENA_GRANULE (64 * TN_ARENA_UNIT)

struct tn_arena {
    struct tn_arena *next;
    struct tn_mapping memory, table;
    uint64_t *taken;            /* a bit for each unit */
    struct tn_tree_node *nodes; /* in the order of their middles, so the tree can grow */
    unsigned height;            /* the tree covers 2^height granules, and all after them are free */
    uintptr_t accessible_end;   /* it never falls, so a stale type can still be read */
    size_t capacity, committed; /* of its chunks; of the granules that they touch */
};

bool tn_arena_init(struct tn_arena *arena, struct tn_probes *probes, size_t bytes);
void tn_arena_destroy(struct tn_arena *arena);

/* Returns the lowest place for a chunk, or 0, and what taking it would add to `committed`. */
uintptr_t tn_arena_find(const struct tn_arena *arena, size_t bytes, size_t *commit_bytes);
/* Fails if the system has no memory. */
bool tn_arena_take(struct tn_arena *arena, uintptr_t chunk, size_t bytes);
void tn_arena_give_back(struct tn_arena *arena, uintptr_t chunk, size_t bytes);

#endif
