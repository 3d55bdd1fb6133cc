/* The marker: for full collections, and for concurrent cycles.
 *
 * An object is *black* once it is marked and scanned; *gray* while it is a task or in the gray set;
 * and otherwise *white*. Marking makes the roots gray, and blackens gray objects until none is
 * left. A task is marked only when its turn comes, by which time its header has been prefetched, so
 * that one access to the bitmap sets all its words. So an object may be a task twice.
 *
 * Invariant [tricolour]: each white object that must survive can be reached from a gray one through
 * white ones. At a safepoint that holds because scanning makes every target gray. Beside the
 * program it is the collector's to keep: by shading each reference that is overwritten
 * (tn_marker_shade), or by scanning again the cards that were written and the roots
 * (tn_mark_from_cards). Either way, what is white when nothing is gray (Invariant [drained]) is
 * dead. VerifyDuringGC checks it.
 *
 * Note [test before reading]: beside the program, a slot may refer to an object that is still being
 * initialised, or that has moved or been freed since the slot was read. So the marker reads a
 * header only after it has found the address in scope and unmarked. Either the scope is what
 * existed when the cycle began, which the first pause made visible to every thread; or a new object
 * in scope is formatted and marked before anything can refer to it (`program_marks`).
 *
 * Note [born marked]: in the second case, the allocator's release fence pairs with the marker's
 * load of the slot. That load is relaxed: the loads of the mark and the header follow it because
 * their addresses are computed from its value, an order that every supported processor keeps.
 * Without it, the marker could parse a new object before it is written. */
#ifndef TN_TRACE_MARK_H
#define TN_TRACE_MARK_H

#include "space/marks.h"
#include "trace/order.h"
#include "trace/references.h"

/* Objects out of scope count as marked. */
struct tn_mark_scope {
    struct tn_extent extent; /* whole granules */
    /* NULL; or, indexed by address >> granule_shift, where the scope ends in each granule. */
    const uintptr_t *limits;
    bool records_offsets; /* makes the offset table exact for marked objects, young ones too */
    bool program_marks;   /* allocation sets marks too, so even one worker needs atomics */
    uint64_t clear_soft_before_ms;
};

struct tn_mark_worker {
    struct tn_stack stack;
    struct tn_task_order order;
    struct tn_memory memory; /* copies, to save the loop a load */
    struct tn_mark_scope scope;
    struct tn_marker *marker;
    unsigned index;
    bool is_seeded;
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
    bool is_concurrent;    /* it runs beside the program, and yields to pauses */
    const bool *cancelled; /* then a pause may set this, to end the marking */
    unsigned max_jobs, jobs;
    bool is_late; /* relaxed: a concurrent run is to go on with its whole pool */
    tn_seed_fn *seed;
    void *seed_context;
};

bool tn_marker_init(struct tn_marker *marker, struct tn_world *world,
                    const struct tn_memory *memory, uint64_t *gray_table, unsigned workers);
void tn_marker_destroy(struct tn_marker *marker);

/* Drops what an earlier marking left, but for the marks and the discovered references. */
void tn_marker_begin(struct tn_marker *marker, struct tn_mark_scope scope);
/* `cancelled` is NULL at a safepoint. */
void tn_marker_use(struct tn_marker *marker, struct tn_workers *pool, unsigned workers,
                   const bool *cancelled);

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

/* From any running thread, for an owner with weak slots that is being touched. If this returns
 * false, the caller shades their targets. */
bool tn_marker_list_touched(struct tn_marker *marker, tn_ref owner);

/* At a safepoint: calls `seed` on each worker, and leaves what it makes gray for later. */
void tn_marker_seed(struct tn_marker *marker, tn_seed_fn *seed, void *context);

/* From any thread. It lasts until the next tn_marker_begin(). */
static inline void tn_marker_hurry(struct tn_marker *marker) {
    tn_store_relaxed(&marker->is_late, true);
}

/* Calls `seed`, unless it is NULL, on each worker, and then marks all that is gray.
 * The caller is running if the marker is concurrent. Returns false if it was cancelled. */
bool tn_marker_run(struct tn_marker *marker, tn_seed_fn *seed, void *context);

/* On the calling thread alone, for about `budget` objects. Returns true if nothing is gray. */
bool tn_marker_step(struct tn_marker *marker, size_t budget);

size_t tn_marker_bytes(const struct tn_marker *marker);

#endif
