#include "study/flags.h"

#include <inttypes.h>
#include <stdio.h>

#define JVM_ONLY .is_not_in_tenure = true
#define MB (INT64_C(1) << 20)

static const char DIAGNOSTIC[] = "-XX:+UnlockDiagnosticVMOptions";
static const char EXPERIMENTAL[] = "-XX:+UnlockExperimentalVMOptions";

const struct flag_info flag_infos[FLAG_COUNT] = {
    [FLAG_USE_G1] = {"UseG1GC", .type = SWITCH, .jdks.since = 7},
    [FLAG_INITIAL_HEAP] = {"InitialHeapSize", .type = BYTES, .prefix = "-Xms"},
    [FLAG_MAX_HEAP] = {"MaxHeapSize", .type = BYTES, .prefix = "-Xmx"},
    [FLAG_YOUNG_SIZE] = {"MaxNewSize", .type = BYTES, .prefix = "-Xmn",
                         .collectors = FOR_FIXED_YOUNG},
    [FLAG_HEADROOM] = {"HeapHeadroomPercent", .type = NUMBER, .is_only_in_tenure = true},
    [FLAG_SURVIVOR_RATIO] = {"SurvivorRatio", .type = NUMBER,
                             .collectors = FOR_SERIAL | FOR_CMS | FOR_G1, .default_value = 8},
    [FLAG_INITIAL_SURVIVOR_RATIO] = {"InitialSurvivorRatio", .type = NUMBER,
                                     .collectors = FOR_PARALLEL, .default_value = 8},
    [FLAG_TARGET_SURVIVOR_RATIO] = {"TargetSurvivorRatio", .type = NUMBER,
                                    .collectors = FOR_SERIAL | FOR_CMS | FOR_G1,
                                    .default_value = 50},
    [FLAG_PAUSE_GOAL] = {"MaxGCPauseMillis", .type = NUMBER, .collectors = FOR_G1,
                         .default_value = 200},
    [FLAG_PARALLEL_THREADS] = {"ParallelGCThreads", .type = NUMBER,
                               .collectors = FOR_PARALLEL | FOR_CMS | FOR_G1 | FOR_PAUSELESS},
    [FLAG_CONCURRENT_THREADS] = {"ConcGCThreads", .type = NUMBER,
                                 .collectors = FOR_CMS | FOR_G1 | FOR_PAUSELESS},
    [FLAG_PARALLEL_REFERENCES] = {"ParallelRefProcEnabled", .type = SWITCH,
                                  .collectors = FOR_PARALLEL | FOR_CMS | FOR_G1, .on_since = 17},
    [FLAG_REGION_SIZE] = {"G1HeapRegionSize", .type = BYTES, .collectors = FOR_G1},
    [FLAG_RESERVE] = {"G1ReservePercent", .type = NUMBER, .collectors = FOR_G1,
                      .default_value = 10},
    [FLAG_MARKING_THRESHOLD] = {"InitiatingHeapOccupancyPercent", .type = NUMBER,
                                .collectors = FOR_G1},
    [FLAG_MIN_YOUNG_PERCENT] = {"G1NewSizePercent", .type = NUMBER, .collectors = FOR_G1,
                                .jdks.since = 8, .unlock = EXPERIMENTAL, .default_value = 5},
    [FLAG_MIXED_PAUSES] = {"G1MixedGCCountTarget", .type = NUMBER, .collectors = FOR_G1,
                           .jdks.since = 7, .default_value = 8},
    [FLAG_REFINEMENT_IN_PAUSE] = {"G1RSetUpdatingPauseTimePercent", .type = NUMBER,
                                  .collectors = FOR_G1, .default_value = 10},
    [FLAG_PERIODIC_IS_CONCURRENT] = {"G1PeriodicGCInvokesConcurrent", .type = SWITCH,
                                     .collectors = FOR_G1, .jdks.since = 12},
    [FLAG_CMS_THRESHOLD] = {"CMSInitiatingOccupancyFraction", .type = NUMBER, .collectors = FOR_CMS,
                            .jdks.until = 13},
    [FLAG_CMS_THRESHOLD_ONLY] = {"UseCMSInitiatingOccupancyOnly", .type = SWITCH,
                                 .collectors = FOR_CMS, .jdks.until = 13},
    [FLAG_SCAVENGE_BEFORE_REMARK] = {"CMSScavengeBeforeRemark", .type = SWITCH,
                                     .collectors = FOR_CMS, .jdks.until = 13},
    [FLAG_PARALLEL_INITIAL_MARK] = {"CMSParallelInitialMarkEnabled", .type = SWITCH,
                                    .collectors = FOR_CMS, .jdks = {8, 13}, .on_since = 8},
    [FLAG_EXPLICIT_IS_CONCURRENT] = {"ExplicitGCInvokesConcurrent", .type = SWITCH,
                                     .collectors = FOR_CMS | FOR_G1 | FOR_SHENANDOAH},
    [FLAG_RMI_SERVER_INTERVAL] = {"sun.rmi.dgc.server.gcInterval", .type = NUMBER,
                                  .prefix = "-Dsun.rmi.dgc.server.gcInterval=", JVM_ONLY},
    [FLAG_RMI_CLIENT_INTERVAL] = {"sun.rmi.dgc.client.gcInterval", .type = NUMBER,
                                  .prefix = "-Dsun.rmi.dgc.client.gcInterval=", JVM_ONLY},
    [FLAG_MAX_DIRECT_MEMORY] = {"MaxDirectMemorySize", .type = BYTES},
    [FLAG_METASPACE_SIZE] = {"MetaspaceSize", .type = BYTES, .jdks.since = 8},
    [FLAG_MAX_METASPACE] = {"MaxMetaspaceSize", .type = BYTES, .jdks.since = 8},
    [FLAG_PERM_SIZE] = {"PermSize", .type = BYTES, .jdks.until = 7, JVM_ONLY},
    [FLAG_MAX_PERM] = {"MaxPermSize", .type = BYTES, .jdks.until = 7, JVM_ONLY},
    [FLAG_CODE_CACHE] = {"ReservedCodeCacheSize", .type = BYTES, JVM_ONLY,
                         .default_value = 240 * MB},
    [FLAG_GC_LOCKER_RETRIES] = {"GCLockerRetryAllocationCount", .type = NUMBER, .jdks = {8, 24},
                                .unlock = DIAGNOSTIC, .default_value = 2, JVM_ONLY},
    [FLAG_PRE_TOUCH] = {"AlwaysPreTouch", .type = SWITCH},
    [FLAG_NO_SHARED_COUNTERS] = {"PerfDisableSharedMem", .type = SWITCH},
    [FLAG_LOOP_SAFEPOINTS] = {"UseCountedLoopSafepoints", .type = SWITCH, .jdks.since = 8,
                              JVM_ONLY},
    [FLAG_SAFEPOINT_TIMEOUT] = {"SafepointTimeout", .type = SWITCH},
    [FLAG_SAFEPOINT_TIMEOUT_DELAY] = {"SafepointTimeoutDelay", .type = NUMBER,
                                      .default_value = 10000},
    [FLAG_SAFEPOINT_STATISTICS] = {"PrintSafepointStatistics", .type = SWITCH, .jdks.until = 8,
                                   JVM_ONLY},
    [FLAG_SAFEPOINT_STATISTICS_COUNT] = {"PrintSafepointStatisticsCount", .type = NUMBER,
                                         .jdks.until = 8, JVM_ONLY, .default_value = 300},
    [FLAG_BIASED_LOCKING] = {"UseBiasedLocking", .type = SWITCH, .jdks.until = 14, JVM_ONLY,
                             .on_since = 6},
    [FLAG_DUMP_ON_OUT_OF_MEMORY] = {"HeapDumpOnOutOfMemoryError", .type = SWITCH},
    [FLAG_DUMP_BEFORE_FULL] = {"HeapDumpBeforeFullGC", .type = SWITCH, JVM_ONLY},
    [FLAG_DUMP_AFTER_FULL] = {"HeapDumpAfterFullGC", .type = SWITCH, JVM_ONLY},
    [FLAG_HISTOGRAM_BEFORE_FULL] = {"PrintClassHistogramBeforeFullGC", .type = SWITCH,
                                    .jdks.until = 8, JVM_ONLY},
    [FLAG_HISTOGRAM_AFTER_FULL] = {"PrintClassHistogramAfterFullGC", .type = SWITCH,
                                   .jdks.until = 8, JVM_ONLY},
};

