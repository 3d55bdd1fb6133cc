/* JDK 8's format, to the byte. */
#include <string.h>

#include "fixture.h"

#define TIMES " [Times: user=0.02 sys=0.01, real=0.01 secs] \n"
#define END ", 0.0123450 secs]" TIMES
#define METASPACE ", [Metaspace: 30K->30K(4096K)]"
#define METASPACE_LINE " Metaspace       used 30K, capacity 64K, committed 128K, reserved 4096K\n"
#define CLASS_SPACE_LINE "  class space    used 10K, capacity 16K, committed 32K, reserved 1024K\n"
#define REFERENCES                                                                   \
    "[SoftReference, 1 refs, 0.0000100 secs][WeakReference, 2 refs, 0.0000200 secs]" \
    "[FinalReference, 3 refs, 0.0000300 secs][PhantomReference, 4 refs, 0.0000400 secs]"
#define WEAK_HANDLES "[JNI Weak Reference, 0.0000500 secs]"
#define DESIRED "\nDesired survivor size 524288 bytes, new threshold 3 (max 15)\n"
#define AGES                                          \
    "- age   1:       1000 bytes,       1000 total\n" \
    "- age   3:     785432 bytes,     786432 total\n"

static void assert_pause(const char *options, struct tn_pause_record pause, const char *expected) {
    struct fixture *f = start(options);
    report_pause(f, pause);
    assert_int_equal(f->writes, 1);
    assert_log(f, expected);
    finish(f);
}

static void no_flag_no_log(void **state) {
    struct fixture *f = start("-XX:+UseSerialGC -XX:+PrintGCTimeStamps -XX:+PrintReferenceGC");
    assert_false(tn_reporter_wants_cpu_time(f->reporter));
    report_pause(f, young_pause());
    finish(f);
    assert_int_equal(f->writes, 0);
}

static void brief_lines(void **state) {
    assert_pause("-XX:+UseSerialGC -verbose:gc", young_pause(),
                 "[GC (Allocation Failure)  12800K->5888K(29696K), 0.0123450 secs]\n");
    assert_pause("-XX:+UseParallelGC -XX:+PrintGC -XX:-PrintGCCause", full_pause(),
                 "[Full GC 12800K->3072K(29696K), 0.0123450 secs]\n");
    assert_pause("-XX:+UseSerialGC -XX:+PrintGC", failed_promotion(),
                 "[Full GC (Allocation Failure)  12800K->3072K(29696K), 0.0123450 secs]\n");
    assert_pause("-XX:+UseConcMarkSweepGC -XX:+PrintGC", remark_pause(),
                 "[GC (CMS Final Remark)  12800K(29696K), 0.0123450 secs]\n");
}

static void serial_young(void **state) {
    assert_pause("-XX:+UseSerialGC -XX:+PrintGCDetails -XX:+PrintGCTimeStamps", young_pause(),
                 "1.500: [GC (Allocation Failure) 1.501: [DefNew: 8704K->768K(9216K), 0.0040000 "
                 "secs] 12800K->5888K(29696K)" END);
    assert_pause("-XX:+UseSerialGC -XX:+PrintGCDetails -XX:+PrintReferenceGC "
                 "-XX:+PrintTenuringDistribution",
                 young_pause(),
                 "[GC (Allocation Failure) [DefNew" REFERENCES WEAK_HANDLES DESIRED AGES
                 ": 8704K->768K(9216K), 0.0040000 secs] 12800K->5888K(29696K)" END);
    assert_pause("-XX:+UseSerialGC -XX:+PrintTenuringDistribution", young_pause(), DESIRED AGES);
}

