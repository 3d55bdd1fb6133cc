/* G1's promotion of all that is young, alive or not. */
#include <string.h>

#include "internal/probes.h"

#define UNTRACED POISON " -XX:+G1PromoteUntracedALot -Xmn2m "
#define KEPT 2000

/* Only a pause that traces nothing promotes garbage, as it does here. */
static void pause_untraced(struct fixture *f) {
    struct tn_collector *gc = f->heap->gc;
    gc->counts.evacuations |= 1;
    tn_weak_handle *garbage = tn_weak_handle_new(f->t, new_node(f, f->t, 0));
    for (uint64_t before = gc->counts.evacuations; gc->counts.evacuations == before;)
        new_bytes(f, f->t, KB);
    assert_non_null(tn_weak_handle_get(f->t, garbage));
    tn_weak_handle_free(f->t, garbage);
}

static void what_is_promoted_at_any_point_of_a_cycle_outlives_it(struct fixture *f) {
    EACH_BREAKPOINT (point, f) {
        tn_thread *t = start_steered(f, UNTRACED);
        node *old = new_list(f, t, KEPT), *young = NULL;
        assert_true(tn_roots_add_range(t, "old", TN_POINTER, &old, 1));
        assert_true(tn_roots_add_range(t, "young", TN_POINTER, &young, 1));
        tn_collect(t, TN_COLLECT_FULL);
        start_cycle_and_hold(f, *point);
        young = new_list(f, t, KEPT);
        TN_SET(t, young, other, old);
        old = NULL;
        pause_untraced(f);
        assert_false(is_young(f, young));
        finish_cycle(f);
        collect_every_way(f, t);
        assert_true(is_list(young, KEPT));
        assert_true(is_list(young->other, KEPT));
        stop(f);
    }
}

static void the_next_cycle_frees_the_garbage(struct fixture *f) {
    tn_thread *t = start_steered(f, UNTRACED);
    pause_untraced(f);
    assert_true(stats_of(t).old_used >= MB);
    tn_collect(t, TN_COLLECT_CONCURRENT);
    assert_true(stats_of(t).old_used < 64 * KB);
}

static void *owned_slots[KEPT];

static void visit_owned_slots(void *owner, tn_visitor *visitor) {
    (void)owner;
    tn_visit(visitor, TN_POINTER, owned_slots, KEPT);
}

static node *new_owner(tn_thread *t) {
    const tn_type *type = TN_DEFINE(t, node, TN_REF(node, next), TN_REF(node, other));
    assert_true(tn_type_set_roots(t, type, visit_owned_slots));
    memset(owned_slots, 0, sizeof owned_slots);
    return tn_alloc(t, type);
}

static void references_into_candidates_are_remembered(struct fixture *f) {
    tn_thread *t = start_steered(f, UNTRACED "-XX:G1HeapWastePercent=0");
    TN_FRAME(t, r, vector *old; vector *young; node *owner;);
    r->old = new_vector(f, t, KEPT);
    for (size_t i = 0; i < KEPT; i++) {
        TN_SET(t, r->old, items[i], new_node(f, t, (long)i));
        TN_SET(t, (node *)r->old->items[i], other, new_bytes(f, t, 2 * KB));
    }
    tn_collect(t, TN_COLLECT_FULL);
    for (size_t i = 0; i < KEPT; i++) TN_SET(t, (node *)r->old->items[i], other, NULL);
    start_cycle_and_hold(f, TN_AT_CLEANUP);
    r->young = new_vector(f, t, KEPT);
    r->owner = new_owner(t);
    for (size_t i = 0; i < KEPT; i++)
        TN_INIT(t, r->young, items[i], owned_slots[i] = r->old->items[i]);
    r->old = NULL;
    pause_untraced(f);
    finish_cycle(f);
    while (g1_of(f)->candidates.are_due) tn_collect(t, TN_COLLECT_YOUNG);
    assert_true(stats_of(t).mixed_collections > 0);
    for (size_t i = 0; i < KEPT; i++) assert_int_equal(((node *)r->young->items[i])->value, i);
    assert_memory_equal(owned_slots, r->young->items, sizeof owned_slots);
}

static void a_humongous_array_that_only_they_refer_to_stays(struct fixture *f) {
    tn_thread *t = start_steered(f, UNTRACED);
    TN_FRAME(t, r, node *holder;);
    r->holder = new_node(f, t, 0);
    TN_SET(t, r->holder, other, new_bytes(f, t, MB));
    pause_untraced(f);
    tn_collect(t, TN_COLLECT_YOUNG);
    assert_int_equal(g1_of(f)->regions.counts[TN_REGION_HUMONGOUS], 1);
    assert_int_equal(tn_length(t, r->holder->other), MB);
}

static void an_open_owner_goes_on_being_scanned(struct fixture *f) {
    tn_thread *t = start_steered(f, UNTRACED);
    tn_handle *open = tn_open(t, new_owner(t));
    pause_untraced(f);
    owned_slots[0] = new_list(f, t, KEPT);
    tn_collect(t, TN_COLLECT_YOUNG);
    assert_true(is_list(owned_slots[0], KEPT));
    tn_handle_free(t, open);
}

SUITE(TEST_ON(G1, what_is_promoted_at_any_point_of_a_cycle_outlives_it),
      TEST_ON(G1, the_next_cycle_frees_the_garbage),
      TEST_ON(G1, references_into_candidates_are_remembered),
      TEST_ON(G1, a_humongous_array_that_only_they_refer_to_stays),
      TEST_ON(G1, an_open_owner_goes_on_being_scanned))
