#include "report/xlog.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/check.h"
#include "report/text.h"

#define DEFAULT_DECORATORS \
    (1U << TN_DECORATE_UPTIME | 1U << TN_DECORATE_LEVEL | 1U << TN_DECORATE_TAGS)
#define DEFAULT_FILE_COUNT 5
#define DEFAULT_FILE_BYTES (20 * TN_MB)
#define MAX_FILE_COUNT 1000

const char *tn_tags_name(enum tn_tags tags) {
    static const char *const names[TN_TAGS_COUNT] = {
        [TN_TAGS_GC] = "gc",
        [TN_TAGS_AGE] = "gc,age",
        [TN_TAGS_CPU] = "gc,cpu",
        [TN_TAGS_ERGO] = "gc,ergo",
        [TN_TAGS_EXIT] = "gc,exit",
        [TN_TAGS_HEAP] = "gc,heap",
        [TN_TAGS_INIT] = "gc,init",
        [TN_TAGS_MARKING] = "gc,marking",
        [TN_TAGS_METASPACE] = "gc,metaspace",
        [TN_TAGS_PHASES] = "gc,phases",
        [TN_TAGS_PHASES_START] = "gc,phases,start",
        [TN_TAGS_PROMOTION] = "gc,promotion",
        [TN_TAGS_REF] = "gc,ref",
        [TN_TAGS_START] = "gc,start",
        [TN_TAGS_TASK] = "gc,task",
        [TN_TAGS_SAFEPOINT] = "safepoint",
    };
    return names[tags];
}

const char *tn_level_name(enum tn_level level) {
    static const char *const names[TN_LEVEL_COUNT] = {"off",  "error", "warning",
                                                      "info", "debug", "trace"};
    return names[level];
}

/* A part of an argument. `at` is NULL once split() has taken all of it. */
struct slice {
    const char *at;
    int length;
};

static struct slice slice_of(const char *string) {
    return (struct slice){string, (int)strlen(string)};
}

/* Takes from `rest` up to the first `separator` that is not in double quotes. */
static struct slice split(struct slice *rest, char separator) {
    struct slice first = {rest->at, 0};
    for (bool quoted = false; first.length < rest->length; first.length++) {
        char c = rest->at[first.length];
        quoted ^= c == '"';
        if (c == separator && !quoted) {
            *rest = (struct slice){rest->at + first.length + 1, rest->length - first.length - 1};
            return first;
        }
    }
    *rest = (struct slice){0};
    return first;
}

static bool same(struct slice a, struct slice b) {
    return a.length == b.length && (a.length == 0 || strncasecmp(a.at, b.at, a.length) == 0);
}

static bool is(struct slice slice, const char *word) { return same(slice, slice_of(word)); }

/* Whether each word of `some` is a word of `all`. */
static bool includes(struct slice all, char all_separator, struct slice some, char some_separator) {
    while (some.at) {
        struct slice word = split(&some, some_separator), rest = all;
        bool found = false;
        while (rest.at && !found) found = same(word, split(&rest, all_separator));
        if (!found) return false;
    }
    return true;
}

static bool selects(struct slice selection, enum tn_tags tags) {
    bool wildcard = selection.length > 0 && selection.at[selection.length - 1] == '*';
    selection.length -= wildcard;
    struct slice names = slice_of(tn_tags_name(tags));
    return is(selection, "all") || (includes(names, ',', selection, '+') &&
                                    (wildcard || includes(selection, '+', names, ',')));
}

static void warn_with_known_tags(const char *problem, struct slice selection) {
    char bytes[256];
    struct tn_text known = TN_TEXT_IN(bytes);
    for (enum tn_tags tags = 0; tags < TN_TAGS_COUNT; tags++)
        tn_text_add(&known, " %s", tn_tags_name(tags));
    for (char *comma = bytes; (comma = strchr(comma, ','));) *comma = '+';
    tn_warn("-Xlog: %s%.*s; the tags are%s", problem, selection.length, selection.at, bytes);
}

/* An argument while it is applied. */
struct parser {
    const char *argument;
    struct tn_xlog *log;
    tn_error *error;
};

