/* Which pages exist, from /proc. mincore() would not do: it misses a page that is in swap. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "os/lock.h"
#include "os/memory.h"

static bool read_flags(int file, uintptr_t start, size_t pages, uint64_t *flags) {
    off_t offset = (off_t)(start / tn_os_page_bytes() * sizeof *flags);
    return pread(file, flags, pages * sizeof *flags, offset) == (ssize_t)(pages * sizeof *flags);
}

bool tn_os_read_page_flags(uintptr_t start, size_t pages, uint64_t *flags) {
    TN_DEFER_CANCELLATION;
    int host_errno = errno, file = open("/proc/thread-self/pagemap", O_RDONLY | O_CLOEXEC);
    /* An emulator may give the answers of another address space. Our own stack surely exists. */
    uint64_t own = 0;
    bool is_read = file >= 0 && read_flags(file, (uintptr_t)&own, 1, &own) &&
                   tn_os_page_is_touched(own) && read_flags(file, start, pages, flags);
    if (file >= 0) close(file);
    errno = host_errno;
    return is_read;
}
