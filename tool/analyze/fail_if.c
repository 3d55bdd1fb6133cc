#include "fail_if.h"

#include <stdlib.h>
#include <string.h>

#include "study/findings.h"

static const struct metric {
    const char *name;
    const char *path; /* in the report */
    const char *unit;
} metrics[] = {
    {"p50", "/pauses/p50_ms", "ms"},
    {"p90", "/pauses/p90_ms", "ms"},
    {"p95", "/pauses/p95_ms", "ms"},
    {"p99", "/pauses/p99_ms", "ms"},
    {"p99.9", "/pauses/p999_ms", "ms"},
    {"max", "/pauses/max_ms", "ms"},
    {"total", "/pauses/total_ms", "ms"},
    {"pauses", "/pauses/count", ""},
    {"full", "/pauses/full", ""},
    {"throughput", "/throughput/percent", "%"},
    {"window-throughput", "/throughput/worst_window/percent", "%"},
    {"unreadable", "/unreadable/count", ""},
    {"findings", "/findings", ""},
};

/* Returns what follows the number, or NULL if there is none. */
static const char *parse_number(const char *text, double *number) {
    char *end;
    *number = strtod(text, &end);
    bool is_plain = end > text && text + strspn(text, "0123456789.") == end;
    return is_plain ? end : NULL;
}

double parse_duration_ms(const char *text, double default_unit_ms) {
    static const struct {
        const char *name;
        double ms;
    } units[] = {{"us", 1e-3},  {"ms", 1},     {"s", 1e3},    {"m", 60e3},
                 {"min", 60e3}, {"h", 3600e3}, {"d", 86400e3}};
    double number;
    const char *unit = parse_number(text, &number);
    if (!unit) return NAN;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (!strcmp(unit, units[i].name)) return number * units[i].ms;
    return *unit ? NAN : number * default_unit_ms;
}

static double parse_limit(const struct metric *metric, const char *text) {
    if (!strcmp(metric->unit, "ms")) return parse_duration_ms(text, 1);
    double number;
    const char *unit = parse_number(text, &number);
    return unit && (!*unit || !strcmp(unit, metric->unit)) ? number : NAN;
}

static bool parse_finding(struct condition *condition) {
    const char *id = condition->text;
    if (!strncmp(id, "finding=", strlen("finding="))) id += strlen("finding=");
    for (size_t i = 0; i < FINDING_COUNT; i++)
        if (!strcmp(id, finding_kinds[i].id)) condition->finding = finding_kinds[i].id;
    if (!condition->finding)
        complain("--fail-if %s: that is neither a finding nor a comparison such as 'p99>200ms' "
                 "(which needs quotes in a shell); --help lists both",
                 condition->text);
    return condition->finding != NULL;
}

static bool parse_condition(struct condition *condition) {
    const char *text = condition->text, *relation = strpbrk(text, "<>");
    if (!relation) return parse_finding(condition);
    size_t length = (size_t)(relation - text);
    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        if (strlen(metrics[i].name) == length && !strncmp(text, metrics[i].name, length))
            condition->metric = &metrics[i];
    if (!condition->metric) {
        complain("--fail-if %s: there is no figure '%.*s'; --help lists them", text, (int)length,
                 text);
        return false;
    }
    condition->fails_above = relation[0] == '>';
    condition->fails_if_equal = relation[1] == '=';
    const char *limit = relation + 1 + condition->fails_if_equal;
    condition->limit = parse_limit(condition->metric, limit);
    if (isnan(condition->limit))
        complain("--fail-if %s: '%s' is not a limit for %s", text, limit, condition->metric->name);
    return !isnan(condition->limit);
}

bool conditions_parse(condition_list *conditions, const char *text) {
    for (;; text++) {
        char *bare = must_have(calloc(strcspn(text, ",") + 1, 1));
        for (char *out = bare; *text && *text != ','; text++)
            if (*text != ' ') *out++ = *text;
        PUSH(*conditions, (struct condition){.text = bare});
        if (!parse_condition(&conditions->at[conditions->count - 1])) return false;
        if (!*text) return true;
    }
}

static bool lacks_finding(const struct condition *condition, json_object *report) {
    for (size_t i = 0; i < report_length(report, "/findings"); i++) {
        json_object *finding = json_object_array_get_idx(report_at(report, "/findings"), i);
        if (strcmp(report_text(finding, "/id"), condition->finding) != 0) continue;
        complain("failed on %s: %s", condition->text, report_text(finding, "/summary"));
        return false;
    }
    return true;
}

static bool is_within_limit(const struct condition *condition, json_object *report) {
    const struct metric *metric = condition->metric;
    bool is_list = json_object_is_type(report_at(report, metric->path), json_type_array);
    double value =
        is_list ? (double)report_length(report, metric->path) : report_number(report, metric->path);
    if (isnan(value) && !strcmp(metric->unit, "ms")) value = 0; /* there were no pauses */
    if (isnan(value)) {
        complain("cannot check %s: the log is too short or has no time stamps", condition->text);
        return false;
    }
    bool fails = value == condition->limit ? condition->fails_if_equal
                                           : (value > condition->limit) == condition->fails_above;
    if (fails)
        complain("failed on %s: %s is %.12g%s", condition->text, metric->name, value, metric->unit);
    return !fails;
}

bool conditions_check(const condition_list *conditions, json_object *report) {
    bool passes = true;
    for (size_t i = 0; i < conditions->count; i++) {
        const struct condition *condition = &conditions->at[i];
        passes &= (condition->metric ? is_within_limit : lacks_finding)(condition, report);
    }
    return passes;
}

void conditions_destroy(condition_list *conditions) {
    for (size_t i = 0; i < conditions->count; i++) free(conditions->at[i].text);
    free(conditions->at);
}
