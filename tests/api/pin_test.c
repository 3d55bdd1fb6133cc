/* Pins, and conservative stacks, which pin for one collection. */
#include <stdatomic.h>
#include <string.h>

#include "support/objects.h"

static void a_pinned_object_stays_while_the_rest_moves(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    /* Pinned in eden, in a survivor space, and in the old generation behind garbage. */
    for (int age = 0; age < 3; age++) {
        TN_FRAME(t, r, vector *garbage; node *n;);
        r->garbage = new_ballast(f, t, MB);
        r->n = new_node(f, t, 42);
        if (age) tn_collect(t, age == 1 ? TN_COLLECT_YOUNG : TN_COLLECT_FULL);
        node *pinned = r->n;
        assert_true(tn_pin(t, pinned));
        r->garbage = NULL;
        r->n = NULL;
        TN_SET(t, pinned, next, new_list(f, t, 10));
        node *child_was = pinned->next;
        tn_weak_handle *watch = tn_weak_handle_new(t, pinned);
        tn_collect(t, TN_COLLECT_YOUNG);
        assert_ptr_not_equal(pinned->next, child_was);
        churn(f, t, 24 * MB);
        collect_every_way(f, t);
        assert_ptr_equal(tn_weak_handle_get(t, watch), pinned);
        assert_int_equal(pinned->value, 42);
        assert_true(is_list(pinned->next, 10));
        assert_true(tn_unpin(t, pinned));
        tn_collect(t, TN_COLLECT_FULL);
        assert_null(tn_weak_handle_get(t, watch));
    }
}

static void pins_are_counted(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    TN_FRAME(t, r, node *n;);
    node *pinned = r->n = new_node(f, t, 0);
    for (int i = 0; i < 100000; i++) REQUIRE(tn_pin(t, pinned));
    for (int i = 1; i < 100000; i++) REQUIRE(tn_unpin(t, pinned));
    tn_collect(t, TN_COLLECT_YOUNG);
    assert_ptr_equal(r->n, pinned);
    assert_true(tn_unpin(t, pinned));
    for (int i = 0; i < 2 && r->n == pinned; i++) tn_collect(t, TN_COLLECT_YOUNG);
    assert_ptr_not_equal(r->n, pinned);
}

static void a_pin_is_not_a_failed_promotion(struct fixture *f) {
    tn_thread *t = start(f, "-XX:+PrintGCDetails");
    assert_true(tn_pin(t, new_node(f, t, 0)));
    while (collections_of(t) < 5) churn(f, t, MB);
    assert_int_equal(stats_of(t).full_collections, 0);
    assert_false(last_event(f, TN_EVENT_YOUNG).failed);
    assert_false(log_has(f, "promotion failed") || log_has(f, "to-space"));
}

/* An old object keeps pointing at a young island through full collections, with no further store.
 */
static void an_island_is_found_through_its_card_once_unpinned(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    TN_FRAME(t, r, node *old;);
    r->old = new_node(f, t, 0);
    tn_collect(t, TN_COLLECT_FULL);
    TN_SET(t, r->old, next, new_list(f, t, 10));
    assert_true(tn_pin(t, r->old->next));
    collect_every_way(f, t);
    tn_collect(t, TN_COLLECT_FULL);
    assert_true(tn_unpin(t, r->old->next));
    collect_every_way(f, t);
    assert_true(is_list(r->old->next, 10));
}

static void the_space_between_pins_is_used(struct fixture *f) {
    tn_thread *t = start_tuned(f, "-Xmx16m", "-XX:-UseGCOverheadLimit");
    for (int i = 0; i < 1000; i++) {
        assert_true(tn_pin(t, new_node(f, t, i)));
        churn(f, t, 64 * KB);
    }
    TN_FRAME(t, r, node *hoard;);
    assert_in_range(fill_heap(f, t, &r->hoard), 10 * MB, 16 * MB);
}

