/* Measures the collector alone, on a table of small trees. Prints one line of JSON.
 *
 *   pauses copy    LIVE_MB FLAG...                  young pauses that copy a whole new table
 *   pauses compact LIVE_MB FLAG...                  full pauses once every other tree has died
 *   pauses churn   LIVE_MB HOT_MB WORK_MB FLAG...   replaces WORK_MB of trees in the first HOT_MB
 *   pauses remark  LIVE_MB HOT_MB WORK_MB FLAG...   the same, then on through concurrent cycles
 *
 * For each kind of pause it gives the medians of its time; of its serial part, outside phases that
 * had several workers; of its work, their busy times in those phases added up; and of its balance,
 * the mean busy time over the longest. `collector_ms` adds up pauses and concurrent phases. `copy`
 * also counts the library's locks. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "heap/heap.h"
#include "lock_count.h"
#include "os/clock.h"
#include "workloads/objects.h"

enum { TREE_DEPTH = 3, TREE_BYTES = ((2 << TREE_DEPTH) - 1) * sizeof(node) };
enum { REPEATS = 5, GARBAGE_PER_TREE = 3, MAX_SAMPLES = 1 << 14 };

struct samples {
    size_t count;
    double values[MAX_SAMPLES];
};

static const char *const kind_names[TN_EVENT_CONCURRENT_PHASE] = {
    "young", "mixed", "full", "initial_mark", "remark", "cleanup"};

/* The listener runs on any thread. Nobody collects while holding `lock`. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    struct samples ms, serial_ms, serial_percent, work_ms, balance;
} pauses[TN_EVENT_CONCURRENT_PHASE];
static struct samples locks_per_mb_allocated, locks_per_mb_copied;
static struct tn_ledger last_ledger;
static uint64_t collector_ns;

void tick(mutator *m) { (void)m; }

void give_up(mutator *m) {
    fprintf(stderr, "pauses: %s\n", tn_last_error(m->thread)->message);
    exit(1);
}

static void add(struct samples *s, double value) {
    if (s->count < MAX_SAMPLES) s->values[s->count++] = value;
}

static void record_pause(const struct tn_workers *pool, const tn_event *event) {
    const struct tn_ledger *ledger = &pool->ledger;
    double ns = (double)event->duration_ns;
    add(&pauses[event->kind].ms, ns / 1e6);
    add(&pauses[event->kind].serial_ms, (ns - (double)ledger->parallel_ns) / 1e6);
    add(&pauses[event->kind].serial_percent, 100 * (1 - (double)ledger->parallel_ns / ns));
    uint64_t total_ns = 0, most_ns = 0;
    for (unsigned i = 0; i < pool->size; i++) {
        total_ns += ledger->busy_ns[i];
        most_ns = tn_max(most_ns, ledger->busy_ns[i]);
    }
    add(&pauses[event->kind].work_ms, (double)total_ns / 1e6);
    if (most_ns) add(&pauses[event->kind].balance, (double)total_ns / pool->size / (double)most_ns);
    last_ledger = *ledger;
}

static void record(void *pool, const tn_event *event) {
    /* CMS spends this phase mostly asleep, waiting for eden to fill. */
    bool waiting = strstr(event->cause, "abortable-preclean");
    pthread_mutex_lock(&lock);
    if (!waiting) collector_ns += event->duration_ns;
    if (event->kind != TN_EVENT_CONCURRENT_PHASE) record_pause(pool, event);
    pthread_mutex_unlock(&lock);
}

static void listen(mutator *m, bool on) {
    tn_heap *heap = tn_thread_heap(m->thread);
    tn_set_listener(heap, on ? record : NULL, &heap->gc->workers);
}

