/* The phases of a CMS cycle. */
#include "collector/cms/cms.h"
#include "space/cards.h"

#define RESCAN_CHUNK_BYTES TN_MB
#define MARK_STEP_OBJECTS 8192
#define RESET_STEP_BYTES (16 * TN_MB)
/* After a pass that found fewer dirty cards, abortable preclean sleeps. */
#define CARDS_WORTH_A_PASS 100

/* ---- The two pauses ---- */

struct rescan {
    struct tn_cms *cms;
    unsigned root_selection;
    bool scans_cards;
    size_t root_claim, chunk_claims[4];
};

static bool claim_chunk(const struct tn_space *space, size_t *claim, struct tn_extent *chunk) {
    chunk->start = space->bottom + tn_fetch_add(claim, 1) * RESCAN_CHUNK_BYTES;
    chunk->end = tn_min(chunk->start + RESCAN_CHUNK_BYTES, space->top);
    return chunk->start < space->top;
}

static void rescan_run(void *worker, uint8_t *mod_union, struct tn_extent run) {
    tn_cards_clear(mod_union, run);
    tn_mark_from_cards(worker, run);
}

static void rescan_mod_union(uint8_t *mod_union, struct tn_mark_worker *w, struct tn_extent range) {
    tn_cards_each_run(&w->memory, mod_union, range, rescan_run, w);
}

/* The young generation is not traced: all of it is a root. */
static void mark_from_roots(void *context, struct tn_mark_worker *w) {
    struct rescan *rescan = context;
    struct tn_generations *g = &rescan->cms->generations;
    const struct tn_space *young[] = {&g->eden, g->from, g->to};
    struct tn_extent chunk;
    tn_roots_walk(&g->gc.roots, rescan->root_selection, &w->root_visitor, &rescan->root_claim);
    for (size_t i = 0; i < TN_COUNT_OF(young); i++)
        while (claim_chunk(young[i], &rescan->chunk_claims[i], &chunk))
            tn_mark_from_young(w, chunk, true);
    while (rescan->scans_cards && claim_chunk(&g->old, &rescan->chunk_claims[3], &chunk)) {
        tn_cards_preclean(w->memory.cards, rescan->cms->mod_union, chunk);
        rescan_mod_union(rescan->cms->mod_union, w, chunk);
    }
}

void tn_cms_initial_mark(struct tn_collector *gc, enum tn_cause cause) {
    struct tn_cms *cms = tn_cms_of(gc);
    struct tn_generations *g = &cms->generations;
    struct tn_marker *marker = &cms->cycle.marker;
    struct tn_pause_record pause;
    tn_pause_begin(gc, &pause, TN_EVENT_INITIAL_MARK, TN_CAUSE_CMS_INITIAL_MARK);
    tn_cycle_begin(&cms->cycle, pause.id, cause,
                   (struct tn_mark_scope){.extent = {g->old.bottom, g->old.reserved_end},
                                          .program_marks = true});
    cms->born_marked_bytes = 0;
    cms->pacing.has_filled_since_cycle = false;
    cms->pacing.cycle_start_ns = cms->pacing.working_since_ns = pause.span.start_ns;
    cms->is_marking = true;
    tn_marker_use(marker, &gc->workers,
                  gc->flags->CMSParallelInitialMarkEnabled ? gc->workers.size : 1, NULL);
    tn_marker_seed(
        marker, mark_from_roots,
        &(struct rescan){.cms = cms, .root_selection = tn_marking_roots(cms->cycle.unloads)});
    tn_pause_end(gc, &pause);
}

static void remark(struct tn_collector *gc, struct tn_pause_record *pause) {
    struct tn_cms *cms = tn_cms_of(gc);
    struct tn_marker *marker = &cms->cycle.marker;
    struct tn_remark_record *record = &pause->remark;
    /* If it fails, its objects are still valid, and the next pause collects old. */
    if (gc->flags->CMSScavengeBeforeRemark) tn_try_scavenge(&cms->generations, pause);

    record->worker_count = gc->flags->CMSParallelRemarkEnabled ? gc->workers.size : 1;
    record->marking.start_ns = tn_now_ns(gc);
    tn_marker_use(marker, &gc->workers, record->worker_count, NULL);
    tn_marker_run(marker, mark_from_roots,
                  &(struct rescan){.cms = cms,
                                   .root_selection = tn_marking_roots(cms->cycle.unloads),
                                   .scans_cards = true});
    record->marking.end_ns = tn_now_ns(gc);
    tn_finish_marking(gc, marker, cms->cycle.unloads, &record->references, &record->unloading);
    tn_cms_begin_sweep(cms);
    tn_sizing_note_cycle(gc, pause, tn_space_used(&cms->generations.old));
}

