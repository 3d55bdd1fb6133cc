/* Allocation, running out of memory, and memory held outside the heap. */
#include <signal.h>
#include <string.h>

#include "support/objects.h"
#include "support/process.h"

static void reused_memory_is_zeroed(struct fixture *f) {
    static const unsigned char zeroes[3 * MB];
    const char *const flags[] = {"-Xmx16m", "-Xmx16m -XX:-UseTLAB"};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        tn_thread *t = start(f, flags[i]);
        for (int round = 0; round < 4; round++) {
            for (size_t length = 0; length < sizeof zeroes; length += 1 + length / 2) {
                bytes *b = new_bytes(f, t, length);
                assert_int_equal((uintptr_t)b % 8, 0);
                assert_true(!memcmp(b->items, zeroes, length));
                memset(b->items, 0xff, length);
            }
        }
        assert_true(collections_of(t) > 0);
        stop(f);
    }
}

static void unfilled_arrays_still_have_null_references(struct fixture *f) {
    tn_thread *t = start(f, "-Xmx8m" VERIFY);
    churn(f, t, 16 * MB);
    for (size_t length = 1; length < 200000; length *= 3) {
        vector *v = tn_alloc_unfilled(t, f->vector_type, length);
        assert_int_equal(tn_length(t, v), length);
        for (size_t i = 0; i < length; i++) REQUIRE(!v->items[i]);
        bytes *b = tn_alloc_unfilled(t, f->bytes_type, 8 * length);
        assert_int_equal(tn_length(t, b), 8 * length);
        memset(b->items, 0xff, 8 * length);
    }
    collect_every_way(f, t);
}

static void oversized_lengths_are_refused_without_collecting(struct fixture *f) {
    tn_thread *t = start(f, "");
    void *(*const ways[])(tn_thread *, const tn_type *, size_t) = {tn_alloc_slow, tn_alloc_unfilled,
                                                                   tn_try_alloc};
    const size_t lengths[] = {SIZE_MAX, SIZE_MAX / 8, SIZE_MAX / 8 + 2, (size_t)1 << 32};
    new_node(f, t, 0); /* so that the inline path has room to get it wrong */
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        assert_null(tn_alloc_array(t, f->vector_type, lengths[i]));
        assert_last_error(t, TN_ERROR_INVALID, "vector");
        for (size_t j = 0; j < COUNT_OF(ways); j++) {
            assert_null(ways[j](t, f->vector_type, lengths[i]));
            assert_last_error(t, TN_ERROR_INVALID, "vector");
        }
    }
    assert_null(tn_alloc_array(t, f->node_type, 1));
    assert_last_error(t, TN_ERROR_INVALID, "node");
    assert_int_equal(collections_of(t), 0);
}

static void an_object_larger_than_the_heap_fails_cleanly(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    TN_FRAME(t, r, node *list;);
    r->list = new_list(f, t, 100);
    const size_t lengths[] = {33 * MB, UINT32_MAX, 20480 * MB};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        assert_null(tn_alloc_array(t, f->bytes_type, lengths[i]));
        assert_last_error(t, TN_ERROR_HEAP_FULL, "");
    }
    new_bytes(f, t, 16 * MB);
    assert_last_error(t, TN_ERROR_HEAP_FULL, ""); /* success leaves it alone */
    assert_true(is_list(r->list, 100));
}

static void a_full_heap_fails_after_a_full_collection_and_recovers(struct fixture *f) {
    tn_thread *t = start_tuned(f, "-Xms4m -Xmx16m", "-XX:-UseGCOverheadLimit");
    TN_FRAME(t, r, node *kept, *hoard;);
    r->kept = new_list(f, t, 1000);
    for (int round = 0; round < 3; round++) {
        assert_in_range(fill_heap(f, t, &r->hoard), 11 * MB, 16 * MB);
        assert_last_error(t, TN_ERROR_HEAP_FULL, "");
        uint64_t fulls = stats_of(t).full_collections;
        assert_null(tn_alloc_array(t, f->bytes_type, 6 * MB));
        assert_true(stats_of(t).full_collections > fulls);
        r->hoard = NULL;
        churn(f, t, 20 * MB);
        assert_true(is_list(r->kept, 1000));
    }
}

static void every_maker_fails_cleanly_in_a_full_heap(struct fixture *f) {
    tn_thread *t = start_tuned(f, "-Xmx8m", "-XX:-UseGCOverheadLimit");
    TN_FRAME(t, r, node *hoard;);
    fill_heap(f, t, &r->hoard);
    for (node *n; (n = tn_alloc(t, f->node_type)); r->hoard = n) TN_INIT(t, n, next, r->hoard);
    assert_null(tn_clone(t, r->hoard));
    assert_null(tn_reference_new(t, TN_WEAK, r->hoard, NULL, NULL));
    assert_last_error(t, TN_ERROR_HEAP_FULL, "");
    r->hoard = NULL;
    assert_non_null(tn_queue_new(t));
}

static void hoard_and_drop(struct fixture *f, tn_thread *t, size_t index, void *context) {
    (void)index, (void)context;
    for (int round = 0; round < 2; round++) {
        TN_FRAME(t, r, node *hoard;);
        size_t added = fill_heap(f, t, &r->hoard), nodes = 0;
        REQUIRE(tn_last_error(t)->status == TN_ERROR_HEAP_FULL);
        for (node *n = r->hoard; n; n = n->next) nodes++;
        REQUIRE(nodes == added / KB || nodes == added / KB + 1);
    }
}

