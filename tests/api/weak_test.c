/* References, queues, ephemerons and weak handles. */
#include "support/objects.h"

/* The collections that can find a dead object: a young one if it is young, the others if old. */
static const tn_collection ways[] = {TN_COLLECT_YOUNG, TN_COLLECT_CONCURRENT, TN_COLLECT_FULL};

static void age_for(tn_thread *t, tn_collection way) {
    if (way != TN_COLLECT_YOUNG) tn_collect(t, TN_COLLECT_FULL);
}

static long value_of(const void *n) {
    REQUIRE(n);
    return ((const node *)n)->value;
}

static size_t drain(tn_thread *t, tn_queue *queue) {
    size_t count = 0;
    while (tn_queue_poll(t, queue)) count++;
    return count;
}

static void weak_things_follow_a_live_object_and_drop_a_dead_one(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    TN_FRAME(t, r, node *n, *tag; tn_queue *queue; tn_reference *weak, *phantom; tn_ephemeron *e;);
    r->queue = tn_queue_new(t);
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        r->n = new_node(f, t, 1);
        r->tag = new_node(f, t, 2);
        r->weak = tn_reference_new(t, TN_WEAK, r->n, r->queue, NULL);
        r->phantom = tn_reference_new(t, TN_PHANTOM, r->n, r->queue, r->tag);
        r->e = tn_ephemeron_new(t, r->n, r->n);
        r->tag = NULL;
        tn_weak_handle *handle = tn_weak_handle_new(t, r->n);
        age_for(t, ways[i]);
        tn_collect(t, ways[i]);
        assert_ptr_equal(tn_reference_get(t, r->weak), r->n);
        assert_ptr_equal(tn_weak_handle_get(t, handle), r->n);
        assert_ptr_equal(tn_ephemeron_key(t, r->e), r->n);
        assert_ptr_equal(tn_ephemeron_get(t, r->e), r->n);
        assert_null(tn_reference_get(t, r->phantom));
        assert_null(tn_queue_poll(t, r->queue));

        r->n = NULL;
        tn_collect(t, ways[i]);
        assert_null(tn_reference_get(t, r->weak));
        assert_null(tn_weak_handle_get(t, handle));
        assert_null(tn_ephemeron_key(t, r->e));
        assert_null(tn_ephemeron_get(t, r->e));
        assert_int_equal(value_of(tn_reference_attachment(t, r->phantom)), 2);
        assert_int_equal(drain(t, r->queue), 2);
        collect_every_way(f, t);
        assert_null(tn_queue_poll(t, r->queue));
        tn_weak_handle_free(t, handle);
    }
}

static void a_cleared_or_unreachable_reference_is_not_enqueued(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    TN_FRAME(t, r, tn_queue *queue; node *n; tn_reference *cleared[4];);
    r->queue = tn_queue_new(t);
    r->n = new_node(f, t, 0);
    tn_weak_handle *watch = tn_weak_handle_new(t, r->n);
    tn_reference_new(t, TN_WEAK, r->n, r->queue, NULL);
    for (tn_strength s = TN_SOFT; s <= TN_PHANTOM; s++) {
        r->cleared[s] = tn_reference_new(t, s, r->n, r->queue, NULL);
        tn_reference_clear(t, r->cleared[s]);
        assert_null(tn_reference_get(t, r->cleared[s]));
    }
    r->n = NULL;
    collect_every_way(f, t);
    assert_null(tn_queue_poll(t, r->queue));
    assert_null(tn_weak_handle_get(t, watch));
}

static void bad_references_are_refused(struct fixture *f) {
    tn_thread *t = start(f, "");
    assert_null(tn_reference_new(t, TN_FINAL, new_node(f, t, 0), NULL, NULL));
    assert_last_error(t, TN_ERROR_INVALID, "queue");
    assert_null(tn_reference_new(t, (tn_strength)9, new_node(f, t, 0), NULL, NULL));
    assert_last_error(t, TN_ERROR_INVALID, "");
}

static void what_is_outside_the_heap_never_dies(struct fixture *f) {
    static const node constant;
    tn_thread *t = start(f, VERIFY);
    TN_FRAME(t, r, tn_reference *weak, *empty; tn_ephemeron *e;);
    r->weak = tn_reference_new(t, TN_WEAK, &constant, NULL, NULL);
    r->empty = tn_reference_new(t, TN_WEAK, NULL, NULL, NULL);
    r->e = tn_ephemeron_new(t, &constant, new_list(f, t, 3));
    tn_weak_handle *handle = tn_weak_handle_new(t, &constant);
    collect_every_way(f, t);
    assert_ptr_equal(tn_reference_get(t, r->weak), &constant);
    assert_null(tn_reference_get(t, r->empty));
    assert_ptr_equal(tn_weak_handle_get(t, handle), &constant);
    assert_true(is_list(tn_ephemeron_get(t, r->e), 3));
}

