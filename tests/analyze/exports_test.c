/* A log that went through a shipper, an export or a terminal gives the figures of the clean one. */
#include <stdlib.h>
#include <string.h>

#include "fixture.h"

struct lines {
    char *text;
    VECTOR(char *) all;
};

/* Appends the whole of a log in another form. */
typedef void exporter(char *const *lines, size_t count);

static void append_quoted(const char *line, const char *quote, const char *arrow) {
    for (; *line; line++) {
        if (*line == '"' || *line == '>')
            append("%s", *line == '"' ? quote : arrow);
        else
            append("%c", *line);
    }
}

static void append_csv(const char *line) { append_quoted(line, "\"\"", ">"); }
static void append_json(const char *line) { append_quoted(line, "\\\"", "\\u003e"); }

static void cloudwatch_csv(char *const *lines, size_t count) {
    append("\xEF\xBB\xBF@timestamp,@log,@message\r\n");
    for (size_t i = 0; i < count; i++) {
        append("%zu,1:group,\"", 1700000000000 + i);
        append_csv(lines[i]);
        append("\"\r\n");
    }
}

static void splunk_csv_newest_first(char *const *lines, size_t count) {
    append("\"_raw\";\"_time\";host;source\n");
    for (size_t i = count; i-- > 0;) {
        append("\"");
        append_csv(lines[i]);
        append("\";%zu;app01;/var/log/gc.log.%zu\n", 1700000000 + i, i / 40);
    }
}

/* Each row holds several lines. */
static void splunk_json_newest_first(char *const *lines, size_t count) {
    for (size_t first = count / 7 * 7 + 7; first > 0;) {
        first -= 7;
        append("{\"preview\":false,\"result\":{\"host\":\"app01\",\"_raw\":\"");
        for (size_t i = first; i < first + 7 && i < count; i++) {
            append_json(lines[i]);
            append("\\n");
        }
        append("\",\"_time\":\"%zu\"}}\n", 1700000000 + first);
    }
}

static void docker_json(char *const *lines, size_t count) {
    for (size_t i = 0; i < count; i++) {
        append("{\"log\":\"\\u001b[32m");
        append_json(lines[i]);
        append("\\u001b[0m\\n\",\"stream\":\"stdout\",\"time\":\"2025-03-01T14:00:00.1Z\"}\n");
    }
}

static void cloudwatch_json(char *const *lines, size_t count) {
    append("{\n  \"events\": [\n");
    for (size_t i = 0; i < count; i++) {
        append("    {\n      \"timestamp\": %zu,\n      \"message\": \"", i);
        append_json(lines[i]);
        append("\"\n    }%s\n", i + 1 < count ? "," : "");
    }
    append("  ],\n  \"nextForwardToken\": \"f/1\"\n}\n");
}

static void cloudwatch_query_newest_first(char *const *lines, size_t count) {
    append("{\"results\":[");
    for (size_t i = count; i-- > 0;) {
        append("[{\"field\":\"@timestamp\",\"value\":\"%zu\"},{\"field\":\"@message\",\"value\":\"",
               i);
        append_json(lines[i]);
        append("\"}]%s", i ? "," : "]}");
    }
}

static void list_on_one_line(char *const *lines, size_t count) {
    for (size_t i = 0; i < count; i++) {
        append("%s{\"kubernetes\":{\"pod_name\":\"web-0\"},\"message\":\"", i ? "," : "[");
        append_json(lines[i]);
        append("\"}");
    }
    append("]");
}

static void among_a_programs_json(char *const *lines, size_t count) {
    for (size_t i = 0; i < count; i++)
        append("{\"level\":\"info\",\"message\":\"ok\"}\n%s\n", lines[i]);
}

static void highlighted(char *const *lines, size_t count) {
    for (size_t i = 0; i < count; i++) {
        for (const char *at = lines[i]; *at; at++)
            append(*at == 'C' ? "\033[01;31m\033[K%c\033[m\033[K" : "%c", *at);
        append("\n");
    }
}

static void after_copytruncate(char *const *lines, size_t count) {
    for (int i = 0; i < 70000; i++) append("%c", 0);
    for (size_t i = 0; i < count; i++) append("%s\n", lines[i]);
}

