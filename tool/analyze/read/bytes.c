/* libarchive opens all but gzip. It does not check gzip's checksum, and drops what it has inflated
 * when it meets damage, so zlib does that. */
#include "read/bytes.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum {
    MAX_DEPTH = 8, /* of compression and archives together */
    READ_BYTES = 64 << 10,
    TAR_MAGIC_AT = 257,
};

/* A stream whose first block can be looked at before it is read. */
struct layer {
    const struct unpacker *unpacker;
    read_function *read;
    void *source;
    int descriptor; /* if the stream is a file itself, in which zip and 7z can seek; else -1 */
    bool has_failed;
    size_t start, end; /* the part of the block that is not read yet */
    unsigned char block[READ_BYTES];
};

static void open_layer(const struct unpacker *unpacker, const char *name, read_function *read,
                       void *source, int descriptor, int depth);

static ssize_t read_layer(void *source, void *buffer, size_t bytes) {
    struct layer *layer = source;
    if (layer->start == layer->end)
        return layer->has_failed ? -1 : layer->read(layer->source, buffer, bytes);
    bytes = (size_t)least(bytes, layer->end - layer->start);
    memmove(buffer, layer->block + layer->start, bytes);
    layer->start += bytes;
    return (ssize_t)bytes;
}

/* ---- gzip ---- */

struct gunzip {
    struct layer *outer;
    z_stream stream;
    bool is_between_members, has_failed;
};

/* What was inflated before damage is returned first, and the failure by the next call. */
static ssize_t read_gzip(void *source, void *buffer, size_t bytes) {
    struct gunzip *gunzip = source;
    z_stream *stream = &gunzip->stream;
    stream->next_out = buffer;
    stream->avail_out = (uInt)bytes;
    while (stream->avail_out == bytes && !gunzip->has_failed) {
        if (stream->avail_in == 0) {
            ssize_t count = read_layer(gunzip->outer, gunzip->outer->block, READ_BYTES);
            if (count == 0 && gunzip->is_between_members) return 0;
            stream->next_in = gunzip->outer->block;
            stream->avail_in = (uInt)greatest(0, count);
        }
        if (gunzip->is_between_members && stream->avail_in > 0 && *stream->next_in == '\0') {
            stream->next_in++; /* padding, as on a tape */
            stream->avail_in--;
            continue;
        }
        int status = inflate(stream, Z_NO_FLUSH);
        gunzip->is_between_members = status == Z_STREAM_END;
        gunzip->has_failed = status == Z_STREAM_END ? inflateReset(stream) != Z_OK : status != Z_OK;
    }
    return stream->avail_out < bytes ? (ssize_t)(bytes - stream->avail_out) : -1;
}

static bool is_gzip(const unsigned char *start, size_t length) {
    return length >= 2 && start[0] == 0x1F && start[1] == 0x8B;
}

static void open_gzip(struct layer *layer, const char *name, int depth) {
    enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS };
    struct gunzip gunzip = {.outer = layer};
    if (inflateInit2(&gunzip.stream, GZIP_WINDOW_BITS) != Z_OK) must_have(NULL);
    open_layer(layer->unpacker, name, read_gzip, &gunzip, -1, depth + 1);
    inflateEnd(&gunzip.stream);
}

/* ---- The rest ---- */

static la_ssize_t feed_archive(struct archive *archive, void *source, const void **block) {
    (void)archive;
    struct layer *layer = source;
    *block = layer->block;
    return read_layer(layer, layer->block, READ_BYTES);
}

static la_int64_t seek_in_archive(struct archive *archive, void *source, la_int64_t offset,
                                  int whence) {
    (void)archive;
    struct layer *layer = source;
    layer->start = layer->end;
    return lseek(layer->descriptor, offset, whence);
}

static ssize_t read_member(void *archive, void *buffer, size_t bytes) {
    return archive_read_data(archive, buffer, bytes);
}

static bool is_tar(const unsigned char *start, size_t length) {
    return length > TAR_MAGIC_AT + 5 && !memcmp(start + TAR_MAGIC_AT, "ustar", 5);
}

/* Formats are listed because "all" includes some that take plain text for their own. Tar takes any
 * block of NULs for an empty archive, so it is asked only if its mark is there. */
