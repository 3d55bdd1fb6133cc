#include "report/text.h"

#include <string.h>

#include "os/host.h"

void tn_text_add_list(struct tn_text *text, const char *format, va_list arguments) {
    size_t room = text->capacity - text->length;
    int wanted = tn_host_format(text->bytes + text->length, room, format, arguments);
    if (wanted > 0) text->length += tn_min((size_t)wanted, room - 1);
}

void tn_text_add(struct tn_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    tn_text_add_list(text, format, arguments);
    va_end(arguments);
}

void tn_text_add_date(struct tn_text *text, uint64_t calendar_ns, enum tn_date_style style) {
    static const char *const separators[] = {
        [TN_DATE_LOCAL] = "T:",
        [TN_DATE_UTC] = "T:",
        [TN_DATE_PLAIN] = " :",
        [TN_DATE_FILE_NAME] = "_-",
    };
    const char *between = separators[style];
    struct tn_host_date t = tn_host_date(calendar_ns, style == TN_DATE_UTC);
    tn_text_add(text, "%04d-%02d-%02d%c%02d%c%02d%c%02d", t.year, t.month, t.day, between[0],
                t.hour, between[1], t.minute, between[1], t.second);
    if (style != TN_DATE_LOCAL && style != TN_DATE_UTC) return;
    tn_text_add(text, ".%03d%+05ld", (int)(calendar_ns / TN_NS_PER_MS % 1000),
                t.minutes_east / 60 * 100 + t.minutes_east % 60);
}

static bool skip(const char **at, const char *prefix) {
    if (strncmp(*at, prefix, strlen(prefix)) != 0) return false;
    *at += strlen(prefix);
    return true;
}

void tn_text_add_file_name(struct tn_text *text, const char *pattern, const char *pid_prefix) {
    uint64_t now = tn_host_time().calendar_ns;
    while (*pattern && !tn_text_is_full(text)) {
        if (skip(&pattern, "%p"))
            tn_text_add(text, "%s%d", pid_prefix, tn_host_process_id());
        else if (skip(&pattern, "%t"))
            tn_text_add_date(text, now, TN_DATE_FILE_NAME);
        else if (skip(&pattern, "%hn"))
            tn_text_add(text, "%s", tn_host_name().text);
        else
            tn_text_add(text, "%c", *pattern++);
    }
}
