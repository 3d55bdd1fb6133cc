/* Attaching, polling and blocking, and living in somebody else's process. */
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include "support/objects.h"
#include "support/process.h"

static void attaching_nests(struct fixture *f) {
    tn_thread *t = start(f, "");
    assert_ptr_equal(tn_thread_heap(t), f->heap);
    assert_ptr_equal(tn_attach(f->heap, "again"), t);
    tn_detach(t);
    assert_ptr_equal(tn_current_thread(f->heap), t);

    /* A callback from a blocking call may use the heap. */
    tn_blocking_enter(t);
    assert_ptr_equal(tn_attach(f->heap, "callback"), t);
    assert_true(is_list(new_list(f, t, 10), 10));
    tn_collect(t, TN_COLLECT_YOUNG);
    tn_detach(t);
    tn_blocking_leave(t);

    tn_detach(t);
    assert_null(tn_current_thread(f->heap));
    f->t = tn_attach(f->heap, "back");
    collect_every_way(f, f->t);
}

struct meeting {
    atomic_int arrived;
    atomic_bool over;
    int pipe[2];
    pthread_mutex_t mutex;
};

/* Each waits in its own way, with a list in a frame. */
static void wait_somehow(struct fixture *f, tn_thread *t, size_t index, void *context) {
    struct meeting *meeting = context;
    TN_FRAME(t, r, node *list;);
    r->list = new_list(f, t, 100);
    meeting->arrived++;
    if (index == 0) {
        for (; !meeting->over; sched_yield()) tn_poll(t);
    } else if (index == 1) {
        tn_blocking_enter(t);
        tn_blocking_enter(t);
        tn_blocking_leave(t);
        REQUIRE(read(meeting->pipe[0], &(char){0}, 1) == 1); /* no EINTR */
        tn_blocking_leave(t);
    } else {
        REQUIRE(tn_mutex_lock(t, &meeting->mutex) == 0);
        pthread_mutex_unlock(&meeting->mutex);
    }
    REQUIRE(is_list(r->list, 100));
}

static void waiting_threads_do_not_hold_up_collections(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    struct meeting meeting = {.mutex = PTHREAD_MUTEX_INITIALIZER};
    assert_int_equal(pipe(meeting.pipe), 0);
    assert_int_equal(tn_mutex_lock(t, &meeting.mutex), 0);
    struct crew *crew = start_crew(f, 3, wait_somehow, &meeting);
    AWAIT(t, meeting.arrived == 3);
    collect_every_way(f, t);
    meeting.over = true;
    assert_int_equal(write(meeting.pipe[1], "", 1), 1);
    pthread_mutex_unlock(&meeting.mutex);
    join_crew(crew);
    close(meeting.pipe[0]);
    close(meeting.pipe[1]);
}

static void collect_until_over(struct fixture *f, tn_thread *t, size_t index, void *context) {
    (void)index;
    struct meeting *meeting = context;
    while (!meeting->over) {
        churn(f, t, 64 * KB);
        tn_collect(t, meeting->arrived++ % 8 ? TN_COLLECT_YOUNG : TN_COLLECT_START_CYCLE);
    }
}

static void *sleep_and_fail(void *result) {
    REQUIRE(nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL) == 0); /* never cut short */
    errno = EDOM;
    return result;
}

static void blocking_keeps_errno_and_sleeps_are_not_cut_short(struct fixture *f) {
    tn_thread *t = start(f, "");
    struct meeting meeting = {0};
    struct crew *crew = start_crew(f, 1, collect_until_over, &meeting);
    while (meeting.arrived < 50) {
        REQUIRE(tn_call_blocking(t, sleep_and_fail, f) == f && errno == EDOM);
        errno = ERANGE;
        tn_blocking_enter(t);
        REQUIRE(errno == ERANGE);
        sleep_and_fail(NULL);
        tn_blocking_leave(t);
        REQUIRE(errno == EDOM);
    }
    meeting.over = true;
    join_crew(crew);
}

static void exit_attached(struct fixture *f, tn_thread *t, size_t index, void *handles) {
    node **frame = tn_frame_push(t, TN_POINTER, sizeof *frame);
    *frame = new_list(f, t, 100);
    ((tn_handle **)handles)[index] = tn_handle_new(t, (*frame)->next);
    if (index & 1) tn_attach(f->heap, "nested");
    if (index & 2) tn_blocking_enter(t);
    pthread_exit(NULL);
}

static void a_thread_that_exits_attached_is_detached(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    tn_handle *handles[4];
    join_crew(start_crew(f, 4, exit_attached, handles));
    collect_every_way(f, t);
    for (size_t i = 0; i < 4; i++) assert_true(is_list(tn_handle_get(t, handles[i]), 99));
}

static void visit_briefly(struct fixture *f, tn_thread *t, size_t index, void *context) {
    (void)index, (void)context;
    REQUIRE(is_list(new_list(f, t, 500), 500));
}

static void threads_come_and_go_during_collections(struct fixture *f) {
    start(f, "-Xmx8m");
    struct meeting meeting = {0};
    struct crew *collector = start_crew(f, 1, collect_until_over, &meeting);
    for (int wave = 0; wave < 10; wave++) join_crew(start_crew(f, 16, visit_briefly, NULL));
    meeting.over = true;
    join_crew(collector);
}

static void keep_one_object(struct fixture *f, tn_thread *t, size_t index, void *barrier) {
    TN_FRAME(t, r, node *n;);
    r->n = new_node(f, t, (long)index);
    tn_blocking_enter(t);
    pthread_barrier_wait(barrier);
    tn_blocking_leave(t);
    REQUIRE(r->n->value == (long)index);
}

static void more_threads_than_eden_has_buffers_for(struct fixture *f) {
    start(f, "-Xmx8m");
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 200);
    join_crew(start_crew(f, 200, keep_one_object, &barrier));
    pthread_barrier_destroy(&barrier);
}

static void the_library_installs_no_signal_handler(struct fixture *f) {
    struct sigaction before[32] = {0}, after = {0};
    for (int s = 1; s < 32; s++) sigaction(s, NULL, &before[s]);
    collect_every_way(f, start(f, ""));
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    assert_false(sigismember(&blocked, SIGUSR1));
    for (int s = 1; s < 32; s++) {
        sigaction(s, NULL, &after);
        assert_true(after.sa_handler == before[s].sa_handler);
    }
}

/* The signal would go to any thread that had not blocked it, and end the process. */
static void signal_the_process(struct fixture *f) {
    collect_every_way(f, start(f, ""));
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    kill(getpid(), SIGUSR1);
    collect_every_way(f, f->t);
    assert_int_equal(sigwaitinfo(&set, NULL), SIGUSR1);
}

static void the_librarys_threads_block_signals(struct fixture *f) {
    pass_in_child(f, signal_the_process);
}

static void count_threads_around_collections(struct fixture *f) {
    size_t before = thread_count();
    collect_every_way(f, start(f, ""));
    assert_int_equal(thread_count(), before);
}

static void serial_starts_no_threads(struct fixture *f) {
    pass_in_child(f, count_threads_around_collections);
}

SUITE(TEST(attaching_nests), TEST(waiting_threads_do_not_hold_up_collections),
      TEST(blocking_keeps_errno_and_sleeps_are_not_cut_short),
      TEST(a_thread_that_exits_attached_is_detached), TEST(threads_come_and_go_during_collections),
      TEST(more_threads_than_eden_has_buffers_for), TEST(the_library_installs_no_signal_handler),
      TEST(the_librarys_threads_block_signals), TEST_ON(SERIAL, serial_starts_no_threads))
