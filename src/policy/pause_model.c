#include "policy/pause_model.h"

#define WEIGHT 0.3
#define GOAL_MARGIN 0.8
/* A sample of less than this is mostly fixed cost. */
#define FEWEST_CARDS 64
#define FEWEST_BYTES (128 * TN_KB)
#define NEARLY_ALL 0.8
/* Beyond both, mixed pauses that keep to the goal cost too much. */
#define MOST_RESCANS 4
#define FEWEST_REGIONS_IN_PAUSE 8

/* These stand until the first sample replaces them. */
struct tn_pause_model tn_pause_model_new(uint64_t goal_ms, size_t confidence_percent,
                                         size_t region_bytes) {
    return (struct tn_pause_model){
        .goal_ns = (double)goal_ms * TN_NS_PER_MS * GOAL_MARGIN,
        .deviations = (double)confidence_percent / 100,
        .region_bytes = region_bytes,
        .fixed_ns.mean = 1e5,
        .card_ns.mean = 100,
        .copied_byte_ns.mean = 0.5,
        .in_place_byte_ns.mean = 0.25,
        .region_ns.mean = 1000,
        .cards_per_region.mean = 16,
        .eden_survival.mean = 0.5,
        .survivor_survival.mean = 0.5,
    };
}

/* ---- Learning ---- */

static void learn_share(struct tn_average *average, size_t part, size_t whole) {
    tn_average_add(average, (double)part / (double)whole, WEIGHT);
}

/* Returns the time that it has accounted for. */
static uint64_t learn_cost(struct tn_average *average, uint64_t ns, size_t count, size_t fewest) {
    if (count < fewest) return 0;
    learn_share(average, ns, count);
    return ns;
}

void tn_pause_model_learn(struct tn_pause_model *m, const struct tn_pause_sample *s) {
    if (s->survivor_bytes) learn_share(&m->survivor_survival, s->aged_bytes, s->survivor_bytes);
    if (s->eden_bytes >= m->region_bytes / 2) {
        m->last_eden_survival = (double)s->newborn_bytes / (double)s->eden_bytes;
        learn_share(&m->eden_survival, s->newborn_bytes, s->eden_bytes);
        learn_share(&m->dirtied_per_region, s->dirty_cards + s->refined_cards, s->eden_regions);
        learn_share(&m->cards_per_region, s->dirty_cards, s->eden_regions);
    }
    struct tn_average *byte_ns =
        s->in_place_bytes > s->copied_bytes ? &m->in_place_byte_ns : &m->copied_byte_ns;
    uint64_t explained_ns =
        learn_cost(&m->card_ns, s->cards_ns, s->scanned_cards, FEWEST_CARDS) +
        learn_cost(byte_ns, s->tracing_ns, s->in_place_bytes + s->copied_bytes, FEWEST_BYTES) +
        learn_cost(&m->region_ns, s->regions_ns, s->regions, 1);
    tn_average_add(&m->fixed_ns, (double)tn_saturating_sub(s->pause_ns, explained_ns), WEIGHT);
}

/* ---- Predicting ---- */

/* With few samples, the deviation says little. */
static double predict(const struct tn_pause_model *m, const struct tn_average *average) {
    double caution = average->samples < 5 ? 1 + (5.0 - average->samples) / 4 : 1;
    return tn_fmax(tn_average_padded(average, m->deviations), average->mean * caution);
}

static double predict_share(const struct tn_pause_model *m, const struct tn_average *average) {
    return tn_fmin(predict(m, average), 1);
}

double tn_predict_eden_survival(const struct tn_pause_model *m) {
    return tn_fmax(predict_share(m, &m->eden_survival), m->last_eden_survival);
}

bool tn_nearly_all_survives(const struct tn_pause_model *m) {
    return m->last_eden_survival >= NEARLY_ALL;
}

static double eden_region_ns(const struct tn_pause_model *m, bool in_place) {
    return predict(m, &m->region_ns) + predict(m, &m->cards_per_region) * predict(m, &m->card_ns) +
           (double)m->region_bytes * tn_predict_eden_survival(m) *
               predict(m, in_place ? &m->in_place_byte_ns : &m->copied_byte_ns);
}

double tn_predict_young_ns(const struct tn_pause_model *m, size_t eden, size_t survivors,
                           bool in_place) {
    double aged_bytes =
        (double)(survivors * m->region_bytes) * predict_share(m, &m->survivor_survival);
    return predict(m, &m->fixed_ns) + aged_bytes * predict(m, &m->copied_byte_ns) +
           (double)eden * eden_region_ns(m, in_place);
}

double tn_predict_old_region_ns(const struct tn_pause_model *m, size_t live_bytes,
                                size_t remembered_cards) {
    return predict(m, &m->region_ns) + (double)live_bytes * predict(m, &m->copied_byte_ns) +
           (double)remembered_cards * predict(m, &m->card_ns);
}

/* ---- Deciding ---- */

static size_t regions_within(double ns, double region_ns) {
    return (size_t)tn_fmin(tn_fmax(ns, 0) / region_ns, (double)UINT32_MAX);
}

size_t tn_size_eden(const struct tn_pause_model *m, const struct tn_eden_limits *limits) {
    size_t least = tn_max(tn_saturating_sub(limits->young.least, limits->survivors), 1);
    double left_ns =
        m->goal_ns - tn_predict_young_ns(m, 0, limits->survivors, false) - limits->old_ns;
    size_t in_time = regions_within(left_ns, eden_region_ns(m, limits->in_place));
    size_t in_room = (size_t)((double)limits->room / (1 + tn_predict_eden_survival(m)));
    size_t eden =
        tn_min(tn_min(in_time, in_room), tn_saturating_sub(limits->young.most, limits->survivors));
    /* HotSpot spreads mixed pauses, each with the smallest eden. But each scans the dirty cards
     * again, so by default they have half of the usual one, and as many old regions as fit. */
    if (limits->mixed == TN_MIXED_SPREAD) eden = tn_min(eden, least);
    if (limits->mixed == TN_MIXED_BY_GOAL) eden /= 2;
    return tn_max(eden, limits->young.least_binds ? least : tn_clamp(in_time, 1, least));
}

bool tn_are_better_together(const struct tn_pause_model *m, size_t regions, size_t remembered_cards,
                            size_t old_cards) {
    double cards_ns = (double)remembered_cards * predict(m, &m->card_ns);
    return remembered_cards > MOST_RESCANS * old_cards &&
           cards_ns * FEWEST_REGIONS_IN_PAUSE > (double)regions * m->goal_ns;
}

double tn_copying_ns_beside_all_cards(const struct tn_pause_model *m, double left_ns,
                                      size_t old_cards) {
    double cards_ns = (double)old_cards * m->card_ns.mean;
    return tn_fmax(left_ns - cards_ns, cards_ns);
}

size_t tn_regions_between_refinements(const struct tn_pause_model *m, size_t percent) {
    double region_ns = predict(m, &m->dirtied_per_region) * predict(m, &m->card_ns);
    return 1 + regions_within(m->goal_ns * (double)percent / 100, tn_fmax(region_ns, 1));
}
