#include "read/lines.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "read/unwrap.h"

enum {
    BLOCK_BYTES = 64 << 10, /* small enough to be parsed while it is still in the cache */
    TEXT_BLOCK_BYTES = 2 * BLOCK_BYTES, /* UTF-16 can grow by half as UTF-8 */
    LOOKAHEAD_BYTES = 2048, /* whole lines kept back, for a wrapped token to run on into */
    BUFFER_BYTES = 2 * MAX_LINE_BYTES + LOOKAHEAD_BYTES + 2 * TEXT_BLOCK_BYTES,
};

struct reader {
    read_function *read;
    void *source;
    bool has_failed;
    bool is_utf16;
    iconv_t converter;
    size_t raw_bytes; /* of a character that a block cut in two */
    char raw[BLOCK_BYTES];

    struct parser *parser;
    size_t wrap_width; /* zero unless the text was broken at a fixed column */
    bool is_skipping;  /* the rest of a line that is too long */
    /* text[0, whole_bytes) is whole lines, and text[whole_bytes, bytes) the start of the next. */
    size_t whole_bytes, bytes;
    char text[BUFFER_BYTES];
};

static size_t read_fully(struct reader *reader, char *buffer, size_t bytes) {
    size_t filled = 0;
    for (ssize_t count = 1; filled < bytes && count > 0 && !reader->has_failed;) {
        count = reader->read(reader->source, buffer + filled, bytes - filled);
        reader->has_failed = count < 0;
        filled += (size_t)greatest(count, 0);
    }
    return filled;
}

static size_t convert_raw(struct reader *reader, char *text) {
    char *in = reader->raw, *out = text;
    size_t room = TEXT_BLOCK_BYTES;
    while (iconv(reader->converter, &in, &reader->raw_bytes, &out, &room) == (size_t)-1 &&
           errno == EILSEQ) { /* half of a surrogate pair */
        in += 2;
        reader->raw_bytes -= 2;
    }
    memmove(reader->raw, in, reader->raw_bytes);
    return (size_t)(out - text);
}

static size_t read_block(struct reader *reader, char *text) {
    if (!reader->is_utf16) return read_fully(reader, text, BLOCK_BYTES);
    reader->raw_bytes +=
        read_fully(reader, reader->raw + reader->raw_bytes, BLOCK_BYTES - reader->raw_bytes);
    return convert_raw(reader, text);
}

static size_t read_first_block(struct reader *reader) {
    size_t bytes = read_block(reader, reader->text);
    if (bytes < 2 || (memcmp(reader->text, "\xFF\xFE", 2) != 0 && //
                      memcmp(reader->text, "\xFE\xFF", 2) != 0))
        return bytes;
    reader->converter = iconv_open("UTF-8", "UTF-16");
    reader->is_utf16 = reader->converter != (iconv_t)-1;
    if (!reader->is_utf16) return reader->has_failed = true, 0;
    memcpy(reader->raw, reader->text, reader->raw_bytes = bytes);
    return convert_raw(reader, reader->text);
}

static void drop_text(struct reader *reader, size_t from, size_t to) {
    memmove(reader->text + from, reader->text + to, reader->bytes - to);
    reader->bytes -= to - from;
}

static void parse_whole_lines(struct reader *reader, size_t lookahead_bytes) {
    if (reader->whole_bytes <= lookahead_bytes) return;
    char *text = reader->text, *end = text + reader->whole_bytes;
    char *last_break = memrchr(text, '\n', reader->whole_bytes - lookahead_bytes);
    if (!last_break) return;
    char covered = *end;
    *end = '\0';
    size_t parsed = (size_t)(parser_feed(reader->parser, text, last_break + 1) - text);
    *end = covered;
    drop_text(reader, 0, parsed);
    reader->whole_bytes -= parsed;
}

/* Takes in the bytes that were just read to the end of the text. */
static void take_block(struct reader *reader, size_t count) {
    char *block = reader->text + reader->bytes;
    const char *first_break = memchr(block, '\n', count);
    size_t line_end = reader->bytes + (first_break ? (size_t)(first_break - block) : count);
    reader->bytes += count;
    if (reader->is_skipping || line_end - reader->whole_bytes > MAX_LINE_BYTES) {
        drop_text(reader, reader->whole_bytes, line_end + (first_break != NULL));
        parse_whole_lines(reader, 0);
        if (!reader->is_skipping) parser_skip_line(reader->parser, NAME_LINE_TOO_LONG);
        reader->is_skipping = !first_break;
    }
    if (!first_break) return;
    char *fresh = reader->text + reader->whole_bytes;
    char *last_break = memrchr(fresh, '\n', reader->bytes - reader->whole_bytes);
    if (!last_break) return;
    reader->whole_bytes = (size_t)(last_break + 1 - reader->text);
    if (reader->wrap_width) mend_wrapped_words(reader->text, fresh, last_break, reader->wrap_width);
    parse_whole_lines(reader, LOOKAHEAD_BYTES);
}

enum file_content read_log_text(struct gc_log *log, const char *file, read_function *read,
                                void *source) {
    struct reader *reader = must_have(calloc(1, sizeof *reader));
    reader->read = read;
    reader->source = source;
    reader->parser = parser_create(log, file);
    size_t count = read_first_block(reader);
    reader->wrap_width = find_wrap_width(reader->text, reader->text + count);
    for (; count > 0; count = read_block(reader, reader->text + reader->bytes))
        take_block(reader, count);
    if (reader->bytes > reader->whole_bytes) {
        reader->text[reader->bytes] = '\n';
        take_block(reader, 1);
    }
    parse_whole_lines(reader, 0);
    if (reader->has_failed) parser_skip_line(reader->parser, NAME_DAMAGED_FILE);
    enum file_content content = parser_finish(reader->parser);
    if (reader->is_utf16) iconv_close(reader->converter);
    free(reader);
    return content;
}
