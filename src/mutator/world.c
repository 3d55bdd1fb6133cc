#include "mutator/world.h"

#include "mutator/siblings.h"
#include "os/clock.h"

void tn_world_init(struct tn_world *world, const struct tn_flags *flags, struct tn_probes *probes,
                   uint8_t *cards) {
    world->flags = flags;
    world->probes = probes;
    world->cards = cards;
    tn_list_init(&world->mutators);
    tn_own_threads_init(&world->own_threads, probes);
    tn_world_reset_locks(world);
}

void tn_world_reset_locks(struct tn_world *world) {
    tn_mutex_init(&world->lock);
    tn_condition_init(&world->answered);
    tn_condition_init(&world->resumed);
    world->waiting = world->unanswered = 0;
    world->hold.is_on = false;
}

void tn_world_check_not_lost(const struct tn_world *world) {
    if (world->hold.is_lost)
        tn_fatal("this process was forked while a thread was busy in the heap and did not stop, so "
                 "it cannot use the heap; call tn_fork_prepare() before fork()");
}

uint64_t tn_world_now_ns(const struct tn_world *world) {
    return tn_os_now_ns() - world->epoch_ns + 1;
}

/* ---- Watching ---- */

static void watch_locked(struct tn_world *world, struct tn_mutator *m) {
    unsigned state = __atomic_fetch_or(&m->state, TN_WATCHED, __ATOMIC_ACQ_REL); /* Note [state] */
    world->running += state == TN_RUNNING;
    if (state & TN_RUNNING) tn_store_relaxed(&m->fast.poll, true);
    if (!state) tn_satb_flush(m);
}

void tn_world_watch_locked(struct tn_world *world) {
    TN_EACH_THREAD (m, world) watch_locked(world, m);
}

/* Of those that do not run. The others let go of themselves when they next poll. */
void tn_world_let_go_locked(struct tn_world *world) {
    if (tn_world_wants_to_stop(world)) return;
    TN_EACH_THREAD (m, world) {
        if (tn_load_relaxed(&m->state) == TN_WATCHED)
            tn_store_release(&m->state, 0); /* Note [state] */
    }
}

/* ---- Starting and stopping one thread ---- */

/* Invariant [synced]. */
static void copy_barrier_state(const struct tn_world *world, struct tn_mutator *m) {
    m->fast.cards = (uintptr_t)tn_load_relaxed(&world->cards);
    m->fast.marking = world->marking || world->checks_stores;
    m->fast.tracing = world->tracing || world->checks_stores;
}

void tn_world_start_locked(struct tn_world *world, struct tn_mutator *m) {
    bool stays_watched = tn_world_wants_to_stop(world);
    copy_barrier_state(world, m);
    world->running -= !stays_watched;
    tn_store_relaxed(&m->state, TN_RUNNING | (stays_watched ? TN_WATCHED : 0));
    tn_store_relaxed(&m->fast.poll, stays_watched || world->hooks.stress);
}

static void answer_locked(struct tn_world *world, struct tn_mutator *m) {
    if (!m->owes_answer) return;
    m->owes_answer = false;
    if (--world->unanswered) return;
    world->answered_handshakes = world->handshakes;
    tn_wake_all(&world->answered);
}

static void run_locked(struct tn_world *world, struct tn_mutator *self) {
    world->running++;
    if (self) tn_world_start_locked(world, self);
}

/* A waiter is counted as running by the thread that resumes the world, before it wakes. So it makes
 * progress even if that thread at once stops the world again. */
static void join_locked(struct tn_world *world, struct tn_mutator *self) {
    while (world->hold.is_on) tn_wait(&world->resumed, &world->lock);
    if (!world->stopping) {
        run_locked(world, self);
        return;
    }
    world->waiting++;
    for (uint64_t seen = world->resumptions; seen == world->resumptions;)
        tn_wait(&world->resumed, &world->lock);
    if (self) tn_world_start_locked(world, self);
}

static void leave_locked(struct tn_world *world, struct tn_mutator *self) {
    bool was_counted = !self || tn_load_relaxed(&self->state) & TN_WATCHED;
    if (self) {
        tn_satb_flush(self);
        answer_locked(world, self);
        self->ignores_fork = false;
        tn_store_relaxed(&self->fast.poll, world->hooks.stress != NULL);
        tn_store_relaxed(&self->state, tn_world_wants_to_stop(world) ? TN_WATCHED : 0);
    }
    world->running -= was_counted;
    if (world->hold.is_on || (world->stopping && !world->running)) tn_wake_all(&world->answered);
}

static void yield_locked(struct tn_world *world, struct tn_mutator *self) {
    leave_locked(world, self);
    join_locked(world, self);
}

