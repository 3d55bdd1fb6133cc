/* Each column is packed on its own, as zigzag varints. Their first bytes, which are mostly noise,
 * are kept apart from the others, which are mostly alike: together they would compress a fifth
 * worse. Empty cells take no room; a further column has a bit for each cell that is filled. */
#include "show/html_table.h"

#include <resolv.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

struct numbers {
    VECTOR(uint8_t) first_bytes, other_bytes;
    int64_t last;
};

struct table {
    const struct column *columns;
    size_t count;
    struct numbers filled, cells[MAX_COLUMNS];
};

static json_object *pack(const void *bytes, size_t count, int strategy) {
    if (count == 0) return must_have(json_object_new_string(""));
    z_stream stream = {.next_in = (Bytef *)bytes, .avail_in = (uInt)count};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS, MAX_MEM_LEVEL,
                     strategy) != Z_OK)
        must_have(NULL);
    stream.avail_out = (uInt)deflateBound(&stream, count);
    Bytef *deflated = stream.next_out = must_have(malloc(stream.avail_out));
    if (deflate(&stream, Z_FINISH) != Z_STREAM_END) must_have(NULL);
    deflateEnd(&stream);

    size_t room = stream.total_out / 3 * 4 + 8;
    char *base64 = must_have(malloc(room));
    int length = b64_ntop(deflated, stream.total_out, base64, room);
    json_object *packed = must_have(json_object_new_string_len(base64, length));
    free(base64);
    free(deflated);
    return packed;
}

json_object *pack_text(const char *text, size_t bytes) {
    return pack(text, bytes, Z_DEFAULT_STRATEGY);
}

struct table *table_create(const struct column *columns, size_t count) {
    if (count > MAX_COLUMNS) abort();
    struct table *table = must_have(calloc(1, sizeof *table));
    table->columns = columns;
    table->count = count;
    return table;
}

static void add_number(struct numbers *numbers, uint64_t signed_bits) {
    uint64_t rest = signed_bits << 1 ^ (0 - (signed_bits >> 63));
    PUSH(numbers->first_bytes, (uint8_t)(rest | (rest >= 0x80) << 7));
    while (rest >>= 7) PUSH(numbers->other_bytes, (uint8_t)(rest | (rest >= 0x80) << 7));
}

void table_add_row(struct table *table, const int64_t *cells) {
    uint64_t filled = 0;
    for (size_t i = 0; i < table->count; i++) {
        if (cells[i] == EMPTY) continue;
        filled |= UINT64_C(1) << i;
        struct numbers *numbers = &table->cells[i];
        add_number(numbers, (uint64_t)cells[i] - (uint64_t)numbers->last);
        if (table->columns[i].coding == AS_STEPS) numbers->last = cells[i];
    }
    add_number(&table->filled, filled);
}

static void finish_numbers(json_object *column, struct numbers *numbers) {
    size_t count = numbers->first_bytes.count, others = numbers->other_bytes.count;
    RESERVE(numbers->first_bytes, others + 1);
    if (others) memcpy(numbers->first_bytes.at + count, numbers->other_bytes.at, others);
    add_whole(column, "count", (int64_t)count);
    add_member(column, "data", pack(numbers->first_bytes.at, count + others, Z_FILTERED));
    free(numbers->first_bytes.at);
    free(numbers->other_bytes.at);
}

json_object *table_finish(struct table *table) {
    json_object *packed = must_have(json_object_new_object());
    finish_numbers(add_object(packed, "filled"), &table->filled);
    json_object *columns = add_list(packed, "columns");
    for (size_t i = 0; i < table->count; i++) {
        json_object *column = add_object(columns, NULL);
        add_text(column, "name", table->columns[i].name);
        add_member(column, "steps",
                   must_have(json_object_new_boolean(table->columns[i].coding == AS_STEPS)));
        finish_numbers(column, &table->cells[i]);
    }
    free(table);
    return packed;
}
