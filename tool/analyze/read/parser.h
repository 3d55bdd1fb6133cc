/* Reads the text of one file into a log. */
#ifndef TENURE_ANALYZE_PARSER_H
#define TENURE_ANALYZE_PARSER_H

#include "model/log.h"

enum file_content { CONTENT_NOTHING, CONTENT_OPENJ9, CONTENT_GC_LOG };

struct parser *parser_create(struct gc_log *log, const char *file);

/* Reads the lines that start before `stop`, and returns the start of the first line that it left.
 * The text must end in a newline and then a NUL, at or after `stop`. */
const char *parser_feed(struct parser *parser, const char *text, const char *stop);

/* Reports that the next line cannot be read, and counts it. */
void parser_skip_line(struct parser *parser, name_id reason);

/* Also frees the parser. */
enum file_content parser_finish(struct parser *parser);

#endif
