/* Text built in memory that the caller provides. Numbers look the same in every locale, nothing is
 * allocated, and what does not fit is left out. */
#ifndef TN_REPORT_TEXT_H
#define TN_REPORT_TEXT_H

#include <stdarg.h>

#include "base/compiler.h"

struct tn_text {
    char *bytes; /* ends in a zero byte once anything has been added */
    size_t length, capacity;
};

#define TN_TEXT_IN(array) ((struct tn_text){.bytes = (array), .capacity = sizeof(array)})

TN_PRINTF(2) void tn_text_add(struct tn_text *text, const char *format, ...);
__attribute__((format(printf, 2, 0))) void tn_text_add_list(struct tn_text *text,
                                                            const char *format, va_list arguments);

static inline bool tn_text_is_full(const struct tn_text *text) {
    return text->length == text->capacity - 1;
}

enum tn_date_style {
    TN_DATE_LOCAL,     /* 2026-01-31T23:59:59.123+0100 */
    TN_DATE_UTC,       /* 2026-01-31T22:59:59.123+0000 */
    TN_DATE_PLAIN,     /* 2026-01-31 23:59:59 */
    TN_DATE_FILE_NAME, /* 2026-01-31_23-59-59 */
};

void tn_text_add_date(struct tn_text *text, uint64_t calendar_ns, enum tn_date_style style);

/* Adds `pattern` with %p as `pid_prefix` and the process id, %t as the time and %hn as the host. */
void tn_text_add_file_name(struct tn_text *text, const char *pattern, const char *pid_prefix);

static inline double tn_seconds(uint64_t ns) { return (double)ns / 1e9; }
static inline double tn_millis(uint64_t ns) { return (double)ns / 1e6; }

#endif
