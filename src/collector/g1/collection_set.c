/* The regions that a pause evacuates: choosing and preparing them, and freeing them afterwards. */
#include "collector/g1/g1.h"
#include "sched/phase.h"
#include "space/cards.h"

/* A humongous object with more cards in its set is probably alive, and not worth scanning them. */
#define EAGER_RECLAIM_CARDS 64
/* That are worth waking a worker for: if each takes next to nothing, and if it must be read. */
#define EMPTIED_REGIONS_PER_WORKER 1024
#define READ_REGIONS_PER_WORKER 8

static struct tn_region *member(const struct tn_g1 *g1, size_t index) {
    return g1->evacuation.collection_set.regions[index];
}

static void run_serially(struct tn_g1 *g1, const char *name, tn_unit_fn *run, uint64_t *timer_ns) {
    tn_run_phase(&g1->gc.workers,
                 (struct tn_phase){
                     .name = name, .units = 1, .run = run, .context = g1, .timer_ns = timer_ns});
}

static void run_on_members(struct tn_g1 *g1, const char *name, size_t count, size_t per_worker,
                           tn_unit_fn *run, uint64_t *timer_ns) {
    tn_run_phase(&g1->gc.workers, (struct tn_phase){.name = name,
                                                    .units = count,
                                                    .run = run,
                                                    .context = g1,
                                                    .timer_ns = timer_ns,
                                                    .units_per_worker = per_worker});
}

/* ---- Before the evacuation ---- */

static void add_young(struct tn_g1 *g1, enum tn_region_state state, unsigned attributes) {
    TN_EACH_REGION_IN(state, region, &g1->regions) {
        tn_region_set_attributes(region, TN_COLLECTED | attributes);
        tn_region_list_add(&g1->evacuation.collection_set, region);
    }
}

void tn_g1_choose_collection_set(struct tn_g1 *g1, struct tn_pause_record *pause) {
    struct tn_g1_evacuation *evacuation = &g1->evacuation;
    uint64_t start_ns = tn_now_ns(&g1->gc);
    evacuation->collection_set.count = 0;
    evacuation->promotes_in_place = tn_g1_promotes_in_place(g1);
    tn_g1_choose_old_regions(g1, pause);
    evacuation->old_count = evacuation->collection_set.count;
    for (size_t i = 0; i < evacuation->old_count; i++)
        tn_region_set_attributes(member(g1, i), TN_COLLECTED);
    add_young(g1, TN_REGION_EDEN, evacuation->promotes_in_place ? TN_IN_PLACE : TN_YOUNG);
    add_young(g1, TN_REGION_SURVIVOR, TN_YOUNG);
    tn_g1_close_eden(g1);
    pause->evacuation.choose_set_ns += tn_now_ns(&g1->gc) - start_ns;
}

/* An object without references can go even while it is being marked: no other hides behind it. */
static void register_humongous(void *context, size_t unit, unsigned worker) {
    (void)unit, (void)worker;
    struct tn_g1 *g1 = context;
    TN_EACH_REGION_IN(TN_REGION_HUMONGOUS, region, &g1->regions) {
        const struct tn_key_set *cards = &region->remembered_cards;
        if (!(tn_region_attributes(region) & TN_REMEMBERED) || cards->incomplete ||
            tn_key_set_size(cards) > EAGER_RECLAIM_CARDS)
            continue;
        tn_g1_merge_cards(g1, region);
        tn_g1_merge_code_roots(g1, region);
        tn_region_set_attributes(region, TN_REMEMBERED | TN_UNREACHED);
    }
}

void tn_g1_register_humongous(struct tn_g1 *g1, struct tn_evacuation_record *record) {
    run_serially(g1, "register humongous", register_humongous, &record->humongous_register_ns);
}

/* The code roots have one list between them, so the first unit takes them all. */
static void merge_sets(void *context, size_t unit, unsigned worker) {
    (void)worker;
    struct tn_g1 *g1 = context;
    for (size_t i = 0; !unit && i < g1->evacuation.old_count; i++)
        tn_g1_merge_code_roots(g1, member(g1, i));
    tn_g1_merge_cards(g1, member(g1, unit));
}

void tn_g1_merge_remembered_sets(struct tn_g1 *g1, struct tn_evacuation_record *record) {
    run_on_members(g1, "merge remembered sets", g1->evacuation.old_count, READ_REGIONS_PER_WORKER,
                   merge_sets, &record->merge_cards_ns);
}

