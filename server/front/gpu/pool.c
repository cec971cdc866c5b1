/* One queue for all GPUs. A GPU that is free takes the next job that it can load, so a job is
 * never tied to a GPU that another process has locked. */
#include "server/front/gpu/pool.h"

#include <math.h>

#include "core/base/clock.h"
#include "server/front/clients/shares.h"
#include "server/front/gpu/gpu.h"
#include "server/front/gpu/survey.h"
#include "server/log.h"

enum { LOCK_POLL_MS = 1 };

static void dispatch(void *unused);

static struct gpu_choice choice;
static struct gpu gpus[MOST_GPUS];
static uint32_t gpu_count;
static TAILQ_HEAD(, gpu_job) queue = TAILQ_HEAD_INITIALIZER(queue);
static size_t waiting[TARGET_COUNT];
static struct shares shares; /* of the jobs that wait */
static struct timer dispatch_soon = {.fire = dispatch};

/* A cubin runs on the later GPUs of its own major version; one for an `a` target, on none. */
static bool can_load(const struct gpu *gpu, enum target target) {
    const struct target_info *info = target_info(target);
    int sm = (int)gpu->identity.sm;
    return info->suffix == 'a' ? sm == info->sm : sm / 10 == info->sm / 10 && sm >= info->sm;
}

/* TARGET_COUNT for a GPU that is older or newer than every target. */
static enum target own_target(const struct gpu *gpu) {
    enum target own = TARGET_COUNT;
    TARGET_EACH (target, TARGETS_ALL)
        own = can_load(gpu, target) ? target : own;
    return own;
}

static bool serves(const struct gpu *gpu, enum target target) {
    return !*gpu->failure && can_load(gpu, target);
}

static target_set served_targets() {
    target_set served = 0;
    for (const struct gpu *gpu = gpus; gpu < gpus + gpu_count; gpu++)
        TARGET_EACH (target, TARGETS_ALL)
            served |= serves(gpu, target) ? TARGET_BIT(target) : 0;
    return served;
}

enum target gpu_pool_native() {
    for (const struct gpu *gpu = gpus; gpu < gpus + gpu_count; gpu++)
        if (!*gpu->failure)
            return own_target(gpu);
    return TARGET_COUNT;
}

/* Jobs for each GPU that serves the target. */
static double backlog(enum target target) {
    size_t jobs = waiting[target];
    unsigned servers = 0;
    for (const struct gpu *gpu = gpus; gpu < gpus + gpu_count; gpu++) {
        servers += serves(gpu, target);
        jobs += serves(gpu, target) && gpu->state != GPU_IDLE;
    }
    return servers ? (double)jobs / servers : INFINITY;
}

uint32_t gpu_pool_choose(const enum target *targets, uint32_t count) {
    uint32_t best = 0;
    for (uint32_t i = 1; i < count; i++)
        best = backlog(targets[i]) < backlog(targets[best]) ? i : best;
    return best;
}

size_t gpu_pool_waiting() {
    size_t count = 0;
    TARGET_EACH (target, TARGETS_ALL)
        count += waiting[target];
    return count;
}

bool gpu_pool_full(size_t limit, uint32_t client) {
    size_t idle = 0;
    for (const struct gpu *gpu = gpus; gpu < gpus + gpu_count; gpu++)
        idle += gpu->state == GPU_IDLE;
    return served_targets() && gpu_pool_waiting() >= limit + idle &&
           shares_used_up(&shares, client, limit + idle);
}

static void note_queued(struct gpu_job *job) {
    job->queued = true;
    job->since_ms = clock_ms();
    waiting[job->target]++;
    shares_add(&shares, job->client);
}

static void dequeue(struct gpu_job *job, bool starts) {
    TAILQ_REMOVE(&queue, job, link);
    job->queued = false;
    waiting[job->target]--;
    if (starts)
        shares_start(&shares, job->client);
    shares_remove(&shares, job->client, starts);
}

static void on_changed(struct gpu_job *returned) {
    if (returned) {
        returned->redelivered = true;
        TAILQ_INSERT_HEAD(&queue, returned, link);
        note_queued(returned);
    }
    timer_start(&dispatch_soon, 0);
}

static struct gpu_job *next_for(target_set targets) {
    struct gpu_job *best = nullptr;
    for (struct gpu_job *job = TAILQ_FIRST(&queue); job; job = TAILQ_NEXT(job, link))
        if (targets & TARGET_BIT(job->target) &&
            (!best || shares_prefer(&shares, job->client, best->client)))
            best = job;
    return best;
}

static void refuse(struct gpu_job *job) {
    const char *name = target_info(job->target)->name;
    const struct gpu *gpu = gpus;
    while (gpu < gpus + gpu_count && !can_load(gpu, job->target))
        gpu++;
    if (gpu < gpus + gpu_count)
        gpu_job_fail(job, DIAG_NO_GPU, "/run", "it is being tried again; see /info",
                     "this node's GPU for %s is out of service: %s", name, gpu->failure);
    else if (gpu_count)
        gpu_job_fail(job, DIAG_NO_GPU, "/run", "ask for the target \"native\", or see /info",
                     "no GPU of this node can run code for %s; its first is %s", name,
                     target_info(own_target(gpus))->name);
    else
        gpu_job_fail(job, DIAG_NO_GPU, "/run", "\"device\": \"sim\" runs it on the simulator",
                     "this node has no GPU to run on");
}

