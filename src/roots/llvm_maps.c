/* Reading a .llvm_stackmaps section, whose bytes may be anything.
 *
 * The linker joins one *table* from each object. In the machine's byte order, a table has:
 *
 *   header     u8 version, 3 bytes unused, u32 functions, u32 constants, u32 records
 *   functions  u64 address, u64 stack size, u64 records
 *   constants  u64
 *   records    u64 id, u32 offset in the function, u16 unused, u16 locations; the locations;
 *              padding to 8 bytes; u16 unused, u16 live registers; 4 bytes for each; padding
 *   location   u8 type, u8 unused, u16 size, u16 DWARF register, u16 unused, i32 offset or constant
 *
 * A statepoint's locations are three constants, of which the last counts the locations for
 * deoptimisation that follow; then pairs of a base and a pointer derived from it; and then the
 * addresses of any allocas that hold a reference. */
#include <stdlib.h>
#include <string.h>

#include "base/check.h"
#include "object/header.h"
#include "roots/stack_maps.h"

#define VERSION 3
#define FUNCTION_BYTES 24
#define LOCATION_BYTES 12
#define VARYING_SIZE UINT64_MAX
#define LARGEST_VECTOR_BYTES 512

#ifdef __x86_64__
enum { FRAME_POINTER = 6, STACK_POINTER = 7 };
#else
enum { FRAME_POINTER = 29, STACK_POINTER = 31 };
#endif

enum location_type { REGISTER = 1, DIRECT, INDIRECT, CONSTANT, LARGE_CONSTANT };

struct location {
    unsigned type, size, dwarf_register;
    int32_t offset;
};

/* It goes over the section twice: to count, with the arrays NULL, and to fill them. */
struct reader {
    const uint8_t *section;
    size_t bytes, at;
    tn_kind kind;
    const char *fault; /* the first; after it, all reads give 0 */
    size_t fault_at;

    tn_call_site *sites;
    tn_stack_slot *slots;
    size_t site_count, slot_count;
    bool uses_frame_pointer; /* the function that is being read */
};

static void refuse(struct reader *r, const char *fault) {
    if (r->fault) return;
    r->fault = fault;
    r->fault_at = r->at;
}

static bool skip(struct reader *r, uint64_t bytes) {
    if (bytes > r->bytes - r->at) refuse(r, "the section is cut short");
    if (!r->fault) r->at += bytes;
    return !r->fault;
}

/* Both processors are little-endian. */
static uint64_t number_at(const struct reader *r, size_t at, size_t bytes) {
    uint64_t number = 0;
    memcpy(&number, r->section + at, bytes);
    return number;
}

static uint64_t take(struct reader *r, size_t bytes) {
    return skip(r, bytes) ? number_at(r, r->at - bytes, bytes) : 0;
}

static void skip_padding(struct reader *r) { skip(r, tn_align_up(r->at, TN_WORD) - r->at); }

/* ---- Locations ---- */

static struct location take_location(struct reader *r) {
    struct location location;
    location.type = (uint8_t)take(r, 2);
    location.size = (unsigned)take(r, 2);
    location.dwarf_register = (uint16_t)take(r, 4);
    location.offset = (int32_t)take(r, 4);
    if (location.type < REGISTER || location.type > LARGE_CONSTANT)
        refuse(r, "a location has an unknown type");
    return location;
}

static bool is_constant(struct location location) { return location.type >= CONSTANT; }

static tn_stack_place place_of(struct reader *r, struct location location, unsigned word) {
    bool from_frame_pointer = location.dwarf_register == FRAME_POINTER;
    if (location.type == REGISTER)
        refuse(r, "a reference is in a register; leave llc's --max-registers-for-gc-values at 0");
    if (!from_frame_pointer && location.dwarf_register != STACK_POINTER)
        refuse(r, "a reference is found from neither this processor's stack pointer nor its frame "
                  "pointer, as in a function with both over-aligned and variable allocas");
    r->uses_frame_pointer |= from_frame_pointer;
    return (tn_stack_place){(int32_t)((uint32_t)location.offset + word * TN_WORD),
                            from_frame_pointer};
}

/* A location of several words is a vector of pointers. A pointer derived from a constant, such as
 * null, stays as it is. */
static void add_pair(struct reader *r, struct location base, struct location derived) {
    if (is_constant(base)) return;
    if (is_constant(derived)) derived = base;
    if (!base.size || base.size % TN_WORD || base.size > LARGEST_VECTOR_BYTES ||
        base.size != derived.size)
        refuse(r, "a reference is not a 64-bit pointer, or a vector of them");
    for (unsigned word = 0; word < base.size / TN_WORD && !r->fault; word++, r->slot_count++) {
        tn_stack_slot slot = {place_of(r, derived, word), place_of(r, base, word), r->kind};
        if (r->slots) r->slots[r->slot_count] = slot;
    }
}

