/* A thread that is attached to several heaps.
 *
 * Invariant [one wait]: a thread does not wait for one heap while it counts as running in another,
 * or two such threads could wait for each other. It *steps aside* from the others for that time.
 * Its callers expect no collection there, so each of those heaps treats its locals as conservative
 * roots meanwhile: what they point to stays alive and in place. */
#ifndef TN_MUTATOR_SIBLINGS_H
#define TN_MUTATOR_SIBLINGS_H

#include "mutator/mutator.h"

/* `self` may be NULL. */
bool tn_runs_elsewhere(const struct tn_mutator *self);

/* Calls `wait` aside from the other heaps, and then runs in them again. `self` is at a point that
 * may collect. */
void tn_step_aside(struct tn_mutator *self, void (*wait)(void *), void *argument);

/* Within `wait`: runs in the other heaps again, without waiting. Returns an attachment for which
 * that failed, or NULL. */
struct tn_mutator *tn_push_in_elsewhere(struct tn_mutator *self);

#endif
