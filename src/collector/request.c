/* Making the memory that a request was given into its object. */
#include <string.h>

#include "collector/collector.h"

void tn_format_object(const struct tn_request *request, tn_ref object) {
    const tn_type *type = request->type;
    if (request->zeroes_tail) {
        memset((void *)object, 0, request->bytes);
    } else {
        memset((void *)object, 0, type->tail_offset);
        *(uint64_t *)(object + request->bytes - TN_WORD) = 0; /* the padding */
    }
    *tn_header_of(object) = tn_header_for(type);
    if (type->element_size) ((tn_array *)object)->length = request->length;
}
