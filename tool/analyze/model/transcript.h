/* The text of the logs, for the page. Inputs can be pipes, so it is kept as it is read, compressed.
 * Lines of no known kind are never kept: they may be a program's own output, with its secrets. */
#ifndef TENURE_ANALYZE_TRANSCRIPT_H
#define TENURE_ANALYZE_TRANSCRIPT_H

#include "model/event.h"

struct transcript_line {
    const char *file;
    int64_t number;
    name_id source;
    const char *text; /* without its line break, and not closed by a NUL */
    size_t length;
};

struct transcript *transcript_create(void);
void transcript_destroy(struct transcript *transcript);
void transcript_add(struct transcript *transcript, const struct transcript_line *line);

/* Visits the lines in the order in which they were added, until `visit` returns false. Returns the
 * share of the text that it has passed, which is 1 at the end. NULL is a transcript of no lines. */
typedef bool line_visitor(void *context, const struct transcript_line *line);
double transcript_read(const struct transcript *transcript, line_visitor *visit, void *context);

#endif
