#include "heap/process.h"

#include <errno.h>

#include "mutator/hold.h"
#include "os/library.h"

#define EACH_HEAP(heap) TN_EACH (tn_heap, heap, &process.heaps, link)

/* A *user* is a thread of the program that has made a heap or attached to one, and not ended yet.
 * While there is one, the process lives whatever the library does. The last to end dismisses the
 * library's threads and waits for them, so that the process ends with a thread of its own. */
static struct {
    tn_mutex lock;
    struct tn_list heaps;
    bool watches_forks, has_key;
    tn_thread_key key; /* a user's value is one of its attachments, or else &process */
    size_t users;      /* atomic; the lock is taken after it reaches or leaves 0 */
} process = {.lock = TN_MUTEX_INITIALIZER, .heaps = {&process.heaps, &process.heaps}};

static struct tn_mutator *any_attachment(void) {
    /* Acquire: pairs with the release in set_up(). */
    void *value = tn_load_acquire(&process.has_key) ? tn_key_get(process.key) : NULL;
    return value == &process ? NULL : value;
}

static void rest(bool rests) {
    struct tn_mutator *m = any_attachment();
    if (!m) return;
    tn_world_rest(m, rests);
    TN_EACH_SIBLING (sibling, m) tn_world_rest(sibling, rests);
}

/* The holder may be about to fork, and waiting for this thread to be still. */
static void lock(void) {
    rest(true);
    tn_lock(&process.lock);
}

static void unlock(void) {
    rest(false);
    tn_unlock(&process.lock);
}

/* ---- Users ---- */

/* Returns true when they are gone, or have a user again. */
static bool try_to_dismiss(void) {
    bool is_done = true;
    lock();
    if (!tn_load_relaxed(&process.users))
        EACH_HEAP (heap) is_done &= tn_own_threads_dismiss(&heap->gc->world.own_threads);
    unlock();
    return is_done;
}

static void end_user(void *value) {
    /* Each heap's own destructor has yet to detach it. Then this is called again. */
    if (value != &process && tn_key_set(process.key, value)) return;
    if (tn_fetch_sub(&process.users, 1) > 1) return;
    for (unsigned rounds = 0; !try_to_dismiss();) tn_os_back_off(&rounds);
}

static bool become_user(void) {
    if (tn_key_get(process.key)) return true;
    if (!tn_key_set(process.key, &process)) return false;
    if (tn_fetch_add(&process.users, 1)) return true;
    lock();
    EACH_HEAP (heap) tn_own_threads_recall(&heap->gc->world.own_threads);
    unlock();
    return true;
}

bool tn_process_add_attachment(struct tn_mutator *m) {
    if (!become_user()) return false;
    struct tn_mutator *other = any_attachment();
    tn_list_init(&m->siblings);
    if (other) tn_list_append(&other->siblings, &m->siblings);
    return other || tn_key_set(process.key, m);
}

void tn_process_remove_attachment(struct tn_mutator *m) {
    void *other = TN_CONTAINER_OF(m->siblings.next, struct tn_mutator, siblings);
    tn_key_set(process.key, other == m ? &process : other);
    tn_list_remove(&m->siblings);
}

/* ---- Forks ---- */

static void before_fork(void) {
    lock();
    EACH_HEAP (heap) tn_world_hold(&heap->gc->world);
    EACH_HEAP (heap) tn_world_await_hold(&heap->gc->world, tn_key_get(heap->attachment));
}

static void after_fork_in_parent(void) {
    int fork_errno = errno;
    EACH_HEAP (heap) tn_world_end_hold(&heap->gc->world);
    unlock();
    errno = fork_errno;
}

static void after_fork_in_child(void) {
    process.users = process.has_key && tn_key_get(process.key);
    EACH_HEAP (heap) tn_heap_after_fork(heap);
    unlock();
}

/* ---- Heaps ---- */

static bool set_up(void) {
    if (!process.watches_forks)
        process.watches_forks =
            tn_os_on_fork(before_fork, after_fork_in_parent, after_fork_in_child);
    /* Release: pairs with the acquire in any_attachment(), which reads the key without the lock. */
    if (!process.has_key && tn_key_create(&process.key, end_user))
        tn_store_release(&process.has_key, true);
    return process.watches_forks && process.has_key;
}

bool tn_process_add_heap(tn_heap *heap) {
    lock();
    bool is_first = !process.has_key, is_ready = set_up();
    if (is_ready) tn_list_append(&process.heaps, &heap->link);
    unlock();
    if (is_first) tn_os_stay_loaded();
    return is_ready && become_user();
}

void tn_process_remove_heap(tn_heap *heap) {
    lock();
    if (heap->link.next) tn_list_remove(&heap->link);
    unlock();
}
