/* `tenure analyze`: read/ turns text into the events of model/, study/ works out the figures and
 * findings, and show/ presents them. */
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <string.h>

#include "commands.h"
#include "options.h"
#include "read/input.h"
#include "show/show.h"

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
    const struct run *run = summary->log->runs.at;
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

static bool present(const struct analyze_options *options, const struct summary *summary) {
    json_object *report = report_make(summary);
    if (options->explain) show_explanation(stdout, summary);
    if (options->json)
        puts(report_json(report));
    else if (!is_stdout(options->html) && !is_stdout(options->csv))
        show_text(stdout, summary, report);
    fflush(stdout); /* so that a failure is the last thing on the screen */
    bool succeeds = write_files(options, summary, report);
    succeeds &= conditions_check(&options->conditions, report);
    json_object_put(report);
    return succeeds;
}

static bool analyze(const struct analyze_options *options) {
    const char *outputs[2];
    size_t output_count = 0;
    if (options->html && !is_stdout(options->html)) outputs[output_count++] = options->html;
    if (options->csv && !is_stdout(options->csv)) outputs[output_count++] = options->csv;

    struct gc_log *log = gc_log_create();
    if (options->html) log->transcript = transcript_create();
    bool succeeds =
        read_inputs(log, options->paths.at, options->paths.count, outputs, output_count);
    warn_of(&log->unreadable);
    warn_of(&log->missing);
    if (succeeds) {
        struct summary *summary = summarize(log, &options->range, options->pause_goal_ms);
        succeeds = check_range(summary) && present(options, summary);
        summary_destroy(summary);
    }
    gc_log_destroy(log);
    return succeeds;
}

int analyze_command(int argc, char **argv) {
    setlocale(LC_CTYPE, "C.UTF-8"); /* for names in logs and archives; numbers stay as in C */
    struct analyze_options options = {0};
    enum exit_status status = STATUS_DONE;
    if (!analyze_options_parse(&options, argc, argv))
        status = STATUS_USAGE;
    else if (options.help)
        analyze_options_describe(stdout);
    else if (!analyze(&options))
        status = STATUS_FAILED;
    analyze_options_destroy(&options);
    return status;
}
