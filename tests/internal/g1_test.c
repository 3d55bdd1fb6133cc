/* G1's remembered sets, mixed pauses, refinement and humongous objects. */
#include "internal/probes.h"
#include "space/cards.h"

#define KEPT 2000
#define SMALL_WASTE " -XX:G1HeapWastePercent=0 "

static size_t humongous_objects(const struct fixture *f) {
    return g1_of(f)->regions.counts[TN_REGION_HUMONGOUS];
}

/* A humongous vector of old nodes that lie thinly among 4 MB of garbage. */
static vector *new_sparse_nodes(struct fixture *f) {
    tn_thread *t = f->t;
    TN_FRAME(t, r, vector *nodes;);
    r->nodes = new_vector(f, t, 100000);
    for (size_t i = 0; i < KEPT; i++) {
        TN_SET(t, r->nodes, items[i], new_node(f, t, (long)i));
        TN_SET(t, (node *)r->nodes->items[i], other, new_bytes(f, t, 2 * KB));
    }
    tn_collect(t, TN_COLLECT_FULL);
    for (size_t i = 0; i < KEPT; i++) TN_SET(t, (node *)r->nodes->items[i], other, NULL);
    return r->nodes;
}

static void assert_nodes_at(const vector *nodes, size_t first) {
    for (size_t i = 0; i < KEPT; i++) assert_int_equal(((node *)nodes->items[first + i])->value, i);
}

/* Onto cards that have never been dirty. */
static void move_nodes(struct fixture *f, vector *nodes, size_t from, size_t to) {
    for (size_t i = 0; i < KEPT; i++) {
        TN_SET(f->t, nodes, items[to + i], nodes->items[from + i]);
        TN_SET(f->t, nodes, items[from + i], NULL);
    }
}

static void run_mixed_pauses(struct fixture *f) {
    uint64_t before = stats_of(f->t).mixed_collections;
    while (g1_of(f)->candidates.are_due) tn_collect(f->t, TN_COLLECT_YOUNG);
    assert_true(stats_of(f->t).mixed_collections > before);
}

static void mixed_pauses_follow_references_stored_at_any_point(struct fixture *f) {
    for (const enum tn_breakpoint *point = breakpoints_of(f);; point++) {
        tn_thread *t = start_steered(f, POISON SMALL_WASTE);
        vector *nodes = new_sparse_nodes(f); /* humongous, so it stays where it is */
        tn_handle_new(t, nodes);
        size_t used = stats_of(t).old_used;
        if (*point)
            start_cycle_and_hold(f, *point);
        else
            tn_collect(t, TN_COLLECT_CONCURRENT);
        move_nodes(f, nodes, 0, 50000);
        finish_cycle(f);
        run_mixed_pauses(f);
        assert_nodes_at(nodes, 50000);
        assert_true(stats_of(t).old_used < used - 2 * MB);
        assert_int_equal(stats_of(t).full_collections, 1);
        stop(f);
        if (!*point) break;
    }
}

static void a_mixed_pause_that_fails_keeps_the_remembered_sets(struct fixture *f) {
    tn_thread *t =
        start_steered(f, POISON SMALL_WASTE
                      "-XX:+UnlockExperimentalVMOptions -XX:G1OldCSetRegionThresholdPercent=1");
    TN_FRAME(t, r, vector *nodes;);
    r->nodes = new_sparse_nodes(f);
    for (size_t i = 0; i < KEPT; i++)
        TN_SET(t, (node *)r->nodes->items[i], next, r->nodes->items[i * 7 % KEPT]);
    tn_collect(t, TN_COLLECT_CONCURRENT);
    tn_collect(t, TN_COLLECT_YOUNG);
    tn_fault_arm(&f->heap->probes, TN_FAULT_COPY, (struct tn_fault_plan){50, true});
    tn_collect(t, TN_COLLECT_YOUNG);
    assert_true(last_event(f, TN_EVENT_MIXED).failed);
    tn_fault_arm(&f->heap->probes, TN_FAULT_COPY, (struct tn_fault_plan){0});
    run_mixed_pauses(f);
    assert_nodes_at(r->nodes, 0);
    for (size_t i = 0; i < KEPT; i++)
        assert_ptr_equal(((node *)r->nodes->items[i])->next, r->nodes->items[i * 7 % KEPT]);
}

