/* A space: eden, a survivor space, an old generation or a G1 region.
 *
 *    bottom                                   top              end      reserved_end
 *    | objects | hole | objects | hole | objects |      free      | uncommitted |
 *
 * Most spaces have no holes and are allocated by moving `top`. Holes are what pinned objects and
 * sweeps leave behind. They are kept in lists by size, and look like fillers to a walk.
 *
 * Invariant [parsable]: at a safepoint, once allocation buffers are retired, [bottom, top) is a
 * sequence of objects and fillers.
 *
 * Note [bump]: threads share a space under a lock of its owner's, but for `top`, which they may
 * also move without it, by compare-and-swap. Memory that one gives back another may take, so each
 * swap releases and acquires. All else that is read without the lock is only a hint, and relaxed.
 */
#ifndef TN_SPACE_SPACE_H
#define TN_SPACE_SPACE_H

#include "base/event.h"
#include "os/lock.h"
#include "space/memory.h"

#define TN_HOLE_CLASSES 64
/* A buffer smaller than this costs more to take than it gives, so such holes are used last. */
#define TN_SMALLEST_USEFUL_BUFFER ((size_t)256)

struct tn_hole {
    tn_array filler;
    struct tn_hole *next;
};

struct tn_space {
    const struct tn_memory *memory;
    uintptr_t bottom, top, end, reserved_end;
    bool reuses_holes; /* without it, what is freed below `top` stays dead */
    size_t hole_bytes;
    size_t unswept_bytes; /* free below `top`, but in no list until a sweep comes to them */
    uint64_t classes_in_use;
    struct tn_hole *holes[TN_HOLE_CLASSES]; /* by size; all of a small class are equal */
};

/* Nothing of `reserved` is committed yet. */
void tn_space_init(struct tn_space *space, const struct tn_memory *memory,
                   struct tn_extent reserved);

static inline uintptr_t tn_space_top(const struct tn_space *s) { return tn_load_relaxed(&s->top); }
static inline size_t tn_space_capacity(const struct tn_space *s) { return s->end - s->bottom; }
static inline size_t tn_space_used(const struct tn_space *s) {
    return tn_space_top(s) - s->bottom - s->hole_bytes - s->unswept_bytes;
}
static inline size_t tn_space_free(const struct tn_space *s) {
    return tn_space_capacity(s) - tn_space_used(s);
}
static inline struct tn_extent tn_space_occupied(const struct tn_space *s) {
    return (struct tn_extent){s->bottom, tn_space_top(s)};
}
struct tn_space_usage tn_space_usage(const struct tn_space *space);
/* The largest request that would succeed. */
size_t tn_space_largest_free(const struct tn_space *space);

/* Commits or uncommits towards `capacity`, but never cuts off an object. */
bool tn_space_resize(struct tn_space *space, size_t capacity);

/* Takes at least `least` and at most `most` bytes: from a hole that fits well, else from the top.
 * The taker keeps Invariants [parsable] and [offsets] for them. */
bool tn_space_take(struct tn_space *space, size_t least, size_t most, struct tn_extent *taken);
/* The classes of which every hole has `bytes`, as a set of bits. */
uint64_t tn_hole_classes_for(size_t bytes);
/* Only from a hole of the smallest of those. */
bool tn_space_take_best_fit(struct tn_space *space, size_t least, size_t most,
                            struct tn_extent *taken);
/* Only from a hole that is worth having as a buffer. */
bool tn_space_take_hole(struct tn_space *space, size_t least, size_t most, struct tn_extent *taken);
/* Like tn_space_take(), but it looks at only a few of the holes that may be too small. So it takes
 * constant time, and may miss one. */
bool tn_space_take_quickly(struct tn_space *space, size_t least, size_t most,
                           struct tn_extent *taken);
/* Without the lock: from the top, unless there are holes to use first. */
bool tn_space_bump(struct tn_space *space, size_t least, size_t most, struct tn_extent *taken);

/* Frees a range below `top` that holds no hole. */
void tn_space_give_back(struct tn_space *space, struct tn_extent range);
/* The same, but it never lowers `top`. */
void tn_space_add_holes(struct tn_space *space, struct tn_extent range);
/* Makes such a range a filler, in no list. It needs no lock. */
void tn_space_waste(const struct tn_space *space, struct tn_extent range);

/* For threads that share the space under `lock`, and do not hold it. They seldom need to. */
bool tn_space_take_shared(struct tn_space *space, tn_mutex *lock, size_t least, size_t most,
                          struct tn_extent *taken);
void tn_space_give_back_shared(struct tn_space *space, tn_mutex *lock, struct tn_extent range);

/* Returns the pages of about `bytes` of holes, largest first, as those are the last to be used. */
void tn_space_discard_holes(const struct tn_space *space, size_t bytes);

/* The holes become plain fillers, for a sweep to find again. */
void tn_space_forget_holes(struct tn_space *space);
void tn_space_clear(struct tn_space *space);

/* Frees the unmarked words from `start` on, until it has passed `stop` or reached `end`. Returns
 * where to go on, which may be inside a marked object. */
uintptr_t tn_space_sweep(struct tn_space *space, uintptr_t start, uintptr_t stop, uintptr_t end);
/* Frees all that is unmarked, and clears the marks. */
void tn_space_sweep_all(struct tn_space *space);

#endif
