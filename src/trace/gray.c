#include "trace/gray.h"

#include "base/bits.h"

bool tn_gray_init(struct tn_gray_set *set, const struct tn_memory *memory, uint64_t *table) {
    size_t offsets[TN_GRAY_MAX_LEVELS], total = 0, words = memory->model.bytes >> TN_CARD_SHIFT;
    *set = (struct tn_gray_set){.heap_start = memory->model.start, .level_count = 1};
    tn_mutex_init(&set->lock);
    while (words > 1) {
        words = tn_divide_up(words, 64);
        offsets[set->level_count++] = total;
        total += words;
    }
    if (!tn_os_map(memory->probes, &set->summaries, total * sizeof(uint64_t))) return false;
    set->levels[0] = &table[set->heap_start >> TN_CARD_SHIFT];
    for (unsigned level = 1; level < set->level_count; level++)
        set->levels[level] = (uint64_t *)set->summaries.start + offsets[level];
    return true;
}

void tn_gray_destroy(struct tn_gray_set *set) { tn_os_release(&set->summaries); }

void tn_gray_add(struct tn_gray_set *set, const tn_ref *objects, size_t count) {
    if (!count) return;
    tn_lock(&set->lock);
    for (size_t i = 0; i < count; i++) {
        size_t index = (objects[i] - set->heap_start) / TN_WORD;
        for (unsigned level = 0; level < set->level_count; level++, index /= 64)
            if (tn_bits_or(&set->levels[level][index / 64], tn_bit(index), false)) break;
    }
    tn_store_relaxed(&set->occupied, true);
    tn_unlock(&set->lock);
}

static tn_ref take_lowest(struct tn_gray_set *set) {
    size_t index = 0;
    for (unsigned level = set->level_count; level-- > 0;)
        index = index * 64 + (size_t)__builtin_ctzll(set->levels[level][index]);
    tn_ref object = set->heap_start + index * TN_WORD;
    for (unsigned level = 0; level < set->level_count; level++, index /= 64)
        if (set->levels[level][index / 64] &= ~tn_bit(index)) return object;
    tn_store_relaxed(&set->occupied, false);
    return object;
}

size_t tn_gray_take(struct tn_gray_set *set, tn_ref *objects, size_t capacity) {
    size_t count = 0;
    tn_lock(&set->lock);
    while (count < capacity && set->occupied) objects[count++] = take_lowest(set);
    tn_unlock(&set->lock);
    return count;
}

void tn_gray_clear(struct tn_gray_set *set) {
    while (set->occupied) take_lowest(set);
}
