/* Sliding a window forward to the end of a pause never lowers its share of pauses, so the worst
 * window is among those that end with a pause. */
#include "study/window.h"

#include <string.h>

static void count_pause(struct window *window, const struct windowed_pause *pause, int sign) {
    int64_t us = sign * (pause->end_us - pause->start_us);
    window->paused_us += us;
    window->full_us += pause->is_full ? us : 0;
    window->full += pause->is_full ? sign : 0;
}

static void drop_pauses_before(struct window *window, int64_t start_us) {
    for (; window->oldest < window->pauses.count; window->oldest++) {
        const struct windowed_pause *pause = &window->pauses.at[window->oldest];
        if (pause->end_us > start_us) break;
        count_pause(window, pause, -1);
    }
    if (window->oldest * 2 <= window->pauses.count) return;
    window->pauses.count -= window->oldest;
    memmove(window->pauses.at, window->pauses.at + window->oldest,
            window->pauses.count * sizeof *window->pauses.at);
    window->oldest = 0;
}

void window_take(struct window *window, const struct entry *entry) {
    if (entry->time_us == ABSENT) return;
    if (window->run != entry->run) drop_pauses_before(window, INT64_MAX);
    window->run = entry->run;
    struct windowed_pause pause = {entry->time_us, entry_end_us(entry), entry_place(entry),
                                   entry->event.kind == KIND_FULL};
    PUSH(window->pauses, pause);
    count_pause(window, &pause, 1);

    int64_t start_us = pause.end_us - window->length_us;
    drop_pauses_before(window, start_us);
    const struct windowed_pause *first = &window->pauses.at[window->oldest];
    int64_t paused_us = window->paused_us - greatest(0, start_us - first->start_us);
    if (window->worst.run && paused_us <= window->worst.paused_us) return;
    window->worst = (struct worst_window){
        .run = entry->run,
        .start_us = greatest(start_us, first->start_us),
        .paused_us = least(paused_us, window->length_us),
        .full_us = window->full_us,
        .pauses = (int64_t)(window->pauses.count - window->oldest),
        .full = window->full,
        .first = first->place,
        .last = pause.place,
    };
}
