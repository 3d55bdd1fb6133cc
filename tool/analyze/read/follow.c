#include "read/follow.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "read/bytes.h"

enum { OPENING_BYTES = 1024, MAX_OPENINGS = 256 };

/* A file's first bytes. They show that it was written anew, or that another file is its copy. */
struct opening {
    size_t length;
    char bytes[OPENING_BYTES];
};

struct followed {
    int descriptor;
    struct stat status;
    char *name;
    struct reader *reader; /* NULL for a copy or a compressed file, which is only remembered */
    struct opening opening;
    bool is_stream; /* read once to its end: a pipe, or whatever standard input is */
    bool has_grown, has_ended;
};

struct follower {
    struct gc_log *log;
    VECTOR(char *) patterns;
    VECTOR(struct followed *) files;
    struct opening past[MAX_OPENINGS]; /* of the latest contents that were truncated or removed */
    size_t past_count;
    bool has_read_before;
};

/* A pipe is read only as far as it will not block. */
static ssize_t read_followed(void *source, void *buffer, size_t bytes) {
    struct followed *file = source;
    if (file->is_stream && poll(&(struct pollfd){file->descriptor, POLLIN, 0}, 1, 0) <= 0) return 0;
    ssize_t count = read(file->descriptor, buffer, bytes);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return 0;
    file->has_ended |= file->is_stream && count <= 0;
    return count;
}

static struct opening opening_of(int descriptor) {
    struct opening opening;
    opening.length = (size_t)greatest(0, pread(descriptor, opening.bytes, OPENING_BYTES, 0));
    return opening;
}

static bool starts_with(const struct opening *whole, const struct opening *start) {
    return whole->length >= start->length && !memcmp(whole->bytes, start->bytes, start->length);
}

enum likeness { UNLIKE, MAY_BECOME_COPY, COPY };

static enum likeness likeness_to(const struct opening *new, const struct opening *known) {
    if (known->length > 0 && starts_with(new, known)) return COPY;
    return starts_with(known, new) ? MAY_BECOME_COPY : UNLIKE;
}

static enum likeness find_likeness(const struct follower *follower, const struct opening *new) {
    int64_t most = UNLIKE;
    for (size_t i = 0; i < follower->files.count; i++)
        most = greatest(most, likeness_to(new, &follower->files.at[i]->opening));
    for (int64_t i = 0; i < least(follower->past_count, MAX_OPENINGS); i++)
        most = greatest(most, likeness_to(new, &follower->past[i]));
    return (enum likeness)most;
}

static void take_packed_text(void *log, const char *name, read_function *read, void *source) {
    read_log_text(log, name, read, source);
}

static void report_failure(void *log, const char *name, const char *reason) {
    (void)log;
    complain("cannot read %s: %s", name, reason);
}

static void ignore_progress(void *log, int64_t bytes) { (void)log, (void)bytes; }

/* What is compressed or copied while we follow has been read under its first name. */
static void add_file(struct follower *follower, const char *name, int descriptor) {
    struct followed *file = must_have(calloc(1, sizeof *file));
    fstat(descriptor, &file->status);
    file->is_stream = descriptor == STDIN_FILENO || !S_ISREG(file->status.st_mode);
    if (!file->is_stream) file->opening = opening_of(descriptor);
    enum likeness likeness =
        follower->has_read_before ? find_likeness(follower, &file->opening) : UNLIKE;
    if (likeness == MAY_BECOME_COPY) { /* the next round will look again */
        close(descriptor);
        free(file);
        return;
    }
    file->descriptor = descriptor;
    file->name = text_of("%s", name);
    if (!is_packed(file->opening.bytes, file->opening.length)) {
        if (likeness != COPY)
            file->reader = reader_create(follower->log, name, read_followed, file);
    } else if (!follower->has_read_before) {
        unpack(&(struct unpacker){take_packed_text, report_failure, ignore_progress, follower->log},
               name, descriptor);
    }
    PUSH(follower->files, file);
}

static void list_path(struct follower *follower, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return;
    for (size_t i = 0; i < follower->files.count; i++) {
        const struct stat *known = &follower->files.at[i]->status;
        if (known->st_dev == status.st_dev && known->st_ino == status.st_ino) return;
    }
    int descriptor = status.st_size > 0 ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor >= 0) add_file(follower, path, descriptor);
}

