#include "trace/tasks.h"

#include <stdlib.h>
#include <string.h>

#include "os/thread.h"

#define STACK_GROWTH 8

bool tn_tasks_init(struct tn_tasks *tasks, const struct tn_memory *memory, uint64_t *gray_table,
                   struct tn_stack *first, size_t stride, unsigned count, size_t capacity) {
    *tasks = (struct tn_tasks){.probes = memory->probes, .capacity = capacity};
    tasks->stacks = tn_calloc(memory->probes, count, sizeof *tasks->stacks);
    if (!tasks->stacks || !tn_gray_init(&tasks->gray, memory, gray_table)) return false;
    tasks->stack_count = count;
    for (unsigned i = 0; i < count; i++) {
        tasks->stacks[i] = (struct tn_stack *)((char *)first + i * stride);
        tasks->stacks[i]->tasks = tasks;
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
    stack->bottom = stack->start =
        memcpy((void *)grown.start, stack->bottom, depth * sizeof(tn_task));
    stack->top = stack->start + depth;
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
    size_t count = tn_min((tn_stack_depth(stack) + 1) / 2, TN_SHELF_TASKS);
    if (!count || tn_load_relaxed(&stack->shelved)) return;
    tn_lock(&stack->shelf_lock);
    memcpy(stack->shelf, stack->bottom, count * sizeof(tn_task));
    tn_store_relaxed(&stack->shelved, count);
    tn_unlock(&stack->shelf_lock);
    stack->bottom += count;
}

/* A shelf has no more than any stack starts with, so an empty one holds it. */
static bool steal(struct tn_stack *thief, struct tn_stack *victim) {
    if (!tn_load_relaxed(&victim->shelved)) return false;
    tn_lock(&victim->shelf_lock);
    size_t count = victim->shelved;
    memcpy(thief->top, victim->shelf, count * sizeof(tn_task));
    thief->top += count;
    tn_store_relaxed(&victim->shelved, 0);
    tn_unlock(&victim->shelf_lock);
    return count;
}

static bool find_work(struct tn_stack *stack, const bool *interrupt) {
    struct tn_tasks *tasks = stack->tasks;
    if (steal(stack, stack) || !tn_gray_is_empty(&tasks->gray)) return true;
    for (unsigned i = 0; i < tasks->stack_count; i++)
        if (steal(stack, tasks->stacks[i])) return true;
    return interrupt && tn_load_relaxed(interrupt);
}

bool tn_tasks_await(struct tn_stack *stack, const bool *interrupt) {
    struct tn_tasks *tasks = stack->tasks;
    stack->top = stack->bottom = stack->start;
    if (find_work(stack, interrupt)) return true;
    if (tn_fetch_sub(&tasks->busy, 1) == 1) return false;

    tn_fetch_add(&tasks->idle, 1);
    bool found = false;
    for (unsigned rounds = 0; !found && tn_load_relaxed(&tasks->busy);) {
        tn_os_back_off(&rounds);
        found = find_work(stack, interrupt);
    }
    if (found) tn_fetch_add(&tasks->busy, 1);
    tn_fetch_sub(&tasks->idle, 1);
    return found;
}
