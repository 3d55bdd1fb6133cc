/* The roots that belong to threads: their frames, and their C stacks (stacks.c).
 *
 * Both grow and shrink without telling the library. So at each safepoint, the first worker to ask
 * measures them, and gives each thread a run of chunk numbers. Chunk i of a thread's n is the i-th
 * n-th of whatever it has when it is scanned, so a stale measure costs balance and never a root. */
#ifndef TN_ROOTS_THREADS_H
#define TN_ROOTS_THREADS_H

#include "mutator/world.h"
#include "roots/handles.h"

struct tn_visitor;

enum tn_thread_part { TN_THREAD_FRAMES, TN_THREAD_STACK, TN_THREAD_PARTS };

struct tn_thread_roots {
    struct tn_member member;
    struct tn_root_set *set;
    struct tn_mutator *mutator;
    struct {
        size_t first, count;
    } chunks[TN_THREAD_PARTS];
    tn_ref unfinished; /* a large object that it is allocating, perhaps still a filler; or 0 */
    struct tn_handle_block *handle_blocks[TN_HANDLE_KINDS]; /* its own: see handles.h */

    struct tn_fiber_state *fiber;   /* that it is running, or NULL */
    struct tn_handle *open_fiber;   /* that one's object; NULL until it first switches */
    struct tn_stack_view own_stack; /* with conservative stacks, while it runs a fiber */
    const struct tn_blocking *blocking_outside_fibers; /* suspended when it left its own stack */
};

struct tn_thread_table {
    tn_mutex lock;
    struct tn_roster roster;
    uint64_t measured_at; /* the world's `resumptions` + 1, or 0 if a thread came or went since */
    size_t chunks[TN_THREAD_PARTS], words[TN_THREAD_PARTS];
};

/* While `m` runs. The first fails for lack of memory; the second may follow it all the same. */
bool tn_thread_roots_add(struct tn_root_set *set, struct tn_mutator *m);
void tn_thread_roots_remove(struct tn_mutator *m);

/* ---- For stacks.c ---- */

/* Chunk `index` of a thread's `count`. */
struct tn_thread_chunk {
    const struct tn_mutator *mutator;
    size_t index, count;
};

struct tn_root_load tn_threads_load(struct tn_root_set *set, unsigned part, bool only_fresh);
/* Finds a chunk of the source, and tells the visitor its thread. */
struct tn_thread_chunk tn_threads_chunk(struct tn_root_set *set, unsigned part, size_t chunk,
                                        struct tn_visitor *visitor);
/* Where the chunk's share of `words` words starts; the next one's start is its end. */
static inline size_t tn_share_start(struct tn_thread_chunk chunk, size_t words) {
    return tn_min(chunk.index * tn_divide_up(words, chunk.count), words);
}
static inline size_t tn_share_end(struct tn_thread_chunk chunk, size_t words) {
    chunk.index++;
    return tn_share_start(chunk, words);
}

size_t tn_stack_words(const struct tn_mutator *m);
/* Presents the objects that all of `locals` may refer to. */
void tn_scan_locals(struct tn_root_set *set, const struct tn_locals *locals,
                    struct tn_visitor *visitor);

#endif
