/* Allocating in G1. Threads take their buffers from the current eden region without a lock, and
 * take the regions' lock only to get the next one. An object of over half a region is humongous: it
 * is born old, in regions of its own.
 *
 * Eden need not be a whole number of regions: the last is *cut short*, by lowering its end. */
#include "collector/g1/g1.h"

/* ---- Eden ---- */

/* Only the current region is cut short. Both releases pair with acquires of threads without the
 * lock: in allocate_without_lock(), and of the space's end. */
static void make_current(struct tn_g1_eden *eden, struct tn_region *region) {
    if (eden->current)
        tn_store_release(&eden->current->space.end, eden->current->space.reserved_end);
    tn_store_release(&eden->current, region);
}

void tn_g1_close_eden(struct tn_g1 *g1) {
    TN_CHECK_STOPPED(&g1->gc.world);
    make_current(&g1->eden, NULL);
    g1->eden.last_apart = g1->eden.apart;
    g1->eden.apart = NULL;
    g1->eden.islands.count = g1->eden.granted_bytes = 0;
}

/* Each counts as a whole region towards the next pause, so full ones would bring pause on pause. */
bool tn_g1_is_worth_reusing(const struct tn_g1 *g1, size_t kept_bytes) {
    return kept_bytes < g1->regions.bytes / 4 * 3;
}

void tn_g1_reuse_as_eden(struct tn_g1 *g1, struct tn_region *region) {
    tn_region_become(&g1->regions, region, TN_REGION_EDEN);
    if (region == g1->eden.last_apart)
        g1->eden.apart = region;
    else
        tn_region_list_add(&g1->eden.islands, region);
}

static size_t eden_regions_in_use(const struct tn_g1 *g1) {
    return g1->regions.counts[TN_REGION_EDEN] - g1->eden.islands.count;
}

static bool take_and_make_current(struct tn_g1 *g1, struct tn_region *region,
                                  struct tn_request *request) {
    if (!tn_space_take(&region->space, request->bytes, request->most_bytes, &request->result))
        return false;
    make_current(&g1->eden, region);
    g1->eden.granted_bytes += tn_space_capacity(&region->space);
    return true;
}

static bool take_from_islands(struct tn_g1 *g1, struct tn_request *request) {
    struct tn_region_list *islands = &g1->eden.islands;
    for (size_t i = islands->count; i-- > 0;) {
        if (!take_and_make_current(g1, islands->regions[i], request)) continue;
        islands->regions[i] = islands->regions[--islands->count];
        return true;
    }
    return false;
}

/* What the next pause will write grows as eden fills. */
static void prefault(struct tn_g1 *g1) {
    size_t eden = eden_regions_in_use(g1), lead = tn_divide_up(TN_PREFAULT_LEAD, g1->regions.bytes);
    size_t copies =
        tn_g1_promotes_in_place(g1) ? 0 : (size_t)((double)eden * g1->model.last_eden_survival);
    copies += g1->regions.counts[TN_REGION_SURVIVOR] +
              (g1->candidates.are_due ? g1->candidates.least_per_pause : 0);
    size_t young = tn_saturating_sub(tn_divide_up(g1->eden.size.bytes, g1->regions.bytes), eden) +
                   tn_min(copies, g1->evacuation.max_survivors);
    tn_regions_prefault(&g1->regions,
                        tn_min(young, lead + tn_min(copies, g1->evacuation.max_survivors)),
                        copies ? copies + 1 : 0);
}

static bool is_too_soon_to_pause(const struct tn_g1 *g1) {
    const struct tn_g1_eden *eden = &g1->eden;
    return eden->not_before_ns && eden->granted_bytes < eden->size.in_room_bytes &&
           tn_now_ns(&g1->gc) < eden->not_before_ns;
}

/* Note [apart] */
static bool take_apart(struct tn_g1 *g1, struct tn_request *request) {
    struct tn_g1_eden *eden = &g1->eden;
    size_t bytes = request->bytes;
    if (!eden->apart || !tn_space_take(&eden->apart->space, bytes, bytes, &request->result)) {
        eden->apart =
            tn_region_take(&g1->regions, TN_REGION_EDEN, g1->gc.flags->modes.follows_live_data);
        if (!eden->apart || !tn_space_take(&eden->apart->space, bytes, bytes, &request->result))
            return false;
    }
    eden->granted_bytes += bytes;
    return true;
}

