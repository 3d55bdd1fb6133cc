#include <csv.h>
#include <stdlib.h>
#include <string.h>

#include "read/export.h"

enum { MAX_TITLE_LINES = 8, MAX_HEADING_BYTES = 100 };

struct csv_export {
    struct csv_parser parser;
    char delimiter;
    int64_t header_line, line, row_line;
    size_t column, columns;
    size_t column_of[ROLE_COUNT], rank_of[ROLE_COUNT];
    bool has_role[ROLE_COUNT], is_header;
    char *fields[ROLE_COUNT];
    struct rows *rows;
};

static void take_heading(void *text, size_t length, void *context) {
    struct csv_export *csv = context;
    struct column column = column_named(length ? text : "");
    csv->is_header &= length < MAX_HEADING_BYTES && !(length && strpbrk(text, "[="));
    if (column.role != NO_ROLE &&
        (!csv->has_role[column.role] || column.rank < csv->rank_of[column.role])) {
        csv->has_role[column.role] = true;
        csv->rank_of[column.role] = column.rank;
        csv->column_of[column.role] = csv->columns;
    }
    csv->columns++;
}

/* A last column that was not quoted has been split at its own commas. */
static void take_field(void *text, size_t length, void *context) {
    struct csv_export *csv = context;
    size_t column = (size_t)least(csv->column++, csv->columns - 1);
    for (enum role role = 0; role < ROLE_COUNT; role++)
        if (csv->has_role[role] && csv->column_of[role] == column)
            text_append(&csv->fields[role], (char[]){csv->delimiter, '\0'}, "%s",
                        length ? (char *)text : "");
}

static void take_row(int terminator, void *context) {
    (void)terminator;
    struct csv_export *csv = context;
    add_exported_row(csv->rows, csv->row_line, (const char *const *)csv->fields);
    for (enum role role = 0; role < ROLE_COUNT; role++) {
        free(csv->fields[role]);
        csv->fields[role] = NULL;
    }
    csv->column = 0;
    csv->row_line = csv->line + 1;
}

/* libcsv would trim a message's indentation. */
static int is_never_space(unsigned char c) { return (void)c, 0; }

static void start_parser(struct csv_export *csv) {
    if (csv_init(&csv->parser, CSV_APPEND_NULL | CSV_REPALL_NL) != 0) must_have(NULL);
    csv_set_delim(&csv->parser, (unsigned char)csv->delimiter);
    csv_set_space_func(&csv->parser, is_never_space);
    csv_set_blk_size(&csv->parser, 64 << 10);
}

/* A header names a message. With one column, it must be a name that no title would have. */
static bool read_header(struct csv_export *csv, const char *line, size_t length) {
    start_parser(csv);
    csv->is_header = true;
    csv_parse(&csv->parser, line, length, take_heading, NULL, csv);
    csv_fini(&csv->parser, take_heading, NULL, csv);
    csv_free(&csv->parser);
    return csv->is_header && csv->has_role[ROLE_MESSAGE] &&
           (csv->columns > 1 || memchr(line, '_', length) || memmem(line, length, "essage", 6));
}

struct csv_export *csv_export_open(const char *sample, size_t length) {
    const char *line = sample, *end = sample + length, *line_break;
    for (int64_t number = 1;
         number <= MAX_TITLE_LINES && (line_break = memchr(line, '\n', (size_t)(end - line)));
         number++, line = line_break + 1) {
        for (const char *delimiter = ",;\t"; *delimiter; delimiter++) {
            struct csv_export csv = {.delimiter = *delimiter, .header_line = number, .line = 1};
            if (!read_header(&csv, line, (size_t)(line_break - line))) continue;
            csv.row_line = number + 1;
            start_parser(&csv);
            return memcpy(must_have(malloc(sizeof csv)), &csv, sizeof csv);
        }
    }
    return NULL;
}

/* A line at a time, so that each row knows the line on which it starts. */
void csv_export_take(struct csv_export *csv, struct rows *rows, const char *text, size_t length) {
    csv->rows = rows;
    for (const char *end = text + length; text < end; text += length) {
        const char *line_break = memchr(text, '\n', (size_t)(end - text));
        length = (size_t)((line_break ? line_break + 1 : end) - text);
        if (csv->line > csv->header_line &&
            csv_parse(&csv->parser, text, length, take_field, take_row, csv) != length)
            must_have(NULL); /* it is not strict, so only memory can fail */
        csv->line += line_break != NULL;
    }
}

int64_t csv_export_finish(struct csv_export *csv, struct rows *rows) {
    csv->rows = rows;
    csv_fini(&csv->parser, take_field, take_row, csv);
    csv_free(&csv->parser);
    int64_t lines = greatest(csv->line, csv->row_line) - 1;
    free(csv);
    return lines;
}
