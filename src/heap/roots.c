/* The public face of handles, registered and owned roots, and pins. */
#include <tenure/roots.h>
#include <tenure/weak.h>

#include "heap/heap.h"
#include "roots/owned.h"

static struct tn_root_set *roots_of(tn_thread *t) {
    return &tn_collector_of(tn_mutator_of(t))->roots;
}

static void *or_no_memory(tn_thread *t, void *made, const char *what) {
    if (!made) tn_fail(&tn_mutator_of(t)->error, TN_ERROR_SYSTEM, "no memory for %s", what);
    return made;
}

static void *new_handle(tn_thread *t, enum tn_handle_kind kind, uint64_t word) {
    return or_no_memory(t, tn_handles_add(tn_mutator_of(t), kind, word), "a handle");
}

static void set_handle(tn_thread *t, tn_handle *handle, enum tn_handle_kind kind, uint64_t word) {
    if (tn_handle_block_of((uint64_t *)handle)->table == &roots_of(t)->handles[kind])
        tn_handles_write((uint64_t *)handle, word);
    else
        tn_misuse(tn_mutator_of(t), "setting a handle of the other kind, or of another heap");
}

static void free_handle(tn_thread *t, void *handle) {
    if (handle && !tn_handles_remove(handle)) tn_misuse(tn_mutator_of(t), "freeing a handle twice");
}

tn_handle *tn_handle_new(tn_thread *t, const void *object) {
    return new_handle(t, TN_HANDLES_POINTER, (uintptr_t)object);
}

tn_handle *tn_handle_new_value(tn_thread *t, tn_value value) {
    return new_handle(t, TN_HANDLES_VALUE, value);
}

tn_value tn_handle_get_value(tn_thread *t, const tn_handle *handle) {
    (void)t;
    return *(const uint64_t *)handle;
}

void *tn_handle_get(tn_thread *t, const tn_handle *handle) {
    return (void *)tn_handle_get_value(t, handle);
}

static bool touch(tn_thread *t, const void *owner) {
    struct tn_mutator *m = tn_mutator_of(t);
    if (!tn_in_heap(&m->memory->model, (tn_ref)owner)) return true;
    const struct tn_layout *layout = tn_layout_of(&m->memory->model, (tn_ref)owner);
    if (!tn_owns_roots(layout))
        return tn_misuse(m, "touching or opening a %s, whose type has had no tn_type_set_roots()",
                         layout->details->name);
    tn_owner_touch(roots_of(t), (uint8_t *)t->cards, (tn_ref)owner);
    return true;
}

void tn_handle_set(tn_thread *t, tn_handle *handle, const void *object) {
    if (tn_handle_block_of((uint64_t *)handle)->table != &roots_of(t)->handles[TN_HANDLES_OPEN])
        set_handle(t, handle, TN_HANDLES_POINTER, (uintptr_t)object);
    else if (touch(t, object))
        tn_handles_write((uint64_t *)handle, (uintptr_t)object);
}

void tn_handle_set_value(tn_thread *t, tn_handle *handle, tn_value value) {
    set_handle(t, handle, TN_HANDLES_VALUE, value);
}

void tn_handle_free(tn_thread *t, tn_handle *handle) { free_handle(t, handle); }

tn_weak_handle *tn_weak_handle_new(tn_thread *t, const void *object) {
    return new_handle(t, TN_HANDLES_WEAK, (uintptr_t)object);
}

void *tn_weak_handle_get(tn_thread *t, const tn_weak_handle *handle) {
    return tn_keep_alive(tn_mutator_of(t), *(const uint64_t *)handle);
}

void tn_weak_handle_free(tn_thread *t, tn_weak_handle *handle) { free_handle(t, handle); }

static tn_roots *add_roots(tn_thread *t, const char *name, struct tn_roots *roots) {
    roots->name = name ? name : "unnamed";
    if (!roots->callback &&
        ((roots->kind != TN_POINTER && roots->kind != TN_VALUE) ||
         (uintptr_t)roots->slots % TN_WORD || (roots->count && !roots->slots))) {
        tn_misuse(tn_mutator_of(t),
                  "roots \"%s\" must be aligned slots of kind TN_POINTER or TN_VALUE", roots->name);
        return NULL;
    }
    return or_no_memory(t, tn_registry_add(&roots_of(t)->registry, roots), "registering roots");
}

