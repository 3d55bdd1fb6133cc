/* gcbench: top-down and bottom-up trees, beside a long-lived tree and a large array of doubles. */
#include "objects.h"

typedef struct doubles {
    tn_array array;
    double at[];
} doubles;

static const tn_type *doubles_type;

static void define_types(mutator *m) {
    define_shared_types(m);
    doubles_type = checked(m, tn_define_array(m->thread, "doubles", TN_DOUBLE));
}

/* Adds `depth` levels, at least one, below a leaf, and returns where that node is now. */
static node *grow(mutator *m, node *leaf, unsigned depth) {
    ROOTS(m, f, node *parent;);
    f->parent = leaf;
    uint64_t value = leaf->value;
    INIT(m, f->parent, left, new_node(m, 2 * value));
    INIT(m, f->parent, right, new_node(m, 2 * value + 1));
    if (depth > 1) {
        grow(m, load(m, f->parent->left), depth - 1);
        grow(m, load(m, f->parent->right), depth - 1);
    }
    return f->parent;
}

static node *top_down(mutator *m, unsigned depth, uint64_t value) {
    return grow(m, new_node(m, value), depth);
}

static void run(mutator *m) {
    unsigned max_depth = m->small ? 14 : 18;
    uint64_t rounds = m->small ? 20 : 32;
    size_t length = m->small ? 250000 : 4000000;
    m->state = 2;

    ROOTS(m, f, node *long_lived; doubles *numbers;);
    f->long_lived = top_down(m, max_depth + 1, next(m));
    f->numbers = checked(m, tn_alloc_unfilled(m->thread, doubles_type, length));
    for (size_t i = 0; i < length; i++) {
        tick_every(m, 4096, i);
        f->numbers->at[i] = (double)(next(m) >> 11) * 0x1p-53;
    }
    for (unsigned depth = 4; depth <= max_depth; depth += 2) {
        uint64_t base = next(m), count = rounds << (max_depth - depth);
        for (uint64_t i = 0; i < count; i++) emit(m, sum(m, top_down(m, depth, base + i)));
        base += count;
        for (uint64_t i = 0; i < count; i++) emit(m, sum(m, bottom_up(m, depth, base + i)));
    }
    emit(m, sum(m, f->long_lived));
    for (size_t i = 0; i < length; i++) {
        tick_every(m, 4096, i);
        uint64_t bits;
        memcpy(&bits, &f->numbers->at[i], sizeof bits);
        emit(m, bits);
    }
}

const struct program PROGRAM(gcbench) = {.define_types = define_types, .run = run};
