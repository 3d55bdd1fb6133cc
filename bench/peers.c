/* The workloads of workloads.md in plain C: with malloc and free, which the build takes from
 * mimalloc, or with Boehm's collector if USE_BOEHM is defined.
 *
 * Usage: PROGRAM NAME SIZE [HEAP_MB]
 * HEAP_MB defaults to the workload's stated heap; only Boehm uses it. Boehm starts with
 * that heap but is not capped at it: it cannot move objects, and under a cap the large
 * buffers of `cache` can fail to fit. Any growth is reported on stderr. 0 gives Boehm no size.
 */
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
#define MAX_THREADS 2

typedef uint64_t u64;

/* ---- Shared operations ---- */

typedef struct {
    bool small;
    int shard, threads;
    u64 state, checksum;
    int64_t last_tick, max_stall, end;
} Mutator;

typedef struct Node {
    struct Node *left, *right;
    u64 value;
} Node;
typedef struct {
    int64_t length;
    uint8_t at[];
} Bytes;

static void *checked(void *p) {
    if (!p) {
        fputs("out of memory\n", stderr);
        exit(1);
    }
    return p;
}

static void *new_refs(size_t count) {
    return checked(MANUAL ? calloc(count, sizeof(void *)) : ALLOC(count * sizeof(void *)));
}

static void release(void *p) {
    if (MANUAL) free(p);
}

static int64_t now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * INT64_C(1000000000) + t.tv_nsec;
}

static NOINLINE void tick(Mutator *m) {
    int64_t t = now();
    if (t - m->last_tick > m->max_stall) m->max_stall = t - m->last_tick;
    m->last_tick = t;
}

static void begin(Mutator *m, u64 seed) {
    m->state = seed;
    m->checksum = 1;
    m->last_tick = now();
}

/* Ends the measurement; what is freed afterwards is not counted. Returns a scratch
 * mutator for that clean-up. */
static Mutator finish(Mutator *m) {
    tick(m);
    m->end = m->last_tick;
    return *m;
}

