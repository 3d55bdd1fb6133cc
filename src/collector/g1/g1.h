/* G1: a heap of equal regions, evacuated a few at a time to meet a pause goal.
 *
 * A young pause evacuates all young regions. Once old regions fill enough of the heap, one of those
 * pauses starts a cycle. That marks old objects beside the program, frees the regions with none
 * alive, and gives remembered sets to those with few; mixed pauses then evacuate them.
 *
 * Invariant [snapshot]: the cycle marks all that was reachable when it began. Old objects that
 * existed then lie below their region's mark limit, and all others count as marked. The survivors
 * of the first pause are scanned as roots before they can move, and the barrier reports each
 * reference that is overwritten. Kept by cycle.c and tn_barrier_before(). Checked by
 * VerifyDuringGC. */
#ifndef TN_COLLECTOR_G1_G1_H
#define TN_COLLECTOR_G1_G1_H

#include "base/average.h"
#include "collector/cycle.h"
#include "collector/g1/key_set.h"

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
    uintptr_t scrubbed_top;             /* after remark: below it, the dead objects are fillers */
    size_t live_bytes;                  /* found by the last marking */
    double profit;                      /* of a candidate: garbage for each predicted nanosecond */
    tn_ref humongous;                   /* the object that it holds a part of */
    bool lacks_slots;                   /* that object has no references */
    struct tn_key_set remembered_cards; /* while it is TN_REMEMBERED */
    struct tn_key_set code_roots;
    tn_mutex cards_lock; /* for `remembered_cards` */
    tn_mutex walk_lock;  /* scrubbing must not rewrite what refinement is walking */
    struct tn_space space;
};

struct tn_region_list {
    struct tn_region **regions;
    size_t count;
};

/* What pauses have cost, to predict the next. */
struct tn_g1_costs {
    struct tn_average fixed_ns, card_ns, copied_byte_ns, in_place_byte_ns, region_ns;
    struct tn_average dirtied_per_region,
        cards_per_region; /* of eden; before and after refinement */
    struct tn_average eden_survival, survivor_survival;
    struct tn_average pause_share; /* of all time */
    double last_eden_survival;
    uint64_t last_pause_end_ns;
};

struct tn_g1 {
    struct tn_collector gc;
    struct tn_cycle cycle;
    struct tn_service refinement;

    struct tn_region *regions;
    size_t region_bytes, max_regions;
    size_t region_limit;    /* none from here on is committed */
    uintptr_t *mark_limits; /* by region; 0 outside a cycle */
    uint8_t *card_tables[2];
    struct tn_mapping region_mapping;

    tn_mutex lock;          /* for all in this group, and for the state of a free region */
    uint64_t *free_regions; /* bits */
    size_t counts[TN_REGION_STATES];
    size_t old_bytes;       /* used in old and humongous regions; stale until tn_regions_settle() */
    struct tn_region *eden; /* being allocated in */
    struct tn_region_list islands; /* eden regions with pinned objects, not reused yet */
    size_t eden_target;
    size_t regions_until_refinement, regions_between_refinements;

    /* The rest changes only in pauses, or on the cycle's thread. */
    struct tn_region *destinations[2]; /* by enum tn_destination; the old one outlasts a pause */
    struct tn_region_list collection_set;
    size_t max_survivors, survivors_left;
    unsigned tenuring_threshold;
    struct tn_g1_costs costs;

    bool wants_cycle;
    struct tn_region_list root_regions; /* survivors that the cycle has yet to scan */
    size_t regions_at_remark;           /* committed */
    size_t rebuild_claim;
    bool scrubbing;                   /* from remark to cleanup */
    struct tn_region_list candidates; /* for mixed pauses; the most profitable last */
    bool has_dead_regions;            /* as of the cleanup pause */
    bool mixed_pauses_due, young_pause_first;
    size_t least_old_per_pause;
    bool spare_cards_in_use;
    size_t refined_cards; /* cleaned since the last pause */
};

static inline struct tn_g1 *tn_g1_of(struct tn_collector *gc) { return (struct tn_g1 *)gc; }

static inline struct tn_region *tn_region_at(const struct tn_g1 *g1, uintptr_t address) {
    return &g1->regions[(address - g1->gc.memory.model.start) >> g1->gc.memory.granule_shift];
}

static inline uintptr_t *tn_mark_limit(const struct tn_g1 *g1, const struct tn_region *region) {
    return &g1->mark_limits[region - g1->regions];
}

static inline size_t tn_committed_regions(const struct tn_g1 *g1) {
    return g1->max_regions - g1->counts[TN_REGION_UNCOMMITTED];
}

static inline bool tn_is_humongous(const struct tn_g1 *g1, size_t bytes) {
    return bytes > g1->region_bytes / 2;
}

static inline void tn_region_list_add(struct tn_region_list *list, struct tn_region *region) {
    list->regions[list->count++] = region;
}

