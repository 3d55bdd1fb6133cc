/* One run: makes the heap and the threads, and plays the rounds. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "model.h"

enum { ROUNDS = 6, STEPS_PER_ROUND = 24000, MAX_PAUSES_PER_ROUND = 40 };

static const struct {
    step_fn *step;
    unsigned weight;
    bool essential;
} steps[] = {
    {step_allocate, 120, true}, {step_swap, 160, true},   {step_take, 80, true},
    {step_garbage, 40, true},   {step_build, 12, true},   {step_wander, 20, true},
    {step_link, 30, false},     {step_clone, 16, false},  {step_allocate_big, 1, false},
    {step_copy, 20, false},     {step_fill, 6, false},    {step_header, 20, false},
    {step_inspect, 10, false},  {step_rebind, 10, true},  {step_reattach, 1, false},
    {step_weak_new, 40, false}, {step_watch, 1, false},   {step_weak_change, 30, false},
    {step_drain, 3, true},      {step_loader, 3, false},  {step_instance, 8, false},
    {step_external, 2, false},  {step_collect, 1, false}, {step_start_cycle, 1, false},
    {step_block, 4, false},     {step_poll, 10, true},    {step_nest, 2, false},
    {step_walk, 1, false},      {step_fix, 6, true},      {step_open, 3, false},
    {step_fiber, 6, false},     {step_resume, 20, true},
};

void model_fail(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: ", file, line);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

/* Each run leaves some steps out and favours others: one that is always there can hide a bug. */
static void build_deck(struct world *world, struct dice *dice) {
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        unsigned factor = ONE_OF(dice, 0, 1, 1, 1, 3);
        for (unsigned n = steps[i].weight * (factor ? factor : steps[i].essential); n > 0; n--)
            world->deck[world->deck_size++] = steps[i].step;
    }
}

void take_steps(struct worker *w, size_t count) {
    struct world *world = w->world;
    w->depth++;
    for (; count > 0; count--) {
        world->deck[below(&w->dice, world->deck_size)](w);
        w->steps++;
        w->steps_while_marking += RELAXED_GET(world->marking);
    }
    w->depth--;
}

static void on_event(void *context, const tn_event *event) {
    struct world *world = context;
    if (event->kind == TN_EVENT_CONCURRENT_PHASE) return;
    EXPECT(event->used_after <= event->capacity + event->young_after,
           "a pause left %zu bytes in a heap of %zu", event->used_after, event->capacity);
    if (event->starts_cycle || event->kind == TN_EVENT_INITIAL_MARK)
        RELAXED_SET(world->marking, true);
    if (event->kind == TN_EVENT_REMARK || event->kind == TN_EVENT_FULL)
        RELAXED_SET(world->marking, false);
    RELAXED_ADD(world->failed_pauses, event->failed);
    if (RELAXED_ADD(world->pauses_this_round, 1) >= MAX_PAUSES_PER_ROUND)
        RELAXED_SET(world->round_over, true);
}

static void *wait_at_barrier(void *context) {
    pthread_barrier_wait(context);
    return NULL;
}

/* A thread pins what its cells hold, and an object in each step_nest() that it is in. */
static void begin_round(struct worker *w) {
    struct world *world = w->world;
    world->most_pins = world->plan->pins ? world->plan->threads * (CELL_COUNT + 2) : 0;
    RELAXED_SET(world->pauses_this_round, 0);
    RELAXED_SET(world->round_over, false);
}

static void end_round(struct worker *w) {
    audit(w);
    choose_scramble(w);
}

/* The first thread takes the step while all others wait. */
static void take_step_alone(struct worker *w, step_fn *step) {
    tn_call_blocking(w->t, wait_at_barrier, &w->world->barrier);
    if (w == w->world->workers) step(w);
    tn_call_blocking(w->t, wait_at_barrier, &w->world->barrier);
}

static void *play(void *context) {
    struct worker *w = context;
    struct world *world = w->world;
    uint64_t stack[CELL_COUNT] = {0};
    w->stack = stack;
    w->t = tn_attach(world->heap, "player");
    EXPECT(w->t, "a thread could not attach");
    open_cells(w);
    for (unsigned round = 0; round < ROUNDS; round++) {
        take_step_alone(w, begin_round);
        uint64_t last = w->steps + STEPS_PER_ROUND / world->plan->threads;
        do take_steps(w, 32);
        while (w->steps < last && !RELAXED_GET(world->round_over));
        take_step_alone(w, end_round);
        if (world->scramble) world->scramble(w);
    }
    close_cells(w);
    w->stack = NULL;
    if (one_in(&w->dice, 2)) tn_detach(w->t); /* otherwise, exiting does it */
    return NULL;
}

