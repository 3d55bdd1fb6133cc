/* Weak slots and ephemerons that an owner presents, at each point of a cycle and without memory. */
#include <signal.h>

#include "internal/probes.h"
#include "support/process.h"

#define LENGTH 20

struct entry {
    node *weak, *late, *key, *value;
};

typedef struct table {
    tn_array array;
    size_t cleared, visits; /* the second is atomic */
    struct entry at[];
} table;

static const tn_type *table_type;

static void visit_table(void *owner, tn_visitor *visitor) {
    table *self = owner;
    size_t cleared = 0;
    tn_fetch_add(&self->visits, 1);
    for (struct entry *e = self->at; e < self->at + self->array.length; e++)
        cleared += tn_visit_weak(visitor, TN_WEAK, TN_POINTER, &e->weak, 1) +
                   tn_visit_weak(visitor, TN_PHANTOM, TN_POINTER, &e->late, 1) +
                   tn_visit_ephemeron(visitor, TN_POINTER, &e->key, TN_POINTER, &e->value);
    if (cleared) self->cleared += cleared;
}

static tn_thread *with_tables(tn_thread *t) {
    table_type = tn_define(t, &(tn_type_spec){sizeof(tn_type_spec), "table", sizeof(table),
                                              .element_size = sizeof(struct entry)});
    assert_true(tn_type_set_roots(t, table_type, visit_table));
    return t;
}

/* Puts a new list in all three weak slots of an entry, with a value that leads back to it. */
static node *fill(struct fixture *f, table *const *root, size_t index) {
    TN_FRAME(f->t, r, node *key;);
    r->key = new_list(f, f->t, LENGTH);
    node *value = new_list(f, f->t, LENGTH);
    TN_SET(f->t, value, other, r->key);
    tn_touch(f->t, *root);
    (*root)->at[index] = (struct entry){r->key, r->key, r->key, value};
    return r->key;
}

static bool holds(const struct entry *e, const node *key) {
    return e->weak == key && e->late == key && e->key == key &&
           (key ? is_list(key, LENGTH) && is_list(e->value, LENGTH) : !e->value);
}

static void slots_follow_the_living_and_forget_the_dead(struct fixture *f) {
    static const tn_collection ways[] = {TN_COLLECT_YOUNG, TN_COLLECT_CONCURRENT, TN_COLLECT_FULL};
    tn_thread *t = with_tables(start_steered(f, POISON));
    TN_FRAME(t, r, table *owner; node *live;);
    for (size_t i = 0; i < 2 * COUNT_OF(ways); i++) {
        r->owner = tn_alloc_array(t, table_type, 2);
        if (i % 2) tn_collect(t, TN_COLLECT_FULL);
        r->live = fill(f, &r->owner, 0);
        tn_handle *dying = tn_handle_new(t, fill(f, &r->owner, 1));
        if (ways[i / 2] != TN_COLLECT_YOUNG) tn_collect(t, TN_COLLECT_FULL);
        tn_handle_free(t, dying);
        tn_collect(t, ways[i / 2]);
        assert_true(holds(&r->owner->at[1], NULL));
        collect_every_way(f, t);
        assert_true(holds(&r->owner->at[0], r->live));
        assert_int_equal(r->owner->cleared, 3);
    }
}

static void only_weak_slots_are_cleared_before_finalization(struct fixture *f) {
    tn_thread *t = with_tables(start_steered(f, POISON));
    TN_FRAME(t, r, table *owner; tn_queue *queue;);
    r->queue = tn_queue_new(t);
    for (int is_full = 0; is_full < 2; is_full++) {
        r->owner = tn_alloc_array(t, table_type, 1);
        node *key = fill(f, &r->owner, 0);
        tn_reference_new(t, TN_FINAL, key, r->queue, NULL);
        tn_collect(t, is_full ? TN_COLLECT_FULL : TN_COLLECT_YOUNG);
        key = tn_reference_get(t, tn_queue_poll(t, r->queue));
        const struct entry *e = r->owner->at;
        assert_true(!e->weak && e->late == key && e->key == key && is_list(e->value, LENGTH));
    }
}

/* Each value is the key of the entry before it, so one pass over the table finds one link. */
static void a_chain_takes_a_few_visits(struct fixture *f) {
    enum { LINKS = 3000 };
    tn_thread *t = with_tables(start(f, ""));
    TN_FRAME(t, r, table *owner; node *head;);
    r->owner = tn_alloc_array(t, table_type, LINKS);
    for (size_t i = 0; i < LINKS; i++) {
        node *key = new_node(f, t, (long)i);
        tn_touch(t, r->owner);
        r->owner->at[i] = (struct entry){.key = key, .value = r->head};
        r->head = key;
    }
    tn_collect(t, TN_COLLECT_YOUNG);
    tn_collect(t, TN_COLLECT_FULL);
    assert_true(tn_load_relaxed(&r->owner->visits) < 10);
    for (size_t i = 1; i < LINKS; i++) assert_int_equal(r->owner->at[i].value->value, i - 1);
    r->head = NULL;
    tn_collect(t, TN_COLLECT_FULL);
    assert_int_equal(r->owner->cleared, LINKS);
}

