#include "verify/stores.h"

#include <stdlib.h>
#include <string.h>

#include "roots/owned.h"
#include "verify/verifier.h"

#define LEAST_CAPACITY 256
#define HASH_FACTOR UINT64_C(0x9e3779b97f4a7c15)

static struct tn_verifier verifier_of(struct tn_collector *gc) {
    return (struct tn_verifier){.gc = gc, .memory = &gc->memory};
}

static void note_no_memory(struct tn_store_watch *watch) {
    if (!watch->lacks_memory) tn_warn("some stores are not checked: there is no memory for that");
    watch->lacks_memory = true;
}

void tn_watch_stores(struct tn_collector *gc) {
    TN_CHECK_STOPPED(&gc->world);
    struct tn_store_watch *watch = &gc->verification->stores;
    const struct tn_model *model = &gc->memory.model;
    if (gc->world.checks_stores || watch->lacks_memory) return;
    size_t bits = tn_noted_bit(model, model->start + model->bytes, false);
    gc->world.checks_stores = tn_os_map(&(struct tn_probes){0}, &watch->noted, bits / 8);
    if (!gc->world.checks_stores) note_no_memory(watch);
}

void tn_store_watch_destroy(struct tn_store_watch *watch) {
    tn_os_release(&watch->noted);
    free(watch->slots);
    free(watch->index);
    free(watch->owners);
}

/* ---- The record ---- */

/* The entry of the index that has `address`, or else an empty one. */
static uint32_t *find(const struct tn_store_watch *watch, uintptr_t address) {
    for (size_t i = address * HASH_FACTOR >> 32;; i++) {
        uint32_t *entry = &watch->index[i & watch->index_mask];
        if (!*entry || watch->slots[*entry - 1].address == address) return entry;
    }
}

static bool grow(struct tn_store_watch *watch) {
    size_t capacity = tn_max(2 * watch->capacity, LEAST_CAPACITY);
    struct tn_checked_slot *slots =
        capacity < INT32_MAX ? realloc(watch->slots, capacity * sizeof *slots) : NULL;
    if (!slots) return false;
    watch->slots = slots;
    uint32_t *index = realloc(watch->index, 2 * capacity * sizeof *index);
    if (!index) return false;
    watch->index = index;
    watch->capacity = capacity;
    return true;
}

static void record_slot(struct tn_verifier *v, const struct tn_checked_slot *slot) {
    struct tn_store_watch *watch = &v->gc->verification->stores;
    if (watch->count < watch->capacity || (!watch->lacks_memory && grow(watch)))
        watch->slots[watch->count++] = *slot;
    else
        note_no_memory(watch);
}

struct hashing {
    const struct tn_verifier *verifier;
    uint64_t hash;
};

static void hash_slots(struct tn_visitor *visitor, tn_kind kind, uint64_t *slots, size_t count) {
    struct hashing *hashing = visitor->context;
    for (size_t i = 0; i < count; i++) {
        tn_ref target = tn_verifier_load(hashing->verifier, (uintptr_t)&slots[i], kind);
        if (tn_in_heap(&hashing->verifier->memory->model, target))
            hashing->hash += target * HASH_FACTOR ^ (uintptr_t)&slots[i];
    }
}

static uint64_t hash_of_owned(const struct tn_verifier *v, tn_ref owner) {
    struct hashing hashing = {v, 0};
    tn_owned_visit(tn_layout_of(&v->memory->model, owner), owner,
                   &(struct tn_visitor){.visit = hash_slots, .context = &hashing});
    return hashing.hash;
}

static void record_owner(struct tn_verifier *v, tn_ref owner) {
    struct tn_store_watch *watch = &v->gc->verification->stores;
    if (watch->owner_count == watch->owner_capacity) {
        size_t capacity = tn_max(2 * watch->owner_capacity, LEAST_CAPACITY);
        struct tn_recorded_owner *owners = realloc(watch->owners, capacity * sizeof *owners);
        if (!owners) {
            note_no_memory(watch);
            return;
        }
        watch->owners = owners;
        watch->owner_capacity = capacity;
    }
    watch->owners[watch->owner_count++] =
        (struct tn_recorded_owner){owner, hash_of_owned(v, owner)};
}

/* The collector itself writes to weak references between pauses. */
static void record_object(struct tn_verifier *v, tn_ref object) {
    const struct tn_layout *layout = tn_layout_of(&v->memory->model, object);
    if (layout->weakness == TN_WEAKNESS_NONE) tn_verifier_each_slot(v, object, record_slot);
    if (tn_owns_roots(layout) && tn_owner_state_of(object) != TN_OWNER_TOUCHED)
        record_owner(v, object);
}

void tn_record_slots(struct tn_collector *gc) {
    struct tn_store_watch *watch = &gc->verification->stores;
    struct tn_verifier v = verifier_of(gc);
    watch->count = watch->owner_count = 0;
    tn_verifier_each_object(&v, record_object);
    if (!watch->count) return;
    size_t entries = (size_t)2 << tn_log2(2 * watch->count - 1);
    watch->index_mask = entries - 1;
    memset(watch->index, 0, entries * sizeof *watch->index);
    for (size_t i = 0; i < watch->count; i++) *find(watch, watch->slots[i].address) = i + 1;
}

