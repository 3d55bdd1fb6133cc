/* The conditions of --fail-if, such as "p99>200ms", "throughput<95%" or "leak". */
#ifndef TENURE_ANALYZE_FAIL_IF_H
#define TENURE_ANALYZE_FAIL_IF_H

#include "show/report.h"

struct condition {
    char *text;                  /* as the user wrote it */
    const struct metric *metric; /* NULL if the condition is a finding */
    const char *finding;
    bool fails_above, fails_if_equal;
    double limit;
};

typedef VECTOR(struct condition) condition_list;

/* Adds conditions that are separated by commas. Returns false after a message. */
bool conditions_parse(condition_list *conditions, const char *text);

/* Returns whether the report passes. Says which conditions it does not. */
bool conditions_check(const condition_list *conditions, json_object *report);

void conditions_destroy(condition_list *conditions);

/* Reads a number with an optional unit from us to d; NAN if the text is anything else. */
double parse_duration_ms(const char *text, double default_unit_ms);

#endif
