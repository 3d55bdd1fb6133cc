/* The threads that a heap starts for itself. Each starts when it has work, with the CPUs and the
 * priority of the thread that made the heap, and can end while idle and be started anew. It ends
 *
 * - when it is *dismissed*, so that it does not keep alive a process whose own threads are gone;
 * - when it is *demoted*: a thread of low priority started it, and it could not rise. It does the
 *   work at hand, so that it never holds up a thread of higher priority later. */
#ifndef TN_OS_OWN_THREADS_H
#define TN_OS_OWN_THREADS_H

#include "base/list.h"
#include "os/probe.h"
#include "os/thread.h"

struct tn_own_threads {
    struct tn_probes *probes;
    struct tn_thread_settings settings;
    struct tn_list all; /* changes only while the heap is made or destroyed */
    bool are_postponed; /* a start succeeds, but only marks the thread as missed */
    /* Both relaxed: a thread's lock is taken after either is set, and before it is acted on. */
    bool are_dismissed, has_missed;
};

struct tn_own_thread {
    const char *name;
    void (*run)(struct tn_own_thread *thread);
    void *context;
    tn_mutex *lock;     /* its owner's; guards the members from `id` on */
    tn_condition *wake; /* that it waits on while idle */

    struct tn_own_threads *group;
    struct tn_list link;
    pthread_t id;
    bool is_at_work, is_joinable, is_demoted;
    bool is_standing; /* it has work to do at intervals, which nobody would start it for */
    bool is_missed;   /* so it is to be started again */
};

/* On the thread that makes the heap. */
void tn_own_threads_init(struct tn_own_threads *group, struct tn_probes *probes);
/* After the thread's first five members are set. */
void tn_own_threads_add(struct tn_own_threads *group, struct tn_own_thread *thread);
/* After its owner has told it to end, and will not start it again. Waits for it. */
void tn_own_threads_remove(struct tn_own_thread *thread);

/* Unless it is at work already. Returns false if there is no thread to be had. */
bool tn_own_thread_start_locked(struct tn_own_thread *thread);
/* On the thread itself, which then returns from `run` without waiting for anything. */
void tn_own_thread_end_locked(struct tn_own_thread *thread);

static inline bool tn_own_threads_are_dismissed(const struct tn_own_threads *group) {
    return tn_load_relaxed(&group->are_dismissed);
}

/* Whether it is to end as soon as it is idle. */
static inline bool tn_own_thread_is_leaving(const struct tn_own_thread *thread) {
    return thread->is_demoted || tn_own_threads_are_dismissed(thread->group);
}

/* Returns true once all have ended; until then, call it again. */
bool tn_own_threads_dismiss(struct tn_own_threads *group);
/* Takes the dismissal back, and starts those that are missed. */
void tn_own_threads_recall(struct tn_own_threads *group);
/* Does nothing while they are dismissed. */
void tn_own_threads_start_missed(struct tn_own_threads *group);

bool tn_own_threads_include_caller(struct tn_own_threads *group);

/* In the child of a fork, where they are gone. */
void tn_own_threads_forget(struct tn_own_threads *group);

#endif
