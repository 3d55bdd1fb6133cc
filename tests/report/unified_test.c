/* Unified logging: its lines, and what -Xlog selects. */
#include <regex.h>
#include <stdio.h>
#include <string.h>

#include "fixture.h"

#define METASPACE \
    "Metaspace: 30K(128K)->30K(128K) NonClass: 20K(96K)->20K(96K) Class: 10K(32K)->10K(32K)\n"
#define YOUNG_LINE "GC(7) Pause Young (Allocation Failure) 12M->5M(29M) 12.345ms\n"

/* Without the lines logged at the start. */
static struct fixture *started(const char *options) {
    struct fixture *f = start(options);
    if (!f->reporter) fail_msg("%s", f->error.message);
    take_log(f);
    return f;
}

static void assert_pause(const char *options, struct tn_pause_record pause, const char *expected) {
    struct fixture *f = started(options);
    report_pause(f, pause);
    assert_log(f, expected);
    finish(f);
}

static void start_and_exit(void **state) {
    struct fixture *f = start("-XX:+UseG1GC -Xms64m -Xmx1g -Xlog:gc*::tags");
    assert_true(tn_reporter_wants_cpu_time(f->reporter));
    finish(f);
    assert_has(f->log, "[gc] Using G1\n[gc,init] Version: Tenure ");
    assert_has(f->log, "[gc,init] Heap Region Size: 1M\n[gc,init] Heap Initial Capacity: 64M\n"
                       "[gc,init] Heap Max Capacity: 1G\n");
    assert_has(f->log, "[gc,exit] Heap\n[gc,exit]  garbage-first heap   total 65536K, used 0K");
}

static void young_collection(void **state) {
    assert_pause("-XX:+UseSerialGC -Xlog:gc", young_pause(), "[1.512s][info][gc] " YOUNG_LINE);
    assert_pause("-XX:+UseSerialGC -Xmx1g -Xlog:gc*", young_pause(),
                 "[1.500s][info][gc,start] GC(7) Pause Young (Allocation Failure)\n"
                 "[1.512s][info][gc,heap ] GC(7) DefNew: 8704K(9216K)->768K(9216K) Eden: "
                 "8192K(8192K)->0K(8192K) From: 512K(1024K)->768K(1024K)\n"
                 "[1.512s][info][gc,heap ] GC(7) Tenured: 4096K(20480K)->5120K(20480K)\n"
                 "[1.512s][info][gc,metaspace] GC(7) " METASPACE
                 "[1.512s][info][gc          ] " YOUNG_LINE
                 "[1.512s][info][gc,cpu      ] GC(7) User=0.02s Sys=0.01s Real=0.01s\n");
}

static void full_collection(void **state) {
    struct tn_pause_record pause = failed_promotion();
    pause.full.loss = TN_CYCLE_MODE_FAILURE;
    assert_pause("-XX:+UseConcMarkSweepGC -Xlog:gc,gc+phases,gc+promotion::uptime", pause,
                 "[1.505s] GC(7) Promotion failed\n"
                 "[1.506s] GC(7) Concurrent mode failure\n"
                 "[1.508s] GC(7) Phase 1: Mark live objects 2.000ms\n"
                 "[1.509s] GC(7) Phase 2: Compute new object addresses 1.000ms\n"
                 "[1.510s] GC(7) Phase 3: Adjust pointers 1.000ms\n"
                 "[1.512s] GC(7) Phase 4: Move objects 2.000ms\n"
                 "[1.512s] GC(7) Pause Full (Allocation Failure) 12M->3M(29M) 12.345ms\n");
}