static u64 next(Mutator *m) {
    u64 z = m->state += GOLDEN;
    z = (z ^ z >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    z = (z ^ z >> 27) * UINT64_C(0x94D049BB133111EB);
    return z ^ z >> 31;
}

static u64 scale(u64 x, u64 n) { return (x >> 32) * n >> 32; }
static u64 below(Mutator *m, u64 n) { return scale(next(m), n); }
static u64 mix(u64 a, u64 b) { return ((a << 27 | a >> 37) ^ b) * GOLDEN; }
static void emit(Mutator *m, u64 value) { m->checksum = mix(m->checksum, value); }

static Node *new_node(Mutator *m, Node *left, Node *right, u64 value) {
    if (value % 4096 == 0) tick(m);
    Node *n = checked(ALLOC(sizeof *n));
    *n = (Node){left, right, value};
    return n;
}

static Node *bottom_up(Mutator *m, int depth, u64 v) {
    if (depth == 0) return new_node(m, NULL, NULL, v);
    Node *left = bottom_up(m, depth - 1, 2 * v);
    Node *right = bottom_up(m, depth - 1, 2 * v + 1);
    return new_node(m, left, right, v);
}

static u64 sum(Mutator *m, const Node *n) {
    if (n->value % 4096 == 0) tick(m);
    if (!n->left) return n->value;
    u64 left = sum(m, n->left);
    return mix(left, sum(m, n->right)) + n->value;
}

static void release_tree(Mutator *m, Node *n) {
    if (!MANUAL) return;
    if (n->value % 4096 == 0) tick(m);
    if (n->left) {
        release_tree(m, n->left);
        release_tree(m, n->right);
    }
    free(n);
}

static Bytes *new_bytes(int64_t length, u64 seed) {
    Bytes *b = checked(ALLOC_DATA(sizeof *b + length));
    b->length = length;
    memset(b->at, (int)(seed >> 56) | 1, length);
    for (int i = 0; i < 8; i++) b->at[i] = (uint8_t)(seed >> 8 * i);
    return b;
}

static u64 digest(const Mutator *m, const Bytes *b) {
    u64 head = 0, total = 0;
    int stride = m->small ? 1 : 64;
    for (int i = 0; i < 8; i++) head |= (u64)b->at[i] << 8 * i;
    for (int64_t i = b->length - 1; i >= 8; i -= stride) total += b->at[i];
    return mix(mix(head, b->length), total);
}

/* ---- trees and gcbench ---- */

static void grow(Mutator *m, Node *n, int depth) {
    if (depth == 0) return;
    n->left = new_node(m, NULL, NULL, 2 * n->value);
    n->right = new_node(m, NULL, NULL, 2 * n->value + 1);
    grow(m, n->left, depth - 1);
    grow(m, n->right, depth - 1);
}

static Node *top_down(Mutator *m, int depth, u64 v) {
    Node *root = new_node(m, NULL, NULL, v);
    grow(m, root, depth);
    return root;
}

static NOINLINE void short_lived(Mutator *m, bool down, int depth, u64 v) {
    Node *tree = down ? top_down(m, depth, v) : bottom_up(m, depth, v);
    emit(m, sum(m, tree));
    release_tree(m, tree);
}

static void trees(Mutator *m) {
    int max_depth = m->small ? 16 : 20;
    u64 rounds = m->small ? 8 : 16;
    begin(m, 1);
    Node *long_lived = bottom_up(m, max_depth, next(m));
    for (int depth = 4; depth <= max_depth; depth += 4) {
        u64 base = next(m), count = rounds << (max_depth - depth);
        for (u64 i = 0; i < count; i++) short_lived(m, false, depth, base + i);
    }
    emit(m, sum(m, long_lived));
    Mutator after = finish(m);
    release_tree(&after, long_lived);
}

static void gcbench(Mutator *m) {
    int max_depth = m->small ? 14 : 18, length = m->small ? 250000 : 4000000;
    u64 rounds = m->small ? 20 : 32;
    begin(m, 2);
    Node *long_lived = top_down(m, max_depth + 1, next(m));
    double *array = checked(ALLOC_DATA(length * sizeof *array));
    for (int i = 0; i < length; i++) {
        if (i % 4096 == 0) tick(m);
        array[i] = (double)(next(m) >> 11) * 0x1p-53;
    }
    for (int depth = 4; depth <= max_depth; depth += 2) {
        u64 base = next(m), count = rounds << (max_depth - depth);
        for (u64 i = 0; i < 2 * count; i++) short_lived(m, i < count, depth, base + i);
    }
    emit(m, sum(m, long_lived));
    for (int i = 0; i < length; i++) {
        u64 bits;
        if (i % 4096 == 0) tick(m);
        memcpy(&bits, &array[i], sizeof bits);
        emit(m, bits);
    }
    Mutator after = finish(m);
    release_tree(&after, long_lived);
    release(array);
}

/* ---- cache ---- */

#define IN_FLIGHT 256

typedef struct Entry {
    struct Entry *next;
    Node *meta;
    Bytes *payload;
    u64 key;
} Entry;
typedef struct Part {
    struct Part *next;
    Bytes *body;
} Part;
typedef struct {
    Entry **at;
    u64 buckets;
} Table;

static Entry **chain(Table t, u64 key) { return &t.at[scale(key * GOLDEN, t.buckets)]; }

/* Returns the link that points to the entry; every key is always present. */
static Entry **find(Table t, u64 key) {
    Entry **link = chain(t, key);
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): see above. */
    while ((*link)->key != key) link = &(*link)->next;
    return link;
}

static void add_entry(Mutator *m, Table t, u64 key) {
    Node *meta = bottom_up(m, 1, next(m));
    int64_t length = 256 + below(m, 1536);
    Bytes *payload = new_bytes(length, next(m));
    Entry *e = checked(ALLOC(sizeof *e)), **head = chain(t, key);
    *e = (Entry){*head, meta, payload, key};
    *head = e;
}

static u64 read_entry(Mutator *m, const Entry *e) {
    return mix(mix(e->key, sum(m, e->meta)), digest(m, e->payload));
}

static void drop_entry(Mutator *m, Entry **link) {
    Entry *e = *link;
    *link = e->next;
    release_tree(m, e->meta);
    release(e->payload);
    release(e);
}

static void send_response(Mutator *m, Part *p) {
    while (p) {
        Part *rest = p->next;
        emit(m, digest(m, p->body));
        release(p->body);
        release(p);
        p = rest;
    }
}

