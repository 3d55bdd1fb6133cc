/* Frames, handles, ranges, callbacks and code roots. */
#include <signal.h>
#include <sys/mman.h>

#include "support/objects.h"
#include "support/process.h"

static bool survives_full_collection(tn_thread *t, tn_weak_handle *watch) {
    tn_collect(t, TN_COLLECT_FULL);
    return tn_weak_handle_get(t, watch) != NULL;
}

static void a_frame_is_a_root_until_its_scope_ends(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    size_t room = tn_frame_room(t, TN_POINTER);
    for (int round = 0; round < 2; round++) {
        tn_weak_handle *watch;
        {
            TN_FRAME(t, r, node *list;);
            assert_null(r->list);
            r->list = new_list(f, t, 10);
            watch = tn_weak_handle_new(t, r->list);
            collect_every_way(f, t);
            assert_true(is_list(r->list, 10));
        }
        assert_int_equal(tn_frame_room(t, TN_POINTER), room);
        assert_false(survives_full_collection(t, watch));
    }
}

static __attribute__((noinline)) void descend_and_jump(struct fixture *f, int depth, jmp_buf *out,
                                                       tn_weak_handle **watch) {
    TN_FRAME(f->t, r, node *n;);
    TN_VALUE_FRAME(f->t, v, tn_value n;);
    r->n = new_node(f, f->t, depth);
    v->n = (uintptr_t)r->n;
    if (depth > 0) descend_and_jump(f, depth - 1, out, watch);
    *watch = tn_weak_handle_new(f->t, r->n);
    if (depth == 0) longjmp(*out, 1);
}

static void longjmp_leaves_frames_that_are_safe_until_unwound(struct fixture *f) {
    static tn_weak_handle *watch;
    tn_thread *t = start(f, VERIFY);
    TN_FRAME(t, r, node *kept;);
    r->kept = new_list(f, t, 10);
    const size_t rooms[] = {tn_frame_room(t, TN_POINTER), tn_frame_room(t, TN_VALUE)};
    const tn_frame_mark mark = tn_frames_mark(t);
    jmp_buf out;
    if (!setjmp(out)) descend_and_jump(f, 100, &out, &watch);
    collect_every_way(f, t); /* over the C stack that was left */
    tn_frames_unwind(t, mark);
    assert_int_equal(tn_frame_room(t, TN_POINTER), rooms[0]);
    assert_int_equal(tn_frame_room(t, TN_VALUE), rooms[1]);
    assert_false(survives_full_collection(t, watch));
    assert_true(is_list(r->kept, 10));
}

static void overflow_frames(struct fixture *f) {
    tn_thread *t = start_with(f, "", (tn_config){.frame_bytes = 64 * KB});
    size_t room = tn_frame_room(t, TN_POINTER);
    assert_in_range(room, 60 * KB, 64 * KB);
    void **slots = tn_frame_push(t, TN_POINTER, room);
    slots[room / 8 - 1] = new_node(f, t, 0);
    tn_frame_push(t, TN_POINTER, 8);
}

static void running_out_of_frames_aborts_with_a_message(struct fixture *f) {
    struct outcome outcome = run_in_child(f, overflow_frames);
    assert_int_equal(outcome.signal, SIGABRT);
    assert_contains(outcome.errors, "frame_bytes");
}

static void many_handles_keep_their_objects_and_kinds(struct fixture *f) {
    enum { COUNT = 20000 };
    static tn_handle *handles[COUNT];
    tn_thread *t = start_with(f, VERIFY, (tn_config){.encoding = tn_encoding_low_tags(1 << 5)});
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < COUNT; i += 2) {
            handles[i] = tn_handle_new(t, new_node(f, t, (long)i));
            handles[i + 1] = tn_handle_new_value(t, (uintptr_t)new_node(f, t, (long)i + 1) | 5);
        }
        tn_handle_set(t, handles[0], new_node(f, t, 0));
        tn_handle_set_value(t, handles[1], (uintptr_t)new_node(f, t, 1) | 5);
        collect_every_way(f, t);
        for (size_t i = 0; i < COUNT; i++) {
            node *n = i % 2 ? (node *)(tn_handle_get_value(t, handles[i]) - 5)
                            : tn_handle_get(t, handles[i]);
            assert_int_equal(n->value, i);
            tn_handle_free(t, handles[i]);
        }
        tn_collect(t, TN_COLLECT_FULL);
        assert_in_range(stats_of(t).used, 0, 16 * KB);
    }
}

enum { SLOT_COUNT = 100 };

static void visit_twice(void *slots, tn_visitor *visitor) {
    tn_visit(visitor, TN_POINTER, slots, SLOT_COUNT);
    tn_visit(visitor, TN_POINTER, slots, SLOT_COUNT / 2);
}

