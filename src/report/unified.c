#include "report/unified.h"

#include <inttypes.h>

#include "os/host.h"
#include "report/unified_line.h"

/* Room for the lines of tn_format_heap() or tn_format_ages(). */
#define BLOCK_BYTES 1280

static struct tn_line first_line(struct tn_page *page, struct tn_xlog *log, uint64_t time_ns,
                                 const uint64_t *gc_id) {
    return (struct tn_line){page, log, TN_LEVEL_INFO, time_ns, gc_id};
}

static bool is_g1(struct tn_line line) { return line.page->flags->collector == TN_G1; }

static void say_heap(struct tn_line line, enum tn_tags tags, const struct tn_usage *usage) {
    if (!tn_line_is_wanted(line, tags)) return;
    char bytes[BLOCK_BYTES];
    struct tn_text block = TN_TEXT_IN(bytes);
    tn_format_heap(&block, line.page->flags, usage);
    tn_line_say_each(line, tags, &block);
}

static void say_heap_around_pause(struct tn_line line, const char *when, uint64_t collections,
                                  uint64_t full_collections, const struct tn_usage *usage) {
    line.level = TN_LEVEL_DEBUG;
    tn_line_say(line, TN_TAGS_HEAP, "Heap %s GC invocations=%" PRIu64 " (full %" PRIu64 "):", when,
                collections, full_collections);
    say_heap(line, TN_TAGS_HEAP, usage);
}

static void say_tenuring(struct tn_line line, const struct tn_tenuring_record *tenuring) {
    if (!tenuring->computed) return;
    line.level = TN_LEVEL_DEBUG;
    tn_line_say(line, TN_TAGS_AGE,
                "Desired survivor size %zu bytes, new threshold %u (max threshold %u)",
                tenuring->desired_bytes, tenuring->threshold, tenuring->max_threshold);
    line.level = TN_LEVEL_TRACE;
    if (line.page->flags->collector == TN_PARALLEL || !tn_line_is_wanted(line, TN_TAGS_AGE)) return;
    char bytes[BLOCK_BYTES];
    struct tn_text block = TN_TEXT_IN(bytes);
    tn_text_add(&block, "Age table:\n");
    tn_format_ages(&block, tenuring);
    tn_line_say_each(line, TN_TAGS_AGE, &block);
}

static void say_references(struct tn_line line, const struct tn_reference_record *references) {
    line.level = TN_LEVEL_DEBUG;
    for (unsigned strength = 0; strength < TN_COUNT_OF(references->by_strength); strength++) {
        struct tn_span span = references->by_strength[strength];
        if (tn_span_ran(span))
            tn_line_say(line, TN_TAGS_REF, "%s %.3fms", tn_reference_name(strength),
                        tn_millis(tn_span_ns(span)));
    }
    const size_t *found = references->discovered;
    if (tn_span_ran(references->all))
        tn_line_say(line, TN_TAGS_REF, "Ref Counts: Soft: %zu Weak: %zu Final: %zu Phantom: %zu",
                    found[0], found[1], found[2], found[3]);
}

static void say_workers(struct tn_line line, unsigned count, const char *work) {
    if (count == 0 || line.page->flags->ParallelGCThreads == 0) return;
    tn_line_say(line, TN_TAGS_TASK, "Using %u workers of %" PRIu64 " for %s", count,
                line.page->flags->ParallelGCThreads, work);
}

static void say_worker_figures(struct tn_line line, const struct tn_evacuation_record *evacuation) {
    line.level = TN_LEVEL_DEBUG;
    if (evacuation->worker_count == 0 || !tn_line_is_wanted(line, TN_TAGS_PHASES)) return;
    for (enum tn_worker_figure figure = 0; figure < TN_WORKER_FIGURES; figure++) {
        char bytes[192];
        tn_format_worker_figure(&TN_TEXT_IN(bytes), evacuation, figure);
        tn_line_say(line, TN_TAGS_PHASES, "%*s%s, Workers: %u",
                    tn_worker_figure_is_count(figure) ? 6 : 4, "", bytes, evacuation->worker_count);
    }
}

