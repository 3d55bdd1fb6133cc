#include "report/output.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/check.h"
#include "os/host.h"
#include "report/text.h"

/* Longer than any path that the system accepts, so that a name cut short here is refused there. */
#define NAME_BYTES (PATH_MAX + 32)

struct file_name {
    char text[NAME_BYTES];
};

static bool is_jdk8(const struct tn_output *output) { return output->settings.command_line; }

static void warn_once(struct tn_output *output, const char *verb, const char *name) {
    if (!output->warned) tn_warn("cannot %s the GC log %s: %s", verb, name, strerror(errno));
    output->warned = true;
}

static size_t send_bytes(struct tn_output *output, const char *text, size_t length) {
    const struct tn_output_settings *settings = &output->settings;
    if (settings->destination == TN_TO_FILE)
        return tn_file_write(output->file.number, text, length);
    if (settings->destination == TN_TO_STDERR) return tn_file_write_in_order(stderr, text, length);
    if (!settings->callback) return tn_file_write_in_order(stdout, text, length);
    settings->callback(settings->callback_context, text, length);
    return length;
}

static void send_lines(struct tn_output *output, const char *text, size_t length) {
    static const char *const streams[] = {"on standard output", "on standard error"};
    enum tn_log_target destination = output->settings.destination;
    if (destination == TN_TO_FILE && output->file.number < 0) return;
    if (output->torn) output->torn = send_bytes(output, "\n", 1) == 0;
    size_t done = output->torn ? 0 : send_bytes(output, text, length);
    output->written += done;
    if (done == length) return;
    if (done > 0) output->torn = text[done - 1] != '\n';
    warn_once(output, "write", destination == TN_TO_FILE ? output->path : streams[destination]);
}

/* A line of the form "<before><date><after>". */
TN_PRINTF(3)
static void send_dated_line(struct tn_output *output, const char *before, const char *after, ...) {
    char bytes[NAME_BYTES + 128];
    struct tn_text line = TN_TEXT_IN(bytes);
    tn_text_add(&line, "%s", before);
    tn_text_add_date(&line, tn_host_time().calendar_ns, TN_DATE_PLAIN);
    va_list arguments;
    va_start(arguments, after);
    tn_text_add_list(&line, after, arguments);
    va_end(arguments);
    send_lines(output, line.bytes, line.length);
}

/* Tools know the first line by its first word. */
static void send_jdk8_header(struct tn_output *output) {
    char bytes[256];
    struct tn_text header = TN_TEXT_IN(bytes);
    struct tn_host_memory memory = output->settings.memory;
    tn_text_add(&header, "OpenJDK 8 log format, written by Tenure %s\n", TN_VERSION);
    tn_text_add(&header,
                "Memory: %" PRIu64 "k page, physical %" PRIu64 "k(%" PRIu64 "k free), swap %" PRIu64
                "k(%" PRIu64 "k free)\n",
                memory.page / TN_KB, memory.physical / TN_KB, memory.free_physical / TN_KB,
                memory.swap / TN_KB, memory.free_swap / TN_KB);
    send_lines(output, header.bytes, header.length);
    send_lines(output, output->settings.command_line, strlen(output->settings.command_line));
}

/* Unified logging pads the numbers to one width. */
static struct file_name numbered(const struct tn_output *output, unsigned number,
                                 const char *suffix) {
    struct file_name name;
    int width = is_jdk8(output) ? 1 : snprintf(NULL, 0, "%u", output->settings.file_count - 1);
    tn_text_add(&TN_TEXT_IN(name.text), "%s.%0*u%s", output->path, width, number, suffix);
    return name;
}

/* If it cannot be opened, the log goes on in the file that it has. */
static bool start_file(struct tn_output *output, const char *path, bool empties) {
    int file = tn_file_open_log(path, empties);
    if (file < 0) {
        warn_once(output, "open", path);
        return false;
    }
    if (output->file.number != file) tn_file_let_go(&output->file);
    output->file = tn_file_keep(file);
    output->written = 0;
    output->torn = false;
    return true;
}

/* JDK 8 writes F.i.current, and saves it as F.i when it is full. */
static bool has_numbered_files(const struct tn_output *output) {
    return is_jdk8(output) && output->settings.file_count > 1;
}

static void start_current_file(struct tn_output *output, bool empties) {
    if (has_numbered_files(output))
        start_file(output, numbered(output, output->number, ".current").text, empties);
    else
        start_file(output, output->path, empties);
}

static void rotate_only_file(struct tn_output *output) {
    char bytes[NAME_BYTES + 32];
    tn_text_add(&TN_TEXT_IN(bytes), "File  %s rotated at ", output->path + output->name_start);
    start_file(output, output->path, false);
    tn_file_empty(output->file.number);
    output->written = 0;
    send_dated_line(output, bytes, "\n");
    send_jdk8_header(output);
}

static void rotate_numbered_files(struct tn_output *output) {
    struct tn_output full = *output;
    unsigned next = (output->number + 1) % output->settings.file_count;
    output->file.number = -1;
    if (!start_file(output, numbered(output, next, ".current").text, true)) {
        output->file = full.file;
        return;
    }
    struct file_name saved = numbered(output, output->number, "");
    send_dated_line(&full, "", " GC log file has reached the maximum size. Saved as %s\n",
                    saved.text + output->name_start);
    tn_file_let_go(&full.file);
    if (rename(numbered(output, output->number, ".current").text, saved.text) != 0)
        warn_once(output, "rotate", saved.text);
    output->number = next;
    saved = numbered(output, next, "");
    remove(saved.text);
    send_dated_line(output, "", " GC log file created %s\n", saved.text + output->name_start);
    send_jdk8_header(output);
}

