/* What roots and safepoints cost, counted in slots, chunks and locks. */
#include <stdlib.h>

#include "collector/cycle.h"
#include "heap/heap.h"
#include "support/lock_count.h"
#include "support/objects.h"

#define MANY ((size_t)20000)

struct census {
    unsigned selection;
    size_t references, longest_batch;
    struct tn_root_set *roots;
};

static void count_batch(struct tn_visitor *visitor, tn_kind kind, uint64_t *slots, size_t count) {
    (void)kind;
    struct census *census = visitor->context;
    census->longest_batch = tn_max(census->longest_batch, count);
    for (size_t i = 0; i < count; i++) census->references += slots[i] != 0;
}

static void walk(void *context) {
    struct census *census = context;
    tn_roots_walk(census->roots, census->selection,
                  &(struct tn_visitor){.visit = count_batch, .context = census}, NULL);
}

static struct census take_census(struct fixture *f, unsigned selection) {
    struct census census = {.selection = selection, .roots = &f->heap->gc->roots};
    tn_at_safepoint(&f->heap->gc->world, tn_mutator_of(f->t), NULL, walk, &census);
    return census;
}

/* ---- Roots ---- */

static void young_pauses_skip_old_pins_and_handles(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    TN_FRAME(t, roots, node *list;);
    roots->list = new_list(f, t, MANY);
    tn_collect(t, TN_COLLECT_FULL);
    for (node *each = roots->list; each; each = each->next)
        assert_true(tn_pin(t, each) && tn_handle_new(t, each) && tn_weak_handle_new(t, each));
    tn_collect(t, TN_COLLECT_YOUNG);
    unsigned all = TN_ROOTS_PINS | TN_ROOTS_HANDLES | TN_ROOTS_WEAK;
    assert_int_equal(take_census(f, all).references, 3 * MANY);
    assert_int_equal(take_census(f, all | TN_ROOTS_FRESH_HANDLES).references, 0);

    node *young = new_node(f, t, 7);
    assert_true(tn_pin(t, young));
    assert_int_equal(take_census(f, all | TN_ROOTS_FRESH_HANDLES).references, 1);
    /* Under G1 a full collection makes a sparse region with pins young again. */
    roots->list = NULL;
    collect_every_way(f, t);
    assert_int_equal(young->value, 7);
}

static void long_ranges_and_deep_frames_are_split(struct fixture *f) {
    tn_thread *t = start(f, "-XX:ParallelGCThreads=8");
    enum { SLOTS = 100001 };
    node **range = calloc(SLOTS, sizeof(node *));
    tn_roots *registered = tn_roots_add_range(t, "range", TN_POINTER, (void *)range, SLOTS);
    TN_FRAME(t, frame, node *slots[SLOTS];);
    for (long i = 0; i < SLOTS; i++) {
        range[i] = new_node(f, t, i);
        frame->slots[i] = new_node(f, t, -i);
    }
    struct census census = take_census(f, TN_ROOTS_STRONG);
    assert_int_equal(census.references, 2 * SLOTS);
    assert_true(census.longest_batch < SLOTS / 16);
    collect_every_way(f, t);
    for (long i = 0; i < SLOTS; i++)
        assert_true(range[i]->value == i && frame->slots[i]->value == -i);
    tn_roots_remove(t, registered);
    assert_int_equal(take_census(f, TN_ROOTS_STRONG).references, SLOTS);
    free((void *)range);
}

static void free_handles(struct fixture *f, tn_thread *t, size_t index, void *handles) {
    (void)f;
    for (size_t i = index; i < MANY; i += 4) tn_handle_free(t, ((tn_handle **)handles)[i]);
}

