#include "trace/weak_owned.h"

#include <stdlib.h>
#include <string.h>

#include "roots/owned.h"
#include "trace/references.h"

/* A hash table's targets lie all over eden, so this many of their headers are fetched at once. */
#define FETCH_BATCH 32

struct tn_stand_ins {
    struct tn_stand_ins *next;
    size_t count;
    struct tn_ephemeron ephemerons[127];
};

static bool is_undecided(struct tn_tracer *tracer, tn_ref target) {
    return tn_in_heap(&tracer->memory->model, target) && !tracer->survivor(tracer, target);
}

static tn_ref target_at(const struct tn_tracer *tracer, const uint64_t *slot, tn_kind kind) {
    return slot ? tn_slot_load(&tracer->memory->model, tn_slot_at(slot, kind)) : 0;
}

/* The first slot from `index` on whose target this collection may find dead, or the count. */
static size_t next_mortal(const struct tn_tracer *tracer, const struct tn_weak_slots *weak,
                          size_t index) {
    if (!tracer->mortal_attributes) return index;
    return tn_next_root_with(tracer->memory, tracer->mortal_attributes, weak->kind, weak->slots,
                             index, weak->count);
}

static bool has_undecided(struct tn_tracer *tracer, const struct tn_weak_slots *weak) {
    for (size_t i = 0; (i = next_mortal(tracer, weak, i)) < weak->count; i++)
        if (is_undecided(tracer, target_at(tracer, &weak->slots[i], weak->kind))) return true;
    return false;
}

/* ---- Discovering ---- */

static bool grow(struct tn_owner_array *array, struct tn_probes *probes) {
    size_t capacity = tn_max(2 * array->capacity, 64);
    tn_ref *owners = tn_calloc(probes, capacity, sizeof *owners);
    if (!owners) return false;
    if (array->count) memcpy(owners, array->owners, array->count * sizeof *owners);
    free(array->owners);
    *array = (struct tn_owner_array){owners, array->count, capacity};
    return true;
}

bool tn_list_owner(struct tn_tracer *tracer, enum tn_owner_list list, tn_ref owner) {
    struct tn_owner_array *array = &tracer->weak_owners.lists[list];
    tn_lock(&tracer->weak_owners.lock);
    bool has_room = array->count < array->capacity || grow(array, tracer->memory->probes);
    if (has_room) array->owners[array->count++] = owner;
    tn_unlock(&tracer->weak_owners.lock);
    return has_room;
}

static bool list_once(struct tn_owner_scan *scan, enum tn_owner_list list) {
    if (!(scan->listed >> list & 1) && tn_list_owner(scan->tracer, list, scan->owner))
        scan->listed |= 1U << list;
    return scan->listed >> list & 1;
}

/* A value that is alive anyway needs none. So a concurrent marker's hold only objects in its scope,
 * which do not move. */
static bool add_stand_in(const struct tn_owner_scan *scan, const struct tn_weak_slots *pair) {
    struct tn_tracer *tracer = scan->tracer;
    tn_ref value = target_at(tracer, pair->value, pair->value_kind);
    if (!is_undecided(tracer, value)) return true;
    struct tn_discovered *own = &tracer->discovered[scan->worker];
    if (!own->stand_ins || own->stand_ins->count == TN_COUNT_OF(own->stand_ins->ephemerons)) {
        struct tn_stand_ins *block = tn_calloc(tracer->memory->probes, 1, sizeof *block);
        if (!block) return false;
        block->next = own->stand_ins;
        own->stand_ins = block;
    }
    struct tn_ephemeron *ephemeron = &own->stand_ins->ephemerons[own->stand_ins->count++];
    ephemeron->weak.header.opaque = tracer->memory->model.ephemeron;
    ephemeron->weak.referent = target_at(tracer, pair->slots, pair->kind);
    ephemeron->value = value;
    tn_weak_push(&own->lists[TN_WEAKNESS_EPHEMERON], &ephemeron->weak);
    own->counts[TN_WEAKNESS_EPHEMERON]++;
    return true;
}

size_t tn_discover_owned(struct tn_visitor *visitor, const struct tn_weak_slots *weak) {
    struct tn_owner_scan *scan = TN_CONTAINER_OF(visitor, struct tn_owner_scan, visitor);
    bool is_put_off = has_undecided(scan->tracer, weak) && list_once(scan, TN_OWNERS_ALL) &&
                      (weak->strength != TN_WEAK || list_once(scan, TN_OWNERS_EARLY)) &&
                      add_stand_in(scan, weak);
    return is_put_off ? 0 : tn_visit_as_strong(visitor, weak);
}

