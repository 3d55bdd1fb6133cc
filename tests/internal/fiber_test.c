/* Fibers: with frames and with conservative stacks, and stacks that the library does not know. */
#include <signal.h>

#include "internal/probes.h"
#include "support/context.h"
#include "support/process.h"

#define LENGTH 50
#define STACK_BYTES (256 * TN_KB)

struct task {
    struct fixture *f;
    tn_thread *t; /* that last resumed it */
    struct context context, home;
    tn_handle *fiber; /* NULL if the library is not told */
    bool is_conservative;
    node **list; /* in its frame, or on its stack */
    size_t turns;
};

static void resume(tn_thread *t, struct task *task) {
    task->t = t;
    if (!task->fiber)
        swap_contexts(FROM_TO(&task->home, &task->context));
    else
        REQUIRE(tn_fiber_switch(t, tn_handle_get(t, task->fiber), swap_contexts,
                                FROM_TO(&task->home, &task->context)) == t);
}

static void park(struct task *task) {
    if (!task->fiber) {
        swap_contexts(FROM_TO(&task->context, &task->home));
        return;
    }
    tn_thread *t =
        tn_fiber_switch(task->t, NULL, swap_contexts, FROM_TO(&task->context, &task->home));
    REQUIRE(t == task->t);
}

static TN_NOINLINE void park_with_list(struct task *task, node **list) {
    task->list = list;
    *list = new_list(task->f, task->t, LENGTH);
    park(task);
    REQUIRE(is_list(*list, LENGTH));
    task->turns++;
}

/* Each turn ends a scope that the last one began. */
static void keep_lists(void *argument) {
    struct task *task = argument;
    for (node *local; task->is_conservative;) park_with_list(task, &local);
    for (;;) {
        TN_FRAME(task->t, pointers, node *list;);
        TN_VALUE_FRAME(task->t, values, tn_value list;);
        values->list = (tn_value)new_list(task->f, task->t, LENGTH);
        park_with_list(task, &pointers->list);
        REQUIRE(is_list((node *)values->list, LENGTH));
    }
}

enum way { FRAMES, CONSERVATIVE, UNTOLD };

static void make_task(struct fixture *f, struct task *task, enum way way, void (*run)(void *)) {
    *task = (struct task){.f = f, .is_conservative = way == CONSERVATIVE};
    make_context(&task->context, STACK_BYTES, run, task);
    if (way == UNTOLD) return;
    tn_fiber *fiber = tn_fiber_new(f->t, task->context.stack, STACK_BYTES, 0);
    REQUIRE(fiber);
    task->fiber = tn_handle_new(f->t, fiber);
}

static void end_task(tn_thread *t, struct task *task) {
    if (task->fiber) REQUIRE(tn_fiber_end(t, tn_handle_get(t, task->fiber)));
    free_context(&task->context);
}

