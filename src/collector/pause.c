/* How every pause begins and ends, whichever collector's it is. */
#include "collector/collector.h"
#include "os/clock.h"
#include "roots/compiled.h"
#include "roots/owned.h"

struct tn_cpu_time tn_cpu_time_since(const struct tn_collector *gc, struct tn_cpu_time start) {
    if (!gc->hooks.wants_cpu_time) return start;
    struct tn_cpu_time now = tn_os_cpu_time();
    return (struct tn_cpu_time){tn_saturating_sub(now.user_ns, start.user_ns),
                                tn_saturating_sub(now.system_ns, start.system_ns)};
}

void tn_measure_usage(struct tn_collector *gc, struct tn_usage *usage) {
    const struct tn_model *model = &gc->memory.model;
    *usage = (struct tn_usage){.max_heap = gc->flags->MaxHeapSize,
                               .start = model->start,
                               .reserved_end = model->start + model->bytes};
    gc->ops->usage(gc, usage);
    tn_metaspace_usage(&gc->metaspace, usage);
}

void tn_pause_begin(struct tn_collector *gc, struct tn_pause_record *pause, tn_event_kind kind,
                    enum tn_cause cause) {
    tn_retire_all_tlabs(gc);
    gc->hooks.verify(gc, TN_VERIFY_BEFORE);
    tn_ledger_clear(&gc->workers.ledger, gc->workers.size);
    bool continues_cycle = kind == TN_EVENT_REMARK || kind == TN_EVENT_CLEANUP;
    const struct tn_safepoint_record *safepoint = &gc->world.safepoint;
    bool is_first = gc->last_pause_end_ns <= safepoint->span.start_ns;
    *pause = (struct tn_pause_record){
        .kind = kind,
        .cause = cause,
        .id = continues_cycle ? 0 : gc->counts.next_id++,
        .collections_before = gc->counts.collections,
        .full_collections_before = gc->counts.full_collections,
        .duty_cycle = -1,
        .stopping_ns = is_first ? safepoint->stopping_ns : 0,
        .span.start_ns = tn_now_ns(gc),
        .cpu = tn_cpu_time_since(gc, (struct tn_cpu_time){0}),
    };
    tn_measure_usage(gc, &pause->before);
    tn_fibers_list_held(&gc->roots);
    tn_compiled_begin_pause(&gc->roots);
}

static void count_pause(struct tn_collector_counts *counts, struct tn_pause_record *pause) {
    counts->pauses_by_kind[pause->kind]++;
    counts->pauses++;
    counts->pause_total_ns += tn_stopped_ns(pause);
    counts->pause_max_ns = tn_max(counts->pause_max_ns, tn_stopped_ns(pause));
    counts->promoted_bytes += pause->evacuation.promoted_bytes;
    counts->collections += pause->kind == TN_EVENT_FULL || pause->kind == TN_EVENT_CLEANUP ||
                           tn_span_ran(pause->evacuation.span);
    counts->full_collections += pause->kind == TN_EVENT_FULL;
    pause->collections_after = counts->collections;
    pause->full_collections_after = counts->full_collections;
}

/* A soft reference may idle for SoftRefLRUPolicyMSPerMB for each megabyte that is free. */
static void advance_soft_clock(struct tn_collector *gc, const struct tn_pause_record *pause) {
    size_t free_mb = tn_saturating_sub(pause->after.max_heap, tn_total_used(&pause->after)) / TN_MB;
    size_t idle_ms = free_mb * tn_min((size_t)gc->flags->SoftRefLRUPolicyMSPerMB, UINT32_MAX);
    gc->soft_clock_ms = pause->span.end_ns / TN_NS_PER_MS;
    gc->clear_soft_before_ms = tn_saturating_sub(gc->soft_clock_ms, idle_ms);
}

void tn_pause_end(struct tn_collector *gc, struct tn_pause_record *pause) {
    tn_compiled_end_pause(&gc->roots);
    tn_owners_reopen(&gc->roots);
    tn_measure_usage(gc, &pause->after);
    pause->cpu = tn_cpu_time_since(gc, pause->cpu);
    pause->span.end_ns = tn_now_ns(gc);
    count_pause(&gc->counts, pause);
    gc->last_pause_end_ns = pause->span.end_ns;
    advance_soft_clock(gc, pause);
    gc->hooks.report_pause(gc->hooks.context, pause);
    gc->hooks.verify(gc, TN_VERIFY_AFTER);
    if (tn_total_capacity(&pause->after) < tn_total_capacity(&pause->before) / 2)
        tn_trim_working_memory(gc);
    tn_idle_watch_note_pause(gc, pause);
}
