#include "policy/history.h"

#define WEIGHT 0.3
/* A rate follows the program with about this delay, or that of a few pauses. */
#define RATE_DELAY_NS (50.0 * TN_NS_PER_MS)
/* Where pauses are far apart, a peak still has this many to go by. */
#define PAUSES_IN_PEAK 8
/* Fewer survivors than this say little about how long objects live. */
#define FEWEST_AGED_BYTES (4 * TN_KB)
#define STEADY_DIVISOR 8

static void add_to_peak(struct tn_peak *peak, size_t value, uint64_t now_ns, uint64_t period_ns) {
    uint64_t age_ns = now_ns - peak->since_ns;
    if (age_ns >= period_ns)
        *peak = (struct tn_peak){age_ns < 2 * period_ns ? peak->later : 0, 0, now_ns};
    peak->later = tn_max(peak->later, value);
}

static void follow_rate(double *rate, size_t bytes, double interval_ns, bool is_first) {
    double weight = is_first ? 1 : tn_fmin(interval_ns / (interval_ns + RATE_DELAY_NS), WEIGHT);
    *rate += weight * ((double)bytes / interval_ns - *rate);
}

/* One slow pause is more likely the machine's doing than the program's, so it takes two. */
static void add_confirmed(struct tn_average *average, double *last, double sample) {
    tn_average_add(average, tn_fmin(sample, *last), WEIGHT);
    *last = sample;
}

/* The share of this pause's survivors that will outlive the next one too. Those would be copied
 * however large eden was. If none stayed young to tell, survivors are taken to be like newborns. */
static double lasting_share(const struct tn_history *h, const struct tn_young_sample *sample) {
    if (h->last_aged_bytes >= FEWEST_AGED_BYTES)
        return tn_fmin((double)sample->twice_bytes / (double)h->last_aged_bytes, 1);
    return tn_fmin((double)sample->newborn_bytes / (double)tn_max(sample->eden_bytes, 1), 1);
}

/* Cards that lead to new objects come with those. Any more are old objects being rewritten, and a
 * program tends to rewrite the same ones. */
static double lasting_card_share(const struct tn_young_sample *sample, double lasting) {
    return lasting *
           tn_fmin((double)sample->newborn_bytes / (double)tn_max(sample->card_bytes, 1), 1);
}

static void add_costs(struct tn_history *h, const struct tn_young_sample *sample) {
    double fixed_ns =
        (double)tn_saturating_sub(sample->pause_ns, sample->cards_ns + sample->copying_ns);
    tn_average_add(&h->pause_ns, (double)sample->pause_ns, WEIGHT);
    add_confirmed(&h->fixed_ns, &h->last_fixed_ns,
                  tn_fmax(fixed_ns - (double)sample->references_ns, 0));
    double lasting = lasting_share(h, sample);
    add_confirmed(&h->avoidable_ns, &h->last_avoidable_ns,
                  fixed_ns + (double)sample->cards_ns * (1 - lasting_card_share(sample, lasting)) +
                      (double)sample->copying_ns * (1 - lasting));
    uint64_t period_ns = tn_max(TN_PEAK_PERIOD_NS, PAUSES_IN_PEAK * h->last_period_ns);
    add_to_peak(&h->fixed_bytes, (size_t)(h->fixed_ns.mean * h->allocation_rate), sample->end_ns,
                period_ns);
    add_to_peak(&h->avoidable_bytes, (size_t)(h->avoidable_ns.mean * h->allocation_rate),
                sample->end_ns, period_ns);
    h->last_eden_bytes = sample->eden_bytes;
}

void tn_history_add_young(struct tn_history *h, const struct tn_young_sample *sample) {
    h->last_period_ns = tn_saturating_sub(sample->end_ns - h->now_ns, sample->waited_ns);
    double interval_ns = (double)tn_max(tn_saturating_sub(h->last_period_ns, sample->pause_ns), 1);
    /* A pause that also frees old objects shrinks old, however much it promotes. */
    size_t grown = tn_max(sample->promoted_bytes,
                          tn_saturating_sub(sample->after.old_bytes, h->now.old_bytes)) +
                   tn_saturating_sub(sample->after.external_bytes, h->now.external_bytes);
    follow_rate(&h->allocation_rate, sample->allocated_bytes, interval_ns, !h->pause_ns.samples);
    follow_rate(&h->growth_rate, grown, interval_ns, !h->pause_ns.samples);
    if (!sample->is_atypical) add_costs(h, sample);
    h->last_aged_bytes = sample->aged_bytes;
    h->last_promoted_bytes = sample->promoted_bytes;
    h->now_ns = sample->end_ns;
    h->now = sample->after;
    h->grown_bytes += grown;
    h->lowest_bytes =
        tn_min(h->lowest_bytes, tn_saturating_sub(tn_occupied_bytes(h->now), h->floating_bytes));
}

static bool is_about(size_t bytes, size_t other) {
    return tn_max(bytes, other) - tn_min(bytes, other) <= other / STEADY_DIVISOR;
}

void tn_history_add_marking(struct tn_history *h, const struct tn_marking_sample *sample) {
    bool is_steady = is_about(tn_occupied_bytes(sample->live), tn_occupied_bytes(h->live));
    h->is_growing =
        !is_steady && sample->live.old_bytes >
                          tn_peak_of(&h->live_peak) + tn_peak_of(&h->live_peak) / STEADY_DIVISOR;
    h->steady_markings = is_steady ? h->steady_markings + 1 : 0;
    if (sample->is_final) tn_history_note_idle(h);
    /* A program that takes long to fill old loses little by getting that memory afresh. */
    bool is_soon = sample->end_ns - h->marked_ns < 2 * TN_PEAK_PERIOD_NS && !sample->is_final;
    if (!is_soon) h->live_peak = h->old_peak = (struct tn_peak){0};
    add_to_peak(&h->live_peak, sample->live.old_bytes, sample->end_ns, TN_PEAK_PERIOD_NS);
    add_to_peak(&h->old_peak, is_soon ? sample->before_bytes : 0, sample->end_ns,
                TN_PEAK_PERIOD_NS);

    /* The cost of marking follows the live data, so old samples are of no use once that changes. */
    if (!is_steady) h->marking_ns = h->cycle_ns = (struct tn_average){0};
    tn_average_add(&h->marking_ns, (double)sample->work_ns, WEIGHT);
    tn_average_add(&h->cycle_ns, (double)sample->duration_ns, WEIGHT);
    /* The next young pause must not count a full collection's time as the program's. */
    if (!sample->duration_ns) h->now_ns = tn_min(h->now_ns + sample->work_ns, sample->end_ns);
    h->marked_ns = sample->end_ns;
    h->live = sample->live;
    h->now = sample->after;
    h->floating_bytes = sample->floating_bytes;
    h->lowest_bytes = tn_saturating_sub(tn_occupied_bytes(h->now), h->floating_bytes);
    h->grown_bytes = 0;
}

void tn_history_note_idle(struct tn_history *h) {
    h->fixed_bytes = h->avoidable_bytes = h->live_peak = h->old_peak = (struct tn_peak){0};
    h->last_promoted_bytes = 0;
    h->growth_rate = 0;
}

double tn_history_growth_rate(const struct tn_history *h) {
    double since_ns = tn_fmax((double)tn_saturating_sub(h->now_ns, h->marked_ns), RATE_DELAY_NS);
    return tn_fmax(h->growth_rate, (double)h->grown_bytes / since_ns);
}
