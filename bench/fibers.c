/* What fibers cost. Prints one line of JSON.
 *
 *   fibers frames|conservative|conservative-old COUNT FLAG...
 *
 * It parks COUNT fibers that hold one object each, lets young pauses age them, and drops them. A
 * conservative stack keeps its object from being promoted; in the last mode that is old already.
 *
 *   bare_switch_ns                a switch of stacks without the library
 *   switch_ns                     what tn_fiber_switch() adds to that
 *   deep_switch_ns                the same for a fiber with 10,000 frames, beside the parked ones
 *   young_ms, young_ms_parked     the median empty young pause, without them and with them
 *   bytes_per_fiber               of resident memory, with the part of its stack that is in use
 *   left                          fibers that are not freed by one concurrent or full collection */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <tenure.h>

#include "context.h"
#include "heap/heap.h"
#include "os/clock.h"

enum {
    REPEATS = 21,
    ROUND_TRIPS = 100000,
    DEEP = 10000,
    PARKED_STACK_BYTES = 4096, /* nothing collects on these */
    PARKED_FRAME_BYTES = 256,
};

typedef struct box {
    tn_header header;
    int64_t number;
} box;

typedef struct vector {
    tn_array array;
    void *at[];
} vector;

static tn_thread *t;
static const tn_type *box_type;
static bool is_conservative, holds_old;
static struct context home;
static box *parcel; /* for the fiber that is about to start */

static void *checked(void *result) {
    if (result) return result;
    fprintf(stderr, "fibers: %s\n", t ? tn_last_error(t)->message : "no memory");
    exit(1);
}

static int compare(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static double median(double *values) {
    qsort(values, REPEATS, sizeof *values, compare);
    return values[REPEATS / 2];
}

/* ---- Switching ---- */

struct partner {
    struct context context;
    size_t depth;
};

static TN_NOINLINE void bounce_beneath(struct partner *partner, size_t depth) {
    TN_FRAME(t, f, box *held;);
    if (depth > 1) return bounce_beneath(partner, depth - 1);
    while (checked(tn_fiber_switch(t, NULL, swap_contexts, FROM_TO(&partner->context, &home))))
        continue;
}

static void bounce(void *argument) {
    struct partner *partner = argument;
    if (partner->depth) bounce_beneath(partner, partner->depth);
    for (;;) swap_contexts(FROM_TO(&partner->context, &home));
}

/* With a depth of 0, the library is not told. */
static double switch_ns(size_t depth) {
    struct partner partner = {.depth = depth};
    make_context(&partner.context, 4 * TN_MB, bounce, &partner);
    TN_FRAME(t, f, tn_fiber *fiber;);
    if (depth) f->fiber = checked(tn_fiber_new(t, partner.context.stack, 4 * TN_MB, 0));
    double times[REPEATS];
    for (size_t i = 0; i < REPEATS; i++) {
        uint64_t start_ns = tn_os_now_ns();
        for (size_t n = 0; n < ROUND_TRIPS; n++) {
            if (depth)
                tn_fiber_switch(t, f->fiber, swap_contexts, FROM_TO(&home, &partner.context));
            else
                swap_contexts(FROM_TO(&home, &partner.context));
        }
        times[i] = (double)(tn_os_now_ns() - start_ns) / (2.0 * ROUND_TRIPS);
    }
    tn_fiber_end(t, f->fiber);
    free_context(&partner.context);
    return median(times);
}

/* ---- Parking ---- */

static double young_ms(void) {
    double times[REPEATS];
    for (size_t i = 0; i < REPEATS; i++) {
        uint64_t start_ns = tn_os_now_ns();
        tn_collect(t, TN_COLLECT_YOUNG);
        times[i] = (double)(tn_os_now_ns() - start_ns) / 1e6;
    }
    return median(times);
}

static void hold_parcel(void *context) {
    TN_FRAME(t, f, box *held;);
    box *volatile local = is_conservative ? parcel : NULL;
    if (!local) f->held = parcel;
    tn_fiber_switch(t, NULL, swap_contexts, FROM_TO(context, &home));
}

static TN_NOINLINE tn_handle *park_fibers(struct context *contexts, size_t count) {
    TN_FRAME(t, f, vector *all; tn_fiber *fiber;);
    f->all = checked(tn_alloc_array(t, tn_define_array(t, "vector", TN_POINTER), count));
    for (size_t i = 0; i < count && holds_old; i++) {
        parcel = checked(tn_alloc(t, box_type));
        TN_SET(t, f->all, at[i], parcel);
    }
    if (holds_old) young_ms();
    for (size_t i = 0; i < count; i++) {
        make_context(&contexts[i], PARKED_STACK_BYTES, hold_parcel, &contexts[i]);
        f->fiber =
            checked(tn_fiber_new(t, contexts[i].stack, PARKED_STACK_BYTES, PARKED_FRAME_BYTES));
        parcel = holds_old ? f->all->at[i] : checked(tn_alloc(t, box_type));
        TN_SET(t, f->all, at[i], f->fiber);
        checked(tn_fiber_switch(t, f->fiber, swap_contexts, FROM_TO(&home, &contexts[i])));
    }
    return checked(tn_handle_new(t, f->all));
}

static size_t peak_bytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (size_t)usage.ru_maxrss * TN_KB;
}

static void measure(size_t count) {
    double bare_ns = switch_ns(0), shallow_ns = switch_ns(1), alone_ms = young_ms();
    size_t bytes_before = peak_bytes();
    struct context *contexts = checked(calloc(count, sizeof *contexts));
    tn_handle *all = park_fibers(contexts, count);
    young_ms(); /* long enough for any object to be promoted */
    double parked_ms = young_ms();
    size_t bytes = peak_bytes() - bytes_before;
    double deep_ns = switch_ns(DEEP);
    tn_handle_free(t, all);
    tn_collect(t, TN_COLLECT_CONCURRENT);
    size_t left = tn_thread_heap(t)->gc->roots.fibers.roster.count;
    tn_heap_destroy(tn_thread_heap(t));
    for (size_t i = 0; i < count; i++) free_context(&contexts[i]);
    free(contexts);
    printf("{\"bare_switch_ns\":%.1f,\"switch_ns\":%.1f,\"deep_switch_ns\":%.1f,\"young_ms\":%.4f,"
           "\"young_ms_parked\":%.4f,\"bytes_per_fiber\":%zu,\"left\":%zu}\n",
           bare_ns, shallow_ns - bare_ns, deep_ns - bare_ns, alone_ms, parked_ms, bytes / count,
           left);
}

int main(int argc, char **argv) {
    size_t count = argc >= 3 ? strtoul(argv[2], NULL, 10) : 0;
    holds_old = count && !strcmp(argv[1], "conservative-old");
    is_conservative = holds_old || (count && !strcmp(argv[1], "conservative"));
    if (!count || (!is_conservative && strcmp(argv[1], "frames") != 0)) {
        fputs("usage: fibers frames|conservative|conservative-old COUNT FLAG...\n", stderr);
        return 2;
    }
    tn_config config = {.size = sizeof config,
                        .arguments = (const char *const *)argv + 3,
                        .argument_count = (size_t)(argc - 3),
                        .conservative_stacks = is_conservative};
    tn_error error;
    tn_heap *heap = tn_heap_create_with(&config, &error);
    if (!heap) return fprintf(stderr, "fibers: %s\n", error.message), 2;
    t = checked(tn_attach(heap, "main"));
    box_type = TN_DEFINE(t, box, TN_I64(box, number));
    measure(count);
}
