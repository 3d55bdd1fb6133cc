#include "report/hprof_classes.h"

#include "object/builtin.h"
#include "object/layout.h"

/* Tools look these classes up by name. Those under Reference tell them what is weak. */
enum java_class {
    OBJECT_ARRAY,
    THREAD,
    OBJECT,
    SYSTEM, /* VisualVM cannot size objects without System.props, though it may be empty */
    PROPERTIES,
    REFERENCE,
    FIRST_STRENGTH, /* by tn_strength */
};

/* Field names that are no type's. Their identifiers are their numbers, which are odd so that no
 * class's name has the same. */
enum java_name {
    NAME = 1,
    DAEMON = 3,
    PRIORITY = 5,
    REFERENT = 7,
    ELEMENTS = 9,
    PROPS = 11,
    TABLE = 13,
    ROOTS = 15
};

static const char *const java_classes[] = {
    [OBJECT_ARRAY] = "[Ljava/lang/Object;",
    [THREAD] = "java/lang/Thread",
    [OBJECT] = "java/lang/Object",
    [SYSTEM] = "java/lang/System",
    [PROPERTIES] = "java/util/Properties",
    [REFERENCE] = "java/lang/ref/Reference",
    [FIRST_STRENGTH] = "java/lang/ref/SoftReference",
    "java/lang/ref/WeakReference",
    "java/lang/ref/FinalReference",
    "java/lang/ref/PhantomReference",
    "java/lang/Class",
    "java/lang/ClassLoader",
    "java/lang/String",
    "[Z",
    "[C",
    "[F",
    "[D",
    "[B",
    "[S",
    "[I",
    "[J",
};

#define JAVA_CLASS_ID(index) (8 * ((uint64_t)(index) + 1))
#define PROPERTIES_ID JAVA_CLASS_ID(TN_COUNT_OF(java_classes))

_Static_assert(JAVA_CLASS_ID(OBJECT_ARRAY) == TN_HPROF_CLASS_OBJECT_ARRAY, "");
_Static_assert(JAVA_CLASS_ID(THREAD) == TN_HPROF_CLASS_THREAD, "");

enum tn_hprof_type tn_hprof_type_of(tn_kind kind) {
    switch (kind) {
    case TN_INT8: return TN_HPROF_BYTE;
    case TN_INT16: return TN_HPROF_SHORT;
    case TN_INT32: return TN_HPROF_INT;
    case TN_INT64: return TN_HPROF_LONG;
    case TN_FLOAT: return TN_HPROF_FLOAT;
    case TN_DOUBLE: return TN_HPROF_DOUBLE;
    default: return TN_HPROF_OBJECT;
    }
}

static size_t length_without_brackets(const char *name) {
    size_t length = strlen(name);
    return length > 2 && strcmp(name + length - 2, "[]") == 0 ? length - 2 : length;
}

enum tn_hprof_shape tn_hprof_shape_of(const struct tn_layout *layout) {
    const char *name = layout->details->name;
    if (!layout->type.element_size) return TN_SHAPE_RECORD;
    if (layout->details->field_count || tn_owns_roots(layout)) return TN_SHAPE_RECORD_AND_ARRAY;
    if (layout->element_slots) return TN_SHAPE_OBJECT_ARRAY;
    return name[length_without_brackets(name)] ? TN_SHAPE_PLAIN_ARRAY : TN_SHAPE_RECORD_AND_ARRAY;
}

static bool is_weak(const struct tn_layout *layout) { return layout->weakness < TN_WEAKNESS_NONE; }

size_t tn_hprof_field_count(const struct tn_layout *layout) {
    return tn_min(layout->details->field_count,
                  UINT16_MAX - (layout->type.element_size != 0) - tn_owns_roots(layout));
}

/* A referent, or an ephemeron's key, is a field of the superclass Reference, so it comes last. */
const tn_field *tn_hprof_field(const struct tn_layout *layout, size_t index) {
    const tn_field *fields = layout->details->fields;
    if (!is_weak(layout)) return &fields[index];
    size_t referent = 0;
    while (fields[referent].offset != offsetof(struct tn_weak, referent)) referent++;
    if (index == layout->details->field_count - 1) return &fields[referent];
    return &fields[index + (index >= referent)];
}

static bool has_class(const struct tn_layout *layout) {
    return !layout->is_filler && tn_hprof_shape_of(layout) != TN_SHAPE_PLAIN_ARRAY;
}

struct classes {
    struct tn_hprof_stream *stream;
    const struct tn_model *model;
    uint32_t count;
};

