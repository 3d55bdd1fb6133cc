/* One line of unified logging: whether the output wants it, and the decorations before it. */
#ifndef TN_REPORT_UNIFIED_LINE_H
#define TN_REPORT_UNIFIED_LINE_H

#include "report/format.h"
#include "report/xlog.h"

/* What the next lines have in common. */
struct tn_line {
    struct tn_page *page;
    struct tn_xlog *log;
    enum tn_level level;
    uint64_t time_ns;
    const uint64_t *gc_id; /* NULL outside a collection */
};

static inline struct tn_line tn_line_at(struct tn_line line, uint64_t time_ns) {
    line.time_ns = time_ns;
    return line;
}

static inline bool tn_line_is_wanted(struct tn_line line, enum tn_tags tags) {
    return line.level <= line.log->levels[tags];
}

TN_PRINTF(3) void tn_line_say(struct tn_line line, enum tn_tags tags, const char *format, ...);

/* Says each line of `text`. */
void tn_line_say_each(struct tn_line line, enum tn_tags tags, const struct tn_text *text);

#endif
