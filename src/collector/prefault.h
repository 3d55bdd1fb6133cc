/* The first write to a page costs a fault and the kernel's zeroing: milliseconds for each huge page
 * on some virtual machines. While a heap is still growing into fresh memory, a thread takes those
 * faults just ahead of the program and of the next pause. */
#ifndef TN_COLLECTOR_PREFAULT_H
#define TN_COLLECTOR_PREFAULT_H

#include "sched/service.h"

/* The unit of fetching. */
#define TN_PREFAULT_STEP (2 * TN_MB)
/* How far ahead of allocation to ask. */
#define TN_PREFAULT_LEAD (8 * TN_MB)

struct tn_prefaulter {
    const struct tn_memory *memory;
    struct tn_service thread;
    /* Relaxed: a race costs only a fault. */
    uint8_t *states;   /* by step; NULL if it is off */
    size_t wanted_end; /* the step after the last that was asked for */
};

/* It stays off if `wanted` is false, or there is no memory. */
void tn_prefaulter_init(struct tn_prefaulter *prefaulter, struct tn_world *world,
                        const struct tn_memory *memory, bool wanted);
void tn_prefaulter_destroy(struct tn_prefaulter *prefaulter);

/* Says that a committed range is about to be written. What has been fetched is not fetched again...
 */
void tn_prefault(struct tn_prefaulter *prefaulter, uintptr_t start, uintptr_t end);
/* ...unless its pages have gone back to the system. */
void tn_prefault_forget(struct tn_prefaulter *prefaulter, uintptr_t start, uintptr_t end);

#endif
