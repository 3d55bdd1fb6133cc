/* The table of regions. Young regions are taken from the bottom of the heap and old ones from the
 * top: eden then reuses the same memory, and leaves long free runs for humongous objects. */
#include <stdlib.h>

#include "collector/g1/g1.h"
#include "space/cards.h"

#define LISTS 4

bool tn_regions_init(struct tn_g1 *g1) {
    struct tn_memory *memory = &g1->gc.memory;
    g1->region_bytes = (size_t)1 << memory->granule_shift;
    size_t count = g1->max_regions = g1->counts[TN_REGION_UNCOMMITTED] =
        memory->model.bytes / g1->region_bytes;
    g1->card_tables[0] = memory->cards;
    g1->card_tables[1] = memory->spare_cards;
    tn_mutex_init(&g1->lock);

    /* The regions, then a word each for their mark limits, their free bits and each list. */
    if (!tn_os_map(memory->probes, &g1->region_mapping,
                   count * (sizeof *g1->regions + (2 + LISTS) * TN_WORD)))
        return false;
    g1->regions = (struct tn_region *)g1->region_mapping.start;
    g1->mark_limits = (uintptr_t *)(g1->regions + count);
    g1->free_regions = g1->mark_limits + count;
    struct tn_region_list *lists[LISTS] = {&g1->islands, &g1->collection_set, &g1->root_regions,
                                           &g1->candidates};
    for (size_t i = 0; i < LISTS; i++)
        lists[i]->regions = (struct tn_region **)g1->free_regions + (i + 1) * count;

    size_t initial =
        tn_clamp(tn_divide_up(g1->gc.flags->InitialHeapSize, g1->region_bytes), 1, count);
    tn_regions_resize(g1, initial);
    return tn_committed_regions(g1) == initial;
}

void tn_regions_destroy(struct tn_g1 *g1) {
    if (!g1->regions) return;
    TN_EACH_REGION (region, g1) {
        tn_key_set_clear(&region->remembered_cards);
        tn_key_set_clear(&region->code_roots);
    }
    tn_os_release(&g1->region_mapping);
}

static bool is_old(const struct tn_region *region) {
    return region->state >= TN_REGION_OLD && region->state <= TN_REGION_CONTINUATION;
}

static size_t old_bytes_in(const struct tn_region *region) {
    return is_old(region) ? tn_space_used(&region->space) : 0;
}

static unsigned attributes_for(const struct tn_g1 *g1, const struct tn_region *region) {
    if (region->state == TN_REGION_EDEN || region->state == TN_REGION_SURVIVOR) return TN_YOUNG;
    bool may_reclaim =
        region->state == TN_REGION_HUMONGOUS && g1->gc.flags->G1EagerReclaimHumongousObjects;
    return may_reclaim && region->lacks_slots ? TN_REMEMBERED : 0;
}

void tn_region_become(struct tn_g1 *g1, struct tn_region *region, enum tn_region_state state) {
    size_t index = (size_t)(region - g1->regions);
    g1->counts[region->state]--;
    g1->counts[state]++;
    region->state = state;
    if (state == TN_REGION_FREE)
        g1->free_regions[index / 64] |= tn_bit(index);
    else
        g1->free_regions[index / 64] &= ~tn_bit(index);
    region->space.reuses_holes = state == TN_REGION_EDEN;
    tn_attributes_set(&g1->gc.memory, region->space.bottom, region->space.bottom + 1,
                      attributes_for(g1, region));
}

/* ---- Committing. The memory of all regions below `region_limit` stays accessible, so that the
 * heap is one mapping; an uncommitted region among them has only lost its pages. ---- */

static uintptr_t bottom_of(const struct tn_g1 *g1, size_t index) {
    return g1->gc.memory.model.start + index * g1->region_bytes;
}

static bool move_region_limit(struct tn_g1 *g1, size_t limit) {
    struct tn_extent heap = {bottom_of(g1, 0), bottom_of(g1, g1->max_regions)};
    if (!tn_memory_move_end(&g1->gc.memory, heap, bottom_of(g1, g1->region_limit),
                            bottom_of(g1, limit)))
        return false;
    for (struct tn_region *region = g1->regions + g1->region_limit; region < g1->regions + limit;
         region++) {
        if (region->space.bottom) continue;
        uintptr_t bottom = bottom_of(g1, (size_t)(region - g1->regions));
        tn_space_init(&region->space, &g1->gc.memory,
                      (struct tn_extent){bottom, bottom + g1->region_bytes});
        region->space.end = region->space.reserved_end;
        tn_mutex_init(&region->cards_lock);
        tn_mutex_init(&region->walk_lock);
    }
    tn_store_relaxed(&g1->region_limit, limit);
    return true;
}

