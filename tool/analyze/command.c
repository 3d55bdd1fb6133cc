/* `tenure analyze` and `tenure compare`: read/ turns text into the events of model/, study/ works
 * out the figures, findings and advice, and show/ presents them. */
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "options.h"
#include "read/input.h"
#include "show/comparison.h"
#include "show/show.h"
#include "watch.h"

enum { MAX_WARNINGS = 5 };

static bool is_stdout(const char *path) { return path && !strcmp(path, "-"); }

static void warn_of(const struct losses *losses) {
    for (int i = 0; i < least(losses->count, MAX_WARNINGS); i++) {
        const struct loss *loss = &losses->first[i];
        complain("warning: %s, line %" PRId64 ": %s", loss->place.file, loss->place.line,
                 loss->reason);
    }
    if (losses->count > MAX_WARNINGS)
        complain("warning: and %" PRId64 " more like that; see --json",
                 losses->count - MAX_WARNINGS);
}

/* A range that holds nothing is a mistake, and must not pass for a healthy log. */
static bool check_range(const struct summary *summary) {
    const struct range *range = &summary->range;
    if (summary->runs.count > 0 || (!range->from.clock && !range->to.clock)) return true;
    const struct run *run = &summary->log->runs.at[range->run ? range->run - 1 : 0];
    const struct stamp *first = &run->first->first, *last = &run->last->last;
    if (first->date_us == ABSENT && first->uptime_us == ABSENT)
        complain("--from and --to need a log with time stamps");
    else if (range->from.clock <= BOUND_ELAPSED && range->to.clock <= BOUND_ELAPSED &&
             first->uptime_us != ABSENT)
        complain("no event is in that range; the log runs from %.3f s to %.3f s",
                 (double)first->uptime_us / 1e6, (double)last->uptime_us / 1e6);
    else if (first->date_us == ABSENT)
        complain("the log has no dates; give --from and --to as uptimes");
    else
        complain("no event is in that range; the log runs from %s to %s",
                 date_label(first->date_us, 0).text, date_label(last->date_us, 0).text);
    return false;
}

/* A pod that has restarted has several runs, and the last is taken. */
static bool find_run(const struct gc_log *log, const char *wanted, struct range *range) {
    if (!wanted) return true;
    char *end;
    size_t number = strtoul(wanted, &end, 10);
    range->run = *end == '\0' && number <= log->runs.count ? number : 0;
    for (size_t i = 0; i < log->runs.count && *end != '\0'; i++) {
        name_id source = log->runs.at[i].first->source;
        if (!strstr(names_text(log->names, source), wanted)) continue;
        name_id earlier = range->run ? log->runs.at[range->run - 1].first->source : source;
        if (earlier != source) {
            complain("--run %s fits both %s and %s", wanted, names_text(log->names, earlier),
                     names_text(log->names, source));
            return false;
        }
        range->run = i + 1;
    }
    if (!range->run)
        complain("--run %s fits none of the log's %s", wanted,
                 COUNTED((int64_t)log->runs.count, "run"));
    return range->run != 0;
}

/* One log, and all that follows from it. */
struct analysis {
    struct gc_log *log;
    struct summary *summary;
    json_object *report;
};

static bool read_log(struct gc_log *log, const struct analyze_options *options, char *const *paths,
                     size_t path_count) {
    const char *outputs[2];
    size_t output_count = 0;
    if (options->html && !is_stdout(options->html)) outputs[output_count++] = options->html;
    if (options->csv && !is_stdout(options->csv)) outputs[output_count++] = options->csv;
    if (!spares_inputs(options->paths.at, options->paths.count, outputs, output_count))
        return false;
    if (options->html) log->transcript = transcript_create();
    return options->follow ? watch_log(log, options)
                           : read_inputs(log, paths, path_count, outputs, output_count);
}

