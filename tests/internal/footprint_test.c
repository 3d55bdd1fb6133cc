/* Wherever the creation of a heap fails, it gives an error and leaves nothing behind. */
#include <malloc.h>
#include <stdio.h>
#include <string.h>

#include "internal/scene.h"
#include "support/process.h"

/* Returns how many creations failed. */
static size_t create_at_every_nth(struct fixture *f, enum tn_fault fault, bool for_good) {
    char options[256];
    snprintf(options, sizeof options, "%s -Xmx32m", collector_flags(f->collector));
    tn_config config = {.size = sizeof config, .options = options, .ignore_environment = true};
    for (size_t nth = 1, failures = 0;; nth++) {
        tn_error error = {0};
        tn_heap *heap = tn_heap_create_with_fault(&config, fault,
                                                  (struct tn_fault_plan){nth, for_good}, &error);
        bool is_past_the_last = heap && !tn_fault_fired(&heap->probes, fault);
        if (!heap) assert_true(error.status != TN_OK && strlen(error.message) > 0);
        failures += !heap;
        tn_heap_destroy(heap);
        if (is_past_the_last) return failures;
    }
}

static void fail_every_creation(struct fixture *f) {
    for (int for_good = 0; for_good < 2; for_good++) {
        assert_true(create_at_every_nth(f, TN_FAULT_MALLOC, for_good) >= 10);
        assert_true(create_at_every_nth(f, TN_FAULT_COMMIT, for_good) >= 2);
    }
}

/* The first rounds fill the C library's caches. A sanitizer has its own heap, and checks it. */
static void a_failed_creation_leaks_nothing(struct fixture *f) {
    for (int round = 0; round < 2; round++) fail_every_creation(f);
    size_t mapped = virtual_bytes(), allocated = mallinfo2().uordblks;
    fail_every_creation(f);
    if (SANITIZED) return;
    assert_int_equal(mallinfo2().uordblks, allocated); /* first, as virtual_bytes() allocates */
    assert_int_equal(virtual_bytes(), mapped);
}

SUITE(TEST(a_failed_creation_leaks_nothing))
