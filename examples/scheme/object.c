/* Types and identity: what the prelude builds records, continuations and hash tables from. */
#include "scheme.h"

DEFINE(has_kind) { return boolean(is_a(s, args[0], (enum kind)s->primitive->variant)); }

DEFINE(is_procedure) {
    return boolean(is_a(s, args[0], CLOSURE) || is_immediate(args[0], PRIMITIVE));
}

DEFINE(procedure_name) {
    if (is_immediate(args[0], PRIMITIVE)) return intern(s, as_primitive(args[0])->name);
    return s->pool[as_closure(args[0])->code->c];
}

/* An address will not do as a hash, because objects move. */
DEFINE(eq_hash) {
    if (is_object(args[0])) return fixnum(tn_identity_hash(s->thread, object_of(args[0])));
    return fixnum((args[0] * 0x9e3779b97f4a7c15) >> 36);
}

DEFINE(string_hash) {
    const struct string *string = expect(s, args[0], STRING);
    uint32_t hash = 0;
    for (size_t i = 0; i < string->array.length; i++) hash = hash * 1000003 + string->chars[i];
    return fixnum(hash);
}

/* (%weaken entry) holds the pair `entry` only for as long as its car is alive by other means. */
DEFINE(weaken) {
    value key = car(args[0]);
    if (is_flonum(key)) return args[0]; /* a number never dies, though its box may */
    return (value)allocated(s, tn_ephemeron_new_tagged(s->thread, key, args[0])) + TAG_OTHER;
}

DEFINE(ephemeron_entry) {
    value entry = tn_ephemeron_get_value(s->thread, object_of(args[0]));
    return entry ? entry : FALSE;
}

/* (%frame-live? frame token): whether the frame that had `token` as its first argument still runs.
 */
DEFINE(is_frame_live) {
    const value *frame = (const value *)args[0];
    return boolean(frame < args && frame[0] == args[1]);
}

const struct primitive object_primitives[] = {
    {"pair?", has_kind, 1, 1, PAIR, OP_IF_PAIR},
    {"vector?", has_kind, 1, 1, VECTOR},
    {"string?", has_kind, 1, 1, STRING},
    {"bytevector?", has_kind, 1, 1, BYTEVECTOR},
    {"symbol?", has_kind, 1, 1, SYMBOL},
    {"port?", has_kind, 1, 1, PORT},
    {"%record?", has_kind, 1, 1, RECORD},
    {"%flonum?", has_kind, 1, 1, FLONUM},
    {"procedure?", is_procedure, 1, 1},
    {"%procedure-name", procedure_name, 1, 1},
    {"hash-by-identity", eq_hash, 1, 1},
    {"string-hash", string_hash, 1, 1},
    {"%weaken", weaken, 1, 1},
    {"%ephemeron-entry", ephemeron_entry, 1, 1},
    {"%frame-live?", is_frame_live, 2, 2},
    {"%frame", NULL, 0, 0, .op = OP_FRAME},
    {"%escape", NULL, 2, 2, .op = OP_ESCAPE},
    {"%apply", NULL, 2, 2, .op = OP_APPLY},
    {"%instance?", NULL, 2, 2, .op = OP_IF_INSTANCE},
    {"%field", NULL, 2, 2, .op = OP_FIELD},
    {"%set-field!", NULL, 3, 3, .op = OP_SET_FIELD},
    {0},
};