static bool save_as(struct tn_output *output, const char *name) {
    if (rename(output->path, name) == 0) return true;
    if (errno != ENOENT) warn_once(output, "rotate", output->path);
    return false;
}

/* Unified logging writes F, and saves it as F.i. If it cannot be saved, it is added to. */
static void rotate_unified(struct tn_output *output) {
    if (save_as(output, numbered(output, output->number, "").text))
        output->number = (output->number + 1) % output->settings.file_count;
    start_file(output, output->path, false);
}

/* The first number not in use, or else that of the oldest file. */
static unsigned next_unified_number(const struct tn_output *output) {
    unsigned oldest = 0;
    uint64_t oldest_ns = UINT64_MAX;
    for (unsigned number = 0; number < output->settings.file_count; number++) {
        struct tn_file_status status = tn_file_status(numbered(output, number, "").text);
        if (status.kind == TN_FILE_MISSING) return number;
        if (status.modified_ns < oldest_ns) {
            oldest = number;
            oldest_ns = status.modified_ns;
        }
    }
    return oldest;
}

/* A heap that finds its name in use writes F.heapN. One that finds it given up takes it, and the
 * earlier heap's log becomes F.heapN; unless that is several files, or rotation will save it.
 * Returns whether what is at the name may then be emptied. */
static bool spare_other_heaps(struct tn_output *output, struct tn_text *path) {
    struct tn_log_claim *claim = &output->claim;
    if (!tn_log_name_claim(output->path, claim)) return false;
    if (!claim->name || (claim->last_owner && has_numbered_files(output))) {
        tn_text_add(path, ".heap%u", claim->number);
        return true;
    }
    if (!claim->last_owner || (!is_jdk8(output) && output->settings.file_count)) return true;
    struct file_name saved;
    tn_text_add(&TN_TEXT_IN(saved.text), "%s.heap%u", output->path, claim->last_owner);
    return save_as(output, saved.text);
}

static void start_first_file(struct tn_output *output) {
    struct tn_output_settings *settings = &output->settings;
    struct tn_text path = {.bytes = output->path, .capacity = NAME_BYTES};
    output->path[0] = '\0';
    if (settings->pattern[0] != '/') tn_file_working_folder(output->path, PATH_MAX);
    path.length = output->name_start = strlen(output->path);
    tn_text_add_file_name(&path, settings->pattern, is_jdk8(output) ? "pid" : "");

    enum tn_file_kind existing = tn_file_status(output->path).kind;
    bool is_ours = existing == TN_FILE_MISSING || existing == TN_FILE_REGULAR;
    if (!is_ours) settings->file_count = 0;
    bool empties = is_ours && spare_other_heaps(output, &path);
    output->number = is_jdk8(output) ? 0 : next_unified_number(output);
    if (!is_jdk8(output) && settings->file_count)
        rotate_unified(output);
    else
        start_current_file(output, empties);
}

static void close_file(struct tn_output *output) {
    tn_file_let_go(&output->file);
    tn_log_name_release(&output->claim);
}

bool tn_output_open(struct tn_output *output, struct tn_output_settings settings) {
    /* These keep their order with what the program prints. */
    if (settings.pattern && strcmp(settings.pattern, "/dev/stdout") == 0)
        settings.destination = TN_TO_STDOUT;
    if (settings.pattern && strcmp(settings.pattern, "/dev/stderr") == 0)
        settings.destination = TN_TO_STDERR;
    *output = (struct tn_output){.settings = settings, .file.number = -1};
    if (settings.destination == TN_TO_FILE) {
        output->path = malloc(NAME_BYTES);
        if (!output->path) return false;
        start_first_file(output);
    }
    if (is_jdk8(output)) send_jdk8_header(output);
    return true;
}

void tn_output_close(struct tn_output *output) {
    if (!output->path) return;
    close_file(output);
    free(output->path);
    output->path = NULL;
}

static bool is_due_to_rotate(const struct tn_output *output) {
    const struct tn_output_settings *settings = &output->settings;
    return settings->destination == TN_TO_FILE && settings->file_count && settings->file_bytes &&
           output->written >= settings->file_bytes;
}

static void rotate(struct tn_output *output) {
    if (!is_jdk8(output))
        rotate_unified(output);
    else if (has_numbered_files(output))
        rotate_numbered_files(output);
    else
        rotate_only_file(output);
}

/* The program has closed the descriptor. A name like /dev/fd/3 may now mean another file. */
static void reopen(struct tn_output *output) {
    output->file.number = -1;
    bool is_special = tn_file_status(output->path).kind == TN_FILE_SPECIAL;
    errno = EBADF;
    if (is_special)
        warn_once(output, "write", output->path);
    else
        start_current_file(output, false);
}

void tn_output_write(struct tn_output *output, const char *text, size_t length) {
    if (length == 0) return;
    if (output->path && output->file.number >= 0 && !tn_file_is_kept(output->file)) reopen(output);
    if (is_due_to_rotate(output)) rotate(output);
    send_lines(output, text, length);
}

void tn_output_after_fork(struct tn_output *output) {
    if (output->settings.destination != TN_TO_FILE) return;
    if (!strstr(output->settings.pattern, "%p")) {
        output->settings.file_count = 0;
        return;
    }
    close_file(output);
    start_first_file(output);
    if (is_jdk8(output)) send_jdk8_header(output);
}