static void pin_and_allocate(struct fixture *f, tn_thread *t, size_t index, void *context) {
    (void)context;
    for (int round = 0; round < 400; round++) {
        bytes *buffer = new_bytes(f, t, 4 * KB);
        REQUIRE(tn_pin(t, buffer));
        tn_blocking_enter(t);
        memset(buffer->items, (int)index, 4 * KB); /* as read() would */
        tn_blocking_leave(t);
        churn(f, t, 16 * KB);
        if (round % 100 == 0) new_bytes(f, t, 200 * KB);
        REQUIRE(buffer->items[0] == index && buffer->items[4 * KB - 1] == index);
        REQUIRE(tn_unpin(t, buffer));
    }
}

static void threads_that_pin_never_see_a_false_out_of_memory(struct fixture *f) {
    tn_thread *t = start(f, "-Xmx8m");
    join_crew(start_crew(f, 16, pin_and_allocate, NULL));
    assert_true(collections_of(t) > 10);
}

static tn_thread *start_conservative(struct fixture *f, const char *flags) {
    return start_with(f, flags, (tn_config){.conservative_stacks = true});
}

static void a_c_variable_is_a_root_and_the_rest_still_moves(struct fixture *f) {
    enum { LENGTH = 1000 };
    static uintptr_t addresses[LENGTH];
    tn_thread *t = start_conservative(f, VERIFY);
    node *list = new_list(f, t, LENGTH);
    size_t count = 0, moved = 0;
    for (node *n = list; n; n = n->next) addresses[count++] = (uintptr_t)n;
    tn_collect(t, TN_COLLECT_YOUNG);
    count = 0;
    for (node *n = list; n; n = n->next) moved += addresses[count++] != (uintptr_t)n;
    assert_in_range(moved, LENGTH - 50, LENGTH - 1);
    churn(f, t, 24 * MB);
    collect_every_way(f, t);
    assert_true(is_list(list, LENGTH));
}

static __attribute__((noinline)) unsigned char *last_byte_of_new(struct fixture *f, size_t length) {
    return (unsigned char *)memset(new_bytes(f, f->t, length)->items, 7, length) + length - 1;
}

static void an_interior_pointer_is_a_root(struct fixture *f) {
    const size_t lengths[] = {8, 1000, 100 * KB, 3 * MB};
    unsigned char *volatile last[COUNT_OF(lengths)];
    tn_thread *t = start_conservative(f, "-Xmn2m" VERIFY);
    for (size_t i = 0; i < COUNT_OF(lengths); i++) last[i] = last_byte_of_new(f, lengths[i]);
    collect_every_way(f, t);
    new_ballast(f, t, 16 * MB);
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        bytes *b = (bytes *)(last[i] + 1 - lengths[i] - sizeof(bytes));
        assert_int_equal(tn_length(t, b), lengths[i]);
        for (size_t j = 0; j < lengths[i]; j++) REQUIRE(b->items[j] == 7);
    }
}

/* Stale words: into dead objects whose fields dangle, into free space, and past the top. */
static void any_word_on_the_stack_is_harmless(struct fixture *f) {
    enum { WORDS = 256 };
    static uintptr_t hidden[WORDS];
    volatile uintptr_t words[WORDS] = {0};
    tn_thread *t = start_conservative(f, "-Xmx16m -XX:MaxTenuringThreshold=1" VERIFY);
    node *kept = new_list(f, t, 100);
    TN_FRAME(t, r, node *doomed;);
    for (size_t round = 0; round < 12; round++) {
        r->doomed = new_list(f, t, 40 * WORDS);
        for (size_t i = 0; i < round % 3; i++) tn_collect(t, TN_COLLECT_YOUNG);
        for (size_t i = 0; r->doomed; r->doomed = r->doomed->next, i++)
            hidden[i / 40] = (uintptr_t)r->doomed + i % 32;
        tn_collect(t, round % 2 ? TN_COLLECT_CONCURRENT : TN_COLLECT_YOUNG);
        for (size_t i = 0; i < WORDS; i++) words[i] = hidden[i] + (i % 2 ? 0 : i * 65537);
        collect_every_way(f, t);
        for (size_t i = 0; i < WORDS; i++) words[i] = words[i] * 0;
        assert_true(is_list(kept, 100));
    }
}

/* Leaves the address of a dead object on the stack below the caller, but for the first few words,
 * which an unoptimised entry point does not cover. */
