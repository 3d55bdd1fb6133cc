/* A request fails only if it cannot fit beside what is live and pinned. */
#include <stdio.h>
#include <string.h>

#include "support/objects.h"

#define FOLLOW " -XX:+FollowLiveData -Xms4m "

static const char *const sizings[] = {"", " -Xms8m ", FOLLOW};

static tn_thread *restart(struct fixture *f, const char *sizing, const char *flags) {
    char all[256];
    snprintf(all, sizeof all, "%s %s", sizing, flags);
    stop(f);
    return start(f, all);
}

static bool fits(struct fixture *f, size_t length) {
    return tn_alloc_unfilled(f->t, f->bytes_type, length);
}

/* ---- Large objects ---- */

static bytes *new_pattern(struct fixture *f, size_t length) {
    bytes *pattern = new_bytes(f, f->t, length);
    for (size_t i = 0; i < length; i += 251) pattern->items[i] = (unsigned char)(i + length);
    return pattern;
}

static bool is_pattern(const bytes *pattern) {
    size_t length = pattern->array.length;
    for (size_t i = 0; i < length; i += 251)
        if (pattern->items[i] != (unsigned char)(i + length)) return false;
    return true;
}

/* The array with references moves by less than its length, or past the other. */
static void humongous_objects_make_way(struct fixture *f) {
    for (size_t i = 0; i < 2 * COUNT_OF(sizings); i++) {
        tn_thread *t = restart(f, sizings[i / 2], VERIFY);
        TN_FRAME(t, r, bytes *spacers[2]; bytes * plain; vector * table; node * list;);
        r->spacers[0] = new_bytes(f, t, i % 2 ? MB : 9 * MB);
        r->table = new_vector(f, t, 3 * MB / sizeof(void *) - 8);
        r->spacers[1] = new_bytes(f, t, 8 * MB);
        r->plain = new_pattern(f, 600 * KB);
        r->list = new_list(f, t, 1000);
        size_t last = r->table->array.length - 1;
        TN_SET(t, r->table, items[0], r->plain);
        TN_SET(t, r->table, items[1], r->table);
        TN_SET(t, r->table, items[last], r->list);
        uint32_t hash = tn_identity_hash(t, r->plain);
        r->spacers[0] = r->spacers[1] = NULL;
        r->plain = NULL;

        assert_true(fits(f, 26 * MB));
        collect_every_way(f, t);
        assert_true(is_pattern(r->table->items[0]));
        assert_int_equal(tn_identity_hash(t, r->table->items[0]), hash);
        assert_ptr_equal(r->table->items[1], r->table);
        assert_ptr_equal(r->table->items[last], r->list);
        assert_true(is_list(r->list, 1000));
    }
}

/* With a pin near the top of the heap, what lies below it has to move up. */
static void the_longest_run_between_pins_is_emptied(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    TN_FRAME(t, r, bytes *spacers[2]; bytes * pinned, *plain; node * list;);
    r->spacers[0] = new_bytes(f, t, 7 * MB - KB);
    bytes *pinned = r->pinned = new_pattern(f, 600 * KB);
    assert_true(tn_pin(t, pinned));
    r->spacers[1] = new_bytes(f, t, 8 * MB);
    r->plain = new_pattern(f, 2 * MB);
    r->list = new_list(f, t, 1000);
    r->spacers[0] = r->spacers[1] = NULL;

    assert_true(fits(f, 24 * MB - KB));
    assert_false(fits(f, 24 * MB));
    assert_ptr_equal(r->pinned, pinned);
    assert_true(is_pattern(pinned) && is_pattern(r->plain) && is_list(r->list, 1000));
}

/* The heap shrinks round what is left at its top. */
static void uncommitted_regions_do_not_split_the_heap(struct fixture *f) {
    for (size_t i = 0; i < COUNT_OF(sizings); i++) {
        tn_thread *t = restart(f, sizings[i], VERIFY "-XX:MinHeapSize=2m");
        TN_FRAME(t, r, bytes *spacer, *plain; node * list;);
        r->spacer = new_bytes(f, t, 14 * MB);
        r->plain = new_pattern(f, MB);
        r->list = new_list(f, t, 1000);
        r->spacer = NULL;
        tn_collect(t, TN_COLLECT_FULL);
        assert_true(fits(f, 28 * MB));
        assert_true(is_pattern(r->plain) && is_list(r->list, 1000));
    }
}

static void one_object_can_have_nearly_all_that_is_free(struct fixture *f) {
    for (size_t live = 0; live <= 24 * MB; live += 8 * MB) {
        tn_thread *t = restart(f, FOLLOW, "");
        TN_FRAME(t, r, vector *ballast; node * list;);
        r->ballast = new_ballast(f, t, live);
        churn(f, t, 8 * MB);
        r->list = new_list(f, t, 1000);
        assert_true(fits(f, 29 * MB - live));
        churn(f, t, 8 * MB);
        assert_true(is_list(r->list, 1000));
    }
}

/* FullGCALot leaves the objects at another height after each collection. */
static void stress_costs_no_room(struct fixture *f) {
    for (int collections = 0; collections < 5; collections++) {
        tn_thread *t =
            restart(f, "-Xms32m", "-Xmn2m -XX:+FullGCALot -XX:FullGCALotInterval=1000000");
        TN_FRAME(t, r, vector *ballast;);
        r->ballast = new_ballast(f, t, 2 * MB);
        for (int i = 0; i < collections; i++) tn_collect(t, TN_COLLECT_FULL);
        assert_true(fits(f, 27 * MB));
    }
}

