#include "space/space.h"

#include <string.h>

#include "base/check.h"
#include "space/marks.h"
#include "space/offsets.h"

#define SMALLEST_HOLE ((size_t)32)
/* What is left of a buffer is wasted, rather than take a lock, if it is less than this. */
#define SMALLEST_HOLE_WORTH_A_LOCK (2 * TN_KB)
#define QUICK_SEARCH_HOLES 16
/* Of the hole that is next in a list, and so probably the next to be filled. */
#define FETCHED_HOLE_BYTES ((size_t)512)
/* Below the first, each size has a class; up to the second, each power of two has two; then one. */
#define EXACT_SHIFT 8
#define HALVES_SHIFT 15
#define EXACT_CLASSES ((((size_t)1 << EXACT_SHIFT) - SMALLEST_HOLE) / TN_WORD)
/* A smaller one is not worth a system call. */
#define SMALLEST_DISCARDED_HOLE (64 * TN_KB)

void tn_space_init(struct tn_space *space, const struct tn_memory *memory,
                   struct tn_extent reserved) {
    *space = (struct tn_space){.memory = memory,
                               .bottom = reserved.start,
                               .top = reserved.start,
                               .end = reserved.start,
                               .reserved_end = reserved.end,
                               .reuses_holes = true};
}

struct tn_space_usage tn_space_usage(const struct tn_space *space) {
    return (struct tn_space_usage){tn_space_used(space), tn_space_capacity(space),
                                   space->bottom,        tn_space_top(space),
                                   space->end,           space->reserved_end};
}

bool tn_space_resize(struct tn_space *space, size_t capacity) {
    size_t granule = (size_t)1 << space->memory->granule_shift;
    capacity = tn_clamp(capacity, tn_space_top(space) - space->bottom,
                        space->reserved_end - space->bottom);
    uintptr_t end = tn_align_up(space->bottom + capacity, granule);
    struct tn_extent reserved = {space->bottom, space->reserved_end};
    if (!tn_memory_move_end(space->memory, reserved, space->end, end)) return false;
    if (end > space->end) tn_memory_pretouch(space->memory, space->end, end);
    tn_store_release(&space->end, end); /* for take_top() */
    return true;
}

static size_t hole_bytes(const struct tn_hole *hole) {
    return sizeof hole->filler + hole->filler.length;
}

static unsigned class_of(size_t bytes) {
    if (bytes >> EXACT_SHIFT == 0)
        return (unsigned)(tn_saturating_sub(bytes, SMALLEST_HOLE) / TN_WORD);
    unsigned power = tn_log2(bytes), halves = 2 * (tn_min(power, HALVES_SHIFT) - EXACT_SHIFT);
    unsigned rest = power < HALVES_SHIFT ? bytes >> (power - 1) & 1 : power - HALVES_SHIFT;
    return (unsigned)tn_min(EXACT_CLASSES + halves + rest, TN_HOLE_CLASSES - 1);
}

static void set_classes_in_use(struct tn_space *space, uint64_t classes) {
    tn_store_relaxed(&space->classes_in_use, classes);
}

size_t tn_space_largest_free(const struct tn_space *space) {
    size_t largest = space->end - tn_space_top(space);
    if (!space->classes_in_use) return largest;
    unsigned size_class = tn_log2(space->classes_in_use);
    for (struct tn_hole *hole = space->holes[size_class]; hole;
         hole = size_class < EXACT_CLASSES ? NULL : hole->next)
        largest = tn_max(largest, hole_bytes(hole));
    return largest;
}

static void add_hole(struct tn_space *space, struct tn_extent range) {
    size_t bytes = tn_extent_bytes(range);
    tn_memory_fill(space->memory, range.start, range.end);
    if (bytes < SMALLEST_HOLE || !space->reuses_holes) return;
    struct tn_hole *hole = (struct tn_hole *)range.start;
    unsigned size_class = class_of(bytes);
    tn_memory_unpoison(space->memory, range.start, range.start + sizeof *hole);
    hole->next = space->holes[size_class];
    space->holes[size_class] = hole;
    set_classes_in_use(space, space->classes_in_use | tn_bit(size_class));
    space->hole_bytes += bytes;
}

