/* The bytecode interpreter. An instruction handles its common case, and leaves everything else,
 * errors included, to the primitive behind it.
 *
 * s->sp is brought up to date only before something that can allocate or fail. There is no
 * tn_poll(): with one thread, a collector that waits for the next allocation holds up nobody. */

#ifndef __clang__
#pragma GCC optimize("no-crossjumping", "no-gcse") /* each instruction keeps its own jump */
#endif

#include "scheme.h"

static __attribute__((noreturn)) void cannot_call(scheme *s, value callee,
                                                  const struct instruction *call) {
    if (callee == UNBOUND) fail(s, s->pool[call->c + GLOBAL_NAME], "unbound variable:");
    bool is_procedure = tag_of(callee) == TAG_CLOSURE || is_immediate(callee, PRIMITIVE);
    fail(s, callee, is_procedure ? "wrong number of arguments to" : "not a procedure:");
}

/* Turns the arguments beyond the required ones into a list. Returns the closure, which may move. */
static value gather_rest(scheme *s, value closure, value *args, int count) {
    const struct instruction *header = as_closure(closure)->code;
    s->sp = args + count;
    if (!header->sense || count < header->a) cannot_call(s, closure, header);
    TN_VALUE_FRAME(s->thread, f, value closure;);
    f->closure = closure;
    args[header->a] = pop_list(s, args + header->a, NIL);
    return f->closure;
}

/* Calls the primitive behind an instruction, on up to three operands. */
static __attribute__((noinline)) value fall_back(scheme *s, const struct instruction *pc, value *fp,
                                                 value y) {
    const struct primitive *p = s->primitive = s->behind[pc->op];
    int count = p->max_args == ANY ? 2 : p->max_args;
    value x = fp[pc->b], z = count == 3 ? fp[pc->d] : 0, *args = fp + pc->a;
    args[0] = x;
    args[1] = y;
    args[2] = z;
    s->sp = args + count;
    return p->function(s, args, count);
}

TN_INLINE value make_closure(scheme *s, const struct instruction *pc, const value *fp) {
    struct closure *closure = new_array(s, CLOSURE, pc->b);
    closure->code = (const struct instruction *)s->pool[pc->c];
    for (int i = 0; i < pc->b; i++) {
        const struct instruction *load = &pc[i + 1];
        value v = load->op == OP_MOVE ? fp[load->c] : as_closure(fp[load->b])->captured[load->c];
        TN_INIT_VALUE(s->thread, closure, captured[i], v);
    }
    return tagged(closure, CLOSURE);
}

static inline bool is_index(value vector, value index) {
    return tag_of(vector) == TAG_VECTOR && is_fixnum(index) && index >> 3 < length_of(vector);
}

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): labels and operators cannot be put in parentheses. */
#define UNARY_LABEL(name) [OP_##name] = &&name,
#define BINARY_LABELS(name) [OP_##name] = &&name, [OP_##name##_K] = &&name##_K,

#define GO(distance) do { pc += (distance); goto *labels[pc->op]; } while (0)
#define RESULT(v) do { value result = (v); fp[pc->a] = result; GO(1); } while (0)
#define BRANCH(outcome) do { if ((outcome) == pc->sense) GO(pc->d); GO(1); } while (0)
#define SYNC() (s->sp = fp + pc->a)
#define X fp[pc->b]

/* Each variant gets its own copy of the body, and so its own entry in the branch predictor. */
#define BINARY(name, ...) \
    name: y = fp[pc->c]; { __VA_ARGS__ } \
    name##_K: y = pool[pc->c]; { __VA_ARGS__ }
#define ARITHMETIC(name, overflows, operand) BINARY(name, \
    int64_t n; \
    if (TN_LIKELY(is_fixnum(X | y) && !overflows((int64_t)X, (int64_t)operand, &n))) RESULT(n); \
    goto slow;)
#define DIVISION(name, operator) BINARY(name, \
    if (is_fixnum(X | y) && (int64_t)y > 0) RESULT(fixnum(fixnum_of(X) operator fixnum_of(y))); \
    goto slow;)
#define COMPARISON(name, operator) BINARY(name, \
    if (TN_LIKELY(is_fixnum(X | y))) BRANCH((int64_t)X operator (int64_t)y); \
    goto slow_test;)
#define STORE(name, is_valid, object, member, v) BINARY(name, \
    if (TN_UNLIKELY(!(is_valid))) goto slow; \
    TN_SET_VALUE(s->thread, object, member, v); \
    RESULT(UNSPECIFIED);)

/* Enters y with `count` arguments at fp, or hands over to the general case. */
#define ENTER() do { \
    if (TN_UNLIKELY(tag_of(y) != TAG_CLOSURE)) goto call_primitive; \
    pc = as_closure(y)->code; \
    if (TN_UNLIKELY(pc->a != count || pc->sense || fp > s->stack_limit)) goto enter_slowly; \
    fp[count] = y; \
    fp[count + 1] = (value)caller; \
    GO(1); \
} while (0)
#define LEAVE(v) do { fp[0] = (v); pc = caller; fp -= pc->a; GO(1); } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */

