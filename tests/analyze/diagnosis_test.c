/* Roots and their symptoms, the shapes of live data, and the flags that follow. */
#include <stdlib.h>
#include <string.h>

#include "fixture.h"
#include "show/screen.h"

#define JDK8(flags)                                                                             \
    "OpenJDK 64-Bit Server VM (25.472-b08) for linux-amd64 JRE (1.8.0_472-b08), built on Oct\n" \
    "CommandLine flags: " flags "\n"

static void expect_flags(const char *expected) {
    char *flags = joined_text(report_at(current_report(), "/advice/flags"), "", " ");
    assert_string_equal(flags ? flags : "", expected);
    free(flags);
}

static void append_full(double at, int before_mb, int after_mb, double seconds) {
    append("%.3f: [Full GC (Ergonomics)  %dM->%dM(1000M), %.3f secs]\n", at, before_mb, after_mb,
           seconds);
}

static void the_root_comes_first_and_says_when_it_began(void **state) {
    (void)state;
    for (int i = 0; i < 20; i++) {
        append("2025-03-01T14:%02d:00.000+0100: ", i);
        append_full(1000 + i * 60, 990, i < 12 ? 500 : 985, i < 12 ? 0.1 : 40);
    }
    analyze_appended();
    assert_string_equal(finding_ids(), "heap-exhausted full-collections long-pause low-throughput");
    EXPECT("/findings/0/began/date", "2025-03-01T14:12:00.000+01:00");
    EXPECT("/findings/0/began/line", "13");
    EXPECT("/findings/0/symptoms/1", "long-pause");
    EXPECT("/findings/2/cause", "heap-exhausted");
    EXPECT("/lost_time/0/cause", "heap-full");
    expect_flags("-Xmx3g -XX:+HeapDumpOnOutOfMemoryError");
}

