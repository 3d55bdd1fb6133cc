/* What a heap has measured of its program, for the sizer and the pacer. Like all of policy/, this
 * sees no heap and no clock: numbers come in and numbers go out, so it is tested on simulated
 * programs. Rates are in bytes for each nanosecond in which the program ran. */
#ifndef TN_POLICY_HISTORY_H
#define TN_POLICY_HISTORY_H

#include "base/average.h"

/* A value is forgotten between one and two of these after it was last seen. */
#define TN_PEAK_PERIOD_NS (500 * TN_NS_PER_MS)

/* The greatest of recent values. It rises at once and falls late, so a program that alternates
 * between phases keeps the memory of its larger one. */
struct tn_peak {
    size_t earlier, later;
    uint64_t since_ns; /* `later` is the greatest since then */
};

static inline size_t tn_peak_of(const struct tn_peak *peak) {
    return tn_max(peak->earlier, peak->later);
}

/* What keeps memory in use until old objects are marked. */
struct tn_occupancy {
    size_t old_bytes;
    size_t external_bytes; /* outside the heap, but freed when their owners are */
};

struct tn_young_sample {
    uint64_t end_ns, pause_ns;
    uint64_t waited_ns;            /* by the program before it, for a marking that was late */
    uint64_t cards_ns, copying_ns; /* parts of the pause; the rest is its fixed part */
    uint64_t references_ns; /* of the rest: weak slots and destructors, which grow with eden */
    bool is_atypical;       /* mixed or untraced, so its times are no guide */
    size_t allocated_bytes; /* since the last young pause, wherever */
    size_t card_bytes;      /* of old, that were scanned */
    size_t eden_bytes;
    size_t newborn_bytes; /* of those, what was alive */
    size_t aged_bytes;    /* of those, what stayed young */
    size_t twice_bytes;   /* of the last pause's `aged_bytes`, what is still alive */
    size_t promoted_bytes;
    struct tn_occupancy after;
};

struct tn_marking_sample {
    uint64_t end_ns;
    uint64_t work_ns;      /* spent on it, in pauses or beside the program */
    uint64_t duration_ns;  /* for which the program ran meanwhile */
    bool is_final;         /* the program asked for it, or is idle: nothing earlier need be kept */
    size_t before_bytes;   /* in old, before anything was freed */
    size_t floating_bytes; /* of `after`, what came too late for it to judge */
    struct tn_occupancy live, after;
};

struct tn_history {
    uint64_t now_ns; /* of the last sample */

    double allocation_rate;
    /* Of a young pause. The avoidable part would be paid less often if eden were larger: it is the
     * fixed part, cards that are dirtied again and again, and the copying of objects that are about
     * to die. */
    struct tn_average pause_ns, fixed_ns, avoidable_ns;
    double last_fixed_ns, last_avoidable_ns;
    size_t last_eden_bytes, last_aged_bytes, last_promoted_bytes;
    struct tn_peak fixed_bytes,
        avoidable_bytes;     /* what the program could allocate in those times */
    uint64_t last_period_ns; /* from the end of one to the end of the next */

    struct tn_occupancy now, live;
    /* The least total of `now` since the last marking, less what that came too late to judge: live
     * data, and the waste beside it that another marking would not free either. */
    size_t lowest_bytes, floating_bytes;
    size_t grown_bytes;                 /* what has been added to `now` since then */
    double growth_rate;                 /* the same, of late */
    struct tn_peak live_peak, old_peak; /* at markings in quick succession */

    uint64_t marked_ns; /* when the last one ended */
    struct tn_average marking_ns, cycle_ns;
    bool is_growing;          /* the last one found much more alive than the one before */
    unsigned steady_markings; /* in a row, that found about as much alive as the one before */
};

static inline size_t tn_occupied_bytes(struct tn_occupancy occupancy) {
    return occupancy.old_bytes + occupancy.external_bytes;
}

void tn_history_add_young(struct tn_history *history, const struct tn_young_sample *sample);
void tn_history_add_marking(struct tn_history *history, const struct tn_marking_sample *sample);
/* The program has stopped, so its past needs say nothing of its next ones. */
void tn_history_note_idle(struct tn_history *history);

/* How fast old and external memory fill: of late or since the last marking, whichever is more. */
double tn_history_growth_rate(const struct tn_history *history);

#endif
