#include "study/trend.h"

#include <math.h>

enum { MIN_SAMPLES = 4, FLOOR_SAMPLES = 16 };
static const double MIN_FIT = 0.7;    /* the share of the variance that the line explains */
static const double MIN_GROWTH = 0.2; /* over the first sample */
static const double MIN_OF_CAPACITY = 0.03;
static const double MIN_LATE_SLOPE = 0.25; /* in the second half, as a share of the whole slope */

struct line {
    double slope, fit, width;
};

/* Least squares. A log without times is fitted against the order of its samples. */
static struct line fit_line(const struct sample *samples, size_t count, bool has_times) {
    double mean_x = 0, mean_y = 0, xx = 0, xy = 0, yy = 0, x = 0;
    for (size_t i = 0; i < count; i++) { /* Welford's updates, which do not lose precision */
        x = has_times ? (double)(samples[i].time_us - samples[0].time_us) / 1e6 : (double)i;
        double y = (double)samples[i].kb, dx = x - mean_x, dy = y - mean_y;
        mean_x += dx / (double)(i + 1);
        mean_y += dy / (double)(i + 1);
        xx += dx * (x - mean_x);
        xy += dx * (y - mean_y);
        yy += dy * (y - mean_y);
    }
    return (struct line){xx > 0 ? xy / xx : NAN, xx > 0 && yy > 0 ? xy * xy / (xx * yy) : 0, x};
}

/* A space that has filled up stops rising for that reason alone. */
static size_t count_until_full(const struct sample *samples, size_t count) {
    int64_t capacity_kb = samples[count - 1].capacity_kb;
    while (count > MIN_SAMPLES && capacity_kb > 0 && samples[count - 2].kb > capacity_kb / 10 * 9)
        count--;
    return count;
}

static const struct sample *lowest(const struct sample *from, const struct sample *to) {
    const struct sample *best = from;
    for (; from < to; from++)
        if (from->kb < best->kb) best = from;
    return best;
}

/* Garbage that a collection missed makes a sample too high, but nothing makes one too low. So the
 * line is fitted to the lowest sample of each stretch. Returns how many those are. */
static size_t find_floor(const struct sample *samples, size_t count, struct sample *floor) {
    size_t stretches = count < FLOOR_SAMPLES ? count : FLOOR_SAMPLES;
    for (size_t i = 0; i < stretches; i++)
        floor[i] = *lowest(samples + i * count / stretches, samples + (i + 1) * count / stretches);
    return stretches;
}

static bool keeps_rising(const struct sample *floor, size_t count, bool has_times,
                         int64_t capacity_kb) {
    if (count < MIN_SAMPLES) return false;
    size_t middle = (count - 1) / 2;
    struct line whole = fit_line(floor, count, has_times);
    struct line early = fit_line(floor, middle + 1, has_times);
    struct line late = fit_line(floor + middle, count - middle, has_times);
    double growth_kb = whole.slope * whole.width;
    return whole.fit >= MIN_FIT && growth_kb > MIN_GROWTH * (double)floor[0].kb &&
           growth_kb > MIN_OF_CAPACITY * (double)capacity_kb && early.slope >= 0 &&
           late.slope >= MIN_LATE_SLOPE * whole.slope;
}

static struct trend trend_of(const struct sample *samples, size_t count) {
    const struct sample *base = lowest(samples, samples + count / 4), *last = &samples[count - 1];
    struct trend trend = {samples, last, base, count, NAN, false, NAN};
    struct sample floor[FLOOR_SAMPLES];
    size_t floor_count = find_floor(base, count_until_full(base, (size_t)(last - base) + 1), floor);
    bool has_times = base->time_us != ABSENT && last->time_us != ABSENT;
    trend.keeps_rising = keeps_rising(floor, floor_count, has_times, last->capacity_kb);
    if (has_times) trend.kb_per_s = fit_line(floor, floor_count, true).slope;
    if (trend.keeps_rising && last->capacity_kb > 0)
        trend.seconds_left = (double)greatest(0, last->capacity_kb - last->kb) / trend.kb_per_s;
    return trend;
}

struct trend find_trend(const sample_list *samples) {
    struct trend best = {.kb_per_s = NAN, .seconds_left = NAN};
    for (size_t start = 0, end = 0; start < samples->count; start = end) {
        while (end < samples->count && samples->at[end].run == samples->at[start].run) end++;
        struct trend trend = trend_of(samples->at + start, end - start);
        if (trend.keeps_rising || (!best.keeps_rising && trend.count >= best.count)) best = trend;
    }
    return best;
}
