/* From an address to the object that holds it, for conservative stacks. */
#include "collector/collector.h"
#include "space/offsets.h"

static void record_young_offsets(void *context, struct tn_extent occupied,
                                 const struct tn_space *space) {
    const struct tn_memory *memory = context;
    if (!space || occupied.start == occupied.end ||
        !(tn_attributes_at(memory, occupied.start) & TN_YOUNG))
        return;
    for (tn_ref object = occupied.start, end; object < occupied.end; object = end) {
        end = tn_object_end(&memory->model, object);
        tn_offsets_record(memory, object, end);
    }
}

void tn_keep_young_offsets(struct tn_collector *gc) {
    TN_CHECK_STOPPED(&gc->world);
    if (gc->memory.young_offsets) return;
    gc->ops->each_space(gc, record_young_offsets, &gc->memory);
    gc->memory.young_offsets = true;
}

bool tn_is_found_dead(struct tn_root_set *roots, tn_ref object) {
    struct tn_collector *gc = TN_CONTAINER_OF(roots, struct tn_collector, roots);
    return gc->ops->is_dead && gc->ops->is_dead(gc, object);
}

tn_ref tn_object_at(struct tn_root_set *roots, uintptr_t address) {
    struct tn_collector *gc = TN_CONTAINER_OF(roots, struct tn_collector, roots);
    if (!tn_in_heap(&gc->memory.model, address) ||
        !tn_extent_holds(gc->ops->occupied_at(gc, address), address))
        return 0;
    tn_ref object = tn_object_holding(&gc->memory, address);
    /* A stale word must not revive an object whose references dangle. */
    bool dead =
        tn_layout_of(&gc->memory.model, object)->is_filler || tn_is_found_dead(roots, object);
    return dead ? 0 : object;
}
