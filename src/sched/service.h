/* A thread of the collector's own that sleeps until it is signalled. It starts when first needed.
 */
#ifndef TN_SCHED_SERVICE_H
#define TN_SCHED_SERVICE_H

#include "mutator/world.h"

struct tn_service {
    struct tn_world *world;
    const char *name;
    void (*serve)(void *context); /* called as a running thread, after each signal or period */
    void *context;
    uint64_t period_ns; /* 0 for none */

    tn_mutex lock;
    tn_condition signalled;
    struct tn_own_thread thread;
    bool has_signal, quit;
};

/* After the first five members are set; and again in the child of a fork. */
void tn_service_init(struct tn_service *service);
/* The caller is not running. */
void tn_service_stop(struct tn_service *service);

/* Both return false if there is no thread to be had. A thread may end while idle, though not
 * during a safepoint, so one that was started in this safepoint is there to be signalled. */
bool tn_service_start(struct tn_service *service);
bool tn_service_signal(struct tn_service *service);

/* A signal, if the thread exists. */
void tn_service_wake(struct tn_service *service);

/* From within serve(): stops running until the time is up or a signal comes. If the thread is to
 * end, it returns false at once, and serve() should return soon. */
bool tn_service_sleep(struct tn_service *service, uint64_t ns);

#endif
