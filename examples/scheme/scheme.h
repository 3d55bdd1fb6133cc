/* The state of the interpreter, and what its files offer each other.
 *
 * A function that allocates may move every object. It keeps its own value arguments alive; whatever
 * else the caller needs afterwards must be on the VM stack, in the pool or in a TN_VALUE_FRAME. */
#ifndef SCHEME_SCHEME_H
#define SCHEME_SCHEME_H

#include <setjmp.h>

#include "bytecode.h"
#include "value.h"

typedef struct scheme scheme;

/* The prelude has global variables of its own, so a program cannot break it by redefining one. */
enum level { PRELUDE, PROGRAM };

/* A global takes three slots of the pool. */
enum { GLOBAL_VALUE, GLOBAL_NAME, GLOBAL_RULES };

enum { STANDARD_INPUT, STANDARD_OUTPUT, STANDARD_ERROR };

/* `args` is on the VM stack, so it stays up to date, and the primitive may overwrite it. */
typedef value primitive_fn(scheme *s, value *args, int count);
#define UNUSED __attribute__((unused))
#define DEFINE(name) static value name(UNUSED scheme *s, UNUSED value *args, UNUSED int count)
#define ANY INT32_MAX

struct primitive {
    const char *name;
    primitive_fn *function; /* NULL if there is only the instruction */
    int min_args, max_args;
    int variant; /* for a function that serves several names */
    enum op op;  /* an instruction that does the common cases itself */
};

struct scheme {
    tn_thread *thread;
    const tn_type *types[KIND_COUNT];

    /* The stack that is running: that of the coroutine which `running` holds open, or the main one.
     */
    value *sp, *stack_limit, *stack_end;
    tn_handle *running;

    /* Roots: the main stack, the constants and globals in [pool, pool + pool_count), and the rest.
     */
    struct stack main;
    value *pool;
    int pool_count;
    value ports[3], irritant;

    struct interned **symbols;
    size_t symbol_count, symbol_buckets;

    const struct primitive *primitive; /* the one that is running */
    const struct primitive *behind[OP_COUNT];

    jmp_buf on_failure;
    bool has_heap_reserve;
    bool is_exhausted; /* a reserve was already spent, so there is no room to run a handler */
    char message[600];
    uintptr_t c_stack_limit;

    struct block *scratch, *code; /* the compiler's memory, and its results */
    wchar_t *text;                /* a buffer outside the heap; see add_text() */
    size_t text_length, text_capacity;
};

/* heap.c */
void open_heap(scheme *s);
__attribute__((noreturn)) void quit(scheme *s, int status);
__attribute__((noreturn)) void out_of_memory(scheme *s);
void restore_reserves(scheme *s);
int add_to_pool(scheme *s, value v);
value make_flonum(scheme *s, double number);

/* stack.c */
value *map_slots(scheme *s, size_t count);
void open_main_stack(scheme *s);
void switch_stacks(scheme *s, value coroutine); /* FALSE for the main stack */
__attribute__((noreturn)) void stack_overflow(scheme *s);
void restore_stack_reserve(scheme *s);
tn_roots_fn visit_coroutine;
tn_destructor_fn free_coroutine;

/* failure.c. `irritant` is UNBOUND if there is none. */
__attribute__((noreturn, format(printf, 3, 4))) void fail(scheme *s, value irritant,
                                                          const char *format, ...);
__attribute__((noreturn)) void wrong_type(scheme *s, value v, const char *expected);
void check_c_stack(scheme *s);
value run(scheme *s, value procedure);

/* vm.c. The arguments are the top `count` values of the stack. */
value execute(scheme *s, value procedure, int count);

/* symbol.c */
value intern_text(scheme *s);
value intern(scheme *s, const char *name);
int global_of(scheme *s, value name, enum level level);
value prelude_global(scheme *s, const char *name);

/* text.c. Text is gathered in s->text, where no collection moves it. */
void add_text(scheme *s, wchar_t c);
void set_text(scheme *s, const char *utf8);
const char *text_as_utf8(scheme *s);
void text_from_string(scheme *s, value string);
value string_from_text(scheme *s);
value make_string(scheme *s, const char *utf8);

/* port.c. `port` points at a root. Characters are code points, EOF or NOT_UTF8. */
#define NOT_UTF8 (-2)
value make_file_port(scheme *s, FILE *file, const char *name, bool is_output);
int peek_char(const value *port);
int next_char(const value *port);
tn_destructor_fn close_forgotten_port;

value read_datum(scheme *s, const value *port);             /* read.c */
value parse_number(scheme *s, const char *text, int radix); /* numeral.c; FALSE if it is none */
value compile(scheme *s, value form, enum level level);     /* generate.c; gives a thunk */
void define_keywords(scheme *s);                            /* parse.c */
value checked_fixnum(scheme *s, __int128 n);                /* number.c */
long list_length(value list);                               /* list.c; -1 if it is no list */
value pop_list(scheme *s, value *from, value tail);         /* list.c */
value pop_sequence(scheme *s, value *from, enum kind kind); /* sequence.c */

/* Each ends with an entry that has no name. */
extern const struct primitive compare_primitives[], list_primitives[], number_primitives[],
    numeral_primitives[], object_primitives[], port_primitives[], sequence_primitives[],
    stack_primitives[], system_primitives[], text_primitives[];

static inline const struct primitive *as_primitive(value v) { return (void *)payload_of(v); }

static inline bool is_a(scheme *s, value v, enum kind kind) {
    if (kind < STRING) return tag_of(v) == (enum tag)kind;
    return tag_of(v) == TAG_OTHER && tn_is_a(s->thread, object_of(v), s->types[kind]);
}

static inline void *expect(scheme *s, value v, enum kind kind) {
    if (!is_a(s, v, kind)) wrong_type(s, v, tn_type_name(s->types[kind]));
    return object_of(v);
}

static inline int64_t expect_fixnum(scheme *s, value v) {
    if (!is_fixnum(v)) wrong_type(s, v, "exact integer");
    return fixnum_of(v);
}

static inline wchar_t expect_char(scheme *s, value v) {
    if (!is_immediate(v, CHARACTER)) wrong_type(s, v, "character");
    return (wchar_t)payload_of(v);
}

static inline void push(scheme *s, value v) {
    if (s->sp >= s->stack_limit) stack_overflow(s);
    *s->sp++ = v;
}

static inline void *allocated(scheme *s, void *object) {
    if (TN_UNLIKELY(!object)) out_of_memory(s);
    return object;
}

static inline void *new_object(scheme *s, enum kind kind) {
    return allocated(s, tn_alloc(s->thread, s->types[kind]));
}

static inline void *new_array(scheme *s, enum kind kind, size_t length) {
    return allocated(s, tn_alloc_array(s->thread, s->types[kind], length));
}

/* The arguments point at roots, and are read after the allocation. */
TN_INLINE value cons(scheme *s, const value *first, const value *rest) {
    tn_thread *t = s->thread;
    struct pair *pair = new_object(s, PAIR);
    TN_INIT_VALUE(t, pair, car, *first);
    TN_INIT_VALUE(t, pair, cdr, *rest);
    return tagged(pair, PAIR);
}

#endif
