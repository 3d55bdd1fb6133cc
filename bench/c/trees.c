/* trees and gcbench: short-lived trees beside long-lived data. */
#include "peer.h"

static void grow(Mutator *m, Node *n, int depth) {
    if (depth == 0) return;
    n->left = new_node(m, NULL, NULL, 2 * n->value);
    n->right = new_node(m, NULL, NULL, 2 * n->value + 1);
    grow(m, n->left, depth - 1);
    grow(m, n->right, depth - 1);
}

static Node *top_down(Mutator *m, int depth, u64 v) {
    Node *root = new_node(m, NULL, NULL, v);
    grow(m, root, depth);
    return root;
}

static NOINLINE void short_lived(Mutator *m, bool down, int depth, u64 v) {
    Node *tree = down ? top_down(m, depth, v) : bottom_up(m, depth, v);
    emit(m, sum(m, tree));
    release_tree(m, tree);
}

void trees(Mutator *m) {
    int max_depth = m->small ? 16 : 20;
    u64 rounds = m->small ? 8 : 16;
    begin(m, 1);
    Node *long_lived = bottom_up(m, max_depth, next(m));
    for (int depth = 4; depth <= max_depth; depth += 4) {
        u64 base = next(m), count = rounds << (max_depth - depth);
        for (u64 i = 0; i < count; i++) short_lived(m, false, depth, base + i);
    }
    emit(m, sum(m, long_lived));
    Mutator after = finish(m);
    release_tree(&after, long_lived);
}

void gcbench(Mutator *m) {
    int max_depth = m->small ? 14 : 18, length = m->small ? 250000 : 4000000;
    u64 rounds = m->small ? 20 : 32;
    begin(m, 2);
    Node *long_lived = top_down(m, max_depth + 1, next(m));
    double *array = checked(ALLOC_DATA(length * sizeof *array));
    for (int i = 0; i < length; i++) {
        if (i % 4096 == 0) tick(m);
        array[i] = (double)(next(m) >> 11) * 0x1p-53;
    }
    for (int depth = 4; depth <= max_depth; depth += 2) {
        u64 base = next(m), count = rounds << (max_depth - depth);
        for (u64 i = 0; i < 2 * count; i++) short_lived(m, i < count, depth, base + i);
    }
    emit(m, sum(m, long_lived));
    for (int i = 0; i < length; i++) {
        u64 bits;
        if (i % 4096 == 0) tick(m);
        memcpy(&bits, &array[i], sizeof bits);
        emit(m, bits);
    }
    Mutator after = finish(m);
    release_tree(&after, long_lived);
    release(array);
}
