#include "collector/g1/regions.h"

#include "os/sanitizer.h"
#include "space/cards.h"

bool tn_regions_init(struct tn_regions *regions, struct tn_region_list *const *lists,
                     size_t list_count) {
    struct tn_memory *memory = regions->memory;
    regions->bytes = (size_t)1 << memory->granule_shift;
    size_t count = regions->max_count = regions->counts[TN_REGION_UNCOMMITTED] =
        memory->model.bytes / regions->bytes;
    regions->card_tables[0] = memory->cards;
    regions->card_tables[1] = memory->other_cards = tn_memory_second_cards(memory);
    tn_mutex_init(&regions->lock);

    /* The sets of bits, the mark limits, the lists and the regions. */
    size_t bit_words = tn_divide_up(count, 64),
           words = (TN_REGION_STATES + 1) * bit_words + (1 + list_count) * count;
    if (!tn_os_map(memory->probes, &regions->mapping,
                   words * TN_WORD + count * sizeof *regions->all))
        return false;
    tn_os_leak_roots_add(regions->mapping.start, regions->mapping.bytes); /* it owns the sets */
    uint64_t *next = regions->unsettled = (uint64_t *)regions->mapping.start;
    for (int state = 0; state < TN_REGION_STATES; state++)
        regions->in_state[state] = next += bit_words;
    regions->mark_limits = next += bit_words;
    for (size_t i = 0; i < list_count; i++)
        lists[i]->regions = (struct tn_region **)(next += count);
    regions->all = (struct tn_region *)(next + count);
    return true;
}

void tn_regions_destroy(struct tn_regions *regions) {
    if (!regions->all) return;
    TN_EACH_REGION (region, regions) {
        tn_key_set_clear(&region->remembered_cards);
        tn_key_set_clear(&region->code_roots);
    }
    tn_os_leak_roots_remove(regions->mapping.start, regions->mapping.bytes);
    tn_os_release(&regions->mapping);
}

/* ---- States ---- */

static size_t index_of(const struct tn_regions *regions, const struct tn_region *region) {
    return (size_t)(region - regions->all);
}

static bool is_old(const struct tn_region *region) {
    return region->state >= TN_REGION_OLD && region->state <= TN_REGION_CONTINUATION;
}

static void recount(struct tn_regions *regions, struct tn_region *region) {
    regions->old_bytes -= region->counted_bytes;
    regions->old_bytes += region->counted_bytes =
        is_old(region) ? tn_space_used(&region->space) : 0;
}

static unsigned attributes_for(const struct tn_regions *regions, const struct tn_region *region) {
    if (region->state == TN_REGION_EDEN || region->state == TN_REGION_SURVIVOR) return TN_YOUNG;
    bool may_reclaim = region->state == TN_REGION_HUMONGOUS && regions->remembers_humongous;
    return may_reclaim && region->lacks_slots ? TN_REMEMBERED : 0;
}

void tn_region_unsettle(struct tn_regions *regions, const struct tn_region *region) {
    regions->unsettled[index_of(regions, region) / 64] |= tn_bit(index_of(regions, region));
}

void tn_region_become(struct tn_regions *regions, struct tn_region *region,
                      enum tn_region_state state) {
    size_t index = index_of(regions, region);
    bool was_old = is_old(region), was_free = region->state == TN_REGION_FREE;
    regions->counts[region->state]--;
    regions->counts[state]++;
    regions->in_state[region->state][index / 64] &= ~tn_bit(index);
    regions->in_state[state][index / 64] |= tn_bit(index);
    region->state = state;
    region->space.reuses_holes = state == TN_REGION_EDEN;
    tn_region_set_attributes(region, attributes_for(regions, region));
    if (!was_old && !is_old(region)) return;
    regions->fresh_old_count += was_free;
    recount(regions, region);
    tn_region_unsettle(regions, region);
}

uintptr_t tn_region_old_top(const struct tn_region *region) {
    return is_old(region) && !region->lacks_slots ? region->space.top : 0;
}

void tn_regions_settle(struct tn_regions *regions) {
    for (struct tn_region *region = regions->all;
         (region = tn_next_region(regions, regions->unsettled, region)); region++) {
        region->parsable_top = tn_region_old_top(region);
        recount(regions, region);
    }
    tn_bits_clear(regions->unsettled, 0, regions->limit);
}

size_t tn_regions_used_in(const struct tn_regions *regions, enum tn_region_state state) {
    size_t bytes = 0;
    TN_EACH_REGION_IN(state, region, regions) bytes += tn_space_used(&region->space);
    return bytes;
}

struct tn_extent tn_region_occupied(const struct tn_region *region) {
    if (region->state == TN_REGION_DEAD) return (struct tn_extent){0};
    if (!region->humongous) return tn_space_occupied(&region->space);
    return (struct tn_extent){region->humongous,
                              tn_object_end(&region->space.memory->model, region->humongous)};
}

