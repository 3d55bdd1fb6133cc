/* The input is a .llvm_stackmaps section, which is read or refused with a message. */
#include "base/check.h"
#include "roots/stack_maps.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct tn_probes no_faults = {0};
    struct tn_site_index index = {0};
    tn_site_index_init(&index, &no_faults);
    tn_mutex_init(&index.lock);
    tn_error error = {0};
    const tn_stack_maps *maps =
        tn_site_index_add_llvm(&index, "input", TN_POINTER, data, size, &error);
    TN_CHECK(maps || (error.status == TN_ERROR_INVALID && error.message[0]));
    for (size_t i = 0; maps && i < maps->site_count; i++)
        TN_CHECK(tn_site_at(&index, maps->sites[i].return_address) == &maps->sites[i]);
    tn_site_index_destroy(&index);
    return 0;
}
