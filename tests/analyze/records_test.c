/* What counts as a pause, in each shape of record, and what is reported as unreadable. */
#include <stdlib.h>
#include <string.h>

#include "fixture.h"

#define YOUNG(at) at ": [GC (Allocation Failure)  9000K->1000K(20000K), 0.0100000 secs]\n"
#define BANNER                                                                                 \
    "OpenJDK 64-Bit Server VM (25.472-b08) for linux-amd64 JRE (1.8.0_472-b08), built on Oct " \
    "4 2025\n"

static const struct shape {
    const char *collector, *kind, *ms, *text;
} shapes[] = {
    {"unknown", "young", "1.500", "[GC 900K->100K(2000K), 0.0015000 secs]"},
    {"unknown", "full", "2.000", "1,250: [Full GC (System) 900K->100K(2000K), 0,0020000 secs]"},
    {"cms", "initial-mark", "1.000", "1.000: [GC 900K(2000K), 0.0010000 secs]"},
    {"cms", "young", "3.000", "1.000: [ParNew 900K->100K(2000K), 0.0030000 secs]"},
    {"serial", "full", "9.000",
     "1.000: #3: [GC (Allocation Failure) 1.000: #3: [DefNew: 90K->90K(99K), 0.001 secs]1.001: "
     "#4: [Tenured: 800K->500K(900K), 0.007 secs] 890K->500K(999K), 0.009 secs]"},
    {"cms", "full", "50.000",
     "1.000: [GC 1.000: [ParNew (promotion failed): 90K->90K(99K), 0.01 secs]1.010: [CMS1.020: "
     "[CMS-concurrent-mark: 0.1/0.2 secs] [Times: user=0.1 sys=0.0, real=0.2 secs]\n"
     " (concurrent mode failure): 800K->500K(900K), 0.03 secs] 890K->500K(999K), 0.05 secs]"},
    {"cms", "remark", "30.000",
     "1.000: [GC (CMS Final Remark) [YG occupancy: 50 K (99 K)]1.000: [GC (CMS Final Remark) "
     "1.000: [ParNew: 50K->5K(99K), 0.01 secs] 550K->505K(999K), 0.011 secs]\n1.011: [Rescan "
     "(parallel) , 0.015 secs][1 CMS-remark: 500K(900K)] 505K(999K), 0.03 secs]"},
    {"parallel", "young", "4.000",
     "1.000: [GCAdaptiveSizeStart: 1.003 collection: 1\n"
     " [PSYoungGen: 90K->9K(99K)] 90K->19K(999K), 0.004 secs]"},
    {"parallel", "full", "9.000",
     "0.999: [pre compact{Heap before GC invocations=1 (full 1):\n, 0.001 secs]\n"
     "1.000: [Full GC (Ergonomics) 1.000: [marking phase1.000: [par mark, 0.004 secs]\n"
     ", 0.005 secs]\n[PSYoungGen: 90K->0K(99K)] 900K->500K(999K), 0.009 secs]"},
    {"g1", "young-initial-mark", "2.000",
     "1.000: [GC pause (young) (initial-mark) 9M->8M(16M)1.001: [GC concurrent-mark-start]\n"
     ", 0.002 secs]"},
    {"g1", "mixed", "2.000", "1.0001.000: : [GC pause (partial) 9M->8M(16M), 0.002 secs]"},
    {"g1", "remark", "7.000", "1.000: [GC remark 1.000: [GC ref-proc, 0.005 secs], 0.007 secs]"},
    {"g1", "young", "3.000",
     "1.000: [GC pause (young)1.001: [GC concurrent-string-deduplication, 9K->1K(8K), avg 88.0%, "
     "0.0009 secs]\n, 0.003 secs]"},
    {"shenandoah", "final-mark", "4.400",
     "1.000: [Pause Final Mark (process weakrefs), start]\n"
     "1.004: [Pause Final Mark (process weakrefs), 4.400 ms]"},
    {"g1", "mixed", "1.100",
     "[2025-03-01T14:00:00.000+0100][1.000s][gc-host][7][8][info][gc] GC(4) Pause Young (Mixed) "
     "(G1 Evacuation Pause) (Evacuation Failure: Allocation) 38M->35M(40M) 1,100ms"},
    {"g1", "young-initial-mark", "5.000",
     "GC(5) Pause Initial Mark (G1 Evacuation Pause) 80M->80M(128M) 5.000ms"},
    {"unknown", "full", "7.200",
     "[1.0s] GC(3) Pause Full (Allocation Failure) 74M->10M(92M) 7.100ms\n"
     "[1.0s] GC(2) Pause Young (Allocation Failure) 74M->10M(92M) 7.200ms"},
    {"cms", "remark", "3.000",
     "GC(2) Pause Remark\nGC(3) Pause Young (CMS Final Remark)\n"
     "GC(3) Pause Young (CMS Final Remark) 53M->53M(95M) 1.000ms\n"
     "GC(2) Pause Remark 53M->53M(95M) 3.000ms"},
    {"zgc", "mark-start", "0.011",
     "[9ms][info][gc,phases] GC(0) Y: Pause Mark Start (Major) 0.011ms"},
    {"unknown", "other", "0.500", "[1.0s] GC(0) Pause Of A Future Kind 0.500ms"},
};

static void each_shape_is_one_pause(void **state) {
    (void)state;
    for (const struct shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++) {
        analyze(shape->text);
        EXPECT("/pauses/total_ms", shape->ms);
        EXPECT("/pauses/count", "1");
        EXPECT("/pauses/by_kind/0/name", shape->kind);
        EXPECT("/collector", shape->collector);
        EXPECT("/unreadable/count", "0");
    }
}

