#include "os/host.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <time.h>
#include <unistd.h>

#include "os/clock.h"
#include "os/limits.h"

int tn_host_process_id(void) { return getpid(); }
int tn_host_thread_id(void) { return (int)syscall(SYS_gettid); }

const char *tn_host_variable(const char *name) { return secure_getenv(name); }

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

struct tn_host_time tn_host_time(void) {
    return (struct tn_host_time){tn_os_now_ns(), tn_os_calendar_ns()};
}

void tn_host_load_time_zone(void) { tzset(); }

struct tn_host_date tn_host_date(uint64_t calendar_ns, bool in_utc) {
    time_t seconds = (time_t)(calendar_ns / 1000000000);
    struct tm t = {0};
    (in_utc ? gmtime_r : localtime_r)(&seconds, &t);
    return (struct tn_host_date){t.tm_year + 1900, t.tm_mon + 1, t.tm_mday,       t.tm_hour,
                                 t.tm_min,         t.tm_sec,     t.tm_gmtoff / 60};
}

int tn_host_format(char *text, size_t capacity, const char *format, va_list arguments) {
    /* The C locale is a constant of the C library: asking for it allocates nothing. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t host = uselocale(plain);
    int wanted = vsnprintf(text, capacity, format, arguments);
    uselocale(host);
    freelocale(plain);
    return wanted;
}
