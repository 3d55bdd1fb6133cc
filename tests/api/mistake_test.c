/* VerifyEmbedding names each mistake of a program, and passes one that makes none. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "support/objects.h"
#include "support/process.h"

#define CHECKED "-XX:+VerifyEmbedding"

static void assert_fatal(struct fixture *f, void (*run)(struct fixture *), const char *words) {
    struct outcome outcome = run_in_child(f, run);
    assert_contains(outcome.errors, words);
    assert_int_equal(outcome.signal, SIGABRT);
}

#define MISTAKE(name, words) \
    static void name##_is_named(struct fixture *f) { assert_fatal(f, name, words); }
#define NO_MISTAKE(name)                                        \
    static void name##_passes(struct fixture *f) {              \
        assert_string_equal(pass_in_child(f, name).errors, ""); \
    }

/* ---- Barriers ---- */

static void clear_plainly(struct fixture *f, const char *flags) {
    tn_thread *t = start(f, flags);
    TN_FRAME(t, r, node *list;);
    r->list = new_list(f, t, 2);
    tn_poll(t);
    r->list->next = NULL;
    tn_poll(t);
}

static void a_plain_clear(struct fixture *f) { clear_plainly(f, CHECKED); }
MISTAKE(a_plain_clear, "missing barrier: field node.next")

static void a_plain_clear_under_stress(struct fixture *f) {
    clear_plainly(f, "-XX:+ScavengeALot -XX:+VerifyDuringGC");
}
MISTAKE(a_plain_clear_under_stress, "missing barrier: field node.next")

static void a_plain_clear_that_is_undone(struct fixture *f) {
    tn_thread *t = start(f, CHECKED);
    TN_FRAME(t, r, node *list;);
    r->list = new_list(f, t, 2);
    tn_poll(t);
    node *next = r->list->next;
    r->list->next = NULL;
    TN_SET(t, r->list, next, next);
}
MISTAKE(a_plain_clear_that_is_undone, "missing barrier: field node.next")

static void a_second_init(struct fixture *f) {
    tn_thread *t = start(f, CHECKED);
    TN_FRAME(t, r, node *list;);
    r->list = new_list(f, t, 2);
    tn_poll(t);
    TN_INIT(t, r->list, next, r->list);
    tn_poll(t);
}
MISTAKE(a_second_init, "TN_INIT will not do")

static void a_memset_of_elements(struct fixture *f) {
    tn_thread *t = start(f, CHECKED);
    TN_FRAME(t, r, vector *v;);
    r->v = new_vector(f, t, 8);
    TN_SET(t, r->v, items[5], new_node(f, t, 0));
    tn_poll(t);
    memset(r->v->items, 0, 8 * sizeof(void *));
    tn_poll(t);
}
MISTAKE(a_memset_of_elements, "[5]")

static void a_store_outside_the_heap(struct fixture *f) {
    static node outside;
    tn_thread *t = start(f, CHECKED);
    TN_SET(t, &outside, next, new_node(f, t, 0));
}
MISTAKE(a_store_outside_the_heap, "outside the heap")

static void an_exchange_outside_the_heap(struct fixture *f) {
    static node outside;
    tn_thread *t = start(f, CHECKED);
    tn_exchange(t, &outside, &outside.next, new_node(f, t, 0));
}
MISTAKE(an_exchange_outside_the_heap, "outside the heap")

static void a_store_while_blocked(struct fixture *f) {
    tn_thread *t = start(f, CHECKED);
    node *n = new_node(f, t, 0);
    tn_pin(t, n);
    tn_blocking_enter(t);
    TN_SET(t, n, next, n);
}
MISTAKE(a_store_while_blocked, "inside a blocking region")

