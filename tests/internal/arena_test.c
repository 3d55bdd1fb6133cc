/* Finding places for chunks of metaspace. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/bits.h"
#include "internal/probes.h"
#include "object/arena.h"

static uintptr_t take(struct tn_arena *arena, size_t units) {
    uintptr_t chunk = tn_arena_find(arena, units * KB, &(size_t){0});
    if (chunk) assert_true(tn_arena_take(arena, chunk, units * KB));
    return chunk;
}

static uintptr_t lowest_place(const struct tn_arena *arena, size_t units) {
    for (size_t unit = 0, run = 0; unit < arena->memory.bytes / KB; unit++) {
        run = tn_bits_test(arena->taken, unit) ? 0 : run + 1;
        if (run == units) return arena->memory.start + (unit + 1 - units) * KB;
    }
    return 0;
}

static void a_chunk_goes_in_the_lowest_place_that_holds_it(struct fixture *f) {
    start(f, "");
    struct tn_arena arena = {0};
    assert_true(tn_arena_init(&arena, &f->heap->probes, 37 * TN_ARENA_GRANULE));
    struct tn_mapping chunks[64] = {0};
    size_t refusals = 0;
    for (uint64_t step = 0; step < 5000; step++) {
        struct tn_mapping *chunk = &chunks[tn_hash_index(step * step, COUNT_OF(chunks))];
        if (chunk->start) tn_arena_give_back(&arena, chunk->start, chunk->bytes);
        size_t units = 1 + tn_hash_index(step + 7, (size_t)1 << (step + 8) % 10);
        uintptr_t expected = lowest_place(&arena, units);
        *chunk = (struct tn_mapping){take(&arena, units), units * KB};
        assert_int_equal(chunk->start, expected);
        refusals += !expected;
    }
    assert_in_range(refusals, 1, 1000);
    tn_arena_destroy(&arena);
}

/* The part of the bitmap that has the holes cannot be read. */
static void a_search_does_not_look_at_holes_that_are_too_small(struct fixture *f) {
    start(f, "");
    size_t page = (size_t)sysconf(_SC_PAGESIZE), units = 8 * page;
    struct tn_arena arena = {0};
    assert_true(tn_arena_init(&arena, &f->heap->probes, 2 * units * KB));
    uintptr_t first = take(&arena, units + 1);
    for (size_t unit = 0; unit < units; unit += 32)
        tn_arena_give_back(&arena, first + unit * KB, KB);
    assert_int_equal(mprotect(arena.taken, page, PROT_NONE), 0);
    assert_int_equal(take(&arena, 2), first + (units + 1) * KB);
    tn_arena_destroy(&arena);
}

SUITE(TEST_ON(SERIAL, a_chunk_goes_in_the_lowest_place_that_holds_it),
      TEST_ON(SERIAL, a_search_does_not_look_at_holes_that_are_too_small))
