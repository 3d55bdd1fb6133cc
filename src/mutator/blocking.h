#ifndef TN_MUTATOR_BLOCKING_H
#define TN_MUTATOR_BLOCKING_H

#include "mutator/mutator.h"

/* For a nested tn_attach() and its tn_detach(): leave the blocking region, if any, and go back. */
bool tn_blocking_suspend(struct tn_mutator *m);
void tn_blocking_restore(struct tn_mutator *m);

/* tn_call_blocking() for a wait of the library's, which holds up none of the thread's heaps. */
void *tn_wait_blocked(struct tn_mutator *m, void *(*wait)(void *), void *argument);

/* Frees what a thread that will never leave its blocking regions holds for them. */
void tn_blocking_discard(struct tn_mutator *m);

#endif
