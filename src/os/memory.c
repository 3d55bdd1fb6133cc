#include "os/memory.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "os/limits.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

size_t tn_os_page_bytes(void) { return (size_t)sysconf(_SC_PAGESIZE); }

static bool advise(uintptr_t start, uintptr_t end, int advice) {
    start = tn_align_up(start, tn_os_page_bytes());
    end = tn_align_down(end, tn_os_page_bytes());
    return start < end && madvise((void *)start, end - start, advice) == 0;
}

/* At `address`, in place of what is there; or anywhere if that is 0. Returns 0 on failure. */
static uintptr_t map_small_pages(uintptr_t address, size_t bytes, int protection) {
    void *mapped =
        mmap((void *)address, bytes, protection,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED : 0), -1, 0);
    if (mapped == MAP_FAILED) return 0;
    madvise(mapped, bytes, MADV_NOHUGEPAGE);
    return (uintptr_t)mapped;
}

static bool map_aligned(struct tn_probes *probes, struct tn_mapping *mapping, size_t bytes,
                        size_t alignment, int protection) {
    if (bytes > SIZE_MAX / 4 || tn_fault(probes, TN_FAULT_MALLOC)) return false;
    bytes = tn_align_up(tn_max(bytes, 1), tn_os_page_bytes());
    size_t slack = alignment > tn_os_page_bytes() ? alignment : 0;
    uintptr_t mapped = map_small_pages(0, bytes + slack, protection), start = mapped;
    if (!mapped) return false;
    if (slack) {
        start = tn_align_up(mapped, alignment);
        if (start > mapped) munmap((void *)mapped, start - mapped);
        munmap((void *)(start + bytes), slack - (start - mapped));
    }
    *mapping = (struct tn_mapping){start, bytes};
    return true;
}

bool tn_os_reserve(struct tn_probes *probes, struct tn_mapping *mapping, size_t bytes,
                   size_t alignment) {
    return map_aligned(probes, mapping, bytes, alignment, PROT_NONE);
}

bool tn_os_map(struct tn_probes *probes, struct tn_mapping *mapping, size_t bytes) {
    return map_aligned(probes, mapping, bytes, 0, PROT_READ | PROT_WRITE);
}

void tn_os_release(struct tn_mapping *mapping) {
    if (mapping->bytes) munmap((void *)mapping->start, mapping->bytes);
    *mapping = (struct tn_mapping){0};
}

bool tn_os_commit(uintptr_t start, uintptr_t end) {
    if (start >= end) return true;
    start = tn_align_down(start, tn_os_page_bytes());
    return mprotect((void *)start, end - start, PROT_READ | PROT_WRITE) == 0;
}

/* Only a new mapping makes the kernel forget its charge; taking away the access does not. */
void tn_os_uncommit(uintptr_t start, uintptr_t end) {
    start = tn_align_up(start, tn_os_page_bytes());
    end = tn_align_down(end, tn_os_page_bytes());
    if (start < end && !map_small_pages(start, end - start, PROT_NONE)) tn_os_discard(start, end);
}

void tn_os_discard(uintptr_t start, uintptr_t end) { advise(start, end, MADV_DONTNEED); }

void tn_os_zero(uintptr_t start, uintptr_t end) {
    if ((start | end) % tn_os_page_bytes() || !advise(start, end, MADV_DONTNEED))
        memset((void *)start, 0, end - start);
}

size_t tn_os_huge_page_bytes(void) {
    size_t bytes = tn_read_number("/sys/kernel/mm/transparent_hugepage", "hpage_pmd_size");
    /* Without /sys: a huge page is what one page of page-table entries maps. */
    return bytes ? bytes : tn_os_page_bytes() / sizeof(uint64_t) * tn_os_page_bytes();
}

void tn_os_use_huge_pages(uintptr_t start, uintptr_t end) { advise(start, end, MADV_HUGEPAGE); }

void tn_os_populate(uintptr_t start, uintptr_t end) { advise(start, end, MADV_POPULATE_WRITE); }

void tn_os_touch(uintptr_t start, uintptr_t end) {
    for (size_t page = tn_os_page_bytes(); start < end; start += page) *(volatile char *)start = 0;
}

/* Weak, so that a library built without the sanitizer serves a program built with it. */
/* NOLINTBEGIN(bugprone-reserved-identifier): these are the sanitizer's names. */
__attribute__((weak, visibility("default"))) void
__asan_poison_memory_region(void const volatile *start, size_t bytes);
__attribute__((weak, visibility("default"))) void
__asan_unpoison_memory_region(void const volatile *start, size_t bytes);
/* NOLINTEND(bugprone-reserved-identifier) */

void tn_os_set_accessible(uintptr_t start, uintptr_t end, bool accessible) {
    if (!__asan_poison_memory_region || start >= end) return;
    if (accessible)
        __asan_unpoison_memory_region((void *)start, end - start);
    else
        __asan_poison_memory_region((void *)start, end - start);
}
