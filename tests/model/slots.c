/* Reads and writes one slot and its mirror image, by every means that the API has. */
#include <inttypes.h>
#include <string.h>

#include "model.h"

static const uint64_t outside_the_heap[8];

size_t width_of(tn_kind kind) {
    return kind == TN_INT8 ? 1 : kind == TN_COMPRESSED || kind == TN_INT32 ? 4 : 8;
}

struct slot slot_at(struct worker *w, struct ref ref, size_t index) {
    struct mirror *m = mirror_of(w, ref.id);
    const struct shape *shape = m->shape;
    char *base = ref.object;
    const tn_field *field;
    size_t first_owned = m->slot_count - m->owned_count;
    if (index >= first_owned)
        return (struct slot){ref, NULL, owned_kind(m, index - first_owned), &m->edges[index]};
    if (index < shape->field_count) {
        field = &shape->fields[index];
    } else {
        size_t in_tail = index - shape->field_count;
        base += shape->size + in_tail / shape->element_field_count * shape->element_size;
        field = &shape->element_fields[in_tail % shape->element_field_count];
    }
    return (struct slot){ref, base + field->offset, field->kind, &m->edges[index]};
}

/* The bits around an address that make it a reference, or that make it only look like one. */
static uint64_t any_tag(struct worker *w, bool reference) {
    const tn_encoding *e = &w->world->plan->encoding;
    if (!e->address_mask) return 0;
    if (!reference && e->match_mask && one_in(&w->dice, 2)) return 0;
    for (;;) {
        uint64_t tag = below(&w->dice, e->tag_mask + 1);
        if ((e->reference_tags >> tag & 1) == reference) return e->match_bits | tag << e->tag_shift;
    }
}

static struct content union_for(struct worker *w, tn_kind kind, struct ref target) {
    bool refers = target.object && !one_in(&w->dice, 8);
    /* As a number, the address may be one at which no object starts. */
    uint64_t word = (uintptr_t)target.object + (refers ? 0 : 8 * below(&w->dice, 3));
    uint8_t tag;
    do tag = roll(&w->dice);
    while (tn_union_refers(kind, tag) != refers);
    return (struct content){word, {refers ? target.id : 0, refers ? 0 : word, tag}};
}

/* A slot that gets no reference gets, where it can, something that a collector might mistake for
 * one: the address of a real object as plain data, or a pointer to static memory. */
struct content content_for(struct worker *w, tn_kind kind, struct ref target) {
    uint64_t address = (uintptr_t)target.object, bits = 0;
    bool tagged = kind == TN_VALUE && w->world->plan->encoding.address_mask;
    if (is_union(kind)) return union_for(w, kind, target);
    if (kind == INTERIOR && address)
        return (struct content){address + INTERIOR_OFFSET, {.id = target.id}};
    if (!holds_references(kind)) {
        bits = (address ? address : roll(&w->dice)) & (UINT64_MAX >> (64 - 8 * width_of(kind)));
    } else if (address && tagged && one_in(&w->dice, 8)) {
        bits = address | any_tag(w, false);
    } else if (address) {
        bits = tagged ? any_tag(w, true) : 0;
        return (struct content){address | bits, {target.id, bits, 0}};
    } else if (kind != TN_COMPRESSED && one_in(&w->dice, 4)) {
        bits = (uintptr_t)&outside_the_heap[below(&w->dice, 8)] | (tagged ? any_tag(w, true) : 0);
    }
    return (struct content){bits, {0, bits, 0}};
}

struct ref check_word(struct worker *w, tn_kind kind, uint64_t word, struct edge edge) {
    uint64_t mask = w->world->plan->encoding.address_mask;
    if (kind == INTERIOR && edge.id) word -= INTERIOR_OFFSET;
    uint64_t address = !edge.id ? 0 : kind == TN_VALUE && mask ? word & mask : word;
    EXPECT((word ^ address) == edge.bits,
           "a slot of kind %d holds %" PRIx64 ", not object %" PRIx64 " with bits %" PRIx64, kind,
           word, edge.id, edge.bits);
    return edge.id ? check_identity(w, (void *)address, edge.id) : (struct ref){0};
}

static uint64_t get_word(struct worker *w, const void *at, tn_kind kind) {
    switch (kind) {
    case TN_COMPRESSED: return (uintptr_t)tn_expand(w->t, *(const tn_compressed *)at);
    case TN_INT8: return *(const uint8_t *)at;
    case TN_INT32: return *(const uint32_t *)at;
    default: return *(const uint64_t *)at;
    }
}

/* With no barrier. Relaxed, as the API asks of a JIT. */
void put_word(struct worker *w, void *at, tn_kind kind, uint64_t word) {
    if (kind == TN_COMPRESSED) word = tn_compress(w->t, (void *)word);
    switch (width_of(kind)) {
    case 1: *(uint8_t *)at = word; break;
    case 4: __atomic_store_n((uint32_t *)at, word, __ATOMIC_RELAXED); break;
    default: __atomic_store_n((uint64_t *)at, word, __ATOMIC_RELAXED);
    }
}

