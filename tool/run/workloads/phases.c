/* phases: a compiler. Each phase builds a large list or forest from the one before, which then dies
 * whole. Only the object code outlives its unit. */
#include "objects.h"

/* An operator has no name, and its two operands follow it. */
typedef struct token {
    tn_header header;
    ref next, name;
    uint64_t value;
} token;

typedef struct syntax {
    tn_header header;
    ref left, right, name;
    uint64_t value;
} syntax;

/* `left` and `right` are the earlier instructions whose results it uses. */
typedef struct instruction {
    tn_header header;
    ref next, left, right;
    uint64_t value;
} instruction;

/* It lives in a root. The two forests have a tree for each function. */
typedef struct unit {
    token *tokens, *cursor;
    references *parsed, *lowered;
    instruction *code, *last;
} unit;

static const tn_type *token_type, *syntax_type, *instruction_type;

static void define_types(mutator *m) {
    define_shared_types(m);
    token_type =
        checked(m, TN_DEFINE(m->thread, token, REF_FIELD(token, next), REF_FIELD(token, name)));
    syntax_type = checked(m, TN_DEFINE(m->thread, syntax, REF_FIELD(syntax, left),
                                       REF_FIELD(syntax, right), REF_FIELD(syntax, name)));
    instruction_type =
        checked(m, TN_DEFINE(m->thread, instruction, REF_FIELD(instruction, next),
                             REF_FIELD(instruction, left), REF_FIELD(instruction, right)));
}

/* Appends the tokens of an expression with that many names. */
static void scan(mutator *m, unit *u, uint64_t names) {
    token *t = checked(m, tn_alloc(m->thread, token_type));
    uint64_t value = t->value = next(m);
    if (u->cursor)
        INIT(m, u->cursor, next, t);
    else
        u->tokens = t;
    u->cursor = t;
    if (names == 1) {
        INIT(m, u->cursor, name, new_bytes(m, 8 + value % 16, value));
        return;
    }
    uint64_t on_left = 1 + scale(value, names - 1);
    scan(m, u, on_left);
    scan(m, u, names - on_left);
}

static syntax *parse(mutator *m, unit *u) {
    ROOTS(m, f, syntax *tree;);
    f->tree = checked(m, tn_alloc(m->thread, syntax_type));
    const token *t = u->cursor;
    if (!t) __builtin_unreachable(); /* every expression is complete */
    u->cursor = load(m, t->next);
    f->tree->value = t->value;
    if (t->name) {
        INIT(m, f->tree, name, load(m, t->name));
    } else {
        INIT(m, f->tree, left, parse(m, u));
        INIT(m, f->tree, right, parse(m, u));
    }
    return f->tree;
}

/* Resolves names, and folds a quarter of the operators whose operands are both leaves. */
static node *lower(mutator *m, syntax *tree) {
    if (tree->name) return new_node(m, digest(m, load(m, tree->name)));
    ROOTS(m, f, syntax *tree; node *left, *right;);
    f->tree = tree;
    f->left = lower(m, present(m, f->tree->left));
    f->right = lower(m, present(m, f->tree->right));
    if (!f->left->left && !f->right->left && f->tree->value % 4 == 0)
        return new_node(m, mix(f->left->value, f->right->value));
    node *n = new_node(m, f->tree->value);
    INIT(m, n, left, f->left);
    INIT(m, n, right, f->right);
    return n;
}

/* Appends the tree's instructions, its own last, and returns how many they are. */
static size_t generate(mutator *m, unit *u, node *tree) {
    ROOTS(m, f, node *tree; instruction *left, *right;);
    f->tree = tree;
    size_t count = 1;
    if (tree->left) {
        count += generate(m, u, present(m, f->tree->left));
        f->left = u->last;
        count += generate(m, u, present(m, f->tree->right));
        f->right = u->last;
    }
    instruction *i = checked(m, tn_alloc(m->thread, instruction_type));
    i->value = f->tree->value;
    INIT(m, i, left, f->left);
    INIT(m, i, right, f->right);
    if (u->last)
        INIT(m, u->last, next, i);
    else
        u->code = i;
    u->last = i;
    return count;
}

static bytes *assemble(mutator *m, unit *u, size_t length) {
    bytes *object = new_zeroed_bytes(m, length);
    size_t at = 0;
    for (instruction *i = u->code; i; i = load(m, i->next)) {
        tick_at_node(m, i->value);
        const instruction *left = load(m, i->left);
        if (left) i->value += mix(left->value, ((instruction *)present(m, i->right))->value);
        emit(m, i->value);
        object->at[at++] = (uint8_t)(i->value >> 56);
    }
    return object;
}

static bytes *compile(mutator *m, size_t functions) {
    ROOTS(m, f, unit unit;);
    unit *u = &f->unit;
    for (size_t i = 0; i < functions; i++) {
        tick_every(m, 16, i);
        scan(m, u, 1 + below(m, 200));
    }

    u->parsed = new_references(m, functions);
    u->cursor = u->tokens;
    for (size_t i = 0; i < functions; i++) {
        tick_every(m, 16, i);
        INIT(m, u->parsed, at[i], parse(m, u));
    }
    u->tokens = NULL;

    u->lowered = new_references(m, functions);
    for (size_t i = 0; i < functions; i++)
        INIT(m, u->lowered, at[i], lower(m, present(m, u->parsed->at[i])));
    u->parsed = NULL;

    size_t length = 0;
    for (size_t i = 0; i < functions; i++) {
        tick_every(m, 16, i);
        length += generate(m, u, present(m, u->lowered->at[i]));
    }
    u->lowered = NULL;
    return assemble(m, u, length);
}

static void run(mutator *m) {
    size_t units = m->small ? 8 : 20, least_functions = m->small ? 80 : 2000;
    m->state = 6;

    ROOTS(m, f, references *objects;);
    f->objects = new_references(m, units);
    for (size_t i = 0; i < units; i++)
        INIT(m, f->objects, at[i], compile(m, least_functions + below(m, 3 * least_functions)));
    for (size_t i = 0; i < units; i++) emit(m, digest(m, load(m, f->objects->at[i])));
}

const struct program PROGRAM(phases) = {.define_types = define_types, .run = run};