/* Takes the end of the hole at `*link`. The rest keeps its start, so its offset entries stay true.
 */
static void split_hole(struct tn_space *space, struct tn_hole **link, size_t most,
                       struct tn_extent *taken) {
    struct tn_hole *hole = *link;
    size_t bytes = hole_bytes(hole);
    *link = hole->next;
    tn_prefetch_range((uintptr_t)hole->next, tn_min(bytes, FETCHED_HOLE_BYTES));
    if (!space->holes[class_of(bytes)])
        set_classes_in_use(space, space->classes_in_use & ~tn_bit(class_of(bytes)));
    space->hole_bytes -= bytes;
    uintptr_t end = (uintptr_t)hole + bytes;
    *taken = (struct tn_extent){end - tn_min(bytes, most), end};
    tn_memory_unpoison(space->memory, taken->start, taken->end);
    add_hole(space, (struct tn_extent){(uintptr_t)hole, taken->start});
}

uint64_t tn_hole_classes_for(size_t bytes) {
    unsigned first = bytes <= SMALLEST_HOLE ? 0 : class_of(bytes - 1) + 1;
    return first < TN_HOLE_CLASSES ? UINT64_MAX << first : 0;
}

static struct tn_hole **find_class(struct tn_space *space, size_t bytes) {
    uint64_t classes = space->classes_in_use & tn_hole_classes_for(bytes);
    return classes ? &space->holes[__builtin_ctzll(classes)] : NULL;
}

bool tn_space_take_best_fit(struct tn_space *space, size_t least, size_t most,
                            struct tn_extent *taken) {
    struct tn_hole **link = find_class(space, least);
    if (link) split_hole(space, link, most, taken);
    return link;
}

bool tn_space_take_hole(struct tn_space *space, size_t least, size_t most,
                        struct tn_extent *taken) {
    return tn_space_take_best_fit(space, tn_clamp(TN_SMALLEST_USEFUL_BUFFER, least, most), most,
                                  taken);
}

static bool take_any_hole(struct tn_space *space, size_t least, size_t most, size_t tries,
                          struct tn_extent *taken) {
    struct tn_hole **link = find_class(space, least);
    if (!link) link = &space->holes[class_of(least)];
    for (; *link && tries; link = &(*link)->next, tries--) {
        if (hole_bytes(*link) < least) continue;
        split_hole(space, link, most, taken);
        return true;
    }
    return false;
}

/* The acquire of `end` pairs with tn_space_resize(), which has committed what lies below it. */
static bool take_top(struct tn_space *space, size_t least, size_t most, struct tn_extent *taken) {
    uintptr_t top = tn_space_top(space);
    do {
        size_t room = tn_saturating_sub(tn_load_acquire(&space->end), top);
        if (room < least) return false;
        *taken = (struct tn_extent){top, top + tn_min(room, most)};
    } while (!tn_cas_acq_rel(&space->top, &top, taken->end)); /* Note [bump] */
    tn_memory_unpoison(space->memory, taken->start, taken->end);
    return true;
}

bool tn_space_bump(struct tn_space *space, size_t least, size_t most, struct tn_extent *taken) {
    uint64_t useful_classes = tn_load_relaxed(&space->classes_in_use) >>
                              class_of(tn_clamp(TN_SMALLEST_USEFUL_BUFFER, least, most));
    return !useful_classes && take_top(space, least, most, taken);
}

static bool take(struct tn_space *space, size_t least, size_t most, size_t tries,
                 struct tn_extent *taken) {
    return (space->classes_in_use && tn_space_take_hole(space, least, most, taken)) ||
           take_top(space, least, most, taken) ||
           (space->classes_in_use && take_any_hole(space, least, most, tries, taken));
}

bool tn_space_take(struct tn_space *space, size_t least, size_t most, struct tn_extent *taken) {
    return take(space, least, most, SIZE_MAX, taken);
}

