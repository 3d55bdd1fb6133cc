/* Equality and order. */
#include <string.h>

#include "scheme.h"

static bool same_bytes(scheme *s, value a, value b, enum kind kind) {
    return is_a(s, a, kind) && is_a(s, b, kind) && length_of(a) == length_of(b) &&
           !memcmp((tn_array *)object_of(a) + 1, (tn_array *)object_of(b) + 1,
                   length_of(a) * s->types[kind]->element_size);
}

static bool eqv(value a, value b) {
    if (!is_flonum(a) || !is_flonum(b)) return a == b;
    union {
        double number;
        uint64_t bits;
    } x = {flonum_of(a)}, y = {flonum_of(b)};
    return x.bits == y.bits;
}

DEFINE(is_eq) { return boolean(args[0] == args[1]); }
DEFINE(is_eqv) { return boolean(eqv(args[0], args[1])); }
DEFINE(is_false) { return boolean(args[0] == FALSE); }

/* The pairs of values still to compare are on the VM stack, so depth is no problem. */
DEFINE(is_equal) {
    while (s->sp > args) {
        value b = *--s->sp, a = *--s->sp;
        for (; a != b && is_pair(a) && is_pair(b); a = car(a), b = car(b)) {
            push(s, cdr(a));
            push(s, cdr(b));
        }
        if (eqv(a, b) || same_bytes(s, a, b, STRING) || same_bytes(s, a, b, BYTEVECTOR)) continue;
        if (!is_a(s, a, VECTOR) || !is_a(s, b, VECTOR) || length_of(a) != length_of(b))
            return FALSE;
        for (size_t i = 0; i < length_of(a); i++) {
            push(s, as_vector(a)->items[i]);
            push(s, as_vector(b)->items[i]);
        }
    }
    return TRUE;
}

/* The variant of a comparison is the set of outcomes that it accepts. NaN has none of them. */
enum { LESS = 1, SAME = 2, GREATER = 4 };
#define OUTCOME(a, b) (((a) < (b)) * LESS | ((a) == (b)) * SAME | ((a) > (b)) * GREATER)

/* A long double holds every fixnum exactly. */
static long double real_of(scheme *s, value v) {
    if (!is_fixnum(v) && !is_flonum(v)) wrong_type(s, v, "number");
    return is_fixnum(v) ? (long double)fixnum_of(v) : flonum_of(v);
}

static int order_numbers(scheme *s, value a, value b) {
    long double x = real_of(s, a), y = real_of(s, b);
    return OUTCOME(x, y);
}

static int order_chars(scheme *s, value a, value b) {
    wchar_t x = expect_char(s, a), y = expect_char(s, b);
    return OUTCOME(x, y);
}

static int order_strings(scheme *s, value a, value b) {
    const struct string *x = expect(s, a, STRING), *y = expect(s, b, STRING);
    size_t m = x->array.length, n = y->array.length;
    int difference = wmemcmp(x->chars, y->chars, m < n ? m : n);
    return difference ? OUTCOME(difference, 0) : OUTCOME(m, n);
}

static inline value in_order(scheme *s, const value *args, int count,
                             int (*order)(scheme *, value, value)) {
    bool holds = true;
    for (int i = 1; i < count; i++)
        holds &= !!(order(s, args[i - 1], args[i]) & s->primitive->variant);
    return boolean(holds);
}

DEFINE(numbers) { return in_order(s, args, count, order_numbers); }
DEFINE(chars) { return in_order(s, args, count, order_chars); }
DEFINE(strings) { return in_order(s, args, count, order_strings); }

const struct primitive compare_primitives[] = {
    {"eq?", is_eq, 2, 2, .op = OP_IF_EQ},
    {"eqv?", is_eqv, 2, 2, .op = OP_IF_EQV},
    {"equal?", is_equal, 2, 2},
    {"not", is_false, 1, 1, .op = OP_IF_NOT},
    {"=", numbers, 1, ANY, SAME, OP_IF_EQUAL},
    {"<", numbers, 1, ANY, LESS, OP_IF_LESS},
    {">", numbers, 1, ANY, GREATER, OP_IF_GREATER},
    {"<=", numbers, 1, ANY, LESS | SAME, OP_IF_AT_MOST},
    {">=", numbers, 1, ANY, GREATER | SAME, OP_IF_AT_LEAST},
    {"char=?", chars, 1, ANY, SAME},
    {"char<?", chars, 1, ANY, LESS},
    {"char>?", chars, 1, ANY, GREATER},
    {"char<=?", chars, 1, ANY, LESS | SAME},
    {"char>=?", chars, 1, ANY, GREATER | SAME},
    {"string=?", strings, 1, ANY, SAME},
    {"string<?", strings, 1, ANY, LESS},
    {"string>?", strings, 1, ANY, GREATER},
    {"string<=?", strings, 1, ANY, LESS | SAME},
    {"string>=?", strings, 1, ANY, GREATER | SAME},
    {0},
};
