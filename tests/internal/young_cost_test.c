/* A young pause pays for what is young. These count its work, where a benchmark would time it. */
#include "collector/cms/cms.h"
#include "internal/probes.h"
#include "support/lock_count.h"

#define OLD_MEGABYTES 64
/* More than it takes for a clean page of the card table to be discarded. */
#define QUIET_PAUSES 12

static void collect_young(tn_thread *t, int times) {
    while (times--) tn_collect(t, TN_COLLECT_YOUNG);
}

/* ---- Cards ---- */

static struct tn_card_survey *survey_of(const struct fixture *f) {
    return &f->heap->gc->card_survey;
}

/* Old vectors of 256 KB, each of which has had a dirty card. */
static vector *new_old_vectors(struct fixture *f) {
    tn_thread *t = f->t;
    TN_FRAME(t, r, vector *all;);
    r->all = new_vector(f, t, (size_t)4 * OLD_MEGABYTES);
    for (size_t i = 0; i < r->all->array.length; i++)
        TN_SET(t, r->all, items[i], new_vector(f, t, 256 * KB / sizeof(void *)));
    tn_collect(t, TN_COLLECT_FULL);
    for (size_t i = 0; i < r->all->array.length; i++)
        TN_SET(t, (vector *)r->all->items[i], items[0], r->all);
    return r->all;
}

static void store_young_objects_and_check(struct fixture *f, vector *const *all, size_t stride) {
    tn_thread *t = f->t;
    for (size_t i = 0; i < (*all)->array.length; i += stride) {
        node *young = new_node(f, t, (long)i);
        TN_SET(t, (vector *)(*all)->items[i], items[i], young);
    }
    for (int pause = 0; pause < QUIET_PAUSES; pause++) {
        collect_young(t, 1);
        churn(f, t, 64 * KB);
        for (size_t i = 0; i < (*all)->array.length; i += stride)
            assert_int_equal(((node *)((vector *)(*all)->items[i])->items[i])->value, i);
    }
}

static void clean_old_data_is_skipped_until_it_is_written(struct fixture *f) {
    tn_thread *t = start(f, POISON "-Xms256m -Xmx256m -Xmn16m");
    survey_of(f)->least_bytes = 0;
    TN_FRAME(t, r, vector *all;);
    r->all = new_old_vectors(f);
    collect_young(t, 1);
    assert_true(survey_of(f)->piece_count >= OLD_MEGABYTES);
    collect_young(t, QUIET_PAUSES);
    uint64_t flags;
    bool kernel_tells =
        tn_os_read_page_flags(survey_of(f)->mapping.start, (uintptr_t)&flags, 1, &flags);
    assert_int_equal(survey_of(f)->is_listed, kernel_tells);
    /* The pages at the two ends of old are shared, and stay. */
    if (kernel_tells)
        assert_in_range(survey_of(f)->piece_count, 0, 4 * survey_of(f)->pieces_per_page);
    store_young_objects_and_check(f, &r->all, 37);
    store_young_objects_and_check(f, &r->all, 1);
}

static void every_card_is_read_if_the_kernel_is_not_asked(struct fixture *f) {
    tn_thread *t = start(f, POISON "-Xms256m -Xmx256m -Xmn16m -XX:-SkipUntouchedCards");
    assert_int_equal(survey_of(f)->least_bytes, SIZE_MAX);
    TN_FRAME(t, r, vector *all;);
    r->all = new_old_vectors(f);
    collect_young(t, QUIET_PAUSES);
    assert_true(survey_of(f)->piece_count >= OLD_MEGABYTES);
    store_young_objects_and_check(f, &r->all, 37);
}

/* ---- Pins ---- */

static void pins_that_fill_eden_do_not_bring_pause_on_pause(struct fixture *f) {
    tn_thread *t = start(f, "-Xms64m -Xmx64m -Xmn4m");
    for (size_t i = 0; i < 6 * MB / KB; i++) {
        assert_true(tn_pin(t, new_bytes(f, t, KB - sizeof(bytes))));
        if (i % 64 == 0) churn(f, t, KB);
    }
    churn(f, t, 16 * MB);
    assert_in_range(collections_of(t), 1, 16);
}

/* ---- CMS's holes ---- */

static void a_promotion_sweeps_only_a_little(struct fixture *f) {
    tn_thread *t = start_steered(f, "-Xms96m -Xmx96m -Xmn8m -XX:MaxTenuringThreshold=0");
    TN_FRAME(t, r, vector *ballast; node *list;);
    r->ballast = new_ballast(f, t, OLD_MEGABYTES * MB);
    tn_collect(t, TN_COLLECT_FULL);
    start_cycle_and_hold(f, TN_AT_AFTER_REMARK);
    r->list = new_list(f, t, 1000);
    collect_young(t, 1);
    assert_false(is_young(f, r->list));
    assert_true(tn_extent_bytes(tn_cms_of(f->heap->gc)->unswept) > (OLD_MEGABYTES - 4) * MB);
    finish_cycle(f);
    assert_true(is_list(r->list, 1000));
}

/* ---- Locks ---- */

static void buffers_are_taken_without_a_lock(struct fixture *f) {
    tn_thread *t = start(f, "-Xms256m -Xmx256m -Xmn128m -XX:ParallelGCThreads=1");
    churn(f, t, MB);
    uint64_t before = locks_taken_by_caller();
    churn(f, t, 32 * MB);
    assert_in_range(locks_taken_by_caller() - before, 0, f->collector == G1 ? 33 : 0);
    assert_int_equal(collections_of(t), 0);
}

SUITE(TEST(clean_old_data_is_skipped_until_it_is_written),
      TEST(every_card_is_read_if_the_kernel_is_not_asked),
      TEST(pins_that_fill_eden_do_not_bring_pause_on_pause),
      TEST_ON(CMS, a_promotion_sweeps_only_a_little), TEST(buffers_are_taken_without_a_lock))
