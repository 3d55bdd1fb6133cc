/* Writing references into heap objects. Reading them is plain C. Only the last two calls collect.
 *
 * Overwriting a reference takes the barrier whatever the new value is, NULL and numbers too. Memory
 * outside the heap must not get it.
 *
 * A store does not order memory: share an object with another thread through a lock, or through
 * the atomic forms, as you would in any C program. */
#ifndef TENURE_STORE_H
#define TENURE_STORE_H

#include <tenure/base.h>

TN_INLINE tn_compressed tn_compress(tn_thread *t, const void *object) {
    return object ? (tn_compressed)(((uintptr_t)object - t->compressed_base) >> 3) : 0;
}

TN_INLINE void *tn_expand(tn_thread *t, tn_compressed reference) {
    if (!reference) return NULL;
    void *object = (void *)(t->compressed_base + ((uintptr_t)reference << 3));
    if (!object) __builtin_unreachable(); /* lets the compiler merge the caller's test for NULL */
    return object;
}

/* The two halves of the barrier, for a JIT. Between them and the store, nothing may collect. All
 * accesses are relaxed: the collector shakes hands with each thread before it relies on them. */
TN_API void tn_barrier_before_slow(tn_thread *t, const void *slot, tn_kind kind);

TN_INLINE void tn_barrier_before(tn_thread *t, const void *slot, tn_kind kind) {
    if (TN_UNLIKELY(t->marking)) tn_barrier_before_slow(t, slot, kind);
}

TN_INLINE void tn_barrier_after(tn_thread *t, const void *slot) {
    uint8_t *card = (uint8_t *)(t->cards + ((uintptr_t)slot >> TN_CARD_SHIFT));
    __atomic_store_n(card, TN_CARD_DIRTY, __ATOMIC_RELAXED);
}

/* `slot` is the address of a field or element of `object`, which is in the heap. */
TN_INLINE void tn_store(tn_thread *t, void *object, void *slot, const void *target) {
    (void)object;
    tn_barrier_before(t, slot, TN_POINTER);
    __atomic_store_n((const void **)slot, target, __ATOMIC_RELAXED);
    tn_barrier_after(t, slot);
}

TN_INLINE void tn_store_compressed(tn_thread *t, void *object, tn_compressed *slot,
                                   const void *target) {
    (void)object;
    tn_barrier_before(t, slot, TN_COMPRESSED);
    __atomic_store_n(slot, tn_compress(t, target), __ATOMIC_RELAXED);
    tn_barrier_after(t, slot);
}

TN_INLINE void tn_store_value(tn_thread *t, void *object, tn_value *slot, tn_value value) {
    (void)object;
    tn_barrier_before(t, slot, TN_VALUE);
    __atomic_store_n(slot, value, __ATOMIC_RELAXED);
    tn_barrier_after(t, slot);
}

/* For a field of a kind from TN_INTERIOR(), which tn_store() must not write. */
TN_INLINE void tn_store_interior(tn_thread *t, void *object, void *slot, tn_kind kind,
                                 const void *address) {
    (void)object;
    tn_barrier_before(t, slot, kind);
    __atomic_store_n((const void **)slot, address, __ATOMIC_RELAXED);
    tn_barrier_after(t, slot);
}

/* For a kind from TN_UNION(): where the tag of a payload is, and whether a tag is a reference's. */
TN_INLINE uint8_t *tn_union_tag(const void *payload, tn_kind kind) {
    return (uint8_t *)((uintptr_t)payload + (uintptr_t)(int8_t)((uint32_t)kind >> 7));
}

TN_INLINE bool tn_union_refers(tn_kind kind, uint8_t tag) {
    return tag >= (uint8_t)((uint32_t)kind >> 15) && tag <= (uint8_t)((uint32_t)kind >> 23);
}

TN_API void tn_store_union_slow(tn_thread *t, void *slot, tn_kind kind, uint64_t payload,
                                uint8_t tag);

/* Writes the payload at `slot`, and its tag. Use it for every write to either, numbers too: a
 * marker must not take one value's tag for another's. Threads that share a union need a lock. */
TN_INLINE void tn_store_union(tn_thread *t, void *object, void *slot, tn_kind kind,
                              uint64_t payload, uint8_t tag) {
    typedef uint64_t __attribute__((may_alias)) any_word;
    (void)object;
    if (TN_UNLIKELY(t->tracing)) {
        tn_store_union_slow(t, slot, kind, payload, tag);
    } else {
        __atomic_store_n((any_word *)slot, payload, __ATOMIC_RELAXED);
        __atomic_store_n(tn_union_tag(slot, kind), tag, __ATOMIC_RELAXED);
    }
    if (tn_union_refers(kind, tag)) tn_barrier_after(t, slot);
}

