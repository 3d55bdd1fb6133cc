/* Fixed objects, destructors, tagged ephemeron keys and the reserve. */
#include <stdlib.h>

#include "support/objects.h"

static void a_fixed_object_stays_in_place_until_it_dies(struct fixture *f) {
    static const tn_collection kinds[] = {TN_COLLECT_YOUNG, TN_COLLECT_FULL};
    tn_thread *t = start(f, VERIFY);
    TN_FRAME(t, r, node *holder;);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        r->holder = new_list(f, t, 10);
        if (kinds[i] == TN_COLLECT_FULL) tn_collect(t, TN_COLLECT_FULL);
        node *fixed = r->holder->next;
        tn_fix(t, fixed);
        tn_weak_handle *weak = tn_weak_handle_new(t, fixed);
        TN_SET(t, r->holder, other, fixed);
        for (int n = 0; n < 20; n++) tn_collect(t, kinds[i]);
        if (kinds[i] == TN_COLLECT_FULL) {
            r->holder = fixed; /* leaves a gap to slide into */
            collect_every_way(f, t);
        }
        assert_ptr_equal(tn_weak_handle_get(t, weak), fixed);
        assert_true(is_list(fixed, 9));
        r->holder = NULL;
        tn_collect(t, TN_COLLECT_FULL);
        assert_null(tn_weak_handle_get(t, weak));
    }
}

static void fixed_garbage_dies_young(struct fixture *f) {
    tn_thread *t = start(f, "-Xms8m -Xmx8m");
    for (int i = 0; i < 1000000; i++) tn_fix(t, new_node(f, t, i));
    assert_int_equal(stats_of(t).full_collections, 0);
}

static void garbage_that_is_born_fixed_needs_no_full_collection(struct fixture *f) {
    tn_thread *t = start(f, "-Xms16m -Xmx16m -Xmn2m");
    for (int i = 0; i < 1000000; i++) assert_non_null(tn_alloc_fixed(t, f->node_type, 0));
    assert_int_equal(stats_of(t).full_collections, 0);
}

static void lasting_objects_that_are_born_fixed_leave_the_young_generation(struct fixture *f) {
    enum { COUNT = 4 * MB / sizeof(node) };
    tn_thread *t = start(f, "-Xmn4m");
    TN_FRAME(t, r, node *head;);
    for (long i = 0; i < COUNT; i++) {
        node *made = tn_alloc_fixed(t, f->node_type, 0);
        made->value = (long)made;
        TN_INIT(t, made, next, r->head);
        r->head = made;
        for (int j = 0; j < 10; j++) new_node(f, t, j);
    }
    tn_collect(t, TN_COLLECT_YOUNG);
    assert_true(stats_of(t).young_used < MB);
    collect_every_way(f, t);
    size_t count = 0;
    for (const node *n = r->head; n; n = n->next) count += n->value == (long)n;
    assert_int_equal(count, COUNT);
}

typedef struct file {
    tn_header header;
    node *name;
    int *closed; /* outside the heap */
} file;

static const tn_type *define_file(tn_thread *t, tn_destructor_fn *destructor, tn_loader *loader) {
    static const tn_field fields[] = {TN_REF(file, name), TN_REF(file, closed)};
    return tn_define(t, &(tn_type_spec){sizeof(tn_type_spec), "file", sizeof(file), fields, 2,
                                        .loader = loader, .destructor = destructor});
}

static file *open_file(tn_thread *t, const tn_type *type, int *closed) {
    file *made = tn_alloc(t, type);
    TN_INIT(t, made, closed, closed);
    return made;
}

/* Counts 100 for one that still has its name. */
static void close_file(tn_thread *t, void *object) {
    (void)t;
    file *dead = object;
    *dead->closed += dead->name ? 100 : 1;
}

static void a_destructor_runs_once_and_revives_nothing(struct fixture *f) {
    static const tn_collection kinds[] = {TN_COLLECT_YOUNG, TN_COLLECT_CONCURRENT, TN_COLLECT_FULL};
    tn_thread *t = start(f, f->collector & (CMS | G1) ? VERIFY "-XX:+VerifyDuringGC" : VERIFY);
    const tn_type *type = define_file(t, close_file, NULL);
    TN_FRAME(t, r, file *file;);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        int closed = 0;
        r->file = open_file(t, type, &closed);
        TN_SET(t, r->file, name, new_node(f, t, 0));
        tn_weak_handle *to_file = tn_weak_handle_new(t, r->file);
        tn_weak_handle *to_name = tn_weak_handle_new(t, r->file->name);
        tn_collect(t, i ? TN_COLLECT_FULL : TN_COLLECT_YOUNG);
        assert_int_equal(tn_run_destructors(t), 0);
        r->file = NULL;
        tn_collect(t, kinds[i]);
        assert_null(tn_weak_handle_get(t, to_file));
        assert_null(tn_weak_handle_get(t, to_name));
        collect_every_way(f, t); /* while it is due */
        assert_int_equal(closed, 0);
        assert_int_equal(tn_run_destructors(t), 1);
        collect_every_way(f, t);
        assert_int_equal(tn_run_destructors(t), 0);
        assert_int_equal(closed, 1);
    }
}