static void live_data_has_a_shape(void **state) {
    (void)state;
    static const struct {
        const char *shape;
        int step_s, mb[12];
    } cases[] = {
        {"flat", 3600, {300, 320, 290, 310, 300, 330, 295, 300, 315, 305, 300, 310}},
        {"growing", 3600, {100, 130, 160, 190, 220, 250, 280, 310, 340, 370, 400, 430}},
        {"growing", 3600, {200, 200, 200, 200, 200, 200, 260, 320, 380, 440, 500, 560}},
        {"growing", 3600, {100, 200, 300, 400, 500, 600, 700, 800, 900, 980, 980, 980}},
        {"start-up", 20, {50, 150, 250, 300, 300, 305, 300, 300, 302, 300, 300, 301}},
        {"plateau", 3600, {50, 150, 250, 300, 300, 305, 300, 300, 302, 300, 300, 301}},
        {"filled", 3600, {500, 700, 900, 980, 980, 980, 980, 980, 980, 980, 980, 980}},
        {"released", 3600, {100, 150, 200, 250, 300, 350, 400, 450, 500, 550, 600, 90}},
        {"falling", 3600, {600, 560, 520, 480, 440, 400, 360, 320, 280, 240, 200, 160}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (int j = 0; j < 12; j++)
            append_full((j + 1) * cases[i].step_s, 999, cases[i].mb[j], 0.1);
        analyze_appended();
        EXPECT("/live_data/shape", cases[i].shape);
        assert_int_equal(!strncmp(finding_ids(), "leak", 4), !strcmp(cases[i].shape, "growing"));
    }
}

static void a_rise_that_later_pauses_contradict_is_no_leak(void **state) {
    (void)state;
    for (int left_mb = 420; left_mb <= 920; left_mb += 500) {
        for (int hour = 1; hour <= 4; hour++) append_full(hour * 3600, 900, hour * 100, 0.1);
        append("36000.000: [GC (Allocation Failure)  990M->%dM(1000M), 0.01 secs]\n", left_mb);
        analyze_appended();
        EXPECT("/live_data/shape", left_mb == 420 ? "plateau" : "growing");
    }
}

static void zgc_gives_live_and_allocated_bytes(void **state) {
    (void)state;
    for (int id = 1; id <= 2; id++)
        append("[%d.000s] GC(%d) Y: Used: 70M (7%%) 78M (7%%) 76M (7%%) 76M (7%%) 820M (82%%) 70M "
               "(7%%)\n"
               "[%d.000s] GC(%d) Y: Live: - 28M (2%%) 27M (2%%) 14M (1%%)\n"
               "[%d.000s] GC(%d) Y: Reclaimed: - - 4M (0%%) 500M (50%%)\n"
               "[%d.000s] GC(%d) O: Live: - 100M (10%%) 100M (10%%) 100M (10%%)\n"
               "[%d.000s] GC(%d) O: Reclaimed: - - 2M (0%%) 12M (1%%)\n"
               "[%d.000s] GC(%d) Major Collection (Timer) 700M(70%%)->300M(30%%) 0.100s\n",
               id, id, id, id, id, id, id, id, id, id, id, id);
    analyze_appended();
    EXPECT("/live_data/last_kb", "131072");
    EXPECT("/allocation/total_kb", "524288");
    EXPECT("/heap/peak_kb", "839680");
}

static void stalls_count_once_against_throughput(void **state) {
    (void)state;
    analyze("[0.000s] Using The Z Garbage Collector\n"
            "[5.000s] Allocation Stall (a) 1000.000ms\n"
            "[5.000s] Allocation Stall (b) 2000.000ms\n"
            "[10.000s] Relocation Stall (a) 1000.000ms\n");
    EXPECT("/throughput/percent", "70.000");
    EXPECT("/stalls/total_ms", "4000.000");
}

static void a_little_pacing_is_routine(void **state) {
    (void)state;
    for (int ms = 2; ms <= 200; ms *= 100) {
        append("[0.000s] Using Shenandoah\n[9.000s] %d of 900 ms ( 1.0%%): <average non-zero>\n",
               ms);
        analyze_appended();
        assert_string_equal(finding_ids(), ms == 2 ? "" : "concurrent-too-late");
    }
}

static void cycles_are_futile_only_if_they_free_nothing(void **state) {
    (void)state;
    for (int freed_mb = 0; freed_mb <= 100; freed_mb += 100) {
        for (int at = 10; at < 40; at += 5)
            append("%d.000: [GC pause (young) (initial-mark) 700M->500M(1000M), 0.01 secs]\n"
                   "%d.000: [GC remark, 0.01 secs]\n"
                   "%d.000: [GC cleanup 650M->%dM(1000M), 0.01 secs]\n",
                   at, at + 2, at + 3, 650 - freed_mb);
        analyze_appended();
        assert_string_equal(finding_ids(), freed_mb ? "" : "futile-cycles");
    }
}

static void advice_knows_the_jdk_and_the_logs_own_flags(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {JDK8("-XX:+UseG1GC"), "-XX:+ParallelRefProcEnabled"},
        {JDK8("-XX:+UseG1GC -XX:+ParallelRefProcEnabled"), ""},
        {"Using G1\nVersion: 11.0.2+9 (release)\n", "-XX:+ParallelRefProcEnabled"},
        {"Using G1\nVersion: 21.0.2+9 (release)\n", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        append("%s1.000: [GC remark 1.000: [GC ref-proc, 0.9 secs], 1.0 secs]\n", cases[i][0]);
        analyze_appended();
        expect_flags(cases[i][1]);
    }
}

static void tenure_gets_its_own_advice(void **state) {
    (void)state;
    for (int is_tenure = 0; is_tenure <= 1; is_tenure++) {
        append("%s", is_tenure ? "OpenJDK 8 log format, written by Tenure 0.1.0\n" : JDK8(""));
        append("CommandLine flags: -XX:MaxHeapSize=8589934592 -XX:+UseSerialGC\n");
        for (int i = 1; i <= 9; i++) append_full(i, 900, 300, 0.2);
        analyze_appended();
        expect_flags(is_tenure ? "-XX:HeapHeadroomPercent=300" : "-Xms1g");
    }
}

/* Long young pauses ask for a smaller young generation, and frequent ones for a larger. */
static void flags_do_not_contradict_each_other(void **state) {
    (void)state;
    append(JDK8("-XX:InitialHeapSize=1073741824 -XX:MaxHeapSize=1073741824 -XX:+UseParallelGC"));
    for (int i = 1; i <= 100; i++)
        append("%d.000: [GC [PSYoungGen: 300M->9M(310M)] 400M->109M(1000M), %.1f secs]\n", i,
               i % 10 ? 0.2 : 0.5);
    analyze_appended();
    assert_string_equal(finding_ids(), "low-throughput long-pause");
    expect_flags("-Xms2g -Xmx2g -Xmn1280m");
    assert_null(strstr(report_text(current_report(), "/findings/1/next_step"), "-Xmn"));
}

static void the_heap_is_not_raised_past_the_machine(void **state) {
    (void)state;
    append(JDK8("-XX:MaxHeapSize=1073741824 -XX:+HeapDumpOnOutOfMemoryError"));
    append("Memory: 4k page, physical 2097152k(1000k free)\n");
    for (int i = 1; i <= 3; i++) append_full(i * 100, 990, 985, 0.1);
    analyze_appended();
    expect_flags("-Xmx1536m");
}

static void a_healthy_log_gets_the_heap_that_would_do(void **state) {
    (void)state;
    for (int live_mb = 100; live_mb <= 400; live_mb += 300) {
        for (int hour = 1; hour <= 9; hour++) append_full(hour * 3600, 900, live_mb, 0.1);
        analyze_appended();
        assert_string_equal(finding_ids(), "");
        expect_flags(live_mb == 100 ? "-Xms384m -Xmx384m" : "");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_root_comes_first_and_says_when_it_began),
        cmocka_unit_test(live_data_has_a_shape),
        cmocka_unit_test(a_rise_that_later_pauses_contradict_is_no_leak),
        cmocka_unit_test(zgc_gives_live_and_allocated_bytes),
        cmocka_unit_test(stalls_count_once_against_throughput),
        cmocka_unit_test(a_little_pacing_is_routine),
        cmocka_unit_test(cycles_are_futile_only_if_they_free_nothing),
        cmocka_unit_test(advice_knows_the_jdk_and_the_logs_own_flags),
        cmocka_unit_test(tenure_gets_its_own_advice),
        cmocka_unit_test(flags_do_not_contradict_each_other),
        cmocka_unit_test(the_heap_is_not_raised_past_the_machine),
        cmocka_unit_test(a_healthy_log_gets_the_heap_that_would_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
