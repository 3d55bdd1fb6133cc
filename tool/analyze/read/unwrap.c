#include "read/unwrap.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum { MIN_WIDTH = 40, MAX_WIDTH = 250 };

static const char *without_return(const char *line, const char *line_break) {
    return line_break - (line_break > line && line_break[-1] == '\r');
}

/* 12.345: or 2025-03-01 or 14:00:00 */
static bool is_stamp(const char *at, const char *end) {
    const char *start = at;
    while (at < end && isdigit((unsigned char)*at)) at++;
    if (at == start || end - at < 5) return false;
    return *at == '-' || (*at == ':' && at[3] == ':') ||
           ((*at == '.' || *at == ',') && at[4] == ':');
}

/* Whether the break falls where HotSpot, or a wrap between words, would never put one. */
static bool splits_word(const char *line_end, const char *next) {
    char last = line_end[-1];
    if (isdigit((unsigned char)last)) return *next && strchr("0123456789.,KM:", *next);
    if (isdigit((unsigned char)*next)) return last == '.' || last == '>' || last == '(';
    return last == '-' && *next == '>';
}

size_t find_wrap_width(const char *sample, const char *end) {
    struct {
        size_t lines, split_words;
    } by_width[MAX_WIDTH + 1] = {0};
    size_t width = 0, lines = 0;
    for (const char *line = sample, *line_break;
         (line_break = memchr(line, '\n', (size_t)(end - line))) && line_break + 1 < end;
         line = line_break + 1) {
        const char *line_end = without_return(line, line_break), *next = line_break + 1;
        size_t length = (size_t)(line_end - line);
        if (length > MAX_WIDTH) return 0;
        if (length == 0) continue;
        if (length > width) width = length;
        lines++;
        by_width[length].lines++;
        by_width[length].split_words += splits_word(line_end, next) && !is_stamp(next, end);
    }
    if (width < MIN_WIDTH) return 0;
    size_t full = by_width[width].lines, split = by_width[width].split_words;
    bool splits_words = split >= 3 || (split > 0 && full * 20 >= lines);
    /* Text that was wrapped between words has a ragged edge, at which numbers seldom meet. */
    bool is_ragged = full < 2 * (by_width[width - 1].lines + by_width[width - 2].lines);
    return splits_words && (!is_ragged || split * 8 >= full) ? width : 0;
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
