#include "collector/sizing.h"

#include "collector/cycle.h"
#include "mutator/blocking.h"

/* A heap no larger than this, or than its floor, is not looked at again until it fills. */
#define SMALL_HEAP_BYTES (20 * TN_MB)
/* Whoever gives a lower percentage wants cycles all the time. */
#define LOWEST_KEPT_THRESHOLD 15

void tn_sizing_init(struct tn_sizing *sizing, const struct tn_flags *flags) {
    sizing->rules = flags->modes.sizing;
    sizing->rules.floor_bytes = flags->InitialHeapSize;
    sizing->sizes = tn_size_heap(&sizing->rules, &sizing->history, (struct tn_sizes){0});
    sizing->sizes.reason = TN_SIZED_AT_START;
    sizing->rules.floor_bytes = flags->MinHeapSize;
}

void tn_sizing_set_soft_max(struct tn_sizing *sizing, size_t bytes) {
    sizing->rules.soft_max_bytes = bytes ? bytes : SIZE_MAX;
}

static void decide(struct tn_collector *gc, struct tn_pause_record *pause) {
    struct tn_sizing *sizing = &gc->sizing;
    struct tn_sizing_rules rules = sizing->rules;
    if (!gc->flags->modes.follows_live_data) return;
    /* The initial size stands until something is known of the live data. */
    if (!sizing->history.marked_ns) rules.floor_bytes = gc->flags->InitialHeapSize;
    struct tn_sizes last = sizing->sizes;
    struct tn_sizes sizes = sizing->sizes = tn_size_heap(&rules, &sizing->history, last);
    if (sizes.old_bytes != last.old_bytes || sizes.young_bytes != last.young_bytes)
        pause->sizing =
            (struct tn_sizing_record){tn_sizing_reason_name(sizes.reason), tn_target_bytes(sizes),
                                      sizes.young_bytes, sizing->history.live.old_bytes};
    else if (last.reason == TN_SIZED_AT_START)
        sizing->sizes.reason = last.reason;
}

/* Destructors release external memory only after the pause. So what has no owner counts as old once
 * it has been there for two. */
static struct tn_occupancy occupancy(const struct tn_collector *gc, size_t old_bytes) {
    return (struct tn_occupancy){old_bytes,
                                 tn_saturating_sub(tn_load_relaxed(&gc->roots.external_bytes),
                                                   tn_load_relaxed(&gc->roots.new_unowned_bytes))};
}

void tn_sizing_note_evacuation(struct tn_collector *gc, struct tn_pause_record *pause,
                               size_t old_bytes) {
    struct tn_sizing *sizing = &gc->sizing;
    const struct tn_evacuator *e = &gc->evacuator;
    uint64_t now_ns = tn_now_ns(gc), allocated_bytes = tn_load_relaxed(&gc->allocated_bytes);
    struct tn_young_sample sample = {
        .end_ns = now_ns,
        .pause_ns = now_ns - pause->span.start_ns + pause->stopping_ns,
        .waited_ns = sizing->waited_ns,
        .cards_ns = e->cards_ns,
        .copying_ns = tn_evacuation_copying_ns(e, &pause->evacuation),
        .references_ns = tn_span_ns(pause->evacuation.references.all),
        .is_atypical = pause->kind == TN_EVENT_MIXED || pause->evacuation.untraced_bytes,
        .allocated_bytes =
            tn_max(allocated_bytes - sizing->allocated_bytes, sizing->bypassed_bytes),
        .card_bytes = e->scanned_cards * TN_CARD_BYTES,
        .eden_bytes = pause->before.eden.used,
        .newborn_bytes = tn_evacuated_bytes_of_age(e, 0),
        .aged_bytes = e->bytes[TN_SURVIVED][0],
        .twice_bytes = tn_evacuated_bytes_of_age(e, 1),
        .promoted_bytes = pause->evacuation.promoted_bytes,
        .after = occupancy(gc, old_bytes),
    };
    sizing->allocated_bytes = allocated_bytes;
    sizing->may_hold_finalizable =
        old_bytes && (gc->roots.handles[TN_HANDLES_FINALIZABLE].blocks.count ||
                      gc->roots.handles[TN_HANDLES_DESTRUCTIBLE].blocks.count);
    tn_store_relaxed(&gc->roots.new_unowned_bytes, 0);
    if (gc->cycle)
        gc->cycle->external_growth +=
            tn_saturating_sub(sample.after.external_bytes, sizing->history.now.external_bytes);
    sizing->total_waited_ns += pause->waited_ns = sizing->waited_ns;
    sizing->bypassed_bytes = sizing->waited_ns = 0;
    tn_history_add_young(&sizing->history, &sample);
    if (pause->cause == TN_CAUSE_PERIODIC) tn_history_note_idle(&sizing->history);
    decide(gc, pause);
}

void tn_sizing_note_full(struct tn_collector *gc, struct tn_pause_record *pause) {
    tn_store_relaxed(&gc->roots.new_unowned_bytes, 0);
    struct tn_occupancy live = occupancy(gc, tn_total_used(&pause->full.after));
    tn_history_add_marking(&gc->sizing.history,
                           &(struct tn_marking_sample){.end_ns = pause->full.span.end_ns,
                                                       .work_ns = tn_span_ns(pause->full.span),
                                                       .is_final = tn_is_final(pause->cause),
                                                       .before_bytes = pause->before.old.used,
                                                       .live = live,
                                                       .after = live});
    gc->sizing.bypassed_bytes = 0;
    decide(gc, pause);
}

