#include "os/host.h"

#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <time.h>
#include <unistd.h>

#include "os/limits.h"

int tn_host_process_id(void) { return getpid(); }
int tn_host_thread_id(void) { return (int)syscall(SYS_gettid); }

struct tn_host_name tn_host_name(void) {
    struct tn_host_name name = {""};
    gethostname(name.text, sizeof name.text - 1);
    return name;
}

struct tn_host_memory tn_host_memory(bool in_container) {
    struct tn_limits limits = tn_limits_read((struct tn_limits_query){
        .memory = true, .free_memory = true, .cgroup_root = in_container ? "" : NULL});
    struct sysinfo info = {0};
    sysinfo(&info);
    uint64_t unit = info.mem_unit;
    return (struct tn_host_memory){
        .page = (uint64_t)sysconf(_SC_PAGESIZE),
        .physical = limits.memory_bytes,
        .free_physical = limits.free_bytes,
        .swap = info.totalswap * unit,
        .free_swap = info.freeswap * unit,
    };
}

static uint64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

struct tn_host_time tn_host_time(void) {
    return (struct tn_host_time){read_clock(CLOCK_MONOTONIC), read_clock(CLOCK_REALTIME)};
}
