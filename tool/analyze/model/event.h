/* One thing that a log says happened, in the same shape for every collector and log format. */
#ifndef TENURE_ANALYZE_EVENT_H
#define TENURE_ANALYZE_EVENT_H

#include "support.h"

/* The value of a figure that the log does not give. Figures that it gives are never negative. */
#define ABSENT INT64_C(-1)

enum collector {
    COLLECTOR_UNKNOWN,
    COLLECTOR_SERIAL,
    COLLECTOR_PARALLEL,
    COLLECTOR_CMS,
    COLLECTOR_G1,
    COLLECTOR_SHENANDOAH,
    COLLECTOR_ZGC,
    COLLECTOR_COUNT
};

enum event_type {
    EVENT_PAUSE,      /* a top-level stop-the-world collection */
    EVENT_CONCURRENT, /* a finished concurrent phase */
    EVENT_SAFEPOINT,  /* a stop of all threads for any reason, with the pauses inside it */
    EVENT_STALL,      /* one thread waited for the collector to free memory */
    EVENT_UNREADABLE, /* something that may have been a pause */
    EVENT_NOTICE,     /* an OutOfMemoryError, or a warning from the JVM */
};
enum { EVENT_TYPE_COUNT = EVENT_NOTICE + 1 };

enum pause_kind {
    KIND_NONE,
    KIND_YOUNG,
    KIND_YOUNG_INITIAL_MARK,
    KIND_MIXED,
    KIND_FULL,
    KIND_INITIAL_MARK,
    KIND_REMARK,
    KIND_CLEANUP,
    KIND_DEGENERATED,
    KIND_INIT_MARK, /* from here on: the short pauses of Shenandoah and ZGC */
    KIND_FINAL_MARK,
    KIND_INIT_UPDATE_REFS,
    KIND_FINAL_UPDATE_REFS,
    KIND_FINAL_ROOTS,
    KIND_MARK_START,
    KIND_MARK_END,
    KIND_RELOCATE_START,
    KIND_OTHER,
    KIND_COUNT
};

enum event_flag {
    EVACUATION_FAILED = 1 << 0,
    PROMOTION_FAILED = 1 << 1,
    CONCURRENT_MODE_FAILED = 1 << 2,
    CAUSED_BY_REQUEST = 1 << 3, /* System.gc(), or a tool */
    CAUSED_BY_TOOL = 1 << 4,
    CAUSED_BY_TIMER = 1 << 5,
    CAUSED_BY_METASPACE = 1 << 6,
    CAUSED_BY_HUMONGOUS = 1 << 7,
    CAUSED_BY_CODE_CACHE = 1 << 8,
    CAUSED_BY_GC_LOCKER = 1 << 9,
    CAUSED_BY_DIRECT_MEMORY = 1 << 10,
    AT_LIMIT = 1 << 11,       /* what caused it cannot grow; by itself, the heap cannot */
    OLD_IS_DERIVED = 1 << 12, /* the old generation's size is the heap's less the young one's */
    HEAP_IS_ROUNDED = 1 << 13,
    HAS_PERM_GEN = 1 << 14, /* SPACE_META is a permanent generation */
    ENDS_SWEEP = 1 << 15,   /* from here on: concurrent phases */
    ENDS_CYCLE = 1 << 16,
    ABORTS_CYCLE = 1 << 17,
    LEAVES_LIVE_DATA = 1 << 18,

    /* The collections that a lack of room in the heap did not bring on. */
    UNFORCED = CAUSED_BY_REQUEST | CAUSED_BY_TIMER | CAUSED_BY_METASPACE | CAUSED_BY_CODE_CACHE,
};

enum space { SPACE_HEAP, SPACE_YOUNG, SPACE_OLD, SPACE_HUMONGOUS, SPACE_META, SPACE_COUNT };

/* Both or neither of before_kb and after_kb are ABSENT. */
struct change {
    int64_t before_kb, after_kb, capacity_kb;
};

struct stamp {
    int64_t uptime_us, date_us; /* since the JVM started, and since 1970 */
    int64_t zone_minutes;
};

typedef int32_t name_id; /* see names.h */

struct phase {
    uint32_t us;
    name_id name;
};

enum { MAX_AGE = 15, MAX_PHASES = 32 };

struct event {
    enum event_type type;
    enum pause_kind kind;
    uint32_t flags;
    name_id name;  /* a pause's cause, a phase's or safepoint's name, why a record is unreadable */
    name_id cause; /* of a concurrent collection */
    int32_t workers; /* zero if the log does not say */
    int64_t line, gc_id;
    int64_t lines_before, lines_after; /* how far its own text reaches from that line */
    struct stamp start;
    int64_t duration_ns;
    int64_t reaching_ns; /* the part of a safepoint that was spent waiting for threads */

    /* From here on, only for pauses and concurrent events. The journal relies on that. */
    int64_t user_ms, sys_ms, real_ms;
    struct change sizes[SPACE_COUNT];
    int64_t live_kb, peak_kb;           /* what a concurrent collection found, and most in use */
    int64_t allocated_kb, reclaimed_kb; /* while it ran */

    /* From here on, only for pauses. */
    int64_t threshold, max_threshold, desired_survivor_bytes;
    int64_t age_bytes[MAX_AGE]; /* from age 1; zero where the log has none */
    struct phase slowest;       /* the longest that any one worker spent at work in a phase */
    int64_t phase_count;
    struct phase phases[MAX_PHASES];
};

extern const struct event blank_event;

const char *collector_id(enum collector collector);
const char *collector_title(enum collector collector);
const char *kind_id(enum pause_kind kind);

/* "evacuation", "promotion", "concurrent-mode" or "". */
const char *failure_id(uint32_t flags);

/* When the event has no room left, the shortest phase gives way. */
void event_replace_phase(struct event *event, struct phase phase);
static inline void event_add_phase(struct event *event, name_id name, int64_t us) {
    struct phase phase = {(uint32_t)least(us, UINT32_MAX), name};
    if (event->phase_count < MAX_PHASES)
        event->phases[event->phase_count++] = phase;
    else
        event_replace_phase(event, phase);
}

/* Where the time went: the innermost phase that holds most of it, as its slowest worker saw it.
 * NULL if no phase explains a quarter of the pause. */
const struct phase *event_main_phase(const struct event *event);

static inline bool is_known(const struct change *change) { return change->after_kb != ABSENT; }
static inline int64_t freed_kb(const struct change *c) { return c->before_kb - c->after_kb; }
static inline double event_ms(const struct event *e) { return (double)e->duration_ns / 1e6; }
static inline bool is_concurrent(enum collector collector) { return collector >= COLLECTOR_CMS; }
static inline bool is_young(enum pause_kind kind) {
    return kind == KIND_YOUNG || kind == KIND_YOUNG_INITIAL_MARK;
}

#endif
