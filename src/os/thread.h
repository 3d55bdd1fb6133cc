#ifndef TN_OS_THREAD_H
#define TN_OS_THREAD_H

#include "base/probe.h"

/* The new thread blocks every signal, so the host's handlers never run on it.
 *
 * Returns once the thread is running. Until then it may hold a lock of the C runtime (an
 * allocator's, under AddressSanitizer) and no safepoint waits for it, so a fork() would leave the
 * child that lock held for ever. */
bool tn_os_start_thread(struct tn_probes *probes, pthread_t *thread, const char *name,
                        void *(*run)(void *), void *argument);

/* The calling thread's stack. */
bool tn_os_stack_bounds(uintptr_t *low, uintptr_t *high);

/* One step of a busy wait, which yields the processor more readily as `*rounds` grows. */
void tn_os_back_off(unsigned *rounds);

#endif
