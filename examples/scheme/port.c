/* Ports on files and strings. A file that the program forgets is closed by its destructor. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "scheme.h"

#define NO_LOOKAHEAD (-3)

static value make_port(scheme *s, value text, bool is_output) {
    TN_VALUE_FRAME(s->thread, f, value text;);
    f->text = text;
    tn_run_destructors(s->thread);
    struct port *port = new_object(s, PORT);
    TN_INIT_VALUE(s->thread, port, text, f->text);
    port->line = 1;
    port->lookahead = NO_LOOKAHEAD;
    port->is_output = is_output;
    port->is_open = true;
    return tagged(port, PORT);
}

value make_file_port(scheme *s, FILE *file, const char *name, bool is_output) {
    value port = make_port(s, make_string(s, name), is_output);
    as_port(port)->file = file;
    return port;
}

/* Returns false, with errno, if buffered output was lost. */
static bool close_port(struct port *port) {
    bool has_file = port->is_open && port->owns_file;
    port->is_open = false;
    return !has_file || fclose(port->file) == 0;
}

/* Tenure runs it only when asked: whenever we make a port, and after (gc). */
void close_forgotten_port(UNUSED tn_thread *t, void *port) {
    if (!close_port(port)) perror("scheme: closing a forgotten port");
}

/* The port is made before the file is opened, so that running out of memory cannot leak that. */
DEFINE(open_file) {
    const char *mode = s->primitive->variant ? "w" : "r";
    TN_VALUE_FRAME(s->thread, f, value port;);
    f->port = make_port(s, args[0], s->primitive->variant);
    text_from_string(s, args[0]);
    FILE *file = fopen(text_as_utf8(s), mode);
    if (!file && (errno == EMFILE || errno == ENFILE)) {
        tn_collect(s->thread, TN_COLLECT_FULL);
        tn_run_destructors(s->thread);
        file = fopen(text_as_utf8(s), mode);
    }
    if (!file) fail(s, args[0], "cannot open file (%s):", strerror(errno));
    as_port(f->port)->file = file;
    as_port(f->port)->owns_file = true;
    return f->port;
}

static int decode_char(struct port *port) {
    if (!port->file) {
        if (port->position == length_of(port->text)) return EOF;
        return as_string(port->text)->chars[port->position++];
    }
    mbstate_t state = {0};
    for (int byte; (byte = getc_unlocked(port->file)) != EOF;) {
        if (byte < 0x80 && mbsinit(&state)) return byte;
        if (byte < 0x80) return ungetc(byte, port->file), NOT_UTF8;
        wchar_t c;
        size_t used = mbrtowc(&c, &(char){(char)byte}, 1, &state);
        if (used == (size_t)-1) return NOT_UTF8;
        if (used != (size_t)-2) return c > 0x10ffff ? NOT_UTF8 : c;
    }
    return mbsinit(&state) ? EOF : NOT_UTF8;
}

int peek_char(const value *port) {
    struct port *p = as_port(*port);
    if (p->lookahead == NO_LOOKAHEAD) p->lookahead = decode_char(p);
    return p->lookahead;
}

int next_char(const value *port) {
    int c = peek_char(port);
    struct port *p = as_port(*port);
    p->lookahead = NO_LOOKAHEAD;
    p->line += c == '\r' || (c == '\n' && !p->after_return);
    p->after_return = c == '\r';
    return c;
}

/* The root that holds argument `index`, or the current port if that was left out. */
static value *port_argument(scheme *s, value *args, int count, int index, bool is_output) {
    value *root = index < count ? &args[index] : &s->ports[is_output];
    const struct port *port = expect(s, *root, PORT);
    if (port->is_output != is_output || !port->is_open)
        wrong_type(s, *root, is_output ? "open output port" : "open input port");
    return root;
}

static void check_stream(scheme *s, value port) {
    FILE *file = as_port(port)->file;
    if (!file || !ferror_unlocked(file)) return;
    const char *cause = strerror(errno);
    clearerr(file);
    if (!as_port(port)->is_output) close_port(as_port(port)); /* or a prompt would retry for ever */
    fail(s, as_port(port)->text, "cannot use file (%s):", cause);
}

