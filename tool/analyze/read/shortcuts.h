/* Short cuts for the lexer, through text that is exactly as a JVM prints it. They compare sixteen
 * bytes at a time where the grammar takes one, and find nothing that it would not. */
#ifndef TENURE_ANALYZE_SHORTCUTS_H
#define TENURE_ANALYZE_SHORTCUTS_H

#include <string.h>

#include "read/lexer.h"

typedef unsigned char bytes16 __attribute__((vector_size(16)));

enum { DATE_BYTES = sizeof "2025-03-01T14:00:00.000+0100" - 1 };

static inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/* Whether sixteen bytes are the model's, but for any digit where the model has a 0. */
static inline bool is_like(const char *at, const char *model) {
    bytes16 text, wanted;
    memcpy(&text, at, sizeof text);
    memcpy(&wanted, model, sizeof wanted);
    bytes16 differences = (bytes16)((text - wanted) > ((bytes16)(wanted == '0') & 9));
    uint64_t halves[2];
    memcpy(halves, &differences, sizeof halves);
    return (halves[0] | halves[1]) == 0;
}

static inline bool is_date_at(const char *at, const char *line_end) {
    return line_end - at >= DATE_BYTES && at[4] == '-' && is_like(at, "0000-00-00T00:00") &&
           is_like(at + 12, at[23] == '-' ? "0:00:00.000-0000" : "0:00:00.000+0000");
}

/* Passes 12.345, or returns NULL. */
static inline const char *after_uptime(const char *at) {
    if (!is_digit(*at)) return NULL;
    while (is_digit(*++at)) {
    }
    return *at == '.' && is_digit(at[1]) && is_digit(at[2]) && is_digit(at[3]) ? at + 4 : NULL;
}

#define STARTS_WITH(at, end, text) \
    ((end) - (at) >= (ptrdiff_t)strlen(text) && !memcmp(at, text, strlen(text)))

/* JDK 8's "date: uptime: ", or either one. Returns what follows. */
static inline const char *take_stamps(struct token *token, const char *at, const char *line_end) {
    if (is_date_at(at, line_end) && at[DATE_BYTES] == ':' && at[DATE_BYTES + 1] == ' ') {
        token->date = (struct span){at, at + DATE_BYTES};
        at += DATE_BYTES + 2;
    }
    const char *end = after_uptime(at);
    if (!end || end[0] != ':' || end[1] != ' ') return at;
    token->uptime = (struct span){at, end + 1};
    return end + 2;
}

/* The usual decorators, "[date][uptime][level][tags] ", or some of them. Returns what follows. */
static inline const char *take_decorators(struct token *token, const char *at,
                                          const char *line_end) {
    if (is_date_at(at + 1, line_end) && at[1 + DATE_BYTES] == ']') {
        token->date = (struct span){at + 1, at + 2 + DATE_BYTES};
        at += 2 + DATE_BYTES;
    }
    const char *end = *at == '[' ? after_uptime(at + 1) : NULL;
    if (end && end[0] == 's' && end[1] == ']') {
        token->uptime = (struct span){at + 1, end + 2};
        at = end + 2;
    }
    if (STARTS_WITH(at, line_end, "[info]"))
        at += strlen("[info]");
    else if (STARTS_WITH(at, line_end, "[info ]") || STARTS_WITH(at, line_end, "[debug]") ||
             STARTS_WITH(at, line_end, "[trace]"))
        at += strlen("[debug]");
    bool has_tags = STARTS_WITH(at, line_end, "[gc") || STARTS_WITH(at, line_end, "[safe");
    if (has_tags && (end = memchr(at, ']', (size_t)(line_end - at))) && end[1] == ' ') at = end + 2;
    return at;
}

#endif
