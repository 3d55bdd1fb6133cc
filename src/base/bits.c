#include "base/bits.h"

void tn_bits_clear(uint64_t *words, size_t first, size_t end) {
    for (; first < end; first = tn_bits_next_word(first)) {
        uint64_t word = tn_load_relaxed(&words[first / 64]);
        /* A word that is zero already may lie on a page that was never touched. */
        if (word) tn_store_relaxed(&words[first / 64], word & ~tn_bits_mask(first, end));
    }
}

size_t tn_bits_count(const uint64_t *words, size_t first, size_t end) {
    if (first >= end) return 0;
    size_t count = tn_popcount(tn_load_relaxed(&words[first / 64]) & tn_bits_mask(first, end));
    for (first = tn_bits_next_word(first); first + 64 <= end; first += 64)
        count += tn_popcount(tn_load_relaxed(&words[first / 64]));
    if (first < end)
        count += tn_popcount(tn_load_relaxed(&words[first / 64]) & tn_bits_mask(first, end));
    return count;
}

size_t tn_bits_select(const uint64_t *words, size_t first, size_t rank) {
    for (;; first = tn_bits_next_word(first)) {
        uint64_t word = tn_load_relaxed(&words[first / 64]) >> first % 64;
        if (tn_popcount(word) > rank) {
            while (rank--) word &= word - 1;
            return first + (size_t)__builtin_ctzll(word);
        }
        rank -= tn_popcount(word);
    }
}
