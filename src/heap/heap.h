/* A heap: a collector, wired to its flags, its reporter and its verifier. */
#ifndef TN_HEAP_HEAP_H
#define TN_HEAP_HEAP_H

#include "collector/collector.h"
#include "object/builtin.h"
#include "sched/service.h"
#include "space/unrecorded.h"
#include "space/untouched.h"

/* See large.c. */
struct tn_large_objects {
    tn_mutex lock;
    tn_condition all_finished;
    size_t unfinished;
    size_t waiters; /* relaxed: it only keeps them from waiting for ever */
};

struct tn_heap {
    struct tn_list link; /* among the heaps of the process */
    struct tn_flags flags;
    struct tn_probes probes;
    struct tn_collector *gc;
    struct tn_builtins builtins;
    struct tn_unrecorded unrecorded;
    struct tn_untouched untouched;
    struct tn_large_objects large;
    struct tn_reporter *reporter;
    struct tn_service ticker; /* moves jstat's clock */
    size_t frame_bytes;       /* 0 if each thread is to have its own default */
    tn_thread_key attachment; /* each thread's struct tn_mutator */
    bool has_attachment_key;
    uint64_t attachments; /* ever; atomic */

    const tn_type *fiber_type;        /* atomic; NULL until the first fiber is made */
    struct tn_list spare_attachments; /* under the lock of the fibers: Note [moved frames] */
    size_t loose_frame_bytes;         /* atomic */

    /* The program's side of reference queues; the collector's side is at safepoints. */
    tn_mutex queue_lock;
    tn_condition enqueued;
    uint64_t enqueue_rounds;

    size_t unowned_external_bytes; /* atomic */
    uint64_t *reserve;             /* atomic: a handle, from tn_set_reserve() */
    bool has_destructibles;        /* atomic: it has ever had one */
    bool has_run_out;              /* atomic: the first out-of-memory error has been acted on */
};

static inline struct tn_heap *tn_heap_of(const struct tn_mutator *m) {
    return m->world->hooks.context;
}
static inline struct tn_collector *tn_collector_of(const struct tn_mutator *m) {
    return TN_CONTAINER_OF(m->world, struct tn_collector, world);
}

/* tn_heap_create_with(), under a fault plan from the start. */
tn_heap *tn_heap_create_with_fault(const tn_config *config, enum tn_fault fault,
                                   struct tn_fault_plan plan, tn_error *error);

/* Frees an attachment that is out of the world's list. */
void tn_mutator_free(struct tn_mutator *m);
/* For a thread that is going: ends the fiber that it is in, if any. */
void tn_fiber_abandon(struct tn_mutator *m);
/* Detaches whatever the depth: the destructor of `attachment`. */
void tn_mutator_exit(void *mutator);

/* In the child of any fork(), for a heap whose world was held. */
void tn_heap_after_fork(tn_heap *heap);

/* A new object of this size is finished outside the running state: see large.c. */
#define TN_LARGE_OBJECT_BYTES TN_MB

void tn_large_objects_init(struct tn_large_objects *large);
bool tn_has_unfinished_objects(struct tn_large_objects *large);

/* These may collect. */
void tn_await_unfinished_objects(struct tn_mutator *m);
void tn_finish_large_object(struct tn_mutator *m, const struct tn_request *request,
                            struct tn_extent untouched);
void tn_collect_full(struct tn_mutator *m, enum tn_cause cause, bool clears_soft);
/* A young pause, if as much has bypassed eden as would have filled it. */
void tn_collect_for_bypass(struct tn_mutator *m, enum tn_cause cause);
/* Returns false if the collector has no cycle, or no thread for one. */
bool tn_collect_concurrently(struct tn_mutator *m, enum tn_cause cause, bool waits);

/* For a new object whose type has a destructor. Fails for lack of memory. */
bool tn_add_destructible(struct tn_mutator *m, tn_ref object);
/* When no other thread is attached. */
void tn_run_last_destructors(tn_heap *heap);

/* Records the error, and does what the ...OnOutOfMemoryError flags ask. `what` is HotSpot's word
 * for it, such as "Java heap space". May collect. */
void tn_out_of_memory(struct tn_mutator *m, tn_status status, const char *what, size_t bytes);

/* For HeapDumpOnOutOfMemoryError. It leaves the thread's last error alone. May collect. */
void tn_dump_on_first_out_of_memory(struct tn_mutator *m);

/* Runs `inspect` at a safepoint, with every space parsable. It may use tn_each_heap_object(),
 * tn_roots_walk() and tn_metaspace_each_type(). May collect. */
void tn_heap_inspect(struct tn_mutator *m, void (*inspect)(struct tn_collector *gc, void *context),
                     void *context);

/* Every object that is no filler and not known to be dead, until `visit` returns false. */
void tn_each_heap_object(struct tn_collector *gc, tn_walk_fn *visit, void *context);

#endif
