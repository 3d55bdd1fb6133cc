/* Mutexes and conditions. Waits are timed by the monotonic clock.
 *
 * tn_lock() and tn_try_lock() are not inline, so that a test or a benchmark can count acquisitions
 * by wrapping them when it links (cmake/count_locks.cmake). The library itself counts nothing. */
#ifndef TN_OS_LOCK_H
#define TN_OS_LOCK_H

#include <pthread.h>

#include "base/compiler.h"

typedef pthread_mutex_t tn_mutex;
typedef pthread_cond_t tn_condition;

#define TN_MUTEX_INITIALIZER PTHREAD_MUTEX_INITIALIZER

/* Neither owns a resource, so they are never destroyed, and a forked child may initialise them
 * again. Most of our locks are held for nanoseconds, so a waiter spins before it sleeps. */
void tn_mutex_init(tn_mutex *mutex);
void tn_condition_init(tn_condition *condition);

void tn_lock(tn_mutex *mutex);
/* Returns false, at once, if the mutex is held. */
bool tn_try_lock(tn_mutex *mutex);
static inline void tn_unlock(tn_mutex *mutex) { pthread_mutex_unlock(mutex); }

static inline void tn_wake_one(tn_condition *condition) { pthread_cond_signal(condition); }
static inline void tn_wake_all(tn_condition *condition) { pthread_cond_broadcast(condition); }

#define TN_NEVER UINT64_MAX

/* Returns false once the deadline has passed. */
bool tn_wait_until(tn_condition *condition, tn_mutex *mutex, uint64_t deadline_ns);

static inline void tn_wait(tn_condition *condition, tn_mutex *mutex) {
    tn_wait_until(condition, mutex, TN_NEVER);
}

/* Invariant [no cancellation]: no call of the library is a cancellation point, as a thread that
 * ended inside one would leave locks held or the world stopped. So whatever waits, uses a file or
 * calls the host back does it between these two, or after TN_DEFER_CANCELLATION in its block. */
static inline int tn_defer_cancellation(void) {
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}
static inline void tn_restore_cancellation(const int *state) {
    pthread_setcancelstate(*state, &(int){0});
}
#define TN_DEFER_CANCELLATION                                                          \
    __attribute__((cleanup(tn_restore_cancellation), unused)) const int cancel_state = \
        tn_defer_cancellation()

#endif