/* The list changes only under a running thread, so a safepoint reads it without the lock. */
static void add_locked(struct tn_world *world, struct tn_mutator *m) {
    join_locked(world, m);
    tn_list_append(&world->mutators, &m->link);
    tn_fetch_add(&world->mutator_count, 1);
}

struct step {
    void (*run_locked)(struct tn_world *world, struct tn_mutator *self);
    struct tn_world *world;
    struct tn_mutator *self;
};

static void take_step(void *argument) {
    const struct step *step = argument;
    tn_lock(&step->world->lock);
    step->run_locked(step->world, step->self);
    tn_unlock(&step->world->lock);
}

/* For a step that waits only if the world wants to stop. */
static void take_waiting_step(struct step step) {
    tn_lock(&step.world->lock);
    bool steps_aside = tn_world_wants_to_stop(step.world) && tn_runs_elsewhere(step.self);
    if (!steps_aside) step.run_locked(step.world, step.self);
    tn_unlock(&step.world->lock);
    if (steps_aside) tn_step_aside(step.self, take_step, &step);
}

/* A thread that has stopped the world would wait for itself. */
static void check_not_in_callback(const struct tn_mutator *self) {
    if (self && self->has_stopped_world)
        tn_fatal("thread \"%s\" made a call that may collect while it had the others stopped: in a "
                 "callback, or after tn_fork_prepare()",
                 self->name);
}

void tn_world_join(struct tn_world *world, struct tn_mutator *self) {
    if (self && tn_cas_acq_rel(&self->state, &(unsigned){0}, TN_RUNNING)) /* Note [state] */
        copy_barrier_state(world, self);
    else
        take_waiting_step((struct step){join_locked, world, self});
}

void tn_world_leave(struct tn_world *world, struct tn_mutator *self) {
    check_not_in_callback(self);
    if (self && tn_cas_acq_rel(&self->state, &(unsigned){TN_RUNNING}, 0)) return; /* Note [state] */
    take_step(&(struct step){leave_locked, world, self});
}

void tn_world_yield(struct tn_world *world, struct tn_mutator *self) {
    take_waiting_step((struct step){yield_locked, world, self});
}

void tn_world_make_way(struct tn_world *world) {
    if (tn_world_wants_to_stop(world))
        tn_world_yield(world, NULL);
    else
        tn_os_give_way();
}

bool tn_world_push_in(struct tn_world *world, struct tn_mutator *self) {
    tn_lock(&world->lock);
    bool is_open = !world->is_stopped && !world->hold.is_on;
    if (is_open) run_locked(world, self);
    tn_unlock(&world->lock);
    return is_open;
}

void tn_world_add(struct tn_world *world, struct tn_mutator *m) {
    take_waiting_step((struct step){add_locked, world, m});
}

void tn_world_remove(struct tn_world *world, struct tn_mutator *m) {
    tn_lock(&world->lock);
    tn_list_remove(&m->link);
    tn_fetch_sub(&world->mutator_count, 1);
    leave_locked(world, m);
    tn_unlock(&world->lock);
}

/* ---- Safepoints ---- */

static void name_late_threads(struct tn_world *world) {
    TN_EACH_THREAD (m, world) {
        if (tn_is_running(m))
            tn_warn("SafepointTimeout: thread \"%s\" has not stopped after %zu ms; it must "
                    "allocate, call tn_poll() or enter a blocking region",
                    m->name, (size_t)world->flags->SafepointTimeoutDelay);
    }
}

static void await_all_stopped(struct tn_world *world) {
    uint64_t deadline = TN_NEVER;
    if (world->flags->SafepointTimeout)
        deadline = tn_os_now_ns() +
                   tn_min((size_t)world->flags->SafepointTimeoutDelay, UINT32_MAX) * TN_NS_PER_MS;
    while (world->running || world->hold.is_on) {
        if (tn_wait_until(&world->answered, &world->lock, deadline)) continue;
        name_late_threads(world);
        deadline = TN_NEVER;
    }
}

static bool try_stop_locked(struct tn_world *world, struct tn_mutator *self,
                            const char *operation) {
    if (world->stopping) {
        yield_locked(world, self);
        return false;
    }
    uint64_t start_ns = tn_world_now_ns(world);
    leave_locked(world, self);
    tn_store_relaxed(&world->stopping, true);
    tn_world_watch_locked(world);
    await_all_stopped(world);
    world->is_stopped = true;
    world->safepoint = (struct tn_safepoint_record){
        operation, {start_ns, 0}, tn_world_now_ns(world) - start_ns, world->mutator_count};
    return true;
}

