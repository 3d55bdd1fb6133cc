/* The objects and roots of a dump. An object's identifier is its address. */
#include "report/hprof.h"

#include "object/layout.h"
#include "os/host.h"
#include "report/hprof_classes.h"
#include "roots/owned.h"

struct dump {
    struct tn_hprof_stream stream;
    const struct tn_heap_view *heap;
    struct tn_visitor visitor;
    /* The thread, or the registration shown as one, whose roots are being written. */
    const char *thread_name;
    uint32_t thread_serial, thread_count;
    bool shortened;
};

/* An immediate, or a pointer out of the heap, is null in a dump. */
static tn_ref target_of(const struct dump *dump, tn_slot slot) {
    uintptr_t target = tn_slot_load(dump->heap->model, slot);
    return tn_in_heap(dump->heap->model, target) ? target : 0;
}

static size_t dumped_bytes(tn_kind kind) {
    return tn_kind_is_slot(kind) ? TN_HPROF_ID : tn_kind_bytes(kind);
}

static void put_value(struct dump *dump, uintptr_t address, tn_kind kind) {
    uint64_t value = 0;
    if (tn_kind_is_slot(kind)) {
        value = tn_field_target(dump->heap->model, address, kind);
        if (!tn_in_heap(dump->heap->model, value)) value = 0;
    } else {
        memcpy(&value, (void *)address, tn_kind_bytes(kind));
    }
    tn_hprof_put(&dump->stream, dumped_bytes(kind), value);
}

/* The identifier of the array that stands for an owner's roots. No object starts there. */
static uint64_t owned_id(tn_ref owner) { return owner + TN_WORD / 2; }

/* `elements` is the identifier of the tail, or 0. */
static void put_instance(struct dump *dump, const struct tn_layout *layout, tn_ref object,
                         uint64_t elements) {
    size_t count = tn_hprof_field_count(layout),
           bytes = ((elements != 0) + tn_owns_roots(layout)) * TN_HPROF_ID;
    for (size_t i = 0; i < count; i++) bytes += dumped_bytes(layout->details->fields[i].kind);
    tn_hprof_begin_instance(&dump->stream, object, (uintptr_t)layout, bytes);
    for (size_t i = 0; i < count; i++) {
        const tn_field *field = tn_hprof_field(layout, i);
        put_value(dump, object + field->offset, field->kind);
    }
    if (elements) tn_hprof_put(&dump->stream, TN_HPROF_ID, elements);
    if (tn_owns_roots(layout)) tn_hprof_put(&dump->stream, TN_HPROF_ID, owned_id(object));
}

/* `class_id` is 0 for an array of `type`. Returns how many of the elements the format can hold. */
static size_t begin_array(struct dump *dump, uint64_t id, uint64_t class_id,
                          enum tn_hprof_type type, size_t element_bytes, size_t length) {
    size_t limit = tn_min(INT32_MAX, (UINT32_MAX - 64) / element_bytes);
    dump->shortened |= length > limit;
    length = tn_min(length, limit);
    size_t class_bytes = class_id ? TN_HPROF_ID : 1;
    tn_hprof_begin_item(&dump->stream, class_id ? TN_HPROF_OBJECT_ARRAY : TN_HPROF_PLAIN_ARRAY, id,
                        4 + 4 + class_bytes + length * element_bytes);
    tn_hprof_put(&dump->stream, 4, TN_HPROF_TRACE);
    tn_hprof_put(&dump->stream, 4, length);
    tn_hprof_put(&dump->stream, class_bytes, class_id ? class_id : type);
    return length;
}

/* All the references of the first element, then those of the second... */
static void put_references(struct dump *dump, const struct tn_layout *layout, tn_ref object,
                           uint64_t id, uint64_t class_id) {
    const uint64_t *slots = layout->slots + layout->field_slots;
    size_t left = begin_array(dump, id, class_id, TN_HPROF_OBJECT, TN_HPROF_ID,
                              tn_tail_length(layout, object) * layout->element_slots);
    for (uintptr_t element = object + layout->type.tail_offset; left > 0;
         element += layout->type.element_size)
        for (size_t i = 0; i < layout->element_slots && left > 0; i++, left--)
            tn_hprof_put(&dump->stream, TN_HPROF_ID,
                         target_of(dump, (tn_slot){element + slots[i]}));
}

