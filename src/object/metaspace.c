#include "object/metaspace.h"

#include <stdlib.h>

#include "base/bits.h"

/* Chunks double in size, so a loader with one type stays small and a busy one takes few. */
#define LARGEST_USUAL_CHUNK (64 * TN_KB)
#define SMALLEST_ARENA (8 * TN_MB)
#define SMALLEST_THRESHOLD_STEP (332 * TN_KB)

struct tn_chunk {
    struct tn_chunk *next;
    struct tn_arena *arena;
    uintptr_t start;
    size_t bytes;
};

static const size_t alignments[TN_METADATA_KINDS] = {16, (size_t)1 << TN_LAYOUT_SHIFT};

/* Of a list of arenas. */
static struct tn_metaspace_usage usage_of(const struct tn_arena *arena, size_t used) {
    struct tn_metaspace_usage usage = {.used = used};
    for (; arena; arena = arena->next) {
        usage.capacity += arena->capacity;
        usage.committed += arena->committed;
        usage.reserved += arena->memory.bytes;
    }
    return usage;
}

static size_t committed_bytes(const struct tn_metaspace *metaspace) {
    return usage_of(metaspace->plain, 0).committed + metaspace->layouts.committed;
}

static void free_arena(struct tn_arena *arena) {
    tn_arena_destroy(arena);
    free(arena);
}

/* Each adds half of what there is, so the list stays short. */
static bool append_arena(struct tn_metaspace *metaspace, struct tn_arena **end,
                         size_t chunk_bytes) {
    size_t bytes = tn_max(SMALLEST_ARENA, usage_of(metaspace->plain, 0).reserved / 2);
    struct tn_arena *arena = tn_calloc(metaspace->probes, 1, sizeof *arena);
    if (!arena) return false;
    if (tn_arena_init(arena, metaspace->probes, tn_max(bytes, chunk_bytes)))
        *end = arena;
    else
        free_arena(arena);
    return *end;
}

static void free_empty_arenas(struct tn_metaspace *metaspace) {
    for (struct tn_arena **link = &metaspace->plain, *arena; (arena = *link);) {
        if (arena->capacity) {
            link = &arena->next;
        } else {
            *link = arena->next;
            free_arena(arena);
        }
    }
}

bool tn_metaspace_init(struct tn_metaspace *metaspace, const struct tn_flags *flags,
                       struct tn_probes *probes) {
    metaspace->flags = flags;
    metaspace->probes = probes;
    metaspace->threshold = flags->MetaspaceSize;
    metaspace->boot.buffers[TN_METADATA_PLAIN].next_chunk_bytes =
        tn_align_up(flags->InitialBootClassLoaderMetaspaceSize, TN_ARENA_UNIT);
    tn_mutex_init(&metaspace->lock);
    tn_list_init(&metaspace->loaders);
    tn_list_init(&metaspace->dead_loaders);
    return tn_arena_init(&metaspace->layouts, probes,
                         tn_min(flags->type_space_bytes, TN_LAYOUT_ARENA_LIMIT));
}

static void free_chunks(struct tn_metaspace *metaspace, struct tn_loader *loader, bool give_back) {
    for (struct tn_chunk *chunk = loader->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        if (give_back) {
            tn_arena_give_back(chunk->arena, chunk->start, chunk->bytes);
            metaspace->unloadable_bytes -= chunk->bytes;
        }
        free(chunk);
    }
    for (int kind = 0; kind < TN_METADATA_KINDS; kind++)
        metaspace->used[kind] -= loader->buffers[kind].used;
}

static void free_loaders(struct tn_metaspace *metaspace, struct tn_list *list, bool give_back) {
    TN_EACH (struct tn_loader, loader, list, link) {
        free_chunks(metaspace, loader, give_back);
        free(loader);
    }
    tn_list_init(list);
}

void tn_metaspace_destroy(struct tn_metaspace *metaspace) {
    if (!metaspace->flags) return;
    free_chunks(metaspace, &metaspace->boot, false);
    free_loaders(metaspace, &metaspace->loaders, false);
    free_loaders(metaspace, &metaspace->dead_loaders, false);
    for (struct tn_arena *arena = metaspace->plain, *next; arena; arena = next) {
        next = arena->next;
        free_arena(arena);
    }
    tn_arena_destroy(&metaspace->layouts);
}

uintptr_t tn_metaspace_layouts(const struct tn_metaspace *metaspace) {
    return metaspace->layouts.memory.start;
}

