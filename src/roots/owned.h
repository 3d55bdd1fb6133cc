/* Owned roots: slots outside the heap that belong to an object, and that its type's callback
 * presents. They are no source of roots. Each tracer treats them as more slots of their *owner*, so
 * a dead owner costs nothing and there is no list of owners.
 *
 * The card of the owner's header stands for them all, in the card table and in remembered sets. Two
 * bits of the header spare a young pause the owners that only share a dirty card.
 *
 * Invariant [owned]: at a safepoint, an old owner that has a slot which Invariant [card] would
 * cover is not settled and its card is not clean; or the target is old, and remembers that card.
 * Kept by tn_touch(), and by evacuation and compaction through tn_owner_settle(). Checked by the
 * verifier.
 *
 * Invariant [touched]: the program writes only to owners that are touched or new, and beside the
 * program the collector reads only those that it has locked, which are neither. Only a pause
 * ends either condition. A marker that finds an owner touched passes it by. Under SATB that is safe
 * because touching shades all that the owner holds, and a cycle begins with an evacuation, which
 * leaves no owner touched. Under incremental update the marker dirties its card instead.
 *
 * Note [owner lock]: each change of state beside the program acquires and releases, and tn_touch()
 * acquires. So a write follows every earlier reading, and the shading by another thread. A reading
 * follows every earlier write because a safepoint lies between them. */
#ifndef TN_ROOTS_OWNED_H
#define TN_ROOTS_OWNED_H

#include "roots/roots.h"

enum tn_owner_state {
    TN_OWNER_SETTLED, /* young pauses pass it by, if it is old */
    TN_OWNER_FRESH,   /* the last collection found that it concerns young pauses */
    TN_OWNER_LOCKED,  /* a thread is reading its roots beside the program */
    TN_OWNER_TOUCHED, /* the program may write to it */
};

_Static_assert((uint64_t)TN_OWNER_TOUCHED << TN_OWNER_SHIFT == TN_TOUCHED, "tn_touch() tests it");

static inline enum tn_owner_state tn_owner_state_in(uint64_t header) {
    return header >> TN_OWNER_SHIFT & TN_OWNER_TOUCHED;
}

static inline enum tn_owner_state tn_owner_state_of(tn_ref owner) {
    return tn_owner_state_in(tn_header_load(owner));
}

/* At a safepoint, or with the owner locked. */
static inline void tn_owned_visit(const struct tn_layout *layout, tn_ref owner,
                                  struct tn_visitor *visitor) {
    if (tn_header_load(owner) & TN_OWNER_IS_DEAD) return;
    visitor->root_kind = TN_ROOT_OWNED;
    visitor->name = layout->details->name;
    layout->details->owned_roots((void *)owner, visitor);
}

/* The same from any running thread. Returns false, having done nothing, if the program may be
 * writing to the owner. */
bool tn_owned_try_visit(const struct tn_world *world, const struct tn_layout *layout, tn_ref owner,
                        struct tn_visitor *visitor);

/* For a collection that has updated the owner's slots, whose targets have `attributes` between
 * them. Workers that have one owner at once store the same header. */
void tn_owner_settle(tn_ref owner, unsigned attributes);

/* From a running thread, or at a safepoint. `owner` may be outside the heap. */
void tn_owner_touch(struct tn_root_set *set, uint8_t *cards, tn_ref owner);

/* At the end of each pause: touches the owners that are open. */
void tn_owners_reopen(struct tn_root_set *set);

#endif
