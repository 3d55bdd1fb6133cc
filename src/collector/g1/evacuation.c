/* Young and mixed pauses. */
#include "collector/g1/g1.h"
#include "space/cards.h"

#define BUFFERS_IN_REGION 16
#define LARGEST_BUFFER (64 * TN_KB)
/* A humongous object with more cards in its set is probably alive, and not worth scanning them. */
#define EAGER_RECLAIM_CARDS 64

/* ---- Memory for the workers ---- */

static bool take(void *policy, unsigned worker, enum tn_destination destination, size_t least,
                 size_t most, struct tn_extent *taken) {
    (void)worker;
    struct tn_g1 *g1 = policy;
    struct tn_region **current = &g1->destinations[destination];
    tn_lock(&g1->lock);
    bool ok = *current && tn_space_take(&(*current)->space, least, most, taken);
    if (!ok && (destination == TN_TO_OLD || g1->survivors_left)) {
        struct tn_region *region =
            tn_region_take(g1, destination == TN_TO_OLD ? TN_REGION_OLD : TN_REGION_SURVIVOR, true);
        if (region) {
            *current = region;
            g1->survivors_left -= destination == TN_TO_SURVIVOR;
            ok = tn_space_take(&region->space, least, most, taken);
        }
    }
    tn_unlock(&g1->lock);
    return ok;
}

static void retire(void *policy, unsigned worker, enum tn_destination destination,
                   struct tn_extent buffer, uintptr_t top) {
    (void)worker;
    (void)destination;
    struct tn_g1 *g1 = policy;
    tn_lock(&g1->lock);
    tn_space_give_back(&tn_region_at(g1, buffer.start)->space, (struct tn_extent){top, buffer.end});
    tn_unlock(&g1->lock);
}

static struct tn_extent card_range(void *policy, size_t index) {
    const struct tn_g1 *g1 = policy;
    const struct tn_region *region = &g1->regions[index];
    uintptr_t top = tn_region_old_top(region);
    if (!top || tn_attributes_at(&g1->gc.memory, region->space.bottom) & TN_COLLECTED)
        return (struct tn_extent){0};
    return (struct tn_extent){region->space.bottom, top};
}

/* ---- Before the evacuation ---- */

static void set_attributes(struct tn_g1 *g1, const struct tn_region *region, unsigned attributes) {
    tn_attributes_set(&g1->gc.memory, region->space.bottom, region->space.bottom + 1, attributes);
}

static void choose_collection_set(struct tn_g1 *g1) {
    unsigned eden = TN_COLLECTED | (tn_g1_promotes_in_place(g1) ? TN_IN_PLACE : TN_YOUNG);
    g1->collection_set.count = 0;
    tn_g1_choose_old_regions(g1);
    for (size_t i = 0; i < g1->collection_set.count; i++)
        set_attributes(g1, g1->collection_set.regions[i], TN_COLLECTED);
    TN_EACH_REGION (region, g1) {
        if (region->state != TN_REGION_EDEN && region->state != TN_REGION_SURVIVOR) continue;
        set_attributes(g1, region,
                       region->state == TN_REGION_EDEN ? eden : TN_COLLECTED | TN_YOUNG);
        tn_region_list_add(&g1->collection_set, region);
    }
    g1->eden = g1->destinations[TN_TO_SURVIVOR] = NULL;
    g1->islands.count = 0;
    g1->survivors_left = g1->max_survivors;
}

/* An object without references can go even while it is being marked: no other hides behind it. */
static void register_humongous(struct tn_g1 *g1) {
    if (!g1->counts[TN_REGION_HUMONGOUS]) return;
    TN_EACH_REGION (region, g1) {
        const struct tn_key_set *cards = &region->remembered_cards;
        if (region->state != TN_REGION_HUMONGOUS ||
            !(tn_attributes_at(&g1->gc.memory, region->humongous) & TN_REMEMBERED) ||
            cards->incomplete || tn_key_set_size(cards) > EAGER_RECLAIM_CARDS)
            continue;
        tn_g1_merge_sets(g1, region);
        set_attributes(g1, region, TN_REMEMBERED | TN_UNREACHED);
    }
}

