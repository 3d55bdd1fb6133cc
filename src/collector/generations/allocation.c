/* Allocating in the generations. */
#include "collector/generations/generations.h"

#define LARGEST_TLAB (256 * TN_KB)
#define TLABS_IN_EDEN 64

/* ---- Eden ---- */

void tn_reopen_eden(struct tn_generations *g) {
    size_t capacity = tn_space_capacity(&g->eden);
    g->largest_young_bytes = tn_space_largest_free(&g->eden);
    g->reopened_bytes = tn_space_free(&g->eden);
    g->pinned_bytes = tn_min(g->pinned_bytes, tn_space_used(&g->eden));
    g->spill_bytes = g->pinned_bytes > capacity / 2 ? g->pinned_bytes : 0;
    g->gc.tlab_bytes = tn_min(capacity / TLABS_IN_EDEN, LARGEST_TLAB);
}

static void prefault_above(struct tn_generations *g, const struct tn_space *space, size_t bytes) {
    uintptr_t top = tn_space_top(space);
    tn_prefault(&g->gc.prefaulter, top, tn_min(top + bytes, space->end));
}

/* What the next pause will write grows as eden fills. */
static void prefault(struct tn_generations *g) {
    size_t filled = tn_space_top(&g->eden) - g->eden.bottom;
    size_t promotion = tn_min(tn_padded_promotion(g), filled);
    prefault_above(g, &g->eden, TN_PREFAULT_LEAD);
    prefault_above(g, g->to, tn_min(tn_space_used(g->from), filled));
    if (!promotion || !tn_try_lock(&g->old_lock)) return;
    prefault_above(g, &g->old, promotion);
    tn_unlock(&g->old_lock);
}

bool tn_allocate_in_eden(struct tn_generations *g, struct tn_request *request) {
    if (!tn_space_take_shared(&g->eden, &g->young_lock, request->bytes, request->most_bytes,
                              &request->result))
        return false;
    bool entered_step = (request->result.start ^ request->result.end) >= TN_PREFAULT_STEP;
    if (entered_step && tn_is_worth_prefaulting(&g->gc)) prefault(g);
    return true;
}

void tn_generations_retire_tlab(struct tn_collector *gc, struct tn_extent unused) {
    struct tn_generations *g = tn_generations_of(gc);
    tn_space_give_back_shared(&g->eden, &g->young_lock, unused);
}

/* A pause cannot move pinned objects out of eden. Were it called whenever the little room between
 * them is used up, there would be one for every few allocations. */
bool tn_allocate_young(struct tn_generations *g, struct tn_request *request) {
    /* Note [apart]. An eden's worth brings a pause, which may renew the allowance. */
    if (request->apart_bytes > tn_space_capacity(&g->eden) + request->bytes) return false;
    if (request->apart_bytes && tn_allocate_in_old(g, request, false)) return true;
    if (tn_allocate_in_eden(g, request)) return true;
    if (!g->pinned_bytes) return false;
    tn_lock(&g->old_lock);
    bool may_spill = request->bytes <= g->spill_bytes;
    if (may_spill) g->spill_bytes -= request->bytes;
    tn_unlock(&g->old_lock);
    return may_spill && tn_allocate_in_old(g, request, false);
}

/* ---- Old ---- */

bool tn_grow_old(struct tn_generations *g, size_t bytes) {
    size_t needed = tn_space_top(&g->old) - g->old.bottom + bytes;
    if (needed > tn_largest_old(g) ||
        !tn_resize_old(g,
                       tn_max(needed, tn_space_capacity(&g->old) + g->gc.flags->MinHeapDeltaBytes)))
        return false;
    g->old_has_grown = true;
    return true;
}

/* The object is whole before the lock is dropped, so a concurrent thread can walk old under it. */
bool tn_allocate_in_old(struct tn_generations *g, struct tn_request *request, bool may_grow) {
    /* When the heap follows the live data, a pause will come, and see whether old is due. */
    may_grow |= g->gc.flags->modes.follows_live_data;
    tn_lock(&g->old_lock);
    request->born_old = g->old_ops->take(g, request->bytes, may_grow, &request->result);
    if (request->born_old) {
        tn_place_object(&g->gc.memory, request);
        if (g->old_ops->note_born) g->old_ops->note_born(g, request->result);
    }
    tn_unlock(&g->old_lock);
    return request->born_old;
}

static bool take_for_object(struct tn_generations *g, size_t bytes, bool may_grow,
                            struct tn_extent *taken) {
    return tn_space_take(&g->old, bytes, bytes, taken) ||
           (may_grow && tn_grow_old(g, bytes) && tn_space_take(&g->old, bytes, bytes, taken));
}

/* Other workers may take what this one has grown old by, as they need no lock for that. */
static bool take_buffer(struct tn_generations *g, unsigned worker, size_t least, size_t most,
                        struct tn_extent *taken) {
    (void)worker;
    if (tn_space_bump(&g->old, least, most, taken)) return true;
    tn_lock(&g->old_lock);
    bool is_taken;
    while (!(is_taken = tn_space_take_quickly(&g->old, least, most, taken)) &&
           tn_grow_old(g, least))
        continue;
    tn_unlock(&g->old_lock);
    return is_taken;
}

static void retire_buffer(struct tn_generations *g, unsigned worker, struct tn_extent buffer,
                          uintptr_t top) {
    (void)worker;
    tn_space_give_back_shared(&g->old, &g->old_lock, (struct tn_extent){top, buffer.end});
}

const struct tn_old_ops tn_compacted_old_ops = {
    .take = take_for_object, .take_buffer = take_buffer, .retire_buffer = retire_buffer};

/* ---- After a collection ---- */

static bool allocate_anywhere(struct tn_generations *g, struct tn_request *request) {
    if (tn_is_pretenured(g, request->bytes) && tn_allocate_in_old(g, request, true)) return true;
    return tn_allocate_in_eden(g, request) || tn_allocate_in_old(g, request, true);
}

static bool allocate_or_resize(struct tn_generations *g, struct tn_request *request) {
    if (allocate_anywhere(g, request)) return true;
    tn_resize_for_object(g, request->bytes);
    return allocate_anywhere(g, request);
}

bool tn_allocate_after_collection(struct tn_generations *g, struct tn_request *request) {
    if (allocate_or_resize(g, request)) return true;
    g->gc.ops->collect_full(&g->gc, TN_CAUSE_ALLOCATION_FAILURE, true);
    return allocate_or_resize(g, request);
}
