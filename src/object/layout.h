/* From the embedder's description of a type to a layout in metaspace. */
#ifndef TN_OBJECT_LAYOUT_H
#define TN_OBJECT_LAYOUT_H

#include "object/metaspace.h"

/* 0 for what is no tn_kind. */
size_t tn_kind_bytes(tn_kind kind);

static inline bool tn_kind_is_slot(tn_kind kind) { return tn_kind_class(kind) <= TN_UNION_CLASS; }

/* A spec from any release's headers, as one of this release's. */
bool tn_layout_read_spec(const tn_type_spec *given, tn_type_spec *spec, tn_error *error);
bool tn_layout_check(const tn_type_spec *spec, bool allows_compressed, struct tn_probes *probes,
                     tn_error *error);

/* For a spec that passed the check. Fails if the heap would have too many kinds of union. */
bool tn_layout_add_unions(struct tn_metaspace *metaspace, const tn_type_spec *spec,
                          tn_error *error);

/* The address that a field of any kind refers to, as tn_slot_load() gives it; 0 for plain data.
 * For what reads the embedder's fields and not a layout's slots, while nothing writes to them. */
uintptr_t tn_field_target(const struct tn_model *model, uintptr_t address, tn_kind kind);

/* After those two: the metadata that it needs, and then the layout made in it. */
struct tn_metadata_request tn_layout_request(struct tn_metaspace *metaspace,
                                             const tn_type_spec *spec);
struct tn_layout *tn_layout_build(struct tn_metaspace *metaspace, const tn_type_spec *spec,
                                  const struct tn_metadata_request *request);

#endif
