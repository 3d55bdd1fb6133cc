/* relay: a ring of threads. Each sends batches of messages to the next, reads those of the one
 * before, and keeps some of them for a long time. So every object dies on another thread than the
 * one that made it. */
#include <semaphore.h>
#include <stdatomic.h>

#include "objects.h"

/* A thread sends WINDOW batches ahead of those that it receives, so no mailbox ever fills. */
enum { BATCH = 128, WINDOW = 16, MAILBOX_SLOTS = 2 * MAX_SHARDS * WINDOW };

typedef struct message {
    tn_header header;
    ref fields, body;
} message;

static const tn_type *message_type;
static references *mailboxes[MAX_SHARDS]; /* roots */
static sem_t delivered[MAX_SHARDS];
static atomic_bool abandoned; /* ordered by the semaphores */

static void define_types(mutator *m) {
    define_shared_types(m);
    message_type = checked(
        m, TN_DEFINE(m->thread, message, REF_FIELD(message, fields), REF_FIELD(message, body)));
    checked(m, tn_roots_add_range(m->thread, "mailboxes", TN_POINTER, mailboxes, MAX_SHARDS));
    for (size_t i = 0; i < MAX_SHARDS; i++) {
        mailboxes[i] = new_references(m, MAILBOX_SLOTS);
        sem_init(&delivered[i], 0, 0);
    }
}

static void abandon(void) {
    abandoned = true;
    for (size_t i = 0; i < MAX_SHARDS; i++) sem_post(&delivered[i]);
}

static message *new_message(mutator *m) {
    ROOTS(m, f, node *fields; bytes *body;);
    f->fields = bottom_up(m, 1, next(m));
    size_t length = 32 + below(m, 256);
    f->body = new_bytes(m, length, next(m));
    message *made = checked(m, tn_alloc(m->thread, message_type));
    INIT(m, made, fields, f->fields);
    INIT(m, made, body, f->body);
    return made;
}

static void read_message(mutator *m, const message *read) {
    uint64_t fields = sum(m, present(m, read->fields));
    emit(m, mix(fields, digest(m, load(m, read->body))));
}

static void send_batch(mutator *m, size_t number) {
    ROOTS(m, f, references *batch;);
    f->batch = new_references(m, BATCH);
    for (size_t i = 0; i < BATCH; i++) INIT(m, f->batch, at[i], new_message(m));
    unsigned receiver = (m->shard + 1) % m->shards;
    SET(m, mailboxes[receiver], at[number % MAILBOX_SLOTS], f->batch);
    sem_post(&delivered[receiver]);
}

static void *wait_for(void *semaphore) {
    while (sem_wait(semaphore)) continue;
    return NULL;
}

/* Returns NULL if another thread has failed. */
static references *receive_batch(mutator *m, size_t number) {
    if (sem_trywait(&delivered[m->shard])) {
        tick(m);
        tn_call_blocking(m->thread, wait_for, &delivered[m->shard]);
        m->last_tick_ns = now_ns(); /* waiting for mail is no stall */
    }
    if (abandoned) return NULL;
    references *batch = load(m, mailboxes[m->shard]->at[number % MAILBOX_SLOTS]);
    SET(m, mailboxes[m->shard], at[number % MAILBOX_SLOTS], NULL);
    return batch;
}

static void run(mutator *m) {
    size_t batches = m->small ? 48 : 8000, places = m->small ? 256 : 32768;
    m->state = 200 + m->shard;

    ROOTS(m, f, references *kept;);
    f->kept = new_references(m, places);
    for (size_t step = 0; step < batches + WINDOW; step++) {
        tick(m);
        if (step < batches) send_batch(m, step);
        if (step < WINDOW) continue;
        const references *batch = receive_batch(m, step - WINDOW);
        if (!batch) return;
        for (size_t i = 0; i < BATCH; i++) {
            message *received = present(m, batch->at[i]);
            read_message(m, received);
            uint64_t place = below(m, 8 * places);
            if (place < places) SET(m, f->kept, at[place], received);
        }
    }
    for (size_t place = 0; place < places; place++) {
        tick_every(m, 64, place);
        const message *kept = load(m, f->kept->at[place]);
        if (kept) read_message(m, kept);
    }
}

const struct program PROGRAM(relay) = {
    .define_types = define_types, .run = run, .abandon = abandon};
