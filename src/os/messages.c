/* The messages of base/check.h, which need the system to be printed. */
#include "base/check.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "os/file.h"

/* Messages quote names and paths that users chose, which must not steer a terminal. */
static __attribute__((format(printf, 3, 0))) void
format_as_text(char *text, size_t capacity, const char *format, va_list arguments) {
    vsnprintf(text, capacity, format, arguments);
    for (char *c = text; *c; c++)
        if (((unsigned char)*c < ' ' && *c != '\n') || *c == 0x7f) *c = '?';
}

static __attribute__((format(printf, 2, 0))) void print(const char *prefix, const char *format,
                                                        va_list arguments) {
    int host_errno = errno;
    char line[1024], *text = stpcpy(line, prefix);
    format_as_text(text, sizeof line - strlen(prefix), format, arguments);
    size_t length = strlen(line);
    line[length] = '\n';
    tn_file_write_in_order(stderr, line, length + 1);
    errno = host_errno;
}

void tn_fatal(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print("tenure: fatal: ", format, arguments);
    va_end(arguments);
    abort();
}

void tn_warn(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print("tenure: warning: ", format, arguments);
    va_end(arguments);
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