static struct archive *new_archive(const unsigned char *start, size_t length) {
    struct archive *archive = must_have(archive_read_new());
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_filter_lz4(archive);
    if (is_tar(start, length)) archive_read_support_format_tar(archive);
    archive_read_support_format_zip(archive);
    archive_read_support_format_7zip(archive);
    archive_read_support_format_raw(archive);
    return archive;
}

bool is_packed(const void *start, size_t length) {
    if (length == 0) return false;
    struct archive *archive = new_archive(start, length);
    struct archive_entry *entry;
    bool is_plain = archive_read_open_memory(archive, start, length) == ARCHIVE_OK &&
                    archive_filter_count(archive) == 1 &&
                    archive_read_next_header(archive, &entry) == ARCHIVE_OK &&
                    archive_format(archive) == ARCHIVE_FORMAT_RAW;
    archive_read_free(archive);
    return !is_plain || is_gzip(start, length);
}

static ssize_t read_damage(void *source, void *buffer, size_t bytes) {
    return (void)source, (void)buffer, (void)bytes, -1;
}

static void open_members(struct layer *layer, struct archive *archive, const char *name,
                         int depth) {
    const struct unpacker *unpacker = layer->unpacker;
    struct archive_entry *entry;
    int status;
    while ((status = archive_read_next_header(archive, &entry)) == ARCHIVE_OK ||
           status == ARCHIVE_WARN) {
        if (archive_format(archive) == ARCHIVE_FORMAT_RAW) {
            open_layer(unpacker, name, read_member, archive, -1, depth + 1);
            return;
        }
        if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry)) continue;
        const char *path = archive_entry_pathname(entry);
        char *inner_name = text_of("%s/%s", name, path ? path : "?");
        open_layer(unpacker, inner_name, read_member, archive, -1, depth + 1);
        free(inner_name);
    }
    /* A checksum around an archive comes after the mark of its end. */
    ssize_t count = 0;
    while (status == ARCHIVE_EOF && layer->descriptor < 0 &&
           (count = read_layer(layer, layer->block, READ_BYTES)) > 0) {
    }
    if (status != ARCHIVE_EOF || count < 0)
        unpacker->take_text(unpacker->context, name, read_damage, NULL);
}

static void open_archive(struct layer *layer, const char *name, int depth) {
    struct archive *archive = new_archive(layer->block, layer->end);
    if (layer->descriptor >= 0) archive_read_set_seek_callback(archive, seek_in_archive);
    if (archive_read_open(archive, layer, NULL, feed_archive, NULL) < ARCHIVE_WARN)
        layer->unpacker->take_text(layer->unpacker->context, name, read_damage, NULL);
    else
        open_members(layer, archive, name, depth);
    archive_read_free(archive);
}

static void open_layer(const struct unpacker *unpacker, const char *name, read_function *read,
                       void *source, int descriptor, int depth) {
    struct layer *layer = must_have(malloc(sizeof *layer));
    *layer = (struct layer){
        .unpacker = unpacker, .read = read, .source = source, .descriptor = descriptor};
    ssize_t count = 1;
    while (layer->end < READ_BYTES &&
           (count = read(source, layer->block + layer->end, READ_BYTES - layer->end)) > 0)
        layer->end += (size_t)count;
    layer->has_failed = count < 0;
    if (depth == 0 && layer->has_failed && layer->end == 0)
        unpacker->fail(unpacker->context, name, strerror(errno));
    else if (!is_packed(layer->block, layer->end))
        unpacker->take_text(unpacker->context, name, read_layer, layer);
    else if (depth == MAX_DEPTH)
        unpacker->fail(unpacker->context, name, "archives are nested too deeply");
    else if (is_gzip(layer->block, layer->end))
        open_gzip(layer, name, depth);
    else
        open_archive(layer, name, depth);
    free(layer);
}

struct file {
    const struct unpacker *unpacker;
    int descriptor;
    int64_t bytes;
};

static ssize_t read_file(void *source, void *buffer, size_t bytes) {
    struct file *file = source;
    ssize_t count = read(file->descriptor, buffer, bytes);
    file->bytes += greatest(0, count);
    if (count > 0) file->unpacker->progress(file->unpacker->context, file->bytes);
    return count;
}

void unpack(const struct unpacker *unpacker, const char *name, int descriptor) {
    bool can_seek = lseek(descriptor, 0, SEEK_CUR) == 0;
    open_layer(unpacker, name, read_file, &(struct file){unpacker, descriptor, 0},
               can_seek ? descriptor : -1, 0);
}
