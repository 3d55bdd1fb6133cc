/* What the program may ask of an object's header. */
#include "mutator/mutator.h"

static const struct tn_layout *layout_of(tn_thread *t, const void *object) {
    return tn_layout_of(&tn_mutator_of(t)->memory->model, (tn_ref)object);
}

const tn_type *tn_type_of(tn_thread *t, const void *object) { return &layout_of(t, object)->type; }

size_t tn_length(tn_thread *t, const void *object) {
    const struct tn_layout *layout = layout_of(t, object);
    return layout->type.element_size ? tn_tail_length(layout, (tn_ref)object) : 0;
}

size_t tn_size_of(tn_thread *t, const void *object) {
    return tn_bytes_with_guard(tn_type_of(t, object), tn_length(t, object), 0);
}

static uint32_t scramble(uint64_t x, uint32_t mask) {
    x = (x ^ x >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ x >> 29) * UINT64_C(0x9e3779b97f4a7c15);
    uint32_t hash = (uint32_t)(x >> 32) & mask;
    return hash ? hash : 1;
}

/* Relaxed, here and below: the header is the only word involved. */
uint32_t tn_identity_hash(tn_thread *t, const void *object) {
    struct tn_mutator *m = tn_mutator_of(t);
    tn_ref ref = (tn_ref)object;
    /* A static constant never moves, and may be read-only. */
    if (!tn_in_heap(&m->memory->model, ref)) return scramble(ref, TN_HASH_MASK);
    uint32_t mask = TN_HASH_MASK >> tn_new_guard_bytes(tn_type_of(t, object)); /* Note [guard] */
    if (tn_owns_roots(layout_of(t, object))) mask = (TN_OWNER_IS_DEAD >> TN_HASH_SHIFT) - 1;
    for (uint64_t header = tn_header_load(ref);;) {
        uint32_t hash = (uint32_t)(header >> TN_HASH_SHIFT) & mask;
        if (hash) return hash;
        hash = scramble(++m->hash_state, mask);
        if (tn_cas_relaxed(tn_header_of(ref), &header, header | (uint64_t)hash << TN_HASH_SHIFT))
            return hash;
    }
}

unsigned tn_bits(tn_thread *t, const void *object) {
    (void)t;
    return (unsigned)(tn_load_acquire(tn_header_of((tn_ref)object)) >> TN_BITS_SHIFT) &
           TN_BITS_MASK;
}

/* Acquire and release, paired with itself and with tn_bits(), so that a bit can serve as a lock. */
unsigned tn_update_bits(tn_thread *t, void *object, unsigned mask, unsigned bits) {
    (void)t;
    uint64_t field = (uint64_t)(mask & TN_BITS_MASK) << TN_BITS_SHIFT;
    uint64_t header = tn_header_load((tn_ref)object);
    while (!tn_cas_acq_rel(tn_header_of((tn_ref)object), &header,
                           (header & ~field) | ((uint64_t)bits << TN_BITS_SHIFT & field)))
        continue;
    return (unsigned)(header >> TN_BITS_SHIFT) & TN_BITS_MASK;
}
