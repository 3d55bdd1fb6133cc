/* CMS: ParNew before an old generation that is marked and swept beside the program.
 *
 * Marking is by incremental update. The program may hide an unmarked object behind a marked one,
 * but its barrier dirties the card, and the remark pause rescans the roots, the young generation
 * and every such card. Precleaning does most of that rescanning beforehand.
 *
 * Invariant [mod-union]: during marking, each slot of a marked object that was written after its
 * scan is on a card that is dirty, or dirty in the mod-union table. That table takes over each card
 * that a young pause or precleaning cleans, and all the cards of an object that is born marked. */
#ifndef TN_COLLECTOR_CMS_CMS_H
#define TN_COLLECTOR_CMS_CMS_H

#include "collector/cycle.h"
#include "collector/serial/serial.h"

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

struct tn_cms {
    struct tn_generations generations; /* `fills_mod_union` while marking; `unswept` after it */
    struct tn_cycle cycle;
    struct tn_cms_pacing pacing;
    size_t born_marked_bytes;
    size_t remark_at_eden_bytes; /* abortable preclean asks to be woken then; or 0. Atomic. */
    unsigned sweeps_since_compaction;
};

static inline struct tn_cms *tn_cms_of(struct tn_collector *gc) { return (struct tn_cms *)gc; }

/* cycle.c */
void tn_cms_initial_mark(struct tn_collector *gc, enum tn_cause cause);
void tn_cms_run_cycle(struct tn_cms *cms);
void tn_cms_abort_cycle(struct tn_collector *gc);

/* sweep.c */
extern const struct tn_old_hooks tn_cms_old_hooks;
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
