#include "mutator/world.h"

#include "os/clock.h"

void tn_world_init(struct tn_world *world, const struct tn_flags *flags, struct tn_probes *probes,
                   uint8_t *cards) {
    world->flags = flags;
    world->probes = probes;
    world->cards = cards;
    tn_list_init(&world->mutators);
    tn_world_reset_locks(world);
}

void tn_world_reset_locks(struct tn_world *world) {
    tn_mutex_init(&world->lock);
    tn_condition_init(&world->answered);
    tn_condition_init(&world->resumed);
    world->waiting = 0;
}

uint64_t tn_world_now_ns(const struct tn_world *world) {
    return tn_os_now_ns() - world->epoch_ns + 1;
}

static void sync_locked(struct tn_world *world, struct tn_mutator *m) {
    m->fast.cards = (uintptr_t)world->cards;
    m->fast.marking = world->marking;
    m->seen_handshake = world->handshakes;
    m->running = true;
    tn_store_relaxed(&m->fast.poll, world->stopping || world->hooks.stress);
}

/* A waiter is counted as running by the thread that resumes the world, before it wakes. So it makes
 * progress even if that thread at once stops the world again. */
static void join_locked(struct tn_world *world, struct tn_mutator *self) {
    if (world->stopping) {
        world->waiting++;
        for (uint64_t seen = world->resumptions; seen == world->resumptions;)
            tn_wait(&world->resumed, &world->lock);
    } else {
        world->running++;
    }
    if (self) sync_locked(world, self);
}

static void leave_locked(struct tn_world *world, struct tn_mutator *self) {
    if (self) {
        tn_satb_flush(self);
        self->running = false;
    }
    world->running--;
    tn_wake_all(&world->answered);
}

static void yield_locked(struct tn_world *world, struct tn_mutator *self) {
    leave_locked(world, self);
    join_locked(world, self);
}

static void with_lock(void (*step)(struct tn_world *, struct tn_mutator *), struct tn_world *world,
                      struct tn_mutator *self) {
    tn_lock(&world->lock);
    step(world, self);
    tn_unlock(&world->lock);
}

void tn_world_join(struct tn_world *world, struct tn_mutator *self) {
    with_lock(join_locked, world, self);
}

void tn_world_leave(struct tn_world *world, struct tn_mutator *self) {
    with_lock(leave_locked, world, self);
}

void tn_world_yield(struct tn_world *world, struct tn_mutator *self) {
    with_lock(yield_locked, world, self);
}

/* The list changes only under a running thread, so a safepoint reads it without the lock. */
void tn_world_add(struct tn_world *world, struct tn_mutator *m) {
    tn_lock(&world->lock);
    join_locked(world, m);
    tn_list_append(&world->mutators, &m->link);
    tn_fetch_add(&world->mutator_count, 1);
    tn_unlock(&world->lock);
}

void tn_world_remove(struct tn_world *world, struct tn_mutator *m) {
    tn_lock(&world->lock);
    tn_list_remove(&m->link);
    tn_fetch_sub(&world->mutator_count, 1);
    leave_locked(world, m);
    tn_unlock(&world->lock);
}

static void ask_mutators_to_poll(struct tn_world *world) {
    TN_EACH_THREAD (m, world) tn_store_relaxed(&m->fast.poll, true);
}

static void name_late_threads(struct tn_world *world) {
    TN_EACH_THREAD (m, world) {
        if (m->running)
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
    while (world->running) {
        if (tn_wait_until(&world->answered, &world->lock, deadline)) continue;
        name_late_threads(world);
        deadline = TN_NEVER;
    }
}

bool tn_world_try_stop(struct tn_world *world, struct tn_mutator *self, const char *operation) {
    tn_lock(&world->lock);
    bool first = !world->stopping;
    if (first) {
        uint64_t start_ns = tn_world_now_ns(world);
        leave_locked(world, self);
        tn_store_relaxed(&world->stopping, true);
        ask_mutators_to_poll(world);
        await_all_stopped(world);
        if (self) self->has_stopped_world = true;
        world->safepoint = (struct tn_safepoint_record){
            operation, {start_ns, 0}, tn_world_now_ns(world) - start_ns, world->mutator_count};
    } else {
        yield_locked(world, self);
    }
    tn_unlock(&world->lock);
    if (first && operation)
        world->hooks.stopped(world->hooks.context, world->safepoint.span.start_ns);
    return first;
}

void tn_world_resume(struct tn_world *world, struct tn_mutator *self) {
    world->safepoint.span.end_ns = tn_world_now_ns(world);
    if (world->safepoint.operation) world->hooks.report(world->hooks.context, &world->safepoint);
    tn_lock(&world->lock);
    if (self) self->has_stopped_world = false;
    tn_store_relaxed(&world->stopping, false);
    world->running += world->waiting;
    world->waiting = 0;
    world->resumptions++;
    join_locked(world, self);
    tn_wake_all(&world->resumed);
    tn_unlock(&world->lock);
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

static bool all_have_seen(struct tn_world *world, uint64_t handshake) {
    TN_EACH_THREAD (m, world) {
        if (m->running && m->seen_handshake < handshake) return false;
    }
    return true;
}

void tn_world_handshake(struct tn_world *world, uint8_t *cards) {
    tn_lock(&world->lock);
    if (cards) world->cards = cards;
    uint64_t handshake = ++world->handshakes;
    ask_mutators_to_poll(world);
    leave_locked(world, NULL);
    while (!all_have_seen(world, handshake)) tn_wait(&world->answered, &world->lock);
    join_locked(world, NULL);
    tn_unlock(&world->lock);
}
