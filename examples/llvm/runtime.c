/* The runtime of program.ll: it registers the stack maps, starts the threads, and has the functions
 * that compiled code calls.
 *
 *     compiled_trees [HEIGHT [ROUNDS]] */
#include <stdio.h>
#include <stdlib.h>
#include <tenure.h>

#define THREADS 4

typedef struct node {
    tn_header header;
    struct node *left, *right;
    int64_t value;
} node;

typedef struct numbers {
    tn_array array;
    int64_t items[];
} numbers;

typedef int64_t tree_fn(tn_thread *t, node *tree, int64_t argument);

/* From program.ll. */
node *new_tree(tn_thread *t, int64_t height);
int64_t sum_tree(tn_thread *t, node *tree);
int64_t work(tn_thread *t, int64_t height, int64_t rounds);

/* The linker marks the ends of the section, which the build has given a name that C can spell. */
extern const char maps_start[] __asm__("__start_llvm_stackmaps");
extern const char maps_end[] __asm__("__stop_llvm_stackmaps");

/* For program.ll. */
const tn_type *node_type;
void *runtime_allocate(tn_thread *t, const tn_type *type);
void runtime_poll(tn_thread *t);
numbers *runtime_numbers(tn_thread *t, int64_t count);
int64_t runtime_with_shared_tree(tn_thread *t, tree_fn *function, int64_t argument);

static tn_heap *heap;
static const tn_type *numbers_type;
static tn_handle *shared_tree;
static pthread_mutex_t shared_lock = PTHREAD_MUTEX_INITIALIZER;
static int64_t height = 14, rounds = 100000;

static __attribute__((noreturn)) void fail(const char *message) {
    fprintf(stderr, "compiled_trees: %s\n", message);
    _Exit(1);
}

static void *checked(tn_thread *t, const void *result) {
    if (!result) fail(tn_last_error(t)->message);
    return (void *)result;
}

void *runtime_allocate(tn_thread *t, const tn_type *type) {
    TN_FROM_COMPILED(t);
    return checked(t, tn_alloc_slow(t, type, 0));
}

void runtime_poll(tn_thread *t) {
    TN_FROM_COMPILED(t);
    tn_poll_slow(t);
}

numbers *runtime_numbers(tn_thread *t, int64_t count) {
    TN_FROM_COMPILED(t);
    numbers *made = checked(t, tn_alloc_array(t, numbers_type, (size_t)count));
    for (int64_t i = 0; i < count; i++) made->items[i] = i;
    return made;
}

/* The thread may block here, and then has compiled frames on both sides of this one. */
int64_t runtime_with_shared_tree(tn_thread *t, tree_fn *function, int64_t argument) {
    TN_FROM_COMPILED(t);
    tn_mutex_lock(t, &shared_lock);
    int64_t result = function(t, tn_handle_get(t, shared_tree), argument);
    pthread_mutex_unlock(&shared_lock);
    return result;
}

static void *run_thread(void *result) {
    tn_thread *t = tn_attach(heap, "worker");
    if (!t) fail("no memory to attach a thread");
    *(int64_t *)result = work(t, height, rounds);
    tn_detach(t);
    return NULL;
}

static void *run_threads(void *results) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, run_thread, (int64_t *)results + i))
            fail("cannot start a thread");
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    return NULL;
}

static int64_t number_from(const char *text, int64_t least, int64_t most) {
    char *end;
    int64_t number = strtoll(text, &end, 10);
    if (*end || number < least || number > most)
        fail("the arguments are a height from 4 to 30, and up to a billion rounds");
    return number;
}

int main(int argc, char **argv) {
    if (argc > 1) height = number_from(argv[1], 4, 30);
    if (argc > 2) rounds = number_from(argv[2], 1, 1000000000);
    tn_error error;
    if (!(heap = tn_heap_create("", &error))) fail(error.message);
    tn_thread *t = tn_attach(heap, "main");
    if (!t) fail("no memory to attach a thread");
    checked(t, tn_stack_maps_add_llvm(t, "program", TN_POINTER, maps_start,
                                      (uintptr_t)maps_end - (uintptr_t)maps_start));
    node_type = checked(t, TN_DEFINE(t, node, TN_REF(node, left), TN_REF(node, right)));
    numbers_type = checked(t, tn_define_array(t, "numbers", TN_INT64));
    shared_tree = checked(t, tn_handle_new(t, new_tree(t, height)));

    int64_t results[THREADS];
    tn_call_blocking(t, run_threads, results);
    for (int i = 0; i < THREADS; i++) printf("thread %d: %lld\n", i, (long long)results[i]);
    printf("shared tree: %lld\n", (long long)sum_tree(t, tn_handle_get(t, shared_tree)));
    tn_heap_destroy(heap);
}
