/* nvml.h is not part of the toolkit that ptxd builds with, so the little that is needed of it is
 * declared here. Each call returns 0 for success. */
#include "server/gpu/monitor.h"

#include <dlfcn.h>

enum { NVML_CLOCK_SM = 1, NVML_CLOCK_MEM = 2, NVML_ERROR_INSUFFICIENT_SIZE = 7 };

/* nvmlClocksThrottleReason*, without those that only say that the GPU is idle or has set clocks. */
static const struct {
    unsigned long long bit;
    const char *name;
} REASONS[] = {{0x04, "power-cap"},        {0x08, "hardware-slowdown"}, {0x10, "sync-boost"},
               {0x20, "software-thermal"}, {0x40, "hardware-thermal"},  {0x80, "power-brake"}};

static struct {
    void *device;
    int (*clock)(void *device, int type, unsigned *mhz);
    int (*throttling)(void *device, unsigned long long *reasons);
    int (*processes)(void *device, unsigned *count, void *list);
} nvml;

void monitor_open(const char *uuid) {
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    if (!library)
        return;
    int (*init)(void) = dlsym(library, "nvmlInit_v2");
    int (*find)(const char *, void **) = dlsym(library, "nvmlDeviceGetHandleByUUID");
    if (!init || !find || init() != 0 || find(uuid, &nvml.device) != 0)
        return;
    nvml.clock = dlsym(library, "nvmlDeviceGetClockInfo");
    nvml.throttling = dlsym(library, "nvmlDeviceGetCurrentClocksEventReasons");
    nvml.processes = dlsym(library, "nvmlDeviceGetComputeRunningProcesses_v3");
}

static void read_clock(int type, struct clock_range *range) {
    unsigned mhz = 0;
    if (!nvml.clock || nvml.clock(nvml.device, type, &mhz) != 0)
        return;
    range->least = range->least && range->least < mhz ? range->least : mhz;
    range->most = range->most > mhz ? range->most : mhz;
}

void monitor_read_clocks(struct conditions *conditions) {
    read_clock(NVML_CLOCK_SM, &conditions->sm);
    read_clock(NVML_CLOCK_MEM, &conditions->memory);
    unsigned long long reasons = 0;
    if (!nvml.throttling || nvml.throttling(nvml.device, &reasons) != 0)
        return;
    conditions->knows_throttling = true;
    conditions->throttling |= reasons;
}

/* Given no room for the list, NVML answers with its length. One of them is this runner. */
void monitor_count_processes(struct conditions *conditions) {
    unsigned count = 0;
    int status = nvml.processes ? nvml.processes(nvml.device, &count, nullptr) : -1;
    if (status != 0 && status != NVML_ERROR_INSUFFICIENT_SIZE)
        return;
    conditions->knows_processes = true;
    if (count > conditions->other_processes + 1)
        conditions->other_processes = count - 1;
}

static void write_clock(struct buf *out, const char *key, struct clock_range range) {
    if (range.most)
        buf_printf(out, ",\"%s\":{\"min\":%u,\"max\":%u}", key, range.least, range.most);
}

void monitor_write(struct buf *out, const struct conditions *conditions) {
    write_clock(out, "sm_mhz", conditions->sm);
    write_clock(out, "memory_mhz", conditions->memory);
    if (conditions->knows_processes)
        buf_printf(out, ",\"other_processes\":%u", conditions->other_processes);
    if (!conditions->knows_throttling)
        return;
    const char *separator = "";
    buf_puts(out, ",\"throttled\":[");
    for (size_t i = 0; i < COUNT_OF(REASONS); i++) {
        if (conditions->throttling & REASONS[i].bit) {
            buf_printf(out, "%s\"%s\"", separator, REASONS[i].name);
            separator = ",";
        }
    }
    buf_putc(out, ']');
}