typedef struct stack {
    tn_header header;
    node **slots;
    int *freed;
} stack;

static void visit_stack(void *owner, tn_visitor *visitor) {
    stack *s = owner;
    if (s->slots) tn_visit(visitor, TN_POINTER, s->slots, 1);
}

static void free_stack(tn_thread *t, void *object) {
    stack *dead = object;
    free(dead->slots);
    dead->slots = (node **)8; /* the callback must not see it again */
    tn_collect(t, TN_COLLECT_FULL);
    ++*dead->freed;
}

static void a_destructor_may_free_owned_roots(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    const tn_type *type = tn_define(
        t, &(tn_type_spec){sizeof(tn_type_spec), "stack", sizeof(stack), .destructor = free_stack});
    assert_true(tn_type_set_roots(t, type, visit_stack));
    int freed = 0;
    tn_weak_handle *weak = NULL;
    for (int i = 0; i < 2; i++) {
        tn_handle *list = tn_handle_new(t, new_list(f, t, 3));
        stack *made = tn_alloc(t, type);
        tn_touch(t, made);
        *made = (stack){made->header, calloc(1, sizeof(node *)), &freed};
        made->slots[0] = tn_handle_get(t, list);
        weak = tn_weak_handle_new(t, made->slots[0]);
        tn_handle_set(t, list, i ? NULL : made); /* the first lives to the end */
    }
    collect_every_way(f, t);
    assert_null(tn_weak_handle_get(t, weak));
    assert_int_equal(tn_run_destructors(t), 1);
    stop(f);
    assert_int_equal(freed, 2);
}

static void a_finalizer_comes_before_the_destructor(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    int closed = 0;
    TN_FRAME(t, r, tn_queue *queue; file *file;);
    r->queue = tn_queue_new(t);
    r->file = open_file(t, define_file(t, close_file, NULL), &closed);
    tn_reference_new(t, TN_FINAL, r->file, r->queue, NULL);
    r->file = NULL;
    tn_collect(t, TN_COLLECT_FULL);
    assert_int_equal(tn_run_destructors(t), 0);
    assert_non_null(tn_queue_poll(t, r->queue));
    tn_collect(t, TN_COLLECT_FULL);
    assert_int_equal(tn_run_destructors(t), 1);
}

static void close_and_open_another(tn_thread *t, void *object) {
    file *dead = object;
    tn_collect(t, TN_COLLECT_FULL);
    if (++*dead->closed < 5) open_file(t, tn_type_of(t, dead), dead->closed);
}

static void all_final_references_of_a_queue_can_be_enqueued(struct fixture *f) {
    tn_thread *t = start(f, VERIFY "-XX:+VerifyDuringGC");
    TN_FRAME(t, r, tn_queue *queue, *other; node *live;);
    r->queue = tn_queue_new(t);
    r->other = tn_queue_new(t);
    r->live = new_list(f, t, 3);
    tn_reference_new(t, TN_FINAL, r->live, r->queue, NULL);
    tn_reference_new(t, TN_FINAL, r->live, r->other, NULL);
    tn_collect(t, TN_COLLECT_FULL);
    tn_queue_finalize_all(t, r->queue);
    assert_ptr_equal(tn_reference_get(t, tn_queue_poll(t, r->queue)), r->live);
    assert_null(tn_queue_poll(t, r->other));
    r->live = NULL;
    collect_every_way(f, t);
    assert_null(tn_queue_poll(t, r->queue));
    assert_true(is_list(tn_reference_get(t, tn_queue_poll(t, r->other)), 3));
}

