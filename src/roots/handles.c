#include "roots/handles.h"

#include <stdlib.h>

#include "base/bits.h"

_Static_assert(sizeof(struct tn_handle_block) <= TN_HANDLE_BLOCK_BYTES,
               "a block fits its alignment");

void tn_handles_init(struct tn_handle_table *table, struct tn_probes *probes, tn_kind kind) {
    *table = (struct tn_handle_table){.kind = kind, .probes = probes};
    tn_mutex_init(&table->lock);
}

void tn_handles_destroy(struct tn_handle_table *table) {
    for (struct tn_handle_block *block = table->blocks, *next; block; block = next) {
        next = block->next;
        free(block->charges);
        free(block);
    }
}

static bool add_block(struct tn_handle_table *table) {
    if (tn_fault(table->probes, TN_FAULT_MALLOC)) return false;
    struct tn_handle_block *block = aligned_alloc(TN_HANDLE_BLOCK_BYTES, TN_HANDLE_BLOCK_BYTES);
    if (!block) return false;
    *block = (struct tn_handle_block){.next = table->blocks, .table = table};
    if (table->has_charges) {
        block->charges = tn_calloc(table->probes, TN_HANDLES_PER_BLOCK, sizeof *block->charges);
        if (!block->charges) {
            free(block);
            return false;
        }
    }
    table->blocks = table->with_room = block;
    return true;
}

uint64_t *tn_handles_add(struct tn_handle_table *table, uint64_t word) {
    uint64_t *slot = NULL;
    tn_lock(&table->lock);
    if (table->with_room || add_block(table)) {
        struct tn_handle_block *block = table->with_room;
        size_t index = tn_bits_find(block->taken, 0, TN_HANDLES_PER_BLOCK, false);
        block->taken[index / 64] |= tn_bit(index);
        if (++block->used == TN_HANDLES_PER_BLOCK) table->with_room = block->next_with_room;
        slot = &block->slots[index];
        tn_handles_write(slot, word);
    }
    tn_unlock(&table->lock);
    return slot;
}

bool tn_handles_remove(uint64_t *slot) {
    struct tn_handle_block *block = tn_handle_block_of(slot);
    struct tn_handle_table *table = block->table;
    size_t index = (size_t)(slot - block->slots);
    tn_lock(&table->lock);
    bool was_taken = tn_bits_test(block->taken, index);
    if (was_taken) {
        *slot = 0;
        block->taken[index / 64] &= ~tn_bit(index);
        if (block->used-- == TN_HANDLES_PER_BLOCK) {
            block->next_with_room = table->with_room;
            table->with_room = block;
        }
    }
    tn_unlock(&table->lock);
    return was_taken;
}

void tn_handles_settle(struct tn_handle_table *table, const struct tn_memory *memory, bool all) {
    for (struct tn_handle_block *block = table->blocks; block; block = block->next) {
        if (!block->fresh && !all) continue;
        unsigned attributes = 0;
        for (size_t i = 0; block->used && !attributes && i < TN_HANDLES_PER_BLOCK; i++)
            attributes = tn_attributes_of(
                memory, tn_slot_load(&memory->model, tn_slot_at(&block->slots[i], table->kind)));
        block->fresh = attributes & (TN_YOUNG | TN_REMEMBERED);
    }
}