static bool merge_remembered_sets(struct tn_g1 *g1) {
    size_t old = 0;
    for (;
         old < g1->collection_set.count && g1->collection_set.regions[old]->state == TN_REGION_OLD;
         old++)
        tn_g1_merge_sets(g1, g1->collection_set.regions[old]);
    return old;
}

/* Their survivors will be old where they are, and the evacuation dirties the cards that they need.
 */
static void clear_cards_of_regions_that_stay(struct tn_g1 *g1) {
    for (size_t i = 0; i < g1->collection_set.count; i++) {
        struct tn_region *region = g1->collection_set.regions[i];
        if (tn_attributes_at(&g1->gc.memory, region->space.bottom) & TN_IN_PLACE)
            tn_region_clear_cards(g1, region);
    }
}

/* ---- After it ---- */

/* Only a pin keeps a region young. One from which a copy failed has lost its chance. */
static void release_region(struct tn_g1 *g1, struct tn_region *region) {
    unsigned attributes = tn_attributes_at(&g1->gc.memory, region->space.bottom);
    bool stays_young = attributes & TN_YOUNG && !(attributes & TN_COPY_FAILED);
    region->space.reuses_holes = stays_young;
    tn_evacuation_release(&region->space);
    if (region->space.top == region->space.bottom) {
        tn_region_release(g1, region, TN_REGION_FREE);
    } else if (stays_young) {
        tn_region_become(g1, region, TN_REGION_EDEN);
        tn_region_list_add(&g1->islands, region);
    } else {
        /* Its objects were scanned as young ones, which need no cards. */
        if (attributes & TN_YOUNG)
            tn_cards_set(g1->gc.memory.cards, tn_space_occupied(&region->space), TN_CARD_DIRTY);
        tn_region_become(g1, region, TN_REGION_OLD);
    }
}

static void release_regions(struct tn_g1 *g1, bool failed) {
    for (size_t i = 0; i < g1->collection_set.count; i++) {
        struct tn_region *region = g1->collection_set.regions[i];
        unsigned attributes = tn_attributes_at(&g1->gc.memory, region->space.bottom);
        if (attributes & TN_COLLECTED && !(attributes & TN_COPY_FAILED) != failed)
            release_region(g1, region);
    }
}

static void reclaim_humongous(struct tn_g1 *g1) {
    if (!g1->counts[TN_REGION_HUMONGOUS]) return;
    TN_EACH_REGION (region, g1) {
        if (region->state != TN_REGION_HUMONGOUS ||
            !(tn_attributes_at(&g1->gc.memory, region->humongous) & TN_UNREACHED))
            continue;
        /* It may still be gray; without its mark limit, the marker passes it by. So the edge to
         * its type takes the SATB step here: Invariant [owner]. */
        const tn_ref *owner = tn_layout_of(&g1->gc.memory.model, region->humongous)->owner;
        if (owner && g1->gc.world.marking) tn_marker_shade(&g1->cycle.marker, owner, 1);
        tn_marks_clear(&g1->gc.memory, region->humongous, *tn_mark_limit(g1, region));
        tn_region_release(g1, region, TN_REGION_FREE);
    }
}

/* Returns the time since the last call. */
static uint64_t lap(struct tn_g1 *g1, uint64_t *clock_ns) {
    uint64_t start_ns = *clock_ns;
    *clock_ns = tn_now_ns(&g1->gc);
    return *clock_ns - start_ns;
}

