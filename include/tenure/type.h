/* Types describe objects as data, and live in metaspace. */
#ifndef TENURE_TYPE_H
#define TENURE_TYPE_H

#include <tenure/base.h>

typedef struct tn_loader tn_loader;

/* Every field that holds a reference must be listed. Plain data need not be. */
typedef struct tn_field {
    const char *name;
    size_t offset;
    tn_kind kind;
} tn_field;

/* Releases what a dead object holds outside the heap: see tn_run_destructors(). */
typedef void tn_destructor_fn(tn_thread *t, void *object);

/* Start from zeroes and set `spec_size`. Everything is copied. */
typedef struct tn_type_spec {
    size_t spec_size; /* sizeof(tn_type_spec) */
    const char *name;
    size_t size; /* sizeof the struct; for a type with a tail, offsetof the tail. At most 1 GB */
    const tn_field *fields;
    size_t field_count;  /* at most 65,535 */
    size_t element_size; /* 0 for no tail, at most 64 KB; with a tail, start with a tn_array */
    const tn_field *element_fields; /* with offsets from the start of an element */
    size_t element_field_count;
    tn_loader *loader; /* NULL: the type lives as long as the heap */
    void *user;
    /* A power of two up to 4096; 0 means 8. Above 8, objects are born as by tn_alloc_fixed(). */
    size_t alignment;
    /* In place of a tn_array: an unsigned length of 1, 2, 4 or 8 bytes, aligned to that. */
    size_t length_offset, length_size;
    tn_destructor_fn *destructor; /* not with a loader */
} tn_type_spec;

/* All five return NULL for a malformed type or a full metaspace. May collect. */
TN_API const tn_type *tn_define(tn_thread *t, const tn_type_spec *spec);
TN_API const tn_type *tn_define_record(tn_thread *t, const char *name, size_t size,
                                       const tn_field *fields, size_t field_count);
/* A tn_array followed by elements of one kind. */
TN_API const tn_type *tn_define_array(tn_thread *t, const char *name, tn_kind element);
/* The same, with fields in between. */
TN_API const tn_type *tn_define_with_tail(tn_thread *t, const char *name, size_t tail_offset,
                                          tn_kind element, const tn_field *fields,
                                          size_t field_count);
/* Either of the two with fields, with an alignment. `element` is NULL if there is no tail. */
TN_API const tn_type *tn_define_aligned(tn_thread *t, const char *name, size_t size,
                                        size_t alignment, const tn_kind *element,
                                        const tn_field *fields, size_t field_count);

/* TN_DEFINE(t, node, TN_REF(node, left), TN_I64(node, value)) */
#define TN_DEFINE(t, T, ...)                                                  \
    __extension__({                                                           \
        const tn_field tn_fields_[] = {__VA_ARGS__};                          \
        tn_define_aligned(t, #T, sizeof(T), __alignof__(T), NULL, tn_fields_, \
                          sizeof tn_fields_ / sizeof(tn_field));              \
    })
/* TN_DEFINE_WITH_TAIL(t, closure, captured, TN_VALUE, TN_REF(closure, code)) */
#define TN_DEFINE_WITH_TAIL(t, T, tail, element, ...)                                         \
    __extension__({                                                                           \
        const tn_field tn_fields_[] = {__VA_ARGS__};                                          \
        const tn_kind tn_element_ = (element);                                                \
        tn_define_aligned(t, #T, offsetof(T, tail), __alignof__(T), &tn_element_, tn_fields_, \
                          sizeof tn_fields_ / sizeof(tn_field));                              \
    })
#define TN_FIELD(T, member, kind) \
    { #member, offsetof(T, member), kind }
#define TN_REF(T, member) TN_FIELD(T, member, TN_POINTER)
#define TN_REF32(T, member) TN_FIELD(T, member, TN_COMPRESSED)
#define TN_VAL(T, member) TN_FIELD(T, member, TN_VALUE)
#define TN_I32(T, member) TN_FIELD(T, member, TN_INT32)
#define TN_I64(T, member) TN_FIELD(T, member, TN_INT64)
#define TN_F64(T, member) TN_FIELD(T, member, TN_DOUBLE)

TN_API const char *tn_type_name(const tn_type *type);
TN_API void *tn_type_user(const tn_type *type);

TN_API const tn_type *tn_type_of(tn_thread *t, const void *object);
/* tn_type_of(t, object) == type, inline. Relaxed: these bits of a header never change. */
TN_INLINE bool tn_is_a(tn_thread *t, const void *object, const tn_type *type) {
    uint64_t header = __atomic_load_n(&((const tn_header *)object)->opaque, __ATOMIC_RELAXED);
    return (header & t->type_bits) == type->header.opaque;
}

/* The number of elements; 0 for a type without a tail. */
TN_API size_t tn_length(tn_thread *t, const void *object);
/* The bytes that the object takes in the heap. With conservative stacks, an array may have a word
 * of padding after that. */
TN_API size_t tn_size_of(tn_thread *t, const void *object);
/* Never zero, and the same for the object's whole life. It has 28 bits, of which 27 vary in
 * the arrays of a heap with conservative stacks, and 24 in an object that owns roots. */
TN_API uint32_t tn_identity_hash(tn_thread *t, const void *object);

/* Four bits of each heap object's header are yours, zero at first. tn_update_bits() atomically
 * replaces those in `mask` with those of `bits`, and returns all four as they were. */
TN_API unsigned tn_bits(tn_thread *t, const void *object);
TN_API unsigned tn_update_bits(tn_thread *t, void *object, unsigned mask, unsigned bits);

/* A loader holds types and metadata that go away together, once `owner` and all instances of the
 * types are unreachable. Keep one of them reachable for as long as you use the loader, a type or
 * the metadata, calls to tn_define() included. Returns NULL on failure. */
TN_API tn_loader *tn_loader_new(tn_thread *t, void *owner);
/* NULL for a type that has no loader. */
TN_API tn_loader *tn_type_loader(const tn_type *type);
TN_API void *tn_loader_owner(tn_thread *t, tn_loader *loader);
/* Zeroed metadata, aligned to 16 bytes, that never moves and is not scanned. A NULL loader lives as
 * long as the heap. Returns NULL if metaspace is full. May collect. */
TN_API void *tn_loader_alloc(tn_thread *t, tn_loader *loader, size_t bytes);

#endif
