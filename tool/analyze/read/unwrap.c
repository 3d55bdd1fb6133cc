#include "read/unwrap.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum { MIN_WIDTH = 40, MAX_WIDTH = 250 };

static const char *without_return(const char *line, const char *line_break) {
    return line_break - (line_break > line && line_break[-1] == '\r');
}

/* 12.345: or 2025-03-01 */
static bool is_stamp(const char *at, const char *end) {
    const char *start = at;
    while (at < end && isdigit((unsigned char)*at)) at++;
    if (at == start || end - at < 5) return false;
    return *at == '-' || ((*at == '.' || *at == ',') && at[4] == ':');
}

/* Whether the break falls where HotSpot, or a wrap between words, would never put one. */
static bool splits_word(const char *line_end, const char *next) {
    char last = line_end[-1];
    if (isdigit((unsigned char)last)) return *next && strchr("0123456789.,KMs:", *next);
    if (isdigit((unsigned char)*next)) return last == '.' || last == '>' || last == '(';
    return last == '-' && *next == '>';
}

size_t find_wrap_width(const char *sample, const char *end) {
    size_t width = 0, full_lines = 0, split_words = 0, lines = 0;
    for (const char *line = sample, *line_break;
         (line_break = memchr(line, '\n', (size_t)(end - line))) && line_break + 1 < end;
         line = line_break + 1) {
        const char *line_end = without_return(line, line_break);
        size_t length = (size_t)(line_end - line);
        lines += length > 0;
        if (length > width) width = length, full_lines = split_words = 0;
        if (length < width || length == 0) continue;
        full_lines++;
        split_words += splits_word(line_end, line_break + 1) && !is_stamp(line_break + 1, end);
    }
    bool is_common = full_lines * 20 >= lines && split_words > 0;
    return is_common && width >= MIN_WIDTH && width <= MAX_WIDTH ? width : 0;
}

void mend_wrapped_words(char *text, char *fresh, char *last_break, size_t width) {
    /* The break before `fresh` had no next line when it was last seen. */
    char *line = fresh > text ? memrchr(text, '\n', (size_t)(fresh - 1 - text)) : NULL;
    line = line ? line + 1 : text;
    size_t taken = 0; /* from the start of this line, by the one before */
    for (char *line_break; (line_break = memchr(line, '\n', (size_t)(last_break - line)));) {
        char *line_end = line + (without_return(line, line_break) - line), *next = line_break + 1;
        bool is_full = (size_t)(line_end - line) + taken == width;
        taken = is_full && line_end > line && line_end[-1] != ' ' ? strcspn(next, " \r\n") : 0;
        size_t break_bytes = (size_t)(next - line_end);
        memmove(line_end, next, taken);
        memcpy(line_end + taken, &"\r\n"[2 - break_bytes], break_bytes);
        line = next + taken;
    }
}
