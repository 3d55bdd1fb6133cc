/* The model test: threads apply random steps to a shared graph of heap objects, and the same steps
 * to a mirror of it in plain memory. Every read from the heap is compared with the mirror. Between
 * rounds the threads wait while one of them audits the whole graph.
 *
 * Invariant [lock]: the slots of an object, and the changing members of its mirror, are used only
 * under the object's lock. No thread holds such a lock across a call that may collect.
 * Invariant [mirror]: a mirror is given back only by an audit that could not reach its object, not
 * even through a weak reference. */
#ifndef MODEL_H
#define MODEL_H

#include <stdatomic.h>
#include <tenure.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum {
    KB = 1024,
    MB = 1024 * KB,
    USUAL_THREADS = 4,
    MAX_THREADS = 64,
    CELL_COUNT = 12,
    SHAPE_COUNT = 26,
    MAX_FIELDS = 200,
    MAX_ELEMENT_FIELDS = 4,
    MIRROR_COUNT = 1 << 17,
    LOCK_COUNT = 64,
};

/* ---- Chance ---- */

struct dice {
    uint64_t state;
};

static inline uint64_t roll(struct dice *dice) { /* SplitMix64 */
    uint64_t x = dice->state += 0x9e3779b97f4a7c15;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
}
static inline size_t below(struct dice *dice, size_t limit) {
    return limit ? roll(dice) % limit : 0;
}
static inline bool one_in(struct dice *dice, size_t n) { return below(dice, n) == 0; }
/* Below 2^bits, and as often small as large. */
static inline size_t any_scale(struct dice *dice, unsigned bits) {
    return below(dice, (size_t)2 << below(dice, bits));
}
#define ONE_OF(dice, ...) \
    ((const int[]){__VA_ARGS__})[below(dice, sizeof((const int[]){__VA_ARGS__}) / sizeof(int))]

/* ---- What a seed decides (plan.c) ---- */

enum collector { SERIAL, PARALLEL, CMS, G1, ANY_COLLECTOR };
extern const char *const collector_names[ANY_COLLECTOR];

struct plan {
    uint64_t seed;
    enum collector collector;
    char flags[2048];
    const char *const *extra_flags;
    size_t extra_flag_count;
    unsigned threads;
    size_t region_bytes;
    const char *encoding_name;
    tn_encoding encoding;
    bool conservative, compressed, pins, finalizers;
    bool fixes;       /* some objects are fixed or aligned, and some have destructors */
    bool tight;       /* the graph may outgrow the heap, so allocation may fail */
    bool exact_fulls; /* a full collection leaves no dead object */
};

struct plan draw_plan(uint64_t seed, enum collector collector);

/* ---- Shapes: the types of the model's objects (shapes.c) ---- */

struct shape {
    char name[24];
    const tn_type *type;
    size_t size, element_size;
    size_t id_offset; /* 0: the object has no room for its id, and is known by its hash */
    size_t alignment, length_offset, length_size;
    bool is_bag;                /* it is a struct bag */
    struct world *destructs_in; /* NULL if `type` has no destructor */
    size_t field_count, element_field_count;
    tn_field fields[MAX_FIELDS], element_fields[MAX_ELEMENT_FIELDS];
};

/* Stands in the graph for a reference, an ephemeron, a weak handle or a loader. */
struct holder {
    tn_header header;
    uint64_t id;
    void *thing;
    void *next;
    tn_value value;
};

/* Has more slots in malloc memory. */
struct bag {
    tn_header header;
    uint64_t id;
    void *next;
    void *storage;
};

/* Its type lists no field: a callback presents them. */
struct owner {
    tn_header header;
    uint64_t id;
    void *pointer;
    tn_value value;
    uint64_t payload;
    uint8_t tag;
};

/* A holder's `thing` that does the work of a weak reference, a weak handle or an ephemeron. */
struct weak_owner {
    tn_header header;
    int role;
    tn_kind value_kind;
    void *target;
    uint64_t value;
};

/* The others have no special use. */
enum { HOLDER_SHAPE, TABLE_SHAPE, WORDS_SHAPE, LINK_SHAPE, OWNER_SHAPE };

/* ---- The mirror ---- */

/* An object and its identity. An id is never an address in the heap, so frames can hold refs. */
struct ref {
    void *object;
    uint64_t id;
};

/* What a slot should hold: the address of object `id`, if that is not zero, combined with `bits`.
 */
struct edge {
    uint64_t id, bits;
    uint8_t tag; /* of a union */
};

/* A word for a slot, with a compressed reference expanded, and its mirror image. */
struct content {
    uint64_t word;
    struct edge edge;
};

