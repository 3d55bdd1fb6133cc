/* The sliding compactor, after Kermany and Petrank's Compressor. It packs the marked objects
 * towards the start of a list of areas, and keeps their order.
 *
 * An object's new address is its card's entry in the forwarding table, plus the marked words before
 * it in that card. Nothing is written to a header, so references can be updated in any order, and
 * one pass over the heap both moves objects and updates them. That sum cannot express a gap, so the
 * objects that start in one card are a *unit* that moves together: to the next free extent that
 * holds them all, or nowhere if one of them is pinned.
 *
 *   survey        in parallel: measures the units of each *block*, a piece of an area of 128 KB
 *   place         gives each block a destination, making one *move* of it; or several, if it has
 *                 pins or does not fit. It is serial, but for most blocks reads only the survey.
 *   forward       in parallel: fills the forwarding table from the moves
 *   update roots  in parallel
 *   move          in parallel: copies each move's objects, and updates their slots
 *   clear marks   in parallel
 *
 * Invariant [slide]: no move's destination lies after its source, in the order of the areas. So a
 * move overwrites only its own source and those of earlier moves, which it waits for; and as moves
 * are claimed in order (Invariant [phase order]), the earliest unfinished one never waits.
 *
 * Invariant [forwarding]: the marks and the forwarding table do not change from the end of
 * "forward" to the end of "move". So any worker can work out any object's new address at any time,
 * whether or not it has moved. */
#ifndef TN_TRACE_COMPACT_H
#define TN_TRACE_COMPACT_H

#include "roots/roots.h"
#include "sched/phase.h"
#include "space/space.h"

/* Objects slide towards the first area added, and within an area towards its start. */
struct tn_area {
    struct tn_space *space;
    uintptr_t start, top, end; /* objects lie below `top`; `start` and `end` are those of cards */
    bool stays;                /* a humongous object: nothing slides into or out of it */
    uintptr_t whole_to;        /* unless 0, it goes here once all earlier areas have moved */
    bool has_pinned;           /* this and the next come from the plan */
    size_t planned_bytes;      /* what will be in it */
};

struct tn_compactor {
    const struct tn_memory *memory;
    struct tn_area *areas;
    struct tn_block *blocks;
    struct tn_move *moves;
    struct tn_gap *gaps;
    uint64_t *pinned_cards; /* bits, by card from the start of the heap */
    uint64_t *fixed_cards;  /* the same: a fixed object starts there, unless it has died */
    bool has_fixed;         /* atomic: any of those was ever set */
    size_t area_count, block_count, move_count, gap_count;
    size_t max_areas, pinned_card_count;
    const struct tn_move *last_whole_move; /* or NULL; other areas may lie where these were */
    struct tn_workers *pool;
    unsigned workers;
    bool needs_cards; /* some objects will be young, or in a remembered region */
    /* The blocks, moves and gaps are in `plan`, unless pins make more of them than that holds. */
    struct tn_mapping area_mapping, pin_mapping, plan, plan_with_pins;
};

bool tn_compactor_init(struct tn_compactor *c, const struct tn_memory *memory, size_t max_areas);
void tn_compactor_destroy(struct tn_compactor *c);

/* From any running thread, for an object that has become fixed. */
void tn_compactor_note_fixed(struct tn_compactor *c, tn_ref object);

/* A compaction is these, in order, at one safepoint. The marking before the plan must have
 * recorded offsets. */
void tn_compactor_begin(struct tn_compactor *c);
void tn_compactor_pin(struct tn_compactor *c, tn_ref object);
/* After the marking, for each space: pins the fixed objects that are alive. */
void tn_compactor_pin_fixed(struct tn_compactor *c, struct tn_extent occupied);
/* Whether a pinned object starts in a range of whole cards. */
bool tn_compactor_has_pinned(const struct tn_compactor *c, struct tn_extent range);
void tn_compactor_add(struct tn_compactor *c, struct tn_area area);

static inline struct tn_area tn_area_of(struct tn_space *space) {
    return (struct tn_area){
        .space = space, .start = space->bottom, .top = space->top, .end = space->end};
}

void tn_compactor_plan(struct tn_compactor *c, struct tn_workers *pool, unsigned workers);
/* Here the policy gives each area the attributes that it is to have. */
void tn_compactor_update_roots(struct tn_compactor *c, struct tn_root_set *roots);
/* Leaves each space with its new top and holes, its cards and offsets right, and no marks. */
void tn_compactor_move(struct tn_compactor *c);

/* ---- Shared by compact_plan.c and compact.c ---- */

/* One task: the marked objects of `from` go, packed, to `to`. */
struct tn_move {
    struct tn_extent from;
    uintptr_t cut; /* it has the units of the cards below this */
    uintptr_t to;
    size_t bytes, area;
    size_t first_awaited, end_awaited; /* the moves whose sources `to` overlaps */
    bool stays, done;
};

struct tn_block {
    struct tn_extent cards; /* it ends at a card's start, or at the top of its area */
    struct tn_extent
        units;          /* from the first marked object that starts in it to the end of its last */
    size_t bytes, area; /* marked in `units` */
};

struct tn_gap {
    struct tn_extent extent;
    size_t area;
};

/* In the forwarding table: the card's unit is not moving. */
#define TN_UNIT_STAYS 1

/* For a phase that takes about a microsecond for each block or move. Its context is `c`. */
void tn_compactor_run_light_phase(struct tn_compactor *c, const char *name, size_t units,
                                  tn_unit_fn *run);

#endif
