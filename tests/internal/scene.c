#include "internal/scene.h"

/* Gives each list a card of its own, and makes their vector humongous under G1. Verifying that at
 * every pause is too slow under a sanitizer. */
#define SPACING (SANITIZED ? 2 : 170)

void renew_lists(struct fixture *f, struct scene *scene, size_t stride) {
    tn_thread *t = f->t;
    TN_FRAME(t, r, node *list;);
    for (size_t i = 0; i < SCENE_LISTS; i += stride) {
        r->list = new_list(f, t, SCENE_LIST_LENGTH);
        node *value = new_node(f, t, (long)i);
        TN_SET(t, r->list, other, tn_ephemeron_new(t, r->list, value));
        TN_SET(t, scene->lists, items[i * SPACING], r->list);
    }
}

void build_scene(struct fixture *f, struct scene *scene) {
    tn_thread *t = f->t;
    TN_FRAME(t, r, node *doomed; node *finalizable;);
    scene->lists = new_vector(f, t, SCENE_LISTS * SPACING);
    scene->queue = tn_queue_new(t);
    renew_lists(f, scene, 1);
    r->doomed = new_node(f, t, 0);
    TN_SET(t, r->doomed, next, tn_alloc(t, define_in_new_loader(t, r->doomed)));
    TN_SET(t, r->doomed, other, new_vector(f, t, SCENE_LISTS * SPACING));
    tn_collect(t, TN_COLLECT_FULL);

    renew_lists(f, scene, 2);
    scene->pinned = new_list(f, t, SCENE_LIST_LENGTH);
    assert_true(tn_pin(t, scene->pinned));
    r->finalizable = new_list(f, t, SCENE_LIST_LENGTH);
    assert_non_null(tn_reference_new(t, TN_FINAL, r->finalizable, scene->queue, NULL));
}

void check_scene(struct fixture *f, const struct scene *scene) {
    for (size_t i = 0; i < SCENE_LISTS; i++) {
        const node *list = scene->lists->items[i * SPACING];
        assert_true(is_list(list, SCENE_LIST_LENGTH));
        assert_ptr_equal(tn_ephemeron_key(f->t, list->other), list);
        assert_int_equal(((node *)tn_ephemeron_get(f->t, list->other))->value, i);
    }
    assert_true(is_list(scene->pinned, SCENE_LIST_LENGTH));
}

void check_scene_to_the_end(struct fixture *f, const struct scene *scene) {
    check_scene(f, scene);
    tn_collect(f->t, TN_COLLECT_YOUNG);
    tn_collect(f->t, TN_COLLECT_CONCURRENT);
    check_scene(f, scene);
    tn_collect(f->t, TN_COLLECT_FULL);
    check_scene(f, scene);
    tn_reference *finalizer = tn_queue_poll(f->t, scene->queue);
    assert_non_null(finalizer);
    assert_true(is_list(tn_reference_get(f->t, finalizer), SCENE_LIST_LENGTH));
    assert_null(tn_queue_poll(f->t, scene->queue));
    assert_int_equal(stats_of(f->t).unloaded_loaders, 1);
}
