#include "sched/phase.h"

struct running_phase {
    const struct tn_phase *phase;
    size_t claimed; /* relaxed: it orders nothing */
};

static void run_units(void *context, unsigned worker) {
    struct running_phase *running = context;
    const struct tn_phase phase = *running->phase; /* away from the line that all are writing */
    for (size_t unit; (unit = tn_fetch_add(&running->claimed, 1)) < phase.units;)
        phase.run(phase.context, unit, worker);
}

unsigned tn_run_phase(struct tn_workers *pool, struct tn_phase phase) {
    unsigned most = phase.max_workers ? phase.max_workers : pool->size;
    unsigned workers = tn_clamp(phase.units / tn_max(phase.units_per_worker, 1), 1, most);
    if (!phase.units) return workers;
    uint64_t ns = tn_workers_run(pool, phase.name, workers, run_units,
                                 &(struct running_phase){.phase = &phase});
    if (phase.timer_ns) *phase.timer_ns += ns;
    return workers;
}
