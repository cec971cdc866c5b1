/* One GPU of the pool: its lock, its runner, and the job that it is on.
 *
 *     ABSENT --> STARTING --> IDLE <--> BUSY
 *        ^          |          |         |
 *        +--------- ENDING <---+---------+
 *
 * The lock is held while STARTING, while BUSY until the runner has vacated the GPU, and from there
 * through ENDING until the runner has been reaped. */
#pragma once

#include <sys/types.h>

#include "server/front/gpu/lock.h"
#include "server/front/gpu/pool.h"
#include "server/front/loop.h"
#include "server/front/workers/channel.h"

enum { GPU_MESSAGE_SIZE = 400 };

enum gpu_state { GPU_ABSENT, GPU_STARTING, GPU_IDLE, GPU_BUSY, GPU_ENDING };

struct gpu {
    const struct config *config;
    uint32_t index;
    struct gpu_identity identity;
    /* The GPU may have become ready for a job or a runner, or have left the pool. `returned` is a
     * job that its runner died without starting, or nullptr. */
    void (*changed)(struct gpu_job *returned);

    enum gpu_state state;
    char failure[GPU_MESSAGE_SIZE]; /* why it is out of the pool; "" while it is in */
    bool locked_out;                /* it has work, and another process has the lock */
    bool confined;
    uint64_t runs;
    uint64_t runners;

    struct gpu_lock lock;
    pid_t pid;
    struct channel channel;
    struct timer timer; /* ends the present state or step, unless that is idle */
    double retry_ms;
    double time_left_ms; /* of the job's */
    double ending_since_ms;
    enum gpu_step step;  /* the last that the runner reported */
    bool used;           /* the runner has had a job, */
    uint32_t client;     /* of this client */
    struct gpu_job *job; /* nullptr while busy if the job was cancelled */
};

/* The fields up to `changed` are set already. */
void gpu_init(struct gpu *gpu);
void gpu_stop(struct gpu *gpu);

/* Whether it has no runner, and should get one now. */
bool gpu_needs_runner(const struct gpu *gpu);

/* Whether its runner has served another client. No call wipes all that a job leaves in a context,
 * so that runner must end before the GPU takes this job. */
bool gpu_is_anothers(const struct gpu *gpu, const struct gpu_job *job);

/* Tries the lock. If that works, call one of the next three. */
bool gpu_take(struct gpu *gpu);
void gpu_start_runner(struct gpu *gpu);
void gpu_end_runner(struct gpu *gpu);
void gpu_hand_over(struct gpu *gpu, struct gpu_job *job);

/* Parts a busy GPU from its job. */
void gpu_abandon(struct gpu *gpu);

/* Calls the job's `finish` with this failure. */
void gpu_job_fail(struct gpu_job *job, enum diag_code code, const char *pointer, const char *help,
                  const char *format, ...) PRINTF_LIKE(5, 6);
