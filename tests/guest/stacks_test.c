/* Conservative stacks: what they keep, what they let go, and where they are. */
#include <fcntl.h>
#include <sys/resource.h>

#include "guest.h"

typedef struct vector {
    tn_array array;
    cell *items[];
} vector;

static struct guest g;
static tn_thread *t;
static const tn_type *vector_type;

static void start_conservative(void) {
    t = start_with(&g, "-XX:+VerifyAfterGC", (tn_config){.conservative_stacks = true});
    vector_type = tn_define_array(t, "vector", TN_POINTER);
}

/* Not instrumented, so that the array is on the real stack. */
NOINLINE __attribute__((no_sanitize("address"))) static void wipe_stack(void) {
    volatile char bytes[32768];
    for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = 0;
}

enum { LOCALS = 16 };

static NOINLINE void fill(cell **locals) {
    for (int i = 0; i < LOCALS; i++) locals[i] = new_cell(&g, t, i);
}

static void *collect_on_another_thread(void *unused) {
    tn_thread *own = tn_attach(g.heap, "collector");
    collect_every_way(&g, own);
    tn_detach(own);
    return unused;
}

static void *join_blocked(void *unused) {
    return join(NULL, spawn(collect_on_another_thread, unused));
}

/* AddressSanitizer keeps these off the stack. */
static void locals_whose_address_is_taken_are_roots(void) {
    start_conservative();
    for (int way = 0; way < 3; way++) {
        cell *locals[LOCALS];
        fill(locals);
        wipe_stack();
        if (way == 0) collect_every_way(&g, t);
        if (way == 1) tn_call_blocking(t, join_blocked, NULL);
        if (way == 2) {
            tn_blocking_enter(t);
            join_blocked(NULL);
            tn_blocking_leave(t);
        }
        for (int i = 0; i < LOCALS; i++) REQUIRE(locals[i]->value == i);
    }
}

/* What a JIT that imitates the first release's tn_alloc_array() does. */
static vector *new_unguarded_vector(size_t length) {
    new_cell(&g, t, 0);
    vector *v = (vector *)t->alloc_top;
    t->alloc_top += vector_type->tail_offset + length * vector_type->element_size;
    REQUIRE(t->alloc_top <= t->alloc_end);
    v->array = (tn_array){vector_type->header, length};
    return v;
}

static tn_weak_handle *element;

/* Makes an array with a cell right after it. Returns one past its end, or else that cell. */
static NOINLINE void *make_neighbours(bool is_guarded, bool past_the_end) {
    vector *v = is_guarded ? tn_alloc_array(t, vector_type, 1) : new_unguarded_vector(1);
    cell *next = new_cell(&g, t, 1);
    REQUIRE((size_t)((char *)next - (char *)(v->items + 1)) == (is_guarded ? 8 : 0));
    TN_SET(t, v, items[0], new_cell(&g, t, 2));
    element = tn_weak_handle_new(t, v->items[0]);
    REQUIRE(tn_identity_hash(t, v) && tn_size_of(t, v) == sizeof *v + sizeof(cell *));
    return past_the_end ? (void *)(v->items + 1) : next;
}

static void a_pointer_does_not_keep_the_array_before_its_object(void) {
    start_conservative();
    cell *volatile kept = make_neighbours(true, false);
    wipe_stack();
    tn_collect(t, TN_COLLECT_FULL);
    REQUIRE(kept->value == 1 && !tn_weak_handle_get(t, element));
}

static void a_pointer_past_the_end_keeps_its_array(void) {
    start_conservative();
    for (int is_guarded = 0; is_guarded < 2; is_guarded++) {
        cell **volatile end = make_neighbours(is_guarded, true);
        wipe_stack();
        collect_every_way(&g, t);
        REQUIRE(end[-1] == tn_weak_handle_get(t, element) && end[-1]->value == 2);
    }
}