struct ref read_slot(struct worker *w, struct slot slot) {
    if (!slot.at) slot.at = owned_place(w, slot);
    EXPECT(!is_union(slot.kind) || *tn_union_tag(slot.at, slot.kind) == slot.edge->tag,
           "a union has another tag");
    return check_word(w, slot.kind, get_word(w, slot.at, slot.kind), *slot.edge);
}

static void store(tn_thread *t, struct slot s, uint64_t word) {
    switch (s.kind) {
    case TN_POINTER: tn_store(t, s.in.object, s.at, (void *)word); break;
    case TN_COMPRESSED: tn_store_compressed(t, s.in.object, s.at, (void *)word); break;
    default: tn_store_value(t, s.in.object, s.at, word);
    }
}

static uint64_t exchange(tn_thread *t, struct slot s, uint64_t word) {
    void *object = s.in.object;
    switch (s.kind) {
    case TN_POINTER: return (uintptr_t)tn_exchange(t, object, s.at, (void *)word);
    case TN_COMPRESSED: return (uintptr_t)tn_exchange_compressed(t, object, s.at, (void *)word);
    default: return tn_exchange_value(t, object, s.at, word);
    }
}

static uint64_t compare_swap(tn_thread *t, struct slot s, uint64_t expected, uint64_t word) {
    void *object = s.in.object, *from = (void *)expected, *to = (void *)word;
    switch (s.kind) {
    case TN_POINTER: return (uintptr_t)tn_compare_swap(t, object, s.at, from, to);
    case TN_COMPRESSED: return (uintptr_t)tn_compare_swap_compressed(t, object, s.at, from, to);
    default: return tn_compare_swap_value(t, object, s.at, expected, word);
    }
}

static void store_somehow(struct worker *w, struct slot slot, uint64_t word) {
    uint64_t old = get_word(w, slot.at, slot.kind);
    switch (below(&w->dice, 8)) {
    case 0: EXPECT(exchange(w->t, slot, word) == old, "an exchange returned another word"); break;
    case 1:
        if (word != old)
            EXPECT(compare_swap(w->t, slot, word, 0) == old, "a failed swap returned another word");
        EXPECT(compare_swap(w->t, slot, old, word) == old, "a swap failed");
        break;
    case 2:
        tn_barrier_before(w->t, slot.at, slot.kind);
        put_word(w, slot.at, slot.kind, word);
        tn_barrier_after(w->t, slot.at);
        break;
    default: store(w->t, slot, word);
    }
}

/* Returns false for the other kinds, which have more ways to be written. */
static bool store_detailed(tn_thread *t, struct slot s, struct content content) {
    if (is_union(s.kind))
        tn_store_union(t, s.in.object, s.at, s.kind, content.word, content.edge.tag);
    else if (s.kind == INTERIOR)
        tn_store_interior(t, s.in.object, s.at, s.kind, (void *)content.word);
    return is_union(s.kind) || s.kind == INTERIOR;
}

static bool is_owned(struct worker *w, struct slot slot) {
    return mirror_of(w, slot.in.id)->shape == &w->world->shapes[OWNER_SHAPE];
}

static void store_owned(tn_thread *t, struct slot slot, struct content content) {
    tn_touch(t, slot.in.object);
    *(uint64_t *)slot.at = content.word;
    if (is_union(slot.kind)) *tn_union_tag(slot.at, slot.kind) = content.edge.tag;
}

void write_slot(struct worker *w, struct slot slot, struct ref target) {
    const struct mirror *m = mirror_of(w, slot.in.id);
    if (m->cloners || (m->only_writer && m->only_writer != w)) return;
    read_slot(w, slot);
    struct content content = content_for(w, slot.kind, target);
    if (!slot.at)
        write_owned(w, slot, content);
    else if (!holds_references(slot.kind))
        put_word(w, slot.at, slot.kind, content.word);
    else if (is_owned(w, slot))
        store_owned(w->t, slot, content);
    else if (!store_detailed(w->t, slot, content))
        store_somehow(w, slot, content.word);
    *slot.edge = content.edge;
}

/* For a slot that has not been written yet. */
void init_slot(struct worker *w, struct slot slot, struct ref target) {
    if (!slot.at || is_owned(w, slot)) {
        write_slot(w, slot, target);
        return;
    }
    read_slot(w, slot);
    struct content content = content_for(w, slot.kind, target);
    void *object = slot.in.object, *pointer = (void *)content.word;
    switch (slot.kind) {
    case TN_POINTER: tn_init(w->t, object, slot.at, pointer); break;
    case TN_COMPRESSED: tn_init_compressed(w->t, object, slot.at, pointer); break;
    case TN_VALUE: tn_init_value(w->t, object, slot.at, content.word); break;
    default:
        if (!store_detailed(w->t, slot, content)) put_word(w, slot.at, slot.kind, content.word);
    }
    *slot.edge = content.edge;
}
