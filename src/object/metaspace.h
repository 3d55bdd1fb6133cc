/* Metaspace: the memory of types and of the embedder's metadata, owned by loaders.
 *
 * Invariant [owner]: a loader lives as long as its owner, and marking an object marks the owner of
 * its type's loader. So no live object has a dead type. Dead objects do, until they are swept or
 * scrubbed; hence the two steps, tn_metaspace_unlink_dead() and tn_metaspace_purge(). */
#ifndef TN_OBJECT_METASPACE_H
#define TN_OBJECT_METASPACE_H

#include "base/event.h"
#include "base/list.h"
#include "flags/flags.h"
#include "object/arena.h"
#include "object/object.h"

enum tn_metadata_kind { TN_METADATA_PLAIN, TN_METADATA_LAYOUT, TN_METADATA_KINDS };

struct tn_loader {
    struct tn_list link;
    tn_ref *owner; /* a handle, which reads 0 once the owner is dead; NULL for the boot loader */
    struct tn_layout *types;
    struct tn_chunk *chunks;
    struct {
        uintptr_t top, end;
        size_t next_chunk_bytes, used;
    } buffers[TN_METADATA_KINDS];
};

struct tn_metaspace {
    const struct tn_flags *flags;
    struct tn_probes *probes;
    tn_mutex lock;
    /* A header names its type by its distance from the start of one arena. All else lies in a list
     * of arenas, which are reserved as they are needed. */
    struct tn_arena layouts, *plain;
    size_t used[TN_METADATA_KINDS];
    size_t unloadable_bytes; /* in chunks */
    size_t threshold;        /* committing past it asks for a collection */
    struct tn_loader boot;
    struct tn_list loaders, dead_loaders;
    uint64_t loader_count, unloaded_count;
    struct tn_unions unions;
};

enum tn_metaspace_result { TN_METASPACE_OK, TN_METASPACE_AT_THRESHOLD, TN_METASPACE_FULL };

/* One allocation of `bytes[kind]` of each kind: all of it or nothing. */
struct tn_metadata_request {
    struct tn_loader *loader;
    size_t bytes[TN_METADATA_KINDS];
    bool may_pass_threshold;
    void *result[TN_METADATA_KINDS]; /* zeroed */
};

bool tn_metaspace_init(struct tn_metaspace *metaspace, const struct tn_flags *flags,
                       struct tn_probes *probes);
void tn_metaspace_destroy(struct tn_metaspace *metaspace);

/* The address that type indexes count from. */
uintptr_t tn_metaspace_layouts(const struct tn_metaspace *metaspace);
/* Whether a layout at `address` would lie in a chunk. For the verifier. */
bool tn_metaspace_holds_layout(const struct tn_metaspace *metaspace, uintptr_t address);

enum tn_metaspace_result tn_metaspace_allocate(struct tn_metaspace *metaspace,
                                               struct tn_metadata_request *request);
void tn_metaspace_add_type(struct tn_metaspace *metaspace, struct tn_loader *loader,
                           struct tn_layout *layout, struct tn_type_details *details);
struct tn_loader *tn_metaspace_add_loader(struct tn_metaspace *metaspace, tn_ref *owner);

/* Sets aside each loader whose owner reads 0, and passes its handle to `release`. */
void tn_metaspace_unlink_dead(struct tn_metaspace *metaspace, void (*release)(tn_ref *owner));
/* Frees them, once no object of theirs can be parsed again, and moves the threshold. */
void tn_metaspace_purge(struct tn_metaspace *metaspace);

/* What loaders other than the boot loader hold. */
size_t tn_metaspace_unloadable_bytes(struct tn_metaspace *metaspace);
void tn_metaspace_usage(struct tn_metaspace *metaspace, struct tn_usage *usage);

/* At a safepoint. Includes fillers and types that are set aside. */
void tn_metaspace_each_type(struct tn_metaspace *metaspace,
                            void (*visit)(void *context, const struct tn_layout *layout),
                            void *context);

#endif
