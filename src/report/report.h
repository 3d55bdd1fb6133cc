/* Turns event records into logs, counters and calls of the embedder's listener. Any thread may
 * report; a lock keeps one report apart from the next. Reporting never fails. */
#ifndef TN_REPORT_REPORT_H
#define TN_REPORT_REPORT_H

#include <tenure/heap.h>

#include "base/event.h"

struct tn_flags;
struct tn_reporter;

/* `flags` outlives the reporter. `epoch_ns` is the CLOCK_MONOTONIC time that records count from. */
struct tn_reporter *tn_reporter_create(const struct tn_flags *flags, const tn_config *config,
                                       uint64_t epoch_ns, const struct tn_usage *initial,
                                       tn_error *error);
/* Logs the exit summary first. */
void tn_reporter_destroy(struct tn_reporter *reporter, const struct tn_usage *final);

/* Whether anything prints CPU times, which cost a system call to measure. */
bool tn_reporter_wants_cpu_time(const struct tn_reporter *reporter);
void tn_reporter_set_listener(struct tn_reporter *reporter, tn_listener_fn *listener,
                              void *context);

/* Text that is reported between these two is written by the second, so that stopped threads do not
 * wait for a disk or a pipe. */
void tn_reporter_hold_logs(struct tn_reporter *reporter);
void tn_reporter_write_logs(struct tn_reporter *reporter);

void tn_report_pause(struct tn_reporter *reporter, const struct tn_pause_record *pause);
void tn_report_phase(struct tn_reporter *reporter, const struct tn_phase_record *phase);
/* Before the pauses of a safepoint, whose span will start at `request_ns`. */
void tn_report_stopping(struct tn_reporter *reporter, uint64_t request_ns);
void tn_report_safepoint(struct tn_reporter *reporter, const struct tn_safepoint_record *safepoint);

/* Between pauses, for the live counters. Called only under UsePerfData: as eden fills, and with
 * a NULL `usage` as time passes. */
void tn_report_usage(struct tn_reporter *reporter, const struct tn_usage *usage);

/* A line of its own in the GC log, or where that would go, such as "Dumping heap to ...". */
TN_PRINTF(2) void tn_report_line(struct tn_reporter *reporter, const char *format, ...);

/* In the child of a fork, in which other threads' locks are still held. The second form leaves it
 * to the next report to give the child files of its own. */
void tn_reporter_after_fork(struct tn_reporter *reporter);
void tn_reporter_after_fork_lazily(struct tn_reporter *reporter);

#endif
