#include "server/compiler/pch/heap.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Advice for part of a huge page would split it. */
enum { HUGE_PAGE_BYTES = 2 << 20 };
enum { LOOKAHEAD_BYTES = 4096 };

static struct heap {
    char *start;
    size_t bytes;
    size_t used; /* all after this is zero */
    bool is_ours;
} heap;

void heap_expect(size_t bytes) {
    heap = (struct heap){.bytes = bytes};
}

void heap_take_over() {
    heap.is_ours = heap.start != nullptr;
    if (heap.is_ours)
        madvise(heap.start, heap.bytes, MADV_HUGEPAGE);
    else
        heap.bytes = 0;
}

static bool is_in_our_heap(const void *address) {
    return heap.is_ours && (uintptr_t)address - (uintptr_t)heap.start < heap.bytes;
}

/* The kernel may take the pages back when it is short, and they are zero either way. */
static void clear() {
    memset(heap.start, 0, heap.used);
    size_t advised = heap.used + -(uintptr_t)(heap.start + heap.used) % HUGE_PAGE_BYTES;
    madvise(heap.start, advised < heap.bytes ? advised : heap.bytes, MADV_FREE);
    heap.used = 0;
}

static bool fill(char *address, size_t length, int fd, off_t offset) {
    size_t from = (size_t)(address - heap.start);
    if (length > heap.bytes - from || length % (size_t)getpagesize())
        return false;
    heap.used = from + length > heap.used ? from + length : heap.used;
    ssize_t got = pread(fd, address, length, offset);
    if (got >= 0) /* less is the end of the file */
        memset(address + got, 0, length - (size_t)got);
    return got >= 0;
}

/* NVRTC maps each part of its heap before it writes there. One that grew the heap by writing alone
 * would leave a job's data past `used`, where clear() does not reach. */
static bool has_grown_unseen() {
    static const char zeros[LOOKAHEAD_BYTES];
    return heap.bytes - heap.used >= sizeof zeros &&
           memcmp(heap.start + heap.used, zeros, sizeof zeros) != 0;
}

static bool stand_in(char *address, size_t length, int flags, int fd, off_t offset) {
    if (flags == (MAP_PRIVATE | MAP_FIXED))
        return fill(address, length, fd, offset);
    if (flags != (MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS) || address != heap.start ||
        length != heap.bytes || has_grown_unseen())
        return false;
    clear();
    return true;
}

void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset) {
    if (is_in_our_heap(addr)) {
        if (prot == (PROT_READ | PROT_WRITE) && stand_in(addr, len, flags, fd, offset))
            return addr;
        heap.is_ours = false;
    }
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    void *mapped = (void *)syscall(SYS_mmap, addr, len, prot, flags, fd, offset);
    if (!heap.start && len == heap.bytes && (flags & MAP_ANONYMOUS) && mapped != MAP_FAILED)
        heap.start = mapped;
    return mapped;
}

int munmap(void *addr, size_t len) {
    if (is_in_our_heap(addr))
        heap.is_ours = false;
    return (int)syscall(SYS_munmap, addr, len);
}
