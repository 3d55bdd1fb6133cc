#include "os/trap.h"

#include <pthread.h>
#include <signal.h>

#include "base/atomic.h"

/* A process has one handler for a signal, so there is one of these. */
static struct {
    bool is_taken;
    pthread_t thread; /* atomic */
    tn_trap_fn *trap;
    void *context;
    struct sigaction host;
} trapping;

static void on_fault(int number, siginfo_t *info, void *registers) {
    if (pthread_equal(pthread_self(), tn_load_relaxed(&trapping.thread)))
        trapping.trap(trapping.context, (uintptr_t)info->si_addr);
    const struct sigaction host = trapping.host;
    if (host.sa_handler == SIG_DFL || host.sa_handler == SIG_IGN)
        sigaction(number, &host, NULL); /* the instruction then faults again */
    else if (host.sa_flags & SA_SIGINFO)
        host.sa_sigaction(number, info, registers);
    else
        host.sa_handler(number);
}

bool tn_os_run_trapped(void (*run)(void *context), tn_trap_fn *trap, void *context) {
    /* Pairs with the release below: the last user has finished with `trapping`. */
    if (!tn_cas_acq_rel(&trapping.is_taken, &(bool){false}, true)) return false;
    tn_store_relaxed(&trapping.thread, pthread_self());
    trapping.trap = trap;
    trapping.context = context;
    sigaction(SIGSEGV, NULL, &trapping.host); /* first, as another thread may fault at once */
    struct sigaction own = {.sa_sigaction = on_fault,
                            .sa_mask = trapping.host.sa_mask,
                            .sa_flags =
                                SA_SIGINFO | SA_ONSTACK | (trapping.host.sa_flags & SA_NODEFER)};
    sigaction(SIGSEGV, &own, NULL);
    run(context);
    struct sigaction last;
    sigaction(SIGSEGV, &trapping.host, &last);
    if (last.sa_sigaction != on_fault) sigaction(SIGSEGV, &last, NULL); /* the program's new one */
    tn_store_release(&trapping.is_taken, false);
    return true;
}
