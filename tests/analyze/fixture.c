#include "fixture.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "read/lines.h"

static json_object *report;
static VECTOR(char) appended;

static ssize_t read_stream(void *stream, void *buffer, size_t bytes) {
    return (ssize_t)fread(buffer, 1, bytes, stream);
}

json_object *analyze_bytes(const char *bytes, size_t length) {
    FILE *stream = must_have(fmemopen((void *)bytes, length, "r"));
    struct gc_log *log = gc_log_create();
    read_log_text(log, "test.log", read_stream, stream);
    fclose(stream);
    gc_log_find_runs(log);
    struct summary *summary = summarize(log, &(struct range){0}, 0);
    json_object_put(report);
    report = report_make(summary);
    summary_destroy(summary);
    gc_log_destroy(log);
    return report;
}

json_object *analyze(const char *text) { return analyze_bytes(text, strlen(text)); }

json_object *analyze_sample(const char *name) {
    char *text = read_sample(name);
    analyze(text);
    free(text);
    return report;
}

void append(const char *format, ...) {
    enum { MAX_BYTES = 4096 };
    RESERVE(appended, MAX_BYTES);
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(appended.at + appended.count, MAX_BYTES, format, arguments);
    va_end(arguments);
    assert_in_range(length, 0, MAX_BYTES - 1);
    appended.count += (size_t)length;
}

json_object *analyze_appended(void) {
    size_t length = appended.count;
    appended.count = 0;
    return analyze_bytes(appended.at, length);
}

char *read_sample(const char *name) {
    char *path = text_of("%s/%s", SAMPLE_LOGS, name), *text = NULL;
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    assert_true(getdelim(&text, &(size_t){0}, '\0', file) > 0);
    fclose(file);
    free(path);
    return text;
}

void for_each_sample(void (*check)(const char *name)) {
    glob_t found;
    assert_int_equal(glob(SAMPLE_LOGS "/*.log", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) check(found.gl_pathv[i] + sizeof SAMPLE_LOGS);
    globfree(&found);
}

json_object *current_report(void) { return report; }

const char *finding_ids(void) {
    static char ids[512];
    char *end = ids;
    *end = '\0';
    for (size_t i = 0; i < report_length(report, "/findings"); i++)
        end += sprintf(end, "%s%s", i ? " " : "",
                       report_text(report, label_of("/findings/%zu/id", i).text));
    return ids;
}

char *figures_of(json_object *actual) {
    static const char *const paths[] = {
        "/collector",    "/seconds",    "/pauses/by_kind",   "/throughput/percent",
        "/heap",         "/allocation", "/promotion",        "/old_freed",
        "/live_data",    "/metaspace",  "/survivors",        "/cycles/mean_s",
        "/cpu",          "/safepoints", "/unreadable/count", "/missing/count",
        "/advice/flags", "/runs/count", "/phases/0/total_ms"};
    char *figures = text_of("%s", finding_ids());
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        char *before = figures;
        figures = text_of("%s\n%s %s", before, paths[i], report_text(actual, paths[i]));
        free(before);
    }
    return figures;
}

void expect_figures(json_object *actual, const char *clean, const char *sample, const char *form) {
    char *figures = figures_of(actual);
    size_t same = 0; /* up to the line that differs */
    for (size_t at = 0; clean[at] && clean[at] == figures[at]; at++)
        if (clean[at] == '\n') same = at + 1;
    if (strcmp(figures, clean) != 0)
        fail_msg("%s, %s:\n%.200s\nis not\n%.200s", sample, form, figures + same, clean + same);
    free(figures);
}
