#include "collector/prefault.h"

#include <stdlib.h>

enum { UNTOUCHED, WANTED, FETCHED };

static size_t page_count(const struct tn_prefaulter *prefaulter) {
    return tn_divide_up(prefaulter->memory->model.bytes, TN_PREFAULT_STEP);
}

/* It touches no object, so it need not hold up a pause. It takes the farthest page first: were it
 * to fall behind on the nearest, the program would fault on the same one, and both would zero it.
 */
static void fetch_wanted_pages(void *argument) {
    struct tn_prefaulter *prefaulter = argument;
    const struct tn_model *model = &prefaulter->memory->model;
    tn_world_leave(prefaulter->thread.world, NULL);
    for (size_t page = page_count(prefaulter); page-- > 0;) {
        if (tn_load_relaxed(&prefaulter->states[page]) != WANTED) continue;
        tn_store_relaxed(&prefaulter->states[page], FETCHED);
        size_t offset = page * TN_PREFAULT_STEP;
        tn_os_populate(model->start + offset,
                       model->start + tn_min(offset + TN_PREFAULT_STEP, model->bytes));
        page = tn_max(page, tn_load_relaxed(&prefaulter->wanted_end));
    }
    tn_world_join(prefaulter->thread.world, NULL);
}

void tn_prefaulter_init(struct tn_prefaulter *prefaulter, struct tn_world *world,
                        const struct tn_memory *memory, bool wanted) {
    prefaulter->memory = memory;
    prefaulter->thread = (struct tn_service){.world = world,
                                             .name = "tenure-prefault",
                                             .serve = fetch_wanted_pages,
                                             .context = prefaulter};
    tn_service_init(&prefaulter->thread);
    if (wanted) prefaulter->states = calloc(page_count(prefaulter), 1);
}

void tn_prefaulter_destroy(struct tn_prefaulter *prefaulter) {
    tn_service_stop(&prefaulter->thread);
    free(prefaulter->states);
}

void tn_prefault(struct tn_prefaulter *prefaulter, uintptr_t start, uintptr_t end) {
    if (!prefaulter->states || start >= end) return;
    uintptr_t base = prefaulter->memory->model.start;
    bool has_work = false;
    for (size_t page = (start - base) / TN_PREFAULT_STEP; base + page * TN_PREFAULT_STEP < end;
         page++) {
        if (tn_load_relaxed(&prefaulter->states[page]) != UNTOUCHED) continue;
        tn_store_relaxed(&prefaulter->states[page], WANTED);
        tn_store_relaxed(&prefaulter->wanted_end, page + 1);
        has_work = true;
    }
    if (has_work) tn_service_signal(&prefaulter->thread);
}

void tn_prefault_forget(struct tn_prefaulter *prefaulter, uintptr_t start, uintptr_t end) {
    if (!prefaulter->states) return;
    uintptr_t base = prefaulter->memory->model.start;
    for (size_t page = tn_divide_up(start - base, TN_PREFAULT_STEP);
         base + page * TN_PREFAULT_STEP < end; page++)
        tn_store_relaxed(&prefaulter->states[page], UNTOUCHED);
}
