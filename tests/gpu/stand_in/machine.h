/* The machine that the stand-in driver pretends to be. It is a file, `machine`, beside the library,
 * which a test and every process that loads the library share. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

constexpr int MACHINE_GPUS = 4;
constexpr int MACHINE_LOG = 64;
constexpr int MACHINE_FREEDOMS = 4;
constexpr int VIOLATION_SIZE = 256;

/* What each launch of a kernel costs on the stand-in's own clock, which events read. */
enum { KERNEL_NS = 8000, LAUNCH_GAP_NS = 5000, COLD_CACHE_NS = 2000 };

enum ailment {
    AILMENT_NONE,
    AILMENT_WRONG_RESULTS, /* the probe kernel's too */
    AILMENT_CRASH,         /* a job's launch kills the process */
};

struct machine_gpu {
    /* For a test to set. */
    int sm;
    _Atomic enum ailment ailment;
    atomic_bool held; /* `spin` does not end while this is set */
    atomic_uint other_processes;
    atomic_ullong throttling;

    /* For it to read. */
    atomic_int user; /* the process that has a job's module loaded, or 0 */
    atomic_uint spinning;
    atomic_uint probes;
    atomic_ullong busy_ns; /* real time spent in `spin` */
};

struct machine {
    int version; /* of the driver: 13000 */
    int gpu_count;
    struct machine_gpu gpus[MACHINE_GPUS];
    atomic_int freedoms; /* of MACHINE_FREEDOMS things that a runner is denied, how many it had */
    atomic_uint local_extra_ns; /* kernels take this much longer outside a runner */
    atomic_uint added;          /* how many times `add` has run, and its first `by`s: */
    int added_by[MACHINE_LOG];
    atomic_uint violations; /* of the driver's rules or the pool's promises; and the first: */
    char violation[VIOLATION_SIZE];
};

/* The UUID of GPU number n, and its lock file's folder inside the library's. */
#define MACHINE_UUID "GPU-%02x010203-0405-0607-0809-0a0b0c0d0e0f"
#define MACHINE_LOCKS "locks"

/* A file in the folder above the library's. */
#define MACHINE_SECRET "secret"