/* After a pause, `must` takes a region whatever eden's size. */
static bool allocate_in_eden(struct tn_g1 *g1, struct tn_request *request, bool must) {
    struct tn_regions *regions = &g1->regions;
    if (request->apart_bytes && (must || request->apart_bytes <= g1->eden.size.bytes) &&
        take_apart(g1, request))
        return true;
    struct tn_region *region = g1->eden.current;
    if (region &&
        tn_space_take(&region->space, request->bytes, request->most_bytes, &request->result))
        return true;
    size_t left = tn_saturating_sub(g1->eden.size.bytes, g1->eden.granted_bytes);
    if (!left && !must && !is_too_soon_to_pause(g1)) return false;
    tn_g1_refine_if_due(&g1->refinement, g1->eden.granted_bytes);
    if (take_from_islands(g1, request)) return true;
    if (!regions->counts[TN_REGION_FREE]) tn_regions_free_dead(regions);
    region = tn_region_take(regions, TN_REGION_EDEN, must || g1->gc.flags->modes.follows_live_data);
    if (!region) return false;
    if (tn_is_worth_prefaulting(&g1->gc)) prefault(g1);
    if (left)
        region->space.end = region->space.bottom + tn_clamp(left, request->bytes, regions->bytes);
    return take_and_make_current(g1, region, request);
}

/* Only a pause ends a region's time as eden, so one that is no longer current does no harm. */
static bool allocate_without_lock(struct tn_g1 *g1, struct tn_request *request) {
    struct tn_region *region = tn_load_acquire(&g1->eden.current);
    return region &&
           tn_space_bump(&region->space, request->bytes, request->most_bytes, &request->result);
}

void tn_g1_retire_tlab(struct tn_collector *gc, struct tn_extent unused) {
    struct tn_regions *regions = &tn_g1_of(gc)->regions;
    tn_space_give_back_shared(&tn_region_at(regions, unused.start)->space, &regions->lock, unused);
}

/* ---- Any object ---- */

static bool take_humongous(struct tn_g1 *g1, struct tn_request *request, bool must) {
    if (!must && tn_g1_passes_marking_threshold(g1, request->bytes)) return false;
    tn_regions_free_dead(&g1->regions);
    size_t bytes = request->bytes - request->padding; /* a region's start is aligned */
    struct tn_region *region = tn_regions_take_humongous(
        &g1->regions, bytes, tn_has_slots(tn_layout_of_type(request->type)));
    if (!region) return false;
    request->born_old = true;
    request->result = (struct tn_extent){region->humongous, region->humongous + bytes};
    return true;
}

/* A humongous object is set up outside the lock: until the next pause has given its regions their
 * `parsable_top`, no other thread looks at them. */
static bool allocate_somewhere(struct tn_g1 *g1, struct tn_request *request, bool must) {
    tn_lock(&g1->regions.lock);
    bool ok = tn_is_humongous(&g1->regions, request->bytes) ? take_humongous(g1, request, must)
                                                            : allocate_in_eden(g1, request, must);
    tn_unlock(&g1->regions.lock);
    if (!ok || !request->born_old) return ok;
    tn_memory_unpoison(&g1->gc.memory, request->result.start, request->result.end);
    tn_place_object(&g1->gc.memory, request);
    return true;
}

bool tn_g1_allocate(struct tn_collector *gc, struct tn_request *request) {
    struct tn_g1 *g1 = tn_g1_of(gc);
    if (tn_is_humongous(&g1->regions, request->bytes))
        return allocate_somewhere(g1, request, !request->may_collect);
    /* What is in a TLAB must be small enough to be copied. */
    request->most_bytes = tn_clamp(request->most_bytes, request->bytes, g1->regions.bytes / 2);
    return (!request->apart_bytes && allocate_without_lock(g1, request)) ||
           allocate_somewhere(g1, request, false);
}

static size_t unoccupied_bytes(const struct tn_g1 *g1) {
    return (g1->regions.counts[TN_REGION_FREE] + g1->regions.counts[TN_REGION_UNCOMMITTED] +
            g1->eden.islands.count) *
           g1->regions.bytes;
}

/* Defragmenting can take two collections: a humongous object moves only into regions that were free
 * beforehand. */
bool tn_g1_collect_and_allocate(struct tn_collector *gc, struct tn_request *request) {
    struct tn_g1 *g1 = tn_g1_of(gc);
    bool humongous = tn_is_humongous(&g1->regions, request->bytes);
    if (humongous && tn_g1_passes_marking_threshold(g1, request->bytes))
        g1->marking.is_wanted = true;
    if (humongous || g1->regions.counts[TN_REGION_EDEN] || g1->regions.counts[TN_REGION_SURVIVOR])
        tn_g1_evacuation_pause(g1, humongous ? TN_CAUSE_G1_HUMONGOUS : TN_CAUSE_G1_EVACUATION);
    for (int fulls = 0; !allocate_somewhere(g1, request, true); fulls++) {
        if (fulls < 2)
            tn_g1_collect_full(gc, TN_CAUSE_ALLOCATION_FAILURE, fulls == 1);
        else if (fulls < 4 && humongous && request->bytes <= unoccupied_bytes(g1))
            tn_g1_defragment(g1);
        else
            return false;
    }
    return true;
}
