/* Causes, phases and other names, each kept once and known by number.
 *
 * Names are equal if they differ only in case or white space, so a mangled excerpt gives HotSpot's
 * own spelling. The names that carry a meaning, the vocabulary, come first. */
#ifndef TENURE_ANALYZE_NAMES_H
#define TENURE_ANALYZE_NAMES_H

#include "model/event.h"

enum { MAX_NAMES = 4096, MAX_NAME_BYTES = 80 };

/* The names that code refers to. */
enum {
    NAME_NONE,
    NAME_OVERFLOW, /* stands for every name after the first MAX_NAMES */
    NAME_CUT_OFF,
    NAME_NO_OPENING,
    NAME_IMPOSSIBLE_TIME,
    NAME_LINE_TOO_LONG,
    NAME_DAMAGED_FILE,
    NAME_BAD_JSON,
    NAME_OTHER,
    NAME_OTHER_UNLISTED,
    NAME_CMS_FINAL_REMARK,
    NAME_PARALLEL_TIME,
    NAME_ALLOCATION_STALL,
    NAME_RELOCATION_STALL,
    NAME_PACING,
    NAME_OUT_OF_HEAP, /* from here on: notices */
    NAME_OVERHEAD_LIMIT,
    NAME_OUT_OF_METASPACE,
    NAME_OUT_OF_CLASS_SPACE,
    NAME_OUT_OF_PERM_GEN,
    NAME_OUT_OF_DIRECT_MEMORY,
    NAME_CODE_CACHE_FULL,
    NAME_GC_LOCKER_GAVE_UP,
    NAME_MAX_HEAP_SIZE, /* from here on: flags */
    NAME_INITIAL_HEAP_SIZE,
    NAME_MAX_NEW_SIZE,
    NAME_MAX_METASPACE_SIZE,
    NAME_MAX_PERM_SIZE,
    NAME_REGION_SIZE,
    NAME_PAUSE_GOAL,
    NAME_PARALLEL_THREADS,
    NAME_CONCURRENT_THREADS,
};

enum term_role {
    TERM_PLAIN,     /* a cause when in brackets after a title, else a phase */
    TERM_QUALIFIER, /* in brackets after a title, but not a cause */
    TERM_SUM,       /* a phase that only adds up other phases */
    TERM_OUTER,     /* a phase whose parts may be listed too */
    TERM_WAITING,   /* a phase in which workers wait for the slowest */
};

/* What a name says about the event that it appears in. */
struct term {
    const char *text;
    enum pause_kind kind;
    uint32_t flags;
    enum space space;
    enum collector collector;
    bool is_guess; /* the collector is only the usual partner of this generation */
    enum term_role role;
    int since, until; /* the JDKs that print it; zero is an open end */
};

struct names *names_create(void);
void names_destroy(struct names *names);
name_id names_intern(struct names *names, const char *start, const char *end);
name_id names_count(const struct names *names);
const char *names_text(const struct names *names, name_id name);

/* All zeroes for a name outside the vocabulary. */
const struct term *name_meaning(name_id name);

#endif
