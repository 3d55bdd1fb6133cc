/* What a pause of G1 will take, and how large an eden that allows.
 *
 *   pause = fixed + cards * cost + surviving bytes * cost + regions * cost
 *
 * Each cost, and each rate of survival, is a decaying average of the pauses so far. A prediction
 * adds a part of the deviation, and more while there are few samples, so that it errs on the long
 * side. Three rules size eden, each overruling the one before:
 *
 *   1. It is what fits the goal, after what the pause must do anyway.
 *   2. If all of it survived without warning, the pause would still be within twice the goal.
 *   3. The fixed part takes at most half of all time. A smaller eden would not shorten the pauses
 *      much, and would leave the program no time between them.
 *
 * The model cannot see the machine's noise, so it aims under the user's goal: further under after
 * each pause that misses it, and slowly back while none does. */
#ifndef TN_POLICY_PAUSE_MODEL_H
#define TN_POLICY_PAUSE_MODEL_H

#include "base/average.h"

struct tn_pause_model {
    double goal_ns, aim_ns;
    double deviations; /* that a prediction adds */
    size_t region_bytes;

    struct tn_average fixed_ns, card_ns, copied_byte_ns, in_place_byte_ns, region_ns;
    /* For each byte of eden: cards that the program dirties, and those that refinement leaves. */
    struct tn_average dirtied_per_byte, cards_per_byte;
    struct tn_average eden_survival, survivor_survival;
    double last_eden_survival, last_fixed_ns;

    /* Of the edens in a row that survived nearly whole, or were taken to; and of the latter, since
     * the last that was traced. */
    size_t surviving_bytes, guessed_bytes;

    double cleaned_share;      /* of the cards that refinement last looked at */
    unsigned unrefined_pauses; /* since then */
};

struct tn_pause_sample {
    size_t eden_bytes, survivor_bytes; /* before the pause */
    size_t newborn_bytes, aged_bytes;  /* of those two, what was alive */
    size_t copied_bytes, in_place_bytes;
    size_t untraced_bytes; /* if there are any, nothing else was measured */
    size_t dirty_cards, scanned_cards, regions;
    size_t refined_cards, cleaned_cards; /* by refinement, since the last pause */
    uint64_t pause_ns;                   /* with the time to stop the threads */
    uint64_t cards_ns, tracing_ns, regions_ns;
};

struct tn_pause_model tn_pause_model_new(uint64_t goal_ms, size_t confidence_percent,
                                         size_t region_bytes);
void tn_pause_model_learn(struct tn_pause_model *model, const struct tn_pause_sample *sample);

double tn_predict_eden_survival(const struct tn_pause_model *model);
/* Then copying eden buys nothing, as it will not fit the survivor regions anyway. */
bool tn_nearly_all_survives(const struct tn_pause_model *model);

/* Whether to take it that all of eden is alive. A wrong guess fills old with garbage, so the
 * guesses between two traced pauses stake no more than has just survived, and only a part of old
 * and of what is free. */
bool tn_may_skip_tracing(const struct tn_pause_model *model, size_t eden_bytes, size_t old_bytes,
                         size_t free_bytes);

double tn_predict_young_ns(const struct tn_pause_model *model, size_t eden_bytes,
                           size_t survivor_bytes, bool in_place);
/* What one old region adds to it. */
double tn_predict_old_region_ns(const struct tn_pause_model *model, size_t live_bytes,
                                size_t remembered_cards);

/* In regions. */
struct tn_young_bounds {
    size_t least, most;
    bool least_binds; /* otherwise it gives way to the pause goal */
};

struct tn_eden_limits {
    struct tn_young_bounds young;
    size_t survivors, survivor_bytes;
    size_t room;            /* in regions, for eden and the copies of its survivors */
    double old_ns;          /* that the next pause must spend on old regions */
    double allocation_rate; /* in bytes for each nanosecond in which the program runs */
    bool in_place;          /* if eden has several regions, it is promoted where it is */
    bool is_spread;         /* the next pause is one of HotSpot's mixed ones: the least eden */
};

struct tn_eden_size {
    size_t bytes;
    size_t in_time_bytes; /* what it would be in a heap with room to spare */
    size_t in_room_bytes; /* the most that it may grow to, to put off a pause */
    bool gives_up_goal;   /* by the third rule */
};

struct tn_eden_size tn_size_eden(const struct tn_pause_model *model,
                                 const struct tn_eden_limits *limits);

/* How long the program must run after a pause, for pauses to take at most the goal out of each
 * `interval_ns`. */
uint64_t tn_gap_after_pause_ns(const struct tn_pause_model *model, uint64_t pause_ns,
                               uint64_t interval_ns);

/* For old regions whose remembered sets add up to so many cards, in a heap with `old_cards`. If
 * they are referred to from everywhere, a pause scans much the same cards whichever it takes.
 * Charged for each region apart, they would let it take so few that it frees next to nothing. */
bool tn_are_better_together(const struct tn_pause_model *model, size_t regions,
                            size_t remembered_cards, size_t old_cards);

/* The time for copying such regions: what all the cards leave of `left_ns`, but at least as much as
 * they take. It is better to miss the goal than to scan them over and over. */
double tn_copying_ns_beside_all_cards(const struct tn_pause_model *model, double left_ns,
                                      size_t old_cards);

/* How much of eden the program may fill before its cards would take `percent` of the goal. SIZE_MAX
 * while refinement cleans too few of them to be worth a core. */
size_t tn_bytes_between_refinements(const struct tn_pause_model *model, size_t percent);

#endif
