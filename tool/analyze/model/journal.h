/* A compact sequence of events, written once and replayed from its start.
 *
 * Events must be kept because rotated files can only be put in order once all are read. Each is
 * stored as the words in which it differs from the one before: about a tenth of its size. */
#ifndef TENURE_ANALYZE_JOURNAL_H
#define TENURE_ANALYZE_JOURNAL_H

#include "model/event.h"

struct journal {
    VECTOR(uint8_t) bytes;
};

/* `previous` starts as blank_event for each journal, and is kept by the caller between calls. */
void journal_append(struct journal *journal, struct event *previous, const struct event *event);

/* Turns `event` from the previous event into the one at `*offset`. False at the end. */
bool journal_read(const struct journal *journal, size_t *offset, struct event *event);

#endif