static __attribute__((noinline)) tn_weak_handle *litter_the_stack(struct fixture *f) {
    node *volatile words[256];
    node *dropped = new_node(f, f->t, 1);
    tn_weak_handle *watch = tn_weak_handle_new(f->t, dropped);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = i < COUNT_OF(words) - 16 ? dropped : NULL;
    return watch;
}

static void the_allocators_frames_keep_nothing_alive(struct fixture *f) {
    tn_thread *t = start_conservative(f, "-Xmn2m");
    for (int is_fixed = 0; is_fixed < 2; is_fixed++) {
        tn_weak_handle *watch = litter_the_stack(f);
        for (size_t i = 0; i < 16 * MB / sizeof(node); i++)
            is_fixed ? tn_alloc_fixed(t, f->node_type, 0) : tn_alloc(t, f->node_type);
        assert_null(tn_weak_handle_get(t, watch));
    }
}

struct standoff {
    atomic_int blocked;
    atomic_bool released;
};

static void *wait_for_release(void *context) {
    struct standoff *standoff = context;
    standoff->blocked++;
    while (!standoff->released) sched_yield();
    return NULL;
}

/* The optimiser keeps these in registers that the callee saves. */
static void block_with_locals(struct fixture *f, tn_thread *t, size_t index, void *standoff) {
    node *a = new_list(f, t, 1), *b = new_list(f, t, 2), *c = new_list(f, t, 3);
    node *d = new_list(f, t, 4), *e = new_list(f, t, 5);
    if (index % 2) {
        tn_call_blocking(t, wait_for_release, standoff);
    } else {
        tn_blocking_enter(t);
        wait_for_release(standoff);
        tn_blocking_leave(t);
    }
    REQUIRE(is_list(a, 1) && is_list(b, 2) && is_list(c, 3) && is_list(d, 4) && is_list(e, 5));
}

static void the_locals_of_blocked_threads_are_roots(struct fixture *f) {
    tn_thread *t = start_conservative(f, VERIFY);
    struct standoff *standoff = test_calloc(1, sizeof *standoff);
    struct crew *crew = start_crew(f, 2, block_with_locals, standoff);
    AWAIT(t, standoff->blocked == 2);
    collect_every_way(f, t);
    churn(f, t, 32 * MB);
    standoff->released = true;
    join_crew(crew);
    test_free(standoff);
}

static node *build_tree(struct fixture *f, tn_thread *t, int depth) {
    node *left = depth ? build_tree(f, t, depth - 1) : NULL;
    node *right = depth ? build_tree(f, t, depth - 1) : NULL;
    node *n = new_node(f, t, depth);
    TN_INIT(t, n, next, left);
    TN_INIT(t, n, other, right);
    return n;
}

static bool is_tree(const node *n, int depth) {
    if (depth < 0) return !n;
    return n && n->value == depth && is_tree(n->next, depth - 1) && is_tree(n->other, depth - 1);
}

static void build_trees(struct fixture *f, tn_thread *t, size_t index, void *context) {
    (void)index, (void)context;
    node *kept = build_tree(f, t, 10);
    for (int i = 0; i < 30; i++) REQUIRE(is_tree(build_tree(f, t, 12), 12));
    REQUIRE(is_tree(kept, 10));
}

static void a_threaded_program_needs_no_frames(struct fixture *f) {
    tn_thread *t = start_conservative(f, "-Xmx8m");
    join_crew(start_crew(f, 4, build_trees, NULL));
    assert_true(collections_of(t) > 3);
}

SUITE(TEST(a_pinned_object_stays_while_the_rest_moves), TEST(pins_are_counted),
      TEST(a_pin_is_not_a_failed_promotion),
      TEST(an_island_is_found_through_its_card_once_unpinned), TEST(the_space_between_pins_is_used),
      TEST(threads_that_pin_never_see_a_false_out_of_memory),
      TEST(a_c_variable_is_a_root_and_the_rest_still_moves), TEST(an_interior_pointer_is_a_root),
      TEST(any_word_on_the_stack_is_harmless), TEST(the_locals_of_blocked_threads_are_roots),
      TEST(the_allocators_frames_keep_nothing_alive), TEST(a_threaded_program_needs_no_frames))
