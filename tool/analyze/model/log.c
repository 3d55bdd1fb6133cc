#include "model/log.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    OVERLAP_US = 1000000,      /* a file's last record can end after the next file's first began */
    CLOCK_DRIFT_US = 60000000, /* between the wall clock and uptime, from one file to the next */
    MAX_OPEN_RUNS = 256,       /* how many runs back a segment's predecessor is looked for */
};

struct gc_log *gc_log_create(void) {
    struct gc_log *log = must_have(calloc(1, sizeof *log));
    log->names = names_create();
    return log;
}

void gc_log_destroy(struct gc_log *log) {
    for (size_t i = 0; i < log->segments.count; i++) {
        free(log->segments.at[i]->journal.bytes.at);
        free(log->segments.at[i]->jvm.settings.at);
        free(log->segments.at[i]->ids.at);
        free(log->segments.at[i]);
    }
    for (size_t i = 0; i < log->files.count; i++) free(log->files.at[i]);
    free(log->segments.at);
    free(log->files.at);
    free(log->runs.at);
    names_destroy(log->names);
    transcript_destroy(log->transcript);
    free(log);
}

const char *gc_log_add_file(struct gc_log *log, const char *name) {
    char *copy = make_printable(must_have(strdup(name)));
    PUSH(log->files, copy);
    return copy;
}

struct segment *gc_log_add_segment(struct gc_log *log, const char *file, name_id source) {
    struct segment *segment = must_have(malloc(sizeof *segment));
    *segment = (struct segment){.file = file,
                                .source = source,
                                .position = log->segments.count,
                                .first = blank_event.start,
                                .last = blank_event.start,
                                .first_gc_id = ABSENT,
                                .last_gc_id = ABSENT};
    PUSH(log->segments, segment);
    return segment;
}

void losses_add(struct losses *losses, struct place place, const char *format, ...) {
    if (losses->count++ >= MAX_LISTED_LOSSES) return;
    struct loss *loss = &losses->first[losses->count - 1];
    loss->place = place;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(loss->reason, sizeof loss->reason, format, arguments);
    va_end(arguments);
}

void gc_log_add_unreadable(struct gc_log *log, struct place place, name_id reason) {
    losses_add(&log->unreadable, place, "%s", names_text(log->names, reason));
}

bool segment_is_log(const struct segment *segment) {
    return segment->has_events || segment->has_header;
}

static bool is_other_collector(const struct jvm *a, const struct jvm *b) {
    if (a->collector == COLLECTOR_UNKNOWN || b->collector == COLLECTOR_UNKNOWN) return false;
    /* Serial's young generation also serves CMS, so only those two can be mistaken. */
    bool may_be_cms = (a->collector == COLLECTOR_SERIAL && b->collector == COLLECTOR_CMS) ||
                      (a->collector == COLLECTOR_CMS && b->collector == COLLECTOR_SERIAL);
    if (may_be_cms && (a->collector_is_guess || b->collector_is_guess)) return false;
    return a->collector != b->collector;
}

/* Whether a counter that ended one segment at `end` can have begun the next at `start`. */
static bool carries_on(int64_t end, int64_t start, int64_t overlap) {
    return (end == ABSENT) == (start == ABSENT) && start >= end - overlap;
}

static bool continues(const struct run *run, const struct segment *next) {
    const struct segment *last = run->last;
    if (next->source != last->source || is_other_collector(&run->jvm, &next->jvm)) return false;
    if (next->starts_jvm) return false;
    if (!last->has_events || !next->has_events) return true;
    const struct stamp *end = &last->last, *start = &next->first;
    int64_t overlap_us = least(OVERLAP_US, (end->uptime_us - last->first.uptime_us) / 100);
    if (!carries_on(end->uptime_us, start->uptime_us, overlap_us) ||
        !carries_on(end->date_us, start->date_us, OVERLAP_US))
        return false;
    if (start->date_us != ABSENT && start->uptime_us != ABSENT)
        return llabs((start->date_us - start->uptime_us) - (end->date_us - end->uptime_us)) <
               CLOCK_DRIFT_US;
    bool has_ids = last->last_gc_id != ABSENT && next->first_gc_id != ABSENT;
    if (has_ids && next->first_gc_id < last->first_gc_id) return false;
    bool ids_meet = has_ids && llabs(next->first_gc_id - last->last_gc_id) <= 2;
    /* One file is only split where a JVM seemed to restart, so joining it again needs proof. */
    return next->file != last->file || next->is_rotated || ids_meet;
}

