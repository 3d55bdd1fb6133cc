/* References that do not keep an object alive. Once it is no longer strongly reachable:
 *
 *   1. weak references to it are cleared, and soft ones if idle for long or memory is short;
 *   2. if it is finalizable, it comes back to life and its final reference is enqueued;
 *   3. if it is still dead, phantom references, weak handles and ephemerons are cleared;
 *   4. if its type has a destructor, that is due.
 *
 * References, queues and ephemerons are heap objects: they move, and need roots. The functions that
 * make them may collect, keep their own arguments alive meanwhile, and return NULL on failure. */
#ifndef TENURE_WEAK_H
#define TENURE_WEAK_H

#include <tenure/roots.h>

typedef struct tn_reference tn_reference;
typedef struct tn_queue tn_queue;
typedef struct tn_ephemeron tn_ephemeron;
typedef struct tn_weak_handle tn_weak_handle;

typedef enum tn_strength {
    TN_SOFT = 0,
    TN_WEAK = 1,
    TN_FINAL = 2, /* needs a queue, and keeps itself alive until it is enqueued or cleared */
    TN_PHANTOM = 3,
    TN_STRENGTH_OPEN = 0x7fffffff
} tn_strength;

/* When the collector clears a reference that is itself reachable, it appends it to `queue`, once.
 * `attachment` is held strongly, to say what to clean up. Both may be NULL. May collect. */
TN_API tn_reference *tn_reference_new(tn_thread *t, tn_strength strength, const void *referent,
                                      tn_queue *queue, const void *attachment);
/* NULL once cleared, and always for a phantom reference. A final reference that has been enqueued
 * holds its referent strongly. */
TN_API void *tn_reference_get(tn_thread *t, tn_reference *reference);
TN_API void *tn_reference_attachment(tn_thread *t, tn_reference *reference);
/* Clears it without enqueuing it; for a final reference, this cancels finalization. */
TN_API void tn_reference_clear(tn_thread *t, tn_reference *reference);

/* May collect. */
TN_API tn_queue *tn_queue_new(tn_thread *t);
/* Takes the oldest reference, or returns NULL. */
TN_API tn_reference *tn_queue_poll(tn_thread *t, tn_queue *queue);
/* The same, but waits for one; for ever if `timeout_ms` is negative. May collect. */
TN_API tn_reference *tn_queue_wait(tn_thread *t, tn_queue *queue, int64_t timeout_ms);

/* Enqueues every final reference that was made with `queue` and is still waiting, although its
 * referent may be alive: for a runtime that runs all finalizers when it ends. May collect. */
TN_API void tn_queue_finalize_all(tn_thread *t, tn_queue *queue);

/* An ephemeron holds its value only while its key is reachable by other means; after that, key and
 * value read as zero. Its value is a pointer or a tn_value, as it was made. Both may collect. */
TN_API tn_ephemeron *tn_ephemeron_new(tn_thread *t, const void *key, const void *object);
TN_API tn_ephemeron *tn_ephemeron_new_value(tn_thread *t, const void *key, tn_value value);
TN_API void *tn_ephemeron_key(tn_thread *t, tn_ephemeron *ephemeron);
TN_API void *tn_ephemeron_get(tn_thread *t, tn_ephemeron *ephemeron);
TN_API tn_value tn_ephemeron_get_value(tn_thread *t, tn_ephemeron *ephemeron);
/* An ephemeron whose key and value are both tn_values. A key that is no reference never dies. Read
 * the key, tag and all, with the second function. The first may collect. */
TN_API tn_ephemeron *tn_ephemeron_new_tagged(tn_thread *t, tn_value key, tn_value value);
TN_API tn_value tn_ephemeron_key_value(tn_thread *t, tn_ephemeron *ephemeron);
/* These do nothing once the key is gone. */
TN_API void tn_ephemeron_set(tn_thread *t, tn_ephemeron *ephemeron, const void *object);
TN_API void tn_ephemeron_set_value(tn_thread *t, tn_ephemeron *ephemeron, tn_value value);

/* A weak reference outside the heap, as an intern table needs. It does not move. */
TN_API tn_weak_handle *tn_weak_handle_new(tn_thread *t, const void *object);
TN_API void *tn_weak_handle_get(tn_thread *t, const tn_weak_handle *handle);
TN_API void tn_weak_handle_free(tn_thread *t, tn_weak_handle *handle);

/* ---- Weak slots of an owner, for a runtime's own tables: see tn_type_set_roots() ---- */

/* In an owner's callback, in place of tn_visit(). A slot whose target has died is set to zero: at
 * step 1 if `strength` is TN_WEAK, at step 3 if it is TN_PHANTOM. Returns how many this call has
 * cleared. If any, the program is stopped, and the callback may update the owner's plain data. */
TN_API size_t tn_visit_weak(tn_visitor *visitor, tn_strength strength, tn_kind kind, void *slots,
                            size_t count);
/* The same for two slots that make an ephemeron; `value` may be NULL. Returns true if it has
 * cleared both. */
TN_API bool tn_visit_ephemeron(tn_visitor *visitor, tn_kind key_kind, void *key, tn_kind value_kind,
                               void *value);

TN_API void tn_barrier_read_slow(tn_thread *t, const void *slot, tn_kind kind);

/* Call it when you take a reference from such a slot, key or value, before anything that may
 * collect. `kind` may be a union's. Looking at the target, or moving the reference to another weak
 * slot of the same owner, needs no call. */
TN_INLINE void tn_barrier_read(tn_thread *t, const void *slot, tn_kind kind) {
    if (TN_UNLIKELY(t->marking)) tn_barrier_read_slow(t, slot, kind);
}

/* ---- Destructors ---- */

/* Calls the destructors that are due, on this thread, and returns how many. tn_heap_destroy() calls
 * all the rest, those of live objects too. Each object's is called once.
 *
 * A destructor gets the object with its plain data. It must not follow the object's references:
 * its fields have been cleared, unless the heap is ending, and roots that it owns are stale. It may
 * use the library. The object stays in place until it returns, and must not be kept. May collect.
 */
TN_API size_t tn_run_destructors(tn_thread *t);

#endif
