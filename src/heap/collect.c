/* Collections that the program asks for. */
#include <tenure.h>

#include "collector/cycle.h"
#include "heap/heap.h"
#include "mutator/blocking.h"

struct collection {
    struct tn_collector *gc;
    enum tn_cause cause;
    bool clears_soft;
    bool started;    /* a cycle, rather than finding one active */
    uint64_t cycles; /* begun so far; 0 if none is active */
};

static void young_pause(void *argument) {
    struct collection *c = argument;
    c->gc->ops->collect_young(c->gc, c->cause);
}

static void full_pause(void *argument) {
    struct collection *c = argument;
    c->gc->ops->collect_full(c->gc, c->cause, c->clears_soft);
}

void tn_collect_full(struct tn_mutator *m, enum tn_cause cause, bool clears_soft) {
    tn_at_safepoint(
        m->world, m, "CollectFull", full_pause,
        &(struct collection){.gc = tn_collector_of(m), .cause = cause, .clears_soft = clears_soft});
}

void tn_collect_for_bypass(struct tn_mutator *m, enum tn_cause cause) {
    struct collection c = {.gc = tn_collector_of(m), .cause = cause};
    if (tn_bypass_calls_for_pause(&c.gc->sizing, c.gc->flags))
        tn_sizing_let_cycle_catch_up(c.gc, m);
    while (tn_bypass_calls_for_pause(&c.gc->sizing, c.gc->flags) &&
           !tn_try_at_safepoint(m->world, m, "CollectForAllocation", young_pause, &c))
        continue;
}

static void start_cycle(void *argument) {
    struct collection *c = argument;
    struct tn_cycle *cycle = c->gc->cycle;
    c->started = tn_cycle_is_ready(cycle);
    if (c->started) c->gc->ops->start_cycle(c->gc, c->cause);
    c->cycles = tn_cycle_is_active(cycle) ? cycle->begun : 0;
}

static void *await_cycle(void *argument) {
    struct collection *c = argument;
    tn_cycle_await(c->gc->cycle, c->cycles, TN_NEVER);
    return NULL;
}

/* A cycle that was active already may miss what has died since it began, so a caller that waits
 * gets a later one. */
bool tn_collect_concurrently(struct tn_mutator *m, enum tn_cause cause, bool waits) {
    struct collection c = {.gc = tn_collector_of(m), .cause = cause};
    if (!c.gc->cycle) return false;
    for (uint64_t first_seen = 0;; first_seen = first_seen ? first_seen : c.cycles) {
        if (!waits && tn_cycle_is_live(c.gc->cycle)) return true;
        tn_at_safepoint(m->world, m, "StartCycle", start_cycle, &c);
        if (!c.cycles) return false;
        if (!waits && (c.started || tn_cycle_is_live(c.gc->cycle))) return true;
        tn_wait_blocked(m, await_cycle, &c);
        if (waits && (c.started || (first_seen && c.cycles > first_seen))) return true;
    }
}

static void collect_explicitly(struct tn_mutator *m, bool concurrently, bool waits) {
    if (!concurrently || !tn_collect_concurrently(m, TN_CAUSE_SYSTEM_GC, waits))
        tn_collect_full(m, TN_CAUSE_SYSTEM_GC, false);
}

static TN_NOINLINE void collect(tn_thread *t, tn_collection what) {
    TN_COVER_TOP_OF_FRAME();
    struct tn_mutator *m = tn_mutator_of(t);
    struct tn_collector *gc = tn_collector_of(m);
    if (!tn_may_use_heap(m, "collecting")) return;
    switch (what) {
    case TN_COLLECT_EXPLICIT:
        if (!gc->flags->DisableExplicitGC)
            collect_explicitly(m, gc->flags->ExplicitGCInvokesConcurrent, true);
        break;
    case TN_COLLECT_YOUNG:
        tn_at_safepoint(m->world, m, "CollectYoung", young_pause,
                        &(struct collection){.gc = gc, .cause = TN_CAUSE_SYSTEM_GC});
        break;
    case TN_COLLECT_FULL: collect_explicitly(m, false, true); break;
    case TN_COLLECT_CONCURRENT: collect_explicitly(m, true, true); break;
    case TN_COLLECT_START_CYCLE: collect_explicitly(m, true, false); break;
    default: tn_misuse(m, "tn_collect() with the unknown kind %d", (int)what);
    }
}

void tn_collect(tn_thread *t, tn_collection what) {
    if (tn_mutator_of(t)->world->conservative) tn_os_wipe_stack_below();
    collect(t, what);
}

struct soft_max {
    struct tn_collector *gc;
    size_t bytes;
};

/* A pause has the sizer decide anew, and starts a marking if old is then over its target. */
static void set_soft_max(void *argument) {
    const struct soft_max *max = argument;
    tn_sizing_set_soft_max(&max->gc->sizing, max->bytes);
    max->gc->ops->collect_young(max->gc, TN_CAUSE_ERGONOMICS);
}

bool tn_set_soft_max_heap(tn_thread *t, size_t bytes) {
    struct tn_mutator *m = tn_mutator_of(t);
    struct tn_collector *gc = tn_collector_of(m);
    if (!tn_may_use_heap(m, "setting the soft maximum")) return false;
    if (!gc->flags->modes.follows_live_data)
        return tn_fail(&m->error, TN_ERROR_INVALID,
                       "a soft maximum needs FollowLiveData, which is off");
    tn_at_safepoint(m->world, m, "SetSoftMaxHeap", set_soft_max, &(struct soft_max){gc, bytes});
    return true;
}
