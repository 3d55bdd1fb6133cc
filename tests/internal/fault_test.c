/* Whatever fails, a collection finishes, a call returns an error, and the heap stays whole. */
#include "internal/scene.h"

static void arm(struct fixture *f, enum tn_fault fault, uint64_t nth, bool for_good) {
    tn_fault_arm(&f->heap->probes, fault, (struct tn_fault_plan){nth, for_good});
}

static uint64_t fired(struct fixture *f, enum tn_fault fault) {
    return tn_fault_fired(&f->heap->probes, fault);
}

/* ---- During collections ---- */

/* As after a fork, the next collection has to start its threads. */
static void end_workers(struct fixture *f) {
    struct tn_workers *pool = &f->heap->gc->workers;
    unsigned size = pool->size;
    tn_workers_destroy(pool);
    *pool = (struct tn_workers){0};
    assert_true(tn_workers_init(pool, &f->heap->gc->world.own_threads, "tenure-worker", size));
}

/* Passes every kind of fault point, and accepts each refusal. */
static void exercise(struct fixture *f) {
    tn_thread *t = f->t;
    TN_FRAME(t, r, void *big;);
    tn_collect(t, TN_COLLECT_YOUNG);
    tn_collect(t, TN_COLLECT_CONCURRENT);
    tn_roots *roots = tn_roots_add_range(t, "none", TN_POINTER, NULL, 0);
    if (roots) tn_roots_remove(t, roots);
    r->big = tn_alloc_array(t, f->bytes_type, 9 * MB);
    tn_collect(t, TN_COLLECT_FULL);
}

static void survive(struct fixture *f, enum tn_fault first, enum tn_fault second, bool for_good) {
    tn_thread *t = start_steered(f, "-Xms8m -Xmn4m");
    struct scene *scene = tn_frame_push(t, TN_POINTER, sizeof *scene);
    build_scene(f, scene);
    end_workers(f);
    arm(f, first, first == TN_FAULT_COPY ? 100 : 1, for_good);
    arm(f, second, second == TN_FAULT_COPY ? 100 : 1, for_good);
    exercise(f);
    if (!fired(f, first) || !fired(f, second))
        fail_msg("of faults %d and %d, one did not fire", first, second);
    check_scene(f, scene);
    arm(f, first, 0, false);
    arm(f, second, 0, false);
    assert_non_null(tn_alloc_array(t, f->bytes_type, 9 * MB));
    check_scene_to_the_end(f, scene);
    stop(f);
}

static void survive_each_fault_and_pair(struct fixture *f, bool for_good) {
    for (enum tn_fault first = 0; first < TN_FAULT_KINDS; first++) {
        for (enum tn_fault second = first; second < TN_FAULT_KINDS; second++) {
            bool needs_threads = first == TN_FAULT_THREAD_START || second == TN_FAULT_THREAD_START;
            if (!needs_threads || f->collector != SERIAL) survive(f, first, second, for_good);
        }
    }
}

static void faults_that_come_once_are_survived(struct fixture *f) {
    survive_each_fault_and_pair(f, false);
}

static void faults_that_stay_are_survived(struct fixture *f) {
    survive_each_fault_and_pair(f, true);
}

/* The last copies of a pause are those that revive finalizable objects. */
static void a_copy_fails_while_finalizable_objects_are_revived(struct fixture *f) {
    tn_thread *t = start_steered(f, POISON);
    TN_FRAME(t, r, tn_queue *queue; node *list;);
    r->queue = tn_queue_new(t);
    for (uint64_t nth = 5; nth < 100; nth += 30) {
        tn_collect(t, TN_COLLECT_FULL);
        r->list = new_list(f, t, 100);
        assert_non_null(tn_reference_new(t, TN_FINAL, r->list, r->queue, NULL));
        r->list = NULL;
        arm(f, TN_FAULT_COPY, nth, true);
        tn_collect(t, TN_COLLECT_YOUNG);
        assert_true(fired(f, TN_FAULT_COPY));
        arm(f, TN_FAULT_COPY, 0, false);
        tn_reference *finalizer = tn_queue_poll(t, r->queue);
        assert_non_null(finalizer);
        assert_true(is_list(tn_reference_get(t, finalizer), 100));
    }
}

