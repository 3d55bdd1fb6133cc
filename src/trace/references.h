/* The reference processor, for evacuation and marking alike.
 *
 * A tracer that scans a reference or an ephemeron offers it to tn_discover(). If the referent may
 * be dying, the object goes on a list and its weak slots are not traced. When nothing is left to
 * trace, tn_process_references() decides the fate of each, strongest kind first.
 *
 * Treating a weak slot as strong is always safe, and only puts the decision off. So an evacuation
 * discovers only in its collection set, and the concurrent marker only what is old; their lists
 * never meet. */
#ifndef TN_TRACE_REFERENCES_H
#define TN_TRACE_REFERENCES_H

#include "object/builtin.h"
#include "roots/weak.h"
#include "sched/workers.h"
#include "trace/weak_owned.h"

/* A list shorter than this is not worth waking a worker for. */
#define TN_REFERENCES_PER_WORKER 2000

/* One worker's lists, linked through `discovered`. The last element points at itself. */
struct tn_discovered {
    _Alignas(TN_CACHE_LINE) struct tn_weak *lists[TN_WEAKNESS_NONE];
    size_t counts[TN_WEAKNESS_NONE];
    struct tn_weak *to_enqueue;
    struct tn_weak *precleaned;     /* those of one list that are to go back on it */
    struct tn_weak *undecided;      /* ephemerons whose keys it has not found alive */
    struct tn_weak *to_test[2];     /* in a round: those of the last, and those discovered since */
    struct tn_stand_ins *stand_ins; /* see weak_owned.h */
};

/* Ephemerons whose keys are not known to be alive, besides those in the workers' lists. */
struct tn_waiters {
    struct tn_weak *pending;
    struct tn_weak **by_key; /* while a long chain is being resolved: a hash table of the same */
    size_t capacity, count;
    struct tn_weak *ready;
    struct tn_weak *spare_table[256];
};

/* What the reference processor needs of the evacuator or a marker. */
struct tn_tracer {
    const struct tn_memory *memory;
    /* Takes the tracer. Any worker may call it. */
    tn_survivor_fn *survivor;
    /* Treats a slot as strong. The worker is 0, unless this is a seed of trace_from(). */
    void (*trace_slot)(struct tn_tracer *tracer, unsigned worker, tn_slot slot);
    /* Traces all that is waiting; on one worker if tn_is_watching(). False if it was aborted. */
    bool (*drain)(struct tn_tracer *tracer);
    /* The same on all workers, each of which first calls `seed`. */
    bool (*trace_from)(struct tn_tracer *tracer, tn_job_fn *seed, void *context);
    /* May be NULL. Lets a pause in, if the tracer runs beside the program. */
    void (*yield)(struct tn_tracer *tracer);
    /* A marker's: scans an owner's roots, as worker 0. */
    void (*scan_owner)(struct tn_tracer *tracer, tn_ref owner);
    /* An evacuator's: redirects an owner's slots, through tn_clear_and_trace_owned(). */
    void (*update_owner)(struct tn_tracer *tracer, tn_ref owner);
    unsigned mortal_attributes; /* if not 0, an object without these survives */

    uint64_t clear_soft_before_ms; /* soft references used since are strong */
    struct tn_discovered *discovered;
    unsigned worker_count;
    struct tn_waiters waiters;
    struct tn_weak_owners weak_owners;
};

bool tn_tracer_init(struct tn_tracer *tracer, const struct tn_memory *memory,
                    unsigned worker_count);
void tn_tracer_destroy(struct tn_tracer *tracer);

/* Returns true if the object's weak slots are not to be traced. Offering one twice is harmless. */
bool tn_discover(struct tn_tracer *tracer, unsigned worker, const struct tn_layout *layout,
                 tn_ref object);

/* While this holds, the tracer reports each object that it finds alive, by its old address. */
static inline bool tn_is_watching(const struct tn_tracer *tracer) { return tracer->waiters.by_key; }
void tn_wake_waiters(struct tn_tracer *tracer, tn_ref key);

/* Traces the values of ephemerons whose keys are alive, to a fixed point, in linear time. It clears
 * nothing, so it may run beside the program. False if the tracer was aborted. */
bool tn_resolve_ephemerons(struct tn_tracer *tracer);

/* Beside the program, with no worker at work: drops the references whose referents have turned out
 * to be alive, so that the pause has only the others to look at. */
void tn_preclean_references(struct tn_tracer *tracer);

struct tn_reference_plan {
    struct tn_root_set *roots;
    unsigned swept_roots; /* a tn_root_selection, besides the weak handles */
    struct tn_workers *pool;
    unsigned workers; /* to use for long lists */
};

/* At a safepoint, with nothing left to trace. Returns whether any reference was enqueued. */
bool tn_process_references(struct tn_tracer *tracer, const struct tn_reference_plan *plan,
                           struct tn_reference_record *record);

/* At a safepoint: enqueues the final references of `queue` that are not enqueued yet. */
void tn_enqueue_waiting_finals(struct tn_root_set *roots, const struct tn_queue *queue);

/* Empties the lists of a trace that will not be finished. */
void tn_abandon_references(struct tn_tracer *tracer);

/* For ephemerons.c and references.c. Relaxed: a list is read only by its worker, or after the
 * workers have ended; others only test the link against 0. */
static inline void tn_weak_push(struct tn_weak **list, struct tn_weak *weak) {
    tn_store_relaxed(&weak->discovered, *list ? *list : weak);
    *list = weak;
}

static inline struct tn_weak *tn_weak_pop(struct tn_weak **list) {
    struct tn_weak *weak = *list;
    if (!weak) return NULL;
    *list = weak->discovered == weak ? NULL : weak->discovered;
    tn_store_relaxed(&weak->discovered, NULL);
    return weak;
}

/* Moves every ephemeron that the tracer holds to `waiters.pending`. */
void tn_gather_ephemerons(struct tn_tracer *tracer);

#endif
