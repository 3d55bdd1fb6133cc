#include "study/plan.h"

#include <string.h>

#define MB (INT64_C(1) << 20)
enum { HEAP_PERCENT_OF_MEMORY = 75 };

void plan_start(struct plan *plan, const struct jvm *jvm, const struct names *names) {
    *plan = (struct plan){
        .jvm = jvm,
        .names = names,
        .target = {jvm->collector, jvm_versions(jvm, names), jvm_is_tenure(jvm, names)}};
}

int64_t plan_current(const struct plan *plan, enum flag flag) {
    const struct flag_info *info = &flag_infos[flag];
    if (flag == FLAG_MAX_HEAP && heap_limit_kb(plan->jvm) > 0)
        return least(heap_limit_kb(plan->jvm), INT64_C(1) << 40) * 1024;
    int64_t value = jvm_setting(plan->jvm, plan->names, info->name);
    if (value != ABSENT) return value;
    if (info->on_since && plan->target.jdks.since >= info->on_since) return true;
    return info->default_value ? info->default_value : ABSENT;
}

int64_t plan_outcome(const struct plan *plan, enum flag flag) {
    return plan->of[flag].direction ? plan->of[flag].value : plan_current(plan, flag);
}

/* To whole megabytes with three significant bits, such as 640m or 7g. */
static int64_t rounded_size(int64_t bytes, enum direction direction) {
    int64_t step = MB;
    while (bytes / step >= 8) step *= 2;
    return greatest(1, direction == UP ? (bytes + step - 1) / step : bytes / step) * step;
}

int64_t plan_heap_ceiling(const struct plan *plan) {
    int64_t memory_kb = plan->jvm->memory_kb;
    int64_t mb = memory_kb / 1024 * HEAP_PERCENT_OF_MEMORY / 100;
    return memory_kb ? (mb > 1024 ? mb / 128 * 128 : mb) * MB : INT64_MAX;
}

static int64_t fitted(const struct plan *plan, enum flag flag, enum direction direction,
                      int64_t value) {
    if (flag_infos[flag].type != BYTES) return value;
    int64_t heap = plan_outcome(plan, FLAG_MAX_HEAP);
    value = rounded_size(value, flag == FLAG_MAX_HEAP ? UP : direction);
    if (flag == FLAG_MAX_HEAP) return least(value, plan_heap_ceiling(plan));
    if (flag == FLAG_INITIAL_HEAP && heap > 0)
        return least(least(value, heap / MB * MB), plan_heap_ceiling(plan));
    if (flag == FLAG_YOUNG_SIZE && heap > 0) return least(value, rounded_size(heap / 3 * 2, DOWN));
    return value;
}

static bool switch_to_g1(struct plan *plan) {
    struct target g1 = plan->target;
    g1.collector = COLLECTOR_G1;
    for (enum flag flag = NO_FLAG + 1; flag < FLAG_COUNT; flag++)
        if (plan->of[flag].direction && !target_has_flag(&g1, flag)) return false;
    plan->target = g1;
    return true;
}

bool plan_propose(struct plan *plan, enum flag flag, enum direction direction, int64_t value) {
    struct target before = plan->target;
    before.collector = plan->jvm->collector;
    if (value < 0 || plan->of[flag].direction == -direction ||
        !target_has_flag(&plan->target, flag) || !target_has_flag(&before, flag))
        return false;
    value = fitted(plan, flag, direction, value);
    int64_t outcome = plan_outcome(plan, flag);
    /* A size that moves by under a tenth is not worth a restart. */
    int64_t margin = flag_infos[flag].type == BYTES ? outcome / 10 : 0;
    if (flag_infos[flag].type == BYTES && value == 0) return false;
    if (outcome != ABSENT && (value - outcome) * direction <= margin)
        return plan->of[flag].direction != 0;
    if (flag == FLAG_USE_G1 && !switch_to_g1(plan)) return false;
    plan->of[flag].direction = direction;
    plan->of[flag].value = value;
    return true;
}

static void force(struct plan *plan, enum flag flag, enum direction direction, int64_t value) {
    plan->of[flag].direction = direction;
    plan->of[flag].value = value;
}

/* A JVM refuses to start if its old -Xms is above a new -Xmx, or a worker count is out of line. */
static void reconcile(struct plan *plan) {
    int64_t heap = plan_outcome(plan, FLAG_MAX_HEAP);
    int64_t initial = plan_outcome(plan, FLAG_INITIAL_HEAP);
    if (plan->of[FLAG_MAX_HEAP].direction == DOWN) {
        if (initial == ABSENT || initial > heap) force(plan, FLAG_INITIAL_HEAP, DOWN, heap);
        if (plan_outcome(plan, FLAG_YOUNG_SIZE) > heap / 2 &&
            target_has_flag(&plan->target, FLAG_YOUNG_SIZE))
            force(plan, FLAG_YOUNG_SIZE, DOWN, rounded_size(heap / 3, DOWN));
    }
    int64_t young = plan->of[FLAG_YOUNG_SIZE].direction == UP ? plan->of[FLAG_YOUNG_SIZE].value : 0;
    if (young > 0 && initial != ABSENT && initial < young + young / 2)
        force(plan, FLAG_INITIAL_HEAP, UP,
              fitted(plan, FLAG_INITIAL_HEAP, UP, young + greatest(initial, young / 2)));
    int64_t workers = plan_outcome(plan, FLAG_PARALLEL_THREADS);
    if (plan->of[FLAG_PARALLEL_THREADS].direction == DOWN &&
        plan_outcome(plan, FLAG_CONCURRENT_THREADS) > workers)
        force(plan, FLAG_CONCURRENT_THREADS, DOWN, workers);
}

/* A JVM refuses two collectors, so the old one's flags are turned off. */
static void add_old_collector(const struct plan *plan, text_list *flags) {
    static const struct {
        const char *name;
        enum collector collector; /* that may be in use by it though the log does not say so */
    } selectors[] = {{"UseSerialGC", COLLECTOR_SERIAL},
                     {"UseParallelGC", COLLECTOR_PARALLEL},
                     {"UseParallelOldGC", COLLECTOR_COUNT},
                     {"UseConcMarkSweepGC", COLLECTOR_CMS},
                     {"UseParNewGC", COLLECTOR_COUNT}};
    enum collector old = plan->jvm->collector;
    for (size_t i = 0; i < COUNT_OF(selectors); i++) {
        bool is_implied = old == selectors[i].collector ||
                          (old == COLLECTOR_UNKNOWN && selectors[i].collector < COLLECTOR_CMS);
        if (is_implied || jvm_setting(plan->jvm, plan->names, selectors[i].name) > 0)
            PUSH(*flags, text_of("-XX:-%s", selectors[i].name));
    }
}

text_list plan_finish(struct plan *plan) {
    text_list flags = {0};
    reconcile(plan);
    if (plan->of[FLAG_USE_G1].direction) add_old_collector(plan, &flags);
    for (enum flag flag = NO_FLAG + 1; flag < FLAG_COUNT; flag++) {
        if (!plan->of[flag].direction) continue;
        if (flag_infos[flag].unlock) PUSH(flags, text_of("%s", flag_infos[flag].unlock));
        PUSH(flags, text_of("%s", flag_text(flag, plan->of[flag].value).text));
    }
    return flags;
}
