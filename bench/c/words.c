/* words: counts the words of documents, each in a hash table that grows and is later dropped. */
#include "peer.h"

enum { TABLES_KEPT = 8, FIRST_BUCKETS = 16 };

typedef struct Entry {
    struct Entry *next;
    Bytes *word;
    uint32_t hash, count;
} Entry;
typedef struct {
    Entry **at;
    size_t buckets;
} Table;

static Bytes *spell(u64 rank) {
    u64 letters = mix(mix(rank, 1), rank);
    int length = 5 + (int)(letters >> 60);
    Bytes *word = new_text(length);
    for (int i = 0; i < length; i++) word->at[i] = (uint8_t)('a' + (letters >> 3 * i & 15));
    return word;
}

static Entry **bucket_of(Table t, uint32_t hash) {
    return &t.at[(hash ^ hash >> 16) & (t.buckets - 1)];
}

static Entry *find(Table t, const Bytes *word, uint32_t hash) {
    for (Entry *e = *bucket_of(t, hash); e; e = e->next)
        if (e->hash == hash && e->word->length == word->length &&
            !memcmp(e->word->at, word->at, word->length))
            return e;
    return NULL;
}

static void add_to_bucket(Table t, Entry *e) {
    Entry **bucket = bucket_of(t, e->hash);
    e->next = *bucket;
    *bucket = e;
}

static Table doubled(Mutator *m, Table old) {
    Table larger = {new_refs(2 * old.buckets), 2 * old.buckets};
    for (size_t i = 0; i < old.buckets; i++) {
        if (i % 1024 == 0) tick(m);
        for (Entry *e = old.at[i], *rest; e; e = rest) {
            rest = e->next;
            add_to_bucket(larger, e);
        }
    }
    release(old.at);
    return larger;
}

static Table count_words(Mutator *m, u64 length) {
    Table table = {new_refs(FIRST_BUCKETS), FIRST_BUCKETS};
    for (u64 i = 0, distinct = 0; i < length; i++) {
        if (i % 256 == 0) tick(m);
        Bytes *word = spell(below(m, 1 + below(m, 2 * length)));
        uint32_t hash = hash_text(word);
        Entry *e = find(table, word, hash);
        if (e) {
            e->count++;
            release(word);
            continue;
        }
        e = checked(ALLOC(sizeof *e));
        *e = (Entry){NULL, word, hash, 1};
        add_to_bucket(table, e);
        if (++distinct > table.buckets / 4 * 3) table = doubled(m, table);
    }
    return table;
}

static void report_and_drop(Mutator *m, Table *t) {
    for (size_t i = 0; i < t->buckets; i++) {
        if (i % 1024 == 0) tick(m);
        for (Entry *e = t->at[i], *rest; e; e = rest) {
            rest = e->next;
            emit(m, mix(hash_text(e->word), e->count));
            release(e->word);
            release(e);
        }
    }
    release(t->at);
    *t = (Table){0};
}

void words(Mutator *m) {
    unsigned documents = m->small ? 24 : 40, doublings = m->small ? 6 : 11;
    begin(m, 7);
    Table kept[TABLES_KEPT] = {0};
    for (unsigned i = 0; i < documents + TABLES_KEPT; i++) {
        report_and_drop(m, &kept[i % TABLES_KEPT]);
        if (i >= documents) continue;
        u64 least = UINT64_C(512) << below(m, doublings);
        kept[i % TABLES_KEPT] = count_words(m, least + below(m, least));
    }
    finish(m);
}
