/* Vectors, strings and bytevectors: one set of procedures, whose variant is the kind. */
#include "scheme.h"

#define KIND ((enum kind)s->primitive->variant)

union element {
    value item;
    wchar_t character;
    uint8_t byte;
};

static union element to_element(scheme *s, enum kind kind, value v) {
    if (kind == STRING) return (union element){.character = expect_char(s, v)};
    if (kind != BYTEVECTOR) return (union element){.item = v};
    if (!is_fixnum(v) || v > fixnum(255)) fail(s, v, "not a byte:");
    return (union element){.byte = fixnum_of(v)};
}

static value get(enum kind kind, value sequence, size_t i) {
    if (kind == STRING) return character(as_string(sequence)->chars[i]);
    if (kind == BYTEVECTOR) return fixnum(((struct bytevector *)object_of(sequence))->bytes[i]);
    return as_vector(sequence)->items[i];
}

static void put(scheme *s, enum kind kind, void *sequence, size_t i, value v) {
    union element element = to_element(s, kind, v);
    if (kind == STRING)
        ((struct string *)sequence)->chars[i] = element.character;
    else if (kind == BYTEVECTOR)
        ((struct bytevector *)sequence)->bytes[i] = element.byte;
    else
        TN_SET_VALUE(s->thread, (struct vector *)sequence, items[i], v);
}

/* Pops the VM stack down to `from`, into a new sequence or record. */
value pop_sequence(scheme *s, value *from, enum kind kind) {
    size_t length = s->sp - from;
    void *sequence = new_array(s, kind, length);
    for (size_t i = 0; i < length; i++) put(s, kind, sequence, i, from[i]);
    s->sp = from;
    return tagged(sequence, kind);
}

static size_t checked_length(scheme *s, value v) {
    return ((tn_array *)expect(s, v, KIND))->length;
}

/* An index in [low, end). */
static size_t checked_index(scheme *s, value v, size_t low, size_t end) {
    size_t index = expect_fixnum(s, v);
    if (index < low || index >= end) fail(s, v, "%s: out of range:", s->primitive->name);
    return index;
}

struct range {
    size_t start, length;
};

/* The part of `sequence` that the optional arguments `start` and `end` select. */
static struct range checked_range(scheme *s, value sequence, const value *bounds, int count) {
    size_t length = checked_length(s, sequence);
    size_t start = count > 0 ? checked_index(s, bounds[0], 0, length + 1) : 0;
    size_t end = count > 1 ? checked_index(s, bounds[1], start, length + 1) : length;
    return (struct range){start, end - start};
}

DEFINE(from_arguments) { return pop_sequence(s, args, KIND); }
DEFINE(length) { return fixnum(checked_length(s, args[0])); }
DEFINE(ref) { return get(KIND, args[0], checked_index(s, args[1], 0, checked_length(s, args[0]))); }

DEFINE(set) {
    size_t index = checked_index(s, args[1], 0, checked_length(s, args[0]));
    put(s, KIND, object_of(args[0]), index, args[2]);
    return UNSPECIFIED;
}

DEFINE(make) {
    size_t length = checked_index(s, args[0], 0, FIXNUM_MAX);
    void *sequence = new_array(s, KIND, length);
    if (count > 1 || KIND == STRING) {
        union element element = to_element(s, KIND, count > 1 ? args[1] : character(' '));
        tn_fill(s->thread, sequence, 0, length, &element);
    }
    return tagged(sequence, KIND);
}

DEFINE(fill) {
    struct range range = checked_range(s, args[0], args + 2, count - 2);
    union element element = to_element(s, KIND, args[1]);
    tn_fill(s->thread, object_of(args[0]), range.start, range.length, &element);
    return UNSPECIFIED;
}

DEFINE(copy) {
    struct range range = checked_range(s, args[0], args + 1, count - 1);
    void *sequence = new_array(s, KIND, range.length);
    tn_copy(s->thread, sequence, 0, object_of(args[0]), range.start, range.length);
    return tagged(sequence, KIND);
}

DEFINE(copy_into) {
    size_t at = checked_index(s, args[1], 0, checked_length(s, args[0]) + 1);
    struct range range = checked_range(s, args[2], args + 3, count - 3);
    if (!tn_copy(s->thread, object_of(args[0]), at, object_of(args[2]), range.start, range.length))
        fail(s, args[1], "%s: not enough room after index", s->primitive->name);
    return UNSPECIFIED;
}

DEFINE(append) {
    size_t total = 0, at = 0;
    for (int i = 0; i < count; i++) total += checked_length(s, args[i]);
    void *sequence = new_array(s, KIND, total);
    for (int i = 0; i < count; at += length_of(args[i++]))
        tn_copy(s->thread, sequence, at, object_of(args[i]), 0, length_of(args[i]));
    return tagged(sequence, KIND);
}

DEFINE(to_list) {
    struct range range = checked_range(s, args[0], args + 1, count - 1);
    TN_VALUE_FRAME(s->thread, f, value item, list;);
    for (f->list = NIL; range.length-- > 0; f->list = cons(s, &f->item, &f->list))
        f->item = get(KIND, args[0], range.start + range.length);
    return f->list;
}

DEFINE(from_list) {
    long length = list_length(args[0]), i = 0;
    if (length < 0) wrong_type(s, args[0], "list");
    void *sequence = new_array(s, KIND, length);
    for (value p = args[0]; p != NIL; p = cdr(p)) put(s, KIND, sequence, i++, car(p));
    return tagged(sequence, KIND);
}

/* clang-format off */
#define PROCEDURES(name, kind, element, length_op, ref_op, set_op) \
    {name, from_arguments, 0, ANY, kind},                          \
    {"make-" name, make, 1, 2, kind},                              \
    {name "-length", length, 1, 1, kind, length_op},               \
    {name element "-ref", ref, 2, 2, kind, ref_op},                \
    {name element "-set!", set, 3, 3, kind, set_op},               \
    {name "-fill!", fill, 2, 4, kind},                             \
    {name "-copy", copy, 1, 3, kind},                              \
    {name "-copy!", copy_into, 3, 5, kind},                        \
    {name "-append", append, 0, ANY, kind},                        \
    {name "->list", to_list, 1, 3, kind},                          \
    {"list->" name, from_list, 1, 1, kind}
/* clang-format on */

const struct primitive sequence_primitives[] = {
    PROCEDURES("vector", VECTOR, "", OP_VECTOR_LENGTH, OP_VECTOR_REF, OP_VECTOR_SET),
    PROCEDURES("string", STRING, "", OP_NONE, OP_NONE, OP_NONE),
    PROCEDURES("bytevector", BYTEVECTOR, "-u8", OP_NONE, OP_NONE, OP_NONE),
    {"substring", copy, 2, 3, STRING},
    {"%record", from_arguments, 1, ANY, RECORD},
    {0},
};