static void say_g1_step(struct tn_line line, const char *name, uint64_t ns) {
    tn_line_say(line, TN_TAGS_PHASES, "  %s: %.2fms", name, tn_millis(ns));
}

static void say_g1_steps(struct tn_line line, const struct tn_pause_record *pause) {
    const struct tn_evacuation_record *e = &pause->evacuation;
    uint64_t pre_ns = e->choose_set_ns + e->humongous_register_ns;
    uint64_t post_ns = tn_span_ns(e->references.all) + tn_span_ns(e->references.enqueue) +
                       e->code_root_fixup_ns + e->clear_cards_ns + e->failure_ns +
                       e->humongous_reclaim_ns + e->free_set_ns;
    uint64_t named_ns = pre_ns + e->merge_cards_ns + tn_span_ns(e->parallel) + post_ns;
    say_g1_step(line, "Pre Evacuate Collection Set", pre_ns);
    say_g1_step(line, "Merge Heap Roots", e->merge_cards_ns);
    say_g1_step(line, "Evacuate Collection Set", tn_span_ns(e->parallel));
    say_worker_figures(line, e);
    say_g1_step(line, "Post Evacuate Collection Set", post_ns);
    say_g1_step(line, "Other", tn_saturating_sub(tn_span_ns(pause->span), named_ns));
}

static void say_evacuation(struct tn_line line, const struct tn_pause_record *pause) {
    const struct tn_evacuation_record *evacuation = &pause->evacuation;
    if (!tn_span_ran(evacuation->span) || evacuation->skipped) return;
    say_workers(tn_line_at(line, evacuation->span.start_ns), evacuation->worker_count,
                "evacuation");
    line.time_ns = evacuation->span.end_ns;
    say_references(line, &evacuation->references);
    say_tenuring(line, &evacuation->tenuring);
    if (is_g1(line))
        say_g1_steps(line, pause);
    else if (evacuation->failed)
        tn_line_say(line, TN_TAGS_PROMOTION, "Promotion failed");
}

static void say_step(struct tn_line line, struct tn_span span, const char *name) {
    if (!tn_span_ran(span)) return;
    tn_line_say(tn_line_at(line, span.start_ns), TN_TAGS_PHASES_START, "%s", name);
    tn_line_say(tn_line_at(line, span.end_ns), TN_TAGS_PHASES, "%s %.3fms", name,
                tn_millis(tn_span_ns(span)));
}

static void say_remark(struct tn_line line, const struct tn_remark_record *remark) {
    line.level = TN_LEVEL_DEBUG;
    say_step(line, remark->marking, is_g1(line) ? "Finalize Marking" : "Rescan");
    say_step(line, remark->references.all, "Reference Processing");
    say_references(tn_line_at(line, remark->references.all.end_ns), &remark->references);
    say_step(line, remark->unloading, "Class Unloading");
}

static void say_full_collection(struct tn_line line, const struct tn_pause_record *pause) {
    static const char *const names[][4] = {
        {"Phase 1: Mark live objects", "Phase 2: Compute new object addresses",
         "Phase 3: Adjust pointers", "Phase 4: Move objects"},
        {"Marking Phase", "Summary Phase", "Adjust Roots", "Compaction Phase"},
        {"Phase 1: Mark live objects", "Phase 2: Prepare compaction", "Phase 3: Adjust pointers",
         "Phase 4: Compact heap"},
    };
    const struct tn_full_record *full = &pause->full;
    const char *const *name = names[is_g1(line) ? 2 : line.page->flags->collector == TN_PARALLEL];
    line.time_ns = full->span.start_ns;
    if (full->loss != TN_CYCLE_NOT_LOST)
        tn_line_say(line, TN_TAGS_GC, "Concurrent mode %s",
                    full->loss == TN_CYCLE_MODE_FAILURE ? "failure" : "interrupted");
    if (full->swept) {
        say_remark(line, &pause->remark);
        return;
    }
    say_workers(line, full->worker_count, "full compaction");
    say_step(line, full->mark, name[0]);
    say_references(tn_line_at(line, tn_max(full->mark.end_ns, full->references.all.end_ns)),
                   &full->references);
    say_step(line, full->plan, name[1]);
    say_step(line, full->adjust_roots, name[2]);
    say_step(line, full->move, name[3]);
}