/* Whether `object` is so new that the first store to each of its slots needs no barrier. */
TN_INLINE bool tn_is_new(tn_thread *t, const void *object) {
    return (uintptr_t)object - t->tlab_start < t->tlab_bytes;
}

/* Cheaper stores, for a slot that has never held a reference. */
TN_INLINE void tn_init(tn_thread *t, void *object, void *slot, const void *target) {
    if (TN_LIKELY(tn_is_new(t, object))) {
        *(const void **)slot = target;
        return;
    }
    __atomic_store_n((const void **)slot, target, __ATOMIC_RELAXED);
    tn_barrier_after(t, slot);
}

TN_INLINE void tn_init_compressed(tn_thread *t, void *object, tn_compressed *slot,
                                  const void *target) {
    if (TN_LIKELY(tn_is_new(t, object))) {
        *slot = tn_compress(t, target);
        return;
    }
    __atomic_store_n(slot, tn_compress(t, target), __ATOMIC_RELAXED);
    tn_barrier_after(t, slot);
}

TN_INLINE void tn_init_value(tn_thread *t, void *object, tn_value *slot, tn_value value) {
    if (TN_LIKELY(tn_is_new(t, object))) {
        *slot = value;
        return;
    }
    __atomic_store_n(slot, value, __ATOMIC_RELAXED);
    tn_barrier_after(t, slot);
}

/* TN_SET(t, node, left, make(t)). The value is evaluated before the object, so it may collect if
 * the object is read from a root. `member` may be an element, as in TN_SET(t, v, items[i], x). */
#define TN_SET(t, object, member, target) \
    TN_STORE_(tn_store, __typeof__((object)->member), t, object, member, target)
#define TN_SET32(t, object, member, target) \
    TN_STORE_(tn_store_compressed, const void *, t, object, member, target)
#define TN_SET_VALUE(t, object, member, value) \
    TN_STORE_(tn_store_value, tn_value, t, object, member, value)
#define TN_INIT(t, object, member, target) \
    TN_STORE_(tn_init, __typeof__((object)->member), t, object, member, target)
#define TN_INIT32(t, object, member, target) \
    TN_STORE_(tn_init_compressed, const void *, t, object, member, target)
#define TN_INIT_VALUE(t, object, member, value) \
    TN_STORE_(tn_init_value, tn_value, t, object, member, value)

#define TN_STORE_(store, V, t, object, member, value)         \
    do {                                                      \
        V tn_value_ = (value);                                \
        __typeof__(&*(object)) tn_object_ = (object);         \
        store(t, tn_object_, &tn_object_->member, tn_value_); \
    } while (0)

/* Sequentially consistent. Each returns what the slot held, so a compare-and-swap succeeded if it
 * returns `expected`. */
TN_API void *tn_exchange(tn_thread *t, void *object, void *slot, const void *target);
TN_API void *tn_exchange_compressed(tn_thread *t, void *object, tn_compressed *slot,
                                    const void *target);
TN_API tn_value tn_exchange_value(tn_thread *t, void *object, tn_value *slot, tn_value value);
TN_API void *tn_compare_swap(tn_thread *t, void *object, void *slot, const void *expected,
                             const void *target);
TN_API void *tn_compare_swap_compressed(tn_thread *t, void *object, tn_compressed *slot,
                                        const void *expected, const void *target);
TN_API tn_value tn_compare_swap_value(tn_thread *t, void *object, tn_value *slot, tn_value expected,
                                      tn_value value);

/* Copies `count` elements between tails whose elements have the same layout. The ranges may
 * overlap. Returns false, having done nothing, if the layouts differ or a range is out of bounds.
 */
TN_API bool tn_copy(tn_thread *t, void *to, size_t to_index, const void *from, size_t from_index,
                    size_t count);

/* Sets `count` elements to the one that `element` points at. Fails as tn_copy() does. */
TN_API bool tn_fill(tn_thread *t, void *to, size_t index, size_t count, const void *element);

/* The same two for long ranges. Those above hold up every other thread's collection until they are
 * done; these poll as they go. May collect; the arguments need no roots. */
TN_API bool tn_copy_polling(tn_thread *t, void *to, size_t to_index, const void *from,
                            size_t from_index, size_t count);
TN_API bool tn_fill_polling(tn_thread *t, void *to, size_t index, size_t count,
                            const void *element);

#endif
