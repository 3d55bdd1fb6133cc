/* phases: a compiler. Each phase builds a large list or forest from the one before, which then dies
 * whole. A name belongs to its token, and then to the syntax tree. */
#include "peer.h"

typedef struct Token {
    struct Token *next;
    Bytes *name;
    u64 value;
} Token;
typedef struct Syntax {
    struct Syntax *left, *right;
    Bytes *name;
    u64 value;
} Syntax;
typedef struct Instruction {
    struct Instruction *next, *left, *right;
    u64 value;
} Instruction;
typedef struct {
    Token *tokens, *cursor;
    Syntax **parsed;
    Node **lowered;
    Instruction *code, *last;
} Unit;

static void scan(Mutator *m, Unit *u, u64 names) {
    Token *t = checked(ALLOC(sizeof *t));
    *t = (Token){.value = next(m)};
    *(u->cursor ? &u->cursor->next : &u->tokens) = t;
    u->cursor = t;
    if (names == 1) {
        t->name = new_bytes(8 + t->value % 16, t->value);
        return;
    }
    u64 on_left = 1 + scale(t->value, names - 1);
    scan(m, u, on_left);
    scan(m, u, names - on_left);
}

static Syntax *parse(Unit *u) {
    Syntax *tree = checked(ALLOC(sizeof *tree));
    const Token *t = u->cursor;
    if (!t) __builtin_unreachable(); /* every expression is complete */
    u->cursor = t->next;
    *tree = (Syntax){.name = t->name, .value = t->value};
    if (!t->name) {
        tree->left = parse(u);
        tree->right = parse(u);
    }
    return tree;
}

static Node *lower(Mutator *m, const Syntax *tree) {
    if (tree->name) return new_node(m, NULL, NULL, digest(m, tree->name));
    Node *left = lower(m, tree->left), *right = lower(m, tree->right);
    if (left->left || right->left || tree->value % 4) return new_node(m, left, right, tree->value);
    u64 folded = mix(left->value, right->value);
    release(left);
    release(right);
    return new_node(m, NULL, NULL, folded);
}

static size_t generate(Unit *u, const Node *tree) {
    Instruction *left = NULL, *right = NULL;
    size_t count = 1;
    if (tree->left) {
        count += generate(u, tree->left);
        left = u->last;
        count += generate(u, tree->right);
        right = u->last;
    }
    Instruction *i = checked(ALLOC(sizeof *i));
    *i = (Instruction){NULL, left, right, tree->value};
    *(u->last ? &u->last->next : &u->code) = i;
    u->last = i;
    return count;
}

static Bytes *assemble(Mutator *m, const Unit *u, size_t length) {
    Bytes *object = new_text(length);
    size_t at = 0;
    for (Instruction *i = u->code; i; i = i->next) {
        if (i->value % 4096 == 0) tick(m);
        if (i->left) i->value += mix(i->left->value, i->right->value);
        emit(m, i->value);
        object->at[at++] = (uint8_t)(i->value >> 56);
    }
    return object;
}

static void release_syntax(Mutator *m, Syntax *tree) {
    if (tree->value % 4096 == 0) tick(m);
    if (tree->name) {
        free(tree->name);
    } else {
        release_syntax(m, tree->left);
        release_syntax(m, tree->right);
    }
    free(tree);
}

static NOINLINE void read_source(Mutator *m, Unit *u, size_t functions) {
    for (size_t i = 0; i < functions; i++) {
        if (i % 16 == 0) tick(m);
        scan(m, u, 1 + below(m, 200));
    }
    u->parsed = new_refs(functions);
    u->cursor = u->tokens;
    for (size_t i = 0; i < functions; i++) {
        if (i % 16 == 0) tick(m);
        u->parsed[i] = parse(u);
    }
    for (Token *t = MANUAL ? u->tokens : NULL, *rest; t; t = rest) {
        if (t->value % 4096 == 0) tick(m);
        rest = t->next;
        free(t);
    }
    u->tokens = NULL;
}

static NOINLINE void lower_all(Mutator *m, Unit *u, size_t functions) {
    u->lowered = new_refs(functions);
    for (size_t i = 0; i < functions; i++) u->lowered[i] = lower(m, u->parsed[i]);
    for (size_t i = 0; MANUAL && i < functions; i++) release_syntax(m, u->parsed[i]);
    release(u->parsed);
    u->parsed = NULL;
}

static NOINLINE Bytes *write_object(Mutator *m, Unit *u, size_t functions) {
    size_t length = 0;
    for (size_t i = 0; i < functions; i++) {
        if (i % 16 == 0) tick(m);
        length += generate(u, u->lowered[i]);
    }
    for (size_t i = 0; i < functions; i++) release_tree(m, u->lowered[i]);
    release(u->lowered);
    u->lowered = NULL;

    Bytes *object = assemble(m, u, length);
    for (Instruction *i = MANUAL ? u->code : NULL, *rest; i; i = rest) {
        if (i->value % 4096 == 0) tick(m);
        rest = i->next;
        free(i);
    }
    u->code = u->last = NULL;
    return object;
}

void phases(Mutator *m) {
    size_t units = m->small ? 8 : 20, least_functions = m->small ? 80 : 2000;
    begin(m, 6);
    Bytes **objects = new_refs(units);
    for (size_t i = 0; i < units; i++) {
        size_t functions = least_functions + below(m, 3 * least_functions);
        Unit unit = {0};
        read_source(m, &unit, functions);
        lower_all(m, &unit, functions);
        objects[i] = write_object(m, &unit, functions);
    }
    for (size_t i = 0; i < units; i++) emit(m, digest(m, objects[i]));
    finish(m);
    for (size_t i = 0; i < units; i++) release(objects[i]);
    release(objects);
}
