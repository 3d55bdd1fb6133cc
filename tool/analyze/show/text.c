#include <stdlib.h>
#include <string.h>

#include "show/screen.h"
#include "show/show.h"

/* These keep the report to one screen. */
enum { SCREEN_LINES = 40, MAX_ROWS = 4, FULLY_TOLD_ROOTS = 2 };

enum brevity { ALL, NO_AGES, BRIEF_SYMPTOMS, NO_SHARES, NO_KINDS, NO_MINOR_STEPS };

struct screen {
    FILE *out;
    json_object *report;
    enum brevity brevity; /* each step leaves more out */
};

#define SIZE_AT(object, path) SIZE(report_number(object, path))
#define DURATION_AT(object, path) DURATION(report_number(object, path))

static bool has(json_object *object, const char *path) { return report_at(object, path) != NULL; }

static char *finding_text(const struct screen *screen, json_object *finding, char bullet) {
    char *text =
        text_of("%c %s [%s]", bullet, report_text(finding, "/title"), report_text(finding, "/id"));
    if (report_number(screen->report, "/runs/count") > 1 && !has(finding, "/cause")) {
        size_t others = report_length(finding, "/runs") - 1;
        text_append(&text, " ", "in run %s", report_text(finding, "/run"));
        if (others > 0) text_append(&text, " ", "and %s", COUNTED((int64_t)others, "other"));
    }
    text_append(&text, ". ", "%s", report_text(finding, "/summary"));
    return text;
}

static void print_evidence(const struct screen *screen, json_object *finding) {
    json_object *began = report_at(finding, "/began"), *worst = report_at(finding, "/evidence/0");
    char *when = moment_text(screen->report, began), *place = place_text(screen->report, worst);
    char *text = report_number(began, "/line") == report_number(worst, "/line")
                     ? text_of("At %s", when)
                     : text_of("Began at %s. At %s", when, place);
    text_append(&text, ": ", "%s.", report_text(worst, "/text"));
    print_wrapped(screen->out, 2, 2, text);
    free(when);
    free(place);
}

/* A symptom's step is left out where it is its root's. */
static void print_findings(const struct screen *screen) {
    const char *roots_step = "";
    size_t roots = 0;
    for (size_t i = 0; i < report_length(screen->report, "/findings"); i++) {
        json_object *finding = report_item(screen->report, "/findings", i);
        const char *step = report_text(finding, "/next_step");
        bool is_root = !has(finding, "/cause");
        char *text = finding_text(screen, finding, is_root ? '*' : '-');
        if (is_root && ++roots <= FULLY_TOLD_ROOTS) {
            print_wrapped(screen->out, 0, 2, text);
            print_evidence(screen, finding);
            print_wrapped(screen->out, 2, 2, text_of("Next: %s", step));
        } else {
            char *place = place_text(screen->report, report_at(finding, "/evidence/0"));
            bool has_step = is_root || strcmp(step, roots_step) != 0;
            char *first_end = strstr(strstr(text, "]. ") ? strstr(text, "]. ") + 2 : text, ". ");
            if (first_end && !has_step && screen->brevity >= BRIEF_SYMPTOMS) first_end[1] = '\0';
            text_append(&text, " ", "See %s.", place);
            if (has_step && screen->brevity < NO_MINOR_STEPS)
                text_append(&text, " ", "Next: %s", step);
            print_wrapped(screen->out, is_root ? 0 : 2, is_root ? 2 : 4, text);
            free(place);
        }
        if (is_root) roots_step = step;
    }
    if (roots == 0) fputs("No findings.\n", screen->out);
    for (size_t i = 0; i < report_length(screen->report, "/notes"); i++)
        print_wrapped(
            screen->out, 0, 2,
            text_of("Note: %s", report_text(report_item(screen->report, "/notes", i), "")));
}

static void print_pause_row(FILE *out, const char *name, json_object *group) {
    fprintf(out, "%-21s%9s%14.3f%12.3f%12.3f%12.3f%12.3f\n", name, report_text(group, "/count"),
            report_number(group, "/total_ms"), report_number(group, "/p50_ms"),
            report_number(group, "/p95_ms"), report_number(group, "/p99_ms"),
            report_number(group, "/max_ms"));
}

static void print_pauses(FILE *out, json_object *pauses, bool by_kind) {
    size_t kinds = report_length(pauses, "/by_kind");
    if (kinds == 0) return;
    fprintf(out, "\n%-21s%9s%14s%12s%12s%12s%12s\n", "Pauses (ms)", "count", "total", "p50", "p95",
            "p99", "max");
    if (kinds > 1) print_pause_row(out, "  all", pauses);
    for (size_t i = 0; i < kinds && (by_kind || kinds == 1); i++) {
        json_object *kind = report_item(pauses, "/by_kind", i);
        print_pause_row(out, label_of("  %s", report_text(kind, "/name")).text, kind);
    }
    fputc('\n', out);
}

