/* Sliding a window forward to the end of a stop never lowers its share of stops, so the worst
 * window is among those that end with a stop. */
#include "study/window.h"

#include <string.h>

static void count_stop(struct window *window, const struct windowed_stop *stop, int sign) {
    int64_t us = sign * (stop->end_us - stop->start_us);
    window->paused_us += us;
    window->cause_us[stop->cause] += us;
    window->pauses += stop->is_collectors ? sign : 0;
    window->full_us += stop->is_full ? us : 0;
    window->full += stop->is_full ? sign : 0;
}

static void drop_stops_before(struct window *window, int64_t start_us) {
    for (; window->oldest < window->stops.count; window->oldest++) {
        const struct windowed_stop *stop = &window->stops.at[window->oldest];
        if (stop->end_us > start_us) break;
        count_stop(window, stop, -1);
    }
    if (window->oldest * 2 <= window->stops.count) return;
    window->stops.count -= window->oldest;
    memmove(window->stops.at, window->stops.at + window->oldest,
            window->stops.count * sizeof *window->stops.at);
    window->oldest = 0;
}

void window_take(struct window *window, const struct entry *entry, enum cause cause) {
    if (entry->time_us == ABSENT) return;
    if (window->run != entry->run) drop_stops_before(window, INT64_MAX);
    window->run = entry->run;
    int64_t end_us = entry_end_us(entry), start_us = end_us - window->length_us;
    struct windowed_stop stop = {end_us - entry->lost_us,
                                 end_us,
                                 entry_place(entry),
                                 (uint8_t)cause,
                                 entry->event.type != EVENT_SAFEPOINT,
                                 entry->event.kind == KIND_FULL};
    PUSH(window->stops, stop);
    count_stop(window, &stop, 1);

    drop_stops_before(window, start_us);
    const struct windowed_stop *first = &window->stops.at[window->oldest];
    int64_t paused_us = window->paused_us - greatest(0, start_us - first->start_us);
    struct worst_window *worst = &window->worst;
    if (worst->run && paused_us <= worst->paused_us) return;
    worst->run = entry->run;
    worst->start_us = greatest(start_us, first->start_us);
    worst->paused_us = least(paused_us, window->length_us);
    worst->full_us = window->full_us;
    worst->pauses = window->pauses;
    worst->full = window->full;
    worst->first = first->place;
    worst->last = entry_moment(entry);
    memcpy(worst->cause_us, window->cause_us, sizeof worst->cause_us);
}

struct moment window_start(const struct window *window) {
    struct moment start = window->worst.last;
    int64_t earlier_us = start.time_us - window->worst.start_us;
    if (start.stamp.date_us != ABSENT)
        start.stamp.date_us = greatest(0, start.stamp.date_us - earlier_us);
    start.time_us = window->worst.start_us;
    start.place = window->worst.first;
    return start;
}
