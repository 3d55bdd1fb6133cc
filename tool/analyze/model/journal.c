/* An event is its type, then a list of (word index, zigzag varint of the difference), closed by
 * END_OF_EVENT. */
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

/* The rest of an event is as in blank_event, or is never looked at. */
static size_t used_words(const struct event *event) {
    size_t bytes = event->type == EVENT_PAUSE
                       ? offsetof(struct event, phases) + event->phase_count * sizeof(struct phase)
                   : event->type == EVENT_CONCURRENT ? offsetof(struct event, threshold)
                                                     : offsetof(struct event, user_ms);
    return bytes / sizeof(uint64_t);
}

void journal_rewind(struct journal_state *state) {
    for (int type = 0; type < EVENT_TYPE_COUNT; type++) state->last[type] = blank_event;
    state->offset = 0;
}

void journal_append(struct journal *journal, struct journal_state *state,
                    const struct event *event) {
    uint8_t encoded[WORDS * (1 + MAX_VARINT_BYTES) + 2], *out = encoded;
    struct event *last = &state->last[event->type];
    size_t words = used_words(event);
    *out++ = (uint8_t)event->type;
    for (size_t i = 0; i < words; i++) {
        uint64_t difference = get_word(event, i) - get_word(last, i);
        if (difference == 0) continue;
        *out++ = (uint8_t)i;
        uint64_t rest = difference << 1 ^ (0 - (difference >> 63));
        for (; rest >= 0x80; rest >>= 7) *out++ = (uint8_t)(rest | 0x80);
        *out++ = (uint8_t)rest;
    }
    *out++ = END_OF_EVENT;
    memcpy(last, event, words * sizeof(uint64_t));
    size_t length = (size_t)(out - encoded);
    RESERVE(journal->bytes, length);
    memcpy(journal->bytes.at + journal->bytes.count, encoded, length);
    journal->bytes.count += length;
}

const struct event *journal_read(const struct journal *journal, struct journal_state *state) {
    if (state->offset == journal->bytes.count) return NULL;
    const uint8_t *in = journal->bytes.at + state->offset;
    struct event *event = &state->last[*in++];
    for (size_t index; (index = *in++) != END_OF_EVENT;) {
        uint64_t zigzag = *in & 0x7F;
        for (int shift = 7; *in++ & 0x80; shift += 7) zigzag |= (uint64_t)(*in & 0x7F) << shift;
        set_word(event, index, get_word(event, index) + (zigzag >> 1 ^ (0 - (zigzag & 1))));
    }
    state->offset = (size_t)(in - journal->bytes.at);
    return event;
}
