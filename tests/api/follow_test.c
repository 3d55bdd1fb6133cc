/* FollowLiveData, by what the heap reports. footprint_test.c has the kernel's view of it. */
#include "support/objects.h"

#define FOLLOW "-XX:+FollowLiveData -Xmx1g "

/* Keeps `live` bytes in a ring of arrays, and replaces them until `total` have been allocated.
 * Returns the largest capacity that the heap had meanwhile. */
static size_t turn_ring(struct fixture *f, size_t live, size_t total) {
    enum { ITEM = 4 * KB };
    size_t most = 0, slots = live / ITEM;
    TN_FRAME(f->t, r, vector *ring;);
    r->ring = new_vector(f, f->t, slots);
    for (size_t i = 0; i < total / ITEM; i++) {
        const bytes *old = r->ring->items[i % slots];
        assert_true(!old || old->items[0] == (unsigned char)(i - slots));
        bytes *item = new_bytes(f, f->t, ITEM - sizeof(bytes) - 8);
        item->items[0] = (unsigned char)i;
        TN_SET(f->t, r->ring, items[i % slots], item);
        size_t capacity = i % 64 ? 0 : stats_of(f->t).capacity;
        if (capacity > most) most = capacity;
    }
    return most;
}

static void a_heap_starts_small_and_garbage_keeps_it_so(struct fixture *f) {
    tn_thread *t = start(f, FOLLOW);
    assert_in_range(stats_of(t).capacity, 6 * MB, 8 * MB);
    assert_string_equal(stats_of(t).target_reason, "initial size");
    churn(f, t, 64 * MB);
    assert_in_range(stats_of(t).old_capacity, 0, 8 * MB);
    assert_int_equal(stats_of(t).pauses, stats_of(t).young_collections);
}

static void old_garbage_is_collected_near_the_target(struct fixture *f) {
    tn_thread *t = start(f, FOLLOW "-Xmn2m");
    assert_in_range(turn_ring(f, 16 * MB, 300 * MB), 32 * MB, 128 * MB);
    tn_stats stats = stats_of(t);
    /* A cycle does not count what replaces the objects that die while it runs. */
    assert_in_range(stats.live_bytes, f->collector & (CMS | G1) ? 1 : 14 * MB, 20 * MB);
    assert_in_range(stats.target_capacity, 24 * MB, 64 * MB);
    if (f->collector & (CMS | G1)) assert_int_equal(stats.full_collections, 0);
    assert_true(stats.full_collections + stats.concurrent_cycles >= 4);
}

static void one_full_collection_shrinks_the_heap_to_its_floor(struct fixture *f) {
    const char *const flags[] = {FOLLOW "-Xms40m", FOLLOW "-Xms80m -XX:MinHeapSize=40m"};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        tn_thread *t = start(f, flags[i]);
        assert_in_range(stats_of(t).capacity, (i + 1) * 38 * MB, (i + 1) * 40 * MB);
        new_ballast(f, t, 96 * MB);
        assert_true(stats_of(t).capacity > 90 * MB);
        tn_collect(t, TN_COLLECT_FULL);
        assert_in_range(stats_of(t).capacity, 38 * MB, 43 * MB);
        assert_string_equal(stats_of(t).target_reason, "MinHeapSize");
        stop(f);
    }
}

static void min_heap_size_works_with_hotspots_sizing_too(struct fixture *f) {
    tn_thread *t = start(f, "-Xmx256m -Xms96m -XX:MinHeapSize=24m -XX:NewRatio=2 -Xmaxf0.5");
    for (int i = 0; i < 5; i++) tn_collect(t, TN_COLLECT_FULL);
    size_t least = f->collector == G1 ? 24 * MB : 16 * MB; /* old has two thirds of it */
    assert_in_range(f->collector == G1 ? stats_of(t).capacity : stats_of(t).old_capacity, least,
                    least + 2 * MB);
    assert_null(stats_of(t).target_reason);
    assert_false(tn_set_soft_max_heap(t, 32 * MB));
    assert_last_error(t, TN_ERROR_INVALID, "FollowLiveData");
}

static void live_data_may_have_nearly_all_of_the_ceiling(struct fixture *f) {
    tn_thread *t = start(f, "-XX:+FollowLiveData -Xmx48m -XX:-UseGCOverheadLimit");
    assert_non_null(tn_alloc_array(t, f->bytes_type, 44 * MB));
    TN_FRAME(t, r, node *list;);
    assert_in_range(fill_heap(f, t, &r->list), 42 * MB, 48 * MB);
    assert_in_range(stats_of(t).capacity, 0, 48 * MB);
}

