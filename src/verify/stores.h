/* Watching the program's stores, under a stress mode with a verifier.
 *
 * A reference that is overwritten without the barrier does harm only if a concurrent marker is
 * about to read it, which a test may never arrange. So each pause ends by recording every slot that
 * holds a reference, and the barrier, which now always takes its slow path, strikes off the slot
 * that it is given. A slot that has changed while it is still on record was written without it.
 *
 * The barrier also notes each slot in a bitmap, since it cannot tell whether that is a declared
 * field. The next pause can, and does in fields.c.
 *
 * An object that owns roots is recorded by a hash of them, which must stay the same unless the
 * object is touched. */
#ifndef TN_VERIFY_STORES_H
#define TN_VERIFY_STORES_H

#include "collector/collector.h"

struct tn_checked_slot;

struct tn_store_watch {
    struct tn_mapping noted; /* bits: see tn_noted_bit() */

    /* The record: between pauses only the slots' targets change, to 0. */
    struct tn_checked_slot *slots;
    size_t count, capacity;
    uint32_t *index; /* open addressing by address: a position in `slots` plus one, or 0 */
    size_t index_mask;
    struct tn_recorded_owner {
        tn_ref owner;
        uint64_t hash;
    } * owners;
    size_t owner_count, owner_capacity;
    bool lacks_memory;
};

/* Two bits for each four bytes of the heap: for a store of a word, and of a tn_compressed. */
static inline size_t tn_noted_bit(const struct tn_model *model, uintptr_t slot, bool compressed) {
    return (slot - model->start) / sizeof(tn_compressed) * 2 + compressed;
}

/* At a safepoint. Does nothing if it has begun already. */
void tn_watch_stores(struct tn_collector *gc);
void tn_store_watch_destroy(struct tn_store_watch *watch);

/* From the barrier, before `slot` is written. */
void tn_check_store(struct tn_collector *gc, const struct tn_mutator *m, uintptr_t slot,
                    tn_kind kind);

/* At the start of each pause, and at its end. */
void tn_check_recorded_slots(struct tn_collector *gc);
void tn_record_slots(struct tn_collector *gc);

#endif
