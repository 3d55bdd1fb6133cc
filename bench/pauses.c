/* Measures the collector alone, on a table of small trees. Prints one line of JSON.
 *
 *   pauses copy    LIVE_MB FLAG...                  young pauses that copy a whole new table
 *   pauses compact LIVE_MB FLAG...                  full pauses once every other tree has died
 *   pauses churn   LIVE_MB HOT_MB WORK_MB FLAG...   replaces WORK_MB of trees in the first HOT_MB
 *   pauses remark  LIVE_MB HOT_MB WORK_MB FLAG...   the same, then on through concurrent cycles
 *
 * Pause times are medians. `collector_ms` adds up pauses and concurrent phases. */
#include <stdio.h>
#include <stdlib.h>

#include "workloads/objects.h"

enum { TREE_DEPTH = 3, TREE_BYTES = ((2 << TREE_DEPTH) - 1) * sizeof(node) };
enum { REPEATS = 5, GARBAGE_PER_TREE = 3, MAX_SAMPLES = 1 << 16 };

struct samples {
    size_t count;
    uint64_t ns[MAX_SAMPLES];
};

/* The listener runs on any thread. Nobody collects while holding `lock`. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct samples young, full, remark;
static uint64_t collector_ns;

void tick(mutator *m) { (void)m; }

void give_up(mutator *m) {
    fprintf(stderr, "pauses: %s\n", tn_last_error(m->thread)->message);
    exit(1);
}

static void record(void *context, const tn_event *event) {
    (void)context;
    struct samples *s = event->kind == TN_EVENT_YOUNG    ? &young
                        : event->kind == TN_EVENT_FULL   ? &full
                        : event->kind == TN_EVENT_REMARK ? &remark
                                                         : NULL;
    /* CMS spends this phase mostly asleep, waiting for eden to fill. */
    bool waiting = strstr(event->cause, "abortable-preclean");
    pthread_mutex_lock(&lock);
    if (!waiting) collector_ns += event->duration_ns;
    if (s && s->count < MAX_SAMPLES) s->ns[s->count++] = event->duration_ns;
    pthread_mutex_unlock(&lock);
}

static void listen(mutator *m, bool on) {
    tn_set_listener(tn_thread_heap(m->thread), on ? record : NULL, NULL);
}

static int compare_ns(const void *a, const void *b) {
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static void print_median(const char *key, struct samples *s) {
    if (!s->count) return;
    qsort(s->ns, s->count, sizeof *s->ns, compare_ns);
    uint64_t median_ns = s->ns[s->count / 2];
    printf("\"%s\":%.4f,", key, (double)median_ns / 1e6);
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
        f->table = new_table(m, with_gaps ? 2 * trees : trees);
        if (with_gaps) {
            tn_collect(m->thread, TN_COLLECT_FULL);
            for (size_t j = 0; j < trees; j++) SET(m, f->table, at[2 * j], NULL);
        }
        listen(m, true);
        tn_collect(m->thread, what);
        listen(m, false);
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

    if (churns)
        churn(&m, trees_in(argv[2]), trees_in(argv[3]), trees_in(argv[4]), cycles ? REPEATS : 0);
    else
        time_collections(&m, copy ? TN_COLLECT_YOUNG : TN_COLLECT_FULL, trees_in(argv[2]));
    tn_detach(m.thread);
    tn_heap_destroy(heap);

    putchar('{');
    print_median("young_ms", &young);
    print_median("full_ms", &full);
    print_median("remark_ms", &remark);
    printf("\"collector_ms\":%.3f}\n", (double)collector_ns / 1e6);
}
