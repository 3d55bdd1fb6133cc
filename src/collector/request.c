/* Making the memory that a request was given into its object. */
#include <string.h>

#include "collector/collector.h"
#include "space/offsets.h"

void tn_format_object(const struct tn_request *request, tn_ref object) {
    const tn_type *type = request->type;
    if (request->zeroes_tail && !request->is_large) {
        memset((void *)object, 0, request->bytes);
    } else {
        memset((void *)object, 0, type->tail_offset);
        *(uint64_t *)(object + request->bytes - TN_WORD) = 0; /* the padding */
    }
    tn_write_header(type, object, request->length);
}

static void fill_padding(const struct tn_memory *memory, const struct tn_request *request,
                         uintptr_t start, uintptr_t end) {
    if (start == end) return;
    tn_memory_fill(memory, start, end);
    if (request->born_old || memory->young_offsets) tn_offsets_record(memory, start, end);
}

static void align_result(const struct tn_memory *memory, struct tn_request *request) {
    struct tn_extent taken = request->result;
    tn_ref object = tn_align_up(taken.start, request->padding + TN_WORD);
    request->bytes -= request->padding;
    request->padding = 0;
    request->result = (struct tn_extent){object, object + request->bytes};
    fill_padding(memory, request, taken.start, object);
    fill_padding(memory, request, request->result.end, taken.end);
}

void tn_place_object(const struct tn_memory *memory, struct tn_request *request) {
    if (request->padding) align_result(memory, request);
    struct tn_extent object = request->result;
    if (request->is_blank)
        tn_memory_fill(memory, object.start, object.end);
    else
        tn_format_object(request, object.start);
    if (!request->born_old && !memory->young_offsets) return;
    if (request->is_large)
        tn_offsets_put_off(memory, object);
    else
        tn_offsets_record(memory, object.start, object.end);
}