static void list_files(struct follower *follower) {
    for (size_t i = 0; i < follower->patterns.count; i++) {
        glob_t found = {0};
        glob(follower->patterns.at[i], 0, NULL, &found);
        for (size_t j = 0; j < found.gl_pathc; j++) list_path(follower, found.gl_pathv[j]);
        globfree(&found);
    }
}

static void end_content(struct follower *follower, struct followed *file) {
    if (!file->reader) return;
    reader_finish(file->reader);
    file->reader = NULL;
    follower->past[follower->past_count++ % MAX_OPENINGS] = file->opening;
}

static bool read_file(struct follower *follower, struct followed *file) {
    fstat(file->descriptor, &file->status);
    if (file->reader && !file->is_stream) {
        struct opening now = opening_of(file->descriptor);
        if (file->status.st_size < lseek(file->descriptor, 0, SEEK_CUR) ||
            !starts_with(&now, &file->opening)) {
            end_content(follower, file);
            lseek(file->descriptor, 0, SEEK_SET);
            file->reader = reader_create(follower->log, file->name, read_followed, file);
        }
        file->opening = now;
    }
    return file->reader && !file->has_ended && reader_read(file->reader);
}

static void drop_file(struct follower *follower, size_t index) {
    struct followed *file = follower->files.at[index];
    end_content(follower, file);
    if (file->descriptor != STDIN_FILENO) close(file->descriptor);
    free(file->name);
    free(file);
    follower->files.at[index] = follower->files.at[--follower->files.count];
}

/* A pause's last lines follow it at once, so it is recorded when a whole round has brought none.
 * A file that was renamed away is kept until it is removed, since its JVM may still write to it. */
bool follower_read(struct follower *follower) {
    list_files(follower);
    bool has_news = !follower->has_read_before;
    for (size_t i = follower->files.count; i-- > 0;) {
        struct followed *file = follower->files.at[i];
        bool had_grown = file->has_grown;
        file->has_grown = read_file(follower, file);
        has_news |= file->has_grown || had_grown;
        if (file->reader && (file->has_grown || had_grown))
            reader_settle(file->reader, !file->has_grown);
        if (!file->has_grown && !file->is_stream && file->status.st_nlink == 0)
            drop_file(follower, i);
    }
    follower->has_read_before = true;
    return has_news;
}

bool follower_has_ended(const struct follower *follower) {
    for (size_t i = 0; i < follower->files.count; i++)
        if (!follower->files.at[i]->has_ended) return false;
    return follower->patterns.count == 0;
}

/* JDK 8's gc.log.3.current is followed by gc.log.4.current. */
static char *pattern_for(const char *path, bool is_folder) {
    const char *end = path + strlen(path), *number = NULL;
    if (end - path > 8 && !strcmp(end - 8, ".current"))
        number = memrchr(path, '.', (size_t)(end - 8 - path));
    char *pattern = text_of("%s", "");
    for (const char *at = path; at < (number ? number : end); at++)
        text_append(&pattern, strchr("*?[\\", *at) ? "\\" : "", "%c", *at);
    text_append(&pattern, "", "%s", is_folder ? "/*" : number ? ".*.current" : "");
    return pattern;
}

struct follower *follower_create(struct gc_log *log, char *const *paths, size_t path_count) {
    struct follower *follower = must_have(calloc(1, sizeof *follower));
    follower->log = log;
    for (size_t i = 0; i < path_count; i++) {
        bool is_standard_input = !strcmp(paths[i], "-");
        struct stat status;
        int descriptor = is_standard_input ? STDIN_FILENO : open(paths[i], O_RDONLY | O_CLOEXEC);
        if (descriptor < 0 || fstat(descriptor, &status) != 0) {
            complain("cannot read %s: %s", paths[i], strerror(errno));
            follower_finish(follower);
            return NULL;
        }
        if (is_standard_input || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))) {
            add_file(follower, is_standard_input ? "standard input" : paths[i], descriptor);
        } else {
            PUSH(follower->patterns, pattern_for(paths[i], S_ISDIR(status.st_mode)));
            close(descriptor);
        }
    }
    return follower;
}

void follower_finish(struct follower *follower) {
    while (follower->files.count > 0) drop_file(follower, follower->files.count - 1);
    for (size_t i = 0; i < follower->patterns.count; i++) free(follower->patterns.at[i]);
    free(follower->patterns.at);
    free(follower->files.at);
    free(follower);
}
