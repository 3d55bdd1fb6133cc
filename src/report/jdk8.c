#include "report/jdk8.h"

#include <inttypes.h>

#include "report/jdk8_parts.h"

bool tn_jdk8_is_wanted(const struct tn_flags *flags) {
    return flags->PrintGC || flags->PrintGCDetails || flags->PrintHeapAtGC ||
           flags->PrintTenuringDistribution || flags->PrintGCApplicationStoppedTime ||
           flags->PrintGCApplicationConcurrentTime || flags->PrintAdaptiveSizePolicy;
}

void tn_jdk8_stamp(struct tn_page *page, uint64_t time_ns) {
    if (page->flags->PrintGCDateStamps) {
        tn_text_add_date(&page->text, page->calendar_epoch_ns + time_ns, TN_DATE_LOCAL);
        tn_text_add(&page->text, ": ");
    }
    if (page->flags->PrintGCTimeStamps) tn_text_add(&page->text, "%.3f: ", tn_seconds(time_ns));
}

void tn_jdk8_open(struct tn_page *page, struct tn_span span, const char *title) {
    tn_jdk8_stamp(page, span.start_ns);
    tn_text_add(&page->text, "[%s", title);
}

void tn_jdk8_close(struct tn_page *page, struct tn_span span) {
    tn_text_add(&page->text, ", %.7f secs]", tn_seconds(tn_span_ns(span)));
}

void tn_jdk8_step(struct tn_page *page, struct tn_span span, const char *title) {
    if (!tn_span_ran(span)) return;
    tn_jdk8_open(page, span, title);
    tn_jdk8_close(page, span);
}

void tn_jdk8_open_pause(struct tn_page *page, struct tn_span span, const char *title,
                        enum tn_cause cause) {
    tn_jdk8_open(page, span, title);
    if (page->flags->PrintGCCause) tn_text_add(&page->text, " (%s) ", tn_cause_name(cause));
}

void tn_jdk8_references(struct tn_page *page, const struct tn_reference_record *references) {
    if (!page->flags->PrintReferenceGC || !page->flags->PrintGCDetails) return;
    for (unsigned strength = 0; strength < TN_COUNT_OF(references->by_strength); strength++) {
        struct tn_span span = references->by_strength[strength];
        if (!tn_span_ran(span)) continue;
        tn_jdk8_open(page, span, tn_reference_name(strength));
        tn_text_add(&page->text, ", %zu refs", references->discovered[strength]);
        tn_jdk8_close(page, span);
    }
    tn_jdk8_step(page, references->weak_handles, "JNI Weak Reference");
}

void tn_jdk8_tenuring(struct tn_page *page, const struct tn_tenuring_record *tenuring) {
    if (!page->flags->PrintTenuringDistribution || !tenuring->computed) return;
    tn_text_add(&page->text, "\nDesired survivor size %zu bytes, new threshold %u (max %u)\n",
                tenuring->desired_bytes, tenuring->threshold, tenuring->max_threshold);
    if (page->flags->collector != TN_PARALLEL) tn_format_ages(&page->text, tenuring);
}

void tn_jdk8_heap_before(struct tn_page *page, const struct tn_pause_record *pause) {
    if (!page->flags->PrintHeapAtGC || !tn_is_collection(pause)) return;
    bool counted = page->flags->collector == TN_PARALLEL; /* it counts a collection as it starts */
    tn_text_add(&page->text, "{Heap before GC invocations=%" PRIu64 " (full %" PRIu64 "):\n",
                counted ? pause->collections_after : pause->collections_before,
                counted ? pause->full_collections_after : pause->full_collections_before);
    tn_format_heap(&page->text, page->flags, &pause->before);
}

void tn_jdk8_heap_after(struct tn_page *page, const struct tn_pause_record *pause) {
    if (!page->flags->PrintHeapAtGC || !tn_is_collection(pause)) return;
    tn_text_add(&page->text, "Heap after GC invocations=%" PRIu64 " (full %" PRIu64 "):\n",
                pause->collections_after, pause->full_collections_after);
    tn_format_heap(&page->text, page->flags, &pause->after);
    tn_text_add(&page->text, "}\n");
}

void tn_jdk8_metaspace(struct tn_page *page, const struct tn_pause_record *pause) {
    tn_text_add(&page->text, ", [Metaspace: %zuK->%zuK(%zuK)]",
                pause->before.metaspace.used / TN_KB, pause->after.metaspace.used / TN_KB,
                pause->after.metaspace.reserved / TN_KB);
}

void tn_jdk8_times(struct tn_page *page, struct tn_cpu_time cpu, struct tn_span span) {
    tn_text_add(&page->text, " [Times: user=%.2f sys=%.2f, real=%.2f secs] \n",
                tn_seconds(cpu.user_ns), tn_seconds(cpu.system_ns), tn_seconds(tn_span_ns(span)));
}

void tn_jdk8_pause(struct tn_page *page, const struct tn_pause_record *pause) {
    tn_jdk8_heap_before(page, pause);
    if (!page->flags->PrintGC && !page->flags->PrintGCDetails) {
        tn_jdk8_tenuring(page, &pause->evacuation.tenuring);
        tn_jdk8_heap_after(page, pause);
    } else if (page->flags->collector == TN_G1) {
        tn_jdk8_g1_pause(page, pause);
    } else {
        tn_jdk8_generational_pause(page, pause);
    }
    if (page->flags->PrintAdaptiveSizePolicy) tn_format_sizing(&page->text, pause);
}

void tn_jdk8_phase(struct tn_page *page, const struct tn_phase_record *phase) {
    const struct tn_flags *flags = page->flags;
    if (flags->collector == TN_G1 && (flags->PrintGC || flags->PrintGCDetails))
        tn_jdk8_g1_phase(page, phase);
    else if (flags->PrintGCDetails)
        tn_jdk8_cms_phase(page, phase);
}

void tn_jdk8_application_time(struct tn_page *page, struct tn_span running) {
    if (!page->flags->PrintGCApplicationConcurrentTime) return;
    tn_jdk8_stamp(page, running.end_ns);
    tn_text_add(&page->text, "Application time: %.7f seconds\n", tn_seconds(tn_span_ns(running)));
}

void tn_jdk8_safepoint(struct tn_page *page, const struct tn_safepoint_record *safepoint) {
    if (!page->flags->PrintGCApplicationStoppedTime) return;
    tn_jdk8_stamp(page, safepoint->span.end_ns);
    tn_text_add(&page->text,
                "Total time for which application threads were stopped: %.7f seconds, "
                "Stopping threads took: %.7f seconds\n",
                tn_seconds(tn_span_ns(safepoint->span)), tn_seconds(safepoint->stopping_ns));
}

void tn_jdk8_exit(struct tn_page *page, const struct tn_usage *final) {
    if (!page->flags->PrintGCDetails) return;
    tn_text_add(&page->text, "Heap\n");
    tn_format_heap(&page->text, page->flags, final);
}
