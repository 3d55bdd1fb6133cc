#include "support/objects.h"

#include <string.h>

void define_test_types(struct fixture *f) {
    f->node_type =
        TN_DEFINE(f->t, node, TN_REF(node, next), TN_REF(node, other), TN_I64(node, value));
    f->bytes_type = tn_define_array(f->t, "bytes", TN_INT8);
    f->vector_type = tn_define_array(f->t, "vector", TN_POINTER);
    REQUIRE(f->node_type && f->bytes_type && f->vector_type);
}

node *new_node(struct fixture *f, tn_thread *t, long value) {
    node *n = tn_alloc(t, f->node_type);
    REQUIRE(n);
    n->value = value;
    return n;
}

bytes *new_bytes(struct fixture *f, tn_thread *t, size_t length) {
    bytes *b = tn_alloc_array(t, f->bytes_type, length);
    REQUIRE(b);
    return b;
}

vector *new_vector(struct fixture *f, tn_thread *t, size_t length) {
    vector *v = tn_alloc_array(t, f->vector_type, length);
    REQUIRE(v);
    return v;
}

node *new_list(struct fixture *f, tn_thread *t, size_t length) {
    TN_FRAME(t, r, node *head;);
    for (size_t i = 0; i < length; i++) {
        node *n = new_node(f, t, (long)i);
        TN_INIT(t, n, next, r->head);
        r->head = n;
    }
    return r->head;
}

bool is_list(const node *head, size_t length) {
    for (; head && length; head = head->next)
        if (head->value != (long)--length) return false;
    return !head && !length;
}

vector *new_ballast(struct fixture *f, tn_thread *t, size_t size) {
    const size_t length = 16 * KB - sizeof(bytes), count = size / (16 * KB);
    TN_FRAME(t, r, vector *all;);
    r->all = new_vector(f, t, count);
    for (size_t i = 0; i < count; i++) {
        bytes *b = new_bytes(f, t, length);
        memset(b->items, 1, length);
        TN_SET(t, r->all, items[i], b);
    }
    return r->all;
}

void churn(struct fixture *f, tn_thread *t, size_t size) {
    const size_t length = KB - sizeof(bytes);
    for (size_t i = 0; i < size / KB; i++) memset(new_bytes(f, t, length)->items, 0xa5, length);
}

size_t fill_heap(struct fixture *f, tn_thread *t, node **head) {
    for (size_t added = 0;; added += KB) {
        node *n = tn_alloc(t, f->node_type);
        if (!n) return added;
        TN_INIT(t, n, next, *head);
        *head = n;
        bytes *b = tn_alloc_array(t, f->bytes_type, KB - sizeof(node) - sizeof(bytes));
        if (!b) return added;
        TN_INIT(t, *head, other, b);
    }
}

const tn_type *define_in_new_loader(tn_thread *t, void *owner) {
    static const tn_field fields[] = {TN_REF(node, next), TN_REF(node, other)};
    tn_loader *loader = tn_loader_new(t, owner);
    if (!loader) return NULL;
    return tn_define(t, &(tn_type_spec){.spec_size = sizeof(tn_type_spec),
                                        .name = "loaded",
                                        .size = sizeof(node),
                                        .fields = fields,
                                        .field_count = COUNT_OF(fields),
                                        .loader = loader});
}

void collect_every_way(struct fixture *f, tn_thread *t) {
    static const tn_collection ways[] = {TN_COLLECT_YOUNG,      TN_COLLECT_YOUNG,
                                         TN_COLLECT_CONCURRENT, TN_COLLECT_FULL,
                                         TN_COLLECT_CONCURRENT, TN_COLLECT_YOUNG};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        tn_collect(t, ways[i]);
        churn(f, t, 256 * KB);
    }
}
