/* The program's threads in the library, and the library's threads in the program. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "guest.h"

static struct guest g;

static void pass_a_cancellation_point(void *context, const tn_event *event) {
    (void)context, (void)event;
    pthread_testcancel();
}

static bool visit_at_a_cancellation_point(void *context, void *object) {
    (void)context, (void)object;
    pthread_testcancel();
    return false;
}

static void *use_everything_while_cancelled(void *has_finished) {
    pthread_cancel(pthread_self());
    tn_flags_free(tn_flags_resolve(&(tn_config){.size = sizeof(tn_config)}, NULL));
    tn_thread *t = start(&g, "-Xloggc:gc.log -Xlog:gc:u.log::filesize=100 -XX:+UsePerfData");
    tn_set_listener(g.heap, pass_a_cancellation_point, NULL);
    collect_every_way(&g, t);
    tn_heap_walk(t, visit_at_a_cancellation_point, NULL);
    REQUIRE(tn_heap_dump(t, "heap.hprof"));
    REQUIRE(!tn_external_release(t, 1)); /* which warns */
    tn_heap_destroy(g.heap);
    STORE(*(bool *)has_finished, true);
    pthread_testcancel();
    return NULL;
}

static void no_call_is_a_cancellation_point(void) {
    static bool has_finished;
    REQUIRE(join(NULL, spawn(use_everything_while_cancelled, &has_finished)) == PTHREAD_CANCELED);
    REQUIRE(LOAD(has_finished));
}

static bool end_thread(void *context, void *object) {
    (void)object;
    pthread_exit(context);
}

static void *end_in_a_walk(void *unused) {
    tn_thread *t = tn_attach(g.heap, "walker");
    new_cell(&g, t, 0);
    tn_heap_walk(t, end_thread, unused);
    abort();
}

static void a_thread_may_end_inside_a_heap_walk(void) {
    tn_thread *t = start(&g, "");
    join(t, spawn(end_in_a_walk, NULL));
    collect_every_way(&g, t);
}

struct gathering {
    tn_thread *t;
    const tn_type *type;
    cell **list;
    long count;
};

static bool gather(void *context, void *object) {
    struct gathering *gathering = context;
    if (tn_is_a(gathering->t, object, gathering->type)) return true;
    REQUIRE(tn_is_a(gathering->t, object, g.cell));
    if (((cell *)object)->value % 50) return true;
    cell *c = tn_try_alloc(gathering->t, gathering->type, 0);
    REQUIRE(c);
    TN_INIT(gathering->t, c, next, *gathering->list);
    *gathering->list = c;
    return ++gathering->count;
}

static void a_heap_walk_may_allocate(void) {
    tn_thread *t = start(&g, "-Xms32m -Xmn8m -XX:+VerifyBeforeGC");
    TN_FRAME(t, f, cell *items, *found;);
    struct gathering gathering = {t, TN_DEFINE(t, cell, TN_REF(cell, next)), &f->found, 0};
    build_list(&g, t, &f->items, 20000);
    for (int i = 0; i < 3; i++) { /* so that eden has holes, which the walk has yet to pass */
        tn_pin(t, new_cell(&g, t, 0));
        churn(&g, t, MB);
    }
    tn_collect(t, TN_COLLECT_YOUNG);
    tn_heap_walk(t, gather, &gathering);
    collect_every_way(&g, t);
    REQUIRE(gathering.count == 403);
    for (const cell *c = f->found; c; c = c->next) gathering.count--;
    REQUIRE(!gathering.count);
}

static bool collect_in_walk(void *t, void *object) {
    tn_collect(t, TN_COLLECT_YOUNG);
    return object;
}

static void walk_and_collect(void) {
    redirect(STDERR_FILENO, "errors", 0);
    tn_thread *t = start(&g, "");
    new_cell(&g, t, 0);
    tn_heap_walk(t, collect_in_walk, t);
}

static void collecting_in_a_heap_walk_is_named_and_does_not_hang(void) {
    REQUIRE(WTERMSIG(status_of(walk_and_collect)) == SIGABRT);
    REQUIRE(count_in_file("errors", "while it had the others stopped"));
}

/* ---- The end of the process ---- */

#define STANDING_THREADS "-XX:+UsePerfData"

static void *leave_a_cycle_under_way(void *unused) {
    static cell *list;
    tn_thread *t = start(&g, STANDING_THREADS);
    tn_roots_add_range(t, "list", TN_POINTER, &list, 1);
    build_list(&g, t, &list, 100000);
    collect_every_way(&g, t);
    tn_collect(t, TN_COLLECT_START_CYCLE);
    REQUIRE(each_library_thread(NULL));
    return unused;
}

static pthread_t last_user;

static void destroy_on_the_programs_thread(void) {
    REQUIRE(pthread_equal(pthread_self(), last_user));
    tn_heap_destroy(g.heap);
}

