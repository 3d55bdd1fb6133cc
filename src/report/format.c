#include "report/format.h"

#include <inttypes.h>

#define ADDRESS "0x%016" PRIxPTR

const char *tn_young_name(const struct tn_flags *flags) {
    if (flags->collector == TN_PARALLEL) return "PSYoungGen";
    return flags->UseParNewGC ? "ParNew" : "DefNew";
}

const char *tn_old_name(const struct tn_flags *flags) {
    if (flags->collector == TN_PARALLEL) return flags->UseParallelOldGC ? "ParOldGen" : "PSOldGen";
    return flags->collector == TN_CMS ? "CMS" : "Tenured";
}

const char *tn_reference_name(unsigned strength) {
    static const char *const names[] = {"SoftReference", "WeakReference", "FinalReference",
                                        "PhantomReference"};
    return names[strength];
}

static void add_generation(struct tn_text *text, const char *name, int width,
                           struct tn_space_usage extent) {
    tn_text_add(text, " %-*s total %zuK, used %zuK [" ADDRESS ", " ADDRESS ", " ADDRESS ")\n",
                width, name, extent.capacity / TN_KB, extent.used / TN_KB, extent.bottom,
                extent.end, extent.reserved_end);
}

static struct tn_space_usage young_extent(const struct tn_usage *u) {
    return (struct tn_space_usage){
        .used = tn_young_used(u),
        .capacity = tn_young_capacity(u),
        .bottom = tn_min(u->eden.bottom, tn_min(u->from.bottom, u->to.bottom)),
        .end = tn_max(u->eden.end, tn_max(u->from.end, u->to.end)),
        .reserved_end =
            tn_max(u->eden.reserved_end, tn_max(u->from.reserved_end, u->to.reserved_end)),
    };
}

static size_t percent_used(const struct tn_space_usage *space) {
    return space->capacity ? space->used * 100 / space->capacity : 0;
}

/* Parallel writes its spaces without padding. */
static void add_space(struct tn_text *text, const char *name, const struct tn_space_usage *space,
                      bool padded) {
    const char *gap = padded ? " " : "";
    tn_text_add(text, "  %-4s space %zuK, %*zu%% used [" ADDRESS ",%s" ADDRESS ",%s" ADDRESS ")\n",
                name, space->capacity / TN_KB, padded ? 3 : 0, percent_used(space), space->bottom,
                gap, space->top, gap, space->end);
}

static void add_young_spaces(struct tn_text *text, const struct tn_usage *usage, bool padded) {
    add_space(text, "eden", &usage->eden, padded);
    add_space(text, "from", &usage->from, padded);
    add_space(text, "to", &usage->to, padded);
}

static void add_parallel_heap(struct tn_text *text, const struct tn_flags *flags,
                              const struct tn_usage *usage) {
    add_generation(text, tn_young_name(flags), 15, young_extent(usage));
    add_young_spaces(text, usage, false);
    add_generation(text, tn_old_name(flags), 15, usage->old);
    add_space(text, "object", &usage->old, false);
}

static void add_serial_or_cms_heap(struct tn_text *text, const struct tn_flags *flags,
                                   const struct tn_usage *usage) {
    const struct tn_space_usage *old = &usage->old;
    add_generation(text, flags->UseParNewGC ? "par new generation" : "def new generation", 20,
                   young_extent(usage));
    add_young_spaces(text, usage, true);
    if (flags->collector == TN_CMS) {
        add_generation(text, "concurrent mark-sweep generation", 20, *old);
        return;
    }
    add_generation(text, "tenured generation", 20, *old);
    uintptr_t end_of_last_card = tn_align_up(old->top, (size_t)1 << TN_CARD_SHIFT);
    tn_text_add(text,
                "   the space %zuK, %3zu%% used [" ADDRESS ", " ADDRESS ", " ADDRESS ", " ADDRESS
                ")\n",
                old->capacity / TN_KB, percent_used(old), old->bottom, old->top, end_of_last_card,
                old->end);
}

static void add_g1_heap(struct tn_text *text, const struct tn_usage *usage) {
    add_generation(text, "garbage-first heap", 20,
                   (struct tn_space_usage){.used = tn_total_used(usage),
                                           .capacity = tn_total_capacity(usage),
                                           .bottom = usage->start,
                                           .end = usage->start + tn_total_capacity(usage),
                                           .reserved_end = usage->reserved_end});
    size_t region_k = usage->region_bytes / TN_KB;
    size_t young_regions = usage->eden_regions + usage->survivor_regions;
    tn_text_add(text, "  region size %zuK, %zu young (%zuK), %zu survivors (%zuK)\n", region_k,
                young_regions, young_regions * region_k, usage->survivor_regions,
                usage->survivor_regions * region_k);
}

static void add_metaspace(struct tn_text *text, const char *name,
                          const struct tn_metaspace_usage *space) {
    tn_text_add(text, "%-16s used %zuK, capacity %zuK, committed %zuK, reserved %zuK\n", name,
                space->used / TN_KB, space->capacity / TN_KB, space->committed / TN_KB,
                space->reserved / TN_KB);
}

