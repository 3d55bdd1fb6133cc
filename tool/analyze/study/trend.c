#include "study/trend.h"

#include <math.h>

enum {
    MIN_SAMPLES = 4,
    MIN_LATE_SAMPLES = 6, /* for a rise that starts late, which chance produces more easily */
    FLOOR_SAMPLES = 16,
    START_UP_SECONDS = 300,
    STEADY_SAMPLES = 12, /* this many along a line, over STEADY_SECONDS, are more than a start-up */
    STEADY_SECONDS = 10,
};
static const double MIN_FIT = 0.7; /* the share of the variance that the line explains */
static const double MIN_LATE_FIT = 0.85;
static const double MIN_GROWTH = 0.2; /* over the first sample */
static const double MIN_OF_CAPACITY = 0.03;
static const double MIN_LATE_SLOPE = 0.25; /* in the second half, as a share of the whole slope */
static const double FULL = 0.9;            /* of the capacity */
static const double RELEASED = 0.6;        /* what is left, of the highest */

/* Garbage that a collection missed makes a sample too high, but nothing makes one too low. So
 * lines are fitted to the floor: the lowest sample of each of a few stretches. */
struct floor {
    struct sample at[FLOOR_SAMPLES];
    size_t count;
};

struct line {
    double start, slope, fit, width;
};

static bool has_times(const struct sample *first, const struct sample *last) {
    return first->time_us != ABSENT && last->time_us != ABSENT;
}

static double seconds_between(const struct sample *first, const struct sample *last) {
    return has_times(first, last) ? (double)(last->time_us - first->time_us) / 1e6 : NAN;
}

/* Least squares. A log without times is fitted against the order of its samples. */
static struct line fit_line(const struct sample *samples, size_t count) {
    bool is_timed = has_times(samples, samples + count - 1);
    double mean_x = 0, mean_y = 0, xx = 0, xy = 0, yy = 0, x = 0;
    for (size_t i = 0; i < count; i++) { /* Welford's updates, which do not lose precision */
        x = is_timed ? (double)(samples[i].time_us - samples[0].time_us) / 1e6 : (double)i;
        double y = (double)samples[i].kb, dx = x - mean_x, dy = y - mean_y;
        mean_x += dx / (double)(i + 1);
        mean_y += dy / (double)(i + 1);
        xx += dx * (x - mean_x);
        xy += dx * (y - mean_y);
        yy += dy * (y - mean_y);
    }
    double slope = xx > 0 ? xy / xx : NAN;
    return (struct line){mean_y - slope * mean_x, slope, xx > 0 && yy > 0 ? xy * xy / (xx * yy) : 0,
                         x};
}

static const struct sample *lowest(const struct sample *from, const struct sample *to) {
    const struct sample *best = from;
    for (; from < to; from++)
        if (from->kb < best->kb) best = from;
    return best;
}

static struct floor find_floor(const struct sample *samples, size_t count) {
    struct floor floor = {.count = count < FLOOR_SAMPLES ? count : FLOOR_SAMPLES};
    for (size_t i = 0; i < floor.count; i++)
        floor.at[i] =
            *lowest(samples + i * count / floor.count, samples + (i + 1) * count / floor.count);
    return floor;
}

static bool is_full(const struct sample *sample) {
    return sample->capacity_kb > 0 && (double)sample->kb > FULL * (double)sample->capacity_kb;
}

/* A space that has filled up stops rising for that reason alone. What does not fit in an old
 * generation spills into the young one, so the end is where the samples stop climbing. */
static size_t count_until_full(const struct sample *samples, size_t count) {
    int64_t level_kb = samples[count - 1].kb - samples[count - 1].kb / 50;
    while (count > 1 && is_full(&samples[count - 2]) && samples[count - 2].kb > level_kb) count--;
    return count;
}

static bool is_sizeable(double growth_kb, const struct sample *from) {
    return growth_kb > MIN_GROWTH * (double)from->kb &&
           growth_kb > MIN_OF_CAPACITY * (double)from->capacity_kb;
}

static bool keeps_rising(const struct sample *floor, size_t count, double min_fit) {
    if (count < MIN_SAMPLES) return false;
    size_t middle = (count - 1) / 2;
    struct line whole = fit_line(floor, count), early = fit_line(floor, middle + 1);
    struct line late = fit_line(floor + middle, count - middle);
    return whole.fit >= min_fit && is_sizeable(whole.slope * whole.width, floor) &&
           early.slope >= 0 && late.slope >= MIN_LATE_SLOPE * whole.slope;
}

