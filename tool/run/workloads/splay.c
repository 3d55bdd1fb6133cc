/* splay: a splay tree under constant removal and insertion, so many stores into old objects. */
#include "objects.h"

typedef struct item {
    tn_header header;
    ref left, right, tree, text;
    int64_t key;
} item;

typedef struct integers {
    tn_array array;
    int64_t at[];
} integers;

static const tn_type *item_type, *integers_type;

static void define_types(mutator *m) {
    define_shared_types(m);
    item_type =
        checked(m, TN_DEFINE(m->thread, item, REF_FIELD(item, left), REF_FIELD(item, right),
                             REF_FIELD(item, tree), REF_FIELD(item, text), TN_I64(item, key)));
    integers_type = checked(m, tn_define_array(m->thread, "integers", TN_INT64));
}

/* Sleator and Tarjan's simple top-down splay. Returns the new root. It never collects. */
static item *splay(const mutator *m, item *t, int64_t key) {
    item *less = NULL, *less_max = NULL, *more = NULL, *more_min = NULL;
    while (key != t->key) {
        item *child;
        if (key < t->key) {
            child = load(m, t->left);
            if (child && key < child->key) {
                SET(m, t, left, load(m, child->right));
                SET(m, child, right, t);
                t = child;
                child = load(m, t->left);
            }
            if (!child) break;
            if (more_min)
                SET(m, more_min, left, t);
            else
                more = t;
            more_min = t;
        } else {
            child = load(m, t->right);
            if (child && key > child->key) {
                SET(m, t, right, load(m, child->left));
                SET(m, child, left, t);
                t = child;
                child = load(m, t->right);
            }
            if (!child) break;
            if (less_max)
                SET(m, less_max, right, t);
            else
                less = t;
            less_max = t;
        }
        t = child;
    }
    if (less_max) {
        SET(m, less_max, right, load(m, t->left));
        SET(m, t, left, less);
    }
    if (more_min) {
        SET(m, more_min, left, load(m, t->right));
        SET(m, t, right, more);
    }
    return t;
}

static item *new_item(mutator *m, int64_t key) {
    ROOTS(m, f, node *tree; bytes *text;);
    f->tree = bottom_up(m, 4, next(m));
    f->text = new_bytes(m, 64, next(m));
    item *n = checked(m, tn_alloc(m->thread, item_type));
    n->key = key;
    INIT(m, n, tree, f->tree);
    INIT(m, n, text, f->text);
    return n;
}

/* Adds an item with a new key, which it returns. `root` is the address of a root. */
static int64_t insert_item(mutator *m, item **root) {
    int64_t key = (int64_t)next(m);
    item *n = new_item(m, key);
    item *t = *root ? splay(m, *root, key) : NULL;
    if (t && key < t->key) {
        INIT(m, n, left, load(m, t->left));
        INIT(m, n, right, t);
        SET(m, t, left, NULL);
    } else if (t) {
        INIT(m, n, right, load(m, t->right));
        INIT(m, n, left, t);
        SET(m, t, right, NULL);
    }
    *root = n;
    return key;
}

static void remove_item(mutator *m, item **root, int64_t key) {
    item *t = splay(m, *root, key);
    uint64_t tree = sum(m, load(m, t->tree));
    emit(m, mix(mix((uint64_t)t->key, tree), digest(m, load(m, t->text))));
    if (t->left) {
        *root = splay(m, load(m, t->left), key);
        SET(m, *root, right, load(m, t->right));
    } else {
        *root = load(m, t->right);
    }
    SET(m, t, left, NULL);
    SET(m, t, right, NULL);
}

static void run(mutator *m) {
    size_t items = m->small ? 5000 : 64000, steps = m->small ? 30000 : 500000;
    m->state = 4;

    ROOTS(m, f, integers *keys; item *root;);
    f->keys = checked(m, tn_alloc_array(m->thread, integers_type, items));
    for (size_t i = 0; i < items; i++) {
        tick_every(m, 16, i);
        int64_t key = insert_item(m, &f->root); /* may move `keys`, so comes first */
        f->keys->at[i] = key;
    }
    for (size_t step = 0; step < steps; step++) {
        tick_every(m, 16, step);
        size_t i = below(m, items);
        remove_item(m, &f->root, f->keys->at[i]);
        int64_t key = insert_item(m, &f->root);
        f->keys->at[i] = key;
    }
    for (size_t i = 0; i < items; i++) {
        tick_every(m, 16, i);
        remove_item(m, &f->root, f->keys->at[i]);
    }
}

const struct program PROGRAM(splay) = {.define_types = define_types, .run = run};
