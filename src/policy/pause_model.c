#include "policy/pause_model.h"

#define WEIGHT 0.3
/* The aim, as a share of the goal. It rests where a miss undoes the rises since the last one: at
 * about one miss in two hundred pauses. */
#define HIGHEST_AIM 0.8
#define LOWEST_AIM 0.5
#define AIM_AFTER_MISS 0.9
#define AIM_AFTER_HIT 1.0005
/* A sample of less than this is mostly fixed cost. */
#define FEWEST_CARDS 64
#define FEWEST_BYTES (64 * TN_KB)
#define NEARLY_ALL 0.8
#define STAKE_DIVISOR 2
#define MOST_GUESSES_IN_A_ROW 8
/* What survives without warning may be a list of small objects, which one worker has to follow. */
#define LEAST_SUDDEN_BYTE_NS 0.75
#define EDEN_STEP (64 * TN_KB)
/* An eden of at least so many regions is made of whole ones. */
#define WHOLE_REGIONS 8
/* Beyond both, mixed pauses that keep to the goal cost too much. */
#define MOST_RESCANS 4
#define FEWEST_REGIONS_IN_PAUSE 8
/* Refinement that cleans less than this share is only tried again after so many pauses. */
#define LEAST_CLEANED_SHARE 0.25
#define PAUSES_BETWEEN_TRIES 32

