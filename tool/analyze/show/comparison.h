/* What changed from one report to another. */
#ifndef TENURE_ANALYZE_COMPARISON_H
#define TENURE_ANALYZE_COMPARISON_H

#include <stdio.h>

#include "show/report.h"

enum side { BEFORE, AFTER, SIDES };

/* Holds both reports too. The caller releases it with json_object_put(). */
json_object *comparison_make(json_object *reports[SIDES]);

void show_comparison(FILE *out, json_object *comparison);

/* The finding with this id, or NULL. */
json_object *report_finding(json_object *report, const char *id);

#endif
