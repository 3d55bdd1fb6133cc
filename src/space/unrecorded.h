/* Large objects whose entries in the block offset table are still being written.
 *
 * A gigabyte has 8 MB of entries, which take too long for a thread that a safepoint is waiting for.
 * So the object is noted here, where every look-up asks first, and its thread writes them later.
 *
 * Note [unrecorded]: a note is dropped with release, and read with acquire, as is their count. So a
 * look-up that misses the note sees the entries. A note is one word, and cannot be seen half-made.
 */
#ifndef TN_SPACE_UNRECORDED_H
#define TN_SPACE_UNRECORDED_H

#include "space/memory.h"

struct tn_unrecorded {
    unsigned count;
    uint64_t notes[32]; /* 0 if free */
};

/* In place of tn_offsets_record(). It may write the entries after all. */
void tn_offsets_put_off(const struct tn_memory *memory, struct tn_extent object);
/* Writes those that were put off, if any. The object stays in place; the thread need not run. */
void tn_offsets_catch_up(const struct tn_memory *memory, tn_ref object);

tn_ref tn_unrecorded_search(const struct tn_unrecorded *unrecorded, uintptr_t card);

/* The noted object that covers the start of a card, or 0. `unrecorded` may be NULL. */
static inline tn_ref tn_unrecorded_at(const struct tn_unrecorded *unrecorded, uintptr_t card) {
    bool has_any = unrecorded && tn_load_acquire(&unrecorded->count); /* Note [unrecorded] */
    return TN_UNLIKELY(has_any) ? tn_unrecorded_search(unrecorded, card) : 0;
}

#endif
