/* Creating and destroying a heap. */
#include "heap/heap.h"

#include <errno.h>
#include <stdlib.h>
#include <tenure.h>

#include "collector/cycle.h"
#include "heap/process.h"
#include "object/encoding.h"
#include "os/clock.h"
#include "report/report.h"
#include "verify/stores.h"
#include "verify/stress.h"
#include "verify/verify.h"

#define LARGEST_FRAME_BYTES (1024 * TN_GB)
#define TICK_NS (50 * TN_NS_PER_MS) /* as often as HotSpot samples its counters */

const char *tn_version(void) { return TN_VERSION; }

/* ---- The calls upwards ---- */

static void shade(void *heap, const tn_ref *objects, size_t count) {
    tn_marker_shade(&((tn_heap *)heap)->gc->cycle->marker, objects, count);
}

static bool list_owner(void *heap, tn_ref owner) {
    return tn_marker_list_touched(&((tn_heap *)heap)->gc->cycle->marker, owner);
}

static void report_stopping(void *heap, uint64_t request_ns) {
    tn_reporter_hold_logs(((tn_heap *)heap)->reporter);
    tn_report_stopping(((tn_heap *)heap)->reporter, request_ns);
}

static void write_logs(void *heap) { tn_reporter_write_logs(((tn_heap *)heap)->reporter); }

static void report_safepoint(void *heap, const struct tn_safepoint_record *safepoint) {
    tn_report_safepoint(((tn_heap *)heap)->reporter, safepoint);
}

static void stress(void *heap, struct tn_mutator *m) {
    int saved_errno = errno;
    tn_stress(((tn_heap *)heap)->gc, m, 0);
    errno = saved_errno;
}

static void check_store(void *heap, struct tn_mutator *m, const void *slot, tn_kind kind) {
    tn_check_store(((tn_heap *)heap)->gc, m, (uintptr_t)slot, kind);
}

static void report_pause(void *heap, const struct tn_pause_record *pause) {
    tn_report_pause(((tn_heap *)heap)->reporter, pause);
}

static void report_phase(void *heap, const struct tn_phase_record *phase) {
    tn_report_phase(((tn_heap *)heap)->reporter, phase);
}

static void wake_queue_waiters(void *context) {
    tn_heap *heap = context;
    tn_lock(&heap->queue_lock);
    heap->enqueue_rounds++;
    tn_wake_all(&heap->enqueued);
    tn_unlock(&heap->queue_lock);
}

/* ---- Creating ---- */

static const struct tn_collector_ops *ops_for(const struct tn_flags *flags) {
    static const struct tn_collector_ops *const ops[] = {[TN_SERIAL] = &tn_serial_ops,
                                                         [TN_PARALLEL] = &tn_parallel_ops,
                                                         [TN_CMS] = &tn_cms_ops,
                                                         [TN_G1] = &tn_g1_ops};
    return ops[flags->collector];
}

static bool no_memory(tn_error *error) {
    return tn_fail(error, TN_ERROR_SYSTEM, "the system has no memory for the collector's tables");
}

static bool init_objects(tn_heap *heap, struct tn_geometry geometry, const tn_config *config,
                         tn_error *error) {
    struct tn_collector *gc = heap->gc;
    struct tn_model *model = &gc->memory.model;
    model->encoding = config->encoding;
    if (!tn_encoding_resolve(&model->encoding, error)) return false;
    if (!tn_memory_init(&gc->memory, gc->flags, gc->probes, geometry.reserved_bytes,
                        geometry.granule_shift))
        return tn_fail(error, TN_ERROR_SYSTEM,
                       "could not reserve address space for a heap of %zu MB",
                       gc->flags->MaxHeapSize / TN_MB);
    if (config->compressed_references &&
        (model->start + model->bytes - 1 - model->compressed_base) / TN_WORD > UINT32_MAX)
        return tn_fail(error, TN_ERROR_FLAGS, "the heap is too large for compressed references");
    gc->memory.untouched = &heap->untouched;
    gc->memory.unrecorded = &heap->unrecorded;
    gc->memory.young_offsets = config->conservative_stacks;

    if (!tn_metaspace_init(&gc->metaspace, gc->flags, gc->probes))
        return tn_fail(error, TN_ERROR_SYSTEM, "could not reserve address space for metaspace");
    if (!tn_builtins_define(&heap->builtins, &gc->metaspace))
        return tn_fail(error, TN_ERROR_METASPACE_FULL,
                       "metaspace has no room for the library's own types");
    model->layouts = tn_metaspace_layouts(&gc->metaspace);
    model->unions = &gc->metaspace.unions;
    model->ephemeron = heap->builtins.pointer_ephemeron->header.opaque;
    model->word_filler = heap->builtins.word_filler->header.opaque;
    model->array_filler = heap->builtins.array_filler->header.opaque;
    return true;
}

