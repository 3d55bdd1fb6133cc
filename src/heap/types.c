/* Defining types and loaders, and what happens when metaspace is short. */
#include <tenure/type.h>

#include "heap/heap.h"
#include "object/layout.h"

struct metadata_collection {
    struct tn_collector *gc;
    struct tn_metadata_request *request;
    enum tn_metaspace_result result;
};

/* It allocates before the other threads run again, or they could take the room first. */
static void collect_and_allocate(void *argument) {
    struct metadata_collection *c = argument;
    for (int attempt = 0; attempt < 2 && c->result != TN_METASPACE_OK; attempt++) {
        c->gc->ops->collect_full(c->gc, attempt ? TN_CAUSE_LAST_DITCH : TN_CAUSE_METADATA_THRESHOLD,
                                 attempt);
        c->result = tn_metaspace_allocate(&c->gc->metaspace, c->request);
    }
}

/* At the threshold: a cycle or a full collection, and then the threshold gives way. At the limit: a
 * full collection, then one that clears soft references, then failure. */
static bool allocate_metadata(struct tn_mutator *m, struct tn_metadata_request *request) {
    struct metadata_collection c = {.gc = tn_collector_of(m), .request = request};
    tn_stress_point(m);
    c.result = tn_metaspace_allocate(&c.gc->metaspace, request);
    request->may_pass_threshold = true;
    if (c.result == TN_METASPACE_AT_THRESHOLD &&
        tn_collect_concurrently(m, TN_CAUSE_METADATA_THRESHOLD, false))
        c.result = tn_metaspace_allocate(&c.gc->metaspace, request);
    if (c.result != TN_METASPACE_OK)
        tn_at_safepoint(m->world, m, "CollectFull", collect_and_allocate, &c);
    enum tn_metaspace_result result = c.result;
    if (result != TN_METASPACE_OK)
        tn_out_of_memory(m, TN_ERROR_METASPACE_FULL, "Metaspace",
                         request->bytes[TN_METADATA_PLAIN] + request->bytes[TN_METADATA_LAYOUT]);
    return result == TN_METASPACE_OK;
}

const tn_type *tn_define(tn_thread *t, const tn_type_spec *spec) {
    tn_type_spec whole;
    struct tn_mutator *m = tn_mutator_of(t);
    struct tn_collector *gc = tn_collector_of(m);
    if (!tn_may_use_heap(m, "defining a type") || !tn_layout_read_spec(spec, &whole, &m->error) ||
        !tn_layout_check(&whole, gc->world.compressed, gc->probes, &m->error) ||
        !tn_layout_add_unions(&gc->metaspace, &whole, &m->error))
        return NULL;
    struct tn_metadata_request request = tn_layout_request(&gc->metaspace, &whole);
    if (!allocate_metadata(m, &request)) return NULL;
    tn_type *type = &tn_layout_build(&gc->metaspace, &whole, &request)->type;
    type->guard_bytes |= gc->world.conservative && type->element_size; /* Note [guard] */
    return type;
}

const tn_type *tn_define_aligned(tn_thread *t, const char *name, size_t size, size_t alignment,
                                 const tn_kind *element, const tn_field *fields,
                                 size_t field_count) {
    tn_field element_field = {"element", 0, element ? *element : TN_POINTER};
    return tn_define(t, &(tn_type_spec){.spec_size = sizeof(tn_type_spec),
                                        .name = name,
                                        .size = size,
                                        .fields = fields,
                                        .field_count = field_count,
                                        .element_size = element ? tn_kind_bytes(*element) : 0,
                                        .element_fields = &element_field,
                                        .element_field_count = element != NULL,
                                        .alignment = alignment});
}

const tn_type *tn_define_record(tn_thread *t, const char *name, size_t size, const tn_field *fields,
                                size_t field_count) {
    return tn_define_aligned(t, name, size, TN_WORD, NULL, fields, field_count);
}

const tn_type *tn_define_with_tail(tn_thread *t, const char *name, size_t tail_offset,
                                   tn_kind element, const tn_field *fields, size_t field_count) {
    return tn_define_aligned(t, name, tail_offset, TN_WORD, &element, fields, field_count);
}

const tn_type *tn_define_array(tn_thread *t, const char *name, tn_kind element) {
    return tn_define_with_tail(t, name, sizeof(tn_array), element, NULL, 0);
}

tn_loader *tn_loader_new(tn_thread *t, void *owner) {
    struct tn_mutator *m = tn_mutator_of(t);
    struct tn_collector *gc = tn_collector_of(m);
    if (!tn_in_heap(&gc->memory.model, (uintptr_t)owner)) {
        tn_misuse(m, "the owner of a loader must be an object of this heap");
        return NULL;
    }
    uint64_t *handle = tn_handles_add(m, TN_HANDLES_OWNER, (uintptr_t)owner);
    tn_loader *loader = handle ? tn_metaspace_add_loader(&gc->metaspace, handle) : NULL;
    if (loader) return loader;
    if (handle) tn_handles_remove(handle);
    tn_fail(&m->error, TN_ERROR_SYSTEM, "no memory for a loader");
    return NULL;
}

void *tn_loader_owner(tn_thread *t, tn_loader *loader) {
    return loader ? tn_keep_alive(tn_mutator_of(t), *loader->owner) : NULL;
}

void *tn_loader_alloc(tn_thread *t, tn_loader *loader, size_t bytes) {
    struct tn_mutator *m = tn_mutator_of(t);
    struct tn_metadata_request request = {.loader =
                                              loader ? loader : &tn_collector_of(m)->metaspace.boot,
                                          .bytes[TN_METADATA_PLAIN] = tn_max(bytes, 1)};
    if (!tn_may_use_heap(m, "allocating metadata") || !allocate_metadata(m, &request)) return NULL;
    return request.result[TN_METADATA_PLAIN];
}
