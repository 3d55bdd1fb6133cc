/* Telling threads apart, and starting ones that behave well in someone else's process. */
#ifndef TN_OS_THREAD_H
#define TN_OS_THREAD_H

#include <pthread.h>
#include <sched.h>

#include "base/compiler.h"

typedef pthread_t tn_thread_id;

static inline tn_thread_id tn_os_own_id(void) { return pthread_self(); }
static inline bool tn_os_is_own_id(tn_thread_id id) { return pthread_equal(id, pthread_self()); }

/* A key gives each thread a pointer of its own, which starts as NULL. If it is not NULL when the
 * thread ends, it is passed to `at_exit`. */
typedef pthread_key_t tn_thread_key;

static inline bool tn_key_create(tn_thread_key *key, void (*at_exit)(void *)) {
    return pthread_key_create(key, at_exit) == 0;
}
static inline void tn_key_delete(tn_thread_key key) { pthread_key_delete(key); }
static inline void *tn_key_get(tn_thread_key key) { return pthread_getspecific(key); }
static inline bool tn_key_set(tn_thread_key key, const void *value) {
    return pthread_setspecific(key, value) == 0;
}

static inline bool tn_os_on_fork(void (*before)(void), void (*in_parent)(void),
                                 void (*in_child)(void)) {
    return pthread_atfork(before, in_parent, in_child) == 0;
}

struct tn_priority {
    int policy, realtime_level, nice;
};

/* What a new thread is to have, whichever thread starts it. */
struct tn_thread_settings {
    cpu_set_t cpus; /* empty if unknown */
    struct tn_priority priority;
    int model_id; /* of the thread that had them */
    size_t stack_bytes;
};

struct tn_thread_settings tn_os_thread_settings(void);

enum tn_start_result {
    TN_NOT_STARTED,
    TN_STARTED,
    /* It has its starter's low priority, which only a privileged process can raise. */
    TN_STARTED_DEMOTED,
};

/* The new thread blocks all signals but those of its own faults. So the host's crash handler runs
 * on it, and no other.
 *
 * Returns once the thread is running. Until then it may hold a lock of the C runtime (an
 * allocator's, under AddressSanitizer) and no safepoint waits for it, so a fork() would leave the
 * child that lock held for ever. */
enum tn_start_result tn_os_start_thread(const struct tn_thread_settings *settings,
                                        pthread_t *thread, const char *name, void *(*run)(void *),
                                        void *argument);

/* One step of a busy wait, which yields the processor more readily as `*rounds` grows. */
void tn_os_back_off(unsigned *rounds);

/* For a thread that works in the background, as often as it likes: now and then, lets a thread that
 * is waiting for its core go first. It works at least as long as it has waited, so it keeps half of
 * its share of a busy machine. A low priority would let it starve. */
void tn_os_give_way(void);

#endif