static void every_kind_of_store(struct fixture *f) {
    tn_thread *t = start(f, CHECKED);
    TN_FRAME(t, r, vector *v; node *n; tn_ephemeron *ephemeron; tn_reference *weak;);
    r->v = new_vector(f, t, 8);
    for (int round = 0; round < 40; round++) {
        r->n = new_node(f, t, round);
        r->ephemeron = tn_ephemeron_new(t, r->n, r->v);
        r->weak = tn_reference_new(t, TN_WEAK, r->n, NULL, r->v);
        TN_SET(t, r->v, items[0], round % 2 ? NULL : r->n);
        tn_exchange(t, r->v, &r->v->items[1], r->n);
        tn_compare_swap(t, r->v, &r->v->items[2], r->v->items[2], r->n);
        assert_true(tn_copy(t, r->v, 3, r->v, 0, 3) && tn_fill(t, r->v, 6, 2, &r->n));
        assert_ptr_equal(tn_ephemeron_get(t, r->ephemeron), r->v);
        tn_ephemeron_set(t, r->ephemeron, NULL);
        tn_reference_clear(t, r->weak);
        r->v = round % 8 ? r->v : tn_clone(t, r->v);
    }
    AWAIT(t, stats_of(t).full_collections > 0);
    if (f->collector & (G1 | CMS)) AWAIT(t, stats_of(t).concurrent_cycles > 0);
}
NO_MISTAKE(every_kind_of_store)

static void swap_shared(struct fixture *f, tn_thread *t, size_t index, void *handle) {
    for (int i = 0; i < 100; i++) {
        node *fresh = new_node(f, t, (long)index), *shared = tn_handle_get(t, handle);
        tn_exchange(t, shared, &shared->next, fresh);
    }
}

static void racing_stores(struct fixture *f) {
    tn_thread *t = start(f, CHECKED);
    join_crew(start_crew(f, 3, swap_shared, tn_handle_new(t, new_node(f, t, 0))));
}
NO_MISTAKE(racing_stores)

typedef struct table {
    tn_header header;
    void *slots[2];
} table;

static void visit_table(void *owner, tn_visitor *visitor) {
    tn_visit(visitor, TN_POINTER, ((table *)owner)->slots, 2);
}

static void clear_owned(struct fixture *f, bool touches) {
    tn_thread *t = start(f, CHECKED);
    const tn_type *type = tn_define_record(t, "table", sizeof(table), NULL, 0);
    assert_true(tn_type_set_roots(t, type, visit_table));
    TN_FRAME(t, r, table *table;);
    r->table = tn_alloc(t, type);
    node *n = new_node(f, t, 0);
    tn_touch(t, r->table);
    r->table->slots[1] = n;
    tn_poll(t);
    if (touches) tn_touch(t, r->table);
    r->table->slots[1] = NULL;
    tn_poll(t);
}

static void a_clear_without_a_touch(struct fixture *f) { clear_owned(f, false); }
MISTAKE(a_clear_without_a_touch, "missing tn_touch()")
static void a_clear_after_a_touch(struct fixture *f) { clear_owned(f, true); }
NO_MISTAKE(a_clear_after_a_touch)

/* ---- Fields ---- */

typedef struct pair {
    tn_header header;
    void *first, *second;
    tn_compressed small[2];
} pair;

static pair *new_pair(struct fixture *f, const char *flags, const tn_field *second) {
    tn_thread *t = start_with(f, flags, (tn_config){.compressed_references = true});
    tn_field fields[2] = {TN_REF(pair, first)};
    if (second) fields[1] = *second;
    return tn_alloc(t, tn_define_record(t, "pair", sizeof(pair), fields, second ? 2 : 1));
}

static void an_undeclared_field(struct fixture *f) {
    pair *p = new_pair(f, CHECKED, NULL);
    TN_SET(f->t, p, second, p);
    tn_poll(f->t);
}
MISTAKE(an_undeclared_field, "undeclared reference: offset 16 of the pair")

static void an_undeclared_compressed_field(struct fixture *f) {
    pair *p = new_pair(f, CHECKED, NULL);
    TN_SET32(f->t, p, small[1], p);
    tn_poll(f->t);
}
MISTAKE(an_undeclared_compressed_field, "undeclared reference: offset 28 of the pair")

static void a_field_declared_as_data(struct fixture *f) {
    pair *p = new_pair(f, CHECKED, &(tn_field)TN_I64(pair, second));
    TN_SET(f->t, p, second, p);
    tn_poll(f->t);
}
MISTAKE(a_field_declared_as_data, "declares plain data there")

static void write_undeclared_field(struct fixture *f) {
    pair *p = new_pair(f, CHECKED, NULL);
    for (int i = 0; i < 3; i++, p = tn_alloc(f->t, tn_type_of(f->t, p))) p->second = p;
}

