#include "roots/stack_maps.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/check.h"
#include "object/header.h"

#define LARGEST_FRAME_BYTES TN_GB
#define MOST_SLOTS UINT16_MAX /* of one site */
/* A slot may be an argument that the caller passed on the stack. */
#define ARGUMENT_BYTES (4 * TN_KB)
#define LEAST_ENTRIES 64

/* ---- The table ---- */

enum { EMPTY, REMOVED }; /* in place of an address */

/* Open addressing, never more than half used. */
struct tn_site_table {
    struct tn_site_table *replaced;
    size_t mask, used; /* removed entries count as used */
    struct entry {
        uintptr_t address; /* atomic */
        const struct tn_site *site;
    } entries[];
};

static size_t home_of(uintptr_t address) { return address * UINT64_C(0x9e3779b97f4a7c15) >> 32; }

/* Note [site lookup]. */
static struct entry *find(struct tn_site_table *table, uintptr_t address) {
    for (size_t i = home_of(address);; i++) {
        struct entry *entry = &table->entries[i & table->mask];
        uintptr_t found = tn_load_acquire(&entry->address);
        if (found == EMPTY) return NULL;
        if (found == address) return entry;
    }
}

const struct tn_site *tn_site_at(const struct tn_site_index *index, uintptr_t return_address) {
    struct tn_site_table *table = tn_load_acquire(&index->table);
    struct entry *entry = table && return_address > REMOVED ? find(table, return_address) : NULL;
    return entry ? entry->site : NULL;
}

static void insert(struct tn_site_table *table, const struct tn_site *site) {
    size_t i = home_of(site->return_address);
    while (table->entries[i & table->mask].address > REMOVED) i++;
    struct entry *entry = &table->entries[i & table->mask];
    table->used += entry->address == EMPTY;
    entry->site = site;
    tn_store_release(&entry->address, site->return_address); /* Note [site lookup] */
}

static void take_out(struct tn_site_table *table, const struct tn_site *sites, size_t count) {
    for (size_t i = 0; i < count; i++)
        tn_store_relaxed(&find(table, sites[i].return_address)->address, REMOVED);
}

static bool make_room(struct tn_site_index *index, size_t count) {
    struct tn_site_table *old = index->table;
    if (old && old->used + count <= old->mask / 2) return true;
    size_t entries = LEAST_ENTRIES;
    while (entries < 3 * (index->site_count + count)) entries *= 2;
    struct tn_site_table *table =
        tn_calloc(index->probes, 1, sizeof *table + entries * sizeof(struct entry));
    if (!table) return false;
    table->replaced = old;
    table->mask = entries - 1;
    for (size_t i = 0; old && i <= old->mask; i++)
        if (old->entries[i].address > REMOVED) insert(table, old->entries[i].site);
    tn_store_release(&index->table, table); /* Note [site lookup] */
    return true;
}

void tn_site_index_init(struct tn_site_index *index, struct tn_probes *probes) {
    index->probes = probes;
    tn_list_init(&index->maps);
}

void tn_site_index_trim(struct tn_site_index *index) {
    while (index->table && index->table->replaced) {
        struct tn_site_table *old = index->table->replaced;
        index->table->replaced = old->replaced;
        free(old);
    }
}

void tn_site_index_destroy(struct tn_site_index *index) {
    if (index->table)
        TN_EACH (tn_stack_maps, maps, &index->maps, link) tn_site_index_remove(maps);
    tn_site_index_trim(index);
    free(index->table);
}

/* ---- Checking and copying sites ---- */

static int64_t rank_of(tn_stack_place place) {
    return (int64_t)place.from_frame_pointer << 33 | ((int64_t)place.offset - INT32_MIN);
}

static bool is_derived(const tn_stack_slot *slot) {
    return rank_of(slot->place) != rank_of(slot->base);
}

static bool is_in_frame(tn_stack_place place, size_t frame_bytes) {
    int64_t bytes = (int64_t)(frame_bytes ? frame_bytes : LARGEST_FRAME_BYTES);
    return place.offset % (int)TN_WORD == 0 && place.offset < bytes + (int64_t)ARGUMENT_BYTES &&
           place.offset >= (place.from_frame_pointer ? -bytes : 0);
}

static const char *fault_of(const tn_call_site *site) {
    if ((uintptr_t)site->return_address <= REMOVED) return "has no return address";
    if (!site->frame_bytes && !TN_RECORD_ENDS_FRAME)
        return "has a frame whose size varies, which only x86-64 allows";
    if (site->frame_bytes == TN_WORD) return "has a frame with no room for a frame pointer";
    if (site->frame_bytes % TN_WORD || site->frame_bytes > LARGEST_FRAME_BYTES)
        return "has a frame that is no whole number of words, or is over 1 GB";
    if (site->slot_count > MOST_SLOTS) return "has more than 65535 slots";
    if (site->slot_count && !site->slots) return "has NULL for its slots";
    for (size_t i = 0; i < site->slot_count; i++) {
        const tn_stack_slot *slot = &site->slots[i];
        if (slot->kind != TN_POINTER && slot->kind != TN_VALUE)
            return "has a slot that is neither TN_POINTER nor TN_VALUE";
        if (!is_in_frame(slot->place, site->frame_bytes) ||
            !is_in_frame(slot->base, site->frame_bytes))
            return "has a slot that is misaligned, or outside its frame";
    }
    return NULL;
}

