/* /tmp is shared, so nothing in it is trusted: the folder is opened without following links and
 * checked through its descriptor, and the file is always a new one. As in HotSpot, a lock on the
 * file says that it is in use, even by a process of the same id in another container. */
#include "os/counter_file.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/check.h"

struct name {
    char text[300];
};

/* Tools search every folder with this prefix, so a user without a name can go by number. */
static struct name folder_path(void) {
    struct name path;
    struct passwd entry, *user = NULL;
    char strings[4096];
    getpwuid_r(geteuid(), &entry, strings, sizeof strings, &user);
    if (user)
        snprintf(path.text, sizeof path.text, "/tmp/hsperfdata_%s", user->pw_name);
    else
        snprintf(path.text, sizeof path.text, "/tmp/hsperfdata_%u", (unsigned)geteuid());
    return path;
}

static struct name file_name(const struct tn_counter_file *file) {
    struct name name;
    snprintf(name.text, sizeof name.text, "%d", file->process_id);
    return name;
}

/* These return NULL, or what is wrong. */

static const char *open_folder(struct tn_counter_file *file, const char *path) {
    if (mkdir(path, 0755) != 0 && errno != EEXIST) return strerror(errno);
    file->folder = tn_file_keep(open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    struct stat status;
    if (file->folder.number < 0 || fstat(file->folder.number, &status) != 0) return strerror(errno);
    if (status.st_uid != geteuid()) return "the folder belongs to another user";
    if (status.st_mode & (S_IWGRP | S_IWOTH)) return "other users may write to the folder";
    return NULL;
}

/* An earlier process with this id may have died without removing its file. */
static const char *remove_stale_file(int folder, const char *name) {
    int old = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    bool in_use = old >= 0 && flock(old, LOCK_EX | LOCK_NB) != 0;
    if (!in_use) unlinkat(folder, name, 0);
    if (old >= 0) close(old);
    return in_use ? "another heap is publishing its counters there" : NULL;
}

static const char *map_new_file(struct tn_counter_file *file, const char *name) {
    file->file = tn_file_keep(
        openat(file->folder.number, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (file->file.number < 0 || flock(file->file.number, LOCK_EX | LOCK_NB) != 0)
        return strerror(errno);
    /* With its blocks in place, a full disk cannot turn a later store into SIGBUS. */
    int error = posix_fallocate(file->file.number, 0, (off_t)file->size);
    if (error) return strerror(error);
    void *memory = mmap(NULL, file->size, PROT_READ | PROT_WRITE, MAP_SHARED, file->file.number, 0);
    if (memory == MAP_FAILED) return strerror(errno);
    file->memory = memory;
    return NULL;
}

bool tn_counter_file_create(struct tn_counter_file *file, size_t size, tn_error *error) {
    *file = (struct tn_counter_file){
        .size = size, .folder.number = -1, .file.number = -1, .process_id = getpid()};
    struct name folder = folder_path(), name = file_name(file);
    const char *problem = open_folder(file, folder.text);
    if (!problem) problem = remove_stale_file(file->folder.number, name.text);
    if (!problem) problem = map_new_file(file, name.text);
    if (!problem) return true;
    tn_fail(error, TN_ERROR_SYSTEM, "cannot create %s/%s: %s", folder.text, name.text, problem);
    tn_counter_file_close(file);
    return false;
}

void tn_counter_file_close(struct tn_counter_file *file) {
    if (file->memory) munmap(file->memory, file->size);
    if (file->file.number >= 0 && file->process_id == getpid() && tn_file_is_kept(file->folder))
        unlinkat(file->folder.number, file_name(file).text, 0);
    tn_file_let_go(&file->file);
    tn_file_let_go(&file->folder);
    *file = (struct tn_counter_file){.folder.number = -1, .file.number = -1};
}

void tn_process_command(char *command, size_t size) {
    int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, command, size - 1);
    if (file >= 0) close(file);
    command[length > 0 ? length : 0] = '\0';
    for (ssize_t i = 0; i < length - 1; i++)
        if (command[i] == '\0') command[i] = ' ';
}
