/* Roots that the program registers: ranges, callbacks and groups of code roots.
 *
 * Invariant [code roots]: a group that refers to a young object is fresh. Under G1, one that is
 * settled is in the code root set of each remembered region that it refers into. */
#ifndef TN_ROOTS_REGISTERED_H
#define TN_ROOTS_REGISTERED_H

#include <tenure/roots.h>

#include "object/header.h"
#include "roots/roster.h"

struct tn_root_set;

enum tn_registration { TN_RANGE_ROOTS, TN_CALLBACK_ROOTS, TN_CODE_ROOTS, TN_REGISTRATIONS };

/* A chunk: one registration, or a part of a long range. */
struct tn_piece {
    struct tn_member member;
    uint64_t *slots;
    struct tn_roots *whole;
};

struct tn_roots {
    enum tn_registration registration;
    tn_kind kind;
    uint64_t *slots;
    size_t count;
    tn_roots_fn *callback;
    void *context;
    uint32_t code_id;
    const char *name;
    struct tn_piece pieces[]; /* and then the name */
};

struct tn_registry {
    struct tn_probes *probes;
    tn_mutex lock;
    struct tn_roster pieces[TN_REGISTRATIONS];
    size_t slots[TN_REGISTRATIONS];
    struct tn_roots **code; /* by id; NULL where an id is free */
    uint32_t *free_code_ids;
    size_t code_count, free_code_count, code_capacity;
};

/* Registers a copy of `roots`. NULL if there is no memory. */
struct tn_roots *tn_registry_add(struct tn_registry *registry, const struct tn_roots *roots);
void tn_registry_remove(struct tn_registry *registry, struct tn_roots *roots);
void tn_registry_destroy(struct tn_registry *registry);

/* Makes the groups with ids in [first, end) fresh. */
void tn_code_roots_refresh(struct tn_root_set *set, size_t first, size_t end);

/* Notes that a group refers to `target`, which is old. Returns false for lack of memory. */
typedef bool tn_code_root_fn(void *context, tn_ref target, uint32_t code_id);
/* For tn_roots_settle(). */
void tn_code_roots_settle(struct tn_root_set *set, tn_code_root_fn *remember, void *context);

#endif
