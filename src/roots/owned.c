#include "roots/owned.h"

#include "roots/source.h"
#include "space/cards.h"

static uint64_t with_state(uint64_t header, enum tn_owner_state state) {
    return (header & ~TN_TOUCHED) | (uint64_t)state << TN_OWNER_SHIFT;
}

/* Changes the state to `wanted` unless it is TN_OWNER_TOUCHED, and returns what it was. The holder
 * of a lock is running and waits for nothing. Note [owner lock]. */
static enum tn_owner_state take(tn_ref owner, enum tn_owner_state wanted) {
    for (unsigned rounds = 0;;) {
        uint64_t header = tn_load_acquire(tn_header_of(owner));
        enum tn_owner_state state = tn_owner_state_in(header);
        if (state == TN_OWNER_LOCKED)
            tn_os_back_off(&rounds);
        else if (state == TN_OWNER_TOUCHED ||
                 tn_cas_acq_rel(tn_header_of(owner), &header, with_state(header, wanted)))
            return state;
    }
}

/* A loop, as the program may be setting the hash or its own bits. Note [owner lock]. */
static void unlock(tn_ref owner, enum tn_owner_state state) {
    uint64_t header = tn_header_load(owner);
    while (!tn_cas_acq_rel(tn_header_of(owner), &header, with_state(header, state))) continue;
}

bool tn_owned_try_visit(const struct tn_world *world, const struct tn_layout *layout, tn_ref owner,
                        struct tn_visitor *visitor) {
    if (world->is_stopped) {
        tn_owned_visit(layout, owner, visitor);
        return true;
    }
    enum tn_owner_state before = take(owner, TN_OWNER_LOCKED);
    if (before == TN_OWNER_TOUCHED) return false;
    tn_owned_visit(layout, owner, visitor);
    unlock(owner, before);
    return true;
}

void tn_owner_settle(tn_ref owner, unsigned attributes) {
    uint64_t header = tn_header_load(owner);
    uint64_t settled = with_state(header, attributes & TN_CONCERNS_YOUNG_PAUSE ? TN_OWNER_FRESH
                                                                               : TN_OWNER_SETTLED);
    if (settled != header) tn_store_relaxed(tn_header_of(owner), settled);
}

/* ---- Weak slots ---- */

size_t tn_visit_as_strong(struct tn_visitor *visitor, const struct tn_weak_slots *weak) {
    visitor->visit(visitor, weak->kind, weak->slots, weak->count);
    if (weak->value) visitor->visit(visitor, weak->value_kind, weak->value, 1);
    return 0;
}

static bool is_root_kind(tn_kind kind) { return kind == TN_POINTER || kind == TN_VALUE; }

static size_t visit_weak(struct tn_visitor *visitor, const struct tn_weak_slots *weak) {
    if (visitor->root_kind != TN_ROOT_OWNED)
        tn_fatal("roots \"%s\": only a callback from tn_type_set_roots() can present weak slots",
                 visitor->name);
    if (!is_root_kind(weak->kind) || !is_root_kind(weak->value_kind) ||
        (weak->strength != TN_WEAK && weak->strength != TN_PHANTOM))
        tn_fatal("roots \"%s\": weak slots are TN_POINTER or TN_VALUE, and TN_WEAK or TN_PHANTOM",
                 visitor->name);
    return (visitor->visit_weak ? visitor->visit_weak : tn_visit_as_strong)(visitor, weak);
}

size_t tn_visit_weak(tn_visitor *visitor, tn_strength strength, tn_kind kind, void *slots,
                     size_t count) {
    return visit_weak(visitor, &(struct tn_weak_slots){strength, kind, kind, slots, NULL, count});
}

bool tn_visit_ephemeron(tn_visitor *visitor, tn_kind key_kind, void *key, tn_kind value_kind,
                        void *value) {
    return visit_weak(visitor,
                      &(struct tn_weak_slots){TN_PHANTOM, key_kind, value_kind, key, value, 1});
}

/* ---- Touching ---- */

struct shading {
    struct tn_world *world;
    const struct tn_memory *memory;
    tn_ref owner;
    bool is_listed; /* for its weak slots */
    size_t count;
    tn_ref objects[64];
};

static void flush(struct shading *shading) {
    const struct tn_world_hooks *hooks = &shading->world->hooks;
    if (shading->count) hooks->shade(hooks->context, shading->objects, shading->count);
    shading->count = 0;
}

static void shade(struct tn_visitor *visitor, tn_kind kind, uint64_t *slots, size_t count) {
    struct shading *shading = visitor->context;
    const struct tn_model *model = &shading->memory->model;
    for (size_t i = 0; i < count; i++) {
        tn_ref target = tn_slot_load(model, tn_slot_at(&slots[i], kind));
        if (tn_in_heap(model, target)) shading->objects[shading->count++] = target;
        if (shading->count == TN_COUNT_OF(shading->objects)) flush(shading);
    }
}

/* Keeps Invariant [weak owned]. Shading would keep alive all that a table in use has ever held. */
static size_t list_or_shade(struct tn_visitor *visitor, const struct tn_weak_slots *weak) {
    struct shading *shading = visitor->context;
    const struct tn_world_hooks *hooks = &shading->world->hooks;
    if (!shading->is_listed) shading->is_listed = hooks->list_owner(hooks->context, shading->owner);
    return shading->is_listed ? 0 : tn_visit_as_strong(visitor, weak);
}

/* Keeps Invariant [owned] and Invariant [touched]. */
void tn_owner_touch(struct tn_root_set *set, uint8_t *cards, tn_ref owner) {
    struct tn_world *world = set->world;
    const struct tn_memory *memory = set->memory;
    if (!tn_in_heap(&memory->model, owner)) return;
    if (take(owner, world->marking ? TN_OWNER_LOCKED : TN_OWNER_TOUCHED) == TN_OWNER_TOUCHED)
        return;
    if (world->marking) {
        struct shading shading;
        shading.world = world, shading.memory = memory, shading.count = 0;
        shading.owner = owner, shading.is_listed = false;
        tn_owned_visit(
            tn_layout_of(&memory->model, owner), owner,
            &(struct tn_visitor){.visit = shade, .visit_weak = list_or_shade, .context = &shading});
        flush(&shading);
        unlock(owner, TN_OWNER_TOUCHED);
    }
    tn_card_set(cards, owner, TN_CARD_DIRTY);
    if (world->conservative) tn_fibers_note_touched(set, owner);
}

static void reopen(struct tn_visitor *visitor, tn_kind kind, uint64_t *owners, size_t count) {
    (void)kind;
    struct tn_root_set *set = visitor->context;
    for (size_t i = 0; i < count; i++) tn_owner_touch(set, set->memory->cards, owners[i]);
}

void tn_owners_reopen(struct tn_root_set *set) {
    if (set->handles[TN_HANDLES_OPEN].blocks.count)
        tn_roots_walk(set, TN_ROOTS_OPEN, &(struct tn_visitor){.visit = reopen, .context = set},
                      NULL);
}
