/* The public face of stack maps. */
#include "roots/stack_maps.h"

#include "heap/heap.h"

static struct tn_site_index *index_of(struct tn_mutator *m) {
    return &tn_collector_of(m)->roots.sites;
}

tn_stack_maps *tn_stack_maps_add(tn_thread *t, const char *name, const tn_call_site *sites,
                                 size_t count) {
    struct tn_mutator *m = tn_mutator_of(t);
    if (!tn_may_use_heap(m, "adding stack maps")) return NULL;
    return tn_site_index_add(index_of(m), name ? name : "unnamed", sites, count, &m->error);
}

tn_stack_maps *tn_stack_maps_add_llvm(tn_thread *t, const char *name, tn_kind kind,
                                      const void *section, size_t bytes) {
    struct tn_mutator *m = tn_mutator_of(t);
    if (!tn_may_use_heap(m, "adding stack maps")) return NULL;
    return tn_site_index_add_llvm(index_of(m), name ? name : "unnamed", kind, section, bytes,
                                  &m->error);
}

void tn_stack_maps_remove(tn_thread *t, tn_stack_maps *maps) {
    if (maps && tn_may_use_heap(tn_mutator_of(t), "removing stack maps"))
        tn_site_index_remove(maps);
}