static void put_string(struct tn_hprof_stream *stream, uint64_t id, const char *prefix,
                       const char *text, size_t length, const char *suffix) {
    tn_hprof_begin_record(stream, TN_HPROF_STRING,
                          TN_HPROF_ID + strlen(prefix) + length + strlen(suffix));
    tn_hprof_put(stream, TN_HPROF_ID, id);
    tn_hprof_put_bytes(stream, prefix, strlen(prefix));
    tn_hprof_put_bytes(stream, text, length);
    tn_hprof_put_bytes(stream, suffix, strlen(suffix));
}

static void put_name(struct tn_hprof_stream *stream, uint64_t id, const char *name) {
    put_string(stream, id, "", name, strlen(name), "");
}

/* A class's name has the identifier of the class; a field's, the address of the tn_field. */
static void name_type(void *context, const struct tn_layout *layout) {
    struct tn_hprof_stream *stream = context;
    const struct tn_type_details *details = layout->details;
    if (!has_class(layout)) return;
    bool array = tn_hprof_shape_of(layout) == TN_SHAPE_OBJECT_ARRAY;
    put_string(stream, (uintptr_t)layout, array ? "[L" : "", details->name,
               length_without_brackets(details->name), array ? ";" : "");
    for (size_t i = 0; i < details->field_count; i++)
        put_name(stream, (uintptr_t)&details->fields[i], details->fields[i].name);
}

static void load_class(struct classes *classes, uint64_t id) {
    struct tn_hprof_stream *stream = classes->stream;
    tn_hprof_begin_record(stream, TN_HPROF_LOAD_CLASS, 2 * (4 + TN_HPROF_ID));
    tn_hprof_put(stream, 4, ++classes->count);
    tn_hprof_put(stream, TN_HPROF_ID, id);
    tn_hprof_put(stream, 4, TN_HPROF_TRACE);
    tn_hprof_put(stream, TN_HPROF_ID, id);
}

static void load_type(void *context, const struct tn_layout *layout) {
    if (has_class(layout)) load_class(context, (uintptr_t)layout);
}

/* Some readers need the records of each kind to be next to each other. */
void tn_hprof_name_classes(struct tn_hprof_stream *stream, struct tn_metaspace *metaspace) {
    static const char *const java_names[] = {
        [NAME] = "name",         [DAEMON] = "daemon",     [PRIORITY] = "priority",
        [REFERENT] = "referent", [ELEMENTS] = "elements", [PROPS] = "props",
        [TABLE] = "table",       [ROOTS] = "roots"};
    for (size_t id = NAME; id < TN_COUNT_OF(java_names); id += 2)
        put_name(stream, id, java_names[id]);
    for (size_t i = 0; i < TN_COUNT_OF(java_classes); i++)
        put_name(stream, JAVA_CLASS_ID(i), java_classes[i]);
    tn_metaspace_each_type(metaspace, name_type, stream);

    struct classes classes = {.stream = stream};
    for (size_t i = 0; i < TN_COUNT_OF(java_classes); i++) load_class(&classes, JAVA_CLASS_ID(i));
    tn_metaspace_each_type(metaspace, load_type, &classes);
}

struct class_head {
    uint64_t id, superclass, loader;
    size_t instance_bytes, field_count;
};

static void put_field(struct tn_hprof_stream *stream, uint64_t name, enum tn_hprof_type type) {
    tn_hprof_put(stream, TN_HPROF_ID, name);
    tn_hprof_put(stream, 1, type);
}

/* The caller then puts the fields. */
static void begin_class(struct tn_hprof_stream *stream, struct class_head head) {
    bool has_props = head.id == JAVA_CLASS_ID(SYSTEM);
    size_t field_bytes =
        (head.field_count + has_props) * (TN_HPROF_ID + 1) + has_props * TN_HPROF_ID;
    tn_hprof_begin_item(stream, TN_HPROF_CLASS, head.id,
                        4 + 6 * TN_HPROF_ID + 4 + 3 * 2 + field_bytes);
    tn_hprof_put(stream, 4, TN_HPROF_TRACE);
    tn_hprof_put(stream, TN_HPROF_ID, head.superclass);
    tn_hprof_put(stream, TN_HPROF_ID, head.loader);
    for (int unused = 0; unused < 4; unused++) tn_hprof_put(stream, TN_HPROF_ID, 0);
    tn_hprof_put(stream, 4, head.instance_bytes);
    tn_hprof_put(stream, 2, 0);         /* constants */
    tn_hprof_put(stream, 2, has_props); /* static fields */
    if (has_props) {
        put_field(stream, PROPS, TN_HPROF_OBJECT);
        tn_hprof_put(stream, TN_HPROF_ID, PROPERTIES_ID);
    }
    tn_hprof_put(stream, 2, head.field_count);
}

