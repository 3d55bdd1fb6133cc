/* Checking flags against each other, and deriving those not given, as HotSpot 8 does. */
#include <inttypes.h>

#include "flags/steps.h"

#define PAGE (4 * TN_KB) /* fixed, so that flags are the same on every machine */

static bool choose_collector(struct tn_flags *f, tn_error *error) {
    /* One name from each family; flags of one family go together. */
    const char *named[4];
    size_t count = 0;
    if (f->UseSerialGC) named[count++] = "UseSerialGC";
    if (f->UseParallelGC || f->UseParallelOldGC)
        named[count++] = f->UseParallelGC ? "UseParallelGC" : "UseParallelOldGC";
    if (f->UseConcMarkSweepGC || f->UseParNewGC)
        named[count++] = f->UseConcMarkSweepGC ? "UseConcMarkSweepGC" : "UseParNewGC";
    if (f->UseG1GC) named[count++] = "UseG1GC";
    if (count > 1)
        return TN_REFUSE(error, "-XX:+%s and -XX:+%s select conflicting collectors; name only one",
                         named[0], named[1]);
    if (count == 0) {
        if (!TN_FLAG_GIVEN(f, UseG1GC))
            TN_DERIVE(f, UseG1GC, true, "no collector is named");
        else if (!TN_FLAG_GIVEN(f, UseParallelGC))
            TN_DERIVE(f, UseParallelGC, true, "G1 is turned off");
        else if (!TN_FLAG_GIVEN(f, UseSerialGC))
            TN_DERIVE(f, UseSerialGC, true, "G1 and Parallel are turned off");
        else
            return TN_REFUSE(error, "G1, Parallel and Serial are all turned off; name a collector");
    }
    if (f->UseParallelOldGC && !f->UseParallelGC)
        TN_DERIVE(f, UseParallelGC, true, "follows UseParallelOldGC");
    if (f->UseParallelGC) TN_PREFER(f, UseParallelOldGC, true, "follows UseParallelGC");
    if (f->UseConcMarkSweepGC) TN_PREFER(f, UseParNewGC, true, "follows UseConcMarkSweepGC");
    f->collector = f->UseG1GC              ? TN_G1
                   : f->UseConcMarkSweepGC ? TN_CMS
                   : f->UseParallelGC      ? TN_PARALLEL
                                           : TN_SERIAL;
    return true;
}

static void warn_of_idle_flags(struct tn_flags *f) {
    for (enum tn_flag_id id = 0; id < TN_FLAG_COUNT; id++) {
        if (!f->given[id] || tn_flag_read(f, id).has_effect) continue;
        const struct tn_flag_spec *spec = &tn_flag_specs[id];
        if (!spec->scope)
            tn_flags_warn(f, "%s has no effect in Tenure", spec->name);
        else
            tn_flags_warn(f, "%s has no effect with %s", spec->name, tn_collector_title(f));
    }
}

static bool check_order(const struct tn_flags *f, enum tn_flag_id low, enum tn_flag_id high,
                        tn_error *error) {
    tn_flag a = tn_flag_read(f, low), b = tn_flag_read(f, high);
    return a.number <= b.number ||
           TN_REFUSE(error, "%s (%" PRIu64 ") must not be more than %s (%" PRIu64 ")", a.name,
                     a.number, b.name, b.number);
}

static bool check_bounds(struct tn_flags *f, tn_error *error) {
    if (f->collector != TN_G1 && !f->NewRatio)
        return TN_REFUSE(error, "NewRatio must be at least 1");
    if (!f->SurvivorRatio) return TN_REFUSE(error, "SurvivorRatio must be at least 1");
    if (!check_order(f, TN_FLAG_MinHeapFreeRatio, TN_FLAG_MaxHeapFreeRatio, error)) return false;
    TN_ADJUST(f, MinHeapFreeRatio, tn_min(f->MinHeapFreeRatio, 99), "a heap cannot be all free");
    if (f->InitialTenuringThreshold > f->MaxTenuringThreshold)
        TN_PREFER(f, InitialTenuringThreshold, f->MaxTenuringThreshold,
                  "at most MaxTenuringThreshold");
    return check_order(f, TN_FLAG_InitialTenuringThreshold, TN_FLAG_MaxTenuringThreshold, error) &&
           check_order(f, TN_FLAG_MinMetaspaceFreeRatio, TN_FLAG_MaxMetaspaceFreeRatio, error);
}

