/* CMS's free lists, its schedule for the remark, and its variants. */
#include "collector/cms/cms.h"
#include "internal/scene.h"

#define DETAILS " -XX:+PrintGCDetails "

static struct tn_generations *generations(const struct fixture *f) {
    return tn_generations_of(f->heap->gc);
}

/* Fills old with arrays of 16 KB, and lets a cycle free every other one. */
static vector *fragment_old(struct fixture *f) {
    tn_thread *t = f->t;
    TN_FRAME(t, r, vector *ballast;);
    r->ballast = new_ballast(f, t, tn_space_capacity(&generations(f)->old) - 256 * KB);
    tn_collect(t, TN_COLLECT_FULL);
    for (size_t i = 0; i < r->ballast->array.length; i += 2) TN_SET(t, r->ballast, items[i], NULL);
    tn_collect(t, TN_COLLECT_CONCURRENT);
    start_cycle_and_hold(f, TN_AT_MARK_START); /* so that no other sweep changes the free lists */
    return r->ballast;
}

#define FRAGMENTED DETAILS "-Xmx12m -Xmn4m -XX:MaxTenuringThreshold=0 "

static void fragmentation_fails_a_promotion_until_old_is_compacted(struct fixture *f) {
    tn_thread *t = start_steered(f, FRAGMENTED);
    const struct tn_space *old = &generations(f)->old;
    TN_FRAME(t, r, vector *ballast; bytes *big;);
    r->ballast = fragment_old(f);
    r->big = new_bytes(f, t, MB);
    assert_true(is_young(f, r->big));
    assert_true(tn_space_free(old) > 3 * MB);
    assert_true(tn_space_largest_free(old) < MB);
    assert_false(log_has(f, "promotion failed"));

    tn_collect(t, TN_COLLECT_YOUNG);
    assert_true(log_has(f, "(promotion failed)"));
    assert_false(is_young(f, r->big));
    assert_int_equal(old->hole_bytes, 0);
    assert_true(tn_space_largest_free(old) > 2 * MB);
}

static void a_sweeping_full_collection_moves_nothing(struct fixture *f) {
    tn_thread *t = start_steered(f, FRAGMENTED "-XX:-UseCMSCompactAtFullCollection");
    TN_FRAME(t, r, vector *ballast;);
    r->ballast = new_ballast(f, t, 2 * MB);
    tn_collect(t, TN_COLLECT_YOUNG);
    void *before[128];
    for (size_t i = 0; i < COUNT_OF(before); i++) {
        if (i % 2) TN_SET(t, r->ballast, items[i], NULL);
        before[i] = r->ballast->items[i];
    }
    size_t used = stats_of(t).old_used;
    tn_collect(t, TN_COLLECT_FULL);
    assert_memory_equal(r->ballast->items, before, sizeof before);
    assert_true(stats_of(t).old_used <= used - MB);
    assert_true(generations(f)->old.hole_bytes > MB / 2);
}

static void compaction_waits_for_its_turn(struct fixture *f) {
    tn_thread *t = start_steered(f, FRAGMENTED "-XX:CMSFullGCsBeforeCompaction=1");
    TN_FRAME(t, r, vector *ballast; bytes *big;);
    r->ballast = fragment_old(f);
    for (unsigned sweeps = 1; sweeps <= 2; sweeps++) {
        assert_true(generations(f)->old.hole_bytes > 3 * MB);
        /* By an allocation failure: an explicit collection always compacts. */
        r->big = r->big ? r->big : new_bytes(f, t, MB);
        for (uint64_t fulls = stats_of(t).full_collections; stats_of(t).full_collections == fulls;)
            churn(f, t, KB);
    }
    assert_int_equal(generations(f)->old.hole_bytes, 0);
    assert_false(is_young(f, r->big));
}

static void promotion_sweeps_for_itself_while_the_sweeper_is_held(struct fixture *f) {
    tn_thread *t = start_steered(f, FRAGMENTED POISON);
    TN_FRAME(t, r, void *objects;);
    r->objects = new_ballast(f, t, MB);
    tn_collect(t, TN_COLLECT_FULL);
    r->objects = NULL;
    start_cycle_and_hold(f, TN_AT_AFTER_REMARK);
    uint64_t fulls = stats_of(t).full_collections;
    r->objects = new_list(f, t, 20000);
    tn_collect(t, TN_COLLECT_YOUNG);
    assert_false(is_young(f, r->objects));
    assert_true(tn_cms_of(f->heap->gc)->unswept.start > generations(f)->old.bottom);
    finish_cycle(f);
    assert_true(is_list(r->objects, 20000));
    assert_int_equal(stats_of(t).full_collections, fulls);
}

/* ---- Abortable preclean. Waiting for the cycle would end it, so these wait at a breakpoint. ----
 */

#define ABORTABLE DETAILS "-Xmn10m -XX:CMSScheduleRemarkEdenSizeThreshold=64k "

static void hold_in_abortable_preclean(struct fixture *f, const char *flags) {
    start_steered(f, flags);
    start_cycle_and_hold(f, TN_AT_MARK_END);
    churn(f, f->t, 256 * KB);
    run_to(f, TN_AT_ABORTABLE_PRECLEAN);
}

