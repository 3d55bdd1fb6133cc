/* The order in which a worker runs its tasks, which is chosen for the cache.
 *
 * A task for an object far from the one that refers to it will miss the cache, so it waits its turn
 * in a short queue while the object is prefetched. That interleaves unrelated parts of the graph,
 * which is a bad order to copy in: the program would find its neighbours scattered. So a task for a
 * near object goes first, depth first, and what was allocated together stays together.
 *
 * Two objects are *near* if they lie in the same aligned block of TN_CLUSTER_BYTES. A far object
 * and the near ones that it leads to are a *cluster*. The block is part of one granule, so whatever
 * is known of the first one's place, such as its being young, holds for them all. A worker finishes
 * a cluster before it does anything else.
 *
 * Clusters that are queued together tend to be alike. So the queue fetches as much before and after
 * each far object as recent clusters have reached. */
#ifndef TN_TRACE_ORDER_H
#define TN_TRACE_ORDER_H

#include "trace/tasks.h"

#define TN_PREFETCH_DEPTH 8
#define TN_CLUSTER_BYTES (32 * TN_KB)
#define TN_NEAR_TASKS 64
#define TN_FARTHEST_FETCH (2 * TN_KB)
/* Few are sampled, so that the processor can predict the loop that fetches. */
#define TN_CLUSTERS_BETWEEN_SAMPLES 8
/* From so many objects on, a cluster fetches for itself as it goes. */
#define TN_LARGE_CLUSTER 48
#define TN_OBJECTS_BETWEEN_FETCHES 16

_Static_assert(TN_CLUSTER_BYTES <= TN_SMALLEST_GRANULE, "a cluster lies in one granule");

struct tn_task_order {
    size_t head, tail;
    size_t reach_before, reach_after; /* in bytes */
    bool descends;                    /* the last cluster lay mostly before its first object */
    uint64_t fetched_cards;           /* of the current cluster's block */
    tn_task near_tasks[TN_NEAR_TASKS];
    tn_ref near_objects[TN_NEAR_TASKS];
    tn_task queue[TN_PREFETCH_DEPTH];
};

/* Only inlined functions may be given its address, so that it stays in registers. */
struct tn_cluster {
    tn_ref first;
    size_t near_count;
};

/* Returns false if the task is not near, and is the caller's to push. */
static TN_ALWAYS_INLINE bool tn_push_if_near(struct tn_task_order *order,
                                             struct tn_cluster *cluster, tn_task task,
                                             tn_ref target) {
    if ((target ^ cluster->first) >= TN_CLUSTER_BYTES ||
        TN_UNLIKELY(cluster->near_count == TN_NEAR_TASKS))
        return false;
    __builtin_prefetch((void *)target);
    order->near_tasks[cluster->near_count] = task;
    order->near_objects[cluster->near_count++] = target;
    return true;
}

void tn_fetch_around(struct tn_task_order *order, tn_ref object);

/* It rises at once and falls slowly: fetching too little costs more than fetching too much. */
static inline size_t tn_next_reach(size_t reach, size_t sample) {
    return tn_max(tn_min(sample, TN_FARTHEST_FETCH), reach * 15 / 16);
}

typedef void tn_cluster_fn(void *context, struct tn_cluster *cluster, tn_task task, tn_ref object);

/* Calls `run` for a far task, and for each near one that it leads to. Returns their number. */
static TN_ALWAYS_INLINE size_t tn_run_cluster(struct tn_task_order *order, tn_task task,
                                              tn_ref object, tn_cluster_fn *run, void *context) {
    struct tn_cluster cluster = {object, 0};
    tn_ref lowest = object, highest = object;
    size_t count = 0;
    order->fetched_cards = 0;
    for (;;) {
        run(context, &cluster, task, object);
        count++;
        if (!cluster.near_count) break;
        task = order->near_tasks[--cluster.near_count];
        object = order->near_objects[cluster.near_count];
        lowest = tn_min(lowest, object);
        highest = tn_max(highest, object);
        if (TN_UNLIKELY(count % TN_OBJECTS_BETWEEN_FETCHES == 0) && count >= TN_LARGE_CLUSTER)
            tn_fetch_around(order, object);
    }
    order->descends = cluster.first - lowest > highest - cluster.first;
    if (order->head % TN_CLUSTERS_BETWEEN_SAMPLES == 0) {
        order->reach_before = tn_next_reach(order->reach_before, cluster.first - lowest);
        order->reach_after = tn_next_reach(order->reach_after, highest - cluster.first);
    }
    return count;
}

/* The far task that has `turn` others before it; or 0. */
static inline tn_task tn_queued_task(const struct tn_task_order *order, size_t turn) {
    return turn < order->tail - order->head ? order->queue[(order->head + turn) % TN_PREFETCH_DEPTH]
                                            : 0;
}

/* Between tasks, of which the last dealt with about `objects`. A worker keeps its last task:
 * handing that over would only move the work. And it does a little between one shelf and the next,
 * or tasks that lead nowhere would go back and forth in ever smaller halves, each under a lock. */
static inline void tn_stack_share(struct tn_stack *stack, const struct tn_task_order *order,
                                  size_t objects) {
    if (TN_UNLIKELY(tn_load_relaxed(&stack->tasks->idle)) &&
        (stack->done_since_shelving += objects) >= TN_OBJECTS_BETWEEN_SHELVES &&
        tn_stack_depth(stack) + (order->tail - order->head) > 1)
        tn_stack_shelve(stack);
}

/* The queue must have room. A small object's first fields may be on the line after its header. */
static TN_ALWAYS_INLINE void tn_queue_task(struct tn_task_order *order, tn_task task,
                                           tn_ref object) {
    __builtin_prefetch((void *)(object + 3 * TN_WORD));
    tn_prefetch_range(object - order->reach_before,
                      order->reach_before + order->reach_after + TN_CACHE_LINE / 2);
    order->queue[order->tail++ % TN_PREFETCH_DEPTH] = task;
}

/* The next far task, or 0 once the stack and `order` are both empty. `object_of` gives the
 * address to prefetch for a task. */
static TN_ALWAYS_INLINE tn_task tn_next_task(struct tn_stack *stack, struct tn_task_order *order,
                                             tn_ref (*object_of)(void *, tn_task), void *context) {
    while (order->tail - order->head < TN_PREFETCH_DEPTH && tn_stack_depth(stack)) {
        tn_task task = tn_stack_pop(stack);
        tn_queue_task(order, task, object_of(context, task));
    }
    return order->head == order->tail ? 0 : order->queue[order->head++ % TN_PREFETCH_DEPTH];
}

#endif