/* Threads */

static bool has_workers(const struct tn_flags *f) {
    return f->UseParNewGC || f->UseParallelGC || f->UseG1GC;
}

static bool need_cpu_count(const struct tn_flags *f) {
    return has_workers(f) && !TN_FLAG_GIVEN(f, ParallelGCThreads) && f->ActiveProcessorCount <= 0;
}

static bool count_workers(struct tn_flags *f, size_t machine_cpus, tn_error *error) {
    if (!has_workers(f)) return true;
    size_t cpus = f->ActiveProcessorCount > 0 ? (size_t)f->ActiveProcessorCount : machine_cpus;
    if (TN_FLAG_GIVEN(f, ParallelGCThreads))
        TN_PREFER(f, UseDynamicNumberOfGCThreads, false, "ParallelGCThreads is given");
    else if (cpus <= 8)
        TN_DERIVE(f, ParallelGCThreads, cpus, "one for each CPU");
    else
        TN_DERIVE(f, ParallelGCThreads, tn_min(8 + (cpus - 8) * 5 / 8, TN_MOST_THREADS),
                  "8, and 5/8 of the CPUs beyond 8");
    return f->ParallelGCThreads ||
           TN_REFUSE(error, "ParallelGCThreads must be at least 1 with %s", tn_collector_title(f));
}

/* Each collector's own */

static void tune_parallel(struct tn_flags *f) {
    if (f->UseAdaptiveSizePolicy) {
        TN_PREFER(f, MinHeapFreeRatio, 0, "adaptive sizing decides");
        TN_PREFER(f, MaxHeapFreeRatio, 100, "adaptive sizing decides");
    }
    if (TN_FLAG_GIVEN(f, SurvivorRatio)) {
        TN_PREFER(f, InitialSurvivorRatio, f->SurvivorRatio + 2, "SurvivorRatio + 2");
        TN_PREFER(f, MinSurvivorRatio, f->SurvivorRatio + 2, "SurvivorRatio + 2");
    }
    TN_ADJUST(f, InitialSurvivorRatio, tn_max(f->InitialSurvivorRatio, 3), "at least 3");
    TN_ADJUST(f, MinSurvivorRatio, tn_max(f->MinSurvivorRatio, 3), "at least 3");
    if (f->GCTimeLimit == 100) TN_DERIVE(f, UseGCOverheadLimit, false, "GCTimeLimit is 100");
}

static void tune_cms(struct tn_flags *f) {
    if (!TN_FLAG_GIVEN(f, SurvivorRatio)) TN_PREFER(f, MaxTenuringThreshold, 6, "CMS's default");
    if (!f->MaxTenuringThreshold)
        TN_PREFER(f, SurvivorRatio, 1024, "nothing stays in a survivor space");
    if (f->ExplicitGCInvokesConcurrentAndUnloadsClasses)
        TN_DERIVE(f, ExplicitGCInvokesConcurrent, true,
                  "follows ExplicitGCInvokesConcurrentAndUnloadsClasses");
    TN_PREFER(f, ConcGCThreads, (f->ParallelGCThreads + 3) / 4, "(ParallelGCThreads + 3) / 4");
    if (f->ConcGCThreads <= 1 && f->CMSConcurrentMTEnabled)
        TN_DERIVE(f, CMSConcurrentMTEnabled, false, "one thread marks");
    if (!f->CMSConcurrentMTEnabled) TN_DERIVE(f, ConcGCThreads, 0, "the CMS thread marks alone");
    if (f->CMSIncrementalMode)
        TN_PREFER(f, CMSInitiatingOccupancyFraction, 1,
                  "incremental mode runs cycles all the time");
}

