#include "server/gpu/driver.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "core/base/buf.h"

/* Cubins of CUDA 13 need it. */
enum { LEAST_DRIVER_VERSION = 13000, NAME_SIZE = 256 };

#define TOO_OLD "the NVIDIA driver is too old: CUDA 13 needs version 580 or later"

struct driver driver;
static void *library;

void driver_note(const char *call, CUresult result) {
    driver.failure = result;
    driver.failed_call = call;
}

const char *driver_load() {
    struct link_map *map = nullptr;
    library = dlopen("libcuda.so.1", RTLD_NOW);
    return library && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : nullptr;
}

static const char *find_calls() {
#define DRIVER_ROW(name, version) {"cu" #name, version, (void **)&driver.name},
    const struct {
        const char *name;
        int version;
        void **slot;
    } calls[] = {DRIVER_CALLS(DRIVER_ROW)};
#undef DRIVER_ROW
    PFN_cuGetProcAddress_v12000 find =
        (PFN_cuGetProcAddress_v12000)dlsym(library, "cuGetProcAddress_v2");
    for (size_t i = 0; find && i < COUNT_OF(calls); i++) {
        CUresult result = find(calls[i].name, calls[i].slot, calls[i].version,
                               CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr);
        if (result == CUDA_ERROR_STUB_LIBRARY)
            return "libcuda.so.1 is the toolkit's stub; take its folder out of LD_LIBRARY_PATH";
        if (result != CUDA_SUCCESS || !*calls[i].slot)
            return TOO_OLD;
    }
    return find ? nullptr : TOO_OLD;
}

const char *driver_start(struct arena *arena) {
    const char *error = find_calls();
    if (error)
        return error;
    int version = 0;
    DRIVER(DriverGetVersion(&version));
    if (driver_ok() && version < LEAST_DRIVER_VERSION)
        return TOO_OLD;
    DRIVER(Init(0));
    return driver_ok() ? nullptr : driver_failure(arena);
}

const char *driver_reason(struct arena *arena) {
    const char *name = nullptr;
    const char *text = nullptr;
    driver.GetErrorName(driver.failure, &name);
    driver.GetErrorString(driver.failure, &text);
    return name && text ? arena_printf(arena, "%s (%s)", text, name)
                        : arena_printf(arena, "error %d", (int)driver.failure);
}

const char *driver_failure(struct arena *arena) {
    return arena_printf(arena, "cu%.*s: %s", (int)strcspn(driver.failed_call, "("),
                        driver.failed_call, driver_reason(arena));
}

unsigned driver_attribute(CUdevice device, CUdevice_attribute attribute) {
    int value = 0;
    DRIVER(DeviceGetAttribute(&value, attribute, device));
    return (unsigned)value;
}

struct gpu_identity driver_identify(struct arena *arena, CUdevice device) {
    char *name = arena_alloc(arena, NAME_SIZE, 1);
    CUuuid uuid = {};
    size_t memory = 0;
    DRIVER(DeviceGetName(name, NAME_SIZE - 1, device));
    DRIVER(DeviceGetUuid(&uuid, device));
    DRIVER(DeviceTotalMem(&memory, device));
    struct buf text = {.arena = arena};
    buf_puts(&text, strstr(name, " MIG ") ? "MIG" : "GPU");
    for (size_t i = 0; i < sizeof uuid.bytes; i++) {
        bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
        buf_printf(&text, "%s%02x", starts_group ? "-" : "", (unsigned char)uuid.bytes[i]);
    }
    unsigned major = driver_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    unsigned minor = driver_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    return (struct gpu_identity){buf_text(&text), name, 10 * major + minor,
                                 (uint32_t)(memory >> 20)};
}
