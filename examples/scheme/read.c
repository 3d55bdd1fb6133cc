/* The reader: text to data. The items of unfinished lists wait on the VM stack. */
#include <stdlib.h>
#include <string.h>
#include <wctype.h>

#include "scheme.h"

/* Tokens that are not data. */
#define CLOSE IMMEDIATE(KEYWORD, 0)
#define DOT IMMEDIATE(KEYWORD, 1)
#define COMMENT IMMEDIATE(KEYWORD, 2)

#define BYTE_ORDER_MARK 0xfeff
#define NO_BREAK_SPACE 0xa0

static value read_token(scheme *s, const value *port);

static __attribute__((noreturn)) void bad_syntax(scheme *s, const value *port, size_t line,
                                                 const char *problem, value irritant) {
    const char *name = "string";
    if (as_port(*port)->file) {
        text_from_string(s, as_port(*port)->text);
        if (s->text_length > 100) s->text_length = 100; /* so that the message fits */
        name = text_as_utf8(s);
    }
    fail(s, irritant, "read: %s:%zu: %s", name, line, problem);
}

static __attribute__((noreturn)) void bad_token(scheme *s, const value *port, const char *problem) {
    value token = string_from_text(s);
    bad_syntax(s, port, as_port(*port)->line, problem, token);
}

static bool is_blank(int c) {
    return c >= 0 && (iswspace(c) || c == BYTE_ORDER_MARK || c == NO_BREAK_SPACE);
}

static bool is_delimiter(int c) {
    return c == EOF || is_blank(c) || (c > 0 && wcschr(L"()[]\";|", c));
}

static bool accept(const value *port, int c) {
    if (peek_char(port) != c) return false;
    next_char(port);
    return true;
}

/* The next character of something that began on `line`. Every kind of line end reads as \n. */
static int need_char(scheme *s, const value *port, size_t line) {
    int c = next_char(port);
    if (c == EOF) bad_syntax(s, port, line, "the input ends inside what starts here", UNBOUND);
    if (c == NOT_UTF8 || c == 0)
        bad_syntax(s, port, as_port(*port)->line, "the text is not UTF-8", UNBOUND);
    if (c == '\r') accept(port, '\n');
    return c == '\r' ? '\n' : c;
}

/* Adds to the text, up to a delimiter. */
static const char *read_word(scheme *s, const value *port) {
    while (!is_delimiter(peek_char(port))) add_text(s, need_char(s, port, 0));
    return text_as_utf8(s);
}

/* Returns -1 unless all of `digits` spell a Unicode scalar value. */
static int hex_char(const char *digits) {
    if (!*digits || digits[strspn(digits, "0123456789abcdefABCDEF")]) return -1;
    unsigned long c = strtoul(digits, NULL, 16);
    return c > 0x10ffff || (c >= 0xd800 && c < 0xe000) ? -1 : (int)c;
}

static void read_escape(scheme *s, const value *port, size_t line) {
    static const wchar_t letters[] = L"abtnr\"\\|", meanings[] = L"\a\b\t\n\r\"\\|";
    int c = need_char(s, port, line), meaning = -1;
    if (wcschr(letters, c)) {
        meaning = meanings[wcschr(letters, c) - letters];
    } else if (c == 'x') {
        char digits[12] = "";
        for (int i = 0; i < 11 && iswxdigit(peek_char(port)); i++) digits[i] = next_char(port);
        if (accept(port, ';')) meaning = hex_char(digits);
    } else {
        while (c == ' ' || c == '\t') c = need_char(s, port, line);
        while (c == '\n' && (accept(port, ' ') || accept(port, '\t'))) continue;
        if (c == '\n') return;
    }
    if (meaning < 0) bad_syntax(s, port, as_port(*port)->line, "bad escape after \\", UNBOUND);
    add_text(s, meaning);
}

static void read_quoted(scheme *s, const value *port, int quote) {
    size_t line = as_port(*port)->line;
    for (int c; (c = need_char(s, port, line)) != quote;) {
        if (c == '\\')
            read_escape(s, port, line);
        else
            add_text(s, c);
    }
}

static value read_character(scheme *s, const value *port) {
    static const struct {
        const char *name;
        int code;
    } names[] = {{"alarm", 7},    {"backspace", 8}, {"delete", 127},  {"escape", 27},
                 {"newline", 10}, {"null", 0},      {"nul", 0},       {"return", 13},
                 {"space", 32},   {"tab", 9},       {"linefeed", 10}, {"page", 12}};
    add_text(s, need_char(s, port, as_port(*port)->line));
    if (is_delimiter(s->text[0])) return character(s->text[0]);
    const char *word = read_word(s, port);
    if (s->text_length == 1) return character(s->text[0]);
    if (word[0] == 'x' && hex_char(word + 1) >= 0) return character(hex_char(word + 1));
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (!strcasecmp(word, names[i].name)) return character(names[i].code);
    bad_token(s, port, "unknown character name");
}

