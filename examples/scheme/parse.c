/* From forms to a tree in which every name is resolved. */
#include "compiler.h"

/* The value of a global that is syntax. DERIVED forms have rules; the others are the core. */
enum keyword {
    NO_KEYWORD,
    DERIVED,
    QUOTE,
    IF,
    OR,
    BEGIN,
    LAMBDA,
    SET,
    DEFINITION,
    NAMED_LET,
    RULES,
    INLINE,
    REFUSE
};

void define_keywords(scheme *s) {
    static const char *const names[] = {"quote",  "if",      "%or",     "begin",
                                        "lambda", "set!",    "%define", "%named-let",
                                        "%rules", "%inline", "%refuse"};
    for (int k = QUOTE; k <= REFUSE; k++)
        s->pool[global_of(s, intern(s, names[k - QUOTE]), PRELUDE)] = IMMEDIATE(KEYWORD, k);
}

static void require(struct compiler *c, bool condition) {
    if (!condition) fail(c->s, c->source, "bad syntax:");
}

static void note_source(struct compiler *c, value form) {
    if (is_pair(form) && tn_heap_contains(tn_thread_heap(c->s->thread), as_pair(form)))
        c->source = form;
}

/* ---- Names ---- */

static bool is_name(struct compiler *c, value v) {
    return is_immediate(v, ALIAS) || is_a(c->s, v, SYMBOL);
}

/* Searches the scope as far as `end`. */
static struct variable *find_local(struct compiler *c, value name, const struct variable *end) {
    for (struct variable *v = c->scope; v != end; v = v->outer)
        if (v->name == name) return v;
    return NULL;
}

static struct variable *declare(struct compiler *c, value name) {
    require(c, is_name(c, name));
    struct variable *v = SCRATCH(c, struct variable, 1);
    v->name = name;
    v->outer = c->scope;
    return c->scope = v;
}

static int find_global(struct compiler *c, value name) {
    return is_immediate(name, ALIAS) ? alias_global(name) : global_of(c->s, name, c->level);
}

/* The slots of the global that `form` starts with, if that has its standard meaning. */
static const value *standard_operator(struct compiler *c, value form) {
    if (!is_pair(form) || !is_name(c, car(form)) || find_local(c, car(form), NULL)) return NULL;
    if (!is_immediate(car(form), ALIAS) && as_symbol(car(form))->redefined) return NULL;
    return &c->s->pool[find_global(c, car(form))];
}

static enum keyword keyword_of(struct compiler *c, value form) {
    const value *global = standard_operator(c, form);
    return global && is_immediate(*global, KEYWORD) ? (enum keyword)payload_of(*global)
                                                    : NO_KEYWORD;
}

/* Rewrites `form` until it is not a derived form. */
static value expand(struct compiler *c, value form) {
    for (note_source(c, form); keyword_of(c, form) == DERIVED; note_source(c, form)) {
        form = apply_rules(c, standard_operator(c, form)[GLOBAL_RULES], cdr(form));
        require(c, form != UNBOUND);
    }
    return form;
}

/* ---- Nodes ---- */

static struct node *make_node(struct compiler *c, enum node_kind kind, int count) {
    struct node *node = SCRATCH(c, struct node, 1);
    *node = (struct node){.kind = kind, .count = count, .datum = FALSE};
    node->parts = SCRATCH(c, struct node *, count + 1);
    node->variables = SCRATCH(c, struct variable *, count + 1);
    return node;
}

static struct node *constant(struct compiler *c, value datum) {
    struct node *node = make_node(c, NODE_CONSTANT, 0);
    node->datum = without_alias(c->s, datum);
    return node;
}

static struct node *parse_parts(struct compiler *c, enum node_kind kind, value forms) {
    struct node *node = make_node(c, kind, list_length(forms));
    for (int i = 0; i < node->count; i++, forms = cdr(forms)) node->parts[i] = parse(c, car(forms));
    return node;
}

static void refer_to(struct node *node, struct variable *v) {
    node->variable = v;
    v->references++;
    v->boxed |= v->pending;
}

static struct node *parse_name(struct compiler *c, value name) {
    struct variable *v = find_local(c, name, NULL);
    struct node *node = make_node(c, v ? NODE_LOCAL : NODE_GLOBAL, 0);
    if (v) return refer_to(node, v), node;
    node->global = find_global(c, name);
    value symbol = without_alias(c->s, name);
    require(c, !is_immediate(c->s->pool[node->global], KEYWORD) || as_symbol(symbol)->redefined);
    return node;
}

