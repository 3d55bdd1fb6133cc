/* Fills in the page (page/) with one log, or two to compare.
 *
 * The page holds the JSON report and every event, so that it can work out the figures of any range.
 * To stay small enough to send, a long log gives up, in this order: the text of its shorter events,
 * their details, the last digits of durations and sizes, and its shorter safepoints and concurrent
 * phases. It never gives up a pause or a stall. */
#include <stdlib.h>
#include <string.h>

#include "show/html_parts.h"
#include "show/show.h"

extern const char report_page_text[]; /* made by embed_page.cmake */
static const char DATA_MARK[] = "{\"data\": \"goes here\"}";

enum {
    DATA_BYTES = 9700000, /* with the scripts, under 10 MB */
    MAX_EXACT_EVENTS = 400000,
    MAX_DETAILED_EVENTS = 400000,
};
static const double SHRINK = 0.9; /* aim below the room: longer events often take more of it */

static double bytes_of(json_object *object) { return (double)strlen(report_json(object)); }

static int64_t unit_for(const struct summary *summary, double steps) {
    int64_t unit_kb = 1;
    while ((double)unit_kb * 2 * steps <= summary->used_kb[SPACE_HEAP].max) unit_kb *= 2;
    return unit_kb;
}

/* What the details and the text that are always kept will take. */
static double reserved_bytes(const struct ranking *ranking) {
    double bytes;
    json_object_put(pack_lines(ranking, 0, 0, INFINITY, &bytes));
    json_object *details = pack_details(ranking, 0, 0);
    bytes += bytes_of(details);
    json_object_put(details);
    return bytes;
}

/* Returns the share of minor events that there was room for. */
static double put_events(json_object *data, const struct ranking *ranking, double room) {
    const struct summary *summary = ranking->summary;
    const struct precision ladder[] = {{1, 1, 1},
                                       {1000, 1, 1},
                                       {1000, unit_for(summary, 2048), 1},
                                       {1000, unit_for(summary, 256), 1},
                                       {1000, unit_for(summary, 256), 0}};
    for (size_t i = ranking->ranks.count > MAX_EXACT_EVENTS;; i++) {
        json_object *events = add_member(data, "events", pack_events(ranking, &ladder[i]));
        if (bytes_of(events) <= room || i + 1 == COUNT_OF(ladder)) return ladder[i].minor_share;
    }
}

/* Below a thousandth, hardly more is kept than at zero. */
static double shrunk(double share, double bytes, double room) {
    share *= SHRINK * room / bytes;
    return share < 0.001 ? 0 : share;
}

/* Returns the share of events that there was room for. */
static double put_details(json_object *data, const struct ranking *ranking, double minor_share,
                          double room) {
    double share = fmin(1, MAX_DETAILED_EVENTS / ((double)ranking->ranks.count + 1));
    for (;;) {
        double bytes =
            bytes_of(add_member(data, "details", pack_details(ranking, minor_share, share)));
        if (bytes <= room || share == 0) return share;
        share = shrunk(share, bytes, room);
    }
}

static void put_lines(json_object *data, const struct ranking *ranking, double minor_share,
                      double share, double room) {
    json_object *lines;
    double bytes;
    while (!(lines = pack_lines(ranking, minor_share, share, share > 0 ? room : INFINITY, &bytes)))
        share = shrunk(share, bytes, room);
    add_member(data, "lines", lines);
    add_real(data, "quotedShare", share);
}

static void put_names(json_object *list, const struct names *names) {
    for (name_id name = NAME_NONE; name < names_count(names); name++)
        add_member(list, NULL, must_have(json_object_new_string(names_text(names, name))));
}

static void put_bound(json_object *data, const char *key, const struct bound *bound) {
    if (bound->clock == BOUND_NONE) return;
    struct label date = date_label(bound->us, 0);
    char *zone = strchr(date.text, '+');
    if (zone && bound->clock == BOUND_LOCAL_DATE) *zone = '\0';
    struct label uptime = label_of("%.15g s", (double)bound->us / 1e6);
    add_text(data, key, bound->clock == BOUND_ELAPSED ? uptime.text : date.text);
}

static json_object *pack_runs(const struct summary *summary) {
    static const struct column columns[] = {{"run", AS_STEPS},  {"startUs", AS_IS},
                                            {"endUs", AS_IS},   {"source", AS_IS},
                                            {"version", AS_IS}, {"collector", AS_IS}};
    struct table *table = table_create(columns, COUNT_OF(columns));
    for (size_t i = 0; i < summary->runs.count; i++) {
        const struct run_summary *run = &summary->runs.at[i];
        table_add_row(table, (int64_t[]){run_number(summary, run->run), cell_of(run->start_us),
                                         cell_of(run->end_us), run->run->first->source,
                                         run->run->jvm.version, run->run->jvm.collector});
    }
    return table_finish(table);
}