static void clear_cards(void *context, size_t unit, unsigned worker) {
    (void)worker;
    struct tn_g1 *g1 = context;
    if (tn_region_attributes(member(g1, unit)) & TN_IN_PLACE)
        tn_region_clear_cards(&g1->regions, member(g1, unit));
}

/* Their survivors will be old where they are, and the evacuation dirties the cards that they need.
 */
void tn_g1_clear_cards_of_regions_that_stay(struct tn_g1 *g1, struct tn_evacuation_record *record) {
    size_t count = g1->evacuation.promotes_in_place ? g1->evacuation.collection_set.count : 0;
    run_on_members(g1, "clear cards", count, EMPTIED_REGIONS_PER_WORKER, clear_cards,
                   &record->clear_cards_ns);
}

/* ---- After it ---- */

/* Frees all but what the evacuation has kept, and leaves the table of regions to settle_states().
 * Only pins keep a region young: one from which a copy failed has lost its chance. */
static void sweep(struct tn_g1 *g1, struct tn_region *region) {
    struct tn_space *space = &region->space;
    unsigned attributes = tn_region_attributes(region);
    space->reuses_holes = attributes & TN_YOUNG && !(attributes & TN_COPY_FAILED);
    tn_evacuation_release(space);
    if (space->reuses_holes && tn_g1_is_worth_reusing(g1, tn_space_used(space))) return;
    space->reuses_holes = false;
    tn_space_forget_holes(space);
    /* Its objects were scanned as young ones, which need no cards. */
    if (attributes & TN_YOUNG)
        tn_cards_set(g1->gc.memory.cards, tn_space_occupied(space), TN_CARD_DIRTY);
}

static void sweep_if_failed(void *context, size_t unit, unsigned worker) {
    (void)worker;
    if (tn_region_attributes(member(context, unit)) & TN_COPY_FAILED)
        sweep(context, member(context, unit));
}

static void sweep_unless_failed(void *context, size_t unit, unsigned worker) {
    (void)worker;
    if (!(tn_region_attributes(member(context, unit)) & TN_COPY_FAILED))
        sweep(context, member(context, unit));
}

static void settle_states(void *context, size_t unit, unsigned worker) {
    (void)unit, (void)worker;
    struct tn_g1 *g1 = context;
    for (size_t i = 0; i < g1->evacuation.collection_set.count; i++) {
        struct tn_region *region = member(g1, i);
        if (region->space.top == region->space.bottom)
            tn_region_release(&g1->regions, region, TN_REGION_FREE);
        else if (region->space.reuses_holes)
            tn_g1_reuse_as_eden(g1, region);
        else
            tn_region_become(&g1->regions, region, TN_REGION_OLD);
    }
}

void tn_g1_restore_failed_regions(struct tn_g1 *g1, struct tn_evacuation_record *record) {
    if (!record->failed) return;
    run_on_members(g1, "restore failed regions", g1->evacuation.collection_set.count,
                   READ_REGIONS_PER_WORKER, sweep_if_failed, &record->failure_ns);
}

void tn_g1_free_collection_set(struct tn_g1 *g1, struct tn_evacuation_record *record) {
    size_t per_worker =
        g1->evacuation.promotes_in_place ? READ_REGIONS_PER_WORKER : EMPTIED_REGIONS_PER_WORKER;
    run_on_members(g1, "sweep regions", g1->evacuation.collection_set.count, per_worker,
                   sweep_unless_failed, &record->free_set_ns);
    run_serially(g1, "free regions", settle_states, &record->free_set_ns);
}

static void reclaim_humongous(void *context, size_t unit, unsigned worker) {
    (void)unit, (void)worker;
    struct tn_g1 *g1 = context;
    TN_EACH_REGION_IN(TN_REGION_HUMONGOUS, region, &g1->regions) {
        if (!(tn_region_attributes(region) & TN_UNREACHED)) continue;
        /* It may still be gray; without its mark limit, the marker passes it by. So the edge to
         * its type takes the SATB step here: Invariant [owner]. */
        const tn_ref *owner = tn_layout_of(&g1->gc.memory.model, region->humongous)->owner;
        if (owner && g1->gc.world.marking) tn_marker_shade(&g1->cycle.marker, owner, 1);
        tn_marks_clear(&g1->gc.memory, region->humongous, *tn_mark_limit(&g1->regions, region));
        tn_region_release(&g1->regions, region, TN_REGION_FREE);
    }
}

void tn_g1_reclaim_humongous(struct tn_g1 *g1, struct tn_evacuation_record *record) {
    run_serially(g1, "reclaim humongous", reclaim_humongous, &record->humongous_reclaim_ns);
}
