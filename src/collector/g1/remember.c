/* Remembered sets: for a region, the cards and the code roots that may refer into it.
 *
 * References into young regions need no set: their cards simply stay dirty. Only candidates for
 * mixed pauses, and humongous objects that a young pause may free, are TN_REMEMBERED. A pause that
 * collects such a region turns its set back into dirty cards, and scans those like any others. */
#include "collector/g1/g1.h"
#include "roots/owned.h"
#include "space/cards.h"
#include "space/offsets.h"

/* A set takes at most this share of its region's size. */
#define SET_SHARE_DIVISOR 32

static uint32_t card_key(const struct tn_g1 *g1, uintptr_t address) {
    return (uint32_t)((address - g1->gc.memory.model.start) >> TN_CARD_SHIFT);
}

static size_t max_set_capacity(const struct tn_g1 *g1) {
    return g1->regions.bytes / SET_SHARE_DIVISOR / sizeof(uint32_t);
}

void tn_g1_remember(void *policy, uintptr_t slot, tn_ref target) {
    struct tn_g1 *g1 = policy;
    struct tn_region *region = tn_region_at(&g1->regions, target);
    uint32_t key = card_key(g1, slot);
    if (region == tn_region_at(&g1->regions, slot) ||
        tn_key_set_just_added(&region->remembered_cards, key))
        return;
    tn_lock(&region->cards_lock);
    tn_key_set_add(&region->remembered_cards, key, max_set_capacity(g1), g1->gc.probes);
    tn_unlock(&region->cards_lock);
}

bool tn_g1_remember_code(void *policy, tn_ref target, uint32_t code_id) {
    struct tn_g1 *g1 = policy;
    return tn_key_set_add(&tn_region_at(&g1->regions, target)->code_roots, code_id,
                          max_set_capacity(g1), g1->gc.probes);
}

/* A set may name cards of regions that have been freed since, and even uncommitted. */
static void merge_cards(void *context, size_t first, size_t end) {
    struct tn_g1 *g1 = context;
    uintptr_t start = g1->gc.memory.model.start;
    size_t committed = g1->regions.limit * g1->regions.bytes;
    tn_cards_set(g1->gc.memory.other_cards,
                 (struct tn_extent){start + (first << TN_CARD_SHIFT),
                                    start + tn_min(end << TN_CARD_SHIFT, committed)},
                 TN_CARD_DIRTY);
}

static void refresh_code_roots(void *roots, size_t first, size_t end) {
    tn_code_roots_refresh(roots, first, end);
}

/* If the region stays, scanning them puts back the entries that are still true. */
void tn_g1_merge_cards(struct tn_g1 *g1, struct tn_region *region) {
    if (tn_key_set_size(&region->remembered_cards))
        tn_store_relaxed(&g1->refinement.other_cards_in_use, true); /* Invariant [phase order] */
    tn_key_set_each(&region->remembered_cards, merge_cards, g1);
    tn_key_set_clear(&region->remembered_cards);
}

void tn_g1_merge_code_roots(struct tn_g1 *g1, struct tn_region *region) {
    tn_key_set_each(&region->code_roots, refresh_code_roots, &g1->gc.roots);
    tn_key_set_clear(&region->code_roots);
}

/* ---- Scanning beside the program. Only the targets' addresses are looked at. ---- */

struct range_scan {
    struct tn_g1 *g1;
    unsigned attributes; /* of all targets */
    bool rebuilds;
};

static TN_ALWAYS_INLINE void remember_slot(void *context, tn_slot slot) {
    struct range_scan *scan = context;
    const struct tn_memory *memory = &scan->g1->gc.memory;
    tn_ref target = tn_slot_load(&memory->model, slot);
    unsigned attributes = tn_attributes_of(memory, target);
    scan->attributes |= attributes;
    if (attributes & TN_REMEMBERED) tn_g1_remember(scan->g1, tn_slot_address(slot), target);
}

struct owned_scan {
    struct tn_g1 *g1;
    tn_ref owner;
};

static void remember_owned_slots(struct tn_visitor *visitor, tn_kind kind, uint64_t *slots,
                                 size_t count) {
    const struct owned_scan *scan = visitor->context;
    const struct tn_memory *memory = &scan->g1->gc.memory;
    for (size_t i = 0; i < count; i++) {
        tn_ref target = tn_slot_load(&memory->model, tn_slot_at(&slots[i], kind));
        if (tn_attributes_of(memory, target) & TN_REMEMBERED)
            tn_g1_remember(scan->g1, scan->owner, target);
    }
}

/* An owner that is touched is left to the next pause: Invariant [owned]. */
static TN_NOINLINE void remember_owned(struct tn_g1 *g1, const struct tn_layout *layout,
                                       tn_ref owner) {
    tn_owned_try_visit(&g1->gc.world, layout, owner,
                       &(struct tn_visitor){.visit = remember_owned_slots,
                                            .context = &(struct owned_scan){g1, owner}});
}

static TN_ALWAYS_INLINE void remember_object(void *context, const struct tn_layout *layout,
                                             tn_ref object, struct tn_extent range) {
    struct range_scan *scan = context;
    if (TN_LIKELY(tn_is_ordinary_within(layout, object, range.start, range.end))) {
        tn_each_field(layout, object, 0, layout->field_slots, remember_slot, context);
        return;
    }
    tn_each_slot_within(layout, object, range.start, range.end, remember_slot, context);
    if (TN_LIKELY(!tn_owns_roots(layout)) || object < range.start) return;
    if (scan->rebuilds)
        remember_owned(scan->g1, layout, object);
    else if (tn_owner_state_of(object) != TN_OWNER_SETTLED)
        scan->attributes |= TN_YOUNG; /* so that its card stays */
}

bool tn_g1_remember_range(struct tn_g1 *g1, struct tn_extent range, bool rebuilds) {
    struct range_scan scan = {g1, 0, rebuilds};
    tn_each_object_in(&g1->gc.memory, range, remember_object, &scan);
    return scan.attributes & TN_YOUNG;
}

/* ---- For the verifier ---- */

bool tn_g1_remembers_slot(struct tn_collector *gc, uintptr_t slot, tn_ref target) {
    struct tn_g1 *g1 = tn_g1_of(gc);
    const struct tn_region *region = tn_region_at(&g1->regions, target);
    bool is_being_built = g1->marking.is_scrubbing && region->state == TN_REGION_OLD;
    return !(tn_attributes_at(&gc->memory, target) & TN_REMEMBERED) ||
           region == tn_region_at(&g1->regions, slot) || is_being_built ||
           region->remembered_cards.incomplete ||
           tn_key_set_has(&region->remembered_cards, card_key(g1, slot));
}

bool tn_g1_remembers_code(struct tn_collector *gc, uint32_t code_id, tn_ref target) {
    return tn_key_set_has(&tn_region_at(&tn_g1_of(gc)->regions, target)->code_roots, code_id);
}
