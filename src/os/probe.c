#include "os/probe.h"

#include <stdlib.h>
#include <string.h>

void tn_probes_init(struct tn_probes *probes) {
    tn_mutex_init(&probes->lock);
    tn_condition_init(&probes->changed);
    probes->wanted = probes->held_at = TN_AT_NOTHING;
}

void tn_fault_arm(struct tn_probes *probes, enum tn_fault fault, struct tn_fault_plan plan) {
    tn_lock(&probes->lock);
    probes->faults[fault].attempts = probes->faults[fault].fired = 0;
    probes->faults[fault].plan.for_good = plan.for_good;
    tn_store_relaxed(&probes->faults[fault].plan.nth, plan.nth);
    tn_unlock(&probes->lock);
}

uint64_t tn_fault_fired(struct tn_probes *probes, enum tn_fault fault) {
    tn_lock(&probes->lock);
    uint64_t fired = probes->faults[fault].fired;
    tn_unlock(&probes->lock);
    return fired;
}

bool tn_fault(struct tn_probes *probes, enum tn_fault fault) {
    if (TN_LIKELY(!tn_fault_is_armed(probes, fault))) return false;
    tn_lock(&probes->lock);
    struct tn_fault_plan plan = probes->faults[fault].plan;
    uint64_t attempt = ++probes->faults[fault].attempts;
    bool fails = plan.nth && (plan.for_good ? attempt >= plan.nth : attempt == plan.nth);
    probes->faults[fault].fired += fails;
    tn_unlock(&probes->lock);
    return fails;
}

void *tn_calloc(struct tn_probes *probes, size_t count, size_t bytes) {
    size_t total;
    if (tn_fault(probes, TN_FAULT_MALLOC) || __builtin_mul_overflow(count, bytes, &total))
        return NULL;
    if (bytes % TN_CACHE_LINE) return calloc(count, bytes);
    void *memory = aligned_alloc(TN_CACHE_LINE, total);
    return memory ? memset(memory, 0, total) : NULL;
}

void tn_breakpoint_set(struct tn_probes *probes, enum tn_breakpoint point) {
    tn_lock(&probes->lock);
    tn_store_relaxed(&probes->wanted, point);
    probes->held_at = TN_AT_NOTHING;
    tn_wake_all(&probes->changed);
    tn_unlock(&probes->lock);
}

void tn_breakpoint_await(struct tn_probes *probes) {
    tn_lock(&probes->lock);
    while (probes->held_at != probes->wanted) tn_wait(&probes->changed, &probes->lock);
    tn_unlock(&probes->lock);
}

void tn_breakpoint_hold(struct tn_probes *probes, enum tn_breakpoint point) {
    tn_lock(&probes->lock);
    if (probes->wanted == point) {
        probes->held_at = point;
        tn_wake_all(&probes->changed);
        while (probes->held_at == point) tn_wait(&probes->changed, &probes->lock);
    }
    tn_unlock(&probes->lock);
}
