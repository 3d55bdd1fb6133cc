#include <inttypes.h>

#include "show/show.h"

struct explainer {
    FILE *out;
    const struct summary *summary;
    const struct entry *entry;
    bool is_rounded; /* the log gives generations in megabytes or regions, not kilobytes */
};

static const char *const pause_meanings[KIND_COUNT] = {
    [KIND_YOUNG] = "Live young objects were copied to a survivor space, or promoted to old.",
    [KIND_YOUNG_INITIAL_MARK] = "A young pause that also marked the roots, to start a cycle.",
    [KIND_MIXED] = "The young regions were evacuated, with the old ones that held most garbage.",
    [KIND_FULL] = "The whole heap was collected while the program waited.",
    [KIND_INITIAL_MARK] = "The roots were marked, to start a concurrent cycle.",
    [KIND_REMARK] = "Marking caught up with what the program changed meanwhile, and finished.",
    [KIND_CLEANUP] = "Empty regions were freed, and the rest ranked for mixed pauses.",
    [KIND_DEGENERATED] = "Memory ran out during a concurrent cycle, which finished in this pause.",
    [KIND_INIT_MARK] = "Concurrent marking was started.",
    [KIND_FINAL_MARK] = "Marking finished, and the regions to evacuate were chosen.",
    [KIND_INIT_UPDATE_REFS] = "Evacuation finished, and the updating of references was started.",
    [KIND_FINAL_UPDATE_REFS] = "All references are up to date, so evacuated regions can be reused.",
    [KIND_FINAL_ROOTS] = "The cycle ended early, with nothing to evacuate.",
    [KIND_MARK_START] = "Concurrent marking was started.",
    [KIND_MARK_END] = "Concurrent marking was finished.",
    [KIND_RELOCATE_START] = "Concurrent relocation was started.",
    [KIND_OTHER] = "The collector stopped the program.",
};

static const struct {
    enum event_flag flag;
    const char *meaning;
} flag_meanings[] = {
    {CAUSED_BY_REQUEST, "The program or a tool asked for it; memory was not short."},
    {CAUSED_BY_TIMER, "G1's timer for idle programs asked for it; memory was not short."},
    {CAUSED_BY_CODE_CACHE, "The cache of compiled code had reached its threshold."},
    {CAUSED_BY_GC_LOCKER, "It was due earlier, but had to wait for native code."},
    {CAUSED_BY_METASPACE, "Class metadata had reached its threshold."},
    {CAUSED_BY_HUMONGOUS, "An object of half a region or more needed regions of its own."},
    {EVACUATION_FAILED, "No free region was left to copy into, so some objects stayed in place."},
    {PROMOTION_FAILED, "The old generation could not take what had to be promoted."},
    {CONCURRENT_MODE_FAILED, "The old generation filled before the concurrent cycle finished."},
};

/* In the log's own units, so that the reader can find each figure there. */
static struct label figure(bool is_rounded, int64_t kb) {
    if (!is_rounded || (kb < 1024 && kb > -1024)) return label_of("%" PRId64 "K", kb);
    return label_of(kb % 1024 ? "%.1fM" : "%.0fM", (double)kb / 1024);
}
#define FIGURE(kb) (figure(explainer->is_rounded, kb).text)

static const char *name_of(const struct explainer *explainer, name_id name) {
    return names_text(explainer->summary->log->names, name);
}

static void explain_space(const struct explainer *explainer, const char *title, enum space space) {
    const struct event *event = &explainer->entry->event;
    const struct change *size = &event->sizes[space];
    if (!is_known(size) || (space != SPACE_HEAP && size->before_kb + size->after_kb == 0)) return;
    bool is_rounded = space == SPACE_HEAP ? event->flags & HEAP_IS_ROUNDED || explainer->is_rounded
                                          : explainer->is_rounded && space != SPACE_META;
    struct label before = figure(is_rounded, size->before_kb);
    struct label after = figure(is_rounded, size->after_kb);
    fprintf(explainer->out, "  %-11s", title);
    if (freed_kb(size) > 0)
        fprintf(explainer->out, "%s - %s = %s less", before.text, after.text,
                figure(is_rounded, freed_kb(size)).text);
    else if (freed_kb(size) < 0)
        fprintf(explainer->out, "%s - %s = %s more", after.text, before.text,
                figure(is_rounded, -freed_kb(size)).text);
    else
        fprintf(explainer->out, "%s in use", after.text);
    if (size->capacity_kb != ABSENT && space != SPACE_META)
        fprintf(explainer->out, ", in a space of %s", figure(is_rounded, size->capacity_kb).text);
    fputc('\n', explainer->out);
}

