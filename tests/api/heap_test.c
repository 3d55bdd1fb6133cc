/* Creating and destroying heaps, asking for collections, and watching them. */
#include <stdlib.h>

#include "support/objects.h"

/* Creates a heap for just long enough to ask about it. */
static tn_stats stats_with(tn_config config) {
    config.size = sizeof config;
    tn_heap *heap = tn_heap_create_with(&config, NULL);
    REQUIRE(heap);
    tn_stats stats = stats_of(tn_attach(heap, "test"));
    tn_heap_destroy(heap);
    return stats;
}

static void later_sources_of_flags_win(struct fixture *f) {
    (void)f;
    unsetenv("TENURE_OPTIONS");
    assert_string_equal(stats_with((tn_config){0}).collector, "g1");
    tn_config config = {.options = "-XX:+UseG1GC -Xmx8m -Xmx16m"};
    assert_int_equal(stats_with(config).max_capacity, 16 * MB);
    config.arguments = (const char *[]){"-Xmx24m"};
    config.argument_count = 1;
    assert_int_equal(stats_with(config).max_capacity, 24 * MB);
    setenv("TENURE_OPTIONS", "-Xmx32m", 1);
    assert_int_equal(stats_with(config).max_capacity, 32 * MB);
    setenv("TENURE_OPTIONS", "-XX:+UseSerialGC", 1);
    assert_string_equal(stats_with(config).collector, "serial");
    config.ignore_environment = true;
    assert_string_equal(stats_with(config).collector, "g1");
    unsetenv("TENURE_OPTIONS");
}

static void bad_configurations_are_refused(struct fixture *f) {
    (void)f;
    const tn_config configs[] = {
        {.size = 0},
        {.size = sizeof(tn_config), .options = "-XX:+NoSuchFlag"},
        {.size = sizeof(tn_config), .options = "-Xms64m -Xmx32m"},
        {.size = sizeof(tn_config), .options = "-XX:+UseG1GC -XX:+UseSerialGC"},
        {.size = sizeof(tn_config), .options = "-Xmx40g", .compressed_references = true},
        {.size = sizeof(tn_config),
         .options = "-XX:-UseCompressedOops",
         .compressed_references = true},
        {.size = sizeof(tn_config), .encoding = {.address_mask = ~7, .tag_shift = 64}},
        {.size = sizeof(tn_config), .encoding = {.address_mask = ~7, .tag_mask = 64}},
    };
    for (size_t i = 0; i < COUNT_OF(configs); i++) {
        tn_config config = configs[i];
        config.ignore_environment = true;
        tn_error error = {0};
        if (tn_heap_create_with(&config, &error)) fail_msg("configuration %zu was accepted", i);
        assert_int_equal(error.status, TN_ERROR_FLAGS);
        assert_true(error.message[0]);
    }
    assert_null(tn_heap_create("-Xmx", NULL));
}

static void keep_collecting(struct fixture *f, tn_thread *t, size_t index, void *context) {
    (void)index, (void)context;
    TN_FRAME(t, r, node *list;);
    r->list = new_list(f, t, 10000);
    for (int i = 0; i < 3; i++) collect_every_way(f, t);
    REQUIRE(is_list(r->list, 10000));
}

static void two_heaps_run_side_by_side(struct fixture *f) {
    struct fixture other;
    init_fixture(&other, f->collector == G1 ? SERIAL : 2 * f->collector);
    tn_thread *t = start(f, ""), *u = start(&other, "");
    assert_string_equal(stats_of(t).collector, collector_name(f->collector));
    assert_string_equal(stats_of(u).collector, collector_name(other.collector));
    assert_ptr_equal(tn_current_thread(f->heap), t);
    assert_ptr_equal(tn_current_thread(other.heap), u);

    /* To one heap, an object of the other is an address outside it. */
    node *foreign = new_node(&other, u, 5);
    assert_true(tn_pin(u, foreign) && !tn_heap_contains(f->heap, foreign));
    TN_FRAME(t, r, node *holder;);
    r->holder = new_node(f, t, 0);
    TN_SET(t, r->holder, next, foreign);

    tn_blocking_enter(u);
    struct crew *crew = start_crew(&other, 1, keep_collecting, NULL);
    keep_collecting(f, t, 0, NULL);
    tn_blocking_leave(u);
    join_crew(crew);
    assert_int_equal(r->holder->next->value, 5);
    stop(&other);
    collect_every_way(f, t);
}

static void each_request_runs_its_kind_of_collection(struct fixture *f) {
    bool concurrent = f->collector & (CMS | G1);
    tn_thread *t = start(f, "");
    tn_collect(t, TN_COLLECT_YOUNG);
    assert_int_equal(stats_of(t).young_collections, 1);
    assert_int_equal(stats_of(t).full_collections, 0);
    tn_collect(t, TN_COLLECT_EXPLICIT);
    assert_int_equal(count_events(f, TN_EVENT_FULL, "System.gc()"), 1);
    tn_collect(t, TN_COLLECT_CONCURRENT);
    assert_int_equal(stats_of(t).concurrent_cycles, concurrent);
    assert_int_equal(count_events(f, TN_EVENT_REMARK, NULL), concurrent);
    assert_int_equal(stats_of(t).full_collections, concurrent ? 1 : 2);
    tn_collect(t, TN_COLLECT_START_CYCLE);
    AWAIT(t, concurrent ? stats_of(t).concurrent_cycles == 2 : stats_of(t).full_collections == 3);
}

