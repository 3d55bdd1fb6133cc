/* An event is a list of (word index, zigzag varint of the difference), closed by END_OF_EVENT. */
#include "model/journal.h"

#include <string.h>

enum { WORDS = sizeof(struct event) / sizeof(uint64_t), END_OF_EVENT = 255, MAX_VARINT_BYTES = 10 };
_Static_assert(sizeof(struct event) % sizeof(uint64_t) == 0 && WORDS < END_OF_EVENT,
               "a byte must be able to name each word of an event");

static uint64_t get_word(const struct event *event, size_t index) {
    uint64_t word;
    memcpy(&word, (const char *)event + index * sizeof word, sizeof word);
    return word;
}

static void set_word(struct event *event, size_t index, uint64_t word) {
    memcpy((char *)event + index * sizeof word, &word, sizeof word);
}

void journal_append(struct journal *journal, struct event *previous, const struct event *event) {
    uint8_t encoded[WORDS * (1 + MAX_VARINT_BYTES) + 1], *out = encoded;
    size_t used_words = WORDS - MAX_PHASES + (size_t)event->phase_count;
    for (size_t i = 0; i < used_words; i++) {
        uint64_t difference = get_word(event, i) - get_word(previous, i);
        if (difference == 0) continue;
        set_word(previous, i, get_word(event, i));
        *out++ = (uint8_t)i;
        uint64_t rest = difference << 1 ^ (0 - (difference >> 63));
        for (; rest >= 0x80; rest >>= 7) *out++ = (uint8_t)(rest | 0x80);
        *out++ = (uint8_t)rest;
    }
    *out++ = END_OF_EVENT;
    size_t length = (size_t)(out - encoded);
    RESERVE(journal->bytes, length);
    memcpy(journal->bytes.at + journal->bytes.count, encoded, length);
    journal->bytes.count += length;
}

bool journal_read(const struct journal *journal, size_t *offset, struct event *event) {
    if (*offset == journal->bytes.count) return false;
    const uint8_t *in = journal->bytes.at + *offset;
    for (size_t index; (index = *in++) != END_OF_EVENT;) {
        uint64_t zigzag = 0;
        int shift = 0;
        for (; *in & 0x80; shift += 7) zigzag |= (uint64_t)(*in++ & 0x7F) << shift;
        zigzag |= (uint64_t)*in++ << shift;
        set_word(event, index, get_word(event, index) + (zigzag >> 1 ^ (0 - (zigzag & 1))));
    }
    *offset = (size_t)(in - journal->bytes.at);
    return true;
}
