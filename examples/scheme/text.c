/* Characters, and conversions between strings, symbols and C's UTF-8. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <wctype.h>

#include "scheme.h"

static void reserve_text(scheme *s, size_t length) {
    if (length < s->text_capacity) return;
    s->text = allocated(s, realloc(s->text, (2 * length + 64) * sizeof(wchar_t)));
    s->text_capacity = 2 * length + 64;
}

void add_text(scheme *s, wchar_t c) {
    reserve_text(s, s->text_length);
    s->text[s->text_length++] = c;
}

void set_text(scheme *s, const char *utf8) {
    reserve_text(s, strlen(utf8));
    s->text_length = mbstowcs(s->text, utf8, s->text_capacity);
    if (s->text_length == (size_t)-1) fail(s, UNBOUND, "text is not valid UTF-8");
}

/* The bytes lie behind the text, in the same buffer, until that is next used. */
const char *text_as_utf8(scheme *s) {
    size_t length = s->text_length;
    reserve_text(s, 2 * length + 2);
    s->text[length] = 0;
    char *bytes = (char *)&s->text[length + 1];
    if (wcslen(s->text) != length) return ""; /* C would stop at the NUL, and see other text */
    wcstombs(bytes, s->text, 4 * length + 1);
    return bytes;
}

static void copy_to_text(scheme *s, const wchar_t *chars, size_t length) {
    reserve_text(s, length);
    wmemcpy(s->text, chars, length);
    s->text_length = length;
}

void text_from_string(scheme *s, value string) {
    const struct string *object = expect(s, string, STRING);
    copy_to_text(s, object->chars, object->array.length);
}

value string_from_text(scheme *s) {
    struct string *string = new_array(s, STRING, s->text_length);
    wmemcpy(string->chars, s->text, s->text_length);
    return tagged(string, STRING);
}

value make_string(scheme *s, const char *utf8) {
    set_text(s, utf8);
    return string_from_text(s);
}

DEFINE(string_to_symbol) {
    text_from_string(s, args[0]);
    return intern_text(s);
}

DEFINE(symbol_to_string) {
    const struct symbol *symbol = expect(s, args[0], SYMBOL);
    copy_to_text(s, symbol->chars, symbol->array.length);
    return string_from_text(s);
}

DEFINE(is_char) { return boolean(is_immediate(args[0], CHARACTER)); }
DEFINE(char_to_integer) { return fixnum(expect_char(s, args[0])); }
DEFINE(char_upcase) { return character(towupper(expect_char(s, args[0]))); }
DEFINE(char_downcase) { return character(towlower(expect_char(s, args[0]))); }

DEFINE(integer_to_char) {
    int64_t c = expect_fixnum(s, args[0]);
    if (c < 0 || c > 0x10ffff || (c >= 0xd800 && c < 0xe000))
        wrong_type(s, args[0], "Unicode scalar value");
    return character(c);
}

DEFINE(is_in_class) {
    static int (*const tests[])(wint_t) = {iswalpha, iswdigit, iswspace, iswupper, iswlower};
    return boolean(tests[s->primitive->variant](expect_char(s, args[0])));
}

const struct primitive text_primitives[] = {
    {"string->symbol", string_to_symbol, 1, 1},
    {"symbol->string", symbol_to_string, 1, 1},
    {"char?", is_char, 1, 1},
    {"char->integer", char_to_integer, 1, 1},
    {"integer->char", integer_to_char, 1, 1},
    {"char-upcase", char_upcase, 1, 1},
    {"char-downcase", char_downcase, 1, 1},
    {"char-alphabetic?", is_in_class, 1, 1, 0},
    {"char-numeric?", is_in_class, 1, 1, 1},
    {"char-whitespace?", is_in_class, 1, 1, 2},
    {"char-upper-case?", is_in_class, 1, 1, 3},
    {"char-lower-case?", is_in_class, 1, 1, 4},
    {0},
};
