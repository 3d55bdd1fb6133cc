/* Follows the cycles of the concurrent collectors. */
#ifndef TENURE_ANALYZE_CYCLES_H
#define TENURE_ANALYZE_CYCLES_H

#include "model/replay.h"

enum cycle_outcome { CYCLE_UNFINISHED, CYCLE_COMPLETED, CYCLE_ABORTED };

/* From the initial mark to G1's last mixed pause, or CMS's reset; or one of ZGC's or Shenandoah's
 * concurrent collections. */
struct cycle {
    const struct run *run;
    struct place first, last;
    int64_t start_us, end_us;
    int64_t pauses, mixed_pauses; /* its own: not the young pauses that happened meanwhile */
    double pause_ms;
    enum cycle_outcome outcome;
    bool is_partial; /* it began before the log, or the range, did */
    int64_t gc_id;   /* of all its events under ZGC; else ABSENT */
};

struct cycles {
    VECTOR(struct cycle) all;

    const struct run *run;
    enum { NO_CYCLE, MARKING, REMARKED, RECLAIMING } stage; /* of the last in `all` */
    int young_pauses;                                       /* since the cycle's last pause */
    bool is_past_start; /* any cycle that was under way when the run's events began is known */
    int64_t last_gc_id;
    size_t outer; /* one more than the index of a ZGC cycle that others run inside, or zero */
};

/* Takes the next pause or concurrent phase. */
void cycles_take(struct cycles *cycles, const struct entry *entry);
void cycles_finish(struct cycles *cycles);
void cycles_destroy(struct cycles *cycles);
const char *outcome_id(enum cycle_outcome outcome);

#endif
