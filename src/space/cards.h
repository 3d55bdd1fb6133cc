/* Card tables: a byte for each 512 bytes of heap, zero when clean.
 *
 * Invariant [card]: at a safepoint, each slot of a live old object that refers to a young object
 * is on a card that is not clean. So is one that refers into another, remembered region, unless the
 * card is in that region's set. G1 may have the card in either table. Kept by the barrier, and by
 * evacuation and compaction through tn_needs_card(). Checked by the verifier.
 *
 * Note [no fence]: the barrier does not order its store before its card mark. So a thread that
 * cleans cards beside the program shakes hands with every mutator before it reads their slots;
 * otherwise it could clean a card, read the old value, and lose the new one. */
#ifndef TN_SPACE_CARDS_H
#define TN_SPACE_CARDS_H

#include "space/memory.h"

#define TN_CARD_CLEAN 0
/* A concurrent thread has dealt with it since it was last dirtied, but pauses must still scan it:
 * CMS has precleaned it, or G1's refinement has found that it refers to a young object. */
#define TN_CARD_SEEN 2

static inline void tn_card_set(uint8_t *table, uintptr_t address, uint8_t value) {
    tn_store_relaxed(&table[address >> TN_CARD_SHIFT], value);
}

static inline uint8_t tn_card_get(const uint8_t *table, uintptr_t address) {
    return tn_load_relaxed(&table[address >> TN_CARD_SHIFT]);
}

/* Whether Invariant [card] covers a slot at `address`, given its target's attributes. */
static TN_ALWAYS_INLINE bool tn_needs_card(const struct tn_memory *memory, uintptr_t address,
                                           tn_ref target, unsigned target_attributes) {
    return target_attributes & (TN_YOUNG | TN_REMEMBERED) &&
           (address ^ target) >> memory->granule_shift && tn_in_heap(&memory->model, address) &&
           !(tn_attributes_at(memory, address) & TN_YOUNG);
}

/* Sets every card that the range touches. Others may be using the same cards. */
void tn_cards_set(uint8_t *table, struct tn_extent range, uint8_t value);
/* The same for cleaning, and faster, where no one else is. */
void tn_cards_clear(uint8_t *table, struct tn_extent range);

/* Advances `run` to the next run of cards below `end` that are not clean, cut off at `end`. Start
 * with an empty run at the start of a card. No one else may be writing to those cards. */
bool tn_cards_next_run(const uint8_t *table, struct tn_extent *run, uintptr_t end);

/* Calls `visit` for each such run in `range`, which is old, having fetched what it takes to walk
 * the run's objects. Returns their number. */
typedef void tn_card_run_fn(void *context, uint8_t *table, struct tn_extent run);
size_t tn_cards_each_run(const struct tn_memory *memory, uint8_t *table, struct tn_extent range,
                         tn_card_run_fn *visit, void *context);

/* The start of the first card of `range` that is not clean, or the range's end. */
uintptr_t tn_cards_first_unclean(const uint8_t *table, struct tn_extent range);

/* Beside the program: makes the dirty cards of `range` seen, and dirty in `mod_union`. Returns
 * their number. A store whose card mark this overwrites is covered by Note [no fence]. */
size_t tn_cards_preclean(uint8_t *table, uint8_t *mod_union, struct tn_extent range);

#endif
