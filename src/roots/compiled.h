/* The roots in frames of compiled code.
 *
 * An *anchor* (tenure/stack_maps.h) is a frame in the library's frame memory. So it is dropped
 * after a longjmp(), parked with its fiber and left alone while its thread blocks, like any other.
 * From each anchor a walk follows frame pointers for as long as the return addresses have maps. It
 * never passes through C, which therefore needs neither frame pointers nor unwind tables.
 *
 * Invariant [derived]: while objects may move, each derived pointer whose base is in the heap holds
 * its distance from that base. So tracers see only references, and may update them late, twice or
 * on several workers. A pause keeps it for the stacks that threads have, and a fiber for itself
 * while it is parked. */
#ifndef TN_ROOTS_COMPILED_H
#define TN_ROOTS_COMPILED_H

#include "roots/roots.h"

/* Here `frames` is the memory in use by one stack's frames of pointers. */
void tn_compiled_visit(const struct tn_root_set *set, struct tn_extent frames,
                       struct tn_visitor *visitor);

static inline bool tn_has_compiled_code(const struct tn_root_set *set) {
    return tn_load_relaxed(&set->sites.table);
}

/* Relaxed: a thread with frames of such code is ordered after the adding of its maps. */
static inline bool tn_has_derived_pointers(const struct tn_root_set *set) {
    return tn_load_relaxed(&set->sites.maps_with_derived);
}

enum tn_derived_form { TN_DERIVED_ADDRESSES, TN_DERIVED_DISTANCES };

/* Changes the derived pointers of one stack from the other form to `form`. */
void tn_compiled_convert(const struct tn_root_set *set, struct tn_extent frames,
                         enum tn_derived_form form);

void tn_compiled_begin_pause(struct tn_root_set *set);
void tn_compiled_end_pause(struct tn_root_set *set);

#endif
