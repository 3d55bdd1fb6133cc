/* A C++17 host: the macros in templates, exceptions through frames, handles under RAII, threads. */
#include <memory>
#include <tenure.h>
#include <thread>
#include <vector>

#include "require.h"

namespace {

template <class T> struct cell {
    tn_header header;
    cell *next;
    T value;
};
using number = cell<int64_t>;

const tn_type *number_type;

template <class T> cell<T> *cons(tn_thread *t, const tn_type *type, T value, cell<T> *next) {
    TN_FRAME(t, f, cell<T> *next;);
    f->next = next;
    auto *c = static_cast<cell<T> *>(tn_alloc(t, type));
    REQUIRE(c);
    c->value = value;
    TN_SET(t, c, next, f->next);
    return c;
}

struct handle_deleter {
    tn_thread *thread;
    void operator()(tn_handle *handle) const { tn_handle_free(thread, handle); }
};
using global = std::unique_ptr<tn_handle, handle_deleter>;

struct reached_bottom {};

/* Makes `result` the list 0, 1, ... depth, and leaves by an exception. */
void descend(tn_thread *t, int64_t depth, number *list, const global &result) {
    TN_FRAME(t, f, number *list;);
    f->list = cons(t, number_type, depth, list);
    if (depth > 0) descend(t, depth - 1, f->list, result);
    tn_handle_set(t, result.get(), f->list);
    throw reached_bottom();
}

void throw_and_collect(tn_thread *t) {
    constexpr int64_t depth = 200;
    global result(tn_handle_new(t, nullptr), {t});
    REQUIRE(result);
    size_t room = tn_frame_room(t, TN_POINTER);
    try {
        descend(t, depth, nullptr, result);
    } catch (const reached_bottom &) {
        tn_collect(t, TN_COLLECT_YOUNG);
    }
    REQUIRE(tn_frame_room(t, TN_POINTER) == room);

    int64_t expected = 0;
    for (auto *c = static_cast<number *>(tn_handle_get(t, result.get())); c; c = c->next)
        REQUIRE(c->value == expected++);
    REQUIRE(expected == depth + 1);
}

} // namespace

int main() {
    tn_heap *heap = tn_heap_create("-Xmx16m", nullptr);
    REQUIRE(heap);
    tn_thread *t = tn_attach(heap, "main");
    REQUIRE(t);
    number_type = TN_DEFINE(t, number, TN_REF(number, next), TN_I64(number, value));
    REQUIRE(number_type);

    std::vector<std::thread> threads(3);
    for (auto &thread : threads)
        thread = std::thread([heap] {
            tn_thread *self = tn_attach(heap, "thrower");
            REQUIRE(self);
            for (int i = 0; i < 20; i++) throw_and_collect(self);
            tn_detach(self);
        });
    tn_blocking_enter(t);
    for (auto &thread : threads) thread.join();
    tn_blocking_leave(t);
    tn_detach(t);
    tn_heap_destroy(heap);
}