/* "Eden: 13184K(13184K)->0K(13184K)" */
static void add_change(struct tn_text *text, const char *name, size_t used_before,
                       size_t capacity_before, size_t used_after, size_t capacity_after) {
    tn_text_add(text, "%s: %zuK(%zuK)->%zuK(%zuK)", name, used_before / TN_KB,
                capacity_before / TN_KB, used_after / TN_KB, capacity_after / TN_KB);
}

static void say_generations(struct tn_line line, const struct tn_usage *b,
                            const struct tn_usage *a) {
    char bytes[BLOCK_BYTES];
    struct tn_text block = TN_TEXT_IN(bytes);
    add_change(&block, tn_young_name(line.page->flags), tn_young_used(b), tn_young_capacity(b),
               tn_young_used(a), tn_young_capacity(a));
    add_change(&block, " Eden", b->eden.used, b->eden.capacity, a->eden.used, a->eden.capacity);
    add_change(&block, " From", b->from.used, b->from.capacity, a->from.used, a->from.capacity);
    tn_text_add(&block, "\n");
    add_change(&block, tn_old_name(line.page->flags), b->old.used, b->old.capacity, a->old.used,
               a->old.capacity);
    tn_line_say_each(line, TN_TAGS_HEAP, &block);
}

static void say_regions(struct tn_line line, const struct tn_pause_record *pause) {
    const struct tn_usage *b = &pause->before, *a = &pause->after;
    size_t survivor_limit = tn_divide_up(tn_young_capacity(b) / b->region_bytes,
                                         tn_max(line.page->flags->SurvivorRatio, 1));
    tn_line_say(line, TN_TAGS_HEAP, "Eden regions: %zu->%zu(%zu)", b->eden_regions, a->eden_regions,
                a->eden.capacity / a->region_bytes);
    tn_line_say(line, TN_TAGS_HEAP, "Survivor regions: %zu->%zu(%zu)", b->survivor_regions,
                a->survivor_regions, tn_max(survivor_limit, a->survivor_regions));
    tn_line_say(line, TN_TAGS_HEAP, "Old regions: %zu->%zu", b->old_regions, a->old_regions);
    tn_line_say(line, TN_TAGS_HEAP, "Humongous regions: %zu->%zu", b->humongous_regions,
                a->humongous_regions);
}

static void say_metaspace(struct tn_line line, const struct tn_pause_record *pause) {
    const struct tn_metaspace_usage *b = &pause->before.metaspace, *a = &pause->after.metaspace;
    const struct tn_metaspace_usage *cb = &pause->before.class_space;
    const struct tn_metaspace_usage *ca = &pause->after.class_space;
    char bytes[BLOCK_BYTES];
    struct tn_text text = TN_TEXT_IN(bytes);
    add_change(&text, "Metaspace", b->used, b->committed, a->used, a->committed);
    if (line.page->flags->UseCompressedClassPointers) {
        add_change(&text, " NonClass", b->used - cb->used, b->committed - cb->committed,
                   a->used - ca->used, a->committed - ca->committed);
        add_change(&text, " Class", cb->used, cb->committed, ca->used, ca->committed);
    }
    tn_line_say(line, TN_TAGS_METASPACE, "%s", bytes);
}

static void say_spaces(struct tn_line line, const struct tn_pause_record *pause) {
    if (is_g1(line))
        say_regions(line, pause);
    else
        say_generations(line, &pause->before, &pause->after);
    say_metaspace(line, pause);
    say_heap_around_pause(line, "after", pause->collections_after, pause->full_collections_after,
                          &pause->after);
}

