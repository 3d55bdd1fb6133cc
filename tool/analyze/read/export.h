/* Takes a log's lines out of the CSV or JSON that CloudWatch, Splunk, Docker and their kin export.
 */
#ifndef TENURE_ANALYZE_EXPORT_H
#define TENURE_ANALYZE_EXPORT_H

#include "read/rows.h"

/* What a column or a member is for. Where several have one role, the lowest rank wins. */
enum role { ROLE_MESSAGE, ROLE_SOURCE, ROLE_PATH, ROLE_TIME, ROLE_COUNT, NO_ROLE = ROLE_COUNT };

struct column {
    enum role role;
    size_t rank;
};

struct column column_named(const char *name);

/* Adds a row from its fields, which may be NULL. A message that is JSON itself is opened too. */
void add_exported_row(struct rows *rows, int64_t line, const char *const fields[ROLE_COUNT]);

/* Each of these returns NULL unless the sample, the start of a file, is of its kind. The reader
 * then takes the whole file, in pieces of any size, and is freed by its last call. */

struct csv_export *csv_export_open(const char *sample, size_t length);
void csv_export_take(struct csv_export *csv, struct rows *rows, const char *text, size_t length);
int64_t csv_export_finish(struct csv_export *csv, struct rows *rows); /* the count of lines */

/* Lines between the values pass as they are: a JVM's own output often stands among a program's. */
struct json_export *json_export_open(const char *sample, size_t length, struct parser *parser);
void json_export_take(struct json_export *json, struct rows *rows, const char *text, size_t length);
int64_t json_export_finish(struct json_export *json, struct rows *rows);

/* Adds the rows of a JSON text, and returns whether it was one and held any. */
bool add_rows_of_message(struct rows *rows, int64_t line, const char *const outer[ROLE_COUNT]);

#endif
