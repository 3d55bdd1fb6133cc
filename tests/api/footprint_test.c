/* What the heap costs the process, by the kernel's figures and not the library's. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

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

SUITE(TEST(memory_is_touched_only_when_used_or_asked_for),
      TEST_ON(SERIAL | CMS | G1, a_shrinking_heap_returns_its_pages),
      TEST_ON(G1, an_idle_program_gives_memory_back),
      TEST_ON(G1, releasing_regions_adds_no_mappings),
      TEST(huge_pages_are_asked_for_unless_turned_off))
