/* The types of one run: the plain arrays and tiny objects that have paths of their own in a
 * collector, and records and arrays of records with random layouts. */
#include <stdio.h>
#include <string.h>

#include "model.h"

static tn_kind any_kind(struct worker *w) {
    tn_kind kind = ONE_OF(&w->dice, TN_POINTER, TN_POINTER, TN_COMPRESSED, TN_COMPRESSED, TN_VALUE,
                          TN_VALUE, TN_INT64, TN_INT32, TAG_AFTER, TAG_BEFORE, INTERIOR);
    return kind == TN_COMPRESSED && !w->world->plan->compressed ? TN_POINTER : kind;
}

static size_t align_up(size_t n, size_t alignment) { return (n + alignment - 1) & -alignment; }

/* Lays out `count` fields from `offset` on, as a C compiler would, and returns their end. */
static size_t lay_out(struct worker *w, tn_field *fields, size_t count, size_t offset) {
    /* One kind throughout gives the runs of references that a collector may scan as a block. */
    bool uniform = one_in(&w->dice, 3);
    size_t alignment = 4;
    for (size_t i = 0; i < count; i++) {
        tn_kind kind = uniform && i ? fields[0].kind : any_kind(w);
        if (width_of(kind) > alignment) alignment = width_of(kind);
        if (kind == TAG_BEFORE) offset += 3;
        fields[i] = (tn_field){"field", align_up(offset, width_of(kind)), kind};
        offset = fields[i].offset + width_of(kind) + (kind == TAG_AFTER);
    }
    return align_up(offset, alignment);
}

static void draw_shape(struct worker *w, struct shape *shape, size_t field_count, bool has_tail) {
    shape->id_offset = has_tail ? sizeof(tn_array) : sizeof(tn_header);
    shape->field_count = field_count;
    shape->size = align_up(lay_out(w, shape->fields, field_count, shape->id_offset + 8), 8);
    if (w->world->plan->fixes && one_in(&w->dice, 6))
        shape->alignment = ONE_OF(&w->dice, 16, 16, 64, 1024);
    if (w->world->plan->fixes && one_in(&w->dice, 4)) shape->destructs_in = w->world;
    if (!has_tail) return;
    if (one_in(&w->dice, 2)) {
        shape->length_size = ONE_OF(&w->dice, 4, 8);
        shape->length_offset = one_in(&w->dice, 2) ? 16 - shape->length_size : shape->size;
        shape->size += shape->length_offset == shape->size ? 8 : 0;
    }
    shape->element_field_count = 1 + below(&w->dice, MAX_ELEMENT_FIELDS);
    shape->element_size = lay_out(w, shape->element_fields, shape->element_field_count, 0);
}

static struct shape array_of(tn_kind kind) {
    return (struct shape){.size = sizeof(tn_array),
                          .element_size = width_of(kind),
                          .element_field_count = 1,
                          .element_fields = {{"element", 0, kind}}};
}

static void visit_owner(void *object, tn_visitor *visitor) {
    struct owner *owner = object;
    tn_visit(visitor, TN_POINTER, &owner->pointer, 1);
    tn_visit(visitor, TN_VALUE, &owner->value, 1);
    tn_visit_unions(visitor, TAG_AFTER, &owner->payload, 1, 0);
}

const tn_type *define_shape(struct worker *w, const struct shape *shape, tn_loader *loader) {
    tn_field fields[MAX_FIELDS];
    bool owns = shape == &w->world->shapes[OWNER_SHAPE];
    size_t count = owns ? 0 : shape->field_count;
    memcpy(fields, shape->fields, count * sizeof *fields);
    if (shape == &w->world->shapes[HOLDER_SHAPE])
        fields[count++] = (tn_field)TN_REF(struct holder, thing);
    const tn_type *type =
        tn_define(w->t, &(tn_type_spec){
                            .spec_size = sizeof(tn_type_spec),
                            .name = shape->name,
                            .size = shape->size,
                            .fields = fields,
                            .field_count = count,
                            .element_size = shape->element_size,
                            .element_fields = shape->element_fields,
                            .element_field_count = shape->element_field_count,
                            .loader = loader,
                            .user = (void *)shape,
                            .alignment = shape->alignment,
                            .length_offset = shape->length_offset,
                            .length_size = shape->length_size,
                            .destructor = shape->destructs_in && !loader ? destroy_object : NULL,
                        });
    EXPECT(type, "%s was refused: %s", shape->name, tn_last_error(w->t)->message);
    tn_roots_fn *visit = owns ? visit_owner : shape->is_bag ? visit_bag : NULL;
    EXPECT(!visit || tn_type_set_roots(w->t, type, visit), "a callback was refused");
    return type;
}

void define_shapes(struct worker *w) {
    struct shape *shapes = w->world->shapes;
    shapes[HOLDER_SHAPE] = (struct shape){
        .size = sizeof(struct holder),
        .id_offset = offsetof(struct holder, id),
        .field_count = 2,
        .fields = {TN_REF(struct holder, next), TN_VAL(struct holder, value)},
    };
    shapes[TABLE_SHAPE] = array_of(TN_POINTER);
    shapes[WORDS_SHAPE] = array_of(TN_INT64);
    shapes[LINK_SHAPE] = (struct shape){
        .size = 32,
        .id_offset = 8,
        .field_count = 2,
        .fields = {{"left", 16, TN_POINTER}, {"right", 24, TN_POINTER}},
    };
    shapes[OWNER_SHAPE] = (struct shape){
        .size = sizeof(struct owner),
        .id_offset = offsetof(struct owner, id),
        .field_count = 3,
        .fields = {TN_REF(struct owner, pointer), TN_VAL(struct owner, value),
                   TN_FIELD(struct owner, payload, TAG_AFTER)},
        .destructs_in = w->world->plan->fixes ? w->world : NULL,
    };
    size_t n = OWNER_SHAPE + 1;
    shapes[n++] = array_of(TN_INT8);
    shapes[n++] = array_of(TN_VALUE);
    shapes[n++] = array_of(w->world->plan->compressed ? TN_COMPRESSED : TN_INT32);
    shapes[n++] = (struct shape){.size = 8};
    shapes[n++] = (struct shape){.size = 16, .field_count = 1, .fields = {{"only", 8, TN_POINTER}}};
    for (int i = 0; i < 2; i++)
        shapes[n++] = (struct shape){.size = sizeof(struct bag),
                                     .id_offset = offsetof(struct bag, id),
                                     .is_bag = true,
                                     .destructs_in = i && w->world->plan->fixes ? w->world : NULL,
                                     .field_count = 1,
                                     .fields = {TN_REF(struct bag, next)}};
    draw_shape(w, &shapes[n++], 40 + below(&w->dice, MAX_FIELDS - 40), false);
    for (; n < SHAPE_COUNT; n++) {
        bool has_tail = n % 3 == 0;
        draw_shape(w, &shapes[n], below(&w->dice, 6) + !has_tail, has_tail);
    }
    for (size_t i = 0; i < SHAPE_COUNT; i++) {
        snprintf(shapes[i].name, sizeof shapes[i].name, "shape %zu", i);
        shapes[i].type = define_shape(w, &shapes[i], NULL);
    }
    w->world->garbage_type = tn_define_array(w->t, "garbage", TN_INT8);
    w->world->weak_owner_type =
        tn_define_record(w->t, "weak owner", sizeof(struct weak_owner), NULL, 0);
    EXPECT(w->world->garbage_type &&
               tn_type_set_roots(w->t, w->world->weak_owner_type, visit_weak_owner),
           "%s", tn_last_error(w->t)->message);
}
