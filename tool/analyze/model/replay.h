/* Walks a log's events in order, with the figures that follow from each one's neighbours. Every
 * form of output is made from this walk, which is why they all agree. */
#ifndef TENURE_ANALYZE_REPLAY_H
#define TENURE_ANALYZE_REPLAY_H

#include "model/log.h"

/* One end of the time range that the user asked for. */
struct bound {
    enum { BOUND_NONE, BOUND_ELAPSED, BOUND_DATE, BOUND_LOCAL_DATE } clock;
    int64_t us;
};

struct range {
    struct bound from, to;
};

/* An event in its setting. Figures are ABSENT where the log does not allow them. */
struct entry {
    struct event event;
    const struct run *run;
    const char *file;
    int64_t time_us;      /* uptime; without one, the time since the run's first event */
    int64_t allocated_kb; /* since the previous event with sizes, */
    int64_t interval_us;  /* which was this long before */
    int64_t promoted_kb, old_freed_kb;
};

struct replay {
    struct entry entry;
    const struct gc_log *log;
    struct range range;
    const struct segment *segment;
    size_t offset;
    int64_t first_date_us;
    struct {
        int64_t heap_kb, young_kb, time_us;
    } previous;
};

void replay_start(struct replay *replay, const struct gc_log *log, const struct range *range);

/* The next event that starts within the range, or NULL. Valid until the next call. */
const struct entry *replay_next(struct replay *replay);

static inline int64_t entry_end_us(const struct entry *entry) {
    return entry->time_us == ABSENT ? ABSENT : entry->time_us + entry->event.duration_ns / 1000;
}

static inline struct place entry_place(const struct entry *entry) {
    return (struct place){entry->file, entry->event.line};
}

#endif
