/* The collector's containers, each alone. A heap lends them its address range. */
#include "collector/g1/key_set.h"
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
    assert_true(tn_tasks_init(&forest.tasks, &gc->memory, forest.stacks, sizeof *forest.stacks,
                              WORKERS, TASKS));
    for (size_t round = 0; round < 300; round++) {
        forest.size = round % 2 ? round / 2 % 4 : TASKS - 1;
        tn_tasks_reset(&forest.tasks);
        if (forest.size) assert_true(tn_stack_push(&forest.stacks[round % WORKERS], 1));
        tn_workers_run(&gc->workers, WORKERS, work, &forest);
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
    tn_ref first = memory->model.start, last = first + memory->model.bytes - TN_WORD, taken[4];
    struct tn_gray_set set = {0};
    assert_true(tn_gray_init(&set, memory));
    tn_gray_add(&set, (tn_ref[]){last, first + TN_WORD, first, last}, 4);
    assert_int_equal(tn_gray_take(&set, taken, 1), 1);
    assert_int_equal(tn_gray_take(&set, taken + 1, 3), 2);
    assert_memory_equal(taken, ((tn_ref[]){first, first + TN_WORD, last}), 3 * sizeof *taken);
    assert_true(tn_gray_is_empty(&set));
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

SUITE(TEST_ON(G1, each_task_runs_exactly_once),
      TEST_ON(G1, the_gray_set_gives_each_object_once_lowest_first),
      TEST_ON(G1, a_key_set_coarsens_and_forgets_nothing))
