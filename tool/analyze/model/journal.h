/* A compact sequence of events, written once and replayed from its start.
 *
 * Events must be kept because rotated files can only be put in order once all are read. Each is
 * stored as the words in which it differs from the last one of its type: about a tenth of its size.
 */
#ifndef TENURE_ANALYZE_JOURNAL_H
#define TENURE_ANALYZE_JOURNAL_H

#include "model/event.h"

struct journal {
    VECTOR(uint8_t) bytes;
};

/* What a writer or a reader keeps between calls. */
struct journal_state {
    struct event last[EVENT_TYPE_COUNT];
    size_t offset;
};

/* For the start of a journal. */
void journal_rewind(struct journal_state *state);

void journal_append(struct journal *journal, struct journal_state *state,
                    const struct event *event);

/* The next event, which is valid until the next call, or NULL at the end. */
const struct event *journal_read(const struct journal *journal, struct journal_state *state);

#endif
