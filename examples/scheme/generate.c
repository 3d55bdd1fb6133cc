/* From the tree to bytecode. `top` is always the first free register: see [live] in bytecode.h. */
#include <string.h>

#include "compiler.h"

struct function {
    struct compiler *compiler;
    const struct variable *self; /* a variable that is known to hold this very closure */
    int closure_register;        /* the caller is in the next one */
    struct instruction *code;
    int length, capacity;
    struct capture *captures;
    int capture_count;
};

struct capture {
    struct variable *variable;
    struct capture *next;
};

/* The jumps to a place not yet reached, linked through their d; 0 if there are none. */
typedef int label;

static void generate(struct function *f, const struct node *node, int top, bool tail);

static int emit(struct function *f, enum op op, int a, int b, int c, int d) {
    if (a > MAX_REGISTERS || b > MAX_REGISTERS)
        fail(f->compiler->s, UNBOUND, "a procedure has too many variables or arguments");
    if (f->length == f->capacity) {
        f->capacity = 2 * f->capacity + 16;
        struct instruction *larger = SCRATCH(f->compiler, struct instruction, f->capacity);
        if (f->length) memcpy(larger, f->code, f->length * sizeof *larger);
        f->code = larger;
    }
    f->code[f->length] = (struct instruction){.op = op, .a = a, .b = b, .c = c, .d = d};
    return f->length++;
}

static void place(struct function *f, label jumps) {
    while (jumps) {
        int at = jumps;
        jumps = f->code[at].d;
        f->code[at].d = f->length - at;
    }
}

static int pooled(struct function *f, value v) {
    return add_to_pool(f->compiler->s, without_alias(f->compiler->s, v));
}

static void emit_constant(struct function *f, value v, int top) {
    emit(f, OP_MOVE_K, top, 0, pooled(f, v), 0);
}

/* ---- Variables and operands ---- */

static int register_of(const struct function *f, const struct variable *v) {
    return v->owner == f ? v->home : v == f->self ? f->closure_register : -1;
}

static int capture_index(struct function *f, struct variable *v) {
    int index = 0;
    struct capture **link = &f->captures;
    for (; *link; link = &(*link)->next, index++)
        if ((*link)->variable == v) return index;
    *link = SCRATCH(f->compiler, struct capture, 1);
    (*link)->variable = v;
    return f->capture_count++;
}

/* Loads a variable or, if it has one, its box. */
static void emit_load(struct function *f, struct variable *v, int top) {
    if (register_of(f, v) >= 0)
        emit(f, OP_MOVE, top, 0, register_of(f, v), 0);
    else
        emit(f, OP_CAPTURED, top, f->closure_register, capture_index(f, v), 0);
}

static int box_register(struct function *f, struct variable *v, int top) {
    if (register_of(f, v) >= 0) return register_of(f, v);
    emit_load(f, v, top);
    return top;
}

/* Gives variables the registers from `first` on, which hold their values. */
static void bind(struct function *f, struct variable **variables, int count, int first, int top) {
    for (int i = 0; i < count; i++) {
        variables[i]->owner = f;
        variables[i]->home = first + i;
        if (variables[i]->boxed) emit(f, OP_BOX, top, first + i, 0, 0);
    }
}

/* A register with the value of `node`: the variable's own, or else a new one. */
static int operand(struct function *f, const struct node *node, int *top) {
    if (node->kind == NODE_LOCAL && !node->variable->boxed && register_of(f, node->variable) >= 0)
        return register_of(f, node->variable);
    generate(f, node, *top, false);
    return (*top)++;
}

/* The y of a binary instruction. Turns `op` into its _K variant for a constant. */
static int operand_y(struct function *f, const struct node *node, int *top, enum op *op) {
    if (node->kind != NODE_CONSTANT) return operand(f, node, top);
    ++*op;
    return pooled(f, node->datum);
}

static int emit_inline(struct function *f, const struct node *node, int top) {
    enum op op = as_primitive(node->datum)->op;
    int free = top;
    int b = node->count > 0 ? operand(f, node->parts[0], &free) : 0;
    int c = node->count > 1 ? operand_y(f, node->parts[1], &free, &op) : 0;
    int d = node->count > 2 ? operand(f, node->parts[2], &free) : f->closure_register + 1;
    return emit(f, op, top, b, c, d);
}

/* ---- Tests ---- */

static bool is_inline_test(const struct node *node) {
    return node->kind == NODE_INLINE && is_test(as_primitive(node->datum)->op);
}

static void link_test(struct function *f, int at, bool sense, label *target) {
    f->code[at].sense = sense;
    f->code[at].d = *target;
    *target = at;
}