/* Garbage lies between the objects, so that a slot adjusted twice would slide to the wrong one. */
static void a_slot_may_be_registered_many_times(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    node *slots[SLOT_COUNT] = {0};
    tn_roots *roots[] = {
        tn_roots_add_range(t, "range", TN_POINTER, slots, SLOT_COUNT),
        tn_roots_add_range(t, "overlap", TN_POINTER, slots + 10, SLOT_COUNT - 10),
        tn_roots_add_callback(t, "callback", visit_twice, slots),
        tn_roots_add_code(t, "code", TN_POINTER, slots, SLOT_COUNT),
    };
    for (size_t i = 0; i < SLOT_COUNT; i++) {
        slots[i] = new_list(f, t, 1 + i);
        tn_roots_changed(t, roots[3]);
    }
    tn_weak_handle *watch = tn_weak_handle_new(t, slots[SLOT_COUNT - 1]);
    for (size_t removed = 0; removed < COUNT_OF(roots); removed++) {
        for (size_t i = removed; i < SLOT_COUNT; i += 5) slots[i] = NULL;
        tn_roots_changed(t, roots[3]);
        collect_every_way(f, t);
        for (size_t i = 0; i < SLOT_COUNT; i++)
            assert_true(is_list(slots[i], i % 5 <= removed ? 0 : 1 + i));
        tn_roots_remove(t, roots[removed]);
    }
    assert_false(survives_full_collection(t, watch));
}

static void code_roots_follow_young_objects_until_they_are_old(struct fixture *f) {
    tn_thread *t = start(f, "-XX:MaxTenuringThreshold=4");
    node *constants[2] = {new_list(f, t, 5)};
    tn_roots *code = tn_roots_add_code(t, "method", TN_POINTER, constants, 2);
    for (int pause = 0; pause < 12; pause++) {
        if (pause == 7) {
            constants[1] = new_list(f, t, 6);
            tn_roots_changed(t, code);
        }
        tn_collect(t, TN_COLLECT_YOUNG);
        churn(f, t, 64 * KB);
        assert_true(is_list(constants[0], 5) && is_list(constants[1], pause < 7 ? 0 : 6));
    }
    tn_roots_remove(t, code);
}

/* Reading one of them would fault. */
static void young_pauses_do_not_read_a_million_old_code_roots(struct fixture *f) {
    const size_t count = 1000000, per_group = 100, size = count * sizeof(node *);
    tn_thread *t = start(f, "");
    node **slots = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(slots != MAP_FAILED);
    for (size_t i = 0; i < count; i += per_group) {
        node *n = new_node(f, t, (long)i);
        for (size_t j = 0; j < per_group; j++) slots[i + j] = n;
        assert_non_null(tn_roots_add_code(t, "method", TN_POINTER, slots + i, per_group));
    }
    tn_collect(t, TN_COLLECT_FULL);
    tn_collect(t, TN_COLLECT_YOUNG);
    assert_int_equal(mprotect(slots, size, PROT_NONE), 0);
    for (int i = 0; i < 3; i++) {
        churn(f, t, MB);
        tn_collect(t, TN_COLLECT_YOUNG);
    }
    assert_int_equal(mprotect(slots, size, PROT_READ | PROT_WRITE), 0);
    tn_collect(t, TN_COLLECT_FULL);
    for (size_t i = 0; i < count; i++) REQUIRE(slots[i]->value == (long)(i - i % per_group));
    stop(f);
    munmap(slots, size);
}

/* A compaction parks roots at addresses that it takes to be nobody's. */
static void a_root_that_points_outside_the_heap_is_left_alone(struct fixture *f) {
    enum { FOREIGN = 64 };
    tn_thread *t = start(f, "");
    TN_FRAME(t, r, node *list; void *foreign[FOREIGN];);
    churn(f, t, MB);
    r->list = new_list(f, t, 100);
    for (size_t i = 0; i < FOREIGN; i++)
        r->foreign[i] = (void *)(((uintptr_t)1 << 47) + i * 8 * MB);
    tn_collect(t, TN_COLLECT_FULL);
    for (size_t i = 0; i < FOREIGN; i++)
        assert_int_equal((uintptr_t)r->foreign[i], ((uintptr_t)1 << 47) + i * 8 * MB);
    assert_true(is_list(r->list, 100));
}

SUITE(TEST(a_root_that_points_outside_the_heap_is_left_alone),
      TEST(a_frame_is_a_root_until_its_scope_ends),
      TEST(longjmp_leaves_frames_that_are_safe_until_unwound),
      TEST(running_out_of_frames_aborts_with_a_message),
      TEST(many_handles_keep_their_objects_and_kinds), TEST(a_slot_may_be_registered_many_times),
      TEST(code_roots_follow_young_objects_until_they_are_old),
      TEST(young_pauses_do_not_read_a_million_old_code_roots))