static void the_process_ends_with_its_last_thread(void) {
    leave_a_cycle_under_way(NULL);
    last_user = pthread_self();
    atexit(destroy_on_the_programs_thread);
    pthread_exit(NULL);
}

static void threads_end_with_the_last_user_and_return_with_the_next(void) {
    join(NULL, spawn(leave_a_cycle_under_way, NULL));
    AWAIT(!each_library_thread(NULL));
    tn_thread *t = tn_attach(g.heap, "main");
    REQUIRE(each_library_thread(NULL));
    collect_every_way(&g, t);
    tn_heap_destroy(g.heap);
}

static void *make_a_heap_and_end(void *unused) {
    start(&g, "");
    return unused;
}

static void *visit_briefly(void *unused) {
    tn_thread *t = tn_attach(g.heap, "visitor");
    tn_collect(t, TN_COLLECT_YOUNG);
    tn_collect(t, unused ? TN_COLLECT_CONCURRENT : TN_COLLECT_START_CYCLE);
    return unused;
}

static void *send_visitors(void *waits) {
    for (int i = 0; i < 30; i++) join(NULL, spawn(visit_briefly, waits));
    return NULL;
}

static void users_may_come_while_threads_are_dismissed(void) {
    join(NULL, spawn(make_a_heap_and_end, NULL));
    pthread_t other = spawn(send_visitors, &g);
    send_visitors(NULL);
    join(NULL, other);
    AWAIT(!each_library_thread(NULL));
    tn_heap_destroy(g.heap);
}

/* ---- What the library's threads inherit ---- */

static cpu_set_t makers_cpus;
static int makers_nice;

static void *collect_in_the_background(void *unused) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
    REQUIRE(syscall(SYS_sched_setscheduler, 0, SCHED_BATCH, &(struct sched_param){0}) == 0);
    REQUIRE(setpriority(PRIO_PROCESS, 0, makers_nice + 1) == 0);
    return visit_briefly(&g) ? unused : NULL;
}

static bool found_a_stranger;

static void compare_with_maker(pid_t id) {
    cpu_set_t cpus;
    found_a_stranger |= sched_getaffinity(id, sizeof cpus, &cpus) != 0 ||
                        !CPU_EQUAL(&cpus, &makers_cpus) ||
                        syscall(SYS_sched_getscheduler, id) != SCHED_OTHER ||
                        getpriority(PRIO_PROCESS, id) != makers_nice;
}

static bool all_are_like_the_maker(void) {
    found_a_stranger = false;
    each_library_thread(compare_with_maker);
    return !found_a_stranger;
}

static void threads_are_scheduled_like_the_heaps_maker(void) {
    REQUIRE(sched_getaffinity(0, sizeof makers_cpus, &makers_cpus) == 0);
    makers_nice = getpriority(PRIO_PROCESS, 0);
    tn_thread *t = start(&g, "");
    join(t, spawn(collect_in_the_background, NULL));
    AWAIT(all_are_like_the_maker());
    collect_every_way(&g, t);
    REQUIRE(all_are_like_the_maker() && (each_library_thread(NULL) || collector_is(t, "serial")));
}

/* Without privilege, a thread cannot get its priority back. */
static void that_holds_without_privilege(void) {
    REQUIRE(setrlimit(RLIMIT_NICE, &(struct rlimit){0, 0}) == 0);
    REQUIRE(geteuid() != 0 || setuid(65534) == 0);
    threads_are_scheduled_like_the_heaps_maker();
}

static void exit_cleanly(int number) { _exit(number != SIGSEGV); }

static void fault_in_a_concurrent_phase(void *context, const tn_event *event) {
    if (event->kind == TN_EVENT_CONCURRENT_PHASE) *(volatile int *)context = 0;
}

static void a_fault_on_them_reaches_the_hosts_handler(void) {
    tn_thread *t = start(&g, "");
    signal(SIGSEGV, exit_cleanly);
    tn_set_listener(g.heap, fault_in_a_concurrent_phase, (void *)64);
    tn_collect(t, TN_COLLECT_CONCURRENT);
    REQUIRE(collector_is(t, "serial") || collector_is(t, "parallel"));
}

SUITE(CASE(no_call_is_a_cancellation_point), CASE(a_thread_may_end_inside_a_heap_walk),
      CASE(a_heap_walk_may_allocate), CASE(collecting_in_a_heap_walk_is_named_and_does_not_hang),
      /* ThreadSanitizer and the emulator have a thread of their own that never ends. */
      CASE_IF(!UNDER_TSAN && !EMULATED, the_process_ends_with_its_last_thread),
      CASE(threads_end_with_the_last_user_and_return_with_the_next),
      CASE(users_may_come_while_threads_are_dismissed),
      CASE(threads_are_scheduled_like_the_heaps_maker), CASE(that_holds_without_privilege),
      CASE(a_fault_on_them_reaches_the_hosts_handler))
