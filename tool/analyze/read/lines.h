/* Cuts a stream of bytes into whole lines of UTF-8 for the parser, in bounded memory. */
#ifndef TENURE_ANALYZE_LINES_H
#define TENURE_ANALYZE_LINES_H

#include <sys/types.h>

#include "read/parser.h"

enum { MAX_LINE_BYTES = 1 << 20 };

/* Like read(2): returns the count of bytes, zero at the end, or a negative number on failure. */
typedef ssize_t read_function(void *source, void *buffer, size_t bytes);

enum file_content read_log_text(struct gc_log *log, const char *file, read_function *read,
                                void *source);

#endif
