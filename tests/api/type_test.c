/* Defining types, and what an object says about itself. */
#include <string.h>

#include "support/objects.h"

#define FIELDS(...)                            \
    .fields = (const tn_field[]){__VA_ARGS__}, \
    .field_count = sizeof((const tn_field[]){__VA_ARGS__}) / sizeof(tn_field)
#define ELEMENT(offset, kind) \
    .element_fields = &(const tn_field){"item", offset, kind}, .element_field_count = 1

static void malformed_types_are_refused(struct fixture *f) {
    tn_thread *t = start(f, "");
    const tn_type_spec specs[] = {
        {.name = "no_header", .size = 4},
        {.name = "too_large", .size = 1024 * MB + 8},
        {.name = "size_wraps", .size = SIZE_MAX - 3},
        {.name = "in_header", .size = 16, FIELDS({"a", 0, TN_POINTER})},
        {.name = "past_end", .size = 16, FIELDS({"a", 16, TN_POINTER})},
        {.name = "offset_wraps", .size = 16, FIELDS({"a", SIZE_MAX - 7, TN_POINTER})},
        {.name = "misaligned", .size = 24, FIELDS({"a", 12, TN_POINTER})},
        {.name = "listed_twice", .size = 16, FIELDS({"a", 8, TN_POINTER}, {"b", 8, TN_POINTER})},
        {.name = "overlapping", .size = 16, FIELDS({"a", 8, TN_VALUE}, {"b", 12, TN_INT32})},
        {.name = "unknown_kind", .size = 16, FIELDS({"a", 8, (tn_kind)99})},
        {.name = "not_declared", .size = 16, FIELDS({"a", 8, TN_COMPRESSED})},
        {.name = "no_fields", .size = 16, .field_count = 1},
        {.name = "no_length", .size = 8, .element_size = 8},
        {.name = "in_length", .size = 16, .element_size = 8, FIELDS({"a", 8, TN_POINTER})},
        {.name = "huge_element", .size = 16, .element_size = 64 * KB + 8},
        {.name = "past_element", .size = 16, .element_size = 8, ELEMENT(8, TN_POINTER)},
        {.name = "odd_element", .size = 16, .element_size = 12, ELEMENT(0, TN_POINTER)},
        {.name = "odd_tail", .size = 20, .element_size = 8, ELEMENT(0, TN_POINTER)},
        {.name = "no_tail", .size = 16, ELEMENT(0, TN_POINTER)},
    };
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        tn_type_spec spec = specs[i];
        spec.spec_size = sizeof spec;
        if (tn_define(t, &spec)) fail_msg("%s was accepted", spec.name);
        assert_last_error(t, TN_ERROR_INVALID, spec.name);
    }
    assert_null(tn_define(t, &(tn_type_spec){.name = "no_spec_size", .size = 16}));
    assert_null(tn_define_array(t, "unknown_kind", (tn_kind)99));
    assert_last_error(t, TN_ERROR_INVALID, "");
    assert_true(is_list(new_list(f, t, 10), 10));
}

static void fields_before_a_tail_are_traced(struct fixture *f) {
    typedef struct closure {
        tn_array array;
        node *code, *captured[];
    } closure;
    tn_thread *t = start(f, VERIFY);
    const tn_type *type =
        TN_DEFINE_WITH_TAIL(t, closure, captured, TN_POINTER, TN_REF(closure, code));
    TN_FRAME(t, r, closure *closure;);
    r->closure = tn_alloc_array(t, type, 3);
    TN_SET(t, r->closure, code, new_list(f, t, 10));
    TN_SET(t, r->closure, captured[2], new_list(f, t, 20));
    collect_every_way(f, t);
    assert_int_equal(tn_size_of(t, r->closure), sizeof(closure) + 3 * sizeof(node *));
    assert_true(is_list(r->closure->code, 10) && is_list(r->closure->captured[2], 20));
}

static void a_type_copies_its_description(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    char name[] = "pair", field_name[] = "first";
    tn_field fields[] = {{field_name, offsetof(node, other), TN_POINTER},
                         {field_name, offsetof(node, next), TN_POINTER}}; /* in any order */
    const tn_type *type = tn_define(t, &(tn_type_spec){.spec_size = sizeof(tn_type_spec),
                                                       .name = name,
                                                       .size = sizeof(node),
                                                       .fields = fields,
                                                       .field_count = 2,
                                                       .user = f});
    assert_non_null(type);
    memset(fields, 0xff, sizeof fields);
    name[0] = '?';
    TN_FRAME(t, r, node *pair;);
    r->pair = tn_alloc(t, type);
    TN_SET(t, r->pair, next, new_list(f, t, 3));
    TN_SET(t, r->pair, other, new_list(f, t, 4));
    collect_every_way(f, t);
    assert_true(is_list(r->pair->next, 3) && is_list(r->pair->other, 4));
    assert_ptr_equal(tn_type_of(t, r->pair), type);
    assert_string_equal(tn_type_name(type), "pair");
    assert_ptr_equal(tn_type_user(type), f);
    assert_null(tn_type_loader(type));
}

