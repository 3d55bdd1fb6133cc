/* Every ordering here is that of Invariant [summary]. */
#include "trace/gray.h"

#include "base/bits.h"

bool tn_gray_init(struct tn_gray_set *set, const struct tn_memory *memory, uint64_t *table) {
    size_t offsets[TN_GRAY_MAX_LEVELS], total = 0, words = memory->model.bytes >> TN_CARD_SHIFT;
    *set = (struct tn_gray_set){.heap_start = memory->model.start};
    do {
        words = tn_divide_up(words, 64);
        offsets[++set->top_level] = total;
        total += words;
    } while (words > 1);
    if (!tn_os_map(memory->probes, &set->summaries, total * sizeof(uint64_t))) return false;
    set->levels[0] = &table[set->heap_start >> TN_CARD_SHIFT];
    for (unsigned level = 1; level <= set->top_level; level++)
        set->levels[level] = (uint64_t *)set->summaries.start + offsets[level];
    set->top = set->levels[set->top_level];
    return true;
}

void tn_gray_destroy(struct tn_gray_set *set) { tn_os_release(&set->summaries); }

/* Sets a bit, and those above it as far as a word that had a bit already. */
static void set_upwards(struct tn_gray_set *set, unsigned level, size_t bit) {
    for (; level <= set->top_level; level++, bit /= 64) {
        uint64_t *word = &set->levels[level][bit / 64];
        if (tn_load_seq_cst(word) & tn_bit(bit) || tn_fetch_or_seq_cst(word, tn_bit(bit))) return;
    }
}

/* For a word that was seen empty: clears the bits above it, as far as a word that has others. */
static void clear_upwards(struct tn_gray_set *set, unsigned level, size_t word) {
    for (; level < set->top_level; level++, word /= 64) {
        uint64_t mask = ~tn_bit(word);
        uint64_t others = tn_fetch_and_seq_cst(&set->levels[level + 1][word / 64], mask) & mask;
        if (tn_load_seq_cst(&set->levels[level][word])) {
            set_upwards(set, level + 1, word);
            return;
        }
        if (others) return;
    }
}

static size_t bit_of(const struct tn_gray_set *set, tn_ref object) {
    return (object - set->heap_start) / TN_WORD;
}

void tn_gray_add(struct tn_gray_set *set, const tn_ref *objects, size_t count) {
    /* Atomic updates would take their cache misses one at a time. */
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&set->levels[0][bit_of(set, objects[i]) / 64], 1);
    for (size_t i = 0; i < count; i++) set_upwards(set, 0, bit_of(set, objects[i]));
}

/* The first set bit at or after `start`, going round. */
static unsigned first_bit_from(uint64_t bits, unsigned start) {
    uint64_t later = bits >> start << start;
    return (unsigned)__builtin_ctzll(later ? later : bits);
}

/* Goes down from the top to one word, and takes what is wanted of it. That may be nothing. */
static size_t take_from_a_word(struct tn_gray_set *set, unsigned start, tn_ref *objects,
                               size_t capacity) {
    size_t word = 0, count = 0;
    unsigned level = set->top_level;
    uint64_t bits;
    for (; (bits = tn_load_seq_cst(&set->levels[level][word])) && level; level--)
        word = word * 64 + first_bit_from(bits, start);
    if (bits) {
        uint64_t unwanted = bits;
        for (size_t i = 0; i < capacity && unwanted; i++) unwanted &= unwanted - 1;
        uint64_t wanted = bits ^ unwanted;
        bits = tn_fetch_and_seq_cst(&set->levels[0][word], ~wanted);
        for (uint64_t won = bits & wanted; won; won &= won - 1)
            objects[count++] = set->heap_start + (word * 64 + first_bit_from(won, 0)) * TN_WORD;
        bits &= ~wanted;
    }
    if (!bits) clear_upwards(set, level, word);
    return count;
}

size_t tn_gray_take(struct tn_gray_set *set, unsigned worker, tn_ref *objects, size_t capacity) {
    enum { SPREAD = 39 }; /* near 64 over the golden ratio: any few workers start far apart */
    size_t count = 0;
    while (count < capacity && !tn_gray_is_empty(set))
        count += take_from_a_word(set, worker * SPREAD % 64, objects + count, capacity - count);
    return count;
}

void tn_gray_clear(struct tn_gray_set *set) {
    tn_ref dropped[64];
    while (tn_gray_take(set, 0, dropped, TN_COUNT_OF(dropped))) continue;
}
