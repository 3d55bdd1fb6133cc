/* The barrier in all its forms, and the three kinds of reference field. */
#include <string.h>

#include "support/objects.h"

typedef struct values {
    tn_array array;
    tn_value items[];
} values;

typedef struct mixed {
    tn_header header;
    node *pointer;
    tn_value value;
    tn_compressed compressed;
} mixed;

static mixed *new_mixed(tn_thread *t) {
    return tn_alloc(t, TN_DEFINE(t, mixed, TN_REF(mixed, pointer), TN_VAL(mixed, value),
                                 TN_REF32(mixed, compressed)));
}

/* Each gives the three fields of `m` a list of its own, that nothing else refers to. */
static void by_store(tn_thread *t, mixed *m, node **lists) {
    TN_SET(t, m, pointer, lists[0]);
    TN_SET_VALUE(t, m, value, (uintptr_t)lists[1]);
    TN_SET32(t, m, compressed, lists[2]);
}

static void by_init(tn_thread *t, mixed *m, node **lists) {
    TN_INIT(t, m, pointer, lists[0]);
    TN_INIT_VALUE(t, m, value, (uintptr_t)lists[1]);
    TN_INIT32(t, m, compressed, lists[2]);
}

static void by_exchange(tn_thread *t, mixed *m, node **lists) {
    assert_null(tn_exchange(t, m, &m->pointer, lists[0]));
    assert_int_equal(tn_exchange_value(t, m, &m->value, (uintptr_t)lists[1]), 0);
    assert_null(tn_exchange_compressed(t, m, &m->compressed, lists[2]));
}

static void by_swap(tn_thread *t, mixed *m, node **lists) {
    /* The second round fails, and returns what the first stored. */
    for (int round = 0; round < 2; round++) {
        assert_ptr_equal(tn_compare_swap(t, m, &m->pointer, NULL, round ? NULL : lists[0]),
                         round ? lists[0] : NULL);
        assert_ptr_equal(tn_compare_swap_value(t, m, &m->value, 0, round ? 0 : (uintptr_t)lists[1]),
                         round ? lists[1] : NULL);
        assert_ptr_equal(
            tn_compare_swap_compressed(t, m, &m->compressed, NULL, round ? NULL : lists[2]),
            round ? lists[2] : NULL);
    }
}

/* Without the verifier, so that it is the lost object that shows a missing card mark. */
static void every_store_lets_an_old_object_keep_a_young_one(struct fixture *f) {
    void (*const ways[])(tn_thread *, mixed *, node **) = {by_store, by_init, by_exchange, by_swap};
    tn_thread *t = start_with(f, "", (tn_config){.compressed_references = true});
    TN_FRAME(t, r, mixed *old; node *lists[3];);
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        r->old = new_mixed(t);
        tn_collect(t, TN_COLLECT_FULL);
        for (size_t i = 0; i < 3; i++) r->lists[i] = new_list(f, t, 10 + i);
        ways[way](t, r->old, r->lists);
        memset(r->lists, 0, sizeof r->lists);
        collect_every_way(f, t);
        assert_true(is_list(r->old->pointer, 10));
        assert_true(is_list((node *)r->old->value, 11));
        assert_true(is_list(tn_expand(t, r->old->compressed), 12));
    }
}

static void the_value_of_a_store_may_collect(struct fixture *f) {
    tn_thread *t = start(f, "-XX:+ScavengeALot" VERIFY);
    TN_FRAME(t, r, node *parent;);
    r->parent = new_node(f, t, 0);
    TN_SET(t, r->parent, next, new_list(f, t, 2));
    assert_true(collections_of(t) >= 2);
    assert_true(is_list(r->parent->next, 2));
}

