/* CMS's young pauses and allocation, and what it does when a cycle is too late. */
#include "collector/cms/cms.h"

#include <stdlib.h>

static void start_cycle_if_wanted(void *argument) {
    struct tn_cms *cms = argument;
    if (tn_cms_wants_cycle(cms) && tn_cycle_is_ready(&cms->cycle))
        tn_cms_initial_mark(&cms->generations.gc, TN_CAUSE_CMS_INITIAL_MARK);
}

static void serve(void *argument) {
    struct tn_cms *cms = argument;
    if (tn_cms_may_look_again(cms) && tn_cms_wants_cycle(cms))
        tn_at_safepoint(&cms->generations.gc.world, NULL, "InitialMark", start_cycle_if_wanted,
                        cms);
    if (tn_cycle_is_active(&cms->cycle)) tn_cms_run_cycle(cms);
}

static bool init(struct tn_collector *gc) {
    struct tn_cms *cms = tn_cms_of(gc);
    const struct tn_flags *flags = gc->flags;
    if (!tn_ratio_init(gc)) return false;
    gc->memory.young_offsets = true; /* for rescanning eden in chunks */
    cms->stashes = tn_calloc(gc->probes, gc->workers.size, sizeof *cms->stashes);
    if (!cms->stashes) return false;
    cms->mod_union = tn_memory_second_cards(&gc->memory);
    cms->generations.old_ops = &tn_cms_old_ops;
    cms->generations.promoted_weight = 0.5;
    cms->cycle.unloads = flags->ClassUnloading && flags->CMSClassUnloadingEnabled;
    cms->pacing.duty_cycle = (unsigned)flags->CMSIncrementalDutyCycle;
    uint64_t period_ms =
        flags->modes.polls_occupancy ? tn_min((size_t)flags->CMSWaitDuration, UINT32_MAX) : 0;
    return tn_cycle_init(&cms->cycle, gc, serve, period_ms * TN_NS_PER_MS);
}

static void destroy(struct tn_collector *gc) { free(tn_cms_of(gc)->stashes); }

static void after_fork(struct tn_collector *gc) {
    tn_generations_reset_locks(gc);
    tn_cms_of(gc)->remark_at_eden_bytes = 0;
    tn_cycle_after_fork(gc->cycle);
}

/* ---- Full collections ---- */

/* Young spaces are swept too: their dead objects may refer to old ones that are now gone. */
static void sweep_generations(struct tn_generations *g, struct tn_pause_record *pause,
                              bool clears_soft) {
    struct tn_space *spaces[] = {&g->eden, g->from, g->to, &g->old};
    tn_full_mark(&g->gc, pause, g->gc.workers.size, clears_soft);
    for (size_t i = 0; i < TN_COUNT_OF(spaces); i++) tn_space_sweep_all(spaces[i]);
    tn_reopen_eden(g);
    pause->full.swept = true;
    pause->remark.references = pause->full.references;
    tn_measure_usage(&g->gc, &pause->full.after);
    pause->full.span.end_ns = tn_now_ns(&g->gc);
}

static void collect_old(struct tn_cms *cms, struct tn_pause_record *pause, bool clears_soft) {
    struct tn_generations *g = &cms->generations;
    const struct tn_flags *flags = g->gc.flags;
    bool is_explicit = pause->cause == TN_CAUSE_SYSTEM_GC;
    pause->full.span.start_ns = tn_now_ns(&g->gc);
    if (tn_cycle_is_live(&cms->cycle))
        pause->full.loss = is_explicit ? TN_CYCLE_INTERRUPTED : TN_CYCLE_MODE_FAILURE;
    tn_cms_abort_cycle(&g->gc);
    /* One that clears soft references is the last before an allocation fails. */
    if (clears_soft ||
        (flags->UseCMSCompactAtFullCollection &&
         (is_explicit || cms->sweeps_since_compaction >= flags->CMSFullGCsBeforeCompaction))) {
        tn_compact_generations(g, pause, g->gc.workers.size, clears_soft);
        cms->sweeps_since_compaction = 0;
    } else {
        sweep_generations(g, pause, clears_soft);
        cms->sweeps_since_compaction++;
    }
    tn_resize_generations(g, pause);
    if (flags->modes.follows_live_data) tn_cms_return_holes(cms);
    g->old_has_grown = cms->pacing.has_filled_since_cycle = false;
}