static json_object *pack_cycles(const struct summary *summary) {
    static const struct column columns[] = {
        {"run", AS_STEPS},      {"file", AS_STEPS},    {"line", AS_STEPS}, {"lastFile", AS_STEPS},
        {"lines", AS_IS},       {"startUs", AS_STEPS}, {"us", AS_IS},      {"pauses", AS_IS},
        {"mixedPauses", AS_IS}, {"pauseUs", AS_IS},    {"outcome", AS_IS}, {"isPartial", AS_IS},
        {"gcId", AS_STEPS}};
    struct table *table = table_create(columns, COUNT_OF(columns));
    int64_t file = 0;
    for (size_t i = 0; i < summary->cycles.all.count; i++) {
        const struct cycle *cycle = &summary->cycles.all.at[i];
        file = file_number(summary->log, cycle->first.file, file);
        table_add_row(
            table, (int64_t[]){run_number(summary, cycle->run), file, cycle->first.line,
                               file_number(summary->log, cycle->last.file, file),
                               cycle->last.line - cycle->first.line, cell_of(cycle->start_us),
                               cycle->start_us == ABSENT ? EMPTY : cycle->end_us - cycle->start_us,
                               cycle->pauses, cycle->mixed_pauses, llround(cycle->pause_ms * 1000),
                               cycle->outcome, cycle->is_partial, cell_of(cycle->gc_id)});
    }
    return table_finish(table);
}

static json_object *pack_live_data(const struct summary *summary) {
    static const struct column columns[] = {{"run", AS_STEPS},
                                            {"file", AS_STEPS},
                                            {"line", AS_STEPS},
                                            {"timeMs", AS_STEPS},
                                            {"kb", AS_STEPS}};
    struct table *table = table_create(columns, COUNT_OF(columns));
    const sample_list *samples = &summary->live.heap.samples;
    int64_t file = 0;
    for (size_t i = 0; i < samples->count; i++) {
        const struct sample *sample = &samples->at[i];
        file = file_number(summary->log, sample->place.file, file);
        table_add_row(table, (int64_t[]){run_number(summary, sample->run), file, sample->place.line,
                                         sample->time_us == ABSENT ? EMPTY : sample->time_us / 1000,
                                         sample->kb});
    }
    return table_finish(table);
}

static json_object *describe_log(const struct summary *summary, json_object *report, double room) {
    json_object *data = must_have(json_object_new_object());
    add_shared(data, "report", report);
    add_text(data, "collector", collector_title(summary->collector));
    put_bound(data, "from", &summary->range.from);
    put_bound(data, "to", &summary->range.to);
    if (summary->range.run) add_whole(data, "run", (int64_t)summary->range.run);
    add_whole(data, "runCount", (int64_t)summary->log->runs.count);
    put_names(add_list(data, "names"), summary->log->names);
    json_object *collectors = add_list(data, "collectors");
    for (enum collector collector = COLLECTOR_UNKNOWN; collector < COLLECTOR_COUNT; collector++)
        add_text(collectors, NULL, collector_title(collector));
    add_member(data, "runs", pack_runs(summary));
    add_member(data, "cycles", pack_cycles(summary));
    add_member(data, "live", pack_live_data(summary));

    struct ranking ranking;
    ranking_make(&ranking, summary, report);
    double reserved = reserved_bytes(&ranking);
    double minor_share = put_events(data, &ranking, room - reserved - bytes_of(data));
    double share = put_details(data, &ranking, minor_share, (room - reserved - bytes_of(data)) / 2);
    put_lines(data, &ranking, minor_share, share, room - bytes_of(data));
    ranking_destroy(&ranking);
    return data;
}

/* `<` is escaped so that no text from a log can end the script element that holds the JSON. */
static void write_json(FILE *out, json_object *object) {
    for (const char *at = report_json(object); *at;) {
        size_t plain = strcspn(at, "<");
        fwrite(at, 1, plain, out);
        at += plain;
        for (; *at == '<'; at++) fputs("\\u003c", out);
    }
}

static void write_page(FILE *out, size_t count, const struct summary *const *summaries,
                       json_object *const *reports) {
    json_object *logs = must_have(json_object_new_array());
    for (size_t i = 0; i < count; i++)
        add_member(logs, NULL, describe_log(summaries[i], reports[i], DATA_BYTES / (double)count));
    const char *mark = strstr(report_page_text, DATA_MARK);
    if (!mark) abort();
    fwrite(report_page_text, 1, (size_t)(mark - report_page_text), out);
    write_json(out, logs);
    fputs(mark + strlen(DATA_MARK), out);
    json_object_put(logs);
}

void show_html(FILE *out, const struct summary *summary, json_object *report) {
    write_page(out, 1, &summary, &report);
}

void show_comparison_html(FILE *out, const struct summary *summaries[2], json_object *reports[2]) {
    write_page(out, 2, summaries, reports);
}
