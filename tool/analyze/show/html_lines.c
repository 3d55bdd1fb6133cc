/* The lines of the log that a page quotes, in chunks that the browser unpacks one at a time. In a
 * chunk, each line has before it the step from the previous line's number, and its source. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "show/html_parts.h"

enum { CHUNK_BYTES = 256 << 10, LEAD_BYTES = 40 };

typedef VECTOR(bool) line_set;

struct quoter {
    const struct gc_log *log;
    line_set *wanted; /* for each file */
    json_object *chunks;
    double bytes, room;

    /* Of the open chunk. */
    VECTOR(char) text;
    int64_t file, lowest, highest, previous;
};

static void want(line_set *set, int64_t one_end, int64_t other_end) {
    int64_t last = greatest(one_end, other_end);
    while ((int64_t)set->count <= last) PUSH(*set, false);
    for (int64_t line = greatest(0, least(one_end, other_end)); line <= last; line++)
        set->at[line] = true;
}

static void choose_lines(struct quoter *quoter, const struct ranking *ranking, double minor_share,
                         double share) {
    struct walk walk;
    walk_start(&walk, ranking, minor_share);
    for (const struct entry *entry; (entry = walk_next(&walk));) {
        const struct event *event = &entry->event;
        if (walk.rank <= share)
            want(&quoter->wanted[walk.file], event->line - event->lines_before,
                 event->line + event->lines_after);
    }
    for (size_t i = 0; i < ranking->cited.count; i++) {
        const struct place *place = &ranking->cited.at[i];
        for (size_t file = 0; file < quoter->log->files.count; file++)
            if (!strcmp(place->file, quoter->log->files.at[file]))
                want(&quoter->wanted[file], place->line, place->line);
    }
}

static void close_chunk(struct quoter *quoter) {
    if (quoter->text.count == 0) return;
    json_object *chunk = add_object(quoter->chunks, NULL);
    add_whole(chunk, "file", quoter->file);
    add_whole(chunk, "lowest", quoter->lowest);
    add_whole(chunk, "highest", quoter->highest);
    quoter->bytes += json_object_get_string_len(
        add_member(chunk, "data", pack_text(quoter->text.at, quoter->text.count)));
    quoter->text.count = 0;
}

static bool quote_if_wanted(void *context, const struct transcript_line *line) {
    struct quoter *quoter = context;
    int64_t file = file_number(quoter->log, line->file, quoter->file);
    if (file != quoter->file || quoter->text.count >= CHUNK_BYTES) close_chunk(quoter);
    quoter->file = file;
    const line_set *wanted = &quoter->wanted[file];
    if (line->number >= (int64_t)wanted->count || !wanted->at[line->number]) return true;

    if (quoter->text.count == 0) {
        quoter->lowest = quoter->highest = line->number;
        quoter->previous = 0;
    }
    RESERVE(quoter->text, LEAD_BYTES + line->length + 1);
    char *end = quoter->text.at + quoter->text.count;
    end += snprintf(end, LEAD_BYTES, "%" PRId64 " %d ", line->number - quoter->previous,
                    (int)line->source);
    end = mempcpy(end, line->text, line->length);
    *end++ = '\n';
    quoter->text.count = (size_t)(end - quoter->text.at);
    quoter->previous = line->number;
    quoter->lowest = least(quoter->lowest, line->number);
    quoter->highest = greatest(quoter->highest, line->number);
    return quoter->bytes <= quoter->room;
}

json_object *pack_lines(const struct ranking *ranking, double minor_share, double share,
                        double room, double *bytes) {
    const struct gc_log *log = ranking->summary->log;
    struct quoter quoter = {.log = log,
                            .wanted = must_have(calloc(log->files.count + 1, sizeof(line_set))),
                            .chunks = must_have(json_object_new_array()),
                            .room = room};
    choose_lines(&quoter, ranking, minor_share, share);
    double passed = transcript_read(log->transcript, quote_if_wanted, &quoter);
    close_chunk(&quoter);
    *bytes = quoter.bytes / passed;

    for (size_t i = 0; i < log->files.count; i++) free(quoter.wanted[i].at);
    free(quoter.wanted);
    free(quoter.text.at);
    if (quoter.bytes <= room) return quoter.chunks;
    json_object_put(quoter.chunks);
    return NULL;
}
