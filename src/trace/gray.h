/* The gray set: objects that are still to be scanned, and are on no worker's stack. It takes what
 * does not fit a stack, and what the program's SATB barrier reports.
 *
 * It is a bitmap over the heap, level 0, under a tree of summary bitmaps whose top is one word. All
 * are committed beforehand, so adding cannot fail. There is no lock.
 *
 * Invariant [summary]: if a word is not zero, its bit in the level above is set, or a thread that
 * is inside one of these calls is about to set it. An adder writes a word and then the bit above
 * it. A taker clears the bit above a word that it saw empty, and then reads the word again. Every
 * access is sequentially consistent, so either the taker sees the new object and puts the bit back,
 * or the adder's bit comes after the taker's clearing. The same order hands an object's contents
 * from the thread that adds it to the one that takes it. */
#ifndef TN_TRACE_GRAY_H
#define TN_TRACE_GRAY_H

#include "space/memory.h"

#define TN_GRAY_MAX_LEVELS 8

struct tn_gray_set {
    uintptr_t heap_start;
    uint64_t *levels[TN_GRAY_MAX_LEVELS];
    uint64_t *top;
    unsigned top_level;
    struct tn_mapping summaries;
};

/* `table` is one of the two that `memory` has for this. Sets that are never in use together may
 * share one. */
bool tn_gray_init(struct tn_gray_set *set, const struct tn_memory *memory, uint64_t *table);
void tn_gray_destroy(struct tn_gray_set *set);

void tn_gray_add(struct tn_gray_set *set, const tn_ref *objects, size_t count);
/* Removes up to `capacity` objects, and returns how many. Worker 0 gets the lowest first; the
 * others start elsewhere, so that they do not fight over the same words. */
size_t tn_gray_take(struct tn_gray_set *set, unsigned worker, tn_ref *objects, size_t capacity);

/* If it overlooks an object, another thread is inside a call, and will see it afterwards. */
static inline bool tn_gray_is_empty(const struct tn_gray_set *set) {
    return !tn_load_seq_cst(set->top);
}

/* No one else may be using it. */
void tn_gray_clear(struct tn_gray_set *set);

#endif
