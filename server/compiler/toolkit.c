/* Loads NVRTC from the toolkit that the build found. */
#include "server/compiler/toolkit.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/compiler/folders.h"

struct nvrtc nvrtc;
char *(*toolkit_demangle)(const char *symbol, char *buffer, size_t *size, int *status);

static bool load_nvrtc(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    bool found = library != nullptr;
#define NVRTC_FIND(name) found = found && (nvrtc.name = dlsym(library, "nvrtc" #name));
    NVRTC_FUNCTIONS(NVRTC_FIND)
    return found;
}

static bool load_demangler() {
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY);
    return library && (toolkit_demangle = dlsym(library, "__cxa_demangle"));
}

static void prepare_process() {
    /* These would change what NVRTC makes, behind the back of every cache key. */
    unsetenv("NVRTC_APPEND_FLAGS");
    unsetenv("NV_NVVM_VERSION");
    /* Debug information records the working directory, under this name if it is set. */
    setenv("PWD", "/proc/self/cwd", 1);
    /* Each compile would otherwise fault in, and then give back, the same pages. */
    mallopt(M_TRIM_THRESHOLD, 256 << 20);
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
}

struct compiler_toolchain *toolkit_load(struct arena *arena, const char **error) {
    prepare_process();
    const char *library = toolkit_path(arena, "lib/libnvrtc.so.13");
    const char *headers = toolkit_path(arena, "include");
    int major = 0;
    int minor = 0;
    bool loaded =
        load_demangler() && load_nvrtc(library) && nvrtc.Version(&major, &minor) == NVRTC_SUCCESS;
    /* NVRTC opens its builtins by bare name, which finds them only if they are loaded already. */
    char *builtins =
        toolkit_path(arena, arena_printf(arena, "lib/libnvrtc-builtins.so.%d.%d", major, minor));
    if (!loaded || !dlopen(builtins, RTLD_NOW)) {
        *error = arena_printf(arena, "cannot load NVRTC: %s", dlerror());
        return nullptr;
    }
    struct compiler_toolchain *toolchain = ARENA_NEW(arena, struct compiler_toolchain);
    toolchain->version = arena_printf(arena, "%d.%d", major, minor);
    const char *const sources[] = {library, builtins, headers,
                                   toolkit_path(arena, TOOLKIT_JIT_LINK), tools_path(arena, "")};
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        VEC_PUSH(arena, &toolchain->sources, sources[i]);
    if (chdir(headers) != 0) {
        *error = arena_printf(arena, "cannot read %s: %s", headers, strerror(errno));
        return nullptr;
    }
    toolchain->builtins = builtins;
    VEC_PUSH(arena, &toolchain->readable, headers);
    return toolchain;
}
