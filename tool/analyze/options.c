#include "options.h"

#include <getopt.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "study/findings.h"

static const char ANALYZE_USAGE[] =
    "Usage: tenure analyze LOG... [OPTIONS]\n\n"
    "Says what happened in a GC log from Tenure or a HotSpot JVM, why, and what to do about it.\n"
    "A LOG is a file, a folder of rotated files, a compressed file or archive, a CSV or JSON\n"
    "export, or - for standard input.\n\n"
    "  --explain         first describe each event in plain words\n"
    "  --csv FILE        write a row for each event (- for standard output)\n"
    "  --follow          keep reading, through rotation, and print a line for each new finding;\n"
    "                    the report follows at Ctrl-C, or when a pipe ends\n"
    "  --fail-if LIST    exit with 1 if any holds, such as 'p99>200ms,throughput<95,leak'\n";

static const char COMPARE_USAGE[] =
    "Usage: tenure compare BEFORE AFTER [OPTIONS]\n\n"
    "Says what changed between two GC logs: figures, findings and flags. Each is a file, a folder\n"
    "of rotated files, a compressed file or archive, an export, or - for standard input.\n\n"
    "  --fail-if LIST    exit with 1 if any holds. A limit with a sign is on the change, as in\n"
    "                    'p99>+20%,max>+50ms,throughput<-1'; +leak holds if that finding is new,\n"
    "                    and +findings if any is. Other conditions are on AFTER.\n";

void analyze_options_describe(FILE *out, bool compares) {
    fputs(compares ? COMPARE_USAGE : ANALYZE_USAGE, out);
    fputs(
        "  --allow-incomplete  let that pass though records are unreadable or missing\n"
        "  --json            print the report as one line of JSON\n"
        "  --html FILE       write the report as one offline page, with charts\n"
        "  --from T, --to T  only events that start in this range; T is an uptime (90, 15m, 2h)\n"
        "                    or a date (2025-03-01T14:00, in the log's zone unless one is given)\n"
        "  --run RUN         only one JVM run, by its number or a part of its pod's name\n"
        "  -XX:MaxGCPauseMillis=N  the pause to call long (default: the log's own, or 400 ms)\n\n"
        "Figures for --fail-if, with > >= < or <=:\n"
        "  p50 p90 p95 p99 p99.9 max mean total stalls  times, in ms unless a unit is given\n"
        "  throughput window-throughput                 percentages\n"
        "  live peak allocation promotion               sizes, such as 512m; the last two a "
        "second\n"
        "  pauses full findings unreadable missing      counts\n"
        "Findings:",
        out);
    for (size_t i = 0; i < FINDING_COUNT; i++)
        fprintf(out, "%s%s", i % 5 ? " " : "\n  ", finding_kinds[i].id);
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

enum { JSON = 256, HTML, FROM, TO, RUN, FAIL_IF, ALLOW_INCOMPLETE, EXPLAIN, CSV, FOLLOW };

/* `tenure compare` has all but the first three. */
enum { ONLY_FOR_ANALYZE = 3 };
static const struct option long_options[] = {
    {"explain", no_argument, NULL, EXPLAIN},
    {"csv", required_argument, NULL, CSV},
    {"follow", no_argument, NULL, FOLLOW},
    {"json", no_argument, NULL, JSON},
    {"html", required_argument, NULL, HTML},
    {"from", required_argument, NULL, FROM},
    {"to", required_argument, NULL, TO},
    {"run", required_argument, NULL, RUN},
    {"fail-if", required_argument, NULL, FAIL_IF},
    {"allow-incomplete", no_argument, NULL, ALLOW_INCOMPLETE},
    {"help", no_argument, NULL, 'h'},
    {NULL, 0, NULL, 0},
};

/* `typed` is the argument in which the option starts. */
static bool take_option(struct analyze_options *options, int option, const char *typed) {
    enum { PATH = 1 };
    if (option == ':' || (option >= JSON && optarg && (!*optarg || !strncmp(optarg, "--", 2)))) {
        complain("%.*s needs a value", (int)strcspn(typed, "="), typed);
        return false;
    }
    switch (option) {
    case PATH: PUSH(options->paths, optarg); return true;
    case 'h': return options->help = true;
    case JSON: return options->json = true;
    case EXPLAIN: return options->explain = true;
    case FOLLOW: return options->follow = true;
    case ALLOW_INCOMPLETE: return options->gate.allows_incomplete = true;
    case HTML: options->html = optarg; return true;
    case CSV: options->csv = optarg; return true;
    case RUN: options->run = optarg; return true;
    case FROM: return parse_bound("--from", optarg, &options->range.from);
    case TO: return parse_bound("--to", optarg, &options->range.to);
    case FAIL_IF: return gate_parse(&options->gate, optarg, options->compares);
    default:
        if (option == 'X' || !strcmp(typed, "-verbose:gc")) return parse_heap_flag(options, typed);
        complain("there is no option %s; --help lists them", typed);
        return false;
    }
}

bool writes_file_to_stdout(const struct analyze_options *options) {
    return (options->html && !strcmp(options->html, "-")) ||
           (options->csv && !strcmp(options->csv, "-"));
}

static bool is_consistent(const struct analyze_options *options) {
    const struct range *range = &options->range;
    char *const *paths = options->paths.at;
    if (options->compares && options->paths.count != 2)
        complain("name two logs, the earlier one first; --help says more");
    else if (options->compares && !strcmp(paths[0], "-") && !strcmp(paths[1], "-"))
        complain("only one of the logs can be standard input");
    else if (options->paths.count == 0)
        complain("name a log to read, or - for standard input; --help says more");
    else if (range->from.clock == range->to.clock && range->from.us > range->to.us)
        complain("--from is later than --to");
    else if (options->html && options->csv && !strcmp(options->html, options->csv))
        complain("--html and --csv need different files");
    else if (writes_file_to_stdout(options) && (options->json || options->explain))
        complain("standard output cannot take a file as well as --json or --explain");
    else if (options->follow && options->run)
        complain("--follow reads every run; leave out --run");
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

/* HotSpot's flags are read as the options -X and -v, with the rest of the word as their value. */
bool analyze_options_parse(struct analyze_options *options, int argc, char **argv) {
    static char standard_input[] = "-";
    const struct option *known = long_options + (options->compares ? ONLY_FOR_ANALYZE : 0);
    opterr = 0;
    for (int at = optind, option;
         (option = getopt_long(argc, argv, "-:hX::v::", known, NULL)) != -1; at = optind)
        if (!take_option(options, option, argv[at])) return false;
    for (; optind < argc; optind++) PUSH(options->paths, argv[optind]);
    if (options->help) return true;
    if (options->paths.count == 0 && !options->compares && has_piped_input())
        PUSH(options->paths, standard_input);
    return is_consistent(options);
}

void analyze_options_destroy(struct analyze_options *options) {
    free(options->paths.at);
    gate_destroy(&options->gate);
}
