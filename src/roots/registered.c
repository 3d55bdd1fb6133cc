#include "roots/registered.h"

#include <stdlib.h>
#include <string.h>

#include "roots/source.h"

/* A guess, as a callback does not say. */
#define SLOTS_PER_CALLBACK 256
/* Short ranges lie all over memory, so their slots are fetched this many pieces ahead. */
#define FETCH_DISTANCE 4
#define FETCH_BYTES 512

static struct tn_piece *piece_at(const struct tn_roster *pieces, size_t index) {
    return TN_ROSTER_AT(struct tn_piece, pieces, index);
}

static size_t piece_count(const struct tn_roots *roots) {
    bool is_split = roots->registration == TN_RANGE_ROOTS && roots->count;
    return is_split ? tn_divide_up(roots->count, TN_CHUNK_SLOTS) : 1;
}

/* ---- Registering ---- */

static bool grow_code_table(struct tn_registry *registry) {
    size_t capacity = tn_max(2 * registry->code_capacity, 64);
    if (capacity >= UINT32_MAX || tn_fault(registry->probes, TN_FAULT_MALLOC)) return false;
    struct tn_roots **code = realloc(registry->code, capacity * sizeof(struct tn_roots *));
    if (!code) return false;
    registry->code = code;
    uint32_t *ids = realloc(registry->free_code_ids, capacity * sizeof *ids);
    if (!ids) return false;
    registry->free_code_ids = ids;
    registry->code_capacity = capacity;
    return true;
}

static bool give_code_id(struct tn_registry *registry, struct tn_roots *roots) {
    if (registry->free_code_count)
        roots->code_id = registry->free_code_ids[--registry->free_code_count];
    else if (registry->code_count < registry->code_capacity || grow_code_table(registry))
        roots->code_id = (uint32_t)registry->code_count++;
    else
        return false;
    registry->code[roots->code_id] = roots;
    return true;
}

static void remove_pieces(struct tn_registry *registry, struct tn_roots *roots, size_t count) {
    while (count)
        tn_roster_remove(&registry->pieces[roots->registration], &roots->pieces[--count].member);
}

static bool add_locked(struct tn_registry *registry, struct tn_roots *roots) {
    size_t added = 0, count = piece_count(roots);
    while (added < count && tn_roster_add(&registry->pieces[roots->registration], registry->probes,
                                          &roots->pieces[added].member))
        added++;
    if (added < count || (roots->registration == TN_CODE_ROOTS && !give_code_id(registry, roots))) {
        remove_pieces(registry, roots, added);
        return false;
    }
    registry->slots[roots->registration] += roots->callback ? SLOTS_PER_CALLBACK : roots->count;
    return true;
}

struct tn_roots *tn_registry_add(struct tn_registry *registry, const struct tn_roots *roots) {
    size_t count = piece_count(roots), name_bytes = strlen(roots->name) + 1;
    struct tn_roots *added =
        tn_calloc(registry->probes, 1, sizeof *roots + count * sizeof *roots->pieces + name_bytes);
    if (!added) return NULL;
    *added = *roots;
    added->name = memcpy(&added->pieces[count], roots->name, name_bytes);
    for (size_t i = 0; i < count; i++) {
        uint64_t *slots = i ? roots->slots + i * TN_CHUNK_SLOTS : roots->slots; /* may be NULL */
        added->pieces[i] = (struct tn_piece){.slots = slots, .whole = added};
    }
    tn_lock(&registry->lock);
    bool ok = add_locked(registry, added);
    tn_unlock(&registry->lock);
    if (ok) return added;
    free(added);
    return NULL;
}

void tn_registry_remove(struct tn_registry *registry, struct tn_roots *roots) {
    tn_lock(&registry->lock);
    remove_pieces(registry, roots, piece_count(roots));
    registry->slots[roots->registration] -= roots->callback ? SLOTS_PER_CALLBACK : roots->count;
    if (roots->registration == TN_CODE_ROOTS) {
        registry->code[roots->code_id] = NULL;
        registry->free_code_ids[registry->free_code_count++] = roots->code_id;
    }
    tn_unlock(&registry->lock);
    free(roots);
}

