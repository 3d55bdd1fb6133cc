/* Where the time of the last pause went. What ran on one worker is the pause's *serial share*,
 * which more cores would not shorten; the workers' busy times say how evenly the rest was split. */
#ifndef TN_SCHED_LEDGER_H
#define TN_SCHED_LEDGER_H

#include "base/compiler.h"

#define TN_LEDGER_ENTRIES 32

struct tn_ledger_entry {
    const char *name;
    uint64_t serial_ns, parallel_ns;
};

struct tn_ledger {
    uint64_t parallel_ns; /* in phases that had several workers */
    uint64_t *busy_ns;    /* of each worker in those, less its waits for work */
    /* For `busy_ns`. A benchmark with more workers than cores puts the thread's CPU clock here. */
    uint64_t (*clock_ns)(void);
    struct tn_ledger_entry entries[TN_LEDGER_ENTRIES]; /* one for each name, while they last */
    unsigned entry_count;
};

void tn_ledger_clear(struct tn_ledger *ledger, unsigned workers);
void tn_ledger_add(struct tn_ledger *ledger, const char *name, uint64_t ns, bool is_parallel);

#endif
