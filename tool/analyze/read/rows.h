/* Lines that cannot go to the parser as they stand in their file: the messages of an export, and
 * any log that has its newest line first. */
#ifndef TENURE_ANALYZE_ROWS_H
#define TENURE_ANALYZE_ROWS_H

#include "read/parser.h"

struct row {
    int64_t line; /* in the file */
    struct span text;
    const char *source; /* the pod or host that the export names, or NULL */
    const char *time;   /* as the export gives it, or NULL */
};

/* Unless `is_newest_first`, the first rows decide the order. */
struct rows *rows_create(struct parser *parser, struct names *names, bool is_newest_first);
void rows_add(struct rows *rows, const struct row *row);

/* Passes on what can be, without waiting for more. */
void rows_flush(struct rows *rows);

/* Passes on the rest, and frees the rows. */
void rows_finish(struct rows *rows);

/* Whether time goes back from line to line in this plain text. */
bool runs_backwards(const char *text, size_t length);

enum { MAX_CODE_BYTES = 32 };

/* Removes NULs and a terminal's colour codes in place, and returns the new length. A code that the
 * end cuts in two is left, and `*cut` gets its length. */
size_t strip_controls(char *text, size_t length, size_t *cut);

#endif
