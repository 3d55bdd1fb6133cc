/* Everything outside the heap that refers into it. */
#ifndef TN_ROOTS_ROOTS_H
#define TN_ROOTS_ROOTS_H

#include <tenure/roots.h>

#include "mutator/world.h"
#include "roots/handles.h"
#include "roots/pins.h"

enum tn_handle_kind {
    TN_HANDLES_POINTER,
    TN_HANDLES_VALUE,
    TN_HANDLES_FINALIZABLE, /* final references that are not enqueued yet */
    TN_HANDLES_OWNER,       /* of loaders: strong, but for a marking that unloads */
    TN_HANDLES_WEAK,
    TN_HANDLES_CHARGED, /* weak: the owners of external memory */
    TN_HANDLE_KINDS
};

/* A registered range, callback or group of code roots. */
struct tn_roots {
    struct tn_list link; /* in `registered`; or, for code roots, in `fresh_code` or no list */
    tn_roots_fn *callback;
    void *context;
    tn_kind kind;
    uint64_t *slots;
    size_t count;
    bool is_code;
    uint32_t code_id;
    char name[];
};

struct tn_root_set {
    struct tn_world *world;
    const struct tn_memory *memory;
    struct tn_handle_table handles[TN_HANDLE_KINDS];
    struct tn_pins pins;
    size_t finalizing_bytes; /* of the next, those whose owners have been found finalizable */
    size_t external_bytes;

    tn_mutex lock;
    struct tn_list registered;
    /* Invariant [code roots]: a group that refers to a young object is fresh. Under G1, one that is
     * not fresh is in the code root set of each region that it refers into. */
    struct tn_list fresh_code;
    struct tn_roots **code; /* by id; NULL where an id is free */
    uint32_t *free_code_ids;
    size_t code_count, free_code_count, code_capacity;
};

enum tn_root_kind {
    TN_ROOT_FRAME,
    TN_ROOT_HANDLE,
    TN_ROOT_FINALIZABLE,
    TN_ROOT_OWNER,
    TN_ROOT_WEAK,
    TN_ROOT_REGISTERED,
    TN_ROOT_CODE,
};

/* Embed it in a structure of your own. The walk says where each batch of slots comes from. */
struct tn_visitor {
    void (*visit)(struct tn_visitor *visitor, tn_kind kind, uint64_t *slots, size_t count);
    enum tn_root_kind root_kind;
    const char *name;                /* of the thread or the registration */
    const struct tn_mutator *thread; /* for a frame */
};

/* Which roots to walk. Pins and C stacks have no slots to update, and are walked separately. */
enum tn_root_selection {
    TN_ROOTS_STRONG = 1,
    TN_ROOTS_CODE = 2,
    TN_ROOTS_OWNERS = 4,
    TN_ROOTS_WEAK = 8,
    TN_ROOTS_ALL = 15,
    TN_ROOTS_FRESH_HANDLES = 16, /* skips blocks of handles that are not fresh */
    TN_ROOTS_FRESH_CODE = 32,    /* skips code roots that are not fresh */
};

void tn_root_set_init(struct tn_root_set *set, struct tn_world *world,
                      const struct tn_memory *memory);
void tn_root_set_destroy(struct tn_root_set *set);

/* At a safepoint. Workers that share a `*claim`, 0 at first, share the walk; NULL walks alone. */
void tn_roots_walk(struct tn_root_set *set, unsigned selection, struct tn_visitor *visitor,
                   size_t *claim);

/* At a safepoint: each word of each C stack that may be an address in the heap. `exact` if it can
 * only mean the start of an object. */
typedef void tn_stack_word_fn(void *context, const struct tn_mutator *m, uintptr_t address,
                              bool exact);
void tn_stacks_walk(struct tn_root_set *set, tn_stack_word_fn *visit, void *context);

/* Returns the object's address after the collection, or 0 if it is dead. */
typedef tn_ref tn_survivor_fn(void *context, tn_ref object);

/* Updates or clears the weak handles, and the owners too if `selection` has them. */
void tn_roots_sweep(struct tn_root_set *set, unsigned selection, tn_survivor_fn *survivor,
                    void *context);

/* Makes the groups with ids in [first, end) fresh. */
void tn_code_roots_refresh(struct tn_root_set *set, size_t first, size_t end);

/* Notes that a group refers to `target`, which is old. Returns false for lack of memory. */
typedef bool tn_code_root_fn(void *context, tn_ref target, uint32_t code_id);

/* After a collection, restores Invariant [code roots]. `remember` may be NULL. */
void tn_code_roots_settle(struct tn_root_set *set, tn_code_root_fn *remember, void *context);

/* NULL if there is no memory. */
struct tn_roots *tn_root_set_add(struct tn_root_set *set, const char *name,
                                 const struct tn_roots *roots);
void tn_root_set_remove(struct tn_root_set *set, struct tn_roots *roots);

/* Before finalizable objects are brought back to life: adds to `finalizing_bytes` the charges of
 * the owners that have not survived without that. */
void tn_roots_note_finalizing(struct tn_root_set *set, unsigned selection, tn_survivor_fn *survivor,
                              void *context);

#endif
