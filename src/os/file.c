#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

int tn_file_create_log(const char *path) {
    return open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC | O_NOCTTY, 0666);
}

int tn_file_create_private(const char *path) {
    return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

bool tn_file_close(int file) { return close(file) == 0; }

static size_t write_all(int file, const char *bytes, size_t length) {
    size_t done = 0;
    while (done < length) {
        ssize_t count = write(file, bytes + done, length - done);
        if (count >= 0) {
            done += (size_t)count;
        } else if (errno == EAGAIN) { /* the host made its output non-blocking */
            poll(&(struct pollfd){.fd = file, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            break;
        }
    }
    return done;
}

static void discard_signal(int number) {
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    sigtimedwait(&one, NULL, &(struct timespec){0});
}

size_t tn_file_write(int file, const void *bytes, size_t length) {
    sigset_t fatal, host_mask;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &host_mask);
    size_t done = write_all(file, bytes, length);
    int error = errno;
    if (done < length && (error == EPIPE || error == EFBIG))
        discard_signal(error == EPIPE ? SIGPIPE : SIGXFSZ);
    pthread_sigmask(SIG_SETMASK, &host_mask, NULL);
    errno = error;
    return done;
}

/* The holder may be a thread that is stopped until this write is done, so the wait has an end. */
static bool lock_stream(FILE *stream) {
    for (int attempt = 0; attempt < 100; attempt++) {
        if (ftrylockfile(stream) == 0) return true;
        nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
    }
    return false;
}

size_t tn_file_write_in_order(FILE *stream, const void *bytes, size_t length) {
    bool locked = lock_stream(stream);
    if (locked) fflush(stream);
    size_t done = tn_file_write(fileno_unlocked(stream), bytes, length);
    if (locked) funlockfile(stream);
    return done;
}

struct tn_file_status tn_file_status(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) return (struct tn_file_status){.kind = TN_FILE_MISSING};
    return (struct tn_file_status){
        .kind = S_ISREG(status.st_mode)   ? TN_FILE_REGULAR
                : S_ISDIR(status.st_mode) ? TN_FILE_FOLDER
                                          : TN_FILE_SPECIAL,
        .modified_ns = (uint64_t)status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec,
    };
}

void tn_file_working_folder(char *folder, size_t size) {
    if (getcwd(folder, size - 1))
        memcpy(folder + strlen(folder), "/", 2);
    else
        folder[0] = '\0';
}
