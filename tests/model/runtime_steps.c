/* Steps for loaders, external memory, collections and the life of a thread. */
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "model.h"

enum { METADATA_WORDS = 6 };
/* More than a loader with one type takes of metaspace, and than each field adds. */
enum { LOADER_BYTES = 8 * KB, FIELD_BYTES = 256 };

struct ref read_owner(struct worker *w, struct ref instance) {
    tn_loader *loader = tn_type_loader(tn_type_of(w->t, instance.object));
    uint64_t id = mirror_of(w, instance.id)->owner;
    struct mirror *owner = mirror_of(w, id);
    EXPECT(loader == owner->loader, "a type has another loader");
    for (size_t i = 0; i < METADATA_WORDS; i++)
        EXPECT(owner->metadata[i] == id, "the metadata of a live loader was overwritten");
    return check_identity(w, tn_loader_owner(w->t, loader), id);
}

/* The caller keeps the owner or another instance in a root. */
static struct ref new_instance(struct worker *w, uint64_t owner) {
    const tn_type *type = mirror_of(w, owner)->loader_type;
    const struct shape *shape = tn_type_user(type);
    struct ref ref = new_object(w, shape, type, shape->element_size ? any_scale(&w->dice, 6) : 0);
    if (ref.object) mirror_of(w, ref.id)->owner = owner;
    return ref;
}

void step_loader(struct worker *w) {
    TN_FRAME(w->t, f, struct ref owner;);
    const struct shape *shapes = w->world->shapes;
    f->owner = new_object(w, &shapes[HOLDER_SHAPE], shapes[HOLDER_SHAPE].type, 0);
    if (!f->owner.object) return;
    struct mirror *m = mirror_of(w, f->owner.id);
    m->role = LOADER_OWNER;
    m->loader = tn_loader_new(w->t, f->owner.object);
    EXPECT(m->loader, "a loader was refused: %s", tn_last_error(w->t)->message);
    RELAXED_ADD(w->world->loaders, 1);
    const struct shape *shape = &shapes[1 + below(&w->dice, SHAPE_COUNT - 1)];
    size_t bytes = METADATA_WORDS * 8 + any_scale(&w->dice, 14);
    RELAXED_ADD(w->world->metadata_bytes, bytes + LOADER_BYTES + shape->field_count * FIELD_BYTES);
    m->loader_type = define_shape(w, shape, m->loader);
    m->metadata = tn_loader_alloc(w->t, m->loader, bytes);
    EXPECT(m->metadata && (uintptr_t)m->metadata % 16 == 0, "bad metadata at %p",
           (void *)m->metadata);
    for (size_t i = 0; i < METADATA_WORDS; i++) {
        EXPECT(!m->metadata[i], "new metadata is not zero");
        m->metadata[i] = f->owner.id;
    }
    place(w, one_in(&w->dice, 4) ? f->owner : new_instance(w, f->owner.id));
}

/* A new instance may soon be all that keeps a loader alive. */
void step_instance(struct worker *w) {
    TN_FRAME(w->t, f, struct ref found;);
    for (int tries = 0; tries < 8; tries++) {
        f->found = pick(w);
        if (!f->found.object) continue;
        struct mirror *m = mirror_of(w, f->found.id);
        uint64_t owner = m->role == LOADER_OWNER ? f->found.id : m->owner;
        if (!owner) continue;
        place(w, new_instance(w, owner));
        return;
    }
}

void step_external(struct worker *w) {
    TN_FRAME(w->t, f, struct ref owner;);
    if (!one_in(&w->dice, 4)) f->owner = pick(w);
    size_t bytes = 1 + any_scale(&w->dice, 16);
    RELAXED_ADD(w->world->external_bytes, bytes);
    if (!tn_external_reserve(w->t, f->owner.object, bytes)) {
        check_external_failure(w, bytes);
    } else if (f->owner.object) {
        lock_objects(w, f->owner.id, f->owner.id);
        mirror_of(w, f->owner.id)->external_bytes += bytes;
        unlock_objects(w, f->owner.id, f->owner.id);
    } else {
        EXPECT(tn_external_release(w->t, bytes), "external bytes could not be released");
    }
}

