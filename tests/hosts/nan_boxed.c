/* A runtime whose values are doubles, with integers and references in the NaNs. */
#include <string.h>
#include <tenure.h>

#include "require.h"

enum tag { TAG_INTEGER = 1, TAG_PAIR = 2, TAG_VECTOR = 5 };
enum { PAIRS = 20000, DECOYS = 4 };

#define PAYLOAD_MASK ((UINT64_C(1) << 48) - 1)

typedef struct pair {
    tn_header header;
    tn_value head, tail;
} pair;

typedef struct vector {
    tn_array array;
    tn_value at[];
} vector;

static const tn_type *pair_type, *vector_type;

static tn_value box(unsigned tag, uint64_t payload) {
    return (UINT64_C(0xfff8) | tag) << 48 | payload;
}

static void *unbox(unsigned tag, tn_value value) {
    REQUIRE((value & ~PAYLOAD_MASK) == box(tag, 0));
    return (void *)(uintptr_t)(value & PAYLOAD_MASK);
}

static tn_value number(double d) {
    tn_value value;
    memcpy(&value, &d, sizeof value);
    return value;
}

static tn_value cons(tn_thread *t, tn_value head, tn_value tail) {
    TN_VALUE_FRAME(t, f, tn_value head; tn_value tail;);
    f->head = head;
    f->tail = tail;
    pair *p = tn_alloc(t, pair_type);
    REQUIRE(p);
    TN_INIT_VALUE(t, p, head, f->head);
    TN_INIT_VALUE(t, p, tail, f->tail);
    return box(TAG_PAIR, (uintptr_t)p);
}

static void collect_every_way(tn_thread *t) {
    tn_collect(t, TN_COLLECT_YOUNG);
    tn_collect(t, TN_COLLECT_CONCURRENT);
    tn_collect(t, TN_COLLECT_FULL);
}

static void lists_survive(tn_thread *t) {
    TN_VALUE_FRAME(t, f, tn_value list;);
    f->list = box(TAG_INTEGER, 0);
    for (int i = 0; i < PAIRS; i++) {
        for (int garbage = 0; garbage < 20; garbage++) cons(t, number(garbage), f->list);
        f->list = cons(t, number(i - 0.5), f->list);
    }
    collect_every_way(t);
    for (int i = PAIRS - 1; i >= 0; i--) {
        const pair *p = unbox(TAG_PAIR, f->list);
        REQUIRE(p->head == number(i - 0.5));
        f->list = p->tail;
    }
    REQUIRE(f->list == box(TAG_INTEGER, 0));
}

/* Immediates whose low bits are an object's address stay as they are when the object moves. */
static void only_references_move(tn_thread *t) {
    TN_VALUE_FRAME(t, f, tn_value vector; tn_value decoys[DECOYS];);
    vector *v = tn_alloc_array(t, vector_type, DECOYS + 1);
    REQUIRE(v);
    f->vector = box(TAG_VECTOR, (uintptr_t)v);
    tn_value target = cons(t, number(42), 0);
    uint64_t address = target & PAYLOAD_MASK;
    const tn_value decoys[DECOYS] = {address, number(1.0) | address, box(0, address),
                                     box(TAG_INTEGER, address)};
    v = unbox(TAG_VECTOR, f->vector);
    for (int i = 0; i < DECOYS; i++) TN_SET_VALUE(t, v, at[i], f->decoys[i] = decoys[i]);
    TN_SET_VALUE(t, v, at[DECOYS], target);

    /* Asked now, since a full collection may slide it back to where it was. */
    tn_collect(t, TN_COLLECT_YOUNG);
    v = unbox(TAG_VECTOR, f->vector);
    REQUIRE(v->at[DECOYS] != target);

    collect_every_way(t);
    v = unbox(TAG_VECTOR, f->vector);
    REQUIRE(((pair *)unbox(TAG_PAIR, v->at[DECOYS]))->head == number(42));
    for (int i = 0; i < DECOYS; i++) REQUIRE(v->at[i] == decoys[i] && f->decoys[i] == decoys[i]);
}

int main(void) {
    tn_config config = {.size = sizeof config,
                        .options = "-Xmx16m",
                        .encoding = tn_encoding_nan_boxing(1 << TAG_PAIR | 1 << TAG_VECTOR)};
    tn_heap *heap = tn_heap_create_with(&config, NULL);
    REQUIRE(heap);
    tn_thread *t = tn_attach(heap, "main");
    REQUIRE(t);
    pair_type = TN_DEFINE(t, pair, TN_VAL(pair, head), TN_VAL(pair, tail));
    vector_type = tn_define_array(t, "vector", TN_VALUE);
    REQUIRE(pair_type && vector_type);

    only_references_move(t);
    lists_survive(t);
    tn_detach(t);
    tn_heap_destroy(heap);
}
