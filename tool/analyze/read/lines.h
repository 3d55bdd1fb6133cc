/* Cuts a stream of bytes into clean lines of UTF-8 for the parser. A plain log needs bounded
 * memory; see rows.h for the others. */
#ifndef TENURE_ANALYZE_LINES_H
#define TENURE_ANALYZE_LINES_H

#include <sys/types.h>

#include "read/parser.h"

enum { MAX_LINE_BYTES = 1 << 20 };

/* Like read(2): returns the count of bytes, zero at the end, or a negative number on failure. */
typedef ssize_t read_function(void *source, void *buffer, size_t bytes);

struct reader *reader_create(struct gc_log *log, const char *file, read_function *read,
                             void *source);

/* Reads until the source has nothing more for now. Returns whether it had anything. */
bool reader_read(struct reader *reader);

/* Parses all whole lines so far. If the source `is_idle`, no pause waits for further details. */
void reader_settle(struct reader *reader, bool is_idle);

/* Also frees the reader. */
enum file_content reader_finish(struct reader *reader);

/* All of the above, for a source that will not grow. */
enum file_content read_log_text(struct gc_log *log, const char *file, read_function *read,
                                void *source);

#endif
