/* The compiler: rules.c rewrites derived forms, parse.c makes a tree, generate.c makes bytecode.
 *
 * Invariant [still]: none of them allocates in the heap, so nothing moves while they run and they
 * need no roots. The pairs that rules make are scratch memory, and must not outlive compile(). */
#ifndef SCHEME_COMPILER_H
#define SCHEME_COMPILER_H

#include "scheme.h"

struct variable {
    value name;             /* a symbol or an alias */
    struct variable *outer; /* the rest of the scope */
    int references;
    bool boxed;   /* it is assigned, or may be captured before it has its value */
    bool pending; /* it is an internal definition that the parser has not reached */

    struct function *owner; /* from here on, set by the generator */
    int home;               /* its register; for the name of a loop, that of the first variable */
    int loop_start;         /* for the name of a loop; otherwise 0 */
};

enum node_kind {
    NODE_CONSTANT,   /* datum */
    NODE_LOCAL,      /* variable */
    NODE_GLOBAL,     /* global */
    NODE_SET_LOCAL,  /* variable = parts[0] */
    NODE_SET_GLOBAL, /* global = parts[0] */
    NODE_DEFINE,     /* global = parts[0] */
    NODE_IF,         /* three parts */
    NODE_OR,         /* two parts */
    NODE_BODY,       /* the parts in turn; each initialises variables[i], unless that is NULL */
    NODE_LAMBDA,     /* `count` variables and a body; datum is its name */
    NODE_CALL,       /* body is the operator, and the parts are arguments */
    NODE_INLINE,     /* the instruction of the primitive in datum, on the parts */
    NODE_LET         /* the variables take the parts, for body; a loop if it has a variable */
};

struct node {
    enum node_kind kind;
    int count, global;
    bool has_rest;
    value datum;
    struct variable *variable, **variables;
    struct node *body, **parts;
};

struct compiler {
    scheme *s;
    enum level level;
    struct variable *scope;
    int depth;           /* of lambdas */
    uint32_t expansions; /* tells the aliases of one expansion from those of another */
    value source;        /* the innermost form that the user wrote, for messages */
};

/* A name that a rule introduces becomes an alias: it is bound only by its own expansion, and
 * otherwise means the prelude's global. That keeps the rules hygienic. */
static inline value make_alias(int global, uint32_t expansion) {
    return IMMEDIATE(ALIAS, (value)global << 32 | expansion);
}
static inline int alias_global(value alias) { return (int)(payload_of(alias) >> 32); }
static inline value without_alias(scheme *s, value v) {
    return is_immediate(v, ALIAS) ? s->pool[alias_global(v) + GLOBAL_NAME] : v;
}

/* Zeroed memory that lasts until the list of blocks is freed. */
void *allocate_in(scheme *s, struct block **blocks, size_t bytes);
void free_blocks(struct block **blocks);
#define SCRATCH(c, type, count) \
    ((type *)allocate_in((c)->s, &(c)->s->scratch, (count) * sizeof(type)))
value scratch_pair(struct compiler *c, value first, value rest);

/* Rewrites a form by the first rule that fits its operands; UNBOUND if none does. */
value apply_rules(struct compiler *c, value rules, value operands);

struct node *parse(struct compiler *c, value form);

#endif
