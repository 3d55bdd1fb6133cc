#include "read/lines.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "read/export.h"
#include "read/unwrap.h"

enum {
    BLOCK_BYTES = 64 << 10, /* small enough to be parsed while it is still in the cache */
    TEXT_BLOCK_BYTES = 2 * BLOCK_BYTES + MAX_CODE_BYTES, /* UTF-16 can grow by half as UTF-8 */
    LOOKAHEAD_BYTES = 2048, /* whole lines kept back, for a wrapped token to run on into */
    BUFFER_BYTES = 2 * MAX_LINE_BYTES + LOOKAHEAD_BYTES + 2 * TEXT_BLOCK_BYTES,
};

struct reader {
    read_function *read;
    void *source;
    bool has_failed, has_begun;
    bool is_utf16;
    iconv_t converter;
    size_t raw_bytes; /* of a character that a block cut in two */
    char raw[BLOCK_BYTES];

    size_t cut_code_bytes; /* of a colour code that a block cut in two */
    char cut_code[MAX_CODE_BYTES];

    struct parser *parser;
    struct names *names;
    bool has_layout; /* the rest has been decided, from the first lines */
    bool has_bare_returns;
    struct csv_export *csv;
    struct json_export *json;
    struct rows *rows; /* NULL for a plain log with its oldest line first */
    int64_t row_count;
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
    size_t room = TEXT_BLOCK_BYTES - MAX_CODE_BYTES;
    while (iconv(reader->converter, &in, &reader->raw_bytes, &out, &room) == (size_t)-1 &&
           errno == EILSEQ) { /* half of a surrogate pair */
        in += 2;
        reader->raw_bytes -= 2;
    }
    memmove(reader->raw, in, reader->raw_bytes);
    return (size_t)(out - text);
}

/* Returns how many bytes of text are left once any byte order mark has had its effect. */
static size_t take_order_mark(struct reader *reader, char *text, size_t bytes) {
    if (bytes >= 3 && !memcmp(text, "\xEF\xBB\xBF", 3)) {
        memmove(text, text + 3, bytes - 3);
        return bytes - 3;
    }
    if (bytes < 2 || (memcmp(text, "\xFF\xFE", 2) != 0 && memcmp(text, "\xFE\xFF", 2) != 0))
        return bytes;
    reader->converter = iconv_open("UTF-8", "UTF-16");
    reader->is_utf16 = reader->converter != (iconv_t)-1;
    if (!reader->is_utf16) return reader->has_failed = true, 0;
    memcpy(reader->raw, text, reader->raw_bytes = bytes);
    return convert_raw(reader, text);
}

/* Puts clean text after that in the buffer. False if the source had no bytes. */
static bool read_block(struct reader *reader, size_t *count) {
    char *start = reader->text + reader->bytes;
    char *text = mempcpy(start, reader->cut_code, reader->cut_code_bytes);
    size_t read = reader->is_utf16 ? read_fully(reader, reader->raw + reader->raw_bytes,
                                                BLOCK_BYTES - reader->raw_bytes)
                                   : read_fully(reader, text, BLOCK_BYTES);
    size_t bytes = read;
    if (reader->is_utf16) {
        reader->raw_bytes += read;
        bytes = convert_raw(reader, text);
    } else if (!reader->has_begun) {
        bytes = take_order_mark(reader, text, bytes);
    }
    reader->has_begun |= read > 0;
    *count = strip_controls(start, reader->cut_code_bytes + bytes, &reader->cut_code_bytes);
    *count -= reader->cut_code_bytes;
    memcpy(reader->cut_code, start + *count, reader->cut_code_bytes);
    return read > 0;
}

static void drop_text(struct reader *reader, size_t from, size_t to) {
    memmove(reader->text + from, reader->text + to, reader->bytes - to);
    reader->bytes -= to - from;
}

static void hold_whole_lines(struct reader *reader) {
    for (const char *line = reader->text, *end = line + reader->whole_bytes; line < end;) {
        const char *next = (const char *)memchr(line, '\n', (size_t)(end - line)) + 1;
        rows_add(reader->rows, &(struct row){.line = ++reader->row_count, .text = {line, next}});
        line = next;
    }
    drop_text(reader, 0, reader->whole_bytes);
    reader->whole_bytes = 0;
}