static void a_region_whose_set_is_incomplete_is_not_evacuated(struct fixture *f) {
    tn_thread *t = start_steered(f, POISON SMALL_WASTE);
    TN_FRAME(t, r, vector *nodes;);
    r->nodes = new_sparse_nodes(f);
    const void *middle = r->nodes->items[KEPT / 2];
    start_cycle_and_hold(f, TN_AT_AFTER_REMARK);
    tn_fault_arm(&f->heap->probes, TN_FAULT_MALLOC, (struct tn_fault_plan){1, true});
    finish_cycle(f);
    assert_true(tn_fault_fired(&f->heap->probes, TN_FAULT_MALLOC));
    assert_true(g1_of(f)->candidates.are_due);
    while (g1_of(f)->candidates.are_due) tn_collect(t, TN_COLLECT_YOUNG);
    assert_ptr_equal(r->nodes->items[KEPT / 2], middle);
    assert_nodes_at(r->nodes, 0);
}

/* ---- Refinement ---- */

static void swap_tables_and_hold(struct fixture *f) {
    tn_breakpoint_set(&f->heap->probes, TN_AT_REFINEMENT);
    assert_true(tn_service_signal(&g1_of(f)->refinement.thread));
    await_hold(f);
}

/* The thread that refines is held again only after it has ended its round. */
static void finish_refining(struct fixture *f) {
    swap_tables_and_hold(f);
    tn_breakpoint_set(&f->heap->probes, TN_AT_NOTHING);
}

static void refinement_moves_cards_to_remembered_sets(struct fixture *f) {
    tn_thread *t = start_steered(f, POISON SMALL_WASTE);
    TN_FRAME(t, r, vector *nodes;);
    r->nodes = new_sparse_nodes(f);
    tn_collect(t, TN_COLLECT_CONCURRENT);
    move_nodes(f, r->nodes, 0, 50000);
    TN_SET(t, r->nodes, items[90000], new_list(f, t, 3));
    uintptr_t slot = (uintptr_t)&r->nodes->items[50000 + KEPT / 2];
    uint8_t *table = (uint8_t *)t->cards;
    swap_tables_and_hold(f);
    assert_ptr_not_equal(t->cards, table);
    assert_int_equal(tn_card_get(table, slot), TN_CARD_DIRTY);
    finish_refining(f);
    assert_int_equal(tn_card_get(table, slot), TN_CARD_CLEAN);
    assert_int_not_equal(tn_card_get(table, (uintptr_t)&r->nodes->items[90000]), TN_CARD_CLEAN);
    run_mixed_pauses(f);
    assert_nodes_at(r->nodes, 50000);
    assert_true(is_list(r->nodes->items[90000], 3));
}

static void a_pause_takes_over_the_cards_of_both_tables(struct fixture *f) {
    static const tn_collection ways[] = {TN_COLLECT_YOUNG, TN_COLLECT_FULL, TN_COLLECT_CONCURRENT};
    tn_thread *t = start_steered(f, POISON);
    TN_FRAME(t, r, vector *old;);
    r->old = new_vector(f, t, 100000);
    tn_collect(t, TN_COLLECT_FULL);
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        TN_SET(t, r->old, items[0], new_list(f, t, 3));
        swap_tables_and_hold(f);
        TN_SET(t, r->old, items[1000], new_list(f, t, 4));
        tn_collect(t, ways[i]);
        TN_SET(t, r->old, items[2000], new_list(f, t, 5));
        finish_refining(f);
        tn_collect(t, TN_COLLECT_YOUNG);
        for (size_t j = 0; j < 3; j++) assert_true(is_list(r->old->items[1000 * j], 3 + j));
    }
}

static void store_and_allocate(struct fixture *f, tn_thread *t, size_t index, void *old) {
    for (size_t i = 0; i < 400; i++) {
        vector *humongous = i % 50 ? NULL : new_vector(f, t, 70000);
        void **slot = &((vector *)old)->items[index * 50000 + i % 100 * 64];
        REQUIRE(i < 100 || is_list(*slot, 3));
        if (humongous) TN_SET(t, humongous, items[69999], old);
        tn_store(t, old, slot, new_list(f, t, 3));
        tn_service_signal(&g1_of(f)->refinement.thread);
        if (i % 100 == 99) tn_collect(t, TN_COLLECT_YOUNG);
    }
}

static void refinement_races_with_stores_and_humongous_allocation(struct fixture *f) {
    tn_thread *t = start_steered(f, POISON);
    TN_FRAME(t, r, vector *old;);
    r->old = new_vector(f, t, 100000);
    assert_true(tn_pin(t, r->old));
    join_crew(start_crew(f, 2, store_and_allocate, r->old));
    for (size_t i = 0; i < 100; i++) assert_true(is_list(r->old->items[50000 + i * 64], 3));
}

