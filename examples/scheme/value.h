/* Scheme's values: one word each, with a tag in the low three bits. */
#ifndef SCHEME_VALUE_H
#define SCHEME_VALUE_H

#include <stdio.h>
#include <tenure.h>
#include <wchar.h>

typedef tn_value value;

/* The commonest kinds of object have a tag of their own; the others share TAG_OTHER and are told
 * apart by their Tenure type. An aligned C pointer passes for a fixnum, so roots can hold one. */
enum tag {
    TAG_FIXNUM,
    TAG_PAIR,
    TAG_CLOSURE,
    TAG_FLONUM,
    TAG_VECTOR,
    TAG_RECORD,
    TAG_OTHER,
    TAG_IMMEDIATE
};
#define REFERENCE_TAGS 0x7e /* all but the first and the last */

/* Each kind of object has one Tenure type. */
enum kind {
    PAIR = TAG_PAIR,
    CLOSURE,
    FLONUM,
    VECTOR,
    RECORD,
    STRING,
    BYTEVECTOR,
    SYMBOL,
    BOX,
    PORT,
    COROUTINE,
    KIND_COUNT
};

/* An immediate has its class in the low byte and 56 bits of payload. */
enum immediate {
    CONSTANT = 0x07,
    CHARACTER = 0x0f,
    PRIMITIVE = 0x17,
    KEYWORD = 0x1f,
    ALIAS = 0x27
};
#define IMMEDIATE(class, payload) ((value)(payload) << 8 | (class))

#define FALSE IMMEDIATE(CONSTANT, 0)
#define TRUE IMMEDIATE(CONSTANT, 1)
#define NIL IMMEDIATE(CONSTANT, 2)
#define END_OF_FILE IMMEDIATE(CONSTANT, 3)
#define UNSPECIFIED IMMEDIATE(CONSTANT, 4)
#define UNBOUND IMMEDIATE(CONSTANT, 5) /* programs never see this one */

#define FIXNUM_MAX (INT64_MAX >> 3)
#define FIXNUM_MIN (INT64_MIN >> 3)

struct pair {
    tn_header header;
    value car, cdr;
};

struct closure {
    tn_array array;
    const struct instruction *code;
    value captured[];
};

struct flonum {
    tn_header header;
    double number;
};

/* Also a record, whose first item is its record type. */
struct vector {
    tn_array array;
    value items[];
};

struct string {
    tn_array array;
    wchar_t chars[];
};

struct bytevector {
    tn_array array;
    uint8_t bytes[];
};

struct symbol {
    tn_array array;
    int32_t globals[2]; /* for each enum level, its place in the pool; 0 if it has none yet */
    bool redefined;     /* the program gives this name a meaning of its own */
    wchar_t chars[];
};

/* Holds a variable that is assigned, so that closures can share it. */
struct box {
    tn_header header;
    value content;
};

struct port {
    tn_header header;
    value text; /* the contents of a string port, or the name of a file */
    FILE *file; /* NULL for a string port */
    size_t position, line;
    int lookahead;
    bool is_output, is_open, owns_file, after_return;
};

/* A VM stack that is not running, outside the heap. Its roots are [bottom, sp). */
struct stack {
    value *bottom, *sp, *limit, *end;
};

/* Owns the stack of a generator. */
struct coroutine {
    tn_header header;
    struct stack stack;
    value *const *running_sp; /* stands in for stack.sp while it runs; otherwise NULL */
};

static inline enum tag tag_of(value v) { return (enum tag)(v & 7); }
static inline bool is_fixnum(value v) { return tag_of(v) == TAG_FIXNUM; }
static inline bool is_pair(value v) { return tag_of(v) == TAG_PAIR; }
static inline bool is_flonum(value v) { return tag_of(v) == TAG_FLONUM; }
static inline bool is_immediate(value v, enum immediate class) { return (v & 0xff) == class; }
static inline bool is_object(value v) { return REFERENCE_TAGS >> tag_of(v) & 1; }

static inline value fixnum(int64_t n) { return (value)n << 3; }
static inline int64_t fixnum_of(value v) { return (int64_t)v >> 3; }
static inline value boolean(bool b) { return b ? TRUE : FALSE; }
static inline value character(int c) { return IMMEDIATE(CHARACTER, c); }
static inline uint64_t payload_of(value v) { return v >> 8; }

static inline value tagged(const void *object, enum kind kind) {
    return (value)object + (kind < STRING ? (value)kind : TAG_OTHER);
}

/* The pointers that these give are not roots: they are stale after any allocation. */
static inline void *object_of(value v) { return (void *)(v & ~(value)7); }
static inline struct pair *as_pair(value v) { return (void *)(v - TAG_PAIR); }
static inline struct closure *as_closure(value v) { return (void *)(v - TAG_CLOSURE); }
static inline struct vector *as_vector(value v) { return object_of(v); }
static inline struct string *as_string(value v) { return object_of(v); }
static inline struct symbol *as_symbol(value v) { return object_of(v); }
static inline struct box *as_box(value v) { return object_of(v); }
static inline struct port *as_port(value v) { return object_of(v); }

static inline value car(value v) { return as_pair(v)->car; }
static inline value cdr(value v) { return as_pair(v)->cdr; }
static inline double flonum_of(value v) { return ((struct flonum *)object_of(v))->number; }
static inline size_t length_of(value v) { return ((tn_array *)object_of(v))->length; }

#endif
