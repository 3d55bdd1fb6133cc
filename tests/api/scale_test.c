/* Sizes at which recursion, quadratic time or a slow leak would show. */
#include <malloc.h>

#include "support/objects.h"
#include "support/process.h"

typedef struct link {
    tn_header header;
    struct link *next;
} link;

static void a_list_of_50_million_nodes_collects(struct fixture *f) {
    const size_t length = SANITIZED ? 1000000 : 50000000;
    tn_thread *t = start(f, "-Xms256m -Xmx2g");
    const tn_type *type = TN_DEFINE(t, link, TN_REF(link, next));
    TN_FRAME(t, r, link *head;);
    for (size_t i = 0; i < length; i++) {
        link *n = tn_alloc(t, type);
        REQUIRE(n);
        TN_INIT(t, n, next, r->head);
        r->head = n;
    }
    tn_collect(t, TN_COLLECT_YOUNG);
    if (f->collector & (CMS | G1)) tn_collect(t, TN_COLLECT_CONCURRENT);
    tn_collect(t, TN_COLLECT_FULL);
    size_t count = 0;
    for (link *n = r->head; n; n = n->next) count++;
    assert_int_equal(count, length);
    r->head = NULL;
    tn_collect(t, TN_COLLECT_FULL);
    assert_in_range(stats_of(t).used, 0, MB);
}

static void ten_million_types_come_and_go_in_bounded_memory(struct fixture *f) {
    const size_t loaders = SANITIZED ? 10000 : 1000000;
    tn_thread *t = start(f, "-XX:MaxMetaspaceSize=64m");
    size_t resident = resident_bytes();
    TN_FRAME(t, r, node *owner;);
    for (size_t i = 0; i < loaders; i++) {
        r->owner = new_node(f, t, 0);
        tn_type_spec spec = {.spec_size = sizeof spec, .name = "brief", .size = 16};
        spec.loader = tn_loader_new(t, r->owner);
        REQUIRE(spec.loader);
        for (int j = 0; j < 10; j++) {
            const tn_type *type = tn_define(t, &spec);
            REQUIRE(type && tn_type_of(t, tn_alloc(t, type)) == type);
        }
    }
    if (!SANITIZED) assert_in_range(resident_bytes(), 0, resident + 160 * MB);
    tn_collect(t, TN_COLLECT_FULL);
    assert_int_equal(stats_of(t).unloaded_loaders, loaders - 1);
}

/* Each value is the next key. They are scattered over the table, so that passes over it in any
 * order would take quadratic time, and never end. */
static void a_chain_of_a_million_ephemerons_resolves(struct fixture *f) {
    const size_t count = SANITIZED ? 100000 : 1000000, stride = 61803;
    tn_thread *t = start(f, "-Xmx512m -Xmn320m -XX:SurvivorRatio=1");
    TN_FRAME(t, r, vector *table; node *first, *key;);
    r->table = new_vector(f, t, count);
    r->first = r->key = new_node(f, t, 0);
    for (size_t i = 0; i < count; i++) {
        node *next = new_node(f, t, (long)i + 1);
        tn_ephemeron *e = tn_ephemeron_new(t, r->key, next);
        TN_SET(t, r->table, items[i * stride % count], e);
        r->key = tn_ephemeron_get(t, e);
    }
    tn_weak_handle *last = tn_weak_handle_new(t, r->key);
    r->key = NULL;
    tn_collect(t, TN_COLLECT_YOUNG);
    tn_collect(t, TN_COLLECT_FULL);
    if (f->collector & (CMS | G1)) tn_collect(t, TN_COLLECT_CONCURRENT);
    node *end = tn_weak_handle_get(t, last);
    assert_true(end && end->value == (long)count);
    r->first = NULL;
    tn_collect(t, TN_COLLECT_CONCURRENT);
    for (size_t i = 0; i < count; i++) REQUIRE(!tn_ephemeron_key(t, r->table->items[i]));
}

/* Leaves one of everything for tn_heap_destroy() to free, and a cycle under way. */
static void live_briefly(struct fixture *f) {
    static void *slots[2];
    tn_thread *t = start(f, "-Xmx8m -XX:-UseTransparentHugePages");
    TN_FRAME(t, r, node *list; tn_queue *queue;);
    r->list = new_list(f, t, 100);
    r->queue = tn_queue_new(t);
    REQUIRE(tn_handle_new(t, r->list) && tn_weak_handle_new(t, r->list) && tn_pin(t, r->list));
    REQUIRE(tn_roots_add_range(t, "range", TN_POINTER, slots, 1));
    REQUIRE(tn_roots_add_code(t, "code", TN_POINTER, slots + 1, 1));
    REQUIRE(tn_reference_new(t, TN_FINAL, r->list, r->queue, NULL));
    REQUIRE(tn_ephemeron_new(t, r->list, NULL) && define_in_new_loader(t, r->list));
    REQUIRE(tn_external_reserve(t, r->list, 1));
    tn_collect(t, TN_COLLECT_YOUNG);
    tn_collect(t, TN_COLLECT_START_CYCLE);
}

/* A leak of one block, page, mapping or thread in each round exceeds these margins. Sanitizers keep
 * memory of their own, and AddressSanitizer checks for leaks at exit. */
static void a_thousand_heaps_leak_nothing(struct fixture *f) {
    const int warm_up = 10, rounds = SANITIZED ? 50 : 1000;
    size_t allocated = 0, virtual = 0, mappings = 0, threads = 0;
    mallopt(M_ARENA_MAX, 1); /* an arena reserves 64 MB, whenever threads happen to contend */
    for (int i = -warm_up; i < rounds; i++) {
        if (i == 0) {
            virtual = virtual_bytes(), mappings = mapping_count(), threads = thread_count();
            allocated = mallinfo2().uordblks;
        }
        live_briefly(f);
        stop(f);
    }
    assert_in_range(thread_count(), 1, threads + 4); /* the kernel may still count joined ones */
    if (SANITIZED) return;
    assert_in_range(mallinfo2().uordblks, 0, allocated + 24 * KB);
    assert_in_range(virtual_bytes(), 0, virtual + 2 * MB);
    assert_in_range(mapping_count(), 0, mappings + 16);
}

SUITE(TEST(a_thousand_heaps_leak_nothing), TEST(a_chain_of_a_million_ephemerons_resolves),
      TEST(a_list_of_50_million_nodes_collects),
      TEST(ten_million_types_come_and_go_in_bounded_memory))
