/* One unit on its way through a compiler for one target, and the requests that wait for it. */
#pragma once

#include "server/front/loop.h"
#include "server/ipc/digest.h"
#include "server/ipc/messages.h"

/* A request's share in a compilation. Each has its own deadline, and may leave at any time. */
struct waiter {
    uint32_t timeout_ms;
    /* With FATE_DONE, `result` is a struct compiled that is known to decode. */
    void (*finish)(void *context, enum fate fate, struct blob *result);
    void *context;

    /* Set by this module. */
    bool joined;       /* another request had asked first */
    double started_ms; /* when its wait in the queue ended, or 0 */
    struct compilation *compilation;
    struct timer deadline;
    LIST_ENTRY(waiter) link;
};

struct compilation_request {
    struct digest key; /* in the cache, where the result goes if the plan is cacheable */
    enum target target;
    const struct plan *plan;
    struct blob *plan_owner;
    uint32_t client;
    uint32_t rank; /* as in pool_submit() */
};

/* Whether a cacheable plan's compilation with this key is under way. */
bool compilation_exists(const struct digest *key);

/* Joins that compilation if the plan is cacheable, or else starts one. False without memory. */
bool compilation_await(const struct compilation_request *request, struct waiter *waiter);

/* The last waiter to leave cancels the job. Does nothing if the waiter is not waiting. */
void compilation_leave(struct waiter *waiter);
