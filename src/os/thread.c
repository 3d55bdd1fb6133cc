#include "os/thread.h"

#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

/* On the creator's stack, until `is_running` is set. */
struct launch {
    void *(*run)(void *);
    void *argument;
    bool is_running;
};

static void *announce_and_run(void *context) {
    struct launch *launch = context;
    struct launch own = {.run = launch->run, .argument = launch->argument};
    /* Release: pairs with the acquire in tn_os_start_thread(). */
    tn_store_release(&launch->is_running, true);
    return own.run(own.argument);
}

bool tn_os_start_thread(struct tn_probes *probes, pthread_t *thread, const char *name,
                        void *(*run)(void *), void *argument) {
    if (tn_fault(probes, TN_FAULT_THREAD_START)) return false;
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    struct launch launch = {.run = run, .argument = argument};
    bool started = pthread_create(thread, NULL, announce_and_run, &launch) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (!started) return false;
    pthread_setname_np(*thread, name);
    /* Acquire: pairs with the release in announce_and_run(). */
    for (unsigned rounds = 0; !tn_load_acquire(&launch.is_running);) tn_os_back_off(&rounds);
    return true;
}

bool tn_os_stack_bounds(uintptr_t *low, uintptr_t *high) {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return false;
    void *start;
    size_t bytes;
    pthread_attr_getstack(&attributes, &start, &bytes);
    pthread_attr_destroy(&attributes);
    *low = (uintptr_t)start;
    *high = *low + bytes;
    return true;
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
