/* splay: a splay tree under constant removal and insertion. */
#include "peer.h"

typedef struct Item {
    struct Item *left, *right;
    Node *tree;
    Bytes *text;
    int64_t key;
} Item;

static Item *splay_to(Item *t, int64_t key) {
    Item *less = NULL, *more = NULL, **less_hole = &less, **more_hole = &more;
    while (key != t->key) {
        if (key < t->key) {
            if (t->left && key < t->left->key) {
                Item *c = t->left;
                t->left = c->right;
                c->right = t;
                t = c;
            }
            if (!t->left) break;
            *more_hole = t;
            more_hole = &t->left;
            t = t->left;
        } else {
            if (t->right && key > t->right->key) {
                Item *c = t->right;
                t->right = c->left;
                c->left = t;
                t = c;
            }
            if (!t->right) break;
            *less_hole = t;
            less_hole = &t->right;
            t = t->right;
        }
    }
    *less_hole = t->left;
    *more_hole = t->right;
    t->left = less;
    t->right = more;
    return t;
}

static int64_t add_item(Mutator *m, Item **root) {
    int64_t key = (int64_t)next(m);
    Node *tree = bottom_up(m, 4, next(m));
    Bytes *text = new_bytes(64, next(m));
    Item *n = checked(ALLOC(sizeof *n)), *t = *root ? splay_to(*root, key) : NULL;
    if (!t) {
        *n = (Item){NULL, NULL, tree, text, key};
    } else if (key < t->key) {
        *n = (Item){t->left, t, tree, text, key};
        t->left = NULL;
    } else {
        *n = (Item){t, t->right, tree, text, key};
        t->right = NULL;
    }
    *root = n;
    return key;
}

static void remove_item(Mutator *m, Item **root, int64_t key) {
    Item *t = splay_to(*root, key);
    emit(m, mix(mix((u64)t->key, sum(m, t->tree)), digest(m, t->text)));
    if (t->left) {
        *root = splay_to(t->left, key);
        (*root)->right = t->right;
    } else {
        *root = t->right;
    }
    t->left = t->right = NULL;
    release_tree(m, t->tree);
    release(t->text);
    release(t);
}

void splay(Mutator *m) {
    int items = m->small ? 5000 : 64000, steps = m->small ? 30000 : 500000;
    begin(m, 4);
    int64_t *keys = checked(ALLOC_DATA(items * sizeof *keys));
    Item *root = NULL;
    for (int i = 0; i < items; i++) {
        if (i % 16 == 0) tick(m);
        keys[i] = add_item(m, &root);
    }
    for (int i = 0; i < steps; i++) {
        if (i % 16 == 0) tick(m);
        u64 slot = below(m, items);
        remove_item(m, &root, keys[slot]);
        keys[slot] = add_item(m, &root);
    }
    for (int i = 0; i < items; i++) {
        if (i % 16 == 0) tick(m);
        remove_item(m, &root, keys[i]);
    }
    finish(m);
    release(keys);
}
