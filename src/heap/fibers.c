/* Making fibers, and switching between them. See roots/fibers.h for the collector's side. */
#include <tenure.h>

#include "heap/heap.h"
#include "roots/compiled.h"
#include "roots/owned.h"

#define LARGEST_FRAME_BYTES (1024 * TN_GB)

/* Most programs have no fibers, and so no such type in their dumps. If two threads define it at
 * once, one type goes unused. The swap's release pairs with the acquire. */
static const tn_type *fiber_type(tn_thread *t) {
    const tn_type **shared = &tn_heap_of(tn_mutator_of(t))->fiber_type;
    const tn_type *known = tn_load_acquire(shared);
    if (known) return known;
    const tn_type *type = tn_define_record(t, "tn_fiber", sizeof(tn_fiber), NULL, 0);
    if (!tn_type_set_roots(t, type, tn_fiber_roots)) return NULL;
    return tn_cas_acq_rel(shared, &known, type) ? type : known;
}

tn_fiber *tn_fiber_new(tn_thread *t, void *stack, size_t stack_bytes, size_t frame_bytes) {
    struct tn_mutator *m = tn_mutator_of(t);
    uintptr_t low = (uintptr_t)stack;
    if (!frame_bytes) frame_bytes = stack_bytes / 2;
    if (!stack || stack_bytes < TN_WORD || stack_bytes > UINTPTR_MAX - low ||
        frame_bytes > LARGEST_FRAME_BYTES) {
        tn_fail(&m->error, TN_ERROR_INVALID,
                "a fiber cannot have a stack of %zu bytes at %p, and %zu bytes of frames",
                stack_bytes, stack, frame_bytes);
        return NULL;
    }
    const tn_type *type = fiber_type(t);
    tn_fiber *fiber = type ? tn_alloc(t, type) : NULL;
    if (!fiber) return NULL;
    tn_touch(t, fiber);
    struct tn_c_stack bounds = {low, tn_align_down(low + stack_bytes, TN_WORD), false};
    if (tn_fibers_add(m, fiber, bounds, tn_align_up(frame_bytes, TN_WORD))) return fiber;
    tn_fail(&m->error, TN_ERROR_SYSTEM, "no memory for the frames of a fiber");
    return NULL;
}

tn_fiber *tn_fiber_current(tn_thread *t) {
    const tn_handle *open = tn_mutator_of(t)->roots->open_fiber;
    return open ? tn_handle_get(t, open) : NULL;
}

static bool is_fiber(struct tn_mutator *m, const tn_fiber *fiber) {
    const tn_type *type = tn_load_relaxed(&tn_heap_of(m)->fiber_type);
    return (tn_in_heap(&m->memory->model, (tn_ref)fiber) && type &&
            tn_is_a(&m->fast, fiber, type)) ||
           tn_misuse(m, "%p is no fiber of this heap", (const void *)fiber);
}

bool tn_fiber_end(tn_thread *t, tn_fiber *fiber) {
    struct tn_mutator *m = tn_mutator_of(t);
    if (!fiber) return true;
    if (!tn_may_use_heap(m, "ending a fiber") || !is_fiber(m, fiber)) return false;
    if (!fiber->state) return true;
    if (fiber->state->runner) return tn_misuse(m, "ending a fiber that is running");
    tn_touch(t, fiber);
    tn_fibers_remove(m->roots->set, fiber->state);
    return true;
}

/* ---- Switching ---- */

/* The fiber that `m` leaves is open, and the one that it takes up is touched. */
static void change_stack(struct tn_mutator *m, struct tn_fiber_state *to) {
    struct tn_fiber_state *from = m->roots->fiber;
    struct tn_frames *parked = m->current_frames, *frames = to ? &to->frames : &m->own_frames;
    for (int kind = 0; kind < 2; kind++) {
        parked->top[kind] = m->fast.frame_top[kind];
        m->fast.frame_end[kind] = frames->end[kind];
    }
    for (int kind = 0; kind < 2; kind++) /* Note [moved frames] */
        tn_store_relaxed(&m->fast.frame_top[kind], frames->top[kind]);
    m->current_frames = frames;
    m->current_stack = to ? &to->stack : &m->stack;
    m->roots->fiber = to;
    if (from)
        from->runner = NULL;
    else
        m->roots->blocking_outside_fibers = m->blocking.outer;
    if (to) {
        to->runner = m;
        to->held_count = 0;
    } else if (m->stack_view == &m->roots->own_stack) {
        m->stack_view = m->stack_view->outer;
    }
}

