#include <stdlib.h>
#include <string.h>

#include "show/show.h"

enum { COLUMNS = 100, MAX_ROWS = 4 };

struct screen {
    FILE *out;
    json_object *report;
    bool names_files;
};

static json_object *item_at(json_object *object, const char *list, size_t index) {
    return json_object_array_get_idx(report_at(object, list), index);
}

#define SIZE_AT(object, path) SIZE(report_number(object, path))
#define DURATION_AT(object, path) DURATION(report_number(object, path))

static bool has(json_object *object, const char *path) { return report_at(object, path) != NULL; }

/* Prints a paragraph, broken between words, and frees it. */
static void print_wrapped(FILE *out, int first_indent, int indent, char *paragraph) {
    for (const char *rest = paragraph; *rest; first_indent = indent) {
        size_t length = strlen(rest), room = (size_t)(COLUMNS - first_indent);
        const char *space = length > room ? memrchr(rest, ' ', room + 1) : NULL;
        if (space) length = (size_t)(space - rest);
        fprintf(out, "%*s%.*s\n", first_indent, "", (int)length, rest);
        rest += length + (space != NULL);
    }
    free(paragraph);
}

static char *place_text(const struct screen *screen, json_object *place) {
    const char *file = screen->names_files ? report_text(place, "/file") : NULL;
    return text_of("%s%s%s", file ? file : "line ", file ? ":" : "", report_text(place, "/line"));
}

static void print_finding(const struct screen *screen, json_object *finding) {
    print_wrapped(screen->out, 0, 2,
                  text_of("* %s [%s]. %s", report_text(finding, "/title"),
                          report_text(finding, "/id"), report_text(finding, "/summary")));
    char *evidence = NULL;
    size_t length;
    FILE *line = must_have(open_memstream(&evidence, &length));
    for (size_t i = 0; i < report_length(finding, "/evidence") && i < WITNESSES; i++) {
        json_object *piece = item_at(finding, "/evidence", i);
        char *place = place_text(screen, piece);
        if (i == 0)
            fprintf(line, "At %s: %s", place, report_text(piece, "/text"));
        else
            fprintf(line, "%s%s", i == 1 ? "; also " : ", ", place);
        free(place);
    }
    fputc('.', line);
    fclose(line);
    print_wrapped(screen->out, 2, 2, must_have(evidence));
    print_wrapped(screen->out, 2, 2, text_of("Next: %s", report_text(finding, "/next_step")));
}

static void print_pause_row(FILE *out, const char *name, json_object *group) {
    fprintf(out, "%-21s%9s%14.3f%12.3f%12.3f%12.3f%12.3f\n", name, report_text(group, "/count"),
            report_number(group, "/total_ms"), report_number(group, "/p50_ms"),
            report_number(group, "/p95_ms"), report_number(group, "/p99_ms"),
            report_number(group, "/max_ms"));
}

static void print_pauses(FILE *out, json_object *pauses) {
    size_t kinds = report_length(pauses, "/by_kind");
    if (kinds == 0) return;
    fprintf(out, "\n%-21s%9s%14s%12s%12s%12s%12s\n", "Pauses (ms)", "count", "total", "p50", "p95",
            "p99", "max");
    if (kinds > 1) print_pause_row(out, "  all", pauses);
    for (size_t i = 0; i < kinds; i++) {
        json_object *kind = item_at(pauses, "/by_kind", i);
        print_pause_row(out, label_of("  %s", report_text(kind, "/name")).text, kind);
    }
    fputc('\n', out);
}

/* As many of a list's first items as fit on a line, each with its share of the pause time. */
static void print_shares(const struct screen *screen, const char *heading, const char *list) {
    double total_ms = report_number(screen->report, "/pauses/total_ms");
    int column = 0;
    for (size_t i = 0; i < report_length(screen->report, list) && total_ms > 0; i++) {
        json_object *item = item_at(screen->report, list, i);
        const char *name = report_text(item, "/name");
        if (column + (int)strlen(name) + (int)sizeof ", 100%" > COLUMNS) break;
        if (!*name) continue;
        column += column ? fprintf(screen->out, ", ") : fprintf(screen->out, "%-12s", heading);
        column += fprintf(screen->out, "%s %.0f%%", name,
                          100 * report_number(item, "/total_ms") / total_ms);
    }
    if (column) fputc('\n', screen->out);
}

static void print_throughput(const struct screen *screen) {
    json_object *window = report_at(screen->report, "/throughput/worst_window");
    if (!has(screen->report, "/throughput/percent")) return;
    fprintf(screen->out, "Throughput  %.3f%%",
            report_number(screen->report, "/throughput/percent"));
    if (window) {
        char *place = place_text(screen, window);
        fprintf(screen->out, "; %.3f%% in the worst %s s, from %s",
                report_number(window, "/percent"), report_text(window, "/seconds"), place);
        free(place);
    }
    fputc('\n', screen->out);
}

static void print_rates(FILE *out, json_object *report) {
    if (has(report, "/allocation/kb_per_s")) {
        fprintf(out, "Rates       allocation %s/s", SIZE_AT(report, "/allocation/kb_per_s"));
        if (has(report, "/promotion/kb_per_s"))
            fprintf(out, ", promotion %s/s", SIZE_AT(report, "/promotion/kb_per_s"));
        fputc('\n', out);
    }
    if (has(report, "/promotion/total_kb"))
        fprintf(out, "Old         %s promoted (%s a young pause, at most %s); %s freed in pauses\n",
                SIZE_AT(report, "/promotion/total_kb"), SIZE_AT(report, "/promotion/mean_kb"),
                SIZE_AT(report, "/promotion/max_kb"), SIZE_AT(report, "/old_freed/total_kb"));
}