static tn_thread *start_for(struct fixture *f, enum way way) {
    bool has_cycles = f->collector == G1 || f->collector == CMS;
    return start_with(f, has_cycles ? VERIFY POISON "-XX:+VerifyDuringGC" : VERIFY POISON,
                      (tn_config){.conservative_stacks = way == CONSERVATIVE});
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `way` is declared. */
#define EACH_TOLD_WAY(way, f) for (enum way way = FRAMES; way < UNTOLD; stop(f), way++)

static size_t fiber_count(const struct fixture *f) {
    return f->heap->gc->roots.fibers.roster.count;
}

static void parked_fibers_keep_their_lists(struct fixture *f) {
    EACH_TOLD_WAY (way, f) {
        tn_thread *t = start_for(f, way);
        struct task tasks[2];
        for (int i = 0; i < 2; i++) make_task(f, &tasks[i], way, keep_lists);
        for (int turn = 0; turn < 6; turn++) {
            resume(t, &tasks[turn % 2]);
            collect_every_way(f, t);
        }
        assert_int_equal(tasks[0].turns + tasks[1].turns, 4);
        for (int i = 0; i < 2; i++) end_task(t, &tasks[i]);
        assert_int_equal(fiber_count(f), 0);
    }
}

static void collect_in_fiber(void *argument) {
    struct task *task = argument;
    REQUIRE(tn_fiber_current(task->t) == tn_handle_get(task->t, task->fiber));
    tn_handle_set(task->t, task->fiber, NULL);
    TN_FRAME(task->t, r, node *list;);
    node *local = NULL, **list = task->is_conservative ? &local : &r->list;
    for (int i = 0; i < 2; i++) {
        *list = new_list(task->f, task->t, LENGTH);
        collect_every_way(task->f, task->t);
        REQUIRE(is_list(*list, LENGTH));
    }
    tn_handle_set(task->t, task->fiber, tn_fiber_current(task->t));
    park(task);
}

static void the_running_fiber_and_the_threads_stack_are_roots(struct fixture *f) {
    EACH_TOLD_WAY (way, f) {
        tn_thread *t = start_for(f, way);
        TN_FRAME(t, r, node *list;);
        node *volatile local = way == CONSERVATIVE ? new_list(f, t, LENGTH) : NULL;
        r->list = new_list(f, t, LENGTH);
        struct task task;
        make_task(f, &task, way, collect_in_fiber);
        resume(t, &task);
        assert_null(tn_fiber_current(t));
        assert_true(is_list(r->list, LENGTH) && (!local || is_list(local, LENGTH)));
        end_task(t, &task);
    }
}

/* On a thread of its own, so that no stale word is left on a stack. */
static void park_and_drop(struct fixture *f, tn_thread *t, size_t index, void *context) {
    (void)f, (void)index;
    struct task *task = context;
    resume(t, task);
    tn_collect(t, task->turns);
    tn_handle_free(t, task->fiber);
    task->list = (node **)tn_weak_handle_new(t, *task->list);
}

static void make_one(struct fixture *f, tn_thread *t, size_t index, void *context) {
    struct task *task = context;
    tn_fiber *fiber = tn_fiber_new(t, task->context.stack, STACK_BYTES, 0);
    task->fiber = tn_handle_new(t, fiber);
    park_and_drop(f, t, index, context);
}

static void an_unreachable_fiber_is_freed_with_what_it_holds(struct fixture *f) {
    static const tn_collection ways[] = {TN_COLLECT_YOUNG, TN_COLLECT_CONCURRENT, TN_COLLECT_FULL};
    EACH_TOLD_WAY (way, f) {
        tn_thread *t = start_for(f, way);
        for (size_t i = 0; i < COUNT_OF(ways); i++) {
            struct task task;
            make_task(f, &task, UNTOLD, keep_lists);
            task.is_conservative = way == CONSERVATIVE;
            task.turns = i ? TN_COLLECT_FULL : TN_COLLECT_YOUNG;
            join_crew(start_crew(f, 1, make_one, &task));
            free_context(&task.context);
            assert_int_equal(fiber_count(f), 1);
            /* What has been pinned may be young still, and a root for one more pause. */
            tn_collect(t, ways[i]);
            if (way == CONSERVATIVE) tn_collect(t, ways[i]);
            if (way == CONSERVATIVE) tn_collect(t, ways[i]);
            assert_int_equal(fiber_count(f), 0);
            if (way == CONSERVATIVE) tn_collect(t, ways[i]);
            assert_null(tn_weak_handle_get(t, (tn_weak_handle *)task.list));
        }
    }
}

static void take_turn(struct fixture *f, tn_thread *t, size_t index, void *task) {
    (void)f, (void)index;
    TN_FRAME(t, r, node *list;);
    r->list = new_list(f, t, LENGTH);
    resume(t, task);
    tn_collect(t, TN_COLLECT_YOUNG);
    REQUIRE(is_list(r->list, LENGTH));
}

/* Its scopes end on another thread than they began on, and after that one has gone. */
static void a_fiber_moves_between_threads(struct fixture *f) {
    EACH_TOLD_WAY (way, f) {
        tn_thread *t = start_for(f, way);
        struct task task;
        make_task(f, &task, way, keep_lists);
        for (int turn = 0; turn < 9; turn++) {
            if (turn % 3)
                join_crew(start_crew(f, 1, take_turn, &task));
            else
                take_turn(f, t, 0, &task);
            tn_collect(t, turn % 2 ? TN_COLLECT_FULL : TN_COLLECT_CONCURRENT);
        }
        assert_int_equal(task.turns, 8);
        end_task(t, &task);
    }
}

static TN_NOINLINE void replace_list(struct fixture *f, struct task *task) {
    node *list = new_list(f, f->t, LENGTH);
    tn_touch(f->t, tn_handle_get(f->t, task->fiber));
    *task->list = list;
}

static void a_parked_fiber_can_be_touched_and_resumed_throughout_a_cycle(struct fixture *f) {
    EACH_TOLD_WAY (way, f) {
        tn_thread *t = start_for(f, way);
        struct task task;
        make_task(f, &task, way, keep_lists);
        resume(t, &task);
        EACH_BREAKPOINT (point, f) {
            tn_collect(t, TN_COLLECT_FULL);
            start_cycle_and_hold(f, *point);
            resume(t, &task);
            tn_collect(t, TN_COLLECT_YOUNG);
            replace_list(f, &task);
            finish_cycle(f);
            collect_every_way(f, t);
            resume(t, &task);
        }
        end_task(t, &task);
    }
}

static void put_list(struct fixture *f, tn_thread *t, size_t index, void *place) {
    (void)index;
    *(node **)place = new_list(f, t, LENGTH);
}

static void a_parked_fiber_can_be_held_open(struct fixture *f) {
    EACH_TOLD_WAY (way, f) {
        tn_thread *t = start_for(f, way);
        struct task task;
        make_task(f, &task, way, keep_lists);
        resume(t, &task);
        *task.list = NULL; /* still touched */
        tn_collect(t, TN_COLLECT_FULL);
        tn_handle *open = tn_open(t, tn_handle_get(t, task.fiber));
        collect_every_way(f, t);
        join_crew(start_crew(f, 1, put_list, task.list));
        collect_every_way(f, t);
        tn_handle_free(t, open);
        resume(t, &task);
        end_task(t, &task);
    }
}

static void a_conservative_fiber_survives_pauses_without_memory(struct fixture *f) {
    tn_thread *t = start_for(f, CONSERVATIVE);
    struct task task;
    make_task(f, &task, CONSERVATIVE, keep_lists);
    resume(t, &task);
    tn_fault_arm(&f->heap->probes, TN_FAULT_MALLOC, (struct tn_fault_plan){1, true});
    tn_collect(t, TN_COLLECT_YOUNG);
    tn_collect(t, TN_COLLECT_FULL);
    assert_null(tn_fiber_new(t, &task, sizeof task, 0));
    assert_last_error(t, TN_ERROR_SYSTEM, "no memory");
    tn_fault_arm(&f->heap->probes, TN_FAULT_MALLOC, (struct tn_fault_plan){0});
    collect_every_way(f, t);
    resume(t, &task);
    assert_int_equal(task.turns, 1);
    end_task(t, &task);
}

static bool switch_in_walk(void *t, void *object) {
    (void)object;
    REQUIRE(!tn_fiber_switch(t, NULL, swap_contexts, NULL));
    return false;
}

static void misuse_and_end(void *argument) {
    struct task *task = argument;
    tn_thread *t = task->t;
    REQUIRE(!tn_fiber_switch(t, tn_fiber_current(t), swap_contexts, NULL));
    REQUIRE(!tn_fiber_end(t, tn_fiber_current(t)));
    tn_heap_walk(t, switch_in_walk, t);
    tn_detach(t);
    REQUIRE(tn_current_thread(task->f->heap) == t);
    {
        TN_FRAME(t, r, node *list;);
        REQUIRE(!tn_fiber_switch(t, NULL, NULL, NULL));
    }
    REQUIRE(tn_fiber_switch(t, NULL, NULL, NULL) == t);
    swap_contexts(FROM_TO(&task->context, &task->home));
}

static void a_fiber_ends_itself_and_misuse_is_refused(struct fixture *f) {
    tn_thread *t = start_for(f, FRAMES);
    struct task task;
    make_task(f, &task, FRAMES, misuse_and_end);
    resume(t, &task);
    assert_int_equal(fiber_count(f), 0);
    assert_null(tn_fiber_switch(t, tn_handle_get(t, task.fiber), swap_contexts, NULL));
    assert_last_error(t, TN_ERROR_MISUSE, "has ended");
    assert_null(tn_fiber_switch(t, (tn_fiber *)new_node(f, t, 0), swap_contexts, NULL));
    assert_last_error(t, TN_ERROR_MISUSE, "is no fiber");
    assert_null(tn_fiber_new(t, NULL, 0, 0));
    assert_last_error(t, TN_ERROR_INVALID, "a stack of 0 bytes");
    end_task(t, &task);
}

/* ---- Stacks that the library is not told of ---- */

static void keep_large_frames(void *argument) {
    struct task *task = argument;
    while (task->turns < 1000) {
        TN_FRAME(task->t, r, node *list, *more[63];);
        park_with_list(task, &r->list);
    }
    park(task);
}

/* For long enough that holes give way to loose frames. */
static void frames_of_unknown_stacks_work_in_any_order(struct fixture *f) {
    tn_thread *t = start(f, "-Xmx16m" POISON);
    struct task tasks[2];
    for (int i = 0; i < 2; i++) make_task(f, &tasks[i], UNTOLD, keep_large_frames);
    for (int turn = 0; turn < 2002; turn++) {
        TN_FRAME(t, r, node *list;);
        r->list = new_list(f, t, LENGTH);
        resume(t, &tasks[turn % 2]);
        if (turn < 8 || turn % 200 == 0) collect_every_way(f, t);
        assert_true(is_list(r->list, LENGTH));
        if (turn == 1000) assert_true(f->heap->loose_frame_bytes > 0);
    }
    assert_int_equal(tasks[0].turns + tasks[1].turns, 2000);
    assert_int_equal(f->heap->loose_frame_bytes, 0);
    for (int i = 0; i < 2; i++) end_task(t, &tasks[i]);
}

/* An ephemeron's own frames have ended just where the fiber's will. */
static void the_librarys_frames_do_not_hide_an_unknown_stack(struct fixture *f) {
    tn_thread *t = start(f, POISON);
    struct task task;
    make_task(f, &task, UNTOLD, keep_lists);
    {
        TN_FRAME(t, r, node *key;);
        r->key = new_node(f, t, 0);
        assert_non_null(tn_ephemeron_new(t, r->key, NULL));
        resume(t, &task);
    }
    collect_every_way(f, t);
    resume(t, &task);
    end_task(t, &task);
}

static void a_scope_drops_what_was_pushed_within_it(struct fixture *f) {
    tn_thread *t = start(f, "");
    size_t room = tn_frame_room(t, TN_POINTER);
    {
        TN_FRAME(t, r, node *list;);
        tn_frame_push(t, TN_POINTER, 16);
        tn_frame_pop(t, TN_POINTER, tn_frame_push(t, TN_POINTER, 16));
    }
    assert_int_equal(tn_frame_room(t, TN_POINTER), room);
}

static void collect_at_once(void *task) { tn_collect(((struct task *)task)->t, TN_COLLECT_YOUNG); }

static void collect_on_unknown_stack(struct fixture *f) {
    struct task task;
    start_for(f, CONSERVATIVE);
    make_task(f, &task, UNTOLD, collect_at_once);
    resume(f->t, &task);
}

static void do_nothing(void *argument) { (void)argument; }

static void switch_without_swapping(struct fixture *f) {
    struct task task;
    start_for(f, FRAMES);
    make_task(f, &task, FRAMES, keep_lists);
    tn_fiber_switch(f->t, tn_handle_get(f->t, task.fiber), do_nothing, NULL);
}

static void what_cannot_work_stops_with_a_message(struct fixture *f) {
    struct outcome outcome = run_in_child(f, collect_on_unknown_stack);
    assert_int_equal(outcome.signal, SIGABRT);
    assert_contains(outcome.errors, "switch stacks with tn_fiber_switch()");
    assert_contains(run_in_child(f, switch_without_swapping).errors, "a parked stack is running");
}

SUITE(TEST(parked_fibers_keep_their_lists), TEST(the_running_fiber_and_the_threads_stack_are_roots),
      TEST(an_unreachable_fiber_is_freed_with_what_it_holds), TEST(a_fiber_moves_between_threads),
      TEST_ON(G1 | CMS, a_parked_fiber_can_be_touched_and_resumed_throughout_a_cycle),
      TEST(a_parked_fiber_can_be_held_open),
      TEST(a_conservative_fiber_survives_pauses_without_memory),
      TEST_ON(SERIAL, a_fiber_ends_itself_and_misuse_is_refused),
      TEST(frames_of_unknown_stacks_work_in_any_order),
      TEST_ON(SERIAL, the_librarys_frames_do_not_hide_an_unknown_stack),
      TEST_ON(SERIAL, a_scope_drops_what_was_pushed_within_it),
      TEST_ON(SERIAL, what_cannot_work_stops_with_a_message))
