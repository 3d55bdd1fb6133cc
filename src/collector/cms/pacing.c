/* When a cycle starts, and how fast it runs in incremental mode. */
#include "collector/cms/cms.h"

#define WEIGHT 0.5
#define SAFETY 0.9
#define WORK_SLICE_NS TN_NS_PER_MS

/* Until the promotion guarantee would fail. The caller has the old lock or a safepoint. */
static double ns_until_full(const struct tn_cms *cms) {
    const struct tn_generations *g = &cms->generations;
    size_t room = tn_saturating_sub(tn_space_free(&g->old), tn_padded_promotion(g));
    return SAFETY * (double)room / tn_fmax(cms->pacing.fill_bytes_per_ns.mean, 1e-12);
}

/* It changes by limited steps, and falls at most once in a cycle. */
static void update_duty_cycle(struct tn_cms *cms, uint64_t now_ns) {
    struct tn_cms_pacing *p = &cms->pacing;
    const struct tn_flags *flags = cms->generations.gc.flags;
    if (!flags->CMSIncrementalPacing || !p->cycle_ns.samples) return;
    double wanted = 100 * p->cycle_ns.mean / tn_fmax(ns_until_full(cms), 1);
    if (tn_cycle_is_live(&cms->cycle)) {
        double done_ns = (double)(now_ns - p->cycle_start_ns) * p->duty_cycle / 100;
        wanted *= tn_fmax(1 - done_ns / p->cycle_ns.mean, 0.1);
    }
    size_t old = p->duty_cycle;
    size_t lowest = p->may_lower_duty ? tn_saturating_sub(old, tn_max(old / 4, 5)) : old;
    size_t duty = tn_clamp((size_t)tn_fmin(wanted, 100), lowest, old + tn_max(old / 4, 15));
    p->duty_cycle = (unsigned)tn_clamp(duty, flags->CMSIncrementalDutyCycleMin, 100);
    if (p->duty_cycle < old) p->may_lower_duty = false;
}

void tn_cms_note_young_pause(struct tn_cms *cms, struct tn_pause_record *pause) {
    struct tn_cms_pacing *p = &cms->pacing;
    uint64_t now_ns = tn_now_ns(&cms->generations.gc);
    double interval_ns = (double)tn_max(now_ns - p->last_young_ns, 1);
    tn_average_add(&p->young_interval_ns, interval_ns, WEIGHT);
    tn_average_add(&p->fill_bytes_per_ns, (double)p->filled_bytes / interval_ns, WEIGHT);
    p->last_young_ns = now_ns;
    p->filled_bytes = 0;
    if (!cms->generations.gc.flags->CMSIncrementalMode) return;
    update_duty_cycle(cms, now_ns);
    pause->duty_cycle = (int)p->duty_cycle;
}

/* In incremental mode, what counts is the time that the cycle would take at full pace. */
void tn_cms_note_cycle(struct tn_cms *cms) {
    struct tn_cms_pacing *p = &cms->pacing;
    double ns = (double)(tn_now_ns(&cms->generations.gc) - p->cycle_start_ns);
    if (cms->generations.gc.flags->CMSIncrementalMode) ns *= tn_fmax(p->duty_cycle, 1) / 100;
    tn_average_add(&p->cycle_ns, ns, WEIGHT);
    p->may_lower_duty = true;
    p->cycle_end_ns = tn_now_ns(&cms->generations.gc);
}

double tn_cms_initiating_percent(const struct tn_flags *flags) {
    if (flags->CMSInitiatingOccupancyFraction >= 0)
        return (double)flags->CMSInitiatingOccupancyFraction;
    return 100 - (double)flags->MinHeapFreeRatio * (1 - (double)flags->CMSTriggerRatio / 100);
}

static bool is_short_of_room(const struct tn_generations *g, size_t promotions) {
    size_t young = tn_space_capacity(&g->eden) + tn_space_capacity(g->from);
    return tn_old_room(g) < promotions * tn_min(tn_padded_promotion(g), young);
}

bool tn_cms_is_short_of_room(struct tn_cms *cms, size_t promotions) {
    tn_lock(&cms->generations.old_lock);
    const struct tn_sizing *sizing = &cms->generations.gc.sizing;
    bool nears_target =
        cms->generations.gc.flags->modes.paces_marking &&
        sizing->history.now.old_bytes + promotions * sizing->history.last_promoted_bytes >
            sizing->sizes.old_bytes;
    bool is_short = nears_target || is_short_of_room(&cms->generations, promotions);
    tn_unlock(&cms->generations.old_lock);
    return is_short;
}

static bool wants_cycle(struct tn_cms *cms) {
    struct tn_generations *g = &cms->generations;
    const struct tn_flags *flags = g->gc.flags;
    const struct tn_cms_pacing *p = &cms->pacing;
    enum tn_marking_need need = tn_sizing_marking_need(&g->gc);
    if (need > TN_MARKING_FOR_OLD) return true;
    if (flags->modes.paces_marking)
        return need == TN_MARKING_FOR_OLD || (p->has_filled_since_cycle && is_short_of_room(g, 1));
    double percent = 100 * (double)tn_space_used(&g->old) / (double)tn_space_capacity(&g->old);
    if (percent > tn_cms_initiating_percent(flags)) return true;
    /* The other reasons are predictions, which would go on holding for an idle program. */
    if (!p->has_filled_since_cycle) return false;
    if (is_short_of_room(g, 1)) return true;
    if (flags->UseCMSInitiatingOccupancyOnly) return false;
    if (g->old_has_grown) return true;
    if (!p->cycle_ns.samples) return percent >= (double)flags->CMSBootstrapOccupancy;
    return tn_average_padded(&p->cycle_ns, 1) + p->young_interval_ns.mean > ns_until_full(cms);
}

bool tn_cms_wants_cycle(struct tn_cms *cms) {
    if (tn_cycle_is_active(&cms->cycle)) return false;
    tn_lock(&cms->generations.old_lock);
    bool wants = wants_cycle(cms);
    tn_unlock(&cms->generations.old_lock);
    return wants;
}

/* Live data over the threshold always wants a cycle, so the next waits for news or for
 * CMSWaitDuration. */
bool tn_cms_may_look_again(struct tn_cms *cms) {
    struct tn_collector *gc = &cms->generations.gc;
    if (cms->cycle.closed || tn_own_threads_are_dismissed(&gc->world.own_threads)) return false;
    uint64_t period_ns = cms->cycle.thread.period_ns;
    tn_lock(&cms->generations.old_lock);
    bool has_filled = cms->pacing.has_filled_since_cycle;
    tn_unlock(&cms->generations.old_lock);
    return has_filled || (period_ns && tn_now_ns(gc) - cms->pacing.cycle_end_ns >= period_ns);
}

bool tn_cms_pace(struct tn_cms *cms) {
    struct tn_collector *gc = &cms->generations.gc;
    struct tn_cms_pacing *p = &cms->pacing;
    if (!tn_cycle_yield(&cms->cycle)) return false;
    if (!gc->flags->CMSIncrementalMode || p->duty_cycle >= 100) return true;
    uint64_t worked_ns = tn_now_ns(gc) - p->working_since_ns;
    if (worked_ns < WORK_SLICE_NS) return true;
    /* A pause may have come in between, and that was not our work. */
    worked_ns = tn_min(worked_ns, 2 * WORK_SLICE_NS);
    bool goes_on =
        tn_cycle_sleep(&cms->cycle, worked_ns * (100 - p->duty_cycle) / tn_max(p->duty_cycle, 1));
    p->working_since_ns = tn_now_ns(gc);
    return goes_on;
}