enum role {
    SOFT = TN_SOFT,
    WEAK,
    FINAL,
    PHANTOM,
    EPHEMERON,
    WEAK_HANDLE,
    LOADER_OWNER,
    FIBER,
    ORDINARY
};

struct mirror {
    _Atomic uint64_t id;      /* zero while unused */
    _Atomic uint64_t dead_id; /* the library has declared the object with this id dead */
    const struct shape *shape;
    const tn_type *type;
    size_t length, slot_count;
    struct edge *edges;
    uint64_t owner; /* of the type's loader */
    uint32_t hash;
    unsigned bits;
    unsigned cloners; /* while there are any, nobody writes to the object */
    unsigned audit;   /* the last one to reach it */
    size_t external_bytes;
    void *_Atomic fixed_at;

    enum role role;
    uint64_t target; /* the referent or key; zero once seen to be cleared */
    bool queued, delivered, cancelled;
    bool is_owned;      /* the thing is a weak_owner */
    tn_kind value_kind; /* of an ephemeron */
    struct edge value;
    bool has_tagged_key;
    uint64_t key_bits;
    tn_weak_handle *weak_handle;   /* to the target; for a pending FINAL, to the holder itself */
    tn_weak_handle *queued_holder; /* the object itself, if its reference has a queue */
    tn_loader *loader;
    const tn_type *loader_type;
    uint64_t *metadata;

    size_t owned_count; /* the last of its slots: see owned.c */
    struct storage *storage;
    struct fiber *fiber;
    unsigned openers;
    struct worker *only_writer; /* the thread that is running the fiber */
};

/* ---- Cells: a thread's roots, of every kind (cells.c) ---- */

enum cell_kind { IN_HANDLE, IN_FRAME, IN_RANGE, IN_CALLBACK, IN_CODE, IN_PIN, IN_STACK };

struct cell {
    enum cell_kind kind;
    tn_kind slot_kind;
    uint64_t *slot;
    uint64_t storage[3];
    tn_handle *handle;
    tn_roots *roots;
    size_t interior; /* IN_STACK: how far into the object the word points */
    struct edge edge;
};

/* ---- One run ---- */

struct tally {
    uint64_t seeds, steps, steps_while_marking, audits;
    uint64_t young, mixed, full, cycles, failed_pauses;
};

struct worker {
    struct world *world;
    tn_thread *t;
    struct dice dice;
    pthread_t thread;
    unsigned depth;       /* of steps within steps */
    unsigned fiber_depth; /* of fibers that have resumed others */
    uint64_t *frames[2], *stack;
    struct cell cells[CELL_COUNT];
    uint64_t steps, steps_while_marking;
};

typedef void step_fn(struct worker *w);

struct world {
    const struct plan *plan;
    tn_heap *heap;
    struct shape shapes[SHAPE_COUNT];
    const tn_type *garbage_type, *weak_owner_type;
    tn_handle *table, *queue; /* the graph hangs from the table, an array that all threads share */
    uint64_t table_id;
    pthread_mutex_t locks[LOCK_COUNT], slow_lock;
    pthread_barrier_t barrier;
    struct worker workers[MAX_THREADS];
    step_fn *deck[4096]; /* each step, as many times as its weight */
    size_t deck_size;

    struct mirror *mirrors;
    uint32_t *unused;
    size_t unused_count;
    unsigned audit;
    size_t heap_bytes, kept_bytes, limit_bytes; /* an audit cuts the graph down to `kept_bytes` */
    step_fn *scramble; /* after an audit, all threads may ask for all the room that there is */
    size_t most_pins;
    struct storage *retired;

    /* Counters and hints, read and written relaxed: the barrier orders what matters. */
    atomic_size_t taken, charged_bytes, loaders, failed_pauses, pauses_this_round;
    atomic_size_t external_bytes, metadata_bytes; /* like `charged_bytes`, no less than is live */
    atomic_size_t undestroyed, fibers;
    atomic_bool round_over, marking;
};

#define RELAXED_GET(variable) atomic_load_explicit(&(variable), memory_order_relaxed)
#define RELAXED_SET(variable, value) atomic_store_explicit(&(variable), value, memory_order_relaxed)
#define RELAXED_ADD(variable, n) atomic_fetch_add_explicit(&(variable), n, memory_order_relaxed)

__attribute__((noreturn, format(printf, 3, 4))) void model_fail(const char *file, int line,
                                                                const char *format, ...);
#define EXPECT(condition, ...) ((condition) ? (void)0 : model_fail(__FILE__, __LINE__, __VA_ARGS__))