void tn_format_heap(struct tn_text *text, const struct tn_flags *flags,
                    const struct tn_usage *usage) {
    if (flags->collector == TN_G1)
        add_g1_heap(text, usage);
    else if (flags->collector == TN_PARALLEL)
        add_parallel_heap(text, flags, usage);
    else
        add_serial_or_cms_heap(text, flags, usage);
    add_metaspace(text, " Metaspace", &usage->metaspace);
    if (flags->UseCompressedClassPointers)
        add_metaspace(text, "  class space", &usage->class_space);
}

void tn_format_ages(struct tn_text *text, const struct tn_tenuring_record *tenuring) {
    size_t total = 0;
    for (unsigned age = 1; age < TN_AGES; age++) {
        size_t bytes = tenuring->bytes_by_age[age];
        total += bytes;
        if (bytes) tn_text_add(text, "- age %3u: %10zu bytes, %10zu total\n", age, bytes, total);
    }
}

static uint64_t worker_value(const struct tn_worker_record *w, enum tn_worker_figure figure) {
    switch (figure) {
    case TN_WORKER_START: return w->span.start_ns;
    case TN_WORKER_ROOTS: return w->roots_ns;
    case TN_WORKER_DIRTY_CARDS: return w->dirty_cards_ns;
    case TN_WORKER_CARD_BATCHES: return w->card_batches;
    case TN_WORKER_REMEMBERED_CARDS: return w->remembered_cards_ns;
    case TN_WORKER_CODE_ROOTS: return w->code_roots_ns;
    case TN_WORKER_COPY: return w->copy_ns;
    case TN_WORKER_TERMINATION: return w->termination_ns;
    case TN_WORKER_TERMINATION_ATTEMPTS: return w->termination_attempts;
    case TN_WORKER_OTHER:
        return tn_saturating_sub(tn_span_ns(w->span),
                                 w->roots_ns + w->dirty_cards_ns + w->remembered_cards_ns +
                                     w->code_roots_ns + w->copy_ns + w->termination_ns);
    case TN_WORKER_TOTAL: return tn_span_ns(w->span);
    default: return w->span.end_ns;
    }
}

void tn_format_worker_figure(struct tn_text *text, const struct tn_evacuation_record *evacuation,
                             enum tn_worker_figure figure) {
    static const char *const names[TN_WORKER_FIGURES] = {
        [TN_WORKER_START] = "GC Worker Start",
        [TN_WORKER_ROOTS] = "Ext Root Scanning",
        [TN_WORKER_DIRTY_CARDS] = "Update RS",
        [TN_WORKER_CARD_BATCHES] = "Processed Buffers",
        [TN_WORKER_REMEMBERED_CARDS] = "Scan RS",
        [TN_WORKER_CODE_ROOTS] = "Code Root Scanning",
        [TN_WORKER_COPY] = "Object Copy",
        [TN_WORKER_TERMINATION] = "Termination",
        [TN_WORKER_TERMINATION_ATTEMPTS] = "Termination Attempts",
        [TN_WORKER_OTHER] = "GC Worker Other",
        [TN_WORKER_TOTAL] = "GC Worker Total",
        [TN_WORKER_END] = "GC Worker End",
    };
    uint64_t min = UINT64_MAX, max = 0;
    double sum = 0; /* start times of many workers would overflow an integer */
    for (unsigned i = 0; i < evacuation->worker_count; i++) {
        uint64_t value = worker_value(&evacuation->workers[i], figure);
        min = tn_min(min, value);
        max = tn_max(max, value);
        sum += (double)value;
    }
    bool count = tn_worker_figure_is_count(figure);
    double unit = count ? 1 : (double)TN_NS_PER_MS;
    int places = count ? 0 : 1;
    tn_text_add(text, "%s%s: Min: %.*f, Avg: %.1f, Max: %.*f, Diff: %.*f", names[figure],
                count ? "" : " (ms)", places, (double)min / unit,
                sum / evacuation->worker_count / unit, places, (double)max / unit, places,
                (double)(max - min) / unit);
    if (figure != TN_WORKER_START && figure != TN_WORKER_END)
        tn_text_add(text, ", Sum: %.*f", places, sum / unit);
}

void tn_format_sizing(struct tn_text *text, const struct tn_pause_record *pause) {
    const struct tn_sizing_record *sizing = &pause->sizing;
    if (pause->waited_ns)
        tn_text_add(text, "Heap target passed: allocation waited %.3fms for marking\n",
                    tn_millis(pause->waited_ns));
    if (pause->unreachable_goal.eden_bytes)
        tn_text_add(
            text,
            "Pause goal out of reach: roots and other fixed work take %.3fms, so eden gets %zuK\n",
            tn_millis(pause->unreachable_goal.fixed_ns),
            pause->unreachable_goal.eden_bytes / TN_KB);
    if (sizing->reason)
        tn_text_add(text, "Heap target %zuM, young %zuM, live %zuM: %s\n",
                    sizing->target_bytes / TN_MB, sizing->young_bytes / TN_MB,
                    sizing->live_bytes / TN_MB, sizing->reason);
}
