/* Forking. The other threads are stopped across it, so the child has a heap as at a safepoint: one
 * that a full collection could take over, whatever a concurrent thread was doing. The program stops
 * them with tn_fork_prepare(), or else process.c holds them. */
#include <tenure/heap.h>

#include "heap/heap.h"
#include "mutator/hold.h"
#include "report/report.h"

static void stop_for_fork(void *mutator) {
    struct tn_mutator *m = mutator;
    while (!tn_world_try_stop(m->world, m, "Fork")) continue;
    tn_world_mark_prepared(m->world);
}

void tn_fork_prepare(tn_thread *t) { tn_with_stack_view(tn_mutator_of(t), stop_for_fork, t); }

void tn_fork_parent(tn_thread *t) { tn_world_resume(tn_mutator_of(t)->world, tn_mutator_of(t)); }

/* Those that a thread can hold without running, or that a call takes without asking whether it may
 * use the heap. */
static void reset_locks(tn_heap *heap) {
    struct tn_collector *gc = heap->gc;
    tn_probes_init(&heap->probes);
    tn_mutex_init(&heap->queue_lock);
    tn_condition_init(&heap->enqueued);
    tn_large_objects_init(&heap->large);
    tn_reporter_after_fork_lazily(heap->reporter);
    tn_world_reset_locks(&gc->world);
    tn_own_threads_forget(&gc->world.own_threads);
    tn_workers_after_fork(&gc->workers);
    tn_mutex_init(&gc->metaspace.lock);
    tn_root_set_reset_locks(&gc->roots);
}

/* Ends what the other threads were doing. It moves no object. `self` may be NULL. */
static void take_over(tn_heap *heap, struct tn_mutator *self) {
    struct tn_collector *gc = heap->gc;
    tn_retire_all_tlabs(gc);
    gc->ops->after_fork(gc);
    gc->idle.is_watching = false;
    heap->untouched = (struct tn_untouched){0};
    TN_EACH_THREAD (m, &gc->world) {
        m->satb_count = 0;
        if (m == self) continue;
        if (m->roots && m->roots->unfinished)
            tn_offsets_catch_up(&gc->memory, m->roots->unfinished);
        tn_fiber_abandon(m);
        tn_thread_roots_remove(m);
        tn_list_remove(&m->link);
        tn_mutator_free(m);
    }
    gc->world.mutator_count = self != NULL;
    if (self) self->id = tn_os_own_id();
}

void tn_fork_child(tn_thread *t) {
    struct tn_mutator *self = tn_mutator_of(t);
    tn_heap *heap = tn_heap_of(self);
    reset_locks(heap);
    take_over(heap, self);
    tn_reporter_after_fork(heap->reporter);
    tn_world_resume(self->world, self);
}

/* Sends each use of the heap to tn_refuse_caller(). */
static void shut_out(struct tn_mutator *m) {
    m->id = (tn_thread_id){0};
    m->fast.alloc_end = m->fast.alloc_top;
    m->fast.marking = m->world->marking = false;
    m->satb_count = 0;
}

/* Most such children call exec() next, so this starts no thread and opens no file. */
void tn_heap_after_fork(tn_heap *heap) {
    struct tn_world *world = &heap->gc->world;
    struct tn_mutator *self = tn_key_get(heap->attachment);
    tn_world_end_hold_in_child(world, self);
    if (world->hold.is_prepared) return; /* tn_fork_child() comes next */
    reset_locks(heap);
    if (world->hold.is_lost) {
        if (self) shut_out(self);
        return;
    }
    bool was_stopped = world->is_stopped;
    world->own_threads.are_postponed = world->is_stopped = true; /* there is no other thread */
    take_over(heap, self);
    world->is_stopped = was_stopped;
    world->own_threads.are_postponed = false;
    if (self && tn_is_running(self)) tn_world_start_locked(world, self);
}