static void evacuate(struct tn_g1 *g1, struct tn_pause_record *pause) {
    struct tn_collector *gc = &g1->gc;
    const struct tn_flags *flags = gc->flags;
    struct tn_evacuation_record *record = &pause->evacuation;
    uint64_t clock_ns = record->span.start_ns = tn_now_ns(gc);
    choose_collection_set(g1);
    record->choose_set_ns = lap(g1, &clock_ns);
    register_humongous(g1);
    record->humongous_register_ns = lap(g1, &clock_ns);
    if (merge_remembered_sets(g1)) pause->kind = TN_EVENT_MIXED;
    record->merge_cards_ns = lap(g1, &clock_ns);
    clear_cards_of_regions_that_stay(g1);
    record->clear_cards_ns = lap(g1, &clock_ns);

    struct tn_evacuation_plan plan = {
        .take = take,
        .retire = retire,
        .buffer_bytes = tn_min(g1->region_bytes / BUFFERS_IN_REGION, LARGEST_BUFFER),
        .tenuring_threshold =
            tn_promotes_everything(flags, pause->cause) ? 0 : g1->tenuring_threshold,
        .card_range = card_range,
        .card_ranges = g1->region_limit,
        .extra_cards = g1->spare_cards_in_use ? g1->gc.memory.spare_cards : NULL,
        .remember = tn_g1_remember,
        .collects_old = pause->kind == TN_EVENT_MIXED,
        .copies_before_failure = tn_copies_before_failure(gc, flags->G1EvacuationFailureALot,
                                                          flags->G1EvacuationFailureALotInterval,
                                                          flags->G1EvacuationFailureALotCount),
    };
    tn_evacuate(gc, &plan, NULL, record);
    g1->spare_cards_in_use = false;
    lap(g1, &clock_ns);

    if (record->failed) {
        release_regions(g1, true);
        record->failure_ns = lap(g1, &clock_ns);
    }
    release_regions(g1, false);
    record->free_set_ns = lap(g1, &clock_ns);
    reclaim_humongous(g1);
    record->humongous_reclaim_ns = lap(g1, &clock_ns);
    tn_roots_settle(&gc->roots, plan.collects_old, tn_g1_remember_code, gc);
    record->code_root_fixup_ns = lap(g1, &clock_ns);
    tn_regions_settle(g1);
    record->span.end_ns = tn_now_ns(gc);
}

void tn_g1_evacuation_pause(struct tn_g1 *g1, enum tn_cause cause) {
    struct tn_collector *gc = &g1->gc;
    struct tn_pause_record pause;
    tn_pause_begin(gc, &pause, TN_EVENT_YOUNG, cause);
    tn_regions_free_dead(g1);
    while (tn_g1_scan_root_region(g1)) continue; /* Invariant [snapshot] */
    pause.starts_cycle = g1->wants_cycle && tn_cycle_is_ready(&g1->cycle);
    if (pause.starts_cycle) tn_g1_drop_candidates(g1);
    pause.prepares_mixed = g1->young_pause_first;

    evacuate(g1, &pause);
    g1->young_pause_first = false;
    tn_sizing_note_evacuation(gc, &pause, g1->old_bytes);
    tn_g1_resize_after_evacuation(g1, &pause);
    bool is_due = pause.kind == TN_EVENT_YOUNG && !pause.starts_cycle && tn_g1_is_marking_due(g1);
    if (is_due) pause.starts_cycle = tn_cycle_is_ready(&g1->cycle);
    if (pause.starts_cycle) tn_g1_initial_mark(g1, &pause);
    tn_g1_learn(g1, &pause);
    tn_g1_plan_next_pause(g1);
    g1->tenuring_threshold = tn_next_tenuring_threshold(
        gc->flags, g1->max_survivors * g1->region_bytes, &pause.evacuation.tenuring);
    tn_measure_usage(gc, &pause.evacuation.after);
    tn_pause_end(gc, &pause);
    /* With no thread for a cycle, the heap would grow to its maximum. */
    if (is_due && !pause.starts_cycle && !g1->cycle.closed)
        tn_g1_collect_full(gc, TN_CAUSE_ERGONOMICS, false);
}
