/* Steering a fixture's heap: holding its cycle at a breakpoint, and looking at what it has marked.
 * All of it is for the test's own thread. */
#ifndef TEST_PROBES_H
#define TEST_PROBES_H

#include "collector/g1/g1.h"
#include "heap/heap.h"
#include "support/objects.h"

/* A stress mode that never comes round, for the poison that it leaves in freed memory. */
#define POISON " -XX:+ScavengeALot -XX:ScavengeALotInterval=2000000000 "

/* start(), with every check on, and no cycle but those that the test asks for. */
tn_thread *start_steered(struct fixture *f, const char *flags);

/* The points that every cycle of the fixture's collector passes, in order, and TN_AT_NOTHING. */
const enum tn_breakpoint *breakpoints_of(const struct fixture *f);
#define EACH_BREAKPOINT(point, f) \
    for (const enum tn_breakpoint *point = breakpoints_of(f); *(point); (point)++) /* NOLINT */

/* Each returns with a collector thread held at `point`. */
void start_cycle_and_hold(struct fixture *f, enum tn_breakpoint point);
void run_to(struct fixture *f, enum tn_breakpoint point);
void await_hold(struct fixture *f);
/* Lets the cycle go, and waits until it has ended. */
void finish_cycle(struct fixture *f);

static inline struct tn_g1 *g1_of(const struct fixture *f) { return tn_g1_of(f->heap->gc); }

bool is_young(const struct fixture *f, const void *object);
bool is_marked(const struct fixture *f, const void *object);

#endif