/* Those of the regions from `first` to `end` that are not committed yet. */
static bool commit(struct tn_g1 *g1, size_t first, size_t end) {
    if (end > g1->region_limit && !move_region_limit(g1, end)) return false;
    for (struct tn_region *region = g1->regions + first; region < g1->regions + end; region++) {
        if (region->state != TN_REGION_UNCOMMITTED) continue;
        tn_memory_pretouch(&g1->gc.memory, region->space.bottom, region->space.end);
        tn_region_become(g1, region, TN_REGION_FREE);
    }
    return true;
}

static void grow(struct tn_g1 *g1, size_t count) {
    size_t missing = tn_min(count, g1->max_regions) - tn_committed_regions(g1);
    for (size_t i = 0; missing && tn_committed_regions(g1) < g1->region_limit; i++)
        if (g1->regions[i].state == TN_REGION_UNCOMMITTED) missing -= commit(g1, i, i + 1);
    if (missing) commit(g1, g1->region_limit, g1->region_limit + missing);
}

void tn_regions_discard(struct tn_g1 *g1, size_t first, size_t end) {
    tn_memory_discard(&g1->gc.memory, bottom_of(g1, first), bottom_of(g1, end));
    tn_prefault_forget(&g1->gc.prefaulter, bottom_of(g1, first), bottom_of(g1, end));
}

/* The highest free regions go, in runs: a table's page may serve several. */
static void shrink(struct tn_g1 *g1, size_t count) {
    for (size_t end = g1->region_limit, first; end && tn_committed_regions(g1) > count;
         end = first) {
        size_t before = tn_committed_regions(g1);
        for (first = end; first && g1->regions[first - 1].state <= TN_REGION_FREE &&
                          tn_committed_regions(g1) > count;)
            tn_region_become(g1, &g1->regions[--first], TN_REGION_UNCOMMITTED);
        if (tn_committed_regions(g1) < before) tn_regions_discard(g1, first, end);
        first -= first == end;
    }
    size_t limit = g1->region_limit;
    while (g1->regions[limit - 1].state == TN_REGION_UNCOMMITTED) limit--;
    move_region_limit(g1, limit);
}

void tn_regions_resize(struct tn_g1 *g1, size_t count) {
    count = tn_max(count, 1);
    if (count > tn_committed_regions(g1)) grow(g1, count);
    /* An object that was freed during marking may still be gray: Invariant [committed]. */
    else if (count < tn_committed_regions(g1) && !g1->gc.world.marking)
        shrink(g1, count);
}

/* ---- Taking and releasing ---- */

/* Dirty cards are left behind by young objects, whose cards no one reads. */
void tn_region_clear_cards(struct tn_g1 *g1, struct tn_region *region) {
    for (int i = 0; i < 2; i++) {
        struct tn_extent run = {0, region->space.bottom};
        /* Looking first leaves the pages of a table that is not in use untouched. */
        if (tn_cards_next_run(g1->card_tables[i], &run, region->space.end))
            tn_cards_clear(g1->card_tables[i], (struct tn_extent){run.start, region->space.end});
    }
}

static size_t highest_free(const struct tn_g1 *g1) {
    size_t word = (g1->region_limit - 1) / 64;
    while (!g1->free_regions[word]) word--;
    return word * 64 + tn_log2(g1->free_regions[word]);
}

struct tn_region *tn_region_take(struct tn_g1 *g1, enum tn_region_state state, bool may_grow) {
    if (!g1->counts[TN_REGION_FREE] && may_grow)
        tn_regions_resize(g1, tn_committed_regions(g1) + 1);
    if (!g1->counts[TN_REGION_FREE]) return NULL;
    struct tn_region *region =
        &g1->regions[state == TN_REGION_OLD
                         ? highest_free(g1)
                         : tn_bits_find(g1->free_regions, 0, g1->region_limit, true)];
    tn_region_become(g1, region, state);
    if (state == TN_REGION_OLD) tn_region_clear_cards(g1, region);
    return region;
}

static void prefault(struct tn_g1 *g1, size_t index) {
    tn_prefault(&g1->gc.prefaulter, g1->regions[index].space.bottom, g1->regions[index].space.end);
}