static void init_undeclared_field(struct fixture *f) {
    pair *p = new_pair(f, "-XX:+ScavengeALot -XX:+VerifyBeforeGC", NULL);
    TN_INIT(f->t, p, second, p);
    tn_poll(f->t);
}

static void a_likely_reference_gets_one_warning(struct fixture *f) {
    const char *words = "undeclared reference? offset 16 of the pair";
    assert_contains(pass_in_child(f, init_undeclared_field).errors, words);
    struct outcome outcome = pass_in_child(f, write_undeclared_field);
    assert_contains(outcome.errors, words);
    assert_null(strstr(strstr(outcome.errors, words) + 1, words));
}

static void an_address_as_a_number(struct fixture *f) {
    pair *p = new_pair(f, CHECKED, &(tn_field)TN_I64(pair, second));
    p->second = p;
    bytes *b = new_bytes(f, f->t, 64);
    memcpy(b->items, &b, sizeof b);
    tn_poll(f->t);
}
NO_MISTAKE(an_address_as_a_number)

static void undeclared_pointers_to_what_stays(struct fixture *f) {
    pair *p = new_pair(f, CHECKED, NULL);
    TN_SET(f->t, p, second, f);
    tn_pin(f->t, p);
    tn_poll(f->t);
    TN_SET(f->t, p, second, p);
    tn_poll(f->t);
}
NO_MISTAKE(undeclared_pointers_to_what_stays)

static void an_interior_pointer(struct fixture *f) {
    tn_thread *t = start(f, CHECKED);
    TN_FRAME(t, r, node *n;);
    r->n = new_node(f, t, 0);
    TN_SET(t, r->n, other, &r->n->value);
    tn_poll(t);
}
MISTAKE(an_interior_pointer, "an interior pointer to offset 24 of the node")

/* ---- A runtime's own layout ---- */

typedef struct cell {
    tn_header header;
    void *payload;
    uint8_t tag;
    long *inside;
    void *unlisted;
} cell;

enum { NUMBER = 8, OBJECT = 16 };
#define PAYLOAD TN_UNION(cell, payload, tag, OBJECT, OBJECT)
#define INSIDE TN_INTERIOR(offsetof(node, value))

/* Both of its fields refer to a node, and have been through a pause. */
static cell *new_cell(struct fixture *f) {
    tn_thread *t = start(f, CHECKED);
    TN_FRAME(t, r, cell *cell;);
    r->cell = tn_alloc(
        t, TN_DEFINE(t, cell, TN_FIELD(cell, payload, PAYLOAD), TN_FIELD(cell, inside, INSIDE)));
    node *n = new_node(f, t, 0);
    tn_store_union(t, r->cell, &r->cell->payload, PAYLOAD, (uintptr_t)n, OBJECT);
    tn_store_interior(t, r->cell, &r->cell->inside, INSIDE, &n->value);
    tn_poll(t);
    return r->cell;
}

static void a_plain_change_of_tag(struct fixture *f) {
    new_cell(f)->tag = NUMBER;
    tn_poll(f->t);
}
MISTAKE(a_plain_change_of_tag, "missing barrier: field cell.payload")

static void a_union_outside_the_heap(struct fixture *f) {
    static cell outside;
    void *target = new_cell(f);
    tn_store_union(f->t, &outside, &outside.payload, PAYLOAD, (uintptr_t)target, OBJECT);
}
MISTAKE(a_union_outside_the_heap, "outside the heap")

static void a_store_of_the_wrong_kind(struct fixture *f) {
    cell *c = new_cell(f);
    TN_SET(f->t, c, inside, NULL);
}
MISTAKE(a_store_of_the_wrong_kind, "wrong barrier: field cell.inside")

static void an_undeclared_interior_field(struct fixture *f) {
    cell *c = new_cell(f);
    tn_store_interior(f->t, c, &c->unlisted, INSIDE, c->inside);
    tn_poll(f->t);
}
MISTAKE(an_undeclared_interior_field, "undeclared reference: offset 32 of the cell")

static void unions_and_interior_fields(struct fixture *f) {
    cell *c = new_cell(f);
    tn_thread *t = f->t;
    TN_FRAME(t, r, cell *cell;);
    r->cell = c;
    for (int i = 0; i < 200; i++) {
        node *n = new_node(f, t, i);
        c = r->cell;
        tn_store_union(t, c, &c->payload, PAYLOAD, (uintptr_t)n, i % 3 ? OBJECT : NUMBER);
        tn_store_interior(t, c, &c->inside, INSIDE, i % 2 ? &n->value : NULL);
    }
}
NO_MISTAKE(unions_and_interior_fields)

