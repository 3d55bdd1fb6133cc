/* Parallel's adaptive sizing. It acts on the first goal that is not met: the pause goal, by
 * shrinking; the throughput goal, by growing; and otherwise footprint, by shrinking. */
#ifndef TN_COLLECTOR_ADAPTIVE_H
#define TN_COLLECTOR_ADAPTIVE_H

#include "collector/generations/generations.h"

#define TN_PARALLEL_ALIGNMENT (512 * TN_KB)

/* Of young collections, or of full ones. */
struct tn_collection_costs {
    struct tn_average pause_ms;
    struct tn_average share; /* of the time from the end of one to the end of the next */
    uint64_t last_end_ns;
    unsigned count;
};

struct tn_adaptive {
    struct tn_collection_costs young, full;
    struct tn_average survived;
    double resurvival;     /* the share of from-space that was alive, when it last held anything */
    size_t old_free_bytes; /* wanted after a full collection */
    unsigned overhead_strikes;
};

/* Full collections in a row that pass GCTimeLimit and GCHeapFreeLimit before allocation fails. */
#define TN_OVERHEAD_STRIKES 5

void tn_adapt_after_young(struct tn_adaptive *a, struct tn_generations *g,
                          struct tn_pause_record *pause);
void tn_adapt_after_full(struct tn_adaptive *a, struct tn_generations *g,
                         const struct tn_pause_record *pause);

#endif
