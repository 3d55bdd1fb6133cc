/* An attached thread. Its members belong to it while it runs, and to whoever has stopped the world
 * while it does not. */
#ifndef TN_MUTATOR_MUTATOR_H
#define TN_MUTATOR_MUTATOR_H

#include "base/check.h"
#include "base/list.h"
#include "os/stack.h"
#include "os/thread.h"
#include "space/memory.h"

#define TN_SATB_ENTRIES 256

/* The part of a C stack that is a root while its thread does not run, registers included. */
struct tn_stack_view {
    struct tn_locals locals;
    struct tn_stack_view *outer; /* of a blocking region that a nested tn_attach() suspended */
};

/* A blocking region, of which a thread has several only if it attached again inside one. */
struct tn_blocking {
    unsigned depth;
    unsigned attach_depth; /* at which it was suspended */
    struct tn_locals copy; /* of the stack, by tn_blocking_enter(); from malloc */
    struct tn_blocking *outer;
};

/* The frame memory of one C stack: [0] for pointers, [1] for values. While a thread is on that
 * stack, the tops are in its tn_thread instead. */
struct tn_frames {
    uintptr_t bottom[2], top[2], end[2];
};

enum tn_mutator_state { TN_RUNNING = 1, TN_WATCHED = 2 };

struct tn_mutator {
    tn_thread fast;
    struct tn_world *world;
    const struct tn_memory *memory;
    uintptr_t tlab_end; /* [fast.alloc_end, tlab_end) is not zeroed yet */

    unsigned state; /* atomic: see world.h */

    struct tn_list link; /* this and the next three: under the world's lock */
    bool owes_answer;    /* to a handshake */
    bool is_resting;     /* see hold.h */
    bool ignores_fork;   /* it did not stop for the last fork, and has not stopped since */

    tn_thread_id id;
    struct tn_list siblings; /* a ring of the thread's attachments, one to each of its heaps */
    bool has_stopped_world;
    int cancel_state; /* from before it stopped the world */
    unsigned attach_depth;
    struct tn_blocking blocking;
    struct tn_mapping frames;
    struct tn_frames own_frames, *current_frames; /* the second is a fiber's, or the first */
    size_t hole_bytes;                            /* see heap/frames.c */
    struct tn_thread_roots *roots;                /* see roots/threads.h */
    struct tn_c_stack stack, *current_stack;      /* as with frames */
    struct tn_stack_view *stack_view;
    struct tn_locals aside; /* while it waits for another heap: see siblings.h */
    uint64_t hash_state;
    uint64_t stress_points;
    size_t stress_padding;

    size_t satb_count;
    tn_ref satb[TN_SATB_ENTRIES]; /* overwritten during marking, and not handed over yet */
    char name[64];
    tn_error error;
};

static inline struct tn_mutator *tn_mutator_of(tn_thread *t) { return (struct tn_mutator *)t; }

/* On its own thread, or under the world's lock while it is watched: then nobody else changes it. */
static inline bool tn_is_running(const struct tn_mutator *m) {
    return tn_load_relaxed(&m->state) & TN_RUNNING;
}

/* Its other attachments. */
#define TN_EACH_SIBLING(sibling, m) TN_EACH (struct tn_mutator, sibling, &(m)->siblings, siblings)

/* Records and tells a broken rule of the API. Returns false. */
TN_COLD TN_PRINTF(2) bool tn_misuse(struct tn_mutator *m, const char *format, ...);

TN_COLD bool tn_refuse_caller(struct tn_mutator *m, const char *action);

/* Whether the caller is this thread, outside a blocking region. If not, that is a misuse. */
static inline bool tn_may_use_heap(struct tn_mutator *m, const char *action) {
    return (tn_os_is_own_id(m->id) && !m->blocking.depth) || tn_refuse_caller(m, action);
}

/* The snapshot-at-the-beginning step: keeps `object` alive for the marking in progress. */
void tn_satb_enqueue(struct tn_mutator *m, tn_ref object);
void tn_satb_flush(struct tn_mutator *m);

/* For a reference read from a weak place, which the snapshot did not count as reachable. */
static inline void *tn_keep_alive(struct tn_mutator *m, tn_ref object) {
    if (m->fast.marking) tn_satb_enqueue(m, object);
    return (void *)object;
}

/* Gives up the TLAB, and returns the part of it that was not used. */
struct tn_extent tn_tlab_retire(struct tn_mutator *m);

/* Stops for a safepoint or answers a handshake, if one is wanted. Keeps errno. */
void tn_answer_poll(struct tn_mutator *m);

/* Calls `function` with a frame above which lie all locals of its callers, registers included. */
void tn_with_registers_spilled(void (*function)(void *argument, const void *frame), void *argument);
/* Those, for a frame on the stack that the thread is known to be on. Otherwise it aborts. */
struct tn_locals tn_current_locals(struct tn_mutator *m, const void *frame);
/* Calls `function` with those in m->stack_view, if the heap has conservative stacks. */
void tn_with_stack_view(struct tn_mutator *m, void (*function)(void *), void *argument);

#endif
