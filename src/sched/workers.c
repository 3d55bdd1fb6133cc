#include "sched/workers.h"

#include <stdlib.h>

#include "base/check.h"
#include "os/clock.h"

/* A pause is several runs in a row; spinning this long bridges the gaps between them. */
#define SPIN_ROUNDS 128

static void run_jobs_locked(struct tn_workers *pool) {
    while (pool->posted_count) {
        unsigned job = pool->posted[--pool->posted_count], waiting = pool->posted_count;
        tn_unlock(&pool->lock);
        for (unsigned i = 0; i < tn_min(waiting, 2); i++) tn_wake_one(&pool->work_posted);
        tn_workers_end_wait(pool, job); /* to the ledger, all time between jobs is a wait */
        pool->run(pool->context, job);
        tn_workers_begin_wait(pool, job);
        tn_lock(&pool->lock);
        pool->resting[pool->resting_count++] = job;
        if (tn_fetch_sub(&pool->unfinished, 1) == 1) tn_wake_all(&pool->caller_wanted);
    }
}

/* Gives up the lock for a short while, or until a job is posted. The caller of a run also stops
 * when it is over. */
static void spin_unlocked(struct tn_workers *pool, bool is_caller) {
    uint64_t seen = pool->postings;
    tn_unlock(&pool->lock);
    for (unsigned rounds = 0; rounds < SPIN_ROUNDS && tn_load_relaxed(&pool->postings) == seen &&
                              (!is_caller || tn_load_relaxed(&pool->unfinished));)
        tn_os_back_off(&rounds);
    tn_lock(&pool->lock);
}

static void serve(struct tn_own_thread *thread) {
    struct tn_workers *pool = thread->context;
    tn_lock(&pool->lock);
    for (bool has_work = true; has_work && !pool->quit;) {
        run_jobs_locked(pool);
        uint64_t seen = pool->postings;
        spin_unlocked(pool, false);
        while (pool->postings == seen && !pool->quit && !tn_own_thread_is_leaving(thread))
            tn_wait(&pool->work_posted, &pool->lock);
        has_work = pool->postings != seen;
    }
    tn_own_thread_end_locked(thread);
    tn_unlock(&pool->lock);
}

bool tn_workers_init(struct tn_workers *pool, struct tn_own_threads *group, const char *name,
                     unsigned size) {
    *pool = (struct tn_workers){.size = size, .ledger.clock_ns = tn_os_now_ns};
    tn_workers_after_fork(pool);
    pool->ledger.busy_ns = tn_calloc(group->probes, size, sizeof *pool->ledger.busy_ns);
    pool->posted = tn_calloc(group->probes, 2 * (size_t)size, sizeof *pool->posted);
    if (!pool->ledger.busy_ns || !pool->posted) return false;
    pool->resting = pool->posted + size;
    pool->threads = tn_calloc(group->probes, size, sizeof *pool->threads);
    for (unsigned i = 1; pool->threads && i < size; i++) {
        pool->threads[i] = (struct tn_own_thread){.name = name,
                                                  .run = serve,
                                                  .context = pool,
                                                  .lock = &pool->lock,
                                                  .wake = &pool->work_posted};
        tn_own_threads_add(group, &pool->threads[i]);
    }
    return pool->threads;
}

void tn_workers_after_fork(struct tn_workers *pool) {
    tn_mutex_init(&pool->lock);
    tn_condition_init(&pool->work_posted);
    tn_condition_init(&pool->caller_wanted);
    pool->posted_count = pool->unfinished = 0;
}

void tn_workers_destroy(struct tn_workers *pool) {
    free(pool->ledger.busy_ns);
    free(pool->posted);
    if (!pool->threads) return;
    tn_lock(&pool->lock);
    pool->quit = true;
    tn_wake_all(&pool->work_posted);
    tn_unlock(&pool->lock);
    for (unsigned i = 1; i < pool->size; i++) tn_own_threads_remove(&pool->threads[i]);
    free(pool->threads);
}

static void run_together(struct tn_workers *pool, unsigned jobs, tn_job_fn *run, void *context) {
    tn_lock(&pool->lock);
    for (unsigned i = 1; i < jobs && tn_own_thread_start_locked(&pool->threads[i]);) i++;
    pool->run = run;
    pool->context = context;
    pool->jobs = jobs;
    pool->posted_count = jobs;
    pool->resting_count = pool->size - jobs;
    for (unsigned i = 0; i < jobs; i++) pool->posted[i] = jobs - 1 - i;
    for (unsigned i = 0; i < pool->resting_count; i++) pool->resting[i] = pool->size - 1 - i;
    tn_store_relaxed(&pool->unfinished, jobs);
    tn_fetch_add(&pool->postings, 1);
    while (pool->unfinished) {
        run_jobs_locked(pool);
        if (pool->unfinished) spin_unlocked(pool, true);
        if (pool->unfinished && !pool->posted_count) tn_wait(&pool->caller_wanted, &pool->lock);
    }
    tn_unlock(&pool->lock);
}

uint64_t tn_workers_run(struct tn_workers *pool, const char *name, unsigned jobs, tn_job_fn *run,
                        void *context) {
    TN_CHECK(jobs >= 1 && jobs <= pool->size);
    uint64_t start_ns = tn_os_now_ns();
    if (jobs == 1)
        run(context, 0);
    else
        run_together(pool, jobs, run, context);
    uint64_t ns = tn_os_now_ns() - start_ns;
    tn_ledger_add(&pool->ledger, name, ns, jobs > 1);
    return ns;
}

void tn_workers_recruit(struct tn_workers *pool, unsigned most) {
    if (tn_load_relaxed(&pool->unfinished) >= most) return;
    tn_lock(&pool->lock);
    bool recruits = pool->unfinished < most;
    if (recruits) {
        unsigned job = pool->resting[--pool->resting_count];
        if (job == pool->jobs) tn_own_thread_start_locked(&pool->threads[pool->jobs++]);
        pool->posted[pool->posted_count++] = job;
        tn_fetch_add(&pool->unfinished, 1);
        tn_fetch_add(&pool->postings, 1);
    }
    tn_unlock(&pool->lock);
    if (!recruits) return;
    /* The only idle thread may be the caller's. */
    tn_wake_one(&pool->work_posted);
    tn_wake_one(&pool->caller_wanted);
}
