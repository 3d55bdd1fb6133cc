/* The figures of a log, or of a range of it. Figures that the log cannot give are NAN. */
#ifndef TENURE_ANALYZE_SUMMARY_H
#define TENURE_ANALYZE_SUMMARY_H

#include <math.h>

#include "study/cycles.h"
#include "study/symptoms.h"
#include "study/window.h"

struct tally {
    int64_t count;
    double total, max;
};

static inline void tally_add(struct tally *tally, double value) {
    tally->count++;
    tally->total += value;
    if (value > tally->max) tally->max = value;
}

static inline double tally_mean(const struct tally *tally) {
    return tally->count ? tally->total / (double)tally->count : NAN;
}

enum { PERCENTILES = 5, WINDOWS = 3, LONGEST_PAUSES = 10 };

extern const struct percentile {
    const char *key;
    int per_mille;
} percentiles[PERCENTILES];

struct distribution {
    struct tally ms;
    double percentile_ms[PERCENTILES]; /* by nearest rank */
    int64_t ranked;
};

struct rate {
    struct tally kb;
    double timed_kb, seconds;
};

struct run_summary {
    const struct run *run;
    struct tally pause_ms;
    int64_t full;
    double lost_ms;
    int64_t start_us, end_us;
    struct stamp first_stamp;
    struct place first, last;
};

struct summary {
    const struct gc_log *log;
    struct range range;
    enum collector collector; /* that of most pauses */
    VECTOR(struct run_summary) runs;

    struct distribution pauses, by_kind[KIND_COUNT];
    name_id name_count; /* the length of each array by name */
    struct distribution *by_cause;
    struct entry longest[LONGEST_PAUSES];
    struct tally *phase_ms, *concurrent_ms;
    double longest_collection_s; /* of ZGC or Shenandoah */
    struct tally safepoint_ms, reaching_ms, stall_ms;
    struct tally user_ms, sys_ms, real_ms;

    double seconds, throughput_percent;
    struct window windows[WINDOWS];
    const struct window *window; /* the longest that fits twice into a run, or NULL */

    struct rate allocation, promotion;
    struct tally old_freed_kb, young_collected_kb;
    struct tally used_kb[SPACE_COUNT], capacity_kb, young_capacity_kb;
    struct tally threshold, desired_survivor_bytes, age_bytes[MAX_AGE];
    int64_t lowest_threshold, max_threshold;
    bool has_perm_gen;
    int64_t last_meta_kb;

    struct cycles cycles;
    struct live live;
    struct symptoms symptoms;
};

/* `goal_ms` is the longest pause that is acceptable; zero leaves that to the log. */
struct summary *summarize(const struct gc_log *log, const struct range *range, int64_t goal_ms);
void summary_destroy(struct summary *summary);

/* Whether some run collected, but at a level of logging that leaves its pauses out. */
bool hides_pauses(const struct summary *summary);

static inline double kb_per_second(const struct rate *rate) {
    return rate->seconds > 0 ? rate->timed_kb / rate->seconds : NAN;
}

static inline int run_number(const struct summary *summary, const struct run *run) {
    return (int)(run - summary->log->runs.at) + 1;
}

#endif
