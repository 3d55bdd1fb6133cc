/* Objects counted by type. */
#ifndef TN_REPORT_HISTOGRAM_H
#define TN_REPORT_HISTOGRAM_H

#include "report/heap_view.h"
#include "report/report.h"

struct tn_histogram_row {
    const struct tn_layout *layout; /* may be unloaded once the world resumes */
    size_t instances, bytes;
};

struct tn_histogram {
    struct tn_histogram_row *rows; /* most bytes first; the caller frees them */
    size_t count;                  /* of the types that have instances */
};

/* Fails for lack of memory. */
bool tn_histogram_take(struct tn_histogram *histogram, const struct tn_heap_view *heap);

/* As the table of jmap -histo. */
void tn_histogram_log(const struct tn_histogram *histogram, struct tn_reporter *reporter);

#endif