/* As bytes, unless each element is one number. */
static void put_numbers(struct dump *dump, const struct tn_layout *layout, tn_ref object,
                        uint64_t id) {
    const struct tn_type_details *details = layout->details;
    tn_kind kind = details->element_field_count ? details->element_fields[0].kind : TN_INT8;
    if (tn_kind_bytes(kind) != layout->type.element_size) kind = TN_INT8;
    size_t bytes = tn_kind_bytes(kind);
    size_t length =
        begin_array(dump, id, 0, tn_hprof_type_of(kind), bytes,
                    tn_tail_length(layout, object) * (layout->type.element_size / bytes));
    uintptr_t tail = object + layout->type.tail_offset;
    if (kind == TN_INT8)
        tn_hprof_put_bytes(&dump->stream, (void *)tail, length);
    else
        for (size_t i = 0; i < length; i++) put_value(dump, tail + i * bytes, kind);
}

struct owned {
    struct dump *dump;
    size_t counted, left; /* the first visit counts the references, and the second puts them */
};

static void put_owned_slots(struct tn_visitor *visitor, tn_kind kind, uint64_t *slots,
                            size_t count) {
    struct owned *owned = visitor->context;
    for (size_t i = 0; i < count; i++) {
        tn_ref target = target_of(owned->dump, tn_slot_at(&slots[i], kind));
        owned->counted += target != 0;
        if (!target || !owned->left) continue;
        tn_hprof_put(&owned->dump->stream, TN_HPROF_ID, target);
        owned->left--;
    }
}

/* A reader would take a weak slot for the reason that its target is alive. */
static size_t put_ephemeron_value(struct tn_visitor *visitor, const struct tn_weak_slots *weak) {
    if (weak->value) put_owned_slots(visitor, weak->value_kind, weak->value, 1);
    return 0;
}

static void put_owned(struct dump *dump, const struct tn_layout *layout, tn_ref owner) {
    struct owned owned = {.dump = dump};
    struct tn_visitor visitor = {
        .visit = put_owned_slots, .visit_weak = put_ephemeron_value, .context = &owned};
    tn_owned_visit(layout, owner, &visitor);
    owned.left = begin_array(dump, owned_id(owner), TN_HPROF_CLASS_OBJECT_ARRAY, TN_HPROF_OBJECT,
                             TN_HPROF_ID, owned.counted);
    tn_owned_visit(layout, owner, &visitor);
}

static bool put_object(void *context, void *address) {
    struct dump *dump = context;
    tn_ref object = (tn_ref)address;
    const struct tn_layout *layout = tn_layout_of(dump->heap->model, object);
    uint64_t tail_id = object + offsetof(tn_array, length); /* no object starts there */
    switch (tn_hprof_shape_of(layout)) {
    case TN_SHAPE_RECORD: put_instance(dump, layout, object, 0); break;
    case TN_SHAPE_OBJECT_ARRAY:
        put_references(dump, layout, object, object, (uintptr_t)layout);
        break;
    case TN_SHAPE_PLAIN_ARRAY: put_numbers(dump, layout, object, object); break;
    case TN_SHAPE_RECORD_AND_ARRAY:
        put_instance(dump, layout, object, tail_id);
        if (layout->element_slots)
            put_references(dump, layout, object, tail_id, TN_HPROF_CLASS_OBJECT_ARRAY);
        else
            put_numbers(dump, layout, object, tail_id);
        break;
    }
    if (tn_owns_roots(layout)) put_owned(dump, layout, object);
    return !dump->stream.error;
}

/* A java.lang.Thread, identified by the address of its name. */
static void put_thread(struct dump *dump, const char *name) {
    struct tn_hprof_stream *stream = &dump->stream;
    uint64_t id = (uintptr_t)name, name_id = id + 1;
    dump->thread_name = name;
    dump->thread_serial = ++dump->thread_count;
    size_t length = begin_array(dump, name_id, 0, TN_HPROF_CHAR, 2, strlen(name));
    for (size_t i = 0; i < length; i++) tn_hprof_put(stream, 2, (unsigned char)name[i]);
    tn_hprof_begin_instance(&dump->stream, id, TN_HPROF_CLASS_THREAD, TN_HPROF_THREAD_BYTES);
    tn_hprof_put(stream, TN_HPROF_ID, name_id);
    tn_hprof_put(stream, TN_HPROF_THREAD_BYTES - TN_HPROF_ID, 0);
    tn_hprof_begin_item(stream, TN_HPROF_ROOT_THREAD, id, 4 + 4);
    tn_hprof_put(stream, 4, dump->thread_serial);
    tn_hprof_put(stream, 4, TN_HPROF_TRACE);
}

