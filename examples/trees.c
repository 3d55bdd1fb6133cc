/* The smallest useful program: it builds binary trees and lets them die, with the GC log on.
 *
 *     cc trees.c $(pkg-config --cflags --libs tenure) -o trees
 *     TENURE_OPTIONS="-XX:+UseSerialGC -XX:+PrintGCDetails" ./trees */
#include <stdio.h>
#include <tenure.h>

typedef struct node {
    tn_header header;
    struct node *left, *right;
    long value;
} node;

static const tn_type *node_type;

/* Returns NULL if the heap is full. */
static node *build(tn_thread *t, int depth) {
    TN_FRAME(t, f, node *left; node *right;); /* zeroed roots, until the scope ends */
    if (depth > 0) {
        f->left = build(t, depth - 1);
        f->right = f->left ? build(t, depth - 1) : NULL;
        if (!f->right) return NULL;
    }
    node *n = tn_alloc(t, node_type); /* may move objects, and updates f if it does */
    if (!n) return NULL;
    TN_SET(t, n, left, f->left); /* reads are plain C; writes take the barrier */
    TN_SET(t, n, right, f->right);
    n->value = 1;
    return n;
}

/* Nothing here may collect, so it needs no roots. */
static long count(const node *n) { return n ? n->value + count(n->left) + count(n->right) : 0; }

static bool build_trees(tn_thread *t) {
    node_type = TN_DEFINE(t, node, TN_REF(node, left), TN_REF(node, right), TN_I64(node, value));
    if (!node_type) return false;
    long nodes = 0;
    for (int i = 0; i < 100; i++) {
        node *tree = build(t, 16);
        if (!tree) return false;
        nodes += count(tree);
    }
    printf("built 100 trees, %ld nodes in all\n", nodes);
    return true;
}

int main(void) {
    tn_error error;
    tn_heap *heap = tn_heap_create("-Xmx64m -verbose:gc", &error);
    if (!heap) return fprintf(stderr, "%s\n", error.message), 1;
    tn_thread *t = tn_attach(heap, "main");
    if (!t) return fputs("cannot attach to the heap\n", stderr), 1;

    bool done = build_trees(t);
    if (!done) fprintf(stderr, "%s\n", tn_last_error(t)->message);
    tn_detach(t);
    tn_heap_destroy(heap);
    return !done;
}
