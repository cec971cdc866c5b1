/* Modules and launches. A kernel's parameters are read from its cubin, or from its PTX. */
#include <elf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/gpu/cubin.h"
#include "tests/gpu/stand_in/stand_in.h"

enum {
    DEFAULT_SHARED_BYTES = 48 << 10,
    VARIABLE_BYTES = 256,
    PARAM_RECORD = 0x17,
    SIZED_RECORD = 4
};

/* A job lasts from loading its cubin to unloading it, or until its process has been reaped. */
static void claim_gpu() {
    char path[PATH_MAX];
    int user = atomic_exchange(&gpu->user, getpid());
    (void)snprintf(path, sizeof path, "/proc/%d", user);
    if (user && access(path, F_OK) == 0)
        violate("two jobs never overlap on a GPU");
}

static CUresult load_cubin(CUmodule module, const Elf64_Ehdr *header) {
    int sm = (int)(header->e_flags >> 8 & 0xff);
    REQUIRE(sm / 10 == gpu->sm / 10 && sm <= gpu->sm);
    module->size = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
    module->image = memcpy(malloc(module->size), header, module->size);
    module->is_cubin = true;
    module->variables = memory_new(VARIABLE_BYTES);
    memset(memory_at(module->variables, VARIABLE_BYTES), 0, VARIABLE_BYTES);
    claim_gpu();
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    ENTER();
    stream_drain();
    *module = calloc(1, sizeof **module);
    if (strncmp(image, ELFMAG, SELFMAG) == 0)
        return load_cubin(*module, image);
    (*module)->image = strdup(image);
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule hmod) {
    ENTER();
    REQUIRE(hmod->is_cubin && stream_is_idle());
    require_lock();
    memory_delete(hmod->variables);
    free(hmod->image);
    free(hmod);
    gpu->user = 0;
    return CUDA_SUCCESS;
}

/* Every variable of a module is the same one here. */
CUresult cuModuleGetGlobal(CUdeviceptr *dptr, size_t *bytes, CUmodule hmod, const char *name) {
    ENTER();
    *dptr = hmod->variables;
    *bytes = VARIABLE_BYTES;
    return strcmp(name, "kept") == 0 ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

/* Records are a format, an attribute and 16 bits, which in one format are the size of what follows.
 */
static bool read_cubin_params(CUfunction function) {
    char name[PATH_MAX];
    (void)snprintf(name, sizeof name, ".nv.info.%s", function->name);
    struct slice info =
        cubin_section((struct slice){function->module->image, function->module->size}, name);
    const unsigned char *bytes = info.bytes;
    for (size_t at = 0; at < info.size;) {
        const unsigned char *record = bytes + at;
        if (record[1] == PARAM_RECORD && record[8] < MOST_PARAMS) {
            function->param_sizes[record[8]] = (size_t)(record[14] | record[15] << 8) >> 2;
            function->param_count++;
        }
        at += 4 + (record[0] == SIZED_RECORD ? (size_t)(record[2] | record[3] << 8) : 0);
    }
    return bytes != nullptr;
}

static bool read_ptx_params(CUfunction function) {
    char head[PATH_MAX];
    (void)snprintf(head, sizeof head, ".entry %s(", function->name);
    const char *at = strstr(function->module->image, head);
    for (const char *end = at ? strchr(at, ')') : nullptr;
         end && (at = strstr(at + 1, ".param .u")) && at < end;)
        function->param_sizes[function->param_count++] =
            strtoul(at + strlen(".param .u"), nullptr, 10) / CHAR_BIT;
    return strstr(function->module->image, head) != nullptr;
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name) {
    ENTER();
    REQUIRE(hmod->function_count < sizeof hmod->functions / sizeof hmod->functions[0]);
    CUfunction function = *hfunc = &hmod->functions[hmod->function_count++];
    *function = (struct CUfunc_st){hmod, .most_dynamic_shared = DEFAULT_SHARED_BYTES};
    (void)snprintf(function->name, sizeof function->name, "%s", name);
    REQUIRE(hmod->is_cubin ? read_cubin_params(function) : read_ptx_params(function));
    return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction func, size_t paramIndex, size_t *paramOffset,
                            size_t *paramSize) {
    ENTER();
    REQUIRE(paramOffset && paramIndex < func->param_count);
    *paramOffset = paramIndex * PARAM_BYTES;
    *paramSize = func->param_sizes[paramIndex];
    return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *pi, CUfunction_attribute attrib, CUfunction hfunc) {
    ENTER();
    switch (attrib) {
    case CU_FUNC_ATTRIBUTE_NUM_REGS: *pi = 128; break;
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: *pi = 512; break;
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: *pi = 0; break;
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: *pi = strcmp(hfunc->name, "snoop") ? 0 : 512; break;
    default: return violate("a function attribute that the stand-in knows");
    }
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction hfunc, CUfunction_attribute attrib, int value) {
    ENTER();
    if (attrib == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) {
        hfunc->large_clusters = value;
        return CUDA_SUCCESS;
    }
    REQUIRE(attrib == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
    REQUIRE(value >= 0 && value <= SHARED_OPTIN_BYTES);
    hfunc->most_dynamic_shared = value;
    return CUDA_SUCCESS;
}

static CUresult read_cluster(struct work *work) {
    const CUlaunchConfig *config = &work->config;
    for (const CUlaunchAttribute *each = config->attrs;
         each && each < config->attrs + config->numAttrs; each++) {
        unsigned x = each->value.clusterDim.x;
        unsigned y = each->value.clusterDim.y;
        unsigned z = each->value.clusterDim.z;
        REQUIRE(each->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && gpu->sm >= 90);
        REQUIRE(x && y && z && !(config->gridDimX % x) && !(config->gridDimY % y) &&
                !(config->gridDimZ % z));
        work->cluster_blocks = x * y * z;
    }
    REQUIRE(work->cluster_blocks <= (work->function->large_clusters ? 16 : 8));
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction f, void **kernelParams,
                          void **extra) {
    ENTER();
    REQUIRE(!extra && !config->hStream && (kernelParams || !f->param_count));
    REQUIRE(config->gridDimX - 1 < INT_MAX && config->gridDimY - 1 < 65535 &&
            config->gridDimZ - 1 < 65535);
    REQUIRE(config->blockDimX * config->blockDimY * config->blockDimZ - 1 < 512);
    REQUIRE(config->sharedMemBytes <= (unsigned)f->most_dynamic_shared);
    struct work work = {kernel_play, .function = f, .config = *config, .cluster_blocks = 1};
    for (size_t i = 0; i < f->param_count; i++) {
        REQUIRE(f->param_sizes[i] <= PARAM_BYTES);
        memcpy(work.params[i], kernelParams[i], f->param_sizes[i]);
    }
    CUresult result = read_cluster(&work);
    return result == CUDA_SUCCESS ? stream_queue(&work) : result;
}
