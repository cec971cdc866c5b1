/* Hands jobs to workers, and replaces a worker that dies, overruns, misbehaves or retires.
 *
 * A job stays in the slot of a worker that has died. The next worker there says, as it becomes
 * ready, whether that was a crash; if not, it gets the job. */
#include "server/front/workers/pool.h"

#include <stdlib.h>

#include "server/front/clients/shares.h"
#include "server/front/loop.h"
#include "server/front/workers/channel.h"
#include "server/front/workers/spawner_link.h"
#include "server/log.h"

enum {
    /* Finishing a short job that nobody wants any more is cheaper than a new worker. */
    ABANDONED_JOB_MS = 50,
    START_LIMIT_MS = 60000,
    RESTART_DELAY_MS = 100,
    MOST_FAILED_STARTS = 50,
    /* The kernel's killer of large processes looks like anyone else's. */
    MOST_TRIES = 4,
};

enum worker_state { WORKER_ABSENT, WORKER_STARTING, WORKER_IDLE, WORKER_BUSY };

struct worker {
    enum role role;
    enum worker_state state;
    struct channel channel;
    struct timer timer; /* ends the present state, unless that is idle */
    struct job *job;    /* nullptr while busy if the job was cancelled */
    unsigned failed_starts;
    LIST_ENTRY(worker) idle_link;
};

struct lane {
    TAILQ_HEAD(job_queue, job) queue; /* in order of turn */
    LIST_HEAD(, worker) idle;         /* the last used first, since its caches are warm */
    uint64_t turn;                    /* of the job that was last handed out */
    size_t jobs;                      /* waiting or running */
    size_t size;
    bool healthy;
    struct shares shares;
};

static void dispatch(void *unused);

static struct lane lanes[ROLE_COUNT];
static struct worker *workers;
static uint32_t worker_count;
static struct timer dispatch_soon = {.fire = dispatch};

static uint32_t lane_size(enum role role, uint32_t compilers) {
    /* Planning takes a hundredth of a compile's time. The spare is for a huge request. */
    const uint32_t sizes[] = {[ROLE_PLANNER] = 2 + compilers / 8,
                              [ROLE_COMPILER] = compilers,
                              [ROLE_BUILDER] = 1,
                              [ROLE_SIMULATOR] = compilers};
    return sizes[role];
}

uint32_t pool_slots(uint32_t compilers) {
    uint32_t slots = 0;
    for (enum role role = 0; role < ROLE_COUNT; role++)
        slots += lane_size(role, compilers);
    return slots;
}

static void count_out(const struct job *job, bool started) {
    lanes[job->role].jobs--;
    shares_remove(&lanes[job->role].shares, job->client, started);
}

/* Parts a worker from its job, and returns the job or nullptr. */
static struct job *take_job(struct worker *worker) {
    struct job *job = worker->job;
    worker->job = nullptr;
    if (job) {
        job->worker = nullptr;
        count_out(job, true);
    }
    return job;
}

static void disconnect(struct worker *worker) {
    if (worker->state == WORKER_IDLE)
        LIST_REMOVE(worker, idle_link);
    if (worker->state != WORKER_ABSENT)
        channel_close(&worker->channel);
    timer_stop(&worker->timer);
    worker->state = WORKER_ABSENT;
}

static void retry_start(struct worker *worker) {
    disconnect(worker);
    if (++worker->failed_starts > 1)
        lanes[worker->role].healthy = false;
    if (worker->failed_starts == MOST_FAILED_STARTS) {
        LOG("giving up: a worker has failed to start %d times in a row", MOST_FAILED_STARTS);
        loop_stop(EXIT_FAILURE);
    }
    timer_start(&worker->timer, RESTART_DELAY_MS);
}

static void replace(struct worker *worker) {
    disconnect(worker);
    int fd = spawner_link_replace((uint32_t)(worker - workers), worker->role);
    worker->state = fd < 0 ? WORKER_ABSENT : WORKER_STARTING;
    if (fd >= 0 && channel_open(&worker->channel, fd))
        timer_start(&worker->timer, START_LIMIT_MS);
    else
        retry_start(worker);
}

static void fail_job(struct worker *worker, enum fate fate) {
    struct job *job = take_job(worker);
    replace(worker);
    if (job)
        job->finish(job->context, fate, nullptr);
}

static void on_broken(void *context) {
    struct worker *worker = context;
    if (worker->state == WORKER_STARTING)
        retry_start(worker);
    else if (worker->state == WORKER_BUSY && worker->channel.lacks_memory)
        fail_job(worker, FATE_CANCELLED);
    else
        replace(worker);
}

static void on_timer(void *context) {
    struct worker *worker = context;
    if (worker->state == WORKER_BUSY)
        fail_job(worker, FATE_TIMED_OUT);
    else
        on_broken(worker);
}

static void make_idle(struct worker *worker) {
    struct lane *lane = &lanes[worker->role];
    timer_stop(&worker->timer);
    worker->state = WORKER_IDLE;
    LIST_INSERT_HEAD(&lane->idle, worker, idle_link);
    if (!TAILQ_EMPTY(&lane->queue))
        timer_start(&dispatch_soon, 0);
}