static bool init_parts(tn_heap *heap, struct tn_geometry geometry, const tn_config *config) {
    struct tn_collector *gc = heap->gc;
    tn_world_init(&gc->world, gc->flags, gc->probes, gc->memory.cards);
    gc->world.hooks = (struct tn_world_hooks){.context = heap,
                                              .shade = shade,
                                              .list_owner = list_owner,
                                              .stopped = report_stopping,
                                              .report = report_safepoint,
                                              .resumed = write_logs,
                                              .stress = gc->memory.poisons ? stress : NULL,
                                              .check_store = check_store};
    gc->world.conservative = config->conservative_stacks;
    gc->world.compressed = config->compressed_references;
    gc->roots.world = &gc->world;
    gc->roots.memory = &gc->memory;
    gc->roots.pool = &gc->workers;
    gc->roots.object_at = tn_object_at;
    gc->roots.is_dead = tn_is_found_dead;
    tn_root_set_init(&gc->roots);
    tn_prefaulter_init(&gc->prefaulter, &gc->world, &gc->memory,
                       gc->flags->modes.workers > 1 && !gc->flags->AlwaysPreTouch);
    tn_sizing_init(&gc->sizing, gc->flags);
    tn_idle_watch_init(gc);
    return tn_verification_init(gc) &&
           tn_workers_init(&gc->workers, &gc->world.own_threads, "tenure-worker",
                           gc->flags->modes.workers) &&
           tn_card_survey_init(&gc->card_survey, &gc->memory, gc->flags->SkipUntouchedCards) &&
           tn_evacuator_init(&gc->evacuator, &gc->roots, &gc->workers) &&
           tn_marker_init(&gc->marker, &gc->world, &gc->memory, gc->memory.pause_gray,
                          gc->workers.size) &&
           tn_compactor_init(&gc->compactor, &gc->memory, geometry.spaces);
}

static void tick(void *heap) { tn_report_usage(((tn_heap *)heap)->reporter, NULL); }

static void start_ticker(tn_heap *heap) {
    heap->ticker = (struct tn_service){.world = &heap->gc->world,
                                       .name = "tenure-counters",
                                       .serve = tick,
                                       .context = heap,
                                       .period_ns = TICK_NS};
    tn_service_init(&heap->ticker);
    tn_service_start(&heap->ticker);
}

static bool init_heap(tn_heap *heap, const tn_config *config, uint64_t epoch_ns, tn_error *error) {
    const struct tn_collector_ops *ops = ops_for(&heap->flags);
    if (config->frame_bytes > LARGEST_FRAME_BYTES)
        return tn_fail(error, TN_ERROR_FLAGS, "tn_config.frame_bytes is over the limit of 1024 GB");
    heap->frame_bytes = tn_align_up(config->frame_bytes, 64 * TN_KB);
    tn_mutex_init(&heap->queue_lock);
    tn_condition_init(&heap->enqueued);
    tn_large_objects_init(&heap->large);
    heap->has_attachment_key = tn_key_create(&heap->attachment, tn_mutator_exit);
    if (!heap->has_attachment_key)
        return tn_fail(error, TN_ERROR_SYSTEM,
                       "the process has no thread-specific key left for another heap");

    struct tn_collector *gc = heap->gc = tn_calloc(&heap->probes, 1, ops->state_bytes);
    if (!gc) return no_memory(error);
    gc->flags = &heap->flags;
    gc->probes = &heap->probes;
    gc->world.epoch_ns = epoch_ns;
    gc->hooks = (struct tn_collector_hooks){
        heap, report_pause, report_phase, tn_verify_pause, tn_verify_marking, wake_queue_waiters,
        false};
    struct tn_geometry geometry = ops->geometry(gc->flags);
    if (!init_objects(heap, geometry, config, error)) return false;
    if (!init_parts(heap, geometry, config)) return no_memory(error);
    gc->ops = ops;
    if (!ops->init(gc))
        return tn_fail(error, TN_ERROR_SYSTEM,
                       "the system has no memory for an initial heap of %zu MB",
                       gc->flags->InitialHeapSize / TN_MB);

    struct tn_usage usage;
    tn_measure_usage(gc, &usage);
    heap->reporter = tn_reporter_create(gc->flags, config, epoch_ns, &usage, error);
    if (!heap->reporter) return false;
    gc->hooks.wants_cpu_time = tn_reporter_wants_cpu_time(heap->reporter);
    if (gc->flags->UsePerfData) start_ticker(heap);
    if (ops->start) ops->start(gc);
    return tn_process_add_heap(heap) ||
           tn_fail(error, TN_ERROR_SYSTEM, "the process has no thread-specific key or memory left");
}

