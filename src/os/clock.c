#include "os/clock.h"

#include <sys/resource.h>
#include <time.h>

static uint64_t read_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t tn_os_now_ns(void) { return read_ns(CLOCK_MONOTONIC); }
uint64_t tn_os_calendar_ns(void) { return read_ns(CLOCK_REALTIME); }
uint64_t tn_os_thread_cpu_ns(void) { return read_ns(CLOCK_THREAD_CPUTIME_ID); }

static uint64_t to_ns(struct timeval time) {
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_usec * 1000;
}

struct tn_cpu_time tn_os_cpu_time(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (struct tn_cpu_time){to_ns(usage.ru_utime), to_ns(usage.ru_stime)};
}
