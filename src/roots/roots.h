/* Roots: everything outside the heap that refers into it.
 *
 * They come from *sources* (source.h): frames, C stacks, handles, pins, ranges, callbacks and code.
 * Each source numbers its *chunks*, which are small enough to share out evenly, and finds one in
 * constant time. A walk strings together the sources that it selects, and its workers draw chunk
 * numbers from one counter. So no worker passes over another's roots.
 *
 * Handles, pins and code change only through calls of the library, so their sources know which
 * chunks are *fresh*: written since the last collection, or found after it to refer to something
 * that a young pause may move or free. The rest are *settled*. Frames, stacks, ranges and callbacks
 * are written with plain C, and are always scanned.
 *
 * Invariant [fresh]: a root that refers to a young object is in a fresh chunk. Every call that
 * writes a root keeps it, and tn_roots_settle() after each collection. (Only a full one can make an
 * old object young, and then it looks at every chunk.) Young pauses rely on it to skip what is
 * settled.
 *
 * Invariant [same chunks]: no source gains, loses or renumbers a chunk during a walk, so all its
 * workers agree on the numbers. It holds because the world is stopped, and because freeing a
 * handle, which a sweep does, leaves its block in place. */
#ifndef TN_ROOTS_ROOTS_H
#define TN_ROOTS_ROOTS_H

#include <tenure/weak.h>

#include "roots/fibers.h"
#include "roots/handles.h"
#include "roots/pins.h"
#include "roots/registered.h"
#include "roots/stack_maps.h"
#include "roots/threads.h"
#include "sched/workers.h"

/* The live object that holds an address, or 0. Workers call it at once. */
typedef tn_ref tn_object_at_fn(struct tn_root_set *set, uintptr_t address);

struct tn_root_set {
    struct tn_world *world;
    const struct tn_memory *memory;
    struct tn_workers *pool;
    tn_object_at_fn *object_at;
    /* Whether a finished marking has found an old object dead that is still in its space. */
    bool (*is_dead)(struct tn_root_set *set, tn_ref object);

    struct tn_thread_table threads;
    struct tn_registry registry;
    struct tn_handle_table handles[TN_HANDLE_KINDS];
    struct tn_pins pins;
    struct tn_site_index sites;
    struct tn_fiber_table fibers;
    size_t external_bytes;    /* atomic */
    size_t new_unowned_bytes; /* atomic: reserved without an owner since the last young pause */
    size_t finalizing_bytes;  /* of those, the ones whose owners have been found finalizable */
};

enum tn_root_kind {
    TN_ROOT_FRAME,
    TN_ROOT_HANDLE,
    TN_ROOT_FINALIZABLE,
    TN_ROOT_OWNER,
    TN_ROOT_WEAK,
    TN_ROOT_REGISTERED,
    TN_ROOT_CODE,
    TN_ROOT_OWNED, /* of no source: see owned.h */
    /* These hold their objects in place. The slots that a visitor gets are copies. */
    TN_ROOT_PIN,
    TN_ROOT_STACK,
};

typedef void tn_visit_fn(struct tn_visitor *visitor, tn_kind kind, uint64_t *slots, size_t count);

/* What an owner presents as weak. With a `value`, the one slot is an ephemeron's key. */
struct tn_weak_slots {
    tn_strength strength;
    tn_kind kind, value_kind;
    uint64_t *slots, *value;
    size_t count;
};

/* Returns how many it has cleared. */
typedef size_t tn_visit_weak_fn(struct tn_visitor *visitor, const struct tn_weak_slots *weak);
tn_visit_weak_fn tn_visit_as_strong;

/* One worker's part in a walk, which says from `root_kind` on where each batch comes from. */
struct tn_visitor {
    tn_visit_fn *visit;
    void *context;
    enum tn_root_kind root_kind;
    const char *name;                /* of the source, the thread or the registration */
    const struct tn_mutator *thread; /* for a frame or a stack */
    size_t first_slot;               /* of a frame stack or a range, at which the batch starts */
    tn_visit_weak_fn *visit_weak;    /* NULL means tn_visit_as_strong() */
    const struct tn_site *site;      /* for a compiled frame, a fiber's too; otherwise NULL */
};

/* Which roots to walk. */
enum tn_root_selection {
    TN_ROOTS_STRONG = 1,
    TN_ROOTS_CODE = 2,
    TN_ROOTS_OWNERS = 4,
    TN_ROOTS_WEAK = 8,
    TN_ROOTS_ALL = 15, /* that have slots to update */
    TN_ROOTS_PINS = 16,
    TN_ROOTS_STACKS = 32,     /* before any object has moved: it parses the heap */
    TN_ROOTS_UNFINISHED = 64, /* large objects that are being allocated, which may be fillers */
    TN_ROOTS_PINNED = TN_ROOTS_PINS | TN_ROOTS_STACKS | TN_ROOTS_UNFINISHED,
    TN_ROOTS_HANDLES = 128,       /* the part of the strong ones that is handles */
    TN_ROOTS_FRESH_HANDLES = 256, /* skips settled handles and pins */
    TN_ROOTS_FRESH_CODE = 512,    /* skips settled code roots */
    TN_ROOTS_OPEN = 1024,         /* the part of the handles that holds owners open */
    TN_ROOTS_HELD = 2048, /* by parked fibers: to stay in place, but alive only with the fiber */
};

/* After the first five members are set. */
void tn_root_set_init(struct tn_root_set *set);
void tn_root_set_destroy(struct tn_root_set *set);
/* In the child of a fork. */
void tn_root_set_reset_locks(struct tn_root_set *set);

/* The rest, at a safepoint. */

/* Workers that share a `*claim`, 0 at first, share the walk; NULL walks alone. */
void tn_roots_walk(struct tn_root_set *set, unsigned selection, struct tn_visitor *visitor,
                   size_t *claim);
/* How many workers a walk is worth: at least one. */
unsigned tn_roots_workers(struct tn_root_set *set, unsigned selection);
/* A walk as a phase of its own, called `name`. Each of its visitors has `context`. */
void tn_roots_run(struct tn_root_set *set, const char *name, unsigned selection, tn_visit_fn *visit,
                  void *context);

/* After a collection that moved objects, old ones too if `all`, and once attributes are final:
 * settles the chunks that no longer need to be fresh. `remember` may be NULL. */
void tn_roots_settle(struct tn_root_set *set, bool all, tn_code_root_fn *remember, void *context);

/* The first slot from `index` on whose target has one of `attributes`, or `count`. Most roots refer
 * to old objects, and this is all that a young pause does for them. */
static inline size_t tn_next_root_with(const struct tn_memory *memory, unsigned attributes,
                                       tn_kind kind, const uint64_t *slots, size_t index,
                                       size_t count) {
    const struct tn_memory local = *memory; /* so that the loops keep it in registers */
    for (; kind == TN_POINTER && index < count; index++)
        if (tn_attributes_of(&local, tn_load_relaxed(&slots[index])) & attributes) return index;
    for (; index < count; index++) {
        tn_ref target = tn_decode_value(&local.model.encoding, tn_load_relaxed(&slots[index]));
        if (tn_attributes_of(&local, target) & attributes) return index;
    }
    return count;
}

#endif