/* A segment with only a header sorts before all if a JVM starts there, else after all. */
static int rank_of(const struct segment *s) { return s->has_events ? 1 : s->starts_jvm ? 0 : 2; }

static int by_time(const void *left, const void *right) {
    const struct segment *a = *(struct segment *const *)left, *b = *(struct segment *const *)right;
    int order = order_of(rank_of(a), rank_of(b));
    if (!order) order = order_of(a->first.date_us, b->first.date_us);
    if (!order) order = order_of(a->first.uptime_us, b->first.uptime_us);
    if (!order) order = order_of(a->first_gc_id, b->first_gc_id);
    return order ? order : order_of((int64_t)a->position, (int64_t)b->position);
}

/* Uptime cannot order separate runs, so those without dates stay as they were read. */
static int by_start(const void *left, const void *right) {
    const struct segment *a = ((const struct run *)left)->first;
    const struct segment *b = ((const struct run *)right)->first;
    int order = order_of(a->first.date_us, b->first.date_us);
    return order ? order : order_of((int64_t)a->position, (int64_t)b->position);
}

/* Of the runs that the segment could continue, the one that ended last. */
static struct run *find_predecessor(struct gc_log *log, const struct segment *segment) {
    struct run *best = NULL;
    size_t oldest = log->runs.count > MAX_OPEN_RUNS ? log->runs.count - MAX_OPEN_RUNS : 0;
    for (size_t i = oldest; i < log->runs.count; i++) {
        struct run *run = &log->runs.at[i];
        bool is_later = !best || run->last->last.uptime_us >= best->last->last.uptime_us;
        if (is_later && continues(run, segment)) best = run;
    }
    return best;
}

static void report_unfinished_pauses(struct gc_log *log) {
    for (size_t i = 0; i < log->segments.count; i++) {
        const struct segment *segment = log->segments.at[i];
        bool ends_in_next =
            segment->next && segment->next->first_gc_id == segment->unfinished_gc_id;
        if (segment->unfinished_line > 0 && !ends_in_next)
            gc_log_add_unreadable(log, (struct place){segment->file, segment->unfinished_line},
                                  NAME_CUT_OFF);
    }
}

static void report_gaps(struct gc_log *log, const struct run *run) {
    id_list ids = {0};
    bool opens_in_cycle = run->first->opens_in_cycle;
    for (const struct segment *segment = run->first; segment; segment = segment->next)
        for (size_t i = 0; i < segment->ids.count; i++) PUSH(ids, segment->ids.at[i]);
    /* What came between an old cycle's start and the log's own is before the log, not missing. */
    int64_t opening = ids.count > 0 ? ids.at[0].first : 0;
    ids_join(&ids);
    for (size_t i = 1; i < ids.count; i++) {
        int64_t first = ids.at[i - 1].last + 1, last = ids.at[i].first - 1;
        if (last < opening || (first == opening + 1 && opens_in_cycle)) continue;
        if (first == last)
            losses_add(&log->missing, ids.at[i].place, "GC(%" PRId64 ") is missing", first);
        else
            losses_add(&log->missing, ids.at[i].place,
                       "GC(%" PRId64 ") to GC(%" PRId64 ") are missing", first, last);
    }
    free(ids.at);
}

void gc_log_forget_runs(struct gc_log *log) {
    for (size_t i = 0; i < log->segments.count; i++) log->segments.at[i]->next = NULL;
    log->runs.count = 0;
    log->unreadable.count = log->unreadable_as_read;
    log->missing.count = log->missing_as_read;
}

void gc_log_find_runs(struct gc_log *log) {
    log->unreadable_as_read = log->unreadable.count;
    log->missing_as_read = log->missing.count;
    if (log->segments.count == 0) return;
    qsort(log->segments.at, log->segments.count, sizeof *log->segments.at, by_time);
    for (size_t i = 0; i < log->segments.count; i++) {
        struct segment *segment = log->segments.at[i];
        if (!segment_is_log(segment)) continue;
        struct run *run = find_predecessor(log, segment);
        if (run) {
            run->last = run->last->next = segment;
            jvm_merge(&run->jvm, &segment->jvm);
        } else {
            PUSH(log->runs, (struct run){segment, segment, segment->jvm});
        }
    }
    report_unfinished_pauses(log);
    if (log->runs.count > 1) qsort(log->runs.at, log->runs.count, sizeof *log->runs.at, by_start);
    for (size_t i = 0; i < log->runs.count; i++) report_gaps(log, &log->runs.at[i]);
}