static void describe_java_class(struct tn_hprof_stream *stream, size_t index) {
    bool has_referent = index >= REFERENCE && index <= FIRST_STRENGTH + TN_PHANTOM;
    struct class_head head = {
        .id = JAVA_CLASS_ID(index),
        .superclass = JAVA_CLASS_ID(has_referent && index != REFERENCE ? REFERENCE : OBJECT),
        .instance_bytes = index == THREAD ? TN_HPROF_THREAD_BYTES
                                          : (has_referent || index == PROPERTIES) * TN_HPROF_ID,
        .field_count = index == THREAD ? 3 : index == REFERENCE || index == PROPERTIES,
    };
    if (index == OBJECT) head.superclass = 0;
    begin_class(stream, head);
    if (index == REFERENCE) put_field(stream, REFERENT, TN_HPROF_OBJECT);
    if (index == PROPERTIES) put_field(stream, TABLE, TN_HPROF_OBJECT);
    if (index == THREAD) {
        put_field(stream, NAME, TN_HPROF_OBJECT);
        put_field(stream, DAEMON, TN_HPROF_BOOLEAN);
        put_field(stream, PRIORITY, TN_HPROF_INT);
    }
    tn_hprof_begin_item(stream, TN_HPROF_ROOT_CLASS, head.id, 0);
}

static size_t superclass_of(const struct tn_layout *layout) {
    if (layout->weakness == TN_WEAKNESS_EPHEMERON) return FIRST_STRENGTH + TN_WEAK;
    return is_weak(layout) ? FIRST_STRENGTH + layout->weakness : OBJECT;
}

/* A loader's owner stands for the loader, so tools see that instances keep it alive. */
static void describe_type(void *context, const struct tn_layout *layout) {
    const struct classes *classes = context;
    struct tn_hprof_stream *stream = classes->stream;
    if (!has_class(layout)) return;
    size_t own_fields = tn_hprof_field_count(layout) - is_weak(layout);
    bool has_elements = tn_hprof_shape_of(layout) == TN_SHAPE_RECORD_AND_ARRAY;
    tn_ref owner = layout->owner ? *layout->owner : 0;
    begin_class(stream, (struct class_head){.id = (uintptr_t)layout,
                                            .superclass = JAVA_CLASS_ID(superclass_of(layout)),
                                            .loader = tn_in_heap(classes->model, owner) ? owner : 0,
                                            .instance_bytes = layout->type.size & ~TN_NOT_INLINE,
                                            .field_count =
                                                own_fields + has_elements + tn_owns_roots(layout)});
    for (size_t i = 0; i < own_fields; i++) {
        const tn_field *field = tn_hprof_field(layout, i);
        put_field(stream, (uintptr_t)field, tn_hprof_type_of(field->kind));
    }
    if (has_elements) put_field(stream, ELEMENTS, TN_HPROF_OBJECT);
    if (tn_owns_roots(layout)) put_field(stream, ROOTS, TN_HPROF_OBJECT);
    if (!layout->owner) tn_hprof_begin_item(stream, TN_HPROF_ROOT_CLASS, (uintptr_t)layout, 0);
}

static void put_empty_properties(struct tn_hprof_stream *stream) {
    uint64_t table = PROPERTIES_ID + TN_HPROF_ID;
    tn_hprof_begin_instance(stream, PROPERTIES_ID, JAVA_CLASS_ID(PROPERTIES), TN_HPROF_ID);
    tn_hprof_put(stream, TN_HPROF_ID, table);
    tn_hprof_begin_item(stream, TN_HPROF_OBJECT_ARRAY, table, 4 + 4 + TN_HPROF_ID);
    tn_hprof_put(stream, 4, TN_HPROF_TRACE);
    tn_hprof_put(stream, 4, 0);
    tn_hprof_put(stream, TN_HPROF_ID, TN_HPROF_CLASS_OBJECT_ARRAY);
}

void tn_hprof_describe_classes(struct tn_hprof_stream *stream, struct tn_metaspace *metaspace,
                               const struct tn_model *model) {
    for (size_t i = 0; i < TN_COUNT_OF(java_classes); i++) describe_java_class(stream, i);
    tn_metaspace_each_type(metaspace, describe_type, &(struct classes){stream, model, 0});
    put_empty_properties(stream);
}
