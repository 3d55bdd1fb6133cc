/* HotSpot's policies: tenuring, growing and shrinking, and when a cycle starts. Goals are set so
 * that they are always or never met, whatever the machine's speed. */
#include "support/objects.h"

static void objects_are_promoted_at_the_tenuring_threshold(struct fixture *f) {
    tn_thread *t =
        start_tuned(f, "-Xmn16m -XX:MaxTenuringThreshold=3", "-XX:-UseAdaptiveSizePolicy");
    TN_FRAME(t, r, node *list;);
    r->list = new_list(f, t, 1000);
    for (int pause = 1; pause <= 5; pause++) {
        tn_collect(t, TN_COLLECT_YOUNG);
        assert_int_equal(last_event(f, TN_EVENT_YOUNG).promoted_bytes >= 1000 * sizeof(node),
                         pause == 4);
    }
}

static void a_crowded_survivor_space_lowers_the_threshold(struct fixture *f) {
    tn_thread *t = start(f, "-Xmx64m -Xmn40m -XX:MaxTenuringThreshold=15 "
                            "-XX:+PrintTenuringDistribution -XX:+PrintGCDetails");
    TN_FRAME(t, r, vector *kept;);
    r->kept = new_ballast(f, t, 3 * MB);
    tn_collect(t, TN_COLLECT_YOUNG);
    assert_in_range(stats_of(t).promoted_bytes, 0, 64 * KB);
    tn_collect(t, TN_COLLECT_YOUNG);
    assert_true(log_has(f, "new threshold 1 (max 15)"));
    assert_in_range(stats_of(t).promoted_bytes, 3 * MB, 4 * MB);
}

static void large_objects_are_born_old(struct fixture *f) {
    tn_thread *t = start(f, f->collector == G1 ? "" : "-XX:PretenureSizeThreshold=524296");
    new_bytes(f, t, 512 * KB - sizeof(bytes)); /* exactly half a region is not humongous */
    assert_int_equal(stats_of(t).old_used, 0);
    new_bytes(f, t, 512 * KB - sizeof(bytes) + 1);
    assert_in_range(stats_of(t).old_used, 512 * KB + 8, MB);
    assert_int_equal(stats_of(t).pauses, 0);
}

static size_t count_failures(struct fixture *f) {
    size_t count = 0;
    pthread_mutex_lock(&f->lock);
    for (size_t i = 0; i < f->event_count; i++) count += f->events[i].failed;
    pthread_mutex_unlock(&f->lock);
    return count;
}

static void a_failed_promotion_loses_nothing(struct fixture *f) {
    tn_thread *t = start_tuned(f, "-Xmn20m" VERIFY, "-XX:-ScavengeBeforeFullGC");
    TN_FRAME(t, r, node *list; vector *old;);
    r->old = new_ballast(f, t, 11 * MB);
    tn_collect(t, TN_COLLECT_FULL);
    r->list = new_list(f, t, 13 * MB / sizeof(node));
    tn_collect(t, TN_COLLECT_YOUNG);
    churn(f, t, 4 * MB);
    assert_true(count_failures(f) > 0);
    assert_true(is_list(r->list, 13 * MB / sizeof(node)));
}

static void copies_fail_on_request_and_nothing_is_lost(struct fixture *f) {
    tn_thread *t = start(f, "-XX:+PromotionFailureALot -XX:PromotionFailureALotInterval=2 "
                            "-XX:PromotionFailureALotCount=50 -XX:+G1EvacuationFailureALot "
                            "-XX:G1EvacuationFailureALotInterval=2 "
                            "-XX:G1EvacuationFailureALotCount=50" VERIFY);
    TN_FRAME(t, r, node *list;);
    for (size_t pause = 1; pause <= 4; pause++) {
        r->list = new_list(f, t, 1000);
        tn_collect(t, TN_COLLECT_YOUNG);
        assert_int_equal(count_failures(f), pause / 2);
        assert_true(is_list(r->list, 1000));
    }
}

/* The part of the heap that the free ratios apply to. */
static size_t sized_capacity_after_full(struct fixture *f) {
    tn_collect(f->t, TN_COLLECT_FULL);
    return f->collector == G1 ? stats_of(f->t).capacity : stats_of(f->t).old_capacity;
}

static void a_full_collection_grows_the_heap_to_the_least_free_ratio(struct fixture *f) {
    tn_thread *t = start(f, "-Xms8m -Xmx256m -XX:MinHeapFreeRatio=75 -XX:MaxHeapFreeRatio=76");
    TN_FRAME(t, r, vector *kept;);
    r->kept = new_ballast(f, t, 10 * MB);
    for (int i = 0; i < 4; i++) sized_capacity_after_full(f);
    assert_in_range(sized_capacity_after_full(f), 40 * MB, 48 * MB);
}

