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

/* How CMS takes part in old allocation. Both are called with the old lock held. */
struct tn_old_hooks {
    /* Sweeps a little more; returns false if there is nothing left to sweep. */
    bool (*sweep_more)(struct tn_generations *g);
    void (*allocated)(struct tn_generations *g, struct tn_extent objects);
};

struct tn_young_sizes {
    size_t eden, survivor;
};

struct tn_generations {
    struct tn_collector gc;
    struct tn_space eden, survivors[2], old;
    struct tn_space *from, *to; /* `to` is empty but for objects that were pinned there */
    tn_mutex young_lock, old_lock;

    size_t survivor_ratio;      /* of eden to one survivor space, under FollowLiveData */
    size_t largest_young_bytes; /* what no extent of eden can hold is born old */
    size_t reopened_bytes;      /* free in eden after the last collection */
    unsigned tenuring_threshold;
    struct tn_average promoted;
    double promoted_weight;
    unsigned shrink_percent;
    bool old_has_grown; /* on demand; the policy clears it */

    /* CMS only. */
    const struct tn_old_hooks *old_hooks;
    size_t threshold_percent; /* of old, if that and not the pacer starts a cycle */
    bool fills_mod_union;
    struct tn_extent unswept;
    size_t unswept_free_bytes; /* free, but in no list yet */
};

static inline struct tn_generations *tn_generations_of(struct tn_collector *gc) {
    return (struct tn_generations *)gc;
}

/* How Serial and CMS divide a young generation. */
struct tn_young_sizes tn_divide_young(size_t bytes, size_t survivor_ratio, size_t alignment);

struct tn_geometry tn_generations_geometry(const struct tn_flags *flags,
                                           struct tn_young_sizes largest);
bool tn_generations_init(struct tn_generations *g, struct tn_young_sizes initial,
                         struct tn_young_sizes largest);
bool tn_resize_old(struct tn_generations *g, size_t capacity);
bool tn_resize_young(struct tn_generations *g, struct tn_young_sizes sizes);

bool tn_allocate_in_eden(struct tn_generations *g, struct tn_request *request);
bool tn_allocate_in_old(struct tn_generations *g, struct tn_request *request, bool may_grow);
/* With the old lock held, or at a safepoint outside an evacuation. */
bool tn_take_old(struct tn_generations *g, size_t least, size_t most, bool may_grow,
                 struct tn_extent *taken);

static inline size_t tn_old_free(const struct tn_generations *g) {
    return tn_space_free(&g->old) + g->unswept_free_bytes;
}

/* The capacity that old may grow to beside the young generation as it is. */
size_t tn_largest_old(const struct tn_generations *g);

/* What old has free, or can grow by. */
static inline size_t tn_old_room(const struct tn_generations *g) {
    return tn_old_free(g) + tn_largest_old(g) - tn_space_capacity(&g->old);
}

size_t tn_padded_promotion(const struct tn_generations *g);
/* The promotion guarantee: whether `room` in old is likely to do for a young collection. */
bool tn_promotion_is_safe(const struct tn_generations *g, size_t room);

/* Steps of a pause. */
void tn_scavenge(struct tn_generations *g, struct tn_pause_record *pause);
void tn_compact_generations(struct tn_generations *g, struct tn_pause_record *pause,
                            unsigned workers, bool clears_soft);
/* After any collection. */
void tn_reopen_eden(struct tn_generations *g);

/* ---- follow.c: FollowLiveData ---- */

/* Gives the generations the sizer's sizes, at the end of a collection. */
void tn_follow_sizes(struct tn_generations *g);
/* The same for old alone, with its lock or at a safepoint. */
void tn_follow_old_size(struct tn_generations *g);
/* Gives old all that the young generation can spare, until the next collection. */
void tn_squeeze_young(struct tn_generations *g);
/* After a young pause for `cause`: makes a full collection if one is due. */
void tn_collect_old_if_due(struct tn_generations *g, enum tn_cause cause);

/* Members of struct tn_collector_ops. */
void tn_generations_retire_tlab(struct tn_collector *gc, struct tn_extent unused);
void tn_generations_usage(struct tn_collector *gc, struct tn_usage *usage);
void tn_generations_each_space(struct tn_collector *gc, tn_space_fn *visit, void *context);
struct tn_extent tn_generations_occupied_at(struct tn_collector *gc, uintptr_t address);
void tn_generations_reset_locks(struct tn_collector *gc);

#define TN_GENERATIONS_OPS                                                    \
    .retire_tlab = tn_generations_retire_tlab, .usage = tn_generations_usage, \
    .each_space = tn_generations_each_space, .occupied_at = tn_generations_occupied_at

#endif