/* ---- Committing. The memory of all regions below the limit stays accessible, so that the heap is
 * one mapping; an uncommitted region among them has only lost its pages. ---- */

static uintptr_t bottom_of(const struct tn_regions *regions, size_t index) {
    return regions->memory->model.start + index * regions->bytes;
}

static bool move_limit(struct tn_regions *regions, size_t limit) {
    struct tn_extent heap = {bottom_of(regions, 0), bottom_of(regions, regions->max_count)};
    if (!tn_memory_move_end(regions->memory, heap, bottom_of(regions, regions->limit),
                            bottom_of(regions, limit)))
        return false;
    for (size_t i = regions->limit; i < limit; i++) {
        struct tn_region *region = &regions->all[i];
        if (region->space.bottom) continue;
        tn_space_init(&region->space, regions->memory,
                      (struct tn_extent){bottom_of(regions, i), bottom_of(regions, i + 1)});
        region->space.end = region->space.reserved_end;
        tn_list_init(&region->hole_link);
        tn_mutex_init(&region->cards_lock);
        tn_mutex_init(&region->walk_lock);
    }
    /* Release: pairs with the acquire of a concurrent thread that goes through the regions. */
    tn_store_release(&regions->limit, limit);
    return true;
}

/* Those of the regions from `first` to `end` that are not committed yet. */
static bool commit(struct tn_regions *regions, size_t first, size_t end) {
    if (end > regions->limit && !move_limit(regions, end)) return false;
    for (struct tn_region *region = regions->all + first; region < regions->all + end; region++) {
        if (region->state != TN_REGION_UNCOMMITTED) continue;
        tn_memory_pretouch(regions->memory, region->space.bottom, region->space.end);
        tn_region_become(regions, region, TN_REGION_FREE);
    }
    return true;
}

void tn_regions_grow(struct tn_regions *regions, size_t count) {
    size_t missing =
        tn_saturating_sub(tn_min(count, regions->max_count), tn_committed_regions(regions));
    for (size_t i = 0; missing && tn_committed_regions(regions) < regions->limit; i++)
        if (regions->all[i].state == TN_REGION_UNCOMMITTED) missing -= commit(regions, i, i + 1);
    if (missing) commit(regions, regions->limit, regions->limit + missing);
}

static void discard(struct tn_regions *regions, size_t first, size_t end) {
    tn_memory_discard(regions->memory, bottom_of(regions, first), bottom_of(regions, end));
    tn_prefault_forget(regions->prefaulter, bottom_of(regions, first), bottom_of(regions, end));
}

/* The highest free regions go, in runs: a table's page may serve several. */
void tn_regions_shrink(struct tn_regions *regions, size_t count) {
    count = tn_max(count, 1);
    if (count >= tn_committed_regions(regions)) return;
    for (size_t end = regions->limit, first; end && tn_committed_regions(regions) > count;
         end = first) {
        size_t before = tn_committed_regions(regions);
        for (first = end; first && regions->all[first - 1].state <= TN_REGION_FREE &&
                          tn_committed_regions(regions) > count;)
            tn_region_become(regions, &regions->all[--first], TN_REGION_UNCOMMITTED);
        if (tn_committed_regions(regions) < before) discard(regions, first, end);
        first -= first == end;
    }
    size_t limit = regions->limit;
    while (regions->all[limit - 1].state == TN_REGION_UNCOMMITTED) limit--;
    move_limit(regions, limit);
}

void tn_regions_discard_free(struct tn_regions *regions) {
    const uint64_t *free = regions->in_state[TN_REGION_FREE];
    for (size_t first, end = 0;
         (first = tn_bits_find(free, end, regions->limit, true)) < regions->limit;) {
        end = tn_bits_find(free, first, regions->limit, false);
        discard(regions, first, end);
    }
}

struct tn_extent tn_regions_old_extent(const struct tn_regions *regions) {
    size_t first = SIZE_MAX, end = 0;
    for (size_t word = 0; word * 64 < regions->limit; word++) {
        uint64_t old = regions->in_state[TN_REGION_OLD][word] |
                       regions->in_state[TN_REGION_HUMONGOUS][word] |
                       regions->in_state[TN_REGION_CONTINUATION][word];
        if (!old) continue;
        first = tn_min(first, word * 64 + (size_t)__builtin_ctzll(old));
        end = word * 64 + tn_log2(old) + 1;
    }
    return (struct tn_extent){bottom_of(regions, tn_min(first, end)), bottom_of(regions, end)};
}

/* ---- Taking ---- */

/* Dirty cards are left behind by young objects, whose cards no one reads. */
void tn_region_clear_cards(const struct tn_regions *regions, const struct tn_region *region) {
    for (int i = 0; i < 2; i++) {
        struct tn_extent dirty = {region->space.bottom, region->space.end};
        /* Looking first leaves the pages of a table that is not in use unwritten. */
        dirty.start = tn_cards_first_unclean(regions->card_tables[i], dirty);
        tn_cards_clear(regions->card_tables[i], dirty);
    }
}