static void handles_seldom_lock_and_any_thread_frees_them(struct fixture *f) {
    tn_thread *t = start(f, "");
    static tn_handle *handles[MANY];
    for (int round = 0; round < 5; round++) {
        uint64_t locks = locks_taken_by_caller();
        for (size_t i = 0; i < MANY; i++) {
            tn_handle_free(t, tn_handle_new(t, NULL));
            handles[i] = tn_handle_new(t, NULL);
        }
        assert_true(locks_taken_by_caller() - locks < MANY / 100);
        join_crew(start_crew(f, 4, free_handles, (void *)handles));
    }
    assert_true(f->heap->gc->roots.handles[TN_HANDLES_POINTER].blocks.count <=
                MANY / TN_HANDLES_PER_BLOCK + 2);
}

static void pins_have_many_locks(struct fixture *f) {
    tn_thread *t = start(f, "");
    node *list = new_list(f, t, 2 * MANY);
    forget_locks_taken();
    for (node *each = list; each; each = each->next) assert_true(tn_pin(t, each));
    assert_true(locks_taken_of_busiest() < 2 * MANY / 4);
}

/* Of each four, the first has a rooted key, the second's key is the first's value, and the others'
 * keys are dead. */
static void workers_share_many_ephemerons(struct fixture *f) {
    static const tn_collection ways[] = {TN_COLLECT_YOUNG, TN_COLLECT_FULL};
    tn_thread *t = start(f, VERIFY "-Xmn16m -XX:ParallelGCThreads=4");
    TN_FRAME(t, roots, vector *table, *keys; node *key, *value;);
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        roots->table = new_vector(f, t, MANY / 2);
        roots->keys = new_vector(f, t, MANY / 2);
        for (size_t i = 0; i < MANY / 2; i++) {
            roots->key = i % 4 == 1 ? roots->value : new_node(f, t, 0);
            roots->value = new_node(f, t, (long)i);
            if (i % 4 == 0) TN_SET(t, roots->keys, items[i], roots->key);
            TN_SET(t, roots->table, items[i], tn_ephemeron_new(t, roots->key, roots->value));
        }
        roots->key = roots->value = NULL;
        tn_collect(t, ways[way]);
        for (size_t i = 0; i < MANY / 2; i++) {
            node *value = tn_ephemeron_get(t, roots->table->items[i]);
            assert_true(i % 4 < 2 ? value && value->value == (long)i : !value);
        }
    }
}

/* ---- Safepoints ---- */

static void *do_nothing(void *argument) { return argument; }

static void collect_young(struct fixture *f, tn_thread *t, size_t index, void *context) {
    (void)f, (void)index, (void)context;
    tn_collect(t, TN_COLLECT_YOUNG);
}

/* Also when a pause has come and gone meanwhile. Serial has no thread that could ask for another.
 */
static void blocking_takes_no_lock(struct fixture *f) {
    tn_thread *t = start(f, "");
    uint64_t locks = locks_taken_by_caller();
    for (int i = 0; i < 100; i++) tn_call_blocking(t, do_nothing, NULL);
    tn_blocking_enter(t);
    join_crew(start_crew(f, 1, collect_young, NULL));
    tn_blocking_leave(t);
    assert_int_equal(locks_taken_by_caller(), locks);
    assert_int_equal(stats_of(t).young_collections, 1);
}

static void allocate_large(struct fixture *f, tn_thread *t, size_t index, void *is_over) {
    while (!tn_load_relaxed((bool *)is_over)) {
        if (index) {
            bytes *plain = new_bytes(f, t, 2 * MB);
            for (size_t i = 0; i < 2 * MB; i += 4 * KB - 1) REQUIRE(!plain->items[i]++);
        } else {
            vector *slots = new_vector(f, t, 3 * MB / sizeof(void *));
            REQUIRE(tn_type_of(t, slots) == f->vector_type);
            REQUIRE(tn_length(t, slots) == 3 * MB / sizeof(void *));
            for (size_t i = 0; i < tn_length(t, slots); i += 511) {
                REQUIRE(!slots->items[i]);
                TN_SET(t, slots, items[i], slots);
            }
        }
    }
}

