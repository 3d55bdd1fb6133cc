#include "space/cards.h"

#include <string.h>

#include "space/offsets.h"

#define QUEUED_RUNS 4

void tn_cards_set(uint8_t *table, struct tn_extent range, uint8_t value) {
    for (uintptr_t card = tn_align_down(range.start, TN_CARD_BYTES); card < range.end;
         card += TN_CARD_BYTES)
        tn_card_set(table, card, value);
}

void tn_cards_clear(uint8_t *table, struct tn_extent range) {
    size_t first = range.start >> TN_CARD_SHIFT;
    memset(&table[first], TN_CARD_CLEAN, tn_divide_up(range.end, TN_CARD_BYTES) - first);
}

/* Most cards are clean, so they are skipped a cache line and then a word at a time. */
static size_t skip_clean(const uint8_t *table, size_t card, size_t end) {
    enum { LINE_WORDS = TN_CACHE_LINE / sizeof(uint64_t) };
    uint64_t words[LINE_WORDS];
    for (; card + sizeof words <= end; card += sizeof words) {
        memcpy(words, &table[card], sizeof words);
        uint64_t any = 0;
        for (int i = 0; i < LINE_WORDS; i++) any |= words[i];
        if (any) break;
    }
    for (; card + sizeof *words <= end; card += sizeof *words) {
        memcpy(words, &table[card], sizeof *words);
        if (*words) return card + (size_t)__builtin_ctzll(*words) / 8;
    }
    while (card < end && table[card] == TN_CARD_CLEAN) card++;
    return card;
}

bool tn_cards_next_run(const uint8_t *table, struct tn_extent *run, uintptr_t end) {
    size_t end_card = tn_divide_up(end, TN_CARD_BYTES);
    size_t card = skip_clean(table, tn_divide_up(run->end, TN_CARD_BYTES), end_card);
    if (card >= end_card) return false;
    run->start = card << TN_CARD_SHIFT;
    while (card < end_card && table[card] != TN_CARD_CLEAN) card++;
    run->end = tn_min(card << TN_CARD_SHIFT, end);
    return true;
}

/* Dirty cards are scattered, so a run waits in a queue. Its first card and that card's offset are
 * fetched when it joins, and halfway along, the header that the offset leads back to. */
size_t tn_cards_each_run(const struct tn_memory *memory, uint8_t *table, struct tn_extent range,
                         tn_card_run_fn *visit, void *context) {
    struct tn_extent queue[QUEUED_RUNS], last = {range.start, range.start};
    size_t found = 0;
    bool more = true;
    for (size_t visited = 0;; visited++) {
        while (more && found - visited < QUEUED_RUNS &&
               (more = tn_cards_next_run(table, &last, range.end))) {
            __builtin_prefetch(&memory->offsets[last.start >> TN_CARD_SHIFT]);
            tn_prefetch_range(last.start, TN_CARD_BYTES);
            queue[found++ % QUEUED_RUNS] = last;
        }
        if (visited == found) return found;
        size_t halfway = tn_min(visited + QUEUED_RUNS / 2, found - 1);
        __builtin_prefetch((void *)tn_offsets_lookup(memory, queue[halfway % QUEUED_RUNS].start));
        visit(context, table, queue[visited % QUEUED_RUNS]);
    }
}

uintptr_t tn_cards_first_unclean(const uint8_t *table, struct tn_extent range) {
    size_t card =
        skip_clean(table, range.start >> TN_CARD_SHIFT, tn_divide_up(range.end, TN_CARD_BYTES));
    return tn_min(card << TN_CARD_SHIFT, range.end);
}

size_t tn_cards_preclean(uint8_t *table, uint8_t *mod_union, struct tn_extent range) {
    const uint64_t dirty_bits = UINT64_C(0x0101010101010101) * TN_CARD_DIRTY;
    size_t count = 0, end = tn_divide_up(range.end, TN_CARD_BYTES);
    for (size_t first = range.start >> TN_CARD_SHIFT; first < end; first += sizeof(uint64_t)) {
        for (uint64_t dirty = tn_load_relaxed((uint64_t *)&table[first]) & dirty_bits; dirty;
             dirty &= dirty - 1) {
            size_t card = first + (size_t)__builtin_ctzll(dirty) / 8;
            tn_store_relaxed(&table[card], TN_CARD_SEEN);
            tn_store_relaxed(&mod_union[card], TN_CARD_DIRTY);
            count++;
        }
    }
    return count;
}
