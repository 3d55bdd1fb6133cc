/* What a pause of G1 will take, and how large an eden that allows.
 *
 *   pause = fixed + cards * cost + surviving bytes * cost + regions * cost
 *
 * Each cost, and each rate of survival, is a decaying average of the pauses so far. A prediction
 * adds a part of the deviation, and more while there are few samples, so that it errs on the long
 * side. Eden gets as many regions as fit in the goal after what the pause must do anyway. */
#ifndef TN_POLICY_PAUSE_MODEL_H
#define TN_POLICY_PAUSE_MODEL_H

#include "base/average.h"

struct tn_pause_model {
    double goal_ns;    /* a little under the user's: the model cannot see the machine's noise */
    double deviations; /* that a prediction adds */
    size_t region_bytes;

    struct tn_average fixed_ns, card_ns, copied_byte_ns, in_place_byte_ns, region_ns;
    /* For each region of eden: cards that the program dirties, and those that refinement leaves. */
    struct tn_average dirtied_per_region, cards_per_region;
    struct tn_average eden_survival, survivor_survival;
    double last_eden_survival;
};

struct tn_pause_sample {
    size_t eden_regions, eden_bytes, survivor_bytes; /* before the pause */
    size_t newborn_bytes, aged_bytes;                /* of those two, what was alive */
    size_t copied_bytes, in_place_bytes;
    size_t dirty_cards, refined_cards, scanned_cards, regions;
    uint64_t pause_ns, cards_ns, tracing_ns, regions_ns;
};

struct tn_pause_model tn_pause_model_new(uint64_t goal_ms, size_t confidence_percent,
                                         size_t region_bytes);
void tn_pause_model_learn(struct tn_pause_model *model, const struct tn_pause_sample *sample);

double tn_predict_eden_survival(const struct tn_pause_model *model);
/* Then copying eden buys nothing, as it will not fit the survivor regions anyway. */
bool tn_nearly_all_survives(const struct tn_pause_model *model);

/* A young pause, with so many regions. */
double tn_predict_young_ns(const struct tn_pause_model *model, size_t eden, size_t survivors,
                           bool in_place);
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
    size_t survivors;
    size_t room;   /* for eden and the copies of its survivors */
    double old_ns; /* that the next pause must spend on old regions */
    bool in_place;
    enum { TN_NO_MIXED_PAUSES, TN_MIXED_BY_GOAL, TN_MIXED_SPREAD } mixed;
};

size_t tn_size_eden(const struct tn_pause_model *model, const struct tn_eden_limits *limits);

/* For old regions whose remembered sets add up to so many cards, in a heap with `old_cards`. If
 * they are referred to from everywhere, a pause scans much the same cards whichever it takes.
 * Charged for each region apart, they would let it take so few that it frees next to nothing. */
bool tn_are_better_together(const struct tn_pause_model *model, size_t regions,
                            size_t remembered_cards, size_t old_cards);

/* The time for copying such regions: what all the cards leave of `left_ns`, but at least as much as
 * they take. It is better to miss the goal than to scan them over and over. */
double tn_copying_ns_beside_all_cards(const struct tn_pause_model *model, double left_ns,
                                      size_t old_cards);

/* How many regions of eden the program may fill before their cards would take `percent` of the
 * goal. */
size_t tn_regions_between_refinements(const struct tn_pause_model *model, size_t percent);

#endif