void tn_regions_prefault(struct tn_g1 *g1, size_t young, size_t old) {
    for (size_t i = 0; young && (i = tn_bits_find(g1->free_regions, i, g1->region_limit, true)) <
                                    g1->region_limit;
         i++, young--)
        prefault(g1, i);
    old = tn_min(old, g1->counts[TN_REGION_FREE]);
    for (size_t i = old ? highest_free(g1) : 0; old; i--) {
        if (!tn_bits_test(g1->free_regions, i)) continue;
        prefault(g1, i);
        old--;
    }
}

/* The highest run of free regions; failing that, the lowest that growing the heap can make. */
static struct tn_region *find_run(struct tn_g1 *g1, size_t count) {
    size_t run = 0;
    for (size_t i = g1->region_limit; i-- > 0;)
        if ((run = tn_bits_test(g1->free_regions, i) ? run + 1 : 0) == count)
            return &g1->regions[i];
    run = 0;
    for (size_t i = 0; i < g1->max_regions; i++)
        if ((run = g1->regions[i].state <= TN_REGION_FREE ? run + 1 : 0) == count)
            return &g1->regions[i + 1 - count];
    return NULL;
}

static void hold_humongous(struct tn_g1 *g1, struct tn_region *first, size_t bytes,
                           bool has_slots) {
    tn_ref object = first->space.bottom;
    for (struct tn_region *region = first; region < first + tn_divide_up(bytes, g1->region_bytes);
         region++) {
        region->humongous = object;
        region->lacks_slots = !has_slots;
        region->space.top = tn_min(region->space.end, object + bytes);
        tn_region_become(g1, region,
                         region == first ? TN_REGION_HUMONGOUS : TN_REGION_CONTINUATION);
    }
}

struct tn_region *tn_regions_take_humongous(struct tn_g1 *g1, size_t bytes, bool has_slots) {
    size_t count = tn_divide_up(bytes, g1->region_bytes);
    struct tn_region *first = find_run(g1, count);
    if (!first) return NULL;
    size_t index = (size_t)(first - g1->regions);
    if (!commit(g1, index, index + count)) return NULL;
    hold_humongous(g1, first, bytes, has_slots);
    g1->old_bytes += bytes;
    return first;
}

void tn_regions_move_humongous(struct tn_g1 *g1, struct tn_region *from, struct tn_region *to) {
    size_t bytes = tn_extent_bytes(tn_region_occupied(g1, from));
    bool has_slots = !from->lacks_slots;
    for (struct tn_region *region = from; region < from + tn_divide_up(bytes, g1->region_bytes);
         region++) {
        region->humongous = 0;
        region->lacks_slots = false;
        region->space.top = region->space.bottom;
        tn_region_become(g1, region, TN_REGION_FREE);
    }
    hold_humongous(g1, to, bytes, has_slots);
}

static void reset(struct tn_g1 *g1, struct tn_region *region) {
    tn_key_set_clear(&region->remembered_cards);
    tn_key_set_clear(&region->code_roots);
    tn_space_clear(&region->space);
    region->humongous = 0;
    region->lacks_slots = false;
    tn_region_become(g1, region, TN_REGION_FREE);
}

void tn_region_release(struct tn_g1 *g1, struct tn_region *region, enum tn_region_state state) {
    struct tn_region *end = g1->regions + g1->region_limit;
    if (g1->destinations[TN_TO_OLD] == region) g1->destinations[TN_TO_OLD] = NULL;
    do {
        g1->old_bytes -= old_bytes_in(region);
        region->parsable_top = *tn_mark_limit(g1, region) = 0;
        if (state == TN_REGION_FREE)
            reset(g1, region);
        else
            tn_region_become(g1, region, state);
    } while (++region < end && region->state == TN_REGION_CONTINUATION);
}

void tn_regions_free_dead(struct tn_g1 *g1) {
    if (!g1->counts[TN_REGION_DEAD]) return;
    TN_EACH_REGION (region, g1) {
        if (region->state == TN_REGION_DEAD) reset(g1, region);
    }
}

uintptr_t tn_region_old_top(const struct tn_region *region) {
    return is_old(region) && !region->lacks_slots ? region->space.top : 0;
}

void tn_regions_settle(struct tn_g1 *g1) {
    g1->old_bytes = 0;
    TN_EACH_REGION (region, g1) {
        region->parsable_top = tn_region_old_top(region);
        g1->old_bytes += old_bytes_in(region);
    }
}

struct tn_extent tn_region_occupied(const struct tn_g1 *g1, const struct tn_region *region) {
    if (region->state == TN_REGION_DEAD) return (struct tn_extent){0};
    if (!region->humongous) return tn_space_occupied(&region->space);
    return (struct tn_extent){region->humongous,
                              tn_object_end(&g1->gc.memory.model, region->humongous)};
}
