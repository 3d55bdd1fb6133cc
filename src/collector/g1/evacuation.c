/* Young and mixed pauses. */
#include "collector/g1/g1.h"

#define BUFFERS_IN_REGION 16
#define LARGEST_BUFFER (64 * TN_KB)

/* ---- What the workers ask of G1 ---- */

/* With the regions' lock. The release pairs with the acquire in take(). */
static bool take_from_new_region(struct tn_g1 *g1, enum tn_destination destination, size_t least,
                                 size_t most, struct tn_extent *taken) {
    struct tn_g1_evacuation *evacuation = &g1->evacuation;
    bool is_old = destination == TN_TO_OLD;
    if (!is_old && !evacuation->survivors_left) return false;
    struct tn_region *region =
        tn_region_take(&g1->regions, is_old ? TN_REGION_OLD : TN_REGION_SURVIVOR, true);
    if (!region) return false;
    evacuation->survivors_left -= !is_old;
    bool is_taken = tn_space_bump(&region->space, least, most, taken);
    tn_store_release(&evacuation->destinations[destination], region);
    return is_taken;
}

static bool take(void *policy, unsigned worker, enum tn_destination destination, size_t least,
                 size_t most, struct tn_extent *taken) {
    struct tn_g1 *g1 = policy;
    if (destination == TN_TO_OLD && tn_g1_take_hole(g1, worker, least, &most, taken)) return true;
    struct tn_region **current = &g1->evacuation.destinations[destination];
    struct tn_region *region = tn_load_acquire(current);
    if (region && tn_space_bump(&region->space, least, most, taken)) return true;
    tn_lock(&g1->regions.lock);
    bool is_taken = (*current != region && tn_space_bump(&(*current)->space, least, most, taken)) ||
                    take_from_new_region(g1, destination, least, most, taken);
    tn_unlock(&g1->regions.lock);
    return is_taken;
}

static void retire(void *policy, unsigned worker, enum tn_destination destination,
                   struct tn_extent buffer, uintptr_t top) {
    struct tn_g1 *g1 = policy;
    struct tn_space *space = &tn_region_at(&g1->regions, buffer.start)->space;
    if (destination == TN_TO_OLD && space->reuses_holes)
        tn_g1_retire_hole(g1, worker, buffer, top);
    else
        tn_space_give_back_shared(space, &g1->regions.lock, (struct tn_extent){top, buffer.end});
}

/* A piece lies within one region. */
static struct tn_extent card_range(void *policy, size_t index) {
    struct tn_g1 *g1 = policy;
    struct tn_extent piece = tn_card_survey_piece(&g1->gc.card_survey, index);
    const struct tn_region *region = tn_region_at(&g1->regions, piece.start);
    piece.end = tn_min(piece.end, tn_region_old_top(region));
    if (piece.end <= piece.start || tn_region_attributes(region) & TN_COLLECTED)
        return (struct tn_extent){0};
    return tn_card_survey_narrow(&g1->gc.card_survey, piece);
}

/* ---- The steps ---- */

static void copy_live_objects(struct tn_g1 *g1, struct tn_pause_record *pause) {
    struct tn_collector *gc = &g1->gc;
    const struct tn_flags *flags = gc->flags;
    struct tn_g1_evacuation *evacuation = &g1->evacuation;
    evacuation->destinations[TN_TO_SURVIVOR] = NULL;
    evacuation->survivors_left = evacuation->max_survivors;
    if (evacuation->destinations[TN_TO_OLD])
        tn_region_unsettle(&g1->regions, evacuation->destinations[TN_TO_OLD]);

    uint8_t *extra_cards = g1->refinement.other_cards_in_use ? gc->memory.other_cards : NULL;
    struct tn_evacuation_plan plan = {
        .take = take,
        .retire = retire,
        .buffer_bytes = tn_min(g1->regions.bytes / BUFFERS_IN_REGION, LARGEST_BUFFER),
        .tenuring_threshold =
            tn_promotes_everything(flags, pause->cause) ? 0 : evacuation->tenuring_threshold,
        .card_range = card_range,
        .card_ranges = tn_card_survey_begin(&gc->card_survey, tn_regions_old_extent(&g1->regions),
                                            extra_cards),
        .extra_cards = extra_cards,
        .remember = tn_g1_remember,
        .collects_old = evacuation->old_count,
        .copies_before_failure = tn_copies_before_failure(gc, flags->G1EvacuationFailureALot,
                                                          flags->G1EvacuationFailureALotInterval,
                                                          flags->G1EvacuationFailureALotCount),
    };
    tn_evacuate(gc, &plan, NULL, &pause->evacuation);
    tn_g1_finish_filling(g1);
    tn_card_survey_end(&gc->card_survey);
    g1->refinement.other_cards_in_use = false;
}