/* Jumps to `target` if the truth of `node` equals `sense`, and otherwise goes on. */
static void branch(struct function *f, const struct node *node, int top, bool sense,
                   label *target) {
    check_c_stack(f->compiler->s);
    label skip = 0;
    if (node->kind == NODE_CONSTANT) {
        if ((node->datum != FALSE) == sense) *target = emit(f, OP_JUMP, top, 0, 0, *target);
    } else if (node->kind == NODE_OR) {
        branch(f, node->parts[0], top, true, sense ? target : &skip);
        branch(f, node->parts[1], top, sense, target);
    } else if (node->kind == NODE_IF && node->parts[2]->kind == NODE_CONSTANT) { /* as in `and` */
        branch(f, node->parts[0], top, false,
               (node->parts[2]->datum != FALSE) == sense ? target : &skip);
        branch(f, node->parts[1], top, sense, target);
    } else if (is_inline_test(node) && as_primitive(node->datum)->op == OP_IF_NOT) {
        branch(f, node->parts[0], top, !sense, target);
    } else if (is_inline_test(node)) {
        link_test(f, emit_inline(f, node, top), sense, target);
    } else {
        int free = top, x = operand(f, node, &free);
        link_test(f, emit(f, OP_IF_TRUE, top, x, 0, 0), sense, target);
    }
    place(f, skip);
}

static void generate_if(struct function *f, const struct node *test, const struct node *yes,
                        const struct node *no, int top, bool tail) {
    label otherwise = 0, end = 0;
    branch(f, test, top, false, &otherwise);
    generate(f, yes, top, tail);
    if (!tail) end = emit(f, OP_JUMP, top, 0, 0, 0);
    place(f, otherwise);
    generate(f, no, top, tail);
    place(f, end);
}

static void emit_return(struct function *f, int top) {
    emit(f, OP_RETURN, top, 0, top, f->closure_register + 1);
}

static void generate_or(struct function *f, const struct node *node, int top, bool tail) {
    label end = 0;
    generate(f, node->parts[0], top, false);
    link_test(f, emit(f, OP_IF_TRUE, top, top, 0, 0), true, &end);
    generate(f, node->parts[1], top, tail);
    place(f, end);
    if (tail) emit_return(f, top);
}

/* ---- Procedures ---- */

/* Returns the finished code, and leaves in `f` what it captures. */
static struct instruction *generate_function(struct function *f, const struct node *lambda) {
    scheme *s = f->compiler->s;
    f->closure_register = lambda->count;
    emit(f, OP_NONE, lambda->count - lambda->has_rest, 0, pooled(f, lambda->datum), 0);
    f->code[0].sense = lambda->has_rest;
    bind(f, lambda->variables, lambda->count, 0, lambda->count + 2);
    generate(f, lambda->body, lambda->count + 2, true);
    size_t bytes = f->length * sizeof *f->code;
    return memcpy(allocate_in(s, &s->code, bytes), f->code, bytes);
}

static struct capture *generate_closure(struct function *f, const struct node *lambda,
                                        const struct variable *self, int top) {
    struct function *inner = SCRATCH(f->compiler, struct function, 1);
    inner->compiler = f->compiler;
    inner->self = self && !self->boxed ? self : NULL;
    value code = (value)generate_function(inner, lambda);
    emit(f, OP_CLOSURE, top, inner->capture_count, pooled(f, code), 0);
    for (struct capture *c = inner->captures; c; c = c->next) emit_load(f, c->variable, top);
    return inner->captures;
}

static void generate_call(struct function *f, const struct node *node, int top, bool tail) {
    for (int i = 0; i < node->count; i++) generate(f, node->parts[i], top + i, false);
    const struct node *callee = node->body;
    int free = top + node->count, caller = f->closure_register + 1;
    enum op op = tail ? OP_TAIL_CALL : OP_CALL;
    if (callee->kind == NODE_LOCAL && callee->variable->loop_start)
        emit(f, OP_LOOP, top, callee->variable->home, node->count,
             callee->variable->loop_start - f->length);
    else if (callee->kind == NODE_GLOBAL)
        emit(f, op + 1, top, node->count, callee->global, caller);
    else
        emit(f, op, top, node->count, operand(f, callee, &free), caller);
}

/* ---- Scopes ---- */

/* The last expression of a scope whose variables lie in [top, free). */
static void generate_result(struct function *f, const struct node *node, int top, int free,
                            bool tail) {
    generate(f, node, free, tail);
    if (!tail && free != top) emit(f, OP_MOVE, top, 0, free, 0);
}

static void generate_let(struct function *f, const struct node *node, int top, bool tail) {
    for (int i = 0; i < node->count; i++) generate(f, node->parts[i], top + i, false);
    if (node->variable) {
        node->variable->home = top;
        node->variable->loop_start = f->length;
    }
    bind(f, node->variables, node->count, top, top + node->count);
    generate_result(f, node->body, top, top + node->count, tail);
}

