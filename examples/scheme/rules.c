/* Rewriting by the rules of prelude/syntax.scm, which also describes their notation. */
#include "compiler.h"

/* A pattern variable and its form or, if `repeats`, the pattern before a ... and all its forms. */
struct binding {
    value pattern, form;
    bool repeats;
    struct binding *next;
};

static bool starts_with(scheme *s, value v, wchar_t first) {
    return is_a(s, v, SYMBOL) && as_symbol(v)->chars[0] == first;
}

static bool is_repeated(scheme *s, value list) {
    return is_pair(cdr(list)) && starts_with(s, car(cdr(list)), '.');
}

static bool bind(struct compiler *c, struct binding binding, struct binding **bindings) {
    binding.next = *bindings;
    *bindings = SCRATCH(c, struct binding, 1);
    **bindings = binding;
    return true;
}

static bool match(struct compiler *c, value pattern, value form, struct binding **bindings) {
    scheme *s = c->s;
    if (starts_with(s, pattern, '?')) return bind(c, (struct binding){pattern, form}, bindings);
    if (is_a(s, pattern, VECTOR)) {
        if (!is_a(s, form, VECTOR)) return false;
        value items = NIL;
        for (size_t i = length_of(form); i-- > 0;)
            items = scratch_pair(c, as_vector(form)->items[i], items);
        return match(c, as_vector(pattern)->items[0], items, bindings);
    }
    if (!is_pair(pattern)) return pattern == without_alias(s, form);
    if (!is_repeated(s, pattern))
        return is_pair(form) && match(c, car(pattern), car(form), bindings) &&
               match(c, cdr(pattern), cdr(form), bindings);
    if (list_length(form) < 0) return false;
    for (value rest = form; rest != NIL; rest = cdr(rest))
        if (!match(c, car(pattern), car(rest), &(struct binding *){NULL})) return false;
    return bind(c, (struct binding){car(pattern), form, true}, bindings);
}

static bool contains(value tree, value leaf) {
    return is_pair(tree) ? contains(car(tree), leaf) || contains(cdr(tree), leaf) : tree == leaf;
}

static bool shares_variable(scheme *s, value pattern, value template) {
    if (!is_pair(pattern)) return starts_with(s, pattern, '?') && contains(template, pattern);
    return shares_variable(s, car(pattern), template) || shares_variable(s, cdr(pattern), template);
}

static value fill_in(struct compiler *c, value template, struct binding *bindings);

/* One copy of `template` for each form that its variables matched, and then `tail`. */
static value repeat(struct compiler *c, value template, struct binding *bindings, value tail) {
    const struct binding *b = bindings;
    while (b && !(b->repeats && shares_variable(c->s, b->pattern, template))) b = b->next;
    value list = tail, *end = &list;
    for (value forms = b ? b->form : NIL; forms != NIL; forms = cdr(forms)) {
        struct binding *inner = bindings;
        match(c, b->pattern, car(forms), &inner);
        *end = scratch_pair(c, fill_in(c, template, inner), tail);
        end = &as_pair(*end)->cdr;
    }
    return list;
}

static value fill_in(struct compiler *c, value template, struct binding *bindings) {
    if (is_pair(template) && is_repeated(c->s, template))
        return repeat(c, car(template), bindings, fill_in(c, cdr(cdr(template)), bindings));
    if (is_pair(template))
        return scratch_pair(c, fill_in(c, car(template), bindings),
                            fill_in(c, cdr(template), bindings));
    if (!is_a(c->s, template, SYMBOL)) return template;
    for (const struct binding *b = bindings; b; b = b->next)
        if (!b->repeats && b->pattern == template) return b->form;
    return make_alias(global_of(c->s, template, PRELUDE), c->expansions);
}

value apply_rules(struct compiler *c, value rules, value operands) {
    for (; rules != NIL; rules = cdr(rules)) {
        struct binding *bindings = NULL;
        if (!match(c, car(car(rules)), operands, &bindings)) continue;
        c->expansions++;
        return fill_in(c, car(cdr(car(rules))), bindings);
    }
    return UNBOUND;
}