static void a_cycle_clears_a_table_in_use_but_keeps_what_was_read(struct fixture *f) {
    tn_thread *t = with_tables(start_steered(f, POISON));
    TN_FRAME(t, r, table *owner; node *live, *read, *dead;);
    for (int has_pause = 0; has_pause < 2; has_pause++) {
        EACH_BREAKPOINT (point, f) {
            if (*point == TN_AT_AFTER_REMARK) break;
            r->owner = tn_alloc_array(t, table_type, 4);
            r->live = fill(f, &r->owner, 0);
            r->read = fill(f, &r->owner, 1);
            r->dead = fill(f, &r->owner, 2);
            tn_collect(t, TN_COLLECT_FULL);
            r->read = r->dead = NULL;
            start_cycle_and_hold(f, *point);
            tn_barrier_read(t, &r->owner->at[1].weak, TN_POINTER);
            r->read = r->owner->at[1].weak;
            tn_touch(t, r->owner);
            r->owner->at[3] = r->owner->at[0];
            r->owner->at[0] = (struct entry){0};
            if (has_pause) tn_collect(t, TN_COLLECT_YOUNG);
            finish_cycle(f);
            assert_true(holds(&r->owner->at[1], r->read) && holds(&r->owner->at[3], r->live));
            assert_true(holds(&r->owner->at[2], NULL));
        }
    }
}

static void an_aborted_cycle_forgets_its_owners(struct fixture *f) {
    tn_thread *t = with_tables(start_steered(f, POISON));
    TN_FRAME(t, r, table *owner; node *dead;);
    r->owner = tn_alloc_array(t, table_type, 1);
    r->dead = fill(f, &r->owner, 0);
    tn_collect(t, TN_COLLECT_FULL);
    r->dead = NULL;
    start_cycle_and_hold(f, TN_AT_MARK_END);
    tn_touch(t, r->owner);
    r->owner = NULL;
    tn_collect(t, TN_COLLECT_FULL);
    finish_cycle(f);
    const struct tn_tracer *tracer = &f->heap->gc->cycle->marker.tracer;
    for (int list = 0; list < TN_OWNER_LISTS; list++)
        assert_int_equal(tracer->weak_owners.lists[list].count, 0);
}

static void without_memory_weak_slots_are_strong(struct fixture *f) {
    tn_thread *t = with_tables(start(f, POISON));
    TN_FRAME(t, r, table *owner; node *live;);
    for (uint64_t nth = 1; nth < 5; nth++) {
        r->owner = tn_alloc_array(t, table_type, 2);
        r->live = fill(f, &r->owner, 0);
        fill(f, &r->owner, 1);
        tn_fault_arm(&f->heap->probes, TN_FAULT_MALLOC, (struct tn_fault_plan){nth, true});
        tn_collect(t, TN_COLLECT_YOUNG);
        tn_fault_arm(&f->heap->probes, TN_FAULT_MALLOC, (struct tn_fault_plan){0});
        assert_true(holds(&r->owner->at[0], r->live));
        assert_true(nth > 1 || r->owner->at[1].key);
        assert_true(holds(&r->owner->at[1], r->owner->at[1].key));
        tn_collect(t, TN_COLLECT_FULL);
        assert_true(holds(&r->owner->at[1], NULL));
    }
}

/* The callback would take what was left there for references. */
static void an_owners_tail_is_never_left_unfilled(struct fixture *f) {
    tn_thread *t = with_tables(start(f, "-Xmn4m"));
    churn(f, t, 16 * MB);
    table *owner = tn_alloc_unfilled(t, table_type, 1000);
    for (size_t i = 0; i < 1000; i++) assert_true(holds(&owner->at[i], NULL));
}

static void finalizing_all_saves_what_the_marker_has_given_up(struct fixture *f) {
    tn_thread *t = start_steered(f, POISON);
    TN_FRAME(t, r, tn_queue *queue; node *dead;);
    r->queue = tn_queue_new(t);
    r->dead = new_list(f, t, LENGTH);
    tn_reference_new(t, TN_FINAL, r->dead, r->queue, NULL);
    tn_collect(t, TN_COLLECT_FULL);
    r->dead = NULL;
    start_cycle_and_hold(f, TN_AT_MARK_END);
    tn_queue_finalize_all(t, r->queue);
    finish_cycle(f);
    assert_true(is_list(tn_reference_get(t, tn_queue_poll(t, r->queue)), LENGTH));
    assert_null(tn_queue_poll(t, r->queue));
}

static void visit_weakly(void *slot, tn_visitor *visitor) {
    tn_visit_weak(visitor, TN_WEAK, TN_POINTER, slot, 1);
}

static void present_without_an_owner(struct fixture *f) {
    static void *slot;
    tn_thread *t = start(f, "");
    tn_roots_add_callback(t, "cache", visit_weakly, &slot);
    tn_collect(t, TN_COLLECT_YOUNG);
}

static void only_an_owner_has_weak_slots(struct fixture *f) {
    struct outcome outcome = run_in_child(f, present_without_an_owner);
    assert_int_equal(outcome.signal, SIGABRT);
    assert_contains(outcome.errors, "roots \"cache\": only a callback from tn_type_set_roots()");
}

SUITE(TEST(slots_follow_the_living_and_forget_the_dead),
      TEST(only_weak_slots_are_cleared_before_finalization), TEST(a_chain_takes_a_few_visits),
      TEST_ON(G1 | CMS, a_cycle_clears_a_table_in_use_but_keeps_what_was_read),
      TEST_ON(G1 | CMS, an_aborted_cycle_forgets_its_owners),
      TEST(without_memory_weak_slots_are_strong), TEST(an_owners_tail_is_never_left_unfilled),
      TEST_ON(G1 | CMS, finalizing_all_saves_what_the_marker_has_given_up),
      TEST_ON(SERIAL, only_an_owner_has_weak_slots))
