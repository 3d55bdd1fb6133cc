/* What every pause does, whichever collector's it is. */
#include <string.h>

#include "collector/collector.h"
#include "os/clock.h"
#include "space/offsets.h"

void tn_format_object(const struct tn_request *request, tn_ref object) {
    const tn_type *type = request->type;
    if (request->zeroes_tail) {
        memset((void *)object, 0, request->bytes);
    } else {
        memset((void *)object, 0, type->tail_offset);
        *(uint64_t *)(object + request->bytes - TN_WORD) = 0; /* the padding */
    }
    *tn_header_of(object) = tn_header_for(type);
    if (type->element_size) ((tn_array *)object)->length = request->length;
}

void tn_retire_tlab(struct tn_collector *gc, struct tn_mutator *m) {
    struct tn_extent unused = tn_tlab_retire(m);
    if (unused.start == unused.end) return;
    tn_fetch_sub(&gc->allocated_bytes, tn_extent_bytes(unused));
    gc->ops->retire_tlab(gc, unused);
}

static void record_young_offsets(void *context, struct tn_extent occupied,
                                 const struct tn_space *space) {
    const struct tn_memory *memory = context;
    if (!space || occupied.start == occupied.end ||
        !(tn_attributes_at(memory, occupied.start) & TN_YOUNG))
        return;
    for (tn_ref object = occupied.start, end; object < occupied.end; object = end) {
        end = tn_object_end(&memory->model, object);
        tn_offsets_record(memory, object, end);
    }
}

void tn_retire_all_tlabs(struct tn_collector *gc) {
    bool scans_a_stack = false;
    TN_EACH_THREAD (m, &gc->world) {
        tn_retire_tlab(gc, m);
        scans_a_stack |= m->aside.low != NULL;
    }
    /* A heap with precise roots first needs these when a thread steps aside from it. */
    if (!scans_a_stack || gc->memory.young_offsets) return;
    gc->ops->each_space(gc, record_young_offsets, &gc->memory);
    gc->memory.young_offsets = true;
}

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
    *pause = (struct tn_pause_record){
        .kind = kind,
        .cause = cause,
        .id = continues_cycle ? 0 : gc->counts.next_id++,
        .collections_before = gc->counts.collections,
        .full_collections_before = gc->counts.full_collections,
        .duty_cycle = -1,
        .span.start_ns = tn_now_ns(gc),
        .cpu = tn_cpu_time_since(gc, (struct tn_cpu_time){0}),
    };
    tn_measure_usage(gc, &pause->before);
}

static void count_pause(struct tn_collector_counts *counts, struct tn_pause_record *pause) {
    counts->pauses_by_kind[pause->kind]++;
    counts->pauses++;
    counts->pause_total_ns += tn_span_ns(pause->span);
    counts->pause_max_ns = tn_max(counts->pause_max_ns, tn_span_ns(pause->span));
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
    tn_measure_usage(gc, &pause->after);
    pause->cpu = tn_cpu_time_since(gc, pause->cpu);
    pause->span.end_ns = tn_now_ns(gc);
    count_pause(&gc->counts, pause);
    advance_soft_clock(gc, pause);
    gc->hooks.report_pause(gc->hooks.context, pause);
    gc->hooks.verify(gc, TN_VERIFY_AFTER);
    if (tn_total_capacity(&pause->after) < tn_total_capacity(&pause->before) / 2)
        tn_trim_working_memory(gc);
    tn_idle_watch_note_pause(gc, pause);
}

/* ---- Pinned objects ---- */

struct pinned_walk {
    struct tn_collector *gc;
    tn_pinned_fn *visit;
    void *context;
};

static tn_ref object_at(struct tn_collector *gc, uintptr_t address) {
    if (!tn_in_heap(&gc->memory.model, address) ||
        !tn_extent_holds(gc->ops->occupied_at(gc, address), address))
        return 0;
    tn_ref object = tn_object_holding(&gc->memory, address);
    /* A stale word must not revive an object whose references dangle. */
    bool dead = tn_layout_of(&gc->memory.model, object)->is_filler ||
                (gc->ops->is_dead && gc->ops->is_dead(gc, object));
    return dead ? 0 : object;
}

static void visit_stack_word(void *context, const struct tn_mutator *m, uintptr_t address,
                             bool exact) {
    const struct pinned_walk *walk = context;
    tn_ref object = object_at(walk->gc, address);
    if (object && (!exact || object == address)) walk->visit(walk->context, object, m);
    if (exact || address % TN_WORD || (object && object != address)) return;
    /* Note [guard]: the word may rest just past an array that has none. */
    tn_ref array = object_at(walk->gc, address - 1);
    if (!array) return;
    const tn_type *type = &tn_layout_of(&walk->gc->memory.model, array)->type;
    if (type->element_size && !tn_guard_bytes(type, tn_header_load(array)) &&
        (tn_tail_length(array) || !object))
        walk->visit(walk->context, array, m);
}

void tn_each_pinned(struct tn_collector *gc, tn_pinned_fn *visit, void *context) {
    const struct tn_pins *pins = &gc->roots.pins;
    for (size_t i = 0; i < pins->capacity; i++)
        if (pins->entries[i].object) visit(context, pins->entries[i].object, NULL);
    tn_stacks_walk(&gc->roots, visit_stack_word, &(struct pinned_walk){gc, visit, context});
}

void tn_settle_roots(struct tn_collector *gc, bool all, tn_code_root_fn *remember) {
    for (int kind = 0; kind < TN_HANDLE_KINDS; kind++)
        tn_handles_settle(&gc->roots.handles[kind], &gc->memory, all);
    tn_code_roots_settle(&gc->roots, remember, gc);
}

/* ---- Evacuating ---- */

static void pin_for_evacuation(void *evacuator, tn_ref object, const struct tn_mutator *thread) {
    (void)thread;
    tn_evacuation_pin(evacuator, object);
}

void tn_evacuate(struct tn_collector *gc, struct tn_evacuation_plan *plan,
                 const struct tn_space *island_space, struct tn_evacuation_record *record) {
    struct tn_evacuator *e = &gc->evacuator;
    plan->policy = gc;
    plan->clear_soft_before_ms = gc->clear_soft_before_ms;
    tn_evacuation_begin(e, plan);
    tn_each_pinned(gc, pin_for_evacuation, e);
    if (island_space) tn_evacuation_scan_space(e, island_space);
    tn_evacuation_run(e, record);
    gc->counts.evacuations++;
    if (e->enqueued_references) gc->hooks.references_enqueued(gc->hooks.context);
}

size_t tn_copies_before_failure(const struct tn_collector *gc, bool flag, size_t interval,
                                size_t count) {
    bool is_due = flag && (gc->counts.evacuations + 1) % tn_max(interval, 1) == 0;
    return is_due ? tn_max(count, 1) : 0;
}

unsigned tn_max_tenuring_threshold(const struct tn_flags *flags) {
    if (flags->AlwaysTenure) return 0;
    return flags->NeverTenure ? TN_AGES : (unsigned)flags->MaxTenuringThreshold;
}

unsigned tn_next_tenuring_threshold(const struct tn_flags *flags, size_t survivor_capacity,
                                    struct tn_tenuring_record *record) {
    record->computed = true;
    record->desired_bytes = survivor_capacity * flags->TargetSurvivorRatio / 100;
    record->threshold = record->max_threshold = tn_max_tenuring_threshold(flags);
    size_t total = 0;
    for (unsigned age = 1; age < record->threshold && !flags->NeverTenure; age++)
        if ((total += record->bytes_by_age[age]) > record->desired_bytes) record->threshold = age;
    return record->threshold;
}
