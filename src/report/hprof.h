/* Heap dumps in HPROF 1.0.2, the format of jhat, VisualVM and Eclipse MAT. */
#ifndef TN_REPORT_HPROF_H
#define TN_REPORT_HPROF_H

#include "report/heap_view.h"

struct tn_hprof_result {
    int error; /* an errno, or 0 */
    uint64_t bytes;
    bool shortened; /* an array was too long for the format */
};

/* Allocates nothing. */
struct tn_hprof_result tn_hprof_write(const struct tn_heap_view *heap, int file);

#endif
