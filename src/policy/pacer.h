/* When old objects are marked, by a full collection or a concurrent cycle.
 *
 * Marking is due when old would pass its target before a marking that started later could end. The
 * target is not a limit: a program that passes it gets more memory while the marking catches up.
 * But marking stands still during young pauses, so it may never catch up with a program that spends
 * its time in them. Such a program waits a little before each, the longer the further it is ahead.
 *
 * A program can also drop its data and promote nothing more, and then old never fills. So a marking
 * is due as well when the last one is *stale*. Each that finds no change makes the next wait
 * longer, until they take about 1% of the time. */
#ifndef TN_POLICY_PACER_H
#define TN_POLICY_PACER_H

#include "policy/history.h"

/* Old and external bytes past which to start, after a young pause, to end within `old_target`. */
size_t tn_marking_threshold(const struct tn_history *history, size_t old_target);

enum tn_marking_need {
    TN_MARKING_NOT_DUE,
    TN_MARKING_FOR_OLD, /* the one reason that a threshold given by the user replaces */
    TN_MARKING_FOR_EXTERNAL,
    TN_MARKING_STALE,
};

/* `may_be_stale` says that the heap is large enough for that to matter. */
enum tn_marking_need tn_marking_need(const struct tn_history *history, size_t old_target,
                                     bool may_be_stale);

#define TN_LONGEST_WAIT_NS (50 * TN_NS_PER_MS)

/* How long to wait for the cycle in progress before the next young pause. Nearly always 0. */
uint64_t tn_catch_up_ns(const struct tn_history *history, size_t old_target);

/* Whether a heap that cannot grow may fill before the cycle in progress ends. */
bool tn_is_running_out(size_t spare, size_t spare_at_start, size_t reserve);

/* When the last marking becomes stale. A program that hardly runs is disturbed less often. */
uint64_t tn_stale_at_ns(const struct tn_history *history, bool is_idle);

#endif