/* ---- The concurrent phases. Each returns false if the cycle was aborted. ---- */

static bool mark_gray_objects(struct tn_cms *cms) {
    struct tn_cycle *cycle = &cms->cycle;
    if (cycle->gc->flags->CMSIncrementalMode) {
        tn_marker_use(&cycle->marker, &cycle->workers, 1, &cycle->aborted);
        while (!tn_marker_step(&cycle->marker, MARK_STEP_OBJECTS))
            if (!tn_cms_pace(cms)) return false;
    }
    return tn_cycle_mark(cycle);
}

static bool mark(struct tn_cms *cms) {
    struct tn_cycle *cycle = &cms->cycle;
    tn_phase_begin(cycle, TN_PHASE_MARK);
    if (tn_cycle_reach(cycle, TN_AT_MARK_START) && mark_gray_objects(cms))
        tn_cycle_reach(cycle, TN_AT_MARK_END);
    return tn_phase_end(cycle);
}

/* Runs `step` on each chunk of old space, under its lock, and yields in between. It leaves out what
 * old grows by meanwhile, or it might never end. */
static bool each_old_chunk(struct tn_cms *cms, size_t (*step)(struct tn_cms *, struct tn_extent),
                           size_t *total) {
    struct tn_generations *g = &cms->generations;
    for (size_t claim = 0, end = 0, more = true; more;) {
        if (!tn_cms_pace(cms)) return false;
        struct tn_extent chunk;
        tn_lock(&g->old_lock);
        if (!claim) end = g->old.top;
        more = claim_chunk(&g->old, &claim, &chunk) && chunk.start < end;
        if (more) *total += step(cms, chunk);
        tn_unlock(&g->old_lock);
    }
    return true;
}

static size_t preclean_chunk(struct tn_cms *cms, struct tn_extent chunk) {
    const struct tn_memory *memory = &cms->generations.gc.memory;
    return tn_cards_preclean(memory->cards, cms->mod_union, chunk);
}

static size_t rescan_chunk(struct tn_cms *cms, struct tn_extent chunk) {
    rescan_mod_union(cms->mod_union, &cms->cycle.marker.workers[0], chunk);
    return 0;
}

static bool preclean_once(struct tn_cms *cms, size_t *cards) {
    if (!each_old_chunk(cms, preclean_chunk, cards)) return false;
    tn_world_handshake(&cms->generations.gc.world, NULL); /* Note [no fence] */
    return tn_cycle_reach(&cms->cycle, TN_AT_PRECLEAN) &&
           each_old_chunk(cms, rescan_chunk, cards) && mark_gray_objects(cms);
}

static size_t eden_used(struct tn_generations *g) {
    tn_lock(&g->young_lock);
    size_t used = tn_space_used(&g->eden);
    tn_unlock(&g->young_lock);
    return used;
}

/* Precleans until eden is part full, so that the remark falls between two young pauses. If eden was
 * well on its way when precleaning began, that means after the next one. */
