/* Arithmetic on fixnums, which have 61 bits, and flonums. */
#include <math.h>

#include "scheme.h"

value checked_fixnum(scheme *s, __int128 n) {
    if (n < FIXNUM_MIN || n > FIXNUM_MAX) fail(s, UNBOUND, "integer overflow");
    return fixnum((int64_t)n);
}

static double to_double(scheme *s, value v) {
    if (is_flonum(v)) return flonum_of(v);
    if (!is_fixnum(v)) wrong_type(s, v, "number");
    return (double)fixnum_of(v);
}

static bool is_whole(value v) {
    return is_fixnum(v) ||
           (is_flonum(v) && isfinite(flonum_of(v)) && flonum_of(v) == floor(flonum_of(v)));
}

static value combine(scheme *s, int operation, value a, value b) {
    if (operation == '/' && b == fixnum(0)) fail(s, UNBOUND, "/: division by zero");
    if (is_fixnum(a) && is_fixnum(b)) {
        __int128 x = fixnum_of(a), y = fixnum_of(b);
        if (operation == '+') return checked_fixnum(s, x + y);
        if (operation == '-') return checked_fixnum(s, x - y);
        if (operation == '*') return checked_fixnum(s, x * y);
        if (x % y == 0) return checked_fixnum(s, x / y);
    }
    double x = to_double(s, a), y = to_double(s, b);
    if (operation == '+') return make_flonum(s, x + y);
    if (operation == '-') return make_flonum(s, x - y);
    return make_flonum(s, operation == '*' ? x * y : x / y);
}

DEFINE(arithmetic) {
    int operation = s->primitive->variant;
    value result = fixnum(operation == '*' || operation == '/');
    if (count == 1 && operation == '-') return combine(s, '*', fixnum(-1), args[0]);
    if (count == 1) return combine(s, operation, result, args[0]);
    if (count > 1) result = args[0];
    for (int i = 1; i < count; i++) result = combine(s, operation, result, args[i]);
    return result;
}

enum { QUOTIENT, REMAINDER, MODULO };

DEFINE(divide_integers) {
    int wanted = s->primitive->variant;
    for (int i = 0; i < 2; i++)
        if (!is_whole(args[i])) wrong_type(s, args[i], "integer");
    double x = to_double(s, args[0]), y = to_double(s, args[1]);
    if (y == 0) fail(s, UNBOUND, "%s: division by zero", s->primitive->name);
    bool adjust = wanted == MODULO && (x < 0) != (y < 0);
    if (is_fixnum(args[0] | args[1])) {
        int64_t m = fixnum_of(args[0]), n = fixnum_of(args[1]), r = m % n;
        return checked_fixnum(s, wanted == QUOTIENT ? m / n : adjust && r ? r + n : r);
    }
    double r = fmod(x, y);
    return make_flonum(s, wanted == QUOTIENT ? (x - r) / y : adjust && r != 0 ? r + y : r);
}

DEFINE(bitwise) {
    int operation = s->primitive->variant;
    int64_t bits = operation == '&' ? -1 : 0;
    for (int i = 0; i < count; i++) {
        int64_t n = expect_fixnum(s, args[i]);
        bits = operation == '&' ? bits & n : operation == '|' ? bits | n : bits ^ n;
    }
    return fixnum(bits);
}

DEFINE(shift) {
    int64_t n = expect_fixnum(s, args[0]), by = expect_fixnum(s, args[1]);
    if (by < 0) return fixnum(n >> (by < -63 ? 63 : -by));
    return checked_fixnum(s, n * ((__int128)1 << (by > 63 ? 63 : by)));
}

DEFINE(is_number) { return boolean(is_fixnum(args[0]) || is_flonum(args[0])); }
DEFINE(is_integer) { return boolean(is_whole(args[0])); }
DEFINE(is_exact_integer) { return boolean(is_fixnum(args[0])); }
DEFINE(inexact) { return make_flonum(s, to_double(s, args[0])); }
DEFINE(power) { return make_flonum(s, pow(to_double(s, args[0]), to_double(s, args[1]))); }

DEFINE(exact) {
    if (!is_whole(args[0])) wrong_type(s, args[0], "integer (there are no fractions)");
    if (is_fixnum(args[0])) return args[0];
    return checked_fixnum(s, (__int128)fmax(-0x1p64, fmin(0x1p64, flonum_of(args[0]))));
}

DEFINE(to_whole) {
    static double (*const functions[])(double) = {floor, ceil, trunc, nearbyint};
    if (is_fixnum(args[0])) return args[0];
    return make_flonum(s, functions[s->primitive->variant](to_double(s, args[0])));
}

DEFINE(real_function) {
    static double (*const functions[])(double) = {sqrt, exp, log, sin, cos, tan, asin, acos};
    return make_flonum(s, functions[s->primitive->variant](to_double(s, args[0])));
}

DEFINE(arc_tangent) {
    return make_flonum(s, atan2(to_double(s, args[0]), count > 1 ? to_double(s, args[1]) : 1));
}

const struct primitive number_primitives[] = {
    {"+", arithmetic, 0, ANY, '+', OP_ADD},
    {"-", arithmetic, 1, ANY, '-', OP_SUBTRACT},
    {"*", arithmetic, 0, ANY, '*', OP_MULTIPLY},
    {"/", arithmetic, 1, ANY, '/'},
    {"quotient", divide_integers, 2, 2, QUOTIENT, OP_QUOTIENT},
    {"remainder", divide_integers, 2, 2, REMAINDER, OP_REMAINDER},
    {"modulo", divide_integers, 2, 2, MODULO},
    {"bitwise-and", bitwise, 0, ANY, '&'},
    {"bitwise-ior", bitwise, 0, ANY, '|'},
    {"bitwise-xor", bitwise, 0, ANY, '^'},
    {"arithmetic-shift", shift, 2, 2},
    {"number?", is_number, 1, 1},
    {"integer?", is_integer, 1, 1},
    {"exact-integer?", is_exact_integer, 1, 1},
    {"exact", exact, 1, 1},
    {"inexact", inexact, 1, 1},
    {"floor", to_whole, 1, 1, 0},
    {"ceiling", to_whole, 1, 1, 1},
    {"truncate", to_whole, 1, 1, 2},
    {"round", to_whole, 1, 1, 3},
    {"%sqrt", real_function, 1, 1, 0},
    {"exp", real_function, 1, 1, 1},
    {"%log", real_function, 1, 1, 2},
    {"sin", real_function, 1, 1, 3},
    {"cos", real_function, 1, 1, 4},
    {"tan", real_function, 1, 1, 5},
    {"asin", real_function, 1, 1, 6},
    {"acos", real_function, 1, 1, 7},
    {"atan", arc_tangent, 1, 2},
    {"%power", power, 2, 2},
    {0},
};
