/* cache, cache2: a service that answers requests from a large hash table, in which entries are
 * updated and expire. Each thread has a shard of its own. */
#include "objects.h"

enum { RESPONSES_IN_FLIGHT = 256, PARTS_PER_RESPONSE = 3 };

typedef struct entry {
    tn_header header;
    ref next, meta, payload;
    uint64_t key;
} entry;

typedef struct part {
    tn_header header;
    ref next, body;
} part;

/* It lives in a root. */
typedef struct shard {
    references *table, *responses;
    bytes *buffer;
} shard;

static const tn_type *entry_type, *part_type;

static void define_types(mutator *m) {
    define_shared_types(m);
    entry_type =
        checked(m, TN_DEFINE(m->thread, entry, REF_FIELD(entry, next), REF_FIELD(entry, meta),
                             REF_FIELD(entry, payload), TN_I64(entry, key)));
    part_type =
        checked(m, TN_DEFINE(m->thread, part, REF_FIELD(part, next), REF_FIELD(part, body)));
}

static size_t chain_of(const shard *s, uint64_t key) {
    return scale(key * GOLDEN, s->table->array.length);
}

static void insert(mutator *m, shard *s, uint64_t key) {
    ROOTS(m, f, node *meta; bytes *payload;);
    f->meta = bottom_up(m, 1, next(m));
    size_t length = 256 + below(m, 1536);
    f->payload = new_bytes(m, length, next(m));

    entry *e = checked(m, tn_alloc(m->thread, entry_type));
    size_t chain = chain_of(s, key);
    e->key = key;
    INIT(m, e, next, load(m, s->table->at[chain]));
    INIT(m, e, meta, f->meta);
    INIT(m, e, payload, f->payload);
    SET(m, s->table, at[chain], e);
}

static uint64_t read_entry(mutator *m, const entry *e) {
    uint64_t meta = sum(m, load(m, e->meta));
    return mix(mix(e->key, meta), digest(m, load(m, e->payload)));
}

/* Every key is always present. `previous` gets the entry before it in its chain, or NULL. */
static inline entry *find(const mutator *m, const shard *s, uint64_t key, entry **previous) {
    entry *e = load(m, s->table->at[chain_of(s, key)]);
    for (*previous = NULL; e->key != key; e = load(m, e->next)) *previous = e;
    return e;
}

static void replace(mutator *m, shard *s, uint64_t key) {
    entry *previous, *e = find(m, s, key, &previous);
    emit(m, read_entry(m, e));
    if (previous)
        SET(m, previous, next, load(m, e->next));
    else
        SET(m, s->table, at[chain_of(s, key)], load(m, e->next));
    insert(m, s, key);
}

static part *new_response(mutator *m, uint64_t value) {
    ROOTS(m, f, part *response; bytes *body;);
    for (unsigned i = 0; i < PARTS_PER_RESPONSE; i++) {
        f->body = new_bytes(m, (size_t)32 << i, value + i);
        part *p = checked(m, tn_alloc(m->thread, part_type));
        INIT(m, p, next, f->response);
        INIT(m, p, body, f->body);
        f->response = p;
    }
    return f->response;
}

static void send_response(mutator *m, const shard *s, size_t slot) {
    for (const part *p = load(m, s->responses->at[slot]); p; p = load(m, p->next))
        emit(m, digest(m, load(m, p->body)));
}

static void answer_request(mutator *m, shard *s, uint64_t keys, size_t slot) {
    uint64_t u = next(m) >> 43;
    uint64_t key = (u * u * u >> 31) * keys >> 32; /* low keys are hot */
    entry *previous;
    part *response = new_response(m, read_entry(m, find(m, s, key, &previous)));
    send_response(m, s, slot);
    SET(m, s->responses, at[slot], response);
}

static void replace_buffer(mutator *m, shard *s) {
    size_t least = m->small ? 1 << 19 : 1 << 21;
    if (s->buffer) emit(m, digest(m, s->buffer));
    s->buffer = NULL;
    size_t length = least + below(m, least);
    s->buffer = new_bytes(m, length, next(m));
}

static void read_everything(mutator *m, const shard *s) {
    for (size_t slot = 0; slot < RESPONSES_IN_FLIGHT; slot++) send_response(m, s, slot);
    if (s->buffer) emit(m, digest(m, s->buffer));
    for (size_t chain = 0; chain < s->table->array.length; chain++) {
        tick_every(m, 64, chain);
        for (const entry *e = load(m, s->table->at[chain]); e; e = load(m, e->next))
            emit(m, read_entry(m, e));
    }
}

static void run(mutator *m) {
    uint32_t keys = (m->small ? 6000 : 180000) / m->shards;
    uint32_t requests = (m->small ? 60000 : 1300000) / m->shards;
    uint32_t requests_per_buffer = m->small ? 4000 : 25000;
    m->state = 100 + m->shard;

    ROOTS(m, f, shard shard;);
    shard *s = &f->shard;
    s->table = new_references(m, keys / 2);
    s->responses = new_references(m, RESPONSES_IN_FLIGHT);
    for (uint32_t key = 0; key < keys; key++) {
        tick_every(m, 64, key);
        insert(m, s, key);
    }
    for (uint32_t i = 0, expired = 0; i < requests; i++) {
        tick_every(m, 64, i);
        answer_request(m, s, keys, i % RESPONSES_IN_FLIGHT);
        uint64_t dice = below(m, 8);
        if (dice <= 3) replace(m, s, dice == 0 ? below(m, keys) : expired++ % keys);
        if (i % requests_per_buffer == 0) replace_buffer(m, s);
    }
    read_everything(m, s);
}

const struct program PROGRAM(cache) = {.define_types = define_types, .run = run};
