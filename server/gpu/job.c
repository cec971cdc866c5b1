/*     load, upload --> checked launch --> download --> timed launches --> wipe | judge, answer
 *
 * The front gives up the GPU's lock at the bar, so nothing after it may touch the GPU. */
#include "server/gpu/job.h"

#include "protocol/json_write.h"
#include "protocol/run.h"
#include "server/gpu/timing.h"
#include "server/ipc/frames.h"

struct job {
    struct context *context;
    struct arena *arena;
    struct diags *diags;
    const struct launch *launch;
    struct loaded_kernel kernel;
    struct memory memory;
    struct outcome outcome;
    struct conditions conditions;
    bool launched;
};

static void report(const struct job *job, struct gpu_report report, bool retiring) {
    frames_write_result(wire_encode_in(job->arena, gpu_report_codec, &report), retiring);
}

static void reach(const struct job *job, enum gpu_step step) {
    report(job, (struct gpu_report){.step = step}, false);
}

/* A failure after this is the kernel's own, whichever call reports it. */
static void launch(struct job *job) {
    kernel_launch(&job->kernel, job->memory.params);
    job->launched = driver_ok();
}

/* A launch prints what earlier kernels have left in the driver's buffer, so without the gate the
 * first mark could be out before the kernel had the chance to overwrite it. */
static void launch_between_marks(struct job *job) {
    context_close_gate(job->context);
    context_mark(job->context);
    launch(job);
    context_mark(job->context);
    context_open_gate(job->context);
}

static void launch_checked(struct job *job) {
    reach(job, GPU_LAUNCHING);
    if (job->kernel.prints)
        launch_between_marks(job);
    else
        launch(job);
    DRIVER(CtxSynchronize());
    reach(job, GPU_LAUNCHED);
    printed_take(job->arena, job->kernel.prints && job->launched, &job->outcome);
    void **contents = memory_download(job->arena, &job->memory);
    if (!driver_ok())
        return;
    memory_check_guards(&job->memory, job->diags);
    job->outcome.contents = job->diags->errors ? nullptr : contents;
}

static void take_samples(struct job *job) {
    monitor_count_processes(&job->conditions);
    reach(job, GPU_REPEATING);
    timing_measure(job->arena, &(struct timing){job->context, &job->kernel, &job->memory},
                   &job->outcome, &job->conditions);
    reach(job, GPU_REPEATED);
    monitor_count_processes(&job->conditions);
}

static void report_failure(const struct job *job) {
    struct diags *diags = job->diags;
    struct arena *arena = job->arena;
    struct place place = place_of(path_key(arena, nullptr, "run"));
    const char *name = job->context->identity.name;
    if (!job->launched) {
        diag_error(diags, DIAG_BAD_LAUNCH, place, "the %s could not start the kernel: %s", name,
                   driver_failure(arena));
        return;
    }
    bool repeating = job->outcome.contents != nullptr;
    const char *complaint = driver.failure == CUDA_ERROR_ASSERT ? printed_complaint(arena) : "";
    diag_help(diags,
              diag_error(diags, DIAG_FAULT, place, "%s failed on the %s: %s%s%s",
                         repeating ? "a timed launch" : "the kernel", name, driver_reason(arena),
                         *complaint ? ": " : "", complaint),
              repeating && !job->launch->reset
                  ? "with \"reset\": false, each launch gets what the last one left"
                  : "\"device\": \"sim\" names the thread and the line");
}

/* Returns whether the GPU is as the job found it. A stray write may have hit anything, and no call
 * wipes the device's heap; then only a new context will do. */
static bool vacate(const struct job *job) {
    if (!driver_ok() || (job->launched && !job->outcome.contents) || job->kernel.uses_heap ||
        context_stack_grew(job->context))
        return false;
    if (job->memory.launch)
        memory_release(&job->memory);
    context_wipe(job->context, job->kernel.uses_stack);
    kernel_unload(&job->kernel);
    printed_discard();
    if (driver_ok())
        reach(job, GPU_VACATED);
    return driver_ok();
}

static struct slice write_fields(const struct job *job) {
    struct buf out = {.arena = job->arena};
    run_write(&out, RUN_GPU, job->launch, &job->outcome);
    out.length--; /* opens `run` again */
    buf_puts(&out, ",\"gpu\":{\"name\":");
    json_write_string(&out, job->context->identity.name);
    json_write_field(&out, "uuid", job->context->identity.uuid);
    monitor_write(&out, &job->conditions);
    buf_puts(&out, "}}");
    return (struct slice){out.bytes, out.length};
}

static void use_gpu(struct job *job, struct slice cubin) {
    job->kernel = kernel_load(job->context, cubin, job->launch, job->diags);
    if (driver_ok() && !job->diags->errors)
        job->memory = memory_upload(job->arena, job->context, job->launch);
    if (driver_ok() && !job->diags->errors)
        launch_checked(job);
    if (job->outcome.contents && job->launch->repeat)
        take_samples(job);
    if (!driver_ok())
        report_failure(job);
}

void job_run(void *context) {
    struct gpu_task *task = context;
    struct job job = {task->context, task->arena, diags_new(task->arena),
                      .launch = launch_decode(task->arena, task->order)};
    if (!job.launch)
        return;
    use_gpu(&job, task->cubin);
    task->reusable = vacate(&job);
    outcome_judge(job.launch, &job.outcome, job.diags);
    report(&job,
           (struct gpu_report){GPU_ANSWERED, .diagnostics = diagnostics_encode(job.diags),
                               .fields = write_fields(&job)},
           !task->reusable);
}