/* ---- In calls ---- */

static void calls_that_need_memory_fail_and_then_work(struct fixture *f) {
    tn_thread *t = start_steered(f, "");
    TN_FRAME(t, r, node *list;);
    r->list = new_list(f, t, 10);
    static void *slot;
    for (int works = 0; works < 2; works++) {
        arm(f, TN_FAULT_MALLOC, !works, true);
        assert_int_equal(tn_handle_new(t, r->list) != NULL, works);
        assert_last_error(t, TN_ERROR_SYSTEM, "memory");
        assert_int_equal(tn_weak_handle_new(t, r->list) != NULL, works);
        assert_int_equal(tn_roots_add_range(t, "range", TN_POINTER, &slot, 1) != NULL, works);
        assert_int_equal(tn_roots_add_code(t, "code", TN_POINTER, &slot, 1) != NULL, works);
        assert_int_equal(tn_pin(t, r->list), works);
        assert_int_equal(tn_loader_new(t, r->list) != NULL, works);
        assert_int_equal(tn_external_reserve(t, r->list, KB), works);
        assert_int_equal(stats_of(t).external_bytes, works * KB);
        collect_every_way(f, t);
        assert_true(is_list(r->list, 10));
    }
}

static void attaching_fails_and_then_works(struct fixture *f) {
    tn_detach(start_steered(f, ""));
    for (uint64_t nth = 1;; nth++) {
        arm(f, TN_FAULT_MALLOC, nth, false);
        f->t = tn_attach(f->heap, "again");
        assert_int_equal(f->t == NULL, fired(f, TN_FAULT_MALLOC));
        if (f->t) break;
    }
    arm(f, TN_FAULT_MALLOC, 0, false);
    collect_every_way(f, f->t);
    assert_int_equal(f->heap->gc->world.mutator_count, 1);
}

/* The plan for so many pins needs memory. Without it, what lies between them must still survive,
 * and the garbage elsewhere must still go. */
static void a_compaction_with_many_pins_needs_no_memory(struct fixture *f) {
    enum { PINS = 2000 };
    tn_thread *t = start(f, VERIFY);
    TN_FRAME(t, r, vector *pinned, *dropped; node *list;);
    r->pinned = new_vector(f, t, PINS);
    for (size_t i = 0; i < PINS; i++) {
        TN_SET(t, r->pinned, items[i], new_list(f, t, 20));
        assert_true(tn_pin(t, r->pinned->items[i]));
    }
    r->dropped = new_ballast(f, t, 8 * MB);
    r->list = new_list(f, t, 1000);
    const void *first = r->pinned->items[0], *last = r->pinned->items[PINS - 1];
    r->dropped = NULL;
    arm(f, TN_FAULT_MALLOC, 1, true);
    tn_collect(t, TN_COLLECT_FULL);
    assert_true(fired(f, TN_FAULT_MALLOC));
    arm(f, TN_FAULT_MALLOC, 0, false);
    assert_in_range(stats_of(t).used, 0, 6 * MB);
    assert_true(first == r->pinned->items[0] && last == r->pinned->items[PINS - 1]);
    for (size_t i = 0; i < PINS; i++) assert_true(is_list(r->pinned->items[i], 20));
    assert_true(is_list(r->list, 1000));
}

SUITE(TEST(a_compaction_with_many_pins_needs_no_memory), TEST(faults_that_come_once_are_survived),
      TEST(faults_that_stay_are_survived), TEST(a_copy_fails_while_finalizable_objects_are_revived),
      TEST(calls_that_need_memory_fail_and_then_work), TEST(attaching_fails_and_then_works))
