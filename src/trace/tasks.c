#include "trace/tasks.h"

#include <stdlib.h>
#include <string.h>

#include "base/check.h"
#include "os/thread.h"

#define STACK_GROWTH 8
/* Up to a millisecond of work. The rest of a shelf is left for other thieves. */
#define MOST_STOLEN ((size_t)4096)

bool tn_tasks_init(struct tn_tasks *tasks, const struct tn_memory *memory, uint64_t *gray_table,
                   struct tn_stack *first, size_t stride, unsigned count, size_t capacity) {
    *tasks = (struct tn_tasks){.probes = memory->probes, .capacity = capacity};
    tasks->stacks = tn_calloc(memory->probes, count, sizeof *tasks->stacks);
    if (!tasks->stacks || !tn_gray_init(&tasks->gray, memory, gray_table)) return false;
    tasks->stack_count = count;
    for (unsigned i = 0; i < count; i++) {
        tasks->stacks[i] = (struct tn_stack *)((char *)first + i * stride);
        tasks->stacks[i]->tasks = tasks;
        tasks->stacks[i]->worker = i;
        tasks->stacks[i]->last_victim = (i + 1) % count;
    }
    tn_tasks_trim(tasks);
    return true;
}

void tn_tasks_destroy(struct tn_tasks *tasks) {
    for (unsigned i = 0; i < tasks->stack_count; i++) tn_os_release(&tasks->stacks[i]->grown);
    tn_gray_destroy(&tasks->gray);
    free(tasks->stacks);
}

void tn_tasks_trim(struct tn_tasks *tasks) {
    for (unsigned i = 0; i < tasks->stack_count; i++) {
        struct tn_stack *stack = tasks->stacks[i];
        tn_os_release(&stack->grown);
        stack->start = stack->first_tasks;
        stack->end = stack->start + tn_min(tasks->capacity, TN_FIRST_TASKS);
    }
    tn_tasks_reset(tasks);
}

void tn_tasks_reset(struct tn_tasks *tasks) {
    bool faulty = tn_fault_is_armed(tasks->probes, TN_FAULT_PUSH);
    for (unsigned i = 0; i < tasks->stack_count; i++) {
        struct tn_stack *stack = tasks->stacks[i];
        stack->top = stack->bottom = stack->start;
        stack->limit = faulty ? stack->start : stack->end;
        stack->shelved = 0;
        tn_mutex_init(&stack->shelf_lock);
    }
    tasks->busy = tasks->idle = 0;
    tn_gray_clear(&tasks->gray);
}

static bool grow(struct tn_stack *stack) {
    size_t capacity = (size_t)(stack->end - stack->start), depth = tn_stack_depth(stack);
    size_t wanted = tn_min(STACK_GROWTH * capacity, stack->tasks->capacity);
    struct tn_mapping grown;
    if (wanted == capacity || !tn_os_map(stack->tasks->probes, &grown, wanted * sizeof(tn_task)))
        return false;
    bool is_lowered = stack->limit != stack->end;
    tn_lock(&stack->shelf_lock);
    size_t shelved = stack->shelved;
    stack->shelf = stack->start =
        memcpy((void *)grown.start, stack->bottom - shelved, (shelved + depth) * sizeof(tn_task));
    tn_unlock(&stack->shelf_lock);
    stack->bottom = stack->start + shelved;
    stack->top = stack->bottom + depth;
    stack->end = stack->start + wanted;
    stack->limit = is_lowered ? stack->start : stack->end;
    tn_os_release(&stack->grown);
    stack->grown = grown;
    return true;
}

bool tn_stack_push_slow(struct tn_stack *stack, tn_task task) {
    if ((stack->top == stack->end && !grow(stack)) || tn_fault(stack->tasks->probes, TN_FAULT_PUSH))
        return false;
    *stack->top++ = task;
    return true;
}

void tn_stack_shelve(struct tn_stack *stack) {
    size_t count = (tn_stack_depth(stack) + 1) / 2;
    if (!count || tn_load_relaxed(&stack->shelved)) return;
    tn_lock(&stack->shelf_lock);
    stack->shelf = stack->bottom;
    tn_store_relaxed(&stack->shelved, count);
    tn_unlock(&stack->shelf_lock);
    stack->bottom += count;
    stack->done_since_shelving = 0;
}

