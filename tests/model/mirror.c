/* Makes objects together with their mirrors, and checks that an object is the one expected. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"

/* An id is a mirror's index, the number of the audit before its birth, and a bit no address has. */
static const uint64_t ID_MARK = UINT64_C(1) << 62;

struct mirror *mirror_of(struct worker *w, uint64_t id) {
    return &w->world->mirrors[id % MIRROR_COUNT];
}

void lock_objects(struct worker *w, uint64_t a, uint64_t b) {
    size_t i = a % LOCK_COUNT, j = b % LOCK_COUNT;
    pthread_mutex_lock(&w->world->locks[i < j ? i : j]);
    if (i != j) pthread_mutex_lock(&w->world->locks[i < j ? j : i]);
}

void unlock_objects(struct worker *w, uint64_t a, uint64_t b) {
    size_t i = a % LOCK_COUNT, j = b % LOCK_COUNT;
    pthread_mutex_unlock(&w->world->locks[i]);
    if (i != j) pthread_mutex_unlock(&w->world->locks[j]);
}

static size_t bytes_of(const struct shape *shape, size_t length) {
    return (shape->size + length * shape->element_size + 7) & ~(size_t)7;
}

/* The room that an object may take up under any collector. */
size_t charge_for(struct worker *w, const struct shape *shape, size_t length) {
    size_t bytes = bytes_of(shape, length) + shape->alignment,
           region = w->world->plan->region_bytes;
    if (shape == &w->world->shapes[HOLDER_SHAPE]) return bytes + 64; /* with what it holds */
    if (bytes > region / 2) return (bytes + region - 1) / region * region;
    return bytes > region / 32 ? 2 * bytes : bytes; /* with the end of a region that it missed */
}

/* Returns the id for a new object, or zero if this round has no room for it. */
static uint64_t reserve_id(struct worker *w, const struct shape *shape, size_t length) {
    struct world *world = w->world;
    size_t charge = charge_for(w, shape, length);
    if (RELAXED_ADD(world->charged_bytes, charge) + charge > world->limit_bytes) {
        RELAXED_ADD(world->charged_bytes, -charge);
        if (charge < KB) RELAXED_SET(world->round_over, true);
        return 0;
    }
    size_t taken = RELAXED_ADD(world->taken, 1);
    if (taken < world->unused_count)
        return ID_MARK + (uint64_t)world->audit * MIRROR_COUNT + world->unused[taken];
    RELAXED_SET(world->round_over, true);
    return 0;
}

static struct ref adopt(struct worker *w, void *object, uint64_t id, const struct shape *shape,
                        const tn_type *type, size_t length) {
    if (!object) {
        check_allocation_failure(w, bytes_of(shape, length));
        return (struct ref){0};
    }
    struct mirror *m = mirror_of(w, id);
    m->shape = shape;
    m->type = type;
    m->length = length;
    m->role = ORDINARY;
    m->slot_count = shape->field_count + length * shape->element_field_count;
    m->edges = calloc(m->slot_count + 1, sizeof *m->edges);
    EXPECT(m->edges, "no memory for a mirror");
    if (shape->id_offset)
        memcpy((char *)object + shape->id_offset, &id, sizeof id);
    else
        m->hash = tn_identity_hash(w->t, object);
    if (shape->alignment) {
        EXPECT((uintptr_t)object % shape->alignment == 0, "%p is not aligned", object);
        RELAXED_SET(m->fixed_at, object);
    }
    if (shape->destructs_in && type == shape->type) RELAXED_ADD(w->world->undestroyed, 1);
    RELAXED_SET(m->id, id);
    if (shape->is_bag) open_bag(w, (struct ref){object, id});
    EXPECT(tn_size_of(w->t, object) == bytes_of(shape, length), "a new %s has %zu bytes",
           shape->name, tn_size_of(w->t, object));
    return (struct ref){object, id};
}

static void *allocate(struct worker *w, const struct shape *shape, const tn_type *type,
                      size_t length) {
    if (one_in(&w->dice, 8)) {
        void *object = tn_try_alloc(w->t, type, length);
        if (object) return object;
    }
    if (!shape->element_size) return tn_alloc(w->t, type);
    if (!one_in(&w->dice, 8)) return tn_alloc_array(w->t, type, length);
    char *object = tn_alloc_unfilled(w->t, type, length);
    bool plain = true;
    for (size_t i = 0; i < shape->element_field_count; i++)
        plain &= !holds_references(shape->element_fields[i].kind);
    if (object && plain) memset(object + shape->size, 0, length * shape->element_size);
    return object;
}

