/* G1: a heap of equal regions, evacuated a few at a time to meet a pause goal.
 *
 * A young pause evacuates all young regions (evacuation.c), or makes them old as they are while
 * nearly all survives (untraced.c). Once old has filled enough, one of those pauses starts a cycle
 * (cycle.c). That marks old objects beside the program, and frees the regions with none alive. In
 * the others, promotion fills the holes that the dead ones have left (holes.c). If there are more
 * holes than it has use for, the emptiest regions become *candidates* (rebuild.c), and mixed pauses
 * evacuate them with the young regions (candidates.c). To do so they need to know what refers into
 * them, which is kept in remembered sets (remember.c, refinement.c).
 *
 * Each part below has its own state, and the others go through its functions or only read it. */
#ifndef TN_COLLECTOR_G1_G1_H
#define TN_COLLECTOR_G1_G1_H

#include "collector/cycle.h"
#include "collector/g1/regions.h"
#include "policy/pause_model.h"
#include "policy/reclaim.h"

/* allocation.c. Under the regions' lock. */
struct tn_g1_eden {
    struct tn_region *current;            /* also read without the lock */
    struct tn_region_list islands;        /* eden regions with pinned objects, not reused yet */
    struct tn_region *apart, *last_apart; /* for fixed objects; before the pause: Note [apart] */
    struct tn_eden_size size;             /* what to fill before the next pause */
    size_t granted_bytes;                 /* of that, so far */
    uint64_t not_before_ns; /* until then it may pass its size: GCPauseIntervalMillis */
};

/* evacuation.c and collection_set.c. It changes only in pauses, but that a cycle may give up the
 * old destination. */
struct tn_g1_evacuation {
    struct tn_region_list collection_set; /* its old regions first */
    size_t old_count;
    bool promotes_in_place;
    struct tn_region *destinations[2]; /* by enum tn_destination; the old one outlasts a pause */
    size_t max_survivors, survivors_left;
    unsigned tenuring_threshold;
};

/* A worker's own, during a pause. */
struct tn_hole_filler {
    _Alignas(TN_CACHE_LINE) struct tn_region *region;
    size_t filled_bytes;
    size_t overflow_bytes; /* the last of the buffers in a row that were not holes */
};

/* holes.c. Under the regions' lock. */
struct tn_g1_holes {
    struct tn_list by_largest[TN_HOLE_CLASSES];
    uint64_t classes_in_use; /* also read without the lock, as a hint */
    size_t bytes;            /* in the regions that are filed */
    size_t filled_bytes;     /* since the last marking */
    struct tn_hole_filler *fillers;
};

/* cycle.c and rebuild.c. It changes in pauses, or on the cycle's threads. */
struct tn_g1_marking {
    bool is_wanted;
    struct tn_region_list root_regions; /* the survivors of the cycle's first pause */
    size_t root_claim, rebuild_claim;   /* relaxed: they only share out work */
    size_t spare_at_start;              /* regions */
    size_t regions_at_remark;           /* committed */
    size_t least_old_regions;           /* since the last marking */
    bool is_scrubbing;                  /* from remark to cleanup */
    bool has_dead_regions;              /* as of the cleanup pause */
};

/* candidates.c. Likewise. */
struct tn_g1_candidates {
    struct tn_region_list list; /* the most profitable last */
    bool are_due;               /* mixed pauses are */
    bool young_pause_first;
    size_t least_per_pause;
};

/* refinement.c. */
struct tn_g1_refinement {
    struct tn_service thread;
    struct tn_workers workers;
    size_t between_bytes, next_at_bytes; /* of eden; under the regions' lock */
    bool other_cards_in_use;             /* changes in pauses, or on the thread while it runs */
    unsigned jobs;                       /* that a pass has */
    /* Relaxed: one shares out work, and the others are only counts. */
    size_t claim, requests, refined_cards, cleaned_cards;
};

struct tn_g1 {
    struct tn_collector gc;
    struct tn_cycle cycle;
    struct tn_regions regions;
    struct tn_pause_model model;
    struct tn_g1_eden eden;
    struct tn_g1_evacuation evacuation;
    struct tn_g1_holes holes;
    struct tn_g1_marking marking;
    struct tn_g1_candidates candidates;
    struct tn_g1_refinement refinement;
    struct tn_average pause_share; /* capacity.c: of all time */
};

