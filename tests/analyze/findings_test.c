/* Each finding appears for its own trouble, and not for the harmless thing that resembles it. */
#include <string.h>

#include "fixture.h"

#define EXPECT_FINDINGS(ids) assert_string_equal(finding_ids(), ids)
#define EXPECT_WORDS(path, words) \
    assert_non_null(strstr(report_text(current_report(), path), words))

static void append_young(double at, double seconds) {
    append("%.3f: [GC (Allocation Failure)  500000K->100000K(1000000K), %.7f secs]\n", at, seconds);
}

static void append_full(double at, int before_mb, int after_mb) {
    append("%.3f: [Full GC (Ergonomics)  %dM->%dM(1000M), 0.1 secs]\n", at, before_mb, after_mb);
}

static void healthy_logs_have_none(void **state) {
    (void)state;
    for (int i = 1; i <= 500; i++) {
        append_young(i * 10, 0.02);
        if (i % 20 == 0) append_full(i * 10 + 5, 900, 300 + i * 7 % 50);
    }
    analyze_appended();
    EXPECT_FINDINGS("");
    analyze_sample("rotation/gc.log.1");
    EXPECT_FINDINGS("");
}

static void real_logs_show_what_their_runs_provoked(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"parallel-overhead-limit.log", "heap-exhausted"},
        {"g1-to-space-exhausted.log", "evacuation-failure"},
        {"g1-to-space-exhausted-printgc.log", "evacuation-failure"},
        {"jdk25-g1-evacuation-failure.log", "evacuation-failure"},
        {"cms-concurrent-mode-failure.log", "concurrent-too-late"},
        {"cms-promotion-failed.log", "concurrent-too-late"},
        {"g1-humongous.log", "humongous"},
        {"serial-metadata.log", "metaspace"},
        {"g1-explicit-concurrent.log", "explicit-gc"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        analyze_sample(cases[i][0]);
        if (!strstr(finding_ids(), cases[i][1])) fail_msg("%s: %s", cases[i][0], finding_ids());
    }
    analyze_sample("cms-concurrent-mode-interrupted.log");
    EXPECT_FINDINGS("explicit-gc");
}

static void check_completeness(const char *name) {
    json_object *report = analyze_sample(name);
    for (size_t i = 0; i < report_length(report, "/findings"); i++) {
        json_object *finding = report_at(report, label_of("/findings/%zu", i).text);
        assert_true(report_number(finding, "/evidence/0/line") >= 1);
        assert_non_null(strstr(report_text(finding, "/next_step"), "."));
    }
}

static void every_finding_has_a_line_and_a_next_step(void **state) {
    (void)state;
    for_each_sample(check_completeness);
}

static void exhaustion_takes_three_futile_collections_of_a_full_heap(void **state) {
    (void)state;
    static const struct {
        int count, used_mb;
        const char *ids;
    } cases[] = {{3, 980, "heap-exhausted"}, {2, 980, ""}, {3, 200, ""}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (int j = 1; j <= cases[i].count; j++)
            append_full(j * 10, cases[i].used_mb + 5, cases[i].used_mb);
        analyze_appended();
        EXPECT_FINDINGS(cases[i].ids);
    }
}

static void a_leak_is_not_a_warm_up(void **state) {
    (void)state;
    for (int hour = 0; hour < 10; hour++) append_full(hour * 3600, 900, 100 + hour * 50);
    analyze_appended();
    EXPECT_FINDINGS("leak");
    EXPECT("/live_data/kb_per_hour", "51200.000");
    EXPECT("/live_data/seconds_to_full", "32400.000");

    for (int hour = 0; hour < 10; hour++)
        append_full(hour * 3600, 900, 100 + (int)least(hour, 4) * 100);
    analyze_appended();
    EXPECT_FINDINGS("");

    for (int hour = 0; hour < 99; hour++) /* under noise several times its size */
        append_full(hour * 3600, 990, 100 + hour * 2 + hour * 7 % 5 * 150);
    analyze_appended();
    EXPECT_FINDINGS("leak");
}

static void a_long_pause_names_its_phase(void **state) {
    (void)state;
    analyze("\n1.000: [GC remark 1.000: [GC ref-proc, 0.9 secs] 1.900: [Unloading, 0.1 secs], "
            "1.0 secs]\n");
    EXPECT_FINDINGS("long-pause");
    EXPECT("/findings/0/evidence/0/line", "2");
    EXPECT_WORDS("/findings/0/summary", "900.0 ms of its 1000.0 ms in GC ref-proc");
    EXPECT_WORDS("/findings/0/next_step", "-XX:+ParallelRefProcEnabled");

    analyze("CommandLine flags: -XX:MaxGCPauseMillis=50\n1.000: [GC remark, 0.06 secs]\n");
    EXPECT_FINDINGS("long-pause");
    analyze("GC(0) Pause Mark End 31.000ms\n");
    EXPECT_FINDINGS("long-pause");
    analyze("1.000: [GC remark, 0.39 secs]\n");
    EXPECT_FINDINGS("");
}