/* Fills eden with objects that have no mirror. Each must be zero, and is left dirty. */
void step_garbage(struct worker *w) {
    static const char zeroes[64];
    size_t length = one_in(&w->dice, 256) ? any_scale(&w->dice, 21) : any_scale(&w->dice, 13);
    for (size_t made = 0, count = 0; made < 32 * KB && count < 64; made += length, count++) {
        tn_array *garbage = tn_alloc_array(w->t, w->world->garbage_type, length);
        if (!garbage) {
            check_allocation_failure(w, length);
            return;
        }
        size_t ends = length < sizeof zeroes ? length : sizeof zeroes;
        char *first = (char *)(garbage + 1), *last = first + length - ends;
        EXPECT(!memcmp(first, zeroes, ends) && !memcmp(last, zeroes, ends),
               "%zu new bytes at %p are not zero", length, (void *)first);
        memset(first, 0xa5, ends);
        memset(last, 0xa5, ends);
    }
}

void step_collect(struct worker *w) {
    if (!one_in(&w->dice, 4)) return;
    tn_collect(w->t, one_in(&w->dice, 4) ? ONE_OF(&w->dice, TN_COLLECT_EXPLICIT, TN_COLLECT_FULL,
                                                  TN_COLLECT_CONCURRENT)
                                         : TN_COLLECT_YOUNG);
}

void step_start_cycle(struct worker *w) {
    if (one_in(&w->dice, w->world->plan->collector >= CMS ? 3 : 20) &&
        !RELAXED_GET(w->world->marking))
        tn_collect(w->t, TN_COLLECT_START_CYCLE);
}

/* Sleeping hands the processor to the collector's threads, even on a busy machine. */
static void *doze(void *context) {
    struct worker *w = context;
    if (one_in(&w->dice, 8)) usleep(below(&w->dice, 100));
    errno = EDOM;
    return w;
}

/* A callback from native code, which comes back into the heap for a while. */
static void *call_back(void *context) {
    struct worker *w = context;
    EXPECT(tn_attach(w->world->heap, "callback") == w->t, "a nested attach gave another thread");
    take_steps(w, 4);
    tn_detach(w->t);
    return doze(w);
}

void step_block(struct worker *w) {
    if (w->depth > 1) return;
    switch (below(&w->dice, 4)) {
    case 0:
        tn_blocking_enter(w->t);
        tn_call_blocking(w->t, doze, w);
        tn_blocking_leave(w->t);
        break;
    case 1: EXPECT(tn_call_blocking(w->t, doze, w) == w, "a blocking call lost its result"); break;
    case 2: tn_call_blocking(w->t, call_back, w); break;
    default:
        EXPECT(tn_mutex_lock(w->t, &w->world->slow_lock) == 0, "a mutex could not be locked");
        take_steps(w, 8);
        pthread_mutex_unlock(&w->world->slow_lock);
        return;
    }
    EXPECT(errno == EDOM, "leaving a blocking region changed errno");
}

void step_poll(struct worker *w) { tn_poll(w->t); }

/* Holds an object in a frame of values, and perhaps in a counted pin, across other steps. */
void step_nest(struct worker *w) {
    if (w->depth > 2) return;
    struct ref ref = pick(w);
    size_t pins = ref.object && w->world->plan->pins ? below(&w->dice, 3) : 0;
    for (size_t i = 0; i < pins; i++) EXPECT(tn_pin(w->t, ref.object), "a pin failed");
    struct content content = content_for(w, TN_VALUE, ref);
    TN_VALUE_FRAME(w->t, f, tn_value value;);
    f->value = content.word;
    do {
        take_steps(w, any_scale(&w->dice, 7));
        check_word(w, TN_VALUE, f->value, content.edge);
        if (!pins) break;
        check_identity(w, ref.object, ref.id);
        EXPECT(tn_unpin(w->t, ref.object), "a pin was forgotten");
    } while (--pins);
}

struct search {
    tn_thread *t;
    struct ref *wanted;
    size_t sightings;
};

static bool count_sightings(void *context, void *object) {
    struct search *search = context;
    EXPECT(tn_size_of(search->t, object) >= sizeof(tn_header), "the walk gave a bad object");
    search->sightings += object == search->wanted->object;
    return true;
}

void step_walk(struct worker *w) {
    if (!one_in(&w->dice, 8)) return;
    TN_FRAME(w->t, f, struct ref wanted;);
    f->wanted = pick(w);
    struct search search = {w->t, &f->wanted, 0};
    tn_heap_walk(w->t, count_sightings, &search);
    EXPECT(search.sightings == (f->wanted.object != NULL), "the walk saw a live object %zu times",
           search.sightings);
}
