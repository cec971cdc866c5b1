/* ptxas through nvPTXCompiler, whose static library the set-up turns into a shared one. The build
 * cannot count on its header, so its functions are declared here. */
#include <dlfcn.h>
#include <string.h>

#include "server/assembler/backend.h"

static struct {
    int (*create)(void **handle, size_t length, const char *ptx);
    int (*compile)(void *handle, int count, const char *const *flags);
    int (*destroy)(void **handle);
    struct output errors, report, cubin;
} api;

static bool bind(void *library) {
    api.create = dlsym(library, "nvPTXCompilerCreate");
    api.compile = dlsym(library, "nvPTXCompilerCompile");
    api.destroy = dlsym(library, "nvPTXCompilerDestroy");
    return api.create && api.compile && api.destroy &&
           output_bind(&api.errors, library, "nvPTXCompilerGetErrorLog") &&
           output_bind(&api.report, library, "nvPTXCompilerGetInfoLog") &&
           output_bind(&api.cubin, library, "nvPTXCompilerGetCompiledProgram");
}

static void destroy(void *handle) {
    api.destroy(handle);
}

static struct assembly assemble(struct arena *arena, const char *ptx, enum target target,
                                const string_vec *flags) {
    struct assembly assembly = {.log = ""};
    void **handle = ARENA_NEW(arena, void *);
    if (api.create(handle, strlen(ptx), ptx) != 0)
        return assembly;
    arena_defer(arena, destroy, handle);
    string_vec all = {};
    VEC_PUSH(arena, &all, arena_printf(arena, "--gpu-name=%s", target_info(target)->name));
    VEC_PUSH(arena, &all, "--verbose");
    VEC_EACH (flag, flags)
        VEC_PUSH(arena, &all, *flag);
    assembly.ok = api.compile(*handle, (int)all.count, all.items) == 0;
    size_t size;
    const char *errors = output_fetch(arena, &api.errors, *handle, &size);
    assembly.log =
        arena_printf(arena, "%s\n%s", errors, output_fetch(arena, &api.report, *handle, &size));
    if (assembly.ok)
        assembly.cubin = output_fetch(arena, &api.cubin, *handle, &assembly.cubin_size);
    return assembly;
}

const struct backend ptx_compiler_backend = {"nvPTXCompiler", tools_path, "libnvptxcompiler.so",
                                             bind, assemble};
