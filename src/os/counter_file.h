/* The shared file in which JDK tools look for a process's counters: /tmp/hsperfdata_USER/PID. */
#ifndef TN_OS_COUNTER_FILE_H
#define TN_OS_COUNTER_FILE_H

#include "os/file.h"

struct tn_counter_file {
    void *memory; /* zeroed at first; NULL if there is no file */
    size_t size;
    struct tn_kept_file folder, file;
    int process_id;
};

/* Fails if the folder could be another user's trap, or if a heap of this process has the file. */
bool tn_counter_file_create(struct tn_counter_file *file, size_t size, tn_error *error);

/* Removes the file too, unless this is a child of the process that made it. */
void tn_counter_file_close(struct tn_counter_file *file);

/* The program's arguments with spaces between them, as far as they fit. */
void tn_process_command(char *command, size_t size);

#endif
