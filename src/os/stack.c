#include "os/stack.h"

#include <errno.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "os/host.h"
#include "os/sanitizer.h"

/* The kernel keeps a gap below the first stack, so all that is mapped in one piece with it is part
 * of it. Asking that needs neither /proc nor a descriptor, and holds whatever the stack's limit. */
static bool grow_to(struct tn_c_stack *stack, uintptr_t address) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    unsigned char residency[256];
    for (uintptr_t goal = tn_align_down(address, page); stack->low > goal;) {
        uintptr_t end = tn_align_up(stack->low, page);
        size_t bytes = tn_min(end - goal, sizeof residency * page);
        if (mincore((void *)(end - bytes), bytes, residency) != 0) return false;
        stack->low = end - bytes;
    }
    return true;
}

bool tn_os_stack_holds(struct tn_c_stack *stack, const void *frame) {
    uintptr_t address = (uintptr_t)frame;
    if (address >= stack->low) return address < stack->high;
    int host_errno = errno;
    bool holds = stack->grows && grow_to(stack, address);
    errno = host_errno;
    return holds;
}

bool tn_os_is_main_thread(void) { return tn_host_thread_id() == tn_host_process_id(); }

/* The kernel puts its random bytes just above the first frame. In the child of a fork, the thread
 * with the process's id can be on another stack. */
static bool find_first_stack(struct tn_c_stack *stack) {
    uintptr_t top = tn_align_down(getauxval(AT_RANDOM), sizeof(uintptr_t));
    *stack = (struct tn_c_stack){top, top, true};
    return tn_os_is_main_thread() && tn_os_stack_holds(stack, __builtin_frame_address(0));
}

bool tn_os_stack_find(struct tn_c_stack *stack) {
    if (find_first_stack(stack)) return true;
    *stack = (struct tn_c_stack){0};
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return false;
    void *start;
    size_t bytes;
    pthread_attr_getstack(&attributes, &start, &bytes);
    pthread_attr_destroy(&attributes);
    *stack = (struct tn_c_stack){(uintptr_t)start, (uintptr_t)start + bytes, false};
    return true;
}

size_t tn_os_stack_bytes(void) {
    struct tn_c_stack stack;
    struct rlimit limit;
    if (!tn_os_stack_find(&stack)) return 0;
    if (!stack.grows) return stack.high - stack.low;
    return getrlimit(RLIMIT_STACK, &limit) == 0 ? limit.rlim_cur : 0;
}

struct tn_locals tn_os_locals(const struct tn_c_stack *stack, const void *frame) {
    struct tn_locals locals = {.low = frame, .high = (const uintptr_t *)stack->high};
    if (__asan_get_current_fake_stack) locals.fake_stack = __asan_get_current_fake_stack();
    if (__get_unsafe_stack_ptr) {
        locals.unsafe_low = __get_unsafe_stack_ptr();
        locals.unsafe_high = __get_unsafe_stack_top();
    }
    return locals;
}

TN_UNSANITIZED void tn_os_each_range(const struct tn_locals *locals, tn_locals_fn *visit,
                                     void *context) {
    visit(context, locals->low, locals->high);
    visit(context, locals->unsafe_low, locals->unsafe_high);
    if (!locals->fake_stack) return;
    /* A function keeps the address of its fake frame in its real one. */
    for (const volatile uintptr_t *word = locals->low; word < locals->high; word++) {
        void *low, *high;
        if (__asan_addr_is_in_fake_stack(locals->fake_stack, (void *)*word, &low, &high))
            visit(context, low, high);
    }
}

/* As deep as the frames on the way to a collection, with a sanitizer's padding. */
TN_NOINLINE TN_UNSANITIZED void tn_os_zero_frame(void) {
    volatile uintptr_t words[512];
    for (size_t i = 0; i < TN_COUNT_OF(words); i++) words[i] = 0;
}

/* That array may have padding above it. */
TN_NOINLINE TN_UNSANITIZED void tn_os_cover_top_of_frame(void) {
    TN_COVER_TOP_OF_FRAME();
    __asm__ volatile(""); /* or the call would be dropped */
}
