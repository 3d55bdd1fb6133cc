/* Steps that read and change the graph. Most move references instead of copying them, so that many
 * objects hang by one edge: that is the edge a concurrent marker can miss. */
#include <string.h>

#include "model.h"

static struct cell *any_cell(struct worker *w) { return &w->cells[below(&w->dice, CELL_COUNT)]; }

static struct ref table(struct worker *w) {
    return check_identity(w, tn_handle_get(w->t, w->world->table), w->world->table_id);
}

/* The object must have one. The last slot comes up often, as loops go wrong at their ends. */
static struct slot any_slot(struct worker *w, struct ref ref) {
    size_t count = mirror_of(w, ref.id)->slot_count;
    return slot_at(w, ref, one_in(&w->dice, 16) ? count - 1 : below(&w->dice, count));
}

/* Something that `ref` leads to, strongly or not; NULL if a few tries find nothing. */
static struct ref follow(struct worker *w, struct ref ref) {
    struct mirror *m = mirror_of(w, ref.id);
    struct ref next = {0};
    lock_objects(w, ref.id, ref.id);
    if (m->role == EPHEMERON && one_in(&w->dice, 3))
        next = read_ephemeron_value(w, ref);
    else if (m->role <= WEAK_HANDLE && one_in(&w->dice, 2))
        next = read_target(w, ref);
    else if (m->owner && one_in(&w->dice, 4))
        next = read_owner(w, ref);
    for (int tries = 0; tries < 3 && m->slot_count && !next.object; tries++)
        next = read_slot(w, any_slot(w, ref));
    unlock_objects(w, ref.id, ref.id);
    return next;
}

static struct ref walk(struct worker *w, struct ref ref, size_t hops) {
    for (; ref.object && hops; hops--) {
        struct ref next = follow(w, ref);
        if (!next.object) break;
        ref = next;
    }
    return ref;
}

/* Any object but the table, or NULL. */
struct ref pick(struct worker *w) {
    struct ref start = one_in(&w->dice, 3) ? read_cell(w, any_cell(w)) : follow(w, table(w));
    return walk(w, start, any_scale(&w->dice, 4));
}

static struct slot pick_slot(struct worker *w) {
    struct ref ref = one_in(&w->dice, 8) ? table(w) : pick(w);
    return any_slot(w, ref.object && mirror_of(w, ref.id)->slot_count ? ref : table(w));
}

static struct ref replace(struct worker *w, struct slot slot, struct ref target) {
    lock_objects(w, slot.in.id, slot.in.id);
    struct ref old = read_slot(w, slot);
    write_slot(w, slot, target);
    unlock_objects(w, slot.in.id, slot.in.id);
    return old;
}

/* Puts an object in a root or in the graph, where it usually takes over what it displaces. */
void place(struct worker *w, struct ref ref) {
    if (!ref.object) return;
    if (one_in(&w->dice, 5)) {
        write_cell(w, any_cell(w), ref);
        return;
    }
    struct ref old = replace(w, pick_slot(w), ref);
    if (old.object && mirror_of(w, ref.id)->slot_count && !one_in(&w->dice, 4))
        replace(w, any_slot(w, ref), old);
}

static const struct shape *any_shape(struct worker *w) {
    return &w->world->shapes[TABLE_SHAPE + below(&w->dice, SHAPE_COUNT - TABLE_SHAPE)];
}

struct ref new_small_object(struct worker *w) {
    const struct shape *shape = any_shape(w);
    if (shape->size > 256 && !one_in(&w->dice, 4)) shape = &w->world->shapes[LINK_SHAPE];
    size_t length = shape->element_size ? any_scale(&w->dice, one_in(&w->dice, 32) ? 10 : 3) : 0;
    return new_object(w, shape, shape->type, length);
}

void step_allocate(struct worker *w) {
    struct ref ref = new_small_object(w);
    if (!ref.object) return;
    size_t count = mirror_of(w, ref.id)->slot_count;
    for (size_t i = below(&w->dice, 3); i < count; i += 1 + below(&w->dice, count))
        init_slot(w, slot_at(w, ref, i), one_in(&w->dice, 3) ? pick(w) : (struct ref){0});
    place(w, ref);
}

