/* queue: a ring of 1 KB messages, constantly overwritten. All outlive the young generation. */
#include "objects.h"

static void receive(mutator *m, const references *ring, uint32_t slot) {
    const bytes *message = load(m, ring->at[slot]);
    if (message) emit(m, digest(m, message));
}

static void run(mutator *m) {
    uint32_t slots = m->small ? 5000 : 200000, messages = m->small ? 60000 : 4000000;
    m->state = 5;

    ROOTS(m, f, references *ring;);
    f->ring = new_references(m, slots);
    for (uint32_t i = 0; i < messages; i++) {
        tick_every(m, 64, i);
        uint32_t slot = i % slots;
        receive(m, f->ring, slot);
        SET(m, f->ring, at[slot], new_bytes(m, 1024, next(m)));
    }
    for (uint32_t slot = 0; slot < slots; slot++) {
        tick_every(m, 64, slot);
        receive(m, f->ring, slot);
    }
}

const struct program PROGRAM(queue) = {.define_types = define_shared_types, .run = run};
