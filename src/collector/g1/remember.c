/* Remembered sets, and concurrent refinement.
 *
 * References into young regions need no set: their cards simply stay dirty. Only candidates for
 * mixed pauses, and humongous objects that a young pause may free, are TN_REMEMBERED.
 *
 * Refinement keeps the dirty cards few enough for the pause goal. It gives the program the other
 * card table, shakes hands, and then has the first to itself. A pause scans both tables, so it may
 * come at any point. */
#include "collector/g1/g1.h"
#include "space/cards.h"
#include "space/offsets.h"

/* A set takes at most this share of its region's size. */
#define SET_SHARE_DIVISOR 32
#define REFINEMENT_STEP_BYTES (128 * TN_KB)

static uint32_t card_key(const struct tn_g1 *g1, uintptr_t address) {
    return (uint32_t)((address - g1->gc.memory.model.start) >> TN_CARD_SHIFT);
}

static size_t max_set_capacity(const struct tn_g1 *g1) {
    return g1->region_bytes / SET_SHARE_DIVISOR / sizeof(uint32_t);
}

void tn_g1_remember(void *policy, uintptr_t slot, tn_ref target) {
    struct tn_g1 *g1 = policy;
    struct tn_region *region = tn_region_at(g1, target);
    uint32_t key = card_key(g1, slot);
    if (region == tn_region_at(g1, slot) || tn_key_set_just_added(&region->remembered_cards, key))
        return;
    tn_lock(&region->cards_lock);
    tn_key_set_add(&region->remembered_cards, key, max_set_capacity(g1), g1->gc.probes);
    tn_unlock(&region->cards_lock);
}

bool tn_g1_remember_code(void *policy, tn_ref target, uint32_t code_id) {
    struct tn_g1 *g1 = policy;
    return tn_key_set_add(&tn_region_at(g1, target)->code_roots, code_id, max_set_capacity(g1),
                          g1->gc.probes);
}

/* A set may name cards of regions that have been freed since, and even uncommitted. */
static void merge_cards(void *context, size_t first, size_t end) {
    struct tn_g1 *g1 = context;
    uintptr_t start = g1->gc.memory.model.start;
    size_t committed = g1->region_limit * g1->region_bytes;
    tn_cards_set(g1->gc.memory.spare_cards,
                 (struct tn_extent){start + (first << TN_CARD_SHIFT),
                                    start + tn_min(end << TN_CARD_SHIFT, committed)},
                 TN_CARD_DIRTY);
    g1->spare_cards_in_use = true;
}

static void refresh_code_roots(void *roots, size_t first, size_t end) {
    tn_code_roots_refresh(roots, first, end);
}

/* If the region stays, scanning them puts back the entries that are still true. */
void tn_g1_merge_sets(struct tn_g1 *g1, struct tn_region *region) {
    tn_key_set_each(&region->remembered_cards, merge_cards, g1);
    tn_key_set_each(&region->code_roots, refresh_code_roots, &g1->gc.roots);
    tn_key_set_clear(&region->remembered_cards);
    tn_key_set_clear(&region->code_roots);
}

/* ---- Scanning beside the program. Only the targets' addresses are looked at. ---- */

struct range_scan {
    struct tn_g1 *g1;
    unsigned attributes; /* of all targets */
};

static TN_ALWAYS_INLINE void remember_slot(void *context, tn_slot slot) {
    struct range_scan *scan = context;
    const struct tn_memory *memory = &scan->g1->gc.memory;
    tn_ref target = tn_slot_load(&memory->model, slot);
    unsigned attributes = tn_attributes_of(memory, target);
    scan->attributes |= attributes;
    if (attributes & TN_REMEMBERED) tn_g1_remember(scan->g1, slot.bits, target);
}

static TN_ALWAYS_INLINE void remember_object(void *context, const struct tn_layout *layout,
                                             tn_ref object, struct tn_extent range) {
    tn_each_slot_within(layout, object, range.start, range.end, remember_slot, context);
}

bool tn_g1_remember_range(struct tn_g1 *g1, struct tn_extent range) {
    struct range_scan scan = {g1, 0};
    tn_each_object_in(&g1->gc.memory, range, remember_object, &scan);
    return scan.attributes & TN_YOUNG;
}

/* Returns the number of cards that it cleaned. */
static size_t refine_range(struct tn_g1 *g1, struct tn_extent range) {
    uint8_t *table = g1->gc.memory.spare_cards;
    size_t cleaned = 0;
    for (struct tn_extent run = {0, range.start}; tn_cards_next_run(table, &run, range.end);) {
        for (uintptr_t card = run.start; card < run.end; card += TN_CARD_BYTES) {
            if (tn_card_get(table, card) == TN_CARD_SEEN) continue;
            bool refers_to_young = tn_g1_remember_range(
                g1, (struct tn_extent){card, tn_min(card + TN_CARD_BYTES, run.end)});
            tn_card_set(table, card, refers_to_young ? TN_CARD_SEEN : TN_CARD_CLEAN);
            cleaned += !refers_to_young;
        }
    }
    return cleaned;
}

void tn_g1_refine(void *argument) {
    struct tn_g1 *g1 = argument;
    struct tn_collector *gc = &g1->gc;
    uint8_t *dirtied = gc->memory.cards;
    gc->memory.cards = gc->memory.spare_cards;
    gc->memory.spare_cards = dirtied;
    g1->spare_cards_in_use = true;
    tn_world_handshake(&gc->world, gc->memory.cards); /* Note [no fence] */
    tn_pass_breakpoint(gc, TN_AT_REFINEMENT);

    TN_EACH_REGION (region, g1) {
        for (size_t offset = 0;
             region->parsable_top && region->space.bottom + offset < region->parsable_top;
             offset += REFINEMENT_STEP_BYTES) {
            uintptr_t start = region->space.bottom + offset;
            tn_lock(&region->walk_lock);
            g1->refined_cards +=
                refine_range(g1, (struct tn_extent){start, tn_min(start + REFINEMENT_STEP_BYTES,
                                                                  region->parsable_top)});
            tn_unlock(&region->walk_lock);
            if (tn_world_wants_to_stop(&gc->world)) tn_world_yield(&gc->world, NULL);
            if (!g1->spare_cards_in_use) return; /* a pause has done the rest */
        }
    }
}

/* ---- For the verifier ---- */

bool tn_g1_remembers_slot(struct tn_collector *gc, uintptr_t slot, tn_ref target) {
    struct tn_g1 *g1 = tn_g1_of(gc);
    const struct tn_region *region = tn_region_at(g1, target);
    bool is_being_built = g1->scrubbing && region->state == TN_REGION_OLD;
    return !(tn_attributes_at(&gc->memory, target) & TN_REMEMBERED) ||
           region == tn_region_at(g1, slot) || is_being_built ||
           region->remembered_cards.incomplete ||
           tn_key_set_has(&region->remembered_cards, card_key(g1, slot));
}

bool tn_g1_remembers_code(struct tn_collector *gc, uint32_t code_id, tn_ref target) {
    return tn_key_set_has(&tn_region_at(tn_g1_of(gc), target)->code_roots, code_id);
}
