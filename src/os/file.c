#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "os/lock.h"

#define MOST_LINKS 40 /* that the kernel follows */

struct tn_kept_file tn_file_keep(int number) {
    struct stat status = {0};
    if (number >= 0) fstat(number, &status);
    return (struct tn_kept_file){number, status.st_dev, status.st_ino};
}

bool tn_file_is_kept(struct tn_kept_file file) {
    struct stat status;
    return file.number >= 0 && fstat(file.number, &status) == 0 && status.st_dev == file.device &&
           status.st_ino == file.inode;
}

void tn_file_let_go(struct tn_kept_file *file) {
    if (tn_file_is_kept(*file)) close(file->number);
    file->number = -1;
}

/* N, if `path` leads to a link of the form .../fd/N; otherwise -1. */
static int descriptor_named_by(const char *path) {
    char link[2 * PATH_MAX], target[PATH_MAX];
    snprintf(link, PATH_MAX, "%s", path);
    for (int i = 0; i < MOST_LINKS && strlen(link) < PATH_MAX; i++) {
        ssize_t length = readlink(link, target, sizeof target - 1);
        if (length < 0) break;
        target[length] = '\0';
        char *slash = strrchr(link, '/'), *name = slash ? slash + 1 : link;
        if (name - link >= 4 && !strncmp(name - 4, "/fd/", 4) && !name[strspn(name, "0123456789")])
            return (int)strtol(name, NULL, 10);
        memcpy(target[0] == '/' ? link : name, target, (size_t)length + 1);
    }
    return -1;
}

/* The program's own descriptor for writing to the file, or -1. */
static int programs_descriptor(const char *path, const struct stat *file) {
    const int candidates[] = {descriptor_named_by(path), STDOUT_FILENO, STDERR_FILENO};
    for (size_t i = 0; i < TN_COUNT_OF(candidates); i++)
        if (tn_file_is_kept((struct tn_kept_file){candidates[i], file->st_dev, file->st_ino}) &&
            (fcntl(candidates[i], F_GETFL) & O_ACCMODE) != O_RDONLY)
            return candidates[i];
    return -1;
}

void tn_file_empty(int file) {
    while (ftruncate(file, 0) != 0 && errno == EINTR) continue;
}

/* Sharing the program's descriptor shares its position, so that it does not write over the log;
 * and a socket cannot be opened by name. Each writer holds a shared lock. */
int tn_file_open_log(const char *path, bool empties) {
    struct stat status;
    int shared = stat(path, &status) == 0 ? programs_descriptor(path, &status) : -1;
    if (shared >= 0) return fcntl(shared, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0666);
    if (file < 0) return file;
    if (empties && (flock(file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK))
        tn_file_empty(file);
    flock(file, LOCK_SH | LOCK_NB);
    return file;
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

/* The signals that a failed write raises, held back for the time of one. */
struct quiet {
    sigset_t host_mask, raised;
    int cancel_state;
};

static void begin_quiet(struct quiet *quiet) {
    static const int numbers[] = {SIGPIPE, SIGXFSZ};
    quiet->cancel_state = tn_defer_cancellation();
    sigemptyset(&quiet->raised);
    for (size_t i = 0; i < TN_COUNT_OF(numbers); i++) sigaddset(&quiet->raised, numbers[i]);
    pthread_sigmask(SIG_BLOCK, &quiet->raised, &quiet->host_mask);
    /* One that was blocked and pending already is the host's to take. */
    for (size_t i = 0; i < TN_COUNT_OF(numbers); i++) {
        sigset_t pending;
        if (sigismember(&quiet->host_mask, numbers[i]) && sigpending(&pending) == 0 &&
            sigismember(&pending, numbers[i]))
            sigdelset(&quiet->raised, numbers[i]);
    }
}

static void end_quiet(const struct quiet *quiet, bool has_failed) {
    int error = errno;
    while (has_failed && sigtimedwait(&quiet->raised, NULL, &(struct timespec){0}) > 0) continue;
    pthread_sigmask(SIG_SETMASK, &quiet->host_mask, NULL);
    tn_restore_cancellation(&quiet->cancel_state);
    errno = error;
}

size_t tn_file_write(int file, const void *bytes, size_t length) {
    struct quiet quiet;
    begin_quiet(&quiet);
    size_t done = write_all(file, bytes, length);
    end_quiet(&quiet, done < length);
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

/* musl's fileno() waits for the lock. */
static int descriptor_of(FILE *stream, bool is_locked) {
#ifndef __GLIBC__
    if (!is_locked) return stream == stdout ? STDOUT_FILENO : STDERR_FILENO;
#endif
    (void)is_locked;
    return fileno_unlocked(stream);
}

size_t tn_file_write_in_order(FILE *stream, const void *bytes, size_t length) {
    struct quiet quiet;
    begin_quiet(&quiet);
    bool is_locked = lock_stream(stream);
    int file = descriptor_of(stream, is_locked);
    /* The program may have put a stream without a descriptor in the standard one's place. */
    size_t done = is_locked && file < 0 ? fwrite(bytes, 1, length, stream) : 0;
    bool is_flushed = !is_locked || fflush(stream) == 0;
    if (file >= 0) done = write_all(file, bytes, length);
    if (is_locked) funlockfile(stream);
    end_quiet(&quiet, !is_flushed || done < length);
    return done;
}

static enum tn_file_kind kind_of(const char *path, const struct stat *file) {
    if (S_ISDIR(file->st_mode)) return TN_FILE_FOLDER;
    bool is_ours = S_ISREG(file->st_mode) && descriptor_named_by(path) < 0 &&
                   programs_descriptor(path, file) < 0;
    return is_ours ? TN_FILE_REGULAR : TN_FILE_SPECIAL;
}

struct tn_file_status tn_file_status(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) return (struct tn_file_status){.kind = TN_FILE_MISSING};
    return (struct tn_file_status){
        .kind = kind_of(path, &status),
        .modified_ns = (uint64_t)status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec,
    };
}

void tn_file_working_folder(char *folder, size_t size) {
    if (getcwd(folder, size - 1))
        memcpy(folder + strlen(folder), "/", 2);
    else
        folder[0] = '\0';
}