/* ---- Processing ---- */

static int by_address(const void *a, const void *b) {
    return (*(const tn_ref *)a > *(const tn_ref *)b) - (*(const tn_ref *)a < *(const tn_ref *)b);
}

/* Empties a list, and returns the owners that it had, once each: a cycle may list one after every
 * young pause. They stay valid until the next is added. */
static struct tn_owner_array take_owners(struct tn_tracer *tracer, enum tn_owner_list list) {
    struct tn_owner_array *array = &tracer->weak_owners.lists[list];
    struct tn_owner_array taken = {.owners = array->owners};
    if (array->count) qsort(array->owners, array->count, sizeof *array->owners, by_address);
    for (size_t i = 0; i < array->count; i++)
        if (!i || array->owners[i] != array->owners[i - 1])
            taken.owners[taken.count++] = array->owners[i];
    array->count = 0;
    return taken;
}

void tn_rescan_touched_owners(struct tn_tracer *tracer) {
    struct tn_owner_array touched = take_owners(tracer, TN_OWNERS_TOUCHED);
    for (size_t i = 0; i < touched.count; i++) tracer->scan_owner(tracer, touched.owners[i]);
    if (touched.count) tracer->drain(tracer);
}

static size_t clear_dead(struct tn_visitor *visitor, const struct tn_weak_slots *weak) {
    struct tn_tracer *tracer = TN_CONTAINER_OF(visitor, struct tn_owner_scan, visitor)->tracer;
    size_t cleared = 0;
    for (size_t next = 0; next < weak->count;) {
        size_t batch[FETCH_BATCH], count = 0;
        for (; count < FETCH_BATCH && (next = next_mortal(tracer, weak, next)) < weak->count;
             next++) {
            __builtin_prefetch((void *)target_at(tracer, &weak->slots[next], weak->kind));
            batch[count++] = next;
        }
        for (size_t i = 0; i < count; i++) {
            uint64_t *slot = &weak->slots[batch[i]];
            if (is_undecided(tracer, target_at(tracer, slot, weak->kind))) *slot = 0, cleared++;
        }
    }
    if (cleared && weak->value) *weak->value = 0;
    return cleared;
}

static size_t clear_dead_early(struct tn_visitor *visitor, const struct tn_weak_slots *weak) {
    return weak->strength == TN_WEAK ? clear_dead(visitor, weak) : 0;
}

size_t tn_clear_and_trace_owned(struct tn_visitor *visitor, const struct tn_weak_slots *weak) {
    size_t cleared = clear_dead(visitor, weak);
    if (cleared < weak->count) tn_visit_as_strong(visitor, weak);
    return cleared;
}

static void pass_by(struct tn_visitor *visitor, tn_kind kind, uint64_t *slots, size_t count) {
    (void)visitor, (void)kind, (void)slots, (void)count;
}

static void clear_owner(struct tn_tracer *tracer, tn_ref owner, tn_visit_weak_fn *clear) {
    struct tn_owner_scan scan = {{.visit = pass_by, .visit_weak = clear}, .tracer = tracer};
    tn_owned_visit(tn_layout_of(&tracer->memory->model, owner), owner, &scan.visitor);
}

void tn_clear_weak_owned(struct tn_tracer *tracer) {
    struct tn_owner_array early = take_owners(tracer, TN_OWNERS_EARLY);
    for (size_t i = 0; i < early.count; i++) clear_owner(tracer, early.owners[i], clear_dead_early);
}

void tn_finish_weak_owned(struct tn_tracer *tracer) {
    struct tn_owner_array all = take_owners(tracer, TN_OWNERS_ALL);
    for (size_t i = 0; i < all.count; i++) {
        if (tracer->update_owner)
            tracer->update_owner(tracer, all.owners[i]);
        else
            clear_owner(tracer, all.owners[i], clear_dead);
    }
    if (all.count) tn_forget_weak_owned(tracer);
}

void tn_forget_weak_owned(struct tn_tracer *tracer) {
    for (int list = 0; list < TN_OWNER_LISTS; list++) {
        free(tracer->weak_owners.lists[list].owners);
        tracer->weak_owners.lists[list] = (struct tn_owner_array){0};
    }
    for (unsigned i = 0; i < tracer->worker_count; i++) {
        for (struct tn_stand_ins *block; (block = tracer->discovered[i].stand_ins); free(block))
            tracer->discovered[i].stand_ins = block->next;
    }
}
