/* C stacks to switch between. It stands in for makecontext(), which musl lacks and which makes a
 * system call for each switch. Like that, it keeps a parked stack's registers off the stack. */
#ifndef TEST_CONTEXT_H
#define TEST_CONTEXT_H

#include <stddef.h>
#include <stdint.h>

/* All zero, it is a place to park the stack that is running. */
struct context {
    uintptr_t registers[22];
    void *stack;
    void (*run)(void *argument); /* never returns */
    void *argument;

    /* For the sanitizers. */
    struct context *previous; /* that last switched to this one */
    void *tsan_fiber;
    const void *asan_low;
    size_t asan_bytes;
};

/* `stack_bytes` is a multiple of 16. */
void make_context(struct context *context, size_t stack_bytes, void (*run)(void *), void *argument);
void free_context(struct context *context);

/* Takes FROM_TO(): where to park, and where to go on. */
void swap_contexts(void *pair);
#define FROM_TO(from, to) ((struct context *[]){from, to})

#endif
