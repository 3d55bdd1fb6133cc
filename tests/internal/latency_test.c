/* What keeps pauses short: promotion into holes, remark's budget, and work left for outside. */
#include <stdio.h>
#include <unistd.h>

#include "internal/probes.h"

#define KEPT 2000
#define PROMOTE_AT_ONCE " -XX:MaxTenuringThreshold=0 "

/* A cycle that the program asks for gives memory back, and so evacuates. */
static void start_ordinary_cycle(struct fixture *f) {
    start_cycle_and_hold(f, TN_AT_ROOT_REGION_SCAN);
    g1_of(f)->cycle.cause = TN_CAUSE_G1_EVACUATION;
}

/* Old nodes, with a hole of 2 KB after each. */
static vector *new_nodes_among_holes(struct fixture *f) {
    tn_thread *t = f->t;
    TN_FRAME(t, r, vector *nodes;);
    r->nodes = new_vector(f, t, KEPT);
    for (size_t i = 0; i < KEPT; i++) {
        TN_SET(t, r->nodes, items[i], new_node(f, t, (long)i));
        TN_SET(t, (node *)r->nodes->items[i], other, new_bytes(f, t, 2 * KB));
    }
    tn_collect(t, TN_COLLECT_FULL);
    for (size_t i = 0; i < KEPT; i++) TN_SET(t, (node *)r->nodes->items[i], other, NULL);
    start_ordinary_cycle(f);
    finish_cycle(f);
    assert_in_range(g1_of(f)->holes.bytes, 3 * MB, 5 * MB);
    assert_false(g1_of(f)->candidates.are_due);
    return r->nodes;
}

static void promote_a_list_for_each(struct fixture *f, vector *const *nodes) {
    for (size_t i = 0; i < KEPT; i++)
        TN_SET(f->t, (node *)(*nodes)->items[i], next, new_list(f, f->t, 8));
    tn_collect(f->t, TN_COLLECT_YOUNG);
}

static void assert_a_list_for_each(const struct fixture *f, const vector *nodes) {
    for (size_t i = 0; i < KEPT; i++) {
        const node *list = ((node *)nodes->items[i])->next;
        assert_true(is_list(list, 8));
        assert_false(is_young(f, list));
    }
}

static void promotion_fills_holes_before_it_takes_regions(struct fixture *f) {
    tn_thread *t = start_steered(f, POISON PROMOTE_AT_ONCE);
    TN_FRAME(t, r, vector *nodes;);
    r->nodes = new_nodes_among_holes(f);
    size_t regions = tn_old_regions(&g1_of(f)->regions), used = stats_of(t).old_used;
    for (int round = 0; round < 5; round++) promote_a_list_for_each(f, &r->nodes);
    assert_a_list_for_each(f, r->nodes);
    assert_int_equal(tn_old_regions(&g1_of(f)->regions), regions);
    assert_true(stats_of(t).old_used >= used + sizeof(node) * 5 * KEPT * 8);
    assert_int_equal(stats_of(t).mixed_collections, 0);
}

static void what_fills_holes_during_a_cycle_outlives_it(struct fixture *f) {
    EACH_BREAKPOINT (point, f) {
        tn_thread *t = start_steered(f, POISON PROMOTE_AT_ONCE);
        vector *nodes = new_nodes_among_holes(f);
        assert_true(tn_roots_add_range(t, "nodes", TN_POINTER, &nodes, 1));
        start_ordinary_cycle(f);
        if (*point != TN_AT_ROOT_REGION_SCAN) run_to(f, *point);
        size_t filled = g1_of(f)->holes.filled_bytes;
        promote_a_list_for_each(f, &nodes);
        assert_true(g1_of(f)->holes.filled_bytes > filled);
        finish_cycle(f);
        assert_a_list_for_each(f, nodes);
        collect_every_way(f, t);
        assert_a_list_for_each(f, nodes);
        stop(f);
    }
}

