/* One thread of a workload: its random numbers, its checksum and its stall clock.
 *
 * The workloads do the same work as their Java and C peers in bench/, object for object, and fold
 * what they read back from the heap into the checksum. A lost or damaged object changes it. */
#ifndef TENURE_TOOL_RUN_MUTATOR_H
#define TENURE_TOOL_RUN_MUTATOR_H

#include <setjmp.h>
#include <tenure.h>

#define GOLDEN UINT64_C(0x9E3779B97F4A7C15)

enum { MAX_SHARDS = 8 };

typedef struct mutator {
    _Alignas(128) tn_thread *thread; /* aligned so that two threads share no cache line */
    uint64_t state, checksum;
    uint64_t last_tick_ns, max_stall_ns;
    bool small;
    unsigned shard, shards; /* which of how many threads this is */
    float *latencies_ms;    /* of a workload that serves requests */
    size_t requests;
    jmp_buf on_failure;
} mutator;

struct program {
    void (*define_types)(mutator *m); /* once for each heap */
    void (*run)(mutator *m);
    void (*abandon)(void); /* if threads wait for each other: wakes them, since one has failed */
    bool warms_itself_up;  /* `run` calls end_warm_up(), and needs no pass at size small first */
};

uint64_t now_ns(void);

/* What came before is left out of the figures. For a workload with one thread. */
void end_warm_up(mutator *m);

/* Reads the clock. The longest gap between two ticks is the stall that a run reports. */
void tick(mutator *m);

/* Ends this thread's work after a call into the library has failed. */
_Noreturn __attribute__((cold)) void give_up(mutator *m);

static inline void *checked(mutator *m, const void *result) {
    if (TN_UNLIKELY(!result)) give_up(m);
    return (void *)result;
}

/* For step `i` of a long loop, which may not be allocating. May collect. */
static inline void tick_every(mutator *m, uint64_t period, uint64_t i) {
    if (i % period) return;
    tn_poll(m->thread);
    tick(m);
}

/* splitmix64, which does not repeat. */
static inline uint64_t next(mutator *m) {
    uint64_t z = m->state += GOLDEN;
    z = (z ^ z >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    z = (z ^ z >> 27) * UINT64_C(0x94D049BB133111EB);
    return z ^ z >> 31;
}

/* Maps the whole range of `x` onto 0 .. n - 1. */
static inline uint64_t scale(uint64_t x, uint64_t n) { return (x >> 32) * n >> 32; }

static inline uint64_t below(mutator *m, uint64_t n) { return scale(next(m), n); }

/* 0 .. bound - 1 from a linear congruential generator, which server and graph are defined with. */
static inline int draw(mutator *m, int bound) {
    m->state = m->state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (int)((m->state >> 33) * (uint64_t)bound >> 31);
}

static inline uint64_t mix(uint64_t a, uint64_t b) { return ((a << 27 | a >> 37) ^ b) * GOLDEN; }

static inline void emit(mutator *m, uint64_t value) { m->checksum = mix(m->checksum, value); }

#endif
