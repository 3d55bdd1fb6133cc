/* What the four collectors share: the parts, and the interface through which a heap drives one.
 * Each collector's own state starts with a struct tn_collector. */
#ifndef TN_COLLECTOR_COLLECTOR_H
#define TN_COLLECTOR_COLLECTOR_H

#include "collector/idle.h"
#include "collector/prefault.h"
#include "collector/sizing.h"
#include "space/card_survey.h"
#include "trace/compact.h"
#include "trace/evacuate.h"
#include "trace/mark.h"

struct tn_collector;
struct tn_cycle;

/* A request for one object, which may be met with a whole TLAB. */
struct tn_request {
    const tn_type *type;
    size_t length, bytes;
    size_t padding;    /* the part of `bytes` that leaves room to align the object */
    size_t most_bytes; /* more than `bytes` asks for a TLAB */
    /* Not 0 for a fixed object that is to be kept apart: see Note [apart]. It counts the bytes of
     * all such objects since the last evacuation. */
    size_t apart_bytes;
    bool zeroes_tail, may_collect;
    bool is_large; /* its thread will do all that takes long: see heap/large.c */
    bool is_blank; /* it is large, and starts as a filler */

    struct tn_extent result;
    bool born_old; /* then the collector has already called tn_place_object() */
    tn_status failure;
};

/* Note [apart]: a fixed object cannot be promoted, so among young ones it is traced and swept
 * around by every young pause. That is cheapest for those that die soon. So only an allowance of
 * them is born there, which grows while few survive. The rest are kept apart: in old, or under G1
 * in a region of their own, which becomes old when it is nearly full.
 *
 * Returns the `apart_bytes` for a new fixed object. */
size_t tn_count_new_fixed(struct tn_collector *gc, size_t bytes);

/* Makes the memory at `object` the requested object. */
void tn_format_object(const struct tn_request *request, tn_ref object);
/* The same for `result`, which has no TLAB around it; and keeps Invariant [offsets]. It turns the
 * padding into fillers, and takes it out of the request. */
void tn_place_object(const struct tn_memory *memory, struct tn_request *request);

struct tn_geometry {
    size_t reserved_bytes;
    unsigned granule_shift;
    size_t spaces;
};

/* `space` is NULL for a humongous object. */
typedef void tn_space_fn(void *context, struct tn_extent occupied, const struct tn_space *space);

struct tn_collector_ops {
    const char *name;
    size_t state_bytes;
    enum tn_cause born_old_cause; /* of a young pause that objects born old have brought about */
    struct tn_geometry (*geometry)(const struct tn_flags *flags);
    bool (*init)(struct tn_collector *gc);
    /* May be NULL. Once the heap is whole: starts threads that cannot wait to be needed. */
    void (*start)(struct tn_collector *gc);
    /* May be NULL. It is also called after a failed init(). */
    void (*destroy)(struct tn_collector *gc);

    /* From any running thread. */
    bool (*allocate)(struct tn_collector *gc, struct tn_request *request);
    void (*retire_tlab)(struct tn_collector *gc, struct tn_extent unused);
    void (*usage)(struct tn_collector *gc, struct tn_usage *usage);

    /* The rest, at a safepoint. */
    bool (*collect_and_allocate)(struct tn_collector *gc, struct tn_request *request);
    void (*collect_young)(struct tn_collector *gc, enum tn_cause cause);
    void (*collect_full)(struct tn_collector *gc, enum tn_cause cause, bool clears_soft);
    void (*each_space)(struct tn_collector *gc, tn_space_fn *visit, void *context);
    /* The objects and fillers around an address in the heap; empty if it is free memory. */
    struct tn_extent (*occupied_at)(struct tn_collector *gc, uintptr_t address);
    void (*after_fork)(struct tn_collector *gc);

    /* Concurrent collectors only. The first is called when gc->cycle is ready for a new one. */
    void (*start_cycle)(struct tn_collector *gc, enum tn_cause cause);
    /* Ends the cycle at once, if there is one; what its marking found dead is gone afterwards. */
    void (*abort_cycle)(struct tn_collector *gc);
    /* G1: whether further pauses will free some of what the last cycle found dead. */
    bool (*has_garbage_to_free)(struct tn_collector *gc);
    /* Whether a finished marking found the object dead, and it is not swept or scrubbed yet. */
    bool (*is_dead)(struct tn_collector *gc, tn_ref object);
    /* G1: whether the target's remembered set, or its code root set, covers the slot or group. */
    bool (*remembers_slot)(struct tn_collector *gc, uintptr_t slot, tn_ref target);
    bool (*remembers_code)(struct tn_collector *gc, uint32_t code_id, tn_ref target);
};

extern const struct tn_collector_ops tn_serial_ops, tn_parallel_ops, tn_cms_ops, tn_g1_ops;

enum tn_verify_point { TN_VERIFY_BEFORE, TN_VERIFY_AFTER };

/* Every call upwards. */
struct tn_collector_hooks {
    void *context;
    void (*report_pause)(void *context, const struct tn_pause_record *pause);
    void (*report_phase)(void *context, const struct tn_phase_record *phase);
    void (*verify)(struct tn_collector *gc, enum tn_verify_point point);
    /* With the references processed: all that is reachable must count as marked. */
    void (*verify_marking)(struct tn_collector *gc, const struct tn_marker *marker);
    void (*references_enqueued)(void *context);
    bool wants_cpu_time;
};

