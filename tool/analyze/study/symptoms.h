/* Watches events go by for the signs of trouble. findings.c decides what they add up to. */
#ifndef TENURE_ANALYZE_SYMPTOMS_H
#define TENURE_ANALYZE_SYMPTOMS_H

#include "study/cycles.h"

enum symptom_kind {
    SYMPTOM_FUTILE_FULL, /* the third or later in a row to leave a full heap nearly as it was */
    SYMPTOM_LONG_PAUSE,
    SYMPTOM_EVACUATION_FAILURE,
    SYMPTOM_FULL_AFTER_EVACUATION_FAILURE,
    SYMPTOM_CONCURRENT_MODE_FAILURE,
    SYMPTOM_PROMOTION_FAILURE,
    SYMPTOM_FRAGMENTATION, /* a promotion failure although the old generation had room */
    SYMPTOM_STALL,
    SYMPTOM_DEGENERATED,
    SYMPTOM_CROWDED_SURVIVORS,
    SYMPTOM_HEAVY_PROMOTION,
    SYMPTOM_HUMONGOUS_CAUSE,
    SYMPTOM_HUMONGOUS_HEAP,
    SYMPTOM_REQUESTED,
    SYMPTOM_METASPACE_CAUSE,
    SYMPTOM_METASPACE_FULL,
    SYMPTOM_OFF_CPU,
    SYMPTOM_IN_KERNEL,
    SYMPTOM_OTHER_STOP,
    SYMPTOM_SLOW_TO_STOP,
    SYMPTOM_COUNT
};

enum { WITNESSES = 3 };

struct symptom {
    int64_t count;
    double total_weight;
    struct witness {   /* the heaviest cases, heaviest first */
        double weight; /* milliseconds lost, unless symptoms.c says otherwise */
        struct entry entry;
    } worst[WITNESSES];
};

struct symptoms {
    struct symptom of[SYMPTOM_COUNT];
    int64_t goal_ms; /* from the command line, or zero */
    bool saw_last_ditch;
    struct {
        int64_t count, last_us, shortest_us, longest_us;
    } request_gaps;

    /* Of the current run. */
    const struct run *run;
    int futile_streak;
    bool follows_evacuation_failure;
    bool knows_pauses_since_stop;
    double pause_ms_since_stop;
};

/* `cycles` must not have seen the entry yet. */
void symptoms_take(struct symptoms *symptoms, const struct entry *entry,
                   const struct cycles *cycles);

int64_t pause_goal_ms(const struct symptoms *symptoms, const struct run *run);

/* What survived a young pause, of all ages together; zero if the log does not say. */
int64_t survivor_bytes(const struct event *pause);

#endif
