/* The figures of a report that have names, for --fail-if and for comparisons. */
#ifndef TENURE_ANALYZE_FIGURES_H
#define TENURE_ANALYZE_FIGURES_H

#include "show/report.h"

enum unit { UNIT_COUNT, UNIT_MS, UNIT_PERCENT, UNIT_KB, UNIT_KB_PER_S };

extern const struct figure {
    const char *name;
    const char *path; /* in the report */
    enum unit unit;
    bool only_grows; /* as more of a log is read */
} figures[];
extern const size_t figure_count;

/* NULL if there is none. */
const struct figure *figure_named(const char *name, size_t length);

/* NAN if the log cannot give it. Without pauses, their times are zero. */
double figure_value(const struct figure *figure, json_object *report);

const char *unit_id(enum unit unit);
struct label figure_label(enum unit unit, double value);

#endif
