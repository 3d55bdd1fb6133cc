/* Garbage collection without frames, as with Boehm's collector.
 *
 * With conservative stacks, any local variable that points at an object, or into one, keeps it
 * alive and in place; all other objects still move. Two rules remain: a reference is written into
 * an object with TN_SET, and a global variable is a root only if it is registered.
 *
 * Four threads sort linked lists by copying them, and check what comes out. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tenure.h>

enum { THREADS = 4, ROUNDS = 24, LIST_LENGTH = 8000 };

typedef struct cell {
    tn_header header;
    struct cell *next;
    uint64_t value;
} cell;

typedef struct string {
    tn_array array;
    char text[];
} string;

static tn_heap *heap;
static const tn_type *cell_type, *string_type;

static cell *finished; /* a cell for each finished round */
static pthread_mutex_t finished_lock = PTHREAD_MUTEX_INITIALIZER;

static void require(bool condition, const char *problem) {
    if (condition) return;
    fprintf(stderr, "plain_c: %s\n", problem);
    exit(1);
}

static cell *cons(tn_thread *t, uint64_t value, cell *next) {
    cell *c = tn_alloc(t, cell_type);
    require(c, "out of memory");
    c->value = value;
    TN_SET(t, c, next, next);
    return c;
}

/* Returns a pointer into the middle of an object, which is enough to keep it. */
static const char *copy_text(tn_thread *t, const char *text) {
    size_t bytes = strlen(text) + 1;
    string *s = tn_alloc_array(t, string_type, bytes);
    require(s, "out of memory");
    return memcpy(s->text, text, bytes);
}

static cell *merge(tn_thread *t, const cell *a, const cell *b) {
    cell *before_first = cons(t, 0, NULL), *last = before_first;
    while (a || b) {
        const cell **least = !b || (a && a->value <= b->value) ? &a : &b;
        TN_SET(t, last, next, cons(t, (*least)->value, NULL));
        last = last->next;
        *least = (*least)->next;
    }
    return before_first->next;
}

/* A sorted copy of the first `length` cells. */
static cell *sort(tn_thread *t, const cell *list, size_t length) {
    if (length == 1) return cons(t, list->value, NULL);
    const cell *middle = list;
    for (size_t i = 0; i < length / 2; i++) middle = middle->next;
    return merge(t, sort(t, list, length / 2), sort(t, middle, length - length / 2));
}

static void sort_and_check(tn_thread *t, uint64_t *random) {
    cell *list = NULL;
    uint64_t total = 0;
    for (size_t i = 0; i < LIST_LENGTH; i++) {
        *random = *random * UINT64_C(6364136223846793005) + 1;
        list = cons(t, *random, list);
        total += *random;
    }
    size_t length = 0;
    for (const cell *c = sort(t, list, LIST_LENGTH); c; c = c->next, length++) {
        require(!c->next || c->value <= c->next->value, "a list is out of order");
        total -= c->value;
    }
    require(length == LIST_LENGTH && total == 0, "a list has lost or changed a cell");
}

static void *work(void *number) {
    char name[32];
    uint64_t random = (uintptr_t)number;
    snprintf(name, sizeof name, "sorter %" PRIu64, random);
    tn_thread *t = tn_attach(heap, name);
    require(t, "cannot attach a thread");

    const char *name_in_heap = copy_text(t, name);
    for (int round = 0; round < ROUNDS; round++) {
        sort_and_check(t, &random);
        tn_mutex_lock(t,
                      &finished_lock); /* its holder may collect, so waiters must not block that */
        finished = cons(t, 1, finished);
        pthread_mutex_unlock(&finished_lock);
    }
    require(!strcmp(name_in_heap, name), "a string has changed");
    tn_detach(t);
    return NULL;
}

static void *run_threads(void *unused) {
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        require(!pthread_create(&threads[i], NULL, work, (void *)i), "cannot start a thread");
    for (size_t i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    return unused;
}

int main(void) {
    tn_config config = {.size = sizeof config, .options = "-Xmx64m", .conservative_stacks = true};
    tn_error error;
    heap = tn_heap_create_with(&config, &error);
    require(heap, error.message);
    tn_thread *t = tn_attach(heap, "main");
    require(t, "cannot attach a thread");
    cell_type = TN_DEFINE(t, cell, TN_REF(cell, next), TN_I64(cell, value));
    string_type = tn_define_array(t, "string", TN_INT8);
    require(cell_type && string_type, "cannot define a type");
    require(tn_roots_add_range(t, "finished", TN_POINTER, &finished, 1), "cannot add a root");

    tn_call_blocking(t, run_threads, NULL); /* collections need not wait for this thread */

    uint64_t rounds = 0;
    for (const cell *c = finished; c; c = c->next) rounds += c->value;
    require(rounds == THREADS * ROUNDS, "a round is missing");
    tn_stats stats = {.size = sizeof stats};
    tn_get_stats(t, &stats);
    printf("ok: %" PRIu64 " lists sorted on %d threads, with %" PRIu64 " collections by %s\n",
           rounds, THREADS,
           stats.young_collections + stats.mixed_collections + stats.full_collections,
           stats.collector);
    tn_detach(t);
    tn_heap_destroy(heap);
}
