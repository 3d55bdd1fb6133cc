/* What a program can do to hide an object from the concurrent marker of G1 or CMS. VerifyDuringGC
 * traces again at each remark, so a miss is fatal even where a test does not look. */
#include "internal/probes.h"

#define LENGTH 100

static void assert_old_and_unmarked(const struct fixture *f, const void *object) {
    assert_false(is_young(f, object));
    assert_false(is_marked(f, object));
}

/* An old node whose `next` is an old list. */
static node *new_old_holder(struct fixture *f) {
    TN_FRAME(f->t, r, node *holder;);
    r->holder = new_node(f, f->t, 0);
    TN_SET(f->t, r->holder, next, new_list(f, f->t, LENGTH));
    tn_collect(f->t, TN_COLLECT_FULL);
    return r->holder;
}

static void assert_list_outlives_cycle(struct fixture *f, node *const *holder) {
    uint64_t cycles = stats_of(f->t).concurrent_cycles;
    finish_cycle(f);
    assert_int_equal(stats_of(f->t).concurrent_cycles, cycles + 1);
    assert_true(is_list((*holder)->next, LENGTH));
}

/* Only the SATB step saves it under G1, and only the card mark under CMS. A young pause cleans that
 * card, as does precleaning. */
static void a_reference_moved_behind_the_marker_survives(struct fixture *f) {
    static const enum tn_breakpoint points[] = {TN_AT_MARK_END, TN_AT_REMARK, TN_AT_PRECLEAN};
    tn_thread *t = start_steered(f, POISON);
    TN_FRAME(t, r, node *holder; node *hidden;);
    for (size_t i = 0; i < (f->collector == CMS ? 6 : 4); i++) {
        r->holder = new_old_holder(f);
        start_cycle_and_hold(f, TN_AT_MARK_START);
        r->hidden = r->holder->next;
        assert_old_and_unmarked(f, r->hidden);
        TN_SET(t, r->holder, next, NULL);
        run_to(f, points[i / 2]);
        assert_true(is_marked(f, r->holder));
        if (f->collector == CMS) assert_false(is_marked(f, r->hidden));
        TN_SET(t, r->holder, next, r->hidden);
        r->hidden = NULL;
        if (i % 2) tn_collect(t, TN_COLLECT_YOUNG);
        assert_list_outlives_cycle(f, &r->holder);
    }
}

static void a_reference_moved_to_a_root_survives(struct fixture *f) {
    tn_thread *t = start_steered(f, POISON);
    TN_FRAME(t, r, node *holder; node *list;);
    r->holder = new_old_holder(f);
    start_cycle_and_hold(f, TN_AT_MARK_START);
    r->list = tn_exchange(t, r->holder, &r->holder->next, NULL);
    finish_cycle(f);
    assert_true(is_list(r->list, LENGTH));
}

static void a_reference_moved_to_a_new_object_survives(struct fixture *f) {
    tn_thread *t = start_steered(f, POISON "-XX:MaxTenuringThreshold=1");
    TN_FRAME(t, r, node *holder; node *heir;);
    for (int pauses = 0; pauses < 3; pauses++) {
        r->holder = new_old_holder(f);
        start_cycle_and_hold(f, TN_AT_MARK_START);
        r->heir = new_node(f, t, 0);
        TN_INIT(t, r->heir, next, r->holder->next);
        TN_SET(t, r->holder, next, NULL);
        run_to(f, TN_AT_REMARK);
        for (int i = 0; i < pauses; i++) tn_collect(t, TN_COLLECT_YOUNG);
        assert_int_equal(is_young(f, r->heir), pauses < 2);
        assert_list_outlives_cycle(f, &r->heir);
    }
}

static void references_moved_in_bulk_survive(struct fixture *f) {
    tn_thread *t = start_steered(f, POISON);
    TN_FRAME(t, r, vector *from; vector *to;);
    r->from = new_vector(f, t, 1000);
    for (size_t i = 0; i < 1000; i++) TN_SET(t, r->from, items[i], new_list(f, t, 2));
    tn_collect(t, TN_COLLECT_FULL);
    start_cycle_and_hold(f, TN_AT_MARK_START);
    r->to = tn_clone(t, r->from);
    assert_true(tn_fill(t, r->from, 0, 500, &(void *){NULL}));
    assert_true(tn_copy(t, r->from, 500, r->from, 0, 500));
    run_to(f, TN_AT_REMARK);
    assert_true(tn_copy(t, r->from, 0, r->to, 0, 1000));
    assert_true(tn_fill(t, r->to, 0, 1000, &(void *){NULL}));
    finish_cycle(f);
    for (size_t i = 0; i < 1000; i++) assert_true(is_list(r->from->items[i], 2));
}

