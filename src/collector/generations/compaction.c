/* The full collection of the generations: all slides to the bottom of old, and what does not fit
 * there to that of eden. */
#include "collector/generations/generations.h"

/* A prefix that is all alive would not slide. So that FullGCALot moves it all the same, old objects
 * climb into the free space above them for a few collections, and then fall back. They never
 * climb in the last collection before an allocation fails, which needs all the room in one piece.
 */
static void add_old_areas(struct tn_generations *g, size_t live_bytes, bool is_last_resort) {
    struct tn_area objects = tn_area_of(&g->old), above = objects;
    above.start = above.top = tn_align_up(objects.top, TN_CARD_BYTES);
    if (g->gc.flags->FullGCALot && !is_last_resort && above.end - above.start >= 2 * live_bytes &&
        above.start - objects.start <= 3 * live_bytes + TN_CARD_BYTES) {
        tn_compactor_add(&g->gc.compactor, above);
        objects.end = above.start;
    }
    tn_compactor_add(&g->gc.compactor, objects);
}

void tn_compact_generations(struct tn_generations *g, struct tn_pause_record *pause,
                            unsigned workers, bool clears_soft) {
    struct tn_collector *gc = &g->gc;
    TN_CHECK_STOPPED(&gc->world);
    if (!pause->full.span.start_ns) pause->full.span.start_ns = tn_now_ns(gc);
    size_t live_bytes = tn_full_mark(gc, pause, workers, clears_soft);
    if (live_bytes > tn_space_capacity(&g->old)) tn_resize_old(g, live_bytes);
    add_old_areas(g, live_bytes, clears_soft);
    tn_compactor_add(&gc->compactor, tn_area_of(&g->eden));
    tn_compactor_add(&gc->compactor, tn_area_of(g->from));
    tn_compactor_add(&gc->compactor, tn_area_of(g->to));
    tn_full_plan(gc, pause);
    tn_full_move(gc, pause);
    if (tn_space_used(g->to) > tn_space_used(g->from)) tn_swap_survivors(g);
    tn_roots_settle(&gc->roots, true, NULL, gc);
    tn_reopen_eden(g);
    tn_measure_usage(gc, &pause->full.after);
    pause->full.span.end_ns = tn_now_ns(gc);
}