static void makers_keep_their_arguments_alive(struct fixture *f) {
    tn_thread *t = start(f, "-XX:+FullGCALot" VERIFY);
    node *n = new_list(f, t, 2);
    tn_reference *reference = tn_reference_new(t, TN_WEAK, n, NULL, n->next);
    assert_true(is_list(tn_reference_get(t, reference), 2));
    assert_true(is_list(tn_reference_attachment(t, reference), 1));
    n = new_list(f, t, 2);
    tn_ephemeron *e = tn_ephemeron_new_value(t, n->next, (uintptr_t)n);
    assert_true(is_list(tn_ephemeron_key(t, e), 1));
    assert_true(is_list((node *)tn_ephemeron_get_value(t, e), 2));
}

static void finalization_comes_after_weak_and_before_phantom(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    TN_FRAME(t, r, node *n; tn_queue *queue; tn_reference *weak, *phantom; tn_ephemeron *e;);
    r->queue = tn_queue_new(t);
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        r->n = new_list(f, t, 10);
        r->weak = tn_reference_new(t, TN_WEAK, r->n, NULL, NULL);
        r->phantom = tn_reference_new(t, TN_PHANTOM, r->n, r->queue, NULL);
        node *value = new_list(f, t, 3);
        r->e = tn_ephemeron_new(t, r->n->next, value);
        tn_reference_new(t, TN_FINAL, r->n, r->queue, NULL); /* it keeps itself alive */
        tn_weak_handle *handle = tn_weak_handle_new(t, r->n);
        age_for(t, ways[i]);
        r->n = NULL;
        tn_collect(t, ways[i]);
        assert_null(tn_reference_get(t, r->weak));
        collect_every_way(f, t); /* while it waits in the queue */
        tn_reference *final = tn_queue_poll(t, r->queue);
        assert_true(final && final != r->phantom);
        assert_true(is_list(tn_reference_get(t, final), 10));
        assert_ptr_equal(tn_weak_handle_get(t, handle), tn_reference_get(t, final));
        assert_true(is_list(tn_ephemeron_get(t, r->e), 3));
        assert_null(tn_queue_poll(t, r->queue));

        tn_collect(t, TN_COLLECT_FULL);
        assert_ptr_equal(tn_queue_poll(t, r->queue), r->phantom);
        assert_null(tn_queue_poll(t, r->queue));
        assert_null(tn_weak_handle_get(t, handle));
        assert_null(tn_ephemeron_get(t, r->e));
    }
}

static void a_cycle_of_finalizable_objects_is_delivered_once(struct fixture *f) {
    enum { RING = 100 };
    tn_thread *t = start(f, VERIFY);
    TN_FRAME(t, r, node *first, *n; tn_queue *queue;);
    r->queue = tn_queue_new(t);
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        for (r->n = r->first = new_list(f, t, RING);; r->n = r->n->next) {
            assert_non_null(tn_reference_new(t, TN_FINAL, r->n, r->queue, NULL));
            if (!r->n->next) break;
        }
        TN_SET(t, r->n, next, r->first);
        age_for(t, ways[i]);
        r->n = r->first = NULL;
        tn_collect(t, ways[i]);
        int deliveries[RING] = {0};
        for (tn_reference *final; (final = tn_queue_poll(t, r->queue));) {
            r->n = tn_reference_get(t, final); /* and so the ring lives again */
            assert_int_equal(r->n->next->value, (r->n->value + RING - 1) % RING);
            deliveries[r->n->value]++;
        }
        for (size_t j = 0; j < RING; j++) assert_int_equal(deliveries[j], 1);
        collect_every_way(f, t);
        r->n = NULL;
        collect_every_way(f, t);
        assert_null(tn_queue_poll(t, r->queue));
    }
}

static void a_queue_gives_the_oldest_first(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    TN_FRAME(t, r, tn_queue *queue; tn_reference *references[5];);
    r->queue = tn_queue_new(t);
    for (size_t i = 0; i < 5; i++) {
        node *doomed = new_node(f, t, 0);
        r->references[i] = tn_reference_new(t, TN_WEAK, doomed, r->queue, NULL);
        tn_collect(t, i == 1 ? TN_COLLECT_FULL : TN_COLLECT_YOUNG);
    }
    for (size_t i = 0; i < 5; i++) assert_ptr_equal(tn_queue_poll(t, r->queue), r->references[i]);
    assert_null(tn_queue_wait(t, r->queue, 0));
    assert_null(tn_queue_wait(t, r->queue, 5));
}

