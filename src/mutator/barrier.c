/* The barrier's slow path, and the atomic stores. */
#include <tenure/weak.h>

#include "mutator/world.h"
#include "object/layout.h"

void tn_barrier_before_slow(tn_thread *t, const void *slot, tn_kind kind) {
    struct tn_mutator *m = tn_mutator_of(t);
    tn_check_store_if_asked(m, slot, kind);
    const struct tn_model *model = &m->memory->model;
    tn_satb_enqueue(m, TN_LIKELY(kind <= TN_VALUE) ? tn_slot_load(model, tn_slot_at(slot, kind))
                                                   : tn_field_target(model, (uintptr_t)slot, kind));
}

void tn_barrier_read_slow(tn_thread *t, const void *slot, tn_kind kind) {
    struct tn_mutator *m = tn_mutator_of(t);
    tn_keep_alive(m, tn_field_target(&m->memory->model, (uintptr_t)slot, kind));
}

void tn_store_union_slow(tn_thread *t, void *slot, tn_kind kind, uint64_t payload, uint8_t tag) {
    tn_barrier_before(t, slot, kind);
    tn_union_write(tn_mutator_of(t)->memory->model.unions, (uintptr_t)slot, kind, payload, tag);
}

/* ---- Atomic stores. They order the program's own accesses; the collector needs none of it. Each
 * reports the value that it did replace, which a load beforehand could miss. ---- */

static void before_replacing(tn_thread *t, const void *slot, tn_kind kind) {
    if (t->marking) tn_check_store_if_asked(tn_mutator_of(t), slot, kind);
}

static void after_replacing(tn_thread *t, void *slot, const void *previous, tn_kind kind) {
    struct tn_mutator *m = tn_mutator_of(t);
    if (t->marking) tn_satb_enqueue(m, tn_slot_load(&m->memory->model, tn_slot_at(previous, kind)));
    tn_barrier_after(t, slot);
}

static uint64_t exchange_word(tn_thread *t, void *slot, uint64_t word, tn_kind kind) {
    before_replacing(t, slot, kind);
    uint64_t previous = __atomic_exchange_n((uint64_t *)slot, word, __ATOMIC_SEQ_CST);
    after_replacing(t, slot, &previous, kind);
    return previous;
}

static uint64_t compare_swap_word(tn_thread *t, void *slot, uint64_t expected, uint64_t word,
                                  tn_kind kind) {
    before_replacing(t, slot, kind);
    if (__atomic_compare_exchange_n((uint64_t *)slot, &expected, word, false, __ATOMIC_SEQ_CST,
                                    __ATOMIC_SEQ_CST))
        after_replacing(t, slot, &expected, kind);
    return expected;
}

void *tn_exchange(tn_thread *t, void *object, void *slot, const void *target) {
    (void)object;
    return (void *)exchange_word(t, slot, (uintptr_t)target, TN_POINTER);
}

tn_value tn_exchange_value(tn_thread *t, void *object, tn_value *slot, tn_value value) {
    (void)object;
    return exchange_word(t, slot, value, TN_VALUE);
}

void *tn_exchange_compressed(tn_thread *t, void *object, tn_compressed *slot, const void *target) {
    (void)object;
    before_replacing(t, slot, TN_COMPRESSED);
    tn_compressed previous = __atomic_exchange_n(slot, tn_compress(t, target), __ATOMIC_SEQ_CST);
    after_replacing(t, slot, &previous, TN_COMPRESSED);
    return tn_expand(t, previous);
}

void *tn_compare_swap(tn_thread *t, void *object, void *slot, const void *expected,
                      const void *target) {
    (void)object;
    return (void *)compare_swap_word(t, slot, (uintptr_t)expected, (uintptr_t)target, TN_POINTER);
}

tn_value tn_compare_swap_value(tn_thread *t, void *object, tn_value *slot, tn_value expected,
                               tn_value value) {
    (void)object;
    return compare_swap_word(t, slot, expected, value, TN_VALUE);
}

void *tn_compare_swap_compressed(tn_thread *t, void *object, tn_compressed *slot,
                                 const void *expected, const void *target) {
    (void)object;
    tn_compressed previous = tn_compress(t, expected);
    before_replacing(t, slot, TN_COMPRESSED);
    if (__atomic_compare_exchange_n(slot, &previous, tn_compress(t, target), false,
                                    __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
        after_replacing(t, slot, &previous, TN_COMPRESSED);
    return tn_expand(t, previous);
}
