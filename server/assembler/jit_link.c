/* ptxas through nvJitLink. Its header binds each name to one release's symbol, so the functions
 * are declared here under their plain names. */
#include <dlfcn.h>
#include <nvJitLink.h>

#include "core/base/buf.h"
#include "core/base/text.h"
#include "server/assembler/backend.h"
#include "server/compiler/toolkit.h"

static struct {
    int (*create)(void **handle, uint32_t count, const char **options);
    int (*add)(void *handle, nvJitLinkInputType type, const void *data, size_t size,
               const char *name);
    int (*complete)(void *handle);
    int (*destroy)(void **handle);
    struct output errors, report, cubin;
} api;

static bool bind(void *library) {
    api.create = dlsym(library, "nvJitLinkCreate");
    api.add = dlsym(library, "nvJitLinkAddData");
    api.complete = dlsym(library, "nvJitLinkComplete");
    api.destroy = dlsym(library, "nvJitLinkDestroy");
    return api.create && api.add && api.complete && api.destroy &&
           output_bind(&api.errors, library, "nvJitLinkGetErrorLog") &&
           output_bind(&api.report, library, "nvJitLinkGetInfoLog") &&
           output_bind(&api.cubin, library, "nvJitLinkGetLinkedCubin");
}

static void destroy(void *handle) {
    api.destroy(handle);
}

/* Only the linker counts the registers of what a kernel calls. This says so in ptxas's words. */
static void restate_registers(struct buf *log, const char *report) {
    while ((report = text_past(report, "\ninfo    : Function properties for '"))) {
        const char *used = text_past(report, ": used ");
        if (used)
            buf_printf(log,
                       "ptxas info    : Compiling entry function '%.*s'\n"
                       "ptxas info    : Used %u registers\n",
                       (int)strcspn(report, "'"), report, text_take_number(&used));
    }
}

static struct assembly assemble(struct arena *arena, const char *ptx, enum target target,
                                const string_vec *flags) {
    struct assembly assembly = {.log = ""};
    string_vec all = {};
    VEC_PUSH(arena, &all, arena_printf(arena, "-arch=%s", target_info(target)->name));
    VEC_PUSH(arena, &all, "-no-cache"); /* or it loads the driver, whose cache loses the report */
    VEC_PUSH(arena, &all, "-verbose");
    VEC_EACH (flag, flags)
        VEC_PUSH(arena, &all, arena_printf(arena, "-Xptxas=%s", *flag));
    void **handle = ARENA_NEW(arena, void *);
    if (api.create(handle, (uint32_t)all.count, all.items) != 0)
        return assembly;
    arena_defer(arena, destroy, handle);
    assembly.ok = api.add(*handle, NVJITLINK_INPUT_PTX, ptx, strlen(ptx) + 1, "ptx") == 0 &&
                  api.complete(*handle) == 0;
    size_t size;
    struct buf log = {.arena = arena};
    const char *report = output_fetch(arena, &api.report, *handle, &size);
    buf_printf(&log, "%s\n%s\n", output_fetch(arena, &api.errors, *handle, &size), report);
    restate_registers(&log, report);
    assembly.log = buf_text(&log);
    if (assembly.ok)
        assembly.cubin = output_fetch(arena, &api.cubin, *handle, &assembly.cubin_size);
    return assembly;
}

const struct backend jit_link_backend = {"nvJitLink", toolkit_path, TOOLKIT_JIT_LINK, bind,
                                         assemble};
