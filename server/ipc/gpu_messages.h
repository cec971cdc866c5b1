/* What the front hears from the processes that load the CUDA driver, and what it tells them.
 *
 * The survey sends one struct gpu_survey and ends. A runner's job is an encoded launch, with the
 * cubin as its payload; the runner sends a struct gpu_report at each step. */
#pragma once

#include "core/run/launch.h"
#include "server/ipc/wire.h"

enum { MOST_GPUS = 64, GPU_UUID_SIZE = sizeof "GPU-01234567-89ab-cdef-0123-456789abcdef" };

struct gpu_identity {
    const char *uuid; /* as nvidia-smi -L writes it */
    const char *name;
    uint32_t sm; /* 90 for compute capability 9.0 */
    uint32_t memory_mb;
};

struct gpu_survey {
    const char *error; /* why an installed driver shows no GPU; or nullptr */
    uint32_t count;
    struct gpu_identity gpus[MOST_GPUS];
};
wire_codec gpu_survey_codec;

enum gpu_step {
    GPU_PROBED,    /* the runner's first report: it takes jobs, unless there is an `error` */
    GPU_LAUNCHING, /* the run's deadline counts from here */
    GPU_LAUNCHED,  /* to here, */
    GPU_REPEATING, /* and on from here, if there are timed launches, */
    GPU_REPEATED,  /* to here */
    GPU_VACATED,   /* the GPU is idle and wiped. Left out if the job has spoilt the runner. */
    GPU_ANSWERED,
    GPU_STEP_COUNT,
};

struct gpu_report {
    enum gpu_step step;
    const char *error; /* or nullptr */
    bool confined;     /* with GPU_PROBED */
    /* With GPU_ANSWERED: */
    struct slice diagnostics; /* for diagnostics_decode(); empty if all is well */
    struct slice fields;      /* `,"run":{..}` */
};
wire_codec gpu_report_codec;

/* An encoded answer that is only this error. nullptr if there is no memory. */
struct blob *gpu_report_failure(struct diag error);

struct slice launch_encode(struct arena *arena, const struct launch *launch);

/* nullptr if `bytes` are not a launch. The launch points into them. */
struct launch *launch_decode(struct arena *arena, struct slice bytes);

struct slice diagnostics_encode(const struct diags *diags);

/* Adds them to `diags`. False if `bytes` are not diagnostics. */
bool diagnostics_decode(struct slice bytes, struct diags *diags);
