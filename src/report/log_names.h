/* The names of log files that the heaps of this process have had, so that no heap erases another's
 * log. They are kept for the life of the process. */
#ifndef TN_REPORT_LOG_NAMES_H
#define TN_REPORT_LOG_NAMES_H

#include "base/compiler.h"

struct tn_log_name;

struct tn_log_claim {
    struct tn_log_name *name; /* NULL if a heap has it now */
    unsigned number;          /* of this claim, among all that were made on the name; from 1 */
    unsigned last_owner;      /* the number of the claim that had it before, or 0 */
};

/* Fails only for lack of memory. */
bool tn_log_name_claim(const char *path, struct tn_log_claim *claim);
void tn_log_name_release(struct tn_log_claim *claim);

#endif
