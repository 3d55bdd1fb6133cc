/* The evacuation at the heart of every young or mixed pause. */
#include "collector/collector.h"

void tn_evacuate(struct tn_collector *gc, struct tn_evacuation_plan *plan,
                 const struct tn_space *island_space, struct tn_evacuation_record *record) {
    struct tn_evacuator *e = &gc->evacuator;
    plan->policy = gc;
    plan->clear_soft_before_ms = gc->clear_soft_before_ms;
    tn_evacuation_begin(e, plan);
    if (island_space) tn_evacuation_scan_space(e, island_space);
    tn_evacuation_run(e, record);
    gc->counts.evacuations++;
    if (e->enqueued_references) gc->hooks.references_enqueued(gc->hooks.context);
}

size_t tn_copies_before_failure(const struct tn_collector *gc, bool flag, size_t interval,
                                size_t count) {
    bool is_due = flag && (gc->counts.evacuations + 1) % tn_max(interval, 1) == 0;
    return is_due ? tn_max(count, 1) : 0;
}