/* run.c */
void run_plan(const struct plan *plan, struct tally *tally);
void take_steps(struct worker *w, size_t count);

/* shapes.c */
void define_shapes(struct worker *w);
const tn_type *define_shape(struct worker *w, const struct shape *shape, tn_loader *loader);

/* mirror.c */
struct mirror *mirror_of(struct worker *w, uint64_t id);
size_t charge_for(struct worker *w, const struct shape *shape, size_t length);
void lock_objects(struct worker *w, uint64_t a, uint64_t b);
void unlock_objects(struct worker *w, uint64_t a, uint64_t b);
/* These two may collect, and return a NULL object when the round's budget or the heap is spent. */
struct ref new_object(struct worker *w, const struct shape *shape, const tn_type *type,
                      size_t length);
struct ref clone_object(struct worker *w, struct ref source, size_t length);
tn_destructor_fn destroy_object;
struct ref check_identity(struct worker *w, void *object, uint64_t id);
void check_header(struct worker *w, struct ref ref);
void release_mirror(struct worker *w, struct mirror *m);

/* slots.c. The caller holds the object's lock, or is alone with it. */
struct slot {
    struct ref in;
    void *at; /* NULL if it is owned, as it may move until the lock is taken */
    tn_kind kind;
    struct edge *edge;
};

/* The tag of a union follows its payload, or comes before it. */
#define TAG_AFTER TN_UNION_AT(8, 0x40, 0x7f)
#define TAG_BEFORE TN_UNION_AT(-3, 1, 200)
enum { INTERIOR_OFFSET = 13 };
#define INTERIOR TN_INTERIOR(INTERIOR_OFFSET)

static inline bool is_union(tn_kind kind) { return kind == TAG_AFTER || kind == TAG_BEFORE; }
static inline bool holds_references(tn_kind kind) {
    return kind <= TN_VALUE || kind == INTERIOR || is_union(kind);
}
size_t width_of(tn_kind kind);
struct slot slot_at(struct worker *w, struct ref ref, size_t index);
struct content content_for(struct worker *w, tn_kind kind, struct ref target);
struct ref check_word(struct worker *w, tn_kind kind, uint64_t word, struct edge edge);
void put_word(struct worker *w, void *at, tn_kind kind, uint64_t word);
struct ref read_slot(struct worker *w, struct slot slot);
void write_slot(struct worker *w, struct slot slot, struct ref target);
void init_slot(struct worker *w, struct slot slot, struct ref target);

/* cells.c */
void open_cells(struct worker *w);
void close_cells(struct worker *w);
struct ref read_cell(struct worker *w, struct cell *cell);
void write_cell(struct worker *w, struct cell *cell, struct ref target);
step_fn step_rebind, step_reattach;

/* graph_steps.c */
struct ref pick(struct worker *w);
void place(struct worker *w, struct ref ref);
struct ref new_small_object(struct worker *w);
void exchange_with_graph(struct worker *w, struct slot slot);
step_fn step_allocate, step_allocate_big, step_build, step_clone, step_link, step_swap, step_take,
    step_wander, step_copy, step_fill, step_header, step_inspect, step_fix;

/* weak_steps.c. The first three are called under the holder's lock. */
struct ref read_target(struct worker *w, struct ref holder);
struct ref read_ephemeron_value(struct worker *w, struct ref holder);
void disarm_reference(struct worker *w, struct mirror *m);
void let_go(struct worker *w, struct ref holder);
size_t drain_queue(struct worker *w, bool revive);
tn_roots_fn visit_weak_owner;
step_fn step_weak_new, step_weak_change, step_watch, step_drain;

/* owned.c */
tn_roots_fn visit_bag;
void open_bag(struct worker *w, struct ref ref);
void destroy_bag(void *bag);
tn_kind owned_kind(const struct mirror *m, size_t index);
void *owned_place(struct worker *w, struct slot slot);
void write_owned(struct worker *w, struct slot slot, struct content content);
void release_owned(struct worker *w, struct mirror *m);
void free_retired_storage(struct world *world);
step_fn step_open, step_fiber, step_resume;

/* runtime_steps.c */
struct ref read_owner(struct worker *w, struct ref instance);
step_fn step_loader, step_instance, step_external, step_garbage, step_collect, step_start_cycle,
    step_block, step_poll, step_nest, step_walk;

/* room.c */
void check_allocation_failure(struct worker *w, size_t bytes);
void check_external_failure(struct worker *w, size_t bytes);
/* After an audit, while only the calling thread runs. */
void choose_scramble(struct worker *w);

/* audit.c. Only the calling thread runs. */
void audit(struct worker *w);

#endif