/* Counted without the parser, in the JDK 8 logs that have no pause inside another. */
static void check_count(const char *name) {
    static const char *const titles[] = {"[GC (", "[Full GC", "[GC pause", "[GC remark",
                                         "[GC cleanup"};
    if (strstr(name, "jdk25") || strstr(name, "scavenge-before")) return;
    char *text = read_sample(name);
    int expected = 0;
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        for (const char *at = text; (at = strstr(at, titles[i])); at++) expected++;
    assert_int_equal(report_number(analyze(text), "/pauses/count"), expected);
    EXPECT("/runs/count", "1");
    free(text);
}

static void samples_have_as_many_pauses_as_titles(void **state) {
    (void)state;
    for_each_sample(check_count);
}

static void expect_unreadable(const char *text, const char *pauses, const char *line) {
    analyze(text);
    EXPECT("/pauses/count", pauses);
    EXPECT("/unreadable/count", "1");
    EXPECT("/unreadable/list/0/line", line);
}

static void damaged_records_are_reported_by_line(void **state) {
    (void)state;
    expect_unreadable(YOUNG("1.000") "2.000: [Full GC 9000K->10", "1", "2");
    expect_unreadable("9K(99K), 0.001 secs] 90K->19K(999K), 0.004 secs]\n" YOUNG("2.000"), "1",
                      "1");
    expect_unreadable(YOUNG("1.000") "2.000: [GC 9K->1K(20K), ??? secs]\n" YOUNG("3.000"), "2",
                      "2");
    expect_unreadable("1.000: [GC 9K->1K(20K), -0.01 secs]\n" YOUNG("2.000"), "1", "1");
    expect_unreadable("1.000: [GC 9K->1K(20K), 99999999999999999999.0 secs]\n", "0", "1");
    expect_unreadable("GC(0) Pause Full (System.gc()) 9M->1M(20M) 1.#IOms\n"
                      "GC(1) Pause Full (System.gc()) 9M->1M(20M) 1.000ms\n",
                      "1", "1");
    expect_unreadable("GC(0) Pause Young (Normal)\nGC(0) Pause Young (Normal) 9M->", "0", "1");
    expect_unreadable("ung (Normal) 9M->1M(20M) 1.000ms\nGC(1) Pause Remark 1.000ms", "1", "1");
}

static void a_line_over_the_limit_is_skipped(void **state) {
    (void)state;
    for (int kilobytes = 1000; kilobytes <= 3000; kilobytes += 1000) {
        append(YOUNG("1.000"));
        for (int i = 0; i < kilobytes; i++) append("%1024s", "x");
        append(YOUNG("2.000") YOUNG("3.000"));
        analyze_appended();
        EXPECT("/pauses/count", kilobytes < 1024 ? "3" : "2");
        EXPECT("/unreadable/list/0/line", kilobytes < 1024 ? "" : "2");
        EXPECT("/input/lines", "3");
    }
}

static void other_output_is_not_taken_for_a_pause(void **state) {
    (void)state;
    analyze("[GC log of Tuesday]\n[GCMonitor] Pause Young objects, took 12.5ms\n" YOUNG("1.000"));
    EXPECT("/pauses/total_ms", "10.000");
    EXPECT("/unreadable/count", "0");
}

static void runs_are_told_apart(void **state) {
    (void)state;
    analyze(BANNER YOUNG("1.000") YOUNG("9.000") YOUNG("2.000") BANNER YOUNG("5.000"));
    EXPECT("/runs/count", "3");
    EXPECT("/runs/list/0/pauses/count", "2");
    EXPECT("/runs/list/0/version", "1.8.0_472-b08");
    EXPECT("/runs/list/1/line", "4");
    EXPECT("/runs/list/2/start_s", "0.000");

    analyze("OpenJDK 8 log format, written by Tenure 0.1.0\n" YOUNG("1.000") //
            "OpenJDK 8 log format, written by Tenure 0.1.0\n" YOUNG("2.000"));
    EXPECT("/runs/count", "2");
    EXPECT("/runs/list/1/version", "Tenure 0.1.0");
}

static void containers_in_one_log_do_not_mix(void **state) {
    (void)state;
    analyze("web-1  | 5.000: [GC (Allocation Failure) 5.000: [DefNew\n"
            "db-1   | 1.000: [GC pause (G1 Evacuation Pause) (young)\n"
            "web-1  | : 90K->9K(99K), 0.001 secs] 90K->19K(999K), 0.002 secs]\n"
            "db-1   | , 0.004 secs]\n");
    EXPECT("/runs/list/0/source", "web-1");
    EXPECT("/runs/list/0/collector", "serial");
    EXPECT("/runs/list/0/pauses/max_ms", "2.000");
    EXPECT("/runs/list/1/collector", "g1");
    EXPECT("/runs/list/1/pauses/max_ms", "4.000");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_shape_is_one_pause),
        cmocka_unit_test(samples_have_as_many_pauses_as_titles),
        cmocka_unit_test(damaged_records_are_reported_by_line),
        cmocka_unit_test(a_line_over_the_limit_is_skipped),
        cmocka_unit_test(other_output_is_not_taken_for_a_pause),
        cmocka_unit_test(runs_are_told_apart),
        cmocka_unit_test(containers_in_one_log_do_not_mix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
