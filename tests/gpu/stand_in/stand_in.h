/* A stand-in for libcuda.so.1 and libnvidia-ml.so.1. Each call checks its arguments against cuda.h,
 * and a broken rule is recorded in the machine as well as refused.
 *
 * As on a GPU, launches, memsets and device-to-device copies only queue work, which is done at the
 * next call that must wait for it; new memory is not zero; and a kernel's fault spoils every later
 * call. It executes no machine code: kernels.c plays the kernels that it knows by name. */
#pragma once

#include <cudaTypedefs.h>
#include <stddef.h>

#include "tests/gpu/stand_in/machine.h"

enum { MOST_PARAMS = 16, PARAM_BYTES = 128, SHARED_OPTIN_BYTES = 99 << 10, L2_BYTES = 1 << 20 };
enum { MULTIPROCESSORS = 4, THREADS_PER_MULTIPROCESSOR = 1024, MEMORY_BYTES = 100 << 20 };

extern struct machine *machine;
extern const char *machine_folder;
extern struct machine_gpu *gpu; /* that of the current context, or nullptr */
extern CUresult sticky_error;

CUresult violate(const char *rule);

#define REQUIRE(rule)              \
    do {                           \
        if (!(rule))               \
            return violate(#rule); \
    } while (0)

/* Opens each call that needs a context. */
#define ENTER()                  \
    do {                         \
        REQUIRE(gpu != nullptr); \
        if (sticky_error)        \
            return sticky_error; \
    } while (0)

/* Records a violation unless some other process holds the GPU's lock. */
void require_lock();

/* memory.c */

struct CUarray_st {
    CUDA_ARRAY3D_DESCRIPTOR descriptor;
    size_t row_bytes;
    size_t rows;
    size_t layers;
    unsigned char *texels;
    unsigned objects;
};

/* What the stand-in keeps in a CUtensorMap. */
struct tiled_map {
    CUdeviceptr address;
    cuuint64_t row_bytes;
    cuuint32_t box[2];
};

CUdeviceptr memory_new(size_t bytes);
void memory_delete(CUdeviceptr address);

/* nullptr unless all of it lies in one allocation. */
void *memory_at(CUdeviceptr address, size_t bytes);

/* How many words of live memory, and of memory that was freed without being cleared, are `word`. */
unsigned memory_count(int word);

CUarray image_array(unsigned long long object);

/* module.c and stream.c */

struct CUfunc_st {
    CUmodule module;
    char name[64];
    size_t param_count;
    size_t param_sizes[MOST_PARAMS];
    int most_dynamic_shared;
    bool large_clusters;
};

struct CUmod_st {
    bool is_cubin;
    char *image;
    size_t size; /* of a cubin */
    CUdeviceptr variables;
    size_t function_count;
    struct CUfunc_st functions[8];
};

struct work {
    void (*run)(const struct work *work);
    CUdeviceptr to;
    CUdeviceptr from;
    size_t bytes;
    unsigned char value;
    CUevent event;
    CUfunction function;
    CUlaunchConfig config;
    unsigned cluster_blocks;
    alignas(8) unsigned char params[MOST_PARAMS][PARAM_BYTES];
};

CUresult stream_queue(const struct work *work);
bool stream_is_idle();

/* Does the queued work, prints what it printed, and returns the sticky error. */
CUresult stream_drain();

void stream_print(const char *text);

/* Whether the next kernel finds its data in L2, and whether the host has run ahead of it. */
extern bool cache_is_warm;
extern bool host_is_ahead;
extern uint64_t device_clock_ns;

/* kernels.c */

void kernel_play(const struct work *work);
