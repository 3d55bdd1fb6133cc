/* Fills in the page (page/) with the report and the series for its charts.
 *
 * A long log is thinned out by buckets of consecutive events. From each, the charts keep the
 * longest pause of each kind and the extremes of the heap; the longest pauses of all are kept
 * regardless. */
#include <stdlib.h>
#include <string.h>

#include "show/show.h"

extern const char report_page_text[]; /* made by CMakeLists.txt */
static const char DATA_MARK[] = "{\"data\": \"goes here\"}";

enum { BUCKETS = 3000, RATE_BUCKETS = 400 };

/* Each series is a JSON list of rows. A row starts with its run's number and its time in seconds,
 * or in a log without times its line. */
struct series {
    FILE *out;
    const struct summary *summary;
    bool has_rows;
};

/* `<` is escaped so that no text from a log can end the script element that holds the JSON. */
static void put_json(FILE *out, json_object *object) {
    for (const char *at = report_json(object); *at; at++) {
        if (*at == '<')
            fputs("\\u003c", out);
        else
            fputc(*at, out);
    }
}

static void put_row(struct series *series, const struct run *run, const double *values,
                    size_t count) {
    fprintf(series->out, "%s[%d", series->has_rows ? ",\n" : "", run_number(series->summary, run));
    for (size_t i = 0; i < count; i++) {
        if (isfinite(values[i]))
            fprintf(series->out, ",%.12g", values[i]);
        else
            fputs(",null", series->out);
    }
    fputc(']', series->out);
    series->has_rows = true;
}
#define PUT_ROW(series, run, ...) \
    put_row(series, run, (double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__})))

static double known(int64_t value) { return value == ABSENT ? NAN : (double)value; }

static double x_of(int64_t time_us, struct place place) {
    return time_us == ABSENT ? (double)place.line : (double)time_us / 1e6;
}

static double entry_x(const struct entry *entry) {
    return x_of(entry->time_us, entry_place(entry));
}

/* Hands out the entries that a series wants, and says where its buckets end. */
struct buckets {
    struct replay replay;
    const struct entry *entry; /* the next to be taken, or NULL */
    bool (*wants)(const struct entry *entry);
    int64_t size, taken;
    const struct run *run; /* of the current bucket */
};

static void advance(struct buckets *buckets) {
    do buckets->entry = replay_next(&buckets->replay);
    while (buckets->entry && !buckets->wants(buckets->entry));
}

static void start_buckets(struct buckets *buckets, const struct summary *summary,
                          bool (*wants)(const struct entry *), int64_t entries, int64_t count) {
    *buckets = (struct buckets){.wants = wants, .size = entries / count + 1};
    replay_start(&buckets->replay, summary->log, &summary->range);
    advance(buckets);
}

static bool next_bucket(struct buckets *buckets) {
    buckets->taken = 0;
    buckets->run = buckets->entry ? buckets->entry->run : NULL;
    return buckets->entry != NULL;
}

static const struct entry *next_in_bucket(struct buckets *buckets) {
    if (buckets->taken > 0) advance(buckets);
    if (!buckets->entry || buckets->entry->run != buckets->run) return NULL;
    return buckets->taken++ < buckets->size ? buckets->entry : NULL;
}

static bool is_pause(const struct entry *entry) { return entry->event.type == EVENT_PAUSE; }
static bool has_heap(const struct entry *e) { return is_known(&e->event.sizes[SPACE_HEAP]); }
static bool has_rate(const struct entry *entry) { return entry->interval_us != ABSENT; }

/* [run, x, ms, kind, line] */
static void put_pauses(struct series *series) {
    const struct summary *summary = series->summary;
    struct buckets buckets;
    start_buckets(&buckets, summary, is_pause, summary->pauses.ms.count, BUCKETS);
    while (next_bucket(&buckets)) {
        struct {
            double x, ms, line;
        } longest[KIND_COUNT] = {0};
        for (const struct entry *entry; (entry = next_in_bucket(&buckets));) {
            const struct event *pause = &entry->event;
            if (event_ms(pause) > summary->top_ms) {
                PUT_ROW(series, entry->run, entry_x(entry), event_ms(pause), pause->kind,
                        (double)pause->line);
            } else if (event_ms(pause) >= longest[pause->kind].ms) {
                longest[pause->kind].x = entry_x(entry);
                longest[pause->kind].ms = event_ms(pause);
                longest[pause->kind].line = (double)pause->line;
            }
        }
        for (enum pause_kind kind = KIND_NONE; kind < KIND_COUNT; kind++)
            if (longest[kind].line > 0)
                PUT_ROW(series, buckets.run, longest[kind].x, longest[kind].ms, kind,
                        longest[kind].line);
    }
}