static void destroy_collector(tn_heap *heap) {
    struct tn_collector *gc = heap->gc;
    tn_service_stop(&heap->ticker);
    if (gc->cycle)
        tn_cycle_destroy(gc->cycle);
    else
        tn_idle_watch_stop(&gc->idle);
    if (heap->reporter) {
        struct tn_usage usage;
        tn_measure_usage(gc, &usage);
        tn_reporter_destroy(heap->reporter, &usage);
    }
    if (gc->ops && gc->ops->destroy) gc->ops->destroy(gc);
    tn_prefaulter_destroy(&gc->prefaulter);
    tn_workers_destroy(&gc->workers);
    tn_compactor_destroy(&gc->compactor);
    tn_marker_destroy(&gc->marker);
    tn_card_survey_destroy(&gc->card_survey);
    tn_evacuator_destroy(&gc->evacuator);
    tn_verification_destroy(gc);
    tn_root_set_destroy(&gc->roots);
    tn_metaspace_destroy(&gc->metaspace);
    tn_memory_destroy(&gc->memory);
    free(gc);
}

static void destroy(tn_heap *heap) {
    tn_process_remove_heap(heap);
    if (heap->gc) destroy_collector(heap);
    if (heap->has_attachment_key) tn_key_delete(heap->attachment);
    TN_EACH (struct tn_mutator, spare, &heap->spare_attachments, link) free(spare);
    tn_flags_destroy(&heap->flags);
    free(heap);
}

tn_heap *tn_heap_create_with_fault(const tn_config *config, enum tn_fault fault,
                                   struct tn_fault_plan plan, tn_error *error) {
    TN_DEFER_CANCELLATION;
    uint64_t epoch_ns = tn_os_now_ns();
    if (!config || config->size != sizeof *config) {
        tn_fail(error, TN_ERROR_FLAGS, "tn_config.size must be sizeof(tn_config)");
        return NULL;
    }
    tn_heap *heap = calloc(1, sizeof *heap);
    if (!heap) {
        no_memory(error);
        return NULL;
    }
    tn_list_init(&heap->spare_attachments);
    tn_probes_init(&heap->probes);
    tn_fault_arm(&heap->probes, fault, plan);
    if (!tn_flags_configure(&heap->flags, config, error)) {
        free(heap);
        return NULL;
    }
    if (init_heap(heap, config, epoch_ns, error)) return heap;
    destroy(heap);
    return NULL;
}

tn_heap *tn_heap_create_with(const tn_config *config, tn_error *error) {
    return tn_heap_create_with_fault(config, TN_FAULT_MALLOC, (struct tn_fault_plan){0}, error);
}

tn_heap *tn_heap_create(const char *options, tn_error *error) {
    return tn_heap_create_with(&(tn_config){.size = sizeof(tn_config), .options = options}, error);
}

void tn_heap_destroy(tn_heap *heap) {
    if (!heap || heap->gc->world.hold.is_lost) return;
    TN_DEFER_CANCELLATION;
    struct tn_mutator *self = tn_key_get(heap->attachment);
    unsigned others = tn_load_relaxed(&heap->gc->world.mutator_count) - (self != NULL);
    if (others) {
        tn_warn("misuse: tn_heap_destroy() while %u other thread%s still attached; the heap stays",
                others, others == 1 ? " is" : "s are");
        return;
    }
    tn_run_last_destructors(heap);
    if (self) tn_mutator_exit(self);
    /* A thread that detached last may not have let go of the lock yet. */
    tn_lock(&heap->gc->world.lock);
    tn_unlock(&heap->gc->world.lock);
    destroy(heap);
}

bool tn_heap_contains(const tn_heap *heap, const void *address) {
    return tn_in_heap(&heap->gc->memory.model, (uintptr_t)address);
}

const tn_flags *tn_heap_flags(const tn_heap *heap) { return &heap->flags; }
