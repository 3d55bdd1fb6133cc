#include "os/exit.h"

#include <unistd.h>

#include "os/file.h"
#include "os/lock.h"

#define FLUSH_SECONDS 1

static void *flush_all_streams(void *unused) {
#ifdef __GLIBC__
    fcloseall(); /* as exit() does, where fflush() would wait for each stream that is being read */
#else
    fflush(NULL);
#endif
    return unused;
}

/* A stream's lock may be held for ever, so another thread does the flushing, and is given up on. */
void tn_os_exit(const struct tn_thread_settings *settings, int status) {
    tn_defer_cancellation();
    tn_file_write_in_order(stdout, "", 0);
    tn_file_write_in_order(stderr, "", 0);
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += FLUSH_SECONDS;
    pthread_t flusher;
    if (tn_os_start_thread(settings, &flusher, "tenure-exit", flush_all_streams, NULL))
        pthread_timedjoin_np(flusher, NULL, &deadline);
    else
        flush_all_streams(NULL);
    _exit(status);
}
