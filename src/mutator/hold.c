#include "mutator/hold.h"

#include "os/clock.h"

/* A thread of the program may never stop. The library's work ends, unless a callback is stuck. */
#define PROGRAM_PATIENCE_NS (500 * TN_NS_PER_MS)
#define LIBRARY_PATIENCE_NS (10000 * TN_NS_PER_MS)

void tn_world_rest(struct tn_mutator *m, bool rests) {
    if (!tn_is_running(m)) return;
    tn_lock(&m->world->lock);
    m->is_resting = rests;
    tn_wake_all(&m->world->answered);
    tn_unlock(&m->world->lock);
}

void tn_world_mark_prepared(struct tn_world *world) {
    tn_lock(&world->lock);
    world->hold.is_prepared = true;
    tn_wake_all(&world->answered);
    tn_unlock(&world->lock);
}

void tn_world_hold(struct tn_world *world) {
    tn_lock(&world->lock);
    tn_store_relaxed(&world->hold.is_on, true);
    tn_world_watch_locked(world);
    tn_unlock(&world->lock);
}

static bool is_busy(const struct tn_mutator *m) { return tn_is_running(m) && !m->is_resting; }

static bool is_still(struct tn_world *world) {
    unsigned resting = 0;
    TN_EACH_THREAD (m, world) resting += m->is_resting;
    return world->is_stopped ? world->hold.is_prepared : world->running == resting;
}

static bool is_not_pausing(struct tn_world *world) {
    return !world->is_stopped || world->hold.is_prepared;
}

static bool awaits_no_mutator(struct tn_world *world) {
    TN_EACH_THREAD (m, world) {
        if (is_busy(m) && !m->ignores_fork) return false;
    }
    return true;
}

static bool awaits_no_collector(struct tn_world *world) {
    TN_EACH_THREAD (m, world) {
        if (is_busy(m)) return true; /* so the hold has failed already */
    }
    return is_still(world);
}

static void await_locked(struct tn_world *world, bool (*condition)(struct tn_world *),
                         uint64_t patience_ns) {
    uint64_t deadline_ns = tn_os_now_ns() + patience_ns;
    while (!condition(world) && tn_wait_until(&world->answered, &world->lock, deadline_ns))
        continue;
}

static bool awaits_nobody(struct tn_world *world) {
    return awaits_no_mutator(world) && awaits_no_collector(world);
}

void tn_world_await_hold(struct tn_world *world, const struct tn_mutator *self) {
    /* A callback, or a crash handler, would be waiting for itself. */
    bool is_callback =
        self ? self->has_stopped_world : tn_own_threads_include_caller(&world->own_threads);
    bool waits = !is_callback && !world->hold.is_lost;
    tn_lock(&world->lock);
    if (waits) await_locked(world, is_not_pausing, LIBRARY_PATIENCE_NS);
    if (waits && !world->is_stopped) {
        await_locked(world, awaits_nobody, PROGRAM_PATIENCE_NS);
        await_locked(world, awaits_no_collector, LIBRARY_PATIENCE_NS);
    }
    world->hold.has_failed = !is_still(world);
    TN_EACH_THREAD (m, world) m->ignores_fork = is_busy(m);
    tn_unlock(&world->lock);
}

void tn_world_end_hold(struct tn_world *world) {
    tn_lock(&world->lock);
    tn_store_relaxed(&world->hold.is_on, false);
    tn_world_let_go_locked(world);
    tn_wake_all(&world->resumed);
    tn_wake_all(&world->answered);
    tn_unlock(&world->lock);
}

void tn_world_end_hold_in_child(struct tn_world *world, struct tn_mutator *self) {
    tn_world_reset_locks(world);
    world->hold.is_lost |= world->hold.has_failed;
    if (self) self->owes_answer = false;
    if (self && self->has_stopped_world) return;
    world->stopping = world->is_stopped = world->hold.is_prepared = false;
    world->running = self && tn_is_running(self);
}
