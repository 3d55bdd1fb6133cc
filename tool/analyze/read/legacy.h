/* Assembles the records of JDK 8 and before: brackets that nest, and close with a duration. */
#ifndef TENURE_ANALYZE_LEGACY_H
#define TENURE_ANALYZE_LEGACY_H

#include "read/recorder.h"

enum { MAX_NESTING = 8 };

/* All zeroes is the state between records. */
struct legacy {
    enum { BETWEEN_RECORDS, IN_DOUBTFUL_RECORD, IN_RECORD, IN_HEADLESS_RECORD } state;
    struct event pause;
    int depth;
    name_id parts[MAX_NESTING];  /* open within the pause; NAME_NONE is a remark's scavenge */
    struct phase generations[2]; /* the time in the young one, and in the old */
    bool had_scavenge;
    bool in_lone_part; /* one that was opened outside any pause, such as Parallel's "pre compact" */
    bool remark_is_next; /* without details, only their order tells CMS's two pauses apart */
    bool in_heap_after;  /* in the summary that -XX:+PrintHeapAtGC prints after a pause */
    bool times_are_concurrent;
};

void legacy_take(struct legacy *legacy, struct recorder *r, const struct token *token);

/* Reports a record that is still open. */
void legacy_abandon(struct legacy *legacy, struct recorder *r);

#endif
