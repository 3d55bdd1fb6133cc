/* Everything that can come between the steps of a cycle, at each of its breakpoints. */
#include <unistd.h>

#include "internal/scene.h"
#include "support/process.h"

typedef void interruption_fn(struct fixture *f, struct scene *scene);

static void interrupt_at(struct fixture *f, enum tn_breakpoint point, const char *flags,
                         interruption_fn *interrupt, bool completes) {
    tn_thread *t = start_steered(f, flags);
    struct scene *scene = tn_frame_push(t, TN_POINTER, sizeof *scene);
    build_scene(f, scene);
    start_cycle_and_hold(f, point);
    interrupt(f, scene);
    assert_int_equal(tn_cycle_is_live(f->heap->gc->cycle), completes);
    finish_cycle(f);
    if (completes) assert_int_equal(stats_of(t).concurrent_cycles, 1);
    check_scene_to_the_end(f, scene);
    stop(f);
}

static void collect_young_twice(struct fixture *f, struct scene *scene) {
    for (size_t stride = 2; stride < 4; stride++) {
        renew_lists(f, scene, stride);
        tn_collect(f->t, TN_COLLECT_YOUNG);
    }
}

static void young_pauses_leave_a_cycle_going(struct fixture *f) {
    EACH_BREAKPOINT (point, f)
        interrupt_at(f, *point, POISON "-XX:MaxTenuringThreshold=1", collect_young_twice, true);
}

static void fail_to_evacuate(struct fixture *f, struct scene *scene) {
    renew_lists(f, scene, 3);
    tn_fault_arm(&f->heap->probes, TN_FAULT_COPY, (struct tn_fault_plan){500, true});
    tn_collect(f->t, TN_COLLECT_YOUNG);
    assert_true(tn_fault_fired(&f->heap->probes, TN_FAULT_COPY));
    tn_fault_arm(&f->heap->probes, TN_FAULT_COPY, (struct tn_fault_plan){0});
}

/* Under CMS, a full collection follows. */
static void a_failed_evacuation_loses_nothing(struct fixture *f) {
    EACH_BREAKPOINT (point, f)
        interrupt_at(f, *point, POISON, fail_to_evacuate, f->collector == G1);
}

static void collect_fully(struct fixture *f, struct scene *scene) {
    renew_lists(f, scene, 3);
    tn_collect(f->t, TN_COLLECT_FULL);
    assert_false(f->t->marking);
    if (f->collector == CMS) assert_true(log_has(f, "(concurrent mode interrupted)"));
    collect_young_twice(f, scene); /* while the cycle's thread has yet to hear of it */
}

static void a_full_collection_aborts_a_cycle(struct fixture *f) {
    EACH_BREAKPOINT (point, f)
        interrupt_at(f, *point, POISON "-XX:+PrintGCDetails", collect_fully, false);
}

static void run_out_of_room(struct fixture *f, struct scene *scene) {
    (void)scene;
    TN_FRAME(f->t, r, node *head;);
    while (stats_of(f->t).full_collections < 2) {
        node *n = new_node(f, f->t, 0);
        TN_INIT(f->t, n, next, r->head);
        r->head = n;
        TN_SET(f->t, r->head, other, new_bytes(f, f->t, 16 * KB));
    }
    assert_true(log_has(f, "(concurrent mode failure)"));
}

#define SMALL_CMS "-Xmx8m -Xmn3m -XX:+PrintGCDetails -XX:CMSScheduleRemarkEdenSizeThreshold=0 "

static void concurrent_mode_fails_in_each_phase(struct fixture *f) {
    EACH_BREAKPOINT (point, f) {
        interrupt_at(f, *point, SMALL_CMS, run_out_of_room, false);
        interrupt_at(f, *point, SMALL_CMS "-XX:CMSFullGCsBeforeCompaction=1", run_out_of_room,
                     false);
    }
}

static void fill_eden_a_little_then_run_out(struct fixture *f, struct scene *scene) {
    churn(f, f->t, 64 * KB);
    run_to(f, TN_AT_ABORTABLE_PRECLEAN);
    run_out_of_room(f, scene);
}

static void concurrent_mode_fails_in_abortable_preclean(struct fixture *f) {
    interrupt_at(f, TN_AT_MARK_END, SMALL_CMS, fill_eden_a_little_then_run_out, false);
}

static void fork_and_check_child(struct fixture *f, struct scene *scene) {
    tn_fork_prepare(f->t);
    pid_t child = fork_test();
    if (!child) {
        tn_fork_child(f->t);
        /* ThreadSanitizer cannot follow a thread that the child of a threaded process starts. */
        if (SANITIZED)
            tn_fault_arm(&f->heap->probes, TN_FAULT_THREAD_START, (struct tn_fault_plan){1, true});
        assert_false(f->t->marking);
        collect_young_twice(f, scene);
        check_scene_to_the_end(f, scene);
        _exit(0);
    }
    tn_fork_parent(f->t);
    assert_int_equal(wait_for_child(child).exit_status, 0);
}

static void a_fork_aborts_the_cycle_in_the_child_alone(struct fixture *f) {
    EACH_BREAKPOINT (point, f) interrupt_at(f, *point, POISON, fork_and_check_child, true);
}

static void destroying_the_heap_ends_a_cycle(struct fixture *f) {
    EACH_BREAKPOINT (point, f) {
        tn_thread *t = start_steered(f, "");
        build_scene(f, tn_frame_push(t, TN_POINTER, sizeof(struct scene)));
        start_cycle_and_hold(f, *point);
        size_t threads = thread_count();
        stop(f);
        for (int naps = 0; thread_count() >= threads; naps++) { /* /proc lags behind a join */
            assert_true(naps < 30000);
            usleep(1000);
        }
    }
}

SUITE(TEST_ON(G1 | CMS, young_pauses_leave_a_cycle_going),
      TEST_ON(G1 | CMS, a_failed_evacuation_loses_nothing),
      TEST_ON(G1 | CMS, a_full_collection_aborts_a_cycle),
      TEST_ON(CMS, concurrent_mode_fails_in_each_phase),
      TEST_ON(CMS, concurrent_mode_fails_in_abortable_preclean),
      TEST_ON(G1 | CMS, a_fork_aborts_the_cycle_in_the_child_alone),
      TEST_ON(G1 | CMS, destroying_the_heap_ends_a_cycle))
