/* How work is shared: phases, work stealing and the gray set. */
#include <string.h>

#include "internal/probes.h"
#include "sched/phase.h"
#include "support/lock_count.h"

#define WORKERS 8
#define EIGHT_WORKERS "-XX:ParallelGCThreads=8"

/* Jobs may not wait for each other, but a test knows that its threads exist. */
static void await_count(const unsigned *count, unsigned wanted) {
    for (unsigned rounds = 0; tn_load_acquire(count) < wanted;) tn_os_back_off(&rounds);
}

/* ---- Phases ---- */

struct tally {
    unsigned runs[1000];
    bool is_in_use[WORKERS];
};

static void count_unit(void *context, size_t unit, unsigned worker) {
    struct tally *tally = context;
    REQUIRE(worker < WORKERS && !tally->is_in_use[worker]);
    tally->is_in_use[worker] = true;
    tally->runs[unit]++;
    tally->is_in_use[worker] = false;
}

static void a_phase_runs_each_unit_once_on_the_workers_that_it_is_worth(struct fixture *f) {
    start(f, EIGHT_WORKERS);
    struct tn_workers *pool = &f->heap->gc->workers;
    static const struct {
        size_t units, units_per_worker;
        unsigned max_workers, workers;
    } cases[] = {{0, 0, 0, 1},     {1, 0, 0, 1},    {199, 100, 0, 1},
                 {300, 100, 0, 3}, {1000, 0, 5, 5}, {1000, 10, 0, WORKERS}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct tally tally = {0};
        uint64_t ns = 0;
        tn_ledger_clear(&pool->ledger, pool->size);
        struct tn_phase phase = {"test",
                                 cases[i].units,
                                 count_unit,
                                 &tally,
                                 &ns,
                                 cases[i].units_per_worker,
                                 cases[i].max_workers};
        assert_int_equal(tn_run_phase(pool, phase), cases[i].workers);
        for (size_t unit = 0; unit < COUNT_OF(tally.runs); unit++)
            assert_int_equal(tally.runs[unit], unit < cases[i].units);
        assert_int_equal(pool->ledger.parallel_ns, cases[i].workers > 1 ? ns : 0);
    }
}

/* ---- Work stealing ---- */

struct thieves {
    struct tn_stack stacks[WORKERS];
    struct tn_tasks tasks;
    unsigned begun, ended, last_task;
};

static void run_thieves(struct fixture *f, struct thieves *thieves, unsigned workers,
                        tn_job_fn *job) {
    struct tn_collector *gc = f->heap->gc;
    assert_true(tn_tasks_init(&thieves->tasks, &gc->memory, gc->memory.pause_gray, thieves->stacks,
                              sizeof *thieves->stacks, WORKERS, 64));
    assert_true(tn_stack_push(&thieves->stacks[0], 1));
    assert_int_equal(
        tn_tasks_run(&thieves->tasks, &gc->workers, "test", workers, WORKERS, job, thieves),
        WORKERS);
    tn_tasks_destroy(&thieves->tasks);
}

#define NECK_TASKS 100000

/* Task n makes task n + 1, and offers it to the others. */
static void pass_one_task_round(void *context, unsigned job) {
    struct thieves *thieves = context;
    struct tn_stack *stack = &thieves->stacks[job];
    tn_tasks_begin(&thieves->tasks);
    tn_fetch_add(&thieves->begun, 1);
    await_count(&thieves->begun, WORKERS);
    do {
        if (!tn_stack_depth(stack)) continue;
        tn_task task = tn_stack_pop(stack);
        tn_store_relaxed(&thieves->last_task, task);
        if (task < NECK_TASKS) REQUIRE(tn_stack_push(stack, task + 1));
        tn_stack_shelve(stack);
    } while (tn_tasks_await(stack, NULL));
    REQUIRE(tn_load_relaxed(&thieves->last_task) == NECK_TASKS);
}

static void no_worker_leaves_while_the_only_task_changes_hands(struct fixture *f) {
    start(f, EIGHT_WORKERS);
    run_thieves(f, &(struct thieves){0}, WORKERS, pass_one_task_round);
}

/* Worker 1 ends at once, as one does that starts before there is anything to steal. */
static void recruit_all(void *context, unsigned job) {
    struct thieves *thieves = context;
    if (job == 1 && !tn_fetch_add(&thieves->ended, 1)) return;
    tn_fetch_add(&thieves->begun, 1);
    for (unsigned rounds = 0; tn_load_relaxed(&thieves->begun) < WORKERS; tn_os_back_off(&rounds))
        tn_stack_recruit(&thieves->stacks[job]);
}

static void a_worker_with_tasks_recruits_new_workers_and_those_that_left(struct fixture *f) {
    start(f, EIGHT_WORKERS);
    struct thieves thieves = {0};
    run_thieves(f, &thieves, 2, recruit_all);
    assert_true(thieves.ended >= 2);
}

static unsigned workers_of_young_pause(struct fixture *f) {
    tn_collect(f->t, TN_COLLECT_YOUNG);
    unsigned workers = 0;
    for (unsigned i = 0; i < WORKERS; i++)
        workers += tn_span_ran(f->heap->gc->evacuator.records[i].span);
    return workers;
}

