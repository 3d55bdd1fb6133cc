/* A fork() that the library is not told of. */
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "guest.h"

enum { LENGTH = 50000 };

static struct guest g, second;
static cell *list;
static bool is_over, has_attached;

static tn_thread *start_with_list(const char *flags) {
    tn_thread *t = start(&g, flags);
    tn_roots_add_range(t, "list", TN_POINTER, &list, 1);
    build_list(&g, t, &list, LENGTH);
    collect_every_way(&g, t);
    return t;
}

static void go_on(void) {
    tn_thread *t = tn_attach(g.heap, "child");
    REQUIRE(is_list(list, LENGTH));
    collect_every_way(&g, t);
    REQUIRE(is_list(list, LENGTH));
    tn_heap_destroy(g.heap);
}

/* Forks while running, with a pointer that no root holds. */
static void fork_and_go_on(tn_thread *t) {
    cell *unrooted = new_cell(&g, t, 7);
    pid_t child = fork_with_alarm();
    REQUIRE(unrooted->value == 7);
    if (!child) go_on(), _exit(0);
    REQUIRE(await_child(t, child) == 0);
}

static void the_child_goes_on_from_any_point_of_a_cycle(void) {
    tn_thread *t = start_with_list("-XX:+VerifyAfterGC");
    for (int round = 0; round < 5; round++) {
        tn_collect(t, TN_COLLECT_START_CYCLE);
        usleep(round * 300); /* without a poll, so that the cycle may be waiting for a pause */
        fork_and_go_on(t);
    }
    go_on();
}

/* No thread starts or ends during a fork, as a sanitizer's allocator might be left locked. */
static pthread_barrier_t barrier;

static void meet(tn_thread *t) {
    tn_blocking_enter(t);
    pthread_barrier_wait(&barrier);
    tn_blocking_leave(t);
}

static void *keep_collecting(void *unused) {
    tn_thread *t = tn_attach(g.heap, "busy");
    TN_FRAME(t, f, cell *own;);
    meet(t);
    while (!LOAD(is_over)) {
        build_list(&g, t, &f->own, 5000);
        tn_collect(t, TN_COLLECT_YOUNG);
        tn_collect(t, TN_COLLECT_START_CYCLE);
    }
    meet(t);
    return unused;
}

/* In other C libraries a second thread waits inside fork(), where it cannot be told from a busy
 * one. */
#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 36
#define FORKS_BESIDE_OTHERS 3
#else
#define FORKS_BESIDE_OTHERS 0
#endif

static void *keep_forking(void *unused) {
    tn_thread *t = tn_attach(g.heap, "forker");
    meet(t);
    for (int round = 0; round < FORKS_BESIDE_OTHERS; round++) fork_and_go_on(t);
    meet(t);
    return unused;
}

static void other_threads_may_be_collecting_or_forking(void) {
    tn_thread *t = start_with_list("-XX:+VerifyAfterGC");
    pthread_barrier_init(&barrier, NULL, 3);
    pthread_t busy = spawn(keep_collecting, NULL), forker = spawn(keep_forking, NULL);
    meet(t);
    for (int round = 0; round < 3; round++) fork_and_go_on(t);
    tn_detach(t);
    for (int round = 0; round < 3; round++) REQUIRE(status_of(go_on) == 0);
    STORE(is_over, true);
    pthread_barrier_wait(&barrier);
    join(NULL, busy);
    join(NULL, forker);
}

static void a_prepared_fork_covers_the_other_heaps(void) {
    tn_thread *t = start_with_list(""), *prepared = start(&second, "");
    tn_collect(t, TN_COLLECT_START_CYCLE);
    tn_fork_prepare(prepared);
    pid_t child = fork_with_alarm();
    (child ? tn_fork_parent : tn_fork_child)(prepared);
    collect_every_way(&second, prepared);
    go_on();
    if (child) REQUIRE(await_child(prepared, child) == 0);
}

static void *never_poll(void *unused) {
    tn_attach(g.heap, "deaf");
    STORE(has_attached, true);
    AWAIT(LOAD(is_over));
    return unused;
}

static void only_clean_up(void) {
    tn_detach(tn_current_thread(g.heap));
    tn_heap_destroy(g.heap);
}

static void allocate(void) {
    redirect(STDERR_FILENO, "errors", 0);
    new_cell(&g, tn_current_thread(g.heap), 0);
}

static void a_thread_that_does_not_stop_costs_the_child_its_heap(void) {
    tn_thread *t = start_with_list("");
    pthread_t deaf = spawn(never_poll, NULL);
    AWAIT((tn_poll(t), LOAD(has_attached)));
    REQUIRE(status_of(only_clean_up) == 0);
    REQUIRE(WTERMSIG(status_of(allocate)) == SIGABRT);
    REQUIRE(count_in_file("errors", "call tn_fork_prepare()"));
    STORE(is_over, true);
    join(t, deaf);
    go_on();
}

static void be_quiet_until_the_heap_is_used(void) {
    char log[64];
    snprintf(log, sizeof log, "%d.log", getpid());
    REQUIRE(!each_library_thread(NULL) && access(log, F_OK) != 0);
    tn_collect(tn_current_thread(g.heap), TN_COLLECT_FULL);
    REQUIRE(each_library_thread(NULL) && count_in_file(log, "Pause Full") == 1);
    tn_heap_destroy(g.heap);
}

static void a_child_that_will_exec_gets_no_thread_and_no_file(void) {
    start_with_list("-Xlog:gc:%p.log -XX:+UsePerfData");
    REQUIRE(status_of(be_quiet_until_the_heap_is_used) == 0);
    tn_heap_destroy(g.heap);
}

SUITE(CASE(the_child_goes_on_from_any_point_of_a_cycle),
      CASE(other_threads_may_be_collecting_or_forking),
      CASE(a_prepared_fork_covers_the_other_heaps),
      CASE(a_thread_that_does_not_stop_costs_the_child_its_heap),
      CASE(a_child_that_will_exec_gets_no_thread_and_no_file))