static bool set_g1_pause_goal(struct tn_flags *f, tn_error *error) {
    if (TN_FLAG_GIVEN(f, GCPauseIntervalMillis) && !TN_FLAG_GIVEN(f, MaxGCPauseMillis))
        return TN_REFUSE(error, "GCPauseIntervalMillis needs MaxGCPauseMillis");
    TN_PREFER(f, MaxGCPauseMillis, 200, "G1's default");
    if (!f->MaxGCPauseMillis) return TN_REFUSE(error, "MaxGCPauseMillis must be at least 1");
    TN_PREFER(f, GCPauseIntervalMillis, f->MaxGCPauseMillis + 1, "MaxGCPauseMillis + 1");
    return f->MaxGCPauseMillis < f->GCPauseIntervalMillis ||
           TN_REFUSE(error, "MaxGCPauseMillis must be less than GCPauseIntervalMillis");
}

static bool tune_g1(struct tn_flags *f, tn_error *error) {
    if (!TN_FLAG_GIVEN(f, GCTimeRatio) || !f->GCTimeRatio)
        TN_DERIVE(f, GCTimeRatio, 9, "G1's default");
    if (!f->ConcGCThreads)
        TN_DERIVE(f, ConcGCThreads, tn_max((f->ParallelGCThreads + 2) / 4, 1),
                  "(ParallelGCThreads + 2) / 4, and at least 1");
    TN_PREFER(f, G1ConcRefinementThreads, f->ParallelGCThreads, "follows ParallelGCThreads");
    return set_g1_pause_goal(f, error) &&
           check_order(f, TN_FLAG_ConcGCThreads, TN_FLAG_ParallelGCThreads, error) &&
           check_order(f, TN_FLAG_G1NewSizePercent, TN_FLAG_G1MaxNewSizePercent, error);
}

static bool tune_collector(struct tn_flags *f, tn_error *error) {
    if (f->CMSIncrementalMode && f->collector != TN_CMS)
        return TN_REFUSE(error, "CMSIncrementalMode needs -XX:+UseConcMarkSweepGC");
    if (f->UseParNewGC && f->AlwaysTenure)
        TN_ADJUST(f, MaxTenuringThreshold, 0, "follows AlwaysTenure");
    if (f->collector == TN_PARALLEL) tune_parallel(f);
    if (f->collector == TN_CMS) tune_cms(f);
    return f->collector != TN_G1 || tune_g1(f, error);
}

/* Metaspace and logs */

static size_t whole_pages(size_t bytes) { return tn_max(tn_align_down(bytes, PAGE), PAGE); }

/* The boot loader's first chunks must fit beside the class space. */
static bool fit_class_space(struct tn_flags *f, tn_error *error) {
    size_t boot = 2 * f->InitialBootClassLoaderMetaspaceSize;
    if (boot >= f->MaxMetaspaceSize)
        return TN_REFUSE(error,
                         "MaxMetaspaceSize (%s) is too small: it must be more than twice "
                         "InitialBootClassLoaderMetaspaceSize (%s)",
                         tn_size_text(f->MaxMetaspaceSize).text, tn_size_text(boot / 2).text);
    TN_ADJUST(f, CompressedClassSpaceSize,
              tn_min(f->CompressedClassSpaceSize, f->MaxMetaspaceSize - boot),
              "MaxMetaspaceSize less twice InitialBootClassLoaderMetaspaceSize");
    return true;
}

