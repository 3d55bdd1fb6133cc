/* Makes a heap from the flags on the command line, and one object in it. */
#include <stdio.h>
#include <tenure.h>

int main(int argc, char **argv) {
    tn_config config = {.size = sizeof config,
                        .arguments = (const char *const *)argv + 1,
                        .argument_count = (size_t)argc - 1};
    tn_error error;
    tn_heap *heap = tn_heap_create_with(&config, &error);
    if (!heap) return fprintf(stderr, "%s\n", error.message), 2;
    tn_thread *t = tn_attach(heap, "main");
    if (!t) return 1;
    const tn_type *bytes = tn_define_array(t, "bytes", TN_INT8);
    bool made = bytes && tn_alloc_array(t, bytes, 16);
    tn_detach(t);
    tn_heap_destroy(heap);
    return !made;
}
