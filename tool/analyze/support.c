#include "support.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wchar.h>
#include <wctype.h>

#include "commands.h"

void *must_have(void *allocated) {
    if (allocated) return allocated;
    complain("out of memory");
    exit(STATUS_FAILED);
}

void *vector_grow(void *items, size_t needed, size_t *capacity, size_t item_bytes) {
    if (needed <= *capacity) return items;
    *capacity = needed + needed / 2;
    return must_have(reallocarray(items, *capacity, item_bytes));
}

const char *command_name = "analyze";

void complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char message[1024];
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "tenure %s: %s\n", command_name, make_printable(message));
}

char *text_of(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return must_have(length < 0 ? NULL : text);
}

void text_append(char **text, const char *separator, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *more, *before = *text;
    int length = vasprintf(&more, format, arguments);
    va_end(arguments);
    must_have(length < 0 ? NULL : more);
    *text = text_of("%s%s%s", before ? before : "", before ? separator : "", more);
    free(before);
    free(more);
}

char *make_printable(char *text) {
    for (char *at = text, *end = text + strlen(text); at < end;) {
        wchar_t character;
        size_t bytes = mbrtowc(&character, at, (size_t)(end - at), &(mbstate_t){0});
        if (bytes <= (size_t)(end - at) && iswprint((wint_t)character))
            at += bytes;
        else
            *at++ = '?';
    }
    return text;
}

struct label label_of(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    struct label label;
    vsnprintf(label.text, sizeof label.text, format, arguments);
    va_end(arguments);
    return label;
}

struct label count_label(int64_t count, const char *noun) {
    return label_of("%" PRId64 " %s%s", count, noun, plural((double)count));
}

struct label size_label(double kb) {
    if (fabs(kb) < 1024) return label_of("%.0fK", kb);
    if (fabs(kb) < 10 * 1024 * 1024) return label_of("%.1fM", kb / 1024);
    return label_of("%.1fG", kb / 1024 / 1024);
}

struct label duration_label(double ms) {
    if (ms < 10) return label_of("%.3f ms", ms);
    if (ms < 2e3) return label_of("%.1f ms", ms);
    if (ms < 600e3) return label_of("%.1f s", ms / 1e3);
    if (ms < 7200e3) return label_of("%.1f min", ms / 60e3);
    if (ms < 72 * 3600e3) return label_of("%.1f h", ms / 3600e3);
    return label_of("%.1f days", ms / 86400e3);
}

struct label date_label(int64_t date_us, int64_t zone_minutes) {
    time_t local = date_us / 1000000 + zone_minutes * 60;
    struct tm parts;
    char seconds[32] = "";
    if (gmtime_r(&local, &parts)) strftime(seconds, sizeof seconds, "%FT%T", &parts);
    int zone = abs((int)zone_minutes);
    return label_of("%s.%03d%c%02d:%02d", seconds, (int)(date_us / 1000 % 1000),
                    zone_minutes < 0 ? '-' : '+', zone / 60, zone % 60);
}