static void await_one(struct fixture *f, tn_thread *t, size_t index, void *queue) {
    (void)f;
    tn_reference *final = tn_queue_wait(t, tn_handle_get(t, queue), index ? -1 : INT64_MAX);
    REQUIRE(final && is_list(tn_reference_get(t, final), 4));
}

static void waiting_threads_wake_and_do_not_hold_up_collections(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    tn_handle *queue = tn_handle_new(t, tn_queue_new(t));
    struct crew *crew = start_crew(f, 3, await_one, queue);
    nap(t, 10);
    collect_every_way(f, t);
    for (int i = 0; i < 3; i++) {
        node *doomed = new_list(f, t, 4);
        tn_reference_new(t, TN_FINAL, doomed, tn_handle_get(t, queue), NULL);
    }
    tn_collect(t, TN_COLLECT_FULL);
    join_crew(crew);
}

static void many_references_are_each_processed_once(struct fixture *f) {
    enum { COUNT = 40000 };
    tn_thread *t = start(f, "-Xmx64m -Xmn40m -XX:SurvivorRatio=2 -XX:+PrintGCDetails "
                            "-XX:+PrintReferenceGC");
    TN_FRAME(t, r, tn_queue *queue; vector *references, *targets;);
    r->queue = tn_queue_new(t);
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        r->references = new_vector(f, t, COUNT);
        r->targets = new_vector(f, t, COUNT);
        for (size_t i = 0; i < COUNT; i++) {
            TN_SET(t, r->targets, items[i], new_node(f, t, (long)i));
            TN_SET(t, r->references, items[i],
                   tn_reference_new(t, TN_WEAK + i % 3, r->targets->items[i], r->queue, NULL));
        }
        age_for(t, ways[way]);
        for (size_t i = 0; i < COUNT; i += 2) TN_SET(t, r->targets, items[i], NULL);
        tn_collect(t, ways[way]);
        assert_int_equal(drain(t, r->queue), COUNT / 2);
        for (size_t i = 0; i < COUNT; i++) {
            void *referent = tn_reference_get(t, r->references->items[i]);
            bool held = TN_WEAK + i % 3 == TN_FINAL || (TN_WEAK + i % 3 == TN_WEAK && i % 2);
            assert_true(held ? value_of(referent) == (long)i : !referent);
            tn_reference_clear(t, r->references->items[i]);
        }
        tn_collect(t, TN_COLLECT_FULL);
    }
    assert_true(log_has(f, "[SoftReference, 0 refs") && log_has(f, "[WeakReference, ") &&
                log_has(f, "[FinalReference, ") && log_has(f, "[PhantomReference, "));
}

static void an_idle_soft_reference_outlives_one_collection(struct fixture *f) {
    tn_thread *t = start_tuned(f, "-XX:SoftRefLRUPolicyMSPerMB=0", "-XX:-ScavengeBeforeFullGC");
    TN_FRAME(t, r, tn_reference *idle, *used;);
    r->idle = tn_reference_new(t, TN_SOFT, new_node(f, t, 1), NULL, NULL);
    tn_weak_handle *watch = tn_weak_handle_new(t, tn_reference_get(t, r->idle));
    r->used = tn_reference_new(t, TN_SOFT, new_node(f, t, 2), NULL, NULL);
    for (int collection = 0; collection < 3; collection++) {
        nap(t, 3); /* the policy counts milliseconds */
        tn_collect(t, TN_COLLECT_FULL);
        assert_int_equal(tn_weak_handle_get(t, watch) != NULL, collection == 0);
        assert_int_equal(value_of(tn_reference_get(t, r->used)), 2);
    }
    assert_null(tn_reference_get(t, r->idle));
}

static void soft_references_stay_until_memory_runs_out(struct fixture *f) {
    tn_thread *t =
        start_tuned(f, "-Xmx16m -XX:SoftRefLRUPolicyMSPerMB=1000000", "-XX:-UseGCOverheadLimit");
    TN_FRAME(t, r, tn_reference *soft, *weak; node *hoard;);
    r->soft = tn_reference_new(t, TN_SOFT, new_ballast(f, t, 6 * MB), NULL, NULL);
    r->weak = tn_reference_new(t, TN_WEAK, tn_reference_get(t, r->soft), NULL, NULL);
    nap(t, 3);
    collect_every_way(f, t);
    assert_non_null(tn_reference_get(t, r->weak)); /* softly reachable is not weakly reachable */
    assert_in_range(fill_heap(f, t, &r->hoard), 11 * MB, 16 * MB);
    assert_null(tn_reference_get(t, r->soft));
    assert_null(tn_reference_get(t, r->weak));
}

