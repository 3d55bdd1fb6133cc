/* Where a thread keeps its local variables. */
#ifndef TN_OS_STACK_H
#define TN_OS_STACK_H

#include "base/compiler.h"

struct tn_c_stack {
    uintptr_t low, high; /* both 0 until it is found */
    bool grows;          /* the process's first stack: `low` is only the deepest point seen */
};

/* Finds the calling thread's stack. */
bool tn_os_stack_find(struct tn_c_stack *stack);
/* Whether `frame`, of the calling thread, is on that stack and not on a fiber's or a signal's. */
bool tn_os_stack_holds(struct tn_c_stack *stack, const void *frame);

/* The most that the calling thread's stack can hold: SIZE_MAX if it has no limit, 0 if unknown. */
size_t tn_os_stack_bytes(void);
bool tn_os_is_main_thread(void);

/* Fills the top of this function's frame with saved registers, which are roots anyway. */
#define TN_COVER_TOP_OF_FRAME() __builtin_unwind_init()

void tn_os_zero_frame(void);
void tn_os_cover_top_of_frame(void);

/* The library's own frames are scanned too, and their gaps hold what the program's earlier calls
 * left there: often the very object that it has just dropped. Call this, then tail-call a
 * TN_NOINLINE function, whose TN_COVER_TOP_OF_FRAME() overwrites the caller's own gaps. */
static TN_ALWAYS_INLINE void tn_os_wipe_stack_below(void) {
    tn_os_zero_frame();
    tn_os_cover_top_of_frame();
}

/* All the locals of a function and its callers. */
struct tn_locals {
    const uintptr_t *low, *high;
    /* Instrumented code keeps elsewhere those whose address is taken. */
    void *fake_stack;                          /* AddressSanitizer */
    const uintptr_t *unsafe_low, *unsafe_high; /* SafeStack */
};

/* On the thread that they belong to. */
struct tn_locals tn_os_locals(const struct tn_c_stack *stack, const void *frame);

/* Visits the ranges that hold them, some perhaps twice. Any thread may, until that function
 * returns. The ranges have padding that a sanitizer guards, and plain data that a blocked thread
 * may be writing. Neither holds a pointer that counts, so read them in a TN_UNSANITIZED function.
 */
typedef void tn_locals_fn(void *context, const volatile uintptr_t *low, const uintptr_t *high);
void tn_os_each_range(const struct tn_locals *locals, tn_locals_fn *visit, void *context);

#endif