static void collect_full(struct tn_collector *gc, enum tn_cause cause, bool clears_soft) {
    struct tn_pause_record pause;
    tn_pause_begin(gc, &pause, TN_EVENT_FULL, cause);
    collect_old(tn_cms_of(gc), &pause, clears_soft);
    tn_pause_end(gc, &pause);
}

/* ---- Young pauses ---- */

/* What is not swept yet gets the benefit of the doubt. */
static bool old_can_hold(struct tn_generations *g, size_t bytes) {
    return g->old.unswept_bytes >= bytes ||
           bytes <= tn_max(tn_space_largest_free(&g->old),
                           g->old.bottom + tn_largest_old(g) - g->old.top);
}

/* `bytes` is the size of the object that is waiting, or 0. */
static void young_pause(struct tn_cms *cms, enum tn_cause cause, size_t bytes) {
    struct tn_generations *g = &cms->generations;
    struct tn_pause_record pause;
    tn_pause_begin(&g->gc, &pause, TN_EVENT_YOUNG, cause);
    pause.for_pretenured = tn_is_pretenured(g, bytes);
    if (pause.for_pretenured || !tn_try_scavenge(g, &pause) ||
        (tn_is_born_old(g, bytes) && !old_can_hold(g, bytes)))
        collect_old(cms, &pause, false);
    tn_cms_note_young_pause(cms, &pause);
    tn_pause_end(&g->gc, &pause);
}

static void watch_occupancy(struct tn_cms *cms) {
    if (cms->generations.gc.flags->modes.polls_occupancy) tn_service_start(&cms->cycle.thread);
}

/* Eden is empty now, so this is when an initial mark is shortest. */
static void look_after_young_pause(struct tn_cms *cms, enum tn_cause cause) {
    struct tn_generations *g = &cms->generations;
    if (tn_cycle_is_active(&cms->cycle)) {
        tn_service_signal(&cms->cycle.thread);
    } else if (!tn_cms_wants_cycle(cms)) {
        if (tn_space_used(&g->old)) watch_occupancy(cms);
    } else if (tn_cycle_is_ready(&cms->cycle)) {
        tn_cms_initial_mark(&g->gc, cause == TN_CAUSE_PERIODIC ? cause : TN_CAUSE_CMS_INITIAL_MARK);
    } else if (!cms->cycle.closed) {
        tn_collect_old_if_due(g, cause); /* there is no thread for a cycle */
    }
}

static void collect_young(struct tn_collector *gc, enum tn_cause cause) {
    young_pause(tn_cms_of(gc), cause, 0);
    look_after_young_pause(tn_cms_of(gc), cause);
}

static void start_cycle(struct tn_collector *gc, enum tn_cause cause) {
    if (cause == TN_CAUSE_SYSTEM_GC || tn_promotes_everything(gc->flags, cause))
        young_pause(tn_cms_of(gc), cause, 0);
    tn_cms_initial_mark(gc, cause);
}

static bool collect_and_allocate(struct tn_collector *gc, struct tn_request *request) {
    young_pause(tn_cms_of(gc), TN_CAUSE_ALLOCATION_FAILURE, request->bytes);
    look_after_young_pause(tn_cms_of(gc), TN_CAUSE_ALLOCATION_FAILURE);
    return tn_allocate_after_collection(tn_generations_of(gc), request);
}

static bool allocate(struct tn_collector *gc, struct tn_request *request) {
    struct tn_cms *cms = tn_cms_of(gc);
    struct tn_generations *g = &cms->generations;
    if (tn_is_born_old(g, request->bytes)) {
        watch_occupancy(cms);
        return tn_allocate_in_old(g, request, true);
    }
    if (!tn_allocate_young(g, request)) return false;
    size_t due_bytes = tn_load_relaxed(&cms->remark_at_eden_bytes);
    if (due_bytes && request->result.end - g->eden.bottom >= due_bytes &&
        tn_cas_relaxed(&cms->remark_at_eden_bytes, &due_bytes, 0))
        tn_service_signal(&cms->cycle.thread);
    return true;
}

const struct tn_collector_ops tn_cms_ops = {
    .name = "cms",
    .state_bytes = sizeof(struct tn_cms),
    .geometry = tn_ratio_geometry,
    .init = init,
    .destroy = destroy,
    .allocate = allocate,
    .collect_and_allocate = collect_and_allocate,
    .collect_young = collect_young,
    .collect_full = collect_full,
    .after_fork = after_fork,
    .start_cycle = start_cycle,
    .abort_cycle = tn_cms_abort_cycle,
    .is_dead = tn_cms_is_dead,
    TN_GENERATIONS_OPS,
};
