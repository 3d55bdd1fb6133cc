/* Fibers: C stacks that the program switches between, with makecontext() or its own code.
 *
 * A tn_fiber is a heap object that owns the roots of one such stack: its frames and, with
 * conservative stacks, its local variables. So it moves and needs a root, and once a parked fiber
 * is unreachable, so is all that only its stack refers to. The fiber that a thread is running is a
 * root, and so is the thread's own stack meanwhile.
 *
 * Call tn_touch() on a parked fiber before writing to its frames or variables from outside. */
#ifndef TENURE_FIBER_H
#define TENURE_FIBER_H

#include <tenure/base.h>

typedef struct tn_fiber tn_fiber;

/* A parked fiber for the stack at [stack, stack + stack_bytes), which stays yours. With
 * conservative stacks, free it only after tn_fiber_end(), or once a weak handle to the fiber has
 * been cleared. `frame_bytes` is for each kind of frame; 0 means half of `stack_bytes`. Returns
 * NULL on failure. May collect. */
TN_API tn_fiber *tn_fiber_new(tn_thread *t, void *stack, size_t stack_bytes, size_t frame_bytes);

/* Parks the caller, and makes `to` the thread's fiber: any parked one, or NULL for the thread's own
 * stack. Then calls `swap`, which must switch to that stack without calling the library.
 *
 * Returns when a thread has switched back, with that thread's attachment: use it in place of `t`,
 * in the callers too. Other stacks have run by then, so treat it as a call that may collect. It
 * returns NULL, without a switch, if `to` is running or has ended.
 *
 * Without `swap` it ends the calling fiber, which must have no frames, and returns at once. The
 * caller then leaves the stack, by returning to `uc_link` for one. */
TN_API tn_thread *tn_fiber_switch(tn_thread *t, tn_fiber *to, void (*swap)(void *), void *argument);

/* NULL on the thread's own stack. */
TN_API tn_fiber *tn_fiber_current(tn_thread *t);

/* Drops the roots of a fiber that will not run again, and frees its frames without waiting for it
 * to die. It fails if the fiber is running, and does nothing if it has ended or is NULL. */
TN_API bool tn_fiber_end(tn_thread *t, tn_fiber *fiber);

#endif