/* For pauses. A concurrent thread may look only at what pauses alone write. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `region` is being declared. */
#define TN_EACH_REGION(region, g1)                 \
    for (struct tn_region *region = (g1)->regions; \
         region < (g1)->regions + tn_load_relaxed(&(g1)->region_limit); region++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* regions.c: with the lock held, or in a pause. */
bool tn_regions_init(struct tn_g1 *g1);
void tn_regions_destroy(struct tn_g1 *g1);
/* Also gives it the attributes of that state. */
void tn_region_become(struct tn_g1 *g1, struct tn_region *region, enum tn_region_state state);
struct tn_region *tn_region_take(struct tn_g1 *g1, enum tn_region_state state, bool may_grow);
/* Has so many of the regions that will be taken next fetched. */
void tn_regions_prefault(struct tn_g1 *g1, size_t young, size_t old);
/* Returns the first of the regions. */
struct tn_region *tn_regions_take_humongous(struct tn_g1 *g1, size_t bytes, bool has_slots);
/* Changes only the table: the object is still to be moved. The two runs may overlap. */
void tn_regions_move_humongous(struct tn_g1 *g1, struct tn_region *from, struct tn_region *to);
/* With its continuations, if it is humongous; `state` is TN_REGION_FREE or TN_REGION_DEAD. */
void tn_region_release(struct tn_g1 *g1, struct tn_region *region, enum tn_region_state state);
void tn_regions_free_dead(struct tn_g1 *g1);
/* Commits or uncommits free regions until there are about `count` in all. */
void tn_regions_resize(struct tn_g1 *g1, size_t count);
/* Returns the pages of the regions from `first` to `end`, which hold nothing. */
void tn_regions_discard(struct tn_g1 *g1, size_t first, size_t end);
/* Ends a pause that has moved objects. */
void tn_regions_settle(struct tn_g1 *g1);
void tn_region_clear_cards(struct tn_g1 *g1, struct tn_region *region);
/* The top of what the region holds that may have references; 0 if it is young or has none. */
uintptr_t tn_region_old_top(const struct tn_region *region);
struct tn_extent tn_region_occupied(const struct tn_g1 *g1, const struct tn_region *region);

/* remember.c */
void tn_g1_remember(void *policy, uintptr_t slot, tn_ref target);
bool tn_g1_remember_code(void *policy, tn_ref target, uint32_t code_id);
/* Hands the region's sets to the pause: to the spare card table, and to the fresh code roots. */
void tn_g1_merge_sets(struct tn_g1 *g1, struct tn_region *region);
/* Adds the references from a range of an old region to the remembered sets. Returns whether it has
 * any to young objects. */
bool tn_g1_remember_range(struct tn_g1 *g1, struct tn_extent range);
void tn_g1_refine(void *argument);
bool tn_g1_remembers_slot(struct tn_collector *gc, uintptr_t slot, tn_ref target);
bool tn_g1_remembers_code(struct tn_collector *gc, uint32_t code_id, tn_ref target);

/* policy.c */
struct tn_young_bounds {
    size_t least, most; /* regions */
    bool least_is_given;
};

struct tn_young_bounds tn_g1_young_bounds(const struct tn_g1 *g1);
void tn_g1_init_policy(struct tn_g1 *g1);
bool tn_g1_promotes_in_place(const struct tn_g1 *g1);
/* Moves old regions from the candidates to the collection set, if a mixed pause is due. */
void tn_g1_choose_old_regions(struct tn_g1 *g1);
void tn_g1_rank_candidates(struct tn_g1 *g1);
void tn_g1_prune_candidates(struct tn_g1 *g1, size_t heap_regions);
void tn_g1_drop_candidates(struct tn_g1 *g1);
void tn_g1_learn(struct tn_g1 *g1, const struct tn_pause_record *pause);
/* After any pause that changes what is free: sizes eden, and sees whether a cycle is wanted. */
void tn_g1_plan_next_pause(struct tn_g1 *g1);

/* capacity.c */
/* After an evacuation, once the sizer has seen it. */
void tn_g1_resize_after_evacuation(struct tn_g1 *g1, const struct tn_pause_record *pause);
/* After a full collection, or a periodic cycle. */
void tn_g1_resize_after_marking(struct tn_g1 *g1);
void tn_g1_give_back_memory(struct tn_g1 *g1);
/* Of the regions that hold nothing, those that the next pause may fill. */
size_t tn_g1_regions_to_copy_into(const struct tn_g1 *g1);
bool tn_g1_passes_marking_threshold(const struct tn_g1 *g1, size_t extra_bytes);
/* After an evacuation: whether the pacer wants a cycle. */
bool tn_g1_is_marking_due(struct tn_g1 *g1);

/* evacuation.c */
void tn_g1_evacuation_pause(struct tn_g1 *g1, enum tn_cause cause);

/* cycle.c */
void tn_g1_initial_mark(struct tn_g1 *g1, struct tn_pause_record *pause);
/* Returns false if there was none left. */
bool tn_g1_scan_root_region(struct tn_g1 *g1);
void tn_g1_run_cycle(struct tn_g1 *g1);
void tn_g1_abort_cycle(struct tn_collector *gc);

/* rebuild.c */
bool tn_g1_rebuild(struct tn_g1 *g1);
void tn_g1_finish_scrubbing(struct tn_g1 *g1);
bool tn_g1_is_dead(struct tn_collector *gc, tn_ref object);

/* full.c */
void tn_g1_collect_full(struct tn_collector *gc, enum tn_cause cause, bool clears_soft);
/* A full collection that moves humongous objects too, to make one long run of free regions. */
void tn_g1_defragment(struct tn_g1 *g1);

#endif