static const char *pause_name(const struct tn_pause_record *pause, bool g1) {
    switch (pause->kind) {
    case TN_EVENT_FULL: return "Full";
    case TN_EVENT_INITIAL_MARK: return "Initial Mark";
    case TN_EVENT_REMARK: return "Remark";
    case TN_EVENT_CLEANUP: return "Cleanup";
    case TN_EVENT_MIXED: return "Young (Mixed)";
    default:
        return !g1                     ? "Young"
               : pause->starts_cycle   ? "Young (Concurrent Start)"
               : pause->prepares_mixed ? "Young (Prepare Mixed)"
                                       : "Young (Normal)";
    }
}

/* A young collection and the full one that it led to are one pause, as they are in every report. */
static void say_sizing(struct tn_line line, const struct tn_pause_record *pause) {
    line.level = TN_LEVEL_DEBUG;
    if (!tn_line_is_wanted(line, TN_TAGS_ERGO)) return;
    char bytes[BLOCK_BYTES];
    struct tn_text block = TN_TEXT_IN(bytes);
    tn_format_sizing(&block, pause);
    tn_line_say_each(line, TN_TAGS_ERGO, &block);
}

static void say_cycle_end(struct tn_line line, uint64_t cycle_start_ns) {
    tn_line_say(line, TN_TAGS_GC, "Concurrent Mark Cycle %.3fms",
                tn_millis(line.time_ns - cycle_start_ns));
}

void tn_unified_pause(struct tn_page *page, struct tn_xlog *log,
                      const struct tn_pause_record *pause, uint64_t cycle_start_ns) {
    struct tn_line line = first_line(page, log, pause->span.start_ns, &pause->id);
    bool collects = tn_is_collection(pause);
    char bytes[128];
    struct tn_text title = TN_TEXT_IN(bytes);
    tn_text_add(&title, "Pause %s", pause_name(pause, is_g1(line)));
    if (collects) tn_text_add(&title, " (%s)", tn_cause_name(pause->cause));
    tn_line_say(line, TN_TAGS_START, "%s", bytes);
    if (collects)
        say_heap_around_pause(line, "before", pause->collections_before,
                              pause->full_collections_before, &pause->before);
    say_evacuation(line, pause);
    if (pause->kind == TN_EVENT_FULL) say_full_collection(line, pause);
    if (pause->kind == TN_EVENT_REMARK) say_remark(line, &pause->remark);

    line.time_ns = pause->span.end_ns;
    if (collects) say_spaces(line, pause);
    say_sizing(line, pause);
    if (is_g1(line) && pause->evacuation.failed)
        tn_text_add(&title, " (Evacuation Failure: Allocation)");
    tn_line_say(line, TN_TAGS_GC, "%s %zuM->%zuM(%zuM) %.3fms", bytes,
                tn_total_used(&pause->before) / TN_MB, tn_total_used(&pause->after) / TN_MB,
                tn_total_capacity(&pause->after) / TN_MB, tn_millis(tn_span_ns(pause->span)));
    tn_line_say(line, TN_TAGS_CPU, "User=%.2fs Sys=%.2fs Real=%.2fs",
                tn_seconds(pause->cpu.user_ns), tn_seconds(pause->cpu.system_ns),
                tn_seconds(tn_span_ns(pause->span)));
    if (pause->ends_cycle) say_cycle_end(line, cycle_start_ns);
}

