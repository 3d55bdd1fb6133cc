/* How large the heap should be, under every collector.
 *
 *    |<------------------------ target ------------------------>|
 *    |          live          |       room       |    young     |
 *                             |<---------- headroom ----------->|
 *
 * *Room* is what old may fill with garbage between two markings. If a marking costs c and old grows
 * at the rate g, room r spends the share c * g / r of the time on marking. Giving memory a price,
 * so that the two can be added, puts the least cost at r = sqrt(c * g * price): the rule of
 * Kirisame, Shenoy and Panchekha, "Optimal Heap Limits for Reducing Browser Memory Use". So a
 * program that promotes little gets little room, however much it holds.
 *
 * The young generation grows while the avoidable part of its pauses takes more than a small share
 * of the time. If what survives one pause survives them all, nothing is avoidable, and it stays
 * small.
 *
 * The headroom is at most a multiple of the live data. Where the two want more than that, each gets
 * a part in proportion to the root of its cost, which is the same rule with a higher price.
 *
 * The sizes do not oscillate, because no input depends on them strongly enough: live data, c and g
 * do not at all, and a young generation twice as large cannot make its avoidable time less. What is
 * left is noise, which a size ignores unless it is large. */
#ifndef TN_POLICY_SIZER_H
#define TN_POLICY_SIZER_H

#include "policy/history.h"

/* What the user has asked for. */
struct tn_sizing_rules {
    size_t floor_bytes, soft_max_bytes, ceiling_bytes;
    size_t least_young_bytes, most_young_bytes, least_old_bytes;
    double least_young_share, most_young_share; /* of the target */
    double headroom_share;                      /* of the live data, at most */
    double young_pause_goal_ns;
};

/* What has decided the target. */
enum tn_sizing_reason {
    TN_SIZED_AT_START,
    TN_SIZED_BY_RATES,
    TN_SIZED_BY_LEAST_ROOM,
    TN_SIZED_BY_HEADROOM,
    TN_SIZED_BY_FLOOR,
    TN_SIZED_BY_SOFT_MAX,
    TN_SIZED_BY_CEILING,
};

const char *tn_sizing_reason_name(enum tn_sizing_reason reason);

struct tn_sizes {
    size_t old_bytes, young_bytes;
    enum tn_sizing_reason reason;
};

static inline size_t tn_target_bytes(struct tn_sizes sizes) {
    return sizes.old_bytes + sizes.young_bytes;
}

/* The young generation of a heap that has measured nothing yet. */
#define TN_FIRST_YOUNG_BYTES (4 * TN_MB)

struct tn_sizes tn_size_heap(const struct tn_sizing_rules *rules, const struct tn_history *history,
                             struct tn_sizes last);

/* For a heap whose size is given: the young generation's part of so much headroom. */
size_t tn_young_worth_having(const struct tn_sizing_rules *rules, const struct tn_history *history,
                             size_t headroom);

/* What to keep committed for old: its target, or what it has needed at recent markings. Giving that
 * back only to take it again would cost more in page faults than the collection did. */
size_t tn_old_bytes_to_keep(const struct tn_sizing_rules *rules, const struct tn_history *history,
                            struct tn_sizes sizes);

#endif