static void by_stern(char *const *lines, size_t count) {
    for (size_t i = 0; i < count; i++) append("cart-6b7c9d5f4-k2m8q app %s\n", lines[i]);
}

static void csv_with_bare_returns(char *const *lines, size_t count) {
    append("message,host\r");
    for (size_t i = count; i-- > 0;) {
        append("\"");
        append_csv(lines[i]);
        append("\",app01\r");
    }
}

static void reversed(char *const *lines, size_t count) {
    for (size_t i = count; i-- > 0;) append("%s\n", lines[i]);
}

static void each_line_twice(char *const *lines, size_t count) {
    for (size_t i = 0; i < count; i++) append("%s\n%s\n", lines[i], lines[i]);
}

/* From a line with a stamp, to wherever the first delivery had got. */
static void a_stretch_twice(char *const *lines, size_t count) {
    size_t from = count / 3, to = count * 3 / 4;
    while (from < to && !strstr(lines[from], ": [GC ") && !strstr(lines[from], ") Pause ")) from++;
    for (size_t i = 0; i < to; i++) append("%s\n", lines[i]);
    for (size_t i = from; i < count; i++) append("%s\n", lines[i]);
}

#define EXPORTER(function) \
    { #function, function }
static const struct {
    const char *name;
    exporter *export;
} exporters[] = {
    EXPORTER(cloudwatch_csv),
    EXPORTER(splunk_csv_newest_first),
    EXPORTER(splunk_json_newest_first),
    EXPORTER(docker_json),
    EXPORTER(cloudwatch_json),
    EXPORTER(cloudwatch_query_newest_first),
    EXPORTER(list_on_one_line),
    EXPORTER(among_a_programs_json),
    EXPORTER(highlighted),
    EXPORTER(after_copytruncate),
    EXPORTER(by_stern),
    EXPORTER(reversed),
    EXPORTER(csv_with_bare_returns),
    EXPORTER(each_line_twice),
    EXPORTER(a_stretch_twice),
};

static struct lines lines_of(const char *sample) {
    struct lines lines = {.text = read_sample(sample)};
    for (char *rest = lines.text, *line; (line = strsep(&rest, "\n")) && rest;)
        PUSH(lines.all, line);
    return lines;
}

static void lines_destroy(struct lines *lines) {
    free(lines->text);
    free(lines->all.at);
}

static void no_export_changes_a_figure(void **state) {
    (void)state;
    static const char *const samples[] = {"cms-all.log",           "g1-all.log",
                                          "g1-heap-safepoint.log", "parallel-details.log",
                                          "serial-all.log",        "jdk25-g1-heap-safepoint.log",
                                          "jdk25-parallel-gc.log", "jdk25-serial-gc-star.log"};
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        char *clean = figures_of(analyze_sample(samples[i]));
        struct lines lines = lines_of(samples[i]);
        for (size_t j = 0; j < COUNT_OF(exporters); j++) {
            exporters[j].export(lines.all.at, lines.all.count);
            expect_figures(analyze_appended(), clean, samples[i], exporters[j].name);
        }
        lines_destroy(&lines);
        free(clean);
    }
}

/* A stable sort by time, newest first, leaves the lines of one millisecond in their order. */
static void rows_of_one_instant_may_run_forward(void **state) {
    (void)state;
    char *clean = figures_of(analyze_sample("jdk25-g1-gc-star.log"));
    struct lines lines = lines_of("jdk25-g1-gc-star.log");
    append("timestamp,message\n");
    for (size_t end = lines.all.count, first; end > 0; end = first) {
        int stamp_length = (int)strcspn(lines.all.at[end - 1], "s");
        for (first = end - 1; first > 0; first--)
            if (strncmp(lines.all.at[first - 1], lines.all.at[first], (size_t)stamp_length) != 0)
                break;
        for (size_t i = first; i < end; i++) {
            append("%.*s,\"", stamp_length - 1, lines.all.at[i] + 1);
            append_csv(lines.all.at[i]);
            append("\"\n");
        }
    }
    expect_figures(analyze_appended(), clean, "jdk25-g1-gc-star.log", "a stable sort");
    lines_destroy(&lines);
    free(clean);
}

