#include "object/arena.h"

#include <string.h>

#include "base/bits.h"
#include "os/sanitizer.h"

bool tn_arena_init(struct tn_arena *arena, struct tn_probes *probes, size_t bytes) {
    bytes = tn_align_up(bytes, TN_ARENA_GRANULE);
    if (!tn_os_reserve(probes, &arena->memory, bytes, TN_ARENA_GRANULE) ||
        !tn_os_map(probes, &arena->table, bytes / TN_ARENA_UNIT / 8))
        return false;
    arena->taken = (uint64_t *)arena->table.start;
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

uintptr_t tn_arena_find(struct tn_arena *arena, size_t bytes, size_t *commit_bytes) {
    size_t units = bytes / TN_ARENA_UNIT, limit = arena->memory.bytes / TN_ARENA_UNIT;
    size_t first = arena->first_free = tn_bits_find(arena->taken, arena->first_free, limit, false);
    while (units <= limit - first) {
        size_t end = tn_bits_find(arena->taken, first, first + units, true);
        if (end == first + units) {
            *commit_bytes = uncommitted_bytes_under(arena, first, end);
            return arena->memory.start + first * TN_ARENA_UNIT;
        }
        first = tn_bits_find(arena->taken, end, limit, false);
    }
    return 0;
}

bool tn_arena_take(struct tn_arena *arena, uintptr_t chunk, size_t bytes) {
    uintptr_t needed_end = tn_align_up(chunk + bytes, TN_ARENA_GRANULE);
    if (!tn_os_commit(arena->accessible_end, needed_end)) return false;
    arena->accessible_end = tn_max(arena->accessible_end, needed_end);
    size_t first = unit_of(arena, chunk), end = unit_of(arena, chunk + bytes);
    arena->committed += uncommitted_bytes_under(arena, first, end);
    arena->capacity += bytes;
    tn_bits_claim(arena->taken, first, end, false);
    return true;
}

/* Free units are zero: that is what new metadata needs, and a stale type then has no size. */
void tn_arena_give_back(struct tn_arena *arena, uintptr_t chunk, size_t bytes) {
    size_t first = unit_of(arena, chunk), end = unit_of(arena, chunk + bytes);
    tn_bits_clear(arena->taken, first, end);
    arena->first_free = tn_min(arena->first_free, first);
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