/* The attached threads were put first, in order. */
static void select_thread(struct dump *dump, const struct tn_mutator *thread) {
    if (dump->thread_name == thread->name) return;
    dump->thread_name = thread->name;
    dump->thread_serial = 1;
    TN_EACH_THREAD (m, dump->heap->roots->world) {
        if (m == thread) return;
        dump->thread_serial++;
    }
}

static void put_local_root(struct dump *dump, enum tn_hprof_item tag, tn_ref object) {
    tn_hprof_begin_item(&dump->stream, tag, object, 4 + 4);
    tn_hprof_put(&dump->stream, 4, dump->thread_serial);
    tn_hprof_put(&dump->stream, 4, UINT32_MAX); /* in no known Java frame */
}

static void put_root(struct dump *dump, tn_ref object, const uint64_t *slot) {
    const struct tn_visitor *source = &dump->visitor;
    switch (source->root_kind) {
    case TN_ROOT_FRAME:
        select_thread(dump, source->thread);
        put_local_root(dump, TN_HPROF_ROOT_FRAME, object);
        break;
    case TN_ROOT_REGISTERED: /* only a thread can give a root a name */
        if (dump->thread_name != source->name) put_thread(dump, source->name);
        put_local_root(dump, TN_HPROF_ROOT_LOCAL, object);
        break;
    case TN_ROOT_HANDLE:
    case TN_ROOT_CODE:
        tn_hprof_begin_item(&dump->stream, TN_HPROF_ROOT_GLOBAL, object, TN_HPROF_ID);
        tn_hprof_put(&dump->stream, TN_HPROF_ID, (uintptr_t)slot);
        break;
    case TN_ROOT_PIN: tn_hprof_begin_item(&dump->stream, TN_HPROF_ROOT_MONITOR, object, 0); break;
    case TN_ROOT_STACK:
        select_thread(dump, source->thread);
        tn_hprof_begin_item(&dump->stream, TN_HPROF_ROOT_NATIVE_STACK, object, 4);
        tn_hprof_put(&dump->stream, 4, dump->thread_serial);
        break;
    default: tn_hprof_begin_item(&dump->stream, TN_HPROF_ROOT_UNKNOWN, object, 0); break;
    }
}

static void put_root_slots(struct tn_visitor *visitor, tn_kind kind, uint64_t *slots,
                           size_t count) {
    struct dump *dump = TN_CONTAINER_OF(visitor, struct dump, visitor);
    for (size_t i = 0; i < count; i++) {
        tn_ref object = target_of(dump, tn_slot_at(&slots[i], kind));
        if (object) put_root(dump, object, &slots[i]);
    }
}

static void put_roots(struct dump *dump) {
    struct tn_root_set *roots = dump->heap->roots;
    TN_EACH_THREAD (m, roots->world) put_thread(dump, m->name);
    dump->visitor.visit = put_root_slots;
    tn_roots_walk(roots, TN_ROOTS_STRONG | TN_ROOTS_CODE | TN_ROOTS_PINS | TN_ROOTS_STACKS,
                  &dump->visitor, NULL);
}

struct tn_hprof_result tn_hprof_write(const struct tn_heap_view *heap, int file) {
    static const char format[] = "JAVA PROFILE 1.0.2";
    struct dump dump = {.stream.file = file, .heap = heap};
    struct tn_hprof_stream *stream = &dump.stream;
    tn_hprof_put_bytes(stream, format, sizeof format);
    tn_hprof_put(stream, 4, TN_HPROF_ID);
    tn_hprof_put(stream, 8, tn_host_time().calendar_ns / TN_NS_PER_MS);
    tn_hprof_name_classes(stream, heap->metaspace);
    tn_hprof_begin_record(stream, TN_HPROF_STACK_TRACE, 3 * 4);
    tn_hprof_put(stream, 4, TN_HPROF_TRACE);
    tn_hprof_put(stream, 4, 0); /* of no thread */
    tn_hprof_put(stream, 4, 0); /* with no frames */

    tn_hprof_describe_classes(stream, heap->metaspace, heap->model);
    heap->each_object(heap->owner, put_object, &dump);
    put_roots(&dump);
    tn_hprof_begin_record(stream, TN_HPROF_END, 0);
    tn_hprof_flush(stream);
    return (struct tn_hprof_result){stream->error, stream->written, dump.shortened};
}
