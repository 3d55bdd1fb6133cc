/* Concurrent refinement, which keeps the dirty cards few enough for the pause goal.
 *
 * Most dirty cards do not lead to a young object, and a pause need not see those. A pass gives the
 * program the other card table and shakes hands, after which it has the first to itself and every
 * store that dirtied it is visible: Note [no fence]. It adds what each card refers to to the
 * remembered sets, and cleans the card unless that is young.
 *
 * A pause scans both tables, so it may come at any point and finish the job: Invariant [card]. A
 * pass that the program catches up with gets one more thread the next time. */
#include "collector/g1/g1.h"
#include "space/cards.h"

#define STEP_BYTES (128 * TN_KB)

struct tally {
    struct tn_g1 *g1;
    size_t refined, cleaned;
};

static void refine_run(void *context, uint8_t *table, struct tn_extent run) {
    struct tally *tally = context;
    for (uintptr_t card = run.start; card < run.end; card += TN_CARD_BYTES) {
        if (tn_card_get(table, card) == TN_CARD_SEEN) continue;
        bool refers_to_young = tn_g1_remember_range(
            tally->g1, (struct tn_extent){card, tn_min(card + TN_CARD_BYTES, run.end)}, false);
        tn_card_set(table, card, refers_to_young ? TN_CARD_SEEN : TN_CARD_CLEAN);
        tally->refined++;
        tally->cleaned += !refers_to_young;
    }
}

static void refine_range(struct tn_g1 *g1, struct tn_extent range) {
    struct tally tally = {.g1 = g1};
    tn_cards_each_run(&g1->gc.memory, g1->gc.memory.other_cards, range, refine_run, &tally);
    if (!tally.refined) return;
    tn_fetch_add(&g1->refinement.refined_cards, tally.refined);
    tn_fetch_add(&g1->refinement.cleaned_cards, tally.cleaned);
}

/* Returns false if a pause has done the rest. */
static bool refine_region(struct tn_g1 *g1, struct tn_region *region) {
    struct tn_g1_refinement *refinement = &g1->refinement;
    for (size_t offset = 0; refinement->other_cards_in_use && region->parsable_top &&
                            region->space.bottom + offset < region->parsable_top;
         offset += STEP_BYTES) {
        uintptr_t start = region->space.bottom + offset;
        tn_lock(&region->walk_lock);
        refine_range(g1,
                     (struct tn_extent){start, tn_min(start + STEP_BYTES, region->parsable_top)});
        tn_unlock(&region->walk_lock);
        tn_world_make_way(&g1->gc.world);
    }
    return refinement->other_cards_in_use;
}

static void refine_regions(void *argument, unsigned job) {
    (void)job;
    struct tn_g1 *g1 = argument;
    for (struct tn_region *region;
         (region = tn_claim_region(&g1->regions, &g1->refinement.claim)) &&
         refine_region(g1, region);)
        continue;
}

static void run_pass(void *argument) {
    struct tn_g1 *g1 = argument;
    struct tn_g1_refinement *refinement = &g1->refinement;
    struct tn_collector *gc = &g1->gc;
    size_t requests = tn_load_relaxed(&refinement->requests);
    uint8_t *dirtied = gc->memory.cards;
    gc->memory.cards = gc->memory.other_cards;
    gc->memory.other_cards = dirtied;
    refinement->other_cards_in_use = true;
    tn_world_handshake(&gc->world, gc->memory.cards);
    tn_pass_breakpoint(gc, TN_AT_REFINEMENT);

    refinement->claim = 0;
    tn_run_beside_program(gc, &refinement->workers, "refine", refinement->jobs, refine_regions, g1);
    bool is_behind = tn_load_relaxed(&refinement->requests) != requests;
    refinement->jobs = (unsigned)tn_clamp(is_behind ? refinement->jobs + 1 : refinement->jobs - 1,
                                          1, refinement->workers.size);
}

void tn_g1_refine_if_due(struct tn_g1_refinement *refinement, size_t eden_bytes) {
    if (eden_bytes <= refinement->next_at_bytes) return;
    refinement->next_at_bytes = eden_bytes + refinement->between_bytes;
    tn_fetch_add(&refinement->requests, 1);
    tn_service_signal(&refinement->thread);
}

bool tn_g1_refinement_init(struct tn_g1 *g1) {
    struct tn_g1_refinement *refinement = &g1->refinement;
    struct tn_world *world = &g1->gc.world;
    refinement->jobs = 1;
    refinement->thread = (struct tn_service){
        .world = world, .name = "tenure-refine", .serve = run_pass, .context = g1};
    tn_service_init(&refinement->thread);
    return tn_workers_init(&refinement->workers, &world->own_threads, "tenure-refine",
                           (unsigned)tn_max(g1->gc.flags->modes.refinement_threads, 1));
}

void tn_g1_refinement_destroy(struct tn_g1_refinement *refinement) {
    tn_service_stop(&refinement->thread);
    tn_workers_destroy(&refinement->workers);
}

void tn_g1_refinement_after_fork(struct tn_g1_refinement *refinement) {
    tn_service_init(&refinement->thread);
    tn_workers_after_fork(&refinement->workers);
}