static int compare(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static void print_median(const char *prefix, const char *key, struct samples *s) {
    if (!s->count) return;
    qsort(s->values, s->count, sizeof *s->values, compare);
    printf("\"%s%s\":%.4f,", prefix, key, s->values[s->count / 2]);
}

static void print_figures(void) {
    putchar('{');
    for (size_t kind = 0; kind < TN_COUNT_OF(pauses); kind++) {
        print_median(kind_names[kind], "_ms", &pauses[kind].ms);
        print_median(kind_names[kind], "_serial_percent", &pauses[kind].serial_percent);
        print_median(kind_names[kind], "_serial_ms", &pauses[kind].serial_ms);
        print_median(kind_names[kind], "_work_ms", &pauses[kind].work_ms);
        print_median(kind_names[kind], "_balance", &pauses[kind].balance);
    }
    print_median("", "locks_per_mb_allocated", &locks_per_mb_allocated);
    print_median("", "locks_per_mb_copied", &locks_per_mb_copied);
    fputs("\"last_phases\":{", stdout);
    for (unsigned i = 0; i < last_ledger.entry_count; i++) {
        const struct tn_ledger_entry *phase = &last_ledger.entries[i];
        printf("%s\"%s\":{\"serial_ms\":%.3f,\"parallel_ms\":%.3f}", i ? "," : "", phase->name,
               (double)phase->serial_ns / 1e6, (double)phase->parallel_ns / 1e6);
    }
    printf("},\"collector_ms\":%.3f}\n", (double)collector_ns / 1e6);
}

/* Of the lock that is taken most, which is the first to cap the number of cores. */
static void count_locks(struct samples *s, size_t trees) {
    add(s, (double)locks_taken_of_busiest() * TN_MB / (double)(trees * TREE_BYTES));
    forget_locks_taken();
}

static references *new_table(mutator *m, size_t trees) {
    ROOTS(m, f, references *table;);
    f->table = new_references(m, trees);
    for (size_t i = 0; i < trees; i++) INIT(m, f->table, at[i], bottom_up(m, TREE_DEPTH, next(m)));
    return f->table;
}

static void time_collections(mutator *m, tn_collection what, size_t trees) {
    bool with_gaps = what == TN_COLLECT_FULL;
    for (int i = 0; i < REPEATS; i++) {
        ROOTS(m, f, references *table;);
        tn_collect(m->thread, TN_COLLECT_FULL);
        forget_locks_taken();
        f->table = new_table(m, with_gaps ? 2 * trees : trees);
        if (!with_gaps) count_locks(&locks_per_mb_allocated, trees);
        if (with_gaps) {
            tn_collect(m->thread, TN_COLLECT_FULL);
            for (size_t j = 0; j < trees; j++) SET(m, f->table, at[2 * j], NULL);
        }
        listen(m, true);
        tn_collect(m->thread, what);
        listen(m, false);
        if (!with_gaps) count_locks(&locks_per_mb_copied, trees);
    }
}

/* `table` is the address of a root. */
static void replace_trees(mutator *m, references **table, size_t hot, size_t count) {
    for (size_t i = 0; i < count; i++) {
        for (int j = 0; j < GARBAGE_PER_TREE; j++)
            emit(m, sum(m, bottom_up(m, TREE_DEPTH, next(m))));
        size_t slot = below(m, hot);
        SET(m, *table, at[slot], bottom_up(m, TREE_DEPTH, next(m)));
    }
}

static uint64_t finished_cycles(mutator *m) {
    tn_stats stats = {.size = sizeof stats};
    tn_get_stats(m->thread, &stats);
    return stats.concurrent_cycles + stats.full_collections;
}

static void churn(mutator *m, size_t live, size_t hot, size_t work, int cycles) {
    ROOTS(m, f, references *table;);
    f->table = new_table(m, live);
    tn_collect(m->thread, TN_COLLECT_FULL);
    listen(m, true);
    replace_trees(m, &f->table, hot, work);
    for (int i = 0; i < cycles; i++) {
        uint64_t before = finished_cycles(m);
        tn_collect(m->thread, TN_COLLECT_START_CYCLE);
        while (finished_cycles(m) == before) replace_trees(m, &f->table, hot, 1000);
        replace_trees(m, &f->table, hot, work / 2); /* time for G1's mixed pauses */
    }
    listen(m, false);
}

static size_t trees_in(const char *megabytes) {
    return (strtoul(megabytes, NULL, 10) << 20) / TREE_BYTES;
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    bool copy = !strcmp(mode, "copy"), cycles = !strcmp(mode, "remark");
    bool churns = cycles || !strcmp(mode, "churn");
    int first_flag = churns ? 5 : 3;
    if (argc < first_flag || !(churns || copy || !strcmp(mode, "compact")) || !trees_in(argv[2]) ||
        (churns && trees_in(argv[3]) > trees_in(argv[2]))) {
        fputs("usage: pauses copy|compact LIVE_MB FLAG...\n"
              "       pauses churn|remark LIVE_MB HOT_MB WORK_MB FLAG...\n",
              stderr);
        return 2;
    }
    tn_config config = {.size = sizeof config,
                        .arguments = (const char *const *)argv + first_flag,
                        .argument_count = (size_t)(argc - first_flag),
                        .compressed_references = true};
    tn_error error;
    tn_heap *heap = tn_heap_create_with(&config, &error);
    if (!heap) return fprintf(stderr, "pauses: %s\n", error.message), 2;
    mutator m = {.thread = tn_attach(heap, "main")};
    if (!m.thread) return 1;
    define_shared_types(&m);
    /* A worker that waits for a core is not busy. */
    struct tn_workers *pool = &heap->gc->workers;
    if (pool->size > sysconf(_SC_NPROCESSORS_ONLN)) pool->ledger.clock_ns = tn_os_thread_cpu_ns;

    if (churns)
        churn(&m, trees_in(argv[2]), trees_in(argv[3]), trees_in(argv[4]), cycles ? REPEATS : 0);
    else
        time_collections(&m, copy ? TN_COLLECT_YOUNG : TN_COLLECT_FULL, trees_in(argv[2]));
    tn_detach(m.thread);
    tn_heap_destroy(heap);
    print_figures();
}