static inline struct tn_g1 *tn_g1_of(struct tn_collector *gc) { return (struct tn_g1 *)gc; }

/* Whether an object at `address` lives only if the cycle in progress has marked it. */
static inline bool tn_g1_goes_by_marks(const struct tn_g1 *g1, const struct tn_region *region,
                                       uintptr_t address) {
    return address >= region->scrubbed_top && address < *tn_mark_limit(&g1->regions, region);
}

/* Regions that hold nothing, or soon will, whether they are committed or not. */
static inline size_t tn_g1_spare_regions(const struct tn_g1 *g1) {
    const size_t *counts = g1->regions.counts;
    return counts[TN_REGION_FREE] + counts[TN_REGION_DEAD] + counts[TN_REGION_UNCOMMITTED];
}

/* allocation.c */
bool tn_g1_allocate(struct tn_collector *gc, struct tn_request *request);
bool tn_g1_collect_and_allocate(struct tn_collector *gc, struct tn_request *request);
void tn_g1_retire_tlab(struct tn_collector *gc, struct tn_extent unused);
/* Before a collection decides anew which regions are eden. */
void tn_g1_close_eden(struct tn_g1 *g1);
/* For a region that keeps pinned objects, of so many bytes: whether to allocate between them. */
bool tn_g1_is_worth_reusing(const struct tn_g1 *g1, size_t kept_bytes);
void tn_g1_reuse_as_eden(struct tn_g1 *g1, struct tn_region *region);

/* plan.c */
struct tn_young_bounds tn_g1_young_bounds(const struct tn_g1 *g1);
/* Whether eden's survivors are to become old where they are. */
bool tn_g1_promotes_in_place(const struct tn_g1 *g1);
/* Whether all that is young is, alive or not. */
bool tn_g1_skips_tracing(const struct tn_g1 *g1, enum tn_cause cause);
/* Whether only the reserve is left, where the user has left mixed pauses to the collector. */
bool tn_g1_is_short_of_room(const struct tn_g1 *g1);
void tn_g1_learn(struct tn_g1 *g1, const struct tn_pause_record *pause);
/* After any pause that changes what is free: sizes eden, and sees whether a cycle is wanted. */
void tn_g1_plan_next_pause(struct tn_g1 *g1);
/* As the last step of any pause: by GCPauseIntervalMillis, holds off the next. */
void tn_g1_keep_interval(struct tn_g1 *g1, const struct tn_pause_record *pause);

/* capacity.c */
/* After an evacuation, once the sizer has seen it. */
void tn_g1_resize_after_evacuation(struct tn_g1 *g1, const struct tn_pause_record *pause);
/* After a full collection, or a periodic cycle. */
void tn_g1_resize_after_marking(struct tn_g1 *g1);
void tn_g1_give_back_memory(struct tn_g1 *g1);
/* Of the regions that hold nothing, those that the next pause may fill. */
size_t tn_g1_regions_to_copy_into(const struct tn_g1 *g1);
/* After remark: what old may hold until the next marking. */
size_t tn_g1_next_old_target(struct tn_g1 *g1);
bool tn_g1_passes_marking_threshold(const struct tn_g1 *g1, size_t extra_bytes);
/* After an evacuation: whether the pacer wants a cycle. */
bool tn_g1_is_marking_due(struct tn_g1 *g1);

/* collection_set.c: the steps of a pause around the evacuation, in order. Each times itself. */
void tn_g1_choose_collection_set(struct tn_g1 *g1, struct tn_pause_record *pause);
void tn_g1_register_humongous(struct tn_g1 *g1, struct tn_evacuation_record *record);
void tn_g1_merge_remembered_sets(struct tn_g1 *g1, struct tn_evacuation_record *record);
void tn_g1_clear_cards_of_regions_that_stay(struct tn_g1 *g1, struct tn_evacuation_record *record);
void tn_g1_restore_failed_regions(struct tn_g1 *g1, struct tn_evacuation_record *record);
void tn_g1_free_collection_set(struct tn_g1 *g1, struct tn_evacuation_record *record);
void tn_g1_reclaim_humongous(struct tn_g1 *g1, struct tn_evacuation_record *record);

