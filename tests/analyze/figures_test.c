/* The figures, on logs whose answers can be worked out by hand. */
#include "fixture.h"

static void percentiles_are_by_nearest_rank(void **state) {
    (void)state;
    for (int i = 0; i < 1000; i++) { /* 1 to 1000 ms, shuffled; the even ones are full */
        int ms = i * 37 % 1000 + 1;
        append("[%sGC (%s) 9K->1K(20K), %.3f secs]\n", ms % 2 ? "" : "Full ",
               ms <= 10 ? "Rare" : "Common", ms / 1e3);
    }
    analyze_appended();
    EXPECT("/pauses/total_ms", "500500.000");
    EXPECT("/pauses/p50_ms", "500.000");
    EXPECT("/pauses/p99_ms", "990.000");
    EXPECT("/pauses/p999_ms", "999.000");
    EXPECT("/pauses/by_kind/1/name", "young");
    EXPECT("/pauses/by_kind/1/p90_ms", "899.000");
    EXPECT("/pauses/by_cause/1/name", "Rare");
    EXPECT("/pauses/by_cause/1/p95_ms", "10.000");
    EXPECT("/pauses/longest/9/ms", "991.000");
    EXPECT("/throughput/percent", ""); /* no time stamps */
}

static void the_worst_window_counts_parts_of_pauses(void **state) {
    (void)state;
    analyze("100.000: [GC 9K->1K(20K), 1.0 secs]\n"
            "200.000: [GC 9K->1K(20K), 4.0 secs]\n" /* 2 s of it are in the window */
            "256.000: [GC 9K->1K(20K), 6.0 secs]\n"
            "499.000: [GC 9K->1K(20K), 1.0 secs]\n");
    EXPECT("/seconds", "400.000");
    EXPECT("/throughput/percent", "97.000");
    EXPECT("/throughput/worst_window/percent", "86.667");
    EXPECT("/throughput/worst_window/start_s", "202.000");
    EXPECT("/throughput/worst_window/line", "2");
}

static void rates_and_the_old_generation(void **state) {
    (void)state;
    analyze("1.000: [GC [PSYoungGen: 8000K->1000K(9000K)] 8000K->3000K(29000K), 0.1 secs]\n"
            "3.000: [GC [PSYoungGen: 9000K->500K(9000K)] 11000K->3500K(29000K), 0.1 secs]\n"
            "5.000: [Full GC [PSYoungGen: 4500K->0K(9000K)] [ParOldGen: 3000K->1200K(20000K)] "
            "7500K->1200K(29000K), [Metaspace: 300K->200K(1056768K)], 0.1 secs]\n");
    EXPECT("/allocation/total_kb", "12000");
    EXPECT("/allocation/kb_per_s", "3000.000");
    EXPECT("/promotion/total_kb", "3000");
    EXPECT("/promotion/max_kb", "2000");
    EXPECT("/promotion/kb_per_s", "250.000"); /* the first pause has no interval */
    EXPECT("/old_freed/total_kb", "1800");
    EXPECT("/live_data/last_kb", "1200");
    EXPECT("/metaspace/peak_kb", "300");
    EXPECT("/metaspace/last_kb", "200");
}

static void g1_phases_count_no_time_twice(void **state) {
    (void)state;
    analyze("1.000: [GC pause (G1 Evacuation Pause) (young), 0.0200000 secs]\n"
            "   [Parallel Time: 12.0 ms, GC Workers: 2]\n"
            "      [Object Copy (ms): Min: 9.0, Avg: 11.0, Max: 13.0, Diff: 4.0, Sum: 22.0]\n"
            "      [GC Worker Total (ms): Min: 12.0, Avg: 12.0, Max: 12.0, Diff: 0.0, Sum: 24.0]\n"
            "   [Other: 8.0 ms]\n"
            "      [Ref Proc: 5.0 ms]\n"
            "   [Eden: 90.0M(90.0M)->0.0B(80.0M) Survivors: 4096.0K->6144.0K "
            "Heap: 194.0M(256.0M)->110.0M(256.0M)]\n");
    assert_int_equal(report_length(current_report(), "/phases"), 3);
    EXPECT("/phases/0/total_ms", "11.000");
    EXPECT("/phases/1/name", "Ref Proc");
    EXPECT("/phases/2/total_ms", "3.000");
    EXPECT("/promotion/total_kb", "4096");
}

static void each_workers_time_may_be_listed(void **state) {
    (void)state;
    analyze("1.000: [GC pause (young), 0.0200000 secs]\n"
            "      [Object Copy (ms):  9.0  13.0\n"
            "       Min: 9.0, Avg: 11.0, Max: 13.0, Diff: 4.0, Sum: 22.0]\n");
    EXPECT("/phases/0/total_ms", "11.000");
}

static void region_size_is_inferred_without_a_header(void **state) {
    (void)state;
    analyze("GC(9) Eden regions: 20->0(20)\nGC(9) Survivor regions: 2->3(3)\n"
            "GC(9) Old regions: 10->12\nGC(9) Humongous regions: 4->1\n"
            "GC(9) Pause Young (Normal) (G1 Evacuation Pause) 139M->61M(512M) 5.000ms\n");
    EXPECT("/promotion/total_kb", "8192");
    EXPECT("/old_freed/total_kb", "12288");
}

