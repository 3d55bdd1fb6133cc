/* Opens the layers around a log's text: compression, and archives with their members. */
#ifndef TENURE_ANALYZE_BYTES_H
#define TENURE_ANALYZE_BYTES_H

#include "read/lines.h"

struct unpacker {
    /* Reads one text to its end. */
    void (*take_text)(void *context, const char *name, read_function *read, void *source);
    void (*fail)(void *context, const char *name, const char *reason);
    void (*progress)(void *context, int64_t bytes); /* of the file itself, so far */
    void *context;
};

/* Calls `take_text` for the file, or for each file in it. */
void unpack(const struct unpacker *unpacker, const char *name, int descriptor);

/* Whether a file that starts with these bytes is compressed, or an archive. */
bool is_packed(const void *start, size_t length);

#endif