/* The barrier's buffer holds one object, and all the rest of the list lies behind it. */
static void remark_that_finds_much_to_do_resumes_marking(struct fixture *f) {
    enum { LENGTH = 100000 };
    tn_thread *t = start_steered(f, POISON);
    TN_FRAME(t, r, node *list;);
    r->list = new_list(f, t, LENGTH);
    tn_collect(t, TN_COLLECT_FULL);
    struct tn_g1 *g1 = g1_of(f);
    start_cycle_and_hold(f, TN_AT_MARK_START);
    node *rest = r->list->next;
    r->list->next = NULL; /* hidden from the marker, until the barrier reports it below */
    run_to(f, TN_AT_REMARK);
    r->list->next = rest;
    TN_SET(t, r->list, next, rest);
    g1->model.aim_ns = 0;
    finish_cycle(f);
    assert_int_equal(count_events(f, TN_EVENT_REMARK, NULL), 2);
    assert_true(is_list(r->list, LENGTH));
}

static size_t discovered_weak_references(const struct fixture *f) {
    const struct tn_tracer *tracer = &f->heap->gc->cycle->marker.tracer;
    size_t count = 0;
    for (unsigned i = 0; i < tracer->worker_count; i++)
        count += tracer->discovered[i].counts[TN_WEAKNESS_WEAK];
    return count;
}

static void remark_is_left_only_the_references_to_dead_objects(struct fixture *f) {
    tn_thread *t = start_steered(f, POISON);
    TN_FRAME(t, r, vector *references; node *list;);
    r->references = new_vector(f, t, KEPT);
    r->list = new_list(f, t, KEPT + 1);
    tn_handle *at = tn_handle_new(t, r->list);
    for (size_t i = 0; i < KEPT; i++) {
        tn_handle_set(t, at, ((node *)tn_handle_get(t, at))->next);
        TN_SET(t, r->references, items[i],
               tn_reference_new(t, TN_WEAK, tn_handle_get(t, at), NULL, NULL));
    }
    tn_handle_free(t, at);
    tn_collect(t, TN_COLLECT_FULL);
    /* The marker meets the references before the list, which only the last of them leads to. */
    node *last_alive = tn_reference_get(t, r->references->items[KEPT / 2 - 1]);
    TN_SET(t, last_alive, next, NULL);
    TN_SET(t, r->references, items[KEPT - 1], r->list);
    r->list = NULL;
    start_cycle_and_hold(f, TN_AT_REMARK);
    assert_int_equal(discovered_weak_references(f), KEPT / 2 - 1);
    finish_cycle(f);
    for (size_t i = 0; i < KEPT - 1; i++)
        assert_int_equal(tn_reference_get(t, r->references->items[i]) != NULL, i < KEPT / 2);
}

/* A heap with room to spare keeps the gap by the clock, however slow the machine is. */
static void a_pause_interval_holds_off_the_next_pause(struct fixture *f) {
    tn_thread *t =
        start(f, "-Xms128m -Xmx128m -XX:MaxGCPauseMillis=1 -XX:GCPauseIntervalMillis=100000000");
    churn(f, t, 64 * MB);
    assert_in_range(collections_of(t), 1, 2);
    stop(f);
    t = start(f, "-Xmn4m -XX:MaxGCPauseMillis=1 -XX:GCPauseIntervalMillis=100000000");
    churn(f, t, 64 * MB);
    assert_true(collections_of(t) >= 15); /* a young size that is given comes first */
}

static void visit_slowly(void *context, tn_visitor *visitor) {
    (void)context, (void)visitor;
    usleep(3000);
}

static void a_goal_out_of_reach_is_logged(struct fixture *f) {
    tn_thread *t = start(f, "-XX:MaxGCPauseMillis=1 -Xlog:gc+ergo=debug");
    assert_true(tn_roots_add_callback(t, "slow", visit_slowly, NULL));
    while (collections_of(t) < 20) churn(f, t, MB);
    assert_true(log_has(f, "Pause goal out of reach"));
}

static void poll_late(struct fixture *f, tn_thread *t, size_t index, void *has_started) {
    (void)index;
    tn_store_relaxed((bool *)has_started, true);
    while (!tn_world_wants_to_stop(&f->heap->gc->world)) usleep(1000);
    usleep(50000);
    tn_poll(t);
}

static void a_pause_counts_the_wait_for_a_late_thread(struct fixture *f) {
    tn_thread *t = start(f, "");
    bool has_started = false;
    struct crew *crew = start_crew(f, 1, poll_late, &has_started);
    AWAIT(t, tn_load_relaxed(&has_started));
    tn_collect(t, TN_COLLECT_YOUNG);
    join_crew(crew);
    assert_true(last_event(f, TN_EVENT_YOUNG).duration_ns >= 50 * TN_NS_PER_MS);
    assert_true(last_event(f, TN_EVENT_YOUNG).stopping_ns >= 50 * TN_NS_PER_MS);
    assert_true(stats_of(t).pause_max_ns >= 50 * TN_NS_PER_MS);
}