bool tn_space_take_quickly(struct tn_space *space, size_t least, size_t most,
                           struct tn_extent *taken) {
    return take(space, least, most, QUICK_SEARCH_HOLES, taken);
}

static bool lower_top(struct tn_space *space, struct tn_extent range) {
    TN_ASSERT(space->bottom <= range.start && range.start <= range.end &&
              range.end <= tn_space_top(space));
    /* Note [bump] */
    return tn_space_top(space) == range.end && tn_cas_acq_rel(&space->top, &range.end, range.start);
}

void tn_space_give_back(struct tn_space *space, struct tn_extent range) {
    if (!lower_top(space, range)) tn_space_add_holes(space, range);
}

void tn_space_waste(const struct tn_space *space, struct tn_extent range) {
    tn_memory_fill(space->memory, range.start, range.end);
    tn_offsets_record(space->memory, range.start, range.end);
}

void tn_space_add_holes(struct tn_space *space, struct tn_extent range) {
    /* One offset entry cannot reach back further than the largest object. */
    while (range.start < range.end) {
        uintptr_t end = tn_min(range.end, range.start + TN_MAX_OBJECT_BYTES);
        add_hole(space, (struct tn_extent){range.start, end});
        tn_offsets_record(space->memory, range.start, end);
        range.start = end;
    }
}

bool tn_space_take_shared(struct tn_space *space, tn_mutex *lock, size_t least, size_t most,
                          struct tn_extent *taken) {
    if (tn_space_bump(space, least, most, taken)) return true;
    if (!tn_load_relaxed(&space->classes_in_use)) return take_top(space, least, most, taken);
    tn_lock(lock);
    bool is_taken = tn_space_take(space, least, most, taken);
    tn_unlock(lock);
    return is_taken;
}

void tn_space_give_back_shared(struct tn_space *space, tn_mutex *lock, struct tn_extent range) {
    if (range.start == range.end || lower_top(space, range)) return;
    if (space->reuses_holes && tn_extent_bytes(range) >= SMALLEST_HOLE_WORTH_A_LOCK) {
        tn_lock(lock);
        tn_space_give_back(space, range);
        tn_unlock(lock);
    } else {
        tn_space_waste(space, range);
    }
}

void tn_space_discard_holes(const struct tn_space *space, size_t bytes) {
    for (unsigned size_class = TN_HOLE_CLASSES; size_class-- > class_of(SMALLEST_DISCARDED_HOLE);) {
        for (const struct tn_hole *hole = space->holes[size_class]; hole && bytes;
             hole = hole->next) {
            size_t discarded = tn_min(hole_bytes(hole), bytes);
            tn_os_discard((uintptr_t)(hole + 1), (uintptr_t)hole + discarded);
            bytes -= discarded;
        }
    }
}

void tn_space_forget_holes(struct tn_space *space) {
    if (space->classes_in_use) memset(space->holes, 0, sizeof space->holes);
    set_classes_in_use(space, 0);
    space->hole_bytes = 0;
}

void tn_space_clear(struct tn_space *space) {
    tn_memory_poison(space->memory, space->bottom, space->top);
    tn_space_forget_holes(space);
    space->top = space->bottom;
}

uintptr_t tn_space_sweep(struct tn_space *space, uintptr_t start, uintptr_t stop, uintptr_t end) {
    stop = tn_min(stop, end);
    while ((start = tn_next_unmarked(space->memory, start, stop)) < stop) {
        struct tn_extent gap = {start, tn_next_marked(space->memory, start, end)};
        tn_memory_poison(space->memory, gap.start, gap.end);
        tn_space_give_back(space, gap);
        if (gap.end >= stop) return gap.end;
        start = gap.end;
    }
    return stop;
}

void tn_space_sweep_all(struct tn_space *space) {
    tn_space_forget_holes(space);
    tn_space_sweep(space, space->bottom, space->top, space->top);
    tn_marks_clear(space->memory, space->bottom, space->top);
}
