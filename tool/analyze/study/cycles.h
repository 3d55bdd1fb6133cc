/* Follows G1's and CMS's cycles. */
#ifndef TENURE_ANALYZE_CYCLES_H
#define TENURE_ANALYZE_CYCLES_H

#include "model/replay.h"

enum cycle_outcome { CYCLE_UNFINISHED, CYCLE_COMPLETED, CYCLE_ABORTED };

/* From the initial mark to G1's last mixed pause, or CMS's reset. */
struct cycle {
    const struct run *run;
    struct place first, last;
    int64_t start_us, end_us;
    int64_t pauses, mixed_pauses; /* its own: not the young pauses that happened meanwhile */
    double pause_ms;
    enum cycle_outcome outcome;
};

struct cycles {
    VECTOR(struct cycle) all;

    const struct run *run;
    enum { NO_CYCLE, MARKING, REMARKED, RECLAIMING } stage; /* of the last in `all` */
    int young_pauses;                                       /* since the cycle's last pause */
};

void cycles_take(struct cycles *cycles, const struct entry *entry);
void cycles_finish(struct cycles *cycles);
void cycles_destroy(struct cycles *cycles);
const char *outcome_id(enum cycle_outcome outcome);

#endif