#define PAUSE "[%d.000s] GC(%d) Pause Young 9M->1M(20M) %d.000ms"

static void lines_are_those_of_the_export(void **state) {
    (void)state;
    append("Exported on Monday\ntime,message\n3,\"" PAUSE "\"\n2,\"hello\nworld\"\n1," PAUSE "\n",
           3, 1, 5, 1, 0, 9);
    analyze_appended();
    EXPECT("/pauses/longest/0/line", "6");
    EXPECT("/pauses/longest/1/line", "3");
    EXPECT("/runs/count", "1");

    append("{\"events\": [\n{\"message\": \"x\"},\n{\"timestamp\": 1,\n\"message\": \"" PAUSE
           "\"}]}",
           1, 0, 9);
    analyze_appended();
    EXPECT("/pauses/longest/0/line", "4");
}

static void pods_are_told_apart_by_their_column(void **state) {
    (void)state;
    enum { ROWS = 9000 }; /* more than one batch */
    append("message,kubernetes.pod_name\n");
    for (int i = ROWS; i-- > 0;)
        append(PAUSE ",web-%d\n", i / 2 + i % 2 * 500, i / 2, 1 + i % 2, i % 2);
    analyze_appended();
    EXPECT("/runs/count", "2");
    EXPECT("/runs/list/0/source", "web-0");
    EXPECT("/runs/list/0/pauses/total_ms", "4500.000");
    EXPECT("/runs/list/1/pauses/total_ms", "9000.000");
    EXPECT("/missing/count", "0");

    for (int i = 0; i < 4; i++) /* a shipper's JSON within CloudWatch's */
        append("{\"@message\":\"{\\\"log\\\":\\\"" PAUSE "\\\",\\\"pod\\\":\\\"p%d\\\"}\"}\n",
               i / 2, i / 2, 1, i % 2);
    analyze_appended();
    EXPECT("/runs/list/1/source", "p1");
    EXPECT("/pauses/count", "4");
}

static void a_damaged_row_is_reported(void **state) {
    (void)state;
    append("{\"log\":\"" PAUSE "\"}\n{\"log\":\"[2.0\n{\"log\":\"" PAUSE "\"}\n", 1, 0, 1, 3, 1, 1);
    analyze_appended();
    EXPECT("/pauses/count", "2");
    EXPECT("/unreadable/list/0/line", "2");
}

static void alike_is_not_repeated(void **state) {
    (void)state;
    for (int i = 0; i < 3; i++)
        append("1.000: Total time for which application threads were stopped: 0.0000310 seconds\n");
    for (int i = 0; i < 3; i++) append("[GC 9K->1K(20K), 0.0010000 secs]\n");
    analyze_appended();
    EXPECT("/safepoints/count", "3");
    EXPECT("/pauses/count", "3");

    for (int run = 0; run < 2; run++) append("[0.004s] Using G1\n" PAUSE "\n", 1, 0, 1);
    analyze_appended();
    EXPECT("/runs/count", "2");
    EXPECT("/pauses/count", "2");
}

static void gaps_in_ids_are_missing_unless_a_cycle_explains_them(void **state) {
    (void)state;
    append("[0.500s] GC(3) Concurrent Mark Cycle 400.000ms\n" PAUSE "\n", 1, 9, 1);
    append("[1.500s] GC(10) Concurrent Mark Cycle\n" PAUSE "\n" PAUSE "\n", 2, 11, 1, 3, 13, 1);
    analyze_appended();
    EXPECT("/missing/count", "1");
    EXPECT("/missing/list/0/line", "5");
    EXPECT("/missing/list/0/reason", "GC(12) is missing");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_export_changes_a_figure),
        cmocka_unit_test(rows_of_one_instant_may_run_forward),
        cmocka_unit_test(lines_are_those_of_the_export),
        cmocka_unit_test(pods_are_told_apart_by_their_column),
        cmocka_unit_test(a_damaged_row_is_reported),
        cmocka_unit_test(alike_is_not_repeated),
        cmocka_unit_test(gaps_in_ids_are_missing_unless_a_cycle_explains_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
