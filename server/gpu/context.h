/* A runner's warm context on its GPU: what outlasts a job, and the runner's own small kernels. All
 * work goes to the default stream, so it happens in the order of the calls. */
#pragma once

#include "server/gpu/driver.h"

/* Jobs whose buffers fit in this much allocate nothing. */
enum { CONTEXT_POOL_BYTES = 32 << 20 };

enum own_kernel { OWN_PROBE, OWN_GATE, OWN_MARK, OWN_WIPE_SHARED, OWN_WIPE_LOCAL, OWN_COUNT };

struct context {
    struct gpu_identity identity;
    unsigned multiprocessors;
    unsigned threads_per_multiprocessor;
    unsigned most_shared_bytes;
    CUfunction kernels[OWN_COUNT];
    CUdeviceptr pool; /* zero between jobs */
    CUdeviceptr flush_area;
    size_t flush_bytes;
    volatile uint32_t *gate; /* in host memory that the GPU reads */
    CUdeviceptr gate_on_device;
    CUevent start;
    CUevent stop;
    size_t stack_bytes; /* of a thread, before any job */
};

/* The PTX of the runner's own kernels, which the driver compiles for whichever GPU it has. */
extern const char context_ptx[];

/* Each returns nullptr, or why the GPU can't be used. */
const char *context_open(struct arena *arena, struct context *context, const char *uuid);
const char *context_probe(struct arena *arena, struct context *context);

/* Holds back what is queued after it until context_open_gate(), so that it all runs with no wait
 * for the host in between. A gate gives up after 20 ms, so a call that blocks can't deadlock. */
void context_close_gate(struct context *context);
void context_open_gate(struct context *context);

/* Prints PRINTED_MARK. */
void context_mark(const struct context *context);

void context_flush_cache(struct context *context);

/* Zeroes every multiprocessor's shared memory, and with `local` every thread's stack. */
void context_wipe(const struct context *context, bool local);

/* Whether a launch has made the driver enlarge the stacks, past what context_wipe() reaches. */
bool context_stack_grew(const struct context *context);
