/* A series of sizes within one run, the straight line along its floor, and what its shape means. */
#ifndef TENURE_ANALYZE_TREND_H
#define TENURE_ANALYZE_TREND_H

#include "model/replay.h"

struct sample {
    const struct run *run;
    struct place place;
    int64_t time_us, kb;
    int64_t capacity_kb; /* of the space that the sample has to fit in, or ABSENT */
    struct stamp stamp;
};

typedef VECTOR(struct sample) sample_list;

enum trend_shape {
    SHAPE_UNKNOWN, /* there are too few samples */
    SHAPE_FLAT,
    SHAPE_START_UP, /* it rose only in the JVM's first minutes */
    SHAPE_PLATEAU,  /* it rose, and then stopped with room to spare */
    SHAPE_FILLED,   /* it rose until there was no room, and has been there for longer since */
    SHAPE_RELEASED, /* it rose, and then most of it was let go */
    SHAPE_FALLING,
    SHAPE_GROWING, /* steadily, by a lot, and to the end or until it had just filled its space */
};

struct trend {
    enum trend_shape shape;
    size_t count;
    struct sample first, last; /* without samples, their `run` is NULL */
    struct sample base, top;   /* where the rise, or else the line, starts and ends */
    int64_t lowest_kb, highest_kb;
    double base_kb, kb_per_s; /* the line; NAN without times, or with one sample */
    int64_t line_start_us, line_end_us;
    double seconds_left; /* until the space is full, if it is growing; otherwise NAN */
};

/* The samples are of one run. `ceiling` is a size that the series was at most, at a later time; its
 * `run` is NULL if there is none. */
struct trend find_trend(const struct sample *samples, size_t count, const struct sample *ceiling);

const char *shape_id(enum trend_shape shape);

/* A new sentence about `what`, such as "Live data"; NULL without samples. Every output uses it. */
char *trend_sentence(const struct trend *trend, const char *what);

static inline struct moment sample_moment(const struct sample *sample) {
    return (struct moment){sample->run, sample->place, sample->time_us, sample->stamp};
}

#endif
