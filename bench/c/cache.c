/* cache, cache2: a service that answers requests from a large hash table. */
#include "peer.h"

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

void cache(Mutator *m) {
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
