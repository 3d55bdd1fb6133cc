/* Weak slots and ephemerons among the roots that an object owns.
 *
 * A tracer that meets such a slot, with a target that may be dying, lists the owner and leaves the
 * slot alone. The reference processor calls the owners on the list again, to clear what has died
 * and to update the rest. Without memory for the list, the slot is traced like a strong one.
 *
 * An undecided pair of a key and a value gets a *stand-in*: an ephemeron in malloc memory, with a
 * copy of both. That is resolved along with the heap's own, so chains take linear time.
 *
 * Invariant [weak owned]: when references are processed, each weak slot of a live owner has a
 * target that survives, or its owner is listed. A SATB marker passes a touched owner by, so
 * touching lists it; and the program's read barrier shades what it takes from a weak slot. */
#ifndef TN_TRACE_WEAK_OWNED_H
#define TN_TRACE_WEAK_OWNED_H

#include "roots/roots.h"

struct tn_tracer;

enum tn_owner_list {
    TN_OWNERS_EARLY,   /* with slots to clear before finalization */
    TN_OWNERS_ALL,     /* with any undecided slot */
    TN_OWNERS_TOUCHED, /* that the marker may not have seen as they are now */
    TN_OWNER_LISTS
};

/* Only a thread that is running, or a pause's worker, takes the lock. */
struct tn_weak_owners {
    tn_mutex lock;
    struct tn_owner_array {
        tn_ref *owners;
        size_t count, capacity;
    } lists[TN_OWNER_LISTS];
};

/* One worker's visit to one owner. The visitor's `visit` traces. */
struct tn_owner_scan {
    struct tn_visitor visitor;
    struct tn_tracer *tracer;
    unsigned worker;
    tn_ref owner;
    unsigned listed; /* a bit for each list that it has been added to */
};

/* The `visit_weak` of such a visitor: while tracing, and in the last step. */
tn_visit_weak_fn tn_discover_owned, tn_clear_and_trace_owned;

/* From any running thread. False if there is no memory. */
bool tn_list_owner(struct tn_tracer *tracer, enum tn_owner_list list, tn_ref owner);

/* The steps of tn_process_references(), in order. The second may be repeated. */
void tn_rescan_touched_owners(struct tn_tracer *tracer);
void tn_clear_weak_owned(struct tn_tracer *tracer);
void tn_finish_weak_owned(struct tn_tracer *tracer);

/* Once no list of ephemerons holds a stand-in. */
void tn_forget_weak_owned(struct tn_tracer *tracer);

#endif
