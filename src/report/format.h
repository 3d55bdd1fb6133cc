/* What the two log formats share: the page that a record is formatted on, and HotSpot's names. */
#ifndef TN_REPORT_FORMAT_H
#define TN_REPORT_FORMAT_H

#include "base/event.h"
#include "flags/flags.h"
#include "report/text.h"

struct tn_page {
    struct tn_text text;
    const struct tn_flags *flags;
    uint64_t monotonic_epoch_ns, calendar_epoch_ns; /* time 0 of the records on each clock */
};

/* As opposed to a pause that belongs to concurrent marking. */
static inline bool tn_is_collection(const struct tn_pause_record *pause) {
    return pause->kind == TN_EVENT_YOUNG || pause->kind == TN_EVENT_MIXED ||
           pause->kind == TN_EVENT_FULL;
}

/* "DefNew", "ParOldGen" and so on. G1 has no such names. */
const char *tn_young_name(const struct tn_flags *flags);
const char *tn_old_name(const struct tn_flags *flags);

/* "SoftReference" and so on, by tn_strength. */
const char *tn_reference_name(unsigned strength);

/* The lines under "Heap" at exit and around a collection. */
void tn_format_heap(struct tn_text *text, const struct tn_flags *flags,
                    const struct tn_usage *usage);

/* A line for each age that has survivors. */
void tn_format_ages(struct tn_text *text, const struct tn_tenuring_record *tenuring);

/* One of the things that workers count or time. */
enum tn_worker_figure {
    TN_WORKER_START,
    TN_WORKER_ROOTS,
    TN_WORKER_DIRTY_CARDS,
    TN_WORKER_CARD_BATCHES,
    TN_WORKER_REMEMBERED_CARDS,
    TN_WORKER_CODE_ROOTS,
    TN_WORKER_COPY,
    TN_WORKER_TERMINATION,
    TN_WORKER_TERMINATION_ATTEMPTS,
    TN_WORKER_OTHER,
    TN_WORKER_TOTAL,
    TN_WORKER_END,
    TN_WORKER_FIGURES
};

/* "Object Copy (ms): Min: 8.2, Avg: ..." over all workers, of which there is at least one. */
void tn_format_worker_figure(struct tn_text *text, const struct tn_evacuation_record *evacuation,
                             enum tn_worker_figure figure);

/* A count, which is shown under the time that it belongs to. */
static inline bool tn_worker_figure_is_count(enum tn_worker_figure figure) {
    return figure == TN_WORKER_CARD_BATCHES || figure == TN_WORKER_TERMINATION_ATTEMPTS;
}

/* What FollowLiveData did around a pause, if anything. */
void tn_format_sizing(struct tn_text *text, const struct tn_pause_record *pause);

#endif
