/* Log files that others have a claim to, and the file of counters. */
#include <fcntl.h>
#include <glob.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "guest.h"

static tn_heap *log_collections(const char *flags, int count) {
    struct guest g;
    tn_thread *t = start(&g, flags);
    while (count--) tn_collect(t, TN_COLLECT_FULL);
    tn_detach(t);
    return g.heap;
}

static size_t collections_in(const char *path) { return count_in_file(path, "(System.gc())"); }

#define ROTATE " -XX:+UseGCLogFileRotation -XX:NumberOfGCLogFiles=2"

static void each_of_two_heaps_has_a_log_of_its_own(void) {
    for (int count = 1; count <= 2; count++) {
        log_collections("-Xloggc:a -Xlog:gc:b -Xlog:gc:c::filecount=0", count);
        log_collections("-Xloggc:d" ROTATE, count);
    }
    REQUIRE(collections_in("a") == 1 && collections_in("a.heap2") == 2);
    REQUIRE(collections_in("b") == 1 && collections_in("b.heap2") == 2);
    REQUIRE(collections_in("c") == 1 && collections_in("c.heap2") == 2);
    REQUIRE(collections_in("d.0.current") == 1 && collections_in("d.heap2.0.current") == 2);
}

static void a_later_heap_saves_the_log_of_an_earlier_one(void) {
    for (int count = 1; count <= 3; count++)
        tn_heap_destroy(log_collections("-Xloggc:a -Xlog:gc:b", count));
    REQUIRE(collections_in("a.heap1") == 1 && collections_in("a.heap2") == 2);
    REQUIRE(collections_in("b.0") == 1 && collections_in("b.1") == 2);
    REQUIRE(collections_in("a") == 3 && collections_in("b") == 3);
}

/* As another process would be. */
static void a_file_in_use_under_another_name_is_added_to(void) {
    log_collections("-Xloggc:a", 1);
    log_collections("-Xloggc:./a", 2);
    REQUIRE(collections_in("a") == 3);
}

static void a_descriptors_file_is_added_to(void) {
    const char *const flags[] = {"-Xlog:gc:/proc/self/fd/9", ("-Xloggc:/dev/fd/9" ROTATE),
                                 "-Xlog:gc:link::filesize=1", "-Xloggc:link"};
    REQUIRE(symlink("/proc/self/fd/9", "link") == 0);
    write_file("output", "yesterday\n");
    redirect(9, "output", O_APPEND);
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
        tn_heap_destroy(log_collections(flags[i], 2));
    REQUIRE(count_in_file("output", "yesterday") && collections_in("output") == 8);
}

static void the_program_does_not_write_over_a_log_in_its_output(void) {
    redirect(STDOUT_FILENO, "output", 0);
    REQUIRE(write(STDOUT_FILENO, "first\n", 6) == 6);
    log_collections("-Xlog:gc:/proc/self/fd/1:none -Xloggc:output", 1);
    REQUIRE(dprintf(STDOUT_FILENO, "%1000s\n", "last") > 0);
    REQUIRE(count_in_file("output", "first") && collections_in("output") == 2);
}

static void a_descriptor_may_be_a_socket(void) {
    int ends[2];
    char text[256] = "";
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && dup2(ends[0], 9) == 9);
    log_collections("-Xlog:gc:/dev/fd/9", 0);
    REQUIRE(recv(ends[1], text, sizeof text - 1, MSG_DONTWAIT) > 0 && strstr(text, "Using"));
}

static void a_file_that_cannot_be_renamed_is_added_to(void) {
    write_file("a", "yesterday\n");
    REQUIRE(mkdir("a.0", 0700) == 0); /* nothing can be renamed to a folder */
    log_collections("-Xlog:gc:a::filecount=1,filesize=100", 5);
    REQUIRE(count_in_file("a", "yesterday") && collections_in("a") == 5);
}

static void a_log_goes_on_if_its_next_file_cannot_be_made(void) {
    REQUIRE(mkdir("a.1.current", 0700) == 0);
    log_collections("-Xloggc:a" ROTATE, 200);
    REQUIRE(collections_in("a.0.current") == 200);
}

static void outputs_have_numbers(void) {
    redirect(STDOUT_FILENO, "output", 0);
    redirect(STDERR_FILENO, "errors", 0);
    log_collections("-Xlog:gc:#0 -Xlog:gc:#1 -Xlog:safepoint:a -Xlog:gc:#2", 1);
    REQUIRE(collections_in("output") == 1 && collections_in("errors") == 1);
    REQUIRE(collections_in("a") == 1 && access("#0", F_OK) != 0);
    tn_error error;
    REQUIRE(!tn_heap_create("-Xlog:gc:#2", &error) && strstr(error.message, "number of an output"));
}

enum { MOST_DESCRIPTORS = 32 };

static void a_daemon_may_close_the_descriptors(void) {
    tn_heap *heap = log_collections("-Xloggc:a -XX:+UsePerfData", 1);
    for (int i = 3; i < MOST_DESCRIPTORS; i++) redirect(i, "data", 0);
    tn_collect(tn_attach(heap, "daemon"), TN_COLLECT_FULL);
    tn_heap_destroy(heap);
    REQUIRE(collections_in("a") == 2 && !*read_file("data"));
    for (int i = 3; i < MOST_DESCRIPTORS; i++) REQUIRE(close(i) == 0);
}

/* Opens this process's counters, or returns -1. */
static int open_counters(void) {
    char pattern[64];
    snprintf(pattern, sizeof pattern, "/tmp/hsperfdata_*/%d", getpid());
    glob_t found = {0};
    int file = glob(pattern, 0, NULL, &found) == 0 ? open(found.gl_pathv[0], O_RDONLY) : -1;
    globfree(&found);
    return file;
}

static void the_counters_clock_runs_while_the_program_is_idle(void) {
    static char first[8192], later[sizeof first];
    tn_heap *heap = log_collections("-XX:+UsePerfData", 0);
    int file = open_counters();
    REQUIRE(pread(file, first, sizeof first, 0) > 0);
    for (int change = 0; change < 2; change++) {
        AWAIT(pread(file, later, sizeof later, 0) > 0 && memcmp(first, later, sizeof first) != 0);
        memcpy(first, later, sizeof first);
    }
    tn_heap_destroy(heap);
}

static void counters_can_be_kept_out_of_the_shared_file(void) {
    int stale = open_counters(); /* of an earlier process with this id */
    struct stat before = {0}, after = {0};
    fstat(stale, &before);
    log_collections("-XX:+UsePerfData -XX:+PerfDisableSharedMem", 1);
    fstat(open_counters(), &after);
    REQUIRE(after.st_ino == before.st_ino);
}

SUITE(CASE(each_of_two_heaps_has_a_log_of_its_own),
      CASE(a_later_heap_saves_the_log_of_an_earlier_one),
      CASE(a_file_in_use_under_another_name_is_added_to), CASE(a_descriptors_file_is_added_to),
      CASE(the_program_does_not_write_over_a_log_in_its_output), CASE(a_descriptor_may_be_a_socket),
      CASE(a_file_that_cannot_be_renamed_is_added_to),
      CASE(a_log_goes_on_if_its_next_file_cannot_be_made), CASE(outputs_have_numbers),
      CASE(a_daemon_may_close_the_descriptors),
      CASE(the_counters_clock_runs_while_the_program_is_idle),
      CASE(counters_can_be_kept_out_of_the_shared_file))
