/* What logs say about the process, the machine and the time of day. */
#ifndef TN_OS_HOST_H
#define TN_OS_HOST_H

#include "base/compiler.h"

int tn_host_process_id(void);
int tn_host_thread_id(void);

struct tn_host_name {
    char text[65];
};

struct tn_host_name tn_host_name(void);

/* In bytes. */
struct tn_host_memory {
    uint64_t page, physical, free_physical, swap, free_swap;
};

/* With `in_container`, physical memory is at most what the process's cgroups allow. */
struct tn_host_memory tn_host_memory(bool in_container);

/* The same moment on two clocks. */
struct tn_host_time {
    uint64_t monotonic_ns, calendar_ns; /* the second counts from 1970 */
};

struct tn_host_time tn_host_time(void);

#endif
