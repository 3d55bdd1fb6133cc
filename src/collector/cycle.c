#include "collector/cycle.h"

#include "os/clock.h"

static void reset_locks(struct tn_cycle *cycle) {
    tn_service_init(&cycle->thread);
    tn_mutex_init(&cycle->lock);
    tn_condition_init(&cycle->has_ended);
}

bool tn_cycle_init(struct tn_cycle *cycle, struct tn_collector *gc, void (*serve)(void *gc),
                   uint64_t period_ns) {
    cycle->usual_jobs = (unsigned)tn_max(gc->flags->ConcGCThreads, 1);
    unsigned most_jobs = (unsigned)tn_max(cycle->usual_jobs, gc->workers.size);
    gc->cycle = cycle;
    cycle->gc = gc;
    cycle->thread = (struct tn_service){.world = &gc->world,
                                        .name = "tenure-cycle",
                                        .serve = serve,
                                        .context = gc,
                                        .period_ns = period_ns};
    reset_locks(cycle);
    return tn_workers_init(&cycle->workers, &gc->world.own_threads, "tenure-mark",
                           gc->flags->modes.hurries_marking ? most_jobs : cycle->usual_jobs) &&
           tn_marker_init(&cycle->marker, &gc->world, &gc->memory, gc->memory.cycle_gray,
                          most_jobs);
}

static void close_cycle(void *argument) {
    struct tn_cycle *cycle = argument;
    cycle->closed = true;
    tn_cycle_abort(cycle);
}

void tn_cycle_destroy(struct tn_cycle *cycle) {
    if (!cycle->gc) return;
    struct tn_world *world = &cycle->gc->world;
    tn_world_join(world, NULL);
    tn_at_safepoint(world, NULL, NULL, close_cycle, cycle);
    tn_world_leave(world, NULL);
    tn_breakpoint_set(cycle->gc->probes, TN_AT_NOTHING); /* a thread that is held cannot end */
    tn_idle_watch_stop(&cycle->gc->idle); /* first, as it may be waiting for this thread */
    tn_service_stop(&cycle->thread);
    tn_workers_destroy(&cycle->workers);
    tn_marker_destroy(&cycle->marker);
}

void tn_cycle_after_fork(struct tn_cycle *cycle) {
    reset_locks(cycle);
    tn_workers_after_fork(&cycle->workers);
    cycle->gc->ops->abort_cycle(cycle->gc);
    cycle->active = false;
    cycle->ended = cycle->begun;
    cycle->awaited = 0;
}

bool tn_cycle_is_ready(struct tn_cycle *cycle) {
    return !tn_cycle_is_active(cycle) && !cycle->closed && tn_service_start(&cycle->thread);
}

void tn_cycle_begin(struct tn_cycle *cycle, uint64_t id, enum tn_cause cause,
                    struct tn_mark_scope scope) {
    TN_CHECK(!cycle->active);
    cycle->active = true;
    cycle->aborted = false;
    cycle->id = id;
    cycle->begun++;
    cycle->cause = cause;
    cycle->start_ns = tn_now_ns(cycle->gc) - cycle->gc->counts.pause_total_ns;
    cycle->work_ns = 0;
    cycle->external_growth = 0;
    cycle->first_occupancy = cycle->gc->sizing.history.now;
    scope.clear_soft_before_ms = cycle->gc->clear_soft_before_ms;
    cycle->gc->world.tracing = true;
    tn_marker_begin(&cycle->marker, scope);
    tn_service_signal(&cycle->thread);
}

bool tn_cycle_abort(struct tn_cycle *cycle) {
    if (!tn_cycle_is_live(cycle)) return false;
    cycle->aborted = true;
    cycle->gc->world.marking = cycle->gc->world.tracing = false;
    tn_abandon_references(&cycle->marker.tracer);
    tn_gray_clear(
        &cycle->marker.tasks.gray); /* before the heap can shrink: Invariant [committed] */
    tn_service_wake(&cycle->thread);
    return true;
}

bool tn_cycle_yield(struct tn_cycle *cycle) {
    tn_world_make_way(&cycle->gc->world);
    return !cycle->aborted;
}

/* Pauses during a sleep count as the sleep's. */
bool tn_cycle_sleep(struct tn_cycle *cycle, uint64_t ns) {
    struct tn_collector *gc = cycle->gc;
    uint64_t start_ns = tn_now_ns(gc), paused_ns = gc->counts.pause_total_ns;
    if (!cycle->aborted) tn_service_sleep(&cycle->thread, ns);
    cycle->inactive_ns -= (tn_now_ns(gc) - start_ns) - (gc->counts.pause_total_ns - paused_ns);
    return !cycle->aborted;
}

