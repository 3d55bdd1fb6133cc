/* What logs say about the process, the machine and the time of day. */
#ifndef TN_OS_HOST_H
#define TN_OS_HOST_H

#include <stdarg.h>

#include "base/compiler.h"

int tn_host_process_id(void);
int tn_host_thread_id(void);

/* From the environment; NULL if it is not set, or the process is privileged and cannot trust it. */
const char *tn_host_variable(const char *name);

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

struct tn_host_date {
    int year, month, day, hour, minute, second; /* as people write them */
    long minutes_east;                          /* of Greenwich */
};

void tn_host_load_time_zone(void);
struct tn_host_date tn_host_date(uint64_t calendar_ns, bool in_utc);

/* vsnprintf(), whatever locale the program has chosen. */
__attribute__((format(printf, 3, 0))) int tn_host_format(char *text, size_t capacity,
                                                         const char *format, va_list arguments);

#endif
