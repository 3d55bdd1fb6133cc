/* The file is a prologue and a list of named entries. publish() is the one description of that
 * list: its first run lays the entries out, and every later run only stores their values. */
#include "report/counters.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/check.h"
#include "flags/flags.h"
#include "os/counter_file.h"
#include "os/host.h"

#define FILE_BYTES (8 * TN_KB)
#define CAUSE_BYTES 80
#define COMMAND_BYTES 1024

struct prologue {
    uint8_t magic[4];
    uint8_t little_endian, major_version, minor_version;
    _Atomic uint8_t accessible;
    int32_t used_bytes, overflow_bytes;
    int64_t modified_ticks;
    int32_t first_entry_offset, entry_count;
};

enum units { UNITS_NONE = 1, UNITS_BYTES, UNITS_TICKS, UNITS_EVENTS, UNITS_STRING, UNITS_HERTZ };

/* Offsets count from the start of the entry. The name and the value follow it. */
struct entry {
    int32_t length, name_offset, vector_length;
    uint8_t java_type, flags, units, variability;
    int32_t value_offset;
};

/* jstat's YGC, FGC and CGC. */
enum pause_class { YOUNG_PAUSES, FULL_PAUSES, MARKING_PAUSES, PAUSE_CLASSES };

struct tn_counters {
    const struct tn_flags *flags;
    struct tn_counter_file file;
    size_t cursor; /* the offset of the next entry, during publish() */
    struct tn_usage usage;
    uint64_t created_ms; /* since 1970 */
    uint64_t now_ns, pauses[PAUSE_CLASSES], pause_ns[PAUSE_CLASSES];
    enum tn_cause last_cause;
    size_t threshold, desired_survivor_bytes;
    char command[COMMAND_BYTES];
};

/* A string of up to `string_bytes`, or a 64-bit number if that is 0. */
static void *next_value(struct tn_counters *counters, const char *prefix, const char *name,
                        enum units units, size_t string_bytes) {
    enum { VARIABLE = 3 };
    struct prologue *prologue = counters->file.memory;
    struct entry *entry = (struct entry *)((char *)prologue + counters->cursor);
    if (entry->length == 0) {
        size_t name_bytes = strlen(prefix) + strlen(name) + 1;
        size_t value_offset = tn_align_up(sizeof *entry + name_bytes, 8);
        size_t length = value_offset + tn_align_up(tn_max(string_bytes, 8), 8);
        TN_CHECK(counters->cursor + length <= FILE_BYTES);
        *entry = (struct entry){.length = (int32_t)length,
                                .name_offset = sizeof *entry,
                                .vector_length = (int32_t)string_bytes,
                                .java_type = string_bytes ? 'B' : 'J',
                                .units = units,
                                .variability = VARIABLE,
                                .value_offset = (int32_t)value_offset};
        snprintf((char *)(entry + 1), name_bytes, "%s%s", prefix, name);
        prologue->entry_count++;
    }
    counters->cursor += (size_t)entry->length;
    return (char *)entry + entry->value_offset;
}

static void put_number(struct tn_counters *counters, const char *prefix, const char *name,
                       enum units units, uint64_t value) {
    /* Relaxed: jstat samples each counter by itself, and needs only that none is torn. */
    atomic_store_explicit((_Atomic uint64_t *)next_value(counters, prefix, name, units, 0), value,
                          memory_order_relaxed);
}

static void put_bytes(struct tn_counters *counters, const char *prefix, const char *name,
                      size_t bytes) {
    put_number(counters, prefix, name, UNITS_BYTES, bytes);
}

static void put_string(struct tn_counters *counters, const char *name, size_t size,
                       const char *value) {
    char *string = next_value(counters, "", name, UNITS_STRING, size);
    if (strcmp(string, value) != 0) snprintf(string, size, "%s", value);
}

static void put_space(struct tn_counters *counters, const char *prefix, size_t used,
                      size_t capacity, size_t max_capacity) {
    put_bytes(counters, prefix, "used", used);
    put_bytes(counters, prefix, "capacity", capacity);
    put_bytes(counters, prefix, "maxCapacity", tn_max(capacity, max_capacity));
}