/* Returns false after a message. The analysis must be destroyed either way. */
static bool analyze(struct analysis *analysis, const struct analyze_options *options,
                    char *const *paths, size_t path_count) {
    struct gc_log *log = analysis->log = gc_log_create();
    bool is_read = read_log(log, options, paths, path_count);
    warn_of(&log->unreadable);
    warn_of(&log->missing);
    struct range range = options->range;
    if (!is_read || !find_run(log, options->run, &range)) return false;
    analysis->summary = summarize(log, &range, options->pause_goal_ms);
    if (!check_range(analysis->summary)) return false;
    analysis->report = report_make(analysis->summary);
    return true;
}

static void analysis_destroy(struct analysis *analysis) {
    json_object_put(analysis->report);
    if (analysis->summary) summary_destroy(analysis->summary);
    if (analysis->log) gc_log_destroy(analysis->log);
}

static FILE *open_output(const char *path) {
    FILE *out = is_stdout(path) ? stdout : fopen(path, "we");
    if (!out) complain("cannot write %s: %s", path, strerror(errno));
    return out;
}

static bool close_output(FILE *out, const char *path) {
    if (out == stdout) return true; /* main() checks it */
    bool has_failed = ferror(out);
    has_failed |= fclose(out) != 0;
    if (has_failed) complain("cannot write %s: %s", path, strerror(errno));
    return !has_failed;
}

static bool write_files(const struct analyze_options *options, const struct summary *summary,
                        json_object *report) {
    if (options->html) {
        FILE *out = open_output(options->html);
        if (out) show_html(out, summary, report);
        if (!out || !close_output(out, options->html)) return false;
    }
    if (!options->csv) return true;
    FILE *out = open_output(options->csv);
    if (out) show_csv(out, summary);
    return out && close_output(out, options->csv);
}

static bool present(const struct analyze_options *options, const struct analysis *analysis) {
    if (options->explain) show_explanation(stdout, analysis->summary);
    if (options->json)
        puts(report_json(analysis->report));
    else if (!writes_file_to_stdout(options))
        show_text(stdout, analysis->report);
    fflush(stdout); /* so that a failure is the last thing on the screen */
    bool is_written = write_files(options, analysis->summary, analysis->report);
    return gate_check(&options->gate, analysis->report, NULL) && is_written;
}

static bool present_both(const struct analyze_options *options, const struct analysis *sides) {
    const struct summary *summaries[SIDES] = {sides[BEFORE].summary, sides[AFTER].summary};
    json_object *reports[SIDES] = {sides[BEFORE].report, sides[AFTER].report};
    json_object *comparison = comparison_make(reports);
    if (options->json)
        puts(report_json(comparison));
    else if (!writes_file_to_stdout(options))
        show_comparison(stdout, comparison);
    json_object_put(comparison);
    fflush(stdout);
    FILE *page = options->html ? open_output(options->html) : NULL;
    if (page) show_comparison_html(page, summaries, reports);
    bool is_written = !options->html || (page && close_output(page, options->html));
    return gate_check(&options->gate, reports[AFTER], reports[BEFORE]) && is_written;
}

static bool run(const struct analyze_options *options) {
    struct analysis sides[SIDES] = {0};
    char *const *paths = options->paths.at;
    bool succeeds =
        options->compares
            ? analyze(&sides[BEFORE], options, &paths[BEFORE], 1) &&
                  analyze(&sides[AFTER], options, &paths[AFTER], 1) && present_both(options, sides)
            : analyze(sides, options, paths, options->paths.count) && present(options, sides);
    for (enum side side = BEFORE; side < SIDES; side++) analysis_destroy(&sides[side]);
    return succeeds;
}

static int run_command_line(bool compares, int argc, char **argv) {
    setlocale(LC_CTYPE, "C.UTF-8"); /* for names in logs and archives; numbers stay as in C */
    command_name = argv[0];
    struct analyze_options options = {.compares = compares};
    enum exit_status status = STATUS_DONE;
    if (!analyze_options_parse(&options, argc, argv))
        status = STATUS_USAGE;
    else if (options.help)
        analyze_options_describe(stdout, compares);
    else if (!run(&options))
        status = STATUS_FAILED;
    analyze_options_destroy(&options);
    return status;
}

int analyze_command(int argc, char **argv) { return run_command_line(false, argc, argv); }
int compare_command(int argc, char **argv) { return run_command_line(true, argc, argv); }