value execute(scheme *s, value procedure, int count) {
    static const void *const labels[] = {UNARY_OPS(UNARY_LABEL) BINARY_OPS(BINARY_LABELS)};
    static const _Alignas(8) struct instruction outermost[] = {{.op = OP_CALL}, {.op = OP_HALT}};
    const struct instruction *pc = outermost, *caller = outermost;
    value *const pool = s->pool, *fp = s->sp - count, y = procedure;
    ENTER();

    BINARY(CALL, caller = pc; count = pc->b; fp += pc->a; ENTER();)
    BINARY(TAIL_CALL,
        caller = (const struct instruction *)fp[pc->d];
        count = pc->b;
        for (size_t i = 0, from = pc->a; i < pc->b; i++) fp[i] = fp[from + i];
        ENTER();)
    BINARY(APPLY,
        value list = y;
        caller = (const struct instruction *)fp[pc->d];
        y = X;
        for (s->sp = fp; list != NIL; list = cdr(list)) push(s, car(list));
        count = s->sp - fp;
        ENTER();)
    BINARY(RETURN, caller = (const struct instruction *)fp[pc->d]; LEAVE(y);)
    BINARY(ESCAPE, fp = (value *)X; caller = (const struct instruction *)fp[3]; LEAVE(y);)
    BINARY(SWITCH,
        value coroutine = X;
        SYNC();
        *s->sp++ = (value)pc;
        switch_stacks(s, coroutine);
        pc = (const struct instruction *)*--s->sp;
        fp = s->sp - pc->a;
        RESULT(y);)
FRAME: RESULT((value)fp);
HALT: s->sp = fp; return fp[0];

enter_slowly:
    s->sp = fp + count;
    if (fp > s->stack_limit) stack_overflow(s);
    y = gather_rest(s, y, fp, count);
    fp[pc->a + 1] = y;
    fp[pc->a + 2] = (value)caller;
    GO(1);
call_primitive: {
    const struct primitive *p = s->primitive = as_primitive(y);
    s->sp = fp + count;
    if (!is_immediate(y, PRIMITIVE) || count < p->min_args || count > p->max_args)
        cannot_call(s, y, pc);
    LEAVE(p->function(s, fp, count));
}
slow: RESULT(fall_back(s, pc, fp, y));
slow_test: BRANCH(fall_back(s, pc, fp, y) != FALSE);

    BINARY(MOVE, RESULT(y);)
JUMP: GO(pc->d);
LOOP:
    for (size_t i = 0, to = pc->b, from = pc->a, n = pc->c; i < n; i++) fp[to + i] = fp[from + i];
    GO(pc->d);

GLOBAL: if (TN_UNLIKELY(pool[pc->c] == UNBOUND)) goto unbound; RESULT(pool[pc->c]);
SET_GLOBAL: if (TN_UNLIKELY(pool[pc->c] == UNBOUND)) goto unbound;
DEFINE: pool[pc->c] = X; RESULT(UNSPECIFIED); /* a root, so no barrier */
unbound: SYNC(); cannot_call(s, UNBOUND, pc);

CLOSURE: SYNC(); fp[pc->a] = make_closure(s, pc, fp); GO(1 + pc->b);
CAPTURED: RESULT(as_closure(X)->captured[pc->c]);
PATCH: TN_SET_VALUE(s->thread, as_closure(X), captured[pc->c], fp[pc->d]); GO(1);
BOX: {
    SYNC();
    struct box *box = new_object(s, BOX);
    TN_INIT_VALUE(s->thread, box, content, X);
    X = tagged(box, BOX);
    GO(1);
}
UNBOX:
    if (TN_LIKELY(as_box(X)->content != UNBOUND)) RESULT(as_box(X)->content);
    SYNC();
    fail(s, pool[pc->c], "variable used before its definition:");
    STORE(SET_BOX, true, as_box(X), content, y)

    BINARY(CONS,
        value *args = fp + pc->a;
        args[0] = X;
        args[1] = y;
        s->sp = args + 2;
        RESULT(cons(s, &args[0], &args[1]));)
CAR: if (TN_LIKELY(is_pair(X))) RESULT(car(X)); y = 0; goto slow;
CDR: if (TN_LIKELY(is_pair(X))) RESULT(cdr(X)); y = 0; goto slow;
    STORE(SET_CAR, is_pair(X), as_pair(X), car, y)
    STORE(SET_CDR, is_pair(X), as_pair(X), cdr, y)

VECTOR_LENGTH: if (tag_of(X) == TAG_VECTOR) RESULT(fixnum(length_of(X))); y = 0; goto slow;
    BINARY(VECTOR_REF,
        if (TN_LIKELY(is_index(X, y))) RESULT(as_vector(X)->items[y >> 3]);
        goto slow;)
    STORE(VECTOR_SET, is_index(X, y), as_vector(X), items[y >> 3], fp[pc->d])
    BINARY(FIELD, RESULT(as_vector(X)->items[y >> 3]);)
    STORE(SET_FIELD, true, as_vector(X), items[y >> 3], fp[pc->d])

    ARITHMETIC(ADD, __builtin_add_overflow, y)
    ARITHMETIC(SUBTRACT, __builtin_sub_overflow, y)
    ARITHMETIC(MULTIPLY, __builtin_mul_overflow, fixnum_of(y))
    DIVISION(QUOTIENT, /)
    DIVISION(REMAINDER, %)

IF_TRUE: BRANCH(X != FALSE);
IF_PAIR: BRANCH(is_pair(X));
    BINARY(IF_EQ, BRANCH(X == y);)
    BINARY(IF_EQV, if (is_flonum(y)) goto slow_test; BRANCH(X == y);)
    BINARY(IF_INSTANCE, BRANCH(tag_of(X) == TAG_RECORD && as_vector(X)->items[0] == y);)
    COMPARISON(IF_EQUAL, ==)
    COMPARISON(IF_LESS, <)
    COMPARISON(IF_GREATER, >)
    COMPARISON(IF_AT_MOST, <=)
    COMPARISON(IF_AT_LEAST, >=)
}
/* clang-format on */
