/* Roots that belong to an object, through every kind of collection and at each point of a cycle. */
#include <signal.h>
#include <stdlib.h>

#include "internal/probes.h"
#include "support/process.h"

#define LENGTH 20

typedef struct table {
    tn_header header;
    node *field;
    struct store *store;
} table;

/* What a table keeps in malloc memory. */
struct store {
    size_t visits; /* atomic */
    size_t count;
    void *slots[];
};

static const tn_type *table_type;

static void visit_table(void *owner, tn_visitor *visitor) {
    struct store *store = ((table *)owner)->store;
    if (!store) return;
    tn_fetch_add(&store->visits, 1);
    tn_visit(visitor, TN_POINTER, store->slots, store->count);
}

static tn_thread *start_with_tables(struct fixture *f, const char *flags) {
    tn_thread *t = *flags == '!' ? start(f, flags + 1) : start_steered(f, flags);
    table_type = TN_DEFINE(t, table, TN_REF(table, field));
    assert_true(tn_type_set_roots(t, table_type, visit_table));
    return t;
}

/* For tests that count visits, which the verifier would add to. */
#define UNVERIFIED "!"

static void resize(tn_thread *t, table *owner, size_t count) {
    tn_touch(t, owner);
    struct store *old = owner->store;
    owner->store = calloc(1, sizeof *old + count * sizeof(void *));
    owner->store->count = count;
    for (size_t i = 0; old && i < tn_min(count, old->count); i++)
        owner->store->slots[i] = old->slots[i];
    free(old);
}

static table *new_table(tn_thread *t, size_t count) {
    table *made = tn_alloc(t, table_type);
    resize(t, made, count);
    return made;
}

static void put(tn_thread *t, table *owner, size_t index, void *target) {
    tn_touch(t, owner);
    owner->store->slots[index] = target;
}

static void put_list(struct fixture *f, table *const *root, size_t index) {
    node *list = new_list(f, f->t, LENGTH);
    put(f->t, *root, index, list);
}

static bool has_list(const table *owner, size_t index) {
    return is_list(owner->store->slots[index], LENGTH);
}

/* The heap outlives the test's frames, and may be verified once more. */
static void empty(tn_thread *t, table *owner) {
    tn_touch(t, owner);
    free(owner->store);
    owner->store = NULL;
}

static void owned_slots_keep_and_follow_their_targets(struct fixture *f) {
    static const char *const flags[] = {POISON, POISON "-XX:MaxTenuringThreshold=0",
                                        POISON "-XX:PretenureSizeThreshold=16"};
    for (size_t i = 0; i < COUNT_OF(flags); stop(f), i++) {
        tn_thread *t = start_with_tables(f, flags[i]);
        TN_FRAME(t, r, table *owner;);
        r->owner = new_table(t, 1);
        uint32_t hash = tn_identity_hash(t, r->owner);
        TN_SET(t, r->owner, field, new_list(f, t, LENGTH));
        for (size_t count = 1; count < 4; count++) {
            resize(t, r->owner, count);
            put_list(f, &r->owner, count - 1);
            collect_every_way(f, t);
            for (size_t n = 0; n < count; n++) assert_true(has_list(r->owner, n));
        }
        assert_true(is_list(r->owner->field, LENGTH));
        assert_int_equal(tn_identity_hash(t, r->owner), hash);
        empty(t, r->owner);
    }
}

static void owned_slots_die_with_their_owner(struct fixture *f) {
    static const tn_collection ways[] = {TN_COLLECT_YOUNG, TN_COLLECT_CONCURRENT, TN_COLLECT_FULL};
    tn_thread *t = start_with_tables(f, POISON);
    TN_FRAME(t, r, table *owner;);
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        r->owner = new_table(t, 2);
        struct store *store = r->owner->store;
        put_list(f, &r->owner, 0);
        put(t, r->owner, 1, r->owner);
        tn_weak_handle *list = tn_weak_handle_new(t, store->slots[0]);
        if (ways[i] != TN_COLLECT_YOUNG) tn_collect(t, TN_COLLECT_FULL);
        r->owner = NULL;
        tn_collect(t, ways[i]);
        assert_null(tn_weak_handle_get(t, list));
        size_t visits = store->visits;
        collect_every_way(f, t);
        assert_int_equal(store->visits, visits);
        free(store);
    }
}