/* Under G1 the survivor is a root region, which a pause must scan before it moves it. */
static void an_old_object_is_kept_by_a_young_one_alone(struct fixture *f) {
    tn_thread *t = start_steered(f, POISON);
    TN_FRAME(t, r, node *old; node *young;);
    for (int pauses = 0; pauses < 2; pauses++) {
        r->old = new_old_holder(f)->next;
        r->young = new_node(f, t, 0);
        TN_INIT(t, r->young, next, r->old);
        r->old = NULL;
        start_cycle_and_hold(f, *breakpoints_of(f));
        assert_true(is_young(f, r->young));
        assert_old_and_unmarked(f, r->young->next);
        if (pauses) tn_collect(t, TN_COLLECT_YOUNG);
        assert_list_outlives_cycle(f, &r->young);
    }
}

static void every_kind_of_root_is_marked(struct fixture *f) {
    tn_thread *t = start_steered(f, POISON);
    void *range = NULL, *code = NULL;
    tn_roots *roots[] = {tn_roots_add_range(t, "range", TN_POINTER, &range, 1),
                         tn_roots_add_code(t, "code", TN_POINTER, &code, 1)};
    TN_FRAME(t, r, node *list;);
    r->list = new_list(f, t, 1);
    range = new_list(f, t, 2);
    code = new_list(f, t, 3);
    tn_roots_changed(t, roots[1]);
    tn_handle *handle = tn_handle_new(t, new_list(f, t, 4));
    node *pinned = new_old_holder(f)->next;
    assert_true(tn_pin(t, pinned));
    start_cycle_and_hold(f, TN_AT_MARK_END);
    const node *heads[] = {r->list, range, code, tn_handle_get(t, handle), pinned};
    for (size_t i = 0; i < COUNT_OF(heads); i++) assert_true(is_marked(f, heads[i]));
    finish_cycle(f);
    assert_true(is_list(pinned, LENGTH));
    for (size_t i = 0; i < COUNT_OF(roots); i++) tn_roots_remove(t, roots[i]);
}

static void floating_garbage_dies_in_the_next_cycle(struct fixture *f) {
    tn_thread *t = start_steered(f, POISON);
    TN_FRAME(t, r, node *holder;);
    r->holder = new_old_holder(f);
    tn_weak_handle *list = tn_weak_handle_new(t, r->holder->next);
    start_cycle_and_hold(f, TN_AT_MARK_END);
    TN_SET(t, r->holder, next, NULL);
    finish_cycle(f);
    assert_true(is_list(tn_weak_handle_get(t, list), LENGTH));
    tn_collect(t, TN_COLLECT_CONCURRENT);
    assert_null(tn_weak_handle_get(t, list));
    assert_int_equal(stats_of(t).full_collections, 1);
}

/* ---- Weak routes to an object that is not in the snapshot ---- */

enum route { BY_REFERENCE, BY_HANDLE, BY_EPHEMERON, BY_WALK, ROUTES };

struct routes {
    struct fixture *f;
    tn_reference *reference;
    tn_ephemeron *ephemeron;
    tn_weak_handle *handle;
    node *found;
};

static bool find_head(void *context, void *object) {
    struct routes *routes = context;
    if (tn_type_loader(tn_type_of(routes->f->t, object))) routes->found = object;
    return !routes->found;
}

static node *fetch(struct routes *routes, enum route route) {
    tn_thread *t = routes->f->t;
    if (route == BY_REFERENCE) return tn_reference_get(t, routes->reference);
    if (route == BY_HANDLE) return tn_weak_handle_get(t, routes->handle);
    if (route == BY_EPHEMERON) return tn_ephemeron_key(t, routes->ephemeron);
    tn_heap_walk(t, find_head, routes);
    return routes->found;
}

