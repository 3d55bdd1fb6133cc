#include "object/layout.h"

#include <stdlib.h>
#include <string.h>

#include "base/check.h"

#define MAX_FIELDS UINT16_MAX
#define MAX_FIXED_BYTES TN_GB
#define MAX_ELEMENT_BYTES (64 * TN_KB)
#define MAX_ALIGNMENT (4 * TN_KB)

static bool is_union(tn_kind kind) { return tn_kind_class(kind) == TN_UNION_CLASS; }
static bool is_interior(tn_kind kind) { return tn_kind_class(kind) == TN_INTERIOR_CLASS; }

size_t tn_kind_bytes(tn_kind kind) {
    if (is_union(kind) || is_interior(kind)) return TN_WORD;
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

uintptr_t tn_field_target(const struct tn_model *model, uintptr_t address, tn_kind kind) {
    if (is_union(kind)) return tn_union_peek(address, kind);
    return tn_kind_is_slot(kind) ? tn_slot_load(model, tn_slot_at((void *)address, kind)) : 0;
}

/* The fixed fields of a type, or those of one element. */
struct field_list {
    const tn_field *fields;
    size_t count;
    size_t first_offset, end_offset;
    size_t placement; /* each offset at which the list starts is a multiple of its lowest bit */
};

static bool overlaps_slot(const struct field_list *list, size_t offset, size_t bytes) {
    for (const tn_field *field = list->fields; field < list->fields + list->count; field++)
        if (tn_kind_is_slot(field->kind) && field->offset < offset + bytes &&
            offset < field->offset + tn_kind_bytes(field->kind))
            return true;
    return false;
}

static const char *fault_of_union(const tn_field *field, const struct field_list *list) {
    size_t tag = (size_t)tn_union_tag((void *)field->offset, field->kind);
    if (tag < list->first_offset || tag >= list->end_offset)
        return "has its tag in the header or past the end";
    if (overlaps_slot(list, tag, 1)) return "has its tag inside a reference, or too far away";
    if (tn_union_refers(field->kind, 0))
        return "takes tag 0, which new objects have, as a reference";
    for (unsigned value = 1; value <= UINT8_MAX; value++)
        if (tn_union_refers(field->kind, (uint8_t)value)) return NULL;
    return "has a first tag above its last";
}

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
    if (is_interior(field->kind) && tn_interior_offset(field->kind) >= TN_INTERIOR_LIMIT)
        return "points 32 KB or more into its target";
    return is_union(field->kind) ? fault_of_union(field, list) : NULL;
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

bool tn_layout_read_spec(const tn_type_spec *given, tn_type_spec *spec, tn_error *error) {
    if (!given ||
        (given->spec_size != sizeof *spec && given->spec_size != offsetof(tn_type_spec, alignment)))
        return tn_fail(error, TN_ERROR_INVALID, "tn_type_spec.spec_size must be its sizeof");
    *spec = (tn_type_spec){0};
    memcpy(spec, given, given->spec_size);
    return true;
}

static const char *fault_of_length(const tn_type_spec *spec, const struct field_list *fixed) {
    size_t offset = spec->length_offset, bytes = spec->length_size;
    if (!spec->element_size) return "has a length, but no element_size";
    if (!bytes || bytes > TN_WORD || bytes & (bytes - 1) || offset % bytes)
        return "needs a length of 1, 2, 4 or 8 bytes that is aligned to its size";
    if (offset < sizeof(tn_header) || offset > spec->size - bytes)
        return "has its length in the header or past the end";
    if (overlaps_slot(fixed, offset, bytes)) return "has its length inside a reference";
    for (const tn_field *field = spec->fields; field < spec->fields + spec->field_count; field++)
        if (is_union(field->kind) &&
            (size_t)tn_union_tag((void *)field->offset, field->kind) - offset < bytes)
            return "has a tag inside its length";
    return NULL;
}

static bool check_options(const tn_type_spec *spec, const struct field_list *fixed,
                          tn_error *error) {
    const char *fault = NULL;
    if (spec->alignment > MAX_ALIGNMENT || spec->alignment & (spec->alignment - 1))
        fault = "needs an alignment that is a power of two, and at most 4096";
    else if (spec->destructor && spec->loader)
        fault = "cannot have both a destructor and a loader";
    else if (spec->length_offset || spec->length_size)
        fault = fault_of_length(spec, fixed);
    return !fault || tn_fail(error, TN_ERROR_INVALID, "type %s %s", spec->name, fault);
}

bool tn_layout_check(const tn_type_spec *spec, bool allows_compressed, struct tn_probes *probes,
                     tn_error *error) {
    const char *name = spec->name;
    if (!name || !*name) return tn_fail(error, TN_ERROR_INVALID, "a type needs a name");
    bool is_array = spec->element_size && !spec->length_offset && !spec->length_size;
    size_t header_bytes = is_array ? sizeof(tn_array) : sizeof(tn_header);
    if (spec->size < header_bytes)
        return tn_fail(error, TN_ERROR_INVALID,
                       "type %s has size %zu, too small to start with a %s", name, spec->size,
                       is_array ? "tn_array" : "tn_header");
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
           check_fields(name, &element, allows_compressed, probes, error) &&
           check_options(spec, &fixed, error);
}

/* Returns TN_MAX_UNION_KINDS if it is new, and there is no room for it. */
static size_t index_of_union(struct tn_metaspace *metaspace, tn_kind kind) {
    struct tn_unions *unions = &metaspace->unions;
    size_t index = 0;
    tn_lock(&metaspace->lock);
    while (index < unions->kind_count && unions->kinds[index] != kind) index++;
    if (index == unions->kind_count && index < TN_MAX_UNION_KINDS)
        unions->kinds[unions->kind_count++] = kind;
    tn_unlock(&metaspace->lock);
    return index;
}

static bool add_unions(struct tn_metaspace *metaspace, const tn_field *fields, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (is_union(fields[i].kind) &&
            index_of_union(metaspace, fields[i].kind) == TN_MAX_UNION_KINDS)
            return false;
    return true;
}

bool tn_layout_add_unions(struct tn_metaspace *metaspace, const tn_type_spec *spec,
                          tn_error *error) {
    return (add_unions(metaspace, spec->fields, spec->field_count) &&
            add_unions(metaspace, spec->element_fields, spec->element_field_count)) ||
           tn_fail(error, TN_ERROR_INVALID, "type %s: a heap can have only %d kinds of union",
                   spec->name, TN_MAX_UNION_KINDS);
}

static void add_needs(size_t bytes[TN_METADATA_KINDS], const tn_field *fields, size_t count) {
    for (size_t i = 0; i < count; i++) {
        bytes[TN_METADATA_PLAIN] += sizeof *fields + strlen(fields[i].name) + 1;
        if (tn_kind_is_slot(fields[i].kind)) bytes[TN_METADATA_LAYOUT] += sizeof(tn_slot);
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

static uint64_t slot_for(struct tn_metaspace *metaspace, const tn_field *field) {
    if (!is_union(field->kind)) return tn_slot_at((void *)field->offset, field->kind).bits;
    uint64_t detail = TN_SLOT_UNION | index_of_union(metaspace, field->kind);
    return field->offset | TN_SLOT_DETAILED | detail << TN_SLOT_DETAIL_SHIFT;
}

/* Returns the number of slots among the fields. */
static uint16_t copy_fields(struct tn_metaspace *metaspace, const tn_field *fields, size_t count,
                            tn_field *copies, char **names, uint64_t *slots) {
    uint16_t slot_count = 0;
    for (size_t i = 0; i < count; i++) {
        copies[i] = (tn_field){copy_name(names, fields[i].name), fields[i].offset, fields[i].kind};
        if (tn_kind_is_slot(fields[i].kind)) slots[slot_count++] = slot_for(metaspace, &fields[i]);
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
        .alignment = tn_max(spec->alignment, TN_WORD),
        .length_offset = spec->length_size ? spec->length_offset : offsetof(tn_array, length),
        .length_size = spec->length_size ? spec->length_size : TN_WORD,
        .destructor = spec->destructor,
    };
    uint64_t index = ((uintptr_t)layout - tn_metaspace_layouts(metaspace)) >> TN_LAYOUT_SHIFT;
    uint32_t size = (uint32_t)tn_align_up(spec->size, TN_WORD);
    layout->has_own_length =
        details->length_offset != offsetof(tn_array, length) || details->length_size != TN_WORD;
    bool is_inline = !layout->has_own_length && details->alignment == TN_WORD && !spec->destructor;
    layout->type = (tn_type){.header = {index << TN_TYPE_SHIFT},
                             .size = is_inline ? size : size | TN_NOT_INLINE,
                             .tail_offset = spec->element_size ? (uint32_t)spec->size : size,
                             .element_size = (uint32_t)spec->element_size,
                             .guard_bytes = is_inline ? 0 : TN_NOT_INLINE};
    layout->field_slots = layout->strong_slots =
        copy_fields(metaspace, spec->fields, spec->field_count, fields, &names, layout->slots);
    layout->element_slots =
        copy_fields(metaspace, spec->element_fields, spec->element_field_count, element_fields,
                    &names, layout->slots + layout->field_slots);
    layout->weakness = TN_WEAKNESS_NONE;
    layout->owner = request->loader->owner;
    layout->is_ordinary = !layout->element_slots && !layout->owner;
    layout->details = details;
    tn_metaspace_add_type(metaspace, request->loader, layout, details);
    return layout;
}

const char *tn_type_name(const tn_type *type) { return tn_layout_of_type(type)->details->name; }
void *tn_type_user(const tn_type *type) { return tn_layout_of_type(type)->details->user; }
tn_loader *tn_type_loader(const tn_type *type) { return tn_layout_of_type(type)->details->loader; }
