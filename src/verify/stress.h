/* ScavengeALot and FullGCALot. Under either, threads get no TLABs and are always asked to poll, so
 * that every point that may collect comes here first. With VerifyDuringGC, concurrent cycles run
 * too, and with any verifier, stores are watched from the first collection on (stores.h). */
#ifndef TN_VERIFY_STRESS_H
#define TN_VERIFY_STRESS_H

#include "collector/collector.h"

/* VerifyEmbedding must serve programs of any size, so it collects only as often as it can afford.
 * Costs are in bytes of heap checked. Each point earns a little, and a run starts with some. */
struct tn_stress_budget {
    uint64_t points;    /* passed by all threads; atomic */
    uint64_t due_point; /* this and the rest change at safepoints */
    uint64_t spent_bytes, collections;
};

/* Collects if that is due. `bytes` is what the thread is about to allocate, or 0. */
void tn_stress(struct tn_collector *gc, struct tn_mutator *m, size_t bytes);

#endif
