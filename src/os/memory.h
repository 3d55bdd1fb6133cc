/* Virtual memory. A reservation is readable and writable from the start and costs nothing until it
 * is touched, so committing and uncommitting never split a mapping or change its protection. */
#ifndef TN_OS_MEMORY_H
#define TN_OS_MEMORY_H

#include "base/probe.h"

#define TN_HUGE_PAGE (2 * TN_MB)

struct tn_mapping {
    uintptr_t start;
    size_t bytes;
};

/* Zeroed. `alignment` is a power of two, or 0 for a page. */
bool tn_os_reserve(struct tn_probes *probes, struct tn_mapping *mapping, size_t bytes,
                   size_t alignment);
/* Does nothing to a mapping that is all zero. */
void tn_os_release(struct tn_mapping *mapping);

/* Returns the pages that lie wholly in the range, unless the program has locked them. */
void tn_os_uncommit(uintptr_t start, uintptr_t end);
/* The same, for a range that must read as zero afterwards. */
void tn_os_zero(uintptr_t start, uintptr_t end);
void tn_os_touch(uintptr_t start, uintptr_t end);
/* The same without writing, so the range may be in use. Does nothing before Linux 5.14. */
void tn_os_populate(uintptr_t start, uintptr_t end);
void tn_os_use_huge_pages(uintptr_t start, uintptr_t end, bool use);

/* Tells AddressSanitizer, if the program has it, whether the range may be accessed. */
void tn_os_set_accessible(uintptr_t start, uintptr_t end, bool accessible);

#endif
