/* The standard streams belong to the program, and so do their locks and signals. */
#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "guest.h"

static struct guest g;
static bool has_locked;

static void *hold_lock_for_ever(void *stream) {
    flockfile(stream);
    STORE(has_locked, true);
    while (pause()) continue;
    return NULL;
}

static void lock_for_ever(FILE *stream) {
    STORE(has_locked, false);
    spawn(hold_lock_for_ever, stream);
    AWAIT(LOAD(has_locked));
}

static void warn_with_both_streams_locked(void) {
    redirect(STDOUT_FILENO, "/dev/full", 0);
    redirect(STDERR_FILENO, "errors", 0);
    lock_for_ever(stdout);
    lock_for_ever(stderr);
    tn_collect(start(&g, "-verbose:gc -XX:+PrintCommandLineFlags -XX:+UseNUMA"), TN_COLLECT_YOUNG);
    syscall(SYS_exit_group, 0); /* ThreadSanitizer's _exit() flushes them */
}

static void warnings_do_not_wait_for_a_locked_stream(void) {
    REQUIRE(status_of(warn_with_both_streams_locked) == 0);
    REQUIRE(count_in_file("errors", "UseNUMA") && count_in_file("errors", "cannot write"));
}

static void close_the_readers(void) {
    int ends[2];
    REQUIRE(pipe(ends) == 0 && close(ends[0]) == 0);
    REQUIRE(dup2(ends[1], STDOUT_FILENO) >= 0 && dup2(ends[1], STDERR_FILENO) >= 0);
}

static void a_closed_pipe_sends_no_signal(void) {
    close_the_readers();
    fputs("buffered", stdout);
    tn_thread *t = start(&g, "-verbose:gc -XX:+PrintFlagsFinal -XX:+UseNUMA");
    fputs("buffered", stdout);
    tn_collect(t, TN_COLLECT_YOUNG);
}

static void the_programs_own_pending_signal_stays(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    raise(SIGPIPE);
    a_closed_pipe_sends_no_signal();
    REQUIRE(sigpending(&signals) == 0 && sigismember(&signals, SIGPIPE));
}

static void run_out_with_input_locked(void) {
    redirect(STDOUT_FILENO, "output", 0);
    FILE *journal = fopen("journal", "w");
    REQUIRE(journal && fputs("buffered", journal) >= 0);
    lock_for_ever(stdin);
    tn_thread *t = start(&g, "-XX:+ExitOnOutOfMemoryError");
    fputs("before\n", stdout);
    tn_alloc_array(t, tn_define_array(t, "bytes", TN_INT8), 64 * MB);
}

static void exiting_flushes_and_does_not_wait_for_a_reader(void) {
    REQUIRE(WEXITSTATUS(status_of(run_out_with_input_locked)) == 3);
    REQUIRE(count_in_file("output", "before\nTerminating due to OutOfMemoryError"));
    REQUIRE(!strcmp(read_file("journal"), "buffered"));
}

SUITE(CASE(warnings_do_not_wait_for_a_locked_stream), CASE(a_closed_pipe_sends_no_signal),
      CASE(the_programs_own_pending_signal_stays),
      CASE(exiting_flushes_and_does_not_wait_for_a_reader))
