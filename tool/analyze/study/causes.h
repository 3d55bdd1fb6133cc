/* Why a program lost time. Every stop is put down to one cause; findings group the causes, and
 * remedies answer them. */
#ifndef TENURE_ANALYZE_CAUSES_H
#define TENURE_ANALYZE_CAUSES_H

#include "study/live.h"

/* In the order in which they are worked out: a finding comes after all that can explain it. */
enum finding_id {
    FINDING_HEAP_OVER_MEMORY,
    FINDING_LEAK,
    FINDING_GC_LOCKER,
    FINDING_HEAP_EXHAUSTED,
    FINDING_DIRECT_MEMORY,
    FINDING_METASPACE,
    FINDING_CODE_CACHE,
    FINDING_EXPLICIT_GC,
    FINDING_HUMONGOUS,
    FINDING_STARVED_HOST,
    FINDING_EVACUATION_FAILURE,
    FINDING_CONCURRENT_TOO_LATE,
    FINDING_FUTILE_CYCLES,
    FINDING_PREMATURE_PROMOTION,
    FINDING_NON_GC_STOPS,
    FINDING_FULL_COLLECTIONS,
    FINDING_LONG_PAUSE,
    FINDING_LOW_THROUGHPUT,
    FINDING_COUNT,
    NO_FINDING = FINDING_COUNT
};

enum cause {
    CAUSE_NONE,

    /* The host. */
    CAUSE_OFF_CPU,
    CAUSE_KERNEL,
    CAUSE_FEW_CPUS,
    CAUSE_OVERCOMMIT,

    /* Something other than the heap asked for a collection. */
    CAUSE_SYSTEM_GC,
    CAUSE_TOOL,
    CAUSE_TIMER,
    CAUSE_CLASSES,
    CAUSE_CLASS_LIMIT,
    CAUSE_CODE_CACHE,
    CAUSE_GC_LOCKER,
    CAUSE_DIRECT_MEMORY,

    /* The heap, or a part of it, is too small. */
    CAUSE_LEAK,
    CAUSE_HEAP_FULL,
    CAUSE_HEAP_GROWING,
    CAUSE_SMALL_OLD,
    CAUSE_OLD_FILLS,
    CAUSE_SMALL_SURVIVORS,
    CAUSE_ALLOCATION,
    CAUSE_HUMONGOUS,

    /* A concurrent collector is out of step with the program. */
    CAUSE_NO_FREE_REGION,
    CAUSE_LATE_CYCLE,
    CAUSE_FRAGMENTATION,
    CAUSE_EARLY_CYCLE,

    /* A pause had much to do. */
    CAUSE_LIVE_DATA,
    CAUSE_COPYING,
    CAUSE_ONE_THREAD,
    CAUSE_ONE_BUSY_WORKER,
    CAUSE_ROOTS,
    CAUSE_CODE_ROOTS,
    CAUSE_REMEMBERED_SETS,
    CAUSE_REFERENCES,
    CAUSE_UNLOADING,
    CAUSE_YOUNG_RESCAN,
    CAUSE_OLD_REGIONS,
    CAUSE_MARKING,
    CAUSE_DUMP,
    CAUSE_SAFEPOINTS,

    /* Not the collector. */
    CAUSE_SLOW_TO_STOP,
    CAUSE_OTHER_OPERATION,
    CAUSE_COUNT
};

extern const struct cause_info {
    const char *id;
    enum finding_id finding; /* that is about this cause, if one is */
    const char *phrase;      /* completes "The time goes to" */
} causes[CAUSE_COUNT];

/* What blame() must know of the events before. */
struct history {
    const struct names *names;
    const struct sample *live; /* the latest, or NULL */
    bool follows_evacuation_failure, is_heavy_with_humongous;
    bool is_in_cycle;
    int64_t long_ms; /* a pause is long from here on */
};

/* Fewer collections and shorter ones call for opposite changes, so a stop gets two answers. */
struct blame {
    enum cause for_happening, for_length;
};

struct blame blame(const struct entry *entry, const struct history *history);

/* Whether a collection of the whole heap left it nearly full, with no room to grow into. */
bool leaves_heap_full(const struct entry *entry);

/* How much of a pause the host took: zero for CAUSE_NONE, which is the usual answer. */
enum cause blame_host(const struct entry *entry, const struct names *names, double *lost_ms);

#endif