struct ref new_object(struct worker *w, const struct shape *shape, const tn_type *type,
                      size_t length) {
    uint64_t id = reserve_id(w, shape, length);
    if (!id) return (struct ref){0};
    bool is_fixed = w->world->plan->fixes && one_in(&w->dice, 32);
    void *object = is_fixed ? tn_alloc_fixed(w->t, type, length) : allocate(w, shape, type, length);
    if (object && is_fixed) RELAXED_SET(mirror_of(w, id)->fixed_at, object);
    return adopt(w, object, id, shape, type, length);
}

static void add_cloners(struct worker *w, uint64_t id, int change) {
    lock_objects(w, id, id);
    mirror_of(w, id)->cloners += change;
    unlock_objects(w, id, id);
}

struct ref clone_object(struct worker *w, struct ref source, size_t length) {
    struct mirror *from = mirror_of(w, source.id);
    uint64_t id = reserve_id(w, from->shape, length);
    if (!id) return (struct ref){0};
    add_cloners(w, source.id, 1);
    void *object = length == from->length ? tn_clone(w->t, source.object)
                                          : tn_resize(w->t, source.object, length);
    struct ref copy = adopt(w, object, id, from->shape, from->type, length);
    if (copy.object) {
        size_t count = (length < from->length ? mirror_of(w, id) : from)->slot_count;
        memcpy(mirror_of(w, id)->edges, from->edges, count * sizeof *from->edges);
        mirror_of(w, id)->owner = from->owner;
    }
    add_cloners(w, source.id, -1);
    return copy;
}

/* Being destroyed is the library's word that the object is dead. */
void destroy_object(tn_thread *t, void *object) {
    const struct shape *shape = tn_type_user(tn_type_of(t, object));
    struct world *world = shape->destructs_in;
    uint64_t *id = (uint64_t *)((char *)object + shape->id_offset);
    EXPECT(*id & ID_MARK, "%s at %p has lost its id, or is destroyed twice", shape->name, object);
    struct mirror *m = &world->mirrors[*id % MIRROR_COUNT];
    if (RELAXED_GET(m->id) == *id) RELAXED_SET(m->dead_id, *id);
    *id = 0;
    if (shape->is_bag) destroy_bag(object);
    RELAXED_ADD(world->undestroyed, -1);
}

/* Uses only what never changes, so it needs no lock. */
struct ref check_identity(struct worker *w, void *object, uint64_t id) {
    struct mirror *m = mirror_of(w, id);
    EXPECT(RELAXED_GET(m->id) == id, "object %" PRIx64 " is back after it was unreachable", id);
    const char *name = m->shape->name;
    EXPECT(RELAXED_GET(m->dead_id) != id, "%s %" PRIx64 " is alive, but was cleared as dead", name,
           id);
    EXPECT(tn_heap_contains(w->world->heap, object), "%s %" PRIx64 " is lost: found %p", name, id,
           object);
    if (m->shape->id_offset) {
        uint64_t found = *(uint64_t *)((char *)object + m->shape->id_offset);
        EXPECT(found == id, "%p should be %s %" PRIx64 ", but has id %" PRIx64, object, name, id,
               found);
    } else {
        EXPECT(tn_identity_hash(w->t, object) == m->hash,
               "%p should be %s %" PRIx64 ", but has another hash", object, name, id);
    }
    void *fixed_at = RELAXED_GET(m->fixed_at);
    EXPECT(!fixed_at || fixed_at == object, "%s was fixed at %p, but is at %p", name, fixed_at,
           object);
    EXPECT(tn_type_of(w->t, object) == m->type, "%s at %p has another type", name, object);
    EXPECT(tn_length(w->t, object) == m->length, "%s at %p has another length", name, object);
    return (struct ref){object, id};
}

void check_header(struct worker *w, struct ref ref) {
    struct mirror *m = mirror_of(w, ref.id);
    EXPECT(!m->hash || tn_identity_hash(w->t, ref.object) == m->hash, "the hash of %p has changed",
           ref.object);
    EXPECT(tn_bits(w->t, ref.object) == m->bits, "the bits of %p have changed", ref.object);
    EXPECT(tn_type_user(m->type) == m->shape && !strcmp(tn_type_name(m->type), m->shape->name),
           "the type of %p has been overwritten", ref.object);
}

void release_mirror(struct worker *w, struct mirror *m) {
    disarm_reference(w, m);
    release_owned(w, m);
    if (m->weak_handle) tn_weak_handle_free(w->t, m->weak_handle);
    free(m->edges);
    memset(m, 0, sizeof *m);
}
