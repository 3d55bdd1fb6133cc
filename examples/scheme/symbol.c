/* The symbol table, which is weak, and the global variables that symbols name. */
#include <stdlib.h>

#include "scheme.h"

struct interned {
    struct interned *next;
    tn_weak_handle *symbol;
    size_t hash;
};

/* Drops the entries of dead symbols, and sizes the table for the rest. */
static void rebuild_table(scheme *s) {
    size_t live = 0;
    for (size_t i = 0; i < s->symbol_buckets; i++)
        for (struct interned *entry = s->symbols[i]; entry; entry = entry->next)
            live += tn_weak_handle_get(s->thread, entry->symbol) != NULL;
    size_t size = 2 * live + 1021;
    struct interned **buckets = allocated(s, calloc(size, sizeof *buckets));
    for (size_t i = 0; i < s->symbol_buckets; i++) {
        for (struct interned *entry = s->symbols[i], *next; entry; entry = next) {
            next = entry->next;
            if (tn_weak_handle_get(s->thread, entry->symbol)) {
                entry->next = buckets[entry->hash % size];
                buckets[entry->hash % size] = entry;
            } else {
                tn_weak_handle_free(s->thread, entry->symbol);
                free(entry);
            }
        }
    }
    free(s->symbols);
    s->symbols = buckets;
    s->symbol_buckets = size;
    s->symbol_count = live;
}

static value add_symbol(scheme *s, size_t hash) {
    struct symbol *symbol = new_array(s, SYMBOL, s->text_length);
    for (size_t i = 0; i < s->text_length; i++) symbol->chars[i] = s->text[i];
    tn_weak_handle *handle = allocated(s, tn_weak_handle_new(s->thread, symbol));
    struct interned *entry = allocated(s, malloc(sizeof *entry));
    struct interned **bucket = &s->symbols[hash % s->symbol_buckets];
    *entry = (struct interned){*bucket, handle, hash};
    *bucket = entry;
    if (++s->symbol_count > s->symbol_buckets) rebuild_table(s);
    return tagged(symbol, SYMBOL);
}

/* Allocates only if the symbol is new. */
value intern_text(scheme *s) {
    if (!s->symbol_buckets) rebuild_table(s);
    size_t hash = 0, length = s->text_length;
    for (size_t i = 0; i < length; i++) hash = hash * 1000003 + s->text[i];
    for (struct interned *e = s->symbols[hash % s->symbol_buckets]; e; e = e->next) {
        struct symbol *symbol = e->hash == hash ? tn_weak_handle_get(s->thread, e->symbol) : NULL;
        if (symbol && symbol->array.length == length && !wmemcmp(symbol->chars, s->text, length))
            return tagged(symbol, SYMBOL);
    }
    return add_symbol(s, hash);
}

value intern(scheme *s, const char *name) {
    set_text(s, name);
    return intern_text(s);
}

/* The place of a global in the pool, which from now on keeps the symbol alive. A program's global
 * starts as a copy of the prelude's, unless a leading % makes that private. */
int global_of(scheme *s, value name, enum level level) {
    struct symbol *symbol = as_symbol(name);
    if (!symbol->globals[level]) {
        int original =
            symbol->array.length && symbol->chars[0] != '%' ? symbol->globals[PRELUDE] : 0;
        int global = add_to_pool(s, original ? s->pool[original + GLOBAL_VALUE] : UNBOUND);
        add_to_pool(s, name);
        add_to_pool(s, original ? s->pool[original + GLOBAL_RULES] : NIL);
        symbol->globals[level] = global;
    }
    return symbol->globals[level];
}

value prelude_global(scheme *s, const char *name) {
    return s->pool[global_of(s, intern(s, name), PRELUDE)];
}
