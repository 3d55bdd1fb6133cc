/* Attaching and detaching threads. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tenure/thread.h>

#include "heap/process.h"
#include "mutator/blocking.h"
#include "os/limits.h"
#include "os/sanitizer.h"

#define LEAST_FRAME_BYTES TN_MB
#define MOST_FRAME_BYTES (64 * TN_MB)
#define FRAMES_IN_ADDRESS_SPACE 64

void tn_mutator_free(struct tn_mutator *m) {
    tn_blocking_discard(m);
    tn_os_leak_roots_remove(m->frames.start, m->frames.bytes);
    tn_os_release(&m->frames);
    tn_heap *heap = tn_heap_of(m);
    if (!tn_load_relaxed(&heap->fiber_type)) {
        free(m);
        return;
    }
    /* Note [moved frames] */
    for (int kind = 0; kind < 2; kind++) tn_store_relaxed(&m->fast.frame_top[kind], 0);
    m->fast.poll = false;
    memset(&m->tlab_end, 0, sizeof *m - offsetof(struct tn_mutator, tlab_end));
    tn_lock(&heap->gc->roots.fibers.lock);
    tn_list_append(&heap->spare_attachments, &m->link);
    tn_unlock(&heap->gc->roots.fibers.lock);
}

static struct tn_mutator *blank_mutator(tn_heap *heap) {
    struct tn_collector *gc = heap->gc;
    tn_lock(&gc->roots.fibers.lock);
    struct tn_list *spare = heap->spare_attachments.next;
    tn_list_remove(spare);
    tn_unlock(&gc->roots.fibers.lock);
    if (spare != &heap->spare_attachments) return TN_CONTAINER_OF(spare, struct tn_mutator, link);
    /* Whole cache lines: the allocation pointer must not share one with another thread's. */
    struct tn_mutator *m = tn_calloc(gc->probes, 1, tn_align_up(sizeof *m, TN_CACHE_LINE));
    if (!m) return NULL;
    m->world = &gc->world;
    m->memory = &gc->memory;
    return m;
}

/* Inline code pushes frames, so all of their memory is committed from the start. They nest like the
 * calls that make them, so a thread gets as much as it has stack. The process's first stack has no
 * fixed size, and there is only one. */
static size_t default_frame_bytes(void) {
    struct tn_c_stack stack;
    size_t bytes = tn_os_stack_find(&stack) && !stack.grows ? stack.high - stack.low : SIZE_MAX;
    bytes = tn_min(bytes, tn_address_space_left() / FRAMES_IN_ADDRESS_SPACE);
    return tn_align_up(tn_clamp(bytes, LEAST_FRAME_BYTES, MOST_FRAME_BYTES), 64 * TN_KB);
}

static struct tn_mutator *new_mutator(tn_heap *heap, const char *name) {
    struct tn_collector *gc = heap->gc;
    struct tn_mutator *m = blank_mutator(heap);
    if (!m) return NULL;
    size_t frame_bytes = heap->frame_bytes ? heap->frame_bytes : default_frame_bytes();
    if ((gc->world.conservative && !tn_os_stack_find(&m->stack)) ||
        !tn_os_map(gc->probes, &m->frames, 2 * frame_bytes)) {
        tn_mutator_free(m);
        return NULL;
    }
    tn_os_leak_roots_add(m->frames.start, m->frames.bytes);
    m->current_frames = &m->own_frames;
    m->current_stack = &m->stack;
    m->id = tn_os_own_id();
    m->attach_depth = 1;
    m->hash_state = tn_fetch_add(&heap->attachments, 1) << 40;
    snprintf(m->name, sizeof m->name, "%s", name ? name : "unnamed");
    m->fast.type_bits = ~UINT64_C(0) << TN_TYPE_SHIFT;
    m->fast.compressed_base = gc->memory.model.compressed_base;
    for (int is_value = 0; is_value < 2; is_value++) {
        uintptr_t bottom = m->own_frames.bottom[is_value] =
            m->frames.start + is_value * frame_bytes;
        tn_store_relaxed(&m->fast.frame_top[is_value], bottom);
        m->fast.frame_end[is_value] = m->own_frames.end[is_value] = bottom + frame_bytes;
    }
    return m;
}

tn_thread *tn_attach(tn_heap *heap, const char *name) {
    tn_world_check_not_lost(&heap->gc->world);
    struct tn_mutator *m = tn_key_get(heap->attachment);
    if (m) {
        if (!tn_blocking_suspend(m)) return NULL;
        m->attach_depth++;
        return &m->fast;
    }
    m = new_mutator(heap, name);
    if (!m) return NULL;
    if (!tn_key_set(heap->attachment, m) || !tn_process_add_attachment(m)) {
        tn_key_set(heap->attachment, NULL);
        tn_mutator_free(m);
        return NULL;
    }
    tn_world_add(m->world, m);
    if (tn_thread_roots_add(&heap->gc->roots, m)) return &m->fast;
    tn_mutator_exit(m);
    return NULL;
}

void tn_mutator_exit(void *mutator) {
    struct tn_mutator *m = mutator;
    if (m->has_stopped_world) tn_world_resume(m->world, m); /* it ended in a heap walk */
    if (!tn_is_running(m)) tn_world_join(m->world, m);
    tn_key_set(tn_heap_of(m)->attachment, NULL);
    tn_process_remove_attachment(m);
    if (m->world->hold.is_lost) return;
    tn_retire_tlab(tn_collector_of(m), m);
    tn_fiber_abandon(m);
    tn_thread_roots_remove(m);
    tn_world_remove(m->world, m);
    tn_mutator_free(m);
}

void tn_detach(tn_thread *t) {
    struct tn_mutator *m = tn_mutator_of(t);
    if (!tn_os_is_own_id(m->id) && !m->world->hold.is_lost)
        tn_refuse_caller(m, "detaching");
    else if (m->attach_depth == 1 && m->roots->fiber && !m->world->hold.is_lost)
        tn_misuse(m, "detaching in a fiber; switch to the thread's own stack first");
    else if (--m->attach_depth)
        tn_blocking_restore(m);
    else
        tn_mutator_exit(m);
}

tn_thread *tn_current_thread(tn_heap *heap) { return tn_key_get(heap->attachment); }
tn_heap *tn_thread_heap(tn_thread *t) { return tn_heap_of(tn_mutator_of(t)); }
