/* Putting off AlwaysPreTouch. When the heap grows for a large object, taking the new pages would
 * hold up a safepoint as long as zeroing it. So the allocating thread collects them here, and takes
 * them once it has stopped running. One thread does so at a time; any other touches at once. */
#ifndef TN_SPACE_UNTOUCHED_H
#define TN_SPACE_UNTOUCHED_H

#include "os/thread.h"
#include "space/memory.h"

struct tn_untouched {
    tn_thread_id owner;      /* atomic; zero if there is none */
    struct tn_extent extent; /* the owner's */
};

/* The acquire pairs with the release in tn_untouched_end(), which hands `extent` on. */
static inline void tn_untouched_begin(struct tn_untouched *untouched) {
    if (tn_cas_acq_rel(&untouched->owner, &(tn_thread_id){0}, tn_os_own_id()))
        untouched->extent = (struct tn_extent){0};
}

/* Relaxed: only the caller can have written its own id. */
static inline bool tn_untouched_is_own(const struct tn_untouched *untouched) {
    return untouched && tn_os_is_own_id(tn_load_relaxed(&untouched->owner));
}

/* Returns false if the caller has to touch the range now. `untouched` may be NULL. */
static inline bool tn_untouched_add(struct tn_untouched *untouched, struct tn_extent range) {
    if (!tn_untouched_is_own(untouched)) return false;
    struct tn_extent *extent = &untouched->extent;
    if (!extent->end) *extent = (struct tn_extent){range.start, range.start};
    if (extent->end != range.start) return false;
    extent->end = range.end;
    return true;
}

/* What is left to touch. It may hold objects by now, so use tn_os_populate(). */
static inline struct tn_extent tn_untouched_end(struct tn_untouched *untouched) {
    if (!tn_untouched_is_own(untouched)) return (struct tn_extent){0};
    struct tn_extent extent = untouched->extent;
    tn_store_release(&untouched->owner, (tn_thread_id){0});
    return extent;
}

#endif
