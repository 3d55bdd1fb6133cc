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
    size_t run; /* the number of the only run to keep, or zero */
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
    /* What it cost the program, up to its end: all of a pause, the part of a stall that no earlier
     * stall covers, and the part of a safepoint outside its pauses. Never ABSENT. */
    int64_t lost_us;
};

/* Where and when something happened. */
struct moment {
    const struct run *run; /* NULL if it did not */
    struct place place;
    int64_t time_us;
    struct stamp stamp;
};

struct replay {
    struct entry entry;
    const struct gc_log *log;
    struct range range;
    const struct segment *segment;
    struct journal_state journal;
    int64_t first_date_us;
    struct {
        int64_t heap_kb, young_kb, time_us;
        int64_t overcounted_kb; /* as allocated, because collections overlapped */
    } previous;
    struct {
        int64_t start_us, end_us, earlier_end_us;
    } stalled;                    /* the latest stretch in which some thread was */
    int64_t paused_since_stop_ns; /* ABSENT if pauses since the last safepoint may be unseen */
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

static inline struct moment entry_moment(const struct entry *entry) {
    return (struct moment){entry->run, entry_place(entry), entry->time_us, entry->event.start};
}

/* Whether a safepoint's operation, such as "ZMarkStartYoung", is one of a collector's own. */
bool is_collectors_operation(const char *name);

#endif
