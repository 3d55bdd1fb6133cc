/* Fault points and breakpoints: what lets a test make a rare path or a race happen on purpose. */
#ifndef TN_OS_PROBE_H
#define TN_OS_PROBE_H

#include "base/atomic.h"
#include "os/lock.h"

enum tn_fault {
    TN_FAULT_MALLOC, /* also a reservation of address space */
    TN_FAULT_COMMIT,
    TN_FAULT_THREAD_START,
    TN_FAULT_COPY,
    TN_FAULT_PUSH,
    TN_FAULT_KINDS
};

struct tn_fault_plan {
    uint64_t nth; /* the attempt that fails, counting from 1; 0 for none */
    bool for_good;
};

/* Each is passed by a concurrent thread, which lets pauses run while it is held. */
enum tn_breakpoint {
    TN_AT_NOTHING,
    TN_AT_ROOT_REGION_SCAN, /* G1: after the initial mark */
    TN_AT_MARK_START,       /* the roots are gray, and nothing is scanned */
    TN_AT_MARK_END,         /* nothing is gray */
    TN_AT_ABORTABLE_PRECLEAN,
    TN_AT_REMARK,       /* just before the pause */
    TN_AT_AFTER_REMARK, /* before the scrub or sweep */
    TN_AT_CLEANUP,      /* G1: before the pause; CMS: before the reset */
    TN_AT_REFINEMENT,   /* G1: the tables are swapped, and no card is refined */
    TN_AT_PRECLEAN,     /* CMS: the cards are precleaned, and none is rescanned */
};

struct tn_probes {
    struct {
        struct tn_fault_plan plan;
        uint64_t attempts, fired;
    } faults[TN_FAULT_KINDS];
    tn_mutex lock;
    tn_condition changed;
    enum tn_breakpoint wanted, held_at;
};

void tn_probes_init(struct tn_probes *probes);

/* Replaces the plan for `fault` and restarts its counts. */
void tn_fault_arm(struct tn_probes *probes, enum tn_fault fault, struct tn_fault_plan plan);
uint64_t tn_fault_fired(struct tn_probes *probes, enum tn_fault fault);

static inline bool tn_fault_is_armed(struct tn_probes *probes, enum tn_fault fault) {
    return tn_load_relaxed(&probes->faults[fault].plan.nth) != 0;
}

/* Whether this attempt is to fail. */
bool tn_fault(struct tn_probes *probes, enum tn_fault fault);

/* The library's malloc: zeroed, a fault point, and aligned to a cache line if `bytes` is a multiple
 * of one. Free the result with free(). */
void *tn_calloc(struct tn_probes *probes, size_t count, size_t bytes);

/* For tests: releases the thread that is held, if any, and holds the next one to reach `point`. */
void tn_breakpoint_set(struct tn_probes *probes, enum tn_breakpoint point);
/* For tests, in a blocking region: returns once a thread is held at the point that is set. */
void tn_breakpoint_await(struct tn_probes *probes);

static inline bool tn_breakpoint_is_set(struct tn_probes *probes, enum tn_breakpoint point) {
    return tn_load_relaxed(&probes->wanted) == point; /* tested again under the lock */
}
void tn_breakpoint_hold(struct tn_probes *probes, enum tn_breakpoint point);

#endif