static void arrays_with_and_without_guards_move_together(void) {
    enum { COUNT = 2000 };
    static vector *roots[COUNT];
    start_conservative();
    tn_roots_add_range(t, "vectors", TN_POINTER, roots, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        bool has_room = t->alloc_end - t->alloc_top > 128;
        roots[i] = i % 2 && has_room ? new_unguarded_vector(1 + i % 5)
                                     : tn_alloc_array(t, vector_type, 1 + i % 5);
        cell *c = new_cell(&g, t, (long)i);
        TN_SET(t, roots[i], items[i % 5], c);
        if (i % 3 == 0) roots[i] = tn_clone(t, roots[i]);
        tn_identity_hash(t, roots[i]);
    }
    collect_every_way(&g, t);
    for (size_t i = 0; i < COUNT; i++) REQUIRE(roots[i]->items[i % 5]->value == (long)i);
}

NOINLINE __attribute__((no_sanitize("address"))) static long descend(long depth) {
    volatile char padding[8192];
    padding[0] = 0;
    cell *volatile c = new_cell(&g, t, 1);
    if (!depth) collect_every_way(&g, t);
    long below = depth ? descend(depth - 1) : 0;
    return below + c->value + padding[0];
}

static void set_limit(int resource, rlim_t value) {
    struct rlimit limit;
    REQUIRE(getrlimit(resource, &limit) == 0);
    limit.rlim_cur = value;
    REQUIRE(setrlimit(resource, &limit) == 0);
}

static void the_stack_may_grow_past_its_limit_at_attaching(void) {
    set_limit(RLIMIT_STACK, MB);
    start_conservative();
    set_limit(RLIMIT_STACK, 8 * MB);
    REQUIRE(descend(500) == 501);
}

static void attaching_needs_no_descriptor(void) {
    start_conservative();
    tn_detach(t);
    set_limit(RLIMIT_NOFILE, 0);
    t = tn_attach(g.heap, "main");
    REQUIRE(t && descend(2) == 3);
    join(t, spawn(collect_on_another_thread, NULL));
}

static void descend_in_a_new_heap(void) {
    start_conservative();
    REQUIRE(descend(2) == 3);
}

static void *fork_and_descend(void *unused) {
    REQUIRE(status_of(descend_in_a_new_heap) == 0);
    return unused;
}

/* That thread has the process's id, but not the process's first stack. */
static void the_child_of_a_second_thread_finds_its_stack(void) {
    join(NULL, spawn(fork_and_descend, NULL));
}

static NOINLINE void hand_blocks_to_the_heap(void **roots) {
    roots[0] = new_cell(&g, t, (long)malloc(100));
    *(void **)tn_frame_push(t, TN_POINTER, sizeof(void *)) = malloc(101);
    *(void **)tn_loader_alloc(t, NULL, sizeof(void *)) = malloc(102);
}

/* LeakSanitizer fails the exit if it finds a leak. */
static void blocks_that_the_heap_holds_are_no_leaks(void) {
    static void *roots[1];
    t = start(&g, "");
    tn_roots_add_range(t, "owners", TN_POINTER, roots, 1);
    hand_blocks_to_the_heap(roots);
    wipe_stack();
    exit(0);
}

/* G1 keeps a remembered set for the array that has no references. */
static void the_blocks_of_a_heap_that_is_never_destroyed_are_no_leaks(void) {
    t = start(&g, "");
    TN_FRAME(t, r, tn_array *table;);
    r->table = tn_alloc_array(t, tn_define_array(t, "table", TN_POINTER), 1 << 17);
    void *plain = tn_alloc_array(t, tn_define_array(t, "plain", TN_INT8), 1 << 20);
    struct {
        tn_array array;
        void *first;
    } *table = (void *)r->table;
    TN_SET(t, table, first, plain);
    tn_collect(t, TN_COLLECT_YOUNG);
    wipe_stack();
    exit(0);
}

SUITE(CASE(locals_whose_address_is_taken_are_roots),
      CASE(a_pointer_does_not_keep_the_array_before_its_object),
      CASE(a_pointer_past_the_end_keeps_its_array),
      CASE(arrays_with_and_without_guards_move_together),
      CASE(the_stack_may_grow_past_its_limit_at_attaching), CASE(attaching_needs_no_descriptor),
      CASE_IF(!EMULATED && !UNDER_TSAN, the_child_of_a_second_thread_finds_its_stack),
      CASE_IF(__has_feature(address_sanitizer), blocks_that_the_heap_holds_are_no_leaks),
      CASE_IF(__has_feature(address_sanitizer),
              the_blocks_of_a_heap_that_is_never_destroyed_are_no_leaks))
