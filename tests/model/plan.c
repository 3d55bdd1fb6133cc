/* Draws a run's collector, flags and heap from its seed. The values are those that make rare paths
 * common: small heaps, early marking, tiny stacks and forced failures. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "model.h"

const char *const collector_names[] = {"serial", "parallel", "cms", "g1"};

struct drawing {
    struct plan plan;
    struct dice dice;
    int heap_mb;
    bool follows;  /* FollowLiveData */
    bool is_paced; /* and no threshold is given for marking */
};

/* Adds the flags in one run of `odds`, and says whether it did. */
static __attribute__((format(printf, 3, 4))) bool flag(struct drawing *d, size_t odds,
                                                       const char *format, ...) {
    if (!one_in(&d->dice, odds)) return false;
    char *end = strchr(d->plan.flags, '\0');
    *end++ = ' ';
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(end, d->plan.flags + sizeof d->plan.flags - end, format, arguments);
    va_end(arguments);
    return true;
}

#define FLAG(d, odds, format, ...) flag(d, odds, format, ONE_OF(&(d)->dice, __VA_ARGS__))

static void draw_failures(struct drawing *d, const char *what) {
    if (!flag(d, 4, "-XX:+%sFailureALot", what)) return;
    flag(d, 1, "-XX:%sFailureALotInterval=%d", what, ONE_OF(&d->dice, 1, 3, 10));
    flag(d, 1, "-XX:%sFailureALotCount=%d", what, ONE_OF(&d->dice, 1, 7, 100, 1000));
}

static void draw_generations(struct drawing *d) {
    if (!FLAG(d, 2, "-Xmn%dm", 2, 2, 3, 4)) FLAG(d, 3, "-XX:NewRatio=%d", 2, 3, 7);
    FLAG(d, 3, "-XX:SurvivorRatio=%d", 1, 2, 6, 30);
    draw_failures(d, "Promotion");
    if (d->plan.collector != PARALLEL) FLAG(d, 4, "-XX:PretenureSizeThreshold=%d", 64, 1024, 65536);
}

static void draw_serial(struct drawing *d) {
    if (!flag(d, 5, "-XX:+UseParNewGC")) flag(d, 1, "-XX:+UseSerialGC");
    draw_generations(d);
}

static void draw_parallel(struct drawing *d) {
    flag(d, 1, "-XX:+UseParallelGC");
    flag(d, 5, "-XX:-UseParallelOldGC");
    if (!d->follows) flag(d, 4, "-XX:-UseAdaptiveSizePolicy");
    FLAG(d, 4, "-XX:MaxGCPauseMillis=%d", 1, 10);
    if (!d->follows) FLAG(d, 4, "-XX:GCTimeRatio=%d", 1, 9);
    draw_generations(d);
}

static void draw_cms(struct drawing *d) {
    flag(d, 1, "-XX:+UseConcMarkSweepGC");
    flag(d, 6, "-XX:-UseParNewGC");
    if (!d->is_paced) {
        FLAG(d, 1, "-XX:CMSInitiatingOccupancyFraction=%d", 0, 5, 20, 60);
        flag(d, 2, "-XX:+UseCMSInitiatingOccupancyOnly");
    }
    FLAG(d, 1, "-XX:CMSMaxAbortablePrecleanTime=%d", 0, 5, 20);
    FLAG(d, 3, "-XX:CMSScheduleRemarkEdenSizeThreshold=%dk", 0, 256);
    FLAG(d, 2, "-XX:CMSWaitDuration=%d", 1, 20);
    flag(d, 4, "-XX:+CMSScavengeBeforeRemark");
    FLAG(d, 2, "-XX:CMSAbortablePrecleanWaitMillis=%d", 0, 1);
    flag(d, 8, "-XX:-CMSPrecleaningEnabled");
    flag(d, 8, "-XX:-CMSParallelRemarkEnabled -XX:-CMSParallelInitialMarkEnabled");
    flag(d, 8, "-XX:-CMSClassUnloadingEnabled");
    flag(d, 10, "-XX:+CMSIncrementalMode");
    if (flag(d, 8, "-XX:-UseCMSCompactAtFullCollection") ||
        FLAG(d, 8, "-XX:CMSFullGCsBeforeCompaction=%d", 1, 3))
        d->plan.exact_fulls = false;
    draw_generations(d);
}

