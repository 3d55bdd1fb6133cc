/* Sizes at which recursion, a 32-bit count or a slow leak would show. */
#include "support/objects.h"
#include "support/process.h"

typedef struct link {
    tn_header header;
    struct link *next;
} link;

static void a_list_of_50_million_nodes_collects(struct fixture *f) {
    const size_t length = SANITIZED ? 2000000 : 50000000;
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
    const size_t loaders = SANITIZED ? 50000 : 1000000;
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

SUITE(TEST(a_list_of_50_million_nodes_collects),
      TEST(ten_million_types_come_and_go_in_bounded_memory))
