/* How much memory and how many CPUs this process may use. */
#ifndef TN_OS_LIMITS_H
#define TN_OS_LIMITS_H

#include "base/compiler.h"

struct tn_limits_query {
    bool memory, cpus;       /* what to find out; each costs some system calls */
    const char *cgroup_root; /* put before every path: "" outside tests. NULL ignores cgroups. */
    bool free_memory;
};

/* SIZE_MAX for what was not asked. */
struct tn_limits {
    size_t memory_bytes, cpus, free_bytes;
};

/* The least of the machine's, the affinity mask's, and those of every enclosing cgroup. */
struct tn_limits tn_limits_read(struct tn_limits_query query);

/* What `ulimit -v` and `ulimit -d` leave for new mappings, whichever is less; or SIZE_MAX. */
size_t tn_address_space_left(void);

/* The number at the start of one of the kernel's files; 0 if there is none. */
size_t tn_read_number(const char *folder, const char *name);

#endif
