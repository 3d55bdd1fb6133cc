/* The collector's smaller parts. A heap lends them its address range. */
#include <sys/mman.h>

#include "collector/g1/key_set.h"
#include "collector/generations/generations.h"
#include "internal/probes.h"

#define WORKERS 3
#define TASKS 64

/* Task n pushes tasks 2n and 2n + 1, so stacks are mostly of size 0 to 2. */
struct forest {
    struct tn_stack stacks[WORKERS];
    struct tn_tasks tasks;
    size_t size;
    unsigned runs[TASKS];
};

static void run_task(struct forest *forest, struct tn_stack *stack, tn_task task) {
    tn_fetch_add(&forest->runs[task], 1);
    for (tn_task child = 2 * task; child <= tn_min(2 * task + 1, forest->size); child++)
        REQUIRE(tn_stack_push(stack, child));
    tn_stack_shelve(stack);
}

static void work(void *context, unsigned job) {
    struct forest *forest = context;
    struct tn_stack *stack = &forest->stacks[job];
    tn_tasks_begin(&forest->tasks);
    do {
        while (tn_stack_depth(stack)) run_task(forest, stack, tn_stack_pop(stack));
    } while (tn_tasks_await(stack, NULL));
}

static void each_task_runs_exactly_once(struct fixture *f) {
    start(f, "-XX:ParallelGCThreads=3");
    struct tn_collector *gc = f->heap->gc;
    struct forest forest = {0};
    assert_true(tn_tasks_init(&forest.tasks, &gc->memory, gc->memory.pause_gray, forest.stacks,
                              sizeof *forest.stacks, WORKERS, TASKS));
    for (size_t round = 0; round < 300; round++) {
        forest.size = round % 2 ? round / 2 % 4 : TASKS - 1;
        tn_tasks_reset(&forest.tasks);
        if (forest.size) assert_true(tn_stack_push(&forest.stacks[round % WORKERS], 1));
        tn_tasks_run(&forest.tasks, &gc->workers, "test", WORKERS, WORKERS, work, &forest);
        for (size_t task = 1; task < TASKS; task++) {
            assert_int_equal(forest.runs[task], task <= forest.size);
            forest.runs[task] = 0;
        }
    }
    tn_tasks_destroy(&forest.tasks);
}

static void the_gray_set_gives_each_object_once_lowest_first(struct fixture *f) {
    start(f, "");
    const struct tn_memory *memory = &f->heap->gc->memory;
    tn_ref first = memory->model.start, last = first + 4 * MB - TN_WORD, taken[4];
    struct tn_gray_set set = {0};
    assert_true(tn_gray_init(&set, memory, memory->pause_gray));
    tn_gray_add(&set, (tn_ref[]){last, first + TN_WORD, first, last}, 4);
    assert_int_equal(tn_gray_take(&set, 0, taken, 1), 1);
    assert_int_equal(tn_gray_take(&set, 0, taken + 1, 3), 2);
    assert_memory_equal(taken, ((tn_ref[]){first, first + TN_WORD, last}), 3 * sizeof *taken);
    assert_true(tn_gray_is_empty(&set));
    tn_gray_destroy(&set);
}

/* The kernel does not take back pages that a program has locked. */
static void the_gray_set_is_cleared_in_locked_memory(struct fixture *f) {
    start(f, "");
    const struct tn_memory *memory = &f->heap->gc->memory;
    tn_ref stale = memory->model.start, fresh = stale + TN_WORD, taken[2];
    struct tn_gray_set set = {0};
    assert_true(tn_gray_init(&set, memory, memory->pause_gray));
    assert_int_equal(mlock(set.levels[0], 1), 0);
    tn_gray_add(&set, &stale, 1);
    tn_gray_clear(&set);
    tn_gray_add(&set, &fresh, 1);
    assert_int_equal(tn_gray_take(&set, 0, taken, 2), 1);
    assert_int_equal(taken[0], fresh);
    tn_gray_destroy(&set);
}

static void a_key_set_coarsens_and_forgets_nothing(struct fixture *f) {
    start(f, "");
    struct tn_key_set set = {0};
    for (uint32_t count = 1; count <= 500; count++) {
        assert_true(tn_key_set_add(&set, count * 1000, 64, &f->heap->probes));
        assert_true(set.capacity <= 64);
        for (uint32_t i = 1; i <= count; i++) assert_true(tn_key_set_has(&set, i * 1000));
    }
    assert_false(tn_key_set_has(&set, 1000000));
    tn_key_set_clear(&set);
    assert_false(tn_key_set_has(&set, 1000));
}

static void holes_are_split_and_then_joined_by_a_sweep(struct fixture *f) {
    start(f, "");
    struct tn_space *old = &tn_generations_of(f->heap->gc)->old;
    struct tn_extent all, part;
    assert_true(tn_space_take(old, 8 * KB, 8 * KB, &all));
    tn_space_give_back(old, (struct tn_extent){all.start, all.start + KB});
    tn_space_give_back(old, (struct tn_extent){all.start + KB, all.start + 2 * KB});
    assert_false(tn_space_take_hole(old, 2 * KB, 2 * KB, &part));
    assert_true(tn_space_take_hole(old, 256, 256, &part));
    assert_int_equal(old->hole_bytes, 2 * KB - 256);

    tn_mark_range(old->memory, all.start + 4 * KB, all.start + 5 * KB, false);
    tn_space_sweep_all(old);
    assert_int_equal(old->top, all.start + 5 * KB);
    assert_true(tn_space_take_hole(old, 4 * KB, 4 * KB, &part));
    assert_int_equal(part.start, all.start);
    assert_int_equal(old->hole_bytes, 0);
}

static void the_compactor_slides_around_pins(struct fixture *f) {
    tn_thread *t = start_steered(f, POISON);
    TN_FRAME(t, r, vector *all;);
    r->all = new_ballast(f, t, 2 * MB);
    tn_collect(t, TN_COLLECT_FULL);
    void *before[128];
    for (size_t i = 0; i < COUNT_OF(before); i++) {
        before[i] = r->all->items[i];
        if (i % 2) TN_SET(t, r->all, items[i], NULL);
        if (i % 32 == 16) assert_true(tn_pin(t, before[i]));
    }
    tn_collect(t, TN_COLLECT_FULL);
    size_t moved = 0;
    for (size_t i = 0; i < COUNT_OF(before); i += 2) {
        const bytes *b = r->all->items[i];
        if (i % 32 == 16) assert_ptr_equal(b, before[i]);
        assert_int_equal(b->items[0] + b->items[b->array.length - 1], 2);
        moved += b != before[i];
    }
    assert_true(moved > 0);
}

SUITE(TEST_ON(CMS, holes_are_split_and_then_joined_by_a_sweep),
      TEST(the_compactor_slides_around_pins), TEST_ON(G1, each_task_runs_exactly_once),
      TEST_ON(G1, the_gray_set_gives_each_object_once_lowest_first),
      TEST_ON(G1, the_gray_set_is_cleared_in_locked_memory),
      TEST_ON(G1, a_key_set_coarsens_and_forgets_nothing))
