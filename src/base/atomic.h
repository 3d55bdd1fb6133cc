/* Atomic access to plain words: objects and tables are raw memory, not _Atomic variables.
 *
 * Note [relaxed]: a relaxed access only keeps a word from tearing. Where no partner is named, the
 * order comes from a safepoint or a handshake (Note [state]), or from the worker pool's lock. */
#ifndef TN_BASE_ATOMIC_H
#define TN_BASE_ATOMIC_H

#define tn_load_relaxed(place) __atomic_load_n(place, __ATOMIC_RELAXED)
#define tn_load_acquire(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define tn_store_relaxed(place, value) __atomic_store_n(place, value, __ATOMIC_RELAXED)
#define tn_store_release(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)

/* All relaxed; each returns the previous value. */
#define tn_fetch_add(place, value) __atomic_fetch_add(place, value, __ATOMIC_RELAXED)
#define tn_fetch_sub(place, value) __atomic_fetch_sub(place, value, __ATOMIC_RELAXED)
#define tn_fetch_or(place, value) __atomic_fetch_or(place, value, __ATOMIC_RELAXED)
#define tn_fetch_and(place, value) __atomic_fetch_and(place, value, __ATOMIC_RELAXED)

/* For a thread that writes one word and then reads another, while its partner does the reverse. */
#define tn_load_seq_cst(place) __atomic_load_n(place, __ATOMIC_SEQ_CST)
#define tn_fetch_or_seq_cst(place, value) __atomic_fetch_or(place, value, __ATOMIC_SEQ_CST)
#define tn_fetch_and_seq_cst(place, value) __atomic_fetch_and(place, value, __ATOMIC_SEQ_CST)

/* On failure, *expected becomes the current value. */
#define tn_cas_relaxed(place, expected, value) \
    __atomic_compare_exchange_n(place, expected, value, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED)
#define tn_cas_acq_rel(place, expected, value) \
    __atomic_compare_exchange_n(place, expected, value, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)

/* ThreadSanitizer does not model fences, and GCC refuses them under it. */
#ifdef __SANITIZE_THREAD__
#define tn_release_fence() __atomic_signal_fence(__ATOMIC_RELEASE)
#else
#define tn_release_fence() __atomic_thread_fence(__ATOMIC_RELEASE)
#endif

#endif
