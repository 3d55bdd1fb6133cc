/* From the embedder's description of a type to a layout in metaspace. */
#ifndef TN_OBJECT_LAYOUT_H
#define TN_OBJECT_LAYOUT_H

#include "object/metaspace.h"

/* 0 for what is no tn_kind. */
size_t tn_kind_bytes(tn_kind kind);

static inline bool tn_kind_is_slot(tn_kind kind) { return kind <= TN_VALUE; }

bool tn_layout_check(const tn_type_spec *spec, bool allows_compressed, struct tn_probes *probes,
                     tn_error *error);

/* For a spec that passed the check: the metadata that it needs, and then the layout made in it. */
struct tn_metadata_request tn_layout_request(struct tn_metaspace *metaspace,
                                             const tn_type_spec *spec);
struct tn_layout *tn_layout_build(struct tn_metaspace *metaspace, const tn_type_spec *spec,
                                  const struct tn_metadata_request *request);

#endif
