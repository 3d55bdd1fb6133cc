#include <inttypes.h>
#include <string.h>

#include "show/show.h"

static const char *const type_ids[] = {
    [EVENT_PAUSE] = "pause", [EVENT_CONCURRENT] = "concurrent", [EVENT_SAFEPOINT] = "safepoint",
    [EVENT_STALL] = "stall", [EVENT_UNREADABLE] = "unreadable", [EVENT_NOTICE] = "notice",
};

static const char *const space_ids[SPACE_COUNT] = {"heap", "young", "old", "humongous",
                                                   "metaspace"};

/* A leading apostrophe keeps a spreadsheet from running the text as a formula. */
static void put_text(FILE *out, const char *text) {
    bool needs_quotes = strpbrk(text, ",\"") != NULL;
    fputs(needs_quotes ? ",\"" : ",", out);
    if (*text && strchr("=+-@", *text)) fputc('\'', out);
    for (; *text; text++) {
        if (*text == '"') fputc('"', out);
        fputc(*text, out);
    }
    if (needs_quotes) fputc('"', out);
}

static void put_whole(FILE *out, int64_t value) {
    if (value == ABSENT)
        fputc(',', out);
    else
        fprintf(out, ",%" PRId64, value);
}

static void put_millionths(FILE *out, int64_t value) {
    put_whole(out, value == ABSENT ? ABSENT : value / 1000000);
    if (value != ABSENT) fprintf(out, ".%06" PRId64, value % 1000000);
}

static void put_header(FILE *out) {
    fputs("run,file,line,time_s,date,type,kind,name,duration_ms,failure", out);
    for (enum space space = SPACE_HEAP; space < SPACE_COUNT; space++)
        fprintf(out, ",%s_before_kb,%s_after_kb", space_ids[space], space_ids[space]);
    fputs(",heap_capacity_kb,allocated_kb,promoted_kb,old_freed_kb,threshold,"
          "user_ms,sys_ms,real_ms,main_phase,main_phase_ms\n",
          out);
}

static void put_row(FILE *out, const struct summary *summary, const struct entry *entry) {
    const struct event *event = &entry->event;
    const struct stamp *start = &event->start;
    const struct phase *phase = event_main_phase(event);
    fprintf(out, "%d", run_number(summary, entry->run));
    put_text(out, entry->file);
    put_whole(out, event->line);
    put_millionths(out, entry->time_us);
    put_text(out,
             start->date_us == ABSENT ? "" : date_label(start->date_us, start->zone_minutes).text);
    put_text(out, type_ids[event->type]);
    put_text(out, kind_id(event->kind));
    put_text(out, names_text(summary->log->names, event->name));
    put_millionths(out, event->type >= EVENT_UNREADABLE ? ABSENT : event->duration_ns);
    put_text(out, failure_id(event->flags));
    for (enum space space = SPACE_HEAP; space < SPACE_COUNT; space++) {
        put_whole(out, event->sizes[space].before_kb);
        put_whole(out, event->sizes[space].after_kb);
    }
    const int64_t figures[] = {event->sizes[SPACE_HEAP].capacity_kb,
                               entry->allocated_kb,
                               entry->promoted_kb,
                               entry->old_freed_kb,
                               event->threshold,
                               event->user_ms,
                               event->sys_ms,
                               event->real_ms};
    for (size_t i = 0; i < COUNT_OF(figures); i++) put_whole(out, figures[i]);
    put_text(out, names_text(summary->log->names, phase ? phase->name : NAME_NONE));
    put_millionths(out, phase ? phase->us * INT64_C(1000) : ABSENT);
    fputc('\n', out);
}

void show_csv(FILE *out, const struct summary *summary) {
    put_header(out);
    struct replay replay;
    replay_start(&replay, summary->log, &summary->range);
    for (const struct entry *entry; (entry = replay_next(&replay)) && !ferror(out);)
        put_row(out, summary, entry);
}
