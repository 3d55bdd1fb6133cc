/* Everything that was read: segments of files, and the JVM runs that they add up to. */
#ifndef TENURE_ANALYZE_LOG_H
#define TENURE_ANALYZE_LOG_H

#include "model/ids.h"
#include "model/journal.h"
#include "model/jvm.h"
#include "model/transcript.h"

/* A stretch of one file, from one JVM, in which time does not go back. */
struct segment {
    const char *file;
    name_id source;  /* the container or process that a prefix on each line names */
    size_t position; /* among all segments, as they were read */
    bool starts_jvm; /* it opens with the lines that a JVM prints as it starts */
    bool is_rotated; /* it opens with the line that says it continues another file */
    bool has_events;
    bool has_header; /* or a summary of the heap: enough to be the log of a JVM that never paused */
    struct jvm jvm;
    struct stamp first, last;
    int64_t first_gc_id, last_gc_id;
    id_list ids;
    bool opens_in_cycle; /* its first id is that of a cycle, which may have begun long before */
    /* A unified log can rotate in mid-pause. This is such a pause's start; zero if there is none.
     */
    int64_t unfinished_line, unfinished_gc_id;
    struct journal journal;
    struct segment *next; /* in its run */
};

struct run {
    struct segment *first, *last;
    struct jvm jvm;
};

enum { MAX_LISTED_LOSSES = 100 };

/* Places where the log is less than what the JVM wrote. */
struct losses {
    int64_t count;
    struct loss {
        struct place place;
        char reason[MAX_NAME_BYTES + 1];
    } first[MAX_LISTED_LOSSES];
};

struct gc_log {
    struct names *names;
    struct transcript *transcript; /* NULL unless the text is wanted; set it before reading */
    VECTOR(char *) files;
    VECTOR(struct segment *) segments;
    VECTOR(struct run) runs;
    int64_t lines, unknown_lines, repeated_lines;
    struct losses unreadable; /* there, but damaged */
    struct losses missing;    /* never written, or lost on the way */
    struct losses skipped;    /* whole files that the user named, and that hold no GC log */
    int64_t unreadable_as_read, missing_as_read; /* the counts before the runs were found */
};

struct gc_log *gc_log_create(void);
void gc_log_destroy(struct gc_log *log);

/* Returns the log's own, printable copy of the name. */
const char *gc_log_add_file(struct gc_log *log, const char *name);
struct segment *gc_log_add_segment(struct gc_log *log, const char *file, name_id source);
void losses_add(struct losses *losses, struct place place, const char *format, ...) PRINTF_LIKE(3);
void gc_log_add_unreadable(struct gc_log *log, struct place place, name_id reason);

/* Puts the segments in order, joins them into runs, and notes what is missing between them. */
void gc_log_find_runs(struct gc_log *log);

/* Undoes that, so that reading can go on. */
void gc_log_forget_runs(struct gc_log *log);

bool segment_is_log(const struct segment *segment);

#endif
