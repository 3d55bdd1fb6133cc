/* Virtual memory, in two steps. Reserved memory is only a range of addresses: it is inaccessible,
 * so it is not charged under strict overcommit or `ulimit -d`, locked by mlockall(), or written to
 * a core file. Committed memory can be read and written, and takes pages as they are touched.
 *
 * Each boundary between the two costs the process a mapping, of which it has a limited number. So
 * callers commit a prefix of what they reserve, and only discard the pages that they free inside
 * it.
 */
#ifndef TN_OS_MEMORY_H
#define TN_OS_MEMORY_H

#include "os/probe.h"

struct tn_mapping {
    uintptr_t start;
    size_t bytes;
};

/* `alignment` is a power of two, or 0 for a page. The range gets small pages, whatever the system's
 * default, so that touching a little of it costs little. */
bool tn_os_reserve(struct tn_probes *probes, struct tn_mapping *mapping, size_t bytes,
                   size_t alignment);
/* Reserves and commits. */
bool tn_os_map(struct tn_probes *probes, struct tn_mapping *mapping, size_t bytes);
/* Does nothing to a mapping that is all zero. */
void tn_os_release(struct tn_mapping *mapping);

/* Every page that the range touches. Those that were not committed before read as zero. */
bool tn_os_commit(uintptr_t start, uintptr_t end);
/* The pages that lie wholly in the range become as tn_os_reserve() made them. */
void tn_os_uncommit(uintptr_t start, uintptr_t end);

/* Returns the pages that lie wholly in the range, unless the program has locked them. They stay
 * committed. */
void tn_os_discard(uintptr_t start, uintptr_t end);
/* The same, for a range that must read as zero afterwards. */
void tn_os_zero(uintptr_t start, uintptr_t end);
void tn_os_touch(uintptr_t start, uintptr_t end);
/* The same without writing, so the range may be in use. Does nothing before Linux 5.14. */
void tn_os_populate(uintptr_t start, uintptr_t end);

size_t tn_os_page_bytes(void);
#define TN_SAMPLE_PAGES 16
/* Fills in a word for each page from `start` on. Returns false if the system does not say. `sample`
 * is TN_SAMPLE_PAGES writable pages that nothing else touches. */
bool tn_os_read_page_flags(uintptr_t sample, uintptr_t start, size_t pages, uint64_t *flags);
/* Whether it is in memory or in swap. If not, it has been zero since it was committed or discarded.
 */
static inline bool tn_os_page_is_touched(uint64_t flags) { return flags >> 62; }

/* The size of a transparent huge page: 2 MB on most systems, and 512 MB on some. */
size_t tn_os_huge_page_bytes(void);
void tn_os_use_huge_pages(uintptr_t start, uintptr_t end);

/* Tells AddressSanitizer, if the program has it, whether the range may be accessed. */
void tn_os_set_accessible(uintptr_t start, uintptr_t end, bool accessible);

#endif
