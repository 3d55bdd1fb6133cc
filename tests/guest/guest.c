#include "guest.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define ALARM_SECONDS 120

/* NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers' hooks. */
const char *__asan_default_options(void);
const char *__tsan_default_options(void);
const char *__asan_default_options(void) {
    return "detect_stack_use_after_return=1:allow_user_segv_handler=1";
}
const char *__tsan_default_options(void) { return "die_after_fork=0:atexit_sleep_ms=0"; }
/* NOLINTEND(bugprone-reserved-identifier) */

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static bool passes(const struct guest_case *c) {
    char folder[] = "/tmp/tenure-guest-XXXXXX";
    REQUIRE(mkdtemp(folder) && chdir(folder) == 0);
    int status = status_of(c->run);
    REQUIRE(chdir("/") == 0 && nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
    printf(status ? "FAILED  %s, with status %#x\n" : "ok      %s\n", c->name, status);
    return !status;
}

int run_cases(const struct guest_case *cases, size_t count, const char *filter) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    bool failed = false;
    for (const struct guest_case *c = cases; c < cases + count; c++) {
        if (filter && !strstr(c->name, filter)) continue;
        if (c->applies)
            failed |= !passes(c);
        else
            printf("skipped %s\n", c->name);
    }
    return failed;
}

tn_thread *start_with(struct guest *g, const char *flags, tn_config config) {
    char options[1024];
    snprintf(options, sizeof options, "-Xmx32m %s %s",
             strstr(getenv("TENURE_OPTIONS") ?: "", "Serial") ? "" : "-XX:ParallelGCThreads=2",
             flags);
    config.size = sizeof config;
    config.options = options;
    g->heap = tn_heap_create_with(&config, NULL);
    REQUIRE(g->heap);
    tn_thread *t = tn_attach(g->heap, "main");
    REQUIRE(t);
    g->cell = TN_DEFINE(t, cell, TN_REF(cell, next), TN_I64(cell, value));
    return t;
}

tn_thread *start(struct guest *g, const char *flags) {
    return start_with(g, flags, (tn_config){0});
}

bool collector_is(tn_thread *t, const char *name) {
    tn_stats stats = {.size = sizeof stats};
    tn_get_stats(t, &stats);
    return !strcmp(stats.collector, name);
}

cell *new_cell(const struct guest *g, tn_thread *t, long value) {
    cell *c = tn_alloc(t, g->cell);
    REQUIRE(c);
    c->value = value;
    return c;
}

void build_list(const struct guest *g, tn_thread *t, cell **root, long length) {
    for (*root = NULL; length--;) {
        cell *c = new_cell(g, t, length);
        TN_SET(t, c, next, *root);
        *root = c;
    }
}

bool is_list(const cell *head, long length) {
    long count = 0;
    for (; head && head->value == count; head = head->next) count++;
    return !head && count == length;
}

void churn(const struct guest *g, tn_thread *t, size_t bytes) {
    for (size_t i = 0; i < bytes / sizeof(cell); i++) new_cell(g, t, -1);
}

void collect_every_way(const struct guest *g, tn_thread *t) {
    const tn_collection kinds[] = {TN_COLLECT_YOUNG, TN_COLLECT_CONCURRENT, TN_COLLECT_FULL};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        tn_collect(t, kinds[i]);
        churn(g, t, MB);
    }
}

pthread_t spawn(void *(*run)(void *), void *argument) {
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, run, argument) == 0);
    return thread;
}

void *join(tn_thread *t, pthread_t thread) {
    void *result;
    if (t) tn_blocking_enter(t);
    REQUIRE(pthread_join(thread, &result) == 0);
    if (t) tn_blocking_leave(t);
    return result;
}

int await_child(tn_thread *t, pid_t child) {
    int status;
    if (t) tn_blocking_enter(t);
    REQUIRE(waitpid(child, &status, 0) == child);
    if (t) tn_blocking_leave(t);
    return status;
}

/* By SIGKILL, as no thread may be left that takes another signal. */
pid_t fork_with_alarm(void) {
    pid_t child = fork();
    REQUIRE(child >= 0);
    if (child) return child;
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = ALARM_SECONDS}, NULL);
    return 0;
}

int status_of(void (*run)(void)) {
    fflush(stdout);
    pid_t child = fork_with_alarm();
    if (child) return await_child(NULL, child);
    run();
    _exit(0);
}

size_t each_library_thread(void (*visit)(pid_t id)) {
    size_t count = 0;
    DIR *tasks = opendir("/proc/self/task");
    REQUIRE(tasks);
    for (const struct dirent *task; (task = readdir(tasks));) {
        char path[300];
        snprintf(path, sizeof path, "/proc/self/task/%s/comm", task->d_name);
        if (strncmp(read_file(path), "tenure-", 7) != 0) continue;
        if (visit) visit((pid_t)strtol(task->d_name, NULL, 10));
        count++;
    }
    closedir(tasks);
    return count;
}

const char *read_file(const char *path) {
    static char text[1 << 16];
    int file = open(path, O_RDONLY);
    ssize_t length = file < 0 ? 0 : read(file, text, sizeof text - 1);
    if (file >= 0) close(file);
    text[length > 0 ? length : 0] = '\0';
    return text;
}

void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    REQUIRE(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

size_t count_in_file(const char *path, const char *part) {
    size_t count = 0;
    for (const char *at = read_file(path); (at = strstr(at, part)); at++) count++;
    return count;
}

void redirect(int descriptor, const char *path, int flags) {
    int file = open(path, O_WRONLY | O_CREAT | flags, 0666);
    REQUIRE(file >= 0 && dup2(file, descriptor) == descriptor);
    if (file != descriptor) close(file);
}
