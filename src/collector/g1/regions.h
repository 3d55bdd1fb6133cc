/* G1's table of regions. It knows their states and their memory, and nothing of pauses or cycles.
 *
 * Young regions are taken from the bottom of the heap and old ones from the top: eden then reuses
 * the same memory, and leaves long free runs for humongous objects.
 *
 * Invariant [settled]: between pauses, `parsable_top` of each region and `old_bytes` cover all that
 * the last pause left in old regions. Kept by tn_regions_settle(). Concurrent threads rely on it.
 */
#ifndef TN_COLLECTOR_G1_REGIONS_H
#define TN_COLLECTOR_G1_REGIONS_H

#include "base/bits.h"
#include "base/list.h"
#include "collector/g1/key_set.h"
#include "collector/prefault.h"
#include "space/space.h"

enum tn_region_state {
    TN_REGION_UNCOMMITTED,
    TN_REGION_FREE,
    TN_REGION_EDEN, /* also one that a pause left with pinned objects, to be allocated around */
    TN_REGION_SURVIVOR,
    TN_REGION_OLD,
    TN_REGION_HUMONGOUS,
    TN_REGION_CONTINUATION, /* of a humongous object */
    TN_REGION_DEAD,         /* from the cleanup pause until it is freed */
    TN_REGION_STATES
};

struct tn_region {
    enum tn_region_state state;
    /* Concurrent threads may walk up to here. It changes only in pauses, unlike `state` and the
     * top, which a mutator sets when it takes a free region. 0 where there are no slots to find. */
    uintptr_t parsable_top;
    size_t counted_bytes;               /* its part of `old_bytes` */
    uintptr_t scrubbed_top;             /* after remark: below it, the dead objects are fillers */
    size_t live_bytes;                  /* found by the last marking */
    double profit;                      /* of a candidate: garbage for each predicted nanosecond */
    tn_ref humongous;                   /* the object that it holds a part of */
    bool lacks_slots;                   /* that object has no references */
    struct tn_key_set remembered_cards; /* while it is TN_REMEMBERED */
    struct tn_key_set code_roots;
    struct tn_list hole_link; /* see holes.c */
    tn_mutex cards_lock;      /* for `remembered_cards` */
    tn_mutex walk_lock;       /* scrubbing must not rewrite what refinement is walking */
    struct tn_space space;
};

/* It has room for every region. */
struct tn_region_list {
    struct tn_region **regions;
    size_t count;
};

static inline void tn_region_list_add(struct tn_region_list *list, struct tn_region *region) {
    list->regions[list->count++] = region;
}

struct tn_regions {
    struct tn_memory *memory;
    struct tn_prefaulter *prefaulter;
    bool remembers_humongous; /* those without references, so that a young pause can free them */
    size_t bytes, max_count;  /* of one; of all */
    struct tn_region *all;
    uintptr_t *mark_limits; /* by region; 0 outside a cycle */
    uint8_t *card_tables[2];
    struct tn_mapping mapping;

    tn_mutex lock; /* for what follows, and for the state of a free region */
    size_t limit;  /* none from here on is committed; also read without the lock */
    size_t counts[TN_REGION_STATES];
    /* A bit for each region, so that a pause visits only those that it is concerned with. */
    uint64_t *in_state[TN_REGION_STATES], *unsettled;
    size_t old_bytes;       /* used in old and humongous regions */
    size_t fresh_old_count; /* of free regions taken for those, since holes.c last looked */
};

/* Also makes room for `lists`. None is committed yet. */
bool tn_regions_init(struct tn_regions *regions, struct tn_region_list *const *lists,
                     size_t list_count);
void tn_regions_destroy(struct tn_regions *regions);

static inline struct tn_region *tn_region_at(const struct tn_regions *regions, uintptr_t address) {
    return &regions
                ->all[(address - regions->memory->model.start) >> regions->memory->granule_shift];
}

static inline uintptr_t *tn_mark_limit(const struct tn_regions *regions,
                                       const struct tn_region *region) {
    return &regions->mark_limits[region - regions->all];
}

static inline size_t tn_committed_regions(const struct tn_regions *regions) {
    return regions->max_count - regions->counts[TN_REGION_UNCOMMITTED];
}

