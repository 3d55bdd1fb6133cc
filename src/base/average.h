/* A decaying average with its deviation, from which every policy makes its predictions. */
#ifndef TN_BASE_AVERAGE_H
#define TN_BASE_AVERAGE_H

#include "base/compiler.h"

struct tn_average {
    double mean, deviation;
    unsigned samples;
};

static inline double tn_fmin(double a, double b) { return a < b ? a : b; }
static inline double tn_fmax(double a, double b) { return a > b ? a : b; }

/* The n-th sample weighs max(1/n, `weight`). A sample of zero leaves the deviation alone, so that
 * quiet spells do not raise the padded average. */
static inline void tn_average_add(struct tn_average *average, double sample, double weight) {
    if (average->samples < 1000) average->samples++;
    weight = tn_fmax(weight, 1.0 / average->samples);
    average->mean += weight * (sample - average->mean);
    if (sample == 0) return;
    double distance = tn_fmax(sample - average->mean, average->mean - sample);
    average->deviation += weight * (distance - average->deviation);
}

static inline double tn_average_padded(const struct tn_average *average, double deviations) {
    return average->mean + deviations * average->deviation;
}

#endif