static void serial_full(void **state) {
    const char *options = "-XX:+UseSerialGC -XX:+PrintGCDetails -XX:+PrintTenuringDistribution";
    assert_pause(options, full_pause(),
                 "[Full GC (System.gc()) [Tenured: 4096K->3072K(20480K), 0.0060000 secs] "
                 "12800K->3072K(29696K)" METASPACE END);
    struct tn_pause_record pause = failed_promotion();
    assert_pause(options, pause,
                 "[GC (Allocation Failure) [DefNew (promotion failed) : 8704K->9216K(9216K), "
                 "0.0040000 secs][Tenured: 20480K->3072K(20480K), 0.0060000 secs] "
                 "12800K->3072K(29696K)" METASPACE END);
    pause.evacuation = (struct tn_evacuation_record){.span = span_us(1501000, 20), .skipped = true};
    assert_pause(options, pause,
                 "[GC (Allocation Failure) [DefNew: 8704K->8704K(9216K), 0.0000200 secs][Tenured: "
                 "4096K->3072K(20480K), 0.0060000 secs] 12800K->3072K(29696K)" METASPACE END);
}

static void parallel(void **state) {
    struct tn_pause_record pause = young_pause();
    assert_pause("-XX:+UseParallelGC -XX:+PrintGCDetails -XX:+PrintTenuringDistribution", pause,
                 "[GC (Allocation Failure) " DESIRED
                 "[PSYoungGen: 8704K->768K(9216K)] 12800K->5888K(29696K)" END);
    pause.evacuation.failed = true;
    assert_pause("-XX:+UseParallelGC -XX:+PrintGCDetails", pause,
                 "[GC (Allocation Failure) --[PSYoungGen: 8704K->768K(9216K)] "
                 "12800K->5888K(29696K)" END);
    assert_pause("-XX:+UseParallelGC -XX:+PrintGCDetails -XX:+PrintReferenceGC", full_pause(),
                 "[Full GC (System.gc()) " REFERENCES WEAK_HANDLES "[PSYoungGen: 8704K->0K(9216K)] "
                 "[ParOldGen: 4096K->3072K(20480K)] 12800K->3072K(29696K)" METASPACE END);
    assert_pause("-XX:+UseParallelGC -XX:-UseParallelOldGC -XX:+PrintGCDetails", full_pause(),
                 "[Full GC (System.gc()) [PSYoungGen: 8704K->0K(9216K)] "
                 "[PSOldGen: 4096K->3072K(20480K)] 12800K->3072K(29696K)" METASPACE END);
}

#define CMS "-XX:+UseConcMarkSweepGC -XX:+PrintGCDetails"
#define OCCUPANCY "[YG occupancy: 8704 K (9216 K)]"
#define RESCAN "[Rescan (parallel) , 0.0030000 secs][weak refs processing"
#define AFTER_REFERENCES \
    ", 0.0002000 secs][class unloading, 0.0007000 secs][scrub string table, 0.0000500 secs]"

static void cms_marking_pauses(void **state) {
    struct tn_pause_record pause = remark_pause();
    assert_pause(CMS " -XX:+PrintReferenceGC", pause,
                 "[GC (CMS Final Remark) " OCCUPANCY RESCAN REFERENCES AFTER_REFERENCES
                 "[1 CMS-remark: 4096K(20480K)] 12800K(29696K)" END);
    pause.evacuation = young_pause().evacuation;
    pause.after = pause.evacuation.after;
    assert_pause(
        CMS, pause,
        "[GC (CMS Final Remark) " OCCUPANCY "[GC (CMS Final Remark) [ParNew: "
        "8704K->768K(9216K), 0.0040000 secs] 12800K->5888K(29696K), 0.0040000 secs]\n" RESCAN
            AFTER_REFERENCES "[1 CMS-remark: 5120K(20480K)] 5888K(29696K)" END);
    pause = remark_pause();
    pause.kind = TN_EVENT_INITIAL_MARK;
    pause.cause = TN_CAUSE_CMS_INITIAL_MARK;
    assert_pause(CMS " -XX:+PrintHeapAtGC", pause,
                 "[GC (CMS Initial Mark) [1 CMS-initial-mark: 4096K(20480K)] 12800K(29696K)" END);
}

