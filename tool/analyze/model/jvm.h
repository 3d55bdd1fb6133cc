/* What a log says about the JVM that wrote it. */
#ifndef TENURE_ANALYZE_JVM_H
#define TENURE_ANALYZE_JVM_H

#include "model/names.h"

enum { MAX_SETTINGS = 256 };

/* A flag as JDK 8 lists it. The first lines of a unified log are put in the same terms. */
struct setting {
    name_id name; /* MaxHeapSize */
    bool is_switch;
    int64_t value; /* sizes are in bytes */
};

/* The versions of the JDK that something fits, with both ends. Zero is an open end. */
struct jdks {
    int since, until;
};

/* Zero where the log says nothing. */
struct jvm {
    enum collector collector;
    bool collector_is_guess;
    bool is_unified;
    name_id version;
    struct jdks jdks; /* as far as the log's words give it away */
    int64_t max_heap_kb, max_meta_kb, region_kb, pause_goal_ms;
    int64_t peak_capacity_kb;
    int64_t memory_kb, cpus; /* of the machine, or its container */
    struct place memory_place;
    VECTOR(struct setting) settings; /* a run borrows those of one of its segments */
};

/* Notes the collector and the versions that a word of the log gives away. */
void jvm_note_term(struct jvm *jvm, const struct term *term);
void jvm_note_collector(struct jvm *jvm, enum collector collector, bool is_guess);
void jvm_note_setting(struct jvm *jvm, struct setting setting);

/* Adds what a later segment of the same run says. */
void jvm_merge(struct jvm *jvm, const struct jvm *more);

/* The value of a flag, or ABSENT. */
int64_t jvm_setting(const struct jvm *jvm, const struct names *names, const char *flag);

bool jvm_is_tenure(const struct jvm *jvm, const struct names *names);

/* The versions that can have written the log. Neither end is open. */
struct jdks jvm_versions(const struct jvm *jvm, const struct names *names);

/* -Xmx, or failing that the most that the heap was seen to take. */
static inline int64_t heap_limit_kb(const struct jvm *jvm) {
    return greatest(jvm->max_heap_kb, jvm->peak_capacity_kb);
}

#endif
