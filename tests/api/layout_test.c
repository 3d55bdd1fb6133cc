/* A runtime's own layout: unions, interior pointers, lengths, alignment and resizing. */
#include <stdio.h>
#include <string.h>

#include "support/objects.h"

typedef struct value {
    union {
        int64_t number;
        node *object;
    } as;
    uint8_t tag;
} value;

enum { NUMBER = 3, OBJECT = 0x45 };
#define VALUE TN_UNION(value, as, tag, 0x40, 0x7f)

/* Its length is two bytes in the middle of a word. */
typedef struct row {
    tn_header header;
    uint8_t flags;
    uint16_t length;
    uint32_t hash;
    value first;
    value items[];
} row;

typedef struct view {
    tn_header header;
    value *items;
} view;

#define ITEMS TN_INTERIOR(offsetof(row, items))

static const tn_field first_field = {"first", offsetof(row, first), VALUE};
static const tn_field item_field = {"item", 0, VALUE};
static const tn_type_spec row_spec = {
    .spec_size = sizeof(tn_type_spec),
    .name = "row",
    .size = offsetof(row, items),
    .fields = &first_field,
    .field_count = 1,
    .element_size = sizeof(value),
    .element_fields = &item_field,
    .element_field_count = 1,
    .length_offset = offsetof(row, length),
    .length_size = sizeof(uint16_t),
};

static void put(tn_thread *t, row *holder, value *slot, const void *address, uint8_t tag) {
    tn_store_union(t, holder, &slot->as, VALUE, (uintptr_t)address, tag);
}

static void a_union_is_a_reference_only_by_its_tag(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    TN_FRAME(t, r, row *row;);
    r->row = tn_alloc_array(t, tn_define(t, &row_spec), 2);
    for (int round = 0; round < 2; round++) { /* while the row is young, and old */
        node *list = new_list(f, t, 10);
        put(t, r->row, &r->row->first, list, OBJECT);
        put(t, r->row, &r->row->items[0], list, NUMBER);
        put(t, r->row, &r->row->items[1], list, OBJECT);
        tn_collect(t, TN_COLLECT_YOUNG);
        assert_ptr_not_equal(r->row->first.as.object, list);
        collect_every_way(f, t);
        assert_int_equal(r->row->items[0].as.number, (uintptr_t)list);
        assert_ptr_equal(r->row->first.as.object, r->row->items[1].as.object);
        assert_true(is_list(r->row->first.as.object, 10));
    }
}

static void visit_values(void *values, tn_visitor *visitor) {
    tn_visit_unions(visitor, VALUE, values, 2, sizeof(value));
}

static void unions_can_be_roots(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    node *list = new_list(f, t, 10);
    value values[] = {{.as.object = list, NUMBER}, {.as.object = list, OBJECT}};
    tn_roots *roots = tn_roots_add_callback(t, "values", visit_values, values);
    tn_collect(t, TN_COLLECT_YOUNG);
    assert_ptr_not_equal(values[1].as.object, list);
    collect_every_way(f, t);
    assert_ptr_equal(values[0].as.object, list);
    assert_true(is_list(values[1].as.object, 10));
    tn_roots_remove(t, roots);
}

struct flicker {
    row **row;
    bool is_over;
};

/* The number is the address of a word that is no header, and a marker that followed it would crash.
 */
static void flicker(struct fixture *f, tn_thread *t, size_t index, void *context) {
    (void)f, (void)index;
    struct flicker *shared = context;
    for (; !__atomic_load_n(&shared->is_over, __ATOMIC_RELAXED); tn_poll(t)) {
        row *holder = *shared->row;
        node *target = holder->first.as.object;
        for (int i = 0; i < 100; i++) {
            put(t, holder, &holder->items[0], target, OBJECT);
            put(t, holder, &holder->items[0], &target->value, NUMBER);
        }
    }
}

static void a_marker_never_pairs_a_tag_with_another_payload(struct fixture *f) {
    tn_thread *t = start(f, "-Xmx8m -XX:+VerifyDuringGC");
    TN_FRAME(t, r, row *row;);
    r->row = tn_alloc_array(t, tn_define(t, &row_spec), 1);
    put(t, r->row, &r->row->first, tn_alloc(t, f->node_type), OBJECT);
    r->row->first.as.object->value = -1;
    tn_collect(t, TN_COLLECT_FULL);
    struct flicker shared = {&r->row, false};
    struct crew *crew = start_crew(f, 1, flicker, &shared);
    for (int i = 0; i < (SANITIZED ? 20 : 200); i++) tn_collect(t, TN_COLLECT_CONCURRENT);
    __atomic_store_n(&shared.is_over, true, __ATOMIC_RELAXED);
    join_crew(crew);
    assert_int_equal(r->row->first.as.object->value, -1);
}

