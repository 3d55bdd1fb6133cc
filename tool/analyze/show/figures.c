#include "show/figures.h"

#include <string.h>

const struct figure figures[] = {
    {"pauses", "/pauses/count", UNIT_COUNT, true},
    {"full", "/pauses/full", UNIT_COUNT, true},
    {"total", "/pauses/total_ms", UNIT_MS, true},
    {"mean", "/pauses/mean_ms", UNIT_MS, false},
    {"p50", "/pauses/p50_ms", UNIT_MS, false},
    {"p90", "/pauses/p90_ms", UNIT_MS, false},
    {"p95", "/pauses/p95_ms", UNIT_MS, false},
    {"p99", "/pauses/p99_ms", UNIT_MS, false},
    {"p99.9", "/pauses/p999_ms", UNIT_MS, false},
    {"max", "/pauses/max_ms", UNIT_MS, true},
    {"stalls", "/stalls/total_ms", UNIT_MS, true},
    {"throughput", "/throughput/percent", UNIT_PERCENT, false},
    {"window-throughput", "/throughput/worst_window/percent", UNIT_PERCENT, false},
    {"allocation", "/allocation/kb_per_s", UNIT_KB_PER_S, false},
    {"promotion", "/promotion/kb_per_s", UNIT_KB_PER_S, false},
    {"peak", "/heap/peak_kb", UNIT_KB, true},
    {"live", "/live_data/last_kb", UNIT_KB, false},
    {"findings", "/findings", UNIT_COUNT, false},
    {"unreadable", "/unreadable/count", UNIT_COUNT, false},
    {"missing", "/missing/count", UNIT_COUNT, false},
};

const size_t figure_count = COUNT_OF(figures);

const struct figure *figure_named(const char *name, size_t length) {
    for (const struct figure *figure = figures; figure < figures + figure_count; figure++)
        if (strlen(figure->name) == length && !strncmp(name, figure->name, length)) return figure;
    return NULL;
}

double figure_value(const struct figure *figure, json_object *report) {
    if (json_object_is_type(report_at(report, figure->path), json_type_array))
        return (double)report_length(report, figure->path);
    double value = report_number(report, figure->path);
    if (strncmp(figure->path, "/pauses/", strlen("/pauses/")) != 0) return value;
    if (figure->unit == UNIT_MS &&
        !json_object_get_boolean(report_at(report, "/pauses/are_logged")))
        return NAN;
    return isnan(value) ? 0 : value;
}

const char *unit_id(enum unit unit) {
    static const char *const ids[] = {[UNIT_COUNT] = "count",
                                      [UNIT_MS] = "ms",
                                      [UNIT_PERCENT] = "percent",
                                      [UNIT_KB] = "kb",
                                      [UNIT_KB_PER_S] = "kb_per_s"};
    return ids[unit];
}

struct label figure_label(enum unit unit, double value) {
    if (isnan(value)) return label_of("-");
    if (unit == UNIT_MS) return label_of("%.3f ms", value);
    if (unit == UNIT_PERCENT) return label_of("%.3f%%", value);
    if (unit == UNIT_COUNT) return label_of("%.0f", value);
    return label_of("%s%s", SIZE(value), unit == UNIT_KB_PER_S ? "/s" : "");
}