static void cms_full(void **state) {
    struct tn_pause_record pause = failed_promotion();
    pause.full.loss = TN_CYCLE_MODE_FAILURE;
    pause.duty_cycle = 100;
    assert_pause(CMS, pause,
                 "[GC (Allocation Failure) [ParNew (promotion failed): 8704K->9216K(9216K), "
                 "0.0040000 secs][CMS (concurrent mode failure): 20480K->3072K(20480K), 0.0060000 "
                 "secs] 12800K->3072K(29696K)" METASPACE " icms_dc=100 " END);
    pause = full_pause();
    pause.full.loss = TN_CYCLE_INTERRUPTED;
    pause.full.swept = true;
    pause.remark = remark_pause().remark;
    assert_pause(CMS, pause,
                 "[Full GC (System.gc()) [CMS (concurrent mode interrupted)" OCCUPANCY RESCAN
                     AFTER_REFERENCES
                 ": 4096K->3072K(20480K), 0.0060000 secs] 12800K->3072K(29696K)" METASPACE END);
}

static void cms_phases(void **state) {
    struct tn_phase_record phase = {.phase = TN_PHASE_ABORTABLE_PRECLEAN,
                                    .span = span_us(2000000, 5018000),
                                    .active_ns = 59 * MS,
                                    .cpu = {60 * MS, 10 * MS},
                                    .timed_out = true};
    struct fixture *f = start(CMS " -XX:+PrintGCTimeStamps");
    report_phase(f, phase);
    assert_log(f, "2.000: [CMS-concurrent-abortable-preclean-start]\n"
                  " CMS: abort preclean due to time 7.018: [CMS-concurrent-abortable-preclean: "
                  "0.059/5.018 secs] [Times: user=0.06 sys=0.01, real=5.02 secs] \n");
    finish(f);
    f = start("-XX:+UseConcMarkSweepGC -XX:+PrintGC");
    report_phase(f, phase);
    assert_log(f, "");
    finish(f);
}

#define G1 "-XX:+UseG1GC -XX:+PrintGCDetails"
#define G1_SIZES                                                                      \
    "   [Eden: 12288.0K(12288.0K)->0.0B(12288.0K) Survivors: 1024.0K->2048.0K Heap: " \
    "17408.5K(65536.0K)->7168.0K(65536.0K)]"

static void g1_evacuation(void **state) {
    struct tn_pause_record pause = g1_young_pause();
    pause.starts_cycle = pause.evacuation.failed = true;
    pause.evacuation.failure_ns = 1100 * US;
    assert_pause(
        G1, pause,
        "[GC pause (G1 Evacuation Pause) (young) (initial-mark) (to-space exhausted), 0.0123450 "
        "secs]\n"
        "   [Parallel Time: 3.0 ms, GC Workers: 2]\n"
        "      [GC Worker Start (ms): Min: 1501.0, Avg: 1501.1, Max: 1501.2, Diff: 0.2]\n"
        "      [Ext Root Scanning (ms): Min: 0.2, Avg: 0.3, Max: 0.4, Diff: 0.2, Sum: 0.6]\n"
        "      [Update RS (ms): Min: 0.0, Avg: 0.2, Max: 0.4, Diff: 0.4, Sum: 0.4]\n"
        "         [Processed Buffers: Min: 0, Avg: 1.5, Max: 3, Diff: 3, Sum: 3]\n"
        "      [Scan RS (ms): Min: 0.1, Avg: 0.2, Max: 0.3, Diff: 0.2, Sum: 0.4]\n"
        "      [Code Root Scanning (ms): Min: 0.0, Avg: 0.1, Max: 0.2, Diff: 0.2, Sum: 0.2]\n"
        "      [Object Copy (ms): Min: 1.4, Avg: 1.7, Max: 2.0, Diff: 0.6, Sum: 3.4]\n"
        "      [Termination (ms): Min: 0.1, Avg: 0.3, Max: 0.5, Diff: 0.4, Sum: 0.6]\n"
        "         [Termination Attempts: Min: 1, Avg: 2.5, Max: 4, Diff: 3, Sum: 5]\n"
        "      [GC Worker Other (ms): Min: 0.0, Avg: 0.1, Max: 0.2, Diff: 0.2, Sum: 0.2]\n"
        "      [GC Worker Total (ms): Min: 2.8, Avg: 2.9, Max: 3.0, Diff: 0.2, Sum: 5.8]\n"
        "      [GC Worker End (ms): Min: 1504.0, Avg: 1504.0, Max: 1504.0, Diff: 0.0]\n"
        "   [Code Root Fixup: 0.6 ms]\n"
        "   [Clear CT: 0.7 ms]\n"
        "   [Other: 8.0 ms]\n"
        "      [Evacuation Failure: 1.1 ms]\n"
        "      [Choose CSet: 0.3 ms]\n"
        "      [Ref Proc: 0.2 ms]\n"
        "      [Ref Enq: 0.1 ms]\n"
        "      [Humongous Register: 0.4 ms]\n"
        "      [Humongous Reclaim: 0.8 ms]\n"
        "      [Free CSet: 0.9 ms]\n" G1_SIZES "\n" TIMES);
    pause.starts_cycle = false;
    pause.kind = TN_EVENT_MIXED;
    pause.before.old.used = 87 * M;
    pause.after.old.capacity = 200 * TN_GB;
    assert_pause("-XX:+UseG1GC -XX:+PrintGC", pause,
                 "[GC pause (G1 Evacuation Pause) (mixed)-- 100M->7168K(200G), 0.0123450 secs]\n");
}

