#ifndef TN_OS_CLOCK_H
#define TN_OS_CLOCK_H

#include "base/event.h"

/* CLOCK_MONOTONIC. */
uint64_t tn_os_now_ns(void);
/* Since 1970. */
uint64_t tn_os_calendar_ns(void);
/* That the calling thread has run for. It costs a system call. */
uint64_t tn_os_thread_cpu_ns(void);

/* Of the whole process, since it started. */
struct tn_cpu_time tn_os_cpu_time(void);

#endif
