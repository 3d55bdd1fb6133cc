#include "mutator/siblings.h"

#include <errno.h>

#include "mutator/world.h"

bool tn_runs_elsewhere(const struct tn_mutator *self) {
    if (!self) return false;
    TN_EACH_SIBLING (sibling, self) {
        if (tn_is_running(sibling)) return true;
    }
    return false;
}

static bool is_out(const struct tn_mutator *m) { return m->aside.low && !tn_is_running(m); }

struct tn_mutator *tn_push_in_elsewhere(struct tn_mutator *self) {
    TN_EACH_SIBLING (sibling, self) {
        if (is_out(sibling) && !tn_world_push_in(sibling->world, sibling)) return sibling;
    }
    return NULL;
}

static void leave(struct tn_mutator *m, const struct tn_locals *locals) {
    if (!tn_is_running(m)) return;
    m->aside = *locals;
    tn_world_leave(m->world, m);
}

static void leave_elsewhere(struct tn_mutator *self, const struct tn_locals *locals) {
    TN_EACH_SIBLING (sibling, self) leave(sibling, locals);
}

/* As with several locks: wait for one with none held, try the rest, and start again if one is
 * shut. */
static void return_to_all(struct tn_mutator *self, const struct tn_locals *locals) {
    for (struct tn_mutator *joined = self, *shut; (shut = tn_push_in_elsewhere(joined));
         joined = shut) {
        leave(joined, locals);
        leave_elsewhere(joined, locals);
        tn_world_join(shut->world, shut);
    }
    if (self->aside.low) self->aside = (struct tn_locals){0};
    TN_EACH_SIBLING (sibling, self) {
        if (sibling->aside.low) sibling->aside = (struct tn_locals){0};
    }
}

struct aside {
    struct tn_mutator *self;
    void (*wait)(void *);
    void *argument;
};

/* On a fiber's stack, whose end is unknown, a wait that may last is safer than lost objects. */
static void wait_aside(void *argument, const void *frame) {
    const struct aside *aside = argument;
    struct tn_c_stack *stack = &aside->self->stack;
    if (!(stack->high || tn_os_stack_find(stack)) || !tn_os_stack_holds(stack, frame)) {
        aside->wait(aside->argument);
        return;
    }
    struct tn_locals locals = tn_os_locals(stack, frame);
    leave_elsewhere(aside->self, &locals);
    aside->wait(aside->argument);
    return_to_all(aside->self, &locals);
}

void tn_step_aside(struct tn_mutator *self, void (*wait)(void *), void *argument) {
    int host_errno = errno;
    if (tn_runs_elsewhere(self))
        tn_with_registers_spilled(wait_aside, &(struct aside){self, wait, argument});
    else
        wait(argument);
    errno = host_errno;
}