void tn_pass_breakpoint(struct tn_collector *gc, enum tn_breakpoint point) {
    if (TN_LIKELY(!tn_breakpoint_is_set(gc->probes, point))) return;
    tn_world_leave(&gc->world, NULL);
    tn_breakpoint_hold(gc->probes, point);
    tn_world_join(&gc->world, NULL);
}

bool tn_cycle_reach(struct tn_cycle *cycle, enum tn_breakpoint point) {
    if (!cycle->aborted) tn_pass_breakpoint(cycle->gc, point);
    return !cycle->aborted;
}

struct joined_job {
    struct tn_world *world;
    tn_job_fn *run;
    void *context;
};

static void run_joined(void *argument, unsigned job) {
    const struct joined_job *joined = argument;
    tn_world_join(joined->world, NULL);
    joined->run(joined->context, job);
    tn_world_leave(joined->world, NULL);
}

/* The caller leaves, as it would hold up a pause while it waited for the other jobs. */
void tn_run_beside_program(struct tn_collector *gc, struct tn_workers *pool, const char *name,
                           unsigned jobs, tn_job_fn *run, void *context) {
    tn_world_leave(&gc->world, NULL);
    tn_workers_run(pool, name, jobs, run_joined, &(struct joined_job){&gc->world, run, context});
    tn_world_join(&gc->world, NULL);
}

bool tn_cycle_mark(struct tn_cycle *cycle) {
    struct tn_marker *marker = &cycle->marker;
    tn_marker_use(marker, &cycle->workers, cycle->usual_jobs, &cycle->aborted);
    return tn_marker_run(marker, NULL, NULL) && tn_resolve_ephemerons(&marker->tracer);
}

struct cycle_pause {
    struct tn_cycle *cycle;
    tn_event_kind kind;
    enum tn_cause cause;
    void (*step)(struct tn_collector *gc, struct tn_pause_record *pause);
};

static void run_pause(void *argument) {
    const struct cycle_pause *request = argument;
    struct tn_collector *gc = request->cycle->gc;
    struct tn_pause_record pause;
    tn_pause_begin(gc, &pause, request->kind, request->cause);
    pause.id = request->cycle->id;
    request->step(gc, &pause);
    tn_pause_end(gc, &pause);
    request->cycle->work_ns += tn_span_ns(pause.span);
}

bool tn_cycle_pause(struct tn_cycle *cycle, tn_event_kind kind, enum tn_cause cause,
                    void (*step)(struct tn_collector *gc, struct tn_pause_record *pause)) {
    const char *operation = kind == TN_EVENT_REMARK ? "Remark" : "Cleanup";
    struct cycle_pause request = {cycle, kind, cause, step};
    while (!cycle->aborted &&
           !tn_try_at_safepoint(&cycle->gc->world, NULL, operation, run_pause, &request))
        continue;
    return !cycle->aborted;
}

void tn_phase_begin(struct tn_cycle *cycle, enum tn_concurrent_phase phase) {
    struct tn_collector *gc = cycle->gc;
    cycle->phase =
        (struct tn_phase_record){.phase = phase, .id = cycle->id, .span.start_ns = tn_now_ns(gc)};
    cycle->inactive_ns = gc->counts.pause_total_ns;
    gc->hooks.report_phase(gc->hooks.context, &cycle->phase);
    cycle->phase.cpu = tn_cpu_time_since(gc, (struct tn_cpu_time){0});
}

bool tn_phase_end(struct tn_cycle *cycle) {
    struct tn_collector *gc = cycle->gc;
    struct tn_phase_record *phase = &cycle->phase;
    phase->cpu = tn_cpu_time_since(gc, phase->cpu);
    phase->span.end_ns = tn_now_ns(gc);
    phase->active_ns =
        tn_saturating_sub(tn_span_ns(phase->span), gc->counts.pause_total_ns - cycle->inactive_ns);
    phase->aborted = cycle->aborted;
    cycle->work_ns += phase->active_ns;
    if (!cycle->closed) gc->hooks.report_phase(gc->hooks.context, phase);
    return !cycle->aborted;
}

void tn_cycle_end(struct tn_cycle *cycle) {
    tn_store_relaxed(&cycle->active, false);
    tn_lock(&cycle->lock);
    cycle->ended++;
    tn_fetch_add(&cycle->completed, !cycle->aborted);
    tn_wake_all(&cycle->has_ended);
    tn_unlock(&cycle->lock);
}

void tn_cycle_await(struct tn_cycle *cycle, uint64_t count, uint64_t ns) {
    uint64_t deadline = ns == TN_NEVER ? ns : tn_os_now_ns() + ns;
    tn_fetch_add(&cycle->awaited, 1);
    tn_service_signal(&cycle->thread); /* it may be biding its time */
    tn_lock(&cycle->lock);
    while (cycle->ended < count && tn_wait_until(&cycle->has_ended, &cycle->lock, deadline))
        continue;
    tn_fetch_sub(&cycle->awaited, 1);
    tn_unlock(&cycle->lock);
}
