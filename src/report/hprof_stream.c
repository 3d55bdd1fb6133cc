#include "report/hprof_stream.h"

#include <errno.h>

#include "os/file.h"

#define RECORD_HEADER_BYTES 9

void tn_hprof_flush(struct tn_hprof_stream *stream) {
    if (!stream->error && tn_file_write(stream->file, stream->buffer, stream->used) < stream->used)
        stream->error = errno;
    stream->written += stream->used;
    stream->used = stream->segment = 0;
}

void tn_hprof_put_bytes(struct tn_hprof_stream *stream, const void *bytes, size_t length) {
    for (size_t done = 0, part; done < length; done += part) {
        if (stream->used == sizeof stream->buffer) tn_hprof_flush(stream);
        part = tn_min(length - done, sizeof stream->buffer - stream->used);
        memcpy(stream->buffer + stream->used, (const char *)bytes + done, part);
        stream->used += part;
    }
}

void tn_hprof_begin_record(struct tn_hprof_stream *stream, enum tn_hprof_record tag, size_t bytes) {
    if (RECORD_HEADER_BYTES > sizeof stream->buffer - stream->used) tn_hprof_flush(stream);
    tn_hprof_put(stream, 1, tag);
    tn_hprof_put(stream, 4, 0); /* microseconds since the time in the file's header */
    tn_hprof_put(stream, 4, bytes);
    stream->segment = tag == TN_HPROF_SEGMENT ? stream->used : 0;
}

/* A segment grows for as long as its length is in the buffer. */
void tn_hprof_begin_item(struct tn_hprof_stream *stream, enum tn_hprof_item tag, uint64_t id,
                         size_t bytes) {
    bytes += 1 + TN_HPROF_ID;
    if (stream->segment && bytes <= sizeof stream->buffer - stream->used) {
        uint32_t length = __builtin_bswap32((uint32_t)(stream->used - stream->segment + bytes));
        memcpy(stream->buffer + stream->segment - sizeof length, &length, sizeof length);
    } else {
        tn_hprof_begin_record(stream, TN_HPROF_SEGMENT, bytes);
    }
    tn_hprof_put(stream, 1, tag);
    tn_hprof_put(stream, TN_HPROF_ID, id);
}

void tn_hprof_begin_instance(struct tn_hprof_stream *stream, uint64_t id, uint64_t class_id,
                             size_t bytes) {
    tn_hprof_begin_item(stream, TN_HPROF_INSTANCE, id, 4 + TN_HPROF_ID + 4 + bytes);
    tn_hprof_put(stream, 4, TN_HPROF_TRACE);
    tn_hprof_put(stream, TN_HPROF_ID, class_id);
    tn_hprof_put(stream, 4, bytes);
}
