/* fork(), after which both processes collect. */
#include <stdatomic.h>
#include <unistd.h>

#include "support/context.h"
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

struct runner {
    tn_thread *t;
    tn_handle *fiber;
    tn_weak_handle *held;
    struct context context, home;
    pthread_barrier_t forking;
    struct fixture *f;
};

static void *wait_for_fork(void *barrier) {
    for (int i = 0; i < 2; i++) pthread_barrier_wait(barrier);
    return NULL;
}

static void block_in_fiber(void *argument) {
    struct runner *runner = argument;
    TN_FRAME(runner->t, r, node *held;);
    r->held = new_node(runner->f, runner->t, 0);
    runner->held = tn_weak_handle_new(runner->t, r->held);
    tn_call_blocking(runner->t, wait_for_fork, &runner->forking);
    tn_fiber_switch(runner->t, NULL, swap_contexts, FROM_TO(&runner->context, &runner->home));
}

static void run_fiber(struct fixture *f, tn_thread *t, size_t index, void *argument) {
    (void)index;
    struct runner *runner = argument;
    runner->f = f;
    runner->t = t;
    tn_fiber_switch(t, tn_handle_get(t, runner->fiber), swap_contexts,
                    FROM_TO(&runner->home, &runner->context));
}

static void the_child_ends_a_fiber_that_another_thread_was_running(struct fixture *f) {
    skip_unless_children_may_start_threads();
    tn_thread *t = start(f, VERIFY);
    struct runner runner = {0};
    make_context(&runner.context, MB, block_in_fiber, &runner);
    runner.fiber = tn_handle_new(t, tn_fiber_new(t, runner.context.stack, MB, 0));
    pthread_barrier_init(&runner.forking, NULL, 2);
    struct crew *crew = start_crew(f, 1, run_fiber, &runner);
    tn_blocking_enter(t);
    pthread_barrier_wait(&runner.forking);
    tn_blocking_leave(t);
    pid_t child = fork_test();
    collect_every_way(f, t);
    if (!child) _exit(tn_weak_handle_get(t, runner.held) != NULL);
    assert_non_null(tn_weak_handle_get(t, runner.held));
    assert_int_equal(wait_for_child(child).exit_status, 0);
    pthread_barrier_wait(&runner.forking);
    join_crew(crew);
    pthread_barrier_destroy(&runner.forking);
    free_context(&runner.context);
}

SUITE(TEST(the_child_ends_a_fiber_that_another_thread_was_running),
      TEST(parent_child_and_grandchild_collect),
      TEST_ON(CMS | G1, a_fork_may_come_in_any_phase_of_a_cycle),
      TEST(other_threads_are_left_behind))