static bool size_metaspace(struct tn_flags *f, tn_error *error) {
    if (!f->ClassUnloading) {
        TN_DERIVE(f, ClassUnloadingWithConcurrentMark, false, "ClassUnloading is off");
        TN_DERIVE(f, CMSClassUnloadingEnabled, false, "ClassUnloading is off");
    }
    TN_ROUND(f, MaxMetaspaceSize, whole_pages(f->MaxMetaspaceSize));
    TN_ADJUST(f, MetaspaceSize, tn_min(f->MetaspaceSize, f->MaxMetaspaceSize),
              "at most MaxMetaspaceSize");
    TN_ROUND(f, MetaspaceSize, whole_pages(f->MetaspaceSize));
    if (f->MetaspaceSize < 256 * TN_KB)
        return TN_REFUSE(error, "%s is too small: it must be at least 256K",
                         f->MaxMetaspaceSize < 256 * TN_KB ? "MaxMetaspaceSize" : "MetaspaceSize");
    size_t affordable = whole_pages(tn_max(tn_address_space_left() / 16, TN_MB));
    if (!TN_FLAG_GIVEN(f, CompressedClassSpaceSize))
        TN_ADJUST(f, CompressedClassSpaceSize, tn_min(f->CompressedClassSpaceSize, affordable),
                  "1/16 of what the limits on address space and data leave");
    TN_ROUND(f, CompressedClassSpaceSize, whole_pages(f->CompressedClassSpaceSize));
    f->type_space_bytes = f->UseCompressedClassPointers ? f->CompressedClassSpaceSize
                                                        : tn_min(f->MaxMetaspaceSize, affordable);
    return !f->UseCompressedClassPointers || fit_class_space(f, error);
}

static void settle_logs(struct tn_flags *f) {
    if (f->PrintGCDetails && !f->PrintGC) TN_DERIVE(f, PrintGC, true, "follows PrintGCDetails");
    if (f->UsePerfData && f->PerfDisableSharedMem)
        TN_DERIVE(f, UsePerfData, false, "PerfDisableSharedMem is on");
    if (f->UseGCLogFileRotation && !(f->log_path && f->NumberOfGCLogFiles)) {
        tn_flags_warn(f, "log rotation is turned off: it needs -Xloggc:FILE and "
                         "-XX:NumberOfGCLogFiles=N, with N at least 1");
        TN_DERIVE(f, UseGCLogFileRotation, false, "needs -Xloggc and NumberOfGCLogFiles");
    }
    if (f->UseGCLogFileRotation && f->GCLogFileSize && f->GCLogFileSize < 8 * TN_KB) {
        tn_flags_warn(f, "GCLogFileSize is raised to its minimum, 8K");
        TN_DERIVE(f, GCLogFileSize, 8 * TN_KB, "at least 8K");
    }
}

static void settle_checks(struct tn_flags *f) {
    if (!f->VerifyEmbedding) return;
    const char *why = "follows VerifyEmbedding";
    TN_PREFER(f, VerifyBeforeGC, true, why);
    TN_PREFER(f, VerifyAfterGC, true, why);
    if (f->collector == TN_CMS || f->collector == TN_G1) TN_PREFER(f, VerifyDuringGC, true, why);
    TN_PREFER(f, ScavengeALot, true, why);
    if (f->ScavengeALot) TN_PREFER(f, FullGCALot, true, why);
    TN_PREFER(f, SafepointTimeout, true, why);
}

bool tn_flags_derive(struct tn_flags *f, tn_error *error) {
    if (!choose_collector(f, error) || !check_bounds(f, error)) return false;
    warn_of_idle_flags(f);
    settle_logs(f);
    settle_checks(f);
    tn_flags_choose_sizing(f);
    /* Asking the system is most of the cost of all this, so ask only for what is needed. */
    struct tn_limits machine = tn_limits_read((struct tn_limits_query){
        .memory = tn_flags_need_memory_size(f),
        .cpus = need_cpu_count(f),
        .cgroup_root = f->UseContainerSupport ? "" : NULL,
    });
    if (!count_workers(f, machine.cpus, error) || !tune_collector(f, error) ||
        !tn_flags_size_heap(f, machine.memory_bytes, error))
        return false;
    tn_flags_settle_sizing(f);
    tn_flags_choose_modes(f);
    return size_metaspace(f, error);
}