void tn_fiber_abandon(struct tn_mutator *m) {
    if (!m->roots || !m->roots->open_fiber) return;
    struct tn_fiber_state *state = m->roots->fiber;
    change_stack(m, NULL);
    if (state) tn_fibers_remove(m->roots->set, state);
    tn_handles_remove((uint64_t *)m->roots->open_fiber);
}

static bool may_switch(struct tn_mutator *m, const tn_fiber *to, bool ends) {
    const struct tn_thread_roots *roots = m->roots;
    if (!tn_may_use_heap(m, "switching fibers") || (to && !is_fiber(m, to))) return false;
    if (to && !to->state) return tn_misuse(m, "switching to a fiber that has ended");
    if (to ? to->state->runner != NULL : !roots->fiber)
        return tn_misuse(m, "switching to a stack that is running");
    if (roots->fiber && m->blocking.outer != roots->blocking_outside_fibers)
        return tn_misuse(m, "switching from a fiber that is inside a blocking region");
    if (m->has_stopped_world) return tn_misuse(m, "switching fibers during a heap walk");
    if (ends && (!roots->fiber || m->fast.frame_top[0] != m->current_frames->bottom[0] ||
                 m->fast.frame_top[1] != m->current_frames->bottom[1]))
        return tn_misuse(m,
                         "switching without `swap` from a stack that has frames, or is no fiber");
    return true;
}

struct fiber_switch {
    struct tn_mutator *mutator;
    struct tn_fiber_state *to;
    void (*swap)(void *);
    void *argument;
};

static void change_and_swap(const struct fiber_switch *s) {
    change_stack(s->mutator, s->to);
    s->swap(s->argument);
}

/* The thread's own stack is parked as in a blocking call, with a view on the thread's list. Both
 * kinds of stack park in one place, so that the processor predicts the returns after a switch. */
static void park_locals_and_swap(void *argument, const void *frame) {
    const struct fiber_switch *s = argument;
    struct tn_mutator *m = s->mutator;
    struct tn_thread_roots *roots = m->roots;
    if (roots->fiber) {
        roots->fiber->locals = tn_current_locals(m, frame);
    } else {
        roots->own_stack.locals = tn_current_locals(m, frame);
        roots->own_stack.outer = m->stack_view;
        m->stack_view = &roots->own_stack;
    }
    change_and_swap(s);
}

/* tn_handle_set(), without the checks that may_switch() has made. Acquire: Note [owner lock]. */
static bool open_fiber(struct tn_mutator *m, tn_fiber *fiber) {
    tn_handle **open = &m->roots->open_fiber;
    if (!*open) return (*open = tn_open(&m->fast, fiber));
    if (fiber && tn_owner_state_in(tn_load_acquire(&fiber->header.opaque)) != TN_OWNER_TOUCHED)
        tn_owner_touch(m->roots->set, (uint8_t *)m->fast.cards, (tn_ref)fiber);
    tn_handles_write((uint64_t *)*open, (tn_ref)fiber);
    return true;
}

/* Invariant [derived], for a fiber that is running. */
static void convert_derived(const struct tn_fiber_state *state, enum tn_derived_form form) {
    struct tn_extent frames = {state->frames.bottom[0], state->runner->fast.frame_top[0]};
    tn_compiled_convert(state->set, frames, form);
}

tn_thread *tn_fiber_switch(tn_thread *t, tn_fiber *to, void (*swap)(void *), void *argument) {
    struct tn_mutator *m = tn_mutator_of(t);
    if (!may_switch(m, to, !swap) || !open_fiber(m, to)) return NULL;
    struct tn_fiber_state *from = m->roots->fiber;
    struct fiber_switch s = {m, to ? to->state : NULL, swap, argument};
    if (!swap) {
        change_stack(m, s.to);
        tn_fibers_remove(m->roots->set, from);
        return t;
    }
    bool has_derived = from && tn_has_derived_pointers(from->set);
    if (TN_UNLIKELY(has_derived)) convert_derived(from, TN_DERIVED_DISTANCES);
    if (m->world->conservative)
        tn_with_registers_spilled(park_locals_and_swap, &s);
    else
        change_and_swap(&s);
    if (from ? !from->runner : m->roots->fiber != NULL)
        tn_fatal("a parked stack is running: every switch must go through tn_fiber_switch(), and "
                 "its `swap` must switch");
    if (TN_UNLIKELY(has_derived)) convert_derived(from, TN_DERIVED_ADDRESSES);
    return from ? &from->runner->fast : t;
}
