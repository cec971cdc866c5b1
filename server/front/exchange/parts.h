/* Gets a plan's result for each of its targets: from memory, from an identical job under way, from
 * the lasting caches, or from a new job. */
#pragma once

#include "server/front/clients/pending.h"
#include "server/front/exchange/compilation.h"
#include "server/front/exchange/hashing.h"
#include "server/front/reply.h"
#include "server/front/store/store.h"

/* One target of the request. */
struct part {
    struct answer_cubin cubin; /* holds its result */
    enum fate fate;
    struct compiled compiled; /* zero unless the fate is FATE_DONE */

    struct parts *parts;
    struct store_lookup lookup;
    struct waiter waiter;
};

/* The owner sets the first group of fields, zeroes the rest, and keeps the plan until the end. */
struct parts {
    const struct plan *plan;
    struct blob *plan_owner;
    struct pending *pending; /* takes the size of what is compiled, and names the client */
    uint32_t timeout_ms;
    uint32_t queue_limit;
    /* Called once. `refusal` says why the request must be sent again, or is nullptr. */
    void (*finish)(void *context, const char *refusal);
    void *context;

    uint32_t count;
    struct part items[TARGET_COUNT];
    double queue_ms; /* until the first compile started */
    double compile_ms;

    struct hashing unit;
    uint32_t unfinished;
    double submitted_ms;
};

/* `finish` may run inside this call. */
void parts_start(struct parts *parts);

/* Cancels what is under way, and lets go of the results. Does nothing if `parts` is zeroed. */
void parts_release(struct parts *parts);