static void the_old_generation_shrinks_in_steps(struct fixture *f) {
    tn_thread *t = start(f, "-Xms6m -Xmx256m -Xmn2m");
    TN_FRAME(t, r, vector *kept, *dropped;);
    r->kept = new_ballast(f, t, 6 * MB);
    r->dropped = new_ballast(f, t, 60 * MB);
    size_t capacity = sized_capacity_after_full(f), wanted = 20 * MB; /* 70% free */
    r->dropped = NULL;
    const size_t percents[] = {0, 10, 40, 100};
    for (size_t i = 0; i < COUNT_OF(percents); i++) {
        size_t expected = capacity - (capacity - wanted) * percents[i] / 100;
        capacity = sized_capacity_after_full(f);
        assert_in_range(capacity, expected - 256 * KB, expected + 256 * KB);
    }
    r->kept = NULL;
    assert_int_equal(sized_capacity_after_full(f), 4 * MB); /* the initial size */
}

static void g1_shrinks_at_once_but_not_below_the_initial_size(struct fixture *f) {
    tn_thread *t = start(f, "-Xms8m -Xmx256m");
    TN_FRAME(t, r, vector *kept, *dropped;);
    r->kept = new_ballast(f, t, 6 * MB);
    r->dropped = new_ballast(f, t, 60 * MB);
    assert_in_range(sized_capacity_after_full(f), 110 * MB, 256 * MB);
    r->dropped = NULL;
    assert_in_range(sized_capacity_after_full(f), 20 * MB, 24 * MB);
    r->kept = NULL;
    assert_int_equal(sized_capacity_after_full(f), 8 * MB);
}

static void the_young_generation_follows_the_old_one(struct fixture *f) {
    tn_thread *t = start(f, "-Xms6m -Xmx256m -XX:NewRatio=2");
    TN_FRAME(t, r, vector *kept;);
    r->kept = new_ballast(f, t, 30 * MB);
    size_t young = sized_capacity_after_full(f) / 2, logged = young - young / 10;
    assert_in_range(stats_of(t).young_capacity, logged - 256 * KB, logged + 256 * KB);
}

static tn_stats stats_after_pauses(struct fixture *f, const char *flags, uint64_t pauses) {
    tn_thread *t = start(f, flags);
    while (collections_of(t) < pauses) churn(f, t, 256 * KB);
    tn_stats stats = stats_of(t);
    stop(f);
    return stats;
}

static void the_heap_grows_only_if_the_throughput_goal_is_missed(struct fixture *f) {
    size_t missed = stats_after_pauses(f, "-Xms8m -Xmx96m -XX:GCTimeRatio=1000000", 12).capacity;
    assert_in_range(missed, 20 * MB, 96 * MB);
    if (f->collector == G1) return; /* it takes a ratio of 0 as the default, as HotSpot does */
    size_t met = stats_after_pauses(f, "-Xms8m -Xmx96m -XX:GCTimeRatio=0", 12).capacity;
    assert_in_range(met, 4 * MB, 9 * MB);
}

/* No pause meets a goal of 0 ms, and that goal comes before the one for throughput. */
static void eden_does_not_grow_while_the_pause_goal_is_missed(struct fixture *f) {
    const char *flags = "-Xms8m -Xmx96m -XX:GCTimeRatio=1000000 -XX:MaxGCPauseMillis=0";
    assert_in_range(stats_after_pauses(f, flags, 12).young_capacity, MB, 3 * MB);
}

static void without_adaptive_sizing_eden_keeps_its_size(struct fixture *f) {
    const char *flags = "-Xms8m -Xmx96m -XX:GCTimeRatio=1000000 -XX:-UseAdaptiveSizePolicy";
    assert_int_equal(stats_after_pauses(f, flags, 12).young_capacity,
                     stats_after_pauses(f, flags, 0).young_capacity);
}

static void survivor_spaces_adapt_to_what_survives(struct fixture *f) {
    tn_thread *t = start(f, "-Xmx128m -Xmn24m -XX:GCTimeRatio=1000000 -XX:+PrintGCDetails "
                            "-XX:+PrintTenuringDistribution");
    TN_FRAME(t, r, vector *kept;);
    for (uint64_t pause = 1; pause <= 12; pause++) {
        r->kept = new_ballast(f, t, 5 * MB);
        while (stats_of(t).young_collections < pause) churn(f, t, 64 * KB);
        if (pause == 1) assert_in_range(last_event(f, TN_EVENT_YOUNG).promoted_bytes, MB, 3 * MB);
    }
    assert_true(log_has(f, "new threshold 7 (max 15)"));
    assert_in_range(last_event(f, TN_EVENT_YOUNG).promoted_bytes, 0, 256 * KB);
}

/* The capacity counts one survivor space, so it is the generation's 24 MB less the other. */
static size_t young_capacity_when_all_survives(struct fixture *f, const char *flag) {
    tn_thread *t = start_tuned(f, "-Xms320m -Xmx320m -Xmn24m", flag);
    TN_FRAME(t, r, vector *all;);
    r->all = new_vector(f, t, 256 * MB / (16 * KB));
    for (size_t i = 0; stats_of(t).young_collections < 10; i++)
        TN_SET(t, r->all, items[i], new_bytes(f, t, 16 * KB));
    return stats_of(t).young_capacity;
}