static void the_soft_maximum_can_be_lowered_and_lifted(struct fixture *f) {
    tn_thread *t = start(f, FOLLOW "-XX:HeapHeadroomPercent=400 -XX:SoftMaxHeapSize=64m -Xmn2m");
    TN_FRAME(t, r, vector *kept;);
    r->kept = new_ballast(f, t, 24 * MB);
    turn_ring(f, 4 * MB, 100 * MB);
    assert_in_range(stats_of(t).target_capacity, 30 * MB, 64 * MB);
    assert_true(tn_set_soft_max_heap(t, 34 * MB));
    assert_in_range(stats_of(t).target_capacity, 30 * MB, 36 * MB);
    assert_true(tn_set_soft_max_heap(t, 8 * MB));
    tn_collect(t, TN_COLLECT_FULL);
    assert_in_range(stats_of(t).capacity, 24 * MB, 34 * MB);
    assert_string_equal(stats_of(t).target_reason, "SoftMaxHeapSize");
    assert_true(tn_set_soft_max_heap(t, 0));
    assert_string_not_equal(stats_of(t).target_reason, "SoftMaxHeapSize");
}

static void a_young_size_that_is_given_binds(struct fixture *f) {
    tn_thread *t = start(f, FOLLOW "-Xmn20m");
    churn(f, t, 100 * MB);
    assert_in_range(stats_of(t).young_collections, 4, 6);
    assert_in_range(stats_of(t).young_capacity, 17 * MB, 20 * MB);
}

static void objects_born_old_bring_collections_about(struct fixture *f) {
    tn_thread *t = start(f, FOLLOW "-Xmn2m");
    for (int i = 0; i < 40; i++) {
        new_vector(f, t, 6 * MB / sizeof(void *));
        assert_in_range(stats_of(t).used, 0, 120 * MB);
    }
}

static void external_memory_is_pressure_long_before_its_limit(struct fixture *f) {
    enum { KEPT = 8 }; /* so long that the owners become old */
    tn_thread *t = start(f, FOLLOW "-Xmn2m -XX:MaxTenuringThreshold=1");
    TN_FRAME(t, r, vector *ring;);
    r->ring = new_vector(f, t, KEPT);
    for (size_t i = 0; i < 600; i++) {
        TN_SET(t, r->ring, items[i % KEPT], new_node(f, t, 0));
        assert_true(tn_external_reserve(t, r->ring->items[i % KEPT], MB));
        assert_in_range(stats_of(t).external_bytes, 0, 200 * MB);
    }
    assert_true(count_caused_by(f, "External Memory") > 0);
}

/* Their owners never grow old by themselves: nothing else is allocated. */
static void dead_loaders_do_not_pile_up(struct fixture *f) {
    tn_thread *t = start(f, FOLLOW "-XX:MetaspaceSize=5m");
    TN_FRAME(t, r, node *owner;);
    for (int i = 0; i < 3000; i++) {
        r->owner = new_node(f, t, i);
        assert_non_null(define_in_new_loader(t, r->owner));
        if (i % 100 == 0 && f->collector & (CMS | G1)) nap(t, 1);
    }
    AWAIT(t, stats_of(t).unloaded_loaders > 0);
}

static void dropped_data_goes_while_the_program_makes_garbage(struct fixture *f) {
    tn_thread *t = start(f, FOLLOW "-Xmn4m");
    {
        TN_FRAME(t, r, vector *dropped;);
        r->dropped = new_ballast(f, t, 48 * MB);
        tn_collect(t, TN_COLLECT_FULL);
    }
    AWAIT(t, (churn(f, t, 2 * MB), stats_of(t).capacity < 24 * MB));
}

static void a_small_heap_finalizes_what_dies_old(struct fixture *f) {
    tn_thread *t = start(f, FOLLOW);
    TN_FRAME(t, r, tn_queue *queue; node *file;);
    r->queue = tn_queue_new(t);
    r->file = new_node(f, t, 0);
    assert_non_null(tn_reference_new(t, TN_FINAL, r->file, r->queue, NULL));
    tn_collect(t, TN_COLLECT_FULL);
    r->file = NULL;
    AWAIT(t, (churn(f, t, 2 * MB), tn_queue_poll(t, r->queue)));
}