static void a_soft_cache_never_runs_out_of_memory(struct fixture *f) {
    tn_thread *t = start(f, "-Xmx16m");
    TN_FRAME(t, r, vector *cache;);
    r->cache = new_vector(f, t, 400);
    for (size_t i = 0; i < 400; i++) {
        tn_reference *entry = tn_reference_new(t, TN_SOFT, new_bytes(f, t, 200 * KB), NULL, NULL);
        assert_non_null(entry);
        TN_SET(t, r->cache, items[i], entry);
    }
}

static void an_ephemeron_can_be_changed_while_its_key_lives(struct fixture *f) {
    tn_thread *t = start_with(f, VERIFY, (tn_config){.encoding = tn_encoding_low_tags(1 << 2)});
    TN_FRAME(t, r, node *key, *n; tn_ephemeron *pointer, *value;);
    r->key = new_node(f, t, 0);
    r->pointer = tn_ephemeron_new(t, r->key, NULL);
    r->value = tn_ephemeron_new_value(t, r->key, 1001);
    collect_every_way(f, t);
    assert_int_equal(tn_ephemeron_get_value(t, r->value), 1001);
    r->n = new_list(f, t, 5);
    tn_ephemeron_set(t, r->pointer, r->n);
    r->n = new_list(f, t, 6);
    tn_ephemeron_set_value(t, r->value, (uintptr_t)r->n | 2);
    r->n = NULL;
    collect_every_way(f, t);
    assert_true(is_list(tn_ephemeron_get(t, r->pointer), 5));
    assert_true(is_list((node *)(tn_ephemeron_get_value(t, r->value) - 2), 6));
    r->key = NULL;
    tn_collect(t, TN_COLLECT_FULL);
    tn_ephemeron_set(t, r->pointer, r->value);
    tn_ephemeron_set_value(t, r->value, 1001);
    assert_null(tn_ephemeron_get(t, r->pointer));
    assert_int_equal(tn_ephemeron_get_value(t, r->value), 0);
}

/* A lookup makes a dying entry strong again, in any phase of a cycle. */
static void weak_handles_make_an_intern_table(struct fixture *f) {
    enum { SYMBOLS = 5000, KEPT = 500 };
    tn_weak_handle *table[SYMBOLS] = {0};
    tn_thread *t = start(f, "-Xmn2m -XX:MaxTenuringThreshold=0 -XX:+VerifyDuringGC");
    TN_FRAME(t, r, vector *recent; node *slow_to_mark;);
    r->slow_to_mark = new_list(f, t, 50000);
    r->recent = new_vector(f, t, KEPT);
    size_t made = 0;
    for (size_t i = 0; i < 60000; i++) {
        if (i % 6000 == 0) tn_collect(t, TN_COLLECT_START_CYCLE);
        size_t name = i * 7919 % SYMBOLS;
        node *symbol = table[name] ? tn_weak_handle_get(t, table[name]) : NULL;
        if (!symbol) {
            if (table[name]) tn_weak_handle_free(t, table[name]);
            table[name] = tn_weak_handle_new(t, symbol = new_node(f, t, (long)name));
            made++;
        }
        node *evicted = tn_exchange(t, r->recent, &r->recent->items[i % KEPT], symbol);
        REQUIRE(symbol->value == (long)name);
        REQUIRE(!evicted || tn_weak_handle_get(t, table[evicted->value]) == evicted);
        new_bytes(f, t, 200);
    }
    assert_true(made > SYMBOLS);
}

SUITE(TEST(weak_things_follow_a_live_object_and_drop_a_dead_one),
      TEST(a_cleared_or_unreachable_reference_is_not_enqueued), TEST(bad_references_are_refused),
      TEST(what_is_outside_the_heap_never_dies), TEST(makers_keep_their_arguments_alive),
      TEST(finalization_comes_after_weak_and_before_phantom),
      TEST(a_cycle_of_finalizable_objects_is_delivered_once), TEST(a_queue_gives_the_oldest_first),
      TEST(waiting_threads_wake_and_do_not_hold_up_collections),
      TEST(many_references_are_each_processed_once),
      TEST(an_idle_soft_reference_outlives_one_collection),
      TEST(soft_references_stay_until_memory_runs_out), TEST(a_soft_cache_never_runs_out_of_memory),
      TEST(an_ephemeron_can_be_changed_while_its_key_lives),
      TEST(weak_handles_make_an_intern_table))
