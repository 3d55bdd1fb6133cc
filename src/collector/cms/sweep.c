/* Sweeping. The remark pause drops all free lists, and the sweep makes them anew from the gaps in
 * the mark bitmap, which joins neighbouring holes for free. Allocation sweeps on by itself when it
 * finds nothing: Invariant [swept]. */
#include "collector/cms/cms.h"

#define SWEEP_STEP_BYTES (256 * TN_KB)

void tn_cms_begin_sweep(struct tn_cms *cms) {
    struct tn_space *old = &cms->generations.old;
    TN_CHECK_STOPPED(&cms->generations.gc.world);
    cms->is_marking = false;
    cms->unswept = tn_space_occupied(old);
    tn_space_forget_holes(old);
    old->unswept_bytes = tn_extent_bytes(cms->unswept) - tn_marker_bytes(&cms->cycle.marker) -
                         cms->born_marked_bytes;
}

bool tn_cms_sweep_step(struct tn_cms *cms) {
    struct tn_space *old = &cms->generations.old;
    uintptr_t start = cms->unswept.start;
    if (start == cms->unswept.end) return false;
    uintptr_t end = cms->unswept.start =
        tn_space_sweep(old, start, start + SWEEP_STEP_BYTES, cms->unswept.end);
    old->unswept_bytes -= end - start - tn_marked_bytes(old->memory, start, end);
    TN_CHECK(end < cms->unswept.end || !old->unswept_bytes);
    return true;
}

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
        more = tn_cms_sweep_step(cms);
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
    return tn_extent_holds(tn_cms_of(gc)->unswept, object) && !tn_is_marked(&gc->memory, object);
}
