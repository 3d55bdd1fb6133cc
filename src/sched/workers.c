#include "sched/workers.h"

#include <stdlib.h>

#include "base/check.h"
#include "os/clock.h"

/* A pause is several runs in a row; spinning this long bridges the gaps between them. */
#define SPIN_ROUNDS 128

static void run_jobs_locked(struct tn_workers *pool) {
    while (pool->begun < pool->jobs) {
        unsigned job = pool->begun++;
        tn_unlock(&pool->lock);
        uint64_t start_ns = pool->ledger.clock_ns();
        pool->run(pool->context, job);
        pool->ledger.busy_ns[job] += pool->ledger.clock_ns() - start_ns;
        tn_lock(&pool->lock);
        if (tn_fetch_sub(&pool->unfinished, 1) == 1) tn_wake_all(&pool->work_done);
    }
}

static void serve(struct tn_own_thread *thread) {
    struct tn_workers *pool = thread->context;
    tn_lock(&pool->lock);
    for (bool has_work = true; has_work && !pool->quit;) {
        run_jobs_locked(pool);
        uint64_t seen = pool->runs;
        tn_unlock(&pool->lock);
        for (unsigned rounds = 0; rounds < SPIN_ROUNDS && tn_load_relaxed(&pool->runs) == seen;)
            tn_os_back_off(&rounds);
        tn_lock(&pool->lock);
        while (pool->runs == seen && !pool->quit && !tn_own_thread_is_leaving(thread))
            tn_wait(&pool->work_posted, &pool->lock);
        has_work = pool->runs != seen;
    }
    tn_own_thread_end_locked(thread);
    tn_unlock(&pool->lock);
}

bool tn_workers_init(struct tn_workers *pool, struct tn_own_threads *group, const char *name,
                     unsigned size) {
    *pool = (struct tn_workers){.size = size, .ledger.clock_ns = tn_os_now_ns};
    tn_workers_after_fork(pool);
    pool->ledger.busy_ns = tn_calloc(group->probes, size, sizeof *pool->ledger.busy_ns);
    if (!pool->ledger.busy_ns) return false;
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
    tn_condition_init(&pool->work_done);
    pool->jobs = pool->begun = pool->unfinished = 0;
}

void tn_workers_destroy(struct tn_workers *pool) {
    free(pool->ledger.busy_ns);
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
    pool->begun = 0;
    tn_store_relaxed(&pool->unfinished, jobs);
    tn_fetch_add(&pool->runs, 1);
    for (unsigned i = 1; i < jobs; i++) tn_wake_one(&pool->work_posted);
    run_jobs_locked(pool);
    tn_unlock(&pool->lock);

    for (unsigned rounds = 0; rounds < SPIN_ROUNDS && tn_load_relaxed(&pool->unfinished);)
        tn_os_back_off(&rounds);
    tn_lock(&pool->lock);
    while (pool->unfinished) tn_wait(&pool->work_done, &pool->lock);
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