/* The young object is reachable only from the dead old one, and the other way round. */
static void an_idle_program_loses_even_what_dead_young_objects_hold(struct fixture *f) {
    tn_thread *t = start(f, FOLLOW);
    {
        TN_FRAME(t, r, node *old, *young;);
        r->old = new_node(f, t, 0);
        TN_SET(t, r->old, other, new_ballast(f, t, 48 * MB));
        tn_collect(t, TN_COLLECT_FULL);
        r->young = new_node(f, t, 1);
        TN_SET(t, r->young, next, r->old);
        TN_SET(t, r->old, next, r->young);
    }
    AWAIT(t, stats_of(t).capacity < 24 * MB);
    assert_true(count_caused_by(f, "Periodic Collection") > 0);
}

static void each_new_target_is_logged_with_its_reason(struct fixture *f) {
    tn_thread *t =
        start(f, FOLLOW "-Xms40m -Xmn4m -XX:+PrintAdaptiveSizePolicy -Xlog:gc+ergo=debug::tags");
    new_ballast(f, t, 64 * MB);
    tn_collect(t, TN_COLLECT_FULL);
    assert_true(log_has(f, "\nHeap target 40M, young 4M, live 0M: MinHeapSize\n"));
    assert_true(log_has(f, "[gc,ergo] GC("));
    assert_true(log_has(f, ") Heap target 40M, young 4M, live 0M: MinHeapSize\n"));
}

/* 30% of the target would be less than the live data. */
static void a_given_threshold_does_not_make_cycles_endless(struct fixture *f) {
    tn_thread *t =
        start(f, f->collector == G1 ? FOLLOW "-Xmn2m -XX:InitiatingHeapOccupancyPercent=30"
                                    : FOLLOW "-Xmn2m -XX:CMSInitiatingOccupancyFraction=30");
    TN_FRAME(t, r, vector *kept;);
    r->kept = new_ballast(f, t, 32 * MB);
    tn_collect(t, TN_COLLECT_FULL);
    tn_stats stats = stats_of(t);
    assert_true(stats.old_used <
                (f->collector == G1 ? stats.capacity : stats.old_capacity) / 100 * 30);
}

/* A fixed threshold of 45% would start one cycle after another. */
static void adaptive_ihop_works_in_a_fixed_heap(struct fixture *f) {
    tn_thread *t = start(f, "-Xms64m -Xmx64m -Xmn2m -XX:+G1UseAdaptiveIHOP");
    TN_FRAME(t, r, vector *kept;);
    r->kept = new_ballast(f, t, 32 * MB);
    tn_collect(t, TN_COLLECT_FULL);
    for (int i = 0; i < 20; i++) churn(f, t, 2 * MB), nap(t, 20); /* the promotion rate falls */
    tn_collect(t, TN_COLLECT_CONCURRENT);
    uint64_t cycles = stats_of(t).concurrent_cycles;
    churn(f, t, 20 * MB);
    tn_collect(t, TN_COLLECT_CONCURRENT);
    assert_int_equal(stats_of(t).concurrent_cycles, cycles + 1);
}

SUITE(TEST(a_heap_starts_small_and_garbage_keeps_it_so),
      TEST(old_garbage_is_collected_near_the_target),
      TEST(one_full_collection_shrinks_the_heap_to_its_floor),
      TEST(min_heap_size_works_with_hotspots_sizing_too),
      TEST(live_data_may_have_nearly_all_of_the_ceiling),
      TEST(the_soft_maximum_can_be_lowered_and_lifted), TEST(a_young_size_that_is_given_binds),
      TEST(objects_born_old_bring_collections_about),
      TEST(external_memory_is_pressure_long_before_its_limit), TEST(dead_loaders_do_not_pile_up),
      TEST(dropped_data_goes_while_the_program_makes_garbage),
      TEST(a_small_heap_finalizes_what_dies_old),
      TEST_ON(PARALLEL | CMS | G1, an_idle_program_loses_even_what_dead_young_objects_hold),
      TEST(each_new_target_is_logged_with_its_reason),
      TEST_ON(CMS | G1, a_given_threshold_does_not_make_cycles_endless),
      TEST_ON(G1, adaptive_ihop_works_in_a_fixed_heap))
