/* Work stealing, for the copier and the marker.
 *
 * Each worker has a private stack of tasks, so pushing and popping need no atomics. A worker that
 * runs out says that it is idle. The others then give up the older half of their stacks, which
 * tends to lead to the most work. That part is the *shelf*: it has a lock, and anyone may take from
 * it. If nobody is idle, a worker with tasks to spare recruits another from the pool, so a trace
 * has as many workers as its graph can keep busy. A stack grows as it is needed, up to
 * MarkStackSize. What does not fit, or finds the system without memory, goes to the gray set.
 *
 * Invariant [drained]: a worker stops only with its stack and shelf empty, having seen the gray set
 * empty since it last changed it. So no task is lost, however the workers' runs overlap.
 *
 * Invariant [busy]: while a worker that has begun holds a task, or one is changing hands, `busy` is
 * not zero; and idle workers stay until it is. The owner of a shelf is counted until it has seen
 * the shelf empty, and a thief counts itself before it empties one. So where a graph narrows to one
 * task, the workers are still there when it widens. Only speed rests on this. */
#ifndef TN_TRACE_TASKS_H
#define TN_TRACE_TASKS_H

#include "sched/workers.h"
#include "trace/gray.h"

/* A slot or an object, as its user likes; or, with both low bits set, a chunk of an array. */
typedef uintptr_t tn_task;

#define TN_FIRST_TASKS ((size_t)512)
#define TN_OBJECTS_BETWEEN_SHELVES 256

struct tn_stack {
    tn_task *top, *limit; /* `limit` is lowered to send every push to the fault point */
    tn_task *bottom;      /* rises as tasks are shelved */
    tn_task *start, *end;
    struct tn_tasks *tasks;
    unsigned worker, last_victim;
    size_t done_since_shelving; /* while another worker was idle */
    struct tn_mapping grown;    /* what it has moved to from `first_tasks`, if it has */
    tn_task first_tasks[TN_FIRST_TASKS];

    _Alignas(TN_CACHE_LINE) tn_mutex shelf_lock;
    size_t shelved; /* also read without the lock */
    tn_task *shelf; /* in the stack's own memory; it ends at `bottom` */
};

struct tn_tasks {
    struct tn_probes *probes;
    struct tn_stack **stacks;
    unsigned stack_count;
    size_t capacity; /* that a stack may grow to */
    struct tn_gray_set gray;
    struct tn_workers *pool; /* this and the next: of the current run */
    unsigned most_workers;
    /* Relaxed: Invariant [drained] does not rest on them. */
    _Alignas(TN_CACHE_LINE) unsigned busy, idle;
};

/* `first` is the stack in the first of `count` workers' structures, which lie `stride` apart. */
bool tn_tasks_init(struct tn_tasks *tasks, const struct tn_memory *memory, uint64_t *gray_table,
                   struct tn_stack *first, size_t stride, unsigned count, size_t capacity);
void tn_tasks_destroy(struct tn_tasks *tasks);

/* Call before each trace. It drops every task, and takes up the fault plan. */
void tn_tasks_reset(struct tn_tasks *tasks);
/* The same, and returns the memory that the stacks have grown into. */
void tn_tasks_trim(struct tn_tasks *tasks);

bool tn_stack_push_slow(struct tn_stack *stack, tn_task task);

/* Returns false if the stack is full. */
static TN_ALWAYS_INLINE bool tn_stack_push(struct tn_stack *stack, tn_task task) {
    if (TN_UNLIKELY(stack->top >= stack->limit)) return tn_stack_push_slow(stack, task);
    *stack->top++ = task;
    return true;
}

/* The same if `is_wanted`, which it takes no branch on. */
static TN_ALWAYS_INLINE bool tn_stack_push_if(struct tn_stack *stack, tn_task task,
                                              bool is_wanted) {
    if (TN_UNLIKELY(stack->top >= stack->limit))
        return !is_wanted || tn_stack_push_slow(stack, task);
    *stack->top = task;
    stack->top += is_wanted;
    return true;
}

