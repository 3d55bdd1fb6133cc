/* The heap of Serial, Parallel and CMS: eden, two survivor spaces and an old generation.
 *
 * Each space has its own reserved range, at its largest size. So resizing moves only the end of a
 * space, never a boundary, and cannot cross a pinned object. */
#ifndef TN_COLLECTOR_GENERATIONS_H
#define TN_COLLECTOR_GENERATIONS_H

#include "base/average.h"
#include "collector/collector.h"

#define TN_GENERATION_SHIFT 16
#define TN_GENERATION_ALIGNMENT ((size_t)1 << TN_GENERATION_SHIFT)

/* Compressed references reach a little further than this. */
#define TN_COMPRESSED_HEAP_LIMIT (31 * TN_GB)

struct tn_generations;

/* How old hands out memory: from its top if it is only ever compacted, or from what a sweep finds.
 */
struct tn_old_ops {
    /* For an object that is born old, with the old lock held. */
    bool (*take)(struct tn_generations *g, size_t bytes, bool may_grow, struct tn_extent *taken);
    /* Once that object is whole, with the lock still held. May be NULL, like the last three. */
    void (*note_born)(struct tn_generations *g, struct tn_extent object);
    /* The copy buffers of a scavenge's workers. */
    bool (*take_buffer)(struct tn_generations *g, unsigned worker, size_t least, size_t most,
                        struct tn_extent *taken);
    void (*retire_buffer)(struct tn_generations *g, unsigned worker, struct tn_extent buffer,
                          uintptr_t top);
    void (*before_scavenge)(struct tn_generations *g, struct tn_evacuation_plan *plan);
    void (*after_scavenge)(struct tn_generations *g);
    /* The capacity that it needs, whatever the sizer says. */
    size_t (*least_capacity)(struct tn_generations *g);
};

extern const struct tn_old_ops tn_compacted_old_ops;

struct tn_young_sizes {
    size_t eden, survivor;
};

struct tn_generations {
    struct tn_collector gc;
    struct tn_space eden, survivors[2], old;
    struct tn_space *from, *to; /* `to` is empty but for objects that were pinned there */
    tn_mutex young_lock, old_lock;
    const struct tn_old_ops *old_ops;

    size_t survivor_ratio;      /* of eden to one survivor space */
    size_t largest_young_bytes; /* what no extent of eden can hold is born old */
    size_t reopened_bytes;      /* free in eden after the last collection */
    size_t pinned_bytes;        /* that it could not move out of eden */
    size_t spill_bytes; /* that may be born old instead, before the next; under the old lock */
    unsigned tenuring_threshold;
    struct tn_average promoted;
    double promoted_weight;
    unsigned shrink_percent;
    bool old_has_grown; /* on demand; the policy clears it */
};

static inline struct tn_generations *tn_generations_of(struct tn_collector *gc) {
    return (struct tn_generations *)gc;
}

/* ---- layout.c ---- */

struct tn_young_sizes tn_divide_young(size_t bytes, size_t survivor_ratio, size_t alignment);
struct tn_geometry tn_generations_geometry(const struct tn_flags *flags,
                                           struct tn_young_sizes largest);
bool tn_generations_init(struct tn_generations *g, struct tn_young_sizes initial,
                         struct tn_young_sizes largest);
/* The same two, for a young generation that is divided by SurvivorRatio. */
struct tn_geometry tn_ratio_geometry(const struct tn_flags *flags);
bool tn_ratio_init(struct tn_collector *gc);

bool tn_resize_old(struct tn_generations *g, size_t capacity);
bool tn_resize_young(struct tn_generations *g, struct tn_young_sizes sizes);
/* The capacity that old may grow to beside the young generation as it is. */
size_t tn_largest_old(const struct tn_generations *g);

/* What old has free, or can grow by. */
static inline size_t tn_old_room(const struct tn_generations *g) {
    return tn_largest_old(g) - tn_space_used(&g->old);
}

/* ---- allocation.c ---- */

/* After any collection. */
void tn_reopen_eden(struct tn_generations *g);
bool tn_allocate_in_eden(struct tn_generations *g, struct tn_request *request);
/* The same, but where pinned objects have taken eden's room, old makes up for it. */
bool tn_allocate_young(struct tn_generations *g, struct tn_request *request);
bool tn_allocate_in_old(struct tn_generations *g, struct tn_request *request, bool may_grow);
/* After a collection: eden, old, growth, and last a full collection that clears soft references. */
bool tn_allocate_after_collection(struct tn_generations *g, struct tn_request *request);
/* With the old lock held: makes room for `bytes` at old's top, if it may. */
bool tn_grow_old(struct tn_generations *g, size_t bytes);

static inline bool tn_is_pretenured(const struct tn_generations *g, size_t bytes) {
    return bytes >= g->gc.flags->modes.pretenured_bytes;
}

static inline bool tn_is_born_old(const struct tn_generations *g, size_t bytes) {
    return bytes > g->largest_young_bytes || tn_is_pretenured(g, bytes);
}

/* ---- scavenge.c and compaction.c: steps of a pause ---- */

size_t tn_padded_promotion(const struct tn_generations *g);
/* The promotion guarantee: whether `room` in old is likely to do for a young collection. */
bool tn_promotion_is_safe(const struct tn_generations *g, size_t room);
void tn_scavenge(struct tn_generations *g, struct tn_pause_record *pause);
/* The same if the guarantee holds, with a new tenuring threshold by the survivors' ages. Returns
 * false if old must be collected. */
bool tn_try_scavenge(struct tn_generations *g, struct tn_pause_record *pause);
void tn_swap_survivors(struct tn_generations *g);
void tn_compact_generations(struct tn_generations *g, struct tn_pause_record *pause,
                            unsigned workers, bool clears_soft);

/* ---- resizing.c ---- */

/* After a full collection: by the sizer, or else by Min- and MaxHeapFreeRatio. */
void tn_resize_generations(struct tn_generations *g, struct tn_pause_record *pause);
/* Gives the generations the sizer's sizes, at the end of a collection. */
void tn_follow_sizes(struct tn_generations *g);
/* The same for old alone, with its lock or at a safepoint. */
void tn_follow_old_size(struct tn_generations *g);
/* For an object that fits nowhere: gives one generation what the other can spare. */
void tn_resize_for_object(struct tn_generations *g, size_t bytes);
/* After a young pause for `cause`: makes a full collection if the pacer says that one is due. */
void tn_collect_old_if_due(struct tn_generations *g, enum tn_cause cause);

/* ---- Members of struct tn_collector_ops ---- */

void tn_generations_retire_tlab(struct tn_collector *gc, struct tn_extent unused);
void tn_generations_usage(struct tn_collector *gc, struct tn_usage *usage);
void tn_generations_each_space(struct tn_collector *gc, tn_space_fn *visit, void *context);
struct tn_extent tn_generations_occupied_at(struct tn_collector *gc, uintptr_t address);
void tn_generations_reset_locks(struct tn_collector *gc);

#define TN_GENERATIONS_OPS                                                    \
    .retire_tlab = tn_generations_retire_tlab, .usage = tn_generations_usage, \
    .each_space = tn_generations_each_space, .occupied_at = tn_generations_occupied_at

#endif