static void explain_promotion(const struct explainer *explainer) {
    const struct entry *entry = explainer->entry;
    const struct change *sizes = entry->event.sizes;
    const char *about = explainer->is_rounded ? "about " : "";
    if (entry->promoted_kb > 0 && entry->event.flags & OLD_IS_DERIVED)
        fprintf(explainer->out,
                "  Promoted:  %s left the young generation - %s left the heap = %s%s promoted\n",
                FIGURE(freed_kb(&sizes[SPACE_YOUNG])), FIGURE(freed_kb(&sizes[SPACE_HEAP])), about,
                FIGURE(entry->promoted_kb));
    else if (entry->promoted_kb > 0)
        fprintf(explainer->out, "  Promoted:  what the old generation gained, %s%s\n", about,
                FIGURE(entry->promoted_kb));
    else if (entry->old_freed_kb > 0 && entry->event.flags & OLD_IS_DERIVED)
        fprintf(explainer->out,
                "  Old freed: %s left the heap - %s left the young generation = %s%s freed\n",
                FIGURE(freed_kb(&sizes[SPACE_HEAP])), FIGURE(freed_kb(&sizes[SPACE_YOUNG])), about,
                FIGURE(entry->old_freed_kb));
    else if (entry->promoted_kb == 0)
        fputs("  Promoted:  nothing that the sizes show\n", explainer->out);
}

static void explain_sizes(const struct explainer *explainer) {
    const struct entry *entry = explainer->entry;
    explain_space(explainer, "Young:", SPACE_YOUNG);
    if (!(entry->event.flags & OLD_IS_DERIVED)) explain_space(explainer, "Old:", SPACE_OLD);
    explain_space(explainer, "Humongous:", SPACE_HUMONGOUS);
    explain_space(explainer, "Heap:", SPACE_HEAP);
    explain_promotion(explainer);
    explain_space(explainer, "Classes:", SPACE_META);
    if (entry->allocated_kb > 0 && entry->interval_us > 0)
        fprintf(explainer->out, "  Allocated: %s in the %s since the last collection = %s/s\n",
                FIGURE(entry->allocated_kb), DURATION((double)entry->interval_us / 1e3),
                SIZE((double)entry->allocated_kb * 1e6 / (double)entry->interval_us));
}

static void explain_tenuring(FILE *out, const struct event *pause) {
    if (pause->threshold == ABSENT) return;
    fputs("  Ages:      ", out);
    if (survivor_bytes(pause) > 0)
        fprintf(out, "%" PRId64 " bytes of survivors, %s the %" PRId64 " desired; ",
                survivor_bytes(pause),
                survivor_bytes(pause) > pause->desired_survivor_bytes ? "over" : "within",
                pause->desired_survivor_bytes);
    fprintf(out, "objects are now promoted at age %" PRId64 " (at most %" PRId64 ")\n",
            pause->threshold, pause->max_threshold);
}

static void explain_time(const struct explainer *explainer) {
    const struct event *pause = &explainer->entry->event;
    const struct phase *phase = event_main_phase(pause);
    if (phase)
        fprintf(explainer->out, "  Slowest:   %s, %s of %s\n", name_of(explainer, phase->name),
                DURATION(phase->us / 1e3), DURATION(event_ms(pause)));
    if (pause->real_ms > 0)
        fprintf(explainer->out,
                "  CPU:       (%.2f s user + %.2f s sys) / %.2f s real = %.1f CPUs busy\n",
                (double)pause->user_ms / 1e3, (double)pause->sys_ms / 1e3,
                (double)pause->real_ms / 1e3,
                (double)(pause->user_ms + pause->sys_ms) / (double)pause->real_ms);
}

static void explain_pause(const struct explainer *explainer) {
    const struct event *pause = &explainer->entry->event;
    fprintf(explainer->out, "%s pause of %.3f ms%s%s\n  %s\n", kind_id(pause->kind),
            event_ms(pause), pause->name != NAME_NONE ? ", caused by " : "",
            name_of(explainer, pause->name), pause_meanings[pause->kind]);
    for (size_t i = 0; i < COUNT_OF(flag_meanings); i++)
        if (pause->flags & flag_meanings[i].flag)
            fprintf(explainer->out, "  %s\n", flag_meanings[i].meaning);
    explain_sizes(explainer);
    explain_tenuring(explainer->out, pause);
    explain_time(explainer);
}

