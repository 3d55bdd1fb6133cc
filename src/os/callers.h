/* Walking the calling thread's stack with the system's unwinder, for the verifier. */
#ifndef TN_OS_CALLERS_H
#define TN_OS_CALLERS_H

#include "base/compiler.h"

/* Gets each call that is in progress, the latest first, with the caller's stack pointer at it. */
typedef void tn_caller_fn(void *context, uintptr_t return_address, uintptr_t stack_pointer);

/* It ends after a function that has no unwind table, and does nothing without an unwinder. */
void tn_os_each_caller(tn_caller_fn *visit, void *context);

#endif
