#include "space/offsets.h"

/* A note is an address in words, above the number of whole steps from there that it covers. */
#define STEP_BYTES (64 * TN_KB)
#define STEP_BITS 19

_Static_assert(TN_MAX_OBJECT_BYTES / STEP_BYTES < 1 << STEP_BITS, "a note covers any object");

static struct tn_extent extent_of(uint64_t note) {
    tn_ref object = (note >> STEP_BITS) * TN_WORD;
    return (struct tn_extent){object, object + note % (1 << STEP_BITS) * STEP_BYTES};
}

tn_ref tn_unrecorded_search(const struct tn_unrecorded *unrecorded, uintptr_t card) {
    for (size_t i = 0; i < TN_COUNT_OF(unrecorded->notes); i++) {
        struct tn_extent noted = extent_of(tn_load_acquire(&unrecorded->notes[i]));
        if (tn_extent_holds(noted, card)) return noted.start;
    }
    return 0;
}

/* Relaxed: whatever shows another thread the object shows it the note. */
void tn_offsets_put_off(const struct tn_memory *memory, struct tn_extent object) {
    struct tn_unrecorded *unrecorded = memory->unrecorded;
    uint64_t note = object.start / TN_WORD << STEP_BITS | tn_extent_bytes(object) / STEP_BYTES;
    bool is_noted = false;
    for (size_t i = 0; !is_noted && i < TN_COUNT_OF(unrecorded->notes); i++)
        is_noted = tn_cas_relaxed(&unrecorded->notes[i], &(uint64_t){0}, note);
    if (is_noted) tn_fetch_add(&unrecorded->count, 1);
    tn_offsets_record_part(memory, object.start, is_noted ? extent_of(note).end : object.start,
                           object.end);
}

void tn_offsets_catch_up(const struct tn_memory *memory, tn_ref object) {
    struct tn_unrecorded *unrecorded = memory->unrecorded;
    for (size_t i = 0; i < TN_COUNT_OF(unrecorded->notes); i++) {
        struct tn_extent noted = extent_of(tn_load_relaxed(&unrecorded->notes[i]));
        if (noted.start != object) continue;
        tn_offsets_record(memory, object, noted.end);
        tn_store_release(&unrecorded->notes[i], 0); /* Note [unrecorded] */
        __atomic_fetch_sub(&unrecorded->count, 1, __ATOMIC_RELEASE);
    }
}
