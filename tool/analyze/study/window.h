/* Finds the stretch of a given length in which the most time went to pauses. */
#ifndef TENURE_ANALYZE_WINDOW_H
#define TENURE_ANALYZE_WINDOW_H

#include "model/replay.h"

struct windowed_pause {
    int64_t start_us, end_us;
    struct place place;
    bool is_full;
};

struct window {
    int64_t length_us;
    struct worst_window {
        const struct run *run; /* NULL until there has been a pause with a time */
        int64_t start_us, paused_us, full_us;
        int64_t pauses, full;
        struct place first, last;
    } worst;

    /* The pauses from `oldest` on end within the window that the latest pause ends. */
    VECTOR(struct windowed_pause) pauses;
    size_t oldest;
    const struct run *run;
    int64_t paused_us, full_us, full;
};

/* Takes the next pause. */
void window_take(struct window *window, const struct entry *entry);

static inline double window_throughput(const struct window *window) {
    return 100 - 100 * (double)window->worst.paused_us / (double)window->length_us;
}

#endif