static void finalizing_all_may_append_to_a_queue(struct fixture *f) {
    tn_thread *t = start(f, "-XX:+VerifyEmbedding");
    TN_FRAME(t, r, tn_queue *queue; node *live, *dead;);
    r->queue = tn_queue_new(t);
    r->live = new_node(f, t, 1);
    r->dead = new_node(f, t, 2);
    tn_reference_new(t, TN_FINAL, r->live, r->queue, NULL);
    tn_reference_new(t, TN_FINAL, r->dead, r->queue, NULL);
    r->dead = NULL;
    tn_collect(t, TN_COLLECT_FULL);
    tn_queue_finalize_all(t, r->queue);
    tn_collect(t, TN_COLLECT_YOUNG);
    assert_non_null(tn_queue_poll(t, r->queue));
    assert_ptr_equal(tn_reference_get(t, tn_queue_poll(t, r->queue)), r->live);
}

static void the_end_of_the_heap_runs_all_destructors(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    const tn_type *type = define_file(t, close_file, NULL);
    int closed = 0, chain = 0;
    for (int i = 0; i < 3000; i++) {
        file *made = open_file(t, type, &closed);
        if (i % 3 == 0) tn_handle_new(t, made);
        if (i == 1500) tn_collect(t, TN_COLLECT_YOUNG);
    }
    open_file(t, define_file(t, close_and_open_another, NULL), &chain);
    stop(f);
    assert_int_equal(closed, 3000);
    assert_int_equal(chain, 5);
}

static void a_destructor_rules_out_clones_and_loaders(struct fixture *f) {
    tn_thread *t = start(f, "");
    static int closed;
    TN_FRAME(t, r, file *file;);
    r->file = open_file(t, define_file(t, close_file, NULL), &closed);
    assert_null(tn_clone(t, r->file));
    assert_last_error(t, TN_ERROR_INVALID, "cannot be cloned");
    assert_null(define_file(t, close_file, tn_loader_new(t, r->file)));
    assert_last_error(t, TN_ERROR_INVALID, "both a destructor and a loader");
}

static void an_ephemeron_key_may_be_tagged(struct fixture *f) {
    tn_thread *t = start_with(f, VERIFY, (tn_config){.encoding = tn_encoding_low_tags(1 << 5)});
    TN_FRAME(t, r, node *key; tn_ephemeron *by_object; tn_ephemeron *by_number;);
    r->key = new_node(f, t, 0);
    tn_value list = (uintptr_t)new_list(f, t, 3) | 5;
    r->by_object = tn_ephemeron_new_tagged(t, (uintptr_t)r->key | 5, list);
    tn_value number = (uintptr_t)r->key | 2;
    r->by_number = tn_ephemeron_new_tagged(t, number, (uintptr_t)new_list(f, t, 4) | 5);
    collect_every_way(f, t);
    assert_int_equal(tn_ephemeron_key_value(t, r->by_object), (uintptr_t)r->key | 5);
    assert_true(is_list((node *)(tn_ephemeron_get_value(t, r->by_object) - 5), 3));
    r->key = NULL;
    collect_every_way(f, t);
    assert_int_equal(tn_ephemeron_key_value(t, r->by_object), 0);
    assert_int_equal(tn_ephemeron_get_value(t, r->by_object), 0);
    assert_int_equal(tn_ephemeron_key_value(t, r->by_number), number);
    assert_null(tn_ephemeron_key(t, r->by_number));
    assert_true(is_list((node *)(tn_ephemeron_get_value(t, r->by_number) - 5), 4));
}

static void the_reserve_is_there_after_a_failure(struct fixture *f) {
    tn_thread *t = start(f, "-Xms8m -Xmx8m");
    TN_FRAME(t, r, node *head; node *report;);
    for (int round = 0; round < 2; round++) {
        assert_true(tn_set_reserve(t, 200 * KB));
        fill_heap(f, t, &r->head);
        r->report = new_list(f, t, 150 * KB / sizeof(node));
        assert_false(tn_set_reserve(t, 2 * MB));
        r->head = r->report = NULL;
    }
    assert_false(tn_set_reserve(t, SIZE_MAX));
    assert_true(tn_set_reserve(t, 0));
}

SUITE(TEST(a_fixed_object_stays_in_place_until_it_dies), TEST(fixed_garbage_dies_young),
      TEST(garbage_that_is_born_fixed_needs_no_full_collection),
      TEST(lasting_objects_that_are_born_fixed_leave_the_young_generation),
      TEST(a_destructor_runs_once_and_revives_nothing), TEST(a_destructor_may_free_owned_roots),
      TEST(a_finalizer_comes_before_the_destructor),
      TEST(all_final_references_of_a_queue_can_be_enqueued),
      TEST(finalizing_all_may_append_to_a_queue), TEST(the_end_of_the_heap_runs_all_destructors),
      TEST_ON(G1, a_destructor_rules_out_clones_and_loaders), TEST(an_ephemeron_key_may_be_tagged),
      TEST(the_reserve_is_there_after_a_failure))