void tn_unified_phase(struct tn_page *page, struct tn_xlog *log,
                      const struct tn_phase_record *phase, uint64_t cycle_start_ns) {
    static const char *const names[] = {
        [TN_PHASE_ROOT_REGION_SCAN] = "Scan Root Regions",
        [TN_PHASE_MARK] = "Mark",
        [TN_PHASE_REBUILD] = "Rebuild Remembered Sets and Scrub Regions",
        [TN_PHASE_CLEANUP] = "Cleanup for Next Mark",
        [TN_PHASE_PRECLEAN] = "Preclean",
        [TN_PHASE_ABORTABLE_PRECLEAN] = "Abortable Preclean",
        [TN_PHASE_SWEEP] = "Sweep",
        [TN_PHASE_RESET] = "Reset",
    };
    struct tn_span span = phase->span;
    struct tn_line line = first_line(page, log, span.start_ns, &phase->id);
    enum tn_tags tags = is_g1(line) ? TN_TAGS_MARKING : TN_TAGS_GC;
    if (!tn_span_ran(span)) {
        if (is_g1(line) && span.start_ns == cycle_start_ns)
            tn_line_say(line, TN_TAGS_GC, "Concurrent Mark Cycle");
        tn_line_say(line, tags, "Concurrent %s", names[phase->phase]);
        return;
    }
    line.time_ns = span.end_ns;
    tn_line_say(line, tags, "Concurrent %s %.3fms", names[phase->phase],
                tn_millis(tn_span_ns(span)));
    if (!is_g1(line)) return;
    if (phase->aborted) tn_line_say(line, tags, "Concurrent Mark Abort");
    if (phase->aborted || phase->ends_cycle) say_cycle_end(line, cycle_start_ns);
}

void tn_unified_safepoint(struct tn_page *page, struct tn_xlog *log,
                          const struct tn_safepoint_record *safepoint, uint64_t last_release_ns) {
    uint64_t total_ns = tn_span_ns(safepoint->span);
    tn_line_say(first_line(page, log, safepoint->span.end_ns, NULL), TN_TAGS_SAFEPOINT,
                "Safepoint \"%s\", Time since last: %zu ns, Reaching safepoint: %" PRIu64
                " ns, At safepoint: %" PRIu64 " ns, Total: %" PRIu64 " ns",
                safepoint->operation, tn_saturating_sub(safepoint->span.start_ns, last_release_ns),
                safepoint->stopping_ns, total_ns - safepoint->stopping_ns, total_ns);
}

static void say_size(struct tn_line line, const char *name, size_t bytes) {
    unsigned unit = 0;
    for (; unit < 3 && bytes > 0 && bytes % 1024 == 0; unit++) bytes /= 1024;
    tn_line_say(line, TN_TAGS_INIT, "%s: %zu%c", name, bytes, "BKMG"[unit]);
}

void tn_unified_start(struct tn_page *page, struct tn_xlog *log, const struct tn_usage *initial,
                      uint64_t now_ns) {
    static const char *const names[] = {
        [TN_SERIAL] = "Serial",
        [TN_PARALLEL] = "Parallel",
        [TN_CMS] = "Concurrent Mark Sweep",
        [TN_G1] = "G1",
    };
    const struct tn_flags *flags = page->flags;
    struct tn_line line = first_line(page, log, now_ns, NULL);
    tn_line_say(line, TN_TAGS_GC, "Using %s", names[flags->collector]);
    tn_line_say(line, TN_TAGS_INIT, "Version: Tenure %s", TN_VERSION);
    tn_line_say(line, TN_TAGS_INIT, "Memory: %" PRIu64 "M",
                tn_host_memory(page->flags->UseContainerSupport).physical / TN_MB);
    if (is_g1(line)) say_size(line, "Heap Region Size", initial->region_bytes);
    say_size(line, "Heap Initial Capacity", flags->InitialHeapSize);
    say_size(line, "Heap Max Capacity", flags->MaxHeapSize);
    tn_line_say(line, TN_TAGS_INIT, "Pre-touch: %s",
                flags->AlwaysPreTouch ? "Enabled" : "Disabled");
    if (flags->ParallelGCThreads)
        tn_line_say(line, TN_TAGS_INIT, "Parallel Workers: %" PRIu64, flags->ParallelGCThreads);
    if (flags->collector == TN_CMS || is_g1(line))
        tn_line_say(line, TN_TAGS_INIT, "Concurrent Workers: %zu", tn_max(flags->ConcGCThreads, 1));
}

void tn_unified_exit(struct tn_page *page, struct tn_xlog *log, const struct tn_usage *final,
                     uint64_t now_ns) {
    struct tn_line line = first_line(page, log, now_ns, NULL);
    tn_line_say(line, TN_TAGS_EXIT, "Heap");
    say_heap(line, TN_TAGS_EXIT, final);
}