static void cache(Mutator *m) {
    u64 keys = (m->small ? 6000 : 180000) / m->threads;
    int requests = (m->small ? 60000 : 1300000) / m->threads;
    int buffer_every = m->small ? 4000 : 25000;
    u64 buffer_min = m->small ? 512 << 10 : 2 << 20;
    begin(m, 100 + m->shard);
    Table table = {new_refs(keys / 2), keys / 2};
    Part **responses = new_refs(IN_FLIGHT);
    Bytes *buffer = NULL;
    u64 expired = 0;
    for (u64 key = 0; key < keys; key++) {
        if (key % 64 == 0) tick(m);
        add_entry(m, table, key);
    }
    for (int i = 0, until_buffer = 0; i < requests; i++) {
        if (i % 64 == 0) tick(m);
        u64 u = next(m) >> 43;
        u64 value = read_entry(m, *find(table, scale(u * u * u << 1, keys)));

        Part *response = NULL;
        for (int p = 0; p < 3; p++) {
            Bytes *body = new_bytes(32 << p, value + p);
            Part *part = checked(ALLOC(sizeof *part));
            *part = (Part){response, body};
            response = part;
        }
        send_response(m, responses[i % IN_FLIGHT]);
        responses[i % IN_FLIGHT] = response;

        u64 dice = below(m, 8);
        if (dice <= 3) {
            u64 key = dice == 0 ? below(m, keys) : expired++ % keys;
            Entry **link = find(table, key);
            emit(m, read_entry(m, *link));
            drop_entry(m, link);
            add_entry(m, table, key);
        }
        if (until_buffer-- == 0) {
            until_buffer = buffer_every - 1;
            if (buffer) emit(m, digest(m, buffer));
            release(buffer);
            int64_t length = buffer_min + below(m, buffer_min);
            buffer = new_bytes(length, next(m));
        }
    }
    for (int i = 0; i < IN_FLIGHT; i++) send_response(m, responses[i]);
    emit(m, digest(m, buffer));
    for (u64 b = 0; b < table.buckets; b++) {
        if (b % 64 == 0) tick(m);
        for (Entry *e = table.at[b]; e; e = e->next) emit(m, read_entry(m, e));
    }
    Mutator after = finish(m);
    for (u64 b = 0; MANUAL && b < table.buckets; b++)
        while (table.at[b]) drop_entry(&after, &table.at[b]);
    release(table.at);
    release(responses);
    release(buffer);
}

/* ---- splay ---- */

typedef struct Item {
    struct Item *left, *right;
    Node *tree;
    Bytes *text;
    int64_t key;
} Item;

static Item *splay_to(Item *t, int64_t key) {
    Item *less = NULL, *more = NULL, **less_hole = &less, **more_hole = &more;
    while (key != t->key) {
        if (key < t->key) {
            if (t->left && key < t->left->key) {
                Item *c = t->left;
                t->left = c->right;
                c->right = t;
                t = c;
            }
            if (!t->left) break;
            *more_hole = t;
            more_hole = &t->left;
            t = t->left;
        } else {
            if (t->right && key > t->right->key) {
                Item *c = t->right;
                t->right = c->left;
                c->left = t;
                t = c;
            }
            if (!t->right) break;
            *less_hole = t;
            less_hole = &t->right;
            t = t->right;
        }
    }
    *less_hole = t->left;
    *more_hole = t->right;
    t->left = less;
    t->right = more;
    return t;
}

static int64_t add_item(Mutator *m, Item **root) {
    int64_t key = (int64_t)next(m);
    Node *tree = bottom_up(m, 4, next(m));
    Bytes *text = new_bytes(64, next(m));
    Item *n = checked(ALLOC(sizeof *n)), *t = *root ? splay_to(*root, key) : NULL;
    if (!t) {
        *n = (Item){NULL, NULL, tree, text, key};
    } else if (key < t->key) {
        *n = (Item){t->left, t, tree, text, key};
        t->left = NULL;
    } else {
        *n = (Item){t, t->right, tree, text, key};
        t->right = NULL;
    }
    *root = n;
    return key;
}

static void remove_item(Mutator *m, Item **root, int64_t key) {
    Item *t = splay_to(*root, key);
    emit(m, mix(mix((u64)t->key, sum(m, t->tree)), digest(m, t->text)));
    if (t->left) {
        *root = splay_to(t->left, key);
        (*root)->right = t->right;
    } else {
        *root = t->right;
    }
    t->left = t->right = NULL;
    release_tree(m, t->tree);
    release(t->text);
    release(t);
}

static void splay(Mutator *m) {
    int items = m->small ? 5000 : 64000, steps = m->small ? 30000 : 500000;
    begin(m, 4);
    int64_t *keys = checked(ALLOC_DATA(items * sizeof *keys));
    Item *root = NULL;
    for (int i = 0; i < items; i++) {
        if (i % 16 == 0) tick(m);
        keys[i] = add_item(m, &root);
    }
    for (int i = 0; i < steps; i++) {
        if (i % 16 == 0) tick(m);
        u64 slot = below(m, items);
        remove_item(m, &root, keys[slot]);
        keys[slot] = add_item(m, &root);
    }
    for (int i = 0; i < items; i++) {
        if (i % 16 == 0) tick(m);
        remove_item(m, &root, keys[i]);
    }
    finish(m);
    release(keys);
}

