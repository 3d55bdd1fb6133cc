#include "space/memory.h"

#include <string.h>

#include "base/check.h"
#include "os/sanitizer.h"
#include "space/untouched.h"

#define COMPRESSED_REACH (32 * TN_GB)
/* As a pointer this is not canonical, and as a header it names no type. */
#define POISON_BYTE 0xde

/* Tables are committed in steps of this, so that most changes of the heap's size leave them alone.
 */
#define TABLE_STEP (64 * TN_KB)
/* A smaller part is not rounded up to whole huge pages. */
#define HUGE_PAGES_WORTH_ROUNDING 4

/* The tables share one mapping. Each has an entry of `entry_bytes` for each 2^`shift` of heap. */
enum table {
    CARDS,
    SECOND_CARDS,
    OFFSETS,
    MARKS,
    FORWARDING,
    PAUSE_GRAY,
    CYCLE_GRAY,
    ATTRIBUTES,
    TABLES
};

static const size_t entry_bytes[TABLES] = {
    1, 1, sizeof(uint32_t), sizeof(uint64_t), sizeof(uint64_t), sizeof(uint64_t), sizeof(uint64_t),
    1};

static size_t scaled(const struct tn_memory *memory, enum table table, uintptr_t address) {
    unsigned shift = table == ATTRIBUTES ? memory->granule_shift : TN_CARD_SHIFT;
    return (address >> shift) * entry_bytes[table];
}

static size_t table_offset(const struct tn_memory *memory, enum table table) {
    size_t offset = 0;
    for (enum table earlier = 0; earlier < table; earlier++)
        offset += tn_align_up(scaled(memory, earlier, memory->model.bytes) + TN_WORD, TABLE_STEP);
    return offset;
}

static uintptr_t biased(const struct tn_memory *memory, enum table table) {
    return memory->table_mapping.start + table_offset(memory, table) -
           scaled(memory, table, memory->model.start);
}

/* Allocation starts at the bottom, so a program that makes few objects pays for few pages. */
static void ask_for_huge_pages(const struct tn_memory *memory, uintptr_t start, uintptr_t end) {
    if (memory->huge_page_bytes)
        tn_os_use_huge_pages(tn_max(start, memory->model.start + memory->huge_page_bytes), end);
}

static bool reserve(struct tn_memory *memory) {
    size_t alignment = tn_max(memory->huge_page_bytes, (size_t)1 << memory->granule_shift);
    const struct tn_mapping *tables = &memory->table_mapping;
    return tn_os_reserve(memory->probes, &memory->heap_mapping,
                         memory->model.bytes + TN_INTERIOR_LIMIT, alignment) &&
           tn_os_reserve(memory->probes, &memory->table_mapping, table_offset(memory, TABLES),
                         TABLE_STEP) &&
           tn_os_commit(tables->start + table_offset(memory, ATTRIBUTES),
                        tables->start + tables->bytes);
}

bool tn_memory_init(struct tn_memory *memory, const struct tn_flags *flags,
                    struct tn_probes *probes, size_t bytes, unsigned granule_shift) {
    TN_CHECK((size_t)1 << granule_shift >= TN_SMALLEST_GRANULE);
    memory->probes = probes;
    memory->granule_shift = granule_shift;
    memory->poisons = flags->ScavengeALot || flags->FullGCALot;
    memory->pretouches = flags->AlwaysPreTouch;
    memory->model.bytes = bytes;
    size_t huge_page_bytes = flags->UseTransparentHugePages ? tn_os_huge_page_bytes() : 0;
    memory->huge_page_bytes = bytes >= 2 * huge_page_bytes ? huge_page_bytes : 0;
    if (!reserve(memory)) return false;
    uintptr_t start = memory->model.start = memory->heap_mapping.start;
    /* The gap below the heap keeps null, and small integers on a C stack, from looking like
     * compressed references to objects. */
    size_t gap = tn_clamp(tn_saturating_sub(COMPRESSED_REACH, bytes), TN_WORD, 2 * TN_GB);
    memory->model.compressed_base = start - gap;

    memory->cards = (uint8_t *)biased(memory, CARDS);
    memory->offsets = (uint32_t *)biased(memory, OFFSETS);
    memory->marks = (uint64_t *)biased(memory, MARKS);
    memory->forwarding = (uint64_t *)biased(memory, FORWARDING);
    memory->pause_gray = (uint64_t *)biased(memory, PAUSE_GRAY);
    memory->cycle_gray = (uint64_t *)biased(memory, CYCLE_GRAY);
    memory->attributes = (uint8_t *)biased(memory, ATTRIBUTES);
    ask_for_huge_pages(memory, start, start + bytes);
    tn_os_leak_roots_add(start, bytes);
    return true;
}

