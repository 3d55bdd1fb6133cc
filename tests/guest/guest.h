/* Runs each case in a process and a folder of its own, since most change the process for good. A
 * suite takes one optional argument: a part of the names to run. TENURE_OPTIONS names the
 * collector. */
#ifndef TENURE_TESTS_GUEST_H
#define TENURE_TESTS_GUEST_H

#include <string.h>
#include <sys/types.h>
#include <tenure.h>
#include <unistd.h>

#include "../hosts/require.h"

#ifndef __has_feature
#define __has_feature(feature) 0 /* NOLINT(bugprone-reserved-identifier): GCC lacks it. */
#endif
#define UNDER_TSAN __has_feature(thread_sanitizer)
#ifndef EMULATED
#define EMULATED 0
#endif

#define MB ((size_t)1 << 20)
#define NOINLINE __attribute__((noinline))

struct guest_case {
    const char *name;
    void (*run)(void);
    bool applies;
};

#define CASE_IF(applies, function) \
    { #function, function, applies }
#define CASE(function) CASE_IF(true, function)
#define SUITE(...)                                                                        \
    int main(int argc, char **argv) {                                                     \
        const struct guest_case cases[] = {__VA_ARGS__};                                  \
        return run_cases(cases, sizeof cases / sizeof *cases, argv[argc > 1 ? 1 : argc]); \
    }

int run_cases(const struct guest_case *cases, size_t count, const char *filter);

typedef struct cell {
    tn_header header;
    struct cell *next;
    long value;
} cell;

/* A heap, with 32 MB and two workers unless the flags say otherwise. */
struct guest {
    tn_heap *heap;
    const tn_type *cell;
};

/* Both leave the caller attached. */
tn_thread *start(struct guest *g, const char *flags);
tn_thread *start_with(struct guest *g, const char *flags, tn_config config);

bool collector_is(tn_thread *t, const char *name);

cell *new_cell(const struct guest *g, tn_thread *t, long value);
/* Puts a list of `length` cells in a root. */
void build_list(const struct guest *g, tn_thread *t, cell **root, long length);
bool is_list(const cell *head, long length);
/* Allocates and drops `bytes`, and leaves them dirty. */
void churn(const struct guest *g, tn_thread *t, size_t bytes);
/* Every kind of collection, so that each of the library's threads starts. */
void collect_every_way(const struct guest *g, tn_thread *t);

pthread_t spawn(void *(*run)(void *), void *argument);
/* These two wait in a blocking region of `t`, unless it is NULL. The second returns the status as
 * waitpid() gives it. */
void *join(tn_thread *t, pthread_t thread);
int await_child(tn_thread *t, pid_t child);
/* fork(), for a child that dies if it hangs. */
pid_t fork_with_alarm(void);
/* Runs `run` in a child, which then exits with 0. */
int status_of(void (*run)(void));

#define LOAD(flag) __atomic_load_n(&(flag), __ATOMIC_SEQ_CST)
#define STORE(flag, value) __atomic_store_n(&(flag), value, __ATOMIC_SEQ_CST)
/* The case's alarm ends a wait that fails. */
#define AWAIT(condition) \
    while (!(condition)) usleep(1000)

/* Calls `visit`, unless it is NULL, with the id of each of the library's threads; counts them. */
size_t each_library_thread(void (*visit)(pid_t id));

/* The text lasts until the next call. It is empty if there is no such file. */
const char *read_file(const char *path);
void write_file(const char *path, const char *text);
size_t count_in_file(const char *path, const char *part);
void redirect(int descriptor, const char *path, int flags);

#endif
