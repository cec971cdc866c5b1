#include "server/gpu/kernel.h"

#include <string.h>

#include "server/gpu/cubin.h"

enum { PORTABLE_CLUSTER_BLOCKS = 8 };

static void read_symbols(struct arena *arena, struct slice cubin, struct loaded_kernel *kernel) {
    cubin_symbol_vec symbols = cubin_symbols(arena, cubin);
    VEC_EACH (symbol, &symbols) {
        kernel->prints |= strcmp(symbol->name, "vprintf") == 0;
        kernel->uses_heap |= !symbol->defined && strstr(symbol->name, "alloc");
        if (symbol->defined && symbol->is_variable)
            VEC_PUSH(arena, &kernel->variables, symbol->name);
    }
}

static unsigned attribute(const struct loaded_kernel *kernel, CUfunction_attribute which) {
    int value = 0;
    DRIVER(FuncGetAttribute(&value, which, kernel->function));
    return (unsigned)value;
}

static struct place run_field(struct diags *diags, const char *key) {
    return place_of(path_key(diags->arena, path_key(diags->arena, nullptr, "run"), key));
}

/* The driver copies as many bytes as the cubin says, from each pointer that it is given. */
static void check_params(const struct loaded_kernel *kernel, struct diags *diags) {
    for (size_t i = 0; i < kernel->launch->params.count; i++) {
        size_t offset = 0;
        size_t size = 0;
        uint32_t given = kernel->launch->params.items[i].size;
        DRIVER(FuncGetParamInfo(kernel->function, i, &offset, &size));
        if (driver_ok() && size != given)
            diag_error(diags, DIAG_BAD_LAUNCH, run_field(diags, "args"),
                       "argument %zu has %u bytes, and the compiled kernel takes %zu", i, given,
                       size);
    }
}

static void check_resources(const struct context *context, const struct loaded_kernel *kernel,
                            struct diags *diags) {
    const struct launch *launch = kernel->launch;
    unsigned threads = launch->block[0] * launch->block[1] * launch->block[2];
    unsigned most = attribute(kernel, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    unsigned registers = attribute(kernel, CU_FUNC_ATTRIBUTE_NUM_REGS);
    unsigned fixed = attribute(kernel, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    if (driver_ok() && threads > most)
        diag_help(diags,
                  diag_error(diags, DIAG_BAD_LAUNCH, run_field(diags, "block"),
                             "with %u registers each, a block can have %u threads, not %u",
                             registers, most, threads),
                  "give the kernel launch bounds, or launch smaller blocks");
    if (driver_ok() && fixed + launch->shared_bytes > context->most_shared_bytes)
        diag_error(diags, DIAG_BAD_LAUNCH, run_field(diags, "shared_bytes"),
                   "%u bytes of dynamic shared memory and %u of static are more than the %u that "
                   "a block may have on the %s",
                   launch->shared_bytes, fixed, context->most_shared_bytes, context->identity.name);
}

static void opt_in(const struct loaded_kernel *kernel) {
    const struct launch *launch = kernel->launch;
    if (launch->shared_bytes)
        DRIVER(FuncSetAttribute(kernel->function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                (int)launch->shared_bytes));
    if (launch->cluster[0] * launch->cluster[1] * launch->cluster[2] > PORTABLE_CLUSTER_BLOCKS)
        DRIVER(FuncSetAttribute(kernel->function,
                                CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1));
}

struct loaded_kernel kernel_load(const struct context *context, struct slice cubin,
                                 const struct launch *launch, struct diags *diags) {
    struct loaded_kernel kernel = {.launch = launch};
    /* The copy is aligned, as ELF's structures need. */
    cubin.bytes = arena_copy(diags->arena, cubin.bytes, cubin.size);
    read_symbols(diags->arena, cubin, &kernel);
    DRIVER(ModuleLoadData(&kernel.module, cubin.bytes));
    DRIVER(ModuleGetFunction(&kernel.function, kernel.module, launch->symbol));
    kernel.uses_stack = attribute(&kernel, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES) > 0;
    check_params(&kernel, diags);
    check_resources(context, &kernel, diags);
    if (!diags->errors)
        opt_in(&kernel);
    return kernel;
}

void kernel_launch(const struct loaded_kernel *kernel, void **params) {
    const struct launch *launch = kernel->launch;
    CUlaunchAttribute cluster = {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
    cluster.value.clusterDim.x = launch->cluster[0];
    cluster.value.clusterDim.y = launch->cluster[1];
    cluster.value.clusterDim.z = launch->cluster[2];
    CUlaunchConfig config = {.gridDimX = launch->grid[0],
                             .gridDimY = launch->grid[1],
                             .gridDimZ = launch->grid[2],
                             .blockDimX = launch->block[0],
                             .blockDimY = launch->block[1],
                             .blockDimZ = launch->block[2],
                             .sharedMemBytes = launch->shared_bytes,
                             .attrs = launch->cluster[0] ? &cluster : nullptr,
                             .numAttrs = launch->cluster[0] ? 1 : 0};
    DRIVER(LaunchKernelEx(&config, kernel->function, launch->params.count ? params : nullptr,
                          nullptr));
}

void kernel_unload(const struct loaded_kernel *kernel) {
    VEC_EACH (name, &kernel->variables) {
        CUdeviceptr address = 0;
        size_t bytes = 0;
        /* The driver does not know every symbol by name: a string literal's, for one. */
        if (driver_ok() &&
            driver.ModuleGetGlobal(&address, &bytes, kernel->module, *name) == CUDA_SUCCESS)
            DRIVER(MemsetD8(address, 0, bytes));
    }
    DRIVER(CtxSynchronize());
    DRIVER(ModuleUnload(kernel->module));
}