/* Where a rise that lasts to the end starts, or NULL. It may follow a start-up or a quiet time. */
static const struct sample *find_lasting_rise(const struct floor *floor) {
    const struct sample *end = floor->at + floor->count, *start = floor->at;
    while (!keeps_rising(start, (size_t)(end - start), start == floor->at ? MIN_FIT : MIN_LATE_FIT))
        if (end - ++start < MIN_LATE_SAMPLES) return NULL;
    int64_t noise_kb = (end[-1].kb - start->kb) / 50, level_kb = start->kb;
    while (end - start > MIN_SAMPLES && start[1].kb <= level_kb + noise_kb) start++;
    return start;
}

static bool is_in_start_up(const struct sample *sample) {
    return sample->stamp.uptime_us != ABSENT &&
           sample->stamp.uptime_us < START_UP_SECONDS * INT64_C(1000000);
}

static void draw_line(struct trend *trend, const struct sample *from, const struct sample *end) {
    trend->base = *from;
    trend->top = end[-1];
    if (!has_times(from, end - 1)) return;
    struct line line = fit_line(from, (size_t)(end - from));
    trend->line_start_us = from->time_us;
    trend->line_end_us = end[-1].time_us;
    trend->base_kb = line.start;
    trend->kb_per_s = line.slope;
}

/* After a rise has ended, the line that tells what is going on is the one since. */
static void draw_level_part(struct trend *trend, const struct sample *from,
                            const struct sample *end) {
    struct sample base = trend->base, top = trend->top;
    while (from + 1 < end && from->time_us < top.time_us) from++;
    struct floor floor = find_floor(from, (size_t)(end - from));
    draw_line(trend, floor.at, floor.at + floor.count);
    trend->base = base;
    trend->top = top;
}

/* Whether what came after the last sample shows that the rise did not go on. */
static bool has_stopped(const struct trend *trend, const struct sample *ceiling) {
    if (!ceiling->run) return false;
    double since = seconds_between(&trend->top, ceiling);
    return since > seconds_between(&trend->base, &trend->top) / 2 &&
           (double)(ceiling->kb - trend->top.kb) < MIN_LATE_SLOPE * trend->kb_per_s * since;
}

static enum trend_shape shape_of_rise(const struct trend *trend, const struct sample *ceiling) {
    const struct sample *top = &trend->top;
    double rising = seconds_between(&trend->base, top);
    if (is_full(top))
        return seconds_between(top, &trend->last) > 2 * rising ? SHAPE_FILLED : SHAPE_GROWING;
    if (has_stopped(trend, ceiling)) return is_in_start_up(top) ? SHAPE_START_UP : SHAPE_PLATEAU;
    bool is_steady = trend->count >= STEADY_SAMPLES && rising >= STEADY_SECONDS;
    bool has_room = top->capacity_kb == ABSENT || top->kb < top->capacity_kb / 2;
    return is_in_start_up(top) && has_room && !is_steady ? SHAPE_START_UP : SHAPE_GROWING;
}

/* The line stays the one through the whole floor; `top` becomes the end of a rise, if any. */
static enum trend_shape shape_without_lasting_rise(struct trend *trend, const struct floor *floor) {
    const struct sample *first = floor->at, *end = first + floor->count, *peak = first;
    for (const struct sample *sample = first; sample < end; sample++)
        if (sample->kb > peak->kb) peak = sample;
    bool rose = peak - first >= 2 && is_sizeable((double)(peak->kb - first->kb), first) &&
                fit_line(first, (size_t)(peak - first) + 1).fit >= MIN_FIT / 2;
    if (rose && (double)trend->last.kb < RELEASED * (double)peak->kb) {
        trend->top = *peak;
        return SHAPE_RELEASED;
    }
    int64_t level_kb = lowest(first + floor->count / 2, end)->kb;
    if (is_sizeable((double)(level_kb - first->kb), first)) {
        const struct sample *knee = first;
        while (knee->kb < level_kb - (level_kb - first->kb) / 10) knee++;
        trend->top = *knee;
        return is_full(&trend->last)  ? SHAPE_FILLED
               : is_in_start_up(knee) ? SHAPE_START_UP
                                      : SHAPE_PLATEAU;
    }
    struct line line = fit_line(first, floor->count);
    return line.fit >= MIN_FIT && is_sizeable(-line.slope * line.width, end - 1) ? SHAPE_FALLING
                                                                                 : SHAPE_FLAT;
}

struct trend find_trend(const struct sample *samples, size_t count, const struct sample *ceiling) {
    struct trend trend = {.count = count, .base_kb = NAN, .kb_per_s = NAN, .seconds_left = NAN};
    if (count == 0) return trend;
    const struct sample *end = samples + count, *base = lowest(samples, samples + count / 4);
    trend.first = *samples;
    trend.last = end[-1];
    trend.lowest_kb = lowest(samples, end)->kb;
    for (size_t i = 0; i < count; i++) trend.highest_kb = greatest(trend.highest_kb, samples[i].kb);