static void g1_cycles_end_with_their_last_mixed_pause(void **state) {
    (void)state;
    analyze("10.000: [GC pause (young) (initial-mark) 90M->60M(99M), 0.1 secs]\n"
            "11.000: [GC pause (young) 90M->62M(99M), 0.1 secs]\n"
            "12.000: [GC remark, 0.1 secs]\n"
            "13.000: [GC cleanup 70M->65M(99M), 0.1 secs]\n"
            "14.000: [GC pause (young) 90M->60M(99M), 0.1 secs]\n"
            "15.000: [GC pause (mixed) 80M->40M(99M), 0.1 secs]\n"
            "16.000: [GC pause (mixed) 60M->20M(99M), 0.1 secs]\n"
            "17.000: [GC pause (young) 90M->25M(99M), 0.1 secs]\n"
            "18.000: [GC pause (young) (initial-mark) 90M->60M(99M), 0.1 secs]\n"
            "19.000: [Full GC 99M->30M(99M), 0.1 secs]\n");
    EXPECT("/cycles/list/0/end_s", "16.100");
    EXPECT("/cycles/list/0/pauses", "5");
    EXPECT("/cycles/list/0/mixed_pauses", "2");
    EXPECT("/cycles/list/0/outcome", "completed");
    EXPECT("/cycles/list/1/outcome", "aborted");
    EXPECT("/live_data/first_kb", "20480");
    EXPECT("/live_data/last_kb", "30720");
}

static void cms_cycles_end_with_their_reset(void **state) {
    (void)state;
    analyze(
        "10.000: [GC [1 CMS-initial-mark: 800K(900K)] 810K(999K), 0.1 secs]\n"
        "12.000: [CMS-concurrent-mark: 1.500/1.900 secs]\n"
        "12.000: [GC [YG occupancy: 9 K (99 K)][1 CMS-remark: 800K(900K)] 809K(999K), 0.2 secs]\n"
        "13.000: [CMS-concurrent-sweep: 0.800/0.800 secs]\n"
        "13.500: [CMS-concurrent-reset: 0.500/0.500 secs]\n"
        "20.000: [GC 20.000: [ParNew: 90K->9K(99K), 0.1 secs] 390K->319K(999K), 0.1 secs]\n");
    EXPECT("/cycles/max_s", "3.500");
    EXPECT("/cycles/list/0/pause_ms", "300.000");
    EXPECT("/concurrent_phases/0/total_ms", "1900.000");
    EXPECT("/live_data/last_kb", "300");
}

static void survivor_ages_are_averaged(void **state) {
    (void)state;
    for (int i = 1; i <= 2; i++)
        append("[GC [DefNew\nDesired survivor size 8192 bytes, new threshold %d (max 15)\n"
               "- age   1: %d bytes, 0 total\n- age   2: 1024 bytes, 0 total\n"
               ": 90K->9K(99K), 0.1 secs] 90K->9K(999K), 0.1 secs]\n",
               i * 7, i * 2048);
    analyze_appended();
    EXPECT("/survivors/mean_threshold", "10.500");
    EXPECT("/survivors/lowest_threshold", "7");
    EXPECT("/survivors/ages/0/mean_kb", "3.000");
    EXPECT("/survivors/ages/1/max_kb", "1.000");
}

static void every_decorator_gives_the_same_time(void **state) {
    (void)state;
    static const char *const stamps[][2] = {
        {"[5.000s]", "[7.500s]"},
        {"[5000ms]", "[7500ms]"},
        {"[1740834000000ms][5000000000ns]", "[1740834002500ms][7500000000ns]"},
        {"[99000000000ns][5000000000ns]", "[101500000000ns][7500000000ns]"},
        {"[1740834000000ms]", "[1740834002500ms]"},
        {"[2025-03-30T01:59:59.000+0100]", "[2025-03-30T03:00:01.500+0200]"},
    };
    for (size_t i = 0; i < COUNT_OF(stamps); i++) {
        for (int id = 0; id < 2; id++)
            append("%s[info][gc] GC(%d) Pause Young 9M->1M(20M) 500.000ms\n", stamps[i][id], id);
        analyze_appended();
        EXPECT("/seconds", "3.000");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(percentiles_are_by_nearest_rank),
        cmocka_unit_test(the_worst_window_counts_parts_of_pauses),
        cmocka_unit_test(rates_and_the_old_generation),
        cmocka_unit_test(g1_phases_count_no_time_twice),
        cmocka_unit_test(each_workers_time_may_be_listed),
        cmocka_unit_test(region_size_is_inferred_without_a_header),
        cmocka_unit_test(g1_cycles_end_with_their_last_mixed_pause),
        cmocka_unit_test(cms_cycles_end_with_their_reset),
        cmocka_unit_test(survivor_ages_are_averaged),
        cmocka_unit_test(every_decorator_gives_the_same_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
