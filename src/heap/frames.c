/* The slow paths of frames.
 *
 * Scopes on one C stack end in the reverse of their order. If the program has stacks that the
 * library does not know, theirs share the thread's frame memory and do not. A frame that ends
 * beneath others is then zeroed and left as a *hole*. Holes are never reused, so after a number of
 * them the memory stops growing, and each frame that does not fit is *loose*: a registered range in
 * malloc memory. That is slow, but right in any order.
 *
 * Note [moved frames]: a scope remembers the thread that it began on, and its fiber may have moved
 * since. That thread's top is then in other memory, so the test at the end of the scope fails, and
 * the slow path asks which thread it is on. The test reads another thread's top, so stores to a top
 * are atomic; relaxed will do, since that thread changed it before it gave the fiber up. And the
 * thread may have detached, so a heap that has fibers keeps attachments for reuse. */
#include <stdlib.h>
#include <string.h>
#include <tenure.h>

#include "heap/heap.h"

#define MOST_HOLE_BYTES (64 * TN_KB)
#define LOOSE_BYTES_ALLOWED (64 * TN_MB) /* at least */

struct loose_frame {
    tn_roots *roots;
    uint64_t *self; /* where its slots start, to tell it from other memory */
    uint64_t slots[];
};

static bool is_in_fiber(const struct tn_mutator *m) { return m->current_frames != &m->own_frames; }

static bool is_on_known_stack(struct tn_mutator *m) {
    return is_in_fiber(m) || (!m->stack.high && !tn_os_stack_find(&m->stack)) ||
           tn_os_stack_holds(&m->stack, __builtin_frame_address(0));
}

void tn_frame_overflow(tn_thread *t) {
    struct tn_mutator *m = tn_mutator_of(t);
    if (is_in_fiber(m))
        tn_fatal("a fiber of thread \"%s\" has used up its %zu bytes of frames; give "
                 "tn_fiber_new() more, or call tn_frames_unwind() after longjmp()",
                 m->name, (size_t)(m->current_frames->end[0] - m->current_frames->bottom[0]));
    if (m->hole_bytes > MOST_HOLE_BYTES)
        tn_fatal("thread \"%s\" has no room for frames, as they end out of order; switch stacks "
                 "with tn_fiber_switch(), and call tn_frames_unwind() after longjmp()",
                 m->name);
    tn_fatal("thread \"%s\" has used up its %zu bytes of frames; raise tn_config.frame_bytes, or "
             "call tn_frames_unwind() after longjmp()",
             m->name, m->frames.bytes / 2);
}

/* ---- Scopes ---- */

void *tn_frame_push_slow(tn_thread *t, tn_kind kind, size_t bytes) {
    struct tn_mutator *m = tn_mutator_of(t);
    if (is_in_fiber(m) || m->hole_bytes <= MOST_HOLE_BYTES ||
        tn_fetch_add(&tn_heap_of(m)->loose_frame_bytes, bytes) >
            tn_max(m->frames.bytes / 2, LOOSE_BYTES_ALLOWED))
        tn_frame_overflow(t);
    struct loose_frame *frame = tn_calloc(m->world->probes, 1, sizeof *frame + bytes);
    if (frame) frame->roots = tn_roots_add_range(t, "frame", kind, frame->slots, bytes / TN_WORD);
    if (!frame || !frame->roots) tn_frame_overflow(t);
    return frame->self = frame->slots;
}

static void free_loose_frame(struct tn_mutator *m, void *slots, size_t bytes) {
    struct loose_frame *frame = TN_CONTAINER_OF(slots, struct loose_frame, slots);
    if (frame->self != slots)
        tn_fatal("thread \"%s\" ends a frame of another stack: every switch to or from a fiber "
                 "must go through tn_fiber_switch()",
                 m->name);
    tn_roots_remove(&m->fast, frame->roots);
    free(frame);
    tn_fetch_sub(&tn_heap_of(m)->loose_frame_bytes, bytes);
}

static void leave_hole(struct tn_mutator *m, void *frame, size_t bytes) {
    memset(frame, 0, bytes);
    if (m->hole_bytes > MOST_HOLE_BYTES || (m->hole_bytes += bytes) <= MOST_HOLE_BYTES) return;
    tn_warn("the frames of thread \"%s\" keep ending out of order, and will be slow from now on; "
            "switch stacks with tn_fiber_switch(), and call tn_frames_unwind() after longjmp()",
            m->name);
    for (int kind = 0; kind < 2; kind++)
        m->fast.frame_end[kind] = m->own_frames.end[kind] =
            tn_min(m->own_frames.end[kind], m->fast.frame_top[kind] + MOST_HOLE_BYTES);
}

/* The end of a scope drops what tn_frame_push() has added within it. The library itself uses only
 * scopes, or this would take another stack's frames for such. */
static bool later_frames_are_own(struct tn_mutator *m, bool is_value) {
    uintptr_t top = m->fast.frame_top[is_value], pushed_end = m->fast.pushed_end[is_value];
    return is_in_fiber(m) || pushed_end == top || (pushed_end > top && is_on_known_stack(m));
}

void tn_frame_pop_slow(tn_thread *t, tn_kind kind, void *frame, size_t bytes) {
    t = tn_current_thread(tn_thread_heap(t)); /* Note [moved frames] */
    if (!t) tn_fatal("a TN_FRAME ends on a thread that is not attached");
    struct tn_mutator *m = tn_mutator_of(t);
    bool is_value = kind == TN_VALUE;
    uintptr_t start = (uintptr_t)frame, top = t->frame_top[is_value];
    if (start < m->current_frames->bottom[is_value] || start > m->current_frames->end[is_value])
        free_loose_frame(m, frame, bytes);
    else if (start + bytes < top && !later_frames_are_own(m, is_value))
        leave_hole(m, frame, bytes);
    else if (start < top) /* otherwise it was dropped by hand */
        tn_frame_pop(t, kind, frame);
}

/* ---- Marks ---- */

tn_frame_mark tn_frames_mark(tn_thread *t) {
    return (tn_frame_mark){{t->frame_top[0], t->frame_top[1]}};
}

void tn_frames_unwind(tn_thread *t, tn_frame_mark mark) {
    struct tn_mutator *m = tn_mutator_of(t);
    const uintptr_t *bottoms = m->current_frames->bottom;
    if (mark.top[0] < bottoms[0] || mark.top[0] > t->frame_top[0] || mark.top[1] < bottoms[1] ||
        mark.top[1] > t->frame_top[1]) {
        tn_misuse(m, "tn_frames_unwind() to a mark whose frames are gone");
        return;
    }
    if (m->hole_bytes && !is_on_known_stack(m))
        tn_fatal("thread \"%s\" cannot tell the frames that longjmp() skipped from those of its "
                 "other stacks; switch stacks with tn_fiber_switch()",
                 m->name);
    tn_frame_pop(t, TN_POINTER, (void *)mark.top[0]);
    tn_frame_pop(t, TN_VALUE, (void *)mark.top[1]);
}