static void abortable_preclean_ends_when_eden_is_half_full(struct fixture *f) {
    hold_in_abortable_preclean(f, ABORTABLE "-XX:CMSMaxAbortablePrecleanTime=100000000");
    churn(f, f->t, 3 * MB);
    for (int pass = 0; pass < 3; pass++) run_to(f, TN_AT_ABORTABLE_PRECLEAN);
    churn(f, f->t, 3 * MB / 2);
    run_to(f, TN_AT_REMARK);
    assert_int_equal(count_caused_by(f, "abortable-preclean"), 1);
    assert_false(log_has(f, "abort preclean due to time"));
    assert_int_equal(stats_of(f->t).young_collections, 1);
}

static void allocation_wakes_abortable_preclean(struct fixture *f) {
    hold_in_abortable_preclean(f, ABORTABLE "-XX:CMSMaxAbortablePrecleanTime=100000000 "
                                            "-XX:CMSAbortablePrecleanWaitMillis=100000000");
    run_to(f, TN_AT_PRECLEAN);
    tn_breakpoint_set(&f->heap->probes, TN_AT_REMARK);
    churn(f, f->t, 5 * MB);
    await_hold(f);
    assert_int_equal(count_caused_by(f, "abortable-preclean"), 1);
}

static void abortable_preclean_ends_on_time(struct fixture *f) {
    hold_in_abortable_preclean(f, ABORTABLE "-XX:CMSMaxAbortablePrecleanTime=20");
    run_to(f, TN_AT_REMARK);
    assert_true(log_has(f, "CMS: abort preclean due to time"));
}

static void abortable_preclean_is_skipped_while_eden_is_small(struct fixture *f) {
    start_steered(f, ABORTABLE);
    start_cycle_and_hold(f, TN_AT_REMARK);
    assert_int_equal(count_caused_by(f, "preclean"), 1);
    assert_int_equal(count_caused_by(f, "abortable-preclean"), 0);
}

/* A dead young object is a root like any other, unless a scavenge comes first. */
static void a_scavenge_before_remark_drops_dead_young_roots(struct fixture *f) {
    for (int scavenges = 0; scavenges < 2; scavenges++) {
        tn_thread *t = start_steered(f, scavenges ? "-XX:+CMSScavengeBeforeRemark" : "");
        tn_handle *strong = tn_handle_new(t, new_node(f, t, 0));
        tn_weak_handle *weak = tn_weak_handle_new(t, tn_handle_get(t, strong));
        tn_collect(t, TN_COLLECT_FULL);
        tn_handle_free(t, strong);
        start_cycle_and_hold(f, TN_AT_REMARK);
        node *dead = new_node(f, t, 0);
        TN_INIT(t, dead, next, tn_weak_handle_get(t, weak));
        finish_cycle(f);
        assert_int_equal(tn_weak_handle_get(t, weak) == NULL, scavenges);
        stop(f);
    }
}

/* ---- Variants ---- */

static void play_scene(struct fixture *f, const char *flags, const char *logged) {
    tn_thread *t = start_steered(f, flags);
    TN_FRAME(t, r, struct scene scene;);
    build_scene(f, &r->scene);
    tn_collect(t, TN_COLLECT_START_CYCLE);
    for (size_t stride = 2; stride < 6; stride++) {
        renew_lists(f, &r->scene, stride);
        tn_collect(t, TN_COLLECT_YOUNG);
    }
    check_scene_to_the_end(f, &r->scene);
    assert_true(log_has(f, logged));
}

static void incremental_mode_completes_cycles(struct fixture *f) {
    play_scene(f,
               DETAILS POISON "-XX:+CMSIncrementalMode -XX:-CMSIncrementalPacing "
                              "-XX:CMSIncrementalDutyCycle=30",
               "icms_dc=30");
    assert_true(stats_of(f->t).concurrent_cycles);
}

static void defnew_promotes_into_cms(struct fixture *f) {
    play_scene(f, DETAILS POISON "-XX:-UseParNewGC -XX:MaxTenuringThreshold=1", "[DefNew");
    assert_true(log_has(f, "CMS-concurrent-sweep"));
}

static void parnew_promotes_into_tenured(struct fixture *f) {
    play_scene(f, DETAILS POISON "-XX:-UseConcMarkSweepGC -XX:+UseParNewGC", "[ParNew");
    assert_true(log_has(f, "[Tenured"));
    assert_int_equal(stats_of(f->t).concurrent_cycles, 0);
}

SUITE(TEST_ON(CMS, fragmentation_fails_a_promotion_until_old_is_compacted),
      TEST_ON(CMS, a_sweeping_full_collection_moves_nothing),
      TEST_ON(CMS, compaction_waits_for_its_turn),
      TEST_ON(CMS, promotion_sweeps_for_itself_while_the_sweeper_is_held),
      TEST_ON(CMS, abortable_preclean_ends_when_eden_is_half_full),
      TEST_ON(CMS, allocation_wakes_abortable_preclean),
      TEST_ON(CMS, abortable_preclean_ends_on_time),
      TEST_ON(CMS, abortable_preclean_is_skipped_while_eden_is_small),
      TEST_ON(CMS, a_scavenge_before_remark_drops_dead_young_roots),
      TEST_ON(CMS, incremental_mode_completes_cycles), TEST_ON(CMS, defnew_promotes_into_cms),
      TEST_ON(CMS, parnew_promotes_into_tenured))
