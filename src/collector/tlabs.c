/* Taking back the unused part of a thread-local allocation buffer (TLAB). */
#include "collector/collector.h"

void tn_retire_tlab(struct tn_collector *gc, struct tn_mutator *m) {
    struct tn_extent unused = tn_tlab_retire(m);
    if (unused.start == unused.end) return;
    tn_fetch_sub(&gc->allocated_bytes, tn_extent_bytes(unused));
    gc->ops->retire_tlab(gc, unused);
}

void tn_retire_all_tlabs(struct tn_collector *gc) {
    TN_CHECK_STOPPED(&gc->world);
    bool scans_a_stack = false;
    TN_EACH_THREAD (m, &gc->world) {
        tn_retire_tlab(gc, m);
        scans_a_stack |= m->aside.low != NULL;
    }
    /* A heap with precise roots first scans a stack when a thread steps aside from it. */
    if (scans_a_stack) tn_keep_young_offsets(gc);
}
