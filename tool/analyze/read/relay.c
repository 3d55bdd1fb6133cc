#include "read/relay.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

enum { PARCELS = 16 };

struct relay {
    token_receiver *receive;
    void *context;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    size_t sent, received;
    size_t awaited; /* the count of received parcels that the sender is waiting for */
    bool is_closed;
    struct parcel parcels[PARCELS];
};

static void *receive_parcels(void *context) {
    struct relay *relay = context;
    pthread_mutex_lock(&relay->lock);
    while (relay->received < relay->sent || !relay->is_closed) {
        if (relay->received == relay->sent) {
            pthread_cond_wait(&relay->has_changed, &relay->lock);
            continue;
        }
        /* A copy, since the sender keeps writing to the cache line of the next. */
        struct parcel parcel = relay->parcels[relay->received % PARCELS];
        pthread_mutex_unlock(&relay->lock);
        for (size_t i = 0; i < parcel.tokens.count; i++)
            relay->receive(relay->context, &parcel.tokens.at[i]);
        pthread_mutex_lock(&relay->lock);
        if (++relay->received == relay->awaited) pthread_cond_broadcast(&relay->has_changed);
    }
    pthread_mutex_unlock(&relay->lock);
    return NULL;
}

/* Left to itself, the scheduler often wakes each thread on the CPU of the other, and they take
 * turns.
 */
static bool start_on_other_cpu(struct relay *relay) {
    cpu_set_t cpus;
    pthread_attr_t attributes;
    int here = sched_getcpu();
    if (here < 0 || sched_getaffinity(0, sizeof cpus, &cpus) != 0 || CPU_COUNT(&cpus) < 2 ||
        pthread_attr_init(&attributes) != 0)
        return false;
    CPU_CLR(here, &cpus);
    pthread_attr_setaffinity_np(&attributes, sizeof cpus, &cpus);
    bool has_started = pthread_create(&relay->thread, &attributes, receive_parcels, relay) == 0;
    pthread_attr_destroy(&attributes);
    return has_started;
}

struct relay *relay_create(token_receiver *receive, void *context) {
    struct relay *relay = must_have(malloc(sizeof *relay));
    *relay = (struct relay){.receive = receive,
                            .context = context,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .has_changed = PTHREAD_COND_INITIALIZER};
    if (start_on_other_cpu(relay)) return relay;
    free(relay);
    return NULL;
}

/* The caller holds the lock. */
static void await(struct relay *relay, size_t received) {
    relay->awaited = received;
    pthread_cond_broadcast(&relay->has_changed);
    while (relay->received < received) pthread_cond_wait(&relay->has_changed, &relay->lock);
}

/* Waking a thread is dear, so each is woken only once it has several parcels' work to do. */
struct parcel *relay_next_parcel(struct relay *relay) {
    pthread_mutex_lock(&relay->lock);
    if (relay->sent - relay->received == PARCELS) await(relay, relay->sent - PARCELS / 2);
    pthread_mutex_unlock(&relay->lock);
    struct parcel *parcel = &relay->parcels[relay->sent % PARCELS];
    parcel->text.count = parcel->tokens.count = 0;
    return parcel;
}

void relay_send(struct relay *relay) {
    pthread_mutex_lock(&relay->lock);
    bool wakes = ++relay->sent - relay->received == PARCELS / 2;
    pthread_mutex_unlock(&relay->lock);
    if (wakes) pthread_cond_broadcast(&relay->has_changed);
}

void relay_wait(struct relay *relay) {
    if (!relay) return;
    pthread_mutex_lock(&relay->lock);
    await(relay, relay->sent);
    pthread_mutex_unlock(&relay->lock);
}

void relay_destroy(struct relay *relay) {
    if (!relay) return;
    pthread_mutex_lock(&relay->lock);
    relay->is_closed = true;
    pthread_cond_broadcast(&relay->has_changed);
    pthread_mutex_unlock(&relay->lock);
    pthread_join(relay->thread, NULL);
    for (size_t i = 0; i < PARCELS; i++) {
        free(relay->parcels[i].text.at);
        free(relay->parcels[i].tokens.at);
    }
    free(relay);
}
