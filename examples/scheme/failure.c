/* Errors in C code leave by longjmp, and go on as Scheme exceptions. */
#include <stdarg.h>

#include "scheme.h"

void fail(scheme *s, value irritant, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(s->message, sizeof s->message, format, arguments);
    va_end(arguments);
    s->irritant = irritant;
    longjmp(s->on_failure, 1);
}

void wrong_type(scheme *s, value v, const char *expected) {
    fail(s, v, "%s: expected %s, got", s->primitive->name, expected);
}

/* For the reader and the compiler, which recurse in C. */
void check_c_stack(scheme *s) {
    if ((uintptr_t)__builtin_frame_address(0) < s->c_stack_limit)
        fail(s, UNBOUND, "expression is nested too deeply");
}

/* The handler runs on top of the frames that failed, as if they had called it, and never returns
 * to them: it ends by escaping to a frame further down. */
static value call_failure_handler(scheme *s) {
    value message = make_string(s, s->message);
    push(s, message);
    if (s->irritant != UNBOUND) push(s, s->irritant);
    int count = s->irritant == UNBOUND ? 1 : 2;
    s->irritant = UNBOUND;
    return execute(s, prelude_global(s, "error"), count);
}

/* Drops the whole computation. If even that frees nothing, the session is over. */
static value restart(scheme *s) {
    s->is_exhausted = false;
    switch_stacks(s, FALSE);
    s->sp = s->main.bottom;
    execute(s, prelude_global(s, "%end-running-generators!"), 0);
    fflush(stdout);
    fprintf(stderr, "error: %s\n", s->message);
    if (!tn_alloc_array(s->thread, s->types[BYTEVECTOR], 4096)) quit(s, 1);
    return execute(s, prelude_global(s, "%restart"), 0);
}

/* Calls a thunk. A failure may longjmp past TN_VALUE_FRAMEs, which the mark then drops. */
value run(scheme *s, value procedure) {
    const tn_frame_mark mark = tn_frames_mark(s->thread);
    if (setjmp(s->on_failure) == 0) return execute(s, procedure, 0);
    tn_frames_unwind(s->thread, mark);
    return s->is_exhausted ? restart(s) : call_failure_handler(s);
}