static bool refuse(const struct parser *parser, struct slice part, const char *why) {
    tn_fail(parser->error, TN_ERROR_FLAGS, "%.200s: '%.*s' %s", parser->argument,
            (int)tn_min(part.length, 100), part.at, why);
    return false;
}

static bool apply_selection(const struct parser *parser, struct slice text) {
    struct slice whole = text, selection = split(&text, '=');
    if (selection.length == 0) return refuse(parser, whole, "names no tags");
    enum tn_level level = text.at ? TN_LEVEL_OFF : TN_LEVEL_INFO;
    while (text.at && !is(text, tn_level_name(level)))
        if (++level == TN_LEVEL_COUNT)
            return refuse(parser, text, "is not off, error, warning, info, debug or trace");
    bool matched = false;
    for (enum tn_tags tags = 0; tags < TN_TAGS_COUNT; tags++) {
        if (!selects(selection, tags)) continue;
        parser->log->levels[tags] = level;
        matched = true;
    }
    if (!matched && level != TN_LEVEL_OFF)
        warn_with_known_tags("nothing is logged under ", selection);
    return true;
}

static bool apply_decorator(const struct parser *parser, struct slice text) {
    static const char *const names[TN_DECORATOR_COUNT][2] = {
        {"time", "t"},          {"utctime", "utc"},  {"uptime", "u"},       {"timemillis", "tm"},
        {"uptimemillis", "um"}, {"timenanos", "tn"}, {"uptimenanos", "un"}, {"hostname", "hn"},
        {"pid", "p"},           {"tid", "ti"},       {"level", "l"},        {"tags", "tg"},
    };
    for (unsigned decorator = 0; decorator < TN_DECORATOR_COUNT; decorator++) {
        if (!is(text, names[decorator][0]) && !is(text, names[decorator][1])) continue;
        parser->log->decorators |= 1U << decorator;
        return true;
    }
    return is(text, "none") ||
           refuse(parser, text,
                  "is not one of the decorators: time, utctime, uptime, timemillis, uptimemillis, "
                  "timenanos, uptimenanos, hostname, pid, tid, level, tags, none");
}

/* Digits, and perhaps K, M or G. */
static bool read_number(struct slice text, size_t *number) {
    static const char *const units[] = {"", "k", "m", "g"};
    int digits = 0;
    for (*number = 0; digits < text.length && text.at[digits] >= '0' && text.at[digits] <= '9';)
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, text.at[digits++] - '0', number))
            return false;
    for (unsigned unit = 0; digits > 0 && unit < TN_COUNT_OF(units); unit++)
        if (is((struct slice){text.at + digits, text.length - digits}, units[unit]))
            return !__builtin_mul_overflow(*number, (size_t)1 << 10 * unit, number);
    return false;
}

static bool apply_option(const struct parser *parser, struct slice text) {
    struct tn_output_settings *settings = &parser->log->output.settings;
    struct slice whole = text, name = split(&text, '=');
    size_t number;
    /* Every message is one line, so there is nothing to fold. */
    if (is(name, "foldmultilines") && (is(text, "true") || is(text, "false"))) return true;
    if (!is(name, "filecount") && !is(name, "filesize"))
        return refuse(parser, whole, "is not filecount=N or filesize=SIZE");
    if (settings->destination != TN_TO_FILE) return refuse(parser, whole, "applies only to a file");
    if (!read_number(text, &number)) return refuse(parser, whole, "needs a number");
    if (is(name, "filesize"))
        settings->file_bytes = number;
    else if (number <= MAX_FILE_COUNT)
        settings->file_count = (unsigned)number;
    else
        return refuse(parser, whole, "is more than 1000");
    return true;
}

static bool apply_each(const struct parser *parser, struct slice list,
                       bool apply(const struct parser *, struct slice)) {
    if (list.length == 0) return true;
    while (list.at)
        if (!apply(parser, split(&list, ','))) return false;
    return true;
}

