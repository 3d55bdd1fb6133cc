#include "os/own_threads.h"

#include <errno.h>

#include "os/host.h"

#define EACH_THREAD(thread, group) TN_EACH (struct tn_own_thread, thread, &(group)->all, link)

void tn_own_threads_init(struct tn_own_threads *group, struct tn_probes *probes) {
    *group = (struct tn_own_threads){.probes = probes, .settings = tn_os_thread_settings()};
    tn_list_init(&group->all);
}

void tn_own_threads_add(struct tn_own_threads *group, struct tn_own_thread *thread) {
    thread->group = group;
    tn_list_append(&group->all, &thread->link);
}

static void join(struct tn_own_thread *thread) {
    TN_DEFER_CANCELLATION;
    if (thread->is_joinable) pthread_join(thread->id, NULL);
    thread->is_joinable = false;
}

void tn_own_threads_remove(struct tn_own_thread *thread) {
    join(thread);
    tn_list_remove(&thread->link);
}

static void miss(struct tn_own_thread *thread) {
    thread->is_missed = true;
    tn_store_relaxed(&thread->group->has_missed, true);
}

static void *run(void *argument) {
    struct tn_own_thread *thread = argument;
    thread->run(thread);
    return NULL;
}

bool tn_own_thread_start_locked(struct tn_own_thread *thread) {
    struct tn_own_threads *group = thread->group;
    if (thread->is_at_work) return true;
    if (group->are_postponed) {
        miss(thread);
        return true;
    }
    if (tn_fault(group->probes, TN_FAULT_THREAD_START)) return false;
    int host_errno = errno;
    join(thread);
    enum tn_start_result result =
        tn_os_start_thread(&group->settings, &thread->id, thread->name, run, thread);
    errno = host_errno;
    thread->is_at_work = thread->is_joinable = result != TN_NOT_STARTED;
    thread->is_demoted = result == TN_STARTED_DEMOTED;
    thread->is_missed = false;
    return thread->is_at_work;
}

void tn_own_thread_end_locked(struct tn_own_thread *thread) {
    thread->is_at_work = false;
    if (thread->is_standing) miss(thread);
}

bool tn_own_threads_dismiss(struct tn_own_threads *group) {
    tn_store_relaxed(&group->are_dismissed, true);
    /* One that was at work may have started another behind us, so it takes a pass that finds none
     * to be sure. */
    bool found_none = true;
    EACH_THREAD (thread, group) {
        tn_lock(thread->lock);
        found_none &= !thread->is_joinable;
        if (thread->is_at_work)
            tn_wake_all(thread->wake);
        else
            join(thread);
        tn_unlock(thread->lock);
    }
    return found_none;
}

static void start_missed(struct tn_own_threads *group) {
    tn_store_relaxed(&group->has_missed, false);
    EACH_THREAD (thread, group) {
        tn_lock(thread->lock);
        if (thread->is_missed) tn_own_thread_start_locked(thread);
        tn_unlock(thread->lock);
    }
}

void tn_own_threads_recall(struct tn_own_threads *group) {
    tn_store_relaxed(&group->are_dismissed, false);
    start_missed(group);
}

void tn_own_threads_start_missed(struct tn_own_threads *group) {
    if (tn_load_relaxed(&group->has_missed) && !tn_own_threads_are_dismissed(group))
        start_missed(group);
}

bool tn_own_threads_include_caller(struct tn_own_threads *group) {
    bool includes = false;
    EACH_THREAD (thread, group) {
        tn_lock(thread->lock);
        includes |= thread->is_at_work && pthread_equal(thread->id, pthread_self());
        tn_unlock(thread->lock);
    }
    return includes;
}

void tn_own_threads_forget(struct tn_own_threads *group) {
    group->settings.model_id = tn_host_thread_id();
    EACH_THREAD (thread, group) {
        tn_mutex_init(thread->lock);
        tn_condition_init(thread->wake);
        if (thread->is_at_work) tn_own_thread_end_locked(thread);
        thread->is_joinable = false;
    }
}
