/* Types that the whole API shares, and the part of them that inline code may read. */
#ifndef TENURE_BASE_H
#define TENURE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TN_VERSION_MAJOR 0
#define TN_VERSION_MINOR 1
#define TN_VERSION_PATCH 0

#ifdef __cplusplus
#define TN_API extern "C" __attribute__((visibility("default")))
#else
#define TN_API __attribute__((visibility("default")))
#endif

/* The library also exports every TN_INLINE function, for hosts that cannot use a C header. */
#ifndef TN_INLINE
#define TN_INLINE static inline __attribute__((always_inline))
#endif

#define TN_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TN_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

typedef struct tn_heap tn_heap;

/* The first member of every object. It belongs to the library. */
typedef struct tn_header {
    uint64_t opaque;
} tn_header;

/* The first member of an object that ends in a tail of elements, unless its type says where else
 * the length is. Never write to `length`. */
typedef struct tn_array {
    tn_header header;
    size_t length;
} tn_array;

/* A word that is a reference or an immediate, as the heap's tn_encoding says. Zero is never a
 * reference. */
typedef uint64_t tn_value;

/* A reference in 32 bits; zero is NULL. It cannot point outside the heap. */
typedef uint32_t tn_compressed;

/* What a field or a root holds. Roots hold TN_POINTER or TN_VALUE. */
typedef enum tn_kind {
    TN_POINTER = 0,        /* the start of an object, NULL, or any address outside the heap */
    TN_COMPRESSED = 1,     /* tn_compressed */
    TN_VALUE = 2,          /* tn_value */
    TN_INTERIOR_CLASS = 3, /* TN_INTERIOR() and TN_UNION() make kinds of these two classes */
    TN_UNION_CLASS = 4,
    TN_INT8 = 8, /* the rest is plain data, described only for heap dumps */
    TN_INT16 = 9,
    TN_INT32 = 10,
    TN_INT64 = 11,
    TN_FLOAT = 12,
    TN_DOUBLE = 13,
    TN_KIND_OPEN = 0x7fffffff /* later releases add members to every enum of the API */
} tn_kind;

/* The kind of a pointer to `offset` bytes into an object, below 32 KB. It may also be NULL, or lead
 * outside the heap. TN_INTERIOR(offsetof(vector, items)) points at a tail. */
#define TN_INTERIOR(offset) ((tn_kind)(TN_INTERIOR_CLASS | (uint32_t)(offset) << 7))

/* The kind of a word that is a TN_POINTER while a byte near it, its tag, is from `first` to `last`,
 * and otherwise plain data. Tag 0 must not mean a reference. Of a wider tag, name the lowest byte.
 *
 *     #define VALUE TN_UNION(value, as, tag, STRING, TABLE) */
#define TN_UNION(T, payload, tag, first, last) \
    TN_UNION_AT((int)offsetof(T, tag) - (int)offsetof(T, payload), first, last)
/* The same, by the distance from the word to its tag: from -128 to 127 bytes. */
#define TN_UNION_AT(distance, first, last)                                                      \
    ((tn_kind)(TN_UNION_CLASS | ((distance) == (int8_t)(distance) ? (distance)&0xff : 0) << 7 | \
               ((first)&0xff) << 15 | ((last)&0xff) << 23))

typedef enum tn_status {
    TN_OK = 0,
    TN_ERROR_FLAGS = 1,          /* a flag or the configuration was refused */
    TN_ERROR_HEAP_FULL = 2,      /* no room after a full collection */
    TN_ERROR_OVERHEAD_LIMIT = 3, /* nearly all time goes to collections that free little */
    TN_ERROR_METASPACE_FULL = 4, /* MaxMetaspaceSize or CompressedClassSpaceSize */
    TN_ERROR_EXTERNAL_FULL = 5,  /* MaxDirectMemorySize */
    TN_ERROR_SYSTEM = 6,         /* the system refused memory, a thread or a file */
    TN_ERROR_INVALID = 7,        /* a malformed type, a length or index out of range */
    TN_ERROR_MISUSE = 8,         /* a rule of the API was broken; also told on standard error */
    TN_ERROR_WOULD_COLLECT = 9,  /* tn_try_alloc() needs a collection first */
    TN_STATUS_OPEN = 0x7fffffff
} tn_status;

typedef struct tn_error {
    tn_status status;
    char message[508];
} tn_error;

/* One thread's attachment to one heap; only that thread may use it. These members are the start of
 * a larger, private structure. They are for the inline functions, and for a JIT that imitates
 * them, and they never change. */
typedef struct tn_thread {
    uintptr_t alloc_top, alloc_end;       /* zeroed memory to allocate from */
    uintptr_t tlab_start, tlab_bytes;     /* objects in this range are young and new */
    uintptr_t cards;                      /* the card of address a is at cards + (a >> 9) */
    uintptr_t compressed_base;            /* a tn_compressed c means compressed_base + 8c */
    uintptr_t frame_top[2], frame_end[2]; /* [0] pointers, [1] values */
    uint8_t marking;                      /* stores must report the value they overwrite */
    uint8_t poll;                         /* the thread is asked to call tn_poll_slow() */
    uint8_t tracing;                      /* a marker runs: unions need tn_store_union_slow() */
    uint64_t type_bits;                   /* the bits of a header that say its type */
    uintptr_t pushed_end[2];              /* of the last frame from tn_frame_push() */
} tn_thread;

#define TN_CARD_SHIFT 9
#define TN_CARD_DIRTY 1

/* The start of a larger, private structure, under the same terms as tn_thread. */
typedef struct tn_type {
    tn_header header;      /* of a new object; copy it into a static constant of this type */
    uint32_t size;         /* in bytes, with an empty tail; a multiple of 8 */
    uint32_t tail_offset;  /* where the elements start */
    uint32_t element_size; /* 0 if there is no tail */
    uint32_t guard_bytes; /* 0 or 1, after the last element; the header says so at TN_GUARD_SHIFT */
} tn_type;

#define TN_GUARD_SHIFT 37

/* Added to `size` and `guard_bytes` of a type with an alignment, a length or a destructor of its
 * own. Such an object then seems too large for inline code, which calls tn_alloc_slow(). */
#define TN_NOT_INLINE 0x80000000U

/* The version of the linked library, as "0.1.0". */
TN_API const char *tn_version(void);

/* Why this thread's most recent failed call failed. A call that succeeds leaves it alone. */
TN_API const tn_error *tn_last_error(tn_thread *t);

#endif
