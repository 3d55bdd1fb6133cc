/* A request may fail only if it cannot fit beside what is live and pinned. The mirror knows how
 * much can be live at most, and so how much room there is at least. */
#include <string.h>

#include "model.h"

enum {
    REQUESTS = 16,
    LARGE_REQUESTS = 2,
    SQUEEZED_YOUNG = 2 * MB,
    BOOT_METADATA = 1 * MB,
};

static size_t flag_of(const struct world *world, const char *name) {
    tn_flag flag = {.size = sizeof flag};
    EXPECT(tn_flags_find(tn_heap_flags(world->heap), name, &flag), "there is no flag %s", name);
    return flag.number;
}

static size_t less(size_t a, size_t b) { return a > b ? a - b : 0; }

/* G1 needs a region to allocate in, and rounds up to another. A young generation gives way to old
 * only under FollowLiveData, unless its size is given or a pinned object holds it open. */
static size_t bytes_set_aside(const struct world *world, size_t pins) {
    const struct plan *plan = world->plan;
    if (plan->collector == G1) return (2 + pins) * plan->region_bytes;
    bool is_given = strstr(plan->flags, "-Xmn") || strstr(plan->flags, "NewRatio");
    bool gives_way = flag_of(world, "FollowLiveData") && !is_given && !pins;
    return gives_way ? SQUEEZED_YOUNG : flag_of(world, "MaxNewSize");
}

/* Pins may cut what is free into equal parts. A conservative stack may pin anything, dead or not,
 * and any object may be fixed. */
static size_t heap_room(struct world *world) {
    if (world->plan->conservative || world->plan->fixes) return 0;
    size_t live = RELAXED_GET(world->charged_bytes), pins = world->most_pins;
    size_t taken = live + live / 32 + 64 * KB + bytes_set_aside(world, pins);
    return less(flag_of(world, "MaxHeapSize"), taken) / (pins + 1);
}

static size_t external_room(struct world *world) {
    if (world->plan->conservative) return 0;
    return less(flag_of(world, "MaxDirectMemorySize"), RELAXED_GET(world->external_bytes));
}

/* Metadata never moves, so at worst it takes the room of all that there ever was. */
static size_t metaspace_room(struct world *world) {
    if (world->plan->conservative) return 0;
    return less(flag_of(world, "MaxMetaspaceSize"),
                BOOT_METADATA + RELAXED_GET(world->metadata_bytes));
}

/* Unless the plan is tight the graph stays so small that a small request succeeds, whatever is
 * pinned. */
void check_allocation_failure(struct worker *w, size_t bytes) {
    struct world *world = w->world;
    const tn_error *error = tn_last_error(w->t);
    EXPECT(error->status == TN_ERROR_HEAP_FULL || error->status == TN_ERROR_OVERHEAD_LIMIT,
           "an allocation failed with status %d: %s", error->status, error->message);
    EXPECT(bytes >= heap_room(world) && (world->plan->tight || bytes > 256 * KB),
           "no room for %zu bytes, with at most %zu of %zu live and %zu pins: %s", bytes,
           RELAXED_GET(world->charged_bytes), world->heap_bytes, world->most_pins, error->message);
    RELAXED_SET(world->round_over, true);
}

void check_external_failure(struct worker *w, size_t bytes) {
    const tn_error *error = tn_last_error(w->t);
    EXPECT(error->status == TN_ERROR_EXTERNAL_FULL && bytes > external_room(w->world),
           "%zu external bytes were refused, with at most %zu live: %s", bytes,
           RELAXED_GET(w->world->external_bytes), error->message);
}

/* ---- Scrambles. Nothing that they ask for outlives the request, so the room stays the same. ----
 */

static void ask_for_heap(struct worker *w) {
    size_t room = heap_room(w->world);
    for (int i = 0; i < LARGE_REQUESTS && room; i++) {
        size_t length = room - 1 - (i ? below(&w->dice, room) : 0);
        if (!tn_alloc_unfilled(w->t, w->world->garbage_type, length))
            check_allocation_failure(w, length);
    }
}

static void *new_owner(struct worker *w) {
    void *owner = tn_alloc_array(w->t, w->world->garbage_type, 0);
    if (!owner) check_allocation_failure(w, 0);
    return owner;
}

static void ask_for_external_memory(struct worker *w) {
    size_t room = external_room(w->world);
    void *owner;
    for (int i = 0; i < REQUESTS && room && (owner = new_owner(w)); i++)
        if (!tn_external_reserve(w->t, owner, room)) check_external_failure(w, room);
}

static void ask_for_metaspace(struct worker *w) {
    size_t room = metaspace_room(w->world);
    TN_FRAME(w->t, f, void *owner;);
    for (int i = 0; i < REQUESTS && room && (f->owner = new_owner(w)); i++) {
        tn_loader *loader = tn_loader_new(w->t, f->owner);
        RELAXED_ADD(w->world->loaders, 1);
        EXPECT(loader && tn_loader_alloc(w->t, loader, room),
               "%zu bytes of metadata were refused, with at most %zu live: %s", room,
               RELAXED_GET(w->world->metadata_bytes), tn_last_error(w->t)->message);
        f->owner = NULL;
    }
}

void choose_scramble(struct worker *w) {
    static step_fn *const scrambles[] = {ask_for_heap, ask_for_heap, ask_for_external_memory,
                                         ask_for_metaspace};
    struct world *world = w->world;
    world->scramble = one_in(&w->dice, 2) ? scrambles[below(&w->dice, COUNT_OF(scrambles))] : NULL;
    world->most_pins = 0;
    for (size_t i = 0; i < world->plan->threads; i++)
        for (struct cell *cell = world->workers[i].cells;
             cell < world->workers[i].cells + CELL_COUNT; cell++)
            world->most_pins += cell->kind == IN_PIN && *cell->slot;
}
