/* trees: short-lived binary trees beside a long-lived one. */
#include "objects.h"

static void run(mutator *m) {
    unsigned max_depth = m->small ? 16 : 20;
    uint64_t rounds = m->small ? 8 : 16;
    m->state = 1;

    ROOTS(m, f, node *long_lived;);
    f->long_lived = bottom_up(m, max_depth, next(m));
    for (unsigned depth = 4; depth <= max_depth; depth += 4) {
        uint64_t base = next(m), count = rounds << (max_depth - depth);
        for (uint64_t i = 0; i < count; i++) emit(m, sum(m, bottom_up(m, depth, base + i)));
    }
    emit(m, sum(m, f->long_lived));
}

const struct program PROGRAM(trees) = {.define_types = define_shared_types, .run = run};