    size_t unfilled = count_until_full(base, (size_t)(end - base));
    struct floor floor = find_floor(base, unfilled);
    const struct sample *rise = find_lasting_rise(&floor);
    if (rise && (double)trend.last.kb >= RELEASED * (double)floor.at[floor.count - 1].kb) {
        draw_line(&trend, rise, floor.at + floor.count);
        if (is_full(&base[unfilled - 1])) trend.top = base[unfilled - 1];
        trend.shape = shape_of_rise(&trend, ceiling);
    } else {
        floor = find_floor(base, (size_t)(end - base));
        draw_line(&trend, floor.at, floor.at + floor.count);
        if (count >= MIN_SAMPLES) trend.shape = shape_without_lasting_rise(&trend, &floor);
    }
    bool has_levelled = trend.shape >= SHAPE_START_UP && trend.shape <= SHAPE_FILLED;
    if (has_levelled && trend.top.time_us < trend.last.time_us)
        draw_level_part(&trend, samples, end);
    if (!(trend.shape == SHAPE_GROWING && is_full(&trend.top)))
        trend.line_end_us = trend.last.time_us;
    if (trend.shape == SHAPE_GROWING && trend.last.capacity_kb > 0)
        trend.seconds_left =
            (double)greatest(0, trend.last.capacity_kb - trend.top.kb) / trend.kb_per_s;
    return trend;
}

const char *shape_id(enum trend_shape shape) {
    static const char *const ids[] = {
        [SHAPE_UNKNOWN] = "unknown", [SHAPE_FLAT] = "flat",       [SHAPE_START_UP] = "start-up",
        [SHAPE_PLATEAU] = "plateau", [SHAPE_FILLED] = "filled",   [SHAPE_RELEASED] = "released",
        [SHAPE_FALLING] = "falling", [SHAPE_GROWING] = "growing",
    };
    return ids[shape];
}

/* Such as " in 5.0 h", or nothing without times. */
static struct label lasting(const char *word, const struct sample *from, const struct sample *to) {
    double seconds = seconds_between(from, to);
    return seconds > 0 ? label_of(" %s %s", word, DURATION(seconds * 1e3)) : label_of("%s", "");
}

static char *growth_sentence(const struct trend *trend, const char *what) {
    char *text = text_of("%s rose from %s to %s%s", what, SIZE(trend->base.kb), SIZE(trend->top.kb),
                         lasting("in", &trend->base, &trend->top).text);
    bool is_slow = trend->kb_per_s < 100;
    if (!isnan(trend->kb_per_s))
        text_append(&text, ", ", "by %s %s", SIZE(trend->kb_per_s * (is_slow ? 3600 : 1)),
                    is_slow ? "an hour" : "a second");
    if (is_full(&trend->top))
        text_append(&text, ", ", "until there was no more room");
    else if (trend->seconds_left > 0)
        text_append(&text, ", ", "and will fill %s in another %s", SIZE(trend->last.capacity_kb),
                    DURATION(trend->seconds_left * 1e3));
    text_append(&text, "", ".");
    return text;
}

char *trend_sentence(const struct trend *trend, const char *what) {
    if (trend->count == 0) return NULL;
    struct label base = size_label(trend->base.kb), top = size_label(trend->top.kb);
    struct label last = size_label(trend->last.kb);
    struct label since = lasting("for the last", &trend->top, &trend->last);
    switch (trend->shape) {
    case SHAPE_GROWING: return growth_sentence(trend, what);
    case SHAPE_START_UP: return text_of("%s grew during start-up, and is %s.", what, last.text);
    case SHAPE_PLATEAU:
        return text_of("%s grew from %s, levelled off%s, and is %s.", what, base.text, since.text,
                       last.text);
    case SHAPE_FILLED:
        return text_of("%s filled its space, and has been flat at %s%s.", what, last.text,
                       since.text);
    case SHAPE_RELEASED:
        return text_of("%s grew to %s, and was then released: it is %s.", what, top.text,
                       last.text);
    case SHAPE_FALLING: return text_of("%s fell from %s to %s.", what, base.text, last.text);
    case SHAPE_FLAT:
        return text_of("%s is %s, with no trend (from %s to %s).", what, last.text,
                       SIZE(trend->lowest_kb), SIZE(trend->highest_kb));
    default:
        return text_of("%s is %s; a trend needs more than %s.", what, last.text,
                       COUNTED((int64_t)trend->count, "sample"));
    }
}
