/* What the heap costs the process, by the kernel's figures and not the library's. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "support/objects.h"
#include "support/process.h"

/* A sanitizer's shadow memory would be counted too. */
static size_t baseline(void) {
    if (SANITIZED) skip();
    return resident_bytes();
}

static void memory_is_touched_only_when_used_or_asked_for(struct fixture *f) {
    size_t before = baseline();
    start(f, "-Xms128m -Xmx4g");
    assert_in_range(resident_bytes(), 0, before + 16 * MB);
    stop(f);
    start(f, "-Xms128m -Xmx4g -XX:+AlwaysPreTouch");
    assert_in_range(resident_bytes(), before + 124 * MB, before + 160 * MB);
    stop(f);
    assert_in_range(resident_bytes(), 0, before + 4 * MB);
}

static void grow_and_drop(struct fixture *f, size_t before) {
    TN_FRAME(f->t, r, vector *peak;);
    r->peak = new_ballast(f, f->t, 128 * MB);
    tn_collect(f->t, TN_COLLECT_FULL);
    assert_true(resident_bytes() > before + 124 * MB);
}

static void a_shrinking_heap_returns_its_pages(struct fixture *f) {
    size_t before = baseline();
    tn_thread *t = start(f, "-Xms8m -Xmx512m -Xmn4m");
    TN_FRAME(t, r, node *kept;);
    r->kept = new_list(f, t, 1000);
    grow_and_drop(f, before);
    for (int i = 0; i < 5; i++) tn_collect(t, TN_COLLECT_FULL);
    assert_in_range(resident_bytes(), 0, before + 24 * MB);
    assert_true(is_list(r->kept, 1000));
}

static void an_idle_program_gives_memory_back(struct fixture *f) {
    const char *const flags[] = {
        "-Xms8m -Xmx512m -XX:G1PeriodicGCInterval=20",
        "-Xms8m -Xmx512m -XX:G1PeriodicGCInterval=20 -XX:-G1PeriodicGCInvokesConcurrent"};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        size_t before = baseline();
        tn_thread *t = start(f, flags[i]);
        grow_and_drop(f, before);
        AWAIT(t, resident_bytes() < before + 24 * MB);
        AWAIT(t, count_events(f, i ? TN_EVENT_FULL : TN_EVENT_YOUNG, "G1 Periodic Collection"));
        stop(f);
    }
}

/* Every other region is released, which would split a mapping each time if done by protection. */
static void releasing_regions_adds_no_mappings(struct fixture *f) {
    enum { REGIONS = 200 };
    baseline();
    tn_thread *t = start(f, "-Xms8m -Xmx512m -XX:MinHeapFreeRatio=0 -XX:MaxHeapFreeRatio=0");
    collect_every_way(f, t);
    TN_FRAME(t, r, vector *all;);
    r->all = new_vector(f, t, REGIONS);
    for (size_t i = 0; i < REGIONS; i++) TN_SET(t, r->all, items[i], new_bytes(f, t, 600 * KB));
    size_t mappings = mapping_count();
    for (size_t i = 0; i < REGIONS; i += 2) TN_SET(t, r->all, items[i], NULL);
    tn_collect(t, TN_COLLECT_FULL);
    assert_in_range(stats_of(t).capacity, 0, 120 * MB);
    assert_in_range(mapping_count(), 0, mappings + 16);
}

/* Whether the mapping that holds `address` has been advised to use huge pages. */
static bool wants_huge_pages(const void *address) {
    FILE *smaps = fopen("/proc/self/smaps", "r");
    REQUIRE(smaps);
    bool inside = false, advised = false;
    for (char line[512], *rest; fgets(line, sizeof line, smaps);) {
        uintptr_t start = strtoull(line, &rest, 16);
        if (*rest == '-')
            inside =
                start <= (uintptr_t)address && (uintptr_t)address < strtoull(rest + 1, NULL, 16);
        else if (inside && !strncmp(line, "VmFlags:", 8))
            advised = strstr(line, " hg");
    }
    fclose(smaps);
    return advised;
}

/* The first few objects get small pages either way, so this looks past them. */
static bool heap_wants_huge_pages(struct fixture *f, const char *flags) {
    return wants_huge_pages(new_bytes(f, start(f, flags), 4 * MB)->items + 3 * MB);
}

