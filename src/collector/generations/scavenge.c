/* The young collection. Eden and from-space are evacuated: objects below the tenuring threshold to
 * to-space, and the others, or those that do not fit there, to old. */
#include "collector/generations/generations.h"

#define SMALLEST_BUFFER (4 * TN_KB)
#define LARGEST_BUFFER (64 * TN_KB)
#define BUFFERS_FOR_EACH_WORKER 16

static bool take(void *policy, unsigned worker, enum tn_destination destination, size_t least,
                 size_t most, struct tn_extent *taken) {
    struct tn_generations *g = policy;
    return destination == TN_TO_OLD
               ? g->old_ops->take_buffer(g, worker, least, most, taken)
               : tn_space_take_shared(g->to, &g->young_lock, least, most, taken);
}

static void retire(void *policy, unsigned worker, enum tn_destination destination,
                   struct tn_extent buffer, uintptr_t top) {
    struct tn_generations *g = policy;
    if (destination == TN_TO_OLD)
        g->old_ops->retire_buffer(g, worker, buffer, top);
    else
        tn_space_give_back_shared(g->to, &g->young_lock, (struct tn_extent){top, buffer.end});
}

static struct tn_extent card_range(void *policy, size_t index) {
    struct tn_card_survey *survey = &((struct tn_collector *)policy)->card_survey;
    return tn_card_survey_narrow(survey, tn_card_survey_piece(survey, index));
}

/* ---- The steps ---- */

static struct tn_evacuation_plan make_plan(struct tn_generations *g, enum tn_cause cause) {
    struct tn_collector *gc = &g->gc;
    const struct tn_flags *flags = gc->flags;
    size_t buffer_bytes = tn_space_capacity(g->to) / BUFFERS_FOR_EACH_WORKER / gc->workers.size;
    struct tn_evacuation_plan plan = {
        .take = take,
        .retire = retire,
        .buffer_bytes =
            tn_clamp(tn_align_down(buffer_bytes, TN_WORD), SMALLEST_BUFFER, LARGEST_BUFFER),
        .tenuring_threshold = tn_promotes_everything(flags, cause) ? 0 : g->tenuring_threshold,
        .card_range = card_range,
        .card_ranges = tn_card_survey_begin(&gc->card_survey, tn_space_occupied(&g->old), NULL),
        .copies_before_failure = tn_copies_before_failure(gc, flags->PromotionFailureALot,
                                                          flags->PromotionFailureALotInterval,
                                                          flags->PromotionFailureALotCount),
    };
    if (g->old_ops->before_scavenge) g->old_ops->before_scavenge(g, &plan);
    return plan;
}

static void evacuate(struct tn_generations *g, struct tn_pause_record *pause) {
    struct tn_collector *gc = &g->gc;
    struct tn_evacuation_plan plan = make_plan(g, pause->cause);
    tn_attributes_set(&gc->memory, g->eden.bottom, g->eden.top, TN_YOUNG | TN_COLLECTED);
    tn_attributes_set(&gc->memory, g->from->bottom, g->from->top, TN_YOUNG | TN_COLLECTED);
    /* An object that was pinned in to-space looks like a copy, so nothing would scan it. */
    tn_evacuate(gc, &plan, g->to, &pause->evacuation);
    if (g->old_ops->after_scavenge) g->old_ops->after_scavenge(g);
    tn_card_survey_end(&gc->card_survey);
}

static void release(struct tn_space *space) {
    uintptr_t top = space->top;
    tn_evacuation_release(space);
    tn_attributes_set(space->memory, space->bottom, top, TN_YOUNG);
}

void tn_swap_survivors(struct tn_generations *g) {
    struct tn_space *space = g->from;
    g->from = g->to;
    g->to = space;
}

static void free_evacuated_spaces(struct tn_generations *g, bool failed) {
    release(&g->eden);
    release(g->from);
    tn_swap_survivors(g);
    if (!failed) g->pinned_bytes = tn_space_used(&g->eden);
    tn_reopen_eden(g);
}

static void learn_and_resize(struct tn_generations *g, struct tn_pause_record *pause) {
    struct tn_evacuation_record *record = &pause->evacuation;
    tn_average_add(&g->promoted, (double)record->promoted_bytes, g->promoted_weight);
    tn_measure_usage(&g->gc, &record->after);
    tn_sizing_note_evacuation(&g->gc, pause, record->after.old.used);
    if (g->gc.flags->modes.follows_live_data && !record->failed) tn_follow_sizes(g);
}

void tn_scavenge(struct tn_generations *g, struct tn_pause_record *pause) {
    struct tn_collector *gc = &g->gc;
    TN_CHECK_STOPPED(&gc->world);
    pause->evacuation.span.start_ns = tn_now_ns(gc);
    evacuate(g, pause);
    free_evacuated_spaces(g, pause->evacuation.failed);
    tn_roots_settle(&gc->roots, false, NULL, gc);
    learn_and_resize(g, pause);
    pause->evacuation.span.end_ns = tn_now_ns(gc);
}

/* ---- Whether to try ---- */

size_t tn_padded_promotion(const struct tn_generations *g) {
    return (size_t)tn_average_padded(&g->promoted, (double)g->gc.flags->PromotedPadding);
}

bool tn_promotion_is_safe(const struct tn_generations *g, size_t room) {
    return room >= tn_min(tn_padded_promotion(g), tn_space_used(&g->eden) + tn_space_used(g->from));
}

bool tn_try_scavenge(struct tn_generations *g, struct tn_pause_record *pause) {
    struct tn_evacuation_record *record = &pause->evacuation;
    if (!tn_promotion_is_safe(g, tn_old_room(g))) {
        record->skipped = true;
        record->after = pause->before;
        record->span.start_ns = record->span.end_ns = tn_now_ns(&g->gc);
        return false;
    }
    tn_scavenge(g, pause);
    if (record->failed) return false;
    g->tenuring_threshold =
        tn_next_tenuring_threshold(g->gc.flags, tn_space_capacity(g->to), &record->tenuring);
    return true;
}
