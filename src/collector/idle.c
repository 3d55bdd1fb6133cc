#include "collector/idle.h"

#include "collector/cycle.h"

#define QUIET_NS (500 * TN_NS_PER_MS)
/* A program is idle if it allocates less than this part of its young generation in that time. */
#define QUIET_DIVISOR 16
/* One may have begun before the program came to rest. The limit is for live data that is over a
 * given marking threshold, where every pause starts another. */
#define MOST_CYCLES 3

static bool is_cycle_active(const struct tn_collector *gc) {
    return gc->cycle && tn_cycle_is_active(gc->cycle);
}

/* Not if the heap is being destroyed, or the program's last thread is waiting to end. */
static bool is_wanted(const struct tn_collector *gc) {
    return !(gc->cycle && gc->cycle->closed) &&
           !tn_own_threads_are_dismissed(&gc->world.own_threads);
}

static void collect(void *argument) {
    struct tn_collector *gc = argument;
    if (!is_wanted(gc)) return;
    gc->idle.has_shrunk = false; /* so that a full collection in here does not signal us */
    gc->ops->collect_young(gc, TN_CAUSE_PERIODIC);
    tn_trim_working_memory(gc);
    gc->idle.has_shrunk = true;
    tn_store_relaxed(&gc->idle.wakes_on_allocation, true);
}

/* Returns false if there was none. */
static bool await_cycle(struct tn_collector *gc) {
    if (!is_cycle_active(gc)) return false;
    uint64_t cycles = gc->cycle->begun;
    tn_world_leave(&gc->world, NULL);
    tn_cycle_await(gc->cycle, cycles, TN_NEVER);
    tn_world_join(&gc->world, NULL);
    return true;
}

/* Each step is a young pause. It may start a cycle, and one after the cycle frees what that found.
 */
static void collect_until_done(struct tn_collector *gc) {
    uint64_t allocated_bytes = tn_load_relaxed(&gc->allocated_bytes);
    for (unsigned cycles = 0; cycles < MOST_CYCLES && is_wanted(gc);) {
        /* A thread that runs without polling would hold up a safepoint, and with it every other
         * thread. It holds up a handshake instead. */
        tn_world_handshake(&gc->world, NULL);
        if (tn_load_relaxed(&gc->allocated_bytes) > allocated_bytes + gc->sizing.sizes.young_bytes)
            return;
        tn_at_safepoint(&gc->world, NULL, "PeriodicCollection", collect, gc);
        if (await_cycle(gc))
            cycles++;
        else if (!gc->ops->has_garbage_to_free || !gc->ops->has_garbage_to_free(gc))
            return;
    }
}

/* Returns false if the thread is to end. Signals do not cut the wait short. */
static bool sleep_until(struct tn_collector *gc, uint64_t end_ns) {
    for (uint64_t now_ns; (now_ns = tn_now_ns(gc)) < end_ns;)
        if (!tn_service_sleep(&gc->idle.thread, end_ns - now_ns)) return false;
    return true;
}

static void watch(void *argument) {
    struct tn_collector *gc = argument;
    const struct tn_history *history = &gc->sizing.history;
    gc->idle.is_watching = true;
    while (tn_has_memory_at_stake(gc)) {
        uint64_t allocated_bytes = tn_load_relaxed(&gc->allocated_bytes),
                 marked_ns = history->marked_ns;
        uint64_t stale_ns = tn_stale_at_ns(history, true), now_ns = tn_now_ns(gc);
        bool awaits_staleness = gc->idle.has_shrunk && stale_ns > now_ns + QUIET_NS;
        if (awaits_staleness) {
            if (!tn_service_sleep(&gc->idle.thread, stale_ns - QUIET_NS - now_ns)) break;
            continue;
        }
        if (!sleep_until(gc, now_ns + QUIET_NS)) break;
        if (tn_load_relaxed(&gc->allocated_bytes) >
            allocated_bytes + gc->sizing.sizes.young_bytes / QUIET_DIVISOR)
            continue;
        collect_until_done(gc);
        if (history->marked_ns != marked_ns) break;
    }
    gc->idle.is_watching = false;
}

void tn_idle_watch_init(struct tn_collector *gc) {
    gc->idle.thread = (struct tn_service){
        .world = &gc->world, .name = "tenure-idle", .serve = watch, .context = gc};
    tn_service_init(&gc->idle.thread);
}

void tn_idle_watch_stop(struct tn_idle_watch *watch) { tn_service_stop(&watch->thread); }

void tn_idle_watch_note_pause(struct tn_collector *gc, const struct tn_pause_record *pause) {
    struct tn_idle_watch *idle = &gc->idle;
    if (!gc->flags->modes.watches_for_idleness || pause->cause == TN_CAUSE_PERIODIC) return;
    bool was_waiting_long =
        idle->has_shrunk && (tn_span_ran(pause->evacuation.span) || pause->kind == TN_EVENT_FULL);
    if (was_waiting_long) idle->has_shrunk = false;
    if (idle->is_watching ? was_waiting_long : tn_has_memory_at_stake(gc))
        tn_service_signal(&idle->thread);
}
