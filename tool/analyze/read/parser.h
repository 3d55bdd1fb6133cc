/* Reads the text of one file into a log. */
#ifndef TENURE_ANALYZE_PARSER_H
#define TENURE_ANALYZE_PARSER_H

#include "model/log.h"
#include "read/lexer.h"

enum file_content {
    CONTENT_NOTHING,
    CONTENT_EMPTY,
    CONTENT_DAMAGED,
    CONTENT_OPENJ9,
    CONTENT_GC_LOG
};

struct parser *parser_create(struct gc_log *log, const char *file);

/* Reads the lines that start before `stop`, and returns the start of the first line that it left.
 * The text must end in a newline and then a NUL, at or after `stop`. */
const char *parser_feed(struct parser *parser, const char *text, const char *stop);

/* The same for lines that do not stand in their file as they come, with an origin for each. Returns
 * how many bytes it has read, and gives the count of lines. */
size_t parser_feed_rows(struct parser *parser, const char *text, const char *stop,
                        const struct origin *origins, size_t *lines);

/* Reports that a line cannot be read. */
void parser_report(struct parser *parser, int64_t line, name_id reason);

/* The same for the next line, which it also counts. */
void parser_skip_line(struct parser *parser, name_id reason);

/* Until this or parser_finish() is called, a second thread may still be adding to the log. */
void parser_wait(struct parser *parser);

/* After that: records the pauses that are waiting for further details. */
void parser_settle(struct parser *parser);

/* Also frees the parser. `lines` is the file's count if it came as rows, and otherwise zero. */
enum file_content parser_finish(struct parser *parser, int64_t lines);

#endif
