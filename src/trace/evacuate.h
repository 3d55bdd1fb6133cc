/* The copier. An *evacuation* moves the live objects out of the *collection set*, the granules that
 * are marked TN_COLLECTED. The first worker to reach an object copies it and leaves the new address
 * in the old header; every slot that leads there is then redirected. Garbage is never touched, so
 * the cost is that of what survives. There are two steps, with a barrier between them:
 *
 *   1. Pinned objects are kept, and cards are cleaned and scanned. Slots that refer into the
 *      collection set are only pushed.
 *   2. Roots and pushed slots are evacuated, and whatever they lead to.
 *
 * Nothing is promoted during the first, so old spaces can be walked whatever their free lists are
 * like; and no card is cleaned during the second, so none that it dirties is lost.
 *
 * An object that is pinned or fixed, or for which there is no room, is *kept*: it is marked and
 * scanned where it is. So an evacuation always finishes. Kept objects are left as *islands* in a
 * space that is otherwise free, and later allocation goes around them.
 *
 * Invariant [evacuated]: each slot of a root, of a dirty card, or of an object that has been copied
 * or kept either has its target's final address, or is a task, or lies in an object of the gray
 * set. By Invariant [card] those are all the live slots that refer into the collection set, so once
 * no task is left (Invariant [drained]), all else in it is garbage. The verifier checks the result.
 *
 * A small evacuation runs on one worker, with no atomics. It starts with as many as the last one
 * was worth, and a worker that finds more to do than that calls for help. */
#ifndef TN_TRACE_EVACUATE_H
#define TN_TRACE_EVACUATE_H

#include "space/space.h"
#include "trace/order.h"
#include "trace/references.h"

enum tn_destination { TN_TO_SURVIVOR, TN_TO_OLD };

/* What a policy decides. Its functions are called by several workers at once. */
struct tn_evacuation_plan {
    void *policy;
    /* Memory to copy into, as from tn_space_take(); and its return, with objects below `top`.
     * No two calls for one worker overlap. */
    bool (*take)(void *policy, unsigned worker, enum tn_destination, size_t least, size_t most,
                 struct tn_extent *);
    void (*retire)(void *policy, unsigned worker, enum tn_destination, struct tn_extent buffer,
                   uintptr_t top);
    size_t buffer_bytes;
    unsigned tenuring_threshold;

    /* The old memory whose cards are scanned, in pieces that start at a card. */
    struct tn_extent (*card_range)(void *policy, size_t index);
    size_t card_ranges;
    /* Either table may be NULL. */
    uint8_t *extra_cards;     /* scanned and cleaned as well as the barrier's */
    uint8_t *cleaned_cards;   /* each card that is cleaned is dirtied here, for a marker to see */
    struct tn_extent unswept; /* unmarked objects here are dead, and may be overwritten */
    /* For a slot on a card that is being cleaned, whose target is TN_REMEMBERED and stays. */
    void (*remember)(void *policy, uintptr_t slot, tn_ref target);

    bool collects_old;
    size_t copies_before_failure; /* for ...FailureALot; 0 for no limit */
    uint64_t clear_soft_before_ms;
};

struct tn_copy_buffer {
    uintptr_t top, end, start;
    enum tn_destination destination;
};

/* Kinds of surviving objects, for counting their bytes. */
enum tn_fate { TN_SURVIVED, TN_PROMOTED, TN_MOVED_OLD, TN_PROMOTED_IN_PLACE, TN_FATES };

/* One worker. */
struct tn_copier {
    struct tn_stack stack;
    struct tn_task_order order;
    struct tn_memory memory; /* a copy, to save the loop a load */
    struct tn_copy_buffer buffers[2], large_buffers[2];
    size_t refused_bytes[2]; /* no request this large will succeed in this pause */
    struct tn_copy_buffer *buffer_by_age[2][TN_AGES]; /* [1] for young objects */
    unsigned index;
    tn_ref overflowed;               /* the object that step 1 last put in the gray set */
    size_t bytes[TN_FATES][TN_AGES]; /* by age before the pause */
    size_t scanned_cards, dirty_cards, kept_fixed_bytes;
    struct tn_evacuator *evacuator;
    struct tn_visitor root_visitor;
};

struct tn_evacuator {
    struct tn_tracer tracer;
    struct tn_tasks tasks;
    struct tn_copier *copiers;
    struct tn_worker_record *records;
    struct tn_root_set *roots;
    struct tn_workers *pool;
    bool dynamic_workers; /* otherwise every evacuation has them all */

    struct tn_evacuation_plan plan;
    unsigned workers;           /* that the next step starts with */
    bool is_shared, wants_help; /* several are at work; the only one has stopped to get more */
    size_t last_work;           /* of the previous pause, in bytes */
    tn_job_fn *seed;            /* see tn_tracer */
    void *seed_context;
    size_t pin_claim, card_claim, root_claim, code_claim, copies;
    bool walks_roots, injects_faults, failed;

    /* Results. */
    size_t bytes[TN_FATES][TN_AGES];
    size_t scanned_cards, dirty_cards; /* of both tables; of the barrier's */
    size_t kept_fixed_bytes;
    uint64_t cards_ns;
    bool enqueued_references;
};

bool tn_evacuator_init(struct tn_evacuator *e, struct tn_root_set *roots, struct tn_workers *pool);
void tn_evacuator_destroy(struct tn_evacuator *e);

/* An evacuation is these, in order, at one safepoint. */
void tn_evacuation_begin(struct tn_evacuator *e, const struct tn_evacuation_plan *plan);
/* For a young space that is not collected: its objects are roots. */
void tn_evacuation_scan_space(struct tn_evacuator *e, const struct tn_space *space);
void tn_evacuation_run(struct tn_evacuator *e, struct tn_evacuation_record *record);
/* For each collected space: frees all but its kept objects. The policy then sets its attributes. */
void tn_evacuation_release(struct tn_space *space);

/* Of the steps' time, what went neither to roots nor to cards. */
uint64_t tn_evacuation_copying_ns(const struct tn_evacuator *e,
                                  const struct tn_evacuation_record *record);
size_t tn_evacuated_bytes(const struct tn_evacuator *e, enum tn_fate fate);
/* Of young objects, wherever they went. */
size_t tn_evacuated_bytes_of_age(const struct tn_evacuator *e, unsigned age);

#endif