bool target_has_flag(const struct target *target, enum flag flag) {
    const struct flag_info *info = &flag_infos[flag];
    if (!is_for(info->collectors, target->collector)) return false;
    if (target->is_tenure) return !info->is_not_in_tenure;
    return !info->is_only_in_tenure && target->jdks.since >= info->jdks.since &&
           (!info->jdks.until || target->jdks.until <= info->jdks.until);
}

static struct label amount_label(int64_t value, bool is_size) {
    static const char *const units[] = {"", "k", "m", "g"};
    size_t unit = 0;
    for (; is_size && value > 0 && value % 1024 == 0 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1024;
    return label_of("%" PRId64 "%s", value, units[unit]);
}

struct flag_text setting_text(const char *name, bool is_switch, int64_t value) {
    struct flag_text flag;
    if (is_switch)
        snprintf(flag.text, sizeof flag.text, "-XX:%c%s", value ? '+' : '-', name);
    else
        snprintf(flag.text, sizeof flag.text, "-XX:%s=%s", name,
                 amount_label(value, value % MB == 0).text);
    return flag;
}

struct flag_text flag_text(enum flag flag, int64_t value) {
    const struct flag_info *info = &flag_infos[flag];
    if (!info->prefix) return setting_text(info->name, info->type == SWITCH, value);
    struct flag_text typed;
    snprintf(typed.text, sizeof typed.text, "%s%s", info->prefix,
             amount_label(value, info->type == BYTES).text);
    return typed;
}
