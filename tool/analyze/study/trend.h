/* A series of sizes within one run, and the straight line along its floor. */
#ifndef TENURE_ANALYZE_TREND_H
#define TENURE_ANALYZE_TREND_H

#include "model/replay.h"

struct sample {
    const struct run *run;
    struct place place;
    int64_t time_us, kb;
    int64_t capacity_kb; /* of the space that the sample has to fit in, or ABSENT */
};

typedef VECTOR(struct sample) sample_list;

struct trend {
    const struct sample *first, *last; /* NULL without samples */
    const struct sample *base;         /* where the line starts: the lowest of the early ones */
    size_t count;
    double kb_per_s;     /* NAN without times, or with one sample */
    bool keeps_rising;   /* steadily, by a lot, and to the end: not noise, and not a warm-up */
    double seconds_left; /* until the space is full at this rate, or NAN */
};

/* Of the runs in the list, the last one that keeps rising, or else the one with most samples. */
struct trend find_trend(const sample_list *samples);

#endif