static void settle_roots(struct tn_g1 *g1, struct tn_evacuation_record *record) {
    uint64_t start_ns = tn_now_ns(&g1->gc);
    tn_roots_settle(&g1->gc.roots, g1->evacuation.old_count, tn_g1_remember_code, g1);
    record->code_root_fixup_ns = tn_now_ns(&g1->gc) - start_ns;
}

static void evacuate(struct tn_g1 *g1, struct tn_pause_record *pause) {
    struct tn_evacuation_record *record = &pause->evacuation;
    record->span.start_ns = tn_now_ns(&g1->gc);
    if (tn_g1_skips_tracing(g1, pause->cause))
        record->untraced_bytes = tn_g1_promote_untraced(g1, record);
    tn_g1_choose_collection_set(g1, pause);
    if (g1->evacuation.old_count) pause->kind = TN_EVENT_MIXED;
    tn_g1_register_humongous(g1, record);
    tn_g1_merge_remembered_sets(g1, record);
    tn_g1_clear_cards_of_regions_that_stay(g1, record);
    copy_live_objects(g1, pause);
    tn_g1_restore_failed_regions(g1, record);
    tn_g1_free_collection_set(g1, record);
    tn_g1_reclaim_humongous(g1, record);
    settle_roots(g1, record);
    tn_regions_settle(&g1->regions);
    record->span.end_ns = tn_now_ns(&g1->gc);
}

static void prepare_next_pause(struct tn_g1 *g1, struct tn_pause_record *pause) {
    struct tn_g1_evacuation *evacuation = &g1->evacuation;
    tn_g1_learn(g1, pause);
    tn_g1_plan_next_pause(g1);
    size_t survivor_bytes = evacuation->max_survivors * g1->regions.bytes;
    /* Survivor regions are whole ones, however small the goal has made eden. */
    if (g1->gc.flags->modes.cuts_tenuring_short)
        survivor_bytes = tn_min(survivor_bytes, g1->eden.size.in_time_bytes / 4);
    evacuation->tenuring_threshold =
        tn_next_tenuring_threshold(g1->gc.flags, survivor_bytes, &pause->evacuation.tenuring);
    if (g1->eden.size.gives_up_goal)
        pause->unreachable_goal =
            (struct tn_unreachable_goal){(uint64_t)g1->model.fixed_ns.mean, g1->eden.size.bytes};
}

void tn_g1_evacuation_pause(struct tn_g1 *g1, enum tn_cause cause) {
    struct tn_collector *gc = &g1->gc;
    TN_CHECK_STOPPED(&gc->world);
    struct tn_pause_record pause;
    tn_pause_begin(gc, &pause, TN_EVENT_YOUNG, cause);
    tn_regions_free_dead(&g1->regions);
    tn_g1_finish_root_regions(g1); /* Invariant [snapshot] */
    pause.starts_cycle = g1->marking.is_wanted && tn_cycle_is_ready(&g1->cycle);
    if (pause.starts_cycle) tn_g1_drop_candidates(g1);
    pause.prepares_mixed = g1->candidates.young_pause_first;

    evacuate(g1, &pause);
    g1->candidates.young_pause_first = false;
    tn_sizing_note_evacuation(gc, &pause, g1->regions.old_bytes);
    tn_g1_resize_after_evacuation(g1, &pause);
    bool is_due = pause.kind == TN_EVENT_YOUNG && !pause.starts_cycle && tn_g1_is_marking_due(g1);
    if (is_due) pause.starts_cycle = tn_cycle_is_ready(&g1->cycle);
    if (pause.starts_cycle) tn_g1_initial_mark(g1, &pause);
    prepare_next_pause(g1, &pause);
    tn_measure_usage(gc, &pause.evacuation.after);
    tn_g1_keep_interval(g1, &pause);
    tn_pause_end(gc, &pause);
    /* With no thread for a cycle, the heap would grow to its maximum. */
    if (is_due && !pause.starts_cycle && !g1->cycle.closed)
        tn_g1_collect_full(gc, TN_CAUSE_ERGONOMICS, false);
}