static void huge_pages_are_asked_for_unless_turned_off(struct fixture *f) {
    /* Skipped where advice leaves no trace: without such pages, or under an emulator. */
    void *probe = mmap(NULL, 4 * MB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(probe != MAP_FAILED);
    bool visible = !madvise(probe, 4 * MB, MADV_HUGEPAGE) && wants_huge_pages(probe);
    munmap(probe, 4 * MB);
    if (!visible) skip();
    assert_true(heap_wants_huge_pages(f, "-XX:+UseTransparentHugePages"));
    stop(f);
    assert_false(heap_wants_huge_pages(f, "-XX:-UseTransparentHugePages"));
}

#define FOLLOW "-XX:+FollowLiveData -Xmx6g "

static void only_what_is_in_use_is_writable(struct fixture *f) {
    baseline();
    size_t before = writable_bytes(), reserved = virtual_bytes();
    tn_thread *t = start_with(f, FOLLOW, (tn_config){.frame_bytes = MB});
    assert_in_range(writable_bytes(), 0, before + 48 * MB);
    assert_in_range(virtual_bytes(), 0, reserved + (size_t)10 * 1024 * MB);
    new_ballast(f, t, 128 * MB);
    assert_true(writable_bytes() > before + 128 * MB);
    tn_collect(t, TN_COLLECT_FULL);
    assert_in_range(writable_bytes(), 0, before + 64 * MB);
}

static void a_garbage_loop_stays_small(struct fixture *f) {
    size_t before = baseline();
    churn(f, start(f, FOLLOW), 256 * MB);
    assert_in_range(resident_bytes(), 0, before + 16 * MB);
}

static void one_full_collection_returns_what_was_dropped(struct fixture *f) {
    size_t before = baseline();
    start(f, FOLLOW);
    grow_and_drop(f, before);
    tn_collect(f->t, TN_COLLECT_FULL);
    assert_in_range(resident_bytes(), 0, before + 16 * MB);
}

static long thread_switches(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw;
}

/* The nap itself is one switch. */
static bool sleeps_through(tn_thread *t, unsigned milliseconds) {
    long before = thread_switches();
    nap(t, milliseconds);
    return thread_switches() <= before + 1;
}

/* What is kept lies above what is dropped, so CMS cannot shrink old. */
static void an_idle_program_shrinks_and_then_sleeps(struct fixture *f) {
    size_t before = baseline();
    tn_thread *t = start(f, FOLLOW);
    TN_FRAME(t, r, vector *dropped, *kept;);
    r->dropped = new_ballast(f, t, 128 * MB);
    tn_collect(t, TN_COLLECT_FULL);
    r->kept = new_ballast(f, t, 24 * MB);
    r->dropped = NULL;
    AWAIT(t, resident_bytes() < before + 64 * MB);
    bool sleeps = false;
    for (int tries = 0; tries < 5 && !sleeps; tries++) sleeps = sleeps_through(t, 2100);
    assert_true(sleeps);
}

static void *attach_and_measure(void *heap) {
    tn_thread *t = tn_attach(heap, "small stack");
    REQUIRE(t);
    size_t room = tn_frame_room(t, TN_POINTER);
    tn_detach(t);
    return (void *)room;
}

static void frames_follow_the_stack_but_in_the_main_thread(struct fixture *f) {
    baseline();
    assert_int_equal(tn_frame_room(start(f, ""), TN_VALUE), 64 * MB);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 2 * MB);
    pthread_t thread;
    void *room;
    REQUIRE(!pthread_create(&thread, &attributes, attach_and_measure, f->heap) &&
            !pthread_join(thread, &room));
    pthread_attr_destroy(&attributes);
    assert_in_range((size_t)room, MB, 8 * MB); /* the C library may reuse a larger stack */
}

static void fill_a_default_heap_under(struct fixture *f, int resource, size_t in_use) {
    size_t limit = in_use + 384 * MB;
    REQUIRE(!setrlimit(resource, &(struct rlimit){limit, limit}));
    f->heap = tn_heap_create_with(
        &(tn_config){sizeof(tn_config), collector_flags(f->collector), .ignore_environment = true},
        NULL);
    REQUIRE(f->heap && (f->t = tn_attach(f->heap, "test")));
    define_test_types(f);
    size_t most = stats_of(f->t).max_capacity;
    REQUIRE(most >= 96 * MB && new_ballast(f, f->t, most / 8 * 7));
}

static void fill_under_ulimit_v(struct fixture *f) {
    fill_a_default_heap_under(f, RLIMIT_AS, virtual_bytes());
}
static void fill_under_ulimit_d(struct fixture *f) {
    fill_a_default_heap_under(f, RLIMIT_DATA, writable_bytes());
}

static void default_sizes_fit_the_limits_of_the_process(struct fixture *f) {
    baseline();
    pass_in_child(f, fill_under_ulimit_v);
    pass_in_child(f, fill_under_ulimit_d);
}

SUITE(TEST(only_what_is_in_use_is_writable), TEST(a_garbage_loop_stays_small),
      TEST(one_full_collection_returns_what_was_dropped),
      TEST_ON(PARALLEL | CMS | G1, an_idle_program_shrinks_and_then_sleeps),
      TEST_ON(SERIAL, frames_follow_the_stack_but_in_the_main_thread),
      TEST(default_sizes_fit_the_limits_of_the_process),
      TEST(memory_is_touched_only_when_used_or_asked_for),
      TEST_ON(SERIAL | CMS | G1, a_shrinking_heap_returns_its_pages),
      TEST_ON(G1, an_idle_program_gives_memory_back),
      TEST_ON(G1, releasing_regions_adds_no_mappings),
      TEST(huge_pages_are_asked_for_unless_turned_off))
