/* The frame of a concurrent cycle, for G1 and CMS: its thread, its marker, its phases.
 *
 * A cycle begins in a pause, and its thread then takes it through its phases, yielding to other
 * pauses on the way. A full collection ends it at once: it resets all shared state itself and sets
 * `aborted`. The thread looks there after each yield, and then touches nothing more. */
#ifndef TN_COLLECTOR_CYCLE_H
#define TN_COLLECTOR_CYCLE_H

#include "collector/collector.h"
#include "sched/service.h"

struct tn_cycle {
    struct tn_collector *gc;
    struct tn_service thread;
    struct tn_workers workers;
    unsigned usual_jobs; /* ConcGCThreads; the other workers are for a cycle that is late */
    struct tn_marker marker;
    bool unloads;

    /* Set at safepoints; `active` is cleared by the thread, and read by allocating mutators. */
    bool active, aborted, closed;
    uint64_t id, begun;
    enum tn_cause cause;
    uint64_t start_ns; /* by a clock that stands still during pauses */
    uint64_t work_ns;  /* leaves out its sleeps, and pauses that are not its own */
    struct tn_occupancy first_occupancy; /* when it began */
    size_t external_growth;              /* in bytes, from one young pause to the next, added up */
    struct tn_phase_record phase;
    uint64_t inactive_ns; /* pauses before this phase, less its sleeps */

    tn_mutex lock;
    tn_condition has_ended;
    uint64_t ended, completed;
    unsigned awaited; /* by so many threads; also read without the lock, as a hint */
};

/* `serve` runs on the cycle's thread, whenever a cycle has begun and every `period_ns`. */
bool tn_cycle_init(struct tn_cycle *cycle, struct tn_collector *gc, void (*serve)(void *gc),
                   uint64_t period_ns);
/* Aborts the cycle and ends its threads. No mutator is attached. */
void tn_cycle_destroy(struct tn_cycle *cycle);
void tn_cycle_after_fork(struct tn_cycle *cycle);

static inline bool tn_cycle_is_active(const struct tn_cycle *cycle) {
    return tn_load_relaxed(&cycle->active);
}

/* Whether it is active and still has a meaning. */
static inline bool tn_cycle_is_live(const struct tn_cycle *cycle) {
    return tn_cycle_is_active(cycle) && !cycle->aborted;
}

/* How many workers its phases are to use now. */
static inline unsigned tn_cycle_jobs(const struct tn_cycle *cycle) {
    return tn_load_relaxed(&cycle->marker.is_late) ? cycle->workers.size : cycle->usual_jobs;
}

/* ---- At a safepoint ---- */

/* Whether a cycle can begin now: none is active, and its thread exists. */
bool tn_cycle_is_ready(struct tn_cycle *cycle);
void tn_cycle_begin(struct tn_cycle *cycle, uint64_t id, enum tn_cause cause,
                    struct tn_mark_scope scope);
/* Returns false if there was nothing to abort. The policy clears the marks. */
bool tn_cycle_abort(struct tn_cycle *cycle);

/* ---- On the cycle's thread. Those that return a bool return false once it is aborted. ---- */

bool tn_cycle_yield(struct tn_cycle *cycle);
bool tn_cycle_sleep(struct tn_cycle *cycle, uint64_t ns);
bool tn_cycle_reach(struct tn_cycle *cycle, enum tn_breakpoint point);
/* Marks all that is gray, and resolves ephemerons. */
bool tn_cycle_mark(struct tn_cycle *cycle);
/* Runs `step` in a pause of the cycle. */
bool tn_cycle_pause(struct tn_cycle *cycle, tn_event_kind kind, enum tn_cause cause,
                    void (*step)(struct tn_collector *gc, struct tn_pause_record *pause));

void tn_phase_begin(struct tn_cycle *cycle, enum tn_concurrent_phase phase);
bool tn_phase_end(struct tn_cycle *cycle);
void tn_cycle_end(struct tn_cycle *cycle);

/* For any collector thread: lets pauses run while a test holds it at `point`. */
void tn_pass_breakpoint(struct tn_collector *gc, enum tn_breakpoint point);

/* ---- On any other thread, in a blocking region: waits until `count` cycles have ended, or for
 * `ns`, which may be TN_NEVER. ---- */
void tn_cycle_await(struct tn_cycle *cycle, uint64_t count, uint64_t ns);

/* tn_workers_run() for a running collector thread. Each job is running too, and must yield. Pauses
 * may come before it starts. */
void tn_run_beside_program(struct tn_collector *gc, struct tn_workers *pool, const char *name,
                           unsigned jobs, tn_job_fn *run, void *context);

#endif
