#include "watch.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "read/follow.h"
#include "show/screen.h"

enum {
    POLL_US = 200000,
    REST_FACTOR = 10, /* a diagnosis goes through the whole log, so it gets a tenth of the time */
};

static volatile sig_atomic_t is_stopping;

static void stop(int signal_number) { is_stopping = signal_number; }

static double now_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* With --html or --csv on standard output, that is kept for them. */
static void announce(const struct analyze_options *options, json_object *report, json_object *run,
                     json_object *finding) {
    FILE *out = writes_file_to_stdout(options) ? stderr : stdout;
    if (options->json) {
        fprintf(out, "{\"finding\":%s}\n", report_json(finding));
    } else {
        char *line = moment_text(report, report_at(finding, "/began"));
        if (report_at(run, "/source")) text_append(&line, ", ", "%s", report_text(run, "/source"));
        text_append(&line, ": ", "%s [%s]", report_text(finding, "/title"),
                    report_text(finding, "/id"));
        if (report_at(finding, "/cause"))
            text_append(&line, ", ", "a symptom of %s", report_text(finding, "/cause"));
        fprintf(out, "Since %s. %s\n", line, report_text(finding, "/summary"));
        free(line);
    }
    fflush(out);
}

/* A finding is announced once in each run. A run's number can change as files are put in order, so
 * it is known by where it starts. */
static void announce_news(const struct analyze_options *options, json_object *report,
                          json_object *announced) {
    for (size_t i = 0; i < report_length(report, "/runs/list"); i++) {
        json_object *run = report_item(report, "/runs/list", i);
        for (size_t j = 0; j < report_length(run, "/findings"); j++) {
            json_object *finding = report_item(run, "/findings", j);
            char *key = text_of("%s %s:%s %s %s", report_text(finding, "/id"),
                                report_text(run, "/file"), report_text(run, "/line"),
                                report_text(run, "/start_s"), report_text(run, "/date"));
            if (!json_object_object_get_ex(announced, key, NULL)) {
                json_object_object_add(announced, key, NULL);
                announce(options, report, run, finding);
            }
            free(key);
        }
    }
}

/* Returns whether the gate has failed for good. */
static bool diagnose(const struct gc_log *log, const struct analyze_options *options,
                     json_object *announced) {
    struct summary *summary = summarize(log, &options->range, options->pause_goal_ms);
    json_object *report = report_make(summary);
    announce_news(options, report, announced);
    bool has_failed = gate_has_failed(&options->gate, report);
    json_object_put(report);
    summary_destroy(summary);
    return has_failed;
}

bool watch_log(struct gc_log *log, const struct analyze_options *options) {
    struct follower *follower = follower_create(log, options->paths.at, options->paths.count);
    if (!follower) return false;
    struct sigaction action = {.sa_handler = stop, .sa_flags = SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);

    json_object *announced = must_have(json_object_new_object());
    bool has_news = false, has_failed = false;
    for (double next_s = 0; !has_failed && !ferror(stdout); usleep(POLL_US)) {
        bool is_last = is_stopping;
        has_news |= follower_read(follower);
        if (is_last || follower_has_ended(follower)) break;
        double start_s = now_s();
        if (!has_news || start_s < next_s) continue;
        gc_log_find_runs(log);
        has_failed = diagnose(log, options, announced);
        gc_log_forget_runs(log);
        has_news = false;
        next_s = start_s + REST_FACTOR * (now_s() - start_s);
    }
    follower_finish(follower);
    gc_log_find_runs(log);
    diagnose(log, options, announced);
    json_object_put(announced);
    if (log->runs.count == 0) complain("no line so far was a HotSpot GC record");
    return log->runs.count > 0;
}
