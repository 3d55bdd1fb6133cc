#include "fail_if.h"

#include <stdlib.h>
#include <string.h>

#include "show/comparison.h"
#include "study/findings.h"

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

static double parse_size_kb(const char *text) {
    static const char units[] = "kmgt";
    double number;
    const char *unit = parse_number(text, &number);
    if (!unit || !*unit) return unit ? number : NAN;
    const char *power = strchr(units, *unit | 0x20), *rest = unit + 1 + ((unit[1] | 0x20) == 'b');
    return power && (!*rest || !strcmp(rest, "/s")) ? ldexp(number, 10 * (int)(power - units))
                                                    : NAN;
}

static double parse_limit(struct condition *condition, const char *text) {
    enum unit unit = condition->figure->unit;
    double number;
    const char *rest = parse_number(text, &number);
    if (rest && !strcmp(rest, "%") && (unit == UNIT_PERCENT || condition->is_on_change)) {
        condition->is_relative = unit != UNIT_PERCENT;
        return number;
    }
    if (unit == UNIT_MS) return parse_duration_ms(text, 1);
    if (unit == UNIT_KB || unit == UNIT_KB_PER_S) return parse_size_kb(text);
    return rest && !*rest ? number : NAN;
}

static bool parse_finding(struct condition *condition) {
    const char *id = condition->text;
    condition->is_on_change = *id == '+';
    id += condition->is_on_change;
    if (!strncmp(id, "finding=", strlen("finding="))) id += strlen("finding=");
    if (finding_with_id(id) != NO_FINDING) condition->finding = id;
    if (condition->is_on_change && !strcmp(id, "findings")) condition->finding = "";
    if (!condition->finding)
        complain("--fail-if %s: that is neither a finding nor a comparison such as 'p99>200ms' "
                 "(which needs quotes in a shell); --help lists both",
                 condition->text);
    return condition->finding != NULL;
}

static bool parse_condition(struct condition *condition) {
    const char *text = condition->text, *relation = strpbrk(text, "<>");
    if (!relation) return parse_finding(condition);
    condition->figure = figure_named(text, (size_t)(relation - text));
    if (!condition->figure) {
        complain("--fail-if %s: there is no figure '%.*s'; --help lists them", text,
                 (int)(relation - text), text);
        return false;
    }
    condition->fails_above = relation[0] == '>';
    condition->fails_if_equal = relation[1] == '=';
    const char *limit = relation + 1 + condition->fails_if_equal;
    condition->is_on_change = *limit == '+' || *limit == '-';
    condition->limit =
        parse_limit(condition, limit + condition->is_on_change) * (*limit == '-' ? -1 : 1);
    if (isnan(condition->limit))
        complain("--fail-if %s: '%s' is not a limit for %s", text, limit, condition->figure->name);
    return !isnan(condition->limit);
}

bool gate_parse(struct gate *gate, const char *text, bool has_two_logs) {
    for (;; text++) {
        char *bare = must_have(calloc(strcspn(text, ",") + 1, 1));
        for (char *out = bare; *text && *text != ','; text++)
            if (*text != ' ') *out++ = *text;
        PUSH(gate->conditions, (struct condition){.text = bare});
        struct condition *condition = &gate->conditions.at[gate->conditions.count - 1];
        if (!parse_condition(condition)) return false;
        if (condition->is_on_change && !has_two_logs) {
            complain("--fail-if %s: a change needs two logs; see tenure compare", bare);
            return false;
        }
        if (!*text) return true;
    }
}

/* The first finding for which the condition holds, or NULL. */
static json_object *find_failure(const struct condition *condition, json_object *report,
                                 json_object *before) {
    for (size_t i = 0; i < report_length(report, "/findings"); i++) {
        json_object *finding = report_item(report, "/findings", i);
        const char *id = report_text(finding, "/id");
        if ((!*condition->finding || !strcmp(id, condition->finding)) &&
            !(condition->is_on_change && report_finding(before, id)))
            return finding;
    }
    return NULL;
}

/* A change is rounded as it is printed. Any rise from zero is more than any percentage. */
static double measure(const struct condition *condition, double value, double base) {
    if (!condition->is_on_change) return value;
    double change = value - base;
    if (condition->is_relative && change != 0) change = 100 * change / base;
    return round(change * 1e3) / 1e3;
}

