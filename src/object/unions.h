/* Tag-and-union slots: a payload word that is a reference only while its tag says so.
 *
 * Note [union]: beside the program, a marker could read a reference's tag, and then a number that
 * has since replaced the reference. No lock prevents that. While a marker runs, a store that makes
 * a slot a reference writes the payload and then the tag. One that makes it plain data writes the
 * tag, counts a *change*, and then writes the payload. The marker reads the count, the tag, the
 * payload and the count again. If it saw the number, its second count has the change; and if its
 * first count has it too, it saw the number's tag. So a pair read between equal counts is sound.
 * Each of the writes releases, and each of the reads acquires.
 *
 * G1's refinement reads unions when stores do not take this care. It only looks at addresses, and
 * any store of a reference dirties its card afterwards. */
#ifndef TN_OBJECT_UNIONS_H
#define TN_OBJECT_UNIONS_H

#include <tenure/store.h>

#include "base/atomic.h"
#include "base/compiler.h"

#define TN_MAX_UNION_KINDS 256
#define TN_UNION_STRIPES 31

struct tn_unions {
    /* A slot has room for only an index into this. Entries are added under metaspace's lock. */
    tn_kind kinds[TN_MAX_UNION_KINDS];
    size_t kind_count;
    /* Slots share the counts, by address. */
    struct {
        uint64_t count;
        char apart[TN_CACHE_LINE - sizeof(uint64_t)];
    } changes[TN_UNION_STRIPES];
};

static inline uint64_t *tn_union_changes(struct tn_unions *unions, uintptr_t payload) {
    return &unions->changes[(uint32_t)(payload >> TN_CARD_SHIFT) % TN_UNION_STRIPES].count;
}

/* Where nothing is writing it, or the result is only a hint: the reference in a union, or 0. */
static inline uintptr_t tn_union_peek(uintptr_t payload, tn_kind kind) {
    bool refers = tn_union_refers(kind, tn_load_acquire(tn_union_tag((void *)payload, kind)));
    return refers ? tn_load_acquire((uintptr_t *)payload) : 0;
}

/* The same for a marker: Note [union]. */
static inline uintptr_t tn_union_load(struct tn_unions *unions, uintptr_t payload, tn_kind kind) {
    if (!tn_union_refers(kind, tn_load_relaxed(tn_union_tag((void *)payload, kind)))) return 0;
    const uint64_t *changes = tn_union_changes(unions, payload);
    for (;;) {
        uint64_t before = tn_load_acquire(changes);
        uintptr_t target = tn_union_peek(payload, kind);
        if (!target || tn_load_relaxed(changes) == before) return target;
    }
}

/* The program's side of Note [union]. */
static inline void tn_union_write(struct tn_unions *unions, uintptr_t payload, tn_kind kind,
                                  uint64_t word, uint8_t tag) {
    uint8_t *place = tn_union_tag((void *)payload, kind);
    if (tn_union_refers(kind, tn_load_relaxed(place)) && !tn_union_refers(kind, tag)) {
        tn_store_release(place, tag);
        __atomic_fetch_add(tn_union_changes(unions, payload), 1, __ATOMIC_RELEASE);
    }
    tn_store_release((uint64_t *)payload, word);
    tn_store_release(place, tag);
}

#endif
