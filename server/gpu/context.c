#include "server/gpu/context.h"

#include <string.h>

#include "server/gpu/printed.h"

enum {
    THREADS = 256,
    /* Each printf takes a record there that is much longer than its text. */
    PRINTF_BUFFER_BYTES = 32 << 20,
    WIPED_STACK_BYTES = 1024,
    PROBE_FACTOR = 0x1e3779b1,
};

const char context_ptx[] =
    ".version 7.0\n"
    ".target sm_75\n"
    ".address_size 64\n"
    ".extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 values);\n"
    ".extern .shared .align 16 .b8 all_shared[];\n"
    ".global .align 1 .b8 mark[14] = {60,112,116,120,100,58,53,102,48,99,57,101,62,0};\n"

    /* out[i] = i * factor */
    ".visible .entry ptxd_probe(.param .u64 out, .param .u32 factor) {\n"
    "  .reg .u32 %i, %block, %threads, %value; .reg .u64 %at;\n"
    "  mov.u32 %i, %tid.x; mov.u32 %block, %ctaid.x; mov.u32 %threads, %ntid.x;\n"
    "  mad.lo.u32 %i, %block, %threads, %i;\n"
    "  ld.param.u64 %at, [out]; ld.param.u32 %value, [factor];\n"
    "  mad.wide.u32 %at, %i, 4, %at; mul.lo.u32 %value, %value, %i;\n"
    "  st.u32 [%at], %value; ret;\n"
    "}\n"

    /* Waits until *flag has reached ticket, or for 20 ms. */
    ".visible .entry ptxd_gate(.param .u64 flag, .param .u32 ticket) {\n"
    "  .reg .u32 %seen, %ticket; .reg .u64 %at, %now, %end; .reg .pred %shut;\n"
    "  ld.param.u64 %at, [flag]; ld.param.u32 %ticket, [ticket];\n"
    "  mov.u64 %end, %globaltimer; add.u64 %end, %end, 20000000;\n"
    "again:\n"
    "  ld.volatile.u32 %seen, [%at]; mov.u64 %now, %globaltimer;\n"
    "  setp.ne.u32 %shut, %seen, %ticket; setp.lt.and.u64 %shut, %now, %end, %shut;\n"
    "  @%shut bra again; ret;\n"
    "}\n"

    ".visible .entry ptxd_mark() {\n"
    "  .reg .u64 %text; .param .b64 format; .param .b64 values; .param .b32 count;\n"
    "  cvta.global.u64 %text, mark;\n"
    "  st.param.b64 [format], %text; st.param.b64 [values], 0;\n"
    "  call.uni (count), vprintf, (format, values); ret;\n"
    "}\n"

    /* Zeroes the block's dynamic shared memory, 16 bytes at a time. */
    ".visible .entry ptxd_wipe_shared() {\n"
    "  .reg .u32 %at, %end, %thread, %threads; .reg .pred %more;\n"
    "  mov.u32 %at, all_shared; mov.u32 %end, %dynamic_smem_size; add.u32 %end, %end, %at;\n"
    "  mov.u32 %thread, %tid.x; mov.u32 %threads, %ntid.x; mad.lo.u32 %at, %thread, 16, %at;\n"
    "again:\n"
    "  st.volatile.shared.v4.u32 [%at], {0, 0, 0, 0};\n"
    "  mad.lo.u32 %at, %threads, 16, %at; setp.lt.u32 %more, %at, %end;\n"
    "  @%more bra again; ret;\n"
    "}\n"

    /* Zeroes the thread's stack. Copying one word out keeps the assembler from dropping that. */
    ".visible .entry ptxd_wipe_local(.param .u64 out, .param .u32 bytes) {\n"
    "  .local .align 16 .b8 stack[1024];\n"
    "  .reg .u64 %base, %at, %out; .reg .u32 %word; .reg .pred %more;\n"
    "  mov.u64 %base, stack; ld.param.u32 %word, [bytes]; mad.wide.u32 %at, %word, 1, %base;\n"
    "again:\n"
    "  sub.u64 %at, %at, 16; st.local.v4.u32 [%at], {0, 0, 0, 0};\n"
    "  setp.gt.u64 %more, %at, %base; @%more bra again;\n"
    "  mov.u32 %word, %laneid; mad.wide.u32 %at, %word, 4, %base; ld.local.u32 %word, [%at];\n"
    "  ld.param.u64 %out, [out]; setp.ne.u32 %more, %word, 0; @%more st.u32 [%out], %word; ret;\n"
    "}\n";

static const char *const KERNEL_NAMES[] = {[OWN_PROBE] = "ptxd_probe",
                                           [OWN_GATE] = "ptxd_gate",
                                           [OWN_MARK] = "ptxd_mark",
                                           [OWN_WIPE_SHARED] = "ptxd_wipe_shared",
                                           [OWN_WIPE_LOCAL] = "ptxd_wipe_local"};

