/* A set that workers can claim from by number: a dense array of pointers to its members.
 *
 * The members that are *fresh*, which a young pause must look at, come first, so that pause never
 * touches the others. Every operation takes constant time, and only adding needs memory. The
 * roster's owner keeps it under a lock, or uses it at a safepoint. */
#ifndef TN_ROOTS_ROSTER_H
#define TN_ROOTS_ROSTER_H

#include "os/probe.h"

/* Embedded in each member. */
struct tn_member {
    size_t index;
};

struct tn_roster {
    struct tn_member **members;
    size_t count, fresh_count, capacity;
};

/* The member starts fresh. Fails for lack of memory. */
bool tn_roster_add(struct tn_roster *roster, struct tn_probes *probes, struct tn_member *member);
void tn_roster_remove(struct tn_roster *roster, struct tn_member *member);
/* It moves no member with a lower index than a fresh one that it settles, so a loop that settles
 * counts down. */
void tn_roster_set_fresh(struct tn_roster *roster, struct tn_member *member, bool is_fresh);
void tn_roster_destroy(struct tn_roster *roster);

static inline bool tn_roster_is_fresh(const struct tn_roster *roster,
                                      const struct tn_member *member) {
    return member->index < roster->fresh_count;
}

#define TN_ROSTER_AT(T, roster, index) TN_CONTAINER_OF((roster)->members[index], T, member)

#endif
