#include "roots/roots.h"

#include <stdlib.h>
#include <string.h>

void tn_root_set_init(struct tn_root_set *set, struct tn_world *world,
                      const struct tn_memory *memory) {
    set->world = world;
    set->memory = memory;
    for (int kind = 0; kind < TN_HANDLE_KINDS; kind++)
        tn_handles_init(&set->handles[kind], world->probes,
                        kind == TN_HANDLES_VALUE ? TN_VALUE : TN_POINTER);
    set->handles[TN_HANDLES_CHARGED].has_charges = true;
    tn_pins_init(&set->pins, world->probes);
    tn_mutex_init(&set->lock);
    tn_list_init(&set->registered);
    tn_list_init(&set->fresh_code);
}

void tn_root_set_destroy(struct tn_root_set *set) {
    if (!set->world) return;
    for (int kind = 0; kind < TN_HANDLE_KINDS; kind++) tn_handles_destroy(&set->handles[kind]);
    tn_pins_destroy(&set->pins);
    TN_EACH (struct tn_roots, roots, &set->registered, link) free(roots);
    for (size_t id = 0; id < set->code_count; id++) free(set->code[id]);
    free(set->code);
    free(set->free_code_ids);
}

/* ---- Registering ---- */

static bool grow_code_table(struct tn_root_set *set) {
    size_t capacity = tn_max(2 * set->code_capacity, 64);
    if (capacity >= UINT32_MAX || tn_fault(set->world->probes, TN_FAULT_MALLOC)) return false;
    struct tn_roots **code = realloc(set->code, capacity * sizeof *code);
    if (!code) return false;
    set->code = code;
    uint32_t *ids = realloc(set->free_code_ids, capacity * sizeof *ids);
    if (!ids) return false;
    set->free_code_ids = ids;
    set->code_capacity = capacity;
    return true;
}

static bool give_code_id(struct tn_root_set *set, struct tn_roots *roots) {
    if (set->free_code_count)
        roots->code_id = set->free_code_ids[--set->free_code_count];
    else if (set->code_count < set->code_capacity || grow_code_table(set))
        roots->code_id = (uint32_t)set->code_count++;
    else
        return false;
    set->code[roots->code_id] = roots;
    return true;
}

struct tn_roots *tn_root_set_add(struct tn_root_set *set, const char *name,
                                 const struct tn_roots *roots) {
    size_t name_bytes = strlen(name) + 1;
    struct tn_roots *added = tn_calloc(set->world->probes, 1, sizeof *roots + name_bytes);
    if (!added) return NULL;
    *added = *roots;
    memcpy(added->name, name, name_bytes);
    tn_lock(&set->lock);
    bool ok = !roots->is_code || give_code_id(set, added);
    if (ok) tn_list_append(roots->is_code ? &set->fresh_code : &set->registered, &added->link);
    tn_unlock(&set->lock);
    if (ok) return added;
    free(added);
    return NULL;
}

void tn_root_set_remove(struct tn_root_set *set, struct tn_roots *roots) {
    tn_lock(&set->lock);
    tn_list_remove(&roots->link);
    if (roots->is_code) {
        set->code[roots->code_id] = NULL;
        set->free_code_ids[set->free_code_count++] = roots->code_id;
    }
    tn_unlock(&set->lock);
    free(roots);
}

/* ---- Code roots ---- */

void tn_code_roots_refresh(struct tn_root_set *set, size_t first, size_t end) {
    tn_lock(&set->lock);
    for (size_t id = first; id < tn_min(end, set->code_count); id++)
        if (set->code[id] && tn_list_is_empty(&set->code[id]->link))
            tn_list_append(&set->fresh_code, &set->code[id]->link);
    tn_unlock(&set->lock);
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
    TN_EACH (struct tn_roots, roots, &set->fresh_code, link) {
        if (settles(set->memory, roots, remember, context)) tn_list_remove(&roots->link);
    }
}

/* ---- Walking ---- */

void tn_visit(tn_visitor *visitor, tn_kind kind, void *slots, size_t count) {
    if (kind != TN_POINTER && kind != TN_VALUE)
        tn_fatal("roots \"%s\": tn_visit() takes TN_POINTER or TN_VALUE", visitor->name);
    visitor->visit(visitor, kind, slots, count);
}

/* Every worker counts through the same units of work, and does those whose number it draws. */
struct walk {
    struct tn_visitor *visitor;
    size_t *claim;
    size_t next, drawn;
};

static bool claims_next(struct walk *walk, enum tn_root_kind kind, const char *name) {
    if (walk->claim) {
        if (walk->next++ != walk->drawn) return false;
        walk->drawn = tn_fetch_add(walk->claim, 1);
    }
    walk->visitor->root_kind = kind;
    walk->visitor->name = name;
    walk->visitor->thread = NULL;
    return true;
}

static void walk_frames(struct walk *walk, struct tn_mutator *m, tn_kind kind) {
    if (!claims_next(walk, TN_ROOT_FRAME, m->name)) return;
    uintptr_t bottom = tn_frames_bottom(m, kind), top = m->fast.frame_top[kind == TN_VALUE];
    walk->visitor->thread = m;
    tn_visit(walk->visitor, kind, (void *)bottom, (top - bottom) / TN_WORD);
}