static void put_generation(struct tn_counters *counters, const char *prefix, size_t min_capacity,
                           size_t capacity, size_t max_capacity) {
    put_bytes(counters, prefix, "minCapacity", min_capacity);
    put_bytes(counters, prefix, "capacity", capacity);
    put_bytes(counters, prefix, "maxCapacity", max_capacity);
}

/* S0 is the survivor space at the lower address. Under G1 it is always empty. */
static void put_heap(struct tn_counters *counters) {
    const struct tn_flags *flags = counters->flags;
    const struct tn_usage *u = &counters->usage;
    bool g1 = flags->collector == TN_G1, from_is_s0 = !g1 && u->from.bottom < u->to.bottom;
    const struct tn_space_usage *s0 = from_is_s0 ? &u->from : &u->to;
    const struct tn_space_usage *s1 = from_is_s0 ? &u->to : &u->from;
    size_t ratio = flags->collector == TN_PARALLEL && flags->UseAdaptiveSizePolicy
                       ? tn_max(flags->MinSurvivorRatio, 1)
                       : flags->SurvivorRatio + 2;
    size_t max_survivor = u->max_young / ratio;
    put_generation(counters, "sun.gc.generation.0.", g1 ? 0 : flags->NewSize,
                   tn_young_capacity(u) + u->to.capacity, u->max_young);
    put_space(counters, "sun.gc.generation.0.space.0.", u->eden.used, u->eden.capacity,
              flags->collector == TN_SERIAL || flags->collector == TN_CMS
                  ? u->max_young - 2 * max_survivor
                  : u->max_young);
    put_space(counters, "sun.gc.generation.0.space.1.", s0->used, s0->capacity,
              g1 ? 0 : max_survivor);
    put_space(counters, "sun.gc.generation.0.space.2.", s1->used, s1->capacity,
              g1 ? u->max_young : max_survivor);
    put_generation(counters, "sun.gc.generation.1.", g1 ? 0 : flags->OldSize, u->old.capacity,
                   u->max_old);
    put_space(counters, "sun.gc.generation.1.space.0.", u->old.used, u->old.capacity, u->max_old);
}

static void put_metaspace(struct tn_counters *counters, const char *prefix,
                          const struct tn_metaspace_usage *space) {
    put_bytes(counters, prefix, "minCapacity", 0);
    put_space(counters, prefix, space->used, space->committed, space->reserved);
}

static void put_pauses(struct tn_counters *counters) {
    static const char *const prefixes[PAUSE_CLASSES] = {
        "sun.gc.collector.0.", "sun.gc.collector.1.", "sun.gc.collector.2."};
    bool concurrent = counters->flags->collector == TN_CMS || counters->flags->collector == TN_G1;
    for (unsigned i = 0; i < (concurrent ? PAUSE_CLASSES : MARKING_PAUSES); i++) {
        put_number(counters, prefixes[i], "invocations", UNITS_EVENTS, counters->pauses[i]);
        put_number(counters, prefixes[i], "time", UNITS_TICKS, counters->pause_ns[i]);
    }
    /* Pauses are reported once they are over, so none is ever under way. */
    put_string(counters, "sun.gc.cause", CAUSE_BYTES, tn_cause_name(TN_CAUSE_NONE));
    put_string(counters, "sun.gc.lastCause", CAUSE_BYTES, tn_cause_name(counters->last_cause));
}

static void put_process(struct tn_counters *counters) {
    /* A digit for each capability. Without the first, "attach", no tool sends us SIGQUIT. */
    static const char none[] = "0000000000000000000000000000000000000000000000000000000000000000";
    put_string(counters, "sun.rt.jvmCapabilities", sizeof none, none);
    put_string(counters, "sun.rt.javaCommand", COMMAND_BYTES, counters->command);
    put_string(counters, "java.property.java.vm.name", sizeof "Tenure", "Tenure");
    put_string(counters, "java.property.java.vm.version", sizeof TN_VERSION, TN_VERSION);
    put_string(counters, "java.rt.vmArgs", 1, "");
    put_string(counters, "java.rt.vmFlags", 1, "");
    put_number(counters, "sun.rt.", "createVmBeginTime", UNITS_NONE, counters->created_ms);
    put_number(counters, "sun.os.hrt.", "frequency", UNITS_HERTZ, 1000000000);
    put_number(counters, "sun.os.hrt.", "ticks", UNITS_TICKS, counters->now_ns);
}

