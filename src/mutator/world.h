/* The threads that use a heap, and how to stop them.
 *
 * A thread is *running* while it may touch objects: a mutator outside blocking regions, or a
 * concurrent collector thread between tn_world_join() and tn_world_leave(). A safepoint is a time
 * in which none is.
 *
 * Most of the time nobody wants anything of the mutators, and each starts and stops running by one
 * compare-and-swap on its own `state`. A thread that wants a safepoint, a handshake or a hold takes
 * the world's lock and *watches* them: it sets TN_WATCHED in each state, and learns from the same
 * atomic step whether that mutator runs. One of the two steps comes first. Either the mutator's
 * swap fails, and it comes to the lock; or the watcher sees what the swap did.
 *
 * Invariant [watched]: a watched mutator changes state only under the lock, and `running` counts it
 * exactly while it runs. All are watched while the world wants to stop, so the safepoint begins
 * when `running` reaches 0, and until it ends nobody starts.
 *
 * A *handshake* stops nobody. Each mutator that runs owes an answer, which it gives at its next
 * poll or when it blocks, and the last to answer wakes the caller. That is linear in threads.
 *
 * Invariant [synced]: a mutator copies the barrier's state from the world whenever it starts to
 * run or answers a handshake. Its SATB buffer is flushed whenever it is watched and not running: by
 * the watcher, or by itself as it stops or answers. So no thread needs special care for having
 * attached, blocked or detached at an awkward time.
 *
 * Note [state]: every change of `state` outside the lock acquires and releases, as do the
 * watcher's. A mutator that stops pairs with the next watcher, which so sees all its stores; a
 * watcher that lets go pairs with the mutator's next start, which so sees what the safepoint did,
 * or the new `cards`. With the lock, that is the order that Note [relaxed] relies on. */
#ifndef TN_MUTATOR_WORLD_H
#define TN_MUTATOR_WORLD_H

#include "base/event.h"
#include "mutator/mutator.h"
#include "os/own_threads.h"

struct tn_world_hooks {
    void *context;
    void (*shade)(void *context, const tn_ref *objects, size_t count);
    /* Whether the marker will decide on an owner's weak slots: see trace/weak_owned.h. */
    bool (*list_owner)(void *context, tn_ref owner);
    void (*stopped)(void *context, uint64_t request_ns);
    void (*report)(void *context, const struct tn_safepoint_record *safepoint);
    void (*resumed)(void *context);
    void (*stress)(void *context, struct tn_mutator *m); /* NULL unless a stress mode is on */
    void (*check_store)(void *context, struct tn_mutator *m, const void *slot, tn_kind kind);
};

/* See hold.h. */
struct tn_hold {
    bool is_on;       /* nobody starts to run; also read without the lock, as a hint */
    bool is_prepared; /* the safepoint is tn_fork_prepare()'s */
    bool has_failed;
    bool is_lost; /* this is the child of a fork for which it failed */
};

struct tn_world {
    const struct tn_flags *flags;
    struct tn_probes *probes;
    struct tn_world_hooks hooks;
    struct tn_own_threads own_threads;
    uint64_t epoch_ns;
    bool conservative, compressed; /* as tn_config declared */
    uint8_t *cards;                /* atomic */
    bool marking;                  /* changes at safepoints */
    bool tracing;                  /* the same: any marker runs, whatever its barrier */
    bool checks_stores;            /* the same: every store is to come to hooks.check_store */

    tn_mutex lock;
    tn_condition answered; /* the last thread has stopped or answered; in a hold, any */
    tn_condition resumed;
    struct tn_list mutators;
    unsigned mutator_count;
    unsigned running; /* collector threads, watched mutators, and waiters that have been let in */
    unsigned waiting; /* for the safepoint to end */
    unsigned unanswered; /* mutators that owe a handshake */
    bool stopping;       /* also read without the lock, as a hint */
    bool is_stopped;     /* the safepoint has begun */
    struct tn_hold hold; /* for a fork */
    uint64_t resumptions, handshakes, answered_handshakes;
    struct tn_safepoint_record safepoint;
};

#define TN_EACH_THREAD(m, world) TN_EACH (struct tn_mutator, m, &(world)->mutators, link)

void tn_world_init(struct tn_world *world, const struct tn_flags *flags, struct tn_probes *probes,
                   uint8_t *cards);
void tn_world_reset_locks(struct tn_world *world);
/* Ends the process if a fork has left it a heap that is not whole. */
void tn_world_check_not_lost(const struct tn_world *world);

/* Since the heap was made; never 0. */
uint64_t tn_world_now_ns(const struct tn_world *world);

/* `m` runs once it has been added, and until it is removed. */
void tn_world_add(struct tn_world *world, struct tn_mutator *m);
void tn_world_remove(struct tn_world *world, struct tn_mutator *m);

/* At each point that may collect, other than an allocation: under a stress mode, it does. */
static inline void tn_stress_point(struct tn_mutator *m) {
    if (TN_UNLIKELY(m->world->hooks.stress) && !m->blocking.depth)
        m->world->hooks.stress(m->world->hooks.context, m);
}

/* Before the program overwrites a slot, if the barrier is on. */
static inline void tn_check_store_if_asked(struct tn_mutator *m, const void *slot, tn_kind kind) {
    if (TN_UNLIKELY(m->world->checks_stores))
        m->world->hooks.check_store(m->world->hooks.context, m, slot, kind);
}

/* Start and stop running. Here and below, a NULL `self` is a collector thread. */
void tn_world_join(struct tn_world *world, struct tn_mutator *self);
void tn_world_leave(struct tn_world *world, struct tn_mutator *self);

/* Starts to run without a wait, ahead of a safepoint that has not begun. Fails if one has. */
bool tn_world_push_in(struct tn_world *world, struct tn_mutator *self);

/* For hold.c and a forked child. The last starts a mutator that `running` counts already. */
void tn_world_watch_locked(struct tn_world *world);
void tn_world_let_go_locked(struct tn_world *world);
void tn_world_start_locked(struct tn_world *world, struct tn_mutator *m);

static inline bool tn_world_wants_to_stop(const struct tn_world *world) {
    return tn_load_relaxed(&world->stopping) || tn_load_relaxed(&world->hold.is_on);
}

/* Opens a function that needs a safepoint. The thread that stopped the world wrote the flag, and
 * its workers are ordered after that by their pool. */
#define TN_CHECK_STOPPED(world) TN_CHECK((world)->is_stopped)

/* Waits out a safepoint if one is wanted, and answers a handshake. */
void tn_world_yield(struct tn_world *world, struct tn_mutator *self);
/* For a collector thread, between small steps: lets in a pause, or the program if it lacks a core.
 */
void tn_world_make_way(struct tn_world *world);

/* `self` is running. Returns false, having yielded, if another thread asked first. A mutator calls
 * these within tn_with_stack_view() if anything is to be collected. */
bool tn_world_try_stop(struct tn_world *world, struct tn_mutator *self, const char *operation);
void tn_world_resume(struct tn_world *world, struct tn_mutator *self);

/* Runs `function` at a safepoint, on the calling thread. The second form gives up as above. */
void tn_at_safepoint(struct tn_world *world, struct tn_mutator *self, const char *operation,
                     void (*function)(void *), void *argument);
bool tn_try_at_safepoint(struct tn_world *world, struct tn_mutator *self, const char *operation,
                         void (*function)(void *), void *argument);

/* From a running collector thread. Makes `cards` the barrier's table, unless it is NULL. On return
 * every store made before the call is visible; safepoints may have come and gone. */
void tn_world_handshake(struct tn_world *world, uint8_t *cards);

#endif