static void create_heap(struct world *world) {
    const struct plan *plan = world->plan;
    tn_error error;
    world->heap = tn_heap_create_with(
        &(tn_config){
            .size = sizeof(tn_config),
            .options = plan->flags,
            .arguments = plan->extra_flags,
            .argument_count = plan->extra_flag_count,
            .encoding = plan->encoding,
            .ignore_environment = true,
            .conservative_stacks = plan->conservative,
            .compressed_references = plan->compressed,
        },
        &error);
    EXPECT(world->heap, "the heap was refused: %s", error.message);
    tn_set_listener(world->heap, on_event, world);
}

static tn_stats stats_of(tn_thread *t) {
    tn_stats stats = {.size = sizeof stats};
    tn_get_stats(t, &stats);
    return stats;
}

static void set_up(struct worker *host) {
    struct world *world = host->world;
    world->mirrors = calloc(MIRROR_COUNT, sizeof *world->mirrors);
    world->unused = malloc(MIRROR_COUNT * sizeof *world->unused);
    EXPECT(world->mirrors && world->unused, "no memory for the mirrors");
    for (uint32_t i = 0; i < MIRROR_COUNT; i++) world->unused[world->unused_count++] = i;
    for (size_t i = 0; i < LOCK_COUNT; i++) pthread_mutex_init(&world->locks[i], NULL);
    pthread_mutex_init(&world->slow_lock, NULL);
    pthread_barrier_init(&world->barrier, NULL, world->plan->threads);
    build_deck(world, &host->dice);

    create_heap(world);
    host->t = tn_attach(world->heap, "host");
    EXPECT(host->t, "the host could not attach");
    world->heap_bytes = stats_of(host->t).max_capacity;
    size_t percent = world->heap_bytes / 100;
    world->kept_bytes = percent * (world->plan->tight ? 70 : ONE_OF(&host->dice, 8, 15, 25));
    world->limit_bytes = percent * (world->plan->tight ? 300 : 50);
    define_shapes(host);
    const struct shape *shape = &world->shapes[TABLE_SHAPE];
    struct ref table = new_object(host, shape, shape->type, ONE_OF(&host->dice, 64, 512, 4096));
    world->table_id = table.id;
    world->table = tn_handle_new(host->t, table.object);
    world->queue = tn_handle_new(host->t, tn_queue_new(host->t));
}

static void run_players(struct worker *host) {
    struct worker *first = host->world->workers, *end = first + host->world->plan->threads;
    for (struct worker *w = first; w < end; w++) {
        *w = (struct worker){.world = host->world, .dice = {roll(&host->dice)}};
        EXPECT(pthread_create(&w->thread, NULL, play, w) == 0, "a thread could not be started");
    }
    for (struct worker *w = first; w < end; w++) pthread_join(w->thread, NULL);
}

static void add_up(struct worker *host, struct tally *tally) {
    tn_stats stats = stats_of(host->t);
    tally->seeds++;
    tally->audits += host->world->audit;
    tally->young += stats.young_collections;
    tally->mixed += stats.mixed_collections;
    tally->full += stats.full_collections;
    tally->cycles += stats.concurrent_cycles;
    tally->failed_pauses += RELAXED_GET(host->world->failed_pauses);
    for (size_t i = 0; i < MAX_THREADS; i++) {
        tally->steps += host->world->workers[i].steps;
        tally->steps_while_marking += host->world->workers[i].steps_while_marking;
    }
}

void run_plan(const struct plan *plan, struct tally *tally) {
    struct world *world = calloc(1, sizeof *world);
    EXPECT(world, "no memory for the model");
    world->plan = plan;
    struct worker host = {.world = world, .dice = {~plan->seed}};
    set_up(&host);
    tn_detach(host.t);
    run_players(&host);
    host.t = tn_attach(world->heap, "host");
    add_up(&host, tally);
    for (size_t i = 0; i < MIRROR_COUNT; i++)
        if (world->mirrors[i].shape) release_mirror(&host, &world->mirrors[i]);
    tn_detach(host.t);
    tn_heap_destroy(world->heap);
    EXPECT(!RELAXED_GET(world->undestroyed), "%zu objects were never destroyed",
           RELAXED_GET(world->undestroyed));
    free_retired_storage(world);
    free(world->unused);
    free(world->mirrors);
    free(world);
}