static void g1_evacuation(void **state) {
    struct tn_pause_record pause = g1_young_pause();
    pause.starts_cycle = pause.evacuation.failed = true;
    assert_pause("-XX:+UseG1GC -Xmx1g -XX:ParallelGCThreads=4 -Xlog:gc*::none", pause,
                 "GC(7) Pause Young (Concurrent Start) (G1 Evacuation Pause)\n"
                 "GC(7) Using 2 workers of 4 for evacuation\n"
                 "GC(7)   Pre Evacuate Collection Set: 0.70ms\n"
                 "GC(7)   Merge Heap Roots: 0.50ms\n"
                 "GC(7)   Evacuate Collection Set: 3.00ms\n"
                 "GC(7)   Post Evacuate Collection Set: 3.30ms\n"
                 "GC(7)   Other: 4.84ms\n"
                 "GC(7) Eden regions: 12->0(12)\n"
                 "GC(7) Survivor regions: 1->2(2)\n"
                 "GC(7) Old regions: 5->5\n"
                 "GC(7) Humongous regions: 0->0\n"
                 "GC(7) " METASPACE
                 "GC(7) Pause Young (Concurrent Start) (G1 Evacuation Pause) (Evacuation Failure: "
                 "Allocation) 17M->7M(64M) 12.345ms\n"
                 "GC(7) User=0.02s Sys=0.01s Real=0.01s\n");
}

static void concurrent_cycles(void **state) {
    struct tn_phase_record mark = {.phase = TN_PHASE_MARK, .id = 8, .span = span_us(1000, 2000)};
    struct tn_phase_record last = {
        .phase = TN_PHASE_CLEANUP, .id = 8, .span = span_us(9000, 500), .ends_cycle = true};
    struct fixture *f = started("-XX:+UseG1GC -Xlog:gc,gc+marking::none");
    report_phase(f, mark);
    report_phase(f, last);
    mark.id = 9;
    mark.aborted = true;
    report_phase(f, mark);
    assert_log(f, "GC(8) Concurrent Mark Cycle\nGC(8) Concurrent Mark\n"
                  "GC(8) Concurrent Mark 2.000ms\nGC(8) Concurrent Cleanup for Next Mark\n"
                  "GC(8) Concurrent Cleanup for Next Mark 0.500ms\n"
                  "GC(8) Concurrent Mark Cycle 8.500ms\n"
                  "GC(9) Concurrent Mark Cycle\nGC(9) Concurrent Mark\n"
                  "GC(9) Concurrent Mark 2.000ms\nGC(9) Concurrent Mark Abort\n"
                  "GC(9) Concurrent Mark Cycle 2.000ms\n");
    finish(f);

    f = started("-XX:+UseConcMarkSweepGC -Xlog:gc::none");
    report_pause(f, remark_pause());
    last.phase = TN_PHASE_RESET;
    report_phase(f, last);
    assert_log(f, "GC(7) Pause Remark 12M->12M(29M) 12.345ms\n"
                  "GC(8) Concurrent Reset\nGC(8) Concurrent Reset 0.500ms\n");
    finish(f);
}

static void safepoints(void **state) {
    struct fixture *f = started("-Xlog:safepoint");
    tn_report_safepoint(f->reporter, &(struct tn_safepoint_record){"A", span_us(1000, 1000), 0, 1});
    take_log(f);
    tn_report_safepoint(f->reporter, &(struct tn_safepoint_record){"B", span_us(5000, 30), 7, 1});
    assert_log(f,
               "[0.005s][info][safepoint] Safepoint \"B\", Time since last: 3000000 ns, Reaching "
               "safepoint: 7 ns, At safepoint: 29993 ns, Total: 30000 ns\n");
    finish(f);
}

#define DESIRED "GC(7) Desired survivor size 524288 bytes, new threshold 3 (max threshold 15)\n"

static void selections(void **state) {
    static const char *const cases[][2] = {
        {"-Xlog:gc+age::none", ""},
        {"-Xlog:age+GC=Debug::none", DESIRED},
        {"-Xlog:age*=trace::none", DESIRED "GC(7) Age table:\n"
                                           "GC(7) - age   1:       1000 bytes,       1000 total\n"
                                           "GC(7) - age   3:     785432 bytes,     786432 total\n"},
        {"-Xlog:gc::none -Xlog:gc+age=debug:stdout", DESIRED YOUNG_LINE},
        {"-Xlog:all=trace,gc*=off,gc::none", YOUNG_LINE},
        {"-Xlog:gc=warning", ""},
        {"-Xlog -Xlog:disable", ""},
        {"-Xlog:gc* -Xlog:disable -Xlog:gc::none", YOUNG_LINE},
        {"-Xlog:gc,class+load,gc+ergo*=trace::none", YOUNG_LINE},
    };
    for (size_t i = 0; i < TN_COUNT_OF(cases); i++) {
        char options[128];
        snprintf(options, sizeof options, "-XX:+UseSerialGC %s", cases[i][0]);
        assert_pause(options, young_pause(), cases[i][1]);
    }
}