static void read_references(struct reader *r, size_t count) {
    while (count && !r->fault) {
        struct location base = take_location(r), derived = base;
        count--;
        if (base.type != DIRECT) {
            if (!count--) refuse(r, "a statepoint has a base without a derived pointer");
            derived = take_location(r);
            if (derived.type == DIRECT) refuse(r, "a derived pointer is the address of an alloca");
        }
        add_pair(r, base, derived);
    }
}

/* Returns false for the record of llvm.experimental.stackmap or a patchpoint, which has no roots.
 */
static bool read_statepoint(struct reader *r, size_t count) {
    struct location last = {0};
    for (size_t i = 0; i < 3; i++) {
        if (i < count && (last = take_location(r)).type == CONSTANT) continue;
        skip(r, tn_saturating_sub(count, i + 1) * LOCATION_BYTES);
        return false;
    }
    size_t deoptimisation = (uint32_t)last.offset;
    if (deoptimisation > count - 3)
        refuse(r, "a statepoint has fewer locations than it says are for deoptimisation");
    if (skip(r, deoptimisation * LOCATION_BYTES)) read_references(r, count - 3 - deoptimisation);
    return true;
}

/* ---- Tables ---- */

static void read_record(struct reader *r, uintptr_t function, size_t frame_bytes) {
    size_t first_slot = r->slot_count;
    skip(r, sizeof(uint64_t));
    uintptr_t return_address = function + take(r, 4);
    bool is_statepoint = read_statepoint(r, take(r, 4) >> 16);
    skip_padding(r);
    skip(r, (take(r, 4) >> 16) * 4);
    skip_padding(r);
    if (!is_statepoint || r->fault) return;
    if (r->sites)
        r->sites[r->site_count] = (tn_call_site){(void *)return_address, frame_bytes,
                                                 r->slots + first_slot, r->slot_count - first_slot};
    r->site_count++;
}

/* On x86-64, LLVM's size leaves out the return address, and any arguments that are pushed. A
 * function that pushes some finds its slots from the frame pointer. */
static void read_function(struct reader *r, uint64_t address, uint64_t size, uint64_t records) {
    size_t first_site = r->site_count, frame_bytes = 0;
    if (!address) refuse(r, "a function has address 0; give the section as loaded and relocated");
    if (size != VARYING_SIZE)
        frame_bytes = tn_max(tn_min(size, SIZE_MAX / 2) + TN_RECORD_ENDS_FRAME * TN_WORD, TN_WORD);
    r->uses_frame_pointer = false;
    for (; records && !r->fault; records--) read_record(r, address, frame_bytes);
    if (!r->sites || !r->uses_frame_pointer || !TN_RECORD_ENDS_FRAME) return;
    for (size_t i = first_site; i < r->site_count; i++) r->sites[i].frame_bytes = 0;
}

static void read_table(struct reader *r) {
    if ((uint8_t)take(r, 4) != VERSION) refuse(r, "a table is not of version 3");
    uint64_t functions = take(r, 4), constants = take(r, 4), records = take(r, 4);
    size_t entry = r->at;
    skip(r, functions * FUNCTION_BYTES + constants * sizeof(uint64_t));
    for (; functions && !r->fault; functions--, entry += FUNCTION_BYTES) {
        uint64_t own = number_at(r, entry + 16, 8);
        if (own > records) refuse(r, "a table's functions have more records than it has");
        records -= own;
        read_function(r, number_at(r, entry, 8), number_at(r, entry + 8, 8), own);
    }
    if (records) refuse(r, "a table has records that belong to no function");
}

/* A linker may pad after a table, with zeroes. */
static void read_section(struct reader *r) {
    r->at = r->site_count = r->slot_count = 0;
    if (!r->section || !r->bytes) refuse(r, "the section is empty");
    while (!r->fault && r->at < r->bytes) {
        read_table(r);
        while (!r->fault && r->bytes - r->at >= TN_WORD && !number_at(r, r->at, TN_WORD))
            r->at += TN_WORD;
    }
}

tn_stack_maps *tn_site_index_add_llvm(struct tn_site_index *index, const char *name, tn_kind kind,
                                      const void *section, size_t bytes, tn_error *error) {
    struct reader r = {.section = section, .bytes = bytes, .kind = kind};
    read_section(&r);
    if (r.fault) {
        tn_fail(error, TN_ERROR_INVALID, "stack maps \"%s\", at byte %zu of %zu: %s", name,
                r.fault_at, bytes, r.fault);
        return NULL;
    }
    tn_stack_maps *maps = NULL;
    r.sites = tn_calloc(index->probes, r.site_count + 1, sizeof *r.sites);
    r.slots = tn_calloc(index->probes, r.slot_count + 1, sizeof *r.slots);
    if (r.sites && r.slots) {
        read_section(&r);
        maps = tn_site_index_add(index, name, r.sites, r.site_count, error);
    } else {
        tn_fail(error, TN_ERROR_SYSTEM, "no memory to read stack maps \"%s\"", name);
    }
    free(r.sites);
    free(r.slots);
    return maps;
}