static bool preclean_until_remark_is_due(struct tn_cms *cms, uint64_t awaited_evacuations) {
    struct tn_generations *g = &cms->generations;
    struct tn_cycle *cycle = &cms->cycle;
    const struct tn_flags *flags = g->gc.flags;
    size_t due_bytes =
        tn_space_capacity(&g->eden) / 100 * flags->CMSScheduleRemarkEdenPenetration + 1;
    tn_phase_begin(cycle, TN_PHASE_ABORTABLE_PRECLEAN);
    for (size_t cards; tn_cycle_reach(cycle, TN_AT_ABORTABLE_PRECLEAN);) {
        bool may_end = g->gc.counts.evacuations >= awaited_evacuations;
        tn_store_relaxed(&cms->remark_at_eden_bytes, may_end ? due_bytes : 0);
        if ((may_end && eden_used(g) >= due_bytes) || tn_load_relaxed(&cycle->awaited) ||
            tn_cms_is_short_of_room(cms, 2) ||
            tn_own_threads_are_dismissed(&g->gc.world.own_threads))
            break;
        size_t elapsed_ms = (tn_now_ns(&g->gc) - cycle->phase.span.start_ns) / TN_NS_PER_MS;
        size_t left_ms = tn_saturating_sub((size_t)flags->CMSMaxAbortablePrecleanTime, elapsed_ms);
        cycle->phase.timed_out = !left_ms;
        cards = 0;
        if (!left_ms || !preclean_once(cms, &cards)) break;
        if (cards < CARDS_WORTH_A_PASS)
            tn_cycle_sleep(
                cycle,
                tn_min(tn_min(left_ms, (size_t)flags->CMSAbortablePrecleanWaitMillis), UINT32_MAX) *
                    TN_NS_PER_MS);
    }
    tn_store_relaxed(&cms->remark_at_eden_bytes, 0);
    return tn_phase_end(cycle);
}

static bool preclean(struct tn_cms *cms) {
    struct tn_generations *g = &cms->generations;
    const struct tn_flags *flags = g->gc.flags;
    if (!flags->CMSPrecleaningEnabled) return true;
    bool is_under_way = eden_used(g) >= tn_space_capacity(&g->eden) / 100 *
                                            flags->CMSScheduleRemarkEdenPenetration / 5;
    uint64_t awaited_evacuations = g->gc.counts.evacuations + is_under_way;
    size_t cards = 0;
    tn_phase_begin(&cms->cycle, TN_PHASE_PRECLEAN);
    if (preclean_once(cms, &cards)) tn_preclean_references(&cms->cycle.marker.tracer);
    if (!tn_phase_end(&cms->cycle)) return false;
    return eden_used(g) <= flags->CMSScheduleRemarkEdenSizeThreshold ||
           preclean_until_remark_is_due(cms, awaited_evacuations);
}

static bool sweep(struct tn_cms *cms) {
    tn_phase_begin(&cms->cycle, TN_PHASE_SWEEP);
    if (tn_cycle_reach(&cms->cycle, TN_AT_AFTER_REMARK)) tn_cms_sweep(cms);
    return tn_phase_end(&cms->cycle);
}

static bool reset(struct tn_cms *cms) {
    struct tn_generations *g = &cms->generations;
    struct tn_cycle *cycle = &cms->cycle;
    tn_phase_begin(cycle, TN_PHASE_RESET);
    cycle->phase.ends_cycle = true;
    tn_cycle_reach(cycle, TN_AT_CLEANUP);
    for (uintptr_t start = g->old.bottom; tn_cycle_yield(cycle) && start < cms->unswept.end;
         start += RESET_STEP_BYTES)
        tn_marks_clear(&g->gc.memory, start, tn_min(start + RESET_STEP_BYTES, cms->unswept.end));
    if (!cycle->aborted) {
        tn_lock(&g->old_lock);
        cms->unswept = (struct tn_extent){0};
        if (g->gc.flags->modes.follows_live_data) {
            tn_follow_old_size(g);
            tn_cms_return_holes(cms);
        }
        tn_unlock(&g->old_lock);
    }
    return tn_phase_end(cycle);
}

void tn_cms_run_cycle(struct tn_cms *cms) {
    struct tn_cycle *cycle = &cms->cycle;
    if (!cycle->aborted && mark(cms) && preclean(cms) && tn_cycle_reach(cycle, TN_AT_REMARK) &&
        tn_cycle_pause(cycle, TN_EVENT_REMARK, TN_CAUSE_CMS_REMARK, remark) && sweep(cms))
        reset(cms);
    if (!cycle->closed) tn_cms_note_cycle(cms);
    tn_cycle_end(cycle);
}

void tn_cms_abort_cycle(struct tn_collector *gc) {
    struct tn_cms *cms = tn_cms_of(gc);
    struct tn_generations *g = &cms->generations;
    if (!tn_cycle_abort(gc->cycle)) return;
    while (tn_cms_sweep_step(cms)) continue;
    cms->is_marking = false;
    cms->unswept = (struct tn_extent){0};
    tn_marks_clear(&gc->memory, g->old.bottom, g->old.end);
    tn_cards_clear(cms->mod_union, (struct tn_extent){g->old.bottom, g->old.end});
}
