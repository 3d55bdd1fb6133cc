#include "object/builtin.h"

#include "object/layout.h"

struct definer {
    struct tn_metaspace *metaspace;
    bool failed;
};

/* The last `weak_slots` of the fields depend on `weakness`. */
struct builtin {
    const char *name;
    size_t size, element_size;
    const tn_field *fields;
    size_t field_count, weak_slots;
    enum tn_weakness weakness;
    bool is_filler;
};

static const tn_type *define(struct definer *definer, struct builtin builtin) {
    tn_type_spec spec = {.name = builtin.name,
                         .size = builtin.size,
                         .element_size = builtin.element_size,
                         .fields = builtin.fields,
                         .field_count = builtin.field_count};
    struct tn_metadata_request request = tn_layout_request(definer->metaspace, &spec);
    request.may_pass_threshold = true;
    if (tn_metaspace_allocate(definer->metaspace, &request) != TN_METASPACE_OK) {
        definer->failed = true;
        return NULL;
    }
    struct tn_layout *layout = tn_layout_build(definer->metaspace, &spec, &request);
    layout->strong_slots -= builtin.weak_slots;
    if (builtin.weak_slots) tn_set_weakness(layout, builtin.weakness);
    layout->is_filler = builtin.is_filler;
    return &layout->type;
}

static const tn_type *define_reference(struct definer *definer, const char *name,
                                       enum tn_weakness weakness) {
    static const tn_field fields[] = {TN_REF(tn_reference, queue), TN_REF(tn_reference, next),
                                      TN_REF(tn_reference, attachment),
                                      TN_REF(struct tn_weak, referent)};
    return define(definer, (struct builtin){name, sizeof(tn_reference), 0, fields,
                                            TN_COUNT_OF(fields), 1, weakness, false});
}

static const tn_type *define_ephemeron(struct definer *definer, const char *name, size_t size,
                                       tn_kind kind) {
    const tn_field fields[] = {{"key", offsetof(struct tn_weak, referent), TN_POINTER},
                               TN_FIELD(tn_ephemeron, value, kind)};
    return define(definer, (struct builtin){name, size, 0, fields, TN_COUNT_OF(fields), 2,
                                            TN_WEAKNESS_EPHEMERON, false});
}

bool tn_builtins_define(struct tn_builtins *builtins, struct tn_metaspace *metaspace) {
    static const char *const reference_names[] = {"tn_soft_reference", "tn_weak_reference",
                                                  "tn_final_reference", "tn_phantom_reference"};
    static const tn_field queue_fields[] = {TN_REF(tn_queue, head), TN_REF(tn_queue, tail)};
    struct definer definer = {metaspace, false};

    /* A header of zero must name no type, so the first index is spent. */
    struct tn_metadata_request unused = {&metaspace->boot, {0, 1}, true, {0}};
    if (tn_metaspace_allocate(metaspace, &unused) != TN_METASPACE_OK) return false;

    builtins->word_filler =
        define(&definer, (struct builtin){"tn_word_filler", TN_WORD, .is_filler = true});
    builtins->array_filler =
        define(&definer, (struct builtin){"tn_filler", sizeof(tn_array), 1, .is_filler = true});
    for (int strength = TN_SOFT; strength <= TN_PHANTOM; strength++)
        builtins->references[strength] =
            define_reference(&definer, reference_names[strength], strength);
    builtins->pointer_ephemeron =
        define_ephemeron(&definer, "tn_ephemeron", sizeof(tn_ephemeron), TN_POINTER);
    builtins->value_ephemeron =
        define_ephemeron(&definer, "tn_value_ephemeron", sizeof(tn_ephemeron), TN_VALUE);
    builtins->tagged_ephemeron = define_ephemeron(&definer, "tn_tagged_ephemeron",
                                                  sizeof(struct tn_tagged_ephemeron), TN_VALUE);
    builtins->reserve =
        define(&definer, (struct builtin){"tn_reserve", sizeof(tn_array), .element_size = 1});
    builtins->queue =
        define(&definer, (struct builtin){"tn_queue", sizeof(tn_queue), .fields = queue_fields,
                                          .field_count = TN_COUNT_OF(queue_fields)});
    return !definer.failed;
}