static void g1_other_pauses(void **state) {
    assert_pause(
        G1, under_g1(full_pause()),
        "[Full GC (System.gc())  17408K->7168K(65536K), 0.0123450 secs]\n" G1_SIZES METASPACE
        "\n" TIMES);
    struct tn_pause_record pause = under_g1(remark_pause());
    assert_pause(G1 " -XX:+PrintGCTimeStamps", pause,
                 "1.500: [GC remark 1.506: [Finalize Marking, 0.0030000 secs] 1.509: [GC ref-proc, "
                 "0.0002000 secs] 1.510: [Unloading, 0.0007000 secs], 0.0123450 secs]\n" TIMES);
    assert_pause("-XX:+UseG1GC -XX:+PrintGC", pause, "[GC remark, 0.0123450 secs]\n");
    pause.kind = TN_EVENT_CLEANUP;
    assert_pause(G1, pause, "[GC cleanup 17408K->7168K(65536K), 0.0123450 secs]\n" TIMES);
}

static void g1_phases(void **state) {
    struct fixture *f = start("-XX:+UseG1GC -XX:+PrintGC");
    struct tn_span span = span_us(1000, 789);
    report_phase(f, (struct tn_phase_record){.phase = TN_PHASE_ROOT_REGION_SCAN, .span = span});
    report_phase(f, (struct tn_phase_record){.phase = TN_PHASE_REBUILD, .span = span});
    report_phase(f,
                 (struct tn_phase_record){.phase = TN_PHASE_MARK, .span = span, .aborted = true});
    assert_log(f, "[GC concurrent-root-region-scan-start]\n"
                  "[GC concurrent-root-region-scan-end, 0.0007890 secs]\n"
                  "[GC concurrent-mark-start]\n[GC concurrent-mark-abort]\n");
    finish(f);
}

