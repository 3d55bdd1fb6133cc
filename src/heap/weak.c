/* The program's side of references, queues and ephemerons. */
#include <tenure.h>

#include "heap/heap.h"
#include "mutator/blocking.h"
#include "os/clock.h"

static tn_heap *heap_of(tn_thread *t) { return tn_heap_of(tn_mutator_of(t)); }

static enum tn_weakness weakness_of(tn_thread *t, const void *object) {
    return tn_layout_of_type(tn_type_of(t, object))->weakness;
}

/* Relaxed: the marker may be reading it, and either value will do for it. */
static void touch(tn_thread *t, tn_reference *reference) {
    tn_store_relaxed(&reference->last_used_ms, heap_of(t)->gc->soft_clock_ms);
}

static void *read_weakly(tn_thread *t, const tn_ref *slot) {
    return tn_keep_alive(tn_mutator_of(t), tn_load_relaxed(slot));
}

tn_reference *tn_reference_new(tn_thread *t, tn_strength strength, const void *referent,
                               tn_queue *queue, const void *attachment) {
    struct tn_mutator *m = tn_mutator_of(t);
    if ((unsigned)strength > TN_PHANTOM || (strength == TN_FINAL && !queue)) {
        tn_fail(&m->error, TN_ERROR_INVALID,
                strength == TN_FINAL ? "a final reference needs a queue"
                                     : "unknown strength of reference");
        return NULL;
    }
    TN_FRAME(t, f, const void *referent, *queue, *attachment;);
    f->referent = referent;
    f->queue = queue;
    f->attachment = attachment;
    tn_reference *reference = tn_alloc(t, heap_of(t)->builtins.references[strength]);
    if (!reference) return NULL;
    if (strength == TN_FINAL) {
        reference->keeper = tn_handles_add(m, TN_HANDLES_FINALIZABLE, (tn_ref)reference);
        if (!reference->keeper) {
            tn_fail(&m->error, TN_ERROR_SYSTEM, "no memory to register a final reference");
            return NULL;
        }
    }
    touch(t, reference);
    tn_init(t, reference, &reference->queue, f->queue);
    tn_init(t, reference, &reference->attachment, f->attachment);
    tn_init(t, reference, &reference->weak.referent, f->referent);
    return reference;
}

void *tn_reference_get(tn_thread *t, tn_reference *reference) {
    enum tn_weakness weakness = weakness_of(t, reference);
    if (weakness == TN_WEAKNESS_PHANTOM) return NULL;
    if (weakness == TN_WEAKNESS_SOFT) touch(t, reference);
    return read_weakly(t, &reference->weak.referent);
}

void *tn_reference_attachment(tn_thread *t, tn_reference *reference) {
    (void)t;
    return reference->attachment;
}

void tn_reference_clear(tn_thread *t, tn_reference *reference) {
    tn_lock(&heap_of(t)->queue_lock);
    tn_store(t, reference, &reference->weak.referent, NULL);
    tn_store(t, reference, &reference->queue, NULL);
    if (reference->keeper) tn_handles_remove(reference->keeper);
    reference->keeper = NULL;
    tn_unlock(&heap_of(t)->queue_lock);
}

tn_queue *tn_queue_new(tn_thread *t) { return tn_alloc(t, heap_of(t)->builtins.queue); }

static tn_reference *take(tn_thread *t, tn_queue *queue, uint64_t *rounds) {
    tn_lock(&heap_of(t)->queue_lock);
    tn_reference *reference = queue->head;
    if (reference) {
        TN_SET(t, queue, head, reference->next);
        TN_SET(t, reference, next, NULL);
        if (!queue->head) TN_SET(t, queue, tail, NULL);
    }
    *rounds = heap_of(t)->enqueue_rounds;
    tn_unlock(&heap_of(t)->queue_lock);
    return reference;
}

tn_reference *tn_queue_poll(tn_thread *t, tn_queue *queue) {
    uint64_t rounds;
    return take(t, queue, &rounds);
}

struct finalizing {
    tn_thread *thread;
    tn_queue *const *queue; /* a root */
};

static void finalize_all(void *argument) {
    const struct finalizing *finalizing = argument;
    struct tn_collector *gc = heap_of(finalizing->thread)->gc;
    /* This is no collection, so the verifier expects the barrier for what it overwrites. */
    tn_barrier_before(finalizing->thread, &(*finalizing->queue)->tail, TN_POINTER);
    tn_enqueue_waiting_finals(&gc->roots, *finalizing->queue);
    gc->hooks.references_enqueued(gc->hooks.context);
}

void tn_queue_finalize_all(tn_thread *t, tn_queue *queue) {
    struct tn_mutator *m = tn_mutator_of(t);
    if (!tn_may_use_heap(m, "finalizing all")) return;
    TN_FRAME(t, f, tn_queue *queue;);
    f->queue = queue;
    tn_at_safepoint(m->world, m, "FinalizeAll", finalize_all, &(struct finalizing){t, &f->queue});
}

struct wait {
    tn_heap *heap;
    uint64_t rounds, deadline_ns;
    bool timed_out;
};

static void *await_next_round(void *argument) {
    struct wait *wait = argument;
    tn_heap *heap = wait->heap;
    tn_lock(&heap->queue_lock);
    while (heap->enqueue_rounds == wait->rounds && !wait->timed_out)
        wait->timed_out = !tn_wait_until(&heap->enqueued, &heap->queue_lock, wait->deadline_ns);
    tn_unlock(&heap->queue_lock);
    return NULL;
}

