/* Pairs, and the list procedures that are worth having in C. */
#include "scheme.h"

long list_length(value list) {
    long length = 0;
    for (value slow = list; is_pair(list);) {
        list = cdr(list);
        if (++length % 2 == 0) slow = cdr(slow);
        if (list == slow) return -1;
    }
    return list == NIL ? length : -1;
}

/* Pops the VM stack down to `from`, and returns those values in front of `tail`. */
value pop_list(scheme *s, value *from, value tail) {
    *s->sp++ = tail;
    for (; s->sp - 1 > from; s->sp--) s->sp[-2] = cons(s, &s->sp[-2], &s->sp[-1]);
    return *--s->sp;
}

DEFINE(make_pair) { return cons(s, &args[0], &args[1]); }
DEFINE(first) { return ((struct pair *)expect(s, args[0], PAIR))->car; }
DEFINE(rest) { return ((struct pair *)expect(s, args[0], PAIR))->cdr; }
DEFINE(list) { return pop_list(s, args, NIL); }
DEFINE(is_list) { return boolean(list_length(args[0]) >= 0); }

DEFINE(set_car) {
    TN_SET_VALUE(s->thread, (struct pair *)expect(s, args[0], PAIR), car, args[1]);
    return UNSPECIFIED;
}

DEFINE(set_cdr) {
    TN_SET_VALUE(s->thread, (struct pair *)expect(s, args[0], PAIR), cdr, args[1]);
    return UNSPECIFIED;
}

DEFINE(length) {
    long n = list_length(args[0]);
    if (n < 0) wrong_type(s, args[0], "list");
    return fixnum(n);
}

DEFINE(append) {
    if (count == 0) return NIL;
    for (int i = 0; i < count - 1; i++) {
        value p = args[i];
        for (; is_pair(p); p = cdr(p)) push(s, car(p));
        if (p != NIL) wrong_type(s, args[i], "list");
    }
    return pop_list(s, args + count, args[count - 1]);
}

DEFINE(reverse) {
    length(s, args, 1);
    TN_VALUE_FRAME(s->thread, f, value item, reversed;);
    for (f->reversed = NIL; args[0] != NIL; args[0] = cdr(args[0])) {
        f->item = car(args[0]);
        f->reversed = cons(s, &f->item, &f->reversed);
    }
    return f->reversed;
}

DEFINE(memq) {
    value p = args[1];
    for (; is_pair(p); p = cdr(p))
        if (car(p) == args[0]) return p;
    if (p != NIL) wrong_type(s, args[1], "list");
    return FALSE;
}

DEFINE(assq) {
    value p = args[1];
    for (; is_pair(p) && is_pair(car(p)); p = cdr(p))
        if (car(car(p)) == args[0]) return car(p);
    if (p != NIL) wrong_type(s, args[1], "list of pairs");
    return FALSE;
}

const struct primitive list_primitives[] = {
    {"cons", make_pair, 2, 2, .op = OP_CONS},
    {"car", first, 1, 1, .op = OP_CAR},
    {"cdr", rest, 1, 1, .op = OP_CDR},
    {"set-car!", set_car, 2, 2, .op = OP_SET_CAR},
    {"set-cdr!", set_cdr, 2, 2, .op = OP_SET_CDR},
    {"list", list, 0, ANY},
    {"list?", is_list, 1, 1},
    {"length", length, 1, 1},
    {"append", append, 0, ANY},
    {"reverse", reverse, 1, 1},
    {"memq", memq, 2, 2},
    {"assq", assq, 2, 2},
    {0},
};