/* As many of a list's first items as fit on a line, each with its share of the pause time. */
static void print_shares(const struct screen *screen, const char *heading, const char *list) {
    double total_ms = report_number(screen->report, "/pauses/total_ms");
    int column = 0;
    for (size_t i = 0; i < report_length(screen->report, list) && total_ms > 0; i++) {
        json_object *item = report_item(screen->report, list, i);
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
        char *place = place_text(screen->report, window);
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
    if (has(report, "/metaspace/last_kb"))
        fprintf(out, "; class metadata %s", SIZE_AT(report, "/metaspace/last_kb"));
    fputc('\n', out);
    if (!has(report, "/live_data/summary")) return;
    char *text = text_of("%-12s%s", "Live data",
                         report_text(report, "/live_data/summary") + strlen("Live data "));
    if (report_number(report, "/runs/count") > 1)
        text_append(&text, " ", "(Run %s.)", report_text(report, "/live_data/run"));
    print_wrapped(out, 0, 12, text);
}

static void print_survivors(FILE *out, json_object *survivors) {
    if (!has(survivors, "/mean_threshold")) return;
    fprintf(out, "Survivors   mean threshold %.1f of %s",
            report_number(survivors, "/mean_threshold"), report_text(survivors, "/max_threshold"));
    for (size_t i = 0; i < report_length(survivors, "/ages") && i < MAX_ROWS; i++) {
        json_object *age = report_item(survivors, "/ages", i);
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
    if (report_number(report, "/stalls/count") > 0)
        fprintf(out, "Stalls      %s, with pacing: %s over all threads, %s at most\n",
                report_text(report, "/stalls/count"), DURATION_AT(report, "/stalls/total_ms"),
                DURATION_AT(report, "/stalls/max_ms"));
}

static void print_run(const struct screen *screen, json_object *run) {
    char *name = has(run, "/source") ? text_of("%s", report_text(run, "/source"))
                                     : place_text(screen->report, run);
    char *ids = joined_text(report_at(run, "/findings"), "/id", ", ");
    char *text = text_of("Run %-8s%s: %s, %s full, %s at most", report_text(run, "/run"), name,
                         COUNTED((int64_t)report_number(run, "/pauses/count"), "pause"),
                         report_text(run, "/pauses/full"), DURATION_AT(run, "/pauses/max_ms"));
    if (has(run, "/throughput/percent"))
        text_append(&text, ", ", "%.1f%%", report_number(run, "/throughput/percent"));
    text_append(&text, "; ", "%s", ids ? ids : "healthy");
    print_wrapped(screen->out, 0, 12, text);
    free(name);
    free(ids);
}

/* If not all fit, those with findings go first. */
static void print_runs(const struct screen *screen) {
    size_t listed = report_length(screen->report, "/runs/list"), printed = 0;
    for (int pass = 0; pass < 2 && listed > 1; pass++) {
        for (size_t i = 0; i < listed && printed < MAX_ROWS; i++) {
            json_object *run = report_item(screen->report, "/runs/list", i);
            bool goes_first = listed <= MAX_ROWS || report_length(run, "/findings") > 0;
            if (goes_first != (pass == 0)) continue;
            print_run(screen, run);
            printed++;
        }
    }
    if (listed > MAX_ROWS)
        fputs("            (--json and --html list the other runs; --run picks one)\n",
              screen->out);
}

static void print_input(FILE *out, json_object *report) {
    double unknown = report_number(report, "/input/unknown_lines");
    double repeated = report_number(report, "/input/repeated_lines");
    double unreadable = report_number(report, "/unreadable/count");
    if (unknown == 0 && repeated == 0 && unreadable == 0) return;
    fprintf(out, "Input       %s lines: %.0f of no known kind", report_text(report, "/input/lines"),
            unknown);
    if (repeated > 0) fprintf(out, ", %.0f delivered twice", repeated);
    fprintf(out, "; %.0f unreadable record%s\n", unreadable, plural(unreadable));
}

static void print_report(const struct screen *screen) {
    FILE *out = screen->out;
    json_object *report = screen->report;
    print_wrapped(out, 0, 2, heading_text(report));
    fputc('\n', out);
    print_findings(screen);
    print_pauses(out, report_at(report, "/pauses"), screen->brevity < NO_KINDS);
    if (screen->brevity < NO_SHARES) {
        print_shares(screen, "Causes", "/pauses/by_cause");
        print_shares(screen, "Phases", "/phases");
    }
    print_throughput(screen);
    if (screen->brevity < NO_SHARES) print_rates(out, report);
    print_heap(out, report);
    if (screen->brevity < NO_AGES) print_survivors(out, report_at(report, "/survivors"));
    if (screen->brevity < NO_KINDS) print_cycles_and_stops(out, report);
    print_runs(screen);
    print_input(out, report);
    print_advice(out, report);
}

void show_text(FILE *out, json_object *report) {
    for (enum brevity brevity = ALL;; brevity++) {
        char *text = NULL;
        size_t length, lines = 0;
        struct screen screen = {must_have(open_memstream(&text, &length)), report, brevity};
        print_report(&screen);
        fclose(screen.out);
        for (const char *at = must_have(text); (at = strchr(at, '\n')); at++) lines++;
        bool is_final = lines <= SCREEN_LINES || brevity == NO_MINOR_STEPS;
        if (is_final) fputs(text, out);
        free(text);
        if (is_final) return;
    }
}