static void print_heap(FILE *out, json_object *report) {
    if (!has(report, "/heap/peak_kb")) return;
    fprintf(out, "Heap        at most %s used", SIZE_AT(report, "/heap/peak_kb"));
    if (has(report, "/heap/capacity_kb"))
        fprintf(out, " of %s", SIZE_AT(report, "/heap/capacity_kb"));
    if (has(report, "/live_data/last_kb"))
        fprintf(out, "; live data %s", SIZE_AT(report, "/live_data/last_kb"));
    double slope_kb = report_number(report, "/live_data/kb_per_hour");
    if (!isnan(slope_kb) && report_number(report, "/seconds") >= 600)
        fprintf(out, " (%s%s an hour)", slope_kb >= 0 ? "+" : "", SIZE(slope_kb));
    if (has(report, "/metaspace/last_kb"))
        fprintf(out, "; class metadata %s", SIZE_AT(report, "/metaspace/last_kb"));
    fputc('\n', out);
}

static void print_survivors(FILE *out, json_object *survivors) {
    if (!has(survivors, "/mean_threshold")) return;
    fprintf(out, "Survivors   mean threshold %.1f of %s",
            report_number(survivors, "/mean_threshold"), report_text(survivors, "/max_threshold"));
    for (size_t i = 0; i < report_length(survivors, "/ages") && i < MAX_ROWS; i++) {
        json_object *age = item_at(survivors, "/ages", i);
        fprintf(out, "%s age %s %s", i ? "," : ";", report_text(age, "/age"),
                SIZE_AT(age, "/mean_kb"));
    }
    fputc('\n', out);
}

static void print_cycles_and_stops(FILE *out, json_object *report) {
    if (report_number(report, "/cycles/count") > 0) {
        fprintf(out, "Cycles      %s: %s completed, %s aborted",
                report_text(report, "/cycles/count"), report_text(report, "/cycles/completed"),
                report_text(report, "/cycles/aborted"));
        if (has(report, "/cycles/mean_s"))
            fprintf(out, "; %s on average, %s at most",
                    DURATION(report_number(report, "/cycles/mean_s") * 1e3),
                    DURATION(report_number(report, "/cycles/max_s") * 1e3));
        fputc('\n', out);
    }
    if (report_number(report, "/safepoints/count") > 0)
        fprintf(out, "Safepoints  %s, pauses included: %s in all, %s at most\n",
                report_text(report, "/safepoints/count"),
                DURATION_AT(report, "/safepoints/total_ms"),
                DURATION_AT(report, "/safepoints/max_ms"));
}

static void print_runs(const struct screen *screen) {
    size_t listed = report_length(screen->report, "/runs/list");
    if (listed < 2) return;
    for (size_t i = 0; i < listed && i < MAX_ROWS; i++) {
        json_object *run = item_at(screen->report, "/runs/list", i);
        char *place = place_text(screen, run);
        fprintf(screen->out, "Run %-8s%s%s%s from %s: %s pause%s, %s full, %s at most\n",
                report_text(run, "/run"), report_text(run, "/source"),
                has(run, "/source") ? ", " : "", report_text(run, "/collector"), place,
                report_text(run, "/pauses/count"), plural(report_number(run, "/pauses/count")),
                report_text(run, "/pauses/full"), DURATION_AT(run, "/pauses/max_ms"));
        free(place);
    }
    if (listed > MAX_ROWS)
        fputs("            (--json and --html list the other runs)\n", screen->out);
}

static void print_heading(FILE *out, const struct summary *summary, json_object *report) {
    double pauses = report_number(report, "/pauses/count");
    double runs = report_number(report, "/runs/count");
    fprintf(out, "%s: %.0f pause%s, %s full", collector_title(summary->collector), pauses,
            plural(pauses), report_text(report, "/pauses/full"));
    if (has(report, "/seconds"))
        fprintf(out, ", over %s", DURATION(report_number(report, "/seconds") * 1e3));
    if (runs > 1) fprintf(out, " in %.0f JVM runs", runs);
    fputs("\n\n", out);
}

void show_text(FILE *out, const struct summary *summary, json_object *report) {
    struct screen screen = {out, report, report_length(report, "/input/files") > 1};
    print_heading(out, summary, report);
    size_t findings = report_length(report, "/findings");
    if (findings == 0) fputs("No findings.\n", out);
    for (size_t i = 0; i < findings; i++) print_finding(&screen, item_at(report, "/findings", i));
    print_pauses(out, report_at(report, "/pauses"));
    print_shares(&screen, "Causes", "/pauses/by_cause");
    print_shares(&screen, "Phases", "/phases");
    print_throughput(&screen);
    print_rates(out, report);
    print_heap(out, report);
    print_survivors(out, report_at(report, "/survivors"));
    print_cycles_and_stops(out, report);
    print_runs(&screen);
    double unknown = report_number(report, "/input/unknown_lines");
    double unreadable = report_number(report, "/unreadable/count");
    if (unknown > 0 || unreadable > 0)
        fprintf(out, "Input       %s lines: %.0f of no known kind; %.0f unreadable record%s\n",
                report_text(report, "/input/lines"), unknown, unreadable, plural(unreadable));
}
