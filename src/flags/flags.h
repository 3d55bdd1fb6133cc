/* A heap's flags, with their final values: parsed, checked and completed by ergonomics. */
#ifndef TN_FLAGS_FLAGS_H
#define TN_FLAGS_FLAGS_H

#include <tenure/flags.h>

#include "flags/modes.h"

/* ParNew before Serial's old generation is TN_SERIAL with UseParNewGC. */
enum tn_collector_kind { TN_SERIAL, TN_PARALLEL, TN_CMS, TN_G1 };

enum tn_flag_source { TN_FROM_OPTIONS, TN_FROM_ARGUMENTS, TN_FROM_ENVIRONMENT, TN_FLAG_SOURCES };

enum tn_flag_id {
#define FLAG(name, ...) TN_FLAG_##name,
#include "flags/each.def"
    TN_FLAG_COUNT
};

/* The C type of each type in the table. */
#define TN_FLAG_C_BOOL bool
#define TN_FLAG_C_SIZE size_t
#define TN_FLAG_C_COUNT uint64_t
#define TN_FLAG_C_SIGNED int64_t
#define TN_FLAG_C_REAL double
#define TN_FLAG_C_TEXT const char *

/* As in HotSpot, ParallelGCThreads is 0 where the young collector has no workers, and so is
 * ConcGCThreads where CMS marks on one thread. G1 uses NewSize and NewRatio only if given, and its
 * NewSize and MaxNewSize may exceed the heap.
 * NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): members are in the table's order. */
struct tn_flags {
#define FLAG(name, type, ...) TN_FLAG_C_##type name;
#include "flags/each.def"

    enum tn_collector_kind collector;
    const char *log_path; /* of -Xloggc, unexpanded; or NULL */
    const char **xlog;    /* each -Xlog argument, whole and in order */
    size_t xlog_count;
    size_t least_heap; /* of the last -Xms, which says more than InitialHeapSize; or 0 */
    /* To reserve for type descriptors: with a class space, its size before MaxMetaspaceSize cut it.
     */
    size_t type_space_bytes;
    bool needs_compression; /* the program has compressed references */
    struct tn_modes modes;

    bool given[TN_FLAG_COUNT];
    const char *reason[TN_FLAG_COUNT]; /* why ergonomics set or changed the value; or NULL */
    char **warnings;
    size_t warning_count;
    char **words[TN_FLAG_SOURCES]; /* given strings point into them */
};

/* On failure there is nothing to destroy. */
bool tn_flags_from_config(struct tn_flags *flags, const tn_config *config, tn_error *error);
/* The same, and then prints the warnings, and the flags if they ask for it. */
bool tn_flags_configure(struct tn_flags *flags, const tn_config *config, tn_error *error);
void tn_flags_destroy(struct tn_flags *flags);

/* The given and derived flags, each followed by a space, for the header of a log. The caller frees
 * it. NULL if there is no memory. */
char *tn_flags_command_line(const struct tn_flags *flags);

#endif
