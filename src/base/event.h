/* What collectors measure. They fill in these records and never format text: the logs, the
 * counters and the embedder's listener all read the same ones. Times count from the creation of
 * the heap, and sizes are in bytes. */
#ifndef TN_BASE_EVENT_H
#define TN_BASE_EVENT_H

#include <tenure/insight.h>

#include "base/compiler.h"

enum tn_cause {
    TN_CAUSE_ALLOCATION_FAILURE,
    TN_CAUSE_SYSTEM_GC,
    TN_CAUSE_ERGONOMICS,
    TN_CAUSE_METADATA_THRESHOLD,
    TN_CAUSE_LAST_DITCH,
    TN_CAUSE_SCAVENGE_A_LOT,
    TN_CAUSE_FULL_GC_A_LOT,
    TN_CAUSE_HEAP_DUMP,
    TN_CAUSE_HEAP_INSPECTION,
    TN_CAUSE_PERIODIC, /* the program is idle */
    TN_CAUSE_EXTERNAL_MEMORY,
    TN_CAUSE_G1_EVACUATION,
    TN_CAUSE_G1_HUMONGOUS,
    TN_CAUSE_G1_PERIODIC,
    TN_CAUSE_CMS_INITIAL_MARK,
    TN_CAUSE_CMS_REMARK,
    TN_CAUSE_NONE, /* G1's remark and cleanup */
};

/* HotSpot's words for it. */
const char *tn_cause_name(enum tn_cause cause);

/* A step that did not run is all zero. */
struct tn_span {
    uint64_t start_ns, end_ns;
};

static inline uint64_t tn_span_ns(struct tn_span span) { return span.end_ns - span.start_ns; }
static inline bool tn_span_ran(struct tn_span span) { return span.end_ns != 0; }

/* Of the whole process, during a pause or phase. */
struct tn_cpu_time {
    uint64_t user_ns, system_ns;
};

struct tn_space_usage {
    size_t used, capacity;
    uintptr_t bottom, top, end, reserved_end; /* zero under G1, which has no such spaces */
};

struct tn_metaspace_usage {
    size_t used, capacity, committed, reserved;
};

struct tn_usage {
    /* Under G1, `from` is the survivor regions, `to` is empty, eden's capacity is its target, and
     * `old` has the rest of the committed heap, humongous objects included. */
    struct tn_space_usage eden, from, to, old;
    size_t max_young, max_old, max_heap;
    uintptr_t start, reserved_end;
    size_t region_bytes; /* this and the next four: G1 only */
    size_t eden_regions, survivor_regions, old_regions, humongous_regions;
    struct tn_metaspace_usage metaspace, class_space; /* the first includes the second */
};

/* `to` holds something only if objects are pinned there or a promotion has just failed. */
static inline size_t tn_young_used(const struct tn_usage *u) {
    return u->eden.used + u->from.used + u->to.used;
}
static inline size_t tn_young_capacity(const struct tn_usage *u) {
    return u->eden.capacity + u->from.capacity;
}
static inline size_t tn_total_used(const struct tn_usage *u) {
    return tn_young_used(u) + u->old.used;
}
static inline size_t tn_total_capacity(const struct tn_usage *u) {
    return tn_young_capacity(u) + u->old.capacity;
}

#define TN_AGES 16

struct tn_tenuring_record {
    bool computed; /* false after a failed promotion, and for Parallel without adaptive sizing */
    size_t desired_bytes;
    unsigned threshold, max_threshold;
    size_t bytes_by_age[TN_AGES]; /* of the survivors; Parallel does not print them */
};

struct tn_reference_record {
    struct tn_span all;
    struct tn_span by_strength[4]; /* indexed by tn_strength; ephemerons count as weak */
    size_t discovered[4];
    struct tn_span weak_handles, enqueue;
};

/* One worker's part in an evacuation. */
struct tn_worker_record {
    struct tn_span span;
    uint64_t roots_ns, dirty_cards_ns, remembered_cards_ns, code_roots_ns;
    uint64_t copy_ns, termination_ns;
    size_t card_batches, termination_attempts;
};

/* A young or mixed collection. */
struct tn_evacuation_record {
    struct tn_span span;
    bool skipped; /* the promotion guarantee did not hold, so nothing was copied */
    bool failed;  /* promotion failed, or to-space exhausted */
    struct tn_usage after;
    size_t promoted_bytes;
    size_t untraced_bytes; /* of those, what was promoted without being found alive */
    struct tn_tenuring_record tenuring;
    struct tn_reference_record references;
    struct tn_span parallel;
    const struct tn_worker_record *workers;
    unsigned worker_count;
    /* G1's steps outside the parallel part. */
    uint64_t choose_set_ns, humongous_register_ns, merge_cards_ns, code_root_fixup_ns;
    uint64_t clear_cards_ns, failure_ns, humongous_reclaim_ns, free_set_ns;
};