static void draw_g1(struct drawing *d) {
    if (d->heap_mb >= 32 && one_in(&d->dice, 3)) d->plan.region_bytes *= 2;
    flag(d, 1, "-XX:+UseG1GC -XX:G1HeapRegionSize=%zum", d->plan.region_bytes / MB);
    flag(d, 1, "-XX:+UnlockExperimentalVMOptions");
    if (!FLAG(d, 2, "-Xmn%dm", 2, 4)) FLAG(d, 2, "-XX:G1MaxNewSizePercent=%d", 10, 25);
    if (!d->is_paced) FLAG(d, 1, "-XX:InitiatingHeapOccupancyPercent=%d", 0, 0, 5, 20, 45);
    if (d->plan.seed % 2 == 0) { /* otherwise promotion fills holes */
        FLAG(d, 1, "-XX:G1HeapWastePercent=%d", 0, 0, 1, 5);
        FLAG(d, 2, "-XX:G1MixedGCLiveThresholdPercent=%d", 65, 100, 100);
        FLAG(d, 3, "-XX:G1MixedGCCountTarget=%d", 1, 3);
        FLAG(d, 3, "-XX:G1OldCSetRegionThresholdPercent=%d", 1, 50);
    }
    if (d->plan.seed % 3 == 2) flag(d, 1, "-XX:+G1PromoteUntracedALot");
    FLAG(d, 3, "-XX:MaxGCPauseMillis=%d", 1, 2, 10);
    draw_failures(d, "G1Evacuation");
    FLAG(d, 2, "-XX:G1RSetUpdatingPauseTimePercent=%d", 0, 1);
    flag(d, 8, "-XX:G1ConcRefinementThreads=0");
    flag(d, 8, "-XX:-ClassUnloadingWithConcurrentMark");
    FLAG(d, 10, "-XX:G1PeriodicGCInterval=%d", 5, 50);
    flag(d, 8, "-XX:-G1EagerReclaimHumongousObjects");
}

static void draw_sizing(struct drawing *d) {
    flag(d, 1, "-Xmx%dm", d->heap_mb);
    if (d->follows) {
        flag(d, 1, "-Xms6m");
        FLAG(d, 2, "-XX:HeapHeadroomPercent=%d", 10, 30, 400);
        FLAG(d, 4, "-XX:SoftMaxHeapSize=%dm", 2, 8);
    } else {
        flag(d, 1, "-XX:-FollowLiveData -Xms%dm", one_in(&d->dice, 2) ? d->heap_mb : 8);
        FLAG(d, 4, "-XX:MinHeapFreeRatio=5 -XX:MaxHeapFreeRatio=%d", 10, 30);
    }
}

/* Such a run has many threads and workers. They are slow on a small machine, and so are few. */
static bool is_crowded(uint64_t seed) { return seed % 25 == 24; }