void tn_memory_destroy(struct tn_memory *memory) {
    tn_memory_unpoison(memory, memory->model.start, memory->model.start + memory->model.bytes);
    if (memory->model.start) tn_os_leak_roots_remove(memory->model.start, memory->model.bytes);
    tn_os_release(&memory->heap_mapping);
    tn_os_release(&memory->table_mapping);
}

uint8_t *tn_memory_second_cards(const struct tn_memory *memory) {
    return (uint8_t *)biased(memory, SECOND_CARDS);
}

static uintptr_t entry_for(const struct tn_memory *memory, enum table table, uintptr_t address) {
    return biased(memory, table) + scaled(memory, table, address);
}

/* The kernel gives a huge page only where all of it is committed. */
static uintptr_t committed_end(const struct tn_memory *memory, struct tn_extent part,
                               uintptr_t end) {
    size_t huge = memory->huge_page_bytes;
    bool rounds = huge && end - part.start >= HUGE_PAGES_WORTH_ROUNDING * huge;
    return rounds ? tn_min(tn_align_up(end, huge), part.end) : end;
}

/* A search may read the word after a table's last. */
static uintptr_t committed_table_end(const struct tn_memory *memory, enum table table,
                                     uintptr_t end) {
    return tn_align_up(entry_for(memory, table, end) + TN_WORD, TABLE_STEP);
}

static bool commit(const struct tn_memory *memory, struct tn_extent part, uintptr_t end,
                   uintptr_t new_end) {
    if (tn_fault(memory->probes, TN_FAULT_COMMIT)) return false;
    for (enum table table = 0; table < ATTRIBUTES; table++) {
        uintptr_t start = end == part.start ? entry_for(memory, table, end)
                                            : committed_table_end(memory, table, end);
        if (!tn_os_commit(start, committed_table_end(memory, table, new_end))) return false;
    }
    return tn_os_commit(committed_end(memory, part, end), committed_end(memory, part, new_end));
}

/* A page of a table that two parts share is never uncommitted. */
static void uncommit(const struct tn_memory *memory, struct tn_extent part, uintptr_t end,
                     uintptr_t new_end) {
    uintptr_t start = committed_end(memory, part, new_end),
              old_end = committed_end(memory, part, end);
    if (start < old_end) {
        tn_memory_unpoison(memory, start, old_end);
        tn_os_uncommit(start, old_end);
        ask_for_huge_pages(memory, start, old_end);
    }
    for (enum table table = 0; table < ATTRIBUTES; table++)
        tn_os_uncommit(
            committed_table_end(memory, table, new_end),
            tn_min(committed_table_end(memory, table, end), entry_for(memory, table, part.end)));
}

bool tn_memory_move_end(const struct tn_memory *memory, struct tn_extent part, uintptr_t end,
                        uintptr_t new_end) {
    if (new_end < end) uncommit(memory, part, end, new_end);
    return new_end <= end || commit(memory, part, end, new_end);
}

void tn_memory_discard(const struct tn_memory *memory, uintptr_t start, uintptr_t end) {
    tn_os_discard(start, end);
    for (enum table table = 0; table < ATTRIBUTES; table++)
        tn_os_discard(entry_for(memory, table, start), entry_for(memory, table, end));
}

void tn_memory_discard_scratch(const struct tn_memory *memory) {
    uintptr_t tables = memory->table_mapping.start;
    tn_os_discard(tables + table_offset(memory, MARKS), tables + table_offset(memory, ATTRIBUTES));
}

void tn_memory_pretouch(const struct tn_memory *memory, uintptr_t start, uintptr_t end) {
    if (!memory->pretouches) return;
    tn_memory_unpoison(memory, start, end);
    if (!tn_untouched_add(memory->untouched, (struct tn_extent){start, end}))
        tn_os_touch(start, end);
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