/* Gives `parent`, which no other thread knows, new children in every `stride`-th slot. The parent
 * may have been promoted by the time of an initialising store. */
static struct ref add_children(struct worker *w, struct ref parent, size_t stride, unsigned depth) {
    TN_FRAME(w->t, f, struct ref parent;);
    f->parent = parent;
    if (!parent.object || !depth) return parent;
    for (size_t i = mirror_of(w, parent.id)->slot_count, made = 0; i > 0 && made < 200; made++) {
        struct ref child = new_small_object(w);
        if (child.object && mirror_of(w, child.id)->slot_count < 8)
            child = add_children(w, child, 1, depth - 1);
        init_slot(w, slot_at(w, f->parent, i - 1), child);
        i = i > stride ? i - stride : 0;
    }
    return f->parent;
}

/* Arrays that are split among workers, born old, or humongous, some by a single word. */
void step_allocate_big(struct worker *w) {
    const struct shape *shape = any_shape(w);
    if (shape->element_size < 4)
        shape = &w->world->shapes[ONE_OF(&w->dice, TABLE_SHAPE, WORDS_SHAPE)];
    size_t region = w->world->plan->region_bytes, bytes = 4 * KB + any_scale(&w->dice, 18);
    if (one_in(&w->dice, 4))
        bytes = region / 2 * ONE_OF(&w->dice, 1, 1, 2, 3) + 8 * below(&w->dice, 3) - 8;
    struct ref ref = new_object(w, shape, shape->type, (bytes - shape->size) / shape->element_size);
    place(w, add_children(w, ref, 1 + any_scale(&w->dice, 13), 1));
}

/* A tree, or a list that takes a marker long to follow. */
void step_build(struct worker *w) {
    if (one_in(&w->dice, 2)) {
        place(w, add_children(w, new_small_object(w), 1, 4));
        return;
    }
    TN_FRAME(w->t, f, struct ref head;);
    const struct shape *shape = &w->world->shapes[LINK_SHAPE];
    for (size_t n = any_scale(&w->dice, 10); n > 0; n--) {
        struct ref link = new_object(w, shape, shape->type, 0);
        if (!link.object) break;
        init_slot(w, slot_at(w, link, n & 1), f->head);
        f->head = link;
    }
    replace(w, any_slot(w, table(w)), f->head);
}

/* Large objects take long to compare, so most steps pass them over most of the time. */
static bool worth_it(struct worker *w, struct ref ref) {
    return ref.object && below(&w->dice, mirror_of(w, ref.id)->slot_count) < 500;
}

void step_clone(struct worker *w) {
    struct ref source = pick(w);
    struct mirror *m = mirror_of(w, source.id);
    if (!worth_it(w, source) || m->role != ORDINARY || m->shape->destructs_in || m->owned_count ||
        m->shape == &w->world->shapes[OWNER_SHAPE])
        return;
    bool resizes = m->shape->element_size && one_in(&w->dice, 2);
    place(w, clone_object(w, source, resizes ? below(&w->dice, 2 * m->length + 2) : m->length));
}

void step_link(struct worker *w) {
    struct ref target = one_in(&w->dice, 4) ? (struct ref){0} : pick(w);
    replace(w, pick_slot(w), target);
}

void exchange_with_graph(struct worker *w, struct slot slot) {
    struct slot other = pick_slot(w);
    if (!holds_references(slot.kind) || !holds_references(other.kind)) return;
    replace(w, slot, replace(w, other, replace(w, slot, (struct ref){0})));
}

void step_swap(struct worker *w) { exchange_with_graph(w, pick_slot(w)); }

/* Exchanges a root with a slot. Roots have no barrier, so only the slot's can tell the marker. */
void step_take(struct worker *w) {
    struct cell *cell = any_cell(w);
    struct slot slot = pick_slot(w);
    if (holds_references(slot.kind)) write_cell(w, cell, replace(w, slot, read_cell(w, cell)));
}

/* Moves a root deep into the graph, so that later steps start there. */
void step_wander(struct worker *w) {
    struct ref ref = walk(w, pick(w), any_scale(&w->dice, 7));
    write_cell(w, any_cell(w), ref);
}

