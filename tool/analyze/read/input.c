#include "read/input.h"

#include <archive.h>
#include <archive_entry.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "read/lines.h"

enum {
    MAX_ARCHIVE_DEPTH = 3, /* compressed files in an archive, in another archive */
    READ_BYTES = 64 << 10,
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

    struct archive *outermost;
    int64_t total_bytes, finished_bytes;
    bool shows_progress;
    int64_t shown_step; /* ABSENT while no bar is on the screen */
};

/* An archive's current member. A plain file is read as an archive with a single member. */
struct member {
    struct input *input;
    struct archive *archive;
    char block[READ_BYTES];
};

/* A pipe has no size to make a bar from, so it gets a count. */
static void show_progress(struct input *input) {
    int64_t done = input->finished_bytes + archive_filter_bytes(input->outermost, -1);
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

static ssize_t read_member(void *source, void *buffer, size_t bytes) {
    struct member *member = source;
    if (member->input->shows_progress) show_progress(member->input);
    return archive_read_data(member->archive, buffer, bytes);
}

static la_ssize_t feed_inner_archive(struct archive *inner, void *source, const void **block) {
    (void)inner;
    struct member *member = source;
    *block = member->block;
    return read_member(member, member->block, sizeof member->block);
}

/* Formats are listed because "all" includes some that take plain text for their own. */
static struct archive *new_archive(void) {
    struct archive *archive = must_have(archive_read_new());
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_filter_lz4(archive);
    archive_read_support_format_tar(archive);
    archive_read_support_format_zip(archive);
    archive_read_support_format_7zip(archive);
    archive_read_support_format_empty(archive);
    archive_read_support_format_raw(archive);
    return archive;
}

static void fail(struct input *input, const char *name, const char *reason) {
    clear_progress(input);
    complain("cannot read %s: %s", name, reason ? reason : "the data is damaged");
    input->has_failed = true;
}

static void note_content(struct input *input, const char *name, enum file_content content) {
    clear_progress(input);
    if (content == CONTENT_GC_LOG)
        input->logs_found++;
    else if (content == CONTENT_OPENJ9)
        complain("%s is an OpenJ9 verbose GC log; only HotSpot's formats can be read", name);
    else
        complain("%s holds no GC log: no line in it is a HotSpot GC record", name);
}

static void read_archive(struct member *member, const char *name, int depth);

static void read_inner_file(struct member *outer, const char *outer_name,
                            struct archive_entry *entry, int depth) {
    const char *path = archive_entry_pathname(entry);
    char *name = text_of("%s/%s", outer_name, path ? path : "?");
    struct member *inner = must_have(malloc(sizeof *inner));
    inner->input = outer->input;
    inner->archive = new_archive();
    if (depth > MAX_ARCHIVE_DEPTH)
        fail(outer->input, name, "archives are nested too deeply");
    else if (archive_read_open(inner->archive, outer, NULL, feed_inner_archive, NULL) <
             ARCHIVE_WARN)
        fail(outer->input, name, archive_error_string(outer->archive));
    else
        read_archive(inner, name, depth);
    archive_read_free(inner->archive);
    free(inner);
    free(name);
}

static void read_archive(struct member *member, const char *name, int depth) {
    struct input *input = member->input;
    struct archive_entry *entry;
    int status, members = 0;
    while ((status = archive_read_next_header(member->archive, &entry)) == ARCHIVE_OK ||
           status == ARCHIVE_WARN) {
        members++;
        if (archive_format(member->archive) == ARCHIVE_FORMAT_RAW) {
            note_content(input, name, read_log_text(input->log, name, read_member, member));
            return;
        }
        if (archive_entry_filetype(entry) == AE_IFREG && !archive_entry_hardlink(entry))
            read_inner_file(member, name, entry, depth + 1);
        if (input->has_failed) return;
    }
    if (status != ARCHIVE_EOF)
        fail(input, name, archive_error_string(member->archive));
    else if (members == 0)
        complain("%s holds no GC log: it is empty", name);
}

static void read_file(struct input *input, const struct file *file) {
    bool is_standard_input = !strcmp(file->path, "-");
    const char *name = is_standard_input ? "standard input" : file->path;
    int descriptor = is_standard_input ? STDIN_FILENO : open(file->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        fail(input, name, strerror(errno));
        return;
    }
    struct member *member = must_have(malloc(sizeof *member));
    member->input = input;
    member->archive = input->outermost = new_archive();
    if (archive_read_open_fd(member->archive, descriptor, READ_BYTES) < ARCHIVE_WARN)
        fail(input, name, archive_error_string(member->archive));
    else
        read_archive(member, name, 0);
    input->finished_bytes += file->status.st_size;
    archive_read_free(member->archive);
    free(member);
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
    if (input->files.count == files_before)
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
        if (is_output(&input, &file->status))
            guard_output(&input, file);
        else if (!input.has_failed)
            read_file(&input, file);
        free(file->path);
    }
    free(input.files.at);
    gc_log_find_runs(log);
    return !input.has_failed && input.logs_found > 0;
}