static void decorators_come_in_a_fixed_order(void **state) {
    struct fixture *f = started("-XX:+UseSerialGC -Xlog:gc::tg,l,ti,p,hn,un,tn,um,tm,u,utc,time");
    report_pause(f, young_pause());
    regex_t shape;
    assert_int_equal(
        regcomp(&shape,
                "^\\[[-0-9]{10}T[0-9:]{8}\\.[0-9]{3}[-+][0-9]{4}]\\[[-0-9T:.]{23}\\+0000]"
                "\\[1.512s]\\[[0-9]{13}ms]\\[1512ms]\\[[0-9]+ns]\\[1512345000ns]"
                "\\[[^]]+]\\[[0-9]+]\\[[0-9]+]\\[info]\\[gc] GC\\(7\\) Pause",
                REG_EXTENDED | REG_NOSUB),
        0);
    if (regexec(&shape, f->log, 0, NULL, 0) != 0) fail_msg("%s", f->log);
    regfree(&shape);
    finish(f);
}

static void the_longest_record_fits(void **state) {
    struct fixture *f = started("-XX:+UseG1GC -Xlog:all=trace::tg,l,ti,p,hn,un,tn,um,tm,u,utc,t");
    struct tn_pause_record pause = g1_young_pause();
    for (unsigned age = 1; age < TN_AGES; age++) pause.evacuation.tenuring.bytes_by_age[age] = age;
    report_pause(f, pause);
    assert_has(f->log, "GC(7)     Object Copy (ms): Min: 1.4, Avg: 1.7, Max: 2.0, Diff: 0.6, Sum: "
                       "3.4, Workers: 2\n");
    assert_has(f->log, "GC(7) Ref Counts: Soft: 1 Weak: 2 Final: 3 Phantom: 4\n");
    assert_has(f->log, "Real=0.01s\n");
    finish(f);
}

static void bad_syntax_is_refused(void **state) {
    static const char *const cases[][2] = {
        {"-Xlog:gc=loud", "'loud' is not off, error"},
        {"-Xlog:gc=", "'' is not off, error"},
        {"-Xlog:gc,,safepoint", "names no tags"},
        {"-Xlog:gc::colour", "'colour' is not one of the decorators"},
        {"-Xlog:gc:path=x.log", "'path=x.log' is not stdout, stderr or file="},
        {"-Xlog:gc:file=", "needs a file name"},
        {"-Xlog:gc:stdout::filecount=2", "applies only to a file"},
        {"-Xlog:gc:x.log::files=2", "'files=2' is not filecount"},
        {"-Xlog:gc:x.log::filecount", "needs a number"},
        {"-Xlog:gc:x.log::filecount=-1", "needs a number"},
        {"-Xlog:gc:x.log::filecount=1001", "is more than 1000"},
        {"-Xlog:gc:x.log::filesize=1X", "needs a number"},
        {"-Xlog:gc:x.log::filesize=99999999999999999G", "needs a number"},
    };
    for (size_t i = 0; i < TN_COUNT_OF(cases); i++) {
        struct fixture *f = start(cases[i][0]);
        assert_null(f->reporter);
        assert_int_equal(f->error.status, TN_ERROR_FLAGS);
        assert_has(f->error.message, cases[i][0]);
        assert_has(f->error.message, cases[i][1]);
        finish(f);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(start_and_exit),
        cmocka_unit_test(young_collection),
        cmocka_unit_test(full_collection),
        cmocka_unit_test(g1_evacuation),
        cmocka_unit_test(concurrent_cycles),
        cmocka_unit_test(safepoints),
        cmocka_unit_test(selections),
        cmocka_unit_test(decorators_come_in_a_fixed_order),
        cmocka_unit_test(the_longest_record_fits),
        cmocka_unit_test(bad_syntax_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