/* ---- Humongous objects ---- */

static void a_gray_humongous_object_is_reclaimed_eagerly(struct fixture *f) {
    tn_thread *t = start_steered(f, POISON);
    TN_FRAME(t, r, bytes *big; node *list;);
    EACH_BREAKPOINT (point, f) {
        r->big = new_bytes(f, t, 2 * MB);
        start_cycle_and_hold(f, *point);
        r->big = NULL;
        tn_collect(t, TN_COLLECT_YOUNG);
        assert_int_equal(humongous_objects(f), 0);
        r->list = new_list(f, t, 1000);
        r->big = new_bytes(f, t, MB); /* likely in the same regions */
        r->big->items[MB - 1] = 7;
        finish_cycle(f);
        assert_int_equal(r->big->items[MB - 1], 7);
        assert_true(is_list(r->list, 1000));
    }
}

static void a_humongous_object_is_kept_by_a_refined_card(struct fixture *f) {
    tn_thread *t = start_steered(f, POISON);
    TN_FRAME(t, r, node *old;);
    r->old = new_node(f, t, 0);
    tn_collect(t, TN_COLLECT_FULL);
    TN_SET(t, r->old, other, new_bytes(f, t, MB));
    swap_tables_and_hold(f);
    finish_refining(f);
    for (int i = 0; i < 2; i++) tn_collect(t, TN_COLLECT_YOUNG);
    assert_int_equal(humongous_objects(f), 1);
    TN_SET(t, r->old, other, NULL);
    tn_collect(t, TN_COLLECT_YOUNG);
    assert_int_equal(humongous_objects(f), 0);
}

static bool has_no_loader(void *t, void *object) {
    REQUIRE(!tn_type_loader(tn_type_of(t, object)));
    return true;
}

/* Its card stays dirty, since it refers to a young object, so pauses have a reason to look. */
static void a_dead_humongous_object_goes_before_its_type(struct fixture *f) {
    static const tn_field element = {"item", 0, TN_POINTER};
    tn_thread *t = start_steered(f, POISON);
    TN_FRAME(t, r, void *owner; vector *big;);
    r->owner = new_node(f, t, 0);
    r->big = tn_alloc_array(t,
                            tn_define(t, &(tn_type_spec){.spec_size = sizeof(tn_type_spec),
                                                         .name = "doomed",
                                                         .size = sizeof(vector),
                                                         .element_size = sizeof(void *),
                                                         .element_fields = &element,
                                                         .element_field_count = 1,
                                                         .loader = tn_loader_new(t, r->owner)}),
                            300000);
    tn_collect(t, TN_COLLECT_FULL);
    TN_SET(t, r->big, items[299999], new_node(f, t, 0));
    r->owner = r->big = NULL;
    start_cycle_and_hold(f, TN_AT_AFTER_REMARK);
    for (int step = 0; step < 3; step++) {
        if (step == 1) run_to(f, TN_AT_CLEANUP);
        if (step == 2) finish_cycle(f);
        tn_heap_walk(t, has_no_loader, t);
        tn_collect(t, TN_COLLECT_YOUNG);
    }
    assert_int_equal(stats_of(t).unloaded_loaders, 1);
    assert_int_equal(humongous_objects(f), 0);
}

static void a_cycle_that_frees_no_region_logs_its_end(struct fixture *f) {
    tn_collect(start(f, "-Xlog:gc"), TN_COLLECT_CONCURRENT);
    assert_true(log_has(f, "Concurrent Mark Cycle "));
}

SUITE(TEST_ON(G1, a_cycle_that_frees_no_region_logs_its_end),
      TEST_ON(G1, mixed_pauses_follow_references_stored_at_any_point),
      TEST_ON(G1, a_mixed_pause_that_fails_keeps_the_remembered_sets),
      TEST_ON(G1, a_region_whose_set_is_incomplete_is_not_evacuated),
      TEST_ON(G1, refinement_moves_cards_to_remembered_sets),
      TEST_ON(G1, a_pause_takes_over_the_cards_of_both_tables),
      TEST_ON(G1, refinement_races_with_stores_and_humongous_allocation),
      TEST_ON(G1, a_gray_humongous_object_is_reclaimed_eagerly),
      TEST_ON(G1, a_humongous_object_is_kept_by_a_refined_card),
      TEST_ON(G1, a_dead_humongous_object_goes_before_its_type))