static void young_pauses_pass_a_closed_owner_by(struct fixture *f) {
    tn_thread *t = start_with_tables(f, UNVERIFIED "-XX:MaxTenuringThreshold=0");
    TN_FRAME(t, r, table *owner;);
    r->owner = new_table(t, 1);
    put_list(f, &r->owner, 0);
    tn_collect(t, TN_COLLECT_YOUNG);
    for (size_t touches = 0; touches < 2; touches++) {
        size_t visits = r->owner->store->visits;
        if (touches) put_list(f, &r->owner, 0);
        for (int i = 0; i < 4; i++) {
            TN_SET(t, r->owner, field, new_node(f, t, 0)); /* which dirties its card */
            tn_collect(t, TN_COLLECT_YOUNG);
        }
        assert_int_equal(r->owner->store->visits, visits + touches);
    }
    assert_true(has_list(r->owner, 0));
    empty(t, r->owner);
}

static void an_open_owner_needs_no_touch(struct fixture *f) {
    tn_thread *t = start_with_tables(f, POISON);
    TN_FRAME(t, r, table *first, *second;);
    r->first = new_table(t, 1);
    r->second = new_table(t, 1);
    tn_handle *open = tn_open(t, r->first);
    for (int turn = 0; turn < 4; turn++) {
        tn_handle_set(t, open, turn % 2 ? r->first : r->second);
        struct store *store = ((table *)tn_handle_get(t, open))->store;
        for (int i = 0; i < 2; i++) {
            store->slots[0] = new_list(f, t, LENGTH);
            collect_every_way(f, t);
            assert_true(is_list(store->slots[0], LENGTH));
        }
    }
    tn_handle_free(t, open);
    collect_every_way(f, t);
    assert_true(has_list(r->first, 0) && has_list(r->second, 0));
    empty(t, r->first);
    empty(t, r->second);
}

/* The list leaves before the marker has seen its owner, and comes back to another afterwards. */
static void a_reference_moved_between_owners_survives_marking(struct fixture *f) {
    tn_thread *t = start_with_tables(f, POISON);
    TN_FRAME(t, r, table *from, *to; node *hidden;);
    for (int way = 0; way < 8; way++) {
        bool is_open = way & 1, has_pause = way & 2, is_touched_early = way & 4;
        r->from = new_table(t, 1);
        r->to = new_table(t, 1);
        put_list(f, &r->from, 0);
        tn_collect(t, TN_COLLECT_FULL);
        tn_handle *open = tn_open(t, is_open ? r->from : NULL);
        if (is_touched_early) tn_touch(t, r->to);
        start_cycle_and_hold(f, TN_AT_MARK_START);
        if (!is_open) tn_touch(t, r->from);
        r->hidden = r->from->store->slots[0];
        r->from->store->slots[0] = NULL;
        if (!is_touched_early) run_to(f, TN_AT_MARK_END);
        put(t, r->to, 0, r->hidden);
        r->hidden = NULL;
        run_to(f, TN_AT_REMARK);
        if (has_pause) tn_collect(t, TN_COLLECT_YOUNG);
        finish_cycle(f);
        assert_true(has_list(r->to, 0));
        tn_handle_free(t, open);
        empty(t, r->from);
        empty(t, r->to);
    }
}

static void a_survivor_is_scanned_before_it_is_written(struct fixture *f) {
    tn_thread *t = start_with_tables(f, POISON);
    TN_FRAME(t, r, table *owner; node *list;);
    for (int is_moved = 0; is_moved < 2; is_moved++) {
        r->list = new_list(f, t, LENGTH);
        tn_collect(t, TN_COLLECT_FULL);
        r->owner = new_table(t, 1);
        put(t, r->owner, 0, r->list);
        r->list = NULL;
        start_cycle_and_hold(f, *breakpoints_of(f));
        assert_true(is_young(f, r->owner));
        r->list = r->owner->store->slots[0];
        if (is_moved) put(t, r->owner, 0, NULL);
        finish_cycle(f);
        assert_true(is_list(r->list, LENGTH));
        empty(t, r->owner);
    }
}

/* A destructor may have freed its memory by then. */
static void an_owner_that_was_found_dead_is_not_visited(struct fixture *f) {
    tn_thread *t = start_with_tables(f, POISON);
    TN_FRAME(t, r, table *dead, *neighbour;);
    r->dead = new_table(t, 1);
    r->neighbour = new_table(t, 0);
    tn_collect(t, TN_COLLECT_FULL);
    struct store *store = r->dead->store;
    put_list(f, &r->dead, 0);
    r->dead = NULL;
    start_cycle_and_hold(f, TN_AT_AFTER_REMARK);
    size_t visits = store->visits;
    TN_SET(t, r->neighbour, field, new_node(f, t, 0));
    tn_collect(t, TN_COLLECT_YOUNG);
    finish_cycle(f);
    assert_int_equal(store->visits, visits);
    free(store);
    empty(t, r->neighbour);
}