static void visit_field_of(void *holder, tn_visitor *visitor) {
    tn_visit(visitor, TN_POINTER, &((cell *)holder)->unlisted, 1);
}

static void pointers_and_roots_in_a_fixed_object(struct fixture *f) {
    cell *c = new_cell(f);
    tn_fix(f->t, c);
    tn_handle_new(f->t, c);
    TN_SET(f->t, c, unlisted, c);
    tn_poll(f->t);
    tn_roots_add_callback(f->t, "fixed", visit_field_of, c);
    for (int i = 0; i < 100; i++) tn_poll(f->t);
}
NO_MISTAKE(pointers_and_roots_in_a_fixed_object)

/* ---- Roots ---- */

static void *ranges[2][4];

static void visit_ranges(void *context, tn_visitor *visitor) {
    (void)context;
    for (int i = 0; i < 2; i++) tn_visit(visitor, TN_POINTER, ranges[i], 4);
}

static void tag_a_pointer_root(struct fixture *f) {
    tn_thread *t = start(f, CHECKED);
    tn_roots_add_callback(t, "vm", visit_ranges, NULL);
    ranges[1][2] = (char *)new_node(f, t, 0) + 1;
    tn_poll(t);
}

static void a_bad_root_is_named_by_its_address(struct fixture *f) {
    char words[64];
    snprintf(words, sizeof words, "roots \"vm\", at %p,", (void *)&ranges[1][2]);
    assert_fatal(f, tag_a_pointer_root, words);
}

static node *current;

static void start_with_callback(struct fixture *f, const char *flags, tn_roots_fn *callback) {
    tn_thread *t = start(f, flags);
    current = new_node(f, t, 4);
    current->other = ranges[0];
    tn_roots_add_callback(t, "fiber", callback, NULL);
    tn_collect(t, TN_COLLECT_YOUNG);
    tn_collect(t, TN_COLLECT_YOUNG);
}

static void read_unrooted(void *context, tn_visitor *visitor) {
    (void)context;
    tn_visit(visitor, TN_POINTER, current->other, 4);
}

static void read_through_root(void *context, tn_visitor *visitor) {
    read_unrooted(context, visitor);
    tn_visit(visitor, TN_POINTER, &current, 1);
}

static void a_callback_that_reads(struct fixture *f) {
    start_with_callback(f, "-XX:+VerifyBeforeGC", read_through_root);
}
MISTAKE(a_callback_that_reads, "callback of roots \"fiber\" read offset 16 of the node")

static void read_after_a_move(struct fixture *f) { start_with_callback(f, CHECKED, read_unrooted); }

/* AddressSanitizer stops the read itself. */
static void a_callback_that_reads_a_stale_pointer_is_named(struct fixture *f) {
    struct outcome outcome = run_in_child(f, read_after_a_move);
    if (!strstr(outcome.errors, "use-after-poison"))
        assert_contains(outcome.errors, "read an object that has moved");
}

static void visit_field(void *context, tn_visitor *visitor) {
    (void)context;
    tn_visit(visitor, TN_POINTER, &current->next, 1);
}

static void roots_inside_an_object(struct fixture *f) {
    start_with_callback(f, CHECKED, visit_field);
}
MISTAKE(roots_inside_an_object, "in a node that is not pinned")

static void visit_if_in_heap(void *heap, tn_visitor *visitor) {
    if (tn_heap_contains(heap, current)) tn_visit(visitor, TN_POINTER, &current, 1);
}

static void a_fickle_callback(struct fixture *f) {
    tn_thread *t = start(f, CHECKED);
    current = new_node(f, t, 0);
    tn_roots_add_callback(t, "fickle", visit_if_in_heap, f->heap);
    tn_poll(t);
}
MISTAKE(a_fickle_callback, "roots \"fickle\" did not present the same slots")

static void visit_by_other(void *owner, tn_visitor *visitor) {
    const node *first = ((pair *)owner)->first;
    if (first) tn_visit(visitor, TN_POINTER, ranges[0], (size_t)first->value);
}