static inline size_t tn_old_regions(const struct tn_regions *regions) {
    return regions->counts[TN_REGION_OLD] + regions->counts[TN_REGION_HUMONGOUS] +
           regions->counts[TN_REGION_CONTINUATION];
}

static inline bool tn_is_humongous(const struct tn_regions *regions, size_t bytes) {
    return bytes > regions->bytes / 2;
}

static inline unsigned tn_region_attributes(const struct tn_region *region) {
    return tn_attributes_at(region->space.memory, region->space.bottom);
}

static inline void tn_region_set_attributes(const struct tn_region *region, unsigned attributes) {
    tn_attributes_set(region->space.memory, region->space.bottom, region->space.bottom + 1,
                      attributes);
}

/* The first at or after `from` whose bit is set; or NULL. */
static inline struct tn_region *tn_next_region(const struct tn_regions *regions,
                                               const uint64_t *bits, const struct tn_region *from) {
    size_t index = tn_bits_find(bits, (size_t)(from - regions->all), regions->limit, true);
    return index < regions->limit ? &regions->all[index] : NULL;
}

/* For threads that share out the regions: the next one, or NULL. The acquire pairs with the release
 * in move_limit(). */
static inline struct tn_region *tn_claim_region(const struct tn_regions *regions, size_t *claim) {
    size_t index = tn_fetch_add(claim, 1);
    return index < tn_load_acquire(&regions->limit) ? &regions->all[index] : NULL;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `region` is being declared. */
/* A concurrent thread may use this too, if it looks only at what pauses alone write. */
#define TN_EACH_REGION(region, regions)             \
    for (struct tn_region *region = (regions)->all; \
         region < (regions)->all + tn_load_acquire(&(regions)->limit); region++)
#define TN_EACH_REGION_IN(state, region, regions)                                 \
    for (struct tn_region *region =                                               \
             tn_next_region(regions, (regions)->in_state[state], (regions)->all); \
         region; region = tn_next_region(regions, (regions)->in_state[state], region + 1))
/* NOLINTEND(bugprone-macro-parentheses) */

/* ---- With the lock held, or in a pause ---- */

/* Also gives it the attributes of that state. */
void tn_region_become(struct tn_regions *regions, struct tn_region *region,
                      enum tn_region_state state);
struct tn_region *tn_region_take(struct tn_regions *regions, enum tn_region_state state,
                                 bool may_grow);
/* Has so many of the regions that will be taken next fetched. */
void tn_regions_prefault(struct tn_regions *regions, size_t young, size_t old);
/* Returns the first of the regions. */
struct tn_region *tn_regions_take_humongous(struct tn_regions *regions, size_t bytes,
                                            bool has_slots);
/* Changes the books for an object that a compaction is about to move. The runs may overlap. */
void tn_regions_move_humongous(struct tn_regions *regions, struct tn_region *from,
                               struct tn_region *to);
/* With its continuations, if it is humongous; `state` is TN_REGION_FREE or TN_REGION_DEAD. */
void tn_region_release(struct tn_regions *regions, struct tn_region *region,
                       enum tn_region_state state);
void tn_regions_free_dead(struct tn_regions *regions);

/* Commit, or uncommit free regions, until there are about `count` in all. */
void tn_regions_grow(struct tn_regions *regions, size_t count);
void tn_regions_shrink(struct tn_regions *regions, size_t count);
/* Returns the pages of the free regions, which stay committed. */
void tn_regions_discard_free(struct tn_regions *regions);

size_t tn_regions_used_in(const struct tn_regions *regions, enum tn_region_state state);
/* From the lowest old or humongous region to the end of the highest. */
struct tn_extent tn_regions_old_extent(const struct tn_regions *regions);

/* For an old region whose top or holes change, but not its state. */
void tn_region_unsettle(struct tn_regions *regions, const struct tn_region *region);
/* Ends a pause that has moved objects. */
void tn_regions_settle(struct tn_regions *regions);

void tn_region_clear_cards(const struct tn_regions *regions, const struct tn_region *region);
/* The top of what the region holds that may have references; 0 if it is young or has none. */
uintptr_t tn_region_old_top(const struct tn_region *region);
struct tn_extent tn_region_occupied(const struct tn_region *region);

#endif
