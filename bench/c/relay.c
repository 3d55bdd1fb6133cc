/* relay: a ring of threads that hand batches of messages on. The receiver frees them. */
#include <semaphore.h>

#include "peer.h"

enum { BATCH = 128, WINDOW = 16, MAILBOX_SLOTS = 2 * MAX_THREADS * WINDOW };

typedef struct {
    Node *fields;
    Bytes *body;
} Message;

static Message ***mailboxes[MAX_THREADS];
static sem_t delivered[MAX_THREADS];

void open_mailboxes(void) {
    for (int t = 0; t < MAX_THREADS; t++) {
        mailboxes[t] = new_refs(MAILBOX_SLOTS);
        sem_init(&delivered[t], 0, 0);
    }
}

static Message *new_message(Mutator *m) {
    Node *fields = bottom_up(m, 1, next(m));
    int64_t length = 32 + below(m, 256);
    Bytes *body = new_bytes(length, next(m));
    Message *message = checked(ALLOC(sizeof *message));
    *message = (Message){fields, body};
    return message;
}

static void read_message(Mutator *m, const Message *message) {
    u64 fields = sum(m, message->fields);
    emit(m, mix(fields, digest(m, message->body)));
}

static void release_message(Mutator *m, Message *message) {
    if (!MANUAL || !message) return;
    release_tree(m, message->fields);
    free(message->body);
    free(message);
}

static void send_batch(Mutator *m, size_t number) {
    Message **batch = new_refs(BATCH);
    for (size_t i = 0; i < BATCH; i++) batch[i] = new_message(m);
    int receiver = (m->shard + 1) % m->threads;
    mailboxes[receiver][number % MAILBOX_SLOTS] = batch;
    sem_post(&delivered[receiver]);
}

static Message **receive_batch(Mutator *m, size_t number) {
    if (sem_trywait(&delivered[m->shard])) {
        tick(m);
        while (sem_wait(&delivered[m->shard])) continue; /* Boehm's signals interrupt it */
        m->last_tick = now();                            /* waiting for mail is no stall */
    }
    Message ***slot = &mailboxes[m->shard][number % MAILBOX_SLOTS], **batch = *slot;
    *slot = NULL;
    return batch;
}

void relay(Mutator *m) {
    size_t batches = m->small ? 48 : 8000, places = m->small ? 256 : 32768;
    begin(m, 200 + m->shard);
    Message **kept = new_refs(places);
    for (size_t step = 0; step < batches + WINDOW; step++) {
        tick(m);
        if (step < batches) send_batch(m, step);
        if (step < WINDOW) continue;
        Message **batch = receive_batch(m, step - WINDOW);
        for (size_t i = 0; i < BATCH; i++) {
            read_message(m, batch[i]);
            u64 place = below(m, 8 * places);
            release_message(m, place < places ? kept[place] : batch[i]);
            if (place < places) kept[place] = batch[i];
        }
        release(batch);
    }
    for (size_t place = 0; place < places; place++) {
        if (place % 64 == 0) tick(m);
        if (kept[place]) read_message(m, kept[place]);
    }
    Mutator after = finish(m);
    for (size_t place = 0; place < places; place++) release_message(&after, kept[place]);
    release(kept);
}
