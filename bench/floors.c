/* What the collector costs when it has next to nothing to do. Prints one line of JSON.
 *
 *   floors pins     COUNT FLAG...   the median empty young pause, beside that many old pins
 *   floors old      MB FLAG...      the same beside old data, of which only the cards are touched
 *   floors fill     LENGTH FLAG...  the median young pause after an old array is filled with one
 * object floors full     COUNT FLAG...   the median of that many full collections of one object
 *   floors stop     MB FLAG...      the longest young collection while a thread allocates one array
 *   floors blocking COUNT FLAG...   the locks taken for each blocking call
 *
 * Times are those of tn_collect(), so they include stopping the world. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tenure.h>
#include <time.h>

#include "base/atomic.h"
#include "lock_count.h"
#include "os/clock.h"

enum { REPEATS = 21, FILLS = 3 };

typedef struct blob {
    tn_array array;
    void *reference;
    char bytes[];
} blob;

static const tn_type *blob_type;

static void *checked(tn_thread *t, void *result) {
    if (result) return result;
    fprintf(stderr, "floors: %s\n", t ? tn_last_error(t)->message : "no memory");
    exit(1);
}

static double collect_ms(tn_thread *t, tn_collection what) {
    uint64_t start_ns = tn_os_now_ns();
    tn_collect(t, what);
    return (double)(tn_os_now_ns() - start_ns) / 1e6;
}

static int compare(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static double median(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare);
    return values[count / 2];
}

static double median_collect_ms(tn_thread *t, tn_collection what, size_t count) {
    double *times = checked(NULL, calloc(count, sizeof *times));
    for (size_t i = 0; i < count; i++) times[i] = collect_ms(t, what);
    double ms = median(times, count);
    free(times);
    return ms;
}

static double beside_pins(tn_thread *t, size_t count) {
    const tn_type *vector_type = tn_define_array(t, "vector", TN_POINTER);
    TN_FRAME(t, f, struct { tn_array array; void *at[]; } *all;);
    f->all = checked(t, tn_alloc_array(t, vector_type, count));
    for (size_t i = 0; i < count; i++)
        TN_SET(t, f->all, at[i], checked(t, tn_alloc_array(t, blob_type, 0)));
    tn_collect(t, TN_COLLECT_FULL);
    for (size_t i = 0; i < count; i++) checked(t, tn_pin(t, f->all->at[i]) ? t : NULL);
    return median_collect_ms(t, TN_COLLECT_YOUNG, REPEATS);
}

static double beside_old_data(tn_thread *t, size_t megabytes) {
    for (size_t left = megabytes * TN_MB, bytes; (bytes = tn_min(left, TN_GB)); left -= bytes) {
        blob *b = checked(t, tn_alloc_unfilled(t, blob_type, bytes));
        checked(t, tn_handle_new(t, b));
        for (size_t at = 0; at < bytes; at += TN_MB) tn_barrier_after(t, b->bytes + at);
    }
    return median_collect_ms(t, TN_COLLECT_YOUNG, REPEATS);
}

static double after_filling(tn_thread *t, size_t length) {
    TN_FRAME(t, f, void *array; void *filler;);
    f->array = checked(t, tn_alloc_array(t, tn_define_array(t, "vector", TN_POINTER), length));
    tn_collect(t, TN_COLLECT_FULL);
    double times[FILLS];
    for (size_t i = 0; i < FILLS; i++) {
        f->filler = checked(t, tn_alloc_array(t, blob_type, 0));
        tn_fill(t, f->array, 0, length, &f->filler);
        times[i] = collect_ms(t, TN_COLLECT_YOUNG);
    }
    return median(times, FILLS);
}

static double of_one_object(tn_thread *t, size_t count) {
    checked(t, tn_handle_new(t, checked(t, tn_alloc_array(t, blob_type, 0))));
    return median_collect_ms(t, TN_COLLECT_FULL, count);
}

struct allocation {
    tn_heap *heap;
    size_t bytes;
    bool is_done; /* relaxed: it only ends a loop */
};

static void *allocate(void *context) {
    struct allocation *allocation = context;
    tn_thread *t = checked(NULL, tn_attach(allocation->heap, "allocator"));
    checked(t, tn_handle_new(t, checked(t, tn_alloc_array(t, blob_type, allocation->bytes))));
    tn_detach(t);
    tn_store_relaxed(&allocation->is_done, true);
    return NULL;
}

static void *nap(void *unused) {
    nanosleep(&(struct timespec){0, 5 * TN_NS_PER_MS}, NULL);
    return unused;
}

static double beside_an_allocation(tn_thread *t, size_t megabytes) {
    struct allocation allocation = {tn_thread_heap(t), megabytes * TN_MB, false};
    pthread_t thread;
    checked(NULL, pthread_create(&thread, NULL, allocate, &allocation) == 0 ? t : NULL);
    double longest_ms = 0;
    while (!tn_load_relaxed(&allocation.is_done)) {
        tn_call_blocking(t, nap, NULL);
        double ms = collect_ms(t, TN_COLLECT_YOUNG);
        if (ms > longest_ms) longest_ms = ms;
    }
    pthread_join(thread, NULL);
    return longest_ms;
}

static void *nothing(void *unused) { return unused; }

static double for_each_blocking_call(tn_thread *t, size_t count) {
    uint64_t before = locks_taken_by_caller();
    for (size_t i = 0; i < count; i++) tn_call_blocking(t, nothing, NULL);
    return (double)(locks_taken_by_caller() - before) / (double)count;
}

static const struct mode {
    const char *name, *key;
    double (*measure)(tn_thread *t, size_t amount);
} modes[] = {
    {"pins", "ms", beside_pins},          {"old", "ms", beside_old_data},
    {"fill", "ms", after_filling},        {"full", "ms", of_one_object},
    {"stop", "ms", beside_an_allocation}, {"blocking", "locks_per_call", for_each_blocking_call}};

int main(int argc, char **argv) {
    const struct mode *mode = NULL;
    for (size_t i = 0; argc >= 3 && i < TN_COUNT_OF(modes); i++)
        if (!strcmp(argv[1], modes[i].name)) mode = &modes[i];
    size_t amount = mode ? strtoul(argv[2], NULL, 10) : 0;
    if (!amount) {
        fputs("usage: floors pins|old|fill|full|stop|blocking AMOUNT FLAG...\n", stderr);
        return 2;
    }
    tn_config config = {.size = sizeof config,
                        .arguments = (const char *const *)argv + 3,
                        .argument_count = (size_t)(argc - 3)};
    tn_error error;
    tn_heap *heap = tn_heap_create_with(&config, &error);
    if (!heap) return fprintf(stderr, "floors: %s\n", error.message), 2;
    tn_thread *t = checked(NULL, tn_attach(heap, "main"));
    blob_type = TN_DEFINE_WITH_TAIL(t, blob, bytes, TN_INT8, TN_REF(blob, reference));
    printf("{\"%s\":%.4f}\n", mode->key, mode->measure(t, amount));
    tn_heap_destroy(heap);
}
