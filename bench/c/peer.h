/* What the workloads of ../workloads.md share in plain C: with malloc and free, which the build
 * takes from mimalloc, or with Boehm's collector if USE_BOEHM is defined. */
#ifndef TENURE_BENCH_PEER_H
#define TENURE_BENCH_PEER_H

#include <inttypes.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef USE_BOEHM
#define GC_THREADS /* also redirects pthread_create */
#include <gc.h>
#define ALLOC(n) GC_MALLOC(n)
#define ALLOC_DATA(n) GC_MALLOC_ATOMIC(n)
#define MANUAL false
#else
#define ALLOC(n) malloc(n)
#define ALLOC_DATA(n) malloc(n)
#define MANUAL true
#endif

#define NOINLINE __attribute__((noinline))
#define GOLDEN UINT64_C(0x9E3779B97F4A7C15)
#define MAX_THREADS 8

typedef uint64_t u64;

typedef struct {
    bool small;
    int shard, threads;
    u64 state, checksum;
    int64_t last_tick, max_stall, end, cpu_end;
    float *latencies_ms; /* of a workload that serves requests */
    size_t requests;
} Mutator;

typedef struct Node {
    struct Node *left, *right;
    u64 value;
} Node;
typedef struct {
    int64_t length;
    uint8_t at[];
} Bytes;

static inline void *checked(void *p) {
    if (!p) {
        fputs("out of memory\n", stderr);
        exit(1);
    }
    return p;
}

static inline void *new_refs(size_t count) {
    return checked(MANUAL ? calloc(count, sizeof(void *)) : ALLOC(count * sizeof(void *)));
}

static inline void release(void *p) {
    if (MANUAL) free(p);
}

static inline int64_t read_clock(clockid_t clock) {
    struct timespec t;
    clock_gettime(clock, &t);
    return t.tv_sec * INT64_C(1000000000) + t.tv_nsec;
}

static inline int64_t now(void) { return read_clock(CLOCK_MONOTONIC); }

void tick(Mutator *m);

/* What came before is left out of the figures. */
void end_warm_up(Mutator *m);

static inline void begin(Mutator *m, u64 seed) {
    m->state = seed;
    m->checksum = 1;
    m->last_tick = now();
}

/* Ends the measurement; what is freed afterwards is not counted. Returns a scratch
 * mutator for that clean-up. */
static inline Mutator finish(Mutator *m) {
    tick(m);
    m->end = m->last_tick;
    m->cpu_end = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    return *m;
}

static inline u64 next(Mutator *m) {
    u64 z = m->state += GOLDEN;
    z = (z ^ z >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    z = (z ^ z >> 27) * UINT64_C(0x94D049BB133111EB);
    return z ^ z >> 31;
}

static inline u64 scale(u64 x, u64 n) { return (x >> 32) * n >> 32; }
static inline u64 below(Mutator *m, u64 n) { return scale(next(m), n); }
static inline u64 mix(u64 a, u64 b) { return ((a << 27 | a >> 37) ^ b) * GOLDEN; }
static inline void emit(Mutator *m, u64 value) { m->checksum = mix(m->checksum, value); }

static inline Node *new_node(Mutator *m, Node *left, Node *right, u64 value) {
    if (value % 4096 == 0) tick(m);
    Node *n = checked(ALLOC(sizeof *n));
    *n = (Node){left, right, value};
    return n;
}

static inline Node *bottom_up(Mutator *m, int depth, u64 v) {
    if (depth == 0) return new_node(m, NULL, NULL, v);
    Node *left = bottom_up(m, depth - 1, 2 * v);
    Node *right = bottom_up(m, depth - 1, 2 * v + 1);
    return new_node(m, left, right, v);
}

static inline u64 sum(Mutator *m, const Node *n) {
    if (n->value % 4096 == 0) tick(m);
    if (!n->left) return n->value;
    u64 left = sum(m, n->left);
    return mix(left, sum(m, n->right)) + n->value;
}

static inline void release_tree(Mutator *m, Node *n) {
    if (!MANUAL) return;
    if (n->value % 4096 == 0) tick(m);
    if (n->left) {
        release_tree(m, n->left);
        release_tree(m, n->right);
    }
    free(n);
}

/* The caller fills it. */
static inline Bytes *new_text(int64_t length) {
    Bytes *b = checked(ALLOC_DATA(sizeof *b + length));
    b->length = length;
    return b;
}

static inline Bytes *new_bytes(int64_t length, u64 seed) {
    Bytes *b = new_text(length);
    memset(b->at, (int)(seed >> 56) | 1, length);
    for (int i = 0; i < 8; i++) b->at[i] = (uint8_t)(seed >> 8 * i);
    return b;
}

static inline u64 digest(const Mutator *m, const Bytes *b) {
    u64 head = 0, total = 0;
    int stride = m->small ? 1 : 64;
    for (int i = 0; i < 8; i++) head |= (u64)b->at[i] << 8 * i;
    for (int64_t i = b->length - 1; i >= 8; i -= stride) total += b->at[i];
    return mix(mix(head, b->length), total);
}

/* The linear congruential generator that server and graph are defined with. */
static inline int draw(Mutator *m, int bound) {
    m->state = m->state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (int)((m->state >> 33) * (u64)bound >> 31);
}

static inline uint32_t hash_text(const Bytes *text) {
    uint32_t hash = 0;
    for (int64_t i = 0; i < text->length; i++) hash = (hash ^ text->at[i]) * 16777619u;
    return hash;
}

void trees(Mutator *m);
void gcbench(Mutator *m);
void cache(Mutator *m);
void splay(Mutator *m);
void queue(Mutator *m);
void phases(Mutator *m);
void words(Mutator *m);
void relay(Mutator *m);
void graph(Mutator *m);
void server(Mutator *m);
void open_mailboxes(void); /* before relay() */

#endif
