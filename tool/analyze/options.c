#include "options.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "study/findings.h"

void analyze_options_describe(FILE *out) {
    fputs(
        "Usage: tenure analyze LOG... [OPTIONS]\n\n"
        "Says what happened in a GC log from Tenure or a HotSpot JVM, and what to do about it.\n"
        "A LOG is a file, a folder of rotated files, a compressed file or archive, or - for\n"
        "standard input.\n\n"
        "  --explain         first describe each event in plain words\n"
        "  --json            print the report as one line of JSON\n"
        "  --html FILE       write the report as one offline page, with charts\n"
        "  --csv FILE        write a row for each event (- for standard output)\n"
        "  --from T, --to T  only events that start in this range; T is an uptime (90, 15m, 2h)\n"
        "                    or a date (2025-03-01T14:00, in the log's zone unless one is given)\n"
        "  --fail-if LIST    exit with 1 if any holds, such as 'p99>200ms,throughput<95,leak'\n"
        "  -XX:MaxGCPauseMillis=N  the pause to call long (default: the log's own, or 400 ms)\n\n"
        "Figures for --fail-if, with > >= < or <=:\n"
        "  p50 p90 p95 p99 p99.9 max total   pause times, in ms unless a unit is given\n"
        "  throughput window-throughput      percentages\n"
        "  pauses full unreadable findings   counts\n"
        "Findings:",
        out);
    for (size_t i = 0; i < FINDING_COUNT; i++)
        fprintf(out, "%s%s", i % 4 ? " " : "\n  ", finding_kinds[i].id);
    fputc('\n', out);
}

/* 2025-03-01, then optionally T14:00, :30, .250 and a zone. */
static bool parse_date(const char *text, struct bound *bound) {
    struct tm parts = {0}, zone = {0};
    const char *rest = strptime(text, "%Y-%m-%d", &parts);
    if (rest && (*rest == 'T' || *rest == ' ')) rest = strptime(rest + 1, "%H:%M", &parts);
    if (rest && *rest == ':') rest = strptime(rest + 1, "%S", &parts);
    if (!rest) return false;
    int day = parts.tm_mday;
    bound->us = (int64_t)timegm(&parts) * 1000000;
    if (*rest == '.' || *rest == ',')
        for (int64_t us = 100000; *++rest >= '0' && *rest <= '9'; us /= 10)
            bound->us += (*rest - '0') * us;
    bound->clock = *rest ? BOUND_DATE : BOUND_LOCAL_DATE;
    if (*rest) rest = strptime(rest, "%z", &zone);
    bound->us -= (int64_t)zone.tm_gmtoff * 1000000;
    return rest && !*rest && parts.tm_mday == day; /* timegm turns February 30 into March */
}

static bool parse_bound(const char *option, const char *text, struct bound *bound) {
    double us = parse_duration_ms(text, 1e3) * 1e3;
    if (us < 1e18) *bound = (struct bound){BOUND_ELAPSED, llround(us)};
    if (us < 1e18 || parse_date(text, bound)) return true;
    complain("%s %s: give an uptime such as 90, 15m or 2h, or a date such as 2025-03-01T14:00",
             option, text);
    return false;
}

static bool parse_heap_flag(struct analyze_options *options, const char *flag) {
    static const char goal[] = "-XX:MaxGCPauseMillis=";
    if (strncmp(flag, goal, strlen(goal)) != 0) {
        complain("%s has no effect on the analysis of a log", flag);
        return true;
    }
    char *end;
    options->pause_goal_ms = strtoll(flag + strlen(goal), &end, 10);
    if (*end || options->pause_goal_ms <= 0) complain("%s: give a count of milliseconds", flag);
    return !*end && options->pause_goal_ms > 0;
}

static bool parse_value(struct analyze_options *options, const char *option, const char *value) {
    if (!value || !*value || !strncmp(value, "--", 2)) {
        complain("%s needs a value", option);
        return false;
    }
    if (!strcmp(option, "--from")) return parse_bound(option, value, &options->range.from);
    if (!strcmp(option, "--to")) return parse_bound(option, value, &options->range.to);
    if (!strcmp(option, "--fail-if")) return conditions_parse(&options->conditions, value);
    *(!strcmp(option, "--html") ? &options->html : &options->csv) = value;
    return true;
}

/* Returns how many arguments the option took, or zero after a message. */
static int parse_option(struct analyze_options *options, const char *argument, const char *next) {
    static const char *const with_values[] = {"--html", "--csv", "--from", "--to", "--fail-if"};
    for (size_t i = 0; i < COUNT_OF(with_values); i++) {
        size_t length = strlen(with_values[i]);
        if (strncmp(argument, with_values[i], length) != 0) continue;
        if (argument[length] == '\0') return 2 * parse_value(options, with_values[i], next);
        if (argument[length] == '=')
            return parse_value(options, with_values[i], argument + length + 1);
    }
    if (!strcmp(argument, "--json")) return options->json = true;
    if (!strcmp(argument, "--explain")) return options->explain = true;
    if (!strcmp(argument, "--help") || !strcmp(argument, "-h")) return options->help = true;
    if (argument[1] == 'X' || !strcmp(argument, "-verbose:gc"))
        return parse_heap_flag(options, argument);
    complain("there is no option %s; --help lists them", argument);
    return 0;
}

static bool is_consistent(const struct analyze_options *options) {
    const struct range *range = &options->range;
    bool file_on_stdout = (options->html && !strcmp(options->html, "-")) ||
                          (options->csv && !strcmp(options->csv, "-"));
    if (options->paths.count == 0)
        complain("name a log to read, or - for standard input; --help says more");
    else if (range->from.clock == range->to.clock && range->from.us > range->to.us)
        complain("--from is later than --to");
    else if (options->html && options->csv && !strcmp(options->html, options->csv))
        complain("--html and --csv need different files");
    else if (file_on_stdout && (options->json || options->explain))
        complain("standard output cannot take a file as well as --json or --explain");
    else
        return true;
    return false;
}

/* Whether a pipe or a file on standard input has anything to read. Waits for a slow writer. */
static bool has_piped_input(void) {
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    int bytes;
    return !isatty(input.fd) && poll(&input, 1, -1) > 0 && ioctl(input.fd, FIONREAD, &bytes) == 0 &&
           bytes != 0;
}

bool analyze_options_parse(struct analyze_options *options, int argc, char **argv) {
    static char standard_input[] = "-";
    bool takes_options = true;
    for (int i = 1, taken; i < argc; i += taken) {
        taken = 1;
        if (!takes_options || argv[i][0] != '-' || !argv[i][1])
            PUSH(options->paths, argv[i]);
        else if (!strcmp(argv[i], "--"))
            takes_options = false;
        else if (!(taken = parse_option(options, argv[i], i + 1 < argc ? argv[i + 1] : NULL)))
            return false;
    }
    if (options->help) return true;
    if (options->paths.count == 0 && has_piped_input()) PUSH(options->paths, standard_input);
    return is_consistent(options);
}

void analyze_options_destroy(struct analyze_options *options) {
    free(options->paths.at);
    conditions_destroy(&options->conditions);
}