/* The list's head has a type of its own, whose owner nothing else refers to. */
static void fetch_during_cycle(struct fixture *f, enum route route, enum tn_breakpoint point) {
    tn_thread *t = f->t;
    TN_FRAME(t, r, node *holder; node *head; struct routes routes;);
    struct routes *routes = &r->routes;
    r->holder = new_node(f, t, 0);
    r->head = tn_alloc(t, define_in_new_loader(t, r->holder));
    r->head->value = LENGTH - 1;
    TN_SET(t, r->head, next, new_list(f, t, LENGTH - 1));
    r->holder = new_node(f, t, 0);
    routes->f = f;
    routes->reference = tn_reference_new(t, TN_WEAK, r->head, NULL, NULL);
    routes->ephemeron = tn_ephemeron_new(t, r->head, NULL);
    routes->handle = tn_weak_handle_new(t, r->head);
    tn_collect(t, TN_COLLECT_FULL);
    r->head = NULL;
    uint64_t unloaded = stats_of(t).unloaded_loaders;

    start_cycle_and_hold(f, point);
    TN_SET(t, r->holder, next, fetch(routes, route));
    routes->found = NULL;
    if (point == TN_AT_AFTER_REMARK || point == TN_AT_CLEANUP) {
        assert_null(r->holder->next);
        finish_cycle(f);
        assert_int_equal(stats_of(t).unloaded_loaders, unloaded + 1);
    } else {
        assert_list_outlives_cycle(f, &r->holder);
        assert_ptr_equal(fetch(routes, BY_REFERENCE), r->holder->next);
        assert_string_equal(tn_type_name(tn_type_of(t, r->holder->next)), "loaded");
        assert_int_equal(stats_of(t).unloaded_loaders, unloaded);
    }
    tn_weak_handle_free(t, routes->handle);
}

static void a_weak_read_revives_object_and_type_until_remark(struct fixture *f) {
    start_steered(f, POISON);
    EACH_BREAKPOINT (point, f) {
        for (enum route route = 0; route < ROUTES; route++) {
            fetch_during_cycle(f, route, *point);
            tn_collect(f->t, TN_COLLECT_FULL);
        }
    }
}

/* The instance that kept the type alive when the cycle began is gone before the marker sees it:
 * under G1, by eager reclaim. */
static void a_new_instance_keeps_its_type(struct fixture *f) {
    tn_thread *t = start_steered(f, POISON "-XX:MaxTenuringThreshold=1");
    TN_FRAME(t, r, node *holder; void *instance;);
    for (int pauses = 0; pauses < 3; pauses++) {
        r->holder = new_node(f, t, 0);
        const tn_type *type = tn_define(t, &(tn_type_spec){.spec_size = sizeof(tn_type_spec),
                                                           .name = "text",
                                                           .size = sizeof(bytes),
                                                           .element_size = 1,
                                                           .loader = tn_loader_new(t, r->holder)});
        r->instance = tn_alloc_array(t, type, MB);
        r->holder = new_node(f, t, 0);
        TN_SET(t, r->holder, other, r->instance);
        r->instance = NULL;
        tn_collect(t, TN_COLLECT_FULL);
        uint64_t unloaded = stats_of(t).unloaded_loaders;

        start_cycle_and_hold(f, TN_AT_MARK_START);
        r->instance = tn_alloc_array(t, type, pauses == 2 ? MB : 8);
        TN_SET(t, r->holder, other, NULL);
        for (int i = 0; i < pauses; i++) tn_collect(t, TN_COLLECT_YOUNG);
        finish_cycle(f);
        assert_int_equal(stats_of(t).unloaded_loaders, unloaded);
        assert_non_null(tn_loader_owner(t, tn_type_loader(type)));
    }
}

/* ---- Overflow ---- */

