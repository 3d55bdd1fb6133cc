/* The flags that advice can set, and the JVMs that have them. tests/analyze/flags.sh checks
 * this table against real ones. */
#ifndef TENURE_ANALYZE_FLAGS_H
#define TENURE_ANALYZE_FLAGS_H

#include "model/jvm.h"

/* In the order in which they are printed. */
enum flag {
    NO_FLAG,
    FLAG_USE_G1,
    FLAG_INITIAL_HEAP,
    FLAG_MAX_HEAP,
    FLAG_YOUNG_SIZE,
    FLAG_HEADROOM,
    FLAG_SURVIVOR_RATIO,
    FLAG_INITIAL_SURVIVOR_RATIO,
    FLAG_TARGET_SURVIVOR_RATIO,
    FLAG_PAUSE_GOAL,
    FLAG_PARALLEL_THREADS,
    FLAG_CONCURRENT_THREADS,
    FLAG_PARALLEL_REFERENCES,
    FLAG_REGION_SIZE,
    FLAG_RESERVE,
    FLAG_MARKING_THRESHOLD,
    FLAG_MIN_YOUNG_PERCENT,
    FLAG_MIXED_PAUSES,
    FLAG_REFINEMENT_IN_PAUSE,
    FLAG_PERIODIC_IS_CONCURRENT,
    FLAG_CMS_THRESHOLD,
    FLAG_CMS_THRESHOLD_ONLY,
    FLAG_SCAVENGE_BEFORE_REMARK,
    FLAG_PARALLEL_INITIAL_MARK,
    FLAG_EXPLICIT_IS_CONCURRENT,
    FLAG_RMI_SERVER_INTERVAL,
    FLAG_RMI_CLIENT_INTERVAL,
    FLAG_MAX_DIRECT_MEMORY,
    FLAG_METASPACE_SIZE,
    FLAG_MAX_METASPACE,
    FLAG_PERM_SIZE,
    FLAG_MAX_PERM,
    FLAG_CODE_CACHE,
    FLAG_GC_LOCKER_RETRIES,
    FLAG_PRE_TOUCH,
    FLAG_NO_SHARED_COUNTERS,
    FLAG_LOOP_SAFEPOINTS,
    FLAG_SAFEPOINT_TIMEOUT,
    FLAG_SAFEPOINT_TIMEOUT_DELAY,
    FLAG_SAFEPOINT_STATISTICS,
    FLAG_SAFEPOINT_STATISTICS_COUNT,
    FLAG_BIASED_LOCKING,
    FLAG_DUMP_ON_OUT_OF_MEMORY,
    FLAG_DUMP_BEFORE_FULL,
    FLAG_DUMP_AFTER_FULL,
    FLAG_HISTOGRAM_BEFORE_FULL,
    FLAG_HISTOGRAM_AFTER_FULL,
    FLAG_COUNT
};

/* Sets of collectors. One that a log does not name only gets flags that all of them have. */
enum {
    FOR_SERIAL = 1 << COLLECTOR_SERIAL,
    FOR_PARALLEL = 1 << COLLECTOR_PARALLEL,
    FOR_CMS = 1 << COLLECTOR_CMS,
    FOR_G1 = 1 << COLLECTOR_G1,
    FOR_SHENANDOAH = 1 << COLLECTOR_SHENANDOAH,
    FOR_ZGC = 1 << COLLECTOR_ZGC,
    FOR_UNKNOWN = 1 << COLLECTOR_UNKNOWN,
    FOR_STOPPING = FOR_UNKNOWN | FOR_SERIAL | FOR_PARALLEL,
    FOR_FIXED_YOUNG = FOR_STOPPING | FOR_CMS,
    FOR_PAUSELESS = FOR_SHENANDOAH | FOR_ZGC,
};

extern const struct flag_info {
    const char *name; /* as in JDK 8's list of flags */
    enum { SWITCH, NUMBER, BYTES } type;
    const char *prefix;  /* before the value, if that is not "-XX:name=" */
    unsigned collectors; /* zero is all */
    struct jdks jdks;
    bool is_not_in_tenure, is_only_in_tenure;
    const char *unlock;    /* the flag that must come before it */
    int64_t default_value; /* where all JVMs agree, and it is not zero */
    int on_since;          /* the JDK from which a switch is on by default */
} flag_infos[FLAG_COUNT];

/* What a set of flags has to suit. */
struct target {
    enum collector collector;
    struct jdks jdks;
    bool is_tenure;
};

static inline bool is_for(unsigned collectors, enum collector collector) {
    return !collectors || collectors & 1U << collector;
}

bool target_has_flag(const struct target *target, enum flag flag);

/* As it is typed. */
struct flag_text {
    char text[128];
};
struct flag_text flag_text(enum flag flag, int64_t value);
struct flag_text setting_text(const char *name, bool is_switch, int64_t value);

#endif
