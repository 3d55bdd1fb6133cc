/* Mutexes and conditions. Waits are timed by the monotonic clock. */
#ifndef TN_BASE_LOCK_H
#define TN_BASE_LOCK_H

#include <pthread.h>
#include <time.h>

#include "base/compiler.h"

typedef pthread_mutex_t tn_mutex;
typedef pthread_cond_t tn_condition;

/* Neither owns a resource, so they are never destroyed, and a forked child may initialise them
 * again. Most of our locks are held for nanoseconds, so a waiter spins before it sleeps. */
static inline void tn_mutex_init(tn_mutex *mutex) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
#ifdef __GLIBC__
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ADAPTIVE_NP);
#endif
    pthread_mutex_init(mutex, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

static inline void tn_condition_init(tn_condition *condition) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

static inline void tn_lock(tn_mutex *mutex) { pthread_mutex_lock(mutex); }
static inline void tn_unlock(tn_mutex *mutex) { pthread_mutex_unlock(mutex); }
static inline void tn_wake_all(tn_condition *condition) { pthread_cond_broadcast(condition); }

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

#define TN_NEVER UINT64_MAX

/* Returns false once the deadline has passed. */
static inline bool tn_wait_until(tn_condition *condition, tn_mutex *mutex, uint64_t deadline_ns) {
    struct timespec deadline = {(time_t)(deadline_ns / 1000000000),
                                (long)(deadline_ns % 1000000000)};
    TN_DEFER_CANCELLATION;
    int status = deadline_ns == TN_NEVER ? pthread_cond_wait(condition, mutex)
                                         : pthread_cond_timedwait(condition, mutex, &deadline);
    return status == 0;
}

static inline void tn_wait(tn_condition *condition, tn_mutex *mutex) {
    tn_wait_until(condition, mutex, TN_NEVER);
}

#endif