static void the_last_slot_of_a_long_array_survives_overflow(struct fixture *f) {
    const size_t length = 20000;
    tn_thread *t = start_steered(f, POISON "-XX:MarkStackSize=1 -XX:ConcGCThreads=2");
    TN_FRAME(t, r, node *holder; vector *array;);
    r->array = new_vector(f, t, length);
    for (size_t i = 0; i < length - 1; i++) TN_SET(t, r->array, items[i], new_node(f, t, 0));
    TN_SET(t, r->array, items[length - 1], new_list(f, t, LENGTH));
    r->holder = new_node(f, t, 0);
    TN_SET(t, r->holder, other, r->array);
    r->array = NULL;
    tn_collect(t, TN_COLLECT_FULL);

    start_cycle_and_hold(f, TN_AT_MARK_START);
    r->array = tn_exchange(t, r->holder, &r->holder->other, NULL);
    run_to(f, TN_AT_MARK_END);
    TN_SET(t, r->holder, other, r->array);
    r->array = NULL;
    finish_cycle(f);
    assert_true(is_list(((vector *)r->holder->other)->items[length - 1], LENGTH));
}

static void a_deep_graph_behind_a_finalizer_survives_overflow(struct fixture *f) {
    const size_t length = 10000;
    tn_thread *t = start_steered(f, POISON "-XX:MarkStackSize=1");
    TN_FRAME(t, r, tn_queue *queue; node *list; node *cursor;);
    r->queue = tn_queue_new(t);
    r->list = new_list(f, t, length);
    for (r->cursor = r->list; r->cursor; r->cursor = r->cursor->next)
        TN_SET(t, r->cursor, other, new_list(f, t, 2));
    assert_non_null(tn_reference_new(t, TN_FINAL, r->list, r->queue, NULL));
    tn_collect(t, TN_COLLECT_FULL);
    r->list = NULL;
    tn_collect(t, TN_COLLECT_CONCURRENT);
    tn_reference *finalizer = tn_queue_poll(t, r->queue);
    assert_non_null(finalizer);
    r->list = tn_reference_get(t, finalizer);
    assert_true(is_list(r->list, length));
    for (const node *n = r->list; n; n = n->next) assert_true(is_list(n->other, 2));
}

/* The collector's own stores link an old queue to young references, and back. */
static void a_queue_links_old_and_young_references(struct fixture *f) {
    tn_thread *t = start_steered(f, POISON);
    TN_FRAME(t, r, tn_queue *queue; vector *references; vector *referents;);
    r->queue = tn_queue_new(t);
    r->references = new_vector(f, t, 20);
    r->referents = new_vector(f, t, 20);
    for (size_t i = 0; i < 20; i++) {
        if (i == 10) tn_collect(t, TN_COLLECT_FULL);
        TN_SET(t, r->referents, items[i], new_node(f, t, 0));
        TN_SET(t, r->references, items[i],
               tn_reference_new(t, TN_WEAK, r->referents->items[i], r->queue, NULL));
    }
    assert_true(tn_fill(t, r->referents, 0, 15, &(void *){NULL}));
    start_cycle_and_hold(f, TN_AT_AFTER_REMARK);
    assert_true(tn_fill(t, r->referents, 15, 5, &(void *){NULL}));
    tn_collect(t, TN_COLLECT_YOUNG);
    r->references = NULL;
    finish_cycle(f);
    tn_collect(t, TN_COLLECT_YOUNG);
    size_t count = 0;
    while (tn_queue_poll(t, r->queue)) count++;
    assert_int_equal(count, 20);
}

/* ---- Threads ---- */

static void move_list_to_handle(struct fixture *f, tn_thread *t, size_t index, void *context) {
    (void)index;
    node *holder = tn_handle_get(t, context), *list = holder->next;
    REQUIRE(t->marking == (f->collector == G1));
    TN_SET(t, holder, next, NULL);
    tn_handle_set(t, context, list);
}

static void a_thread_that_comes_and_goes_leaves_its_buffer(struct fixture *f) {
    tn_thread *t = start_steered(f, POISON);
    tn_handle *handle = tn_handle_new(t, new_old_holder(f));
    start_cycle_and_hold(f, TN_AT_MARK_START);
    struct crew *crew = start_crew(f, 1, move_list_to_handle, handle);
    tn_collect(t, TN_COLLECT_YOUNG);
    join_crew(crew);
    finish_cycle(f);
    assert_true(is_list(tn_handle_get(t, handle), LENGTH));
}