static void parse_whole_lines(struct reader *reader, size_t lookahead_bytes) {
    if (reader->rows) hold_whole_lines(reader);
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

static void skip_line(struct reader *reader, name_id reason) {
    if (reader->rows)
        parser_report(reader->parser, ++reader->row_count, reason);
    else
        parser_skip_line(reader->parser, reason);
}

/* Takes in the bytes that were just read to the end of the text. */
static void take_plain(struct reader *reader, size_t count) {
    char *block = reader->text + reader->bytes;
    const char *first_break = memchr(block, '\n', count);
    size_t line_end = reader->bytes + (first_break ? (size_t)(first_break - block) : count);
    reader->bytes += count;
    if (reader->is_skipping || line_end - reader->whole_bytes > MAX_LINE_BYTES) {
        drop_text(reader, reader->whole_bytes, line_end + (first_break != NULL));
        parse_whole_lines(reader, 0);
        if (!reader->is_skipping) skip_line(reader, NAME_LINE_TOO_LONG);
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

static void find_layout(struct reader *reader, size_t count) {
    const char *sample = reader->text;
    reader->has_layout = true;
    reader->json = json_export_open(sample, count, reader->parser);
    if (!reader->json) reader->csv = csv_export_open(sample, count);
    bool is_export = reader->json || reader->csv;
    if (is_export || runs_backwards(sample, count))
        reader->rows = rows_create(reader->parser, reader->names, !is_export);
    else
        reader->wrap_width = find_wrap_width(sample, sample + count);
}

static void take_block(struct reader *reader, size_t count) {
    if (!reader->has_layout) { /* the block may be short, if it was mostly NULs */
        count += reader->bytes;
        reader->bytes = 0;
        reader->has_bare_returns =
            !memchr(reader->text, '\n', count) && memchr(reader->text, '\r', count);
    }
    char *block = reader->text + reader->bytes;
    for (char *at = block; reader->has_bare_returns && at < block + count; at++)
        if (*at == '\r') *at = '\n';
    if (!reader->has_layout) find_layout(reader, count);
    if (reader->json)
        json_export_take(reader->json, reader->rows, reader->text, count);
    else if (reader->csv)
        csv_export_take(reader->csv, reader->rows, reader->text, count);
    else
        take_plain(reader, count);
}

struct reader *reader_create(struct gc_log *log, const char *file, read_function *read,
                             void *source) {
    struct reader *reader = must_have(calloc(1, sizeof *reader));
    reader->read = read;
    reader->source = source;
    reader->names = log->names;
    reader->parser = parser_create(log, file);
    return reader;
}

bool reader_read(struct reader *reader) {
    bool has_read = false;
    for (size_t count; read_block(reader, &count); has_read = true) {
        if (!reader->has_layout && reader->bytes + count < BLOCK_BYTES / 2)
            reader->bytes += count;
        else
            take_block(reader, count);
    }
    parser_wait(reader->parser);
    return has_read;
}

void reader_settle(struct reader *reader, bool is_idle) {
    if (!reader->has_layout && memchr(reader->text, '\n', reader->bytes)) take_block(reader, 0);
    parse_whole_lines(reader, 0);
    if (reader->rows) rows_flush(reader->rows);
    parser_wait(reader->parser);
    if (is_idle) parser_settle(reader->parser);
}

/* Whether a last line, which no line break closes, ends where a pause's title was beginning. */
static bool ends_in_title(const char *line, size_t length) {
    static const char *const titles[] = {") Pause ", ": Pause ", ": [Full GC", ": [GC"};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        for (size_t shown = 3; shown < strlen(titles[i]) + (i < 2) && shown <= length; shown++)
            if (!memcmp(line + length - shown, titles[i], shown)) return true;
    return false;
}

enum file_content reader_finish(struct reader *reader) {
    if (!reader->has_layout) take_block(reader, 0);
    size_t unclosed = reader->bytes - reader->whole_bytes;
    bool is_cut = ends_in_title(reader->text + reader->whole_bytes, unclosed);
    if (is_cut) {
        reader->bytes = reader->whole_bytes;
    } else if (unclosed > 0) {
        reader->text[reader->bytes] = '\n';
        take_block(reader, 1);
    }
    parse_whole_lines(reader, 0);
    if (reader->json) reader->row_count = json_export_finish(reader->json, reader->rows);
    if (reader->csv) reader->row_count = csv_export_finish(reader->csv, reader->rows);
    if (is_cut || reader->has_failed) skip_line(reader, is_cut ? NAME_CUT_OFF : NAME_DAMAGED_FILE);
    if (reader->rows) rows_finish(reader->rows);
    enum file_content content = parser_finish(reader->parser, reader->row_count);
    if (content == CONTENT_NOTHING && reader->has_failed) content = CONTENT_DAMAGED;
    if (!reader->has_begun && !reader->has_failed) content = CONTENT_EMPTY;
    if (reader->is_utf16) iconv_close(reader->converter);
    free(reader);
    return content;
}

enum file_content read_log_text(struct gc_log *log, const char *file, read_function *read,
                                void *source) {
    struct reader *reader = reader_create(log, file, read, source);
    reader_read(reader);
    return reader_finish(reader);
}
