/* The mark bitmap: a bit for each word, set for every word of a marked object. So runs of ones are
 * live data and runs of zeroes are garbage, and sweeping and compacting need not read a header to
 * tell them apart.
 *
 * Invariant [clear marks]: all bits are clear, but for old objects during a concurrent cycle. */
#ifndef TN_SPACE_MARKS_H
#define TN_SPACE_MARKS_H

#include "base/bits.h"
#include "space/memory.h"

static inline bool tn_is_marked(const struct tn_memory *memory, uintptr_t address) {
    return tn_bits_test(memory->marks, address / TN_WORD);
}

/* Returns false if the range's first word was marked already. */
static TN_ALWAYS_INLINE bool tn_mark_range(const struct tn_memory *memory, uintptr_t start,
                                           uintptr_t end, bool shared) {
    return tn_bits_claim(memory->marks, start / TN_WORD, end / TN_WORD, shared);
}

/* Both return `end` if there is none. */
static inline uintptr_t tn_next_marked(const struct tn_memory *memory, uintptr_t start,
                                       uintptr_t end) {
    return tn_bits_find(memory->marks, start / TN_WORD, end / TN_WORD, true) * TN_WORD;
}

static inline uintptr_t tn_next_unmarked(const struct tn_memory *memory, uintptr_t start,
                                         uintptr_t end) {
    return tn_bits_find(memory->marks, start / TN_WORD, end / TN_WORD, false) * TN_WORD;
}

/* Advances `run` to the next run of marked words below `end`. Start with an empty run. */
static inline bool tn_next_marked_run(const struct tn_memory *memory, struct tn_extent *run,
                                      uintptr_t end) {
    run->start = tn_next_marked(memory, run->end, end);
    run->end = tn_next_unmarked(memory, run->start, end);
    return run->start < end;
}

/* The same for unmarked words. */
static inline bool tn_next_gap(const struct tn_memory *memory, struct tn_extent *gap,
                               uintptr_t end) {
    gap->start = tn_next_unmarked(memory, gap->end, end);
    gap->end = tn_next_marked(memory, gap->start, end);
    return gap->start < end;
}

static inline size_t tn_marked_bytes(const struct tn_memory *memory, uintptr_t start,
                                     uintptr_t end) {
    return tn_bits_count(memory->marks, start / TN_WORD, end / TN_WORD) * TN_WORD;
}

static inline void tn_marks_clear(const struct tn_memory *memory, uintptr_t start, uintptr_t end) {
    tn_bits_clear(memory->marks, start / TN_WORD, end / TN_WORD);
}

#endif
