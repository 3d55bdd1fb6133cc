#include "internal/probes.h"

#include <stdio.h>

tn_thread *start_steered(struct fixture *f, const char *flags) {
    const char *no_cycles = "";
    if (f->collector == G1) no_cycles = "-XX:InitiatingHeapOccupancyPercent=100";
    if (f->collector == CMS)
        no_cycles = "-XX:+UseCMSInitiatingOccupancyOnly -XX:CMSInitiatingOccupancyFraction=100";
    char all[768];
    snprintf(all, sizeof all, VERIFY "-XX:+VerifyDuringGC %s %s", no_cycles, flags);
    return start(f, all);
}

const enum tn_breakpoint *breakpoints_of(const struct fixture *f) {
    static const enum tn_breakpoint g1[] = {
        TN_AT_ROOT_REGION_SCAN, TN_AT_MARK_START, TN_AT_MARK_END, TN_AT_REMARK,
        TN_AT_AFTER_REMARK,     TN_AT_CLEANUP,    TN_AT_NOTHING};
    static const enum tn_breakpoint cms[] = {TN_AT_MARK_START, TN_AT_MARK_END,     TN_AT_PRECLEAN,
                                             TN_AT_REMARK,     TN_AT_AFTER_REMARK, TN_AT_CLEANUP,
                                             TN_AT_NOTHING};
    return f->collector == G1 ? g1 : cms;
}

void await_hold(struct fixture *f) {
    tn_blocking_enter(f->t);
    tn_breakpoint_await(&f->heap->probes);
    tn_blocking_leave(f->t);
}

void start_cycle_and_hold(struct fixture *f, enum tn_breakpoint point) {
    tn_breakpoint_set(&f->heap->probes, point);
    tn_collect(f->t, TN_COLLECT_START_CYCLE);
    await_hold(f);
}

void run_to(struct fixture *f, enum tn_breakpoint point) {
    tn_breakpoint_set(&f->heap->probes, point);
    await_hold(f);
}

void finish_cycle(struct fixture *f) {
    struct tn_cycle *cycle = f->heap->gc->cycle;
    uint64_t begun = cycle->begun;
    tn_breakpoint_set(&f->heap->probes, TN_AT_NOTHING);
    tn_blocking_enter(f->t);
    tn_cycle_await(cycle, begun, TN_NEVER);
    tn_blocking_leave(f->t);
}

bool is_young(const struct fixture *f, const void *object) {
    return tn_attributes_at(&f->heap->gc->memory, (uintptr_t)object) & TN_YOUNG;
}

bool is_marked(const struct fixture *f, const void *object) {
    return tn_is_marked(&f->heap->gc->memory, (uintptr_t)object);
}
