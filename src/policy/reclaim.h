/* How G1 gets back the garbage in old regions that are partly alive.
 *
 * There are two ways. Promotion can fill the *holes* that dead objects leave, which costs next to
 * nothing. Or mixed pauses can evacuate the regions, which takes a scan of all old objects to build
 * remembered sets, and then a copy of what is alive. But only evacuation gives whole regions: for
 * eden, for objects that fit no hole, and to return to the system.
 *
 * So garbage stays as holes, as far as promotion is going to fill them before the next marking:
 *
 *    |<------------------- old target ------------------->|
 *    |        live        |     room that holes can give  | : must come in whole regions
 *
 * Once there is more than that, the scan is paid for anyway, and evacuation takes enough to put off
 * the next one. But the scan also covers what became old during the marking. If that is far more
 * than the garbage, marking again is the better use of the time. */
#ifndef TN_POLICY_RECLAIM_H
#define TN_POLICY_RECLAIM_H

#include "base/average.h"

/* What has become old since the last marking. */
struct tn_hole_use {
    size_t filled_bytes; /* in holes */
    size_t fresh_bytes;  /* in regions taken for it; not what was promoted where it was */
    size_t unused_bytes; /* of holes, that are still there */
};

struct tn_old_survey {
    size_t live_bytes, garbage_bytes; /* in the regions that have anything alive */
    size_t target_bytes;              /* for old, until the next marking */
    size_t waste_bytes;               /* so much garbage is never worth a mixed pause */
    struct tn_hole_use last;
    size_t floating_bytes; /* that have become old too late for this marking to judge */
};

/* How much of the garbage mixed pauses are to leave: the least profitable. */
size_t tn_garbage_to_leave(const struct tn_old_survey *survey);

/* Mixed pauses are in no hurry while they free twice what old gains meanwhile. Past that, one takes
 * old regions only for this long: about what its young part takes, however large the goal. */
double tn_unhurried_old_ns(double young_ns);
static inline size_t tn_garbage_to_keep_pace(size_t grown_bytes) { return 2 * grown_bytes; }

/* Whether old, counted in whole regions, calls for a marking although its holes are not used up:
 * it is past the threshold, and has taken fresh regions that the holes were meant to spare. */
bool tn_holes_fall_short(size_t region_bytes_now, size_t region_bytes_least, size_t hole_bytes,
                         size_t threshold);

#endif
