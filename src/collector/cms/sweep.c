/* Sweeping. The remark pause drops all free lists, and the sweep makes them anew from the gaps in
 * the mark bitmap, which joins neighbouring holes for free. Allocation takes only what is swept,
 * and sweeps on by itself when it finds nothing; so what it allocates needs no mark. */
#include "collector/cms/cms.h"
#include "space/cards.h"

#define SWEEP_STEP_BYTES (256 * TN_KB)

void tn_cms_begin_sweep(struct tn_cms *cms) {
    struct tn_generations *g = &cms->generations;
    g->fills_mod_union = false;
    g->unswept = tn_space_occupied(&g->old);
    g->unswept_free_bytes =
        tn_extent_bytes(g->unswept) - tn_marker_bytes(&cms->cycle.marker) - cms->born_marked_bytes;
    tn_space_forget_holes(&g->old);
}

static bool sweep_more(struct tn_generations *g) {
    uintptr_t start = g->unswept.start;
    if (start == g->unswept.end) return false;
    uintptr_t end = g->unswept.start =
        tn_space_sweep(&g->old, start, start + SWEEP_STEP_BYTES, g->unswept.end);
    g->unswept_free_bytes -= end - start - tn_marked_bytes(&g->gc.memory, start, end);
    TN_CHECK(end < g->unswept.end || !g->unswept_free_bytes);
    return true;
}

/* Born marked, and left for a rescan to find what it refers to. The fence pairs with the marker's
 * dependence on the address, so that it sees the object formatted. It may miss the mark and scan
 * the object, but setting the mark again then counts no bytes. */
static void allocated(struct tn_generations *g, struct tn_extent objects) {
    struct tn_cms *cms = tn_cms_of(&g->gc);
    cms->pacing.filled_bytes += tn_extent_bytes(objects);
    cms->pacing.has_filled_since_cycle = true;
    if (!g->fills_mod_union) return;
    tn_mark_range(&g->gc.memory, objects.start, objects.end, true);
    tn_cards_set(g->gc.memory.spare_cards, objects, TN_CARD_DIRTY);
    cms->born_marked_bytes += tn_extent_bytes(objects);
    tn_release_fence();
}

const struct tn_old_hooks tn_cms_old_hooks = {sweep_more, allocated};

static void grow_to_free_ratio(struct tn_generations *g) {
    size_t capacity = tn_capacity_with_free(tn_space_used(&g->old), g->gc.flags->MinHeapFreeRatio);
    if (capacity > tn_space_capacity(&g->old)) tn_resize_old(g, capacity);
    g->old_has_grown = false;
}

bool tn_cms_sweep(struct tn_cms *cms) {
    struct tn_generations *g = &cms->generations;
    for (bool more = true; more;) {
        if (!tn_cms_pace(cms)) return false;
        tn_lock(&g->old_lock);
        more = sweep_more(g);
        if (!more && !g->gc.flags->modes.follows_live_data) grow_to_free_ratio(g);
        tn_unlock(&g->old_lock);
    }
    tn_metaspace_purge(&g->gc.metaspace);
    return true;
}

void tn_cms_return_holes(struct tn_cms *cms) {
    struct tn_generations *g = &cms->generations;
    size_t capacity = tn_space_capacity(&g->old),
           wanted = tn_sizing_old_bytes_to_keep(&g->gc.sizing);
    if (tn_is_worth_shrinking(capacity, wanted) && !g->gc.memory.pretouches)
        tn_space_discard_holes(&g->old, capacity - wanted);
}

bool tn_cms_is_dead(struct tn_collector *gc, tn_ref object) {
    return tn_extent_holds(tn_generations_of(gc)->unswept, object) &&
           !tn_is_marked(&gc->memory, object);
}
