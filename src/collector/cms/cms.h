/* CMS: ParNew before an old generation that is marked and swept beside the program.
 *
 * A cycle is these steps; those in capitals are pauses.
 *
 *   INITIAL MARK  What the roots and the young generation refer to in old becomes gray.
 *   mark          All that is gray is traced, while the program goes on changing it.
 *   preclean      Objects that were written to meanwhile are scanned again.
 *   REMARK        The same once more, with the roots and the young generation, to the end.
 *   sweep         Each run of unmarked words becomes a hole.
 *   reset         The marks are cleared.
 *
 * Marking is by *incremental update*. The program can hide an unmarked object from the marker only
 * by storing its address in a place that the marker has passed: a root, a young object, or a marked
 * one. Remark scans the first two whole, and the barrier dirties the card of the third. So when
 * remark has nothing gray, all that is reachable is marked. Precleaning only makes remark shorter.
 *
 * Invariant [mod-union]: during marking, each slot of a marked object that was written after its
 * scan is on a card that is dirty, or dirty in the mod-union table. That table takes over each card
 * that a young pause or precleaning cleans, and all the cards of an object that is born marked.
 * Checked by VerifyDuringGC.
 *
 * Invariant [swept]: from remark on, memory is handed out only where the sweep has been, or above
 * its end. So what is allocated then needs no mark. */
#ifndef TN_COLLECTOR_CMS_CMS_H
#define TN_COLLECTOR_CMS_CMS_H

#include "collector/cycle.h"
#include "collector/generations/generations.h"

/* What decides when a cycle starts, and incremental mode's pace. */
struct tn_cms_pacing {
    struct tn_average cycle_ns, young_interval_ns, fill_bytes_per_ns;
    uint64_t last_young_ns, cycle_start_ns, cycle_end_ns;
    size_t filled_bytes;         /* since the last young pause; under the old lock */
    bool has_filled_since_cycle; /* or full collection; likewise */
    unsigned duty_cycle;
    bool may_lower_duty;
    uint64_t working_since_ns;
};

#define TN_STASHED_HOLES 32

/* One worker's, during a scavenge. Holes may be small, so it takes and returns many with each lock.
 */
struct tn_hole_stash {
    _Alignas(TN_CACHE_LINE) struct tn_extent fresh[TN_STASHED_HOLES], left_over[TN_STASHED_HOLES];
    size_t next_fresh, fresh_count, left_over_count;
    size_t filled_bytes;
};

struct tn_cms {
    struct tn_generations generations;
    struct tn_cycle cycle;
    struct tn_cms_pacing pacing;
    struct tn_hole_stash *stashes;
    uint8_t *mod_union;
    bool is_marking;          /* from the initial mark to the remark */
    struct tn_extent unswept; /* from then on; it is empty once swept, and all zero once reset */
    size_t born_marked_bytes;
    size_t remark_at_eden_bytes; /* abortable preclean asks to be woken then; or 0. Atomic. */
    unsigned sweeps_since_compaction;
};

static inline struct tn_cms *tn_cms_of(struct tn_collector *gc) { return (struct tn_cms *)gc; }

/* cycle.c */
void tn_cms_initial_mark(struct tn_collector *gc, enum tn_cause cause);
void tn_cms_run_cycle(struct tn_cms *cms);
void tn_cms_abort_cycle(struct tn_collector *gc);

/* promotion.c */
extern const struct tn_old_ops tn_cms_old_ops;

/* sweep.c */
/* With the old lock, or at a safepoint: sweeps a little. Returns false if there was nothing left.
 */
bool tn_cms_sweep_step(struct tn_cms *cms);
void tn_cms_begin_sweep(struct tn_cms *cms);
bool tn_cms_sweep(struct tn_cms *cms);
/* With the old lock, or at a safepoint: old cannot shrink below its last object, so this returns
 * the pages of its largest holes instead. */
void tn_cms_return_holes(struct tn_cms *cms);
bool tn_cms_is_dead(struct tn_collector *gc, tn_ref object);

/* pacing.c */
void tn_cms_note_young_pause(struct tn_cms *cms, struct tn_pause_record *pause);
void tn_cms_note_cycle(struct tn_cms *cms);
double tn_cms_initiating_percent(const struct tn_flags *flags);
bool tn_cms_wants_cycle(struct tn_cms *cms);
/* On the cycle's thread: whether it may start a cycle that no pause has asked for. */
bool tn_cms_may_look_again(struct tn_cms *cms);
/* Whether old, or its target, has room for no more than this many usual promotions. */
bool tn_cms_is_short_of_room(struct tn_cms *cms, size_t promotions);
/* Between steps of concurrent work: yields and, in incremental mode, sleeps. False if aborted. */
bool tn_cms_pace(struct tn_cms *cms);

#endif