/* Fills in, in the closures of this run of procedures, the variable that has just got its value. */
static void patch_closures(struct function *f, const struct node *body, struct capture **captures,
                           int newest, int top) {
    const struct variable *v = body->variables[newest];
    for (int i = newest - 1; i >= 0 && body->variables[i]; i--) {
        int index = 0;
        for (const struct capture *c = captures[i]; c; c = c->next, index++) {
            if (c->variable != v) continue;
            int closure = body->variables[i]->home;
            if (body->variables[i]->boxed) emit(f, OP_UNBOX, top, closure, 0, 0), closure = top;
            emit(f, OP_PATCH, top, closure, index, v->home);
        }
    }
}

static void generate_body(struct function *f, const struct node *node, int top, bool tail) {
    static const struct node nothing = {.kind = NODE_CONSTANT, .datum = UNSPECIFIED};
    struct capture **captures = SCRATCH(f->compiler, struct capture *, node->count);
    int free = top, last = node->count - 1;
    for (int i = 0; i <= last; i++) {
        if (!node->variables[i]) continue;
        emit_constant(f, UNBOUND, free);
        bind(f, &node->variables[i], 1, free, free + 1);
        free++;
    }
    for (int i = 0; i < last || (i == last && node->variables[i]); i++) {
        const struct variable *v = node->variables[i];
        if (v && node->parts[i]->kind == NODE_LAMBDA)
            captures[i] = generate_closure(f, node->parts[i], v, free);
        else
            generate(f, node->parts[i], free, false);
        if (v && v->boxed) {
            emit(f, OP_SET_BOX, free, v->home, free, 0);
        } else if (v) {
            emit(f, OP_MOVE, v->home, 0, free, 0); /* it cannot collect, so a low `a` is safe */
            patch_closures(f, node, captures, i, free);
        }
    }
    generate_result(f, node->variables[last] ? &nothing : node->parts[last], top, free, tail);
}

/* ---- Expressions ---- */

/* The kinds of node that just compute a value, into `top`. */
static void generate_simple(struct function *f, const struct node *node, int top) {
    struct variable *v = node->variable;
    int free = top;
    switch (node->kind) {
    case NODE_CONSTANT: emit_constant(f, node->datum, top); break;
    case NODE_GLOBAL: emit(f, OP_GLOBAL, top, 0, node->global, 0); break;
    case NODE_LAMBDA: generate_closure(f, node, NULL, top); break;
    case NODE_INLINE: emit_inline(f, node, top); break;
    case NODE_LOCAL:
        if (v->boxed)
            emit(f, OP_UNBOX, top, box_register(f, v, top), pooled(f, v->name), 0);
        else
            emit_load(f, v, top);
        break;
    case NODE_SET_LOCAL: {
        int y = operand(f, node->parts[0], &free);
        emit(f, OP_SET_BOX, top, box_register(f, v, free), y, 0);
        break;
    }
    default:
        emit(f, node->kind == NODE_DEFINE ? OP_DEFINE : OP_SET_GLOBAL, top,
             operand(f, node->parts[0], &free), node->global, 0);
    }
}

/* Leaves the value in `top` or, in tail position, returns it. */
static void generate(struct function *f, const struct node *node, int top, bool tail) {
    static const struct node yes = {.kind = NODE_CONSTANT, .datum = TRUE},
                             no = {.kind = NODE_CONSTANT, .datum = FALSE};
    check_c_stack(f->compiler->s);
    switch (node->kind) {
    case NODE_IF: generate_if(f, node->parts[0], node->parts[1], node->parts[2], top, tail); break;
    case NODE_OR: generate_or(f, node, top, tail); break;
    case NODE_BODY: generate_body(f, node, top, tail); break;
    case NODE_LET: generate_let(f, node, top, tail); break;
    case NODE_CALL: generate_call(f, node, top, tail); break;
    default:
        if (is_inline_test(node)) {
            generate_if(f, node, &yes, &no, top, tail);
        } else if (tail) {
            enum op op = OP_RETURN;
            int free = top, y = operand_y(f, node, &free, &op);
            emit(f, op, top, 0, y, f->closure_register + 1);
        } else {
            generate_simple(f, node, top);
        }
    }
}

value compile(scheme *s, value form, enum level level) {
    free_blocks(&s->scratch); /* left by a compilation that failed */
    struct compiler compiler = {.s = s, .level = level, .source = form};
    struct node thunk = {.kind = NODE_LAMBDA, .datum = FALSE, .body = parse(&compiler, form)};
    struct instruction *code = generate_function(&(struct function){.compiler = &compiler}, &thunk);
    free_blocks(&s->scratch);
    struct closure *closure = new_array(s, CLOSURE, 0);
    closure->code = code;
    return tagged(closure, CLOSURE);
}