bool tn_metaspace_holds_layout(const struct tn_metaspace *metaspace, uintptr_t address) {
    const struct tn_arena *arena = &metaspace->layouts;
    size_t offset = address - arena->memory.start;
    return offset < arena->memory.bytes && tn_bits_test(arena->taken, offset / TN_ARENA_UNIT);
}

/* Fills in where the chunk can go, if anywhere, and returns what taking it would commit. */
static size_t find_place(struct tn_metaspace *metaspace, enum tn_metadata_kind kind,
                         struct tn_chunk *chunk) {
    size_t commit_bytes = 0;
    if (kind == TN_METADATA_LAYOUT) {
        chunk->arena = &metaspace->layouts;
        chunk->start = tn_arena_find(chunk->arena, chunk->bytes, &commit_bytes);
        return commit_bytes;
    }
    for (struct tn_arena **link = &metaspace->plain; !chunk->start; link = &(*link)->next) {
        if (!*link && !append_arena(metaspace, link, chunk->bytes)) break;
        chunk->arena = *link;
        chunk->start = tn_arena_find(chunk->arena, chunk->bytes, &commit_bytes);
    }
    return commit_bytes;
}

static enum tn_metaspace_result add_chunk(struct tn_metaspace *metaspace,
                                          const struct tn_metadata_request *request,
                                          enum tn_metadata_kind kind, size_t bytes) {
    struct tn_loader *loader = request->loader;
    struct tn_chunk place = {.next = loader->chunks, .bytes = bytes};
    if (bytes > metaspace->flags->MaxMetaspaceSize) return TN_METASPACE_FULL;
    size_t commit_bytes = find_place(metaspace, kind, &place);
    if (!place.start) return TN_METASPACE_FULL;
    size_t committed = committed_bytes(metaspace) + commit_bytes;
    if (committed > metaspace->flags->MaxMetaspaceSize) return TN_METASPACE_FULL;
    if (commit_bytes && committed > metaspace->threshold) {
        if (!request->may_pass_threshold) return TN_METASPACE_AT_THRESHOLD;
        metaspace->threshold = committed + SMALLEST_THRESHOLD_STEP;
    }
    if (commit_bytes && tn_fault(metaspace->probes, TN_FAULT_COMMIT)) return TN_METASPACE_FULL;
    struct tn_chunk *chunk = tn_calloc(metaspace->probes, 1, sizeof *chunk);
    if (!chunk || !tn_arena_take(place.arena, place.start, bytes)) {
        free(chunk);
        return TN_METASPACE_FULL;
    }
    *chunk = place;
    if (loader != &metaspace->boot) metaspace->unloadable_bytes += bytes;
    loader->chunks = chunk;
    loader->buffers[kind].top = place.start;
    loader->buffers[kind].end = place.start + bytes;
    loader->buffers[kind].next_chunk_bytes = tn_min(2 * bytes, LARGEST_USUAL_CHUNK);
    return TN_METASPACE_OK;
}

static enum tn_metaspace_result make_room(struct tn_metaspace *metaspace,
                                          const struct tn_metadata_request *request,
                                          enum tn_metadata_kind kind) {
    const struct tn_loader *loader = request->loader;
    if (request->bytes[kind] > TN_LAYOUT_ARENA_LIMIT) return TN_METASPACE_FULL;
    if (request->bytes[kind] <= loader->buffers[kind].end - loader->buffers[kind].top)
        return TN_METASPACE_OK;
    size_t least = tn_align_up(request->bytes[kind], TN_ARENA_UNIT);
    size_t usual = tn_max(least, loader->buffers[kind].next_chunk_bytes);
    enum tn_metaspace_result result = add_chunk(metaspace, request, kind, usual);
    if (result != TN_METASPACE_FULL || usual == least) return result;
    return add_chunk(metaspace, request, kind, least);
}

enum tn_metaspace_result tn_metaspace_allocate(struct tn_metaspace *metaspace,
                                               struct tn_metadata_request *request) {
    enum tn_metaspace_result result = TN_METASPACE_OK;
    tn_lock(&metaspace->lock);
    for (int kind = 0; kind < TN_METADATA_KINDS && result == TN_METASPACE_OK; kind++)
        result = make_room(metaspace, request, kind);
    for (int kind = 0; kind < TN_METADATA_KINDS && result == TN_METASPACE_OK; kind++) {
        size_t bytes = tn_align_up(request->bytes[kind], alignments[kind]);
        request->result[kind] = (void *)request->loader->buffers[kind].top;
        request->loader->buffers[kind].top += bytes;
        request->loader->buffers[kind].used += bytes;
        metaspace->used[kind] += bytes;
    }
    tn_unlock(&metaspace->lock);
    return result;
}

