/* Tenure's types as Java classes. A class's identifier is the address of its layout. */
#ifndef TN_REPORT_HPROF_CLASSES_H
#define TN_REPORT_HPROF_CLASSES_H

#include "object/metaspace.h"
#include "report/hprof_stream.h"

/* A Java object has fields or elements but not both, and an array of numbers has no class of its
 * own. So as not to lose fields or a name, a tail can become a second object. */
enum tn_hprof_shape {
    TN_SHAPE_RECORD,
    TN_SHAPE_RECORD_AND_ARRAY, /* a last field, "elements", refers to the tail */
    TN_SHAPE_OBJECT_ARRAY,     /* of the class NAME[] */
    TN_SHAPE_PLAIN_ARRAY,      /* the type is named like "byte[]" already */
};

enum tn_hprof_shape tn_hprof_shape_of(const struct tn_layout *layout);
enum tn_hprof_type tn_hprof_type_of(tn_kind kind);

/* An instance's fields, in the order of their values. "elements" and "roots" follow them. */
size_t tn_hprof_field_count(const struct tn_layout *layout);
const tn_field *tn_hprof_field(const struct tn_layout *layout, size_t index);

/* The identifiers of two of the Java classes that every dump has. */
enum { TN_HPROF_CLASS_OBJECT_ARRAY = 8, TN_HPROF_CLASS_THREAD = 16 };

/* A thread's fields are its name, and those that tools expect: a boolean and an int. */
#define TN_HPROF_THREAD_BYTES (TN_HPROF_ID + 1 + 4)

/* The records that come before the first segment, and then the items that describe the classes. */
void tn_hprof_name_classes(struct tn_hprof_stream *stream, struct tn_metaspace *metaspace);
void tn_hprof_describe_classes(struct tn_hprof_stream *stream, struct tn_metaspace *metaspace,
                               const struct tn_model *model);

#endif