struct log_watch {
    const struct tn_world *world;
    size_t records, in_pauses;
};

static void watch_log(void *context, const char *text, size_t length) {
    (void)text, (void)length;
    struct log_watch *watch = context;
    watch->records++;
    watch->in_pauses += watch->world && watch->world->is_stopped;
}

static void logs_are_written_after_the_threads_resume(struct fixture *f) {
    char options[256];
    snprintf(options, sizeof options, "%s -Xmx32m -Xlog:gc*,safepoint -XX:+PrintGCDetails",
             collector_flags(f->collector));
    struct log_watch watch = {0};
    tn_heap *heap = tn_heap_create_with(
        &(tn_config){sizeof(tn_config), options, .log = watch_log, .log_context = &watch}, NULL);
    tn_thread *t = tn_attach(heap, "test");
    watch = (struct log_watch){.world = &heap->gc->world};
    tn_collect(t, TN_COLLECT_YOUNG);
    tn_collect(t, TN_COLLECT_FULL);
    assert_true(watch.records >= 4);
    assert_int_equal(watch.in_pauses, 0);
    watch.world = NULL;
    tn_detach(t);
    tn_heap_destroy(heap);
}

static void an_array_full_of_young_objects_needs_no_deep_stack(struct fixture *f) {
    enum { LENGTH = 1000000, STRIDE = 100 };
    tn_thread *t = start(f, VERIFY "-Xms64m -Xmx64m");
    TN_FRAME(t, r, vector *array;);
    r->array = new_vector(f, t, LENGTH);
    tn_collect(t, TN_COLLECT_FULL);
    for (size_t i = 0; i < LENGTH; i++)
        TN_SET(t, r->array, items[i],
               i % STRIDE ? r->array->items[i - 1] : new_node(f, t, (long)i));
    tn_collect(t, TN_COLLECT_YOUNG);
    for (size_t i = 0; i < LENGTH; i++)
        assert_int_equal(((node *)r->array->items[i])->value, i / STRIDE * STRIDE);
    const struct tn_tasks *tasks = &f->heap->gc->evacuator.tasks;
    for (unsigned i = 0; i < tasks->stack_count; i++)
        assert_true(tasks->stacks[i]->end - tasks->stacks[i]->start < LENGTH / 3);
}

static void a_dense_graph_needs_no_deep_marking_stack(struct fixture *f) {
    enum { VERTICES = 20000, EDGES = 50 };
    tn_thread *t = start(f, "-Xms64m -Xmx64m");
    TN_FRAME(t, r, vector *all;);
    r->all = new_vector(f, t, VERTICES);
    for (size_t i = 0; i < VERTICES; i++) TN_SET(t, r->all, items[i], new_vector(f, t, EDGES));
    for (size_t i = 0; i < VERTICES * EDGES; i++)
        TN_SET(t, (vector *)r->all->items[i / EDGES], items[i % EDGES],
               r->all->items[(i + i / EDGES) * 7919 % VERTICES]);
    r->all = r->all->items[0];
    tn_collect(t, TN_COLLECT_FULL);
    assert_true(stats_of(t).used >= sizeof(void *) * VERTICES * EDGES);
    const struct tn_tasks *tasks = &f->heap->gc->marker.tasks;
    for (unsigned i = 0; i < tasks->stack_count; i++)
        assert_true(tasks->stacks[i]->end - tasks->stacks[i]->start < VERTICES * EDGES / 10);
}

SUITE(TEST_ON(G1, promotion_fills_holes_before_it_takes_regions),
      TEST_ON(G1, what_fills_holes_during_a_cycle_outlives_it),
      TEST_ON(G1, remark_that_finds_much_to_do_resumes_marking),
      TEST_ON(G1 | CMS, remark_is_left_only_the_references_to_dead_objects),
      TEST_ON(G1, a_pause_interval_holds_off_the_next_pause),
      TEST_ON(G1, a_goal_out_of_reach_is_logged), TEST(a_pause_counts_the_wait_for_a_late_thread),
      TEST(logs_are_written_after_the_threads_resume),
      TEST(an_array_full_of_young_objects_needs_no_deep_stack),
      TEST(a_dense_graph_needs_no_deep_marking_stack))
