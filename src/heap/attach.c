/* Attaching and detaching threads, and forking with them. */
#include <stdio.h>
#include <stdlib.h>
#include <tenure/thread.h>

#include "collector/cycle.h"
#include "heap/heap.h"
#include "mutator/blocking.h"
#include "os/thread.h"
#include "report/report.h"

void tn_mutator_free(struct tn_mutator *m) {
    tn_blocking_discard(m);
    tn_os_release(&m->frames);
    free(m);
}

static struct tn_mutator *new_mutator(tn_heap *heap, const char *name) {
    struct tn_collector *gc = heap->gc;
    /* Whole cache lines: the allocation pointer must not share one with another thread's. */
    struct tn_mutator *m = tn_calloc(gc->probes, 1, tn_align_up(sizeof *m, TN_CACHE_LINE));
    if (!m) return NULL;
    if (!tn_os_reserve(gc->probes, &m->frames, 2 * heap->frame_bytes, 0) ||
        (gc->world.conservative && !tn_os_stack_bounds(&m->stack.start, &m->stack.end))) {
        tn_mutator_free(m);
        return NULL;
    }
    m->world = &gc->world;
    m->memory = &gc->memory;
    m->id = pthread_self();
    m->attach_depth = 1;
    m->hash_state = tn_fetch_add(&heap->attachments, 1) << 40;
    snprintf(m->name, sizeof m->name, "%s", name ? name : "unnamed");
    m->fast.type_bits = ~UINT64_C(0) << TN_TYPE_SHIFT;
    m->fast.compressed_base = gc->memory.model.compressed_base;
    for (int is_value = 0; is_value < 2; is_value++) {
        m->fast.frame_top[is_value] = tn_frames_bottom(m, is_value ? TN_VALUE : TN_POINTER);
        m->fast.frame_end[is_value] = m->fast.frame_top[is_value] + heap->frame_bytes;
    }
    return m;
}

tn_thread *tn_attach(tn_heap *heap, const char *name) {
    struct tn_mutator *m = pthread_getspecific(heap->attachment);
    if (m) {
        if (!tn_blocking_suspend(m)) return NULL;
        m->attach_depth++;
        return &m->fast;
    }
    m = new_mutator(heap, name);
    if (!m) return NULL;
    if (pthread_setspecific(heap->attachment, m) != 0) {
        tn_mutator_free(m);
        return NULL;
    }
    tn_world_add(m->world, m);
    return &m->fast;
}

void tn_mutator_exit(void *mutator) {
    struct tn_mutator *m = mutator;
    if (!m->running) tn_world_join(m->world, m);
    tn_retire_tlab(tn_collector_of(m), m);
    pthread_setspecific(tn_heap_of(m)->attachment, NULL);
    tn_world_remove(m->world, m);
    tn_mutator_free(m);
}

void tn_detach(tn_thread *t) {
    struct tn_mutator *m = tn_mutator_of(t);
    if (!pthread_equal(m->id, pthread_self()))
        tn_refuse_caller(m, "detaching");
    else if (--m->attach_depth)
        tn_blocking_restore(m);
    else
        tn_mutator_exit(m);
}

tn_thread *tn_current_thread(tn_heap *heap) { return pthread_getspecific(heap->attachment); }
tn_heap *tn_thread_heap(tn_thread *t) { return tn_heap_of(tn_mutator_of(t)); }

/* ---- Forking. The world is stopped across it, so the child has a heap at a safepoint: one that a
 * full collection could take over, whatever a concurrent thread was doing. ---- */

static void stop_for_fork(void *mutator) {
    struct tn_mutator *m = mutator;
    while (!tn_world_try_stop(m->world, m, "Fork")) continue;
}

void tn_fork_prepare(tn_thread *t) { tn_with_stack_view(tn_mutator_of(t), stop_for_fork, t); }

void tn_fork_parent(tn_thread *t) { tn_world_resume(tn_mutator_of(t)->world, tn_mutator_of(t)); }

void tn_fork_child(tn_thread *t) {
    struct tn_mutator *self = tn_mutator_of(t);
    tn_heap *heap = tn_heap_of(self);
    struct tn_collector *gc = heap->gc;
    tn_probes_init(&heap->probes);
    tn_mutex_init(&heap->queue_lock);
    tn_condition_init(&heap->enqueued);
    tn_reporter_after_fork(heap->reporter);
    tn_world_reset_locks(&gc->world);
    tn_workers_forget_threads(&gc->workers);
    tn_service_init(&gc->prefaulter.thread);
    gc->ops->after_fork(gc);

    tn_retire_all_tlabs(gc);
    TN_EACH_THREAD (m, &gc->world) {
        if (m == self) continue;
        tn_list_remove(&m->link);
        tn_mutator_free(m);
    }
    gc->world.mutator_count = 1;
    self->id = pthread_self();
    tn_world_resume(&gc->world, self);
}