void tn_registry_destroy(struct tn_registry *registry) {
    for (struct tn_roster *pieces = registry->pieces; pieces < registry->pieces + TN_REGISTRATIONS;
         pieces++) {
        while (pieces->count)
            tn_registry_remove(registry, piece_at(pieces, pieces->count - 1)->whole);
        tn_roster_destroy(pieces);
    }
    free(registry->code);
    free(registry->free_code_ids);
}

/* ---- As sources ---- */

static struct tn_root_load load(struct tn_root_set *set, unsigned table, bool only_fresh) {
    const struct tn_roster *pieces = &set->registry.pieces[table];
    size_t count = only_fresh ? pieces->fresh_count : pieces->count;
    return (struct tn_root_load){count,
                                 count ? set->registry.slots[table] / pieces->count * count : 0};
}

static void scan(struct tn_root_set *set, unsigned table, bool only_fresh, size_t chunk,
                 struct tn_visitor *visitor) {
    (void)only_fresh;
    const struct tn_roster *pieces = &set->registry.pieces[table];
    if (chunk + FETCH_DISTANCE < pieces->count)
        tn_prefetch_range((uintptr_t)piece_at(pieces, chunk + FETCH_DISTANCE)->slots, FETCH_BYTES);
    const struct tn_piece *piece = piece_at(pieces, chunk);
    const struct tn_roots *roots = piece->whole;
    visitor->name = roots->name;
    visitor->first_slot = (size_t)(piece - roots->pieces) * TN_CHUNK_SLOTS;
    size_t count = roots->count - visitor->first_slot;
    if (roots->callback)
        roots->callback(roots->context, visitor);
    else
        tn_visit(visitor, roots->kind, piece->slots,
                 table == TN_RANGE_ROOTS ? tn_min(count, TN_CHUNK_SLOTS) : count);
}

const struct tn_root_source tn_range_source = {
    TN_ROOT_REGISTERED, "range", TN_ROOTS_STRONG, 0, TN_RANGE_ROOTS, load, scan};
const struct tn_root_source tn_callback_source = {
    TN_ROOT_REGISTERED, "callback", TN_ROOTS_STRONG, 0, TN_CALLBACK_ROOTS, load, scan};
const struct tn_root_source tn_code_source = {
    TN_ROOT_CODE, "code", TN_ROOTS_CODE, TN_ROOTS_FRESH_CODE, TN_CODE_ROOTS, load, scan};

/* ---- Keeping Invariant [code roots] ---- */

void tn_code_roots_refresh(struct tn_root_set *set, size_t first, size_t end) {
    struct tn_registry *registry = &set->registry;
    tn_lock(&registry->lock);
    for (size_t id = first; id < tn_min(end, registry->code_count); id++)
        if (registry->code[id])
            tn_roster_set_fresh(&registry->pieces[TN_CODE_ROOTS],
                                &registry->code[id]->pieces->member, true);
    tn_unlock(&registry->lock);
}

static bool settles(const struct tn_memory *memory, const struct tn_roots *roots,
                    tn_code_root_fn *remember, void *context) {
    for (size_t i = 0; i < roots->count; i++) {
        tn_ref target = tn_slot_load(&memory->model, tn_slot_at(&roots->slots[i], roots->kind));
        if (!tn_in_heap(&memory->model, target)) continue;
        if (tn_attributes_at(memory, target) & TN_YOUNG) return false;
        if (remember && !remember(context, target, roots->code_id)) return false;
    }
    return true;
}

void tn_code_roots_settle(struct tn_root_set *set, tn_code_root_fn *remember, void *context) {
    struct tn_roster *groups = &set->registry.pieces[TN_CODE_ROOTS];
    for (size_t i = groups->fresh_count; i-- > 0;) {
        struct tn_piece *group = piece_at(groups, i);
        if (settles(set->memory, group->whole, remember, context))
            tn_roster_set_fresh(groups, &group->member, false);
    }
}
