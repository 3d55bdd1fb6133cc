#include "fixture.h"

#include <string.h>

#include "os/host.h"

static void keep(void *context, const char *text, size_t length) {
    struct fixture *f = context;
    assert_true(length > 0 && text[length - 1] == '\n');
    assert_true(f->length + length < sizeof f->log);
    memcpy(f->log + f->length, text, length);
    f->length += length;
    f->log[f->length] = '\0';
    f->writes++;
}

static struct tn_usage empty_heap(const struct fixture *f) {
    return f->flags.collector == TN_G1 ? regions(0, 0, 0) : generations(0, 0, 0);
}

static struct fixture *start_with(const char *options, tn_log_fn *log) {
    static struct fixture f;
    memset(&f, 0, sizeof f);
    tn_config config = {.size = sizeof config,
                        .options = options,
                        .log = log,
                        .log_context = &f,
                        .ignore_environment = true};
    if (!tn_flags_configure(&f.flags, &config, &f.error)) fail_msg("%s", f.error.message);
    struct tn_usage initial = empty_heap(&f);
    f.reporter =
        tn_reporter_create(&f.flags, &config, tn_host_time().monotonic_ns, &initial, &f.error);
    return &f;
}

struct fixture *start(const char *options) {
    return start_with(options, keep);
}
struct fixture *start_on_stdout(const char *options) {
    return start_with(options, NULL);
}

void finish(struct fixture *f) {
    struct tn_usage final = empty_heap(f);
    if (f->reporter) tn_reporter_destroy(f->reporter, &final);
    tn_flags_destroy(&f->flags);
}

const char *take_log(struct fixture *f) {
    f->log[f->length] = '\0';
    f->length = 0;
    return f->log;
}

struct tn_span span_us(uint64_t start, uint64_t length) {
    return (struct tn_span){start * US, (start + length) * US};
}

static struct tn_space_usage space(uintptr_t bottom, size_t used, size_t capacity) {
    uintptr_t end = bottom + capacity;
    return (struct tn_space_usage){used, capacity, bottom, bottom + used, end, end};
}

static struct tn_usage with_metaspace(struct tn_usage usage) {
    usage.metaspace = (struct tn_metaspace_usage){30 * K, 64 * K, 128 * K, 4096 * K};
    usage.class_space = (struct tn_metaspace_usage){10 * K, 16 * K, 32 * K, 1024 * K};
    return usage;
}

struct tn_usage generations(size_t eden, size_t from, size_t old) {
    return with_metaspace((struct tn_usage){.eden = space(0x10000000, eden, 8 * M),
                                            .from = space(0x10800000, from, 1 * M),
                                            .to = space(0x10900000, 0, 1 * M),
                                            .old = space(0x10a00000, old, 20 * M),
                                            .max_young = 10 * M,
                                            .max_old = 20 * M,
                                            .max_heap = 30 * M});
}

struct tn_usage regions(size_t eden, size_t survivors, size_t old_bytes) {
    return with_metaspace(
        (struct tn_usage){.eden = {.used = eden * M, .capacity = 12 * M},
                          .from = {.used = survivors * M, .capacity = survivors * M},
                          .old = {.used = old_bytes, .capacity = (52 - survivors) * M},
                          .start = 0x10000000,
                          .reserved_end = 0x18000000,
                          .region_bytes = M,
                          .eden_regions = eden,
                          .survivor_regions = survivors,
                          .old_regions = tn_divide_up(old_bytes, M)});
}

static struct tn_reference_record references(uint64_t start) {
    return (struct tn_reference_record){
        .all = span_us(start, 200),
        .by_strength = {span_us(start, 10), span_us(start + 10, 20), span_us(start + 30, 30),
                        span_us(start + 60, 40)},
        .discovered = {1, 2, 3, 4},
        .weak_handles = span_us(start + 100, 50),
    };
}

