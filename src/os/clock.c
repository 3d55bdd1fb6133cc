#include "os/clock.h"

#include <sys/resource.h>
#include <time.h>

uint64_t tn_os_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint64_t to_ns(struct timeval time) {
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_usec * 1000;
}

struct tn_cpu_time tn_os_cpu_time(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (struct tn_cpu_time){to_ns(usage.ru_utime), to_ns(usage.ru_stime)};
}
