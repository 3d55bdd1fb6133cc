/* Files that the library writes: logs, heap dumps and counters. Descriptors are closed on exec.
 * A function that fails returns -1 or false, and sets errno. */
#ifndef TN_OS_FILE_H
#define TN_OS_FILE_H

#include <stdio.h>

#include "base/compiler.h"

/* A descriptor that is kept open. A daemon closes those that it does not know, and the number may
 * then come to mean one of its own files. */
struct tn_kept_file {
    int number; /* -1 for none */
    uint64_t device, inode;
};

/* `number` may be -1. */
struct tn_kept_file tn_file_keep(int number);
bool tn_file_is_kept(struct tn_kept_file file);
void tn_file_let_go(struct tn_kept_file *file);

/* Opens `path`, creating it if need be. Writes go to its end, so several writers do not overwrite
 * each other. `empties` does not apply while another process logs there. */
int tn_file_open_log(const char *path, bool empties);

void tn_file_empty(int file);

/* Creates `path` for its owner alone. Fails if it exists, even as a dangling link. */
int tn_file_create_private(const char *path);

bool tn_file_close(int file);

/* Writes all of `bytes`, and returns how many were written before an error. A closed pipe or a
 * file size limit is an error like any other: it sends the host no signal. */
size_t tn_file_write(int file, const void *bytes, size_t length);

/* The same, after what the program has buffered in `stream`; or before it, if another thread keeps
 * the stream locked. The library prints in no other way. */
size_t tn_file_write_in_order(FILE *stream, const void *bytes, size_t length);

enum tn_file_kind {
    TN_FILE_MISSING,
    TN_FILE_REGULAR,
    TN_FILE_FOLDER,
    /* Not ours to empty or rename: a device, a pipe, the program's standard output or error, or
     * what a name like /dev/fd/3 stands for. */
    TN_FILE_SPECIAL,
};

struct tn_file_status {
    enum tn_file_kind kind;
    uint64_t modified_ns;
};

/* Follows links. */
struct tn_file_status tn_file_status(const char *path);

/* The working folder and a slash; empty if it cannot be found. */
void tn_file_working_folder(char *folder, size_t size);

#endif
