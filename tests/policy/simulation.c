#include "simulation.h"

#define COPY_NS_PER_BYTE 0.5
#define MARK_NS_PER_BYTE 0.4
#define MARKING_FIXED_NS 50000
#define SURVIVOR_DIVISOR 10
#define SMALL_HEAP_BYTES (20 * TN_MB)

struct simulation simulate(struct program program, bool is_concurrent) {
    struct simulation s = {.program = program, .is_concurrent = is_concurrent, .now_ns = 1};
    s.rules = (struct tn_sizing_rules){.floor_bytes = 8 * TN_MB,
                                       .soft_max_bytes = SIZE_MAX,
                                       .ceiling_bytes = 1024 * TN_GB,
                                       .most_young_bytes = SIZE_MAX,
                                       .most_young_share = 1,
                                       .headroom_share = 1.2,
                                       .young_pause_goal_ns = 1e30};
    s.sizes = tn_size_heap(&s.rules, &s.history, s.sizes);
    watch(&s);
    return s;
}

void watch(struct simulation *s) {
    s->seen = (struct observations){
        .least_target = SIZE_MAX, .least_young = SIZE_MAX, .start_ns = s->now_ns};
    s->target_direction = s->young_direction = 0;
}

static uint64_t noisy(struct simulation *s, double ns) {
    s->dice = s->dice * 6364136223846793005U + 1442695040888963407U;
    double unit = (double)(s->dice >> 40) / (1 << 23) - 1;
    return (uint64_t)(ns * (1 + s->noise * unit)) + 1;
}

static void note_change(int *direction, unsigned *turns, size_t from, size_t to) {
    int now = (to > from) - (to < from);
    *turns += now && now == -*direction;
    if (now) *direction = now;
}

static void decide(struct simulation *s) {
    struct tn_sizes last = s->sizes;
    struct observations *seen = &s->seen;
    s->sizes = tn_size_heap(&s->rules, &s->history, last);
    size_t target = tn_target_bytes(s->sizes);
    note_change(&s->target_direction, &seen->target_turns, tn_target_bytes(last), target);
    note_change(&s->young_direction, &seen->young_turns, last.young_bytes, s->sizes.young_bytes);
    seen->least_target = tn_min(seen->least_target, target);
    seen->most_target = tn_max(seen->most_target, target);
    seen->least_young = tn_min(seen->least_young, s->sizes.young_bytes);
    seen->most_young = tn_max(seen->most_young, s->sizes.young_bytes);
}

static void begin_marking(struct simulation *s) {
    s->cycle.is_active = true;
    s->cycle.live_bytes = s->live_bytes;
    s->cycle.old_bytes = s->old_bytes;
    s->cycle.work_ns = noisy(s, MARKING_FIXED_NS + MARK_NS_PER_BYTE * (double)s->live_bytes);
    s->cycle.done_ns = 0;
}

static void end_marking(struct simulation *s) {
    size_t before = s->old_bytes, floating = before - s->cycle.old_bytes;
    s->cycle.is_active = false;
    s->old_bytes = s->cycle.live_bytes + floating;
    s->seen.markings++;
    s->seen.marking_ns += s->cycle.work_ns;
    tn_history_add_marking(&s->history, &(struct tn_marking_sample){
                                            .end_ns = s->now_ns,
                                            .work_ns = s->cycle.work_ns,
                                            .duration_ns = s->is_concurrent ? s->cycle.work_ns : 0,
                                            .before_bytes = before,
                                            .floating_bytes = floating,
                                            .live.old_bytes = s->cycle.live_bytes,
                                            .after.old_bytes = s->old_bytes});
    decide(s);
}

/* A cycle makes progress only outside pauses. */
static void pass_time(struct simulation *s, uint64_t ns) {
    s->now_ns += ns;
    if (s->cycle.is_active && (s->cycle.done_ns += ns) >= s->cycle.work_ns) end_marking(s);
}

static struct tn_young_sample collect_young(struct simulation *s, size_t eden) {
    const struct program *p = &s->program;
    size_t lasting = (size_t)((double)eden * p->lasting_share);
    size_t newborn = lasting + tn_min(p->transient_bytes, eden - lasting);
    struct tn_young_sample sample = {
        .allocated_bytes = eden,
        .eden_bytes = eden,
        .newborn_bytes = newborn,
        .aged_bytes = tn_min(newborn, eden / SURVIVOR_DIVISOR),
        .twice_bytes = (size_t)((double)s->aged_bytes * s->aged_share),
        .copying_ns = noisy(s, COPY_NS_PER_BYTE * (double)newborn),
    };
    sample.promoted_bytes = newborn - sample.aged_bytes + sample.twice_bytes;
    sample.pause_ns = sample.copying_ns + noisy(s, (double)p->fixed_ns);
    s->aged_bytes = sample.aged_bytes;
    s->aged_share = (double)lasting / (double)tn_max(newborn, 1);
    s->old_bytes += sample.promoted_bytes;
    s->live_bytes = tn_min(s->live_bytes + sample.promoted_bytes, p->live_bytes);
    sample.after.old_bytes = s->old_bytes;
    sample.end_ns = s->now_ns += sample.pause_ns;
    return sample;
}

void run_young_pause(struct simulation *s) {
    size_t eden = s->sizes.young_bytes;
    pass_time(s, noisy(s, (double)eden / s->program.allocation_rate));
    uint64_t waited_ns = s->cycle.is_active ? tn_catch_up_ns(&s->history, s->sizes.old_bytes) : 0;
    pass_time(s, waited_ns);
    struct tn_young_sample sample = collect_young(s, eden);
    sample.waited_ns = waited_ns;
    s->seen.young_pauses++;
    s->seen.waited_ns += waited_ns;
    s->seen.most_used_bytes = tn_max(s->seen.most_used_bytes, s->old_bytes + eden);
    tn_history_add_young(&s->history, &sample);
    decide(s);
    bool is_large = tn_target_bytes(s->sizes) > SMALL_HEAP_BYTES;
    if (s->cycle.is_active || !tn_marking_need(&s->history, s->sizes.old_bytes, is_large)) return;
    begin_marking(s);
    if (!s->is_concurrent) pass_time(s, s->cycle.work_ns);
}

void run_markings(struct simulation *s, unsigned count) {
    for (unsigned last = s->seen.markings + count; s->seen.markings < last;) run_young_pause(s);
}

void run_for(struct simulation *s, uint64_t ns) {
    for (uint64_t end_ns = s->now_ns + ns; s->now_ns < end_ns;) run_young_pause(s);
}
