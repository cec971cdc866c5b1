/* The CUDA driver, loaded at run time. Only the survey and the runners call driver_load().
 *
 * A failure sticks: after one, DRIVER() calls nothing, and its caller checks driver_ok() wherever
 * it needs a result. A runner does not outlive a failure, since most of them ruin the context. */
#pragma once

#include <cudaTypedefs.h>

#include "core/base/arena.h"
#include "server/ipc/gpu_messages.h"

/* X(name without "cu", version). Each is asked for at the version of its typedef, since a later
 * version of the same name may take other arguments. */
#define DRIVER_CALLS(X)              \
    X(GetErrorName, 6000)            \
    X(GetErrorString, 6000)          \
    X(DriverGetVersion, 2020)        \
    X(Init, 2000)                    \
    X(DeviceGetCount, 2000)          \
    X(DeviceGet, 2000)               \
    X(DeviceGetName, 2000)           \
    X(DeviceGetUuid, 11040)          \
    X(DeviceGetAttribute, 2000)      \
    X(DeviceTotalMem, 3020)          \
    X(DevicePrimaryCtxRetain, 7000)  \
    X(CtxSetCurrent, 4000)           \
    X(CtxSetLimit, 3010)             \
    X(CtxGetLimit, 3010)             \
    X(CtxSynchronize, 2000)          \
    X(ModuleLoadData, 2000)          \
    X(ModuleUnload, 2000)            \
    X(ModuleGetFunction, 2000)       \
    X(ModuleGetGlobal, 3020)         \
    X(FuncGetAttribute, 2020)        \
    X(FuncSetAttribute, 9000)        \
    X(FuncGetParamInfo, 12040)       \
    X(LaunchKernelEx, 11060)         \
    X(MemAlloc, 3020)                \
    X(MemFree, 3020)                 \
    X(MemHostAlloc, 2020)            \
    X(MemHostGetDevicePointer, 3020) \
    X(MemcpyHtoD, 3020)              \
    X(MemcpyDtoH, 3020)              \
    X(MemcpyDtoD, 3020)              \
    X(Memcpy3D, 3020)                \
    X(MemsetD8, 3020)                \
    X(Array3DCreate, 3020)           \
    X(ArrayDestroy, 2000)            \
    X(TexObjectCreate, 5000)         \
    X(TexObjectDestroy, 5000)        \
    X(SurfObjectCreate, 5000)        \
    X(SurfObjectDestroy, 5000)       \
    X(TensorMapEncodeTiled, 12000)   \
    X(EventCreate, 2000)             \
    X(EventRecord, 2000)             \
    X(EventElapsedTime, 12080)

#define DRIVER_FIELD(name, version) PFN_cu##name##_v##version name;
extern struct driver {
    DRIVER_CALLS(DRIVER_FIELD)
    CUresult failure;
    const char *failed_call;
} driver;
#undef DRIVER_FIELD

/* DRIVER(MemFree(address)) calls cuMemFree. */
#define DRIVER(call) (driver_ok() ? driver_note(#call, driver.call) : (void)0)
void driver_note(const char *call, CUresult result);

static inline bool driver_ok() {
    return driver.failure == CUDA_SUCCESS;
}

/* The library's path, or nullptr if the machine has none. Nothing in it is called yet. */
const char *driver_load();

/* Finds the calls, and initialises the driver. Returns nullptr, or why that failed. */
const char *driver_start(struct arena *arena);

/* "cuMemAlloc: out of memory (CUDA_ERROR_OUT_OF_MEMORY)", and the same without the call. */
const char *driver_failure(struct arena *arena);
const char *driver_reason(struct arena *arena);

/* 0 after a failure. */
unsigned driver_attribute(CUdevice device, CUdevice_attribute attribute);

struct gpu_identity driver_identify(struct arena *arena, CUdevice device);
