/* Where cycles begin and end, when the log's start or the collector makes that less than plain. */
#include "fixture.h"

static void only_the_first_cycle_can_be_partial(void **state) {
    (void)state;
    analyze("12.000: [GC concurrent-mark-end, 1.500 secs]\n"
            "12.000: [GC remark, 0.1 secs]\n"
            "13.000: [GC cleanup 70M->65M(99M), 0.1 secs]\n"
            "20.000: [GC pause (young) (initial-mark) 90M->60M(99M), 0.1 secs]\n"
            "21.000: [GC remark, 0.1 secs]\n"
            "21.900: [GC cleanup 70M->65M(99M), 0.1 secs]\n"
            "23.000: [Full GC 99M->30M(99M), 0.1 secs]\n"
            "24.000: [GC concurrent-cleanup-end, 0.001 secs]\n");
    EXPECT("/cycles/count", "2");
    EXPECT("/cycles/list/0/partial", "true");
    EXPECT("/cycles/list/0/start_s", "10.500");
    EXPECT("/cycles/list/0/outcome", "completed");
    EXPECT("/cycles/list/1/partial", "false");
    EXPECT("/cycles/max_s", "2.000");
}

static void zgc_runs_minor_cycles_inside_a_major_one(void **state) {
    (void)state;
    analyze("[1.000s] GC(0) Y: Pause Mark Start (Major) 0.010ms\n"
            "[1.100s] GC(0) Y: Pause Relocate Start 0.010ms\n"
            "[2.000s] GC(1) y: Pause Mark Start 0.010ms\n"
            "[2.500s] GC(1) Minor Collection (Allocation Rate) 9M(9%)->5M(5%) 0.500s\n"
            "[3.000s] GC(2) y: Pause Mark Start 0.010ms\n"
            "[3.500s] GC(0) O: Pause Mark End 0.010ms\n"
            "[4.000s] GC(0) Major Collection (Warmup) 9M(9%)->5M(5%) 3.000s\n");
    EXPECT("/cycles/count", "3");
    EXPECT("/cycles/list/0/pauses", "3");
    EXPECT("/cycles/list/0/end_s", "4.000");
    EXPECT("/cycles/list/1/end_s", "2.500");
    EXPECT("/cycles/list/2/outcome", "unfinished");
}

static void a_degenerated_pause_aborts_shenandoahs_cycle(void **state) {
    (void)state;
    analyze("[1.000s] GC(0) Pause Init Mark 0.010ms\n"
            "[1.200s] GC(0) Pause Final Mark 0.010ms\n"
            "[1.400s] GC(0) Pause Final Update Refs 0.010ms\n"
            "[2.000s] GC(1) Concurrent reset 0.100ms\n"
            "[2.000s] GC(1) Pause Init Mark 0.010ms\n"
            "[2.900s] GC(2) Pause Degenerated GC (Mark) 90M->50M(99M) 500.000ms\n");
    EXPECT("/cycles/count", "2");
    EXPECT("/cycles/list/0/outcome", "completed");
    EXPECT("/cycles/list/0/partial", "false");
    EXPECT("/cycles/list/1/outcome", "aborted");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_first_cycle_can_be_partial),
        cmocka_unit_test(zgc_runs_minor_cycles_inside_a_major_one),
        cmocka_unit_test(a_degenerated_pause_aborts_shenandoahs_cycle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