static void publish(struct tn_counters *counters) {
    if (!counters->file.memory) return;
    counters->cursor = sizeof(struct prologue);
    put_process(counters);
    put_heap(counters);
    put_metaspace(counters, "sun.gc.metaspace.", &counters->usage.metaspace);
    put_metaspace(counters, "sun.gc.compressedclassspace.", &counters->usage.class_space);
    put_pauses(counters);
    put_number(counters, "sun.gc.policy.", "tenuringThreshold", UNITS_NONE, counters->threshold);
    put_number(counters, "sun.gc.policy.", "maxTenuringThreshold", UNITS_NONE,
               counters->flags->MaxTenuringThreshold);
    put_bytes(counters, "sun.gc.policy.", "desiredSurvivorSize", counters->desired_survivor_bytes);
}

static bool create_file(struct tn_counters *counters) {
    tn_error error;
    if (!tn_counter_file_create(&counters->file, FILE_BYTES, &error)) {
        tn_warn("UsePerfData has no effect: %s", error.message);
        return false;
    }
    struct prologue *prologue = counters->file.memory;
    memcpy(prologue->magic, (uint8_t[]){0xca, 0xfe, 0xc0, 0xc0}, sizeof prologue->magic);
    prologue->little_endian = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
    prologue->major_version = 2;
    prologue->first_entry_offset = sizeof *prologue;
    publish(counters);
    prologue->used_bytes = (int32_t)counters->cursor;
    /* Pairs with jstat's wait for this byte, which must not end before the entries are there. */
    atomic_store_explicit(&prologue->accessible, 1, memory_order_release);
    return true;
}

struct tn_counters *tn_counters_create(const struct tn_flags *flags,
                                       const struct tn_usage *initial) {
    struct tn_counters *counters = malloc(sizeof *counters);
    if (!counters) {
        tn_warn("UsePerfData has no effect: no memory");
        return NULL;
    }
    *counters = (struct tn_counters){.flags = flags,
                                     .usage = *initial,
                                     .created_ms = tn_host_time().calendar_ns / TN_NS_PER_MS,
                                     .last_cause = TN_CAUSE_NONE,
                                     .threshold = flags->MaxTenuringThreshold};
    tn_process_command(counters->command, sizeof counters->command);
    if (create_file(counters)) return counters;
    free(counters);
    return NULL;
}

void tn_counters_destroy(struct tn_counters *counters) {
    tn_counter_file_close(&counters->file);
    free(counters);
}

void tn_counters_usage(struct tn_counters *counters, const struct tn_usage *usage,
                       uint64_t now_ns) {
    if (usage) counters->usage = *usage;
    counters->now_ns = now_ns;
    publish(counters);
}

void tn_counters_pause(struct tn_counters *counters, const struct tn_pause_record *pause) {
    enum pause_class class = MARKING_PAUSES;
    if (pause->kind == TN_EVENT_YOUNG || pause->kind == TN_EVENT_MIXED) class = YOUNG_PAUSES;
    if (pause->kind == TN_EVENT_FULL) class = FULL_PAUSES;
    counters->pauses[class]++;
    counters->pause_ns[class] += tn_span_ns(pause->span);
    if (pause->cause != TN_CAUSE_NONE) counters->last_cause = pause->cause;
    const struct tn_tenuring_record *tenuring = &pause->evacuation.tenuring;
    if (tenuring->computed) {
        counters->threshold = tenuring->threshold;
        counters->desired_survivor_bytes = tenuring->desired_bytes;
    }
    tn_counters_usage(counters, &pause->after, pause->span.end_ns);
}

void tn_counters_after_fork(struct tn_counters *counters) {
    tn_counter_file_close(&counters->file);
    create_file(counters);
}
