/* Any bytes, read as a GC log and shown in every form. */
#include <string.h>

#include "read/lines.h"
#include "show/show.h"

struct bytes {
    const uint8_t *at;
    size_t left;
};

static ssize_t read_bytes(void *source, void *buffer, size_t room) {
    struct bytes *bytes = source;
    size_t count = room < bytes->left ? room : bytes->left;
    if (count == 0) return 0;
    memcpy(buffer, bytes->at, count);
    *bytes = (struct bytes){bytes->at + count, bytes->left - count};
    return (ssize_t)count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct gc_log *log = gc_log_create();
    log->transcript = transcript_create();
    read_log_text(log, "input", read_bytes, &(struct bytes){data, size});
    gc_log_find_runs(log);
    struct summary *summary = summarize(log, &(struct range){0}, 0);
    json_object *report = report_make(summary);

    FILE *out = must_have(fopen("/dev/null", "w"));
    show_text(out, report);
    show_explanation(out, summary);
    show_csv(out, summary);
    show_html(out, summary, report);
    fclose(out);

    json_object_put(report);
    summary_destroy(summary);
    gc_log_destroy(log);
    return 0;
}