static value read_required(scheme *s, const value *port) {
    size_t line = as_port(*port)->line;
    value datum = read_datum(s, port);
    if (datum == END_OF_FILE) bad_syntax(s, port, line, "the input ends before a datum", UNBOUND);
    return datum;
}

/* Reads up to the closing parenthesis, and makes a PAIR, VECTOR or BYTEVECTOR. */
static value read_items(scheme *s, const value *port, enum kind kind) {
    size_t line = as_port(*port)->line;
    value *first = s->sp;
    for (value item; (item = read_token(s, port)) != CLOSE; push(s, item)) {
        if (item == END_OF_FILE) bad_syntax(s, port, line, "this ( is never closed", UNBOUND);
        if (item != DOT) continue;
        item = read_required(s, port);
        push(s, item);
        if (kind != PAIR || s->sp == first + 1 || read_token(s, port) != CLOSE)
            bad_syntax(s, port, as_port(*port)->line, "misplaced dot", UNBOUND);
        return pop_list(s, first, *--s->sp);
    }
    return kind == PAIR ? pop_list(s, first, NIL) : pop_sequence(s, first, kind);
}

static value read_abbreviation(scheme *s, const value *port, const char *name) {
    value *first = s->sp;
    push(s, intern(s, name));
    push(s, read_required(s, port));
    return pop_list(s, first, NIL);
}

/* Comments may be in any encoding. */
static value skip_line(const value *port) {
    for (int c; (c = peek_char(port)) != EOF && c != '\n' && c != '\r';) next_char(port);
    return COMMENT;
}

static value skip_block_comment(scheme *s, const value *port) {
    size_t line = as_port(*port)->line;
    for (size_t depth = 1; depth > 0;) {
        int c = next_char(port);
        if (c == EOF) bad_syntax(s, port, line, "this #| is never closed", UNBOUND);
        if (c == '#' && accept(port, '|')) depth++;
        if (c == '|' && accept(port, '#')) depth--;
    }
    return COMMENT;
}

static value read_after_hash(scheme *s, const value *port) {
    if (accept(port, '(')) return read_items(s, port, VECTOR);
    if (accept(port, '\\')) return read_character(s, port);
    if (accept(port, '|')) return skip_block_comment(s, port);
    if (accept(port, ';')) return read_required(s, port), COMMENT;
    add_text(s, '#');
    const char *word = read_word(s, port);
    if (!strcasecmp(word, "#t") || !strcasecmp(word, "#true")) return TRUE;
    if (!strcasecmp(word, "#f") || !strcasecmp(word, "#false")) return FALSE;
    if (!strcmp(word, "#u8") && accept(port, '(')) return read_items(s, port, BYTEVECTOR);
    if (!strcmp(word, "#!") || !strncmp(word, "#!/", 3)) return skip_line(port);
    value number = parse_number(s, word, 10);
    if (number == FALSE) bad_token(s, port, "unknown syntax");
    return number;
}

static value read_atom(scheme *s, const value *port) {
    const char *word = read_word(s, port);
    if (!strcmp(word, ".")) return DOT;
    value number = parse_number(s, word, 10);
    return number != FALSE ? number : intern_text(s);
}

static value read_token_or_comment(scheme *s, const value *port) {
    while (is_blank(peek_char(port))) next_char(port);
    s->text_length = 0;
    if (accept(port, EOF)) return END_OF_FILE;
    if (accept(port, ';')) return skip_line(port);
    if (accept(port, '(') || accept(port, '[')) return read_items(s, port, PAIR);
    if (accept(port, ')') || accept(port, ']')) return CLOSE;
    if (accept(port, '#')) return read_after_hash(s, port);
    if (accept(port, '"')) return read_quoted(s, port, '"'), string_from_text(s);
    if (accept(port, '|')) return read_quoted(s, port, '|'), intern_text(s);
    if (accept(port, '\'')) return read_abbreviation(s, port, "quote");
    if (accept(port, '`')) return read_abbreviation(s, port, "quasiquote");
    if (accept(port, ','))
        return read_abbreviation(s, port, accept(port, '@') ? "unquote-splicing" : "unquote");
    return read_atom(s, port);
}

static value read_token(scheme *s, const value *port) {
    check_c_stack(s);
    value token;
    do token = read_token_or_comment(s, port);
    while (token == COMMENT);
    return token;
}

value read_datum(scheme *s, const value *port) {
    value token = read_token(s, port);
    if (token == CLOSE || token == DOT)
        bad_syntax(s, port, as_port(*port)->line, token == DOT ? "misplaced dot" : "unexpected )",
                   UNBOUND);
    return token;
}
