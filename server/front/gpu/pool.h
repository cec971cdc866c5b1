/* The GPUs, and the runs that wait for one. */
#pragma once

#include <jansson.h>
#include <sys/queue.h>

#include "core/base/target.h"
#include "server/config.h"
#include "server/ipc/gpu_messages.h"

/* The submitter owns a job, and keeps it and its blobs until it has finished or is cancelled. */
struct gpu_job {
    enum target target;
    struct blob *launch; /* from launch_encode() */
    struct blob *cubin_owner;
    struct slice cubin;
    uint32_t timeout_ms;
    uint32_t client; /* as in tokens.h; clients take turns */
    /* `answer` is a struct gpu_report, or nullptr if there was no memory. The callee holds it if it
     * needs it later. */
    void (*finish)(void *context, struct blob *answer);
    void *context;

    /* Set by the pool. */
    double lock_wait_ms;
    double run_ms;

    /* The pool's own. */
    bool queued;
    bool redelivered;
    double since_ms;
    struct gpu *gpu;
    TAILQ_ENTRY(gpu_job) link;
};

/* False after saying why. Call gpu_pool_stop() either way. */
bool gpu_pool_start(const struct config *config);
void gpu_pool_stop();

/* The target with the most features that the first GPU in the pool can load, or TARGET_COUNT. */
enum target gpu_pool_native();

/* Of these targets, the one whose GPUs have least to do. The first, if no GPU can load any. */
uint32_t gpu_pool_choose(const enum target *targets, uint32_t count);

size_t gpu_pool_waiting();

/* Whether a further job would find `limit` others waiting, and no GPU idle, while its client has an
 * equal share of that room already. */
bool gpu_pool_full(size_t limit, uint32_t client);

/* No callback runs inside this call. A job that no GPU in the pool can load fails with `no-gpu`. */
void gpu_pool_submit(struct gpu_job *job);

/* No callback of the job's runs after this. Does nothing if the job is not in the pool. */
void gpu_pool_cancel(struct gpu_job *job);

/* A list with an entry for each GPU, for /info. */
json_t *gpu_pool_describe();

/* How many GPUs are in the pool and how many have left it, for /health. */
json_t *gpu_pool_health();
