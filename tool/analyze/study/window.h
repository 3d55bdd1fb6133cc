/* Finds the stretch of a given length in which the program lost most time. */
#ifndef TENURE_ANALYZE_WINDOW_H
#define TENURE_ANALYZE_WINDOW_H

#include "study/causes.h"

struct windowed_stop {
    int64_t start_us, end_us;
    struct place place;
    uint8_t cause;
    bool is_collectors, is_full; /* a pause or a stall, rather than some other safepoint */
};

struct window {
    int64_t length_us;
    struct worst_window {
        const struct run *run; /* NULL until there has been a stop with a time */
        int64_t start_us, paused_us, full_us;
        int64_t pauses, full;
        struct place first;
        struct moment last;
        int64_t cause_us[CAUSE_COUNT];
    } worst;

    /* The stops from `oldest` on end within the window that the latest stop ends. */
    VECTOR(struct windowed_stop) stops;
    size_t oldest;
    const struct run *run;
    int64_t paused_us, full_us, pauses, full;
    int64_t cause_us[CAUSE_COUNT];
};

/* Takes the next entry that is a pause or has lost time. */
void window_take(struct window *window, const struct entry *entry, enum cause cause);

/* Where the worst window begins. */
struct moment window_start(const struct window *window);

static inline double window_throughput(const struct window *window) {
    return 100 - 100 * (double)window->worst.paused_us / (double)window->length_us;
}

#endif
