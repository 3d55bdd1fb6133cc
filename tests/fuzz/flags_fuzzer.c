/* Any text is either refused with a message or gives sizes that a collector can lay out. */
#include <stdlib.h>
#include <string.h>

#include "base/check.h"
#include "flags/flags.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_generations(const struct tn_flags *f) {
    size_t space = f->collector == TN_PARALLEL ? 512 * TN_KB : 64 * TN_KB;
    TN_CHECK((f->NewSize | f->MaxNewSize | f->OldSize) % space == 0);
    TN_CHECK(3 * space <= f->NewSize && f->NewSize <= f->MaxNewSize);
    TN_CHECK(space <= f->OldSize && f->MaxNewSize + f->OldSize <= f->MaxHeapSize);
}

static void check_sizes(const struct tn_flags *f) {
    TN_CHECK(0 < f->InitialHeapSize && f->InitialHeapSize <= f->MaxHeapSize);
    TN_CHECK(!f->UseCompressedOops || f->MaxHeapSize < 32 * TN_GB);
    TN_CHECK(f->MetaspaceSize <= f->MaxMetaspaceSize);
    if (f->collector == TN_G1)
        TN_CHECK((f->InitialHeapSize | f->MaxHeapSize) % f->G1HeapRegionSize == 0);
    else
        check_generations(f);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *options = strndup((const char *)data, size);
    tn_config config = {.size = sizeof config, .options = options, .ignore_environment = true};
    tn_error error = {0};
    tn_flags *flags = tn_flags_resolve(&config, &error);
    if (flags) {
        check_sizes(flags);
        free(tn_flags_command_line(flags));
    } else {
        TN_CHECK(error.status == TN_ERROR_FLAGS && error.message[0]);
    }
    tn_flags_free(flags);
    free(options);
    return 0;
}
