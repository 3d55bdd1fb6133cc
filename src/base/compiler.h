/* Attributes and arithmetic that every part uses. */
#ifndef TN_BASE_COMPILER_H
#define TN_BASE_COMPILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <tenure/base.h>

#define TN_ALWAYS_INLINE inline __attribute__((always_inline))
#define TN_NOINLINE __attribute__((noinline))
#define TN_COLD __attribute__((cold, noinline))
#define TN_UNSANITIZED __attribute__((no_sanitize("address", "thread")))
#define TN_IF_LINKED __attribute__((weak, visibility("default")))
#define TN_PRINTF(format_index) __attribute__((format(printf, (format_index), (format_index) + 1)))

#define TN_COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define TN_CONTAINER_OF(pointer, T, member) ((T *)((char *)(pointer)-offsetof(T, member)))

#define TN_KB ((size_t)1 << 10)
#define TN_MB ((size_t)1 << 20)
#define TN_GB ((size_t)1 << 30)
#define TN_NS_PER_MS UINT64_C(1000000)
#define TN_CACHE_LINE 64

static inline size_t tn_min(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t tn_max(size_t a, size_t b) { return a > b ? a : b; }
/* `low` wins a conflict. */
static inline size_t tn_clamp(size_t x, size_t low, size_t high) {
    return tn_max(low, tn_min(x, high));
}
static inline size_t tn_saturating_sub(size_t a, size_t b) { return a > b ? a - b : 0; }
static inline size_t tn_divide_up(size_t x, size_t unit) { return x / unit + (x % unit != 0); }

/* `alignment` is a power of two. */
static inline size_t tn_align_down(size_t x, size_t alignment) { return x & ~(alignment - 1); }
static inline size_t tn_align_up(size_t x, size_t alignment) {
    return tn_align_down(x + alignment - 1, alignment);
}
/* Rounds down; `x` is not zero. */
static inline unsigned tn_log2(size_t x) { return 63 - (unsigned)__builtin_clzll(x); }

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "card searches and dumps assume it");

/* The range need not be mapped. */
static TN_ALWAYS_INLINE void tn_prefetch_range(uintptr_t start, size_t bytes) {
    for (size_t offset = 0; offset < bytes; offset += TN_CACHE_LINE)
        __builtin_prefetch((void *)(start + offset));
}

/* Where a key belongs in a hash table whose capacity is a power of two. */
static inline size_t tn_hash_index(uint64_t key, size_t capacity) {
    key *= UINT64_C(0x9e3779b97f4a7c15);
    return (key ^ key >> 32) & (capacity - 1);
}

#endif
