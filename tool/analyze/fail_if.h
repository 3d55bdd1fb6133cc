/* The conditions of --fail-if, such as "p99>200ms", "leak" or, between two logs, "p99>+20%". */
#ifndef TENURE_ANALYZE_FAIL_IF_H
#define TENURE_ANALYZE_FAIL_IF_H

#include "show/figures.h"

struct condition {
    char *text;                  /* as the user wrote it */
    const struct figure *figure; /* NULL if the condition is a finding */
    const char *finding;         /* "" for any */
    bool is_on_change, is_relative;
    bool fails_above, fails_if_equal;
    double limit;
};

struct gate {
    VECTOR(struct condition) conditions;
    bool allows_incomplete;
};

/* Adds conditions that are separated by commas. Returns false after a message. */
bool gate_parse(struct gate *gate, const char *text, bool has_two_logs);

/* Returns whether the report passes, and says why not. `before` is NULL without a second log. */
bool gate_check(const struct gate *gate, json_object *report, json_object *before);

/* Whether a condition holds that a longer log could not undo. */
bool gate_has_failed(const struct gate *gate, json_object *report);

void gate_destroy(struct gate *gate);

/* Reads a number with an optional unit from us to d; NAN if the text is anything else. */
double parse_duration_ms(const char *text, double default_unit_ms);

#endif