static inline size_t tn_stack_depth(const struct tn_stack *stack) {
    return (size_t)(stack->top - stack->bottom);
}

static inline tn_task tn_stack_pop(struct tn_stack *stack) { return *--stack->top; }

void tn_stack_shelve(struct tn_stack *stack);

/* Runs `job` on `workers` workers. If they are several, they may recruit up to `most`. A worker may
 * run it again after it has ended. Returns how many took part: those with the lowest numbers. */
unsigned tn_tasks_run(struct tn_tasks *tasks, struct tn_workers *pool, const char *name,
                      unsigned workers, unsigned most, tn_job_fn *job, void *context);

/* For a worker that is not alone, each time that it has done enough to pay for waking another. */
static inline void tn_stack_recruit(struct tn_stack *stack) {
    struct tn_tasks *tasks = stack->tasks;
    if (tn_stack_depth(stack) && !tn_load_relaxed(&tasks->idle))
        tn_workers_recruit(tasks->pool, tasks->most_workers);
}

/* A job starts with tn_tasks_begin(). It ends with a tn_tasks_await() that returns false; or, if it
 * leaves its tasks for later, with tn_tasks_leave(). */
static inline void tn_tasks_begin(struct tn_tasks *tasks) { tn_fetch_add(&tasks->busy, 1); }
static inline void tn_tasks_leave(struct tn_tasks *tasks) { tn_fetch_sub(&tasks->busy, 1); }

/* For a worker whose stack is empty. Returns true once the stack has tasks, the gray set may have
 * objects, or `*interrupt`, which may be NULL, is set; false when the work is done. */
bool tn_tasks_await(struct tn_stack *stack, const bool *interrupt);

/* ---- Chunks: a long array is many tasks, so it can be shared and does not flood a stack ---- */

#define TN_CHUNK_TAG 3
#define TN_LONE_CHUNK 4
#define TN_CHUNK_INDEX_SHIFT 48
#define TN_SMALLEST_CHUNK 512
#define TN_CHUNK_COST (TN_SMALLEST_CHUNK / 16) /* of scanning one, in ordinary tasks */

static inline bool tn_task_is_chunk(tn_task task) { return (task & TN_CHUNK_TAG) == TN_CHUNK_TAG; }

static inline tn_ref tn_chunk_array(tn_task chunk) {
    return chunk & (((uintptr_t)1 << TN_CHUNK_INDEX_SHIFT) - TN_WORD);
}

static inline size_t tn_chunk_length(size_t array_length) {
    return TN_SMALLEST_CHUNK + (array_length >> (64 - TN_CHUNK_INDEX_SHIFT));
}

/* It leads to all the others. */
static inline tn_task tn_first_chunk(tn_ref array) { return array | TN_CHUNK_TAG; }

/* A *lone* chunk leads to no other. Number 0 stands for the roots that an object owns, and those
 * from 1 for its elements. tn_scan_chunk() takes neither. */
static inline tn_task tn_lone_chunk(tn_ref object, size_t number) {
    return object | TN_LONE_CHUNK | TN_CHUNK_TAG | number << TN_CHUNK_INDEX_SHIFT;
}

/* Visits the chunk's slots, having pushed the next chunk; or the rest of them if it does not fit.
 */
static TN_ALWAYS_INLINE void tn_scan_chunk(struct tn_stack *stack, const struct tn_layout *layout,
                                           tn_task chunk, tn_slot_fn *visit, void *context) {
    tn_ref array = tn_chunk_array(chunk);
    size_t length = tn_tail_length(layout, array), step = tn_chunk_length(length);
    size_t first = (chunk >> TN_CHUNK_INDEX_SHIFT) * step, end = first + step;
    if (end >= length || !tn_stack_push(stack, chunk + ((uintptr_t)1 << TN_CHUNK_INDEX_SHIFT)))
        end = length;
    tn_each_element(layout, array, first, end, visit, context);
}

#endif
