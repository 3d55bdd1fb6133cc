#include "base/check.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* Messages quote names and paths that users chose, which must not steer a terminal. */
static __attribute__((format(printf, 3, 0))) void
format_as_text(char *text, size_t capacity, const char *format, va_list arguments) {
    vsnprintf(text, capacity, format, arguments);
    for (char *c = text; *c; c++)
        if (((unsigned char)*c < ' ' && *c != '\n') || *c == 0x7f) *c = '?';
}

void tn_fatal(const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    format_as_text(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "tenure: fatal: %s\n", text);
    abort();
}

void tn_warn(const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    format_as_text(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "tenure: warning: %s\n", text);
}

bool tn_fail(tn_error *error, tn_status status, const char *format, ...) {
    if (!error) return false;
    va_list arguments;
    va_start(arguments, format);
    error->status = status;
    format_as_text(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}
