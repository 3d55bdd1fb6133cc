/* The bytes of an HPROF file: big-endian numbers in tagged records. Objects, classes and roots are
 * smaller items inside "segment" records. Every length is known before its bytes are, so the file
 * is written once, front to back, through one small buffer. */
#ifndef TN_REPORT_HPROF_STREAM_H
#define TN_REPORT_HPROF_STREAM_H

#include <string.h>

#include "base/compiler.h"

#define TN_HPROF_ID ((size_t)8) /* the bytes in an identifier */
#define TN_HPROF_TRACE 1        /* the serial number of the only stack trace, which is empty */

enum tn_hprof_record {
    TN_HPROF_STRING = 0x01,
    TN_HPROF_LOAD_CLASS = 0x02,
    TN_HPROF_STACK_TRACE = 0x05,
    TN_HPROF_SEGMENT = 0x1c,
    TN_HPROF_END = 0x2c,
};

enum tn_hprof_item {
    TN_HPROF_ROOT_GLOBAL = 0x01,
    TN_HPROF_ROOT_LOCAL = 0x02,
    TN_HPROF_ROOT_FRAME = 0x03,
    TN_HPROF_ROOT_NATIVE_STACK = 0x04,
    TN_HPROF_ROOT_CLASS = 0x05,
    TN_HPROF_ROOT_MONITOR = 0x07,
    TN_HPROF_ROOT_THREAD = 0x08,
    TN_HPROF_CLASS = 0x20,
    TN_HPROF_INSTANCE = 0x21,
    TN_HPROF_OBJECT_ARRAY = 0x22,
    TN_HPROF_PLAIN_ARRAY = 0x23,
    TN_HPROF_ROOT_UNKNOWN = 0xff,
};

enum tn_hprof_type {
    TN_HPROF_OBJECT = 2,
    TN_HPROF_BOOLEAN = 4,
    TN_HPROF_CHAR,
    TN_HPROF_FLOAT,
    TN_HPROF_DOUBLE,
    TN_HPROF_BYTE,
    TN_HPROF_SHORT,
    TN_HPROF_INT,
    TN_HPROF_LONG,
};

struct tn_hprof_stream {
    int file;
    int error; /* the errno of the first write that failed; nothing is written after it */
    uint64_t written;
    size_t used;
    size_t segment; /* where the contents of a segment that can still grow start; or 0 */
    unsigned char buffer[16 * TN_KB];
};

void tn_hprof_flush(struct tn_hprof_stream *stream);

/* Puts the low `bytes` of `value`, 1 to 8. */
static inline void tn_hprof_put(struct tn_hprof_stream *stream, size_t bytes, uint64_t value) {
    if (bytes > sizeof stream->buffer - stream->used) tn_hprof_flush(stream);
    uint64_t big_endian = __builtin_bswap64(value << (64 - 8 * bytes));
    memcpy(stream->buffer + stream->used, &big_endian, bytes);
    stream->used += bytes;
}

void tn_hprof_put_bytes(struct tn_hprof_stream *stream, const void *bytes, size_t length);

/* The caller then puts exactly `bytes`, which are fewer than 2^32 - 1. */
void tn_hprof_begin_record(struct tn_hprof_stream *stream, enum tn_hprof_record tag, size_t bytes);
/* The same; every item starts with an identifier, which `bytes` does not count. */
void tn_hprof_begin_item(struct tn_hprof_stream *stream, enum tn_hprof_item tag, uint64_t id,
                         size_t bytes);
/* The caller then puts `bytes` of field values. */
void tn_hprof_begin_instance(struct tn_hprof_stream *stream, uint64_t id, uint64_t class_id,
                             size_t bytes);

#endif
