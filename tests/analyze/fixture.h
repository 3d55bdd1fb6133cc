/* Analyzes logs that are held in memory, and checks their reports. */
#ifndef TENURE_TESTS_ANALYZE_FIXTURE_H
#define TENURE_TESTS_ANALYZE_FIXTURE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "show/report.h"

/* Each of these replaces the current report. */
json_object *analyze_bytes(const char *bytes, size_t length);
json_object *analyze(const char *text);
json_object *analyze_sample(const char *name);

/* Builds a long log: append() to it, then analyze it, which also empties it. */
void append(const char *format, ...) PRINTF_LIKE(1);
json_object *analyze_appended(void);

/* The text of a file in logs/. The caller frees it. */
char *read_sample(const char *name);

/* Calls `check` with the name of each *.log in logs/. */
void for_each_sample(void (*check)(const char *name));

json_object *current_report(void);

/* The ids of the current report's findings, separated by spaces. */
const char *finding_ids(void);

/* All in a report that does not depend on line numbers, or on the spelling of names, as a new
 * string; and a check that another form of the same sample gives the same. */
char *figures_of(json_object *actual);
void expect_figures(json_object *actual, const char *clean, const char *sample, const char *form);

/* Compares a value of the current report, as JSON prints it; null is "". */
#define EXPECT(path, expected) assert_string_equal(report_text(current_report(), path), expected)

#endif
