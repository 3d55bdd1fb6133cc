#include "os/thread.h"

#include <link.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/atomic.h"
#include "os/clock.h"
#include "os/host.h"

/* The library needs a tenth of this; the rest is for the host's callbacks. */
#define STACK_BYTES TN_MB

/* `id` is a thread's, or 0 for the caller. By system call, as musl has only stubs for these. */
static struct tn_priority priority_of(int id) {
    struct sched_param level = {0};
    int policy = (int)syscall(SYS_sched_getscheduler, id);
    if (policy == SCHED_FIFO || policy == SCHED_RR)
        syscall(SYS_sched_getparam, id, &level);
    else if (policy != SCHED_BATCH && policy != SCHED_IDLE) /* no thread could inherit it */
        policy = SCHED_OTHER;
    return (struct tn_priority){policy, level.sched_priority, getpriority(PRIO_PROCESS, id)};
}

static bool is_lower(struct tn_priority a, struct tn_priority b) {
    return a.nice > b.nice || a.realtime_level < b.realtime_level ||
           (a.policy == SCHED_IDLE && b.policy != SCHED_IDLE);
}

/* glibc takes a thread's thread-local variables out of its stack. */
static int add_thread_locals(struct dl_phdr_info *object, size_t size, void *bytes) {
    (void)size;
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_TLS) *(size_t *)bytes += object->dlpi_phdr[i].p_memsz;
    return 0;
}

struct tn_thread_settings tn_os_thread_settings(void) {
    struct tn_thread_settings settings = {
        .priority = priority_of(0), .model_id = tn_host_thread_id(), .stack_bytes = STACK_BYTES};
    sched_getaffinity(0, sizeof settings.cpus, &settings.cpus);
    dl_iterate_phdr(add_thread_locals, &settings.stack_bytes);
    return settings;
}

/* Sets only what differs, since a sandbox may punish these calls. Returns false if the thread is
 * left with a lower priority than its model had, and has still. */
static bool adopt(const struct tn_thread_settings *settings) {
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) == 0 && !CPU_EQUAL(&cpus, &settings->cpus))
        sched_setaffinity(0, sizeof cpus, &settings->cpus);
    struct tn_priority own = priority_of(0), wanted = settings->priority;
    if (own.policy != wanted.policy || own.realtime_level != wanted.realtime_level)
        syscall(SYS_sched_setscheduler, 0, wanted.policy,
                &(struct sched_param){.sched_priority = wanted.realtime_level});
    if (own.nice != wanted.nice) setpriority(PRIO_PROCESS, 0, wanted.nice);
    own = priority_of(0);
    return !is_lower(own, wanted) || syscall(SYS_tgkill, getpid(), settings->model_id, 0) != 0 ||
           !is_lower(own, priority_of(settings->model_id));
}

/* On the starter's stack, until `result` is set. */
struct launch {
    const struct tn_thread_settings *settings;
    const char *name;
    void *(*run)(void *);
    void *argument;
    enum tn_start_result result;
};

static void *announce_and_run(void *context) {
    struct launch *launch = context;
    struct launch own = {.run = launch->run, .argument = launch->argument};
    pthread_setname_np(pthread_self(), launch->name);
    enum tn_start_result result = adopt(launch->settings) ? TN_STARTED : TN_STARTED_DEMOTED;
    /* Release: pairs with the acquire in tn_os_start_thread(). */
    tn_store_release(&launch->result, result);
    return own.run(own.argument);
}

/* A new thread inherits its signal mask. */
static bool create_masked(pthread_t *thread, struct launch *launch) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
    sigset_t blocked, previous;
    sigfillset(&blocked);
    for (size_t i = 0; i < TN_COUNT_OF(faults); i++) sigdelset(&blocked, faults[i]);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, tn_align_up(launch->settings->stack_bytes, 64 * TN_KB));
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    bool created = pthread_create(thread, &attributes, announce_and_run, launch) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    return created;
}

enum tn_start_result tn_os_start_thread(const struct tn_thread_settings *settings,
                                        pthread_t *thread, const char *name, void *(*run)(void *),
                                        void *argument) {
    struct launch launch = {settings, name, run, argument, TN_NOT_STARTED};
    if (!create_masked(thread, &launch)) return TN_NOT_STARTED;
    /* Acquire: pairs with the release in announce_and_run(). */
    for (unsigned rounds = 0; !tn_load_acquire(&launch.result);) tn_os_back_off(&rounds);
    return launch.result;
}

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

void tn_os_back_off(unsigned *rounds) {
    enum { SPINS = 64, YIELDS = 512, SLEEP_NS = 50000 };
    if (*rounds < SPINS) {
        for (int i = 0; i < 8; i++) relax();
    } else if (*rounds < SPINS + YIELDS) {
        sched_yield();
    } else {
        /* nanosleep() would be a cancellation point in the middle of a collection. */
        syscall(SYS_nanosleep, &(struct timespec){0, SLEEP_NS}, NULL);
        return;
    }
    ++*rounds;
}

void tn_os_give_way(void) {
    enum { LEAST_TURN_NS = 100000 };
    static _Thread_local uint64_t turn_end_ns;
    uint64_t start_ns = tn_os_now_ns();
    if (start_ns < turn_end_ns) return;
    sched_yield();
    uint64_t now_ns = tn_os_now_ns();
    turn_end_ns = now_ns + tn_max(now_ns - start_ns, LEAST_TURN_NS);
}