static void launch_own(const struct context *context, enum own_kernel kernel, unsigned blocks,
                       unsigned threads, void **params) {
    CUlaunchConfig config = {blocks,
                             1,
                             1,
                             threads,
                             1,
                             1,
                             .sharedMemBytes =
                                 kernel == OWN_WIPE_SHARED ? context->most_shared_bytes : 0};
    DRIVER(LaunchKernelEx(&config, context->kernels[kernel], params, nullptr));
}

static void read_limits(struct context *context, CUdevice device) {
    context->multiprocessors = driver_attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    context->threads_per_multiprocessor =
        driver_attribute(device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
    context->most_shared_bytes =
        driver_attribute(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    context->flush_bytes = (size_t)2 * driver_attribute(device, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
}

static void load_kernels(struct context *context) {
    CUmodule module = nullptr;
    DRIVER(CtxSetLimit(CU_LIMIT_PRINTF_FIFO_SIZE, PRINTF_BUFFER_BYTES));
    DRIVER(ModuleLoadData(&module, context_ptx));
    for (enum own_kernel kernel = 0; kernel < OWN_COUNT; kernel++)
        DRIVER(ModuleGetFunction(&context->kernels[kernel], module, KERNEL_NAMES[kernel]));
    DRIVER(FuncSetAttribute(context->kernels[OWN_WIPE_SHARED],
                            CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                            (int)context->most_shared_bytes));
}

const char *context_open(struct arena *arena, struct context *context, const char *uuid) {
    CUdevice device = 0;
    DRIVER(DeviceGet(&device, 0));
    context->identity = driver_identify(arena, device);
    if (driver_ok() && strcmp(context->identity.uuid, uuid) != 0)
        return arena_printf(arena, "the driver offered %s instead", context->identity.uuid);
    read_limits(context, device);
    CUcontext primary = nullptr;
    DRIVER(DevicePrimaryCtxRetain(&primary, device));
    DRIVER(CtxSetCurrent(primary));
    load_kernels(context);
    void *gate = nullptr;
    DRIVER(MemHostAlloc(&gate, sizeof *context->gate, CU_MEMHOSTALLOC_DEVICEMAP));
    DRIVER(MemHostGetDevicePointer(&context->gate_on_device, gate, 0));
    DRIVER(MemAlloc(&context->pool, CONTEXT_POOL_BYTES));
    DRIVER(EventCreate(&context->start, CU_EVENT_DEFAULT));
    DRIVER(EventCreate(&context->stop, CU_EVENT_DEFAULT));
    if (!driver_ok())
        return driver_failure(arena);
    context->gate = gate;
    *context->gate = 0;
    return nullptr;
}

/* It also launches each of the runner's other kernels once, so that no job pays for a first use. */
const char *context_probe(struct arena *arena, struct context *context) {
    uint32_t factor = PROBE_FACTOR;
    uint32_t count = context->multiprocessors * THREADS;
    uint32_t *words = ARENA_ARRAY(arena, uint32_t, count);
    context_close_gate(context);
    context_open_gate(context);
    launch_own(context, OWN_PROBE, context->multiprocessors, THREADS,
               (void *[]){&context->pool, &factor});
    context_mark(context);
    DRIVER(MemcpyDtoH(words, context->pool, count * sizeof *words));
    DRIVER(MemsetD8(context->pool, 0, CONTEXT_POOL_BYTES));
    context_wipe(context, true);
    DRIVER(CtxSynchronize());
    DRIVER(CtxGetLimit(&context->stack_bytes, CU_LIMIT_STACK_SIZE));
    printed_discard();
    if (!driver_ok())
        return arena_printf(arena, "the probe kernel failed: %s", driver_failure(arena));
    for (uint32_t i = 0; i < count; i++)
        if (words[i] != i * factor)
            return "the probe kernel gave a wrong result";
    return nullptr;
}

void context_close_gate(struct context *context) {
    uint32_t ticket = *context->gate + 1;
    launch_own(context, OWN_GATE, 1, 1, (void *[]){&context->gate_on_device, &ticket});
}

void context_open_gate(struct context *context) {
    *context->gate += 1;
}

void context_mark(const struct context *context) {
    launch_own(context, OWN_MARK, 1, 1, nullptr);
}

void context_flush_cache(struct context *context) {
    if (!context->flush_area)
        DRIVER(MemAlloc(&context->flush_area, context->flush_bytes));
    DRIVER(MemsetD8(context->flush_area, 0, context->flush_bytes));
}

/* No call places a block, so each kernel has twice the blocks that fill the GPU. */
void context_wipe(const struct context *context, bool local) {
    unsigned waves = 2 * context->multiprocessors;
    CUdeviceptr out = context->pool;
    uint32_t bytes = WIPED_STACK_BYTES;
    launch_own(context, OWN_WIPE_SHARED, waves, THREADS, nullptr);
    if (local)
        launch_own(context, OWN_WIPE_LOCAL, waves * context->threads_per_multiprocessor / THREADS,
                   THREADS, (void *[]){&out, &bytes});
}

bool context_stack_grew(const struct context *context) {
    size_t bytes = 0;
    DRIVER(CtxGetLimit(&bytes, CU_LIMIT_STACK_SIZE));
    return bytes > context->stack_bytes;
}
