/* The header word.
 *
 *    63         38 37          10 9    6 5   2 1     0
 *   | type index  | identity hash | bits | age | state |     or, once the object is copied:
 *   |              address of the copy         |  0 1  |
 *
 * The state is 0 for most objects. An object that is *fixed* never moves. One that is *kept* stays
 * where it is in this evacuation; that takes only the state, so the rest of the header survives.
 * Neither being kept nor a forwarding address outlasts the pause.
 *
 * Note [guard]: C lets a pointer rest just past the last element of an array, where the next object
 * would start. So with conservative stacks an array ends in a guard byte, and such a pointer lies
 * inside it. The top bit of the hash then says whether it has one, since a JIT may leave it out.
 *
 * In an object that owns roots, the two bits below that one are its tn_owner_state. The next
 * says that it has lost those roots, and is kept only for its destructor. */
#ifndef TN_OBJECT_HEADER_H
#define TN_OBJECT_HEADER_H

#include "base/atomic.h"
#include "base/compiler.h"

/* The address of an object, or 0. It is stale after a safepoint unless it was in a root. */
typedef uintptr_t tn_ref;

#define TN_WORD ((size_t)8)

#define TN_HEADER_STATE UINT64_C(3)
#define TN_HEADER_FORWARDED UINT64_C(1)
#define TN_HEADER_FIXED UINT64_C(2)
#define TN_HEADER_KEPT UINT64_C(3)
#define TN_AGE_SHIFT 2
#define TN_MAX_AGE 15U
#define TN_BITS_SHIFT 6
#define TN_BITS_MASK 15U
#define TN_HASH_SHIFT 10
#define TN_HASH_MASK ((UINT32_C(1) << 28) - 1)
#define TN_OWNER_IS_DEAD (UINT64_C(1) << 34)
#define TN_OWNER_SHIFT 35
#define TN_TYPE_SHIFT 38

static inline uint64_t *tn_header_of(tn_ref object) { return (uint64_t *)object; }

/* Atomic because the program may be setting the hash or its own bits. */
static inline uint64_t tn_header_load(tn_ref object) {
    return tn_load_relaxed(tn_header_of(object));
}

static inline uint64_t tn_header_state(uint64_t header) { return header & TN_HEADER_STATE; }

/* Whether it is fixed or kept. */
static inline bool tn_header_stays(uint64_t header) { return header & TN_HEADER_FIXED; }

static inline unsigned tn_header_age(uint64_t header) {
    return (unsigned)(header >> TN_AGE_SHIFT) & TN_MAX_AGE;
}

static inline uint64_t tn_header_aged(uint64_t header) {
    return tn_header_age(header) < TN_MAX_AGE ? header + (1U << TN_AGE_SHIFT) : header;
}

static inline tn_ref tn_header_forwardee(uint64_t header) { return header - TN_HEADER_FORWARDED; }

#endif