static void mixed_pauses_find_closed_owners(struct fixture *f) {
    enum { COUNT = 200 };
    tn_thread *t = start_with_tables(f, POISON "-XX:G1HeapWastePercent=0");
    TN_FRAME(t, r, table *owner; vector *ballast;);
    r->owner = new_table(t, COUNT + 1);
    r->ballast = new_vector(f, t, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        put_list(f, &r->owner, i);
        TN_SET(t, r->ballast, items[i], new_bytes(f, t, 16 * KB));
    }
    bytes *humongous = new_bytes(f, t, 2 * MB);
    humongous->items[0] = 7;
    put(t, r->owner, COUNT, humongous);
    tn_collect(t, TN_COLLECT_FULL);
    r->ballast = NULL;
    void *middle = r->owner->store->slots[COUNT / 2];
    tn_collect(t, TN_COLLECT_CONCURRENT);
    for (int i = 0; i < 10; i++) tn_collect(t, TN_COLLECT_YOUNG);
    assert_true(stats_of(t).mixed_collections > 0);
    assert_ptr_not_equal(r->owner->store->slots[COUNT / 2], middle);
    for (size_t i = 0; i < COUNT; i++) assert_true(has_list(r->owner, i));
    assert_int_equal(((bytes *)r->owner->store->slots[COUNT])->items[0], 7);
    empty(t, r->owner);
}

static void a_long_chain_of_owners_survives_failed_pushes_and_copies(struct fixture *f) {
    static const enum tn_fault faults[] = {TN_FAULT_PUSH, TN_FAULT_COPY};
    tn_thread *t = start_with_tables(f, POISON);
    TN_FRAME(t, r, table *head;);
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        for (int n = 0; n < 5000; n++) {
            table *link = new_table(t, 1);
            put(t, link, 0, r->head);
            r->head = link;
        }
        tn_fault_arm(&f->heap->probes, faults[i], (struct tn_fault_plan){100, true});
        collect_every_way(f, t);
        assert_true(tn_fault_fired(&f->heap->probes, faults[i]) > 0);
        tn_fault_arm(&f->heap->probes, faults[i], (struct tn_fault_plan){0});
        for (int n = 0; n < 5000; n++) {
            table *link = r->head;
            r->head = link->store->slots[0];
            empty(t, link);
        }
        assert_null(r->head);
    }
}

static void write_without_touch(struct fixture *f) {
    tn_thread *t = start_with_tables(f, "");
    TN_FRAME(t, r, table *owner;);
    r->owner = new_table(t, 1);
    tn_collect(t, TN_COLLECT_YOUNG);
    node *target = new_node(f, t, 0);
    r->owner->store->slots[0] = target;
    tn_collect(t, TN_COLLECT_YOUNG);
}

static void share_a_store(struct fixture *f) {
    tn_thread *t = start_with_tables(f, "");
    TN_FRAME(t, r, table *first, *second;);
    r->first = new_table(t, 1);
    put_list(f, &r->first, 0);
    r->second = tn_alloc(t, table_type);
    r->second->store = r->first->store;
    tn_collect(t, TN_COLLECT_YOUNG);
}

static void the_verifier_names_mistakes(struct fixture *f) {
    struct outcome outcome = run_in_child(f, write_without_touch);
    assert_int_equal(outcome.signal, SIGABRT);
    assert_contains(outcome.errors, "missing tn_touch(): the slot at");
    assert_contains(run_in_child(f, share_a_store).errors, "is presented twice, for the table");
}

static void misuse_is_refused(struct fixture *f) {
    tn_thread *t = start_with_tables(f, "");
    assert_false(tn_type_set_roots(t, table_type, visit_table));
    assert_last_error(t, TN_ERROR_MISUSE, "type table");
    assert_false(tn_type_set_roots(t, NULL, visit_table));
    assert_null(tn_open(t, new_node(f, t, 0)));
    assert_last_error(t, TN_ERROR_MISUSE, "has had no tn_type_set_roots()");
    assert_null(tn_clone(t, tn_alloc(t, table_type)));
    assert_last_error(t, TN_ERROR_INVALID, "cannot be cloned");
}

SUITE(TEST(owned_slots_keep_and_follow_their_targets), TEST(owned_slots_die_with_their_owner),
      TEST(young_pauses_pass_a_closed_owner_by), TEST(an_open_owner_needs_no_touch),
      TEST_ON(G1 | CMS, a_reference_moved_between_owners_survives_marking),
      TEST_ON(G1 | CMS, a_survivor_is_scanned_before_it_is_written),
      TEST_ON(G1 | CMS, an_owner_that_was_found_dead_is_not_visited),
      TEST_ON(G1, mixed_pauses_find_closed_owners),
      TEST(a_long_chain_of_owners_survives_failed_pushes_and_copies),
      TEST_ON(SERIAL, the_verifier_names_mistakes), TEST_ON(SERIAL, misuse_is_refused))
