/* The workers, in a lane for each role, and the jobs that wait for them. */
#pragma once

#include <sys/queue.h>

#include "server/ipc/messages.h"

/* The submitter owns a job, and keeps it and its payload until it has finished or is cancelled. */
struct job {
    enum role role;
    uint32_t client; /* as in tokens.h */
    struct blob *payload_owner;
    struct slice payload;
    double limit_ms; /* from when a worker takes it; 0 for none */
    /* A worker is taking the job: returns a new blob with its order. Called again if that worker is
     * killed from outside. */
    struct blob *(*start)(void *context);
    /* `result` is nullptr unless the fate is FATE_DONE. The callee holds it if it needs it later.
     * FATE_CANCELLED means that the front had no memory for the order or the result. */
    void (*finish)(void *context, enum fate fate, struct blob *result);
    void *context;

    /* The pool's own. */
    bool queued;
    unsigned tries;
    uint64_t turn;
    struct worker *worker;
    TAILQ_ENTRY(job) link;
};

/* How many workers of all roles go with this many compilers. */
uint32_t pool_slots(uint32_t compilers);

bool pool_start(uint32_t compilers);
void pool_stop();

/* True once each lane has had a worker ready, and while none fails to start. */
bool pool_healthy();

/* Waiting or running. */
size_t pool_jobs(enum role role);

size_t pool_size(enum role role);

/* Whether a further job would find `limit` others waiting for a worker, while its client has an
 * equal share of that room already. */
bool pool_full(enum role role, size_t limit, uint32_t client);

/* Clients share a lane's workers equally. `rank` is how many jobs the same request has submitted
 * before this one: each of a client's requests gets a worker for its first job before any gets one
 * for its next. No callback runs inside this call. */
void pool_submit(struct job *job, uint32_t rank);

/* No callback of the job's runs after this. Does nothing if the job is not in the pool. */
void pool_cancel(struct job *job);
