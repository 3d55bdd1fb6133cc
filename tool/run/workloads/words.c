/* words: counts the words of documents of very different lengths, each in a hash table of strings
 * that starts small and doubles. The tables of the last few documents are kept, and then dropped.
 */
#include "objects.h"

enum { TABLES_KEPT = 8, FIRST_BUCKETS = 16 };

typedef struct entry {
    tn_header header;
    ref next, word;
    uint32_t hash, count;
} entry;

static const tn_type *entry_type;

static void define_types(mutator *m) {
    define_shared_types(m);
    entry_type =
        checked(m, TN_DEFINE(m->thread, entry, REF_FIELD(entry, next), REF_FIELD(entry, word)));
}

/* The word with that rank in the vocabulary, of 5 to 20 letters. */
static bytes *spell(mutator *m, uint64_t rank) {
    uint64_t letters = mix(mix(rank, 1), rank);
    size_t length = 5 + (letters >> 60);
    bytes *word = new_zeroed_bytes(m, length);
    for (size_t i = 0; i < length; i++) word->at[i] = (uint8_t)('a' + (letters >> 3 * i & 15));
    return word;
}

static size_t bucket_of(const references *buckets, uint32_t hash) {
    return (hash ^ hash >> 16) & (buckets->array.length - 1);
}

static entry *find(const mutator *m, const references *buckets, const bytes *word, uint32_t hash) {
    for (entry *e = load(m, buckets->at[bucket_of(buckets, hash)]); e; e = load(m, e->next)) {
        if (e->hash != hash) continue;
        const bytes *other = present(m, e->word);
        size_t length = word->array.length;
        if (other->array.length == length && !memcmp(other->at, word->at, length)) return e;
    }
    return NULL;
}

static void add_to_bucket(const mutator *m, references *buckets, entry *e) {
    size_t bucket = bucket_of(buckets, e->hash);
    SET(m, e, next, load(m, buckets->at[bucket]));
    SET(m, buckets, at[bucket], e);
}

static references *doubled(mutator *m, references *buckets) {
    ROOTS(m, f, references *old, *larger;);
    f->old = buckets;
    f->larger = new_references(m, 2 * buckets->array.length);
    for (size_t i = 0; i < f->old->array.length; i++) {
        tick_every(m, 1024, i);
        for (entry *e = load(m, f->old->at[i]), *rest; e; e = rest) {
            rest = load(m, e->next);
            add_to_bucket(m, f->larger, e);
        }
    }
    return f->larger;
}

static references *count_words(mutator *m, uint64_t length) {
    ROOTS(m, f, references *buckets; bytes *word;);
    f->buckets = new_references(m, FIRST_BUCKETS);
    for (uint64_t i = 0, distinct = 0; i < length; i++) {
        tick_every(m, 256, i);
        f->word = spell(m, below(m, 1 + below(m, 2 * length))); /* low ranks are common */
        uint32_t hash = hash_text(f->word);
        entry *e = find(m, f->buckets, f->word, hash);
        if (e) {
            e->count++;
            continue;
        }
        e = checked(m, tn_alloc(m->thread, entry_type));
        e->hash = hash;
        e->count = 1;
        INIT(m, e, word, f->word);
        add_to_bucket(m, f->buckets, e);
        if (++distinct > f->buckets->array.length / 4 * 3) f->buckets = doubled(m, f->buckets);
    }
    return f->buckets;
}

static void report(mutator *m, references *buckets) {
    ROOTS(m, f, references *buckets;);
    f->buckets = buckets;
    for (size_t i = 0; f->buckets && i < f->buckets->array.length; i++) {
        tick_every(m, 1024, i);
        for (const entry *e = load(m, f->buckets->at[i]); e; e = load(m, e->next))
            emit(m, mix(hash_text(present(m, e->word)), e->count));
    }
}

static void run(mutator *m) {
    unsigned documents = m->small ? 24 : 40, doublings = m->small ? 6 : 11;
    m->state = 7;

    ROOTS(m, f, references *kept;);
    f->kept = new_references(m, TABLES_KEPT);
    for (unsigned i = 0; i < documents + TABLES_KEPT; i++) {
        size_t slot = i % TABLES_KEPT;
        report(m, load(m, f->kept->at[slot]));
        SET(m, f->kept, at[slot], NULL);
        if (i >= documents) continue;
        uint64_t least = UINT64_C(512) << below(m, doublings);
        SET(m, f->kept, at[slot], count_words(m, least + below(m, least)));
    }
}

const struct program PROGRAM(words) = {.define_types = define_types, .run = run};
