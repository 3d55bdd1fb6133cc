/* The program's accounts of memory outside the heap. Relaxed: the total is the only word involved.
 */
#include <tenure.h>

#include "heap/heap.h"

struct charge {
    struct tn_collector *gc;
    size_t bytes;
    bool is_made;
};

/* Owners that wait for their finalizers are as good as dead, so their bytes are let off; but only
 * so many that a queue which nobody empties is still noticed. */
static bool try_charge(struct charge *charge) {
    const struct tn_flags *flags = charge->gc->flags;
    struct tn_root_set *roots = &charge->gc->roots;
    size_t limit = tn_min(
        flags->MaxDirectMemorySize ? flags->MaxDirectMemorySize : flags->MaxHeapSize, SIZE_MAX / 4);
    size_t allowed = limit + tn_min(roots->finalizing_bytes, limit);
    size_t total = tn_load_relaxed(&roots->external_bytes);
    while (!charge->is_made && charge->bytes <= tn_min(limit, tn_saturating_sub(allowed, total)))
        charge->is_made = tn_cas_relaxed(&roots->external_bytes, &total, total + charge->bytes);
    return charge->is_made;
}

/* The charge is made before the other threads run again, or they could take the room first. Owners
 * of large buffers often die young, so the cheap collection comes first. */
static void collect_and_charge(void *argument) {
    struct charge *charge = argument;
    struct tn_collector *gc = charge->gc;
    gc->ops->collect_young(gc, TN_CAUSE_SYSTEM_GC);
    if (try_charge(charge)) return;
    gc->ops->collect_full(gc, TN_CAUSE_SYSTEM_GC, true);
    try_charge(charge);
}

static bool charge_or_collect(struct tn_mutator *m, size_t bytes) {
    struct charge charge = {tn_collector_of(m), bytes, false};
    tn_stress_point(m);
    tn_collect_for_bypass(m, TN_CAUSE_EXTERNAL_MEMORY);
    while (!try_charge(&charge) && !tn_try_at_safepoint(m->world, m, "CollectForExternalMemory",
                                                        collect_and_charge, &charge))
        continue;
    if (charge.is_made)
        tn_sizing_note_bypass(&charge.gc->sizing, bytes);
    else
        tn_out_of_memory(m, TN_ERROR_EXTERNAL_FULL, "Direct buffer memory", bytes);
    return charge.is_made;
}

bool tn_external_reserve(tn_thread *t, void *owner, size_t bytes) {
    struct tn_mutator *m = tn_mutator_of(t);
    struct tn_root_set *roots = &tn_collector_of(m)->roots;
    if (!tn_may_use_heap(m, "reserving external memory")) return false;
    TN_FRAME(t, f, void *owner;);
    f->owner = owner;
    if (!charge_or_collect(m, bytes)) return false;
    if (!owner) {
        tn_fetch_add(&tn_heap_of(m)->unowned_external_bytes, bytes);
        tn_fetch_add(&roots->new_unowned_bytes, bytes);
        return true;
    }
    uint64_t *slot = tn_handles_add(m, TN_HANDLES_CHARGED, (uintptr_t)f->owner);
    if (!slot) {
        tn_fetch_sub(&roots->external_bytes, bytes);
        return tn_fail(&m->error, TN_ERROR_SYSTEM,
                       "no memory to note the owner of external memory");
    }
    struct tn_handle_block *block = tn_handle_block_of(slot);
    block->charges[slot - block->slots] = bytes;
    return true;
}

bool tn_external_release(tn_thread *t, size_t bytes) {
    struct tn_mutator *m = tn_mutator_of(t);
    size_t *unowned = &tn_heap_of(m)->unowned_external_bytes, total = tn_load_relaxed(unowned);
    do {
        if (bytes > total)
            return tn_misuse(
                m, "releasing %zu external bytes when only %zu are reserved without an owner",
                bytes, total);
    } while (!tn_cas_relaxed(unowned, &total, total - bytes));
    tn_fetch_sub(&tn_collector_of(m)->roots.external_bytes, bytes);
    return true;
}
