/* Broken rules that are cheap to detect are named on standard error, and the heap stays whole. */
#include <stdatomic.h>
#include <unistd.h>

#include "support/objects.h"
#include "support/process.h"

#define MISUSE_TEST(name, words)                               \
    static void name##_is_named(struct fixture *f) {           \
        assert_contains(pass_in_child(f, name).errors, words); \
    }

static void assert_misuse_and_go_on(struct fixture *f) {
    assert_last_error(f->t, TN_ERROR_MISUSE, "");
    collect_every_way(f, f->t);
}

static void an_unbalanced_unpin(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    node *n = new_node(f, t, 0);
    assert_true(tn_pin(t, n) && tn_unpin(t, n));
    assert_false(tn_unpin(t, n));
    assert_misuse_and_go_on(f);
}
MISUSE_TEST(an_unbalanced_unpin, "tn_unpin")

static void allocating_while_blocked(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    new_node(f, t, 0); /* so that the thread has a buffer with room */
    tn_blocking_enter(t);
    assert_null(tn_alloc(t, f->node_type));
    tn_blocking_leave(t);
    assert_misuse_and_go_on(f);
}
MISUSE_TEST(allocating_while_blocked, "blocking region")

static void collecting_while_blocked(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    tn_blocking_enter(t);
    tn_collect(t, TN_COLLECT_FULL);
    tn_blocking_leave(t);
    assert_misuse_and_go_on(f);
}
MISUSE_TEST(collecting_while_blocked, "blocking region")

static void an_unbalanced_leave(struct fixture *f) {
    tn_blocking_leave(start(f, VERIFY));
    assert_misuse_and_go_on(f);
}
MISUSE_TEST(an_unbalanced_leave, "tn_blocking_leave")

static void a_thread_of_another_heap(struct fixture *f) {
    struct fixture other;
    init_fixture(&other, SERIAL);
    start(&other, "");
    assert_null(tn_alloc(start(f, VERIFY), other.node_type));
    assert_misuse_and_go_on(f);
    stop(&other);
}
MISUSE_TEST(a_thread_of_another_heap, "another heap")

static void collect_as_owner(struct fixture *f, tn_thread *t, size_t index, void *context) {
    (void)t, (void)index, (void)context;
    tn_collect(f->t, TN_COLLECT_FULL);
}

static void another_threads_attachment(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    join_crew(start_crew(f, 1, collect_as_owner, NULL));
    assert_int_equal(collections_of(t), 0);
    collect_every_way(f, t);
}
MISUSE_TEST(another_threads_attachment, "thread")

static void releasing_too_much(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    assert_true(tn_external_reserve(t, NULL, 10));
    assert_false(tn_external_release(t, 11));
    assert_int_equal(stats_of(t).external_bytes, 10);
    assert_misuse_and_go_on(f);
}
MISUSE_TEST(releasing_too_much, "11 external bytes")

static void stay_attached(struct fixture *f, tn_thread *t, size_t index, void *context) {
    (void)f, (void)index;
    atomic_int *stage = context;
    *stage = 1;
    AWAIT(t, *stage == 2);
}

static void destroying_a_heap_in_use(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    atomic_int stage = 0;
    struct crew *crew = start_crew(f, 1, stay_attached, &stage);
    AWAIT(t, atomic_load(&stage) == 1);
    tn_heap_destroy(f->heap);
    collect_every_way(f, t);
    stage = 2;
    join_crew(crew);
}
MISUSE_TEST(destroying_a_heap_in_use, "attached")

/* Stays away from safepoints until the library has written something to standard error. */
static void never_poll(struct fixture *f, tn_thread *t, size_t index, void *stage) {
    (void)f, (void)t, (void)index;
    off_t written = lseek(STDERR_FILENO, 0, SEEK_CUR);
    *(atomic_int *)stage = 1;
    while (lseek(STDERR_FILENO, 0, SEEK_CUR) == written) usleep(1000);
}

static void a_thread_that_does_not_stop(struct fixture *f) {
    tn_thread *t = start(f, "-XX:+SafepointTimeout -XX:SafepointTimeoutDelay=10");
    atomic_int stage = 0;
    struct crew *crew = start_crew(f, 1, never_poll, &stage);
    AWAIT(t, atomic_load(&stage) == 1);
    tn_collect(t, TN_COLLECT_YOUNG);
    join_crew(crew);
}
MISUSE_TEST(a_thread_that_does_not_stop, "crew")

static void use_correctly(struct fixture *f) { collect_every_way(f, start(f, VERIFY)); }

static void correct_use_is_silent(struct fixture *f) {
    assert_string_equal(pass_in_child(f, use_correctly).errors, "");
}

SUITE(TEST(an_unbalanced_unpin_is_named), TEST(allocating_while_blocked_is_named),
      TEST(collecting_while_blocked_is_named), TEST(an_unbalanced_leave_is_named),
      TEST(a_thread_of_another_heap_is_named), TEST(another_threads_attachment_is_named),
      TEST(releasing_too_much_is_named), TEST(destroying_a_heap_in_use_is_named),
      TEST(a_thread_that_does_not_stop_is_named), TEST(correct_use_is_silent))
