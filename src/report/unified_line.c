#include "report/unified_line.h"

#include <inttypes.h>
#include <string.h>

#include "os/host.h"

static void add_decoration(struct tn_line line, enum tn_tags tags, enum tn_decorator decorator) {
    struct tn_text *text = &line.page->text;
    uint64_t ns = line.time_ns, calendar_ns = line.page->calendar_epoch_ns + ns;
    switch (decorator) {
    case TN_DECORATE_TIME: tn_text_add_date(text, calendar_ns, TN_DATE_LOCAL); break;
    case TN_DECORATE_UTCTIME: tn_text_add_date(text, calendar_ns, TN_DATE_UTC); break;
    case TN_DECORATE_UPTIME: tn_text_add(text, "%.3fs", tn_seconds(ns)); break;
    case TN_DECORATE_TIMEMILLIS:
        tn_text_add(text, "%" PRIu64 "ms", calendar_ns / TN_NS_PER_MS);
        break;
    case TN_DECORATE_UPTIMEMILLIS: tn_text_add(text, "%" PRIu64 "ms", ns / TN_NS_PER_MS); break;
    case TN_DECORATE_TIMENANOS:
        tn_text_add(text, "%" PRIu64 "ns", line.page->monotonic_epoch_ns + ns);
        break;
    case TN_DECORATE_UPTIMENANOS: tn_text_add(text, "%" PRIu64 "ns", ns); break;
    case TN_DECORATE_HOSTNAME: tn_text_add(text, "%s", tn_host_name().text); break;
    case TN_DECORATE_PID: tn_text_add(text, "%d", tn_host_process_id()); break;
    case TN_DECORATE_TID: tn_text_add(text, "%d", tn_host_thread_id()); break;
    case TN_DECORATE_LEVEL: tn_text_add(text, "%s", tn_level_name(line.level)); break;
    default: tn_text_add(text, "%s", tn_tags_name(tags)); break;
    }
}

static void add_decorations(struct tn_line line, enum tn_tags tags) {
    struct tn_text *text = &line.page->text;
    for (enum tn_decorator decorator = 0; decorator < TN_DECORATOR_COUNT; decorator++) {
        if (!(line.log->decorators >> decorator & 1)) continue;
        tn_text_add(text, "[");
        size_t start = text->length;
        add_decoration(line, tags, decorator);
        int width = (int)(text->length - start), *widest = &line.log->widths[decorator];
        if (width > *widest) *widest = width;
        tn_text_add(text, "%*s]", *widest - width, "");
    }
    if (line.log->decorators) tn_text_add(text, " ");
}

void tn_line_say(struct tn_line line, enum tn_tags tags, const char *format, ...) {
    if (!tn_line_is_wanted(line, tags)) return;
    struct tn_text *text = &line.page->text;
    add_decorations(line, tags);
    if (line.gc_id) tn_text_add(text, "GC(%" PRIu64 ") ", *line.gc_id);
    va_list arguments;
    va_start(arguments, format);
    tn_text_add_list(text, format, arguments);
    va_end(arguments);
    tn_text_add(text, "\n");
}

void tn_line_say_each(struct tn_line line, enum tn_tags tags, const struct tn_text *text) {
    for (size_t at = 0, length; at < text->length; at += length + 1) {
        length = strcspn(text->bytes + at, "\n");
        tn_line_say(line, tags, "%.*s", (int)length, text->bytes + at);
    }
}
