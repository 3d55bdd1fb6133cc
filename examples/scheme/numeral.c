/* Numbers to text and back. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "scheme.h"

static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyz";

static const char *skip_digits(const char *text, int radix) {
    while (memchr(digits, tolower((unsigned char)*text), radix)) text++;
    return text;
}

/* strtoll() saturates, and its limits are beyond those of a fixnum. */
static value parse_real(scheme *s, const char *text, int radix) {
    if (!strcmp(text, "+inf.0") || !strcmp(text, "-inf.0"))
        return make_flonum(s, strtod(text, NULL));
    if (!strcmp(text, "+nan.0") || !strcmp(text, "-nan.0")) return make_flonum(s, NAN);
    const char *start = text + (*text == '+' || *text == '-'), *end = skip_digits(start, radix);
    if (end > start && !*end) return checked_fixnum(s, strtoll(text, NULL, radix));
    if (end > start && *end == '/' && end[1] && !*skip_digits(end + 1, radix)) {
        int64_t m = fixnum_of(checked_fixnum(s, strtoll(text, NULL, radix)));
        int64_t n = fixnum_of(checked_fixnum(s, strtoll(end + 1, NULL, radix)));
        return n == 0 ? FALSE : m % n == 0 ? fixnum(m / n) : make_flonum(s, (double)m / (double)n);
    }
    if (radix != 10 || text[strspn(text, "0123456789+-.eE")]) return FALSE;
    char *stop;
    double number = strtod(text, &stop);
    return stop > text && !*stop ? make_flonum(s, number) : FALSE;
}

value parse_number(scheme *s, const char *text, int radix) {
    int exactness = 0;
    for (; text[0] == '#'; text += 2) {
        int c = tolower((unsigned char)text[1]);
        if (c == 'e' || c == 'i')
            exactness = c;
        else if (!(radix = c == 'b' ? 2 : c == 'o' ? 8 : c == 'd' ? 10 : c == 'x' ? 16 : 0))
            return FALSE;
    }
    value number = parse_real(s, text, radix);
    if (exactness == 'i' && is_fixnum(number)) return make_flonum(s, (double)fixnum_of(number));
    if (exactness != 'e' || !is_flonum(number)) return number;
    double real = flonum_of(number);
    return real == floor(real) && fabs(real) < 0x1p60 ? fixnum((int64_t)real) : FALSE;
}

/* The fewest digits that read back as the same number. */
static value format_flonum(scheme *s, double number) {
    if (isnan(number)) return make_string(s, "+nan.0");
    if (isinf(number)) return make_string(s, number > 0 ? "+inf.0" : "-inf.0");
    char text[48];
    int decimals = -1;
    do snprintf(text, sizeof text, "%.*e", ++decimals, number);
    while (strtod(text, NULL) != number);
    char *e = strchr(text, 'e');
    int exponent = (int)strtol(e + 1, NULL, 10);
    if (exponent < -6 || exponent >= 21)
        snprintf(e, text + sizeof text - e, "%se%d", decimals ? "" : ".0", exponent);
    else
        snprintf(text, sizeof text, "%.*f", decimals > exponent ? decimals - exponent : 1, number);
    return make_string(s, text);
}

static int radix_argument(scheme *s, const value *args, int count) {
    int64_t radix = count > 1 ? expect_fixnum(s, args[1]) : 10;
    if (radix < 2 || radix > 36) wrong_type(s, args[1], "radix from 2 to 36");
    return (int)radix;
}

DEFINE(number_to_string) {
    int radix = radix_argument(s, args, count);
    if (is_flonum(args[0]) && radix == 10) return format_flonum(s, flonum_of(args[0]));
    int64_t n = expect_fixnum(s, args[0]), rest = llabs(n);
    char text[72] = "", *start = text + sizeof text - 1;
    do *--start = digits[rest % radix];
    while (rest /= radix);
    if (n < 0) *--start = '-';
    return make_string(s, start);
}

DEFINE(string_to_number) {
    text_from_string(s, args[0]);
    return parse_number(s, text_as_utf8(s), radix_argument(s, args, count));
}

const struct primitive numeral_primitives[] = {
    {"number->string", number_to_string, 1, 2},
    {"string->number", string_to_number, 1, 2},
    {0},
};