static void send_job(struct worker *worker) {
    struct job *job = worker->job;
    worker->state = WORKER_BUSY;
    job->tries++;
    timer_stop(&worker->timer);
    if (job->limit_ms > 0)
        timer_start(&worker->timer, job->limit_ms);
    struct blob *order = job->start(job->context);
    if (order)
        channel_send(&worker->channel, order, job->payload_owner, job->payload);
    else
        fail_job(worker, FATE_CANCELLED);
    blob_release(order);
}

static void on_started(struct worker *worker, bool after_crash) {
    worker->failed_starts = 0;
    lanes[worker->role].healthy = true;
    if (worker->job && !after_crash && worker->job->tries < MOST_TRIES) {
        send_job(worker);
        return;
    }
    struct job *job = take_job(worker);
    make_idle(worker);
    if (job)
        job->finish(job->context, FATE_CRASHED, nullptr);
}

static void on_finished(struct worker *worker, struct blob *result) {
    struct job *job = take_job(worker);
    if (worker->channel.in_frame.retiring)
        replace(worker);
    else
        make_idle(worker);
    if (job)
        job->finish(job->context, FATE_DONE, result);
}

static void on_result(void *context, struct blob *result) {
    struct worker *worker = context;
    if (worker->state == WORKER_STARTING)
        on_started(worker, worker->channel.in_frame.retiring);
    else if (worker->state == WORKER_BUSY && !worker->channel.order)
        on_finished(worker, result);
    else
        fail_job(worker, FATE_CRASHED);
}

static void hand_over(struct worker *worker, struct job *job) {
    LIST_REMOVE(worker, idle_link);
    worker->job = job;
    job->worker = worker;
    shares_start(&lanes[job->role].shares, job->client);
    send_job(worker);
}

static struct job *next_job(const struct lane *lane) {
    struct job *best = TAILQ_FIRST(&lane->queue);
    for (struct job *job = best; job && lane->shares.clients > 1; job = TAILQ_NEXT(job, link))
        if (shares_prefer(&lane->shares, job->client, best->client))
            best = job;
    return best;
}

static void dispatch(void *) {
    for (struct lane *lane = lanes; lane < lanes + ROLE_COUNT; lane++) {
        while (!TAILQ_EMPTY(&lane->queue) && !LIST_EMPTY(&lane->idle)) {
            struct job *job = next_job(lane);
            TAILQ_REMOVE(&lane->queue, job, link);
            job->queued = false;
            if (job->turn > lane->turn)
                lane->turn = job->turn;
            hand_over(LIST_FIRST(&lane->idle), job);
        }
    }
}

void pool_submit(struct job *job, uint32_t rank) {
    struct lane *lane = &lanes[job->role];
    job->turn = lane->turn + 1 + rank;
    job->tries = 0;
    struct job *before = TAILQ_LAST(&lane->queue, job_queue);
    while (before && before->turn > job->turn)
        before = TAILQ_PREV(before, job_queue, link);
    if (before)
        TAILQ_INSERT_AFTER(&lane->queue, before, job, link);
    else
        TAILQ_INSERT_HEAD(&lane->queue, job, link);
    job->queued = true;
    lane->jobs++;
    shares_add(&lane->shares, job->client);
    timer_start(&dispatch_soon, 0);
}

void pool_cancel(struct job *job) {
    if (job->queued) {
        TAILQ_REMOVE(&lanes[job->role].queue, job, link);
        job->queued = false;
        count_out(job, false);
    } else if (job->worker) {
        if (job->worker->state == WORKER_BUSY)
            timer_start(&job->worker->timer, ABANDONED_JOB_MS);
        take_job(job->worker);
    }
}

size_t pool_jobs(enum role role) {
    return lanes[role].jobs;
}

size_t pool_size(enum role role) {
    return lanes[role].size;
}

bool pool_full(enum role role, size_t limit, uint32_t client) {
    const struct lane *lane = &lanes[role];
    size_t room = lane->size + limit;
    return lane->jobs >= room && shares_used_up(&lane->shares, client, room);
}

bool pool_healthy() {
    return lanes[ROLE_PLANNER].healthy && lanes[ROLE_COMPILER].healthy;
}

bool pool_start(uint32_t compilers) {
    workers = calloc(pool_slots(compilers), sizeof *workers);
    if (!workers)
        return false;
    for (enum role role = 0; role < ROLE_COUNT; role++) {
        TAILQ_INIT(&lanes[role].queue);
        lanes[role].size = lane_size(role, compilers);
        for (size_t i = 0; i < lanes[role].size; i++) {
            struct worker *worker = &workers[worker_count++];
            *worker = (struct worker){.role = role,
                                      .channel = {on_result, on_broken, .context = worker},
                                      .timer = {.fire = on_timer, .context = worker}};
            replace(worker);
        }
    }
    return true;
}

void pool_stop() {
    for (uint32_t i = 0; i < worker_count; i++)
        disconnect(&workers[i]);
    free(workers);
}