static void explicit_collections_can_be_disabled(struct fixture *f) {
    tn_thread *t = start(f, "-XX:+DisableExplicitGC");
    tn_collect(t, TN_COLLECT_EXPLICIT);
    assert_int_equal(stats_of(t).pauses, 0);
    tn_collect(t, TN_COLLECT_FULL);
    assert_int_equal(stats_of(t).full_collections, 1);
}

static void explicit_collections_can_be_concurrent(struct fixture *f) {
    tn_thread *t = start(f, "-XX:+ExplicitGCInvokesConcurrent");
    tn_collect(t, TN_COLLECT_EXPLICIT);
    assert_int_equal(stats_of(t).concurrent_cycles, 1);
    assert_int_equal(stats_of(t).full_collections, 0);
}

static void statistics_and_events_add_up(struct fixture *f) {
    tn_thread *t = start(f, "-Xmn8m -XX:MaxTenuringThreshold=0");
    TN_FRAME(t, r, vector *kept;);
    r->kept = new_ballast(f, t, 2 * MB);
    churn(f, t, 30 * MB);
    tn_collect(t, TN_COLLECT_FULL);
    tn_stats stats = stats_of(t);
    assert_in_range(stats.allocated_bytes, 32 * MB, 33 * MB);
    assert_in_range(stats.promoted_bytes, 2 * MB, 2 * MB + 256 * KB);
    assert_in_range(stats.used, 2 * MB, 2 * MB + 64 * KB);
    assert_int_equal(stats.used, stats.young_used + stats.old_used);
    assert_int_equal(stats.capacity, stats.young_capacity + stats.old_capacity);
    assert_in_range(stats.max_capacity, 28 * MB, 32 * MB);
    assert_int_equal(stats.pauses, f->event_count);
    assert_int_equal(stats.young_collections, count_events(f, TN_EVENT_YOUNG, NULL));
    assert_int_equal(last_event(f, TN_EVENT_FULL).used_after, stats.used);
    uint64_t total = 0, longest = 0, promoted = 0, previous_end = 0;
    for (const tn_event *e = f->events; e < f->events + f->event_count; e++) {
        assert_true(e->size == sizeof *e && e->start_ns >= previous_end && e->duration_ns > 0);
        assert_true(e->young_after <= e->young_before && e->used_after <= e->capacity);
        previous_end = e->start_ns + e->duration_ns;
        total += e->duration_ns;
        promoted += e->promoted_bytes;
        if (e->duration_ns > longest) longest = e->duration_ns;
    }
    assert_int_equal(stats.pause_total_ns, total);
    assert_int_equal(stats.pause_max_ns, longest);
    assert_int_equal(stats.promoted_bytes, promoted);
}

static void an_older_program_gets_only_the_statistics_it_knows(struct fixture *f) {
    tn_stats stats = {.size = offsetof(tn_stats, max_capacity), .max_capacity = 77};
    tn_get_stats(start(f, ""), &stats);
    assert_true(stats.capacity > 0);
    assert_int_equal(stats.max_capacity, 77);
}

static void the_listener_can_be_removed_and_the_log_redirected(struct fixture *f) {
    tn_thread *t = start(f, "-verbose:gc");
    tn_set_listener(f->heap, NULL, NULL);
    tn_collect(t, TN_COLLECT_EXPLICIT);
    assert_int_equal(f->event_count, 0);
    assert_true(log_has(f, "[Full GC (System.gc())"));
    assert_int_equal(f->log[f->log_length - 1], '\n');
}

struct census {
    struct fixture *f;
    size_t nodes, visits, limit;
    node **found;
};

static bool count_nodes(void *context, void *object) {
    struct census *census = context;
    if (tn_type_of(census->f->t, object) == census->f->node_type) {
        census->nodes++;
        if (((node *)object)->value == 499) *census->found = object;
    }
    return ++census->visits != census->limit;
}

static void a_walk_visits_each_object_once(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    TN_FRAME(t, r, node *old, *young, *found; bytes *large;);
    new_list(f, t, 300);
    r->old = new_list(f, t, 500);
    r->large = new_bytes(f, t, 3 * MB);
    tn_collect(t, TN_COLLECT_FULL);
    r->young = new_list(f, t, 200);
    struct census census = {f, .found = &r->found};
    tn_heap_walk(t, count_nodes, &census);
    assert_int_equal(census.nodes, 700);
    assert_int_equal(census.visits, 701);
    r->old = NULL;
    collect_every_way(f, t);
    assert_true(is_list(r->found, 500));
    census = (struct census){f, .limit = 10, .found = &r->found};
    tn_heap_walk(t, count_nodes, &census);
    assert_int_equal(census.visits, 10);
}

SUITE(TEST_ON(G1, later_sources_of_flags_win), TEST_ON(G1, bad_configurations_are_refused),
      TEST(two_heaps_run_side_by_side), TEST(each_request_runs_its_kind_of_collection),
      TEST(explicit_collections_can_be_disabled),
      TEST_ON(CMS | G1, explicit_collections_can_be_concurrent), TEST(statistics_and_events_add_up),
      TEST(an_older_program_gets_only_the_statistics_it_knows),
      TEST(the_listener_can_be_removed_and_the_log_redirected),
      TEST(a_walk_visits_each_object_once))
