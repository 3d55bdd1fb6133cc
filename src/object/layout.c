#include "object/layout.h"

#include <stdlib.h>
#include <string.h>

#include "base/check.h"

#define MAX_FIELDS UINT16_MAX
#define MAX_FIXED_BYTES TN_GB
#define MAX_ELEMENT_BYTES (64 * TN_KB)

size_t tn_kind_bytes(tn_kind kind) {
    switch (kind) {
    case TN_INT8: return 1;
    case TN_INT16: return 2;
    case TN_COMPRESSED:
    case TN_INT32:
    case TN_FLOAT: return 4;
    case TN_POINTER:
    case TN_VALUE:
    case TN_INT64:
    case TN_DOUBLE: return 8;
    default: return 0;
    }
}

/* The fixed fields of a type, or those of one element. */
struct field_list {
    const tn_field *fields;
    size_t count;
    size_t first_offset, end_offset;
    size_t placement; /* each offset at which the list starts is a multiple of its lowest bit */
};

static const char *fault_of(const tn_field *field, const struct field_list *list,
                            bool allows_compressed) {
    size_t bytes = tn_kind_bytes(field->kind);
    if (!bytes) return "has an unknown kind";
    if (field->kind == TN_COMPRESSED && !allows_compressed)
        return "is compressed, but the heap was made without tn_config.compressed_references";
    if (field->offset < list->first_offset) return "overlaps the header";
    if (field->offset > list->end_offset || bytes > list->end_offset - field->offset)
        return "reaches past the end";
    if (tn_kind_is_slot(field->kind) && (field->offset | list->placement) % bytes)
        return "is a reference that is not aligned to its size";
    return NULL;
}

static int by_offset(const void *a, const void *b) {
    size_t first = ((const tn_field *)a)->offset, second = ((const tn_field *)b)->offset;
    return (first > second) - (first < second);
}

static bool check_overlaps(const char *type, const struct field_list *list,
                           struct tn_probes *probes, tn_error *error) {
    tn_field *sorted = tn_calloc(probes, list->count, sizeof *sorted);
    if (!sorted) return tn_fail(error, TN_ERROR_SYSTEM, "no memory to check type %s", type);
    memcpy(sorted, list->fields, list->count * sizeof *sorted);
    qsort(sorted, list->count, sizeof *sorted, by_offset);
    bool ok = true;
    for (size_t i = 1; ok && i < list->count; i++)
        if (sorted[i - 1].offset + tn_kind_bytes(sorted[i - 1].kind) > sorted[i].offset)
            ok = tn_fail(error, TN_ERROR_INVALID, "type %s: fields %s and %s overlap", type,
                         sorted[i - 1].name, sorted[i].name);
    free(sorted);
    return ok;
}

static bool check_fields(const char *type, const struct field_list *list, bool allows_compressed,
                         struct tn_probes *probes, tn_error *error) {
    if (list->count > MAX_FIELDS)
        return tn_fail(error, TN_ERROR_INVALID, "type %s has %zu fields; the limit is %d", type,
                       list->count, MAX_FIELDS);
    if (list->count && !list->fields)
        return tn_fail(error, TN_ERROR_INVALID, "type %s counts fields but lists none", type);
    for (size_t i = 0; i < list->count; i++) {
        const tn_field *field = &list->fields[i];
        if (!field->name)
            return tn_fail(error, TN_ERROR_INVALID, "type %s: field %zu has no name", type, i);
        const char *fault = fault_of(field, list, allows_compressed);
        if (fault)
            return tn_fail(error, TN_ERROR_INVALID, "type %s: field %s at offset %zu %s", type,
                           field->name, field->offset, fault);
    }
    return list->count < 2 || check_overlaps(type, list, probes, error);
}

