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

    size_t largest_young_bytes; /* what no extent of eden can hold is born old */
    size_t reopened_bytes;      /* free in eden after the last collection */
    unsigned tenuring_threshold;
    struct tn_average promoted;
    double promoted_weight;
    unsigned shrink_percent;
    bool old_has_grown; /* on demand; the policy clears it */

    /* CMS only. */
    const struct tn_old_hooks *old_hooks;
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
bool tn_resize_young(struct tn_generations *g, struct tn_young_sizes sizes);

bool tn_allocate_in_eden(struct tn_generations *g, struct tn_request *request);
bool tn_allocate_in_old(struct tn_generations *g, struct tn_request *request, bool may_grow);
/* With the old lock held, or at a safepoint outside an evacuation. */
bool tn_take_old(struct tn_generations *g, size_t least, size_t most, bool may_grow,
                 struct tn_extent *taken);

static inline size_t tn_old_free(const struct tn_generations *g) {
    return tn_space_free(&g->old) + g->unswept_free_bytes;
}

size_t tn_padded_promotion(const struct tn_generations *g);
/* The promotion guarantee: whether `room` in old is likely to do for a young collection. */
bool tn_promotion_is_safe(const struct tn_generations *g, size_t room);

/* Steps of a pause. */
void tn_scavenge(struct tn_generations *g, struct tn_evacuation_record *record);
void tn_compact_generations(struct tn_generations *g, struct tn_pause_record *pause,
                            unsigned workers, bool clears_soft);
/* After any collection. */
void tn_reopen_eden(struct tn_generations *g);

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
