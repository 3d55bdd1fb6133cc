#include "roots/roster.h"

#include <stdlib.h>

#define SMALLEST_CAPACITY 16

static void swap_to(struct tn_roster *roster, struct tn_member *member, size_t index) {
    struct tn_member *other = roster->members[index];
    other->index = member->index;
    roster->members[other->index] = other;
    member->index = index;
    roster->members[index] = member;
}

void tn_roster_set_fresh(struct tn_roster *roster, struct tn_member *member, bool is_fresh) {
    if (tn_roster_is_fresh(roster, member) != is_fresh)
        swap_to(roster, member, is_fresh ? roster->fresh_count++ : --roster->fresh_count);
}

static bool grow(struct tn_roster *roster, struct tn_probes *probes) {
    if (tn_fault(probes, TN_FAULT_MALLOC)) return false;
    size_t capacity = tn_max(2 * roster->capacity, SMALLEST_CAPACITY);
    struct tn_member **members = realloc(roster->members, capacity * sizeof(struct tn_member *));
    if (!members) return false;
    roster->members = members;
    roster->capacity = capacity;
    return true;
}

bool tn_roster_add(struct tn_roster *roster, struct tn_probes *probes, struct tn_member *member) {
    if (roster->count == roster->capacity && !grow(roster, probes)) return false;
    member->index = roster->count++;
    roster->members[member->index] = member;
    tn_roster_set_fresh(roster, member, true);
    return true;
}

void tn_roster_remove(struct tn_roster *roster, struct tn_member *member) {
    tn_roster_set_fresh(roster, member, false);
    swap_to(roster, member, --roster->count);
}

void tn_roster_destroy(struct tn_roster *roster) { free(roster->members); }