bool tn_layout_check(const tn_type_spec *spec, bool allows_compressed, struct tn_probes *probes,
                     tn_error *error) {
    if (!spec || spec->spec_size != sizeof *spec)
        return tn_fail(error, TN_ERROR_INVALID, "tn_type_spec.spec_size must be its sizeof");
    const char *name = spec->name;
    if (!name || !*name) return tn_fail(error, TN_ERROR_INVALID, "a type needs a name");
    size_t header_bytes = spec->element_size ? sizeof(tn_array) : sizeof(tn_header);
    if (spec->size < header_bytes)
        return tn_fail(error, TN_ERROR_INVALID,
                       "type %s has size %zu, too small to start with a %s", name, spec->size,
                       spec->element_size ? "tn_array" : "tn_header");
    if (spec->size > MAX_FIXED_BYTES)
        return tn_fail(error, TN_ERROR_INVALID, "type %s has size %zu; the limit is 1 GB", name,
                       spec->size);
    if (spec->element_size > MAX_ELEMENT_BYTES)
        return tn_fail(error, TN_ERROR_INVALID,
                       "type %s has elements of size %zu; the limit is 64 KB", name,
                       spec->element_size);
    struct field_list fixed = {spec->fields, spec->field_count, header_bytes, spec->size, 0};
    struct field_list element = {spec->element_fields, spec->element_field_count, 0,
                                 spec->element_size, spec->size | spec->element_size};
    return check_fields(name, &fixed, allows_compressed, probes, error) &&
           check_fields(name, &element, allows_compressed, probes, error);
}

static void add_needs(size_t bytes[TN_METADATA_KINDS], const tn_field *fields, size_t count) {
    for (size_t i = 0; i < count; i++) {
        bytes[TN_METADATA_PLAIN] += sizeof *fields + strlen(fields[i].name) + 1;
        if (tn_kind_is_slot(fields[i].kind)) bytes[TN_METADATA_LAYOUT] += sizeof(uint32_t);
    }
}

struct tn_metadata_request tn_layout_request(struct tn_metaspace *metaspace,
                                             const tn_type_spec *spec) {
    struct tn_metadata_request request = {
        .loader = spec->loader ? spec->loader : &metaspace->boot,
        .bytes = {sizeof(struct tn_type_details) + strlen(spec->name) + 1,
                  sizeof(struct tn_layout)},
    };
    add_needs(request.bytes, spec->fields, spec->field_count);
    add_needs(request.bytes, spec->element_fields, spec->element_field_count);
    return request;
}

static const char *copy_name(char **names, const char *name) {
    const char *copy = *names;
    *names = stpcpy(*names, name) + 1;
    return copy;
}

/* Returns the number of slots among the fields. */
static uint16_t copy_fields(const tn_field *fields, size_t count, tn_field *copies, char **names,
                            uint32_t *slots) {
    uint16_t slot_count = 0;
    for (size_t i = 0; i < count; i++) {
        copies[i] = (tn_field){copy_name(names, fields[i].name), fields[i].offset, fields[i].kind};
        if (tn_kind_is_slot(fields[i].kind))
            slots[slot_count++] = (uint32_t)fields[i].offset | fields[i].kind;
    }
    return slot_count;
}

struct tn_layout *tn_layout_build(struct tn_metaspace *metaspace, const tn_type_spec *spec,
                                  const struct tn_metadata_request *request) {
    struct tn_layout *layout = request->result[TN_METADATA_LAYOUT];
    struct tn_type_details *details = request->result[TN_METADATA_PLAIN];
    tn_field *fields = (tn_field *)(details + 1), *element_fields = fields + spec->field_count;
    char *names = (char *)(element_fields + spec->element_field_count);
    *details = (struct tn_type_details){
        .name = copy_name(&names, spec->name),
        .fields = fields,
        .field_count = spec->field_count,
        .element_fields = element_fields,
        .element_field_count = spec->element_field_count,
        .loader = spec->loader,
        .user = spec->user,
    };
    uint64_t index = ((uintptr_t)layout - tn_metaspace_layouts(metaspace)) >> TN_LAYOUT_SHIFT;
    layout->type = (tn_type){.header = {index << TN_TYPE_SHIFT},
                             .size = (uint32_t)tn_align_up(spec->size, TN_WORD),
                             .tail_offset = (uint32_t)spec->size,
                             .element_size = (uint32_t)spec->element_size};
    layout->field_slots = layout->strong_slots =
        copy_fields(spec->fields, spec->field_count, fields, &names, layout->slots);
    layout->element_slots =
        copy_fields(spec->element_fields, spec->element_field_count, element_fields, &names,
                    layout->slots + layout->field_slots);
    layout->weakness = TN_WEAKNESS_NONE;
    layout->owner = request->loader->owner;
    layout->details = details;
    tn_metaspace_add_type(metaspace, request->loader, layout, details);
    return layout;
}

const char *tn_type_name(const tn_type *type) { return tn_layout_of_type(type)->details->name; }
void *tn_type_user(const tn_type *type) { return tn_layout_of_type(type)->details->user; }
tn_loader *tn_type_loader(const tn_type *type) { return tn_layout_of_type(type)->details->loader; }
