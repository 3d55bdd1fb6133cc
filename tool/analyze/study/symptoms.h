/* Watches events go by, and keeps the books on signs of trouble and on the causes of lost time.
 * findings.c decides what they add up to. */
#ifndef TENURE_ANALYZE_SYMPTOMS_H
#define TENURE_ANALYZE_SYMPTOMS_H

#include "study/causes.h"

enum symptom_kind {
    SYMPTOM_FUTILE_FULL, /* one of three or more in a row to leave a full heap nearly as it was */
    SYMPTOM_FUTILE_CYCLE,
    SYMPTOM_OUT_OF_MEMORY,
    SYMPTOM_ASKED_FULL, /* by a caller, a tool, classes or code, which have their own findings */
    SYMPTOM_FULL,       /* any other full pause */
    SYMPTOM_LONG_PAUSE,
    SYMPTOM_EVACUATION_FAILURE,
    SYMPTOM_CONCURRENT_MODE_FAILURE,
    SYMPTOM_PROMOTION_FAILURE,
    SYMPTOM_STALL,
    SYMPTOM_RELOCATION_STALL,
    SYMPTOM_PACING,
    SYMPTOM_DEGENERATED,
    SYMPTOM_CROWDED_SURVIVORS,
    SYMPTOM_HEAVY_PROMOTION,
    SYMPTOM_HUMONGOUS_CAUSE,
    SYMPTOM_HUMONGOUS_HEAP,
    SYMPTOM_SYSTEM_GC,
    SYMPTOM_TOOL,
    SYMPTOM_METASPACE_CAUSE,
    SYMPTOM_METASPACE_LIMIT,
    SYMPTOM_METASPACE_FULL,
    SYMPTOM_CODE_CACHE_CAUSE,
    SYMPTOM_CODE_CACHE_FULL,
    SYMPTOM_GC_LOCKER_CAUSE,
    SYMPTOM_GC_LOCKER_GAVE_UP,
    SYMPTOM_OUT_OF_DIRECT_MEMORY,
    SYMPTOM_OFF_CPU,
    SYMPTOM_IN_KERNEL,
    SYMPTOM_FEW_CPUS,
    SYMPTOM_OTHER_STOP, /* a long safepoint that is not for GC */
    SYMPTOM_SHORT_STOP,
    SYMPTOM_SLOW_TO_STOP,
    SYMPTOM_COUNT
};

enum { WITNESSES = 3, FUTILE_STREAK = 3 };

/* How many cases there were of each cause, and the time that they cost. */
struct ledger {
    int64_t count[CAUSE_COUNT];
    double ms[CAUSE_COUNT];
};

struct witness {
    double weight; /* milliseconds lost, unless symptoms.c says otherwise */
    enum cause cause;
    struct entry entry;
};

struct symptom {
    int64_t count;
    double total_weight, lost_ms;
    struct ledger by_cause;
    struct witness first, worst[WITNESSES]; /* the heaviest first */
    struct moment last;                     /* its time is that of the end */
};

/* Cases that count only once there are FUTILE_STREAK of them in a row. */
struct streak {
    int length;
    struct witness held[FUTILE_STREAK - 1];
};

/* A marking cycle of CMS or G1, from its start to the start of the next. */
struct round {
    struct witness start; /* its entry's `run` is NULL before the first */
    int64_t occupied_kb, freed_kb, floor_kb;
    int64_t busy_until_us, idle_pauses;
};

struct symptoms {
    struct symptom of[SYMPTOM_COUNT];
    struct ledger lost;  /* all lost time */
    int64_t goal_ms;     /* from the command line, or zero */
    int64_t collections; /* pauses, but a cycle's count as one */
    int64_t rounds, most_survived_kb, futile_occupancy_kb;
    struct gaps {
        int64_t count, last_us, shortest_us, longest_us;
    } system_gc_gaps, tool_gaps;

    /* Of the current run. */
    const struct run *run;
    struct history history;
    struct streak futile_fulls, futile_cycles;
    struct round round;
};

/* `live` must not have seen the entry yet. Returns why the entry's time was lost. */
enum cause symptoms_take(struct symptoms *symptoms, const struct entry *entry,
                         const struct live *live);

int64_t pause_goal_ms(const struct symptoms *symptoms, const struct run *run);

/* What survived a young pause, of all ages together; zero if the log does not say. */
int64_t survivor_bytes(const struct event *pause);

/* The time between requests if they come like clockwork, or else zero. */
int64_t regular_gap_us(const struct gaps *gaps);

/* Of the safepoints that were not for GC; NAME_NONE if the log does not name them. */
name_id longest_operation(const struct symptoms *symptoms);

/* The cause with most time, or with most cases if none took any. */
enum cause main_cause(const struct ledger *ledger);

#endif
