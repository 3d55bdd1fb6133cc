/* Tells Tenure what Scheme's objects and roots look like, and copes with running out of room. */
#include <stdlib.h>

#include "scheme.h"

/* Address space, in values; only the part in use takes memory. */
#define POOL_SLOTS ((size_t)16 << 20)

/* Held back, so that the handler of "out of memory" has room to run. */
#define HEAP_RESERVE_BYTES ((size_t)512 << 10)

static void define_types(scheme *s) {
    typedef struct pair pair;
    typedef struct flonum flonum;
    typedef struct box box;
    typedef struct port port;
    typedef struct closure closure;
    typedef struct symbol symbol;
    tn_thread *t = s->thread;
    s->types[PAIR] = TN_DEFINE(t, pair, TN_VAL(pair, car), TN_VAL(pair, cdr));
    s->types[FLONUM] = TN_DEFINE(t, flonum, TN_F64(flonum, number));
    s->types[BOX] = TN_DEFINE(t, box, TN_VAL(box, content));
    s->types[VECTOR] = tn_define_array(t, "vector", TN_VALUE);
    s->types[RECORD] = tn_define_array(t, "record", TN_VALUE);
    s->types[STRING] = tn_define_array(t, "string", TN_INT32);
    s->types[BYTEVECTOR] = tn_define_array(t, "bytevector", TN_INT8);
    s->types[CLOSURE] = TN_DEFINE_WITH_TAIL(t, closure, captured, TN_VALUE, TN_I64(closure, code));
    s->types[SYMBOL] =
        TN_DEFINE_WITH_TAIL(t, symbol, chars, TN_INT32, TN_FIELD(symbol, redefined, TN_INT8));
    s->types[PORT] = tn_define(t, &(tn_type_spec){sizeof(tn_type_spec), "port", sizeof(port),
                                                  &(tn_field)TN_VAL(port, text), 1,
                                                  .destructor = close_forgotten_port});
    s->types[COROUTINE] =
        tn_define(t, &(tn_type_spec){sizeof(tn_type_spec), "coroutine", sizeof(struct coroutine),
                                     .destructor = free_coroutine});
    if (!tn_type_set_roots(t, s->types[COROUTINE], visit_coroutine)) out_of_memory(s);
    for (int kind = PAIR; kind < KIND_COUNT; kind++)
        if (!s->types[kind]) out_of_memory(s);
}

static void visit_roots(void *context, tn_visitor *visitor) {
    scheme *s = context;
    value *main_sp = s->stack_end == s->main.end ? s->sp : s->main.sp;
    tn_visit(visitor, TN_VALUE, s->main.bottom, main_sp - s->main.bottom);
    tn_visit(visitor, TN_VALUE, s->pool, s->pool_count);
    tn_visit(visitor, TN_VALUE, s->ports, 3);
    tn_visit(visitor, TN_VALUE, &s->irritant, 1);
}

void open_heap(scheme *s) {
    tn_config config = {.size = sizeof config, .encoding = tn_encoding_low_tags(REFERENCE_TAGS)};
    tn_error error;
    tn_heap *heap = tn_heap_create_with(&config, &error);
    if (!heap) {
        fprintf(stderr, "scheme: %s\n", error.message);
        exit(2);
    }
    tn_thread *t = s->thread = tn_attach(heap, "scheme");
    if (!t) fail(s, UNBOUND, "out of memory");
    open_main_stack(s);
    s->pool = map_slots(s, POOL_SLOTS);
    s->pool_count = 1; /* so that 0 can mean "none" */
    allocated(s, tn_roots_add_callback(t, "scheme", visit_roots, s));
    define_types(s);
}

void quit(scheme *s, int status) {
    if (fflush(NULL) != 0 || ferror(stdout)) {
        fputs("scheme: some output could not be written\n", stderr);
        status = 1;
    }
    if (s->thread) tn_heap_destroy(tn_thread_heap(s->thread));
    exit(status);
}

/* If it is the heap that is full, Tenure has let go of the reserve. */
void out_of_memory(scheme *s) {
    s->is_exhausted = !s->has_heap_reserve;
    s->has_heap_reserve = false;
    fail(s, UNBOUND, "out of memory");
}

/* Called where an error has been dealt with. The heap's reserve is kept only if as much again is
 * free: the user may need to type (set! big #f). */
void restore_reserves(scheme *s) {
    restore_stack_reserve(s);
    if (!s->has_heap_reserve)
        s->has_heap_reserve =
            tn_set_reserve(s->thread, HEAP_RESERVE_BYTES) &&
            tn_alloc_unfilled(s->thread, s->types[BYTEVECTOR], HEAP_RESERVE_BYTES);
}

int add_to_pool(scheme *s, value v) {
    if (s->pool_count == POOL_SLOTS) fail(s, UNBOUND, "too many constants and global variables");
    s->pool[s->pool_count] = v;
    return s->pool_count++;
}

value make_flonum(scheme *s, double number) {
    struct flonum *flonum = new_object(s, FLONUM);
    flonum->number = number;
    return tagged(flonum, FLONUM);
}