static void an_interior_pointer_keeps_its_object_and_follows_it(struct fixture *f) {
    static value outside[1];
    tn_thread *t = start(f, VERIFY);
    const tn_type *row_type = tn_define(t, &row_spec);
    const tn_type *view_type = TN_DEFINE(t, view, TN_FIELD(view, items, ITEMS));
    TN_FRAME(t, r, view *view;);
    r->view = tn_alloc(t, view_type);
    for (size_t length = 0; length < 3; length++) { /* at first it points past the object */
        row *target = tn_alloc_array(t, row_type, length);
        target->hash = 77;
        tn_store_interior(t, r->view, &r->view->items, ITEMS, target->items);
        tn_collect(t, TN_COLLECT_YOUNG);
        assert_ptr_not_equal(r->view->items, target->items);
        collect_every_way(f, t);
        row *moved = (row *)((char *)r->view->items - offsetof(row, items));
        assert_int_equal(moved->hash, 77);
        assert_int_equal(moved->length, length);
    }
    tn_store_interior(t, r->view, &r->view->items, ITEMS, outside);
    collect_every_way(f, t);
    assert_ptr_equal(r->view->items, outside);
}

static void a_length_may_lie_anywhere(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    const tn_type *type = tn_define(t, &row_spec);
    TN_FRAME(t, r, row *row;);
    r->row = tn_alloc_array(t, type, UINT16_MAX); /* a large object */
    assert_int_equal(r->row->flags + r->row->hash, 0);
    r->row->flags = UINT8_MAX;
    r->row->hash = UINT32_MAX;
    node *list = new_list(f, t, 3);
    put(t, r->row, &r->row->items[UINT16_MAX - 1], list, OBJECT);
    collect_every_way(f, t);
    assert_int_equal(r->row->length, UINT16_MAX);
    assert_int_equal(tn_length(t, r->row), UINT16_MAX);
    assert_true(is_list(r->row->items[UINT16_MAX - 1].as.object, 3));
    assert_null(tn_alloc_array(t, type, UINT16_MAX + 1));
    assert_last_error(t, TN_ERROR_INVALID, "holds at most 65535");
}

static void resizing_keeps_the_fields_and_the_first_elements(struct fixture *f) {
    tn_thread *t = start(f, VERIFY "-XX:+ScavengeALot -XX:ScavengeALotInterval=1");
    TN_FRAME(t, r, row *row; bytes *text;);
    r->row = tn_alloc_array(t, tn_define(t, &row_spec), 20000);
    r->row->flags = 5;
    r->row->hash = 6;
    node *list = new_list(f, t, 3);
    for (size_t i = 0; i < 20000; i++) put(t, r->row, &r->row->items[i], list, OBJECT);
    static const size_t lengths[] = {30000, 2, 3};
    for (size_t step = 0, kept = 20000; step < COUNT_OF(lengths); step++) {
        r->row = tn_resize(t, r->row, lengths[step]);
        kept = kept < lengths[step] ? kept : lengths[step];
        assert_true(r->row->length == lengths[step] && r->row->flags == 5 && r->row->hash == 6);
        for (size_t i = 0; i < r->row->length; i++)
            assert_true(i < kept ? is_list(r->row->items[i].as.object, 3) : !r->row->items[i].tag);
    }
    r->text = new_bytes(f, t, 7);
    memcpy(r->text->items, "abcdef", 7);
    r->text = tn_resize(t, tn_resize(t, r->text, 3), 7);
    assert_memory_equal(r->text->items, "abc\0\0\0", 7);
    assert_null(tn_resize(t, new_node(f, t, 0), 1));
    assert_last_error(t, TN_ERROR_INVALID, "no elements");
}

typedef struct wide {
    tn_array array;
    struct wide *next;
    _Alignas(16) char data[];
} wide;

