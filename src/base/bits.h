/* Arrays of bits. Ranges are [first, end). Every access is atomic and relaxed, so bits may be read
 * while they change; only the functions that take `shared` let two threads write to one word. */
#ifndef TN_BASE_BITS_H
#define TN_BASE_BITS_H

#include "base/atomic.h"
#include "base/compiler.h"

static inline uint64_t tn_bit(size_t index) { return UINT64_C(1) << index % 64; }
static inline unsigned tn_popcount(uint64_t word) { return (unsigned)__builtin_popcountll(word); }

/* The bits of the range that lie in the word of `first`. The range is not empty. */
static inline uint64_t tn_bits_mask(size_t first, size_t end) {
    return ~UINT64_C(0) >> (64 - tn_min(end - first, 64)) << first % 64;
}

static inline size_t tn_bits_next_word(size_t index) { return (index | 63) + 1; }

static inline bool tn_bits_test(const uint64_t *words, size_t index) {
    return tn_load_relaxed(&words[index / 64]) & tn_bit(index);
}

static TN_ALWAYS_INLINE uint64_t tn_bits_or(uint64_t *word, uint64_t mask, bool shared) {
    if (shared) return tn_fetch_or(word, mask);
    uint64_t before = tn_load_relaxed(word);
    tn_store_relaxed(word, before | mask);
    return before;
}

/* Sets a range that is not empty. Returns false if its first bit was set already: of threads that
 * race to set one range, exactly one gets true. */
static TN_ALWAYS_INLINE bool tn_bits_claim(uint64_t *words, size_t first, size_t end, bool shared) {
    if (tn_bits_or(&words[first / 64], tn_bits_mask(first, end), shared) & tn_bit(first))
        return false;
    size_t index = tn_bits_next_word(first);
    for (; index + 64 <= end; index += 64) tn_store_relaxed(&words[index / 64], ~UINT64_C(0));
    if (index < end) tn_bits_or(&words[index / 64], tn_bits_mask(index, end), shared);
    return true;
}

/* The first bit of the range that equals `value`, or `end`. */
static inline size_t tn_bits_find(const uint64_t *words, size_t first, size_t end, bool value) {
    uint64_t flip = value ? 0 : ~UINT64_C(0);
    for (; first < end; first = tn_bits_next_word(first)) {
        uint64_t word = (tn_load_relaxed(&words[first / 64]) ^ flip) >> first % 64;
        if (word) return tn_min(first + (size_t)__builtin_ctzll(word), end);
    }
    return end;
}

void tn_bits_clear(uint64_t *words, size_t first, size_t end);
size_t tn_bits_count(const uint64_t *words, size_t first, size_t end);
/* The set bit at or after `first` that has `rank` set bits before it. There must be one. */
size_t tn_bits_select(const uint64_t *words, size_t first, size_t rank);

#endif
