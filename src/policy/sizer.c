#include "policy/sizer.h"

/* These scale with HeapHeadroomPercent. */
#define LEAST_HEADROOM (8.0 * TN_MB) /* on top of the multiple of the live data */
/* The headroom that is worth as much as all of the program's time is the sum of these. */
#define PRICE_BYTES (8.0 * TN_GB)
#define PRICE_IN_LIVE_DATA 16
#define AVOIDABLE_SHARE 0.02

#define LEAST_ROOM (4 * TN_MB)
#define LEAST_ROOM_DIVISOR 8
#define YOUNG_SHARE_OF_HEADROOM (2.0 / 3)
/* Roots and threads make pauses long without being live data. Past this share of the time, they get
 * a young generation whatever the headroom. */
#define FIXED_SHARE 0.1
#define MOST_YOUNG_FOR_FIXED_COSTS (128 * TN_MB)
#define YOUNG_STEP TN_MB
#define OLD_NOISE_DIVISOR 16

const char *tn_sizing_reason_name(enum tn_sizing_reason reason) {
    static const char *const names[] = {
        [TN_SIZED_AT_START] = "initial size",
        [TN_SIZED_BY_RATES] = "promotion rate and marking cost",
        [TN_SIZED_BY_LEAST_ROOM] = "least headroom",
        [TN_SIZED_BY_HEADROOM] = "HeapHeadroomPercent",
        [TN_SIZED_BY_FLOOR] = "MinHeapSize",
        [TN_SIZED_BY_SOFT_MAX] = "SoftMaxHeapSize",
        [TN_SIZED_BY_CEILING] = "MaxHeapSize",
    };
    return names[reason];
}

/* The library needs only libc, which has no sqrt(). Newton's method, from a power of two above. */
static double root_of(double x) {
    double root = 1;
    while (root * root < x) root *= 2;
    for (int step = 0; step < 5; step++) root = (root + x / root) / 2;
    return x >= 1 ? root : 0;
}

static size_t bytes_of(double bytes) { return (size_t)tn_fmin(bytes, (double)(SIZE_MAX / 4)); }

/* An amount of memory, and what has set it. */
struct limit {
    size_t bytes;
    enum tn_sizing_reason reason;
};

static struct limit lesser(struct limit a, struct limit b) { return b.bytes < a.bytes ? b : a; }
static struct limit greater(struct limit a, struct limit b) { return b.bytes > a.bytes ? b : a; }

/* One decision's view of the program. */
struct needs {
    const struct tn_sizing_rules *rules;
    const struct tn_history *history;
    size_t live, least_room;
    double held;         /* live, and the external memory that it holds */
    double marking_cost; /* c * g, in bytes */
};

static struct limit allowed_headroom(const struct needs *n) {
    struct limit soft = {tn_max(tn_saturating_sub(n->rules->soft_max_bytes, n->live),
                                n->live / LEAST_ROOM_DIVISOR + 2 * YOUNG_STEP),
                         TN_SIZED_BY_SOFT_MAX};
    return lesser(
        (struct limit){tn_saturating_sub(n->rules->ceiling_bytes, n->live), TN_SIZED_BY_CEILING},
        soft);
}

static struct limit largest_headroom(const struct needs *n) {
    double multiple = n->rules->headroom_share * (n->held + LEAST_HEADROOM);
    struct limit headroom = greater(
        (struct limit){tn_max(bytes_of(multiple), 2 * YOUNG_STEP), TN_SIZED_BY_HEADROOM},
        (struct limit){tn_saturating_sub(n->rules->floor_bytes, n->live), TN_SIZED_BY_FLOOR});
    return lesser(headroom, allowed_headroom(n));
}

/* ---- The young generation ---- */

static size_t largest_young(const struct needs *n, size_t headroom) {
    const struct tn_history *h = n->history;
    double young_root = root_of((double)tn_peak_of(&h->avoidable_bytes));
    double share = young_root / tn_fmax(young_root + root_of(n->marking_cost), 1);
    size_t most = bytes_of((double)headroom * YOUNG_SHARE_OF_HEADROOM);
    size_t for_fixed_costs =
        tn_min(bytes_of((double)tn_peak_of(&h->fixed_bytes) / FIXED_SHARE),
               tn_min(MOST_YOUNG_FOR_FIXED_COSTS, allowed_headroom(n).bytes / 2));
    return tn_max(tn_min(tn_max(bytes_of((double)headroom * share), TN_FIRST_YOUNG_BYTES), most),
                  for_fixed_costs);
}

/* A pause is taken to grow with eden. */
static size_t young_within_goal(const struct needs *n) {
    const struct tn_history *h = n->history;
    if (!h->pause_ns.samples) return SIZE_MAX;
    return bytes_of((double)tn_max(h->last_eden_bytes, YOUNG_STEP) * n->rules->young_pause_goal_ns /
                    tn_fmax(tn_average_padded(&h->pause_ns, 1), 1));
}

