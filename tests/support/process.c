#include "support/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t fork_test(void) {
    fflush(NULL);
    pid_t child = fork();
    REQUIRE(child >= 0);
    if (child) return child;
    /* Otherwise a failure would jump back into cmocka, and the child would run the other tests. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    alarm(300);
    return 0;
}

struct outcome wait_for_child(pid_t child) {
    int status;
    REQUIRE(waitpid(child, &status, 0) == child);
    return (struct outcome){.exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : -1,
                            .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0};
}

struct outcome run_in_child(struct fixture *f, void (*run)(struct fixture *f)) {
    FILE *errors = tmpfile();
    REQUIRE(errors && !f->heap);
    pid_t child = fork_test();
    if (!child) {
        dup2(fileno(errors), STDERR_FILENO);
        run(f);
        stop(f);
        _exit(0);
    }
    struct outcome outcome = wait_for_child(child);
    REQUIRE(pread(fileno(errors), outcome.errors, sizeof outcome.errors - 1, 0) >= 0);
    fclose(errors);
    return outcome;
}

struct outcome pass_in_child(struct fixture *f, void (*run)(struct fixture *f)) {
    struct outcome outcome = run_in_child(f, run);
    if (outcome.exit_status)
        fail_msg("exit status %d, signal %d: %s", outcome.exit_status, outcome.signal,
                 outcome.errors);
    return outcome;
}

/* Sums the numbers after `key` over the lines that start with it; with no key, counts the lines. */
static size_t sum_lines(const char *path, const char *key) {
    FILE *file = fopen(path, "r");
    REQUIRE(file);
    size_t sum = 0, capacity = 0;
    char *line = NULL;
    while (getline(&line, &capacity, file) > 0) {
        if (!key)
            sum++;
        else if (!strncmp(line, key, strlen(key)))
            sum += strtoull(line + strlen(key), NULL, 10);
    }
    free(line);
    fclose(file);
    REQUIRE(sum);
    return sum;
}

size_t resident_bytes(void) { return sum_lines("/proc/self/status", "VmRSS:") * KB; }
size_t virtual_bytes(void) { return sum_lines("/proc/self/status", "VmSize:") * KB; }
size_t writable_bytes(void) { return sum_lines("/proc/self/status", "VmData:") * KB; }
size_t mapping_count(void) { return sum_lines("/proc/self/maps", NULL); }
size_t thread_count(void) { return sum_lines("/proc/self/status", "Threads:"); }
