/* A log as people really have it gives the same figures as the clean one. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "fixture.h"

/* Appends a line, which comes without its newline, in a mangled form. */
typedef void mangler(const char *line);

static void with_crlf(const char *line) { append("%s\r\n", line); }
static void with_blank_lines(const char *line) { append("%s\n\n", line); }
static void with_bom(const char *line) { append("\xEF\xBB\xBF%s\n", line); }
static void indented(const char *line) { append("   %s\n", line); }
static void joined(const char *line) { append("%s ", line); }
static void from_compose(const char *line) { append("\033[36mapp-1  |\033[0m %s\n", line); }
static void from_kubectl(const char *line) { append("2025-03-01T14:00:00.123456789Z %s\n", line); }
static void from_journald(const char *line) { append("Mar 01 14:00:00 h java[42]: %s\n", line); }
static void with_program_output(const char *line) {
    append("%s\n2025-03-01 14:00:00.123 INFO 1 --- [main] batch (7) took 12.500 s, id=[3]\n", line);
}

static void in_lower_case(const char *line) {
    for (; *line; line++) append("%c", tolower(*line));
    append("\n");
}

static void with_decimal_commas(const char *line) {
    bool is_banner = strstr(line, "JRE") || strstr(line, "Version");
    for (const char *at = line; *at; at++) {
        bool is_mark = *at == '.' && at > line && isdigit(at[-1]) && isdigit(at[1]);
        append("%c", is_mark && !is_banner ? ',' : *at);
    }
    append("\n");
}

static void with_html_arrows(const char *line) {
    for (; *line; line++) append(*line == '>' ? "&gt;" : "%c", *line);
    append("\n");
}

static void with_no_break_spaces(const char *line) {
    for (; *line; line++) append(*line == ' ' ? "\xC2\xA0" : "%c", *line);
    append("\n");
}

static void wrapped_at_words(const char *line) {
    for (int column = 0; *line; line++) {
        bool breaks = ++column > 50 && *line == ' ';
        append("%c", breaks ? '\n' : *line);
        if (breaks) column = 0;
    }
    append("\n");
}

static void wrapped_at_a_column(const char *line) {
    for (; strlen(line) > 64; line += 64) append("%.64s\n", line);
    append("%s\n", line);
}

#define MANGLER(function) \
    { #function, function }
static const struct {
    const char *name;
    mangler *mangle;
} manglers[] = {
    MANGLER(with_crlf),
    MANGLER(with_blank_lines),
    MANGLER(with_bom),
    MANGLER(indented),
    MANGLER(joined),
    MANGLER(from_compose),
    MANGLER(from_kubectl),
    MANGLER(from_journald),
    MANGLER(with_program_output),
    MANGLER(in_lower_case),
    MANGLER(with_decimal_commas),
    MANGLER(with_html_arrows),
    MANGLER(wrapped_at_words),
    MANGLER(with_no_break_spaces),
    MANGLER(wrapped_at_a_column),
};

static void check_mangled(const char *name) {
    char *clean = figures_of(analyze_sample(name));
    for (size_t i = 0; i < COUNT_OF(manglers); i++) {
        char *text = read_sample(name), *rest = text;
        append("GC log from production\n");
        for (const char *line; (line = strsep(&rest, "\n"));) manglers[i].mangle(line);
        expect_figures(analyze_appended(), clean, name, manglers[i].name);
        free(text);
    }
    free(clean);
}

static void mangling_changes_no_figure(void **state) {
    (void)state;
    for_each_sample(check_mangled);
}

static void utf16_is_read_in_both_orders(void **state) {
    (void)state;
    char *text = read_sample("g1-details.log"), *clean = figures_of(analyze(text));
    for (int is_big_endian = 0; is_big_endian <= 1; is_big_endian++) {
        append(is_big_endian ? "\xFE\xFF" : "\xFF\xFE");
        for (const char *at = text; *at; at++)
            append("%c%c", is_big_endian ? 0 : *at, is_big_endian ? *at : 0);
        char *converted = figures_of(analyze_appended());
        assert_string_equal(converted, clean);
        free(converted);
    }
    free(clean);
    free(text);
}

/* Wherever the knife falls, the two halves lose at most the record that it hit, and say so. */
static void check_cuts(const char *name) {
    char *text = read_sample(name);
    size_t length = strlen(text);
    double pauses = report_number(analyze(text), "/pauses/count");
    for (size_t cut = 1; cut < length; cut += length / 97) {
        double read = report_number(analyze_bytes(text, cut), "/pauses/count");
        double reported = report_number(current_report(), "/unreadable/count");
        read += report_number(analyze(text + cut), "/pauses/count");
        reported += report_number(current_report(), "/unreadable/count");
        if (read != pauses && (read != pauses - 1 || reported == 0))
            fail_msg("%s cut at %zu: %g of %g pauses, %g reported", name, cut, read, pauses,
                     reported);
    }
    free(text);
}

static void a_cut_loses_nothing_silently(void **state) {
    (void)state;
    check_cuts("cms-all.log");
    check_cuts("g1-details.log");
    check_cuts("jdk25-g1-gc-star.log");
    check_cuts("jdk25-parallel-gc.log");
}

static void wrapped_records_survive_the_ends_of_blocks(void **state) {
    (void)state;
    for (int i = 1; i <= 20000; i++)
        append("%d.000: [Full\nGC\n900K->100K(2000K),\n0.0010000\nsecs]\n", i);
    analyze_appended();
    EXPECT("/pauses/full", "20000");
    EXPECT("/input/lines", "100000");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mangling_changes_no_figure),
        cmocka_unit_test(utf16_is_read_in_both_orders),
        cmocka_unit_test(a_cut_loses_nothing_silently),
        cmocka_unit_test(wrapped_records_survive_the_ends_of_blocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
