/* One set of flags for one JVM, built up a proposal at a time.
 *
 * Invariant [coherent]: every flag in it exists for the JVM and the collector that will run, goes
 * further than the log's own value, and is moved in one direction only; -Xms and -Xmn fit in -Xmx,
 * and -Xmx fits in the machine. The first proposal wins, so the most serious must come first. */
#ifndef TENURE_ANALYZE_PLAN_H
#define TENURE_ANALYZE_PLAN_H

#include "study/flags.h"

enum direction { DOWN = -1, UP = 1 };

struct plan {
    const struct jvm *jvm;
    const struct names *names;
    struct target target; /* with the collector that the plan leaves in use */
    struct {
        int direction; /* zero if the flag is not in the plan */
        int64_t value;
    } of[FLAG_COUNT];
};

typedef VECTOR(char *) text_list;

void plan_start(struct plan *plan, const struct jvm *jvm, const struct names *names);

/* Sizes are rounded for people. Returns whether the plan now moves the flag that way. */
bool plan_propose(struct plan *plan, enum flag flag, enum direction direction, int64_t value);

/* The value that the log shows or implies, or ABSENT. */
int64_t plan_current(const struct plan *plan, enum flag flag);

/* The value once the plan is applied, or ABSENT. */
int64_t plan_outcome(const struct plan *plan, enum flag flag);

/* The largest -Xmx that leaves the JVM's other memory room, in bytes. */
int64_t plan_heap_ceiling(const struct plan *plan);

/* Adds what the flags need around them, and returns new strings, to go after the JVM's own. */
text_list plan_finish(struct plan *plan);

#endif
