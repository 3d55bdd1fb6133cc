/* Runs one workload, and prints a line of JSON. Usage: PROGRAM NAME SIZE [HEAP_MB]
 *
 * Only Boehm uses HEAP_MB. It starts with that heap but is not capped at it: it cannot move
 * objects, and under a cap the large buffers of `cache` can fail to fit. Any growth is reported on
 * stderr. */
#include "peer.h"

static int64_t start, cpu_start;

static void start_clocks(void) {
    cpu_start = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    start = now();
}

void end_warm_up(Mutator *m) {
    start_clocks();
    m->last_tick = start;
    m->max_stall = 0;
}

void tick(Mutator *m) {
    int64_t t = now();
    if (t - m->last_tick > m->max_stall) m->max_stall = t - m->last_tick;
    m->last_tick = t;
}

typedef struct {
    const char *name;
    void (*body)(Mutator *);
    int threads;
    bool warms_itself_up, needs_collector;
} Workload;

static const Workload workloads[] = {
    {"trees", trees, .threads = 1},
    {"gcbench", gcbench, .threads = 1},
    {"cache", cache, .threads = 1},
    {"cache2", cache, .threads = 2},
    {"splay", splay, .threads = 1},
    {"queue", queue, .threads = 1},
    {"phases", phases, .threads = 1},
    {"words", words, .threads = 1},
    {"relay", relay, .threads = 8},
    {"graph", graph, .threads = 1, .warms_itself_up = true, .needs_collector = true},
    {"server", server, .threads = 1, .warms_itself_up = true},
};

typedef struct {
    const Workload *workload;
    Mutator mutator;
} Job;

static void *run_job(void *arg) {
    Job *job = arg;
    Mutator m = job->mutator; /* on this thread's stack: no false sharing */
    job->workload->body(&m);
    job->mutator = m;
    return NULL;
}

static Mutator run(const Workload *w, bool small) {
    Job jobs[MAX_THREADS] = {{w, {.small = small, .threads = w->threads}}};
    pthread_t ids[MAX_THREADS];
    for (int t = 1; t < w->threads; t++) {
        jobs[t] = (Job){w, {.small = small, .shard = t, .threads = w->threads}};
        if (pthread_create(&ids[t], NULL, run_job, &jobs[t]) != 0) {
            fputs("cannot create a thread\n", stderr);
            exit(1);
        }
    }
    run_job(&jobs[0]);
    Mutator all = jobs[0].mutator;
    for (int t = 1; t < w->threads; t++) {
        pthread_join(ids[t], NULL);
        const Mutator *m = &jobs[t].mutator;
        emit(&all, m->checksum);
        if (m->max_stall > all.max_stall) all.max_stall = m->max_stall;
        if (m->end > all.end) all.end = m->end;
        if (m->cpu_end > all.cpu_end) all.cpu_end = m->cpu_end;
    }
    return all;
}

static int ascending(const void *a, const void *b) {
    float x = *(const float *)a, y = *(const float *)b;
    return (x > y) - (x < y);
}

static void print_result(const char *name, const char *size, const Mutator *m) {
    printf("{\"workload\":\"%s\",\"size\":\"%s\",\"checksum\":\"%016" PRIx64 "\","
           "\"seconds\":%.3f,\"cpu_seconds\":%.3f,",
           name, size, m->checksum, (m->end - start) / 1e9, (m->cpu_end - cpu_start) / 1e9);
    double max_stall_ms = m->max_stall / 1e6;
    size_t n = m->requests;
    if (n) {
        float *ms = m->latencies_ms;
        qsort(ms, n, sizeof *ms, ascending);
        printf("\"p50_ms\":%.3f,\"p99_ms\":%.3f,\"p999_ms\":%.3f,", ms[n / 2], ms[n - n / 100],
               ms[n - n / 1000]);
        max_stall_ms = ms[n - 1];
    }
    printf("\"max_stall_ms\":%.2f}\n", max_stall_ms);
}

static int usage(void) {
    fputs("usage: PROGRAM WORKLOAD small|standard [HEAP_MB]\n", stderr);
    return 2;
}

int main(int argc, char **argv) {
    if (argc < 3 || argc > 4) return usage();
    const Workload *w = NULL;
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++)
        if (strcmp(argv[1], workloads[i].name) == 0) w = &workloads[i];
    bool small = strcmp(argv[2], "small") == 0;
    if (!w || (!small && strcmp(argv[2], "standard") != 0)) return usage();
    long heap_mb = argc > 3 ? atol(argv[3]) : 0;
    if (heap_mb < 0) return usage();
    if (MANUAL && w->needs_collector) return fprintf(stderr, "%s needs a collector\n", w->name), 2;

#ifdef USE_BOEHM
    size_t heap = (size_t)heap_mb << 20;
    GC_set_all_interior_pointers(0); /* otherwise every object is padded by a byte */
    GC_INIT();
    GC_start_mark_threads();
    if (heap && !GC_expand_hp(heap - GC_get_heap_size())) checked(NULL);
#endif

    open_mailboxes();
    if (!w->warms_itself_up) run(w, true);
    start_clocks();
    Mutator m = run(w, small);
    print_result(w->name, argv[2], &m);
#ifdef USE_BOEHM
    size_t final_heap = GC_get_heap_size() + GC_get_unmapped_bytes();
    if (heap && final_heap > heap) fprintf(stderr, "the heap grew to %zu MB\n", final_heap >> 20);
#endif
    return 0;
}
