/* The call sites of compiled code, by return address. compiled.h walks frames with them.
 *
 * Note [site lookup]: running threads look sites up without a lock, while another adds or removes
 * maps. An entry's site is written before its address, and a table is filled before it is put in
 * place; both release, and the reader acquires. A reader follows only an entry for a frame that
 * exists, and the maps of such a frame are not removed. A table that has been replaced may still
 * have readers, so it is freed at the next pause. */
#ifndef TN_ROOTS_STACK_MAPS_H
#define TN_ROOTS_STACK_MAPS_H

#include <tenure/stack_maps.h>

#include "base/list.h"
#include "os/lock.h"
#include "os/probe.h"

/* A call pushes its return address on x86-64, so a frame ends just above its frame record. On
 * AArch64 the record may lie anywhere in the frame. */
#ifdef __x86_64__
#define TN_RECORD_ENDS_FRAME true
#else
#define TN_RECORD_ENDS_FRAME false
#endif

struct tn_site {
    uintptr_t return_address;
    size_t frame_bytes;
    const struct tn_stack_maps *maps;
    /* The references in the order of their places, then the derived pointers. No place is there
     * twice. */
    const tn_stack_slot *slots;
    uint32_t reference_count, derived_count;
};

struct tn_stack_maps {
    struct tn_list link;
    struct tn_site_index *index;
    char name[64];
    bool has_derived;
    size_t site_count;
    struct tn_site sites[]; /* and their slots after them */
};

struct tn_site_index {
    tn_mutex lock;
    struct tn_probes *probes;
    struct tn_list maps;
    struct tn_site_table *table; /* atomic; NULL until there have been maps */
    size_t site_count;
    size_t maps_with_derived; /* atomic */
};

void tn_site_index_init(struct tn_site_index *index, struct tn_probes *probes);
void tn_site_index_destroy(struct tn_site_index *index);
/* At a safepoint. */
void tn_site_index_trim(struct tn_site_index *index);

/* From a running thread. They check all that they are given, and return NULL with an error. */
tn_stack_maps *tn_site_index_add(struct tn_site_index *index, const char *name,
                                 const tn_call_site *sites, size_t count, tn_error *error);
tn_stack_maps *tn_site_index_add_llvm(struct tn_site_index *index, const char *name, tn_kind kind,
                                      const void *section, size_t bytes, tn_error *error);
void tn_site_index_remove(tn_stack_maps *maps);

/* From a running thread, or at a safepoint. NULL for code that has no maps. */
const struct tn_site *tn_site_at(const struct tn_site_index *index, uintptr_t return_address);

#endif