static size_t young_worth_having(const struct needs *n, size_t headroom) {
    double avoidable_share = AVOIDABLE_SHARE / n->rules->headroom_share;
    size_t worthwhile =
        bytes_of((double)tn_peak_of(&n->history->avoidable_bytes) / avoidable_share);
    return tn_min(tn_max(worthwhile, TN_FIRST_YOUNG_BYTES), largest_young(n, headroom));
}

static size_t size_young(const struct needs *n, size_t headroom, size_t last) {
    size_t young = young_worth_having(n, headroom);
    /* Each doubling is measured before the next. */
    young = tn_min(young, tn_max(2 * last, TN_FIRST_YOUNG_BYTES));
    bool is_affordable = last <= tn_max(young + young / 2, headroom - headroom / 4);
    bool is_noise = young < last + last / 2 && young > last / 2 && is_affordable;
    young = tn_min(is_noise ? last : young, young_within_goal(n));
    return tn_max(tn_align_down(young, YOUNG_STEP), YOUNG_STEP);
}

/* What makes `share` of the whole, beside so much old. */
static size_t young_beside(size_t old, double share) {
    return bytes_of(share < 1 ? (double)old * share / (1 - share) : (double)SIZE_MAX);
}

static size_t young_as_given(const struct tn_sizing_rules *rules, size_t young, size_t old) {
    young = tn_clamp(young, young_beside(old, rules->least_young_share),
                     tn_max(young_beside(old, rules->most_young_share), YOUNG_STEP));
    return tn_clamp(young, rules->least_young_bytes, rules->most_young_bytes);
}

/* ---- The old one ---- */

static struct limit size_room(const struct needs *n, struct limit headroom, size_t young) {
    double price = PRICE_BYTES + PRICE_IN_LIVE_DATA * n->held;
    struct limit room = {bytes_of(n->rules->headroom_share * root_of(n->marking_cost * price)),
                         TN_SIZED_BY_RATES};
    room = greater(room, (struct limit){n->least_room, TN_SIZED_BY_LEAST_ROOM});
    headroom.bytes = tn_max(tn_saturating_sub(headroom.bytes, young), headroom.bytes / 4);
    return lesser(room, headroom);
}

static bool is_old_noise(size_t old, size_t last) {
    return tn_max(old, last) - tn_min(old, last) < last / OLD_NOISE_DIVISOR;
}

/* The user's sizes have the last word. Old gives way to a young generation that they have fixed. */
static struct tn_sizes bind(const struct needs *n, struct limit old, size_t young) {
    const struct tn_sizing_rules *rules = n->rules;
    size_t least = tn_max(tn_saturating_sub(rules->floor_bytes, young), rules->least_old_bytes);
    struct limit allowed = allowed_headroom(n);
    allowed.bytes =
        tn_max(tn_saturating_sub(n->live + allowed.bytes, young), n->live + allowed.bytes / 4);
    old = greater(lesser(old, allowed), (struct limit){least, TN_SIZED_BY_FLOOR});
    young = tn_clamp(young, rules->least_young_bytes,
                     tn_max(tn_saturating_sub(rules->ceiling_bytes, old.bytes), YOUNG_STEP));
    young = tn_min(young, rules->ceiling_bytes);
    old = lesser(old, (struct limit){rules->ceiling_bytes - young, TN_SIZED_BY_CEILING});
    return (struct tn_sizes){old.bytes, young, old.reason};
}

static struct needs needs_of(const struct tn_sizing_rules *rules,
                             const struct tn_history *history) {
    size_t live = tn_max(history->live.old_bytes, tn_peak_of(&history->live_peak));
    return (struct needs){
        .rules = rules,
        .history = history,
        .live = live,
        .least_room = tn_max(live / LEAST_ROOM_DIVISOR, LEAST_ROOM),
        .held = (double)(live + history->live.external_bytes),
        .marking_cost = history->marking_ns.mean * tn_history_growth_rate(history),
    };
}

size_t tn_young_worth_having(const struct tn_sizing_rules *rules, const struct tn_history *history,
                             size_t headroom) {
    struct needs n = needs_of(rules, history);
    return young_worth_having(&n, headroom);
}

struct tn_sizes tn_size_heap(const struct tn_sizing_rules *rules, const struct tn_history *history,
                             struct tn_sizes last) {
    struct needs n = needs_of(rules, history);
    size_t live = n.live;
    struct limit headroom = largest_headroom(&n);
    size_t young = size_young(&n, headroom.bytes, last.young_bytes);
    struct limit old = size_room(&n, headroom, young);
    old.bytes += live;
    if (is_old_noise(old.bytes, last.old_bytes) && last.old_bytes > live + (old.bytes - live) / 2)
        old.bytes = last.old_bytes;
    return bind(&n, old, young_as_given(rules, young, old.bytes));
}

size_t tn_old_bytes_to_keep(const struct tn_sizing_rules *rules, const struct tn_history *history,
                            struct tn_sizes sizes) {
    size_t allowed =
        tn_saturating_sub(tn_min(rules->soft_max_bytes, rules->ceiling_bytes), sizes.young_bytes);
    return tn_max(sizes.old_bytes, tn_min(tn_peak_of(&history->old_peak), allowed));
}