static int by_place(const void *a, const void *b) {
    int64_t first = rank_of(((const tn_stack_slot *)a)->place);
    int64_t second = rank_of(((const tn_stack_slot *)b)->place);
    return (first > second) - (first < second);
}

/* Returns how many are left. */
static uint32_t sort_without_repeats(tn_stack_slot *slots, size_t count) {
    uint32_t kept = 0;
    qsort(slots, count, sizeof *slots, by_place);
    for (size_t i = 0; i < count; i++)
        if (!kept || by_place(&slots[kept - 1], &slots[i])) slots[kept++] = slots[i];
    return kept;
}

static size_t room_for(const tn_call_site *site) {
    size_t count = site->slot_count;
    for (size_t i = 0; i < site->slot_count; i++) count += is_derived(&site->slots[i]);
    return count;
}

/* LLVM names a base once for each pointer derived from it. A place that is a base holds a
 * reference, whatever else is said of it. */
static struct tn_site copy_site(const tn_call_site *from, tn_stack_slot *slots) {
    const tn_stack_slot *given = from->slots;
    for (size_t i = 0; i < from->slot_count; i++)
        slots[i] = (tn_stack_slot){given[i].base, given[i].base, given[i].kind};
    uint32_t references = sort_without_repeats(slots, from->slot_count);
    size_t derived = 0;
    for (size_t i = 0; i < from->slot_count; i++)
        if (!bsearch(&given[i], slots, references, sizeof *slots, by_place))
            slots[references + derived++] = given[i];
    return (struct tn_site){.return_address = (uintptr_t)from->return_address,
                            .frame_bytes = from->frame_bytes,
                            .slots = slots,
                            .reference_count = references,
                            .derived_count = sort_without_repeats(slots + references, derived)};
}

static tn_stack_maps *copy_sites(struct tn_site_index *index, const tn_call_site *sites,
                                 size_t count) {
    size_t slot_count = 0;
    for (size_t i = 0; i < count; i++) slot_count += room_for(&sites[i]);
    tn_stack_maps *maps = tn_calloc(index->probes, 1,
                                    sizeof *maps + count * sizeof(struct tn_site) +
                                        slot_count * sizeof(tn_stack_slot));
    if (!maps) return NULL;
    maps->index = index;
    maps->site_count = count;
    tn_stack_slot *slots = (tn_stack_slot *)&maps->sites[count];
    for (size_t i = 0; i < count; slots += room_for(&sites[i++])) {
        maps->sites[i] = copy_site(&sites[i], slots);
        maps->sites[i].maps = maps;
        maps->has_derived |= maps->sites[i].derived_count != 0;
    }
    return maps;
}

/* ---- Adding and removing ---- */

static bool no_memory(const char *name, tn_error *error) {
    return tn_fail(error, TN_ERROR_SYSTEM, "no memory for stack maps \"%s\"", name);
}

static bool enter_locked(struct tn_site_index *index, tn_stack_maps *maps, tn_error *error) {
    if (!make_room(index, maps->site_count)) return no_memory(maps->name, error);
    for (size_t i = 0; i < maps->site_count; i++) {
        const struct tn_site *site = &maps->sites[i];
        const struct tn_site *known = tn_site_at(index, site->return_address);
        if (known) {
            take_out(index->table, maps->sites, i);
            return tn_fail(
                error, TN_ERROR_INVALID,
                "stack maps \"%s\": the call that returns to %p is in maps \"%s\" already",
                maps->name, (void *)site->return_address, known->maps->name);
        }
        insert(index->table, site);
    }
    tn_list_append(&index->maps, &maps->link);
    index->site_count += maps->site_count;
    tn_fetch_add(&index->maps_with_derived, maps->has_derived);
    return true;
}

tn_stack_maps *tn_site_index_add(struct tn_site_index *index, const char *name,
                                 const tn_call_site *sites, size_t count, tn_error *error) {
    for (size_t i = 0; i < count; i++) {
        const char *fault = sites ? fault_of(&sites[i]) : "is NULL";
        if (!fault) continue;
        tn_fail(error, TN_ERROR_INVALID, "stack maps \"%s\": call site %zu, for %p, %s", name, i,
                sites ? sites[i].return_address : NULL, fault);
        return NULL;
    }
    tn_stack_maps *maps = copy_sites(index, sites, count);
    if (!maps) {
        no_memory(name, error);
        return NULL;
    }
    snprintf(maps->name, sizeof maps->name, "%s", name);
    tn_lock(&index->lock);
    bool has_entered = enter_locked(index, maps, error);
    tn_unlock(&index->lock);
    if (has_entered) return maps;
    free(maps);
    return NULL;
}

void tn_site_index_remove(tn_stack_maps *maps) {
    struct tn_site_index *index = maps->index;
    tn_lock(&index->lock);
    take_out(index->table, maps->sites, maps->site_count);
    tn_list_remove(&maps->link);
    index->site_count -= maps->site_count;
    tn_fetch_sub(&index->maps_with_derived, maps->has_derived);
    tn_unlock(&index->lock);
    free(maps);
}