static size_t highest_free(const struct tn_regions *regions) {
    const uint64_t *free = regions->in_state[TN_REGION_FREE];
    size_t word = (regions->limit - 1) / 64;
    while (!free[word]) word--;
    return word * 64 + tn_log2(free[word]);
}

struct tn_region *tn_region_take(struct tn_regions *regions, enum tn_region_state state,
                                 bool may_grow) {
    if (!regions->counts[TN_REGION_FREE] && may_grow)
        tn_regions_grow(regions, tn_committed_regions(regions) + 1);
    if (!regions->counts[TN_REGION_FREE]) return NULL;
    struct tn_region *region =
        state == TN_REGION_OLD
            ? &regions->all[highest_free(regions)]
            : tn_next_region(regions, regions->in_state[TN_REGION_FREE], regions->all);
    tn_region_become(regions, region, state);
    if (state == TN_REGION_OLD) tn_region_clear_cards(regions, region);
    return region;
}

static void prefault(struct tn_regions *regions, const struct tn_region *region) {
    tn_prefault(regions->prefaulter, region->space.bottom, region->space.end);
}

void tn_regions_prefault(struct tn_regions *regions, size_t young, size_t old) {
    TN_EACH_REGION_IN(TN_REGION_FREE, region, regions) {
        if (!young--) break;
        prefault(regions, region);
    }
    old = tn_min(old, regions->counts[TN_REGION_FREE]);
    for (size_t i = old ? highest_free(regions) : 0; old; i--) {
        if (!tn_bits_test(regions->in_state[TN_REGION_FREE], i)) continue;
        prefault(regions, &regions->all[i]);
        old--;
    }
}

/* The highest run of free regions; failing that, the lowest that growing the heap can make. */
static struct tn_region *find_run(struct tn_regions *regions, size_t count) {
    size_t run = 0;
    for (size_t i = regions->limit; i-- > 0;)
        if ((run = tn_bits_test(regions->in_state[TN_REGION_FREE], i) ? run + 1 : 0) == count)
            return &regions->all[i];
    run = 0;
    for (size_t i = 0; i < regions->max_count; i++)
        if ((run = regions->all[i].state <= TN_REGION_FREE ? run + 1 : 0) == count)
            return &regions->all[i + 1 - count];
    return NULL;
}

static void hold_humongous(struct tn_regions *regions, struct tn_region *first, size_t bytes,
                           bool has_slots) {
    tn_ref object = first->space.bottom;
    for (struct tn_region *region = first; region < first + tn_divide_up(bytes, regions->bytes);
         region++) {
        region->humongous = object;
        region->lacks_slots = !has_slots;
        region->space.top = tn_min(region->space.end, object + bytes);
        tn_region_become(regions, region,
                         region == first ? TN_REGION_HUMONGOUS : TN_REGION_CONTINUATION);
    }
}

struct tn_region *tn_regions_take_humongous(struct tn_regions *regions, size_t bytes,
                                            bool has_slots) {
    size_t count = tn_divide_up(bytes, regions->bytes);
    struct tn_region *first = find_run(regions, count);
    if (!first || !commit(regions, index_of(regions, first), index_of(regions, first) + count))
        return NULL;
    hold_humongous(regions, first, bytes, has_slots);
    return first;
}

/* ---- Releasing ---- */

static void make_free(struct tn_regions *regions, struct tn_region *region) {
    region->humongous = 0;
    region->lacks_slots = false;
    region->space.top = region->space.bottom;
    tn_region_become(regions, region, TN_REGION_FREE);
}

void tn_regions_move_humongous(struct tn_regions *regions, struct tn_region *from,
                               struct tn_region *to) {
    size_t bytes = tn_extent_bytes(tn_region_occupied(from));
    bool has_slots = !from->lacks_slots;
    for (struct tn_region *region = from; region < from + tn_divide_up(bytes, regions->bytes);
         region++)
        make_free(regions, region);
    hold_humongous(regions, to, bytes, has_slots);
}

static void reset(struct tn_regions *regions, struct tn_region *region) {
    tn_key_set_clear(&region->remembered_cards);
    tn_key_set_clear(&region->code_roots);
    tn_space_clear(&region->space);
    make_free(regions, region);
}

void tn_region_release(struct tn_regions *regions, struct tn_region *region,
                       enum tn_region_state state) {
    struct tn_region *end = regions->all + regions->limit;
    do {
        region->parsable_top = *tn_mark_limit(regions, region) = 0;
        if (state == TN_REGION_FREE)
            reset(regions, region);
        else
            tn_region_become(regions, region, state);
    } while (++region < end && region->state == TN_REGION_CONTINUATION);
}

void tn_regions_free_dead(struct tn_regions *regions) {
    if (!regions->counts[TN_REGION_DEAD]) return;
    TN_EACH_REGION_IN(TN_REGION_DEAD, region, regions) reset(regions, region);
}
