#include "lock_count.h"

#include "base/atomic.h"
#include "os/lock.h"

/* The names are those that the linker's --wrap gives. */
void real_lock(tn_mutex *mutex) __asm__("__real_tn_lock");
bool real_try_lock(tn_mutex *mutex) __asm__("__real_tn_try_lock");
void counting_lock(tn_mutex *mutex) __asm__("__wrap_tn_lock");
bool counting_try_lock(tn_mutex *mutex) __asm__("__wrap_tn_try_lock");

/* By the mutex's address. Two that collide are counted as one, which errs on the high side. */
static uint64_t by_mutex[4096];
static _Thread_local uint64_t by_caller;

static void count(const tn_mutex *mutex) {
    by_caller++;
    tn_fetch_add(&by_mutex[tn_hash_index((uintptr_t)mutex, TN_COUNT_OF(by_mutex))], 1);
}

void counting_lock(tn_mutex *mutex) {
    count(mutex);
    real_lock(mutex);
}

bool counting_try_lock(tn_mutex *mutex) {
    count(mutex);
    return real_try_lock(mutex);
}

uint64_t locks_taken_by_caller(void) { return by_caller; }

uint64_t locks_taken(void) {
    uint64_t total = 0;
    for (size_t i = 0; i < TN_COUNT_OF(by_mutex); i++) total += tn_load_relaxed(&by_mutex[i]);
    return total;
}

uint64_t locks_taken_of_busiest(void) {
    uint64_t most = 0;
    for (size_t i = 0; i < TN_COUNT_OF(by_mutex); i++)
        most = tn_max(most, tn_load_relaxed(&by_mutex[i]));
    return most;
}

void forget_locks_taken(void) {
    for (size_t i = 0; i < TN_COUNT_OF(by_mutex); i++) tn_store_relaxed(&by_mutex[i], 0);
}