/* Acquire: pairs with the release in steal(). Without it, the owner of a shelf could push over
 * tasks that a thief has yet to read, or stop being busy before the thief is counted: Invariant
 * [busy]. */
static bool has_shelved(const struct tn_stack *stack) { return tn_load_acquire(&stack->shelved); }

static bool take_back_shelf(struct tn_stack *stack) {
    tn_lock(&stack->shelf_lock);
    stack->bottom -= stack->shelved;
    tn_store_relaxed(&stack->shelved, 0);
    tn_unlock(&stack->shelf_lock);
    return tn_stack_depth(stack);
}

/* A thief keeps half of its stack for the tasks that the stolen ones lead to. */
static size_t room_to_steal(const struct tn_stack *thief) {
    return (size_t)(thief->end - thief->start + 1) / 2;
}

static bool steal(struct tn_stack *thief, struct tn_stack *victim) {
    size_t wanted = tn_min(tn_load_relaxed(&victim->shelved), MOST_STOLEN);
    while (room_to_steal(thief) < wanted && grow(thief)) continue;
    tn_lock(&victim->shelf_lock);
    size_t count = tn_min(tn_min(victim->shelved, wanted), room_to_steal(thief));
    for (size_t i = 0; i < count; i++) *thief->top++ = *victim->shelf++;
    tn_store_release(&victim->shelved, victim->shelved - count); /* pairs with has_shelved() */
    tn_unlock(&victim->shelf_lock);
    return count;
}

/* Each thief starts where it last found work, at first with its neighbour. */
static struct tn_stack *find_victim(struct tn_stack *thief) {
    const struct tn_tasks *tasks = thief->tasks;
    for (unsigned tries = 0, i = thief->last_victim; tries < tasks->stack_count; tries++) {
        if (has_shelved(tasks->stacks[i])) return tasks->stacks[thief->last_victim = i];
        if (++i == tasks->stack_count) i = 0;
    }
    return NULL;
}

static bool has_other_business(const struct tn_tasks *tasks, const bool *interrupt) {
    return !tn_gray_is_empty(&tasks->gray) || (interrupt && tn_load_relaxed(interrupt));
}

/* For a worker that is not counted as busy. If it returns true, it is. */
static bool find_work(struct tn_stack *stack, const bool *interrupt) {
    struct tn_tasks *tasks = stack->tasks;
    struct tn_stack *victim = find_victim(stack);
    if (!victim && !has_other_business(tasks, interrupt)) return false;
    tn_tasks_begin(tasks); /* Invariant [busy] */
    if (!victim || steal(stack, victim)) return true;
    tn_tasks_leave(tasks);
    return false;
}

bool tn_tasks_await(struct tn_stack *stack, const bool *interrupt) {
    struct tn_tasks *tasks = stack->tasks;
    TN_ASSERT(!tn_stack_depth(stack));
    if (has_shelved(stack) && take_back_shelf(stack)) return true;
    stack->top = stack->bottom = stack->start;
    if (has_other_business(tasks, interrupt)) return true;
    if (tn_fetch_sub(&tasks->busy, 1) == 1) return false;

    tn_workers_begin_wait(tasks->pool, stack->worker);
    tn_fetch_add(&tasks->idle, 1);
    bool found;
    for (unsigned rounds = 0;
         !(found = find_work(stack, interrupt)) && tn_load_relaxed(&tasks->busy);)
        tn_os_back_off(&rounds);
    tn_fetch_sub(&tasks->idle, 1);
    tn_workers_end_wait(tasks->pool, stack->worker);
    return found;
}

unsigned tn_tasks_run(struct tn_tasks *tasks, struct tn_workers *pool, const char *name,
                      unsigned workers, unsigned most, tn_job_fn *job, void *context) {
    TN_CHECK(workers <= most && most <= tasks->stack_count);
    tasks->pool = pool;
    tasks->most_workers = most;
    tn_workers_run(pool, name, workers, job, context);
    return workers == 1 ? 1 : pool->jobs;
}
