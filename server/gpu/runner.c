#include "server/gpu/runner.h"

#include <stdlib.h>
#include <string.h>

#include "server/gpu/confine.h"
#include "server/gpu/job.h"
#include "server/ipc/frames.h"
#include "server/worker/spawner.h"

enum { SETUP_BUDGET_BYTES = 16 << 20 };

/* Two copies of the buffers, and the answer. */
#define JOB_BUDGET_BYTES ((size_t)4 * LIMIT_RUN_BUFFERS_MIB << 20)

static const char *list_gpus(struct arena *arena, struct gpu_survey *survey) {
    const char *error = driver_start(arena);
    if (error)
        return driver.failure == CUDA_ERROR_NO_DEVICE ? nullptr : error;
    int count = 0;
    DRIVER(DeviceGetCount(&count));
    for (int i = 0; i < count && i < MOST_GPUS; i++) {
        CUdevice device = 0;
        DRIVER(DeviceGet(&device, i));
        survey->gpus[survey->count++] = driver_identify(arena, device);
    }
    survey->count = driver_ok() ? survey->count : 0;
    return driver_ok() ? nullptr : driver_failure(arena);
}

int survey_main() {
    detach_from_front(SURVEY_NAME);
    /* Numbers as nvidia-smi gives them. */
    setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", false);
    struct arena *arena = arena_new(SETUP_BUDGET_BYTES);
    if (!arena)
        return EXIT_FAILURE;
    struct gpu_survey survey = {};
    if (driver_load())
        survey.error = list_gpus(arena, &survey);
    bool sent = frames_write_result(wire_encode_in(arena, gpu_survey_codec, &survey), true);
    arena_free(arena);
    return sent ? EXIT_SUCCESS : EXIT_FAILURE;
}

static struct gpu_report start(struct arena *arena, struct context *context, const char *uuid,
                               bool confine) {
    struct gpu_report report = {GPU_PROBED, .confined = confine};
    setenv("CUDA_VISIBLE_DEVICES", uuid, true);
    setenv("CUDA_CACHE_DISABLE", "1", true);
    const char *library = driver_load();
    if (!library)
        return (struct gpu_report){GPU_PROBED, .error = "libcuda.so.1 cannot be loaded"};
    if (!printed_open())
        return (struct gpu_report){GPU_PROBED, .error = "there is no room for printed text"};
    report.confined &= confine && confine_before_driver();
    report.error = driver_start(arena);
    if (!report.error)
        report.error = context_open(arena, context, uuid);
    if (!report.error)
        monitor_open(uuid);
    report.confined &= confine && confine_after_driver(library);
    if (!report.error)
        report.error = context_probe(arena, context);
    return report;
}

/* Returns whether to take another job. */
static bool serve_one(struct context *context) {
    struct gpu_task task = {.context = context};
    struct blob *job = frames_read_job(&task.order, &task.cubin);
    task.arena = job ? arena_new(JOB_BUDGET_BYTES) : nullptr;
    bool more = task.arena && arena_try(task.arena, job_run, &task) && task.reusable;
    if (job)
        explicit_bzero(job->bytes, job->size);
    arena_free(task.arena);
    blob_release(job);
    return more;
}

int runner_main(const char *uuid, bool confine) {
    detach_from_front(RUNNER_NAME);
    struct arena *arena = arena_new(SETUP_BUDGET_BYTES);
    if (!arena)
        return EXIT_FAILURE;
    struct context context = {};
    struct gpu_report report = start(arena, &context, uuid, confine);
    bool more = frames_write_result(wire_encode_in(arena, gpu_report_codec, &report), false) &&
                !report.error;
    while (more)
        more = serve_one(&context);
    /* The driver's exit handlers would wait for a ruined context. */
    _Exit(EXIT_SUCCESS);
}
