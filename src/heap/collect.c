/* Collections that the program asks for, and its accounts of external memory. */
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

static void start_cycle(void *argument) {
    struct collection *c = argument;
    struct tn_cycle *cycle = c->gc->cycle;
    c->started = tn_cycle_is_ready(cycle);
    if (c->started) c->gc->ops->start_cycle(c->gc, c->cause);
    c->cycles = tn_cycle_is_active(cycle) ? cycle->begun : 0;
}

static void *await_cycle(void *argument) {
    struct collection *c = argument;
    tn_cycle_await(c->gc->cycle, c->cycles);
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

void tn_collect(tn_thread *t, tn_collection what) {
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

/* ---- External memory. Relaxed: the total is the only word involved. ---- */

static bool charge(struct tn_collector *gc, size_t bytes) {
    size_t limit =
        gc->flags->MaxDirectMemorySize ? gc->flags->MaxDirectMemorySize : gc->flags->MaxHeapSize;
    size_t total = tn_load_relaxed(&gc->roots.external_bytes);
    while (bytes <= limit - total)
        if (tn_cas_relaxed(&gc->roots.external_bytes, &total, total + bytes)) return true;
    return false;
}

/* Owners of large buffers often die young, so the cheap collection comes first. */
static bool charge_or_collect(struct tn_mutator *m, size_t bytes) {
    struct tn_collector *gc = tn_collector_of(m);
    tn_stress_point(m);
    if (charge(gc, bytes)) return true;
    tn_collect(&m->fast, TN_COLLECT_YOUNG);
    if (charge(gc, bytes)) return true;
    tn_collect_full(m, TN_CAUSE_SYSTEM_GC, true);
    if (charge(gc, bytes)) return true;
    tn_out_of_memory(m, TN_ERROR_EXTERNAL_FULL, "Direct buffer memory", bytes);
    return false;
}

bool tn_external_reserve(tn_thread *t, void *owner, size_t bytes) {
    struct tn_mutator *m = tn_mutator_of(t);
    struct tn_root_set *roots = &tn_collector_of(m)->roots;
    if (!tn_may_use_heap(m, "reserving external memory")) return false;
    TN_FRAME(t, f, void *owner;);
    f->owner = owner;
    if (!charge_or_collect(m, bytes)) return false;
    if (!owner) {
        tn_fetch_add(&tn_heap_of(m)->unowned_external_bytes, bytes);
        return true;
    }
    uint64_t *slot = tn_handles_add(&roots->handles[TN_HANDLES_CHARGED], (uintptr_t)f->owner);
    if (!slot) {
        tn_fetch_sub(&roots->external_bytes, bytes);
        return tn_fail(&m->error, TN_ERROR_SYSTEM,
                       "no memory to note the owner of external memory");
    }
    struct tn_handle_block *block = tn_handle_block_of(slot);
    block->charges[slot - block->slots] = bytes;
    return true;
}

bool tn_external_release(tn_thread *t, size_t bytes) {
    struct tn_mutator *m = tn_mutator_of(t);
    size_t *unowned = &tn_heap_of(m)->unowned_external_bytes, total = tn_load_relaxed(unowned);
    do {
        if (bytes > total)
            return tn_misuse(
                m, "releasing %zu external bytes when only %zu are reserved without an owner",
                bytes, total);
    } while (!tn_cas_relaxed(unowned, &total, total - bytes));
    tn_fetch_sub(&tn_collector_of(m)->roots.external_bytes, bytes);
    return true;
}