/* The targets of the waiting jobs that it could start now. */
static target_set work_for(const struct gpu *gpu) {
    target_set targets = 0;
    TARGET_EACH (target, TARGETS_ALL)
        targets |= waiting[target] && can_load(gpu, target) ? TARGET_BIT(target) : 0;
    return gpu->state == GPU_IDLE ? targets : 0;
}

static void give_work(struct gpu *gpu) {
    if (gpu_needs_runner(gpu) && gpu_take(gpu))
        gpu_start_runner(gpu);
    target_set loadable = work_for(gpu);
    struct gpu_job *job = loadable ? next_for(loadable) : nullptr;
    if (job && !gpu_is_anothers(gpu, job) && gpu_take(gpu)) {
        dequeue(job, true);
        gpu_hand_over(gpu, job);
        timer_start(&dispatch_soon, 0); /* the next job may suit a GPU that this one did not */
    }
}

/* How many GPUs will soon have a new runner that can take the target. */
static size_t renewing(enum target target) {
    size_t count = 0;
    for (const struct gpu *gpu = gpus; gpu < gpus + gpu_count; gpu++)
        count += serves(gpu, target) && !gpu->locked_out && gpu->state != GPU_IDLE &&
                 gpu->state != GPU_BUSY;
    return count;
}

/* For the jobs that no runner has taken, since each idle one has served another client. */
static void make_way(struct gpu *gpu) {
    target_set loadable = work_for(gpu);
    const struct gpu_job *job = loadable ? next_for(loadable) : nullptr;
    if (!job || !gpu_is_anothers(gpu, job))
        return;
    if (waiting[job->target] > renewing(job->target) && gpu_take(gpu))
        gpu_end_runner(gpu);
}

static void dispatch(void *) {
    for (struct gpu *gpu = gpus; gpu < gpus + gpu_count; gpu++)
        give_work(gpu);
    for (struct gpu *gpu = gpus; gpu < gpus + gpu_count; gpu++)
        make_way(gpu);
    for (struct gpu *gpu = gpus; gpu < gpus + gpu_count; gpu++) {
        if (gpu->locked_out && !work_for(gpu) && !gpu_needs_runner(gpu)) {
            gpu_lock_release(&gpu->lock);
            gpu->locked_out = false;
        }
        if (gpu->locked_out && !dispatch_soon.armed)
            timer_start(&dispatch_soon, LOCK_POLL_MS);
    }
    target_set unserved = TARGETS_ALL & ~served_targets();
    for (struct gpu_job *job; (job = next_for(unserved));) {
        dequeue(job, false);
        refuse(job);
    }
}

void gpu_pool_submit(struct gpu_job *job) {
    TAILQ_INSERT_TAIL(&queue, job, link);
    note_queued(job);
    timer_start(&dispatch_soon, 0);
}

void gpu_pool_cancel(struct gpu_job *job) {
    if (job->queued)
        dequeue(job, false);
    else if (job->gpu)
        gpu_abandon(job->gpu);
}

static const char *state_name(const struct gpu *gpu) {
    if (*gpu->failure)
        return "failed";
    if (gpu->locked_out)
        return "locked";
    return gpu->state == GPU_IDLE ? "idle" : gpu->state == GPU_BUSY ? "busy" : "starting";
}

json_t *gpu_pool_describe() {
    json_t *list = json_array();
    for (const struct gpu *gpu = gpus; gpu < gpus + gpu_count; gpu++)
        json_array_append_new(
            list,
            json_pack("{sI ss ss ss sI ss ss* sb sI sI}", "index", (json_int_t)gpu->index, "name",
                      gpu->identity.name, "uuid", gpu->identity.uuid, "target",
                      target_info(own_target(gpu))->name, "memory_bytes",
                      (json_int_t)gpu->identity.memory_mb << 20, "state", state_name(gpu), "error",
                      *gpu->failure ? gpu->failure : nullptr, "confined", gpu->confined, "runs",
                      (json_int_t)gpu->runs, "runners", (json_int_t)gpu->runners));
    return list;
}

json_t *gpu_pool_health() {
    int failed = 0;
    for (const struct gpu *gpu = gpus; gpu < gpus + gpu_count; gpu++)
        failed += *gpu->failure != '\0';
    return json_pack("{sisi}", "pooled", (int)gpu_count - failed, "failed", failed);
}

bool gpu_pool_start(const struct config *config) {
    gpu_locks_init(config->gpu_lock_dir);
    if (!gpu_survey_choose(config->gpus, &choice))
        return false;
    for (uint32_t i = 0; i < choice.survey.count; i++) {
        if (!choice.chosen[i])
            continue;
        struct gpu gpu = {config, i, choice.survey.gpus[i], .changed = on_changed};
        bool known = own_target(&gpu) != TARGET_COUNT;
        LOG("GPU %u, %s (sm_%u), %s", i, gpu.identity.name, gpu.identity.sm,
            known ? "joins the pool" : "is left out: no target fits it");
        if (known) {
            gpus[gpu_count] = gpu;
            gpu_init(&gpus[gpu_count++]);
        }
    }
    timer_start(&dispatch_soon, 0);
    return true;
}

void gpu_pool_stop() {
    for (struct gpu *gpu = gpus; gpu < gpus + gpu_count; gpu++)
        gpu_stop(gpu);
    blob_release(choice.owner);
}