static struct tn_pause_record pause_of(tn_event_kind kind, enum tn_cause cause) {
    return (struct tn_pause_record){.kind = kind,
                                    .cause = cause,
                                    .id = 7,
                                    .collections_before = 4,
                                    .collections_after = 5,
                                    .full_collections_before = 1,
                                    .full_collections_after = 1 + (kind == TN_EVENT_FULL),
                                    .duty_cycle = -1,
                                    .span = span_us(1500000, 12345),
                                    .cpu = {20 * MS, 10 * MS},
                                    .before = generations(8 * M, 512 * K, 4 * M),
                                    .after = generations(8 * M, 512 * K, 4 * M)};
}

struct tn_pause_record young_pause(void) {
    struct tn_pause_record pause = pause_of(TN_EVENT_YOUNG, TN_CAUSE_ALLOCATION_FAILURE);
    pause.after = generations(0, 768 * K, 5 * M);
    pause.evacuation = (struct tn_evacuation_record){
        .span = span_us(1501000, 4000),
        .after = pause.after,
        .promoted_bytes = M,
        .tenuring = {true, 512 * K, 3, 15, {[1] = 1000, [3] = 785432}},
        .references = references(1504000),
    };
    return pause;
}

struct tn_pause_record full_pause(void) {
    struct tn_pause_record pause = pause_of(TN_EVENT_FULL, TN_CAUSE_SYSTEM_GC);
    pause.after = generations(0, 0, 3 * M);
    pause.full = (struct tn_full_record){.span = span_us(1506000, 6000),
                                         .mark = span_us(1506000, 2000),
                                         .plan = span_us(1508000, 1000),
                                         .adjust_roots = span_us(1509000, 1000),
                                         .move = span_us(1510000, 2000),
                                         .references = references(1507000),
                                         .worker_count = 1,
                                         .after = pause.after};
    return pause;
}

struct tn_pause_record failed_promotion(void) {
    struct tn_pause_record pause = full_pause();
    pause.cause = TN_CAUSE_ALLOCATION_FAILURE;
    pause.evacuation = (struct tn_evacuation_record){
        .span = span_us(1501000, 4000), .failed = true, .after = generations(8 * M, M, 20 * M)};
    return pause;
}

struct tn_pause_record remark_pause(void) {
    struct tn_pause_record pause = pause_of(TN_EVENT_REMARK, TN_CAUSE_CMS_REMARK);
    pause.remark = (struct tn_remark_record){.marking = span_us(1506000, 3000),
                                             .references = references(1509000),
                                             .unloading = span_us(1510000, 700),
                                             .worker_count = 2};
    return pause;
}

struct tn_pause_record under_g1(struct tn_pause_record pause) {
    pause.before = regions(12, 1, 4 * M + 512);
    pause.after = regions(0, 2, 5 * M);
    return pause;
}

struct tn_pause_record g1_young_pause(void) {
    static const struct tn_worker_record workers[] = {
        {{1501000 * US, 1504000 * US}, 200 * US, 400 * US, 100 * US, 0, 2 * MS, 100 * US, 3, 1},
        {{1501200 * US, 1504000 * US}, 400 * US, 0, 300 * US, 200 * US, 1400 * US, 500 * US, 0, 4},
    };
    struct tn_pause_record pause = under_g1(young_pause());
    struct tn_evacuation_record *evacuation = &pause.evacuation;
    pause.cause = TN_CAUSE_G1_EVACUATION;
    evacuation->parallel = span_us(1501000, 3000);
    evacuation->workers = workers;
    evacuation->worker_count = 2;
    evacuation->references.enqueue = span_us(1504200, 100);
    evacuation->choose_set_ns = 300 * US;
    evacuation->humongous_register_ns = 400 * US;
    evacuation->merge_cards_ns = 500 * US;
    evacuation->code_root_fixup_ns = 600 * US;
    evacuation->clear_cards_ns = 700 * US;
    evacuation->humongous_reclaim_ns = 800 * US;
    evacuation->free_set_ns = 900 * US;
    return pause;
}

void report_pause(struct fixture *f, struct tn_pause_record pause) {
    tn_report_pause(f->reporter, &pause);
}

void report_phase(struct fixture *f, struct tn_phase_record phase) {
    struct tn_phase_record start = {
        .phase = phase.phase, .id = phase.id, .span.start_ns = phase.span.start_ns};
    tn_report_phase(f->reporter, &start);
    tn_report_phase(f->reporter, &phase);
}
