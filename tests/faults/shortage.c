/* Passes each call on to the next allocator, which may be a sanitizer's. */
#include "tests/faults/shortage.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static struct shortage *shortage;
static _Thread_local bool spared;

__attribute__((constructor)) static void attach(void) {
    const char *path = getenv("PTXD_SHORTAGE");
    int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    shortage = mmap(NULL, sizeof *shortage, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (shortage == MAP_FAILED)
        abort();
    close(fd);
}

static bool fails(void) {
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
    static __typeof__(name) *next;                 \
    if (!next)                                     \
        *(void **)&next = dlsym(RTLD_NEXT, #name); \
    return fails() ? NULL : next(__VA_ARGS__)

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
    __typeof__(pthread_getattr_np) *next;
    *(void **)&next = dlsym(RTLD_NEXT, "pthread_getattr_np");
    spared = true;
    int error = next(th, attr);
    spared = false;
    return error;
}
