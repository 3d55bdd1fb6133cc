/* The program that the JDK's tools and `tenure analyze` are tried on. Flags come from
 * TENURE_OPTIONS. Each mode prints what Tenure's own API says, for a script to compare.
 *
 *     subject dump FILE    dumps a heap with every shape of object and every kind of root
 *     subject counters     collects, and stays alive until its input ends
 *     subject events       has pauses of every kind, and sums up what the listener heard */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tenure.h>

#include "../support/context.h"

#define MB ((size_t)1 << 20)
#define REFERENCE_TAG 1
#define INTEGER_TAG 2

typedef struct node {
    tn_header header;
    struct node *next;
    tn_value tagged, immediate;
    const void *foreign;
    tn_compressed narrow;
    int8_t i8;
    int16_t i16;
    int32_t id;
    float f32;
    int64_t i64;
    double f64;
} node;

typedef struct closure {
    tn_array array;
    int32_t arity;
    struct capture {
        int64_t hash;
        node *key, *value;
    } captures[];
} closure;

typedef struct vector {
    tn_array array;
    void *items[];
} vector;

static tn_thread *t;
static const tn_type *node_type, *vector_type;

static void *need(const void *result) {
    if (result) return (void *)result;
    fprintf(stderr, "subject: %s\n", tn_last_error(t)->message);
    exit(1);
}

static void define_types(void) {
    node_type =
        need(TN_DEFINE(t, node, TN_REF(node, next), TN_VAL(node, tagged), TN_VAL(node, immediate),
                       TN_REF(node, foreign), TN_REF32(node, narrow), TN_FIELD(node, i8, TN_INT8),
                       TN_FIELD(node, i16, TN_INT16), TN_I32(node, id),
                       TN_FIELD(node, f32, TN_FLOAT), TN_I64(node, i64), TN_F64(node, f64)));
    vector_type = need(tn_define_array(t, "vector", TN_POINTER));
}

static node *new_node(int32_t id) {
    node *made = need(tn_alloc(t, node_type));
    made->id = id;
    return made;
}

/* `object` is evaluated first, as it may collect. */
#define SET_ITEM(frame, index, object)                                \
    do {                                                              \
        void *item = (object);                                        \
        tn_store(t, (frame)->all, &(frame)->all->items[index], item); \
    } while (0)

static node *new_node_with_values(void) {
    TN_FRAME(t, f, node *second; node *third;);
    f->second = new_node(2);
    f->third = new_node(3);
    node *first = new_node(1);
    TN_SET_VALUE(t, first, tagged, (tn_value)f->second | REFERENCE_TAG);
    TN_SET_VALUE(t, first, immediate, (tn_value)f->second | INTEGER_TAG);
    TN_SET32(t, first, narrow, f->third);
    TN_SET(t, first, foreign, "outside the heap");
    first->i8 = -8;
    first->i16 = -1600;
    first->i64 = -6400000000;
    first->f32 = 0.5F;
    first->f64 = -2.25;
    return first;
}

static closure *new_closure(void) {
    const tn_field fields[] = {TN_I32(closure, arity)};
    const tn_field capture[] = {TN_I64(struct capture, hash), TN_REF(struct capture, key),
                                TN_REF(struct capture, value)};
    const tn_type *type = need(tn_define(t, &(tn_type_spec){.spec_size = sizeof(tn_type_spec),
                                                            .name = "closure",
                                                            .size = offsetof(closure, captures),
                                                            .fields = fields,
                                                            .field_count = 1,
                                                            .element_size = sizeof(struct capture),
                                                            .element_fields = capture,
                                                            .element_field_count = 3}));
    TN_FRAME(t, f, node *captured;);
    f->captured = new_node(4);
    closure *made = need(tn_alloc_array(t, type, 2));
    made->arity = 7;
    TN_SET(t, made, captures[1].key, f->captured);
    return made;
}

static void *new_numbers(const char *name, tn_kind kind, size_t length, const void *values,
                         size_t bytes) {
    tn_array *array = need(tn_alloc_array(t, need(tn_define_array(t, name, kind)), length));
    memcpy(array + 1, values, bytes);
    return array;
}

/* An instance of a type that belongs to a loader, which node 5 owns. */
static void *new_plugin(void) {
    TN_FRAME(t, f, node *owner;);
    f->owner = new_node(5);
    tn_type_spec spec = {.spec_size = sizeof spec,
                         .name = "plugin",
                         .size = sizeof(tn_header),
                         .loader = need(tn_loader_new(t, f->owner))};
    return need(tn_alloc(t, need(tn_define(t, &spec))));
}

static struct context home, away;

static void hold_node(void *unused) {
    TN_FRAME(t, f, node *held;);
    f->held = new_node(6);
    tn_fiber_switch(t, NULL, swap_contexts, FROM_TO(&away, &home));
}

/* It owns the only root of node 6. */
static tn_fiber *new_parked_fiber(void) {
    make_context(&away, MB, hold_node, NULL);
    TN_FRAME(t, f, tn_fiber *fiber;);
    f->fiber = need(tn_fiber_new(t, away.stack, MB, 0));
    need(tn_fiber_switch(t, f->fiber, swap_contexts, FROM_TO(&home, &away)));
    return f->fiber;
}

