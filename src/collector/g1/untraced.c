/* Promoting all that is young without finding out what is alive. While a program builds a large
 * structure, tracing would only confirm that it all is. policy/pause_model.h says when to guess so.
 *
 * The young regions become old before the evacuation, which then has none to collect, and does its
 * other duties as ever. The dead objects among them are like any that die after their promotion:
 * what they refer to was reachable after the last pause, so no cycle has freed it or is about to.
 *
 * Nothing stays young, so their slots need no cards, unless they may refer to candidates. */
#include "collector/g1/g1.h"
#include "roots/owned.h"
#include "sched/phase.h"
#include "space/cards.h"
#include "space/offsets.h"

#define REGIONS_PER_WORKER 2
#define FETCH_AHEAD_BYTES (2 * TN_KB)

static void make_old(struct tn_g1 *g1, enum tn_region_state state) {
    TN_EACH_REGION_IN(state, region, &g1->regions) {
        tn_space_forget_holes(&region->space);
        tn_region_become(&g1->regions, region, TN_REGION_OLD);
        tn_region_list_add(&g1->evacuation.collection_set, region);
    }
}

/* Keeps Invariant [offsets], Invariant [card] and Invariant [owned]. */
static void make_tables(void *context, size_t unit, unsigned worker) {
    (void)worker;
    struct tn_g1 *g1 = context;
    const struct tn_memory memory = g1->gc.memory;
    struct tn_region *region = g1->evacuation.collection_set.regions[unit];
    struct tn_extent occupied = tn_space_occupied(&region->space);
    tn_region_clear_cards(&g1->regions, region);
    if (g1->candidates.list.count) tn_cards_set(memory.cards, occupied, TN_CARD_DIRTY);
    for (tn_ref object = occupied.start, end; object < occupied.end; object = end) {
        __builtin_prefetch((void *)(object + FETCH_AHEAD_BYTES));
        const struct tn_layout *layout = tn_layout_of(&memory.model, object);
        end = object + tn_object_bytes(layout, object);
        tn_offsets_record(&memory, object, end);
        if (TN_LIKELY(!tn_owns_roots(layout))) continue;
        tn_owner_settle(object, TN_YOUNG); /* so that the evacuation looks at its roots */
        tn_card_set(memory.cards, object, TN_CARD_DIRTY);
    }
}

/* The references to them are no longer all known, so they are left to a cycle. */
static void give_up_eager_reclaim(struct tn_g1 *g1) {
    TN_EACH_REGION_IN(TN_REGION_HUMONGOUS, region, &g1->regions) {
        region->remembered_cards.incomplete = true;
    }
}

size_t tn_g1_promote_untraced(struct tn_g1 *g1, struct tn_evacuation_record *record) {
    struct tn_region_list *regions = &g1->evacuation.collection_set;
    size_t old_bytes = g1->regions.old_bytes;
    tn_g1_close_eden(g1);
    regions->count = 0;
    make_old(g1, TN_REGION_EDEN);
    make_old(g1, TN_REGION_SURVIVOR);
    give_up_eager_reclaim(g1);
    tn_run_phase(&g1->gc.workers, (struct tn_phase){.name = "promote untraced",
                                                    .units = regions->count,
                                                    .run = make_tables,
                                                    .context = g1,
                                                    .timer_ns = &record->choose_set_ns,
                                                    .units_per_worker = REGIONS_PER_WORKER});
    return g1->regions.old_bytes - old_bytes;
}
