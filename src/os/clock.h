#ifndef TN_OS_CLOCK_H
#define TN_OS_CLOCK_H

#include "base/event.h"

/* CLOCK_MONOTONIC. */
uint64_t tn_os_now_ns(void);

/* Of the whole process, since it started. */
struct tn_cpu_time tn_os_cpu_time(void);

#endif
