/* A set of objects that are still to be scanned. It is a bitmap over the heap under a tree of
 * summary bitmaps, all committed beforehand, so adding to it cannot fail. It takes what
 * does not fit a worker's stack, and what the program's SATB barrier reports. */
#ifndef TN_TRACE_GRAY_H
#define TN_TRACE_GRAY_H

#include "os/lock.h"
#include "space/memory.h"

#define TN_GRAY_MAX_LEVELS 8

struct tn_gray_set {
    tn_mutex lock;
    uintptr_t heap_start;
    /* A bit above level 0 says that a word of the level below is not zero. The last has one word.
     */
    uint64_t *levels[TN_GRAY_MAX_LEVELS];
    unsigned level_count;
    bool occupied; /* also read without the lock, as a hint */
    struct tn_mapping summaries;
};

/* `table` is one of the two that `memory` has for this. Sets that are never in use together may
 * share one. */
bool tn_gray_init(struct tn_gray_set *set, const struct tn_memory *memory, uint64_t *table);
void tn_gray_destroy(struct tn_gray_set *set);

void tn_gray_add(struct tn_gray_set *set, const tn_ref *objects, size_t count);
/* Removes up to `capacity` objects, lowest first, and returns how many. */
size_t tn_gray_take(struct tn_gray_set *set, tn_ref *objects, size_t capacity);

/* Exact for what the caller itself has added. */
static inline bool tn_gray_is_empty(const struct tn_gray_set *set) {
    return !tn_load_relaxed(&set->occupied);
}

/* No one else may be using it. */
void tn_gray_clear(struct tn_gray_set *set);

#endif
