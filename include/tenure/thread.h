/* Threads. A collection waits for every attached thread to allocate, poll or block. No call of the
 * library is a cancellation point.
 *
 * While a thread waits in a call on one heap, its other heaps may collect. They keep in place what
 * its local variables point to. */
#ifndef TENURE_THREAD_H
#define TENURE_THREAD_H

#include <pthread.h>
#include <tenure/base.h>

/* Attaches the calling thread, or returns NULL if the system has no memory for that. Calls nest:
 * a thread that is attached gets the same tn_thread again, and leaves any blocking region until
 * the matching tn_detach(). A thread that exits is detached. Both may collect. */
TN_API tn_thread *tn_attach(tn_heap *heap, const char *name);
TN_API void tn_detach(tn_thread *t);

/* The calling thread's attachment to `heap`, or NULL. */
TN_API tn_thread *tn_current_thread(tn_heap *heap);
TN_API tn_heap *tn_thread_heap(tn_thread *t);

TN_API void tn_poll_slow(tn_thread *t);

/* For loops that run long without allocating. May collect. */
TN_INLINE void tn_poll(tn_thread *t) {
    /* Relaxed: only a hint. tn_poll_slow() takes a lock before it acts. */
    if (TN_UNLIKELY(__atomic_load_n(&t->poll, __ATOMIC_RELAXED))) tn_poll_slow(t);
}

/* Collections go on without waiting for a thread in a blocking region. It may touch only the plain
 * data of pinned objects there, and no root. Regions nest and keep errno. All may collect.
 *
 * With conservative stacks tn_blocking_enter() copies the stack, so prefer tn_call_blocking(), and
 * do not longjmp out of `function`. */
TN_API void *tn_call_blocking(tn_thread *t, void *(*function)(void *), void *argument);
TN_API void tn_blocking_enter(tn_thread *t);
TN_API void tn_blocking_leave(tn_thread *t);

/* pthread_mutex_lock(), in a blocking region if it has to wait. Use it for every mutex that some
 * thread holds across a call that may collect. May collect. */
TN_API int tn_mutex_lock(tn_thread *t, pthread_mutex_t *mutex);

#endif
