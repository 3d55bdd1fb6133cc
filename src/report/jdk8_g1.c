/* JDK 8's lines for G1. */
#include "report/jdk8_parts.h"

/* In the largest unit of which there are at least 100. */
static void add_size(struct tn_page *page, const char *before, size_t bytes, bool fraction) {
    static const char units[] = "BKMG";
    unsigned unit = 0;
    while (units[unit + 1] && bytes >> 10 * (unit + 1) >= 100) unit++;
    if (fraction)
        tn_text_add(&page->text, "%s%.1f%c", before,
                    (double)bytes / (double)((size_t)1 << 10 * unit), units[unit]);
    else
        tn_text_add(&page->text, "%s%zu%c", before, bytes >> 10 * unit, units[unit]);
}

/* " 7168K->7024K(65536K)" */
static void add_heap_change(struct tn_page *page, const struct tn_pause_record *pause) {
    add_size(page, " ", tn_total_used(&pause->before), false);
    add_size(page, "->", tn_total_used(&pause->after), false);
    add_size(page, "(", tn_total_capacity(&pause->after), false);
    tn_text_add(&page->text, ")");
}

/* Eden and the survivors count whole regions; the heap counts bytes. */
static void add_detailed_change(struct tn_page *page, const struct tn_pause_record *pause) {
    const struct tn_usage *before = &pause->before, *after = &pause->after;
    add_size(page, "   [Eden: ", before->eden_regions * before->region_bytes, true);
    add_size(page, "(", before->eden.capacity, true);
    add_size(page, ")->", after->eden_regions * after->region_bytes, true);
    add_size(page, "(", after->eden.capacity, true);
    add_size(page, ") Survivors: ", before->survivor_regions * before->region_bytes, true);
    add_size(page, "->", after->survivor_regions * after->region_bytes, true);
    add_size(page, " Heap: ", tn_total_used(before), true);
    add_size(page, "(", tn_total_capacity(before), true);
    add_size(page, ")->", tn_total_used(after), true);
    add_size(page, "(", tn_total_capacity(after), true);
    tn_text_add(&page->text, ")]");
}

static void add_step(struct tn_page *page, int depth, const char *name, uint64_t ns) {
    tn_text_add(&page->text, "%*s[%s: %.1f ms]\n", 3 * depth, "", name, tn_millis(ns));
}

static void add_parallel_steps(struct tn_page *page,
                               const struct tn_evacuation_record *evacuation) {
    if (evacuation->worker_count == 0) return;
    tn_text_add(&page->text, "   [Parallel Time: %.1f ms, GC Workers: %u]\n",
                tn_millis(tn_span_ns(evacuation->parallel)), evacuation->worker_count);
    for (enum tn_worker_figure figure = 0; figure < TN_WORKER_FIGURES; figure++) {
        tn_text_add(&page->text, "%*s[", tn_worker_figure_is_count(figure) ? 9 : 6, "");
        tn_format_worker_figure(&page->text, evacuation, figure);
        tn_text_add(&page->text, "]\n");
    }
}

static void add_serial_steps(struct tn_page *page, const struct tn_pause_record *pause) {
    const struct tn_evacuation_record *e = &pause->evacuation;
    uint64_t named_ns = tn_span_ns(e->parallel) + e->code_root_fixup_ns + e->clear_cards_ns;
    add_step(page, 1, "Code Root Fixup", e->code_root_fixup_ns);
    add_step(page, 1, "Clear CT", e->clear_cards_ns);
    add_step(page, 1, "Other", tn_saturating_sub(tn_span_ns(pause->span), named_ns));
    if (e->failed) add_step(page, 2, "Evacuation Failure", e->failure_ns);
    add_step(page, 2, "Choose CSet", e->choose_set_ns);
    add_step(page, 2, "Ref Proc", tn_span_ns(e->references.all));
    add_step(page, 2, "Ref Enq", tn_span_ns(e->references.enqueue));
    add_step(page, 2, "Humongous Register", e->humongous_register_ns);
    add_step(page, 2, "Humongous Reclaim", e->humongous_reclaim_ns);
    add_step(page, 2, "Free CSet", e->free_set_ns);
}