/* [run, x, before, after, capacity, metaspace], in kilobytes */
static void put_heap(struct series *series) {
    struct buckets buckets;
    start_buckets(&buckets, series->summary, has_heap, series->summary->used_kb[SPACE_HEAP].count,
                  BUCKETS);
    while (next_bucket(&buckets)) {
        double x = entry_x(buckets.entry), before = NAN, after = NAN, capacity = NAN, meta = NAN;
        for (const struct entry *entry; (entry = next_in_bucket(&buckets));) {
            const struct change *sizes = entry->event.sizes;
            before = fmax(before, known(sizes[SPACE_HEAP].before_kb));
            after = fmin(after, known(sizes[SPACE_HEAP].after_kb));
            capacity = fmax(capacity, known(sizes[SPACE_HEAP].capacity_kb));
            meta = fmax(meta, known(sizes[SPACE_META].after_kb));
        }
        PUT_ROW(series, buckets.run, x, before, after, capacity, meta);
    }
}

/* [run, x, allocated, promoted], in kilobytes a second. A bucket that holds little time is added to
 * the next, since stamps in milliseconds would make its rate mere noise. */
static void put_rates(struct series *series) {
    const struct summary *summary = series->summary;
    double min_seconds = fmax(0.01, summary->allocation.seconds / RATE_BUCKETS / 4);
    double allocated = 0, promoted = 0, seconds = 0, x = 0;
    struct buckets buckets;
    start_buckets(&buckets, summary, has_rate, summary->allocation.kb.count, RATE_BUCKETS);
    while (next_bucket(&buckets)) {
        for (const struct entry *entry; (entry = next_in_bucket(&buckets));) {
            allocated += (double)entry->allocated_kb;
            promoted += (double)greatest(0, entry->promoted_kb);
            seconds += (double)entry->interval_us / 1e6;
            x = entry_x(entry);
        }
        if (seconds >= min_seconds)
            PUT_ROW(series, buckets.run, x, round(allocated / seconds),
                    summary->promotion.kb.count ? round(promoted / seconds) : NAN);
        if (seconds >= min_seconds || !buckets.entry || buckets.entry->run != buckets.run)
            allocated = promoted = seconds = 0;
    }
}

/* [run, x, kilobytes] */
static void put_live_data(struct series *series) {
    const sample_list *live = &series->summary->live.heap.samples;
    for (size_t i = 0; i < live->count; i += live->count / BUCKETS + 1) {
        const struct sample *sample = &live->at[i];
        PUT_ROW(series, sample->run, x_of(sample->time_us, sample->place), (double)sample->kb);
    }
}

/* [run, x, end, outcome, line]: the longest of each bucket, where an aborted one counts as such. */
static void put_cycles(struct series *series) {
    const struct cycle *all = series->summary->cycles.all.at;
    size_t count = series->summary->cycles.all.count, size = count / BUCKETS + 1;
    for (size_t first = 0; first < count; first += size) {
        const struct cycle *worst = &all[first];
        for (size_t i = first; i < first + size && i < count; i++) {
            bool is_longer = all[i].end_us - all[i].start_us > worst->end_us - worst->start_us;
            if (all[i].outcome > worst->outcome || (all[i].outcome == worst->outcome && is_longer))
                worst = &all[i];
        }
        PUT_ROW(series, worst->run, x_of(worst->start_us, worst->first),
                x_of(worst->end_us, worst->last), worst->outcome, (double)worst->first.line);
    }
}

/* [run, x, end] */
static void put_runs(struct series *series) {
    for (size_t i = 0; i < series->summary->runs.count; i++) {
        const struct run_summary *run = &series->summary->runs.at[i];
        PUT_ROW(series, run->run, x_of(run->start_us, run->first), x_of(run->end_us, run->last));
    }
}

static void put_data(FILE *out, const struct summary *summary, json_object *report) {
    static const struct {
        const char *key;
        void (*put)(struct series *series);
    } all_series[] = {{"runs", put_runs},   {"pauses", put_pauses},  {"heap", put_heap},
                      {"rates", put_rates}, {"live", put_live_data}, {"cycles", put_cycles}};
    fprintf(out, "{\"collector\":\"%s\",\n\"report\":", collector_title(summary->collector));
    put_json(out, report);
    for (enum pause_kind kind = KIND_NONE; kind < KIND_COUNT; kind++)
        fprintf(out, "%s\"%s\"", kind == KIND_NONE ? ",\n\"kinds\":[" : ",", kind_id(kind));
    for (enum cycle_outcome outcome = CYCLE_UNFINISHED; outcome <= CYCLE_ABORTED; outcome++)
        fprintf(out, "%s\"%s\"", outcome == CYCLE_UNFINISHED ? "],\n\"outcomes\":[" : ",",
                outcome_id(outcome));
    for (size_t i = 0; i < COUNT_OF(all_series); i++) {
        fprintf(out, "],\n\"%s\":[", all_series[i].key);
        all_series[i].put(&(struct series){.out = out, .summary = summary});
    }
    fputs("]}", out);
}

void show_html(FILE *out, const struct summary *summary, json_object *report) {
    const char *mark = strstr(report_page_text, DATA_MARK);
    if (!mark) abort();
    fwrite(report_page_text, 1, (size_t)(mark - report_page_text), out);
    put_data(out, summary, report);
    fputs(mark + strlen(DATA_MARK), out);
}
