#include "object/object.h"

/* An interior pointer that is NULL or leads outside the heap stays outside when the offset is taken
 * off: the heap's mapping goes on for TN_INTERIOR_LIMIT past its last object. */
uintptr_t tn_detailed_slot_load(const struct tn_model *model, tn_slot slot) {
    if (tn_slot_is_union(slot))
        return tn_union_load(model->unions, tn_slot_word(slot), tn_slot_union_kind(model, slot));
    return tn_load_relaxed((uintptr_t *)tn_slot_word(slot)) - tn_slot_detail(slot);
}

size_t tn_own_length(const struct tn_layout *layout, tn_ref object) {
    const void *place = (void *)(object + layout->details->length_offset);
    switch (layout->details->length_size) {
    case 1: return *(const uint8_t *)place;
    case 2: return *(const uint16_t *)place;
    case 4: return *(const uint32_t *)place;
    default: return *(const uint64_t *)place;
    }
}

void tn_set_own_length(const struct tn_layout *layout, tn_ref object, size_t length) {
    void *place = (void *)(object + layout->details->length_offset);
    switch (layout->details->length_size) {
    case 1: *(uint8_t *)place = (uint8_t)length; break;
    case 2: *(uint16_t *)place = (uint16_t)length; break;
    case 4: *(uint32_t *)place = (uint32_t)length; break;
    default: *(uint64_t *)place = length;
    }
}