struct interruption {
    struct tn_collector *gc;
    size_t count;
};

static void collect_if_unfinished(void *context) {
    struct interruption *interruption = context;
    struct tn_collector *gc = interruption->gc;
    struct census census = {.selection = TN_ROOTS_UNFINISHED, .roots = &gc->roots};
    walk(&census);
    if (census.references < 2) return;
    if (interruption->count++ % 3 == 2)
        gc->ops->collect_full(gc, TN_CAUSE_SYSTEM_GC, false);
    else if (interruption->count % 3 == 2 && gc->cycle && tn_cycle_is_ready(gc->cycle))
        gc->ops->start_cycle(gc, TN_CAUSE_SYSTEM_GC);
    else
        gc->ops->collect_young(gc, TN_CAUSE_SYSTEM_GC);
}

static void collections_run_while_large_objects_are_zeroed(struct fixture *f) {
    static const char *const flags[] = {
        VERIFY "-Xmx64m -Xmn32m",
        VERIFY "-Xms8m -Xmx64m -Xmn1m -XX:+VerifyDuringGC -XX:+AlwaysPreTouch"};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        tn_thread *t = start_with(f, flags[i], (tn_config){.conservative_stacks = !i});
        bool is_over = false;
        struct crew *crew = start_crew(f, 2, allocate_large, &is_over);
        struct interruption interruption = {f->heap->gc, 0};
        AWAIT(t, (tn_at_safepoint(&f->heap->gc->world, tn_mutator_of(t), NULL,
                                  collect_if_unfinished, &interruption),
                  interruption.count >= 6));
        tn_store_relaxed(&is_over, true);
        join_crew(crew);
        stop(f);
    }
}

/* Each poll collects, and moves whatever it can. */
static void long_copies_poll_between_pieces(struct fixture *f) {
    tn_thread *t = start(f, "-XX:+FullGCALot");
    enum { LENGTH = 50000 };
    TN_FRAME(t, roots, vector *first, *clone; node *a, *b;);
    roots->first = new_vector(f, t, LENGTH);
    roots->a = new_node(f, t, 1);
    roots->b = new_node(f, t, 2);
    uint64_t collections = collections_of(t);
    assert_true(tn_fill_polling(t, roots->first, 0, LENGTH, (void *)&(node *){roots->a}));
    assert_true(collections_of(t) >= collections + 3);

    /* Overlapping, in both directions: the marks show whether a piece was overwritten too soon. */
    for (size_t i = 0; i < LENGTH; i += 2) TN_SET(t, roots->first, items[i], roots->b);
    collections = collections_of(t);
    assert_true(tn_copy_polling(t, roots->first, 1, roots->first, 0, LENGTH - 1));
    assert_true(tn_copy_polling(t, roots->first, 0, roots->first, 1, LENGTH - 1));
    roots->clone = tn_clone(t, roots->first);
    assert_true(collections_of(t) >= collections + 9);
    for (size_t i = 0; i < LENGTH - 1; i++)
        assert_ptr_equal(roots->clone->items[i], i % 2 ? roots->a : roots->b);

    assert_false(tn_copy_polling(t, roots->first, 1, roots->clone, 0, LENGTH));
    assert_false(tn_fill_polling(t, roots->first, 1, LENGTH, (void *)&roots->a));
    assert_last_error(t, TN_ERROR_INVALID, "out of bounds");
    assert_ptr_equal(roots->first->items[2], roots->b);
}

SUITE(TEST(workers_share_many_ephemerons), TEST(young_pauses_skip_old_pins_and_handles),
      TEST(long_ranges_and_deep_frames_are_split),
      TEST_ON(G1, handles_seldom_lock_and_any_thread_frees_them), TEST_ON(G1, pins_have_many_locks),
      TEST_ON(SERIAL, blocking_takes_no_lock), TEST(collections_run_while_large_objects_are_zeroed),
      TEST(long_copies_poll_between_pieces))
