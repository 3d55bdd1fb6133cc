#include "sched/service.h"

#include "os/clock.h"

static bool is_to_end(const struct tn_service *service) {
    return service->quit || tn_own_threads_are_dismissed(service->thread.group);
}

/* Waits for a signal, or for `ns` unless that is 0. Returns false if the thread is to end, and has
 * nothing to do first. */
static bool await_signal_locked(struct tn_service *service, uint64_t ns) {
    uint64_t deadline = ns ? tn_os_now_ns() + ns : TN_NEVER;
    while (!service->has_signal && !is_to_end(service) &&
           tn_wait_until(&service->signalled, &service->lock, deadline))
        continue;
    bool goes_on = !is_to_end(service) || (service->has_signal && !service->quit);
    service->has_signal = false;
    return goes_on;
}

static bool await_work(struct tn_service *service) {
    tn_lock(&service->lock);
    uint64_t period_ns = service->period_ns;
    service->thread.is_standing = period_ns != 0;
    bool has_work = await_signal_locked(service, service->thread.is_demoted ? 1 : period_ns);
    tn_unlock(&service->lock);
    return has_work;
}

static bool end_if_unwanted(struct tn_service *service) {
    tn_lock(&service->lock);
    bool ends =
        service->quit || (!service->has_signal && tn_own_thread_is_leaving(&service->thread));
    if (service->quit) service->thread.is_standing = false; /* or a safepoint would restart it */
    if (ends) tn_own_thread_end_locked(&service->thread);
    tn_unlock(&service->lock);
    return ends;
}

static void run(struct tn_own_thread *thread) {
    struct tn_service *service = thread->context;
    for (bool has_ended = false; !has_ended;) {
        bool has_work = await_work(service);
        tn_world_join(service->world, NULL);
        if (has_work) service->serve(service->context);
        has_ended = end_if_unwanted(service);
        tn_world_leave(service->world, NULL);
    }
}

void tn_service_init(struct tn_service *service) {
    tn_mutex_init(&service->lock);
    tn_condition_init(&service->signalled);
    service->has_signal = service->quit = false;
    if (service->thread.group) return;
    service->thread = (struct tn_own_thread){.name = service->name,
                                             .run = run,
                                             .context = service,
                                             .lock = &service->lock,
                                             .wake = &service->signalled};
    tn_own_threads_add(&service->world->own_threads, &service->thread);
}

static void signal_locked(struct tn_service *service) {
    service->has_signal = true;
    tn_wake_all(&service->signalled);
}

static bool start(struct tn_service *service, bool signals) {
    tn_lock(&service->lock);
    bool started = !service->quit && tn_own_thread_start_locked(&service->thread);
    if (signals) signal_locked(service);
    tn_unlock(&service->lock);
    return started;
}

bool tn_service_start(struct tn_service *service) { return start(service, false); }
bool tn_service_signal(struct tn_service *service) { return start(service, true); }

void tn_service_wake(struct tn_service *service) {
    tn_lock(&service->lock);
    if (service->thread.is_at_work) signal_locked(service);
    tn_unlock(&service->lock);
}

void tn_service_stop(struct tn_service *service) {
    if (!service->thread.group) return;
    tn_lock(&service->lock);
    service->quit = true;
    tn_wake_all(&service->signalled);
    tn_unlock(&service->lock);
    tn_own_threads_remove(&service->thread);
}

bool tn_service_sleep(struct tn_service *service, uint64_t ns) {
    tn_world_leave(service->world, NULL);
    tn_lock(&service->lock);
    await_signal_locked(service, tn_max(ns, 1));
    bool goes_on = !is_to_end(service);
    tn_unlock(&service->lock);
    tn_world_join(service->world, NULL);
    return goes_on;
}
