/* Passes each call on to the next allocator, which may be a sanitizer's. */
#include "tests/faults/shortage.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static struct shortage *shortage;
static thread_local bool spared;

[[gnu::constructor]] static void attach() {
    const char *path = getenv("PTXD_SHORTAGE");
    int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    shortage = mmap(nullptr, sizeof *shortage, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (shortage == MAP_FAILED)
        abort();
    close(fd);
}

static bool fails() {
    if (!shortage || spared || (shortage->lasts && gettid() != getpid()))
        return false;
    if (!(shortage->lasts && shortage->struck) &&
        !(shortage->countdown > 0 && --shortage->countdown == 0))
        return false;
    shortage->struck = true;
    errno = ENOMEM;
    return true;
}

#define PASS_ON(name, ...)                         \
    static typeof(name) *next;                     \
    if (!next)                                     \
        *(void **)&next = dlsym(RTLD_NEXT, #name); \
    return fails() ? nullptr : next(__VA_ARGS__)

void *malloc(size_t size) {
    PASS_ON(malloc, size);
}

void *calloc(size_t nmemb, size_t size) {
    PASS_ON(calloc, nmemb, size);
}

void *realloc(void *ptr, size_t size) {
    PASS_ON(realloc, ptr, size);
}

/* AddressSanitizer calls it as a thread starts, and gives up if it fails. */
int pthread_getattr_np(pthread_t th, pthread_attr_t *attr) {
    /* NOLINTNEXTLINE(readability-redundant-parentheses): they are typeof's own */
    typeof(pthread_getattr_np) *next;
    *(void **)&next = dlsym(RTLD_NEXT, "pthread_getattr_np");
    spared = true;
    int error = next(th, attr);
    spared = false;
    return error;
}