static void an_evacuation_has_the_workers_that_its_size_is_worth(struct fixture *f) {
    tn_thread *t = start(f, EIGHT_WORKERS " -XX:+UseDynamicNumberOfGCThreads -Xmn16m");
    TN_FRAME(t, r, void *kept;);
    assert_int_equal(workers_of_young_pause(f), 1);
    r->kept = new_ballast(f, t, 400 * KB);
    workers_of_young_pause(f);
    assert_int_equal(workers_of_young_pause(f), 3);
    r->kept = NULL;
    workers_of_young_pause(f);
    assert_int_equal(workers_of_young_pause(f), 1);
}

/* ---- The gray set ---- */

#define GRAY_OBJECTS 20000

struct gray_race {
    struct tn_gray_set set;
    unsigned takings[GRAY_OBJECTS];
};

/* Neighbours go to different workers, and few share a word, so summary bits keep changing. */
#define GRAY_STRIDE (25 * TN_WORD)

static void add_and_take(void *context, unsigned job) {
    struct gray_race *race = context;
    for (size_t i = job; i < GRAY_OBJECTS; i += WORKERS) {
        tn_gray_add(&race->set, &(tn_ref){race->set.heap_start + i * GRAY_STRIDE}, 1);
        for (tn_ref taken; tn_gray_take(&race->set, job, &taken, 1);)
            tn_fetch_add(&race->takings[(taken - race->set.heap_start) / GRAY_STRIDE], 1);
    }
}

static void the_gray_set_loses_nothing_among_racing_workers(struct fixture *f) {
    start(f, EIGHT_WORKERS);
    struct tn_collector *gc = f->heap->gc;
    static struct gray_race race;
    assert_true(tn_gray_init(&race.set, &gc->memory, gc->memory.pause_gray));
    for (unsigned round = 1; round <= 20; round++) {
        tn_workers_run(&gc->workers, "test", WORKERS, add_and_take, &race);
        for (size_t i = 0; i < GRAY_OBJECTS; i++) assert_int_equal(race.takings[i], round);
    }
    tn_gray_destroy(&race.set);
}

/* ---- Overflow ---- */

static void an_array_of_one_young_object_overflows_without_a_lock_for_each_slot(struct fixture *f) {
    enum { LENGTH = 500000 };
    tn_thread *t = start(f, "-XX:MarkStackSize=1000" VERIFY);
    TN_FRAME(t, r, vector *all; void *filler;);
    r->all = new_vector(f, t, LENGTH);
    tn_collect(t, TN_COLLECT_FULL);
    r->filler = new_node(f, t, 7);
    assert_true(tn_fill(t, r->all, 0, LENGTH, &r->filler));
    forget_locks_taken();
    tn_collect(t, TN_COLLECT_YOUNG);
    assert_in_range(locks_taken(), 0, LENGTH / 50);
    for (size_t i = 0; i < LENGTH; i++) assert_ptr_equal(r->all->items[i], r->filler);
}

/* ---- Compacting ---- */

static bool ran_in_parallel(const struct tn_ledger *ledger, const char *phase) {
    for (unsigned i = 0; i < ledger->entry_count; i++)
        if (!strcmp(ledger->entries[i].name, phase)) return ledger->entries[i].parallel_ns;
    return false;
}

/* Garbage lies between the objects, so that a slot updated twice would slide to the wrong one. */
static void roots_that_several_workers_get_move_once(struct fixture *f) {
    enum { COUNT = 40000, COPIES = 4 };
    tn_thread *t = start(f, EIGHT_WORKERS);
    static node *slots[COUNT];
    memset(slots, 0, sizeof slots);
    for (int i = 0; i < COPIES; i++)
        assert_non_null(tn_roots_add_range(t, "slots", TN_POINTER, slots, COUNT));
    for (long i = 0; i < COUNT; i++) slots[i] = new_node(f, t, i);
    tn_collect(t, TN_COLLECT_FULL);
    for (long i = 0; i < COUNT; i += 2) slots[i] = NULL;
    tn_collect(t, TN_COLLECT_FULL);
    assert_true(ran_in_parallel(&f->heap->gc->workers.ledger, "update roots"));
    for (long i = 1; i < COUNT; i += 2) assert_int_equal(slots[i]->value, i);
}

SUITE(TEST_ON(PARALLEL | G1, roots_that_several_workers_get_move_once),
      TEST_ON(G1, a_phase_runs_each_unit_once_on_the_workers_that_it_is_worth),
      TEST_ON(G1, no_worker_leaves_while_the_only_task_changes_hands),
      TEST_ON(G1, a_worker_with_tasks_recruits_new_workers_and_those_that_left),
      TEST_ON(PARALLEL | G1, an_evacuation_has_the_workers_that_its_size_is_worth),
      TEST_ON(G1, the_gray_set_loses_nothing_among_racing_workers),
      TEST(an_array_of_one_young_object_overflows_without_a_lock_for_each_slot))