tn_reference *tn_queue_wait(tn_thread *t, tn_queue *queue, int64_t timeout_ms) {
    if (!tn_may_use_heap(tn_mutator_of(t), "waiting on a queue")) return NULL;
    bool for_ever = timeout_ms < 0 || timeout_ms > INT64_MAX / (int64_t)TN_NS_PER_MS;
    struct wait wait = {
        .heap = heap_of(t),
        .deadline_ns = for_ever ? TN_NEVER : tn_os_now_ns() + (uint64_t)timeout_ms * TN_NS_PER_MS};
    TN_FRAME(t, f, tn_queue *queue;);
    f->queue = queue;
    tn_reference *reference;
    while (!(reference = take(t, f->queue, &wait.rounds)) && !wait.timed_out)
        tn_wait_blocked(tn_mutator_of(t), await_next_round, &wait);
    return reference;
}

/* ---- Ephemerons ---- */

static tn_kind value_kind(tn_thread *t, const tn_ephemeron *ephemeron) {
    return tn_type_of(t, ephemeron) == heap_of(t)->builtins.pointer_ephemeron ? TN_POINTER
                                                                              : TN_VALUE;
}

static void set_value(tn_thread *t, tn_ephemeron *ephemeron, tn_kind kind, uint64_t word) {
    if (kind != value_kind(t, ephemeron)) {
        tn_misuse(tn_mutator_of(t), "setting an ephemeron of the other kind");
    } else if (ephemeron->weak.referent) {
        tn_barrier_before(t, &ephemeron->value, kind);
        tn_store_relaxed(&ephemeron->value, word);
        tn_barrier_after(t, &ephemeron->value);
    }
}

static tn_ephemeron *new_ephemeron(tn_thread *t, const tn_type *type, const void *key,
                                   uint64_t word) {
    tn_kind kind = type == heap_of(t)->builtins.pointer_ephemeron ? TN_POINTER : TN_VALUE;
    TN_FRAME(t, f, const void *key;);
    TN_FRAME_(t, kind, value, uint64_t word;);
    f->key = key;
    value->word = word;
    tn_ephemeron *ephemeron = tn_alloc(t, type);
    if (ephemeron) {
        tn_init(t, ephemeron, &ephemeron->weak.referent, f->key);
        set_value(t, ephemeron, kind, value->word);
    }
    return ephemeron;
}

tn_ephemeron *tn_ephemeron_new(tn_thread *t, const void *key, const void *object) {
    return new_ephemeron(t, heap_of(t)->builtins.pointer_ephemeron, key, (uintptr_t)object);
}

tn_ephemeron *tn_ephemeron_new_value(tn_thread *t, const void *key, tn_value value) {
    return new_ephemeron(t, heap_of(t)->builtins.value_ephemeron, key, value);
}

tn_ephemeron *tn_ephemeron_new_tagged(tn_thread *t, tn_value key, tn_value value) {
    tn_ref address = tn_decode_value(&tn_mutator_of(t)->memory->model.encoding, key);
    struct tn_tagged_ephemeron *tagged = (struct tn_tagged_ephemeron *)new_ephemeron(
        t, heap_of(t)->builtins.tagged_ephemeron, (void *)(address ? address : TN_IMMEDIATE_KEY),
        value);
    if (!tagged) return NULL;
    tagged->key_bits = key ^ address;
    return &tagged->ephemeron;
}

void *tn_ephemeron_key(tn_thread *t, tn_ephemeron *ephemeron) {
    void *key = read_weakly(t, &ephemeron->weak.referent);
    bool is_tagged = tn_is_a(t, ephemeron, heap_of(t)->builtins.tagged_ephemeron);
    return is_tagged && (tn_ref)key == TN_IMMEDIATE_KEY ? NULL : key;
}

tn_value tn_ephemeron_key_value(tn_thread *t, tn_ephemeron *ephemeron) {
    if (!tn_is_a(t, ephemeron, heap_of(t)->builtins.tagged_ephemeron))
        return tn_misuse(tn_mutator_of(t), "reading the key of an ephemeron that is not tagged");
    if (!tn_load_relaxed(&ephemeron->weak.referent)) return 0;
    return ((struct tn_tagged_ephemeron *)ephemeron)->key_bits |
           (tn_ref)tn_ephemeron_key(t, ephemeron);
}

tn_value tn_ephemeron_get_value(tn_thread *t, tn_ephemeron *ephemeron) {
    uint64_t word = tn_load_relaxed(&ephemeron->value);
    struct tn_mutator *m = tn_mutator_of(t);
    if (t->marking)
        tn_satb_enqueue(
            m, tn_slot_load(&m->memory->model, tn_slot_at(&word, value_kind(t, ephemeron))));
    return word;
}

void *tn_ephemeron_get(tn_thread *t, tn_ephemeron *ephemeron) {
    return (void *)tn_ephemeron_get_value(t, ephemeron);
}

void tn_ephemeron_set(tn_thread *t, tn_ephemeron *ephemeron, const void *object) {
    set_value(t, ephemeron, TN_POINTER, (uintptr_t)object);
}

void tn_ephemeron_set_value(tn_thread *t, tn_ephemeron *ephemeron, tn_value value) {
    set_value(t, ephemeron, TN_VALUE, value);
}