static struct tn_xlog *add_log(enum tn_log_target destination, struct slice name) {
    struct tn_xlog *log = calloc(1, sizeof *log + (size_t)name.length + 1);
    if (!log) return NULL;
    memcpy(log->name, name.at, name.length);
    log->decorators = DEFAULT_DECORATORS;
    log->output.settings = (struct tn_output_settings){.destination = destination,
                                                       .pattern = log->name,
                                                       .file_count = DEFAULT_FILE_COUNT,
                                                       .file_bytes = DEFAULT_FILE_BYTES};
    return log;
}

/* #0 is standard output, #1 standard error, and the files follow in the order of their naming. */
static bool choose_numbered_file(struct parser *parser, struct tn_xlog *log, struct slice name) {
    size_t number = 0;
    if (read_number((struct slice){name.at + 1, name.length - 1}, &number))
        for (size_t next = 2; log; log = log->next)
            if (log->output.settings.destination == TN_TO_FILE && next++ == number) {
                parser->log = log;
                return true;
            }
    return refuse(parser, name,
                  "is not the number of an output; for a file of that name, write file=");
}

/* Sets `parser->log` to the output that `name` describes, adding it to the list if it is new. */
static bool choose_output(struct parser *parser, struct tn_xlog **link, struct slice name) {
    enum tn_log_target destination = TN_TO_FILE;
    if (name.length == 0 || is(name, "stdout") || is(name, "#0")) destination = TN_TO_STDOUT;
    if (is(name, "stderr") || is(name, "#1")) destination = TN_TO_STDERR;
    if (destination == TN_TO_FILE && name.at[0] == '#')
        return choose_numbered_file(parser, *link, name);
    struct slice whole = name, rest = name, type = split(&rest, '=');
    if (rest.at && !is(type, "file")) return refuse(parser, name, "is not stdout, stderr or file=");
    if (rest.at) name = rest;
    if (name.length >= 2 && name.at[0] == '"' && name.at[name.length - 1] == '"')
        name = (struct slice){name.at + 1, name.length - 2};
    if (destination != TN_TO_FILE)
        name = slice_of("");
    else if (name.length == 0 || memchr(name.at, '"', name.length))
        return refuse(parser, whole, "needs a file name, with quotes around all of it or none");

    for (; *link; link = &(*link)->next)
        if ((*link)->output.settings.destination == destination &&
            strncmp((*link)->name, name.at, name.length) == 0 && !(*link)->name[name.length])
            break;
    if (!*link) *link = add_log(destination, name);
    parser->log = *link;
    if (!*link) tn_fail(parser->error, TN_ERROR_SYSTEM, "no memory for a log");
    return *link;
}

bool tn_xlog_apply(struct tn_xlog **list, const char *argument, tn_error *error) {
    struct slice rest = slice_of(argument);
    split(&rest, ':'); /* "-Xlog" */
    struct slice selections = split(&rest, ':'), output = split(&rest, ':');
    struct slice decorators = split(&rest, ':'), options = rest;
    if (is(selections, "disable")) {
        tn_xlog_free(*list);
        *list = NULL;
        return true;
    }
    if (is(selections, "async")) {
        tn_warn("-Xlog:async has no effect: each record is written at once, in one write");
        return true;
    }
    if (is(selections, "help")) {
        warn_with_known_tags("write -Xlog:TAGS[*][=LEVEL],...:OUTPUT:DECORATORS:OPTIONS",
                             slice_of(""));
        return true;
    }
    struct parser parser = {.argument = argument, .error = error};
    if (!choose_output(&parser, list, output)) return false;
    if (decorators.length > 0) parser.log->decorators = 0;
    return apply_each(&parser, selections.length ? selections : slice_of("all"), apply_selection) &&
           apply_each(&parser, decorators, apply_decorator) &&
           apply_each(&parser, options, apply_option);
}

bool tn_xlog_apply_all(struct tn_xlog **list, const struct tn_flags *flags, tn_error *error) {
    for (size_t i = 0; i < flags->xlog_count; i++)
        if (!tn_xlog_apply(list, flags->xlog[i], error)) return false;
    return true;
}

void tn_xlog_free(struct tn_xlog *list) {
    for (struct tn_xlog *next; list; list = next) {
        next = list->next;
        tn_output_close(&list->output);
        free(list);
    }
}
