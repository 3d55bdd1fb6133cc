/* scheme [FILE...]: sets up the interpreter, loads the prelude, and leaves the rest to that. */
#include <locale.h>
#include <string.h>
#include <sys/resource.h>

#include "scheme.h"

/* The text of prelude/, in the order that CMakeLists.txt gives. */
extern char prelude[];

static void define_primitives(scheme *s) {
    static const struct primitive *const tables[] = {
        compare_primitives, list_primitives, number_primitives,   numeral_primitives,
        object_primitives,  port_primitives, sequence_primitives, stack_primitives,
        system_primitives,  text_primitives};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        for (const struct primitive *p = tables[i]; p->name; p++) {
            s->pool[global_of(s, intern(s, p->name), PRELUDE)] = IMMEDIATE(PRIMITIVE, p);
            s->behind[p->op] = p;
            if (p->op >= OP_MOVE) s->behind[p->op + 1] = p; /* the _K variant */
        }
    }
}

static void load_prelude(scheme *s) {
    FILE *file = allocated(s, fmemopen(prelude, strlen(prelude), "r"));
    TN_VALUE_FRAME(s->thread, f, value port;);
    f->port = make_file_port(s, file, "prelude", false);
    for (value form; (form = read_datum(s, &f->port)) != END_OF_FILE;)
        execute(s, compile(s, form, PRELUDE), 0);
    fclose(file);
}

static void set_command_line(scheme *s, int argc, char **argv) {
    int global = global_of(s, intern(s, "%command-line"), PRELUDE);
    for (int i = 0; i < argc; i++) push(s, make_string(s, argv[i]));
    s->pool[global] = pop_list(s, s->sp - argc, NIL);
}

static void limit_c_stack(scheme *s) {
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_STACK, &limit);
    size_t bytes = limit.rlim_cur < (8 << 20) ? limit.rlim_cur : 8 << 20;
    s->c_stack_limit = (uintptr_t)__builtin_frame_address(0) - bytes / 2;
}

int main(int argc, char **argv) {
    static scheme state;
    scheme *s = &state;
    setlocale(LC_CTYPE, "C.UTF-8");
    limit_c_stack(s);
    if (setjmp(s->on_failure)) {
        fprintf(stderr, "scheme: cannot start: %s\n", s->message);
        quit(s, 1);
    }
    open_heap(s);
    s->ports[STANDARD_INPUT] = make_file_port(s, stdin, "standard input", false);
    s->ports[STANDARD_OUTPUT] = make_file_port(s, stdout, "standard output", true);
    s->ports[STANDARD_ERROR] = make_file_port(s, stderr, "standard error", true);
    define_keywords(s);
    define_primitives(s);
    set_command_line(s, argc, argv);
    load_prelude(s);
    restore_reserves(s);
    quit(s, (int)fixnum_of(run(s, prelude_global(s, "%main"))));
}
