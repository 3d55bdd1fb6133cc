/* Statistics, events, heap walks and heap dumps. */
#ifndef TENURE_INSIGHT_H
#define TENURE_INSIGHT_H

#include <tenure/base.h>

/* Sizes are in bytes. Capacities are committed memory, as in the log. */
typedef struct tn_stats {
    size_t size;           /* set it to sizeof(tn_stats) before the call */
    const char *collector; /* "serial", "parallel", "cms" or "g1" */
    size_t used, capacity, max_capacity;
    size_t young_used, young_capacity, old_used, old_capacity;
    size_t metaspace_used, metaspace_committed;
    size_t external_bytes;
    uint64_t allocated_bytes, promoted_bytes;                        /* since the heap was made */
    uint64_t young_collections, mixed_collections, full_collections; /* pauses, by tn_event_kind */
    uint64_t concurrent_cycles;                                      /* completed */
    uint64_t pauses, pause_total_ns, pause_max_ns; /* of every kind, with the time to stop */
    uint64_t loaders, unloaded_loaders;
    size_t
        live_bytes; /* found by the last full collection or concurrent cycle; 0 before the first */
    /* The capacity that the heap aims at, and what has decided it, as in the log. Without
     * FollowLiveData these are the present capacity and NULL. */
    size_t target_capacity;
    const char *target_reason;
    uint64_t wait_total_ns; /* outside pauses, for concurrent cycles that had fallen behind */
} tn_stats;

TN_API void tn_get_stats(tn_thread *t, tn_stats *stats);

typedef enum tn_event_kind {
    TN_EVENT_YOUNG = 0,
    TN_EVENT_MIXED = 1,
    TN_EVENT_FULL = 2, /* old was collected, perhaps after a young collection in the same pause */
    TN_EVENT_INITIAL_MARK = 3, /* CMS; G1's is a young pause with `starts_cycle` */
    TN_EVENT_REMARK = 4,
    TN_EVENT_CLEANUP = 5,
    TN_EVENT_CONCURRENT_PHASE = 6, /* not a pause: a phase has ended; it has no sizes */
    TN_EVENT_OPEN = 0x7fffffff
} tn_event_kind;

typedef struct tn_event {
    size_t size; /* later releases add members at the end */
    tn_event_kind kind;
    bool failed; /* promotion or evacuation failed, or the phase was aborted */
    bool starts_cycle;
    const char *cause; /* as in the log, such as "Allocation Failure"; or the name of the phase */
    uint64_t start_ns; /* since the heap was made */
    uint64_t duration_ns; /* a pause begins when the threads are asked to stop */
    size_t used_before, used_after, capacity;
    size_t young_before, young_after;
    size_t promoted_bytes;
    uint64_t stopping_ns; /* of the duration, until the threads had stopped: logs leave it out */
} tn_event;

/* Runs under the same terms as a tn_log_fn. `event` is valid only during the call. */
typedef void tn_listener_fn(void *context, const tn_event *event);

/* Replaces the listener; NULL removes it. When this returns, the old one is not running. Any
 * thread may call it, attached or not. */
TN_API void tn_set_listener(tn_heap *heap, tn_listener_fn *listener, void *context);

/* Runs on the calling thread while the others are stopped. It may read objects and put them in
 * roots, but call nothing that may collect. What it makes with tn_try_alloc() may be visited too.
 * Returning false ends the walk. */
typedef bool tn_walk_fn(void *context, void *object);

/* Visits every object that no collection has yet found dead; collect first to see only live ones.
 * May collect. */
TN_API void tn_heap_walk(tn_thread *t, tn_walk_fn *visit, void *context);

/* Runs under the same terms as a tn_walk_fn. */
typedef bool tn_histogram_fn(void *context, const tn_type *type, size_t instances, size_t bytes);

/* Collects the whole heap, then visits each type that has live instances, most bytes first. If
 * `visit` is NULL, it writes them to the log as a table. Fails if the system has no memory.
 * May collect. */
TN_API bool tn_heap_histogram(tn_thread *t, tn_histogram_fn *visit, void *context);

/* Collects the whole heap, then writes it in the HPROF format to a new file that only its owner may
 * read. It needs no memory. Fails if `path` exists or cannot be written, and then leaves no file of
 * its own. May collect. */
TN_API bool tn_heap_dump(tn_thread *t, const char *path);

#endif
