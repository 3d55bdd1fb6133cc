/* The objects that several workloads use: binary trees, byte arrays and arrays of references. */
#ifndef TENURE_TOOL_RUN_OBJECTS_H
#define TENURE_TOOL_RUN_OBJECTS_H

#include <endian.h>
#include <string.h>

#include "variant.h"

typedef struct node {
    tn_header header;
    ref left, right;
    uint64_t value;
} node;

typedef struct bytes {
    tn_array array;
    uint8_t at[];
} bytes;

typedef struct references {
    tn_array array;
    ref at[];
} references;

static const tn_type *node_type, *bytes_type, *references_type;

static inline void define_shared_types(mutator *m) {
    node_type = checked(m, TN_DEFINE(m->thread, node, REF_FIELD(node, left), REF_FIELD(node, right),
                                     TN_I64(node, value)));
    bytes_type = checked(m, tn_define_array(m->thread, "bytes", TN_INT8));
    references_type = checked(m, tn_define_array(m->thread, "references", REF_KIND));
}

/* Trees tick by value, since a recursion has no counter. */
static inline void tick_at_node(mutator *m, uint64_t value) {
    if (TN_UNLIKELY(value % 4096 == 0)) tick(m);
}

/* May collect, as may every function here that returns an object. */
static inline node *new_node(mutator *m, uint64_t value) {
    tick_at_node(m, value);
    node *n = checked(m, tn_alloc(m->thread, node_type));
    n->value = value;
    return n;
}

static inline node *new_branch(mutator *m, unsigned depth, uint64_t value);

/* A full tree, children before their parent. */
static inline node *bottom_up(mutator *m, unsigned depth, uint64_t value) {
    return depth ? new_branch(m, depth, value) : new_node(m, value);
}

static inline node *new_branch(mutator *m, unsigned depth, uint64_t value) {
    ROOTS(m, f, node *left; node *right;);
    f->left = bottom_up(m, depth - 1, 2 * value);
    f->right = bottom_up(m, depth - 1, 2 * value + 1);
    node *n = new_node(m, value);
    INIT(m, n, left, f->left);
    INIT(m, n, right, f->right);
    return n;
}

static inline uint64_t sum(mutator *m, const node *n) {
    tick_at_node(m, n->value);
    if (!n->left) return n->value;
    uint64_t left = sum(m, load(m, n->left));
    return mix(left, sum(m, load(m, n->right))) + n->value;
}

static inline references *new_references(mutator *m, size_t length) {
    return checked(m, tn_alloc_array(m->thread, references_type, length));
}

static inline bytes *new_zeroed_bytes(mutator *m, size_t length) {
    return checked(m, tn_alloc_array(m->thread, bytes_type, length));
}

static inline uint32_t hash_text(const bytes *text) {
    uint32_t hash = 0;
    for (size_t i = 0; i < text->array.length; i++) hash = (hash ^ text->at[i]) * 16777619u;
    return hash;
}

/* `length` is at least 8. */
static inline bytes *new_bytes(mutator *m, size_t length, uint64_t seed) {
    bytes *b = checked(m, tn_alloc_unfilled(m->thread, bytes_type, length));
    uint64_t head = htole64(seed);
    memset(b->at, (int)(seed >> 56) | 1, length);
    memcpy(b->at, &head, sizeof head);
    return b;
}

/* Size small reads every byte, and size standard one in each cache line. */
static inline uint64_t digest(const mutator *m, const bytes *b) {
    if (!b) __builtin_unreachable(); /* the linter cannot see that these fields are always set */
    uint64_t head, total = 0;
    ptrdiff_t stride = m->small ? 1 : 64;
    memcpy(&head, b->at, sizeof head);
    for (ptrdiff_t i = (ptrdiff_t)b->array.length - 1; i >= 8; i -= stride) total += b->at[i];
    return mix(mix(le64toh(head), b->array.length), total);
}

#endif