/* `self` runs at once, even if a fork is being held for: it may have an object to finish. */
static void release(struct tn_world *world, struct tn_mutator *self) {
    tn_lock(&world->lock);
    while (world->hold.is_on && world->hold.is_prepared) tn_wait(&world->resumed, &world->lock);
    world->is_stopped = world->hold.is_prepared = false;
    tn_store_relaxed(&world->stopping, false);
    world->running += world->waiting;
    world->waiting = 0;
    world->resumptions++;
    tn_world_let_go_locked(world);
    run_locked(world, self);
    tn_wake_all(&world->resumed);
    tn_wake_all(&world->answered);
    tn_unlock(&world->lock);
}

struct stop {
    struct tn_mutator *self;
    const char *operation;
    bool succeeded;
};

/* A callback of this safepoint may use the thread's other heaps, so it must run in them again. If
 * one is at a safepoint, whose callback may want this heap, this one gives way. */
static void try_stop_aside(void *argument) {
    struct stop *stop = argument;
    struct tn_world *world = stop->self->world;
    tn_lock(&world->lock);
    stop->succeeded = try_stop_locked(world, stop->self, stop->operation);
    tn_unlock(&world->lock);
    if (!stop->succeeded || !tn_push_in_elsewhere(stop->self)) return;
    release(world, stop->self);
    stop->succeeded = false;
}

/* Whether a running mutator that is about to stop the world may have to wait for that. */
static bool may_wait_locked(struct tn_world *world) {
    tn_world_watch_locked(world);
    return world->running > 1 || tn_world_wants_to_stop(world);
}

bool tn_world_try_stop(struct tn_world *world, struct tn_mutator *self, const char *operation) {
    tn_world_check_not_lost(world);
    check_not_in_callback(self);
    struct stop stop = {self, operation, false};
    tn_lock(&world->lock);
    bool steps_aside = tn_runs_elsewhere(self) && may_wait_locked(world);
    if (!steps_aside) stop.succeeded = try_stop_locked(world, self, operation);
    tn_unlock(&world->lock);
    if (steps_aside) tn_step_aside(self, try_stop_aside, &stop);
    if (!stop.succeeded) return false;
    if (self) {
        self->has_stopped_world = true;
        self->cancel_state = tn_defer_cancellation(); /* Invariant [no cancellation] */
    }
    tn_own_threads_start_missed(&world->own_threads);
    if (operation) world->hooks.stopped(world->hooks.context, world->safepoint.span.start_ns);
    return true;
}

void tn_world_resume(struct tn_world *world, struct tn_mutator *self) {
    world->safepoint.span.end_ns = tn_world_now_ns(world);
    bool is_reported = world->safepoint.operation;
    if (is_reported) world->hooks.report(world->hooks.context, &world->safepoint);
    release(world, self);
    if (is_reported) world->hooks.resumed(world->hooks.context);
    if (!self) return;
    self->has_stopped_world = false;
    tn_restore_cancellation(&self->cancel_state);
}

struct operation {
    struct tn_world *world;
    struct tn_mutator *self;
    const char *name;
    void (*function)(void *);
    void *argument;
    bool ran;
};

static void try_operation(void *argument) {
    struct operation *operation = argument;
    operation->ran = tn_world_try_stop(operation->world, operation->self, operation->name);
    if (!operation->ran) return;
    operation->function(operation->argument);
    tn_world_resume(operation->world, operation->self);
}

bool tn_try_at_safepoint(struct tn_world *world, struct tn_mutator *self, const char *operation,
                         void (*function)(void *), void *argument) {
    struct operation attempt = {world, self, operation, function, argument, false};
    if (self)
        tn_with_stack_view(self, try_operation, &attempt);
    else
        try_operation(&attempt);
    return attempt.ran;
}

void tn_at_safepoint(struct tn_world *world, struct tn_mutator *self, const char *operation,
                     void (*function)(void *), void *argument) {
    while (!tn_try_at_safepoint(world, self, operation, function, argument)) continue;
}

/* ---- Handshakes ---- */

/* Several may be under way. An answer that is still owed to an earlier one serves for this too. */
void tn_world_handshake(struct tn_world *world, uint8_t *cards) {
    tn_lock(&world->lock);
    if (cards) tn_store_relaxed(&world->cards, cards); /* Note [state] */
    uint64_t handshake = ++world->handshakes;
    TN_EACH_THREAD (m, world) {
        watch_locked(world, m);
        if (!tn_is_running(m) || m->owes_answer) continue;
        m->owes_answer = true;
        world->unanswered++;
    }
    tn_world_let_go_locked(world);
    leave_locked(world, NULL);
    while (world->unanswered && world->answered_handshakes < handshake)
        tn_wait(&world->answered, &world->lock);
    join_locked(world, NULL);
    tn_unlock(&world->lock);
}