DEFINE(read_char) {
    value *port = port_argument(s, args, count, 0, false);
    int c = s->primitive->variant ? peek_char(port) : next_char(port);
    check_stream(s, *port);
    if (c == NOT_UTF8) fail(s, as_port(*port)->text, "not valid UTF-8:");
    return c == EOF ? END_OF_FILE : character(c);
}

DEFINE(read_expression) {
    value *port = port_argument(s, args, count, 0, false);
    value datum = read_datum(s, port);
    check_stream(s, *port);
    return datum;
}

static void put_char(scheme *s, const value *root, wchar_t c) {
    struct port *port = as_port(*root);
    if (port->file) {
        char bytes[MB_LEN_MAX];
        for (int i = 0, n = wctomb(bytes, c); i < n; i++) putc_unlocked(bytes[i], port->file);
        return;
    }
    if (port->position == length_of(port->text)) {
        void *larger = tn_resize(s->thread, as_string(port->text), 2 * port->position + 16);
        port = as_port(*root);
        TN_SET_VALUE(s->thread, port, text, tagged(allocated(s, larger), STRING));
    }
    as_string(port->text)->chars[port->position++] = c;
}

DEFINE(write_char) {
    value *port = port_argument(s, args, count, 1, true);
    put_char(s, port, expect_char(s, args[0]));
    check_stream(s, *port);
    return UNSPECIFIED;
}

DEFINE(write_string) {
    value *port = port_argument(s, args, count, 1, true);
    expect(s, args[0], STRING);
    for (size_t i = 0; i < length_of(args[0]); i++) put_char(s, port, as_string(args[0])->chars[i]);
    check_stream(s, *port);
    return UNSPECIFIED;
}

DEFINE(flush_port) {
    value port = *port_argument(s, args, count, 0, true);
    if (as_port(port)->file) fflush(as_port(port)->file);
    check_stream(s, port);
    return UNSPECIFIED;
}

DEFINE(close_any_port) {
    if (!close_port(expect(s, args[0], PORT)))
        fail(s, as_port(args[0])->text, "cannot use file (%s):", strerror(errno));
    return UNSPECIFIED;
}

DEFINE(open_input_string) {
    expect(s, args[0], STRING);
    return make_port(s, args[0], false);
}

DEFINE(open_output_string) { return make_port(s, make_string(s, ""), true); }

DEFINE(get_output_string) {
    const struct port *port = expect(s, args[0], PORT);
    if (port->file || !port->is_output) wrong_type(s, args[0], "string output port");
    void *string = tn_resize(s->thread, as_string(port->text), port->position);
    return tagged(allocated(s, string), STRING);
}

DEFINE(has_direction) {
    return boolean(is_a(s, args[0], PORT) && as_port(args[0])->is_output == s->primitive->variant);
}

DEFINE(is_open) { return boolean(((struct port *)expect(s, args[0], PORT))->is_open); }

DEFINE(current_port) {
    if (count == 2) s->ports[fixnum_of(args[0])] = args[1];
    return s->ports[fixnum_of(args[0])];
}

const struct primitive port_primitives[] = {
    {"open-input-file", open_file, 1, 1, false},
    {"open-output-file", open_file, 1, 1, true},
    {"open-input-string", open_input_string, 1, 1},
    {"open-output-string", open_output_string, 0, 0},
    {"get-output-string", get_output_string, 1, 1},
    {"close-port", close_any_port, 1, 1},
    {"input-port?", has_direction, 1, 1, false},
    {"output-port?", has_direction, 1, 1, true},
    {"read", read_expression, 0, 1},
    {"read-char", read_char, 0, 1, false},
    {"peek-char", read_char, 0, 1, true},
    {"write-char", write_char, 1, 2},
    {"flush-output-port", flush_port, 0, 1},
    {"%write-string", write_string, 1, 2},
    {"%open?", is_open, 1, 1},
    {"%current-port", current_port, 1, 2},
    {0},
};
