#ifndef TN_OS_EXIT_H
#define TN_OS_EXIT_H

#include "os/thread.h"

/* Ends the process without its exit handlers, which might allocate. What the program has buffered
 * in its streams is written first. */
__attribute__((noreturn)) void tn_os_exit(const struct tn_thread_settings *settings, int status);

#endif