static void objects_keep_their_alignment(struct fixture *f) {
    static const char *const modes[] = {"", "-XX:-UseTLAB", "-XX:PretenureSizeThreshold=1"};
    static const size_t lengths[] = {0, 8, 100, 70000, MB / 2 - 40, MB / 2 - 32, MB - 32, 2 * MB};
    for (size_t mode = 0; mode < COUNT_OF(modes) - (f->collector & (G1 | PARALLEL) ? 1 : 0);
         mode++) {
        char flags[200];
        snprintf(flags, sizeof flags, VERIFY "-Xms64m -Xmx64m %s", modes[mode]);
        tn_thread *t = start(f, flags);
        const tn_type *type = TN_DEFINE_WITH_TAIL(t, wide, data, TN_INT8, TN_REF(wide, next));
        wide **head = tn_frame_push(t, TN_POINTER, sizeof *head);
        for (size_t i = 0; i < 2 * COUNT_OF(lengths); i++) {
            new_bytes(f, t, i % 2 * 8);
            wide *made = tn_alloc_array(t, type, lengths[i / 2]);
            TN_INIT(t, made, next, *head);
            *head = made;
        }
        collect_every_way(f, t);
        size_t count = 0;
        for (const wide *each = *head; each; each = each->next, count++)
            assert_int_equal((uintptr_t)each->data % 16, 0);
        assert_int_equal(count, 2 * COUNT_OF(lengths));
        stop(f);
    }
}

static void assert_refused(tn_thread *t, tn_type_spec spec, const char *part) {
    assert_null(tn_define(t, &spec));
    assert_last_error(t, TN_ERROR_INVALID, part);
}

static void malformed_layouts_are_refused(struct fixture *f) {
    static const struct {
        tn_kind kind;
        const char *fault;
    } kinds[] = {
        {TN_UNION_AT(-9, 1, 2), "tag in the header"}, {TN_UNION_AT(16, 1, 2), "past the end"},
        {TN_UNION_AT(7, 1, 2), "inside a reference"}, {TN_UNION_AT(264, 1, 2), "too far away"},
        {TN_UNION_AT(8, 0, 2), "takes tag 0"},        {TN_UNION_AT(8, 3, 2), "above its last"},
        {TN_UNION_AT(-6, 1, 2), "inside its length"}, {TN_INTERIOR(32768), "32 KB"},
    };
    static const struct {
        size_t offset, size;
        const char *fault;
    } lengths[] = {{8, 3, "1, 2, 4 or 8"},  {10, 4, "aligned"},      {8, 0, "1, 2, 4 or 8"},
                   {4, 4, "in the header"}, {32, 1, "past the end"}, {20, 4, "inside a reference"}};
    tn_thread *t = start(f, "");
    tn_field field = first_field;
    tn_type_spec spec = row_spec;
    spec.fields = &field;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        field.kind = kinds[i].kind;
        assert_refused(t, spec, kinds[i].fault);
    }
    spec = row_spec;
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        spec.length_offset = lengths[i].offset;
        spec.length_size = lengths[i].size;
        assert_refused(t, spec, lengths[i].fault);
    }
    spec = row_spec;
    for (spec.alignment = 24; spec.alignment <= 8192; spec.alignment += 8192 - 24)
        assert_refused(t, spec, "power of two");
}

static void a_heap_has_only_so_many_kinds_of_union(struct fixture *f) {
    tn_thread *t = start(f, "");
    for (int i = 0; i <= 256; i++) {
        tn_field field = {"payload", 8, TN_UNION_AT(8 + i / 128, 1, 1 + i % 128)};
        assert_int_equal(tn_define_record(t, "box", 24, &field, 1) != NULL, i < 256);
    }
    assert_last_error(t, TN_ERROR_INVALID, "256 kinds of union");
}

static void a_spec_of_the_first_release_is_read_no_further(struct fixture *f) {
    tn_thread *t = start(f, "");
    tn_type_spec spec = {offsetof(tn_type_spec, alignment), "old", 16, .alignment = 3};
    assert_non_null(tn_define(t, &spec));
}

SUITE(TEST(a_union_is_a_reference_only_by_its_tag), TEST(unions_can_be_roots),
      TEST_ON(CMS | G1, a_marker_never_pairs_a_tag_with_another_payload),
      TEST(an_interior_pointer_keeps_its_object_and_follows_it), TEST(a_length_may_lie_anywhere),
      TEST(resizing_keeps_the_fields_and_the_first_elements), TEST(objects_keep_their_alignment),
      TEST_ON(G1, malformed_layouts_are_refused),
      TEST_ON(G1, a_heap_has_only_so_many_kinds_of_union),
      TEST_ON(G1, a_spec_of_the_first_release_is_read_no_further))
