/* Child processes, and what the kernel says about this one. */
#ifndef TEST_PROCESS_H
#define TEST_PROCESS_H

#include <sys/types.h>

#include "support/fixture.h"

struct outcome {
    int exit_status; /* -1 if a signal ended it */
    int signal;
    char errors[8192]; /* the start of its standard error */
};

/* Calls `run` in a child process, where a failed assertion aborts. The fixture has no heap yet. */
struct outcome run_in_child(struct fixture *f, void (*run)(struct fixture *f));
/* The same, but the child must exit with status 0. */
struct outcome pass_in_child(struct fixture *f, void (*run)(struct fixture *f));

/* fork(), for a child that ends with _exit(). */
pid_t fork_test(void);
struct outcome wait_for_child(pid_t child);

size_t resident_bytes(void);
size_t virtual_bytes(void);
size_t writable_bytes(void); /* what strict overcommit would charge */
size_t mapping_count(void);
size_t thread_count(void);

#endif
