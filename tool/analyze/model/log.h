/* Everything that was read: segments of files, and the JVM runs that they add up to. */
#ifndef TENURE_ANALYZE_LOG_H
#define TENURE_ANALYZE_LOG_H

#include "model/journal.h"
#include "model/names.h"
#include "model/transcript.h"

/* What a log says about its JVM. Zero where it says nothing. */
struct jvm {
    enum collector collector;
    bool collector_is_guess;
    name_id version;
    int64_t max_heap_kb, max_meta_kb, region_kb, pause_goal_ms;
};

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

struct place {
    const char *file;
    int64_t line;
};

enum { MAX_LISTED_UNREADABLE = 100 };

struct gc_log {
    struct names *names;
    struct transcript *transcript; /* NULL unless the text is wanted; set it before reading */
    VECTOR(char *) files;
    VECTOR(struct segment *) segments;
    VECTOR(struct run) runs;
    int64_t lines, unknown_lines;
    int64_t unreadable_count;
    struct unreadable {
        struct place place;
        name_id reason;
    } unreadable[MAX_LISTED_UNREADABLE];
};

struct gc_log *gc_log_create(void);
void gc_log_destroy(struct gc_log *log);

/* Returns the log's own, printable copy of the name. */
const char *gc_log_add_file(struct gc_log *log, const char *name);
struct segment *gc_log_add_segment(struct gc_log *log, const char *file, name_id source);
void gc_log_add_unreadable(struct gc_log *log, struct place place, name_id reason);

/* Puts the segments in order and joins them into runs. Call once, after reading. */
void gc_log_find_runs(struct gc_log *log);

bool segment_is_log(const struct segment *segment);
void jvm_note_collector(struct jvm *jvm, enum collector collector, bool is_guess);

#endif
