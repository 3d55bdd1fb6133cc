#include "model/transcript.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { BLOCK_BYTES = 256 << 10 };

/* A block is a series of these, each followed by its line's text. */
struct heading {
    const char *file;
    int64_t number_step; /* from the line before, which compresses better than the number */
    name_id source;
    uint32_t length;
};

struct block {
    Bytef *packed;
    uLong packed_bytes, bytes;
};

struct transcript {
    VECTOR(struct block) blocks;
    VECTOR(char) open_block;
    int64_t last_number;
};

struct transcript *transcript_create(void) {
    return must_have(calloc(1, sizeof(struct transcript)));
}

void transcript_destroy(struct transcript *transcript) {
    if (!transcript) return;
    for (size_t i = 0; i < transcript->blocks.count; i++) free(transcript->blocks.at[i].packed);
    free(transcript->blocks.at);
    free(transcript->open_block.at);
    free(transcript);
}

static void close_block(struct transcript *transcript) {
    struct block block = {.bytes = transcript->open_block.count};
    block.packed_bytes = compressBound(block.bytes);
    block.packed = must_have(malloc(block.packed_bytes));
    if (compress2(block.packed, &block.packed_bytes, (Bytef *)transcript->open_block.at,
                  block.bytes, Z_BEST_SPEED) != Z_OK)
        must_have(NULL);
    block.packed = must_have(realloc(block.packed, block.packed_bytes));
    PUSH(transcript->blocks, block);
    transcript->open_block.count = 0;
}

void transcript_add(struct transcript *transcript, const struct transcript_line *line) {
    struct heading heading = {line->file, line->number - transcript->last_number, line->source,
                              (uint32_t)line->length};
    transcript->last_number = line->number;
    RESERVE(transcript->open_block, sizeof heading + line->length);
    char *end = transcript->open_block.at + transcript->open_block.count;
    memcpy(mempcpy(end, &heading, sizeof heading), line->text, line->length);
    transcript->open_block.count += sizeof heading + line->length;
    if (transcript->open_block.count >= BLOCK_BYTES) close_block(transcript);
}

/* `line` comes in as the last of the block before. */
static bool read_block(const char *block, size_t bytes, struct transcript_line *line,
                       line_visitor *visit, void *context) {
    for (size_t at = 0; at < bytes; at += sizeof(struct heading) + line->length) {
        struct heading heading;
        memcpy(&heading, block + at, sizeof heading);
        *line =
            (struct transcript_line){heading.file, line->number + heading.number_step,
                                     heading.source, block + at + sizeof heading, heading.length};
        if (!visit(context, line)) return false;
    }
    return true;
}

double transcript_read(const struct transcript *transcript, line_visitor *visit, void *context) {
    if (!transcript) return 1;
    struct transcript_line line = {0};
    for (size_t i = 0; i < transcript->blocks.count; i++) {
        const struct block *block = &transcript->blocks.at[i];
        uLong bytes = block->bytes;
        char *text = must_have(malloc(bytes));
        if (uncompress((Bytef *)text, &bytes, block->packed, block->packed_bytes) != Z_OK)
            must_have(NULL);
        bool goes_on = read_block(text, bytes, &line, visit, context);
        free(text);
        if (!goes_on) return (double)(i + 1) / (double)(transcript->blocks.count + 1);
    }
    read_block(transcript->open_block.at, transcript->open_block.count, &line, visit, context);
    return 1;
}