static struct node *named(struct compiler *c, struct node *node, value name) {
    if (node->kind == NODE_LAMBDA) node->datum = without_alias(c->s, name);
    return node;
}

static struct node *parse_assignment(struct compiler *c, enum node_kind kind, value operands) {
    value name = car(operands);
    require(c, is_name(c, name));
    struct variable *v = find_local(c, name, NULL);
    if (!v && c->level == PROGRAM) as_symbol(without_alias(c->s, name))->redefined = true;
    struct node *node = parse_parts(c, v ? NODE_SET_LOCAL : kind, cdr(operands));
    named(c, node->parts[0], name);
    if (v) {
        refer_to(node, v);
        v->boxed = true;
    } else {
        node->global = find_global(c, name);
    }
    return node;
}

/* ---- Bodies ---- */

struct statement {
    struct variable *variable; /* the one that it defines, or NULL */
    value form, source;
    struct statement *next;
};

/* Flattens the forms of a body onto `end`, and declares what they define on top of `outer`. */
static struct statement **scan_body(struct compiler *c, value forms, const struct variable *outer,
                                    struct statement **end) {
    check_c_stack(c->s);
    require(c, list_length(forms) >= 0);
    for (; forms != NIL; forms = cdr(forms)) {
        value form = expand(c, car(forms));
        enum keyword keyword = keyword_of(c, form);
        if (keyword == BEGIN) {
            end = scan_body(c, cdr(form), outer, end);
            continue;
        }
        struct statement *statement = *end = SCRATCH(c, struct statement, 1);
        *statement = (struct statement){.form = form, .source = c->source};
        end = &statement->next;
        if (keyword != DEFINITION) continue;
        if (find_local(c, car(cdr(form)), outer)) { /* defined again, so assigned */
            value set = make_alias(global_of(c->s, intern(c->s, "set!"), PRELUDE), 0);
            statement->form = scratch_pair(c, set, cdr(form));
        } else {
            statement->variable = declare(c, car(cdr(form)));
            statement->variable->pending = true;
            statement->form = car(cdr(cdr(form)));
        }
    }
    return end;
}

static bool defines_procedure(struct compiler *c, const struct statement *statement) {
    return statement && statement->variable && keyword_of(c, statement->form) == LAMBDA;
}

/* No code runs between the definitions in a run of procedures, so they can capture each other
 * without boxes: the generator patches the closures instead. */
static struct node *parse_body(struct compiler *c, value forms) {
    struct statement *first = NULL;
    scan_body(c, forms, c->scope, &first);
    require(c, first != NULL);
    int count = 0;
    for (const struct statement *st = first; st; st = st->next) count++;
    struct node *node = make_node(c, NODE_BODY, count);
    int i = 0;
    for (const struct statement *st = first; st; st = st->next, i++) {
        for (const struct statement *run = st; defines_procedure(c, run) && run->variable->pending;
             run = run->next)
            run->variable->pending = false;
        c->source = st->source;
        node->parts[i] = parse(c, st->form);
        node->variables[i] = st->variable;
        if (!st->variable) continue;
        st->variable->pending = false;
        named(c, node->parts[i], st->variable->name);
    }
    return count == 1 && !node->variables[0] ? node->parts[0] : node;
}

static struct node *parse_lambda(struct compiler *c, value names, value body) {
    struct variable *outer = c->scope;
    int count = 0;
    value rest = names;
    for (; is_pair(rest); rest = cdr(rest)) require(c, ++count < MAX_REGISTERS);
    struct node *node = make_node(c, NODE_LAMBDA, count + (rest != NIL));
    node->has_rest = rest != NIL;
    for (int i = 0; i < node->count; i++) {
        value name = i < count ? car(names) : rest;
        require(c, !find_local(c, name, outer));
        node->variables[i] = declare(c, name);
        if (i < count) names = cdr(names);
    }
    c->depth++;
    node->body = parse_body(c, body);
    c->depth--;
    c->scope = outer;
    return node;
}

/* ---- Calls ---- */

static struct node *as_let(struct node *call, const struct node *lambda) {
    call->kind = NODE_LET;
    call->variables = lambda->variables;
    call->body = lambda->body;
    return call;
}

