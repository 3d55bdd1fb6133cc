/* Where the generations lie, and how large they are. */
#include "collector/generations/generations.h"

struct tn_young_sizes tn_divide_young(size_t bytes, size_t survivor_ratio, size_t alignment) {
    size_t survivor = tn_max(alignment, tn_align_down(bytes / (survivor_ratio + 2), alignment));
    return (struct tn_young_sizes){tn_max(alignment, tn_saturating_sub(bytes, 2 * survivor)),
                                   survivor};
}

static size_t young_bytes(struct tn_young_sizes sizes) { return sizes.eden + 2 * sizes.survivor; }

/* Under FollowLiveData old may also have what the young generation is not using, as far as
 * compressed references reach. */
static size_t reserved_old(const struct tn_flags *flags, struct tn_young_sizes largest) {
    size_t bytes = tn_max(tn_saturating_sub(flags->MaxHeapSize, flags->MaxNewSize), flags->OldSize);
    size_t in_reach = flags->UseCompressedOops
                          ? tn_saturating_sub(TN_COMPRESSED_HEAP_LIMIT, young_bytes(largest))
                          : SIZE_MAX;
    if (flags->modes.follows_live_data) bytes = tn_clamp(in_reach, bytes, flags->MaxHeapSize);
    return tn_align_up(bytes, TN_GENERATION_ALIGNMENT);
}

struct tn_geometry tn_generations_geometry(const struct tn_flags *flags,
                                           struct tn_young_sizes largest) {
    /* Under FullGCALot, old is two areas. */
    return (struct tn_geometry){young_bytes(largest) + reserved_old(flags, largest),
                                TN_GENERATION_SHIFT, 5};
}

static void lay_out(struct tn_generations *g, struct tn_space *space, uintptr_t *next,
                    size_t bytes) {
    tn_space_init(space, &g->gc.memory, (struct tn_extent){*next, *next + bytes});
    *next += bytes;
}

bool tn_generations_init(struct tn_generations *g, struct tn_young_sizes initial,
                         struct tn_young_sizes largest) {
    const struct tn_flags *flags = g->gc.flags;
    uintptr_t next = g->gc.memory.model.start;
    lay_out(g, &g->eden, &next, largest.eden);
    lay_out(g, g->from = &g->survivors[0], &next, largest.survivor);
    lay_out(g, g->to = &g->survivors[1], &next, largest.survivor);
    lay_out(g, &g->old, &next, reserved_old(flags, largest));
    tn_generations_reset_locks(&g->gc);
    g->tenuring_threshold = tn_max_tenuring_threshold(flags);
    g->old_ops = &tn_compacted_old_ops;
    g->promoted_weight = 0.1;
    if (!tn_resize_young(g, initial) || !tn_resize_old(g, flags->OldSize)) return false;
    tn_reopen_eden(g);
    return true;
}

static struct tn_young_sizes by_ratio(const struct tn_flags *flags, size_t bytes) {
    return tn_divide_young(bytes, flags->SurvivorRatio, TN_GENERATION_ALIGNMENT);
}

static struct tn_young_sizes largest_by_ratio(const struct tn_flags *flags) {
    struct tn_young_sizes sizes = by_ratio(flags, flags->MaxNewSize);
    /* Survivor spaces round down, so a smaller generation can have a larger eden. */
    if (flags->NewSize < flags->MaxNewSize) sizes.eden += 2 * TN_GENERATION_ALIGNMENT;
    return sizes;
}

struct tn_geometry tn_ratio_geometry(const struct tn_flags *flags) {
    return tn_generations_geometry(flags, largest_by_ratio(flags));
}

bool tn_ratio_init(struct tn_collector *gc) {
    tn_generations_of(gc)->survivor_ratio = gc->flags->SurvivorRatio;
    return tn_generations_init(tn_generations_of(gc), by_ratio(gc->flags, gc->flags->NewSize),
                               largest_by_ratio(gc->flags));
}

void tn_generations_reset_locks(struct tn_collector *gc) {
    tn_mutex_init(&tn_generations_of(gc)->young_lock);
    tn_mutex_init(&tn_generations_of(gc)->old_lock);
}

static bool resize(struct tn_generations *g, struct tn_space *space, size_t capacity) {
    uintptr_t end = space->end;
    bool resized = tn_space_resize(space, capacity);
    if (space != &g->old) tn_attributes_set(space->memory, end, space->end, TN_YOUNG);
    tn_prefault_forget(&g->gc.prefaulter, space->end, end);
    return resized;
}

size_t tn_largest_old(const struct tn_generations *g) {
    size_t reserved = g->old.reserved_end - g->old.bottom;
    if (!g->gc.flags->modes.follows_live_data) return reserved;
    size_t young =
        tn_space_capacity(&g->eden) + tn_space_capacity(g->from) + tn_space_capacity(g->to);
    return tn_clamp(tn_saturating_sub(g->gc.flags->MaxHeapSize, young), tn_space_capacity(&g->old),
                    reserved);
}

bool tn_resize_old(struct tn_generations *g, size_t capacity) {
    return resize(g, &g->old, tn_min(capacity, tn_largest_old(g)));
}

bool tn_resize_young(struct tn_generations *g, struct tn_young_sizes sizes) {
    return resize(g, g->to, sizes.survivor) && resize(g, g->from, sizes.survivor) &&
           resize(g, &g->eden, sizes.eden);
}

void tn_generations_usage(struct tn_collector *gc, struct tn_usage *usage) {
    struct tn_generations *g = tn_generations_of(gc);
    tn_lock(&g->young_lock);
    usage->eden = tn_space_usage(&g->eden);
    tn_unlock(&g->young_lock);
    usage->from = tn_space_usage(g->from);
    usage->to = tn_space_usage(g->to);
    tn_lock(&g->old_lock);
    usage->old = tn_space_usage(&g->old);
    tn_unlock(&g->old_lock);
    usage->max_young = gc->flags->MaxNewSize;
    usage->max_old = g->old.reserved_end - g->old.bottom;
}

void tn_generations_each_space(struct tn_collector *gc, tn_space_fn *visit, void *context) {
    struct tn_generations *g = tn_generations_of(gc);
    const struct tn_space *spaces[] = {&g->eden, &g->survivors[0], &g->survivors[1], &g->old};
    for (size_t i = 0; i < TN_COUNT_OF(spaces); i++)
        visit(context, tn_space_occupied(spaces[i]), spaces[i]);
}

struct tn_extent tn_generations_occupied_at(struct tn_collector *gc, uintptr_t address) {
    struct tn_generations *g = tn_generations_of(gc);
    if (address >= g->old.bottom) return tn_space_occupied(&g->old);
    if (address < g->survivors[0].bottom) return tn_space_occupied(&g->eden);
    return tn_space_occupied(&g->survivors[address >= g->survivors[1].bottom]);
}
