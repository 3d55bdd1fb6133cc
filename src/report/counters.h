/* Live counters for jstat, in HotSpot's "PerfData" format and under its names. */
#ifndef TN_REPORT_COUNTERS_H
#define TN_REPORT_COUNTERS_H

#include "base/event.h"

struct tn_flags;
struct tn_counters;

/* Warns and returns NULL if they cannot be published. Calls must not overlap. */
struct tn_counters *tn_counters_create(const struct tn_flags *flags,
                                       const struct tn_usage *initial);
void tn_counters_destroy(struct tn_counters *counters);

void tn_counters_pause(struct tn_counters *counters, const struct tn_pause_record *pause);
/* `usage` is NULL if only the time is new. */
void tn_counters_usage(struct tn_counters *counters, const struct tn_usage *usage, uint64_t now_ns);

/* The child carries on from its parent's figures, in a file of its own. */
void tn_counters_after_fork(struct tn_counters *counters);

#endif
