/* The baseline for timings: the runner's method in an ordinary process, with no daemon, sandbox or
 * earlier job. It takes the GPU's lock like anyone else. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "core/ptx/parse.h"
#include "protocol/run.h"
#include "server/config.h"
#include "server/front/gpu/lock.h"
#include "server/gpu/printed.h"
#include "server/gpu/timing.h"
#include "tests/gpu/check.h"

struct result {
    double median_us;
    char error[256];
};

static const struct launch *bind(json_t *request, json_t *cubin) {
    struct diags *diags = diags_new(scratch());
    enum target target = TARGET_COUNT;
    assert_true(target_find(text_at(cubin, "target"), &target));
    entry_vec entries = entries_of_module(ptx_parse(scratch(), text_at(cubin, "ptx"), nullptr));
    struct run_request run = run_read(at(request, "run"), nullptr, UINT32_MAX, diags);
    const struct launch *launch = run_bind(&run, &entries, target, diags);
    assert_non_null(launch);
    return launch;
}

/* Returns nullptr, or what went wrong. */
static const char *measure(const char *uuid, struct slice cubin, const struct launch *launch,
                           double *median_us) {
    struct arena *arena = scratch();
    struct context context = {};
    setenv("CUDA_VISIBLE_DEVICES", uuid, true);
    const char *error = printed_open() && driver_load() ? driver_start(arena) : "no driver";
    error = error ? error : context_open(arena, &context, uuid);
    error = error ? error : context_probe(arena, &context);
    if (error)
        return error;
    struct loaded_kernel kernel = kernel_load(&context, cubin, launch, diags_new(arena));
    struct memory memory = memory_upload(arena, &context, launch);
    struct outcome outcome = {};
    timing_measure(arena, &(struct timing){&context, &kernel, &memory}, &outcome,
                   &(struct conditions){});
    kernel_unload(&kernel);
    if (!driver_ok())
        return driver_failure(arena);
    *median_us = median_of(outcome.samples_us.items, outcome.samples_us.count);
    return nullptr;
}

double local_median_us(json_t *request) {
    json_t *plain = with(request, "{'emit': ['ptx']}");
    json_object_del(plain, "run");
    const struct launch *launch =
        bind(request, at(assert_accepted(compile(ptxd, plain)), "cubins/0"));
    struct response *cubin = send_http(
        ptxd, (struct http_request){.path = "/compile",
                                    .body = dump(plain),
                                    .headers = FLAGS("Accept: application/octet-stream")});
    const char *uuid = text_at(get(ptxd, "/info")->json, "gpus/0/uuid");
    struct result *result =
        mmap(nullptr, sizeof *result, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    gpu_locks_init(config_read(1, nullptr).gpu_lock_dir);
    struct gpu_lock lock = gpu_lock_for(uuid);
    WAIT_UNTIL(gpu_lock_try(&lock) == LOCK_TAKEN);
    pid_t child = fork();
    if (child == 0) {
        const char *error =
            measure(uuid, (struct slice){cubin->body, cubin->size}, launch, &result->median_us);
        (void)snprintf(result->error, sizeof result->error, "%s", error ? error : "");
        _exit(EXIT_SUCCESS);
    }
    waitpid(child, nullptr, 0);
    gpu_lock_release(&lock);
    struct result kept = *result;
    munmap(result, sizeof *result);
    if (!(kept.median_us > 0))
        fail_msg("the local run failed: %s", kept.error);
    return kept.median_us;
}
