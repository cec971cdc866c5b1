/* Loading, entry points, devices, the context, and NVML. */
#include <dlfcn.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/gpu/stand_in/stand_in.h"

enum { UUID_SIZE = 48 };

struct machine *machine;
const char *machine_folder;
struct machine_gpu *gpu;
CUresult sticky_error;

static bool initialised;
static int visible[MACHINE_GPUS];
static int visible_count;

[[gnu::constructor]] static void open_machine() {
    static char folder[PATH_MAX];
    char path[PATH_MAX];
    Dl_info library;
    dladdr(&machine, &library);
    (void)snprintf(folder, sizeof folder, "%s", library.dli_fname);
    machine_folder = dirname(folder);
    (void)snprintf(path, sizeof path, "%s/machine", machine_folder);
    int fd = open(path, O_RDWR);
    machine = mmap(nullptr, sizeof *machine, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (machine == MAP_FAILED)
        abort();
    close(fd);
}

CUresult violate(const char *rule) {
    if (machine->violations++ == 0)
        (void)snprintf(machine->violation, sizeof machine->violation, "%s", rule);
    return CUDA_ERROR_INVALID_VALUE;
}

void require_lock() {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/" MACHINE_LOCKS "/" MACHINE_UUID ".lock", machine_folder,
                   (unsigned)(gpu - machine->gpus));
    int fd = open(path, O_RDONLY);
    if (fd < 0 || flock(fd, LOCK_SH | LOCK_NB) == 0)
        violate("the GPU is used only under its lock");
    if (fd >= 0)
        close(fd);
}

static bool has_uuid(int number, const char *uuid) {
    char own[UUID_SIZE];
    (void)snprintf(own, sizeof own, MACHINE_UUID, (unsigned)number);
    return strcmp(own, uuid) == 0;
}

/* What the real cuInit is known to need of a sandbox. */
static bool system_allows_start() {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "/proc/self/task/%d/comm", (int)gettid());
    const int needed[] = {open(path, O_WRONLY | O_CREAT | O_TRUNC, 0), open("/dev/null", O_RDWR),
                          open("/proc/self/maps", O_RDONLY), memfd_create("cuda", 0)};
    bool allowed = true;
    for (size_t i = 0; i < sizeof needed / sizeof needed[0]; i++)
        allowed &= needed[i] >= 0 && close(needed[i]) == 0;
    return allowed;
}

CUresult cuInit(unsigned Flags) {
    REQUIRE(Flags == 0);
    if (!system_allows_start())
        return CUDA_ERROR_OPERATING_SYSTEM;
    const char *only = getenv("CUDA_VISIBLE_DEVICES");
    for (int i = 0; !initialised && i < machine->gpu_count; i++)
        if (!only || has_uuid(i, only))
            visible[visible_count++] = i;
    initialised = true;
    return visible_count ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int *driverVersion) {
    *driverVersion = machine->version;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **pStr) {
    *pStr = error == CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS"
            : error == CUDA_ERROR_ASSERT        ? "CUDA_ERROR_ASSERT"
            : error == CUDA_ERROR_LAUNCH_FAILED ? "CUDA_ERROR_LAUNCH_FAILED"
            : error == CUDA_ERROR_OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY"
                                                : nullptr;
    return *pStr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char **pStr) {
    return cuGetErrorName(error, pStr);
}

CUresult cuDeviceGetCount(int *count) {
    REQUIRE(initialised);
    *count = visible_count;
    return CUDA_SUCCESS;
}

#define REQUIRE_DEVICE(device) REQUIRE((device) >= 0 && (device) < visible_count)

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    REQUIRE_DEVICE(ordinal);
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev) {
    REQUIRE_DEVICE(dev);
    (void)snprintf(name, (size_t)len, "Stand-in %d", machine->gpus[visible[dev]].sm);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice dev) {
    REQUIRE_DEVICE(dev);
    for (size_t i = 0; i < sizeof uuid->bytes; i++)
        uuid->bytes[i] = (char)(i ? (int)i : visible[dev]);
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice dev) {
    REQUIRE_DEVICE(dev);
    *bytes = MEMORY_BYTES;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev) {
    REQUIRE_DEVICE(dev);
    int sm = machine->gpus[visible[dev]].sm;
    switch (attrib) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *pi = sm / 10; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *pi = sm % 10; break;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *pi = MULTIPROCESSORS; break;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
        *pi = THREADS_PER_MULTIPROCESSOR;
        break;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: *pi = SHARED_OPTIN_BYTES; break;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: *pi = L2_BYTES; break;
    default: return violate("a device attribute that the stand-in knows");
    }
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev) {
    REQUIRE_DEVICE(dev);
    *pctx = (CUcontext)&machine->gpus[visible[dev]];
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext ctx) {
    gpu = (struct machine_gpu *)ctx;
    require_lock();
    return CUDA_SUCCESS;
}

/* `version` gave the call the signature that cuda.h declares; the compiler holds it to its typedef.
 */
