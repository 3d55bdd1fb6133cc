/* A host that sees the library as another language's foreign function interface does: by dlopen(),
 * with no header. What it declares here is therefore the binary interface. */
#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "require.h"

enum { KIND_POINTER = 0, COLLECT_YOUNG = 1, COLLECT_FULL = 2, CELLS = 30000 };

struct field {
    const char *name;
    size_t offset;
    int kind;
};

struct cell {
    uint64_t header;
    struct cell *next;
    uint64_t value;
};

static struct {
    void *(*heap_create)(const char *options, void *error);
    void (*heap_destroy)(void *heap);
    void *(*attach)(void *heap, const char *name);
    void (*detach)(void *thread);
    void (*collect)(void *thread, int what);
    void (*poll)(void *thread);
    void *(*define_record)(void *thread, const char *name, size_t size, const struct field *fields,
                           size_t field_count);
    void *(*alloc)(void *thread, void *type);
    void (*store)(void *thread, void *object, void *slot, void *target);
    void *(*frame_push)(void *thread, int kind, size_t bytes);
    void (*frame_pop)(void *thread, int kind, void *frame);
} tn;

static void bind(void *library, const char *name, void *function) {
    void *address = dlsym(library, name);
    REQUIRE(address);
    memcpy(function, &address, sizeof address);
}

static void *load(const char *path) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) fprintf(stderr, "%s\n", dlerror());
    REQUIRE(library);
    bind(library, "tn_heap_create", &tn.heap_create);
    bind(library, "tn_heap_destroy", &tn.heap_destroy);
    bind(library, "tn_attach", &tn.attach);
    bind(library, "tn_detach", &tn.detach);
    bind(library, "tn_collect", &tn.collect);
    bind(library, "tn_poll", &tn.poll);
    bind(library, "tn_define_record", &tn.define_record);
    bind(library, "tn_alloc", &tn.alloc);
    bind(library, "tn_store", &tn.store);
    bind(library, "tn_frame_push", &tn.frame_push);
    bind(library, "tn_frame_pop", &tn.frame_pop);
    return library;
}

/* Appends to a list whose end is often old, so the exported barrier has to work. */
static void build_list(void *t) {
    const struct field next = {"next", offsetof(struct cell, next), KIND_POINTER};
    void *type = tn.define_record(t, "cell", sizeof(struct cell), &next, 1);
    REQUIRE(type);
    struct ends {
        struct cell *first, *last;
    } *list = tn.frame_push(t, KIND_POINTER, sizeof *list);
    list->first = list->last = tn.alloc(t, type);
    REQUIRE(list->first);
    for (uint64_t i = 1; i < CELLS; i++) {
        struct cell *c = tn.alloc(t, type);
        REQUIRE(c);
        c->value = i;
        tn.store(t, list->last, &list->last->next, c);
        list->last = c;
        if (i % 2000 == 0) tn.collect(t, i % 6000 ? COLLECT_YOUNG : COLLECT_FULL);
    }
    uint64_t count = 0;
    for (; list->first; list->first = list->first->next) {
        REQUIRE(list->first->value == count++);
        tn.poll(t);
    }
    REQUIRE(count == CELLS);
    tn.frame_pop(t, KIND_POINTER, list);
}

/* The thread ends after dlclose(), when a destructor left behind would be a call into nothing. */
static void *use_and_unload(void *path) {
    void *library = load(path);
    void *heap = tn.heap_create("-Xmx16m", NULL);
    REQUIRE(heap);
    void *t = tn.attach(heap, "host");
    REQUIRE(t);
    build_list(t);
    tn.detach(t);
    tn.heap_destroy(heap);
    REQUIRE(!dlclose(library));
    return NULL;
}

int main(int argc, char **argv) {
    REQUIRE(argc == 2);
    for (int round = 0; round < 2; round++) {
        pthread_t thread;
        REQUIRE(!pthread_create(&thread, NULL, use_and_unload, argv[1]));
        pthread_join(thread, NULL);
    }
}