static void walk_registered(struct walk *walk, struct tn_roots *roots) {
    if (!claims_next(walk, roots->is_code ? TN_ROOT_CODE : TN_ROOT_REGISTERED, roots->name)) return;
    if (roots->callback)
        roots->callback(roots->context, walk->visitor);
    else
        tn_visit(walk->visitor, roots->kind, roots->slots, roots->count);
}

static const struct {
    enum tn_root_selection selected_by;
    enum tn_root_kind kind;
    const char *name;
} handle_kinds[TN_HANDLE_KINDS] = {
    [TN_HANDLES_POINTER] = {TN_ROOTS_STRONG, TN_ROOT_HANDLE, "handle"},
    [TN_HANDLES_VALUE] = {TN_ROOTS_STRONG, TN_ROOT_HANDLE, "value handle"},
    [TN_HANDLES_FINALIZABLE] = {TN_ROOTS_STRONG, TN_ROOT_FINALIZABLE, "final reference"},
    [TN_HANDLES_OWNER] = {TN_ROOTS_OWNERS, TN_ROOT_OWNER, "owner of a loader"},
    [TN_HANDLES_WEAK] = {TN_ROOTS_WEAK, TN_ROOT_WEAK, "weak handle"},
    [TN_HANDLES_CHARGED] = {TN_ROOTS_WEAK, TN_ROOT_WEAK, "owner of external memory"},
};

static void walk_handles(struct walk *walk, struct tn_root_set *set, unsigned selection) {
    for (int kind = 0; kind < TN_HANDLE_KINDS; kind++) {
        if (!(selection & handle_kinds[kind].selected_by)) continue;
        for (struct tn_handle_block *block = set->handles[kind].blocks; block; block = block->next)
            if (block->used && (block->fresh || !(selection & TN_ROOTS_FRESH_HANDLES)) &&
                claims_next(walk, handle_kinds[kind].kind, handle_kinds[kind].name))
                tn_visit(walk->visitor, block->table->kind, block->slots, TN_HANDLES_PER_BLOCK);
    }
}

void tn_roots_walk(struct tn_root_set *set, unsigned selection, struct tn_visitor *visitor,
                   size_t *claim) {
    struct walk walk = {visitor, claim, 0, claim ? tn_fetch_add(claim, 1) : 0};
    if (selection & TN_ROOTS_STRONG) {
        TN_EACH_THREAD (m, set->world) {
            walk_frames(&walk, m, TN_POINTER);
            walk_frames(&walk, m, TN_VALUE);
        }
        TN_EACH (struct tn_roots, roots, &set->registered, link) walk_registered(&walk, roots);
    }
    walk_handles(&walk, set, selection);
    if (!(selection & TN_ROOTS_CODE)) return;
    if (selection & TN_ROOTS_FRESH_CODE) {
        TN_EACH (struct tn_roots, roots, &set->fresh_code, link) walk_registered(&walk, roots);
    } else {
        for (size_t id = 0; id < set->code_count; id++)
            if (set->code[id]) walk_registered(&walk, set->code[id]);
    }
}

/* In a charge: it counts in `finalizing_bytes`. */
#define FINALIZING ((size_t)1 << 63)

struct sweeper {
    struct tn_visitor visitor;
    struct tn_root_set *set;
    tn_survivor_fn *survivor;
    void *context;
};

static void sweep_block(struct tn_visitor *visitor, tn_kind kind, uint64_t *slots, size_t count) {
    (void)kind;
    struct sweeper *sweeper = (struct sweeper *)visitor;
    const size_t *charges = tn_handle_block_of(slots)->charges;
    for (size_t i = 0; i < count; i++) {
        if (!tn_in_heap(&sweeper->set->memory->model, slots[i])) continue;
        slots[i] = sweeper->survivor(sweeper->context, slots[i]);
        if (slots[i] || !charges) continue;
        tn_fetch_sub(&sweeper->set->external_bytes, charges[i] & ~FINALIZING);
        if (charges[i] & FINALIZING) sweeper->set->finalizing_bytes -= charges[i] & ~FINALIZING;
        tn_handles_remove(&slots[i]);
    }
}

void tn_roots_sweep(struct tn_root_set *set, unsigned selection, tn_survivor_fn *survivor,
                    void *context) {
    struct sweeper sweeper = {{.visit = sweep_block}, set, survivor, context};
    tn_roots_walk(set, selection | TN_ROOTS_WEAK, &sweeper.visitor, NULL);
}

static void note_finalizing(struct tn_visitor *visitor, tn_kind kind, uint64_t *slots,
                            size_t count) {
    (void)kind;
    struct sweeper *sweeper = (struct sweeper *)visitor;
    size_t *charges = tn_handle_block_of(slots)->charges;
    for (size_t i = 0; charges && i < count; i++) {
        if (!tn_in_heap(&sweeper->set->memory->model, slots[i]) || charges[i] & FINALIZING ||
            sweeper->survivor(sweeper->context, slots[i]))
            continue;
        sweeper->set->finalizing_bytes += charges[i];
        charges[i] |= FINALIZING;
    }
}

void tn_roots_note_finalizing(struct tn_root_set *set, unsigned selection, tn_survivor_fn *survivor,
                              void *context) {
    struct sweeper sweeper = {{.visit = note_finalizing}, set, survivor, context};
    tn_roots_walk(set, (selection & TN_ROOTS_FRESH_HANDLES) | TN_ROOTS_WEAK, &sweeper.visitor,
                  NULL);
}
