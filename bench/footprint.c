/* How closely resident memory follows a program. Prints one line of JSON.
 *
 *   footprint garbage MB FLAG...   allocates so much, and keeps none of it
 *   footprint drop    MB FLAG...   builds a list of that size and drops it, then makes garbage
 *                                  until under 64 MB are resident, or for 10 s */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tenure.h>
#include <time.h>
#include <unistd.h>

enum { MB = 1 << 20, SMALL_MB = 64, PATIENCE_SECONDS = 10 };

typedef struct cell {
    tn_header header;
    struct cell *next;
    long value;
} cell;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static size_t resident_mb(void) {
    char text[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || !fgets(text, sizeof text, file)) exit(1);
    fclose(file);
    return strtoull(strchr(text, ' '), NULL, 10) * (size_t)sysconf(_SC_PAGESIZE) / MB;
}

static void allocate(tn_thread *t, const tn_type *type, size_t mb, bool keeps) {
    TN_FRAME(t, roots, cell *list;);
    for (size_t i = 0; i < mb * MB / sizeof(cell); i++) {
        cell *c = tn_alloc(t, type);
        if (!c) fprintf(stderr, "footprint: %s\n", tn_last_error(t)->message), exit(1);
        c->value = (long)i;
        if (!keeps) continue;
        TN_INIT(t, c, next, roots->list);
        roots->list = c;
    }
}

int main(int argc, char **argv) {
    if (argc < 3) return fputs("usage: footprint garbage|drop MB FLAG...\n", stderr), 2;
    tn_config config = {.size = sizeof config,
                        .arguments = (const char *const *)argv + 3,
                        .argument_count = (size_t)argc - 3};
    tn_error error;
    tn_heap *heap = tn_heap_create_with(&config, &error);
    if (!heap) return fprintf(stderr, "%s\n", error.message), 2;
    tn_thread *t = tn_attach(heap, "main");
    const tn_type *type = t ? TN_DEFINE(t, cell, TN_REF(cell, next)) : NULL;
    if (!type) return 1;

    bool drops = !strcmp(argv[1], "drop");
    double start = now();
    allocate(t, type, strtoull(argv[2], NULL, 10), drops);
    if (drops) start = now();
    while (drops && resident_mb() >= SMALL_MB && now() < start + PATIENCE_SECONDS)
        allocate(t, type, 2, false);
    printf("{\"seconds\":%.4f,\"final_mb\":%zu}\n", now() - start, resident_mb());
    tn_heap_destroy(heap);
    return 0;
}