tn_roots *tn_roots_add_range(tn_thread *t, const char *name, tn_kind kind, void *slots,
                             size_t count) {
    return add_roots(t, name, &(struct tn_roots){TN_RANGE_ROOTS, kind, slots, .count = count});
}

tn_roots *tn_roots_add_callback(tn_thread *t, const char *name, tn_roots_fn *callback,
                                void *context) {
    return add_roots(
        t, name, &(struct tn_roots){TN_CALLBACK_ROOTS, .callback = callback, .context = context});
}

tn_roots *tn_roots_add_code(tn_thread *t, const char *name, tn_kind kind, void *slots,
                            size_t count) {
    return add_roots(t, name, &(struct tn_roots){TN_CODE_ROOTS, kind, slots, .count = count});
}

void tn_roots_changed(tn_thread *t, tn_roots *roots) {
    if (roots->registration == TN_CODE_ROOTS)
        tn_code_roots_refresh(roots_of(t), roots->code_id, (size_t)roots->code_id + 1);
}

void tn_roots_remove(tn_thread *t, tn_roots *roots) {
    if (roots) tn_registry_remove(&roots_of(t)->registry, roots);
}

bool tn_type_set_roots(tn_thread *t, const tn_type *type, tn_roots_fn *callback) {
    if (!type) return false; /* the definition has left its error */
    struct tn_layout *layout = (struct tn_layout *)tn_layout_of_type(type);
    if (!callback || layout->weakness != TN_WEAKNESS_NONE)
        return tn_misuse(tn_mutator_of(t),
                         "type %s: tn_type_set_roots() takes a callback, and a type of yours once",
                         tn_type_name(type));
    ((struct tn_type_details *)layout->details)->owned_roots = callback;
    tn_set_weakness(layout, TN_OWNS_ROOTS);
    return true;
}

void tn_touch_slow(tn_thread *t, void *owner) {
    if (tn_may_use_heap(tn_mutator_of(t), "touching an owner")) touch(t, owner);
}

tn_handle *tn_open(tn_thread *t, void *owner) {
    return tn_may_use_heap(tn_mutator_of(t), "opening an owner") && touch(t, owner)
               ? new_handle(t, TN_HANDLES_OPEN, (uintptr_t)owner)
               : NULL;
}

/* What lies outside the heap, a static constant for one, never moves. */
static bool needs_pin(tn_thread *t, const void *object) {
    return tn_in_heap(&tn_mutator_of(t)->memory->model, (uintptr_t)object);
}

bool tn_pin(tn_thread *t, const void *object) {
    struct tn_mutator *m = tn_mutator_of(t);
    if (!tn_may_use_heap(m, "pinning")) return false;
    return !needs_pin(t, object) || tn_pins_add(&roots_of(t)->pins, (tn_ref)object) ||
           tn_fail(&m->error, TN_ERROR_SYSTEM, "no memory for a pin");
}

/* Relaxed: pauses read it, and other threads only change other bits. */
void tn_fix(tn_thread *t, const void *object) {
    struct tn_mutator *m = tn_mutator_of(t);
    if (!tn_may_use_heap(m, "fixing an object") || !needs_pin(t, object) ||
        tn_header_stays(tn_header_load((tn_ref)object)))
        return;
    tn_fetch_or(tn_header_of((tn_ref)object), TN_HEADER_FIXED);
    tn_compactor_note_fixed(&tn_collector_of(m)->compactor, (tn_ref)object);
}

bool tn_unpin(tn_thread *t, const void *object) {
    struct tn_mutator *m = tn_mutator_of(t);
    if (!tn_may_use_heap(m, "unpinning")) return false;
    return !needs_pin(t, object) || tn_pins_remove(&roots_of(t)->pins, (tn_ref)object) ||
           tn_misuse(m, "unbalanced tn_unpin(): the object at %p is not pinned", object);
}
