/* Loaders, unloading, and the limits of metaspace. */
#include <stdio.h>
#include <string.h>

#include "support/objects.h"

static uint64_t unloaded_after(tn_thread *t, tn_collection way) {
    tn_collect(t, way);
    return stats_of(t).unloaded_loaders;
}

static void a_loader_lives_as_long_as_its_owner_or_an_instance(struct fixture *f) {
    const tn_collection ways[] = {TN_COLLECT_FULL, TN_COLLECT_CONCURRENT};
    tn_thread *t = start(f, VERIFY);
    TN_FRAME(t, r, node *owner, *instance;);
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        r->owner = new_list(f, t, 5);
        const tn_type *type = define_in_new_loader(t, r->owner);
        char *metadata = tn_loader_alloc(t, tn_type_loader(type), 100);
        assert_int_equal((uintptr_t)metadata % 16, 0);
        memcpy(metadata, "bytecode", 9);
        collect_every_way(f, t);
        assert_int_equal(stats_of(t).unloaded_loaders, i);

        r->instance = tn_alloc(t, type);
        r->owner = NULL;
        assert_int_equal(unloaded_after(t, ways[i]), i); /* by a young instance */
        collect_every_way(f, t);
        assert_int_equal(stats_of(t).unloaded_loaders, i);
        assert_true(is_list(tn_loader_owner(t, tn_type_loader(tn_type_of(t, r->instance))), 5));
        assert_string_equal(metadata, "bytecode");

        size_t used = stats_of(t).metaspace_used;
        r->instance = NULL;
        assert_int_equal(unloaded_after(t, ways[i]), i + 1);
        assert_true(stats_of(t).metaspace_used + 100 < used);
    }
}

static void a_loader_whose_owner_is_its_own_instance_is_unloaded(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    TN_FRAME(t, r, node *owner;);
    r->owner = new_node(f, t, 0);
    const tn_type *type = define_in_new_loader(t, r->owner);
    TN_SET(t, r->owner, next, tn_alloc(t, type));
    assert_int_equal(unloaded_after(t, TN_COLLECT_FULL), 0);
    r->owner = NULL;
    assert_int_equal(unloaded_after(t, TN_COLLECT_CONCURRENT), 1);
}

static void unloading_can_be_turned_off(struct fixture *f) {
    tn_thread *t = start(f, "-XX:-ClassUnloading" VERIFY);
    TN_FRAME(t, r, node *owner;);
    r->owner = new_node(f, t, 0);
    const tn_type *type = define_in_new_loader(t, r->owner);
    r->owner = NULL;
    collect_every_way(f, t);
    assert_int_equal(stats_of(t).unloaded_loaders, 0);
    assert_string_equal(tn_type_name(type), "loaded");
}

/* Returns false if metaspace is full. The loader's owner goes on the list in the root `owners`. */
static bool load(struct fixture *f, node **owners, size_t metadata_bytes) {
    node *owner = new_node(f, f->t, 0);
    TN_INIT(f->t, owner, next, *owners);
    *owners = owner;
    const tn_type *type = define_in_new_loader(f->t, owner);
    unsigned char *metadata =
        type ? tn_loader_alloc(f->t, tn_type_loader(type), metadata_bytes) : NULL;
    if (!metadata) return false;
    assert_true(!metadata[0] && !metadata[metadata_bytes - 1]);
    memset(metadata, 0xff, metadata_bytes);
    return true;
}

static void passing_metaspace_size_starts_a_collection(struct fixture *f) {
    tn_thread *t = start(f, "-XX:MetaspaceSize=8m -XX:+PrintGCDetails");
    TN_FRAME(t, r, node *owner;);
    for (int i = 0; i < 160; i++) {
        if (i == 30) assert_int_equal(stats_of(t).pauses, 0);
        r->owner = NULL;
        assert_true(load(f, &r->owner, 64 * KB));
    }
    AWAIT(t, stats_of(t).pauses > 0);
    if (f->collector == CMS) {
        AWAIT(t, stats_of(t).concurrent_cycles > 0);
    } else {
        assert_true(log_has(f, f->collector == G1 ? "(Metadata GC Threshold) (young) (initial-mark)"
                                                  : "Full GC (Metadata GC Threshold)"));
    }
    if (f->collector & (CMS | G1))
        assert_int_equal(stats_of(t).full_collections, 0);
    else
        assert_true(stats_of(t).unloaded_loaders > 30);
}

static void the_threshold_rises_with_live_metadata(struct fixture *f) {
    tn_thread *t = start(f, "-XX:MetaspaceSize=1m");
    TN_FRAME(t, r, node *owners;);
    for (int i = 0; i < 512; i++) assert_true(load(f, &r->owners, 64 * KB));
    assert_in_range(stats_of(t).full_collections, 2, 12);
    assert_in_range(stats_of(t).metaspace_used, 32 * MB, 34 * MB);
    assert_in_range(stats_of(t).metaspace_committed, stats_of(t).metaspace_used, 80 * MB);
}

