/* Phases, of which a pause is a list.
 *
 * A phase is a number of independent *units* of work: regions, runs of cards, chunks of roots. Each
 * worker claims the next unit until none is left, so uneven units even out. Waking a worker costs
 * some tens of microseconds, so a phase says how many units are worth that, and a small one runs on
 * the caller alone. A step that cannot be split is a phase of one unit.
 *
 * Invariant [phase order]: all that a phase has written is visible to the next, on every worker.
 * The pool's lock keeps it. Within a phase, units are claimed in rising order, so a unit may wait
 * for an earlier one and never for a later one. */
#ifndef TN_SCHED_PHASE_H
#define TN_SCHED_PHASE_H

#include "sched/workers.h"

/* `worker` is below the pool's size, and no two calls that overlap have the same. */
typedef void tn_unit_fn(void *context, size_t unit, unsigned worker);

struct tn_phase {
    const char *name; /* a literal */
    size_t units;
    tn_unit_fn *run;
    void *context;
    uint64_t *timer_ns;      /* the phase's time is added to it; may be NULL */
    size_t units_per_worker; /* that are worth waking one for; 0 is as 1 */
    unsigned max_workers;    /* 0 for the whole pool */
};

/* Returns when every unit is done, with the number of workers that it asked for. */
unsigned tn_run_phase(struct tn_workers *pool, struct tn_phase phase);

#endif