static void heap_at_gc(void **state) {
    assert_pause(
        "-XX:+UseG1GC -XX:+PrintHeapAtGC -XX:-UseCompressedClassPointers", g1_young_pause(),
        "{Heap before GC invocations=4 (full 1):\n"
        " garbage-first heap   total 65536K, used 17408K [0x0000000010000000, "
        "0x0000000014000000, 0x0000000018000000)\n"
        "  region size 1024K, 13 young (13312K), 1 survivors (1024K)\n" METASPACE_LINE
        "Heap after GC invocations=5 (full 1):\n"
        " garbage-first heap   total 65536K, used 7168K [0x0000000010000000, "
        "0x0000000014000000, 0x0000000018000000)\n"
        "  region size 1024K, 2 young (2048K), 2 survivors (2048K)\n" METASPACE_LINE "}\n");
    struct fixture *f = start("-XX:+UseParallelGC -XX:+PrintHeapAtGC -Xmx1g");
    report_pause(f, full_pause());
    assert_has(f->log,
               "{Heap before GC invocations=5 (full 2):\n"
               " PSYoungGen      total 9216K, used 8704K [0x0000000010000000, 0x0000000010a00000, "
               "0x0000000010a00000)\n"
               "  eden space 8192K, 100% used "
               "[0x0000000010000000,0x0000000010800000,0x0000000010800000)\n"
               "  from space 1024K, 50% used "
               "[0x0000000010800000,0x0000000010880000,0x0000000010900000)\n"
               "  to   space 1024K, 0% used "
               "[0x0000000010900000,0x0000000010900000,0x0000000010a00000)\n"
               " ParOldGen       total 20480K, used 4096K [0x0000000010a00000, 0x0000000011e00000, "
               "0x0000000011e00000)\n"
               "  object space 20480K, 20% used "
               "[0x0000000010a00000,0x0000000010e00000,0x0000000011e00000)\n" METASPACE_LINE
                   CLASS_SPACE_LINE "Heap after GC invocations=5 (full 2):\n");
    finish(f);
}

static void exit_summary(void **state) {
    struct fixture *f = start("-XX:+UseSerialGC -XX:+PrintGCDetails -Xmx1g");
    finish(f);
    assert_log(f, "Heap\n"
                  " def new generation   total 9216K, used 0K [0x0000000010000000, "
                  "0x0000000010a00000, 0x0000000010a00000)\n"
                  "  eden space 8192K,   0% used [0x0000000010000000, 0x0000000010000000, "
                  "0x0000000010800000)\n"
                  "  from space 1024K,   0% used [0x0000000010800000, 0x0000000010800000, "
                  "0x0000000010900000)\n"
                  "  to   space 1024K,   0% used [0x0000000010900000, 0x0000000010900000, "
                  "0x0000000010a00000)\n"
                  " tenured generation   total 20480K, used 0K [0x0000000010a00000, "
                  "0x0000000011e00000, 0x0000000011e00000)\n"
                  "   the space 20480K,   0% used [0x0000000010a00000, 0x0000000010a00000, "
                  "0x0000000010a00000, 0x0000000011e00000)\n" METASPACE_LINE CLASS_SPACE_LINE);
    finish(f = start(CMS));
    assert_has(f->log, " par new generation   total 9216K");
    assert_has(f->log,
               " concurrent mark-sweep generation total 20480K, used 0K [0x0000000010a00000, "
               "0x0000000011e00000, 0x0000000011e00000)\n Metaspace");
}

static void safepoints(void **state) {
    struct fixture *f = start("-XX:+PrintGCApplicationStoppedTime -XX:+PrintGCTimeStamps "
                              "-XX:+PrintGCApplicationConcurrentTime");
    struct tn_safepoint_record safepoint = {"Collect", span_us(1000000, 3000), 25 * US, 1};
    tn_report_stopping(f->reporter, safepoint.span.start_ns);
    tn_report_safepoint(f->reporter, &safepoint);
    tn_report_stopping(f->reporter, 1250 * MS);
    assert_log(f,
               "1.000: Application time: 1.0000000 seconds\n"
               "1.003: Total time for which application threads were stopped: 0.0030000 seconds, "
               "Stopping threads took: 0.0000250 seconds\n"
               "1.250: Application time: 0.2470000 seconds\n");
    finish(f);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_flag_no_log), cmocka_unit_test(brief_lines),
        cmocka_unit_test(serial_young),   cmocka_unit_test(serial_full),
        cmocka_unit_test(parallel),       cmocka_unit_test(cms_marking_pauses),
        cmocka_unit_test(cms_full),       cmocka_unit_test(cms_phases),
        cmocka_unit_test(g1_evacuation),  cmocka_unit_test(g1_other_pauses),
        cmocka_unit_test(g1_phases),      cmocka_unit_test(heap_at_gc),
        cmocka_unit_test(exit_summary),   cmocka_unit_test(safepoints),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
