#include "object/arena.h"

#include <string.h>

#include "base/bits.h"
#include "os/sanitizer.h"

/* ---- The tree. Node `index` of a `height` covers 2^height granules. ---- */

/* The lengths of a node's runs of free units. */
struct free_runs {
    size_t first, last, longest; /* the first two touch its edges, or are 0 */
};

/* The same, each taken from the node's length, so that untouched memory reads as free. */
struct tn_tree_node {
    uint32_t first, last, longest;
};

static size_t units_under(unsigned height) { return (size_t)64 << height; }

static struct tn_tree_node *node_at(const struct tn_arena *arena, unsigned height, size_t index) {
    return &arena->nodes[(2 * index + 1) << (height - 1)];
}

static struct free_runs runs_in_granule(uint64_t taken) {
    if (!taken) return (struct free_runs){64, 64, 64};
    struct free_runs runs = {(size_t)__builtin_ctzll(taken), (size_t)__builtin_clzll(taken), 0};
    for (uint64_t starts = ~taken; starts; starts &= starts >> 1) runs.longest++;
    return runs;
}

static struct free_runs runs_of(const struct tn_arena *arena, unsigned height, size_t index) {
    if (!height) return runs_in_granule(arena->taken[index]);
    const struct tn_tree_node *node = node_at(arena, height, index);
    size_t units = units_under(height);
    return (struct free_runs){units - node->first, units - node->last, units - node->longest};
}

static void update_node(struct tn_arena *arena, unsigned height, size_t index) {
    struct free_runs left = runs_of(arena, height - 1, 2 * index);
    struct free_runs right = runs_of(arena, height - 1, 2 * index + 1);
    size_t units = units_under(height), half = units / 2;
    *node_at(arena, height, index) = (struct tn_tree_node){
        (uint32_t)(units - left.first - (left.first == half ? right.first : 0)),
        (uint32_t)(units - right.last - (right.last == half ? left.last : 0)),
        (uint32_t)(units - tn_max(tn_max(left.longest, right.longest), left.last + right.first))};
}

/* After the units in [first, end) have changed. */
static void update_tree(struct tn_arena *arena, size_t first, size_t end) {
    while (units_under(arena->height) < end) arena->height++;
    for (unsigned height = 1; height <= arena->height; height++)
        for (size_t index = first / units_under(height); index * units_under(height) < end; index++)
            update_node(arena, height, index);
}

/* The start of the lowest run of `units` free units, which may pass the arena's end. */
static size_t lowest_run(const struct tn_arena *arena, size_t units) {
    struct free_runs all = runs_of(arena, arena->height, 0);
    if (all.longest < units) return units_under(arena->height) - all.last;
    size_t index = 0;
    for (unsigned height = arena->height; height-- > 0;) {
        struct free_runs left = runs_of(arena, height, index *= 2);
        if (left.longest >= units) continue;
        if (left.last + runs_of(arena, height, ++index).first >= units)
            return index * units_under(height) - left.last;
    }
    uint64_t starts = ~arena->taken[index];
    for (size_t i = 1; i < units; i++) starts &= starts >> 1;
    return index * 64 + (size_t)__builtin_ctzll(starts);
}

/* ---- Chunks ---- */

bool tn_arena_init(struct tn_arena *arena, struct tn_probes *probes, size_t bytes) {
    bytes = tn_align_up(bytes, TN_ARENA_GRANULE);
    size_t granules = (size_t)1 << tn_log2(2 * tn_max(bytes / TN_ARENA_GRANULE, 1) - 1);
    if (!tn_os_reserve(probes, &arena->memory, bytes, TN_ARENA_GRANULE) ||
        !tn_os_map(probes, &arena->table, granules * (sizeof *arena->taken + sizeof *arena->nodes)))
        return false;
    arena->taken = (uint64_t *)arena->table.start;
    arena->nodes = (struct tn_tree_node *)(arena->taken + granules);
    arena->accessible_end = arena->memory.start;
    tn_os_leak_roots_add(arena->memory.start, arena->memory.bytes);
    return true;
}

void tn_arena_destroy(struct tn_arena *arena) {
    if (arena->taken) tn_os_leak_roots_remove(arena->memory.start, arena->memory.bytes);
    tn_os_release(&arena->memory);
    tn_os_release(&arena->table);
}

static size_t unit_of(const struct tn_arena *arena, uintptr_t address) {
    return (address - arena->memory.start) / TN_ARENA_UNIT;
}

static size_t uncommitted_bytes_under(const struct tn_arena *arena, size_t first, size_t end) {
    size_t bytes = 0;
    for (size_t granule = first / 64; granule * 64 < end; granule++)
        if (!arena->taken[granule]) bytes += TN_ARENA_GRANULE;
    return bytes;
}

uintptr_t tn_arena_find(const struct tn_arena *arena, size_t bytes, size_t *commit_bytes) {
    size_t first = lowest_run(arena, bytes / TN_ARENA_UNIT), end = first + bytes / TN_ARENA_UNIT;
    if (end > arena->memory.bytes / TN_ARENA_UNIT) return 0;
    *commit_bytes = uncommitted_bytes_under(arena, first, end);
    return arena->memory.start + first * TN_ARENA_UNIT;
}

bool tn_arena_take(struct tn_arena *arena, uintptr_t chunk, size_t bytes) {
    uintptr_t needed_end = tn_align_up(chunk + bytes, TN_ARENA_GRANULE);
    if (!tn_os_commit(arena->accessible_end, needed_end)) return false;
    arena->accessible_end = tn_max(arena->accessible_end, needed_end);
    size_t first = unit_of(arena, chunk), end = unit_of(arena, chunk + bytes);
    arena->committed += uncommitted_bytes_under(arena, first, end);
    arena->capacity += bytes;
    tn_bits_claim(arena->taken, first, end, false);
    update_tree(arena, first, end);
    return true;
}

/* Free units are zero: that is what new metadata needs, and a stale type then has no size. */
void tn_arena_give_back(struct tn_arena *arena, uintptr_t chunk, size_t bytes) {
    size_t first = unit_of(arena, chunk), end = unit_of(arena, chunk + bytes);
    tn_bits_clear(arena->taken, first, end);
    update_tree(arena, first, end);
    arena->capacity -= bytes;
    for (size_t granule = first / 64; granule * 64 < end; granule++) {
        uintptr_t start = arena->memory.start + granule * TN_ARENA_GRANULE;
        uintptr_t from = tn_max(start, chunk), to = tn_min(start + TN_ARENA_GRANULE, chunk + bytes);
        if (arena->taken[granule]) {
            memset((void *)from, 0, to - from);
        } else {
            tn_os_zero(start, start + TN_ARENA_GRANULE);
            arena->committed -= TN_ARENA_GRANULE;
        }
    }
}