/* What became old during the cycle may be alive or not, and is not counted as live. Of the external
 * memory, that is what has outlived a young pause since it began. */
static struct tn_marking_sample sample_of_cycle(const struct tn_collector *gc, uint64_t pause_ns,
                                                size_t before_bytes, size_t old_bytes) {
    const struct tn_cycle *cycle = gc->cycle;
    uint64_t now_ns = tn_now_ns(gc);
    struct tn_occupancy after = occupancy(gc, old_bytes), first = cycle->first_occupancy;
    struct tn_occupancy live = {
        tn_marker_bytes(&cycle->marker),
        tn_min(tn_saturating_sub(after.external_bytes, cycle->external_growth),
               first.external_bytes)};
    return (struct tn_marking_sample){
        .end_ns = now_ns,
        .work_ns = cycle->work_ns + pause_ns,
        .duration_ns =
            tn_max(tn_saturating_sub(now_ns - gc->counts.pause_total_ns, cycle->start_ns), 1),
        .is_final = tn_is_final(cycle->cause),
        .before_bytes = before_bytes,
        .floating_bytes = tn_saturating_sub(before_bytes, first.old_bytes) + after.external_bytes -
                          live.external_bytes,
        .live = live,
        .after = after};
}

void tn_sizing_note_cycle(struct tn_collector *gc, struct tn_pause_record *pause,
                          size_t old_bytes) {
    struct tn_marking_sample sample = sample_of_cycle(gc, tn_now_ns(gc) - pause->span.start_ns,
                                                      pause->before.old.used, old_bytes);
    tn_history_add_marking(&gc->sizing.history, &sample);
    decide(gc, pause);
}

size_t tn_sizing_old_bytes_after_cycle(const struct tn_collector *gc) {
    struct tn_sizing next = {.rules = gc->sizing.rules, .history = gc->sizing.history};
    size_t old_bytes = next.history.now.old_bytes;
    struct tn_marking_sample sample = sample_of_cycle(gc, 0, old_bytes, old_bytes);
    tn_history_add_marking(&next.history, &sample);
    next.sizes = tn_size_heap(&next.rules, &next.history, gc->sizing.sizes);
    return tn_sizing_old_bytes_to_keep(&next);
}

size_t tn_capacity_for_threshold(const struct tn_sizing *sizing, size_t percent) {
    size_t half_full = (sizing->history.live.old_bytes + sizing->sizes.old_bytes) / 2;
    if (percent < LOWEST_KEPT_THRESHOLD) return 0;
    return tn_min(half_full / percent * 100,
                  tn_min(sizing->rules.soft_max_bytes, sizing->rules.ceiling_bytes));
}

bool tn_has_memory_at_stake(struct tn_collector *gc) {
    const struct tn_sizing *sizing = &gc->sizing;
    size_t old = tn_max(sizing->history.now.old_bytes, tn_sizing_old_bytes_to_keep(sizing));
    size_t heap = tn_saturating_sub(old + sizing->sizes.young_bytes, gc->flags->MinHeapSize);
    size_t outside =
        sizing->history.now.external_bytes + tn_metaspace_unloadable_bytes(&gc->metaspace);
    return gc->flags->modes.follows_live_data &&
           heap + outside > tn_saturating_sub(SMALL_HEAP_BYTES,
                                              tn_min(gc->flags->MinHeapSize, SMALL_HEAP_BYTES / 2));
}

enum tn_marking_need tn_sizing_marking_need(struct tn_collector *gc) {
    if (!gc->flags->modes.follows_live_data) return TN_MARKING_NOT_DUE;
    return tn_marking_need(&gc->sizing.history, gc->sizing.sizes.old_bytes,
                           tn_has_memory_at_stake(gc) || gc->sizing.may_hold_finalizable);
}

struct wait {
    struct tn_cycle *cycle;
    uint64_t cycles, ns;
};

static void *await_cycle(void *argument) {
    const struct wait *wait = argument;
    tn_cycle_await(wait->cycle, wait->cycles, wait->ns);
    return NULL;
}

static uint64_t catch_up_ns(const struct tn_collector *gc) {
    const struct tn_sizing *sizing = &gc->sizing;
    if (sizing->must_wait) return TN_LONGEST_WAIT_NS;
    if (!gc->flags->modes.follows_live_data) return 0;
    return tn_catch_up_ns(&sizing->history, sizing->sizes.old_bytes);
}

bool tn_sizing_let_cycle_catch_up(struct tn_collector *gc, struct tn_mutator *m) {
    struct tn_sizing *sizing = &gc->sizing;
    if (!gc->cycle || !tn_cycle_is_live(gc->cycle)) return false;
    struct wait wait = {gc->cycle, gc->cycle->begun, catch_up_ns(gc)};
    wait.ns = tn_min(wait.ns, tn_min(gc->flags->MaxGCPauseMillis, UINT32_MAX) * TN_NS_PER_MS / 2);
    if (!wait.ns) return false;
    tn_marker_hurry(&gc->cycle->marker);
    uint64_t start_ns = tn_now_ns(gc);
    tn_wait_blocked(m, await_cycle, &wait);
    tn_store_relaxed(&sizing->waited_ns,
                     tn_max(tn_load_relaxed(&sizing->waited_ns), tn_now_ns(gc) - start_ns));
    return true;
}
