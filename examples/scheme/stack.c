/* VM stacks: the main one, which is a root, and one for each generator, which its coroutine owns.
 * The coroutine that is running is held open, so the interpreter writes to any stack in plain C. */
#include <sys/mman.h>

#include "scheme.h"

/* Address space, in values; only the part in use takes memory. */
#define MAIN_SLOTS ((size_t)64 << 20)
#define COROUTINE_SLOTS ((size_t)1 << 20)

/* Held back, so that the handler of "stack overflow" has room to run. */
#define RESERVE_SLOTS ((size_t)1 << 18)

/* What a coroutine takes outside the heap at least: a page of stack, and a page table. */
#define COROUTINE_BYTES 8192

value *map_slots(scheme *s, size_t count) {
    void *slots = mmap(NULL, count * sizeof(value), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (slots == MAP_FAILED) fail(s, UNBOUND, "no address space for a stack");
    return slots;
}

/* The limit is tested on entry to a procedure, so a whole frame must fit beyond the reserve. */
static value *usual_limit(value *end) { return end - 2 * RESERVE_SLOTS; }

static struct stack new_stack(scheme *s, size_t count) {
    value *bottom = map_slots(s, count);
    return (struct stack){bottom, bottom, usual_limit(bottom + count), bottom + count};
}

static void run_on(scheme *s, const struct stack *stack) {
    s->sp = stack->sp;
    s->stack_limit = stack->limit;
    s->stack_end = stack->end;
}

void open_main_stack(scheme *s) {
    s->main = new_stack(s, MAIN_SLOTS);
    s->running = allocated(s, tn_open(s->thread, NULL));
    run_on(s, &s->main);
}

void stack_overflow(scheme *s) {
    s->is_exhausted = s->stack_limit != usual_limit(s->stack_end);
    s->stack_limit = usual_limit(s->stack_end) + RESERVE_SLOTS;
    fail(s, UNBOUND, "stack overflow");
}

void restore_stack_reserve(scheme *s) {
    if (s->sp < usual_limit(s->stack_end)) s->stack_limit = usual_limit(s->stack_end);
}

/* ---- Coroutines ---- */

void visit_coroutine(void *owner, tn_visitor *visitor) {
    const struct coroutine *c = owner;
    const value *sp = c->running_sp ? *c->running_sp : c->stack.sp;
    tn_visit(visitor, TN_VALUE, c->stack.bottom, sp - c->stack.bottom);
}

void free_coroutine(UNUSED tn_thread *t, void *coroutine) {
    struct stack *stack = &((struct coroutine *)coroutine)->stack;
    if (stack->bottom) munmap(stack->bottom, COROUTINE_SLOTS * sizeof(value));
    *stack = (struct stack){0};
}

void switch_stacks(scheme *s, value coroutine) {
    struct coroutine *from = tn_handle_get(s->thread, s->running);
    struct stack *parked = from ? &from->stack : &s->main;
    parked->sp = s->sp;
    parked->limit = s->stack_limit;
    if (from) from->running_sp = NULL;

    struct coroutine *to = coroutine == FALSE ? NULL : object_of(coroutine);
    tn_handle_set(s->thread, s->running, to);
    if (to) to->running_sp = &s->sp;
    run_on(s, to ? &to->stack : &s->main);
}

/* (%make-coroutine f) is parked just before a call of f, which must not return. */
DEFINE(make_coroutine) {
    static const _Alignas(8) struct instruction start[] = {{.op = OP_SWITCH, .a = 1},
                                                           {.op = OP_CALL, .a = 1, .b = 1}};
    tn_run_destructors(s->thread);
    push(s, tagged(new_object(s, COROUTINE), COROUTINE));
    if (!tn_external_reserve(s->thread, object_of(args[1]), COROUTINE_BYTES)) out_of_memory(s);
    struct coroutine *c = object_of(args[1]);
    tn_touch(s->thread, c);
    c->stack = new_stack(s, COROUTINE_SLOTS);
    madvise(c->stack.bottom, COROUTINE_SLOTS * sizeof(value), MADV_NOHUGEPAGE);
    *c->stack.sp++ = args[0];
    *c->stack.sp++ = (value)start;
    return args[1];
}

/* For one that has ended, without waiting for it to die. */
DEFINE(free_stack) {
    tn_touch(s->thread, object_of(args[0]));
    free_coroutine(s->thread, object_of(args[0]));
    return UNSPECIFIED;
}

const struct primitive stack_primitives[] = {
    {"%make-coroutine", make_coroutine, 1, 1},
    {"%free-stack!", free_stack, 1, 1},
    {"%switch", NULL, 2, 2, .op = OP_SWITCH},
    {0},
};
