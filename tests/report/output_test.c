/* Where logs go: files, rotation, the standard streams, and outputs that fail. */
#include <errno.h>
#include <fnmatch.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fixture.h"

#define SERIAL "-XX:+UseSerialGC "
#define ROTATE SERIAL "-Xloggc:gc.log -XX:+UseGCLogFileRotation -XX:GCLogFileSize=8K "
#define PAUSE "[GC (Allocation Failure)  12800K->5888K(29696K), 0.0123450 secs]\n"
#define HEADER                                                                           \
    "OpenJDK 8 log format, written by Tenure *\nMemory: *k page, physical *k(*k free), " \
    "swap *k(*k free)\nCommandLine flags: *-XX:+PrintGC *-XX:+UseSerialGC \n"

/* In a pattern, only * and ? are special. */
static void assert_matches(const char *text, const char *pattern) {
    char escaped[1024], *end = escaped;
    for (const char *c = pattern; *c; *end++ = *c++)
        if (*c == '[') *end++ = '\\';
    *end = '\0';
    if (fnmatch(escaped, text, 0) != 0) fail_msg("%s\ndoes not match\n%s", text, pattern);
}

static void log_pauses(const char *options, int count) {
    struct fixture *f = start_on_stdout(options);
    while (count--) report_pause(f, young_pause());
    finish(f);
}

static void file_is_replaced_and_has_a_header(void **state) {
    write_file("gc.log", "an older log\n");
    log_pauses(SERIAL "-Xloggc:gc.log", 1);
    assert_matches(read_file("gc.log"), HEADER "1.500: " PAUSE);
}

static void names_are_expanded(void **state) {
    log_pauses(SERIAL "-Xloggc:a-%p-%t.log -Xlog:gc:file=b-%p.log", 1);
    char pattern[64];
    snprintf(pattern, sizeof pattern,
             "a-pid%d-2???"
             "-??"
             "-??_??"
             "-??"
             "-??.log b-%d.log ",
             getpid(), getpid());
    assert_matches(list_files(), pattern);
}

static void jdk8_rotation_loses_nothing(void **state) {
    log_pauses(ROTATE "-XX:NumberOfGCLogFiles=3", 250);
    assert_string_equal(list_files(), "gc.log.0 gc.log.1 gc.log.2.current ");
    assert_matches(read_file("gc.log.0"), HEADER "1.500: *");
    assert_matches(read_file("gc.log.1"),
                   "2*:*:* GC log file created gc.log.1\n" HEADER "1.500: *" PAUSE
                   "2*:*:* GC log file has reached the maximum size. Saved as gc.log.1\n");
    assert_in_range(strlen(read_file("gc.log.1")), 8 * K, 8 * K + 200);
    size_t pauses = count_in(read_file("gc.log.0"), PAUSE);
    pauses += count_in(read_file("gc.log.1"), PAUSE);
    assert_int_equal(pauses + count_in(read_file("gc.log.2.current"), PAUSE), 250);
}

static void jdk8_rotation_wraps_around(void **state) {
    log_pauses(ROTATE "-XX:NumberOfGCLogFiles=2", 250);
    assert_string_equal(list_files(), "gc.log.0.current gc.log.1 ");
    log_pauses(ROTATE "-XX:NumberOfGCLogFiles=1", 150);
    assert_matches(read_file("gc.log"), "File  gc.log rotated at 2*:*:*\n" HEADER "1.500: *");
}

static void rotation_stays_in_its_folder(void **state) {
    struct fixture *f = start(ROTATE "-XX:NumberOfGCLogFiles=3");
    assert_int_equal(mkdir("other", 0700) || chdir("other"), 0);
    for (int i = 0; i < 150; i++) report_pause(f, young_pause());
    finish(f);
    assert_int_equal(chdir(".."), 0);
    assert_string_equal(list_files(), "gc.log.0 gc.log.1.current other ");
}

static void unified_rotation(void **state) {
    write_file("gc.log", "an older log\n");
    log_pauses(SERIAL "-Xlog:gc:gc.log::filecount=11,filesize=1k", 30);
    assert_string_equal(list_files(), "gc.log gc.log.00 gc.log.01 gc.log.02 ");
    assert_string_equal(read_file("gc.log.00"), "an older log\n");
    size_t pauses = count_in(read_file("gc.log.01"), "Pause");
    pauses += count_in(read_file("gc.log.02"), "Pause");
    assert_int_equal(pauses + count_in(read_file("gc.log"), "Pause"), 30);

    log_pauses(SERIAL "-Xlog:gc:gc.log:none:filecount=0,filesize=1", 2);
    assert_string_equal(list_files(), "gc.log gc.log.00 gc.log.01 gc.log.02 gc.log.heap1 ");
    assert_matches(read_file("gc.log"), "Using Serial\nGC(7) Pause*\nGC(7) Pause*\n");
}