static void draw_common(struct drawing *d) {
    draw_sizing(d);
    int workers = is_crowded(d->plan.seed) ? ONE_OF(&d->dice, 16, 33, 64, 64)
                                           : ONE_OF(&d->dice, 1, 2, 2, 3, 7);
    if (!strstr(d->plan.flags, "UseSerialGC")) flag(d, 1, "-XX:ParallelGCThreads=%d", workers);
    if (d->plan.collector >= CMS) {
        flag(d, 2, "-XX:ConcGCThreads=%zu", 1 + below(&d->dice, workers));
        flag(d, 2, "-XX:+ExplicitGCInvokesConcurrent");
        flag(d, 3, "-XX:+VerifyDuringGC");
    }
    FLAG(d, 1, "-XX:MaxTenuringThreshold=%d", 0, 1, 1, 2, 3, 15);
    FLAG(d, 4, "-XX:TargetSurvivorRatio=%d", 5, 100);
    FLAG(d, 8, "-XX:TLABSize=%dk", 2, 64);
    FLAG(d, 4, "-XX:MarkStackSize=%d", 1, 16, 1024);
    FLAG(d, 2, "-XX:SoftRefLRUPolicyMSPerMB=%d", 0, 1);
    FLAG(d, 4, "-XX:MetaspaceSize=%dk", 256, 1024);
    flag(d, 1, "-XX:MaxMetaspaceSize=64m -XX:InitialBootClassLoaderMetaspaceSize=64k");
    FLAG(d, 1, "-XX:MaxDirectMemorySize=%dm", 4, 1024);
    flag(d, 10, "-XX:-UseTLAB");
    flag(d, 8, "-XX:-UseCompressedClassPointers");
    flag(d, 10, "-XX:+DisableExplicitGC");
    flag(d, 5, "-XX:+VerifyBeforeGC");
    flag(d, 4, "-XX:+VerifyAfterGC");
    if (!FLAG(d, 8, "-XX:+ScavengeALot -XX:ScavengeALotInterval=%d", 300, 2000))
        FLAG(d, 12, "-XX:+FullGCALot -XX:FullGCALotInterval=%d", 1000, 5000);
    if (!strstr(d->plan.flags, "UseSerialGC")) flag(d, 2, "-XX:+UseDynamicNumberOfGCThreads");
}

static void draw_encoding(struct drawing *d) {
    /* Some tags are references, and some are not. */
    uint8_t tags = 1 + below(&d->dice, 254);
    switch (below(&d->dice, 4)) {
    case 0: d->plan.encoding_name = "plain"; break;
    case 1:
        d->plan.encoding_name = "low tags";
        d->plan.encoding = tn_encoding_low_tags(tags);
        break;
    case 2:
        d->plan.encoding_name = "NaN boxing";
        d->plan.encoding = tn_encoding_nan_boxing((tags | 2) & ~1);
        break;
    default:
        d->plan.encoding_name = "high tags";
        d->plan.encoding = (tn_encoding){.match_mask = 1,
                                         .match_bits = 1,
                                         .address_mask = 0x00fffffffffffff8,
                                         .reference_tags = tags,
                                         .tag_shift = 61,
                                         .tag_mask = 7};
    }
}

struct plan draw_plan(uint64_t seed, enum collector collector) {
    struct drawing d = {.plan = {.seed = seed, .region_bytes = MB}, .dice = {seed}};
    /* Drawn even if it was chosen, so that naming the drawn collector gives the same run. */
    enum collector drawn = ONE_OF(&d.dice, SERIAL, PARALLEL, CMS, CMS, G1, G1);
    d.plan.collector = collector == ANY_COLLECTOR ? drawn : collector;
    d.plan.threads = 1 + below(&d.dice, USUAL_THREADS);
    if (is_crowded(seed)) d.plan.threads = ONE_OF(&d.dice, 16, 33, MAX_THREADS, MAX_THREADS);
    d.plan.conservative = one_in(&d.dice, 4);
    d.plan.compressed = !one_in(&d.dice, 4);
    d.plan.pins = one_in(&d.dice, 2);
    d.plan.finalizers = one_in(&d.dice, 2);
    d.plan.tight = one_in(&d.dice, 8);
    d.plan.exact_fulls = !d.plan.conservative;
    d.heap_mb = d.plan.tight ? ONE_OF(&d.dice, 8, 12) : ONE_OF(&d.dice, 12, 16, 16, 24, 32, 48);
    d.follows = one_in(&d.dice, 2);
    d.is_paced = d.follows && one_in(&d.dice, 2);
    draw_encoding(&d);
    static void (*const draw_collector[])(struct drawing *) = {draw_serial, draw_parallel, draw_cms,
                                                               draw_g1};
    draw_collector[d.plan.collector](&d);
    draw_common(&d);
    d.plan.fixes = d.plan.pins && one_in(&d.dice, 2);
    return d.plan;
}
