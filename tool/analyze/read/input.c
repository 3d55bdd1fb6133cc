#include "read/input.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "read/bytes.h"

enum {
    PROGRESS_FROM_BYTES = 32 << 20,
    PROGRESS_COLUMNS = 40,
};

struct file {
    char *path;
    struct stat status;
    bool is_named; /* by the user, rather than found in a folder */
};

struct input {
    struct gc_log *log;
    VECTOR(struct file) files;
    const char *const *outputs;
    size_t output_count;
    bool has_failed;
    size_t logs_found;

    const struct file *current;
    int64_t total_bytes, finished_bytes;
    bool shows_progress;
    int64_t shown_step; /* ABSENT while no bar is on the screen */
};

/* A pipe has no size to make a bar from, so it gets a count. */
static void show_progress(void *context, int64_t bytes) {
    struct input *input = context;
    int64_t done = input->finished_bytes + bytes;
    if (!input->shows_progress) return;
    if (greatest(done, input->total_bytes) < PROGRESS_FROM_BYTES) return;
    bool has_size = done <= input->total_bytes;
    int64_t step = has_size ? done * 100 / input->total_bytes : done >> 23;
    if (step == input->shown_step) return;
    input->shown_step = step;
    char bar[PROGRESS_COLUMNS + 1] = "";
    if (has_size) {
        memset(bar, '#', (size_t)step * PROGRESS_COLUMNS / 100);
        fprintf(stderr, "\rReading [%-*s] %3d%%", PROGRESS_COLUMNS, bar, (int)step);
    } else {
        fprintf(stderr, "\rReading %s\033[K", SIZE((double)done / 1024));
    }
}

static void clear_progress(struct input *input) {
    if (input->shown_step != ABSENT) fputs("\r\033[K", stderr);
    input->shown_step = ABSENT;
}

static void fail(void *context, const char *name, const char *reason) {
    struct input *input = context;
    clear_progress(input);
    complain("cannot read %s: %s", name, reason);
    input->has_failed = true;
}

static void take_text(void *context, const char *name, read_function *read, void *source) {
    struct input *input = context;
    struct gc_log *log = input->log;
    enum file_content content = read_log_text(log, name, read, source);
    clear_progress(input);
    if (content == CONTENT_GC_LOG)
        input->logs_found++;
    else if (content == CONTENT_OPENJ9)
        complain("%s is an OpenJ9 verbose GC log; only HotSpot's formats can be read", name);
    else if (content == CONTENT_EMPTY)
        complain("%s holds no GC log: it is empty", name);
    else if (content == CONTENT_NOTHING)
        complain("%s holds no GC log: no line in it is a HotSpot GC record", name);
    bool is_named = input->current->is_named && !strcmp(name, input->current->path);
    if (content == CONTENT_OPENJ9 || (content == CONTENT_NOTHING && is_named))
        losses_add(&log->skipped, (struct place){log->files.at[log->files.count - 1], 1},
                   "the file holds no GC log that can be read");
}

static void read_file(struct input *input, const struct file *file) {
    bool is_standard_input = !strcmp(file->path, "-");
    const char *name = is_standard_input ? "standard input" : file->path;
    int descriptor = is_standard_input ? STDIN_FILENO : open(file->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        fail(input, name, strerror(errno));
        return;
    }
    input->current = file;
    unpack(&(struct unpacker){take_text, fail, show_progress, input}, name, descriptor);
    input->finished_bytes += file->status.st_size;
    if (!is_standard_input) close(descriptor);
}

static bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_output(const struct input *input, const struct stat *file) {
    for (size_t i = 0; i < input->output_count; i++) {
        struct stat output;
        if (stat(input->outputs[i], &output) == 0 && is_same_file(file, &output)) return true;
    }
    return false;
}

static void add_path(struct input *input, const char *path, bool is_named);

static int is_visible(const struct dirent *entry) { return entry->d_name[0] != '.'; }

static void add_folder(struct input *input, const char *folder) {
    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible, versionsort);
    if (count < 0) {
        fail(input, folder, strerror(errno));
        return;
    }
    size_t files_before = input->files.count;
    for (int i = 0; i < count; i++) {
        const char *separator = folder[strlen(folder) - 1] == '/' ? "" : "/";
        char *path = text_of("%s%s%s", folder, separator, entries[i]->d_name);
        add_path(input, path, false);
        free(path);
        free(entries[i]);
    }
    free(entries);
    if (input->files.count == files_before && input->log)
        complain("the folder %s holds no further files", folder);
}

static void add_path(struct input *input, const char *path, bool is_named) {
    struct file file = {.is_named = is_named};
    if ((strcmp(path, "-") != 0 ? stat(path, &file.status) : fstat(STDIN_FILENO, &file.status))) {
        if (is_named) fail(input, path, strerror(errno));
        return;
    }
    if (is_named && S_ISDIR(file.status.st_mode)) {
        add_folder(input, path);
        return;
    }
    if (!is_named && !S_ISREG(file.status.st_mode)) return;
    for (size_t i = 0; i < input->files.count; i++)
        if (is_same_file(&input->files.at[i].status, &file.status)) return;
    file.path = must_have(strdup(path));
    input->total_bytes += file.status.st_size;
    PUSH(input->files, file);
}

/* An earlier report in a folder of logs may be replaced, but a log may not. */
static void guard_output(struct input *input, const struct file *file) {
    const char *extension = strrchr(file->path, '.');
    if (!file->is_named && extension && (!strcmp(extension, ".html") || !strcmp(extension, ".csv")))
        return;
    complain("%s is one of the logs, and would be overwritten; choose another name", file->path);
    input->has_failed = true;
}

bool spares_inputs(char *const *paths, size_t path_count, const char *const *outputs,
                   size_t output_count) {
    struct input input = {.outputs = outputs, .output_count = output_count, .shown_step = ABSENT};
    for (size_t i = 0; i < path_count && output_count > 0; i++) add_path(&input, paths[i], true);
    for (size_t i = 0; i < input.files.count; i++) {
        if (is_output(&input, &input.files.at[i].status)) guard_output(&input, &input.files.at[i]);
        free(input.files.at[i].path);
    }
    free(input.files.at);
    return !input.has_failed;
}

bool read_inputs(struct gc_log *log, char *const *paths, size_t path_count,
                 const char *const *outputs, size_t output_count) {
    struct input input = {.log = log,
                          .outputs = outputs,
                          .output_count = output_count,
                          .shows_progress = isatty(STDERR_FILENO),
                          .shown_step = ABSENT};
    for (size_t i = 0; i < path_count; i++) add_path(&input, paths[i], true);
    for (size_t i = 0; i < input.files.count; i++) {
        struct file *file = &input.files.at[i];
        if (!is_output(&input, &file->status) && !input.has_failed) read_file(&input, file);
        free(file->path);
    }
    free(input.files.at);
    gc_log_find_runs(log);
    return !input.has_failed && input.logs_found > 0;
}