static int count_tail_calls(const struct node *node, const struct variable *v, int arity) {
    switch (node->kind) {
    case NODE_CALL:
        return node->body->kind == NODE_LOCAL && node->body->variable == v && node->count == arity;
    case NODE_LET: return count_tail_calls(node->body, v, arity);
    case NODE_OR: return count_tail_calls(node->parts[1], v, arity);
    case NODE_IF:
        return count_tail_calls(node->parts[1], v, arity) +
               count_tail_calls(node->parts[2], v, arity);
    case NODE_BODY:
        if (node->variables[node->count - 1]) return 0;
        return count_tail_calls(node->parts[node->count - 1], v, arity);
    default: return 0;
    }
}

/* (%named-let name (names . body) value ...) needs no closure if `name` is only tail-called. */
static struct node *parse_named_let(struct compiler *c, value operands) {
    struct node *call = parse_parts(c, NODE_CALL, cdr(cdr(operands)));
    struct variable *v = declare(c, car(operands));
    value procedure = car(cdr(operands));
    struct node *lambda = named(c, parse_lambda(c, car(procedure), cdr(procedure)), v->name);
    bool is_loop = count_tail_calls(lambda->body, v, lambda->count) == v->references;
    call->body = parse_name(c, v->name);
    c->scope = v->outer;
    if (is_loop) return call->variable = v, as_let(call, lambda);
    struct node *body = make_node(c, NODE_BODY, 2);
    body->variables[0] = v;
    body->parts[0] = lambda;
    body->parts[1] = call;
    return body;
}

static struct node *parse_call(struct compiler *c, value form, int count) {
    const value *global = standard_operator(c, form);
    value simpler = global ? apply_rules(c, global[GLOBAL_RULES], cdr(form)) : UNBOUND;
    if (simpler != UNBOUND) return parse(c, simpler);

    struct node *call = parse_parts(c, NODE_CALL, cdr(form));
    if (global && is_immediate(*global, PRIMITIVE)) {
        const struct primitive *p = as_primitive(*global);
        if (p->op && count == (p->max_args == ANY ? 2 : p->max_args)) {
            call->kind = NODE_INLINE;
            call->datum = *global;
            return call;
        }
    }
    const struct node *callee = call->body = parse(c, car(form));
    bool is_let = callee->kind == NODE_LAMBDA && !callee->has_rest && callee->count == count;
    return is_let ? as_let(call, callee) : call;
}

static struct node *parse_form(struct compiler *c, value form) {
    if (is_name(c, form)) return parse_name(c, form);
    if (!is_pair(form) && form != NIL) return constant(c, form);
    long count = list_length(form) - 1;
    require(c, count >= 0);
    value operands = cdr(form);
    enum keyword keyword = keyword_of(c, form);
    switch (keyword) {
    case QUOTE: require(c, count == 1); return constant(c, car(operands));
    case OR: return parse_parts(c, NODE_OR, operands);
    case BEGIN: return count ? parse_parts(c, NODE_BODY, operands) : constant(c, UNSPECIFIED);
    case LAMBDA: require(c, count >= 2); return parse_lambda(c, car(operands), cdr(operands));
    case SET: require(c, count == 2); return parse_assignment(c, NODE_SET_GLOBAL, operands);
    case DEFINITION: require(c, c->depth == 0); return parse_assignment(c, NODE_DEFINE, operands);
    case NAMED_LET: return parse_named_let(c, operands);
    case REFUSE: fail(c->s, c->source, "macros are not supported:");
    case IF: {
        require(c, count == 2 || count == 3);
        struct node *node = parse_parts(c, NODE_IF, operands);
        if (count == 2) node->parts[node->count++] = constant(c, UNSPECIFIED);
        return node;
    }
    case RULES:
    case INLINE: {
        value *global = &c->s->pool[find_global(c, car(operands))];
        global[GLOBAL_RULES] = cdr(operands);
        if (keyword == RULES) global[GLOBAL_VALUE] = IMMEDIATE(KEYWORD, DERIVED);
        return constant(c, UNSPECIFIED);
    }
    default: return parse_call(c, form, count);
    }
}

struct node *parse(struct compiler *c, value form) {
    check_c_stack(c->s);
    value source = c->source;
    struct node *node = parse_form(c, expand(c, form));
    c->source = source;
    return node;
}
