/* How a mutator stops running: polls and blocking regions. With conservative stacks, each way must
 * leave a view of the stack that holds every pointer the thread has, and that does not change. */
#include "mutator/blocking.h"

#include <errno.h>
#include <stdlib.h>
#include <tenure/thread.h>

#include "mutator/siblings.h"
#include "mutator/world.h"

static TN_NOINLINE void call_with_frame(void (*function)(void *, const void *), void *argument) {
    function(argument, __builtin_frame_address(0));
    __asm__ volatile("" ::: "memory"); /* a tail call would give the frame up */
}

/* setjmp() would not do: it scrambles some registers. */
TN_NOINLINE void tn_with_registers_spilled(void (*function)(void *, const void *), void *argument) {
    __builtin_unwind_init();
    call_with_frame(function, argument);
    __asm__ volatile("" ::: "memory"); /* a tail call would pop them again */
}

struct tn_locals tn_current_locals(struct tn_mutator *m, const void *frame) {
    if (!tn_os_stack_holds(m->current_stack, frame))
        tn_fatal(
            "thread \"%s\" is not on the stack that it attached with, or on that of its fiber, "
            "so its stack cannot be scanned conservatively; switch stacks with tn_fiber_switch()",
            m->name);
    return tn_os_locals(m->current_stack, frame);
}

struct viewed_call {
    struct tn_mutator *mutator;
    void (*function)(void *);
    void *argument;
};

static void pop_view(struct tn_mutator *const *m) { (*m)->stack_view = (*m)->stack_view->outer; }

/* Here and below, cleanups: a C++ exception or pthread_exit() may unwind through the call. */
static void call_with_view(void *argument, const void *frame) {
    const struct viewed_call *call = argument;
    struct tn_stack_view view = {tn_current_locals(call->mutator, frame),
                                 call->mutator->stack_view};
    __attribute__((cleanup(pop_view))) struct tn_mutator *const m = call->mutator;
    m->stack_view = &view;
    call->function(call->argument);
}

void tn_with_stack_view(struct tn_mutator *m, void (*function)(void *), void *argument) {
    if (m->world->conservative)
        tn_with_registers_spilled(call_with_view, &(struct viewed_call){m, function, argument});
    else
        function(argument);
}

static void yield(void *argument) {
    struct tn_mutator *m = argument;
    tn_world_yield(m->world, m);
}

void tn_answer_poll(struct tn_mutator *m) {
    int saved_errno = errno;
    if (!m->blocking.depth && !m->has_stopped_world) tn_with_stack_view(m, yield, m);
    errno = saved_errno;
}

void tn_poll_slow(tn_thread *t) {
    tn_answer_poll(tn_mutator_of(t));
    tn_stress_point(tn_mutator_of(t));
}

static void stop_running(struct tn_mutator *m) {
    int saved_errno = errno;
    m->fast.alloc_end = m->fast.alloc_top; /* sends an allocation to the check in the slow path */
    tn_world_leave(m->world, m);
    errno = saved_errno;
}

static void run_again(struct tn_mutator *m) {
    int saved_errno = errno;
    tn_world_join(m->world, m);
    errno = saved_errno;
}

struct blocking_call {
    struct tn_mutator *mutator;
    void *(*function)(void *);
    void *argument, *result;
};

static void end_blocking_call(struct tn_mutator *const *m) {
    run_again(*m);
    (*m)->blocking.depth--;
}

static void call_blocked(void *argument) {
    struct blocking_call *call = argument;
    __attribute__((cleanup(end_blocking_call))) struct tn_mutator *const m = call->mutator;
    m->blocking.depth++;
    stop_running(m);
    call->result = call->function(call->argument);
}

void *tn_call_blocking(tn_thread *t, void *(*function)(void *), void *argument) {
    struct blocking_call call = {tn_mutator_of(t), function, argument, NULL};
    if (call.mutator->blocking.depth) return function(argument);
    tn_stress_point(call.mutator);
    tn_with_stack_view(call.mutator, call_blocked, &call);
    return call.result;
}

static void call_blocking(void *argument) {
    struct blocking_call *call = argument;
    call->result = tn_call_blocking(&call->mutator->fast, call->function, call->argument);
}