/* ---- Checking against it ---- */

static TN_COLD __attribute__((noreturn)) void
overwritten(const struct tn_verifier *v, const struct tn_checked_slot *slot, tn_ref former) {
    char place[TN_DESCRIPTION_BYTES];
    tn_verifier_describe(v, slot, place, sizeof place);
    tn_fatal("missing barrier: %s held a reference to %p, which was overwritten without TN_SET. "
             "That takes the barrier even if the new value is NULL or a number, and TN_INIT will "
             "not do.",
             place, (void *)former);
}

void tn_check_recorded_slots(struct tn_collector *gc) {
    struct tn_store_watch *watch = &gc->verification->stores;
    struct tn_verifier v = verifier_of(gc);
    for (size_t i = 0; i < watch->count; i++) {
        const struct tn_checked_slot *slot = &watch->slots[i];
        if (slot->target && tn_verifier_load(&v, slot->address, slot->field->kind) != slot->target)
            overwritten(&v, slot, slot->target);
    }
    for (size_t i = 0; i < watch->owner_count; i++) {
        tn_ref owner = watch->owners[i].owner;
        if (tn_owner_state_of(owner) != TN_OWNER_TOUCHED &&
            hash_of_owned(&v, owner) != watch->owners[i].hash)
            tn_fatal("missing tn_touch(): the references that the %s at %p owns have changed. "
                     "Clearing or dropping one takes the call too.",
                     tn_verifier_type_name(&v, owner), (void *)owner);
    }
    watch->count = watch->owner_count = 0;
}

/* A barrier that reads the slot as another kind would give a marker the wrong object. It reads a
 * copy here, as other threads may be storing. */
static void check_kind(const struct tn_verifier *v, const struct tn_checked_slot *slot,
                       tn_kind kind) {
    tn_kind declared = slot->field->kind;
    if (kind == declared) return;
    if (tn_kind_class(kind) != TN_UNION_CLASS && kind != TN_COMPRESSED &&
        declared != TN_COMPRESSED) {
        uint64_t word = tn_load_relaxed((uint64_t *)slot->address);
        tn_kind meant = tn_kind_class(declared) == TN_UNION_CLASS ? TN_POINTER : declared;
        tn_ref target = tn_verifier_load(v, (uintptr_t)&word, meant);
        if (!tn_in_heap(&v->memory->model, target) ||
            tn_verifier_load(v, (uintptr_t)&word, kind) == target)
            return;
    }
    char place[TN_DESCRIPTION_BYTES];
    struct tn_checked_slot named = {slot->holder, 0, slot->address, slot->field, slot->element};
    tn_verifier_describe(v, &named, place, sizeof place);
    tn_fatal("wrong barrier: %s was written as another kind than its type declares. It takes %s.",
             place,
             declared == TN_POINTER                         ? "TN_SET"
             : declared == TN_VALUE                         ? "TN_SET_VALUE"
             : declared == TN_COMPRESSED                    ? "TN_SET32"
             : tn_kind_class(declared) == TN_INTERIOR_CLASS ? "tn_store_interior(), with that kind"
                                                            : "tn_store_union(), with that kind");
}

static void strike_off(struct tn_collector *gc, struct tn_checked_slot *slot, tn_kind kind) {
    struct tn_verifier v = verifier_of(gc);
    check_kind(&v, slot, kind);
    tn_ref present = tn_verifier_load(&v, slot->address, slot->field->kind);
    /* Pairs with itself. If the load above saw another thread's store, that thread has been here
     * first, and this one gets 0. */
    tn_ref former = __atomic_exchange_n(&slot->target, 0, __ATOMIC_ACQ_REL);
    if (former && former != present) overwritten(&v, slot, former);
}

void tn_check_store(struct tn_collector *gc, const struct tn_mutator *m, uintptr_t slot,
                    tn_kind kind) {
    struct tn_store_watch *watch = &gc->verification->stores;
    const struct tn_model *model = &gc->memory.model;
    if (!tn_in_heap(model, slot))
        tn_fatal("thread \"%s\" used the barrier on %p, which is outside the heap. TN_SET is only "
                 "for objects: register other memory as roots, and write it with plain C.",
                 m->name, (void *)slot);
    if (!tn_os_is_own_id(m->id) || m->blocking.depth)
        tn_fatal("thread \"%s\" stored a reference at %p %s", m->name, (void *)slot,
                 tn_os_is_own_id(m->id) ? "inside a blocking region"
                                        : "from another thread, which must use its own tn_thread");
    size_t bit = tn_noted_bit(model, slot, kind == TN_COMPRESSED);
    tn_bits_claim((uint64_t *)watch->noted.start, bit, bit + 1, true);
    uint32_t position = watch->count ? *find(watch, slot) : 0;
    if (position) strike_off(gc, &watch->slots[position - 1], kind);
}
