/* When does a survivor become old? A classic experiment on the JVM, with the same log.
 *
 *     tenuring                                 pause 2 promotes `small`, which has reached age 1
 *     tenuring -XX:MaxTenuringThreshold=15     and so it does here
 *
 * In the second run, the survivors of pause 1 take more than the desired half of a survivor space,
 * so the threshold drops to their age: see "new threshold 1 (max 15)" in the log. Add
 * -XX:TargetSurvivorRatio=90, and they stay young. */
#include <stdio.h>
#include <stdlib.h>
#include <tenure.h>

enum { KB = 1024, MB = 1024 * KB };

/* Eden has 8 MB and each survivor space 1 MB. Without TLABs, sizes in the log are exact. */
static const char options[] = "-XX:+UseSerialGC -Xms20M -Xmx20M -Xmn10M -XX:SurvivorRatio=8 "
                              "-XX:MaxTenuringThreshold=1 -XX:-UseTLAB "
                              "-verbose:gc -XX:+PrintGCDetails -XX:+PrintTenuringDistribution";

static const tn_type *bytes_type;

static void *checked(tn_thread *t, const void *result) {
    if (result) return (void *)result;
    fprintf(stderr, "%s\n", t ? tn_last_error(t)->message : "cannot attach to the heap");
    exit(1);
}

static void *new_bytes(tn_thread *t, size_t length) {
    return checked(t, tn_alloc_array(t, bytes_type, length));
}

static void experiment(tn_thread *t) {
    /* A JVM has objects of its own before main() starts, and makes a few more as it goes. They are
     * what fills the survivor space past its half, so `jvm` stands in for them. */
    TN_FRAME(t, jvm, void *lasting; void *brief; void *late;);
    jvm->lasting = new_bytes(t, 631024);
    jvm->brief = new_bytes(t, 3552);
    new_bytes(t, 1134000);

    TN_FRAME(t, f, void *small; void *large; void *passing;);
    f->small = new_bytes(t, 256 * KB);
    f->large = new_bytes(t, 4 * MB);
    f->passing =
        new_bytes(t, 4 * MB); /* pause 1: `large` fits no survivor space, and goes to old */
    f->passing = NULL;

    jvm->brief = NULL;
    jvm->late = new_bytes(t, 568);
    new_bytes(t, 86000);

    f->passing = new_bytes(t, 4 * MB); /* pause 2: the survivors of pause 1 go to old */
    new_bytes(t, 225336);              /* the JVM on its way out */
}

int main(int argc, char **argv) {
    tn_config config = {.size = sizeof config,
                        .options = options,
                        .arguments = (const char *const *)argv + 1,
                        .argument_count = (size_t)argc - 1};
    tn_error error;
    tn_heap *heap = tn_heap_create_with(&config, &error);
    if (!heap) return fprintf(stderr, "%s\n", error.message), 2;
    tn_thread *t = checked(NULL, tn_attach(heap, "main"));
    bytes_type = checked(t, tn_define_array(t, "bytes", TN_INT8));
    experiment(t);
    tn_detach(t);
    tn_heap_destroy(heap);
}
