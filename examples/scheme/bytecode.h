/* The instructions of the register machine.
 *
 * A frame on the VM stack is: arguments, the closure, the instruction that called it, locals and
 * temporaries. Register r is fp[r]; a procedure returns its result in fp[0].
 *
 * Invariant [live]: during an instruction, the registers below `a` hold valid values and the rest
 * of the stack may be stale. The generator keeps it by handing out registers like a stack. So the
 * roots are just the stack up to fp + a: no stack maps, and no clearing of new frames. */
#ifndef SCHEME_BYTECODE_H
#define SCHEME_BYTECODE_H

#include <stdint.h>

/* clang-format off */
/* x is register b. Results go to register a. */
#define UNARY_OPS(X)                                                                   \
    X(GLOBAL)     /* the global at pool[c] */                                          \
    X(DEFINE)     /* pool[c] = x */                                                    \
    X(SET_GLOBAL) /* the same, if it is bound */                                       \
    X(CAPTURED)   /* variable c of closure x */                                        \
    X(CLOSURE)    /* of the code at pool[c]; b MOVEs or CAPTUREDs follow to fill it */ \
    X(PATCH)      /* variable c of closure x = register d */                           \
    X(BOX)        /* puts register b in a box */                                       \
    X(UNBOX)      /* pool[c] is the variable's name */                                 \
    X(JUMP)       /* by d */                                                           \
    X(LOOP)       /* copies c registers from a down to b, and jumps by d */            \
    X(FRAME)      /* fp, for ESCAPE */                                                 \
    X(HALT)                                                                            \
    X(CAR) X(CDR) X(VECTOR_LENGTH) X(IF_TRUE) X(IF_PAIR)

/* These also have y: register c, or pool[c] in the variant NAME_K. */
#define BINARY_OPS(X)                                                                          \
    X(MOVE)      /* y */                                                                       \
    X(SET_BOX)   /* box x = y */                                                               \
    X(CALL)      /* y, with b arguments from register a on */                                  \
    X(TAIL_CALL) /* the same; register d holds the caller */                                   \
    X(APPLY)     /* tail call of x with the list y; register d as in TAIL_CALL */              \
    X(RETURN)    /* y; register d as in TAIL_CALL */                                           \
    X(ESCAPE)    /* returns y from frame x, which has two arguments */                         \
    X(SWITCH)    /* goes on with the stack of coroutine x, whose own SWITCH gives y */         \
    X(CONS) X(SET_CAR) X(SET_CDR) X(VECTOR_REF) X(VECTOR_SET) X(FIELD) X(SET_FIELD)            \
    X(ADD) X(SUBTRACT) X(MULTIPLY) X(QUOTIENT) X(REMAINDER) X(IF_EQ) X(IF_EQV) X(IF_INSTANCE)  \
    X(IF_EQUAL) X(IF_LESS) X(IF_GREATER) X(IF_AT_MOST) X(IF_AT_LEAST)
/* clang-format on */

#define UNARY_NAME(name) OP_##name,
#define BINARY_NAMES(name) OP_##name, OP_##name##_K,
/* OP_IF_NOT is never emitted: the generator reverses the sense of a test instead. */
enum op { OP_NONE, UNARY_OPS(UNARY_NAME) OP_IF_NOT, BINARY_OPS(BINARY_NAMES) OP_COUNT };

static inline int is_test(enum op op) {
    return (op >= OP_IF_TRUE && op <= OP_IF_NOT) || op >= OP_IF_EQ;
}

/* A test jumps by d if its outcome equals `sense`. A third operand is register d.
 *
 * Code starts with a header that is not run: a is the number of required arguments, `sense` says
 * whether more are taken as a list, and pool[c] is the procedure's name. */
struct instruction {
    uint16_t op, a, b, sense;
    int32_t c, d;
};

#define MAX_REGISTERS 65000

#endif