static void explain_other(const struct explainer *explainer) {
    const struct event *event = &explainer->entry->event;
    const char *name = name_of(explainer, event->name);
    FILE *out = explainer->out;
    if (event->type == EVENT_SAFEPOINT) {
        fprintf(out, "all threads were stopped for %.3f ms%s%s", event_ms(event),
                *name ? ", for " : "", name);
        if (event->reaching_ns != ABSENT)
            fprintf(out, "; stopping them took %.3f ms", (double)event->reaching_ns / 1e6);
        fputc('\n', out);
    } else if (event->name == NAME_PACING) {
        fprintf(out, "threads that allocate were each held back for %.3f ms in this cycle\n",
                event_ms(event));
    } else if (event->type == EVENT_STALL) {
        fprintf(out, "a thread waited %.3f ms for the collector to %s\n", event_ms(event),
                event->name == NAME_RELOCATION_STALL ? "move an object" : "free memory");
    } else if (event->type == EVENT_NOTICE) {
        fprintf(out, "%s\n", name);
    } else if (event->type == EVENT_UNREADABLE) {
        fprintf(out, "not counted: %s\n", name);
    } else if (event->flags & ABORTS_CYCLE) {
        fputs("concurrent marking was abandoned, because a full collection did its work\n", out);
    } else if (event->duration_ns == 0) {
        fprintf(out, "%s finished\n", *name ? name : "the concurrent cycle");
    } else {
        fprintf(out, "%s ran for %.3f ms beside the program\n", name, event_ms(event));
    }
    if (event->type == EVENT_CONCURRENT) explain_sizes(explainer);
    if (event->live_kb != ABSENT) fprintf(out, "  Live:      %s\n", FIGURE(event->live_kb));
}

static void explain_cycle(FILE *out, const struct cycle *cycle) {
    fprintf(out, "The cycle that %s at line %" PRId64 " ends here, %s",
            cycle->is_partial ? "was under way" : "began", cycle->first.line,
            outcome_id(cycle->outcome));
    if (cycle->start_us != ABSENT)
        fprintf(out, " after %s", DURATION((double)(cycle->end_us - cycle->start_us) / 1e3));
    fprintf(out, ". Its %" PRId64 " pause%s (%" PRId64 " mixed) took %s.\n", cycle->pauses,
            plural((double)cycle->pauses), cycle->mixed_pauses, DURATION(cycle->pause_ms));
}

void show_explanation(FILE *out, const struct summary *summary) {
    const struct run *run = NULL;
    const char *file = NULL;
    size_t cycles_told = 0;
    struct replay replay;
    replay_start(&replay, summary->log, &summary->range);
    for (const struct entry *entry; (entry = replay_next(&replay)) && !ferror(out);) {
        enum collector collector = entry->run->jvm.collector;
        if (entry->run != run && summary->log->runs.count > 1)
            fprintf(out, "== JVM run %d: %s\n", run_number(summary, entry->run),
                    collector_title(collector));
        if (entry->file != file && summary->log->files.count > 1)
            fprintf(out, "== %s\n", entry->file);
        run = entry->run;
        file = entry->file;

        struct explainer explainer = {out, summary, entry, collector >= COLLECTOR_G1};
        fprintf(out, "Line %" PRId64, entry->event.line);
        if (entry->time_us != ABSENT) fprintf(out, ", at %.3f s", (double)entry->time_us / 1e6);
        fputs(": ", out);
        (entry->event.type == EVENT_PAUSE ? explain_pause : explain_other)(&explainer);

        /* ZGC's cycles overlap, and each ends with a line that has just said all this. */
        while (cycles_told < summary->cycles.all.count &&
               summary->cycles.all.at[cycles_told].run->jvm.collector == COLLECTOR_ZGC)
            cycles_told++;
        if (cycles_told == summary->cycles.all.count) continue;
        const struct cycle *cycle = &summary->cycles.all.at[cycles_told];
        if (cycle->last.file == file && cycle->last.line == entry->event.line) {
            explain_cycle(out, cycle);
            cycles_told++;
        }
    }
    fputc('\n', out);
}
