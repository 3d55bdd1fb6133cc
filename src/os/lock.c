#include "os/lock.h"

#include <time.h>

void tn_mutex_init(tn_mutex *mutex) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
#ifdef __GLIBC__
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ADAPTIVE_NP);
#endif
    pthread_mutex_init(mutex, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

void tn_condition_init(tn_condition *condition) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

void tn_lock(tn_mutex *mutex) { pthread_mutex_lock(mutex); }
bool tn_try_lock(tn_mutex *mutex) { return pthread_mutex_trylock(mutex) == 0; }

bool tn_wait_until(tn_condition *condition, tn_mutex *mutex, uint64_t deadline_ns) {
    struct timespec deadline = {(time_t)(deadline_ns / 1000000000),
                                (long)(deadline_ns % 1000000000)};
    TN_DEFER_CANCELLATION;
    int status = deadline_ns == TN_NEVER ? pthread_cond_wait(condition, mutex)
                                         : pthread_cond_timedwait(condition, mutex, &deadline);
    return status == 0;
}
