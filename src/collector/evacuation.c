/* The evacuation at the heart of every young or mixed pause. */
#include "collector/collector.h"

/* Of young fixed objects, what a pause hardly notices. */
#define FEW_FIXED_BYTES (32 * TN_KB)
#define ALLOWANCE_GROWTH 16

/* Relaxed: it is only a count. */
size_t tn_count_new_fixed(struct tn_collector *gc, size_t bytes) {
    size_t total = tn_fetch_add(&gc->new_fixed_bytes, bytes) + bytes;
    return tn_saturating_sub(total, gc->counts.evacuations ? gc->fixed_allowance : FEW_FIXED_BYTES);
}

static void renew_fixed_allowance(struct tn_collector *gc) {
    size_t kept = gc->evacuator.kept_fixed_bytes;
    size_t tried = tn_min(gc->new_fixed_bytes, tn_max(gc->fixed_allowance, FEW_FIXED_BYTES));
    gc->fixed_allowance =
        kept > FEW_FIXED_BYTES / 2 ? 0 : tn_max(ALLOWANCE_GROWTH * tried, FEW_FIXED_BYTES);
    gc->new_fixed_bytes = 0;
}

void tn_evacuate(struct tn_collector *gc, struct tn_evacuation_plan *plan,
                 const struct tn_space *island_space, struct tn_evacuation_record *record) {
    struct tn_evacuator *e = &gc->evacuator;
    plan->policy = gc;
    plan->clear_soft_before_ms = gc->clear_soft_before_ms;
    tn_evacuation_begin(e, plan);
    if (island_space) tn_evacuation_scan_space(e, island_space);
    tn_evacuation_run(e, record);
    gc->counts.evacuations++;
    renew_fixed_allowance(gc);
    if (e->enqueued_references) gc->hooks.references_enqueued(gc->hooks.context);
}

size_t tn_copies_before_failure(const struct tn_collector *gc, bool flag, size_t interval,
                                size_t count) {
    bool is_due = flag && (gc->counts.evacuations + 1) % tn_max(interval, 1) == 0;
    return is_due ? tn_max(count, 1) : 0;
}
