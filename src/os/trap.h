/* Noticing a bad memory access by the calling thread, for the verifier. */
#ifndef TN_OS_TRAP_H
#define TN_OS_TRAP_H

#include "base/compiler.h"

/* `address` is 0 if the processor does not say. It should end the process. If it returns, the fault
 * goes to the program's own handler, as those of other threads do. */
typedef void tn_trap_fn(void *context, uintptr_t address);

/* Calls `run` with a signal handler in place, and then puts the program's back. Returns false,
 * having run nothing, if another thread is doing the same. */
bool tn_os_run_trapped(void (*run)(void *context), tn_trap_fn *trap, void *context);

#endif
