/* Allocating in the free lists of old, for promotions and for objects that are born there. */
#include "collector/cms/cms.h"
#include "space/cards.h"

/* Old grows rather than have one request sweep further. */
#define SWEEP_STEPS_BEFORE_GROWING 16

typedef bool take_fn(struct tn_space *space, size_t least, size_t most, struct tn_extent *taken);

/* Holes come first, as the free space at the top is kept for large objects. But a request sweeps
 * only one step to find a good one, and goes on only if there is no room otherwise. */
static bool take(struct tn_cms *cms, take_fn *take_any, size_t least, size_t most, bool may_grow,
                 struct tn_extent *taken) {
    struct tn_generations *g = &cms->generations;
    if (tn_space_take_hole(&g->old, least, most, taken)) return true;
    for (size_t steps = 1;; steps++) {
        bool has_swept = tn_cms_sweep_step(cms);
        if (take_any(&g->old, least, most, taken)) return true;
        if (may_grow && (!has_swept || steps == SWEEP_STEPS_BEFORE_GROWING) &&
            tn_grow_old(g, least))
            return take_any(&g->old, least, most, taken);
        if (!has_swept) return false;
    }
}

/* New objects are born marked, and left for a rescan to find what they refer to. The fence pairs
 * with the marker's load of their address, which the program stores later: the marker reads the
 * header through that address, and so sees it formatted. It may miss the mark and scan the object,
 * but setting the mark again then counts no bytes. */
static void mark_if_marking(struct tn_cms *cms, struct tn_extent objects) {
    if (!cms->is_marking) return;
    tn_mark_range(&cms->generations.gc.memory, objects.start, objects.end, true);
    tn_cards_set(cms->mod_union, objects, TN_CARD_DIRTY);
    tn_release_fence();
}

static void count_filled(struct tn_cms *cms, size_t bytes) {
    cms->pacing.filled_bytes += bytes;
    cms->pacing.has_filled_since_cycle |= bytes > 0;
    if (cms->is_marking) cms->born_marked_bytes += bytes;
}

/* ---- Objects that are born old ---- */

static bool take_for_object(struct tn_generations *g, size_t bytes, bool may_grow,
                            struct tn_extent *taken) {
    return take(tn_cms_of(&g->gc), tn_space_take, bytes, bytes, may_grow, taken);
}

static void note_born(struct tn_generations *g, struct tn_extent object) {
    mark_if_marking(tn_cms_of(&g->gc), object);
    count_filled(tn_cms_of(&g->gc), tn_extent_bytes(object));
}

/* ---- Copy buffers ---- */

static void return_left_over(struct tn_space *old, struct tn_hole_stash *stash) {
    while (stash->left_over_count)
        tn_space_give_back(old, stash->left_over[--stash->left_over_count]);
}

static void empty_stash(struct tn_space *old, struct tn_hole_stash *stash) {
    return_left_over(old, stash);
    while (stash->fresh_count > stash->next_fresh)
        tn_space_give_back(old, stash->fresh[--stash->fresh_count]);
    stash->next_fresh = stash->fresh_count = 0;
}

/* With as many holes as make up one whole buffer. */
static void fill_stash(struct tn_space *old, struct tn_hole_stash *stash, size_t least,
                       size_t bytes) {
    for (; bytes >= least && stash->fresh_count < TN_STASHED_HOLES &&
           tn_space_take_hole(old, least, bytes, &stash->fresh[stash->fresh_count]);
         stash->fresh_count++)
        bytes -= tn_extent_bytes(stash->fresh[stash->fresh_count]);
}

static bool take_buffer(struct tn_generations *g, unsigned worker, size_t least, size_t most,
                        struct tn_extent *taken) {
    struct tn_cms *cms = tn_cms_of(&g->gc);
    struct tn_hole_stash *stash = &cms->stashes[worker];
    size_t next_bytes = stash->next_fresh < stash->fresh_count
                            ? tn_extent_bytes(stash->fresh[stash->next_fresh])
                            : 0;
    if (least <= next_bytes && next_bytes <= most) {
        *taken = stash->fresh[stash->next_fresh++];
        return true;
    }
    tn_lock(&g->old_lock);
    empty_stash(&g->old, stash);
    bool is_taken = take(cms, tn_space_take_quickly, least, most, true, taken);
    if (is_taken) fill_stash(&g->old, stash, least, most - tn_extent_bytes(*taken));
    tn_unlock(&g->old_lock);
    return is_taken;
}

static void retire_buffer(struct tn_generations *g, unsigned worker, struct tn_extent buffer,
                          uintptr_t top) {
    struct tn_cms *cms = tn_cms_of(&g->gc);
    struct tn_hole_stash *stash = &cms->stashes[worker];
    if (top > buffer.start) mark_if_marking(cms, (struct tn_extent){buffer.start, top});
    stash->filled_bytes += top - buffer.start;
    if (top < buffer.end)
        stash->left_over[stash->left_over_count++] = (struct tn_extent){top, buffer.end};
    if (stash->left_over_count < TN_STASHED_HOLES) return;
    tn_lock(&g->old_lock);
    return_left_over(&g->old, stash);
    tn_unlock(&g->old_lock);
}

static void before_scavenge(struct tn_generations *g, struct tn_evacuation_plan *plan) {
    struct tn_cms *cms = tn_cms_of(&g->gc);
    plan->cleaned_cards = cms->is_marking ? cms->mod_union : NULL; /* Invariant [mod-union] */
    plan->unswept = cms->unswept;
}

static void after_scavenge(struct tn_generations *g) {
    struct tn_cms *cms = tn_cms_of(&g->gc);
    for (struct tn_hole_stash *stash = cms->stashes; stash < cms->stashes + g->gc.workers.size;
         stash++) {
        empty_stash(&g->old, stash);
        count_filled(cms, stash->filled_bytes);
        stash->filled_bytes = 0;
    }
}

static size_t least_capacity(struct tn_generations *g) {
    const struct tn_cms *cms = tn_cms_of(&g->gc);
    const struct tn_flags *flags = g->gc.flags;
    /* The sweep and the marks of a cycle may lie above old's top. */
    size_t least = cms->is_marking || cms->unswept.end ? tn_space_capacity(&g->old) : 0;
    if (flags->modes.paces_marking) return least;
    size_t beside_young = tn_saturating_sub(flags->MaxHeapSize, g->gc.sizing.sizes.young_bytes);
    return tn_max(least, tn_min(tn_capacity_for_threshold(&g->gc.sizing,
                                                          (size_t)tn_cms_initiating_percent(flags)),
                                beside_young));
}

const struct tn_old_ops tn_cms_old_ops = {
    .take = take_for_object,
    .note_born = note_born,
    .take_buffer = take_buffer,
    .retire_buffer = retire_buffer,
    .before_scavenge = before_scavenge,
    .after_scavenge = after_scavenge,
    .least_capacity = least_capacity,
};
