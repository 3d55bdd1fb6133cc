#include "context.h"

#include <stdlib.h>

#include "../../src/base/compiler.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): these are the sanitizers' names. */
TN_IF_LINKED void *__tsan_get_current_fiber(void);
TN_IF_LINKED void *__tsan_create_fiber(unsigned flags);
TN_IF_LINKED void __tsan_destroy_fiber(void *fiber);
TN_IF_LINKED void __tsan_switch_to_fiber(void *fiber, unsigned flags);
TN_IF_LINKED void __sanitizer_start_switch_fiber(void **fake_stack, const void *low, size_t bytes);
TN_IF_LINKED void __sanitizer_finish_switch_fiber(void *fake_stack, const void **low,
                                                  size_t *bytes);
/* NOLINTEND(bugprone-reserved-identifier) */

/* Exchanges the registers that a call preserves. A new stack gets `to` as its argument. */
void jump_between(struct context *from, struct context *to);

enum { STACK_POINTER, RESUME_AT };

#if defined(__x86_64__)
#define RETURN_ADDRESS_BYTES 8
__asm__(".pushsection .text; .globl jump_between; .hidden jump_between; jump_between:\n"
        "pop %rax; mov %rsp, 0(%rdi); mov %rax, 8(%rdi); mov %rbx, 16(%rdi); mov %rbp, 24(%rdi)\n"
        "mov %r12, 32(%rdi); mov %r13, 40(%rdi); mov %r14, 48(%rdi); mov %r15, 56(%rdi)\n"
        "mov 0(%rsi), %rsp; mov 16(%rsi), %rbx; mov 24(%rsi), %rbp\n"
        "mov 32(%rsi), %r12; mov 40(%rsi), %r13; mov 48(%rsi), %r14; mov 56(%rsi), %r15\n"
        "mov %rsi, %rdi; push 8(%rsi); ret; .popsection");
#elif defined(__aarch64__)
#define RETURN_ADDRESS_BYTES 0
__asm__(".pushsection .text; .balign 4; .globl jump_between; .hidden jump_between; jump_between:\n"
        "mov x2, sp; stp x2, x30, [x0]; stp x19, x20, [x0, 16]; stp x21, x22, [x0, 32]\n"
        "stp x23, x24, [x0, 48]; stp x25, x26, [x0, 64]; stp x27, x28, [x0, 80]\n"
        "str x29, [x0, 96]; stp d8, d9, [x0, 112]; stp d10, d11, [x0, 128]\n"
        "stp d12, d13, [x0, 144]; stp d14, d15, [x0, 160]\n"
        "ldp x2, x30, [x1]; mov sp, x2; ldp x19, x20, [x1, 16]; ldp x21, x22, [x1, 32]\n"
        "ldp x23, x24, [x1, 48]; ldp x25, x26, [x1, 64]; ldp x27, x28, [x1, 80]\n"
        "ldr x29, [x1, 96]; ldp d8, d9, [x1, 112]; ldp d10, d11, [x1, 128]\n"
        "ldp d12, d13, [x1, 144]; ldp d14, d15, [x1, 160]\n"
        "mov x0, x1; ret; .popsection");
#else
#error "jump_between() is not written for this processor"
#endif

static void arrive(struct context *at, void *fake_stack) {
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(fake_stack, &at->previous->asan_low,
                                        &at->previous->asan_bytes);
}

static void enter(struct context *context) {
    arrive(context, NULL);
    context->run(context->argument);
    abort();
}

void make_context(struct context *context, size_t stack_bytes, void (*run)(void *),
                  void *argument) {
    *context = (struct context){.run = run, .argument = argument, .asan_bytes = stack_bytes};
    context->asan_low = context->stack = calloc(1, stack_bytes);
    if (!context->stack) abort();
    context->registers[STACK_POINTER] =
        (uintptr_t)context->stack + stack_bytes - RETURN_ADDRESS_BYTES;
    context->registers[RESUME_AT] = (uintptr_t)enter;
    if (__tsan_create_fiber) context->tsan_fiber = __tsan_create_fiber(0);
}

void free_context(struct context *context) {
    if (__tsan_destroy_fiber) __tsan_destroy_fiber(context->tsan_fiber);
    free(context->stack);
}

void swap_contexts(void *pair) {
    struct context *from = ((struct context **)pair)[0], *to = ((struct context **)pair)[1];
    void *fake_stack = NULL;
    to->previous = from;
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(&fake_stack, to->asan_low, to->asan_bytes);
    if (__tsan_switch_to_fiber) {
        from->tsan_fiber = __tsan_get_current_fiber();
        __tsan_switch_to_fiber(to->tsan_fiber, 0);
    }
    jump_between(from, to);
    arrive(from, fake_stack);
}
