/* Threads that are attached to several heaps at once. */
#include <sys/wait.h>

#include "guest.h"

enum { HEAPS = 3 };

static struct guest heaps[HEAPS];
static int finished;

static void start_heaps(void) {
    for (int i = 0; i < HEAPS; i++)
        tn_detach(start_with(&heaps[i], "-Xmx8m -XX:+VerifyAfterGC",
                             (tn_config){.conservative_stacks = i == HEAPS - 1}));
}

static void attach_to_all(tn_thread *ts[HEAPS], size_t first) {
    for (size_t i = first; i < first + HEAPS; i++) {
        ts[i % HEAPS] = tn_attach(heaps[i % HEAPS].heap, "thread");
        REQUIRE(ts[i % HEAPS]);
    }
}

static void poll_all(tn_thread *ts[HEAPS]) {
    for (int i = 0; i < HEAPS; i++) tn_poll(ts[i]);
}

static void run_a_thread_for_each_heap(void *(*run)(void *)) {
    pthread_t threads[HEAPS];
    start_heaps();
    for (size_t i = 0; i < HEAPS; i++) threads[i] = spawn(run, (void *)i);
    for (size_t i = 0; i < HEAPS; i++) join(NULL, threads[i]);
    for (size_t i = 0; i < HEAPS; i++) tn_heap_destroy(heaps[i].heap);
}

/* Its pointer into the next heap is in no root: no call on that heap comes in between. */
static void *collect_own_and_hold_next(void *argument) {
    size_t own = (size_t)argument, next = (own + 1) % HEAPS;
    tn_thread *ts[HEAPS];
    attach_to_all(ts, own);
    for (long round = 0; round < 150; round++) {
        cell *unrooted = new_cell(&heaps[next], ts[next], round);
        churn(&heaps[own], ts[own], 20000);
        tn_collect(ts[own], round % 10   ? TN_COLLECT_YOUNG
                            : round % 20 ? TN_COLLECT_CONCURRENT
                                         : TN_COLLECT_FULL);
        REQUIRE(tn_is_a(ts[next], unrooted, heaps[next].cell) && unrooted->value == round);
        poll_all(ts);
    }
    __atomic_fetch_add(&finished, 1, __ATOMIC_SEQ_CST);
    while (LOAD(finished) < HEAPS) poll_all(ts), usleep(100);
    return NULL;
}

static void threads_that_collect_different_heaps_do_not_deadlock(void) {
    run_a_thread_for_each_heap(collect_own_and_hold_next);
}

static bool collect_another_heap(void *t, void *object) {
    tn_collect(t, TN_COLLECT_YOUNG);
    return !object;
}

static void *walk_own_and_collect_next(void *argument) {
    size_t own = (size_t)argument;
    tn_thread *ts[HEAPS];
    attach_to_all(ts, own);
    TN_FRAME(ts[own], f, cell *kept;);
    f->kept = new_cell(&heaps[own], ts[own], 1);
    for (int round = 0; round < 100; round++)
        tn_heap_walk(ts[own], collect_another_heap, ts[(own + 1) % HEAPS]);
    return NULL;
}

static void a_walk_of_one_heap_may_collect_another(void) {
    run_a_thread_for_each_heap(walk_own_and_collect_next);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool is_about_to_wait;

static void *wait_in_first_heap(void *unused) {
    tn_thread *ts[HEAPS];
    attach_to_all(ts, 0);
    cell *unrooted = new_cell(&heaps[1], ts[1], 7);
    STORE(is_about_to_wait, true);
    tn_mutex_lock(ts[0], &mutex);
    pthread_mutex_unlock(&mutex);
    REQUIRE(unrooted->value == 7);
    return unused;
}

static void a_wait_in_one_heap_holds_up_no_other(void) {
    start_heaps();
    pthread_mutex_lock(&mutex);
    pthread_t waiter = spawn(wait_in_first_heap, NULL);
    AWAIT(LOAD(is_about_to_wait));
    tn_thread *t = tn_attach(heaps[1].heap, "main");
    collect_every_way(&heaps[1], t);
    pthread_mutex_unlock(&mutex);
    join(t, waiter);
}

SUITE(CASE(threads_that_collect_different_heaps_do_not_deadlock),
      CASE(a_walk_of_one_heap_may_collect_another), CASE(a_wait_in_one_heap_holds_up_no_other))
