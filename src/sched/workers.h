/* A pool of threads that run numbered jobs. The caller is a worker too, and runs any job that no
 * other has begun, so it never waits for a thread to wake, or needs one to exist. Threads start
 * when they are first wanted. Each that wakes rouses two more, so 64 are up in six steps.
 *
 * Most work is better put as a phase: see phase.h. Jobs are for work that grows as it is done. */
#ifndef TN_SCHED_WORKERS_H
#define TN_SCHED_WORKERS_H

#include "os/own_threads.h"
#include "sched/ledger.h"

typedef void tn_job_fn(void *context, unsigned job);

struct tn_workers {
    unsigned size;                 /* the caller included */
    struct tn_own_thread *threads; /* the first stands for the caller, and is not used */

    tn_mutex lock; /* orders everything before a run with its jobs, and those with all after it */
    tn_condition work_posted, caller_wanted;
    tn_job_fn *run;
    void *context;
    /* Each job number is in one of these two stacks, or is being run. */
    unsigned *posted, *resting;
    unsigned posted_count, resting_count;
    unsigned jobs;       /* one more than the highest that this run has posted */
    unsigned unfinished; /* this and the next are also read without the lock, as hints */
    uint64_t postings;
    bool quit;

    struct tn_ledger ledger;
};

bool tn_workers_init(struct tn_workers *pool, struct tn_own_threads *group, const char *name,
                     unsigned size);
void tn_workers_destroy(struct tn_workers *pool);
/* In the child of a fork, where the threads are gone. */
void tn_workers_after_fork(struct tn_workers *pool);

/* Runs jobs 0 to `jobs` - 1, at most the pool's size, and returns when all have ended. They may
 * run one after another, so none may wait for another to begin. Returns the time that it took,
 * which the ledger also has under `name`, a literal. */
uint64_t tn_workers_run(struct tn_workers *pool, const char *name, unsigned jobs, tn_job_fn *run,
                        void *context);

/* From a job that is not alone: posts one more, unless `most` are unfinished. Its number is below
 * `most`, and may be that of a job that has ended. */
void tn_workers_recruit(struct tn_workers *pool, unsigned most);

/* From a job that is not alone, around a wait for other workers: the ledger leaves it out. */
static inline void tn_workers_begin_wait(struct tn_workers *pool, unsigned job) {
    pool->ledger.busy_ns[job] += pool->ledger.clock_ns();
}
static inline void tn_workers_end_wait(struct tn_workers *pool, unsigned job) {
    pool->ledger.busy_ns[job] -= pool->ledger.clock_ns();
}

#endif