/* Written at safepoints. */
struct tn_collector_counts {
    uint64_t pauses_by_kind[TN_EVENT_CONCURRENT_PHASE];
    uint64_t pauses, pause_total_ns, pause_max_ns;
    uint64_t collections, full_collections; /* as PrintHeapAtGC counts them */
    uint64_t evacuations, next_id;
    uint64_t promoted_bytes;
};

struct tn_collector {
    const struct tn_collector_ops *ops;
    const struct tn_flags *flags;
    struct tn_probes *probes;
    struct tn_collector_hooks hooks;

    struct tn_memory memory;
    struct tn_metaspace metaspace;
    struct tn_world world;
    struct tn_root_set roots;
    struct tn_workers workers;
    struct tn_card_survey card_survey;
    struct tn_evacuator evacuator;
    struct tn_marker marker; /* for full collections */
    struct tn_compactor compactor;
    struct tn_prefaulter prefaulter;
    struct tn_sizing sizing;
    struct tn_idle_watch idle;
    struct tn_cycle *cycle;               /* NULL for a collector without one */
    struct tn_verification *verification; /* the verifier's own; NULL unless a flag needs it */

    struct tn_collector_counts counts;
    uint64_t allocated_bytes; /* atomic */
    size_t new_fixed_bytes;   /* atomic: born fixed since the last evacuation */
    size_t fixed_allowance;   /* how much of that may go among other young objects */
    size_t tlab_bytes;        /* the largest worth handing out; set at safepoints */
    uint64_t last_pause_end_ns;
    uint64_t soft_clock_ms; /* the same, for soft references */
    uint64_t clear_soft_before_ms;
};

/* ---- For the policies ---- */

/* A small program is not worth a thread. */
static inline bool tn_is_worth_prefaulting(const struct tn_collector *gc) {
    return gc->prefaulter.states && tn_load_relaxed(&gc->allocated_bytes) >= TN_PREFAULT_LEAD;
}

/* Between these two, the policy fills in the record's steps, and may change its kind. */
void tn_pause_begin(struct tn_collector *gc, struct tn_pause_record *pause, tn_event_kind kind,
                    enum tn_cause cause);
void tn_pause_end(struct tn_collector *gc, struct tn_pause_record *pause);

static inline uint64_t tn_now_ns(const struct tn_collector *gc) {
    return tn_world_now_ns(&gc->world);
}
struct tn_cpu_time tn_cpu_time_since(const struct tn_collector *gc, struct tn_cpu_time start);
void tn_measure_usage(struct tn_collector *gc, struct tn_usage *usage);

void tn_retire_tlab(struct tn_collector *gc, struct tn_mutator *m);
/* At a safepoint; keeps Invariant [parsable]. */
void tn_retire_all_tlabs(struct tn_collector *gc);

/* From now on, young spaces keep Invariant [offsets] too. At a safepoint, with TLABs retired. */
void tn_keep_young_offsets(struct tn_collector *gc);
tn_object_at_fn tn_object_at;
bool tn_is_found_dead(struct tn_root_set *roots, tn_ref object);

/* Evacuates what has TN_COLLECTED. `island_space` is young, not collected, and may be NULL. */
void tn_evacuate(struct tn_collector *gc, struct tn_evacuation_plan *plan,
                 const struct tn_space *island_space, struct tn_evacuation_record *record);
/* For a ...FailureALot flag: the plan's `copies_before_failure`. */
size_t tn_copies_before_failure(const struct tn_collector *gc, bool flag, size_t interval,
                                size_t count);

/* The first age at which the survivors up to it exceed TargetSurvivorRatio of their space. */
unsigned tn_next_tenuring_threshold(const struct tn_flags *flags, size_t survivor_capacity,
                                    struct tn_tenuring_record *record);
unsigned tn_max_tenuring_threshold(const struct tn_flags *flags);

/* The capacity at which `percent` is free. */
static inline size_t tn_capacity_with_free(size_t used, size_t percent) {
    return percent < 100 ? (size_t)((double)used * 100 / (double)(100 - percent)) : SIZE_MAX;
}

/* The selection of roots that a marking starts from. */
unsigned tn_marking_roots(bool unloads);
/* Makes all roots gray, pinned objects too. */
void tn_seed_from_roots(struct tn_collector *gc, struct tn_marker *marker, bool unloads);
/* With nothing gray: processes references, and sets aside the loaders that are dead. */
void tn_finish_marking(struct tn_collector *gc, struct tn_marker *marker, bool unloads,
                       struct tn_reference_record *references, struct tn_span *unloading);

/* A full collection is tn_full_mark(), adding the compactor's areas, tn_full_plan(), setting their
 * attributes, and tn_full_move(). The first returns the live bytes. */
size_t tn_full_mark(struct tn_collector *gc, struct tn_pause_record *pause, unsigned workers,
                    bool clears_soft);
void tn_full_plan(struct tn_collector *gc, struct tn_pause_record *pause);
void tn_full_move(struct tn_collector *gc, struct tn_pause_record *pause);

/* At a safepoint: returns the pages that collections have worked in. */
void tn_trim_working_memory(struct tn_collector *gc);

#endif