static void attach_until_told(struct fixture *f, tn_thread *t, size_t index, void *done) {
    (void)index;
    tn_blocking_enter(t);
    while (!__atomic_load_n((bool *)done, __ATOMIC_RELAXED)) {
        REQUIRE(tn_attach(f->heap, "again") == t);
        REQUIRE(t->marking == f->heap->gc->world.marking);
        tn_detach(t);
        sched_yield();
    }
    tn_blocking_leave(t);
}

static void check_marking_flag(struct fixture *f, tn_thread *t, size_t index, void *context) {
    (void)index, (void)context;
    REQUIRE(t->marking == f->heap->gc->world.marking);
}

static void threads_attach_across_the_start_and_end_of_marking(struct fixture *f) {
    tn_thread *t = start_steered(f, "");
    bool done = false;
    struct crew *regulars = start_crew(f, 1, attach_until_told, &done);
    for (int round = 0; round < 10; round++) {
        struct crew *early = start_crew(f, 2, check_marking_flag, NULL);
        start_cycle_and_hold(f, TN_AT_REMARK);
        assert_true(t->marking);
        struct crew *late = start_crew(f, 2, check_marking_flag, NULL);
        finish_cycle(f);
        assert_false(t->marking);
        join_crew(early);
        join_crew(late);
    }
    __atomic_store_n(&done, true, __ATOMIC_RELAXED);
    join_crew(regulars);
}

/* Marks many lists, and says that the cycle is late once `point` is reached or, if that is
 * TN_AT_NOTHING, at whatever moment the marker is in. Returns how many workers it went on with. */
static unsigned mark_in_a_hurry(struct fixture *f, enum tn_breakpoint point) {
    enum { LISTS = 500 };
    struct tn_cycle *cycle = f->heap->gc->cycle;
    TN_FRAME(f->t, r, vector *lists;);
    r->lists = new_vector(f, f->t, LISTS);
    for (size_t i = 0; i < LISTS; i++) TN_SET(f->t, r->lists, items[i], new_list(f, f->t, LENGTH));
    tn_collect(f->t, TN_COLLECT_FULL);
    start_cycle_and_hold(f, point ? point : TN_AT_MARK_START);
    if (!point) {
        tn_breakpoint_set(f->heap->gc->probes, TN_AT_MARK_END);
        while (!is_marked(f, r->lists->items[LISTS / 2])) tn_poll(f->t);
    }
    tn_marker_hurry(&cycle->marker);
    finish_cycle(f);
    for (size_t i = 0; i < LISTS; i++) assert_true(is_list(r->lists->items[i], LENGTH));
    return cycle->workers.jobs ? cycle->workers.jobs : 1;
}

static void a_late_cycle_goes_on_with_all_workers(struct fixture *f) {
    start_steered(f, "-XX:ParallelGCThreads=3");
    assert_int_equal(mark_in_a_hurry(f, TN_AT_MARK_START), 3);
    for (int round = 0; round < 10; round++) mark_in_a_hurry(f, TN_AT_NOTHING);
    stop(f);
    start_steered(f, "-XX:ParallelGCThreads=3 -XX:ConcGCThreads=1");
    assert_int_equal(mark_in_a_hurry(f, TN_AT_MARK_START), 1);
}

#define BOTH(function) TEST_ON(G1 | CMS, function)
SUITE(BOTH(a_reference_moved_behind_the_marker_survives),
      BOTH(a_reference_moved_to_a_root_survives), BOTH(a_reference_moved_to_a_new_object_survives),
      BOTH(references_moved_in_bulk_survive), BOTH(an_old_object_is_kept_by_a_young_one_alone),
      BOTH(every_kind_of_root_is_marked), BOTH(floating_garbage_dies_in_the_next_cycle),
      BOTH(a_weak_read_revives_object_and_type_until_remark), BOTH(a_new_instance_keeps_its_type),
      BOTH(the_last_slot_of_a_long_array_survives_overflow),
      BOTH(a_deep_graph_behind_a_finalizer_survives_overflow),
      BOTH(a_queue_links_old_and_young_references),
      BOTH(a_thread_that_comes_and_goes_leaves_its_buffer),
      BOTH(a_late_cycle_goes_on_with_all_workers),
      TEST_ON(G1, threads_attach_across_the_start_and_end_of_marking))