/* The steps of a remark, which a full collection by CMS's sweep also takes. */
struct tn_remark_record {
    struct tn_span marking; /* G1: Finalize Marking; CMS: Rescan */
    struct tn_reference_record references;
    struct tn_span unloading;
    unsigned worker_count;
};

enum tn_cycle_loss { TN_CYCLE_NOT_LOST, TN_CYCLE_MODE_FAILURE, TN_CYCLE_INTERRUPTED };

/* A full collection. It starts from `evacuation.after` if an evacuation ran before it. */
struct tn_full_record {
    struct tn_span span;
    enum tn_cycle_loss loss; /* CMS only */
    bool swept;              /* CMS only: it swept instead of compacting; see `remark` */
    struct tn_span mark, plan, adjust_roots, move;
    struct tn_reference_record references;
    unsigned worker_count;
    struct tn_usage after; /* before the heap was resized */
};

/* A new target for the heap, under FollowLiveData. */
/* G1 has chosen throughput over the pause goal, unless this is all zero. */
struct tn_unreachable_goal {
    uint64_t fixed_ns;
    size_t eden_bytes;
};

struct tn_sizing_record {
    const char *reason; /* NULL if the pause left the target as it was */
    size_t target_bytes, young_bytes, live_bytes;
};

struct tn_pause_record {
    tn_event_kind kind;
    enum tn_cause cause;
    uint64_t id; /* unified logging's GC(id); the pauses and phases of one cycle share theirs */
    uint64_t collections_before, full_collections_before, collections_after, full_collections_after;
    bool for_pretenured;  /* a full collection that HotSpot's log heads with "GC" */
    bool starts_cycle;    /* G1's initial mark */
    bool ends_cycle;      /* G1's cleanup, if it leaves no regions to free */
    bool prepares_mixed;  /* G1: the young pause between cleanup and the first mixed one */
    int duty_cycle;       /* incremental CMS, in percent; otherwise -1 */
    uint64_t waited_ns;   /* by the program before it, for a cycle that had fallen behind */
    uint64_t stopping_ns; /* for the threads to stop, before `span`; 0 after another pause */
    struct tn_span span;
    struct tn_cpu_time cpu;
    struct tn_usage before, after;
    /* Any pause may have an evacuation: a full one after a failed or skipped young collection, and
     * CMS's remark with CMSScavengeBeforeRemark. */
    struct tn_evacuation_record evacuation;
    struct tn_full_record full;
    struct tn_remark_record remark;
    struct tn_sizing_record sizing;
    struct tn_unreachable_goal unreachable_goal;
};

enum tn_concurrent_phase {
    TN_PHASE_ROOT_REGION_SCAN, /* G1 */
    TN_PHASE_MARK,
    TN_PHASE_REBUILD,  /* G1: scrubbing and remembered sets; JDK 8's format has no label for it */
    TN_PHASE_CLEANUP,  /* G1 */
    TN_PHASE_PRECLEAN, /* this and the rest: CMS */
    TN_PHASE_ABORTABLE_PRECLEAN,
    TN_PHASE_SWEEP,
    TN_PHASE_RESET,
};

/* "mark", "abortable-preclean" and so on, as JDK 8 has them after "concurrent-". */
const char *tn_phase_name(enum tn_concurrent_phase phase);

/* Reported when a concurrent phase starts, with no end time yet, and again when it ends. */
struct tn_phase_record {
    enum tn_concurrent_phase phase;
    uint64_t id;
    struct tn_span span;
    uint64_t active_ns; /* the span, less sleeps and pauses */
    struct tn_cpu_time cpu;
    bool aborted;   /* by a full collection */
    bool timed_out; /* abortable preclean, by CMSMaxAbortablePrecleanTime */
    bool ends_cycle;
};

/* Reported when the program may run again. One safepoint holds any number of pauses. */
/* As the program has felt it. Logs give the span alone, as HotSpot's do. */
static inline uint64_t tn_stopped_ns(const struct tn_pause_record *pause) {
    return pause->stopping_ns + tn_span_ns(pause->span);
}

struct tn_safepoint_record {
    const char *operation;
    struct tn_span span;  /* from the request to the release */
    uint64_t stopping_ns; /* the part spent waiting for threads to stop */
    unsigned thread_count;
};

#endif
