/* Live data: what is left in the heap once a collection has looked at all of it. This is the only
 * place that decides it. */
#ifndef TENURE_ANALYZE_LIVE_H
#define TENURE_ANALYZE_LIVE_H

#include "study/trend.h"

/* The samples of all runs in turn, and the trend of the run that matters most: the last that keeps
 * growing, or else the one with most samples. */
struct series_of_samples {
    sample_list samples;
    size_t run_start; /* where the current run's samples begin */
    struct trend trend;
};

struct live {
    struct series_of_samples heap, classes;
    int64_t highest_ceiling_kb; /* the most that any pause left, dead or alive */

    /* Of the current run. */
    const struct run *run;
    struct sample ceiling; /* what the latest pause left */
    enum { LIVE_IDLE, LIVE_MARKING, LIVE_RECLAIMING, LIVE_SWEPT } stage;
    bool has_sample; /* the last is of this cycle, and a later event may improve on it */
    int64_t sample_gc_id;
    int evacuations; /* young pauses since G1's cleanup, or one more once there was a mixed one */
};

void live_take(struct live *live, const struct entry *entry);
void live_finish(struct live *live);
void live_destroy(struct live *live);

/* The latest sample of the current run, or NULL. */
const struct sample *live_latest(const struct live *live);

#endif
