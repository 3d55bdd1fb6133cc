/* What can be done about each cause. */
#ifndef TENURE_ANALYZE_REMEDIES_H
#define TENURE_ANALYZE_REMEDIES_H

#include "study/plan.h"
#include "study/summary.h"

/* What a remedy may go by: one run, and the flags that are already planned for it. */
struct situation {
    const struct summary *summary;
    const struct plan *plan;
};

enum { MAX_CHANGES = 4 };

/* A remedy is offered if its collector and its condition fit, and the plan takes its first change.
 * One without changes is only words. */
struct remedy {
    enum cause cause;
    const char *text; /* a sentence without its full stop; the flags are put after it */
    struct change_of_flag {
        enum flag flag;
        enum direction direction;
        int64_t value;
        int64_t (*work_out)(const struct situation *now); /* instead; ABSENT withdraws the change */
    } changes[MAX_CHANGES];
    unsigned collectors; /* zero is all that have the first flag */
    bool (*applies)(const struct situation *now);
    bool is_fallback; /* only if no earlier remedy for the cause was offered */
};

extern const struct remedy remedies[];
extern const size_t remedy_count;

/* For a run without findings: the heap that would do, in bytes, or ABSENT if it needs its own. */
int64_t smaller_heap(const struct situation *now);

#endif
