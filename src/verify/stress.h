/* ScavengeALot and FullGCALot. Under either, threads get no TLABs and are always asked to poll, so
 * that every point that may collect comes here first. */
#ifndef TN_VERIFY_STRESS_H
#define TN_VERIFY_STRESS_H

#include "collector/collector.h"

/* Collects if that is due. `bytes` is what the thread is about to allocate, or 0. */
void tn_stress(struct tn_collector *gc, struct tn_mutator *m, size_t bytes);

#endif
