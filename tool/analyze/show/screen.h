/* Prints parts of a JSON report for a terminal. */
#ifndef TENURE_ANALYZE_SCREEN_H
#define TENURE_ANALYZE_SCREEN_H

#include <stdio.h>

#include "show/report.h"

enum { COLUMNS = 100 };

/* Prints a paragraph, broken between words, and frees it. */
void print_wrapped(FILE *out, int first_indent, int indent, char *paragraph);

/* Each of these returns a new string. */

/* "line 89", or "gc.log.1:89" if the report is of several files. */
char *place_text(json_object *report, json_object *place);

/* By the clock if the log has one: "2025-03-01 14:00:10 +01:00 (line 89)". */
char *moment_text(json_object *report, json_object *moment);

/* "G1: 9 pauses, 1 full, over 4.0 min in 2 JVM runs" */
char *heading_text(json_object *report);

/* The members of a list, or the part of each at `path`, with a separator; NULL if there are none.
 */
char *joined_text(json_object *list, const char *path, const char *separator);

/* The last lines of a report: the flags to paste, on a line of their own that is never broken. */
void print_advice(FILE *out, json_object *report);

#endif
