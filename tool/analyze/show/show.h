/* The forms of output. Errors in writing are left for the caller to find with ferror(). */
#ifndef TENURE_ANALYZE_SHOW_H
#define TENURE_ANALYZE_SHOW_H

#include <stdio.h>

#include "show/report.h"

/* One screen, findings first. */
void show_text(FILE *out, json_object *report);

/* Each event in plain words, with its arithmetic. */
void show_explanation(FILE *out, const struct summary *summary);

/* A row for each event. */
void show_csv(FILE *out, const struct summary *summary);

/* One page that needs no other file and no network. */
void show_html(FILE *out, const struct summary *summary, json_object *report);

/* The same for two logs, before and after, on the same scales. */
void show_comparison_html(FILE *out, const struct summary *summaries[2], json_object *reports[2]);

#endif
