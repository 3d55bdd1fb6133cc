/* The program's side of destructors; the collector's is in trace/destructibles.h. */
#include <tenure.h>

#include "heap/heap.h"
#include "trace/destructibles.h"

bool tn_add_destructible(struct tn_mutator *m, tn_ref object) {
    if (!tn_load_relaxed(&tn_heap_of(m)->has_destructibles))
        tn_store_relaxed(&tn_heap_of(m)->has_destructibles, true);
    return tn_handles_add(m, TN_HANDLES_DESTRUCTIBLE, object) ||
           tn_fail(&m->error, TN_ERROR_SYSTEM, "no memory to register a destructor");
}

static void destroy(tn_thread *t, void *object) {
    const struct tn_layout *layout = tn_layout_of_type(tn_type_of(t, object));
    tn_fix(t, object);
    if (tn_owns_roots(layout)) {
        /* At the end of the heap it may be alive, and a marker may be reading its roots. */
        tn_touch(t, object);
        tn_fetch_or(tn_header_of((tn_ref)object), TN_OWNER_IS_DEAD);
    }
    layout->details->destructor(t, object);
}

size_t tn_run_destructors(tn_thread *t) {
    struct tn_mutator *m = tn_mutator_of(t);
    if (!tn_may_use_heap(m, "running destructors")) return 0;
    TN_FRAME(t, f, void *object;);
    size_t count = 0;
    for (; (f->object = tn_keep_alive(m, tn_take_due_destructible(&tn_collector_of(m)->roots)));
         count++) {
        destroy(t, f->object);
        tn_poll(t);
    }
    return count;
}

/* A destructor may make more objects that have one. */
void tn_run_last_destructors(tn_heap *heap) {
    if (!tn_load_relaxed(&heap->has_destructibles)) return;
    tn_thread *t = tn_attach(heap, "destructors");
    if (!t) {
        tn_warn("the last destructors were not run: there is no memory to attach a thread");
        return;
    }
    do tn_make_all_destructibles_due(&heap->gc->roots);
    while (tn_run_destructors(t));
    tn_detach(t);
}
