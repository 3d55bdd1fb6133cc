/* Fibers. A fiber's object owns its frames (owned.h), and a thread keeps open the one that it runs.
 * That is all that tracing needs of a precise fiber. The table here is for freeing the dead ones.
 *
 * A conservative stack cannot be an owned root as it is: its words must be looked up in a heap that
 * stands still, and their objects must stay in place. So the first pause after a fiber has run
 * lists the objects that its stack *holds*, and the stack is not read again. The owner presents the
 * list, which keeps them alive; and the table tells each collection not to move them.
 *
 * Invariant [fresh fibers]: a fiber is fresh in the table if its object is young. With conservative
 * stacks it also is if it is touched, or holds a young object. */
#ifndef TN_ROOTS_FIBERS_H
#define TN_ROOTS_FIBERS_H

#include <tenure/fiber.h>

#include "mutator/mutator.h"
#include "roots/roster.h"

struct tn_root_set;
struct tn_visitor;

struct tn_fiber {
    tn_header header;
    struct tn_fiber_state *state; /* NULL once it has ended */
};

/* From malloc, with the frames after it. */
struct tn_fiber_state {
    struct tn_mutator *runner; /* NULL while it is parked */
    struct tn_frames frames;   /* their tops are in the runner, if there is one */
    const struct tn_root_set *set;
    struct tn_member member;
    uint64_t *object; /* a weak handle */
    bool is_fresh;    /* as in the table, for reading without the lock */

    /* With conservative stacks. */
    bool is_unlisted; /* there was no memory for the list, so its stack is a root for now */
    struct tn_c_stack stack;
    struct tn_locals locals; /* as it was parked */
    tn_ref *held;
    size_t held_count, held_capacity;
    size_t fixed_count; /* the first of them, which are fixed for this evacuation only */
};

struct tn_fiber_table {
    tn_mutex lock;
    struct tn_roster roster;
};

/* The callback of the type. */
void tn_fiber_roots(void *fiber, struct tn_visitor *visitor);

/* On the thread `m`, for a new fiber that is touched. Fails for lack of memory. */
bool tn_fibers_add(struct tn_mutator *m, tn_fiber *fiber, struct tn_c_stack stack,
                   size_t frame_bytes);
/* For a parked fiber that is touched or dead. */
void tn_fibers_remove(struct tn_root_set *set, struct tn_fiber_state *state);
/* With conservative stacks, whenever an owner of any type becomes touched. */
void tn_fibers_note_touched(struct tn_root_set *set, tn_ref owner);
void tn_fibers_destroy(struct tn_root_set *set);

/* At the start of each pause: lists what the stacks that have changed hold. */
void tn_fibers_list_held(struct tn_root_set *set);
/* Around an evacuation, of `all` or only of the young: the held objects stay in place if they live.
 * A compaction walks TN_ROOTS_HELD instead, once the dead fibers are gone. */
void tn_fibers_fix_held(struct tn_root_set *set, bool all);
void tn_fibers_unfix_held(struct tn_root_set *set, bool all);
/* Once weak handles are swept: frees the dead among the fresh fibers, or among `all`. */
void tn_fibers_free_dead(struct tn_root_set *set, bool all);
/* For tn_roots_settle(). */
void tn_fibers_settle(struct tn_root_set *set, bool all);

#endif
