#include "policy/reclaim.h"

/* Below this, more pauses cost more than shorter ones give. */
#define LEAST_UNHURRIED_NS (3.0 * TN_NS_PER_MS)
/* Some large objects always miss the holes. Up to this part of them is no sign of trouble. */
#define MISSES_DIVISOR 8

/* What took fresh regions only because the holes had run out says nothing against them. */
static double share_that_fits_holes(struct tn_hole_use use) {
    size_t missed = tn_min(use.fresh_bytes, use.unused_bytes);
    return missed ? (double)use.filled_bytes / (double)(use.filled_bytes + missed) : 1;
}

size_t tn_garbage_to_leave(const struct tn_old_survey *s) {
    size_t room = tn_saturating_sub(s->target_bytes, s->live_bytes);
    size_t wanted = (size_t)((double)room * share_that_fits_holes(s->last));
    if (s->garbage_bytes <= wanted + tn_max(s->waste_bytes, s->floating_bytes / 2))
        return s->garbage_bytes;
    return tn_max(wanted / 2, s->waste_bytes);
}

double tn_unhurried_old_ns(double young_ns) { return tn_fmax(young_ns, LEAST_UNHURRIED_NS); }

bool tn_holes_fall_short(size_t region_bytes_now, size_t region_bytes_least, size_t hole_bytes,
                         size_t threshold) {
    return region_bytes_now > threshold &&
           region_bytes_now > region_bytes_least + hole_bytes / MISSES_DIVISOR;
}
