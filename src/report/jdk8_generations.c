/* JDK 8's lines for the collectors that have two contiguous generations: Serial, Parallel, CMS. */
#include "report/jdk8_parts.h"

static void add_change(struct tn_page *page, size_t before, size_t after, size_t capacity) {
    tn_text_add(&page->text, " %zuK->%zuK(%zuK)", before / TN_KB, after / TN_KB, capacity / TN_KB);
}

static void add_young_change(struct tn_page *page, const struct tn_usage *before,
                             const struct tn_usage *after) {
    add_change(page, tn_young_used(before), tn_young_used(after), tn_young_capacity(after));
}

static void add_total_change(struct tn_page *page, const struct tn_usage *before,
                             const struct tn_usage *after) {
    add_change(page, tn_total_used(before), tn_total_used(after), tn_total_capacity(after));
}

static void add_occupancy(struct tn_page *page, size_t used, size_t capacity) {
    tn_text_add(&page->text, " %zuK(%zuK)", used / TN_KB, capacity / TN_KB);
}

static bool has_evacuation(const struct tn_pause_record *pause) {
    return tn_span_ran(pause->evacuation.span) || pause->evacuation.skipped;
}

/* The heap between the young collection, if there was one, and the rest of the pause. */
static const struct tn_usage *after_evacuation(const struct tn_pause_record *pause) {
    if (pause->kind == TN_EVENT_YOUNG) return &pause->after;
    return has_evacuation(pause) && !pause->evacuation.skipped ? &pause->evacuation.after
                                                               : &pause->before;
}

/* "[DefNew: 13184K->1331K(14784K), 0.0026139 secs]" */
static void add_young_collection(struct tn_page *page, const struct tn_pause_record *pause) {
    const struct tn_evacuation_record *evacuation = &pause->evacuation;
    tn_jdk8_open(page, evacuation->span, tn_young_name(page->flags));
    tn_jdk8_references(page, &evacuation->references);
    tn_jdk8_tenuring(page, &evacuation->tenuring);
    if (evacuation->failed)
        tn_text_add(&page->text, " (promotion failed)%s", page->flags->UseParNewGC ? "" : " ");
    tn_text_add(&page->text, ":");
    add_young_change(page, &pause->before, after_evacuation(pause));
    tn_jdk8_close(page, evacuation->span);
}

static void add_young_occupancy(struct tn_page *page, const struct tn_usage *usage) {
    tn_text_add(&page->text, "[YG occupancy: %zu K (%zu K)]", tn_young_used(usage) / TN_KB,
                tn_young_capacity(usage) / TN_KB);
}

static void add_remark_steps(struct tn_page *page, const struct tn_remark_record *remark) {
    const struct tn_reference_record *references = &remark->references;
    tn_jdk8_step(page, remark->marking,
                 remark->worker_count > 1 ? "Rescan (parallel) " : "Rescan (non-parallel) ");
    if (tn_span_ran(references->all)) {
        struct tn_reference_record objects = *references;
        objects.weak_handles = (struct tn_span){0}; /* here they have a step of their own */
        tn_jdk8_open(page, references->all, "weak refs processing");
        tn_jdk8_references(page, &objects);
        tn_jdk8_close(page, references->all);
    }
    tn_jdk8_step(page, remark->unloading, "class unloading");
    tn_jdk8_step(page, references->weak_handles, "scrub string table");
}

/* "[Tenured: 21556K->697K(49152K), 0.0015872 secs]" */
static void add_old_collection(struct tn_page *page, const struct tn_pause_record *pause) {
    static const char *const losses[] = {
        [TN_CYCLE_NOT_LOST] = "",
        [TN_CYCLE_MODE_FAILURE] = " (concurrent mode failure)",
        [TN_CYCLE_INTERRUPTED] = " (concurrent mode interrupted)",
    };
    const struct tn_full_record *full = &pause->full;
    const struct tn_usage *before = after_evacuation(pause);
    tn_jdk8_open(page, full->span, tn_old_name(page->flags));
    tn_text_add(&page->text, "%s", losses[full->loss]);
    if (full->swept) {
        add_young_occupancy(page, before);
        add_remark_steps(page, &pause->remark);
    } else {
        tn_jdk8_references(page, &full->references);
    }
    tn_text_add(&page->text, ":");
    add_change(page, before->old.used, full->after.old.used, full->after.old.capacity);
    tn_jdk8_close(page, full->span);
}

static void add_duty_cycle(struct tn_page *page, const struct tn_pause_record *pause) {
    if (page->flags->collector == TN_CMS && pause->duty_cycle >= 0)
        tn_text_add(&page->text, " icms_dc=%d ", pause->duty_cycle);
}