#define ENTRY(name, version)                                \
    {                                                       \
        #name, version, (void *)(PFN_##name##_v##version) { \
            name                                            \
        }                                                   \
    }

CUresult cuGetProcAddress(const char *symbol, void **pfn, int cudaVersion, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *symbolStatus) {
    const struct {
        const char *name;
        int version;
        void *function;
    } entries[] = {ENTRY(cuInit, 2000),
                   ENTRY(cuDriverGetVersion, 2020),
                   ENTRY(cuGetErrorName, 6000),
                   ENTRY(cuGetErrorString, 6000),
                   ENTRY(cuDeviceGetCount, 2000),
                   ENTRY(cuDeviceGet, 2000),
                   ENTRY(cuDeviceGetName, 2000),
                   ENTRY(cuDeviceGetUuid, 11040),
                   ENTRY(cuDeviceTotalMem, 3020),
                   ENTRY(cuDeviceGetAttribute, 2000),
                   ENTRY(cuDevicePrimaryCtxRetain, 7000),
                   ENTRY(cuCtxSetCurrent, 4000),
                   ENTRY(cuCtxSetLimit, 3010),
                   ENTRY(cuCtxGetLimit, 3010),
                   ENTRY(cuCtxSynchronize, 2000),
                   ENTRY(cuModuleLoadData, 2000),
                   ENTRY(cuModuleUnload, 2000),
                   ENTRY(cuModuleGetFunction, 2000),
                   ENTRY(cuModuleGetGlobal, 3020),
                   ENTRY(cuFuncGetAttribute, 2020),
                   ENTRY(cuFuncSetAttribute, 9000),
                   ENTRY(cuFuncGetParamInfo, 12040),
                   ENTRY(cuLaunchKernelEx, 11060),
                   ENTRY(cuMemAlloc, 3020),
                   ENTRY(cuMemFree, 3020),
                   ENTRY(cuMemHostAlloc, 2020),
                   ENTRY(cuMemHostGetDevicePointer, 3020),
                   ENTRY(cuMemcpyHtoD, 3020),
                   ENTRY(cuMemcpyDtoH, 3020),
                   ENTRY(cuMemcpyDtoD, 3020),
                   ENTRY(cuMemcpy3D, 3020),
                   ENTRY(cuMemsetD8, 3020),
                   ENTRY(cuArray3DCreate, 3020),
                   ENTRY(cuArrayDestroy, 2000),
                   ENTRY(cuTexObjectCreate, 5000),
                   ENTRY(cuTexObjectDestroy, 5000),
                   ENTRY(cuSurfObjectCreate, 5000),
                   ENTRY(cuSurfObjectDestroy, 5000),
                   ENTRY(cuTensorMapEncodeTiled, 12000),
                   ENTRY(cuEventCreate, 2000),
                   ENTRY(cuEventRecord, 2000),
                   ENTRY(cuEventElapsedTime, 12080)};
    REQUIRE(flags != CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    if (cudaVersion > machine->version)
        return CUDA_ERROR_INVALID_VALUE;
    *pfn = nullptr;
    for (size_t i = 0; i < sizeof entries / sizeof entries[0]; i++) {
        if (strcmp(entries[i].name, symbol) == 0) {
            REQUIRE(cudaVersion == entries[i].version);
            *pfn = entries[i].function;
        }
    }
    if (symbolStatus)
        *symbolStatus = *pfn ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}

/* NVML. */

int nvmlInit_v2();
int nvmlDeviceGetHandleByUUID(const char *uuid, struct machine_gpu **device);
int nvmlDeviceGetClockInfo(const struct machine_gpu *device, int type, unsigned *mhz);
int nvmlDeviceGetCurrentClocksEventReasons(struct machine_gpu *device, unsigned long long *reasons);
int nvmlDeviceGetComputeRunningProcesses_v3(struct machine_gpu *device, unsigned *count,
                                            const void *list);

enum { NVML_ERROR_NOT_FOUND = 6, NVML_ERROR_INSUFFICIENT_SIZE = 7 };

int nvmlInit_v2() {
    return 0;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, struct machine_gpu **device) {
    for (int i = 0; i < machine->gpu_count; i++) {
        *device = &machine->gpus[i];
        if (has_uuid(i, uuid))
            return 0;
    }
    return NVML_ERROR_NOT_FOUND;
}

/* The types are graphics, SM, memory and video. */
int nvmlDeviceGetClockInfo(const struct machine_gpu *, int type, unsigned *mhz) {
    *mhz = 1000 * (unsigned)type + 500;
    return 0;
}

int nvmlDeviceGetCurrentClocksEventReasons(struct machine_gpu *device,
                                           unsigned long long *reasons) {
    *reasons = device->throttling;
    return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(struct machine_gpu *device, unsigned *count,
                                            const void *list) {
    if (*count && !list)
        violate("a list has the room that its count says");
    *count = 1 + device->other_processes;
    return NVML_ERROR_INSUFFICIENT_SIZE;
}
