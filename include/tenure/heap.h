/* Creating a heap, collecting it, and forking with it. */
#ifndef TENURE_HEAP_H
#define TENURE_HEAP_H

#include <tenure/base.h>

/* How to tell the references among tn_values. A value v is one if
 *
 *     (v & match_mask) == match_bits  and  bit (v >> tag_shift) & tag_mask of reference_tags is set
 *
 * and then it refers to v & address_mask. When its object moves, its other bits are kept. All zero
 * means that every value is a plain pointer. `address_mask` has bits 3 to 47, and neither the three
 * below them nor any of `match_mask` or the tag. */
typedef struct tn_encoding {
    uint64_t match_mask, match_bits;
    uint64_t address_mask;
    uint64_t reference_tags;
    uint32_t tag_shift, tag_mask; /* both at most 63 */
} tn_encoding;

/* The low three bits are a tag; bit n of `reference_tags` says that tag n is a reference. */
TN_API tn_encoding tn_encoding_low_tags(uint8_t reference_tags);

/* Doubles stand for themselves. If the top 13 bits are set, the next three are a tag and the low
 * 48 its payload. Leave tag 0 out of `reference_tags`: x86 makes NaNs that have it. */
TN_API tn_encoding tn_encoding_nan_boxing(uint8_t reference_tags);

/* Takes the text of one or more whole log lines. It runs within or just after collections, on any
 * thread, but never twice at once. It may not call the library, nor take a lock that a thread holds
 * across a call that may collect. */
typedef void tn_log_fn(void *context, const char *text, size_t length);

/* Start from zeroes and set `size`. Flags are read from `options`, then `arguments`, then the
 * environment variable TENURE_OPTIONS; the last setting wins. */
typedef struct tn_config {
    size_t size;         /* sizeof(tn_config) */
    const char *options; /* separated by white space; quotes keep a value together */
    const char *const *arguments;
    size_t argument_count;
    tn_encoding encoding;
    /* For each kind of frame in each thread. 0 means 64 MB in the main thread, and in another as
     * much as its stack, from 1 to 64 MB; less under `ulimit -v` or `ulimit -d`. */
    size_t frame_bytes;
    tn_log_fn *log; /* takes the log that would go to standard output */
    void *log_context;
    bool ignore_environment;
    bool conservative_stacks;   /* stacks and registers of attached threads are roots */
    bool compressed_references; /* types may have TN_COMPRESSED fields */
} tn_config;

/* Both return NULL on failure, and fill in `error` unless it is NULL. */
TN_API tn_heap *tn_heap_create(const char *options, tn_error *error);
TN_API tn_heap *tn_heap_create_with(const tn_config *config, tn_error *error);

/* Runs destructors, logs the exit summary and frees everything. All threads but the caller must
 * have detached; if one has not, this says so on standard error and leaves the heap as it is. */
TN_API void tn_heap_destroy(tn_heap *heap);

/* Whether `address` lies in the range reserved for objects. */
TN_API bool tn_heap_contains(const tn_heap *heap, const void *address);

typedef enum tn_collection {
    TN_COLLECT_EXPLICIT =
        0, /* System.gc(): DisableExplicitGC and ExplicitGCInvokesConcurrent apply */
    TN_COLLECT_YOUNG = 1,
    TN_COLLECT_FULL = 2, /* whatever the flags say */
    TN_COLLECT_CONCURRENT =
        3, /* one whole new cycle; a full collection under Serial and Parallel */
    TN_COLLECT_START_CYCLE = 4, /* the same, but returns once a cycle is under way */
    TN_COLLECTION_OPEN = 0x7fffffff
} tn_collection;

/* May collect. */
TN_API void tn_collect(tn_thread *t, tn_collection what);

/* Changes SoftMaxHeapSize; 0 means none. The heap keeps under it while the live data leaves room
 * to, and begins to shrink at once. Fails if FollowLiveData is off. May collect. */
TN_API bool tn_set_soft_max_heap(tn_thread *t, size_t bytes);

/* Call tn_fork_prepare(), then fork(), then one of the other two, with no other call into this heap
 * in between. In the child, `t` is the only attached thread. tn_fork_prepare() may collect.
 *
 * A fork() without these collects nothing, and waits only briefly for the other attached threads.
 * If one does not stop, the child aborts at its first use of the heap. */
TN_API void tn_fork_prepare(tn_thread *t);
TN_API void tn_fork_parent(tn_thread *t);
TN_API void tn_fork_child(tn_thread *t);

#endif