/* The line begins "[GC" if a young collection came first, even if a full one followed. */
static void add_serial_or_cms_collection(struct tn_page *page,
                                         const struct tn_pause_record *pause) {
    bool full = pause->kind == TN_EVENT_FULL, young = !full || has_evacuation(pause);
    tn_jdk8_open_pause(page, pause->span, young || pause->for_pretenured ? "GC" : "Full GC",
                       pause->cause);
    if (young) add_young_collection(page, pause);
    if (full) add_old_collection(page, pause);
    add_total_change(page, &pause->before, full ? &pause->full.after : &pause->after);
    if (full) tn_jdk8_metaspace(page, pause);
    add_duty_cycle(page, pause);
}

/* What comes before the sizes in a brief line, and in all of Parallel's. */
static void open_flat_line(struct tn_page *page, const struct tn_pause_record *pause) {
    bool full = pause->kind == TN_EVENT_FULL;
    tn_jdk8_open_pause(page, pause->span, full ? "Full GC" : "GC", pause->cause);
    tn_jdk8_references(page, full ? &pause->full.references : &pause->evacuation.references);
    tn_jdk8_tenuring(page, &pause->evacuation.tenuring);
    if (pause->evacuation.failed && !full) tn_text_add(&page->text, "--");
}

static void add_parallel_collection(struct tn_page *page, const struct tn_pause_record *pause) {
    bool full = pause->kind == TN_EVENT_FULL;
    open_flat_line(page, pause);
    tn_text_add(&page->text, "[%s:", tn_young_name(page->flags));
    add_young_change(page, &pause->before, &pause->after);
    if (full) {
        tn_text_add(&page->text, "] [%s:", tn_old_name(page->flags));
        add_change(page, pause->before.old.used, pause->after.old.used, pause->after.old.capacity);
    }
    tn_text_add(&page->text, "]");
    add_total_change(page, &pause->before, &pause->after);
    if (full) tn_jdk8_metaspace(page, pause);
}

/* CMSScavengeBeforeRemark: a whole line inside the remark's. The CPU time is not measured apart
 * from the remark's, so the line has none. */
static void add_scavenge_before_remark(struct tn_page *page, const struct tn_pause_record *pause) {
    tn_jdk8_open_pause(page, pause->evacuation.span, "GC", pause->cause);
    add_young_collection(page, pause);
    add_total_change(page, &pause->before, after_evacuation(pause));
    tn_jdk8_close(page, pause->evacuation.span);
    tn_text_add(&page->text, "\n");
}

static void add_cms_marking_pause(struct tn_page *page, const struct tn_pause_record *pause) {
    const struct tn_usage *after = &pause->after;
    bool remark = pause->kind == TN_EVENT_REMARK;
    tn_jdk8_open_pause(page, pause->span, "GC", pause->cause);
    if (page->flags->PrintGCDetails) {
        if (remark) {
            add_young_occupancy(page, &pause->before);
            if (has_evacuation(pause)) add_scavenge_before_remark(page, pause);
            add_remark_steps(page, &pause->remark);
        }
        tn_text_add(&page->text, "[1 CMS-%s:", remark ? "remark" : "initial-mark");
        add_occupancy(page, after->old.used, after->old.capacity);
        tn_text_add(&page->text, "]");
    }
    add_occupancy(page, tn_total_used(after), tn_total_capacity(after));
}

void tn_jdk8_generational_pause(struct tn_page *page, const struct tn_pause_record *pause) {
    bool details = page->flags->PrintGCDetails;
    if (pause->kind == TN_EVENT_INITIAL_MARK || pause->kind == TN_EVENT_REMARK) {
        add_cms_marking_pause(page, pause);
    } else if (!details) {
        open_flat_line(page, pause);
        add_total_change(page, &pause->before, &pause->after);
    } else if (page->flags->collector == TN_PARALLEL) {
        add_parallel_collection(page, pause);
    } else {
        add_serial_or_cms_collection(page, pause);
    }
    tn_jdk8_close(page, pause->span);
    if (details)
        tn_jdk8_times(page, pause->cpu, pause->span);
    else
        tn_text_add(&page->text, "\n");
    tn_jdk8_heap_after(page, pause);
}

void tn_jdk8_cms_phase(struct tn_page *page, const struct tn_phase_record *phase) {
    const char *name = tn_phase_name(phase->phase);
    if (!tn_span_ran(phase->span)) {
        tn_jdk8_stamp(page, phase->span.start_ns);
        tn_text_add(&page->text, "[CMS-concurrent-%s-start]\n", name);
        return;
    }
    if (phase->timed_out) tn_text_add(&page->text, " CMS: abort preclean due to time ");
    tn_jdk8_stamp(page, phase->span.end_ns);
    tn_text_add(&page->text, "[CMS-concurrent-%s: %.3f/%.3f secs]", name,
                tn_seconds(phase->active_ns), tn_seconds(tn_span_ns(phase->span)));
    tn_jdk8_times(page, phase->cpu, phase->span);
}