/* ---- queue ---- */

static void queue(Mutator *m) {
    int slots = m->small ? 5000 : 200000, messages = m->small ? 60000 : 4000000;
    begin(m, 5);
    Bytes **ring = new_refs(slots);
    for (int i = 0; i < messages; i++) {
        Bytes **slot = &ring[i % slots];
        if (i % 64 == 0) tick(m);
        if (*slot) emit(m, digest(m, *slot));
        release(*slot);
        *slot = new_bytes(1024, next(m));
    }
    for (int i = 0; i < slots; i++) {
        if (i % 64 == 0) tick(m);
        emit(m, digest(m, ring[i]));
    }
    finish(m);
    for (int i = 0; i < slots; i++) release(ring[i]);
    release(ring);
}

/* ---- Driver ---- */

typedef struct {
    const char *name;
    void (*body)(Mutator *);
    int threads, small_heap_mb, standard_heap_mb;
} Workload;

static const Workload workloads[] = {
    {"trees", trees, 1, 24, 384},  {"gcbench", gcbench, 1, 16, 224}, {"cache", cache, 1, 24, 608},
    {"cache2", cache, 2, 24, 608}, {"splay", splay, 1, 16, 192},     {"queue", queue, 1, 16, 576},
};

typedef struct {
    const Workload *workload;
    Mutator mutator;
} Job;

static void *run_job(void *arg) {
    Job *job = arg;
    Mutator m = job->mutator; /* on this thread's stack: no false sharing */
    job->workload->body(&m);
    job->mutator = m;
    return NULL;
}

static Mutator run(const Workload *w, bool small) {
    Job jobs[MAX_THREADS] = {{w, {.small = small, .threads = w->threads}}};
    pthread_t ids[MAX_THREADS];
    for (int t = 1; t < w->threads; t++) {
        jobs[t] = (Job){w, {.small = small, .shard = t, .threads = w->threads}};
        if (pthread_create(&ids[t], NULL, run_job, &jobs[t]) != 0) {
            fputs("cannot create a thread\n", stderr);
            exit(1);
        }
    }
    run_job(&jobs[0]);
    Mutator all = jobs[0].mutator;
    for (int t = 1; t < w->threads; t++) {
        pthread_join(ids[t], NULL);
        const Mutator *m = &jobs[t].mutator;
        emit(&all, m->checksum);
        if (m->max_stall > all.max_stall) all.max_stall = m->max_stall;
        if (m->end > all.end) all.end = m->end;
    }
    return all;
}

static int usage(void) {
    fputs("usage: workloads trees|gcbench|cache|cache2|splay|queue small|standard [HEAP_MB]\n",
          stderr);
    return 2;
}

int main(int argc, char **argv) {
    if (argc < 3 || argc > 4) return usage();
    const Workload *w = NULL;
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++)
        if (strcmp(argv[1], workloads[i].name) == 0) w = &workloads[i];
    bool small = strcmp(argv[2], "small") == 0;
    if (!w || (!small && strcmp(argv[2], "standard") != 0)) return usage();
    long heap_mb = argc > 3 ? atol(argv[3]) : small ? w->small_heap_mb : w->standard_heap_mb;
    if (heap_mb < 0) return usage();

#ifdef USE_BOEHM
    size_t heap = (size_t)heap_mb << 20;
    GC_set_all_interior_pointers(0); /* otherwise every object is padded by a byte */
    GC_INIT();
    GC_start_mark_threads();
    if (heap && !GC_expand_hp(heap - GC_get_heap_size())) checked(NULL);
#endif

    run(w, true); /* warm-up */
    int64_t start = now();
    Mutator m = run(w, small);
    printf("{\"workload\":\"%s\",\"size\":\"%s\",\"checksum\":\"%016" PRIx64 "\","
           "\"seconds\":%.3f,\"max_stall_ms\":%.2f}\n",
           w->name, argv[2], m.checksum, (m.end - start) / 1e9, m.max_stall / 1e6);
#ifdef USE_BOEHM
    size_t final_heap = GC_get_heap_size() + GC_get_unmapped_bytes();
    if (heap && final_heap > heap) fprintf(stderr, "the heap grew to %zu MB\n", final_heap >> 20);
#endif
    return 0;
}