static vector *new_zoo(void) {
    TN_FRAME(t, f, vector *all; node *list;);
    f->all = need(tn_alloc_array(t, vector_type, 10));
    SET_ITEM(f, 0, new_node_with_values());
    SET_ITEM(f, 1, new_closure());
    SET_ITEM(f, 2, new_numbers("string", TN_INT8, 2, "hi", 2));
    SET_ITEM(f, 3, new_numbers("long[]", TN_INT64, 100000, (int64_t[]){1, -2}, 16));
    SET_ITEM(f, 4, new_plugin());
    SET_ITEM(f, 5, need(tn_reference_new(t, TN_WEAK, f->all->items[0], NULL, f->all->items[2])));
    SET_ITEM(f, 6, need(tn_ephemeron_new(t, f->all->items[0], f->all->items[2])));
    SET_ITEM(f, 7, need(tn_alloc_array(t, vector_type, 0)));
    for (int i = 0; i < 6000; i++) {
        node *head = new_node(100 + i);
        TN_SET(t, head, next, f->list);
        if (i % 2) f->list = head;
    }
    SET_ITEM(f, 8, f->list);
    SET_ITEM(f, 9, new_parked_fiber());
    return f->all;
}

static struct tally {
    const tn_type *type;
    size_t count;
} tallies[32];

static bool count_object(void *context, void *object) {
    struct tally *tally = tallies;
    while (tally->type && tally->type != tn_type_of(t, object)) tally++;
    tally->type = tn_type_of(t, object);
    tally->count++;
    return true;
}

static void dump(const char *path) {
    static node *global, *constant;
    TN_FRAME(t, f, vector *zoo; node *local;);
    f->zoo = new_zoo();
    f->local = new_node(10);
    need(tn_handle_new(t, new_node(11)));
    need(tn_roots_add_range(t, "globals", TN_POINTER, &global, 1));
    global = new_node(12);
    tn_roots *code = need(tn_roots_add_code(t, "constants", TN_POINTER, &constant, 1));
    constant = new_node(13);
    tn_roots_changed(t, code);
    if (!tn_pin(t, new_node(14)) || !tn_heap_dump(t, path)) need(NULL);
    tn_heap_walk(t, count_object, NULL);
    for (const struct tally *tally = tallies; tally->type; tally++)
        printf("count %s %zu\n", tn_type_name(tally->type), tally->count);
}

/* Node 20 is held by an interior pointer on the C stack alone. */
static void dump_with_stack_root(const char *path) {
    int32_t *volatile id = &new_node(20)->id;
    dump(path);
    if (*id != 20) abort();
}

static void churn(size_t bytes) {
    TN_FRAME(t, f, vector *all;);
    f->all = need(tn_alloc_array(t, vector_type, 4096));
    for (size_t i = 0; i < bytes / 1024; i++)
        SET_ITEM(f, i % 4096, need(tn_alloc_array(t, vector_type, 126)));
}

static void serve_counters(void) {
    TN_FRAME(t, f, vector *zoo;);
    f->zoo = new_zoo();
    churn(40 * MB);
    tn_collect(t, TN_COLLECT_EXPLICIT);
    tn_stats stats = {.size = sizeof stats};
    tn_get_stats(t, &stats);
    printf("%" PRIu64 " %" PRIu64 " %.1f %.1f\n", stats.young_collections + stats.mixed_collections,
           stats.full_collections, (double)stats.old_used / 1024,
           (double)stats.old_capacity / 1024);
    fflush(stdout);
    tn_blocking_enter(t);
    while (getchar() != EOF) continue;
    tn_blocking_leave(t);
}

static struct {
    size_t count, full;
    uint64_t total_ns, max_ns;
} heard;

static void hear(void *context, const tn_event *event) {
    if (event->kind == TN_EVENT_CONCURRENT_PHASE) return;
    heard.count++;
    heard.full += event->kind == TN_EVENT_FULL;
    uint64_t logged_ns = event->duration_ns - event->stopping_ns;
    heard.total_ns += logged_ns;
    if (logged_ns > heard.max_ns) heard.max_ns = logged_ns;
}

static void cause_events(void) {
    TN_FRAME(t, f, vector *all;);
    churn(40 * MB);
    tn_collect(t, TN_COLLECT_CONCURRENT);
    churn(40 * MB);
    tn_collect(t, TN_COLLECT_START_CYCLE);
    tn_collect(t, TN_COLLECT_EXPLICIT);
    f->all = need(tn_alloc_array(t, vector_type, 4096));
    for (size_t i = 0; i == 0 || f->all->items[i - 1]; i++) /* until memory runs out */
        SET_ITEM(f, i, tn_alloc_array(t, vector_type, 4096));
}

int main(int argc, char **argv) {
    bool conservative = argc == 4 && strcmp(argv[3], "conservative") == 0;
    tn_config config = {.size = sizeof config,
                        .options = "-Xms24m -Xmx24m",
                        .encoding = tn_encoding_low_tags(1 << REFERENCE_TAG),
                        .conservative_stacks = conservative,
                        .compressed_references = true};
    tn_error error;
    tn_heap *heap = tn_heap_create_with(&config, &error);
    if (!heap || argc < 2 || !(t = tn_attach(heap, "main"))) {
        fprintf(stderr, "subject: %s\n", heap ? "give a mode" : error.message);
        return 2;
    }
    tn_set_listener(heap, hear, NULL);
    define_types();
    if (strcmp(argv[1], "dump") == 0) (conservative ? dump_with_stack_root : dump)(argv[2]);
    if (strcmp(argv[1], "counters") == 0) serve_counters();
    if (strcmp(argv[1], "events") == 0) cause_events();
    tn_heap_destroy(heap);
    if (strcmp(argv[1], "events") == 0)
        printf("{\"count\": %zu, \"full\": %zu, \"total_ms\": %f, \"max_ms\": %f}\n", heard.count,
               heard.full, (double)heard.total_ns / 1e6, (double)heard.max_ns / 1e6);
    return 0;
}
