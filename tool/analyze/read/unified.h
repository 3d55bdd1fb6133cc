/* Assembles the records of JDK 9 and later: lines that share a GC id, summed up by a last one. */
#ifndef TENURE_ANALYZE_UNIFIED_H
#define TENURE_ANALYZE_UNIFIED_H

#include "read/recorder.h"

struct unified {
    struct event draft; /* the details seen so far of the pause that will end next */
    struct change regions[SPACE_COUNT]; /* in regions, since their size may not be known yet */
    int started_count;
    struct started {
        int64_t gc_id, line;
        enum pause_kind kind;
    } started[2];        /* pauses that have not ended: a pause, and one inside it */
    int64_t capacity_kb; /* ZGC prints it apart from its collections */
    struct table {       /* its heap statistics, for a major collection and a minor one in it */
        int64_t gc_id;   /* ABSENT while the table is free */
        int64_t young_live_kb, old_live_kb, peak_kb, allocated_kb, reclaimed_kb;
    } tables[2];
    name_id trigger; /* the cause of Shenandoah's next pause */
    struct {
        bool is_over, is_young;
        int64_t allocated_kb;
    } marking; /* of Shenandoah's current cycle */
};

void unified_start(struct unified *unified);
void unified_take(struct unified *unified, struct recorder *r, const struct token *token);

/* Reports the pauses that have started but not ended. */
void unified_abandon(struct unified *unified, struct recorder *r);

/* At the end of a file, leaves such a pause for the next file to finish. */
void unified_suspend(struct unified *unified, struct recorder *r);

#endif
