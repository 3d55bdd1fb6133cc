/* The block offset table finds objects by address.
 *
 * Invariant [offsets]: for each card that starts below the top of an old space, the entry is the
 * distance in words back to the start of the object or filler that covers its first word. Young
 * spaces keep entries only if memory->young_offsets, and those may lead further back: to the start
 * of the allocation buffer. The exception is in unrecorded.h. */
#ifndef TN_SPACE_OFFSETS_H
#define TN_SPACE_OFFSETS_H

#include "space/unrecorded.h"

static inline bool tn_covers_card_start(tn_ref object, uintptr_t end) {
    return ((object - 1) ^ (end - 1)) >= TN_CARD_BYTES;
}

/* Points the cards that start in [from, end) at `object`. */
static TN_ALWAYS_INLINE void tn_offsets_record_part(const struct tn_memory *memory, tn_ref object,
                                                    uintptr_t from, uintptr_t end) {
    for (uintptr_t card = tn_align_up(from, TN_CARD_BYTES); card < end; card += TN_CARD_BYTES)
        tn_store_relaxed(&memory->offsets[card >> TN_CARD_SHIFT],
                         (uint32_t)((card - object) / TN_WORD));
}

static TN_ALWAYS_INLINE void tn_offsets_record(const struct tn_memory *memory, tn_ref object,
                                               uintptr_t end) {
    if (TN_UNLIKELY(tn_covers_card_start(object, end)))
        tn_offsets_record_part(memory, object, object, end);
}

/* An object that starts at or before the card of `address`. */
static inline tn_ref tn_offsets_lookup(const struct tn_memory *memory, uintptr_t address) {
    uintptr_t card = tn_align_down(address, TN_CARD_BYTES);
    tn_ref object = tn_unrecorded_at(memory->unrecorded, card);
    return object ? object
                  : card - tn_load_relaxed(&memory->offsets[card >> TN_CARD_SHIFT]) * TN_WORD;
}

typedef void tn_object_fn(void *context, const struct tn_layout *layout, tn_ref object,
                          struct tn_extent range);

/* Visits the objects and fillers from `first` on that overlap `range`, which lies below its space's
 * top. */
static TN_ALWAYS_INLINE void tn_each_object_from(const struct tn_memory *memory, tn_ref first,
                                                 struct tn_extent range, tn_object_fn *visit,
                                                 void *context) {
    for (tn_ref object = first, end; object < range.end; object = end) {
        const struct tn_layout *layout = tn_layout_of(&memory->model, object);
        end = object + tn_object_bytes(layout, object);
        if (end > range.start) visit(context, layout, object, range);
    }
}

static TN_ALWAYS_INLINE void tn_each_object_in(const struct tn_memory *memory,
                                               struct tn_extent range, tn_object_fn *visit,
                                               void *context) {
    tn_each_object_from(memory, tn_offsets_lookup(memory, range.start), range, visit, context);
}

/* The object or filler that holds `address`. It makes the entries that it passes exact, so that a
 * buffer is walked once however many addresses hit it. Workers may do so at once, with relaxed
 * accesses: an entry is right both before and after, and they all write the same value. */
static inline tn_ref tn_object_holding(const struct tn_memory *memory, uintptr_t address) {
    for (tn_ref object = tn_offsets_lookup(memory, address), end;; object = end) {
        end = tn_object_end(&memory->model, object);
        if (end > address) return object;
        tn_offsets_record(memory, object, end);
    }
}

#endif