static void threads_run_out_of_memory_together(struct fixture *f) {
    tn_thread *t = start_tuned(f, "-Xmx8m", "-XX:-UseGCOverheadLimit");
    join_crew(start_crew(f, 4, hoard_and_drop, NULL));
    assert_non_null(new_ballast(f, t, 4 * MB));
}

static void try_alloc_never_collects(struct fixture *f) {
    tn_thread *t = start(f, "-Xmx8m");
    node *unrooted = new_node(f, t, 7);
    size_t count = 0;
    while (tn_try_alloc(t, f->bytes_type, KB)) count++;
    assert_in_range(count, 500, 8 * KB);
    assert_last_error(t, TN_ERROR_WOULD_COLLECT, "");
    assert_int_equal(stats_of(t).pauses, 0);
    assert_int_equal(unrooted->value, 7);
    tn_collect(t, TN_COLLECT_FULL);
    assert_non_null(tn_try_alloc(t, f->node_type, 0));
}

static void a_clone_needs_no_root_and_has_its_own_identity(struct fixture *f) {
    tn_thread *t = start(f, "-XX:+ScavengeALot" VERIFY);
    node *original = new_list(f, t, 3);
    uint32_t hash = tn_identity_hash(t, original);
    tn_update_bits(t, original, 15, 9);
    node *copy = tn_clone(t, original);
    assert_true(is_list(copy, 3));
    assert_int_not_equal(tn_identity_hash(t, copy), hash);
    assert_int_equal(tn_bits(t, copy), 0);
}

static void a_clone_born_old_keeps_its_young_elements(struct fixture *f) {
    enum { LENGTH = 300000 };
    tn_thread *t = start(f, "-Xmn2m" VERIFY);
    TN_FRAME(t, r, vector *v;);
    r->v = new_vector(f, t, LENGTH);
    TN_INIT(t, r->v, items[LENGTH - 1], new_list(f, t, 5));
    r->v = tn_clone(t, r->v);
    collect_every_way(f, t);
    assert_true(is_list(r->v->items[LENGTH - 1], 5));
}

static void exhaust(struct fixture *f, const char *flags) {
    tn_thread *t = start(f, flags);
    TN_FRAME(t, r, node *hoard;);
    fill_heap(f, t, &r->hoard);
}
static void exhaust_and_exit(struct fixture *f) {
    exhaust(f, "-Xmx8m -XX:+ExitOnOutOfMemoryError -Xloggc:/dev/stderr");
}
static void exhaust_and_crash(struct fixture *f) {
    exhaust(f, "-Xmx8m -XX:+CrashOnOutOfMemoryError");
}

static void flags_end_the_process_when_memory_runs_out(struct fixture *f) {
    struct outcome outcome = run_in_child(f, exhaust_and_exit);
    assert_int_equal(outcome.exit_status, 3); /* as HotSpot */
    assert_contains(outcome.errors, "OutOfMemoryError");
    outcome = run_in_child(f, exhaust_and_crash);
    assert_int_equal(outcome.signal, SIGABRT);
    assert_contains(outcome.errors, "OutOfMemoryError");
}

static void small_wrappers_of_large_buffers_cause_collections(struct fixture *f) {
    tn_thread *t = start(f, "-XX:MaxDirectMemorySize=10m -XX:+DisableExplicitGC");
    for (int i = 0; i < 100; i++) {
        assert_true(tn_external_reserve(t, new_node(f, t, i), MB));
        assert_in_range(stats_of(t).external_bytes, MB, 10 * MB);
    }
    assert_true(collections_of(t) >= 9);
    tn_collect(t, TN_COLLECT_FULL);
    assert_int_equal(stats_of(t).external_bytes, 0);
}

static void the_external_limit_collects_before_it_fails(struct fixture *f) {
    tn_thread *t = start(f, "-XX:MaxDirectMemorySize=10m");
    TN_FRAME(t, r, node *owner;);
    r->owner = new_node(f, t, 0);
    assert_true(tn_external_reserve(t, r->owner, 6 * MB));
    assert_true(tn_external_reserve(t, NULL, 4 * MB));
    assert_int_equal(collections_of(t), 0);
    assert_false(tn_external_reserve(t, NULL, 1));
    assert_last_error(t, TN_ERROR_EXTERNAL_FULL, "MaxDirectMemorySize");
    assert_true(stats_of(t).full_collections > 0);
    assert_false(tn_external_reserve(t, NULL, SIZE_MAX));
    assert_int_equal(stats_of(t).external_bytes, 10 * MB);
    r->owner = NULL; /* old by now */
    assert_true(tn_external_reserve(t, NULL, 6 * MB));
    assert_true(tn_external_release(t, 10 * MB));
    assert_int_equal(stats_of(t).external_bytes, 0);
}

SUITE(TEST(reused_memory_is_zeroed), TEST(unfilled_arrays_still_have_null_references),
      TEST(oversized_lengths_are_refused_without_collecting),
      TEST(an_object_larger_than_the_heap_fails_cleanly),
      TEST(a_full_heap_fails_after_a_full_collection_and_recovers),
      TEST(every_maker_fails_cleanly_in_a_full_heap), TEST(threads_run_out_of_memory_together),
      TEST(try_alloc_never_collects), TEST(a_clone_needs_no_root_and_has_its_own_identity),
      TEST(a_clone_born_old_keeps_its_young_elements),
      TEST(flags_end_the_process_when_memory_runs_out),
      TEST(small_wrappers_of_large_buffers_cause_collections),
      TEST(the_external_limit_collects_before_it_fails))