static void close_line(struct tn_page *page, const struct tn_pause_record *pause) {
    tn_jdk8_close(page, pause->span);
    tn_text_add(&page->text, "\n");
}

static void add_evacuation(struct tn_page *page, const struct tn_pause_record *pause) {
    const struct tn_evacuation_record *evacuation = &pause->evacuation;
    bool details = page->flags->PrintGCDetails;
    tn_jdk8_open_pause(page, pause->span, "GC pause", pause->cause);
    tn_text_add(&page->text, "%s(%s)%s", page->flags->PrintGCCause ? "" : " ",
                pause->kind == TN_EVENT_MIXED ? "mixed" : "young",
                pause->starts_cycle ? " (initial-mark)" : "");
    tn_jdk8_tenuring(page, &evacuation->tenuring);
    tn_jdk8_references(page, &evacuation->references);
    if (evacuation->failed)
        tn_text_add(&page->text, "%s", details ? " (to-space exhausted)" : "--");
    if (!details) add_heap_change(page, pause);
    close_line(page, pause);
    if (!details) return;
    add_parallel_steps(page, evacuation);
    add_serial_steps(page, pause);
    add_detailed_change(page, pause);
    tn_text_add(&page->text, "\n");
}

static void add_full_collection(struct tn_page *page, const struct tn_pause_record *pause) {
    tn_jdk8_open_pause(page, pause->span, "Full GC", pause->cause);
    tn_jdk8_references(page, &pause->full.references);
    add_heap_change(page, pause);
    close_line(page, pause);
    if (!page->flags->PrintGCDetails) return;
    add_detailed_change(page, pause);
    tn_jdk8_metaspace(page, pause);
    tn_text_add(&page->text, "\n");
}

static void add_remark_step(struct tn_page *page, struct tn_span span, const char *title,
                            const struct tn_reference_record *references) {
    if (!tn_span_ran(span) || !page->flags->PrintGCDetails) return;
    tn_text_add(&page->text, " ");
    tn_jdk8_open(page, span, title);
    if (references) tn_jdk8_references(page, references);
    tn_jdk8_close(page, span);
}

static void add_remark(struct tn_page *page, const struct tn_pause_record *pause) {
    const struct tn_remark_record *remark = &pause->remark;
    tn_jdk8_open(page, pause->span, "GC remark");
    add_remark_step(page, remark->marking, "Finalize Marking", NULL);
    add_remark_step(page, remark->references.all, "GC ref-proc", &remark->references);
    add_remark_step(page, remark->unloading, "Unloading", NULL);
    close_line(page, pause);
}

static void add_cleanup(struct tn_page *page, const struct tn_pause_record *pause) {
    tn_jdk8_open(page, pause->span, "GC cleanup");
    add_heap_change(page, pause);
    close_line(page, pause);
}

void tn_jdk8_g1_pause(struct tn_page *page, const struct tn_pause_record *pause) {
    switch (pause->kind) {
    case TN_EVENT_FULL: add_full_collection(page, pause); break;
    case TN_EVENT_REMARK: add_remark(page, pause); break;
    case TN_EVENT_CLEANUP: add_cleanup(page, pause); break;
    default: add_evacuation(page, pause); break;
    }
    tn_jdk8_heap_after(page, pause);
    if (page->flags->PrintGCDetails) tn_jdk8_times(page, pause->cpu, pause->span);
}

void tn_jdk8_g1_phase(struct tn_page *page, const struct tn_phase_record *phase) {
    if (phase->phase == TN_PHASE_REBUILD && !phase->aborted) return;
    const char *name = tn_phase_name(phase->phase);
    bool ended = tn_span_ran(phase->span);
    tn_jdk8_stamp(page, ended ? phase->span.end_ns : phase->span.start_ns);
    if (phase->aborted)
        tn_text_add(&page->text, "[GC concurrent-mark-abort]\n");
    else if (ended)
        tn_text_add(&page->text, "[GC concurrent-%s-end, %.7f secs]\n", name,
                    tn_seconds(tn_span_ns(phase->span)));
    else
        tn_text_add(&page->text, "[GC concurrent-%s-start]\n", name);
}
