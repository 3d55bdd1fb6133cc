#include "report/log_names.h"

#include <stdlib.h>
#include <string.h>

#include "base/atomic.h"

struct tn_log_name {
    struct tn_log_name *next;
    unsigned claims; /* atomic */
    bool is_taken;   /* atomic; whoever sets it owns the next member */
    unsigned last_owner;
    char path[];
};

/* It only grows, and has no lock that a fork could leave held. */
static struct tn_log_name *names;

/* Acquire: pairs with the release that adds a name, so that its path is there to read. */
static struct tn_log_name *find_or_add(const char *path) {
    struct tn_log_name *first = tn_load_acquire(&names), *added = NULL;
    do {
        for (struct tn_log_name *name = first; name; name = name->next) {
            if (strcmp(name->path, path) != 0) continue;
            free(added);
            return name;
        }
        if (!added) added = calloc(1, sizeof *added + strlen(path) + 1);
        if (!added) return NULL;
        memcpy(added->path, path, strlen(path));
        added->next = first;
    } while (!tn_cas_acq_rel(&names, &first, added));
    return added;
}

bool tn_log_name_claim(const char *path, struct tn_log_claim *claim) {
    struct tn_log_name *name = find_or_add(path);
    if (!name) return false;
    *claim = (struct tn_log_claim){.number = tn_fetch_add(&name->claims, 1) + 1};
    /* Acquire: pairs with the release in tn_log_name_release(). */
    if (!tn_cas_acq_rel(&name->is_taken, &(bool){false}, true)) return true;
    claim->name = name;
    claim->last_owner = name->last_owner;
    name->last_owner = claim->number;
    return true;
}

void tn_log_name_release(struct tn_log_claim *claim) {
    if (claim->name) tn_store_release(&claim->name->is_taken, false);
    claim->name = NULL;
}