static bool holds(const struct condition *condition, double value) {
    return value == condition->limit ? condition->fails_if_equal
                                     : (value > condition->limit) == condition->fails_above;
}

static bool is_within_limit(const struct condition *condition, json_object *report,
                            json_object *before) {
    const struct figure *figure = condition->figure;
    double value = figure_value(figure, report);
    double base = condition->is_on_change ? figure_value(figure, before) : 0;
    if (isnan(value) || isnan(base)) {
        complain("cannot check %s: %s", condition->text,
                 figure->unit == UNIT_MS        ? "the log does not show its pauses; use -Xlog:gc*"
                 : figure->unit == UNIT_PERCENT ? "the log is too short or has no time stamps"
                                                : "the log does not give that figure");
        return false;
    }
    if (!holds(condition, measure(condition, value, base))) return true;
    if (condition->is_on_change)
        complain("failed on %s: %s went from %s to %s", condition->text, figure->name,
                 figure_label(figure->unit, base).text, figure_label(figure->unit, value).text);
    else
        complain("failed on %s: %s is %s", condition->text, figure->name,
                 figure_label(figure->unit, value).text);
    return false;
}

/* A lower bound that is met stays met, whatever else there was; and a limit on the losses
 * themselves needs no more than their count. */
static bool could_be_swayed(const struct gate *gate, const char *losses, bool is_baseline) {
    for (size_t i = 0; i < gate->conditions.count; i++) {
        const struct condition *condition = &gate->conditions.at[i];
        const struct figure *figure = condition->figure;
        if (condition->is_on_change) return true;
        bool is_safe = figure && (!strcmp(figure->name, losses) ||
                                  (figure->only_grows && !condition->fails_above));
        if (!is_safe && !is_baseline) return true;
    }
    return false;
}

static bool is_complete(const struct gate *gate, json_object *report, bool is_baseline) {
    static const char *const kinds[] = {"unreadable", "missing", "skipped"};
    enum { MAX_NAMED = 3 };
    char *named = NULL;
    int64_t count = 0, named_count = 0;
    for (size_t i = 0; i < COUNT_OF(kinds) && !gate->allows_incomplete; i++) {
        json_object *losses = report_at(report, label_of("/%s", kinds[i]).text);
        if (!could_be_swayed(gate, kinds[i], is_baseline)) continue;
        count += (int64_t)report_number(losses, "/count");
        for (size_t j = 0; j < report_length(losses, "/list") && named_count < MAX_NAMED; j++) {
            json_object *loss = report_item(losses, "/list", j);
            text_append(&named, "; ", "%.160s, line %s: %s", report_text(loss, "/file"),
                        report_text(loss, "/line"), report_text(loss, "/reason"));
            named_count++;
        }
    }
    if (count > 0)
        complain("failed, because records are unreadable or missing in %s (%s%s). "
                 "--allow-incomplete judges the rest without them",
                 COUNTED(count, "place"), named, count > named_count ? "; and more" : "");
    free(named);
    return count == 0;
}

bool gate_check(const struct gate *gate, json_object *report, json_object *before) {
    bool passes = true;
    for (size_t i = 0; i < gate->conditions.count; i++) {
        const struct condition *condition = &gate->conditions.at[i];
        json_object *finding = condition->figure ? NULL : find_failure(condition, report, before);
        if (finding)
            complain("failed on %s: %s", condition->text, report_text(finding, "/summary"));
        passes &= condition->figure ? is_within_limit(condition, report, before) : !finding;
    }
    if (before) passes &= is_complete(gate, before, true);
    return is_complete(gate, report, false) && passes;
}

bool gate_has_failed(const struct gate *gate, json_object *report) {
    for (size_t i = 0; i < gate->conditions.count; i++) {
        const struct condition *condition = &gate->conditions.at[i];
        const struct figure *figure = condition->figure;
        if (!figure && find_failure(condition, report, NULL)) return true;
        if (!figure || !condition->fails_above) continue;
        double value = figure_value(figure, report);
        bool is_final = figure->only_grows || !strcmp(figure->name, "findings");
        if (is_final && !isnan(value) && holds(condition, value)) return true;
    }
    return false;
}

void gate_destroy(struct gate *gate) {
    for (size_t i = 0; i < gate->conditions.count; i++) free(gate->conditions.at[i].text);
    free(gate->conditions.at);
}
