/* Allocation. Objects are zeroed, aligned as their type asks and smaller than 32 GB. On failure the
 * result is NULL, tn_last_error() has the cause, and the heap is whole and usable. */
#ifndef TENURE_ALLOC_H
#define TENURE_ALLOC_H

#include <tenure/base.h>

TN_API void *tn_alloc_slow(tn_thread *t, const tn_type *type, size_t length);

/* May collect. */
TN_INLINE void *tn_alloc(tn_thread *t, const tn_type *type) {
    uintptr_t object = t->alloc_top, end = object + type->size;
    if (TN_UNLIKELY(end > t->alloc_end)) return tn_alloc_slow(t, type, 0);
    if (!object) __builtin_unreachable(); /* lets the compiler drop the caller's test for NULL */
    t->alloc_top = end;
    *(tn_header *)object = type->header;
    return (void *)object;
}

/* An object with a tail of `length` elements. May collect. */
TN_INLINE void *tn_alloc_array(tn_thread *t, const tn_type *type, size_t length) {
    uintptr_t object = t->alloc_top, guard = type->guard_bytes;
    uintptr_t end =
        (object + type->tail_offset + length * type->element_size + guard + 7) & ~(uintptr_t)7;
    if (TN_UNLIKELY(length > UINT32_MAX || !type->element_size || end > t->alloc_end))
        return tn_alloc_slow(t, type, length);
    if (!object) __builtin_unreachable();
    t->alloc_top = end;
    ((tn_array *)object)->header.opaque = type->header.opaque | guard << TN_GUARD_SHIFT;
    ((tn_array *)object)->length = length;
    return (void *)object;
}

/* Like tn_alloc_array(), but elements that hold no references may be left unzeroed, for a caller
 * that is about to fill them. May collect. */
TN_API void *tn_alloc_unfilled(tn_thread *t, const tn_type *type, size_t length);

/* Like tn_alloc_array(), but fails with TN_ERROR_WOULD_COLLECT instead of collecting. `length` is 0
 * for a type without a tail. Other threads' collections wait while it zeroes a large object. */
TN_API void *tn_try_alloc(tn_thread *t, const tn_type *type, size_t length);

/* An object that is fixed from birth: see tn_fix(). `length` is 0 for a type without a tail. When
 * such objects last, the heap keeps them apart, where young pauses pass them by. May collect. */
TN_API void *tn_alloc_fixed(tn_thread *t, const tn_type *type, size_t length);

/* A shallow copy, with an identity of its own. It fails for a type with a destructor. May collect;
 * `object` needs no root. */
TN_API void *tn_clone(tn_thread *t, const void *object);
/* The same with a tail of `length` elements: cut short, or filled up with zeroes. May collect. */
TN_API void *tn_resize(tn_thread *t, const void *object, size_t length);

/* Holds `bytes` of the heap back, in place of any earlier reserve, and lets go of them when an
 * allocation next fails for lack of room. What handles that failure can then allocate, and calls
 * this again when it has made room. Fails if there is none. May collect. */
TN_API bool tn_set_reserve(tn_thread *t, size_t bytes);

/* Counts `bytes` held outside the heap against MaxDirectMemorySize: until `owner` dies or, if that
 * is NULL, until tn_external_release(). At the limit it collects, then fails; owners that wait to
 * be finalized may pass it by as much again. May collect. */
TN_API bool tn_external_reserve(tn_thread *t, void *owner, size_t bytes);
TN_API bool tn_external_release(tn_thread *t, size_t bytes);

#endif