/* The costs stand until the first sample replaces them. */
struct tn_pause_model tn_pause_model_new(uint64_t goal_ms, size_t confidence_percent,
                                         size_t region_bytes) {
    double goal_ns = (double)goal_ms * TN_NS_PER_MS;
    return (struct tn_pause_model){
        .goal_ns = goal_ns,
        .aim_ns = goal_ns * HIGHEST_AIM,
        .deviations = (double)confidence_percent / 100,
        .region_bytes = region_bytes,
        .fixed_ns.mean = 1e5,
        .card_ns.mean = 100,
        .copied_byte_ns.mean = 0.5,
        .in_place_byte_ns.mean = 0.25,
        .region_ns.mean = 1000,
        .cards_per_byte.mean = 16.0 / TN_MB,
        .eden_survival.mean = 0.5,
        .survivor_survival.mean = 0.5,
        .cleaned_share = 1,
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

static void learn_survival(struct tn_pause_model *m, const struct tn_pause_sample *s) {
    if (s->survivor_bytes) learn_share(&m->survivor_survival, s->aged_bytes, s->survivor_bytes);
    if (s->eden_bytes < EDEN_STEP / 2) return;
    m->last_eden_survival = (double)s->newborn_bytes / (double)s->eden_bytes;
    m->surviving_bytes =
        tn_nearly_all_survives(m) ? m->surviving_bytes + m->guessed_bytes + s->eden_bytes : 0;
    m->guessed_bytes = 0;
    learn_share(&m->eden_survival, s->newborn_bytes, s->eden_bytes);
    learn_share(&m->dirtied_per_byte, s->dirty_cards + s->cleaned_cards, s->eden_bytes);
    learn_share(&m->cards_per_byte, s->dirty_cards, s->eden_bytes);
}

static void learn_costs(struct tn_pause_model *m, const struct tn_pause_sample *s) {
    struct tn_average *byte_ns =
        s->in_place_bytes > s->copied_bytes ? &m->in_place_byte_ns : &m->copied_byte_ns;
    uint64_t explained_ns =
        learn_cost(&m->card_ns, s->cards_ns, s->scanned_cards, FEWEST_CARDS) +
        learn_cost(byte_ns, s->tracing_ns, s->in_place_bytes + s->copied_bytes, FEWEST_BYTES) +
        learn_cost(&m->region_ns, s->regions_ns, s->regions, 1);
    /* One slow pause is more likely the machine's doing than the program's, so it takes two. */
    double fixed_ns = (double)tn_saturating_sub(s->pause_ns, explained_ns);
    tn_average_add(&m->fixed_ns,
                   m->fixed_ns.samples ? tn_fmin(fixed_ns, m->last_fixed_ns) : fixed_ns, WEIGHT);
    m->last_fixed_ns = fixed_ns;
}

void tn_pause_model_learn(struct tn_pause_model *m, const struct tn_pause_sample *s) {
    m->guessed_bytes += s->untraced_bytes;
    if (s->untraced_bytes) return;
    learn_survival(m, s);
    learn_costs(m, s);
    m->aim_ns = (double)s->pause_ns > m->goal_ns
                    ? tn_fmax(m->aim_ns * AIM_AFTER_MISS, m->goal_ns * LOWEST_AIM)
                    : tn_fmin(m->aim_ns * AIM_AFTER_HIT, m->goal_ns * HIGHEST_AIM);
    m->unrefined_pauses++;
    if (s->refined_cards < FEWEST_CARDS) return;
    m->cleaned_share = (double)s->cleaned_cards / (double)s->refined_cards;
    m->unrefined_pauses = 0;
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

bool tn_may_skip_tracing(const struct tn_pause_model *m, size_t eden_bytes, size_t old_bytes,
                         size_t free_bytes) {
    size_t stake = tn_min(tn_min(m->surviving_bytes, tn_min(old_bytes, free_bytes) / STAKE_DIVISOR),
                          MOST_GUESSES_IN_A_ROW * eden_bytes);
    return m->guessed_bytes + eden_bytes <= stake;
}

static double eden_byte_ns(const struct tn_pause_model *m, bool in_place) {
    return predict(m, &m->region_ns) / (double)m->region_bytes +
           predict(m, &m->cards_per_byte) * predict(m, &m->card_ns) +
           tn_predict_eden_survival(m) *
               predict(m, in_place ? &m->in_place_byte_ns : &m->copied_byte_ns);
}

double tn_predict_young_ns(const struct tn_pause_model *m, size_t eden_bytes, size_t survivor_bytes,
                           bool in_place) {
    double aged_bytes = (double)survivor_bytes * predict_share(m, &m->survivor_survival);
    return predict(m, &m->fixed_ns) + aged_bytes * predict(m, &m->copied_byte_ns) +
           (double)eden_bytes * eden_byte_ns(m, in_place);
}

double tn_predict_old_region_ns(const struct tn_pause_model *m, size_t live_bytes,
                                size_t remembered_cards) {
    return predict(m, &m->region_ns) + (double)live_bytes * predict(m, &m->copied_byte_ns) +
           (double)remembered_cards * predict(m, &m->card_ns);
}

/* ---- Sizing eden ---- */

static size_t bytes_within(double ns, double byte_ns) {
    return (size_t)tn_fmin(tn_fmax(ns, 0) / tn_fmax(byte_ns, 1e-9), (double)(SIZE_MAX / 4));
}

static size_t within_goal(const struct tn_pause_model *m, const struct tn_eden_limits *limits,
                          bool in_place) {
    double base_ns = tn_predict_young_ns(m, 0, limits->survivor_bytes, false) + limits->old_ns;
    return bytes_within(m->aim_ns - base_ns, eden_byte_ns(m, in_place));
}

static size_t if_all_survives(const struct tn_pause_model *m, const struct tn_eden_limits *limits) {
    double base_ns = tn_predict_young_ns(m, 0, limits->survivor_bytes, false) + limits->old_ns;
    return bytes_within(2 * m->goal_ns - base_ns,
                        tn_fmax(m->copied_byte_ns.mean, LEAST_SUDDEN_BYTE_NS));
}

/* Filling this much and collecting it take as long as the fixed part. */
static size_t worth_fixed_part(const struct tn_pause_model *m,
                               const struct tn_eden_limits *limits) {
    if (limits->allocation_rate <= 0) return 0;
    double byte_ns = 1 / limits->allocation_rate + eden_byte_ns(m, false);
    return tn_align_up(bytes_within(m->fixed_ns.mean, byte_ns), EDEN_STEP);
}

static size_t in_time(const struct tn_pause_model *m, const struct tn_eden_limits *limits) {
    size_t bytes = within_goal(m, limits, limits->in_place);
    if (limits->in_place && bytes >= 2 * m->region_bytes)
        return tn_align_down(bytes, m->region_bytes);
    bytes = tn_min(within_goal(m, limits, false), if_all_survives(m, limits));
    return limits->in_place ? tn_min(bytes, m->region_bytes) : bytes;
}

static size_t regions_beside_survivors(size_t young, const struct tn_eden_limits *limits) {
    return tn_max(tn_saturating_sub(young, limits->survivors), 1);
}

struct tn_eden_size tn_size_eden(const struct tn_pause_model *m,
                                 const struct tn_eden_limits *limits) {
    size_t least = regions_beside_survivors(limits->young.least, limits) * m->region_bytes;
    size_t most = regions_beside_survivors(limits->young.most, limits) * m->region_bytes;
    size_t room = (size_t)((double)limits->room / (1 + tn_predict_eden_survival(m)));
    size_t by_goal = in_time(m, limits), by_share = worth_fixed_part(m, limits);
    struct tn_eden_size size = {.in_time_bytes = tn_max(tn_max(by_goal, by_share), EDEN_STEP),
                                .in_room_bytes = room * m->region_bytes};
    size_t bytes = limits->is_spread ? least : tn_max(tn_min(size.in_room_bytes, most), least);
    bytes = tn_max(tn_min(bytes, size.in_time_bytes), limits->young.least_binds ? least : 0);
    size.bytes = tn_align_down(bytes, bytes >= WHOLE_REGIONS * m->region_bytes ? m->region_bytes
                                                                               : EDEN_STEP);
    size.gives_up_goal = by_share > by_goal && size.bytes > tn_max(by_goal, EDEN_STEP);
    return size;
}

/* A pause of the whole goal has its interval to itself, and a shorter one its share of that. */
uint64_t tn_gap_after_pause_ns(const struct tn_pause_model *m, uint64_t pause_ns,
                               uint64_t interval_ns) {
    return (uint64_t)(tn_fmax((double)interval_ns - m->goal_ns, 0) *
                      tn_fmin((double)pause_ns / m->aim_ns, 1));
}

/* ---- Cards ---- */

bool tn_are_better_together(const struct tn_pause_model *m, size_t regions, size_t remembered_cards,
                            size_t old_cards) {
    double cards_ns = (double)remembered_cards * predict(m, &m->card_ns);
    bool all_cards_are_in_reach = (double)old_cards * m->card_ns.mean < 2 * m->aim_ns;
    return remembered_cards > MOST_RESCANS * old_cards &&
           (all_cards_are_in_reach ||
            cards_ns * FEWEST_REGIONS_IN_PAUSE > (double)regions * m->aim_ns);
}

double tn_copying_ns_beside_all_cards(const struct tn_pause_model *m, double left_ns,
                                      size_t old_cards) {
    double cards_ns = (double)old_cards * m->card_ns.mean;
    return tn_fmax(left_ns - cards_ns, cards_ns);
}

size_t tn_bytes_between_refinements(const struct tn_pause_model *m, size_t percent) {
    if (m->cleaned_share < LEAST_CLEANED_SHARE && m->unrefined_pauses < PAUSES_BETWEEN_TRIES)
        return SIZE_MAX;
    return bytes_within(m->aim_ns * (double)percent / 100,
                        predict(m, &m->dirtied_per_byte) * predict(m, &m->card_ns));
}