static void survivor_spaces_in_which_nothing_dies_go_to_eden(struct fixture *f) {
    assert_in_range(young_capacity_when_all_survives(f, ""), 22 * MB, 24 * MB);
    stop(f);
    assert_int_equal(young_capacity_when_all_survives(f, "-XX:MinSurvivorRatio=3"), 16 * MB);
}

static tn_status thrash(struct fixture *f, const char *flags) {
    tn_thread *t = start(f, flags);
    TN_FRAME(t, r, node *hoard;);
    for (size_t i = 0;; i++) {
        node *n = tn_alloc(t, f->node_type);
        if (!n) break;
        TN_INIT(t, n, next, r->hoard);
        if (i % 4 == 0) r->hoard = n;
    }
    r->hoard = NULL;
    churn(f, t, 16 * MB);
    return tn_last_error(t)->status;
}

static void the_overhead_limit_ends_thrashing(struct fixture *f) {
    assert_int_equal(thrash(f, "-Xmx8m -XX:GCTimeLimit=0 -XX:GCHeapFreeLimit=20"),
                     TN_ERROR_OVERHEAD_LIMIT);
    assert_true(stats_of(f->t).full_collections >= 5);
    stop(f);
    assert_int_equal(
        thrash(f, "-Xmx8m -XX:GCTimeLimit=0 -XX:GCHeapFreeLimit=20 -XX:-UseGCOverheadLimit"),
        TN_ERROR_HEAP_FULL);
}

static void occupancy_starts_a_cycle(struct fixture *f) {
    tn_thread *t =
        start(f, f->collector == G1 ? "-Xmx64m -Xmn4m -XX:InitiatingHeapOccupancyPercent=25"
                                    : "-Xmx64m -Xmn4m -XX:CMSInitiatingOccupancyFraction=25 "
                                      "-XX:+UseCMSInitiatingOccupancyOnly");
    TN_FRAME(t, r, vector *below, *above;);
    r->below = new_ballast(f, t, 12 * MB);
    churn(f, t, 16 * MB);
    assert_int_equal(stats_of(t).pauses, stats_of(t).young_collections);
    r->above = new_ballast(f, t, 8 * MB);
    churn(f, t, 16 * MB);
    AWAIT(t, stats_of(t).concurrent_cycles > 0);
    assert_int_equal(stats_of(t).full_collections, 0);
}

/* Every other array dies, so no region is free until G1's mixed pauses have copied the rest. */
static void old_garbage_goes_without_a_full_collection(struct fixture *f) {
    tn_thread *t = start(f, "-Xmx64m -Xmn4m -XX:MaxTenuringThreshold=0" VERIFY);
    TN_FRAME(t, r, vector *kept;);
    r->kept = new_ballast(f, t, 24 * MB);
    tn_collect(t, TN_COLLECT_YOUNG);
    for (size_t i = 0; i < tn_length(t, r->kept); i += 2) TN_SET(t, r->kept, items[i], NULL);
    tn_collect(t, TN_COLLECT_CONCURRENT);
    churn(f, t, 48 * MB);
    assert_in_range(stats_of(t).old_used, 12 * MB, 17 * MB);
    assert_int_equal(stats_of(t).mixed_collections > 0, f->collector == G1);
    assert_int_equal(stats_of(t).full_collections, 0);
}

SUITE(TEST(objects_are_promoted_at_the_tenuring_threshold),
      TEST_ON(SERIAL | CMS | G1, a_crowded_survivor_space_lowers_the_threshold),
      TEST_ON(SERIAL | CMS | G1, large_objects_are_born_old),
      TEST(a_failed_promotion_loses_nothing), TEST(copies_fail_on_request_and_nothing_is_lost),
      TEST_ON(SERIAL | CMS | G1, a_full_collection_grows_the_heap_to_the_least_free_ratio),
      TEST_ON(SERIAL | CMS, the_old_generation_shrinks_in_steps),
      TEST_ON(G1, g1_shrinks_at_once_but_not_below_the_initial_size),
      TEST_ON(SERIAL, the_young_generation_follows_the_old_one),
      TEST_ON(PARALLEL | G1, the_heap_grows_only_if_the_throughput_goal_is_missed),
      TEST_ON(PARALLEL, eden_does_not_grow_while_the_pause_goal_is_missed),
      TEST_ON(PARALLEL, without_adaptive_sizing_eden_keeps_its_size),
      TEST_ON(PARALLEL, survivor_spaces_adapt_to_what_survives),
      TEST_ON(PARALLEL, survivor_spaces_in_which_nothing_dies_go_to_eden),
      TEST_ON(PARALLEL, the_overhead_limit_ends_thrashing),
      TEST_ON(CMS | G1, occupancy_starts_a_cycle),
      TEST_ON(CMS | G1, old_garbage_goes_without_a_full_collection))