static void a_burst_is_found_in_a_good_average(void **state) {
    (void)state;
    append_young(1, 0.01);
    for (int i = 0; i < 100; i++) append_young(5000 + i * 0.5, 0.1);
    analyze_appended();
    EXPECT_FINDINGS("low-throughput");
    EXPECT("/findings/0/evidence/0/line", "2");
    assert_true(report_number(current_report(), "/throughput/percent") > 99);
}

static void pauses_without_times_are_no_burst(void **state) {
    (void)state;
    for (int i = 0; i < 9; i++) append("[GC 9M->1M(99M), 0.3 secs]\n");
    append(
        "1.000: [GC concurrent-mark-end, 0.1 secs]\n3.000: [GC concurrent-mark-end, 0.1 secs]\n");
    analyze_appended();
    EXPECT_FINDINGS("");
}

static void survivors_that_overflow_are_premature(void **state) {
    (void)state;
    for (int overflows = 0; overflows <= 1; overflows++) {
        append("[GC [DefNew\nDesired survivor size 524288 bytes, new threshold %d (max 15)\n"
               "- age   1: %d bytes, 0 total\n"
               ": 8000K->900K(9216K), 0.002 secs] 8000K->3000K(19456K), 0.002 secs]\n",
               overflows ? 1 : 15, overflows ? 900000 : 9000);
        analyze_appended();
        EXPECT_FINDINGS(overflows ? "premature-promotion" : "");
    }
}

static void requests_on_a_timer_are_pointed_out(void **state) {
    (void)state;
    for (int hour = 1; hour <= 4; hour++)
        append("%d.000: [GC (System.gc())  9M->5M(99M), 0.01 secs]\n"
               "%d.010: [Full GC (System.gc())  5M->5M(99M), 0.1 secs]\n",
               hour * 3600, hour * 3600);
    analyze_appended();
    EXPECT_FINDINGS("explicit-gc");
    EXPECT_WORDS("/findings/0/summary", "every 60.0 min");
}

static void the_host_is_blamed_for_time_off_the_cpu(void **state) {
    (void)state;
    static const char *const cases[][2] = {{"user=0.02 sys=0.01, real=0.35", "starved-host"},
                                           {"user=0.10 sys=0.60, real=0.35", "starved-host"},
                                           {"user=0.33 sys=0.01, real=0.35", ""}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        append("1.000: [GC 9M->5M(99M), 0.35 secs] [Times: %s secs]\n", cases[i][0]);
        analyze_appended();
        EXPECT_FINDINGS(cases[i][1]);
    }
}

static void stops_are_compared_with_their_pauses(void **state) {
    (void)state;
    static const char stop[] = "Total time for which application threads were stopped";
    append("%s: 0.3000 seconds\n", stop); /* of a pause before the log began */
    append_young(1, 0.3);
    append("%s: 0.3010 seconds, Stopping threads took: 0.0001 seconds\n", stop);
    analyze_appended();
    EXPECT_FINDINGS("");

    append("%s: 0.0001 seconds\n%s: 0.3000 seconds\n", stop, stop);
    analyze_appended();
    EXPECT_FINDINGS("non-gc-stops");

    analyze("Safepoint \"Cleanup\", Time since last: 5 ns, Reaching safepoint: 250000000 ns, "
            "At safepoint: 1000 ns, Total: 250001000 ns\n");
    EXPECT_FINDINGS("non-gc-stops");
    EXPECT_WORDS("/findings/0/next_step", "-XX:+SafepointTimeout");
}

static void stalls_mean_the_collector_is_late(void **state) {
    (void)state;
    analyze("[1.000s][info][gc] Allocation Stall (pool-1 (busy)) 12.500ms\n");
    EXPECT_FINDINGS("concurrent-too-late");
    EXPECT("/stalls/total_ms", "12.500");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(healthy_logs_have_none),
        cmocka_unit_test(real_logs_show_what_their_runs_provoked),
        cmocka_unit_test(every_finding_has_a_line_and_a_next_step),
        cmocka_unit_test(exhaustion_takes_three_futile_collections_of_a_full_heap),
        cmocka_unit_test(a_leak_is_not_a_warm_up),
        cmocka_unit_test(a_long_pause_names_its_phase),
        cmocka_unit_test(a_burst_is_found_in_a_good_average),
        cmocka_unit_test(pauses_without_times_are_no_burst),
        cmocka_unit_test(survivors_that_overflow_are_premature),
        cmocka_unit_test(requests_on_a_timer_are_pointed_out),
        cmocka_unit_test(the_host_is_blamed_for_time_off_the_cpu),
        cmocka_unit_test(stops_are_compared_with_their_pauses),
        cmocka_unit_test(stalls_mean_the_collector_is_late),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
