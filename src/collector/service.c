#include "collector/service.h"

#include "os/clock.h"
#include "os/thread.h"

void tn_service_init(struct tn_service *service) {
    tn_mutex_init(&service->lock);
    tn_condition_init(&service->signalled);
    service->started = service->has_signal = service->quit = false;
}

/* Returns false if the thread is to end. */
static bool await_signal(struct tn_service *service, uint64_t ns) {
    uint64_t deadline = ns ? tn_os_now_ns() + ns : TN_NEVER;
    tn_lock(&service->lock);
    while (!service->has_signal && !service->quit &&
           tn_wait_until(&service->signalled, &service->lock, deadline))
        continue;
    service->has_signal = false;
    bool goes_on = !service->quit;
    tn_unlock(&service->lock);
    return goes_on;
}

static void *run(void *argument) {
    struct tn_service *service = argument;
    while (await_signal(service, service->period_ns)) {
        tn_world_join(service->world, NULL);
        service->serve(service->context);
        tn_world_leave(service->world, NULL);
    }
    return NULL;
}

static bool start(struct tn_service *service, bool signals) {
    tn_lock(&service->lock);
    if (!service->started && !service->quit)
        service->started = tn_os_start_thread(service->world->probes, &service->thread,
                                              service->name, run, service);
    bool started = service->started;
    if (signals) {
        service->has_signal = true;
        tn_wake_all(&service->signalled);
    }
    tn_unlock(&service->lock);
    return started;
}

bool tn_service_start(struct tn_service *service) { return start(service, false); }
bool tn_service_signal(struct tn_service *service) { return start(service, true); }

void tn_service_stop(struct tn_service *service) {
    if (!service->world) return;
    tn_lock(&service->lock);
    service->quit = true;
    tn_wake_all(&service->signalled);
    bool started = service->started;
    tn_unlock(&service->lock);
    if (started) pthread_join(service->thread, NULL);
}

void tn_service_sleep(struct tn_service *service, uint64_t ns) {
    tn_world_leave(service->world, NULL);
    await_signal(service, tn_max(ns, 1));
    tn_world_join(service->world, NULL);
}