void tn_metaspace_add_type(struct tn_metaspace *metaspace, struct tn_loader *loader,
                           struct tn_layout *layout, struct tn_type_details *details) {
    tn_lock(&metaspace->lock);
    details->next_in_loader = loader->types;
    loader->types = layout;
    tn_unlock(&metaspace->lock);
}

struct tn_loader *tn_metaspace_add_loader(struct tn_metaspace *metaspace, tn_ref *owner) {
    struct tn_loader *loader = tn_calloc(metaspace->probes, 1, sizeof *loader);
    if (!loader) return NULL;
    loader->owner = owner;
    tn_lock(&metaspace->lock);
    tn_list_append(&metaspace->loaders, &loader->link);
    metaspace->loader_count++;
    tn_unlock(&metaspace->lock);
    return loader;
}

void tn_metaspace_unlink_dead(struct tn_metaspace *metaspace, void (*release)(tn_ref *owner)) {
    static const tn_ref no_owner;
    tn_lock(&metaspace->lock);
    TN_EACH (struct tn_loader, loader, &metaspace->loaders, link) {
        if (*loader->owner) continue;
        release(loader->owner);
        for (struct tn_layout *type = loader->types; type; type = type->details->next_in_loader)
            type->owner = &no_owner;
        tn_list_remove(&loader->link);
        tn_list_append(&metaspace->dead_loaders, &loader->link);
        metaspace->loader_count--;
        metaspace->unloaded_count++;
    }
    tn_unlock(&metaspace->lock);
}

static size_t capacity_with_free_percent(size_t used, size_t percent) {
    return percent < 100 ? used * 100 / (100 - percent) : SIZE_MAX;
}

void tn_metaspace_purge(struct tn_metaspace *metaspace) {
    const struct tn_flags *flags = metaspace->flags;
    tn_lock(&metaspace->lock);
    free_loaders(metaspace, &metaspace->dead_loaders, true);
    free_empty_arenas(metaspace);
    size_t committed = committed_bytes(metaspace);
    size_t wanted = tn_clamp(metaspace->threshold,
                             capacity_with_free_percent(committed, flags->MinMetaspaceFreeRatio),
                             capacity_with_free_percent(committed, flags->MaxMetaspaceFreeRatio));
    wanted = tn_min(tn_max(wanted, flags->MetaspaceSize), flags->MaxMetaspaceSize);
    size_t step = tn_max(wanted, metaspace->threshold) - tn_min(wanted, metaspace->threshold);
    if (step >= SMALLEST_THRESHOLD_STEP) metaspace->threshold = wanted;
    tn_unlock(&metaspace->lock);
}

size_t tn_metaspace_unloadable_bytes(struct tn_metaspace *metaspace) {
    tn_lock(&metaspace->lock);
    size_t bytes = metaspace->unloadable_bytes;
    tn_unlock(&metaspace->lock);
    return bytes;
}

void tn_metaspace_usage(struct tn_metaspace *metaspace, struct tn_usage *usage) {
    tn_lock(&metaspace->lock);
    struct tn_metaspace_usage plain =
        usage_of(metaspace->plain, metaspace->used[TN_METADATA_PLAIN]);
    struct tn_metaspace_usage layouts =
        usage_of(&metaspace->layouts, metaspace->used[TN_METADATA_LAYOUT]);
    tn_unlock(&metaspace->lock);
    if (metaspace->flags->UseCompressedClassPointers) usage->class_space = layouts;
    usage->metaspace = (struct tn_metaspace_usage){
        plain.used + layouts.used, plain.capacity + layouts.capacity,
        plain.committed + layouts.committed, plain.reserved + layouts.reserved};
}

static void each_type_of(const struct tn_loader *loader,
                         void (*visit)(void *, const struct tn_layout *), void *context) {
    for (const struct tn_layout *type = loader->types; type; type = type->details->next_in_loader)
        visit(context, type);
}

void tn_metaspace_each_type(struct tn_metaspace *metaspace,
                            void (*visit)(void *context, const struct tn_layout *layout),
                            void *context) {
    each_type_of(&metaspace->boot, visit, context);
    TN_EACH (struct tn_loader, loader, &metaspace->loaders, link)
        each_type_of(loader, visit, context);
    TN_EACH (struct tn_loader, loader, &metaspace->dead_loaders, link)
        each_type_of(loader, visit, context);
}
