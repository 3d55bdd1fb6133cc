/* What a collection does for the roots that keep nothing alive. Both share the work among workers.
 */
#ifndef TN_ROOTS_WEAK_H
#define TN_ROOTS_WEAK_H

#include "roots/roots.h"

/* Returns the object's address after the collection, or 0 if it is dead. */
typedef tn_ref tn_survivor_fn(void *context, tn_ref object);

/* Updates or clears the weak handles, and the owners too if `selection` has them. */
void tn_roots_sweep(struct tn_root_set *set, unsigned selection, tn_survivor_fn *survivor,
                    void *context);

/* Before finalizable objects are brought back to life: adds to `finalizing_bytes` the charges of
 * the owners that have not survived without that. */
void tn_roots_note_finalizing(struct tn_root_set *set, unsigned selection, tn_survivor_fn *survivor,
                              void *context);

#endif
