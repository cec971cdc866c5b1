/* No call can stop a kernel, so every deadline here is kept by killing the runner. */
#include "server/front/gpu/gpu.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "server/front/workers/spawner_link.h"
#include "server/gpu/runner.h"
#include "server/log.h"

/* For what is not the user's kernel: a start, filling and copying buffers, judging them. */
constexpr int CHORE_LIMIT_MS = 120000;
/* Finishing a short job that nobody wants any more is cheaper than a new runner. */
constexpr int ABANDONED_JOB_MS = 1000;
constexpr int REAP_LIMIT_MS = 30000;
constexpr int FIRST_RETRY_MS = 500;
constexpr int LONGEST_RETRY_MS = 60000;

void gpu_job_fail(struct gpu_job *job, enum diag_code code, const char *pointer, const char *help,
                  const char *format, ...) {
    char message[2 * GPU_MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(message, sizeof message, format, args);
    va_end(args);
    struct blob *answer =
        gpu_report_failure((struct diag){SEVERITY_ERROR, code, message, help, .pointer = pointer});
    job->finish(job->context, answer);
    blob_release(answer);
}

static void leave_pool(struct gpu *gpu, const char *why) {
    if (strncmp(gpu->failure, why, sizeof gpu->failure - 1) != 0)
        LOG("GPU %u has left the pool, and will be tried again: %s", gpu->index, why);
    (void)snprintf(gpu->failure, sizeof gpu->failure, "%s", why);
    /* It goes into JSON, and a runner may have written it. */
    for (char *c = gpu->failure; *c; c++)
        if (*c < ' ' || *c > '~')
            *c = '?';
    gpu->retry_ms = fmin(fmax(2 * gpu->retry_ms, FIRST_RETRY_MS), LONGEST_RETRY_MS);
    gpu->changed(nullptr);
}

static void become_absent(struct gpu *gpu) {
    gpu_lock_release(&gpu->lock);
    gpu->state = GPU_ABSENT;
    timer_start(&gpu->timer, gpu->retry_ms);
}

static void reap(struct gpu *gpu) {
    int status = 0;
    if (waitpid(gpu->pid, &status, WNOHANG) == 0) {
        double waited_ms = clock_ms() - gpu->ending_since_ms;
        if (waited_ms > REAP_LIMIT_MS)
            leave_pool(gpu, "its runner was killed and does not end");
        timer_start(&gpu->timer, fmin(1 + waited_ms / 8, FIRST_RETRY_MS));
        return;
    }
    if (WIFSIGNALED(status) && WTERMSIG(status) != SIGKILL)
        LOG("the runner of GPU %u died: %s", gpu->index, strsignal(WTERMSIG(status)));
    become_absent(gpu);
}

void gpu_end_runner(struct gpu *gpu) {
    kill(gpu->pid, SIGKILL);
    channel_close(&gpu->channel);
    gpu->state = GPU_ENDING;
    gpu->ending_since_ms = clock_ms();
    timer_start(&gpu->timer, 0);
}

static void fail_start(struct gpu *gpu, const char *why) {
    leave_pool(gpu, why);
    gpu_end_runner(gpu);
}

/* Parts the GPU from its job, and returns the job or nullptr. */
static struct gpu_job *take_job(struct gpu *gpu) {
    struct gpu_job *job = gpu->job;
    gpu->job = nullptr;
    if (job) {
        job->gpu = nullptr;
        job->run_ms = clock_ms() - job->since_ms;
    }
    return job;
}

static void on_broken(void *context) {
    struct gpu *gpu = context;
    if (gpu->state == GPU_STARTING) {
        fail_start(gpu, "its runner died while starting");
        return;
    }
    struct gpu_job *job = take_job(gpu);
    gpu_end_runner(gpu);
    /* A runner that died before the launch may have been dead before the job came. */
    if (job && gpu->step < GPU_LAUNCHING && !job->redelivered)
        gpu->changed(job);
    else if (job)
        gpu_job_fail(job, DIAG_FAULT, "/run", "the GPU gets a new one, so other runs are safe",
                     "the process that drives the GPU died during this run");
}

static void on_overrun(struct gpu *gpu) {
    struct gpu_job *job = take_job(gpu);
    gpu_end_runner(gpu);
    if (!job)
        return;
    if (gpu->step == GPU_LAUNCHING)
        gpu_job_fail(
            job, DIAG_TIMEOUT, "/run/timeout_ms",
            "if it should have ended, \"device\": \"sim\" finds deadlocks and endless loops",
            "the kernel was still running after %u ms", job->timeout_ms);
    else if (gpu->step == GPU_REPEATING)
        gpu_job_fail(job, DIAG_TIMEOUT, "/run/timeout_ms", "lower `repeat`, or raise `timeout_ms`",
                     "the kernel ran, but its timed launches had not ended after %u ms",
                     job->timeout_ms);
    else
        gpu_job_fail(job, DIAG_FAULT, "/run", nullptr,
                     "the process that drives the GPU stopped answering");
}

static void on_timer(void *context) {
    struct gpu *gpu = context;
    switch (gpu->state) {
    case GPU_ABSENT:
    case GPU_IDLE: gpu->changed(nullptr); break;
    case GPU_STARTING: fail_start(gpu, "the driver or the probe kernel hangs"); break;
    case GPU_BUSY: on_overrun(gpu); break;
    case GPU_ENDING: reap(gpu); break;
    }
}

static void become_idle(struct gpu *gpu) {
    gpu_lock_release(&gpu->lock);
    timer_stop(&gpu->timer);
    gpu->state = GPU_IDLE;
    gpu->changed(nullptr);
}

static void on_probed(struct gpu *gpu, const struct gpu_report *report) {
    if (report->error) {
        fail_start(gpu, report->error);
        return;
    }
    if (*gpu->failure)
        LOG("GPU %u has passed its probe, and is in the pool again", gpu->index);
    if (!report->confined && gpu->runners == 1)
        LOG("warning: the runner of GPU %u is not confined", gpu->index);
    *gpu->failure = '\0';
    gpu->retry_ms = 0;
    gpu->confined = report->confined;
    become_idle(gpu);
}

static void on_answered(struct gpu *gpu, struct blob *answer) {
    struct gpu_job *job = take_job(gpu);
    if (gpu->channel.in_frame.retiring || gpu->config->gpu_fresh_runners)
        gpu_end_runner(gpu);
    else
        become_idle(gpu);
    if (job)
        job->finish(job->context, answer);
}

/* The run's time goes only on launches, not on copying their buffers. */
static void move_deadline(struct gpu *gpu) {
    if (gpu->step == GPU_LAUNCHING)
        gpu->time_left_ms = gpu->job->timeout_ms;
    else if (gpu->step == GPU_LAUNCHED)
        gpu->time_left_ms = gpu->timer.due_ms - clock_ms();
    bool launching = gpu->step == GPU_LAUNCHING || gpu->step == GPU_REPEATING;
    timer_start(&gpu->timer, launching ? gpu->time_left_ms : CHORE_LIMIT_MS);
}

/* Steps only go forward, so a runner can't put its deadline off for ever. */
static bool is_in_turn(const struct gpu *gpu, enum gpu_step step) {
    if (gpu->state == GPU_STARTING)
        return step == GPU_PROBED;
    return gpu->state == GPU_BUSY && !gpu->channel.order && step > gpu->step;
}

static void on_report(void *context, struct blob *bytes) {
    struct gpu *gpu = context;
    struct gpu_report report = {};
    if (!wire_decode(nullptr, gpu_report_codec, blob_slice(bytes), &report) ||
        !is_in_turn(gpu, report.step)) {
        on_broken(gpu);
        return;
    }
    gpu->step = report.step;
    if (report.step == GPU_PROBED)
        on_probed(gpu, &report);
    else if (report.step == GPU_ANSWERED)
        on_answered(gpu, bytes);
    else if (report.step == GPU_VACATED)
        gpu_lock_release(&gpu->lock);
    else if (gpu->job)
        move_deadline(gpu);
}

void gpu_init(struct gpu *gpu) {
    gpu->lock = gpu_lock_for(gpu->identity.uuid);
    gpu->channel = (struct channel){on_report, on_broken, .context = gpu};
    gpu->timer = (struct timer){.fire = on_timer, .context = gpu};
}

void gpu_stop(struct gpu *gpu) {
    if (gpu->state != GPU_ABSENT && gpu->state != GPU_ENDING)
        gpu_end_runner(gpu);
    while (gpu->state == GPU_ENDING && clock_ms() - gpu->ending_since_ms < REAP_LIMIT_MS) {
        reap(gpu);
        usleep(1000);
    }
    timer_stop(&gpu->timer);
    gpu_lock_release(&gpu->lock);
}

bool gpu_needs_runner(const struct gpu *gpu) {
    return gpu->state == GPU_ABSENT && !gpu->timer.armed;
}

bool gpu_is_anothers(const struct gpu *gpu, const struct gpu_job *job) {
    return gpu->used && gpu->client != job->client;
}

static void fail_for_errno(struct gpu *gpu, const char *what) {
    char why[GPU_MESSAGE_SIZE];
    (void)snprintf(why, sizeof why, "%s: %m", what);
    leave_pool(gpu, why);
    if (gpu->state == GPU_ABSENT)
        become_absent(gpu);
    else
        gpu_end_runner(gpu);
}

bool gpu_take(struct gpu *gpu) {
    enum lock_result result = gpu_lock_try(&gpu->lock);
    gpu->locked_out = result == LOCK_BUSY;
    if (result == LOCK_BROKEN)
        fail_for_errno(gpu, "its lock, or Apache TVM's, cannot be opened");
    return result == LOCK_TAKEN;
}

void gpu_start_runner(struct gpu *gpu) {
    char *words[] = {RUNNER_NAME, (char *)gpu->identity.uuid,
                     gpu->config->gpu_unconfined ? RUNNER_UNCONFINED : RUNNER_CONFINED, nullptr};
    int fd = spawner_link_run(words, &gpu->pid);
    gpu->state = fd < 0 ? GPU_ABSENT : GPU_STARTING;
    gpu->runners++;
    gpu->used = false;
    if (gpu->state == GPU_STARTING && channel_open(&gpu->channel, fd))
        timer_start(&gpu->timer, CHORE_LIMIT_MS);
    else
        fail_for_errno(gpu, "its runner cannot be started");
}

void gpu_hand_over(struct gpu *gpu, struct gpu_job *job) {
    gpu->state = GPU_BUSY;
    gpu->step = GPU_PROBED;
    gpu->job = job;
    gpu->runs++;
    gpu->used = true;
    gpu->client = job->client;
    job->gpu = gpu;
    job->lock_wait_ms += clock_ms() - job->since_ms;
    job->since_ms = clock_ms();
    timer_start(&gpu->timer, CHORE_LIMIT_MS);
    channel_send(&gpu->channel, job->launch, job->cubin_owner, job->cubin);
}

void gpu_abandon(struct gpu *gpu) {
    take_job(gpu);
    timer_start(&gpu->timer, fmin(ABANDONED_JOB_MS, gpu->timer.due_ms - clock_ms()));
}