static struct ref pick_array(struct worker *w, const struct shape *shape) {
    for (int tries = 0; tries < 8; tries++) {
        struct ref ref = pick(w);
        struct mirror *m = mirror_of(w, ref.id);
        if (ref.object && m->length && (!shape || m->shape == shape)) return ref;
    }
    return (struct ref){0};
}

static struct edge *element_edges(struct mirror *m, size_t index) {
    return &m->edges[m->shape->field_count + index * m->shape->element_field_count];
}

static size_t any_count(struct worker *w, size_t limit) {
    size_t count = 1 + any_scale(&w->dice, 12);
    return count < limit ? count : limit;
}

void step_copy(struct worker *w) {
    struct ref to = pick_array(w, NULL);
    if (!to.object) return;
    struct mirror *target = mirror_of(w, to.id);
    struct ref from = pick_array(w, target->shape);
    if (!from.object) from = to;
    struct mirror *source = mirror_of(w, from.id);
    size_t to_index = below(&w->dice, target->length), from_index = below(&w->dice, source->length);
    size_t to_room = target->length - to_index, from_room = source->length - from_index;
    size_t count = any_count(w, to_room < from_room ? to_room : from_room);
    lock_objects(w, to.id, from.id);
    if (!target->cloners) {
        EXPECT(tn_copy(w->t, to.object, to_index, from.object, from_index, count), "a copy failed");
        memmove(element_edges(target, to_index), element_edges(source, from_index),
                count * target->shape->element_field_count * sizeof(struct edge));
    }
    unlock_objects(w, to.id, from.id);
}

void step_fill(struct worker *w) {
    struct ref to = pick_array(w, NULL);
    if (!to.object) return;
    struct mirror *m = mirror_of(w, to.id);
    uint64_t element[3 * MAX_ELEMENT_FIELDS] = {0};
    struct edge edges[MAX_ELEMENT_FIELDS];
    size_t field_count = m->shape->element_field_count;
    for (size_t i = 0; i < field_count; i++) {
        const tn_field *field = &m->shape->element_fields[i];
        struct content content = content_for(w, field->kind, pick(w));
        put_word(w, (char *)element + field->offset, field->kind, content.word);
        if (is_union(field->kind))
            *tn_union_tag((char *)element + field->offset, field->kind) = content.edge.tag;
        edges[i] = content.edge;
    }
    size_t index = below(&w->dice, m->length), count = any_count(w, m->length - index);
    lock_objects(w, to.id, to.id);
    if (!m->cloners) {
        EXPECT(tn_fill(w->t, to.object, index, count, element), "a fill failed");
        for (size_t i = 0; i < count; i++)
            memcpy(element_edges(m, index + i), edges, field_count * sizeof *edges);
    }
    unlock_objects(w, to.id, to.id);
}

void step_header(struct worker *w) {
    struct ref ref = pick(w);
    if (!ref.object) return;
    struct mirror *m = mirror_of(w, ref.id);
    lock_objects(w, ref.id, ref.id);
    check_header(w, ref);
    if (!m->hash && one_in(&w->dice, 2)) {
        m->hash = tn_identity_hash(w->t, ref.object);
        EXPECT(m->hash && m->hash < 1U << 28, "the hash %x is out of range", m->hash);
    } else {
        unsigned mask = below(&w->dice, 16), bits = below(&w->dice, 16);
        EXPECT(tn_update_bits(w->t, ref.object, mask, bits) == m->bits, "the old bits are wrong");
        m->bits = (m->bits & ~mask) | (bits & mask);
    }
    unlock_objects(w, ref.id, ref.id);
}

void step_inspect(struct worker *w) {
    struct ref ref = pick(w);
    if (!worth_it(w, ref)) return;
    lock_objects(w, ref.id, ref.id);
    for (size_t i = 0; i < mirror_of(w, ref.id)->slot_count; i++) read_slot(w, slot_at(w, ref, i));
    unlock_objects(w, ref.id, ref.id);
}

void step_fix(struct worker *w) {
    tn_run_destructors(w->t);
    struct ref ref = pick(w);
    if (!ref.object || !w->world->plan->fixes) return;
    tn_fix(w->t, ref.object);
    RELAXED_SET(mirror_of(w, ref.id)->fixed_at, ref.object);
}