void *tn_wait_blocked(struct tn_mutator *m, void *(*wait)(void *), void *argument) {
    struct blocking_call call = {m, wait, argument, NULL};
    tn_step_aside(m, call_blocking, &call);
    return call.result;
}

struct stack_copy {
    uintptr_t *words;
    size_t count, capacity;
};

TN_UNSANITIZED static void copy_range(void *context, const volatile uintptr_t *low,
                                      const uintptr_t *high) {
    struct stack_copy *copy = context;
    size_t start = copy->count, count = ((uintptr_t)high - (uintptr_t)low) / TN_WORD;
    copy->count += count;
    if (copy->count > copy->capacity) return;
    uintptr_t *to = copy->words + start;
    for (size_t i = 0; i < count; i++) to[i] = low[i];
}

/* The thread goes on using its stack, and may move its only pointer to an object from there into a
 * register. */
static void copy_stack(void *argument) {
    struct tn_mutator *m = argument;
    const struct tn_locals *locals = &m->stack_view->locals;
    struct stack_copy copy = {.count = (size_t)(locals->high - locals->low)};
    int saved_errno = errno;
    while (copy.count > copy.capacity) { /* again, if some locals were not on the stack */
        free(copy.words);
        copy = (struct stack_copy){tn_calloc(m->world->probes, copy.count, TN_WORD), 0, copy.count};
        if (copy.words) tn_os_each_range(locals, copy_range, &copy);
    }
    errno = saved_errno;
    if (copy.words)
        m->blocking.copy = (struct tn_locals){.low = copy.words, .high = copy.words + copy.count};
}

/* Without memory for the copy, the thread is blocked in name only: collections wait for it. */
static bool stays_running(const struct tn_mutator *m) {
    return m->world->conservative && !m->blocking.copy.low;
}

void tn_blocking_enter(tn_thread *t) {
    struct tn_mutator *m = tn_mutator_of(t);
    tn_stress_point(m);
    if (m->blocking.depth++) return;
    if (m->world->conservative) tn_with_stack_view(m, copy_stack, m);
    if (!stays_running(m)) stop_running(m);
}

static void free_copy(struct tn_blocking *blocking) {
    int saved_errno = errno;
    free((void *)blocking->copy.low);
    blocking->copy = (struct tn_locals){0};
    errno = saved_errno;
}

void tn_blocking_leave(tn_thread *t) {
    struct tn_mutator *m = tn_mutator_of(t);
    if (!m->blocking.depth) {
        tn_misuse(m, "tn_blocking_leave() outside a blocking region");
        return;
    }
    if (--m->blocking.depth) return;
    if (!tn_is_running(m)) run_again(m);
    free_copy(&m->blocking);
}

bool tn_blocking_suspend(struct tn_mutator *m) {
    if (!m->blocking.depth || tn_is_running(m)) return true;
    struct tn_blocking *suspended = tn_calloc(m->world->probes, 1, sizeof *suspended);
    if (!suspended) return false;
    run_again(m);
    *suspended = m->blocking;
    suspended->attach_depth = m->attach_depth;
    m->blocking = (struct tn_blocking){.outer = suspended};
    return true;
}

void tn_blocking_restore(struct tn_mutator *m) {
    struct tn_blocking *suspended = m->blocking.outer;
    if (!suspended || suspended->attach_depth != m->attach_depth) return;
    m->blocking = *suspended;
    free(suspended);
    stop_running(m);
}

void tn_blocking_discard(struct tn_mutator *m) {
    free_copy(&m->blocking);
    for (struct tn_blocking *blocking = m->blocking.outer, *outer; blocking; blocking = outer) {
        outer = blocking->outer;
        free_copy(blocking);
        free(blocking);
    }
    m->blocking = (struct tn_blocking){0};
    m->stack_view = NULL;
}

static void *lock_mutex(void *mutex) { return (void *)(intptr_t)pthread_mutex_lock(mutex); }

int tn_mutex_lock(tn_thread *t, pthread_mutex_t *mutex) {
    tn_stress_point(tn_mutator_of(t));
    int status = pthread_mutex_trylock(mutex);
    if (status != EBUSY) return status;
    return (int)(intptr_t)tn_wait_blocked(tn_mutator_of(t), lock_mutex, mutex);
}
