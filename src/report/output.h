/* Where log text goes: a standard stream, the embedder's callback, or a set of rotating files.
 * An output that cannot be written warns once, and loses its text for as long as that lasts. */
#ifndef TN_REPORT_OUTPUT_H
#define TN_REPORT_OUTPUT_H

#include <tenure/heap.h>

#include "os/file.h"
#include "os/host.h"
#include "report/log_names.h"

enum tn_log_target { TN_TO_STDOUT, TN_TO_STDERR, TN_TO_FILE };

struct tn_output_settings {
    enum tn_log_target destination;
    tn_log_fn *callback; /* takes the place of standard output */
    void *callback_context;
    const char *pattern; /* of the file's name; it outlives the output */
    /* JDK 8's files have a header, which ends with this, and their own way to rotate. It is NULL
     * for unified logging, and outlives the output. */
    const char *command_line;
    struct tn_host_memory memory; /* for the header; as it was when the heap was made */
    unsigned file_count;          /* 0: never rotate */
    size_t file_bytes;            /* 0: not by size */
};

struct tn_output {
    struct tn_output_settings settings;
    char *path;        /* absolute, as the program may change its folder; without a number */
    size_t name_start; /* of the part of `path` that the user gave */
    struct tn_log_claim claim;
    struct tn_kept_file file;
    unsigned number; /* JDK 8: of the open file; unified: that it will be saved under */
    size_t written;  /* to the open file */
    bool warned;
    bool torn; /* the last write stopped inside a line */
};

/* Fails only for lack of memory. */
bool tn_output_open(struct tn_output *output, struct tn_output_settings settings);
void tn_output_close(struct tn_output *output);

/* `text` is whole lines, which stay together in one file. */
void tn_output_write(struct tn_output *output, const char *text, size_t length);

/* The child starts a file of its own if the name has %p. Otherwise it adds to the file that its
 * parent has open, and leaves rotation to the parent. */
void tn_output_after_fork(struct tn_output *output);

#endif