/* `tag_bits(n)` is what tag n adds to an address. */
static void check_tags(struct fixture *f, tn_encoding encoding, unsigned reference_tags,
                       uint64_t (*tag_bits)(uint64_t)) {
    tn_thread *t = start_with(f, VERIFY, (tn_config){.encoding = encoding});
    TN_FRAME(t, r, values *fields; node *target;);
    TN_VALUE_FRAME(t, v, tn_value roots[8];);
    r->fields = tn_alloc_array(t, tn_define_array(t, "values", TN_VALUE), 8);
    r->target = new_node(f, t, 0);
    uintptr_t born_at = (uintptr_t)r->target;
    for (unsigned tag = 0; tag < 8; tag++) {
        v->roots[tag] = born_at | tag_bits(tag);
        TN_SET_VALUE(t, r->fields, items[tag], v->roots[tag]);
    }
    tn_collect(t, TN_COLLECT_YOUNG);
    assert_ptr_not_equal(r->target, born_at);
    collect_every_way(f, t);
    for (unsigned tag = 0; tag < 8; tag++) {
        uintptr_t address = reference_tags >> tag & 1 ? (uintptr_t)r->target : born_at;
        assert_int_equal(v->roots[tag], address | tag_bits(tag));
        assert_int_equal(r->fields->items[tag], address | tag_bits(tag));
    }
}

static uint64_t low_tag(uint64_t tag) { return tag; }
static uint64_t nan_tag(uint64_t tag) { return (0xfff8 | tag) << 48; }
/* Positive and negative doubles, an infinity's neighbour and a quiet NaN: none is boxed. */
static uint64_t double_bits(uint64_t tag) {
    return (const uint64_t[]){0, 1, 0x3ff1, 0x7ff1, 0x7ff9, 0x8001, 0xfff1, 0xfff7}[tag] << 48;
}

static void a_move_keeps_tags_and_changes_only_references(struct fixture *f) {
    const uint8_t sets[] = {0x55, 0xaa};
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        check_tags(f, tn_encoding_low_tags(sets[i]), sets[i], low_tag);
        stop(f);
        check_tags(f, tn_encoding_nan_boxing(sets[i] & ~1), sets[i] & ~1, nan_tag);
        stop(f);
    }
}

static void a_double_that_looks_like_an_address_is_unchanged(struct fixture *f) {
    check_tags(f, tn_encoding_nan_boxing(0xfe), 0, double_bits);
}

static vector *new_counting_vector(struct fixture *f, size_t length) {
    TN_FRAME(f->t, r, vector *v;);
    r->v = new_vector(f, f->t, length);
    for (size_t i = 0; i < length; i++) TN_SET(f->t, r->v, items[i], new_node(f, f->t, (long)i));
    return r->v;
}

static long value_at(const vector *v, size_t index) { return ((node *)v->items[index])->value; }

static void copies_may_overlap_in_either_direction(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    TN_FRAME(t, r, vector *v;);
    r->v = new_counting_vector(f, 1000);
    assert_true(tn_copy(t, r->v, 1, r->v, 0, 999));
    for (size_t i = 1; i < 1000; i++) assert_int_equal(value_at(r->v, i), i - 1);
    assert_true(tn_copy(t, r->v, 0, r->v, 3, 997));
    collect_every_way(f, t);
    for (size_t i = 0; i < 997; i++) assert_int_equal(value_at(r->v, i), i + 2);
}

static void copy_and_fill_mark_every_card_of_an_old_array(struct fixture *f) {
    tn_thread *t = start(f, "");
    TN_FRAME(t, r, vector *old;);
    r->old = new_vector(f, t, 5000);
    tn_collect(t, TN_COLLECT_FULL);
    vector *young = new_counting_vector(f, 1000);
    assert_true(tn_copy(t, r->old, 61, young, 0, 1000));
    node *filler = new_node(f, t, -1);
    assert_true(tn_fill(t, r->old, 3001, 1999, &filler));
    collect_every_way(f, t);
    for (size_t i = 0; i < 5000; i++) {
        if (i >= 61 && i < 1061)
            assert_int_equal(value_at(r->old, i), i - 61);
        else if (i >= 3001)
            assert_int_equal(value_at(r->old, i), -1);
        else
            assert_null(r->old->items[i]);
    }
}