/* untraced.c. It comes before those steps, and returns the bytes that it has promoted. */
size_t tn_g1_promote_untraced(struct tn_g1 *g1, struct tn_evacuation_record *record);

/* evacuation.c */
void tn_g1_evacuation_pause(struct tn_g1 *g1, enum tn_cause cause);

/* holes.c */
bool tn_g1_holes_init(struct tn_g1 *g1);
void tn_g1_holes_destroy(struct tn_g1_holes *holes);
/* These take the regions' lock. Closing a region turns its holes into plain fillers. */
void tn_g1_open_region(struct tn_g1 *g1, struct tn_region *region);
void tn_g1_close_region(struct tn_g1 *g1, struct tn_region *region);
void tn_g1_close_old_regions(struct tn_g1 *g1);
/* For a copy buffer. If there is no hole for it, this may lower `*most`. */
bool tn_g1_take_hole(struct tn_g1 *g1, unsigned worker, size_t least, size_t *most,
                     struct tn_extent *taken);
void tn_g1_retire_hole(struct tn_g1 *g1, unsigned worker, struct tn_extent hole, uintptr_t top);
/* After the evacuation. */
void tn_g1_finish_filling(struct tn_g1 *g1);
/* With the regions' lock, once for each marking. */
struct tn_hole_use tn_g1_end_hole_period(struct tn_g1 *g1);

/* cycle.c */
void tn_g1_initial_mark(struct tn_g1 *g1, struct tn_pause_record *pause);
/* In a pause, before it moves them. */
void tn_g1_finish_root_regions(struct tn_g1 *g1);
void tn_g1_run_cycle(struct tn_g1 *g1);
void tn_g1_abort_cycle(struct tn_collector *gc);

/* rebuild.c */
bool tn_g1_rebuild(struct tn_g1 *g1);
void tn_g1_finish_scrubbing(struct tn_g1 *g1);
bool tn_g1_is_dead(struct tn_collector *gc, tn_ref object);

/* candidates.c */
/* Puts them in order, drops those that are not worth a mixed pause, and remembers the rest. The
 * survey has the live bytes and the garbage. */
void tn_g1_select_candidates(struct tn_g1 *g1, struct tn_old_survey survey);
/* Once their remembered sets are whole. */
void tn_g1_schedule_mixed_pauses(struct tn_g1 *g1);
/* What the next pause must spend on old regions. */
double tn_g1_least_old_ns(const struct tn_g1 *g1);
/* Moves old regions from the candidates to the collection set, if a mixed pause is due. */
void tn_g1_choose_old_regions(struct tn_g1 *g1, const struct tn_pause_record *pause);
void tn_g1_drop_candidates(struct tn_g1 *g1);

/* remember.c */
void tn_g1_remember(void *policy, uintptr_t slot, tn_ref target);
bool tn_g1_remember_code(void *policy, tn_ref target, uint32_t code_id);
/* These hand a region's sets to the pause. Workers may do the first at once, for different regions.
 */
void tn_g1_merge_cards(struct tn_g1 *g1, struct tn_region *region);
void tn_g1_merge_code_roots(struct tn_g1 *g1, struct tn_region *region);
/* Adds the references from a range of an old region to the remembered sets. Returns whether it has
 * any to young objects. */
bool tn_g1_remember_range(struct tn_g1 *g1, struct tn_extent range, bool rebuilds);
bool tn_g1_remembers_slot(struct tn_collector *gc, uintptr_t slot, tn_ref target);
bool tn_g1_remembers_code(struct tn_collector *gc, uint32_t code_id, tn_ref target);

/* refinement.c */
bool tn_g1_refinement_init(struct tn_g1 *g1);
void tn_g1_refinement_destroy(struct tn_g1_refinement *refinement);
void tn_g1_refinement_after_fork(struct tn_g1_refinement *refinement);
/* With the regions' lock, whenever eden takes a region. */
void tn_g1_refine_if_due(struct tn_g1_refinement *refinement, size_t eden_bytes);

/* full.c */
void tn_g1_collect_full(struct tn_collector *gc, enum tn_cause cause, bool clears_soft);
/* A full collection that moves humongous objects too, to make one long run of free regions. */
void tn_g1_defragment(struct tn_g1 *g1);

#endif
