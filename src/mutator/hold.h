/* Holding a world still across a fork() that came unannounced.
 *
 * That is no safepoint. The forking thread expects no collection, so it goes on counting as
 * running, and *rests*; the others stop as they would for a safepoint. Nor may it hang: most
 * children only call exec(), and another thread may need a lock that the forking one holds before
 * it can stop. So the wait has a limit, past which the child does without the heap.
 *
 * Invariant [held]: while the hold is on, every mutator is watched, no thread starts to run and no
 * safepoint begins. So a world that is found still stays so, and the child's heap is whole. */
#ifndef TN_MUTATOR_HOLD_H
#define TN_MUTATOR_HOLD_H

#include "mutator/world.h"

/* Around a wait, or a fork, in which a thread that may be running touches nothing of the heap. */
void tn_world_rest(struct tn_mutator *m, bool rests);

/* At a safepoint that is itself for a fork, and so needs no waiting for. */
void tn_world_mark_prepared(struct tn_world *world);

/* In this order, and by one thread at a time. `self` may be NULL. */
void tn_world_hold(struct tn_world *world);
void tn_world_await_hold(struct tn_world *world, const struct tn_mutator *self);
void tn_world_end_hold(struct tn_world *world);

/* In the child, in place of the last. Leaves the world with at most `self` running. */
void tn_world_end_hold_in_child(struct tn_world *world, struct tn_mutator *self);

#endif
