/* Promoting into the holes of old regions. policy/reclaim.h says why, and when not.
 *
 * A region is *open* while its space keeps lists of its holes: from its scrubbing until the next,
 * unless it is to be freed or evacuated. Open regions are filed by their largest hole. In a pause a
 * worker takes one out, fills it without a lock, and swaps it when no hole in it will do. The top
 * of an open region never moves.
 *
 * Holes lie below the mark limits, where an unmarked object counts as dead. So during a cycle, what
 * is promoted into them is marked at once. It needs no scan, like all that is newer than the
 * snapshot: Invariant [snapshot]. */
#include <stdlib.h>

#include "collector/g1/g1.h"

bool tn_g1_holes_init(struct tn_g1 *g1) {
    struct tn_g1_holes *holes = &g1->holes;
    for (int i = 0; i < TN_HOLE_CLASSES; i++) tn_list_init(&holes->by_largest[i]);
    holes->fillers = tn_calloc(g1->gc.probes, g1->gc.workers.size, sizeof *holes->fillers);
    return holes->fillers;
}

void tn_g1_holes_destroy(struct tn_g1_holes *holes) { free(holes->fillers); }

/* ---- The file. With the regions' lock, or alone in a pause. ---- */

static unsigned largest_class(const struct tn_region *region) {
    return tn_log2(region->space.classes_in_use);
}

static void file(struct tn_g1_holes *holes, struct tn_region *region) {
    if (!region->space.classes_in_use) return;
    tn_list_append(&holes->by_largest[largest_class(region)], &region->hole_link);
    tn_store_relaxed(&holes->classes_in_use, holes->classes_in_use | tn_bit(largest_class(region)));
    holes->bytes += region->space.hole_bytes;
}

static void take_out(struct tn_g1_holes *holes, struct tn_region *region) {
    if (tn_list_is_empty(&region->hole_link)) return;
    tn_list_remove(&region->hole_link);
    holes->bytes -= region->space.hole_bytes;
    if (tn_list_is_empty(&holes->by_largest[largest_class(region)]))
        tn_store_relaxed(&holes->classes_in_use,
                         holes->classes_in_use & ~tn_bit(largest_class(region)));
}

void tn_g1_open_region(struct tn_g1 *g1, struct tn_region *region) {
    tn_lock(&g1->regions.lock);
    file(&g1->holes, region);
    tn_unlock(&g1->regions.lock);
}

void tn_g1_close_region(struct tn_g1 *g1, struct tn_region *region) {
    if (!region->space.reuses_holes) return;
    tn_lock(&g1->regions.lock);
    take_out(&g1->holes, region);
    tn_unlock(&g1->regions.lock);
    tn_space_forget_holes(&region->space);
    region->space.reuses_holes = false;
}

void tn_g1_close_old_regions(struct tn_g1 *g1) {
    TN_EACH_REGION_IN(TN_REGION_OLD, region, &g1->regions) tn_g1_close_region(g1, region);
}

/* ---- Filling, on a pause's workers ---- */

/* The region with the smallest holes that will do: the emptier ones may yet die whole. */
static bool swap_region(struct tn_g1 *g1, struct tn_hole_filler *filler, size_t bytes) {
    struct tn_g1_holes *holes = &g1->holes;
    uint64_t fitting = tn_hole_classes_for(bytes);
    if (!(tn_load_relaxed(&holes->classes_in_use) & fitting)) return false;
    tn_lock(&g1->regions.lock);
    if ((fitting &= holes->classes_in_use)) {
        if (filler->region) file(holes, filler->region);
        filler->region = TN_CONTAINER_OF(holes->by_largest[__builtin_ctzll(fitting)].next,
                                         struct tn_region, hole_link);
        take_out(holes, filler->region);
        tn_region_unsettle(&g1->regions, filler->region);
    }
    tn_unlock(&g1->regions.lock);
    return fitting;
}

static bool take_hole_of(struct tn_g1 *g1, struct tn_hole_filler *filler, size_t bytes, size_t most,
                         struct tn_extent *taken) {
    do {
        if (filler->region && tn_space_take_best_fit(&filler->region->space, bytes, most, taken))
            return true;
    } while (swap_region(g1, filler, bytes));
    return false;
}

bool tn_g1_take_hole(struct tn_g1 *g1, unsigned worker, size_t least, size_t *most,
                     struct tn_extent *taken) {
    struct tn_hole_filler *filler = &g1->holes.fillers[worker];
    size_t useful = tn_clamp(TN_SMALLEST_USEFUL_BUFFER, least, *most);
    if (take_hole_of(g1, filler, useful, *most, taken) ||
        (least < useful && take_hole_of(g1, filler, least, *most, taken))) {
        filler->overflow_bytes = 0;
        return true;
    }
    /* One object that fits no hole must not lead a whole buffer of others past them. */
    if (filler->region || tn_load_relaxed(&g1->holes.classes_in_use))
        *most = filler->overflow_bytes = tn_clamp(2 * filler->overflow_bytes, least, *most);
    return false;
}

void tn_g1_retire_hole(struct tn_g1 *g1, unsigned worker, struct tn_extent hole, uintptr_t top) {
    const struct tn_memory *memory = &g1->gc.memory;
    struct tn_hole_filler *filler = &g1->holes.fillers[worker];
    struct tn_region *region = tn_region_at(&g1->regions, hole.start);
    struct tn_extent unused = {top, hole.end};
    filler->filled_bytes += top - hole.start;
    if (top > hole.start && tn_g1_goes_by_marks(g1, region, hole.start))
        tn_mark_range(memory, hole.start, top, true);
    if (region == filler->region)
        tn_space_add_holes(&region->space, unused);
    else /* the lists are another's by now */
        tn_space_waste(&region->space, unused);
}

void tn_g1_finish_filling(struct tn_g1 *g1) {
    struct tn_g1_holes *holes = &g1->holes;
    for (unsigned i = 0; i < g1->gc.workers.size; i++) {
        struct tn_hole_filler *filler = &holes->fillers[i];
        if (filler->region) file(holes, filler->region);
        holes->filled_bytes += filler->filled_bytes;
        *filler = (struct tn_hole_filler){0};
    }
}

struct tn_hole_use tn_g1_end_hole_period(struct tn_g1 *g1) {
    struct tn_hole_use use = {g1->holes.filled_bytes,
                              g1->regions.fresh_old_count * g1->regions.bytes, g1->holes.bytes};
    g1->holes.filled_bytes = g1->regions.fresh_old_count = 0;
    return use;
}
