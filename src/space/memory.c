#include "space/memory.h"

#include <string.h>

#include "base/check.h"
#include "os/sanitizer.h"

#define COMPRESSED_REACH (32 * TN_GB)
/* As a pointer this is not canonical, and as a header it names no type. */
#define POISON_BYTE 0xde

/* The tables share one mapping. Each has an entry of `entry_bytes` for each 2^`shift` of heap. */
enum table { CARDS, SPARE_CARDS, OFFSETS, MARKS, FORWARDING, ATTRIBUTES, TABLES };

static const size_t entry_bytes[TABLES] = {
    1, 1, sizeof(uint32_t), sizeof(uint64_t), sizeof(uint64_t), 1};

static size_t scaled(const struct tn_memory *memory, enum table table, uintptr_t address) {
    unsigned shift = table == ATTRIBUTES ? memory->granule_shift : TN_CARD_SHIFT;
    return (address >> shift) * entry_bytes[table];
}

static size_t table_offset(const struct tn_memory *memory, enum table table) {
    size_t offset = 0;
    for (enum table earlier = 0; earlier < table; earlier++)
        offset += tn_align_up(scaled(memory, earlier, memory->model.bytes) + TN_WORD, 64 * TN_KB);
    return offset;
}

static uintptr_t biased(const struct tn_memory *memory, enum table table) {
    return memory->table_mapping.start + table_offset(memory, table) -
           scaled(memory, table, memory->model.start);
}

bool tn_memory_init(struct tn_memory *memory, const struct tn_flags *flags,
                    struct tn_probes *probes, size_t bytes, unsigned granule_shift) {
    TN_CHECK((size_t)1 << granule_shift >= TN_SMALLEST_GRANULE);
    memory->probes = probes;
    memory->granule_shift = granule_shift;
    memory->poisons = flags->ScavengeALot || flags->FullGCALot;
    memory->pretouches = flags->AlwaysPreTouch;
    memory->model.bytes = bytes;
    size_t alignment = tn_max(TN_HUGE_PAGE, (size_t)1 << granule_shift);
    if (bytes > SIZE_MAX / 8 ||
        !tn_os_reserve(probes, &memory->heap_mapping, 2 * bytes, alignment) ||
        !tn_os_reserve(probes, &memory->table_mapping, table_offset(memory, TABLES), 0))
        return false;
    uintptr_t start = memory->model.start = memory->heap_mapping.start;
    tn_os_leak_roots_add(start, bytes);
    memory->alias = start + bytes;
    /* The gap below the heap keeps null, and small integers on a C stack, from looking like
     * compressed references to objects. */
    size_t gap = tn_clamp(tn_saturating_sub(COMPRESSED_REACH, bytes), TN_WORD, 2 * TN_GB);
    memory->model.compressed_base = start - gap;

    memory->cards = (uint8_t *)biased(memory, CARDS);
    memory->spare_cards = (uint8_t *)biased(memory, SPARE_CARDS);
    memory->offsets = (uint32_t *)biased(memory, OFFSETS);
    memory->marks = (uint64_t *)biased(memory, MARKS);
    memory->forwarding = (uint64_t *)biased(memory, FORWARDING);
    memory->attributes = (uint8_t *)biased(memory, ATTRIBUTES);

    /* Allocation starts at the bottom, so a program that makes few objects pays for few pages. */
    tn_os_use_huge_pages(start + TN_HUGE_PAGE, start + bytes, flags->UseTransparentHugePages);
    return true;
}

void tn_memory_destroy(struct tn_memory *memory) {
    tn_memory_unpoison(memory, memory->model.start, memory->model.start + memory->model.bytes);
    if (memory->model.start) tn_os_leak_roots_remove(memory->model.start, memory->model.bytes);
    tn_os_release(&memory->heap_mapping);
    tn_os_release(&memory->table_mapping);
}

bool tn_memory_commit(const struct tn_memory *memory, uintptr_t start, uintptr_t end) {
    if (tn_fault(memory->probes, TN_FAULT_COMMIT)) return false;
    if (memory->pretouches) {
        tn_memory_unpoison(memory, start, end);
        tn_os_touch(start, end);
    }
    return true;
}

void tn_memory_uncommit(const struct tn_memory *memory, uintptr_t start, uintptr_t end) {
    tn_os_uncommit(start, end);
    for (enum table table = 0; table < ATTRIBUTES; table++) {
        uintptr_t base = biased(memory, table);
        tn_os_uncommit(base + scaled(memory, table, start), base + scaled(memory, table, end));
    }
}

void tn_attributes_set(const struct tn_memory *memory, uintptr_t start, uintptr_t end,
                       unsigned attributes) {
    uint8_t *table = memory->attributes;
    unsigned shift = memory->granule_shift;
    for (size_t granule = start >> shift; granule << shift < end; granule++)
        tn_store_relaxed(&table[granule], (uint8_t)attributes);
}

unsigned tn_attributes_within(const struct tn_memory *memory, uintptr_t start, uintptr_t end) {
    unsigned attributes = 0;
    for (; start < end; start += (size_t)1 << memory->granule_shift)
        attributes |= tn_attributes_at(memory, start);
    return attributes;
}

void tn_memory_fill(const struct tn_memory *memory, uintptr_t start, uintptr_t end) {
    if (start == end) return;
    tn_memory_unpoison(memory, start, tn_min(end, start + sizeof(tn_array)));
    bool one_word = end - start == TN_WORD;
    *tn_header_of(start) = one_word ? memory->model.word_filler : memory->model.array_filler;
    if (!one_word) ((tn_array *)start)->length = end - start - sizeof(tn_array);
}

void tn_memory_poison(const struct tn_memory *memory, uintptr_t start, uintptr_t end) {
    if (TN_LIKELY(!memory->poisons) || start >= end) return;
    tn_os_set_accessible(start, end, true);
    memset((void *)start, POISON_BYTE, end - start);
    tn_os_set_accessible(start, end, false);
}
