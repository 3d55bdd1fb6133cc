/* The marker: for full collections, and for the concurrent cycles of G1 and CMS.
 *
 * A task is an object that may be unmarked. It is marked when its turn comes, by which time its
 * header has been prefetched, so that one access to the bitmap sets all its words.
 *
 * Note [test before reading]: beside the program, a slot may refer to an object that is still being
 * initialised, or that has moved or been freed since the slot was read. So the marker reads a
 * header only after it has found the address in scope and unmarked. G1's scope is what existed when
 * the cycle began; CMS marks a new old object before anything can refer to it. */
#ifndef TN_TRACE_MARK_H
#define TN_TRACE_MARK_H

#include "space/marks.h"
#include "trace/references.h"
#include "trace/tasks.h"

/* Objects out of scope count as marked. */
struct tn_mark_scope {
    struct tn_extent extent; /* whole granules */
    const uintptr_t *limits; /* G1: by granule, biased; objects at or above one are out of scope */
    bool records_offsets;    /* makes the offset table exact for marked objects, young ones too */
    bool program_marks;      /* CMS: allocation sets bits too, so even one worker needs atomics */
    uint64_t clear_soft_before_ms;
};

struct tn_mark_worker {
    struct tn_stack stack;
    struct tn_task_order order;
    struct tn_memory memory; /* copies, to save the loop a load */
    struct tn_mark_scope scope;
    struct tn_marker *marker;
    unsigned index;
    size_t marked_bytes;
    struct tn_visitor root_visitor; /* marks the roots that it is given */
};

typedef void tn_seed_fn(void *context, struct tn_mark_worker *worker);

struct tn_marker {
    struct tn_tracer tracer;
    struct tn_tasks tasks;
    struct tn_mark_worker *workers;
    struct tn_mark_scope scope;
    struct tn_world *world;

    /* How it drains: set by tn_marker_use(). */
    struct tn_workers *pool;
    const bool *aborted; /* NULL at a safepoint; otherwise it yields to pauses, then looks here */
    unsigned max_jobs, jobs;
    tn_seed_fn *seed;
    void *seed_context;
};

bool tn_marker_init(struct tn_marker *marker, struct tn_world *world,
                    const struct tn_memory *memory, uint64_t *gray_table, unsigned workers);
void tn_marker_destroy(struct tn_marker *marker);

/* Drops what an earlier marking left, but for the marks and the discovered references. */
void tn_marker_begin(struct tn_marker *marker, struct tn_mark_scope scope);
void tn_marker_use(struct tn_marker *marker, struct tn_workers *pool, unsigned workers,
                   const bool *aborted);

static inline bool tn_in_mark_scope(const struct tn_mark_scope *scope,
                                    const struct tn_memory *memory, uintptr_t address) {
    return tn_extent_holds(scope->extent, address) &&
           (!scope->limits || address < scope->limits[address >> memory->granule_shift]);
}

static inline bool tn_counts_as_marked(const struct tn_marker *marker, tn_ref object) {
    const struct tn_memory *memory = marker->tracer.memory;
    return !tn_in_mark_scope(&marker->scope, memory, object) || tn_is_marked(memory, object);
}

/* Each of these makes objects gray. Any running thread may call the first. */
void tn_marker_shade(struct tn_marker *marker, const tn_ref *objects, size_t count);
void tn_mark_object(struct tn_mark_worker *w, tn_ref object);
/* The targets of all objects in `range`, which is out of scope: young objects, live or not. Without
 * `finds_start`, it starts at an object; with it, at a card. */
void tn_mark_from_young(struct tn_mark_worker *w, struct tn_extent range, bool finds_start);
/* The targets of the marked objects on a run of cards, which may have changed since their scan. */
void tn_mark_from_cards(struct tn_mark_worker *w, struct tn_extent run);

/* At a safepoint: calls `seed` on each worker, and leaves what it makes gray for later. */
void tn_marker_seed(struct tn_marker *marker, tn_seed_fn *seed, void *context);

/* Calls `seed`, unless it is NULL, on each worker, and then marks all that is gray.
 * The caller is running if the marker is concurrent. Returns false if it was aborted. */
bool tn_marker_run(struct tn_marker *marker, tn_seed_fn *seed, void *context);

/* On the calling thread alone, for about `budget` objects. Returns true if nothing is gray. */
bool tn_marker_step(struct tn_marker *marker, size_t budget);

size_t tn_marker_bytes(const struct tn_marker *marker);

#endif
