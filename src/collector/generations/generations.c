/* Laying out the generations, and allocating in them. */
#include "collector/generations/generations.h"

#include "space/offsets.h"

#define LARGEST_TLAB (256 * TN_KB)
#define TLABS_IN_EDEN 64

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
    g->promoted_weight = 0.1;
    if (!tn_resize_young(g, initial) || !tn_resize_old(g, flags->OldSize)) return false;
    tn_reopen_eden(g);
    return true;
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

void tn_reopen_eden(struct tn_generations *g) {
    g->largest_young_bytes = tn_space_largest_free(&g->eden);
    g->reopened_bytes = tn_space_free(&g->eden);
    g->gc.tlab_bytes = tn_min(tn_space_capacity(&g->eden) / TLABS_IN_EDEN, LARGEST_TLAB);
}

static void prefault_above(struct tn_generations *g, const struct tn_space *space, size_t bytes) {
    tn_prefault(&g->gc.prefaulter, space->top, tn_min(space->top + bytes, space->end));
}

/* With the young lock. What the next pause will write grows as eden fills. */
static void prefault(struct tn_generations *g) {
    prefault_above(g, &g->eden, TN_PREFAULT_LEAD);
    prefault_above(g, g->to, tn_min(tn_space_used(g->from), tn_space_used(&g->eden)));
    if (!tn_try_lock(&g->old_lock)) return;
    prefault_above(g, &g->old, tn_min(tn_padded_promotion(g), tn_space_used(&g->eden)));
    tn_unlock(&g->old_lock);
}

bool tn_allocate_in_eden(struct tn_generations *g, struct tn_request *request) {
    tn_lock(&g->young_lock);
    bool taken = tn_space_take(&g->eden, request->bytes, request->most_bytes, &request->result);
    bool entered_page = taken && (request->result.start ^ request->result.end) >= TN_PREFAULT_STEP;
    if (entered_page && tn_is_worth_prefaulting(&g->gc)) prefault(g);
    tn_unlock(&g->young_lock);
    return taken;
}

void tn_generations_retire_tlab(struct tn_collector *gc, struct tn_extent unused) {
    struct tn_generations *g = tn_generations_of(gc);
    tn_lock(&g->young_lock);
    tn_space_give_back(&g->eden, unused);
    tn_unlock(&g->young_lock);
}

static bool grow_old(struct tn_generations *g, size_t bytes) {
    struct tn_space *old = &g->old;
    if (bytes > old->bottom + tn_largest_old(g) - old->top) return false;
    size_t capacity = tn_max(old->top - old->bottom + bytes,
                             tn_space_capacity(old) + g->gc.flags->MinHeapDeltaBytes);
    if (!tn_resize_old(g, capacity)) return false;
    g->old_has_grown = true;
    return true;
}

bool tn_take_old(struct tn_generations *g, size_t least, size_t most, bool may_grow,
                 struct tn_extent *taken) {
    /* Holes first, swept for on demand: the free space at the top is kept for large objects. */
    if (g->old_hooks) {
        do {
            if (tn_space_take_hole(&g->old, least, most, taken)) return true;
        } while (g->old_hooks->sweep_more(g));
    }
    return tn_space_take(&g->old, least, most, taken) ||
           (may_grow && grow_old(g, least) && tn_space_take(&g->old, least, most, taken));
}

/* The object is whole before the lock is dropped, so CMS can walk old space under that lock. */
bool tn_allocate_in_old(struct tn_generations *g, struct tn_request *request, bool may_grow) {
    may_grow |=
        g->gc.flags->modes.follows_live_data; /* a pause will follow, and see whether old is due */
    tn_lock(&g->old_lock);
    request->born_old = tn_take_old(g, request->bytes, request->bytes, may_grow, &request->result);
    if (request->born_old) {
        tn_format_object(request, request->result.start);
        tn_offsets_record(&g->gc.memory, request->result.start, request->result.end);
        if (g->old_hooks) g->old_hooks->allocated(g, request->result);
    }
    tn_unlock(&g->old_lock);
    return request->born_old;
}

size_t tn_padded_promotion(const struct tn_generations *g) {
    return (size_t)tn_average_padded(&g->promoted, (double)g->gc.flags->PromotedPadding);
}

bool tn_promotion_is_safe(const struct tn_generations *g, size_t room) {
    return room >= tn_min(tn_padded_promotion(g), tn_space_used(&g->eden) + tn_space_used(g->from));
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
    usage->old.used -= g->unswept_free_bytes;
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
