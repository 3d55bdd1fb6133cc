/* queue: a ring of 1 KB messages, constantly overwritten. */
#include "peer.h"

void queue(Mutator *m) {
    int slots = m->small ? 5000 : 200000, messages = m->small ? 60000 : 4000000;
    begin(m, 5);
    Bytes **ring = new_refs(slots);
    for (int i = 0; i < messages; i++) {
        Bytes **slot = &ring[i % slots];
        if (i % 64 == 0) tick(m);
        if (*slot) emit(m, digest(m, *slot));
        release(*slot);
        *slot = new_bytes(1024, next(m));
    }
    for (int i = 0; i < slots; i++) {
        if (i % 64 == 0) tick(m);
        emit(m, digest(m, ring[i]));
    }
    finish(m);
    for (int i = 0; i < slots; i++) release(ring[i]);
    release(ring);
}