static void a_heap_of_one_region_is_refused(struct fixture *f) {
    (void)f;
    tn_error error;
    assert_null(tn_heap_create("-XX:+UseG1GC -Xmx32m -XX:G1HeapRegionSize=32m", &error));
    assert_contains(error.message, "G1HeapRegionSize");
}

static void the_last_collection_compacts_whatever_the_flags_say(struct fixture *f) {
    tn_thread *t =
        start(f, "-XX:-UseCMSCompactAtFullCollection -Xmn2m -XX:PretenureSizeThreshold=1k");
    TN_FRAME(t, r, bytes *kept[72];);
    for (size_t i = 0; i < COUNT_OF(r->kept); i++) r->kept[i] = new_bytes(f, t, 400 * KB);
    for (size_t i = 0; i < COUNT_OF(r->kept); i += 2) r->kept[i] = NULL;
    assert_true(fits(f, 12 * MB));
}

/* ---- What a full heap leaves behind ---- */

/* The limit strikes at the fifth collection in a row, so each count leaves another state. */
static void a_heap_that_was_full_is_as_good_as_new(struct fixture *f) {
    for (int failures = 1; failures <= 6; failures++) {
        tn_thread *t = restart(f, failures % 2 ? FOLLOW : "",
                               f->collector == PARALLEL ? "-Xmx8m -XX:GCTimeLimit=0" : "-Xmx8m");
        TN_FRAME(t, r, node *list;);
        for (int i = 0; i < failures; i++) {
            fill_heap(f, t, &r->list);
            for (int evicted = 0; evicted < 4; evicted++) r->list = r->list->next;
        }
        r->list = NULL;
        tn_collect(t, TN_COLLECT_FULL);
        churn(f, t, 8 * MB);
        assert_true(fits(f, 4 * MB));
    }
}

/* ---- Other threads must not take the room that a collection has made ---- */

static void reserve_for_dead_owners(struct fixture *f, tn_thread *t, size_t index, void *context) {
    (void)index, (void)context;
    for (int i = 0; i < 300; i++) REQUIRE(tn_external_reserve(t, new_node(f, t, 0), 4 * MB));
}

static void threads_do_not_take_each_others_external_memory(struct fixture *f) {
    start(f, "-XX:MaxDirectMemorySize=5m");
    join_crew(start_crew(f, 4, reserve_for_dead_owners, NULL));
}

static void allocate_and_drop(struct fixture *f, tn_thread *t, size_t index, void *context) {
    (void)context;
    for (int i = 0; i < 40; i++)
        REQUIRE(tn_alloc_array(t, f->bytes_type, (index % 2 ? 18 : 2) * MB));
}

/* An object that is being zeroed can neither move nor die. */
static void large_objects_that_others_are_making_are_waited_for(struct fixture *f) {
    start(f, "-Xmn4m");
    join_crew(start_crew(f, 4, allocate_and_drop, NULL));
}

static void fill_dead_loaders(struct fixture *f, tn_thread *t, size_t index, void *context) {
    (void)index, (void)context;
    TN_FRAME(t, r, node *owner;);
    for (int i = 0; i < 100; i++) {
        r->owner = new_node(f, t, 0);
        REQUIRE(tn_loader_alloc(t, tn_loader_new(t, r->owner), 4 * MB));
        r->owner = NULL;
    }
}

static void threads_do_not_take_each_others_metaspace(struct fixture *f) {
    start(f, "-XX:MaxMetaspaceSize=6m -XX:InitialBootClassLoaderMetaspaceSize=64k");
    join_crew(start_crew(f, 4, fill_dead_loaders, NULL));
}

/* Returns false when a reservation fails. */
static bool reserve_for_finalized_owners(struct fixture *f, bool finalizes) {
    tn_thread *t = f->t;
    TN_FRAME(t, r, tn_queue *queue; node * owner;);
    r->queue = tn_queue_new(t);
    for (int i = 0; i < 500; i++) {
        while (finalizes && tn_queue_poll(t, r->queue)) continue;
        r->owner = new_node(f, t, 0);
        if (!tn_external_reserve(t, r->owner, 64 * KB)) return false;
        assert_non_null(tn_reference_new(t, TN_FINAL, r->owner, r->queue, NULL));
    }
    return true;
}

static void owners_that_await_their_finalizers_leave_room(struct fixture *f) {
    start(f, "-XX:MaxDirectMemorySize=4m");
    assert_true(reserve_for_finalized_owners(f, true));
    assert_false(reserve_for_finalized_owners(f, false));
    assert_last_error(f->t, TN_ERROR_EXTERNAL_FULL, "Direct buffer memory");
}

SUITE(TEST_ON(G1, humongous_objects_make_way), TEST_ON(G1, the_longest_run_between_pins_is_emptied),
      TEST_ON(G1, uncommitted_regions_do_not_split_the_heap),
      TEST(one_object_can_have_nearly_all_that_is_free), TEST(stress_costs_no_room),
      TEST_ON(G1, a_heap_of_one_region_is_refused),
      TEST_ON(CMS, the_last_collection_compacts_whatever_the_flags_say),
      TEST(a_heap_that_was_full_is_as_good_as_new),
      TEST(threads_do_not_take_each_others_external_memory),
      TEST(threads_do_not_take_each_others_metaspace),
      TEST(large_objects_that_others_are_making_are_waited_for),
      TEST(owners_that_await_their_finalizers_leave_room))