static void an_owner_that_reads_another_object(struct fixture *f) {
    tn_thread *t = start(f, CHECKED);
    const tn_type *type = TN_DEFINE(t, pair, TN_REF(pair, first));
    tn_type_set_roots(t, type, visit_by_other);
    TN_FRAME(t, r, pair *owner;);
    r->owner = tn_alloc(t, type);
    TN_SET(t, r->owner, first, new_node(f, t, 4));
    tn_poll(t);
}
MISTAKE(an_owner_that_reads_another_object, "callback of type pair read offset 24 of the node")

static char *guarded_page;

static void open_page(int number) {
    (void)number;
    /* NOLINTNEXTLINE(bugprone-signal-handler): it is a plain system call. */
    mprotect(guarded_page, 1, PROT_READ | PROT_WRITE);
}

static void *write_to_page(void *page) {
    *(volatile char *)page = 1;
    return NULL;
}

static void fault_on_another_thread(void *context, tn_visitor *visitor) {
    pthread_t thread;
    REQUIRE(mprotect(guarded_page, 1, PROT_NONE) == 0);
    REQUIRE(pthread_create(&thread, NULL, write_to_page, guarded_page) == 0);
    pthread_join(thread, NULL);
    visit_ranges(context, visitor);
}

static void a_program_with_a_fault_handler(struct fixture *f) {
    guarded_page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct sigaction action = {.sa_handler = open_page};
    sigaction(SIGSEGV, &action, NULL);
    tn_thread *t = start(f, CHECKED);
    tn_roots_add_callback(t, "vm", fault_on_another_thread, NULL);
    tn_poll(t);
    sigaction(SIGSEGV, NULL, &action);
    assert_true(action.sa_handler == open_page && *guarded_page == 1);
}
NO_MISTAKE(a_program_with_a_fault_handler)

/* ---- The pace ---- */

static void a_large_heap_is_checked_less_often(struct fixture *f) {
    tn_thread *t = start(f, CHECKED);
    TN_FRAME(t, r, bytes *large;);
    r->large = new_bytes(f, t, 4 * MB);
    for (int i = 0; i < 100000; i++) new_node(f, t, i);
    assert_in_range(collections_of(t), 50, 200);
}

static void a_given_interval_holds(struct fixture *f) {
    tn_thread *t = start(f, CHECKED " -XX:ScavengeALotInterval=1000");
    for (int i = 0; i < 10500; i++) new_node(f, t, i);
    assert_int_equal(count_caused_by(f, "ScavengeAlot"), 10);
}

SUITE(TEST(a_plain_clear_is_named), TEST_ON(G1 | CMS, a_plain_clear_under_stress_is_named),
      TEST(a_plain_clear_that_is_undone_is_named), TEST(a_second_init_is_named),
      TEST(a_memset_of_elements_is_named), TEST(a_store_outside_the_heap_is_named),
      TEST(an_exchange_outside_the_heap_is_named), TEST(a_store_while_blocked_is_named),
      TEST(every_kind_of_store_passes), TEST(racing_stores_passes),
      TEST(a_clear_without_a_touch_is_named), TEST(a_clear_after_a_touch_passes),
      TEST(an_undeclared_field_is_named), TEST(an_undeclared_compressed_field_is_named),
      TEST(a_field_declared_as_data_is_named), TEST(a_likely_reference_gets_one_warning),
      TEST(an_address_as_a_number_passes), TEST(undeclared_pointers_to_what_stays_passes),
      TEST(a_plain_change_of_tag_is_named), TEST(a_union_outside_the_heap_is_named),
      TEST(a_store_of_the_wrong_kind_is_named), TEST(an_undeclared_interior_field_is_named),
      TEST(unions_and_interior_fields_passes), TEST(pointers_and_roots_in_a_fixed_object_passes),
      TEST(an_owner_that_reads_another_object_is_named), TEST(an_interior_pointer_is_named),
      TEST(a_bad_root_is_named_by_its_address), TEST(a_callback_that_reads_is_named),
      TEST(a_callback_that_reads_a_stale_pointer_is_named), TEST(roots_inside_an_object_is_named),
      TEST(a_fickle_callback_is_named), TEST(a_program_with_a_fault_handler_passes),
      TEST(a_large_heap_is_checked_less_often), TEST(a_given_interval_holds))