static void refused_xlog_spares_the_files(void **state) {
    write_file("gc.log", "an older log\n");
    log_pauses("-Xloggc:gc.log -Xlog:gc:new.log -Xlog:gc=loud", 0);
    assert_string_equal(list_files(), "gc.log ");
    assert_string_equal(read_file("gc.log"), "an older log\n");
}

static void print_between_pauses(void) {
    struct fixture *f = start_on_stdout(SERIAL "-verbose:gc -Xlog:gc+cpu,gc+jni:stderr:none");
    printf("before\n");
    report_pause(f, young_pause());
    printf("between\n");
    tn_report_line(f->reporter, "line %d", 1);
    printf("after\n");
    finish(f);
}

static void streams_keep_their_order(void **state) {
    run_in_child(print_between_pauses);
    assert_string_equal(read_file("out"), "before\n" PAUSE "between\nline 1\nafter\n");
    assert_matches(read_file("err"),
                   "tenure: warning: -Xlog: nothing is logged under gc+jni; the "
                   "tags are gc gc+age *\nGC(7) User=0.02s Sys=0.01s Real=0.01s\n");
}

static void *log_one_pause(void *options) {
    log_pauses(options, 1);
    return NULL;
}

static void log_while_stdout_is_locked(void) {
    pthread_t thread;
    flockfile(stdout);
    assert_int_equal(pthread_create(&thread, NULL, log_one_pause, SERIAL "-verbose:gc"), 0);
    pthread_join(thread, NULL);
    funlockfile(stdout);
}

static void a_stopped_thread_may_hold_stdout(void **state) {
    run_in_child(log_while_stdout_is_locked);
    assert_string_equal(read_file("out"), PAUSE);
}

static void log_to_stdout_by_name(void) {
    printf("before\n");
    fflush(stdout);
    log_pauses(SERIAL "-Xloggc:/dev/stdout", 1);
}

static void dev_stdout_is_not_emptied(void **state) {
    run_in_child(log_to_stdout_by_name);
    assert_matches(read_file("out"), "before\n" HEADER "1.500: " PAUSE);
}

static void log_to_bad_outputs(void) {
    log_pauses(SERIAL "-Xloggc:missing/gc.log", 3);
    log_pauses(SERIAL "-Xloggc:/dev/full", 3);
    int ends[2];
    assert_int_equal(pipe(ends) || close(ends[0]) || dup2(ends[1], STDOUT_FILENO) < 0, 0);
    struct fixture *f = start_on_stdout(SERIAL "-verbose:gc");
    errno = EDOM;
    for (int i = 0; i < 3; i++) report_pause(f, young_pause());
    assert_int_equal(errno, EDOM);
    finish(f);
}

static void bad_outputs_warn_once(void **state) {
    run_in_child(log_to_bad_outputs);
    assert_matches(read_file("err"),
                   "tenure: warning: cannot open the GC log /*/missing/gc.log: No such file*\n"
                   "tenure: warning: cannot write the GC log /dev/full: No space left on device\n"
                   "tenure: warning: cannot write the GC log on standard output: Broken pipe\n");
    assert_int_equal(count_in(read_file("err"), "\n"), 3);
}

static void log_past_a_size_limit(void) {
    struct fixture *f = start_on_stdout(SERIAL "-verbose:gc");
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){10, limit.rlim_max});
    report_pause(f, young_pause());
    report_pause(f, young_pause());
    setrlimit(RLIMIT_FSIZE, &limit);
    report_pause(f, young_pause());
    finish(f);
}

static void log_resumes_on_a_new_line(void **state) {
    run_in_child(log_past_a_size_limit);
    assert_string_equal(read_file("out"), "[GC (Alloc\n" PAUSE);
}

static struct fixture *forked;

static void log_in_child(void) {
    tn_reporter_after_fork(forked->reporter);
    for (int i = 0; i < 150; i++) report_pause(forked, young_pause());
    finish(forked);
}

static void child_has_its_own_file_or_shares_without_rotating(void **state) {
    forked = start(ROTATE "-XX:NumberOfGCLogFiles=3 -Xlog:gc:u-%p");
    run_in_child(log_in_child);
    finish(forked);
    assert_matches(list_files(), "err gc.log.0.current out u-* u-* ");
    assert_int_equal(count_in(read_file("gc.log.0.current"), PAUSE), 150);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(file_is_replaced_and_has_a_header),
        scratch_test(names_are_expanded),
        scratch_test(jdk8_rotation_loses_nothing),
        scratch_test(jdk8_rotation_wraps_around),
        scratch_test(rotation_stays_in_its_folder),
        scratch_test(unified_rotation),
        scratch_test(refused_xlog_spares_the_files),
        scratch_test(streams_keep_their_order),
        scratch_test(a_stopped_thread_may_hold_stdout),
        scratch_test(dev_stdout_is_not_emptied),
        scratch_test(bad_outputs_warn_once),
        scratch_test(log_resumes_on_a_new_line),
        scratch_test(child_has_its_own_file_or_shares_without_rotating),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
