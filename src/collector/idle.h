/* Giving memory back when the program has stopped allocating.
 *
 * Sizes change in pauses, and an idle program makes none. So while the heap has memory at stake, a
 * thread watches. Once the program has allocated next to nothing for a while, the thread makes a
 * young pause, which shrinks the heap to what a program at rest needs; and another when the last
 * marking has become stale, which starts a new one. Then it sleeps with no time limit, until the
 * program next allocates. */
#ifndef TN_COLLECTOR_IDLE_H
#define TN_COLLECTOR_IDLE_H

#include "base/event.h"
#include "sched/service.h"

struct tn_collector;

struct tn_idle_watch {
    struct tn_service thread;
    /* These change at safepoints, or on the thread while it runs. */
    bool is_watching;
    bool has_shrunk; /* since the program's last pause */
    /* Relaxed: it only sends a signal. */
    bool wakes_on_allocation;
};

void tn_idle_watch_init(struct tn_collector *gc);
/* No mutator is attached, and a concurrent cycle has been closed. */
void tn_idle_watch_stop(struct tn_idle_watch *watch);

void tn_idle_watch_note_pause(struct tn_collector *gc, const struct tn_pause_record *pause);

static inline void tn_idle_watch_note_allocation(struct tn_idle_watch *watch) {
    if (TN_LIKELY(!tn_load_relaxed(&watch->wakes_on_allocation))) return;
    tn_store_relaxed(&watch->wakes_on_allocation, false);
    tn_service_signal(&watch->thread);
}

#endif