static void sizes_round_up_to_words(struct fixture *f) {
    tn_thread *t = start(f, "");
    const struct {
        tn_kind kind;
        size_t size_of_three;
    } arrays[] = {{TN_INT8, 24},  {TN_INT16, 24},  {TN_INT32, 32},   {TN_FLOAT, 32},
                  {TN_INT64, 40}, {TN_DOUBLE, 40}, {TN_POINTER, 40}, {TN_VALUE, 40}};
    for (size_t i = 0; i < COUNT_OF(arrays); i++) {
        const tn_type *type = tn_define_array(t, "array", arrays[i].kind);
        void *three = tn_alloc_array(t, type, 3);
        assert_int_equal(tn_length(t, three), 3);
        assert_int_equal(tn_size_of(t, three), arrays[i].size_of_three);
        assert_int_equal(tn_size_of(t, tn_alloc_array(t, type, 0)), sizeof(tn_array));
    }
    void *odd = tn_alloc(t, tn_define_record(t, "odd", 13, NULL, 0));
    assert_int_equal(tn_size_of(t, odd), 16);
    assert_int_equal(tn_length(t, odd), 0);
}

static void the_most_fields_that_a_type_may_have_are_traced(struct fixture *f) {
    enum { MOST = 65535 };
    static tn_field fields[MOST + 1];
    tn_thread *t = start(f, VERIFY);
    for (size_t i = 0; i <= MOST; i++) fields[i] = (tn_field){"f", 8 + 16 * i, TN_POINTER};
    assert_null(tn_define_record(t, "wider", 16 * (MOST + 1), fields, MOST + 1));
    assert_last_error(t, TN_ERROR_INVALID, "wider");
    TN_FRAME(t, r, void **wide;);
    r->wide = tn_alloc(t, tn_define_record(t, "wide", 16 * MOST, fields, MOST));
    for (size_t i = 0; i < MOST; i += 14) {
        node *n = new_node(f, t, (long)i);
        tn_store(t, r->wide, &r->wide[1 + 2 * i], n);
    }
    collect_every_way(f, t);
    for (size_t i = 0; i < MOST; i += 14) assert_int_equal(((node *)r->wide[1 + 2 * i])->value, i);
}

static void hashes_and_bits_move_with_their_objects(struct fixture *f) {
    enum { COUNT = 2000 };
    tn_thread *t = start(f, VERIFY);
    const tn_type *one_word = tn_define_record(t, "one word", sizeof(tn_header), NULL, 0);
    uint32_t hashes[COUNT], all_bits = 0;
    size_t repeats = 0;
    TN_FRAME(t, r, vector *all;);
    r->all = new_vector(f, t, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        TN_SET(t, r->all, items[i], tn_alloc(t, one_word));
        assert_int_equal(tn_update_bits(t, r->all->items[i], 15, i % 16), 0);
        hashes[i] = tn_identity_hash(t, r->all->items[i]);
        assert_in_range(hashes[i], 1, (1 << 28) - 1);
        all_bits |= hashes[i];
        for (size_t j = 0; j < i; j++) repeats += hashes[j] == hashes[i];
    }
    assert_int_equal(all_bits, (1 << 28) - 1);
    assert_in_range(repeats, 0, 5);
    collect_every_way(f, t);
    for (size_t i = 0; i < COUNT; i++) {
        assert_int_equal(tn_identity_hash(t, r->all->items[i]), hashes[i]);
        assert_int_equal(tn_update_bits(t, r->all->items[i], 3, 15), i % 16);
        assert_int_equal(tn_bits(t, r->all->items[i]), i % 16 | 3);
    }
}

enum { CONTENDED = 20000 };

struct contest {
    tn_handle *objects;
    uint32_t hashes[4][CONTENDED];
};

static void hash_and_mark(struct fixture *f, tn_thread *t, size_t index, void *context) {
    struct contest *contest = context;
    for (size_t i = 0; i < CONTENDED; i++) {
        void *object = ((vector *)tn_handle_get(t, contest->objects))->items[i];
        tn_update_bits(t, object, 1U << index, 15);
        contest->hashes[index][i] = tn_identity_hash(t, object);
        new_bytes(f, t, 100);
    }
}

static void threads_agree_on_a_header(struct fixture *f) {
    static struct contest contest;
    tn_thread *t = start(f, "-Xmn4m");
    TN_FRAME(t, r, vector *all;);
    r->all = new_vector(f, t, CONTENDED);
    for (size_t i = 0; i < CONTENDED; i++) TN_SET(t, r->all, items[i], new_node(f, t, 0));
    contest.objects = tn_handle_new(t, r->all);
    join_crew(start_crew(f, 4, hash_and_mark, &contest));
    for (size_t i = 1; i < 4; i++)
        assert_memory_equal(contest.hashes[0], contest.hashes[i], sizeof contest.hashes[0]);
    for (size_t i = 0; i < CONTENDED; i++) assert_int_equal(tn_bits(t, r->all->items[i]), 15);
}

static void static_constants_are_left_alone(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    node constant = {.header = f->node_type->header, .value = 7}, before = constant;
    TN_FRAME(t, r, node *direct, *holder;);
    r->direct = &constant;
    r->holder = new_node(f, t, 0);
    TN_SET(t, r->holder, next, &constant);
    collect_every_way(f, t);
    assert_ptr_equal(r->direct, &constant);
    assert_ptr_equal(r->holder->next, &constant);
    assert_memory_equal(&constant, &before, sizeof constant);
    assert_ptr_equal(tn_type_of(t, &constant), f->node_type);
    assert_false(tn_heap_contains(f->heap, &constant));
    assert_true(tn_heap_contains(f->heap, r->holder));
}

SUITE(TEST(malformed_types_are_refused), TEST(fields_before_a_tail_are_traced),
      TEST(a_type_copies_its_description), TEST(sizes_round_up_to_words),
      TEST(the_most_fields_that_a_type_may_have_are_traced),
      TEST(hashes_and_bits_move_with_their_objects), TEST(threads_agree_on_a_header),
      TEST(static_constants_are_left_alone))