static void a_full_metaspace_fails_after_a_last_ditch_and_recovers(struct fixture *f) {
    tn_thread *t = start(f, "-XX:MaxMetaspaceSize=16m");
    TN_FRAME(t, r, node *owners;);
    for (int round = 0; round < 2; round++) {
        size_t loaded = 0;
        while (load(f, &r->owners, 60 * KB)) loaded++;
        assert_last_error(t, TN_ERROR_METASPACE_FULL, "etaspace");
        assert_in_range(loaded, 150, 16 * MB / (60 * KB));
        assert_true(stats_of(t).metaspace_committed <= 16 * MB);
        assert_string_equal(last_event(f, TN_EVENT_FULL).cause, "Last ditch collection");
        r->owners = NULL;
    }
    assert_null(tn_loader_alloc(t, NULL, SIZE_MAX));
    assert_null(tn_loader_alloc(t, NULL, SIZE_MAX - 4096));
    assert_non_null(tn_loader_alloc(t, NULL, MB));
}

static size_t define_until_refused(tn_thread *t, size_t most) {
    size_t count = 0;
    while (count < most && tn_define_record(t, "permanent", 16, NULL, 0)) count++;
    return count;
}

static void the_class_space_limits_types_only_if_it_is_used(struct fixture *f) {
    tn_thread *t = start(f, "-XX:CompressedClassSpaceSize=1m -XX:+PrintHeapAtGC");
    assert_in_range(define_until_refused(t, 50000), 1000, 49999);
    assert_last_error(t, TN_ERROR_METASPACE_FULL, "lass");
    assert_non_null(tn_loader_alloc(t, NULL, 2 * MB));
    assert_true(log_has(f, " Metaspace ") && log_has(f, " class space "));
    stop(f);
    t = start(f, "-XX:CompressedClassSpaceSize=1m -XX:-UseCompressedClassPointers "
                 "-XX:+PrintHeapAtGC");
    assert_int_equal(define_until_refused(t, 50000), 50000);
    tn_collect(t, TN_COLLECT_FULL);
    assert_true(log_has(f, " Metaspace ") && !log_has(f, " class space "));
}

static void the_log_has_the_real_figures(struct fixture *f) {
    tn_thread *t = start(f, "-XX:+PrintHeapAtGC -XX:InitialBootClassLoaderMetaspaceSize=10m");
    assert_non_null(tn_loader_alloc(t, NULL, 3 * MB));
    tn_stats stats = stats_of(t);
    assert_in_range(stats.metaspace_used, 3 * MB, 3 * MB + 64 * KB);
    assert_in_range(stats.metaspace_committed, 10 * MB, 12 * MB);
    tn_collect(t, TN_COLLECT_FULL);
    char used[64], committed[64];
    snprintf(used, sizeof used, "Metaspace       used %zuK, ", stats.metaspace_used / KB);
    snprintf(committed, sizeof committed, "committed %zuK, ", stats.metaspace_committed / KB);
    assert_true(log_has(f, used) && log_has(f, committed));
}

static void load_and_drop(struct fixture *f, tn_thread *t, size_t index, void *context) {
    (void)index, (void)context;
    TN_FRAME(t, r, node *owner, *recent[8];);
    for (long i = 0; i < 5000; i++) {
        r->owner = new_node(f, t, i);
        const tn_type *type = define_in_new_loader(t, r->owner);
        REQUIRE(type);
        node *evicted = r->recent[i % 8];
        REQUIRE(!evicted ||
                ((node *)tn_loader_owner(t, tn_type_loader(tn_type_of(t, evicted))))->value ==
                    i - 8);
        r->recent[i % 8] = tn_alloc(t, type);
    }
}

static void threads_define_and_drop_types_in_a_small_metaspace(struct fixture *f) {
    tn_thread *t = start(f, "-XX:MetaspaceSize=1m -XX:MaxMetaspaceSize=3m "
                            "-XX:InitialBootClassLoaderMetaspaceSize=256k");
    join_crew(start_crew(f, 4, load_and_drop, NULL));
    assert_true(stats_of(t).unloaded_loaders > 0);
    assert_int_equal(unloaded_after(t, TN_COLLECT_FULL), 20000);
}

SUITE(TEST(a_loader_lives_as_long_as_its_owner_or_an_instance),
      TEST(a_loader_whose_owner_is_its_own_instance_is_unloaded), TEST(unloading_can_be_turned_off),
      TEST(passing_metaspace_size_starts_a_collection),
      TEST_ON(SERIAL | PARALLEL, the_threshold_rises_with_live_metadata),
      TEST(a_full_metaspace_fails_after_a_last_ditch_and_recovers),
      TEST(the_class_space_limits_types_only_if_it_is_used), TEST(the_log_has_the_real_figures),
      TEST(threads_define_and_drop_types_in_a_small_metaspace))