static void a_bad_copy_or_fill_does_nothing(struct fixture *f) {
    tn_thread *t = start(f, "");
    TN_FRAME(t, r, vector *v, *alike; void *words; node *record;);
    r->v = new_counting_vector(f, 8);
    r->alike = tn_alloc_array(t, tn_define_array(t, "alike", TN_POINTER), 8);
    r->words = tn_alloc_array(t, tn_define_array(t, "words", TN_INT64), 8);
    r->record = new_node(f, t, 0);
    const size_t ranges[][2] = {{0, 9}, {8, 1}, {9, 0}, {1, SIZE_MAX}, {SIZE_MAX, 2}};
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        assert_false(tn_copy(t, r->v, ranges[i][0], r->alike, 0, ranges[i][1]));
        assert_false(tn_copy(t, r->v, 0, r->alike, ranges[i][0], ranges[i][1]));
        assert_false(tn_fill(t, r->v, ranges[i][0], ranges[i][1], &r->record));
        assert_last_error(t, TN_ERROR_INVALID, "");
    }
    assert_false(tn_copy(t, r->v, 0, r->words, 0, 1));
    assert_false(tn_copy(t, r->v, 0, r->record, 0, 1));
    assert_false(tn_fill(t, r->record, 0, 1, &r->record));
    assert_true(tn_copy(t, r->v, 8, r->alike, 8, 0));
    assert_true(tn_copy(t, r->alike, 0, r->v, 0, 8));
    for (size_t i = 0; i < 8; i++) assert_int_equal(value_at(r->alike, i), i);
}

enum { PUSHERS = 4, PUSHES = 20000 };

static void push_nodes(struct fixture *f, tn_thread *t, size_t index, void *stack) {
    for (size_t i = 0; i < PUSHES; i++) {
        if (index == 0 && i % 5000 == 0) tn_collect(t, TN_COLLECT_START_CYCLE);
        new_bytes(f, t, 100);
        node *n = new_node(f, t, (long)(index * PUSHES + i)), *top = tn_handle_get(t, stack);
        node *expected = NULL, *seen;
        while ((seen = tn_compare_swap(t, top, &top->next, expected, n)) != expected) {
            expected = seen;
            TN_SET(t, n, next, seen);
        }
    }
}

static void a_lock_free_stack_loses_nothing(struct fixture *f) {
    tn_thread *t = start(f, "-Xmn2m");
    tn_handle *stack = tn_handle_new(t, new_node(f, t, 0));
    join_crew(start_crew(f, PUSHERS, push_nodes, stack));
    long left[PUSHERS] = {PUSHES, PUSHES, PUSHES, PUSHES};
    for (node *n = ((node *)tn_handle_get(t, stack))->next; n; n = n->next)
        assert_int_equal(n->value % PUSHES, --left[n->value / PUSHES]);
    for (size_t i = 0; i < PUSHERS; i++) assert_int_equal(left[i], 0);
}

/* The elements are always in an array that the marker has passed, or was born after it began. */
static void an_array_may_be_resized_while_it_is_marked(struct fixture *f) {
    enum { LENGTH = 5000 };
    tn_thread *t = start(f, "-XX:+VerifyDuringGC");
    TN_FRAME(t, r, node *table, *slow_to_mark;);
    r->slow_to_mark = new_list(f, t, 200000);
    r->table = new_node(f, t, 0);
    TN_SET(t, r->table, other, new_counting_vector(f, LENGTH));
    tn_collect(t, TN_COLLECT_FULL);
    for (size_t round = 0; round < 200; round++) {
        if (round % 50 == 0) tn_collect(t, TN_COLLECT_START_CYCLE);
        vector *larger = new_vector(f, t, LENGTH + round);
        assert_true(tn_copy(t, larger, 0, r->table->other, 0, LENGTH));
        assert_true(tn_fill(t, r->table->other, 0, LENGTH, &(void *){NULL}));
        TN_SET(t, r->table, other, larger);
    }
    collect_every_way(f, t);
    for (size_t i = 0; i < LENGTH; i++) assert_int_equal(value_at(r->table->other, i), i);
}

SUITE(TEST(every_store_lets_an_old_object_keep_a_young_one), TEST(the_value_of_a_store_may_collect),
      TEST(a_move_keeps_tags_and_changes_only_references),
      TEST(a_double_that_looks_like_an_address_is_unchanged),
      TEST(copies_may_overlap_in_either_direction),
      TEST(copy_and_fill_mark_every_card_of_an_old_array), TEST(a_bad_copy_or_fill_does_nothing),
      TEST(a_lock_free_stack_loses_nothing), TEST(an_array_may_be_resized_while_it_is_marked))
