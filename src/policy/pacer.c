#include "policy/pacer.h"

/* Old grows by at least this part of its room between markings, whatever they leave behind. */
#define LEAST_GROWTH_DIVISOR 4
#define SHORTEST_WAIT_NS (0.1 * TN_NS_PER_MS)
#define LEAST_STALE_NS (1000 * TN_NS_PER_MS)
/* The first wait, in markings' costs, and how often it and the least one may double. */
#define FIRST_PATIENCE 5
#define PATIENCE_DOUBLINGS 4
#define IDLE_DOUBLINGS 6

static size_t room_of(const struct tn_history *h, size_t old_target) {
    return tn_saturating_sub(old_target, h->live.old_bytes);
}

size_t tn_marking_threshold(const struct tn_history *h, size_t old_target) {
    double during_cycle = tn_history_growth_rate(h) * tn_average_padded(&h->cycle_ns, 1);
    size_t lead = (size_t)tn_fmin(during_cycle, (double)old_target) + h->last_promoted_bytes;
    return tn_max(tn_saturating_sub(old_target + h->live.external_bytes, lead),
                  h->lowest_bytes + room_of(h, old_target) / LEAST_GROWTH_DIVISOR);
}

enum tn_marking_need tn_marking_need(const struct tn_history *h, size_t old_target,
                                     bool may_be_stale) {
    if (may_be_stale && h->now_ns >= tn_stale_at_ns(h, false)) return TN_MARKING_STALE;
    if (tn_occupied_bytes(h->now) <= tn_marking_threshold(h, old_target)) return TN_MARKING_NOT_DUE;
    size_t external_growth = tn_saturating_sub(h->now.external_bytes, h->live.external_bytes);
    return external_growth > room_of(h, old_target) / 2 ? TN_MARKING_FOR_EXTERNAL
                                                        : TN_MARKING_FOR_OLD;
}

/* A third of the room ahead, it waits as long as it runs. Live data that is growing is no garbage,
 * and marking sooner would not free it. */
uint64_t tn_catch_up_ns(const struct tn_history *h, size_t old_target) {
    size_t room = tn_max(room_of(h, old_target), 1);
    size_t allowed = tn_max(old_target + h->live.external_bytes, h->lowest_bytes + room / 2) +
                     (h->is_growing ? room / 2 : 0);
    double lead = 3 * (double)tn_saturating_sub(tn_occupied_bytes(h->now), allowed) / (double)room;
    double wait_ns = tn_fmin((double)h->last_period_ns * lead * lead, TN_LONGEST_WAIT_NS);
    return wait_ns < SHORTEST_WAIT_NS ? 0 : (uint64_t)wait_ns;
}

/* A heap that was nearly full when the cycle began, and has hardly changed, is in no danger. */
bool tn_is_running_out(size_t spare, size_t spare_at_start, size_t reserve) {
    return spare < tn_min(reserve, spare_at_start / 2);
}

uint64_t tn_stale_at_ns(const struct tn_history *h, bool is_idle) {
    unsigned patience = FIRST_PATIENCE << tn_min(h->steady_markings, PATIENCE_DOUBLINGS);
    uint64_t least_ns = LEAST_STALE_NS
                        << (is_idle ? tn_min(h->steady_markings, IDLE_DOUBLINGS) : 0);
    return h->marked_ns + tn_max(least_ns, (uint64_t)(patience * h->marking_ns.mean));
}
