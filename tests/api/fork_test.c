/* fork(), after which both processes collect. */
#include <stdatomic.h>
#include <unistd.h>

#include "support/objects.h"
#include "support/process.h"

enum { LENGTH = 100000 };

/* Under ThreadSanitizer, the child of a threaded process may not start threads. */
static void skip_unless_children_may_start_threads(void) {
#ifdef __SANITIZE_THREAD__
    skip();
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
    skip();
#endif
#endif
}

static void carry_on(struct fixture *f, node **list) {
    uint64_t before = collections_of(f->t);
    churn(f, f->t, 8 * MB);
    collect_every_way(f, f->t);
    assert_true(is_list(*list, LENGTH));
    assert_true(collections_of(f->t) > before);
}

static void fork_and_carry_on(struct fixture *f, node **list, int generations) {
    tn_fork_prepare(f->t);
    pid_t child = fork_test();
    if (!child) {
        tn_fork_child(f->t);
        if (generations > 1) fork_and_carry_on(f, list, generations - 1);
        carry_on(f, list);
        stop(f);
        _exit(0);
    }
    tn_fork_parent(f->t);
    carry_on(f, list);
    tn_blocking_enter(f->t);
    struct outcome outcome = wait_for_child(child);
    tn_blocking_leave(f->t);
    assert_int_equal(outcome.exit_status, 0);
}

static void parent_child_and_grandchild_collect(struct fixture *f) {
    skip_unless_children_may_start_threads();
    tn_thread *t = start(f, "");
    TN_FRAME(t, r, node *list;);
    r->list = new_list(f, t, LENGTH);
    tn_collect(t, TN_COLLECT_FULL);
    fork_and_carry_on(f, &r->list, 2);
}

static void a_fork_may_come_in_any_phase_of_a_cycle(struct fixture *f) {
    skip_unless_children_may_start_threads();
    tn_thread *t = start(f, "-XX:+VerifyDuringGC");
    TN_FRAME(t, r, node *list;);
    r->list = new_list(f, t, LENGTH);
    tn_collect(t, TN_COLLECT_FULL);
    for (size_t phases = 0; phases < 4; phases++) {
        size_t ended = count_events(f, TN_EVENT_CONCURRENT_PHASE, NULL);
        uint64_t cycles = stats_of(t).concurrent_cycles;
        tn_collect(t, TN_COLLECT_START_CYCLE);
        while (count_events(f, TN_EVENT_CONCURRENT_PHASE, NULL) < ended + phases &&
               stats_of(t).concurrent_cycles == cycles)
            nap(t, 0);
        fork_and_carry_on(f, &r->list, 1);
    }
}

struct shift {
    atomic_int arrived;
    atomic_bool over;
};

/* In the child these threads are gone, with whatever they were doing. */
static void keep_busy(struct fixture *f, tn_thread *t, size_t index, void *context) {
    struct shift *shift = context;
    shift->arrived++;
    TN_FRAME(t, r, node *list; tn_queue *queue;);
    r->queue = tn_queue_new(t);
    while (!shift->over) {
        r->list = new_list(f, t, 100);
        tn_handle_free(t, tn_handle_new(t, r->list));
        if (index) tn_queue_wait(t, r->queue, 20);
    }
}

static void other_threads_are_left_behind(struct fixture *f) {
    skip_unless_children_may_start_threads();
    tn_thread *t = start(f, "");
    TN_FRAME(t, r, node *list;);
    r->list = new_list(f, t, LENGTH);
    struct shift shift = {0};
    struct crew *crew = start_crew(f, 2, keep_busy, &shift);
    do nap(t, 5); /* until they are attached, the fork would not wait for them */
    while (shift.arrived < 2);
    for (int i = 0; i < 2; i++) fork_and_carry_on(f, &r->list, 1);
    shift.over = true;
    join_crew(crew);
}

SUITE(TEST(parent_child_and_grandchild_collect),
      TEST_ON(CMS | G1, a_fork_may_come_in_any_phase_of_a_cycle),
      TEST(other_threads_are_left_behind))
