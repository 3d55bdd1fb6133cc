/* Closes the library while a heap lives: its threads run on, and an attached thread ends. */
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "require.h"

enum { COLLECT_YOUNG = 1, COLLECT_START_CYCLE = 4 };

static void bind(void *library, const char *name, void *function) {
    void *symbol = dlsym(library, name);
    REQUIRE(symbol);
    memcpy(function, &symbol, sizeof symbol);
}

static void *use_and_close(void *path) {
    void *(*heap_create)(const char *, void *), *(*attach)(void *, const char *);
    void (*collect)(void *, int);
    void *library = dlopen(path, RTLD_NOW);
    REQUIRE(library);
    bind(library, "tn_heap_create", &heap_create);
    bind(library, "tn_attach", &attach);
    bind(library, "tn_collect", &collect);
    void *heap = heap_create("-Xmx16m", NULL);
    REQUIRE(heap);
    void *t = attach(heap, "host");
    collect(t, COLLECT_YOUNG);
    collect(t, COLLECT_START_CYCLE);
    REQUIRE(!dlclose(library));
    return NULL;
}

int main(int argc, char **argv) {
    REQUIRE(argc == 2);
    pthread_t thread;
    REQUIRE(!pthread_create(&thread, NULL, use_and_close, argv[1]));
    pthread_join(thread, NULL);
}
