/* Tells Tenure what Scheme's objects and roots look like, and copes with running out of room. */
#include <stdlib.h>
#include <sys/mman.h>

#include "scheme.h"

/* Address space, in values; only the part in use takes memory. */
#define STACK_SLOTS ((size_t)64 << 20)
#define POOL_SLOTS ((size_t)16 << 20)

/* Held back, so that the handler of "stack overflow" or "out of memory" has room to run. */
#define STACK_RESERVE_SLOTS ((size_t)1 << 18)
#define HEAP_RESERVE_BYTES ((size_t)1 << 20)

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
    s->types[PORT] = TN_DEFINE(t, port, TN_VAL(port, text), TN_REF(port, finalizer));
    s->types[VECTOR] = tn_define_array(t, "vector", TN_VALUE);
    s->types[RECORD] = tn_define_array(t, "record", TN_VALUE);
    s->types[STRING] = tn_define_array(t, "string", TN_INT32);
    s->types[BYTEVECTOR] = tn_define_array(t, "bytevector", TN_INT8);
    s->types[CLOSURE] = TN_DEFINE_WITH_TAIL(t, closure, captured, TN_VALUE, TN_I64(closure, code));
    s->types[SYMBOL] =
        TN_DEFINE_WITH_TAIL(t, symbol, chars, TN_INT32, TN_FIELD(symbol, redefined, TN_INT8));
    for (int kind = PAIR; kind < KIND_COUNT; kind++)
        if (!s->types[kind]) out_of_memory(s);
}

static void visit_roots(void *context, tn_visitor *visitor) {
    scheme *s = context;
    tn_visit(visitor, TN_VALUE, s->stack, s->sp - s->stack);
    tn_visit(visitor, TN_VALUE, s->pool, s->pool_count);
    tn_visit(visitor, TN_VALUE, s->ports, 3);
    tn_visit(visitor, TN_VALUE, &s->irritant, 1);
}

static value *map_slots(scheme *s, size_t count) {
    void *slots = mmap(NULL, count * sizeof(value), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (slots == MAP_FAILED) fail(s, UNBOUND, "no address space for the stack");
    return slots;
}

/* The limit is tested on entry to a procedure, so a whole frame must fit beyond the reserve. */
static value *usual_stack_limit(scheme *s) {
    return s->stack + STACK_SLOTS - 2 * STACK_RESERVE_SLOTS;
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
    s->sp = s->stack = map_slots(s, STACK_SLOTS);
    s->stack_limit = usual_stack_limit(s);
    s->pool = map_slots(s, POOL_SLOTS);
    s->pool_count = 1; /* so that 0 can mean "none" */
    allocated(s, tn_roots_add_callback(t, "scheme", visit_roots, s));
    s->reserve = allocated(s, tn_handle_new(t, NULL));
    s->dead_ports = allocated(s, tn_handle_new(t, allocated(s, tn_queue_new(t))));
    define_types(s);
}

void quit(scheme *s, int status) {
    if (s->thread) tn_heap_destroy(tn_thread_heap(s->thread));
    if (fflush(NULL) != 0 || ferror(stdout)) {
        fputs("scheme: some output could not be written\n", stderr);
        status = 1;
    }
    exit(status);
}

void out_of_memory(scheme *s) {
    s->is_exhausted = !s->reserve || !tn_handle_get(s->thread, s->reserve);
    if (!s->is_exhausted) tn_handle_set(s->thread, s->reserve, NULL);
    fail(s, UNBOUND, "out of memory");
}

void stack_overflow(scheme *s) {
    s->is_exhausted = s->stack_limit != usual_stack_limit(s);
    s->stack_limit = usual_stack_limit(s) + STACK_RESERVE_SLOTS;
    fail(s, UNBOUND, "stack overflow");
}

static size_t heap_reserve_bytes(tn_thread *t) {
    tn_stats stats = {.size = sizeof stats};
    tn_get_stats(t, &stats);
    size_t bytes = stats.max_capacity / 16;
    if (bytes > HEAP_RESERVE_BYTES) bytes = HEAP_RESERVE_BYTES;
    /* G1 needs a whole free region, and gives an object of more than half a region its own. */
    tn_flag region = {.size = sizeof region};
    tn_flags_find(tn_heap_flags(tn_thread_heap(t)), "G1HeapRegionSize", &region);
    return region.has_effect && region.number / 2 > bytes ? region.number / 2 : bytes;
}

/* Called where an error has been dealt with. */
void restore_reserves(scheme *s) {
    if (s->sp < usual_stack_limit(s)) s->stack_limit = usual_stack_limit(s);
    tn_thread *t = s->thread;
    if (tn_handle_get(t, s->reserve)) return;
    size_t bytes = heap_reserve_bytes(t);
    /* Keep the reserve only if as much again is free: the user may need to type (set! big #f). */
    tn_handle_set(t, s->reserve, tn_alloc_unfilled(t, s->types[BYTEVECTOR], bytes));
    if (!tn_alloc_unfilled(t, s->types[BYTEVECTOR], bytes)) tn_handle_set(t, s->reserve, NULL);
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
